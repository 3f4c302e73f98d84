//! `ScoreService`.

use prost::Message;
use tokio::sync::oneshot;
use tonic::Status;

use crate::env::Error;
use crate::platform::cores;
use crate::script::{BATCH_WEIGHT, Entry, Scorer, TURNS_MAX};
use crate::server::api::rpc::{Replies, Reply, Requests};
use crate::server::limits::{Need, RequestContext};
use crate::server::work;
use crate::wire::proto::{self, entry::Content};

/// Bounds a response: a result takes at most a few hundred bytes.
const RESULTS_MAX: usize = 4_000_000;
/// A thread's stack, its board, and the verdicts that it is ahead by.
const THREAD_BYTES: u64 = 2 << 20;
/// A turn in a list that grows.
const TURN_BYTES: u64 = 16;

const SCORING: Need = Need { thing: "scoring", remedy: "send fewer games, or try again later" };

pub async fn score(requests: Requests) -> Result<Replies, Status> {
    let (request, mut context) = requests.only().await?;
    // Dropped with this call if the client goes away.
    let (caller, _waiting) = oneshot::channel::<()>();
    let scoring = work::run_in_background(move || {
        let results = results(&request, &mut context, || caller.is_closed())?;
        Ok::<_, Error>(Reply::new(&proto::ScoreResponse { results }, Some(context)))
    });
    Ok(scoring.await??.alone())
}

fn results(
    request: &proto::ScoreRequest,
    context: &mut RequestContext,
    cancelled: impl Fn() -> bool,
) -> Result<Vec<proto::Result>, Error> {
    let too_many =
        || Error::TooLarge(format!("a request may hold at most {RESULTS_MAX} games; split it"));
    if request.entries.len() > RESULTS_MAX {
        return Err(too_many());
    }
    let scorer = Scorer::try_from(request)?;
    let bytes = request.encoded_len();
    let weight = bytes + request.entries.len() * Entry::Text(Default::default()).weight();
    let threads = weight.div_ceil(BATCH_WEIGHT).clamp(1, cores());
    // Each thread has one script at a time, and one more is being read.
    let longest = request.entries.iter().map(turns_max).max().unwrap_or(0).min(TURNS_MAX);
    let turns = (longest * (threads + 1)).min(request.entries.iter().map(turns_max).sum()) as u64;
    context.reserve(threads as u64 * THREAD_BYTES + turns * TURN_BYTES, SCORING)?;

    let mut results = Vec::new();
    let judge = |entries: Vec<Entry>| Ok(scorer.score_batch(entries));
    scorer.score_all(threads, request.entries.iter().map(Entry::from), judge, |batch| {
        let batch: Vec<_> =
            batch.into_iter().map(|(entry, result)| proto::Result::new(entry, result)).collect();
        // In a list that grows, and then encoded.
        let bytes = size_of_val(&batch[..]) + batch.iter().map(Message::encoded_len).sum::<usize>();
        context.reserve(2 * bytes as u64, SCORING)?;
        context.peer.note_activity();
        results.extend(batch);
        match (results.len() > RESULTS_MAX, cancelled()) {
            (true, _) => Err(too_many()),
            (_, true) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    })?;
    metrics::counter!("dummy_snake_games_total").increment(results.len() as u64);
    Ok(results)
}

fn turns_max(entry: &proto::Entry) -> usize {
    match &entry.content {
        Some(Content::Script(script) | Content::Game(proto::Game { script: Some(script), .. })) => {
            script.times.len()
        }
        // A turn may be a single byte.
        _ => entry.encoded_len(),
    }
}
