//! `ScoreService.Score`.

use prost::Message;

use super::solve::Solving;
use crate::env::Error;
use crate::platform::cores;
use crate::scoring::output::Totals;
use crate::scoring::{BATCH_WEIGHT, Entry, LocalJudge, Optima, Scored, Scorer};
use crate::script::{Notation, TURN_BYTES, TURNS_MAX};
use crate::server::limits::{Need, RequestContext};
use crate::server::work::Interrupted;
use crate::wire::proto;

/// Bounds a response: a result takes at most a few hundred bytes.
const RESULTS_MAX: usize = 4_000_000;
/// A thread's stack, its board, and the verdicts that it is ahead by.
const THREAD_BYTES: u64 = 2 << 20;
/// A cell of a level, which a short entry can fill with apples.
const LEVEL_CELL_BYTES: u64 = 24;
/// A distinct board among those whose optima are kept.
const OPTIMUM_BYTES: usize = 128;

const SCORING: Need = Need { thing: "scoring", remedy: "send fewer games, or try again later" };

pub fn answer(
    request: &proto::ScoreRequest,
    context: &mut RequestContext,
    interrupted: Interrupted,
) -> Result<proto::ScoreResponse, Error> {
    let too_many =
        || Error::TooLarge(format!("a request may hold at most {RESULTS_MAX} games; split it"));
    if request.entries.len() > RESULTS_MAX {
        return Err(too_many());
    }
    let scorer = Scorer::try_from(request)?;
    let weight = request.encoded_len() + request.entries.len() * Entry::Text(b"".into()).weight();
    let threads = weight.div_ceil(BATCH_WEIGHT).clamp(1, cores());
    context.reserve(working_bytes(&request.entries, scorer.notation, threads), SCORING)?;
    let admit = || Solving::admit(request.time_limit_secs, usize::MAX, context);
    let solving = request.regret.then(admit).transpose()?;
    let judge = LocalJudge { threads: solving.as_ref().map_or(1, |its| its.threads), interrupted };
    let optima = solving.as_ref().map(|its| Optima::new(its.time_limit));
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

/// Each thread has one board and one script at a time, and one more script is being read.
fn working_bytes(entries: &[proto::Entry], notation: Notation, threads: usize) -> u64 {
    let (mut longest, mut all_turns, mut level_cells) = (0, 0, 0);
    for (turns, cells) in entries.iter().map(|entry| entry.bounds(notation)) {
        (longest, all_turns) = (longest.max(turns.min(TURNS_MAX)), all_turns + turns);
        level_cells = level_cells.max(cells);
    }
    let turns = (longest * (threads + 1)).min(all_turns) as u64;
    threads as u64 * (THREAD_BYTES + level_cells * LEVEL_CELL_BYTES) + turns * TURN_BYTES
}
