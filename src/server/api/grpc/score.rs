//! `ScoreService.Score`.

use prost::Message;
use tonic::Status;

use super::solve::Solving;
use crate::env::Error;
use crate::game::SIZE_MAX;
use crate::platform::cores;
use crate::scoring::output::Totals;
use crate::scoring::{BATCH_WEIGHT, Entry, LocalJudge, Optima, Scored, Scorer};
use crate::script::{Notation, TURNS_MAX};
use crate::server::api::rpc::{Replies, Reply, Requests};
use crate::server::limits::{Need, RequestContext};
use crate::server::work;
use crate::wire::proto::{self, entry::Content, level_game::Moves};

/// Bounds a response: a result takes at most a few hundred bytes.
const RESULTS_MAX: usize = 4_000_000;
/// A thread's stack, its board, and the verdicts that it is ahead by.
const THREAD_BYTES: u64 = 2 << 20;
/// A turn in a list that grows.
const TURN_BYTES: u64 = 16;
/// A cell of a level, which a short entry can fill with apples.
const LEVEL_CELL_BYTES: u64 = 24;
/// A distinct board among those whose optima are kept.
const OPTIMUM_BYTES: usize = 128;

const SCORING: Need = Need { thing: "scoring", remedy: "send fewer games, or try again later" };

pub async fn score(requests: Requests) -> Result<Replies, Status> {
    let (request, mut context) = requests.only().await?;
    let scoring = work::run_while_awaited(move |is_abandoned| {
        let response = answer(&request, &mut context, is_abandoned)?;
        Ok::<_, Error>(Reply::new(&response, Some(context)))
    });
    Ok(scoring.await??.alone())
}

fn answer(
    request: &proto::ScoreRequest,
    context: &mut RequestContext,
    is_abandoned: impl Fn() -> bool + Sync,
) -> Result<proto::ScoreResponse, Error> {
    let too_many =
        || Error::TooLarge(format!("a request may hold at most {RESULTS_MAX} games; split it"));
    if request.entries.len() > RESULTS_MAX {
        return Err(too_many());
    }
    let scorer = Scorer::try_from(request)?;
    let bytes = request.encoded_len();
    let weight = bytes + request.entries.len() * Entry::Text(Default::default()).weight();
    let threads = weight.div_ceil(BATCH_WEIGHT).clamp(1, cores());
    context.reserve(working_bytes(request, scorer.notation, threads), SCORING)?;
    let admit = || Solving::admit(request.time_limit_secs, usize::MAX, context);
    let (solving, peer) = (request.regret.then(admit).transpose()?, context.peer.clone());
    let interrupted = || {
        peer.note_activity();
        is_abandoned()
    };
    let judge =
        LocalJudge { threads: solving.as_ref().map_or(1, |leave| leave.threads), interrupted };
    let optima = solving.as_ref().map(|leave| Optima::new(leave.time_limit));
    let score = |entries: Vec<Entry>| Scored::of(&judge, &scorer, optima.as_ref(), entries);

    let (mut results, mut totals) = (Vec::new(), Totals::default());
    let entries = request.entries.iter().map(|entry| entry.read(scorer.notation));
    scorer.score_all(threads, entries, score, |batch| {
        batch.iter().for_each(|(_, result)| totals.count(result));
        let batch: Vec<_> =
            batch.into_iter().map(|(entry, result)| proto::Result::new(entry, result)).collect();
        // In a list that grows, and then encoded.
        let bytes = size_of_val(&batch[..]) + batch.iter().map(Message::encoded_len).sum::<usize>();
        let optima_bytes = usize::from(request.regret) * batch.len() * OPTIMUM_BYTES;
        context.reserve((2 * bytes + optima_bytes) as u64, SCORING)?;
        results.extend(batch);
        match (results.len() > RESULTS_MAX, interrupted()) {
            (true, _) => Err(too_many()),
            (_, true) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    })?;
    metrics::counter!("dummy_snake_games_total").increment(results.len() as u64);
    let summary = request.summary.then(|| totals.summary(request.regret).into());
    Ok(proto::ScoreResponse { results, summary })
}

/// Each thread has one script at a time, and one more is being read.
fn working_bytes(request: &proto::ScoreRequest, notation: Notation, threads: usize) -> u64 {
    let (mut longest, mut all_turns, mut level_cells) = (0, 0, 0);
    for entry in &request.entries {
        let turns = turns_max(entry, notation);
        (longest, all_turns) = (longest.max(turns.min(TURNS_MAX)), all_turns + turns);
        if let Some(Content::LevelGame(game)) = &entry.content {
            let settings = game.level.as_ref().and_then(|level| level.settings.as_ref());
            let size = settings.map_or(0, |settings| match settings.board {
                Some(_) => SIZE_MAX.into(),
                None => settings.size.unwrap_or(0).clamp(0, SIZE_MAX.into()) as u64,
            });
            level_cells = level_cells.max(size * size);
        }
    }
    let turns = (longest * (threads + 1)).min(all_turns) as u64;
    threads as u64 * (THREAD_BYTES + level_cells * LEVEL_CELL_BYTES) + turns * TURN_BYTES
}

fn turns_max(entry: &proto::Entry, notation: Notation) -> usize {
    let text = match &entry.content {
        Some(Content::Script(script) | Content::Game(proto::Game { script: Some(script), .. })) => {
            return script.times.len();
        }
        Some(Content::Text(text)) => text,
        Some(Content::LevelGame(game)) => match &game.moves {
            Some(Moves::Text(text)) => text,
            _ => "",
        },
        _ => "",
    };
    // A turn may be a single byte and, in the relative notation, a count may stand for many.
    let numbers =
        (notation == Notation::Relative).then(|| text.split(|c: char| !c.is_ascii_digit()));
    let counts = numbers.into_iter().flatten().filter_map(|digits| digits.parse::<usize>().ok());
    entry.encoded_len() + counts.filter(|&count| count <= TURNS_MAX).sum::<usize>()
}
