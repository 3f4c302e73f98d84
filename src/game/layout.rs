use std::cell::RefCell;
use std::fmt;

use serde::{Deserialize, Serialize};

pub const SIZE_MIN: u16 = 2;
pub const SIZE_MAX: u16 = 1024;

/// A place on the board, from `(1, 1)` at the top left.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Cell {
    pub row: u16,
    pub column: u16,
}

impl Cell {
    pub const START: Self = Self { row: 1, column: 1 };

    /// The cell, if a board of this size has it.
    #[inline]
    pub fn on_board(size: u16, row: i64, column: i64) -> Option<Self> {
        let inside = |line: i64| (1..=i64::from(size)).contains(&line);
        (inside(row) && inside(column)).then_some(Self { row: row as u16, column: column as u16 })
    }

    pub fn distance(self, other: Self) -> u16 {
        self.row.abs_diff(other.row) + self.column.abs_diff(other.column)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.row, self.column)
    }
}

/// Why a size and a list of apples make no board. `index` is the apple's place in the list.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("size must be from {SIZE_MIN} to {SIZE_MAX}, not {0}")]
    Size(i64),
    #[error("apples[{index}] is ({row}, {column}); rows and columns must be from 1 to {size}")]
    OffBoard { index: usize, row: i64, column: i64, size: u16 },
    #[error("apples[{index}] is (1, 1), where the snake starts; any other cell is allowed")]
    OnStart { index: usize },
    #[error("apples[{index}] repeats {cell}; a cell holds at most one apple")]
    Repeated { index: usize, cell: Cell },
}

/// A board before the first move: its size and its apples, checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    size: u16,
    apples: Vec<Cell>,
}

thread_local! {
    /// One bit a cell, all clear between calls, so that a check costs K and not N².
    static SEEN: RefCell<Vec<u64>> = RefCell::new(vec![0; usize::from(SIZE_MAX).pow(2) / 64]);
}

impl Layout {
    /// Takes wide numbers, so that callers pass on what users gave without narrowing it.
    ///
    /// # Errors
    /// If the size is out of range, or an apple is off the board, on the start or repeated.
    pub fn new(
        size: i64,
        apples: impl IntoIterator<Item = (i64, i64)>,
    ) -> Result<Self, LayoutError> {
        let size = Self::check_size(size)?;
        let apples = apples.into_iter();
        let mut cells = Vec::with_capacity(apples.size_hint().0);
        for (index, (row, column)) in apples.enumerate() {
            let Some(cell) = Cell::on_board(size, row, column) else {
                return Err(LayoutError::OffBoard { index, row, column, size });
            };
            cells.push(cell);
        }
        Self::from_cells(size, cells)
    }

    /// For a size that is checked and cells that lie on the board.
    pub(crate) fn from_cells(size: u16, apples: Vec<Cell>) -> Result<Self, LayoutError> {
        let bit = |cell: &Cell| {
            usize::from(cell.row - 1) * usize::from(size) + usize::from(cell.column - 1)
        };
        let taken = SEEN.with_borrow_mut(|seen| {
            seen[0] = 1;
            let taken = apples.iter().map(bit).position(|bit| {
                let before = seen[bit / 64];
                seen[bit / 64] |= 1 << (bit % 64);
                seen[bit / 64] == before
            });
            match usize::from(size).pow(2).div_ceil(64) {
                words @ ..=256 => seen[..words].fill(0),
                _ => apples.iter().for_each(|cell| seen[bit(cell) / 64] = 0),
            }
            taken
        });
        match taken {
            None => Ok(Self { size, apples }),
            Some(index) if apples[index] == Cell::START => Err(LayoutError::OnStart { index }),
            Some(index) => Err(LayoutError::Repeated { index, cell: apples[index] }),
        }
    }

    /// # Errors
    /// If no board can have this size.
    pub fn check_size(size: i64) -> Result<u16, LayoutError> {
        let allowed = |size: &u16| (SIZE_MIN..=SIZE_MAX).contains(size);
        u16::try_from(size).ok().filter(allowed).ok_or(LayoutError::Size(size))
    }

    /// How many apples fit: one on every cell but the start.
    pub fn apples_max(size: u16) -> u32 {
        u32::from(size).pow(2) - 1
    }

    pub fn size(&self) -> u16 {
        self.size
    }

    pub fn apples(&self) -> &[Cell] {
        &self.apples
    }
}
