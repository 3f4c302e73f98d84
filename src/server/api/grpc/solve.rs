//! `ScoreService.Solve`, and the share of the server that solving takes.

use std::time::Duration;

use crate::agents::solver;
use crate::env::Error;
use crate::game::Layout;
use crate::platform::cores;
use crate::scoring::{Judge, LocalJudge};
use crate::server::limits::{Need, RequestContext, Share, refusal};
use crate::server::work::Interrupted;
use crate::wire::proto;

/// A step of a solution: in its list, as a turn, as text and encoded.
const STEP_BYTES: u64 = 32;
/// One request's searches take no more than this part of the server's memory.
const SEARCHES_PART: u64 = 4;

const SOLVING: Need = Need { thing: "solving", remedy: "send fewer boards, or try again later" };

/// A request's leave to solve boards.
pub struct Solving {
    pub threads: usize,
    pub time_limit: Duration,
    _place: Share,
}

impl Solving {
    pub fn admit(
        secs: Option<f64>,
        boards_max: usize,
        context: &mut RequestContext,
    ) -> Result<Self, Error> {
        let budget = context.budget();
        let max_secs = f64::from(budget.limits.solve_max_secs);
        let secs = secs.unwrap_or(solver::TIME_LIMIT_DEFAULT_SECS.min(max_secs));
        if secs > max_secs {
            let problem = format!("a board may be solved for at most {max_secs} seconds");
            let message = refusal("--solve-max-secs", &problem, "lower the time limit");
            return Err(Error::Invalid(message));
        }
        let (time_limit, _place) = (solver::time_limit(secs)?, budget.admit_run()?);
        let fitting = budget.memory.max / SEARCHES_PART / solver::MEMORY_MAX_BYTES;
        let threads = boards_max.min(fitting as usize).clamp(1, cores());
        context.reserve(threads as u64 * solver::MEMORY_MAX_BYTES, SOLVING)?;
        Ok(Self { threads, time_limit, _place })
    }
}

pub fn answer(
    request: &proto::SolveRequest,
    context: &mut RequestContext,
    interrupted: Interrupted,
) -> Result<proto::SolveResponse, Error> {
    let notation = request.notation()?;
    let solving = Solving::admit(request.time_limit_secs, request.puzzles.len(), context)?;
    let mut boards = Vec::new();
    for (index, puzzle) in request.puzzles.iter().enumerate() {
        let invalid = |problem| Error::Invalid(format!("puzzles[{index}]: {problem}"));
        let board = Layout::try_from(puzzle).map_err(invalid)?;
        let steps = solver::steps_max(board.size(), board.apples().len());
        context.reserve(steps as u64 * STEP_BYTES, SOLVING)?;
        boards.push(board);
    }
    let judge = LocalJudge { threads: solving.threads, interrupted };
    let solutions = judge.solve(&boards, solving.time_limit)?;
    let solutions = solutions.iter().map(|solution| proto::Solution::new(solution, notation));
    Ok(proto::SolveResponse { solutions: solutions.collect() })
}
