use std::cell::RefCell;

use serde::Serialize;

use super::Script;
use crate::game::{Board, Ending, Layout, Outcome, SIZE_MIN, Spot};

/// How a scripted game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Score {
    /// The second in which the game ended, the fatal move counted.
    pub seconds: u64,
    pub ending: Ending,
    pub length: u32,
    pub apples_eaten: u32,
    /// The second in which the last apple was eaten, if it was.
    pub cleared_at: Option<u64>,
}

thread_local! {
    /// Reused, so that a short game on a large board does not pay for the whole board.
    static BOARD: RefCell<Board> = RefCell::new(Board::new(SIZE_MIN, 1));
}

pub fn score(layout: &Layout, script: &Script) -> Score {
    BOARD.with_borrow_mut(|board| {
        board.load(layout);
        play(board, script, |_| {})
    })
}

/// Scores games one after another. A board that they share is set up only once.
pub(crate) struct Referee<'a> {
    board: &'a mut Board,
    shared: Option<&'a Layout>,
    /// What the last game ate, if that was on the shared board.
    eaten: Option<Vec<Spot>>,
}

impl Referee<'_> {
    pub fn with<T>(shared: Option<&Layout>, work: impl FnOnce(&mut Referee) -> T) -> T {
        BOARD.with_borrow_mut(|board| work(&mut Referee { board, shared, eaten: None }))
    }

    /// `None` if there is neither a layout nor a shared one.
    pub fn score(&mut self, layout: Option<&Layout>, script: &Script) -> Option<Score> {
        if let Some(layout) = layout {
            self.eaten = None;
            self.board.load(layout);
            return Some(play(self.board, script, |_| {}));
        }
        match &self.eaten {
            Some(eaten) => self.board.rewind(eaten),
            None => self.board.load(self.shared?),
        }
        let eaten = self.eaten.get_or_insert_default();
        eaten.clear();
        Some(play(self.board, script, |spot| eaten.push(spot)))
    }
}

#[inline(never)]
fn play(board: &mut Board, script: &Script, mut on_apple: impl FnMut(Spot)) -> Score {
    let mut turns = script.turns().iter();
    let mut next = turns.next();
    let (mut heading, mut cleared_at) = (board.heading(), None);
    loop {
        match board.advance_until(heading, next.map_or(u64::MAX, |next| next.after.into())) {
            Outcome::Moved => {
                heading = next.map_or(heading, |next| heading.turned(next.turn));
                next = turns.next();
            }
            Outcome::Ate => {
                on_apple(board.head());
                cleared_at = (board.apple_count() == 0).then_some(board.time());
            }
            crash @ (Outcome::HitWall | Outcome::HitBody) => {
                let (seconds, length) = (board.time(), board.length());
                return Score {
                    seconds,
                    ending: crash.ending(),
                    length,
                    apples_eaten: length - 1,
                    cleared_at,
                };
            }
        }
    }
}
