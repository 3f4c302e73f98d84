//! The changes encoding, whose records are laid out under `Encoding` in env.proto.

use crate::env::{Episode, PoolSpec, Recorder, Step};
use crate::game::{Board, Cell, Ending, Heading, Spot, Tile};

const RESPAWNED: u8 = 0x80;
const CELL_BYTES: usize = 4;
const START_BYTES: usize = 8 + 4;

/// Writes what changed.
#[derive(Debug)]
pub struct ChangeRecorder {
    pub bytes: Vec<u8>,
}

impl ChangeRecorder {
    pub fn for_envs(count: usize) -> Self {
        Self { bytes: Vec::with_capacity(4 * count + 32) }
    }

    /// The most that one step of a pool can take up.
    pub fn step_bytes(spec: &PoolSpec) -> u64 {
        let cells = 1 + u64::from(spec.config.apples.count());
        (1 + START_BYTES as u64 + cells * CELL_BYTES as u64).saturating_mul(spec.num_envs as u64)
    }

    #[inline]
    fn write_cell(&mut self, board: &Board, spot: Spot) {
        let cell = board.grid().cell(spot);
        self.bytes
            .extend_from_slice(&(u32::from(cell.row) | u32::from(cell.column) << 16).to_le_bytes());
    }
}

impl Recorder for ChangeRecorder {
    #[inline(always)]
    fn stepped(&mut self, _: usize, episode: &Episode, step: Step) {
        let byte =
            episode.board.heading() as u8 | (step.outcome as u8) << 2 | (episode.ending as u8) << 4;
        match step.respawned {
            None => self.bytes.push(byte),
            Some(spot) => {
                self.bytes.push(byte | RESPAWNED);
                self.write_cell(&episode.board, spot);
            }
        }
    }

    #[inline]
    fn started(&mut self, _: usize, episode: &Episode) {
        self.bytes.extend_from_slice(&episode.level.to_le_bytes());
        self.bytes.extend_from_slice(&episode.board.apple_count().to_le_bytes());
        episode.board.apples().for_each(|spot| self.write_cell(&episode.board, spot));
    }

    fn settled<'a>(&mut self, _: usize, _: impl ExactSizeIterator<Item = &'a Episode>) {}
}

/// Applies records to copies of the episodes. `None` means that a record does not fit its copy.
#[derive(Debug)]
pub struct ChangeReader<'a> {
    rest: &'a [u8],
}

impl<'a> ChangeReader<'a> {
    pub fn new(changes: &'a [u8]) -> Self {
        Self { rest: changes }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn apply_start(&mut self, episode: &mut Episode) -> Option<()> {
        episode.level = u64::from_le_bytes(self.take()?);
        episode.ending = Ending::Running;
        episode.board.restart();
        for _ in 0..u32::from_le_bytes(self.take()?) {
            self.place_apple(&mut episode.board)?;
        }
        Some(())
    }

    #[inline(always)]
    pub fn apply_move(&mut self, episode: &mut Episode) -> Option<Step> {
        let [byte] = self.take()?;
        let outcome = episode.board.advance(Heading::from_quarters(byte));
        episode.ending = *Ending::ALL.get(usize::from(byte >> 4 & 7))?;
        let respawned =
            if byte & RESPAWNED == 0 { None } else { Some(self.place_apple(&mut episode.board)?) };
        (outcome as u8 == byte >> 2 & 3).then_some(Step { outcome, respawned })
    }

    #[inline]
    fn place_apple(&mut self, board: &mut Board) -> Option<Spot> {
        let (row, column) = (u16::from_le_bytes(self.take()?), u16::from_le_bytes(self.take()?));
        let spot = board.grid().spot(Cell::on_board(board.size(), row.into(), column.into())?);
        (board.grid().tile(spot) == Tile::EMPTY).then(|| board.place_apple(spot))?;
        Some(spot)
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*taken)
    }
}
