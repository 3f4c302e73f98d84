use super::{Cell, Heading};

/// A board as plain lists, for people and for programs that do not want tiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// From the head back.
    pub snake: Vec<Cell>,
    /// In reading order.
    pub apples: Vec<Cell>,
    pub heading: Heading,
    pub time: u64,
}
