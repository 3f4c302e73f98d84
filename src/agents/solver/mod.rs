//! The script that clears a fixed board in the fewest steps.
//!
//! ```
//! use std::time::Duration;
//!
//! use dummy_snake::agents::solver;
//! use dummy_snake::game::Layout;
//!
//! let layout = Layout::new(6, [(3, 4), (2, 5)])?;
//! let solution = solver::solve(&layout, Duration::MAX, || false)?;
//! assert_eq!((solution.steps(), solution.is_shortest()), (7, true));
//! # Ok::<(), dummy_snake::env::Error>(())
//! ```

mod beam;
mod clock;
mod distance;
mod exact;
mod orders;
mod sweep;
mod tour;
mod tree;

use std::time::Duration;

use crate::env::Error;
use crate::game::{Cell, Heading, Layout, Turn};
use crate::parallel;
use crate::script::{Game, Notation, Script};
use clock::{Clock, Stop};
use exact::Exact;
use tour::Tours;
use tree::Tree;

pub const TIME_LIMIT_DEFAULT_SECS: f64 = 5.0;
/// What one search may hold: the beam, the two tables of the proof, and the rest.
pub const MEMORY_MAX_BYTES: u64 = 224 << 20;
/// Tours and trees take time in the square of the apples. Beyond this only the sweep is made.
const APPLES_MAX: usize = 20_000;

/// Moves that clear a board, and how far from the fewest they can be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    pub(crate) moves: Vec<Heading>,
    pub(crate) lower_bound: u32,
}

impl Solution {
    /// The second in which the last apple is eaten, or 0 on a board without apples.
    pub fn steps(&self) -> u32 {
        self.moves.len() as u32
    }

    /// No script clears the board in fewer steps than this.
    pub fn lower_bound(&self) -> u32 {
        self.lower_bound
    }

    /// Whether it is proved that no script is shorter.
    pub fn is_shortest(&self) -> bool {
        self.steps() == self.lower_bound
    }

    /// One relative action a step.
    pub fn actions(&self) -> impl Iterator<Item = Turn> {
        let before = [Heading::START].into_iter().chain(self.moves.iter().copied());
        before.zip(&self.moves).map(|(before, &after)| before.turn_towards(after))
    }

    /// The moves, as a script that knows their number.
    #[expect(clippy::missing_panics_doc, reason = "every solution is a valid script")]
    pub fn script(&self) -> Script {
        let actions = Vec::from_iter(self.actions().map(|turn| turn as u8));
        Script::from_actions(&actions, Notation::Relative).expect("it is no longer than a sweep")
    }

    /// The judge's file, given the layout that was solved.
    pub fn game(&self, layout: Layout) -> Game {
        Game { layout, script: self.script() }
    }
}

/// No solution is longer than the sweep, which crosses each row that has an apple.
pub fn steps_max(size: u16, apples: usize) -> usize {
    usize::from(size) * (apples + 2).min(size.into())
}

/// Groups boards so that each group's solutions take some megabytes at most.
pub fn batches<T>(
    boards: impl Iterator<Item = T>,
    layout: impl Fn(&T) -> &Layout,
) -> impl Iterator<Item = Vec<T>> {
    const BATCH_STEPS: usize = 4 << 20;
    const BATCH_BOARDS: usize = 1024;
    parallel::batches(boards.map(Some), BATCH_STEPS, move |board| {
        let layout = layout(board);
        steps_max(layout.size(), layout.apples().len()).max(BATCH_STEPS / BATCH_BOARDS)
    })
}

/// Checks a time limit in seconds. Infinity means none.
///
/// # Errors
/// [`Error::Invalid`] if it is negative or NaN.
pub fn time_limit(secs: f64) -> Result<Duration, Error> {
    if secs >= 0.0 {
        Ok(Duration::try_from_secs_f64(secs).unwrap_or(Duration::MAX))
    } else {
        Err(Error::Invalid(format!("the time limit must be at least 0 seconds, not {secs}")))
    }
}

/// Searches until a script is proved shortest or the time is up.
///
/// # Errors
/// [`Error::Interrupted`], once `interrupted` says so. It is asked about 50 times a second.
pub fn solve(
    layout: &Layout,
    time_limit: Duration,
    mut interrupted: impl FnMut() -> bool,
) -> Result<Solution, Error> {
    search(layout, usize::MAX, Clock::new(time_limit, &mut interrupted))
}

/// How long [`prove`] searches. That is counted and not timed, so it is the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Some milliseconds, which is enough for most small boards.
    Quick = 1 << 3,
    /// About a minute.
    Full = 1 << 14,
}

impl Effort {
    /// What such a search may hold, on a board of up to 64×64 with up to 16 apples.
    pub fn memory_bytes(self) -> u64 {
        if self == Self::Quick { 16 << 20 } else { MEMORY_MAX_BYTES }
    }
}

/// The fewest steps that clear a board, if this effort proves them.
///
/// # Errors
/// As [`solve`].
pub fn prove(
    layout: &Layout,
    effort: Effort,
    mut interrupted: impl FnMut() -> bool,
) -> Result<Option<u32>, Error> {
    let best = search(layout, effort as usize, Clock::new(Duration::MAX, &mut interrupted))?;
    Ok(best.is_shortest().then(|| best.steps()))
}

fn search(layout: &Layout, effort_max: usize, mut clock: Clock) -> Result<Solution, Error> {
    let lower_bound = distance::plain_bound(Cell::START, layout.apples().iter().copied());
    let mut best = Solution { moves: sweep::sweep(layout), lower_bound };
    match improve(layout, &mut best, effort_max, &mut clock) {
        Ok(()) | Err(Stop::TimeUp) => Ok(best),
        Err(Stop::Interrupted) => Err(Error::Interrupted),
    }
}

/// Works on the script and on the bound in turn, with twice the effort in each round. Effort is
/// counted and not timed, so a proved answer is the same on every machine.
fn improve(
    layout: &Layout,
    best: &mut Solution,
    effort_max: usize,
    clock: &mut Clock,
) -> Result<(), Stop> {
    if best.is_shortest() || layout.apples().len() > APPLES_MAX {
        return Ok(());
    }
    // The order in which a file lists its apples must not change the answer.
    let mut apples = layout.apples().to_vec();
    apples.sort_unstable();
    let mut tours = Tours::new(&apples, clock)?;
    let mut tree = Tree::new(&apples);
    let mut exact = None;
    let mut effort = 1;
    loop {
        tree.tighten(best, effort, clock)?;
        let order = tours.anneal(effort, clock)?;
        if let Some(moves) = beam::follow(layout, &order, effort, best.steps(), clock)? {
            best.moves = moves;
        }
        if apples.len() <= exact::APPLES_MAX {
            let exact = exact.get_or_insert_with(|| Exact::new(layout, tree.clone()));
            exact.deepen(best, effort, clock)?;
        }
        if best.is_shortest() || effort >= effort_max {
            return Ok(());
        }
        effort = (2 * effort).min(1 << 24);
    }
}
