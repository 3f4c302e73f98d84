//! All that the page needs to draw any second of a game, so that it holds no rules.

use std::collections::HashMap;

use serde::Serialize;

use crate::env::{Config, Env, Error};
use crate::game::{Ending, Outcome};
use crate::render::{Place, Scene};
use crate::replay::Playback;
use crate::server::limits::{Need, RequestContext};

const APPLES_MAX: u32 = 1 << 16;
/// A move or an apple: in its lists, in a row, and as JSON.
const ITEM_BYTES: u64 = 192;
const DRAWING: Need = Need { thing: "game", remedy: "try again later" };

/// A place is `row * (size + 2) + column`, so that the walls have numbers too.
#[derive(Serialize)]
pub struct Timeline {
    size: u16,
    /// The places of the head, from the start on. A fatal move adds none.
    path: Vec<u32>,
    /// At each second, the snake is this many of the latest places of the path.
    lengths: Vec<u32>,
    /// The heading at each second, as a letter of the absolute notation.
    headings: String,
    /// Each apple's place, the second in which it appears, and that in which it is eaten.
    apples: Vec<(u32, u64, Option<u64>)>,
    /// What the last move ran into.
    crash: Option<u32>,
    ending: Ending,
    cleared_at: Option<u64>,
    /// Whether the game goes on past the last second here.
    is_cut: bool,
}

impl Timeline {
    /// Reserves the board on which a request plays its games, one after another.
    pub fn reserve_board(config: &Config, context: &mut RequestContext) -> Result<(), Error> {
        context.reserve(Env::memory_bytes(config, 1) as u64, DRAWING)
    }

    /// Reserves what it takes to send a game of this many moves, and returns roughly how many
    /// nanoseconds it takes to play.
    pub fn reserve(
        config: &Config,
        moves: usize,
        context: &mut RequestContext,
    ) -> Result<u64, Error> {
        let apples = config.apples.count();
        if apples > APPLES_MAX {
            return Err(Error::TooLarge(format!(
                "the page draws at most {APPLES_MAX} apples, and this board has {apples}"
            )));
        }
        let bytes = (moves as u64 + u64::from(apples)) * ITEM_BYTES;
        context.reserve(bytes, DRAWING).map(|()| bytes + Env::memory_bytes(config, 1) as u64)
    }

    /// Plays until the game is over, or `stop` says so, given the number of moves so far.
    pub fn new(mut playback: impl Playback, mut stop: impl FnMut(usize) -> bool) -> Self {
        let scene = playback.scene();
        let side = u32::from(scene.side());
        let number = |place: Place| u32::from(place.row) * side + u32::from(place.column);
        let head = |scene: Scene| number(scene.place(scene.board.head()));
        let apples = scene.board.apples().map(|spot| (number(scene.place(spot)), 0, None));
        let mut timeline = Self {
            size: scene.board.size(),
            path: vec![head(scene)],
            lengths: vec![scene.board.length()],
            headings: char::from(scene.board.heading().letter()).into(),
            apples: apples.collect(),
            crash: None,
            ending: scene.ending,
            cleared_at: None,
            is_cut: false,
        };
        let mut uneaten: HashMap<_, _> =
            timeline.apples.iter().enumerate().map(|(index, apple)| (apple.0, index)).collect();
        loop {
            let is_last = stop(timeline.lengths.len() - 1);
            let Some(step) = playback.advance() else { return timeline };
            if is_last {
                return Self { is_cut: true, ..timeline };
            }
            let scene = playback.scene();
            let (board, time) = (scene.board, scene.board.time());
            timeline.lengths.push(board.length());
            timeline.headings.push(board.heading().letter().into());
            (timeline.crash, timeline.ending) = (scene.crash().map(number), scene.ending);
            timeline.path.extend(timeline.crash.is_none().then(|| head(scene)));
            if step.outcome == Outcome::Ate {
                if let Some(eaten) = uneaten.remove(&head(scene)) {
                    timeline.apples[eaten].2 = Some(time);
                }
                timeline.cleared_at = (board.apple_count() == 0).then_some(time);
            }
            if let Some(place) = step.respawned.map(|spot| number(scene.place(spot))) {
                uneaten.insert(place, timeline.apples.len());
                timeline.apples.push((place, time, None));
            }
        }
    }

    /// The moves, in the absolute notation.
    pub fn moves(&self) -> &str {
        &self.headings[1..]
    }
}
