//! What a call changed, in about a byte an env, for a client that keeps a copy of the boards.
//!
//! The records are laid out under `Changes` in env.proto.

#![cfg_attr(not(all(feature = "client", feature = "server")), allow(dead_code))]

use bytes::Bytes;

use super::recorder::Recorder;
use crate::env::{Config, Episode, PoolSpec, Step};
use crate::game::{Board, Cell, Ending, Outcome, Spot, Tile};

const RESPAWNED: u8 = 0x80;
pub(crate) const CELL_BYTES: u64 = 4;
/// A level, and a varint that counts up to 2^20 apples.
const START_BYTES: u64 = 8 + 3;

/// The moves that a call made, and the episodes that it started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub moves: Bytes,
    pub starts: Bytes,
}

/// Writes what changed.
#[derive(Debug)]
pub(crate) struct ChangeRecorder {
    moves: Vec<u8>,
    starts: Vec<u8>,
}

impl ChangeRecorder {
    pub fn for_envs(count: usize) -> Self {
        Self { moves: Vec::with_capacity(count + 16), starts: Vec::with_capacity(4 * count) }
    }

    /// The most that one step of a pool can take up.
    pub fn step_bytes(spec: &PoolSpec) -> u64 {
        let cells = 1 + u64::from(spec.config.apples.count());
        (1 + START_BYTES + cells * CELL_BYTES).saturating_mul(spec.num_envs as u64)
    }

    /// The changes of these runs of envs, one after another.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Changes {
        let all = parts.into_iter().reduce(|mut all, part| {
            all.moves.extend(part.moves);
            all.starts.extend(part.starts);
            all
        });
        all.map(|all| Changes { moves: all.moves.into(), starts: all.starts.into() })
            .unwrap_or_default()
    }
}

#[inline(always)]
pub(crate) fn move_byte(episode: &Episode, outcome: Outcome) -> u8 {
    episode.board.heading() as u8 | (outcome as u8) << 2 | (episode.ending as u8) << 4
}

#[inline(always)]
fn write_cell(bytes: &mut Vec<u8>, board: &Board, spot: Spot) {
    let cell = board.grid().cell(spot);
    bytes.extend_from_slice(&(u32::from(cell.row) | u32::from(cell.column) << 16).to_le_bytes());
}

impl Recorder for ChangeRecorder {
    #[inline(always)]
    fn stepped(&mut self, _: usize, episode: &Episode, step: Step) {
        let byte = move_byte(episode, step.outcome);
        match step.respawned {
            None => self.moves.push(byte),
            Some(spot) => {
                self.moves.push(byte | RESPAWNED);
                write_cell(&mut self.moves, &episode.board, spot);
            }
        }
    }

    #[inline(always)]
    fn started(&mut self, _: usize, episode: &Episode) {
        self.starts.extend_from_slice(&episode.level.to_le_bytes());
        postcard::to_io(&episode.board.apple_count(), &mut self.starts).expect("it is in memory");
        episode.board.apples().for_each(|spot| write_cell(&mut self.starts, &episode.board, spot));
    }
}

/// Applies changes to copies of the envs. A method gives `None` if its record does not fit.
#[derive(Debug)]
pub(crate) struct ChangeReader<'a> {
    moves: &'a [u8],
    starts: &'a [u8],
}

impl<'a> ChangeReader<'a> {
    pub fn new(changes: &'a Changes) -> Self {
        Self { moves: &changes.moves, starts: &changes.starts }
    }

    pub fn is_finished(&self) -> bool {
        self.moves.is_empty() && self.starts.is_empty()
    }

    /// Passes over the next move, if this is its whole record.
    #[inline(always)]
    pub fn skip_move(&mut self, record: u8) -> bool {
        self.moves.strip_prefix(&[record]).map(|rest| self.moves = rest).is_some()
    }

    /// Gives a move that the copy has made its ending and its new apple.
    #[inline(always)]
    pub fn complete_move(
        &mut self,
        config: &Config,
        episode: &mut Episode,
        outcome: Outcome,
    ) -> Option<()> {
        let [byte] = take(&mut self.moves)?;
        episode.conclude(config, outcome, Ending::from_number(byte >> 4 & 7)?);
        if byte & RESPAWNED != 0 {
            place_apple(&mut self.moves, &mut episode.board)?;
        }
        (move_byte(episode, outcome) == byte & !RESPAWNED).then_some(())
    }

    #[inline(always)]
    pub fn start(&mut self, episode: &mut Episode) -> Option<()> {
        episode.begin(u64::from_le_bytes(take(&mut self.starts)?));
        episode.board.restart();
        let apples: u32;
        (apples, self.starts) = postcard::take_from_bytes(self.starts).ok()?;
        for _ in 0..apples {
            place_apple(&mut self.starts, &mut episode.board)?;
        }
        Some(())
    }
}

#[inline(always)]
fn place_apple(bytes: &mut &[u8], board: &mut Board) -> Option<()> {
    let (row, column) = (u16::from_le_bytes(take(bytes)?), u16::from_le_bytes(take(bytes)?));
    let spot = board.grid().spot(Cell::on_board(board.size(), row.into(), column.into())?);
    (board.grid().tile(spot) == Tile::EMPTY).then(|| board.place_apple(spot))
}

#[inline(always)]
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}
