use smallvec::SmallVec;

use super::{Cell, Grid, Heading, Layout, Outcome, Spot, State, Tile};

/// A game in progress.
///
/// Each body tile points at the next one towards the head, so the tail follows the tiles and a
/// move changes three of them at any length.
#[derive(Clone, Debug)]
pub struct Board {
    grid: Grid,
    /// Eating leaves an apple in it, since a move must not search this list.
    apple_log: SmallVec<[Spot; 4]>,
    time: u64,
    head: Spot,
    tail: Spot,
    length: u32,
    apple_count: u32,
    heading: Heading,
}

/// A snake that leaves the board or crosses itself, or an apple that is not on a free cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the snake and the apples do not fit the board")]
pub struct ImpossibleState;

impl Board {
    /// A board without apples, inside a wall `margin` cells thick.
    pub fn new(size: u16, margin: u16) -> Self {
        let grid = Grid::new(size, margin);
        let start = grid.origin();
        let mut board = Self {
            grid,
            apple_log: SmallVec::new(),
            time: 0,
            head: start,
            tail: start,
            length: 1,
            apple_count: 0,
            heading: Heading::START,
        };
        board.place_new_snake();
        board
    }

    /// Makes one move. After a crash the snake stays where it was, with its new heading.
    #[inline(always)]
    pub fn advance(&mut self, heading: Heading) -> Outcome {
        // Read before any write: a load that only sometimes meets a store is slow.
        let tail_direction = self.grid.tile(self.tail).direction();
        let tail_direction = if self.length == 1 { heading } else { tail_direction };
        self.make_moves(heading, 1, |grid, _| grid.offset(tail_direction))
    }

    /// Moves straight on until second `until`, or until a move eats or crashes, and gives the last
    /// outcome. Over long runs this is much faster than [`Self::advance`] in a loop.
    #[inline(always)]
    pub fn advance_until(&mut self, heading: Heading, until: u64) -> Outcome {
        // The tail mostly keeps its direction. As a branch, that spares each move a wait for the
        // loads of the one before.
        let mut usual_tile =
            if self.length == 1 { Tile::body(heading) } else { self.grid.tile(self.tail) };
        let mut usual_offset = self.grid.offset(usual_tile.direction());
        self.make_moves(heading, until.saturating_sub(self.time), |grid, tail| {
            if grid.tile(tail) != usual_tile {
                rarely();
                usual_tile = grid.tile(tail);
                usual_offset = grid.offset(usual_tile.direction());
            }
            usual_offset
        })
    }

    /// The rules: up to `count` moves one way, of which only the last may eat or crash.
    /// `tail_offset` gives the offset that the tail's tile points along.
    #[inline(always)]
    fn make_moves(
        &mut self,
        heading: Heading,
        count: u64,
        mut tail_offset: impl FnMut(&Grid, Spot) -> i32,
    ) -> Outcome {
        let (mut head, mut tail, mut moves_left) = (self.head, self.tail, count);
        // Each way out has its own copy of this, so that a caller need not branch on the outcome again.
        let settle = |board: &mut Self, head, tail, moves_left| {
            board.grid.set(head, Tile::head(heading));
            (board.head, board.tail, board.heading) = (head, tail, heading);
            board.time += count - moves_left;
        };
        while moves_left > 0 {
            moves_left -= 1;
            let target = self.grid.neighbour(head, heading);
            // Read before the tail leaves: the head dies on the cell that the tail is on.
            let tile = self.grid.tile(target);
            if !tile.is_open() {
                settle(self, head, tail, moves_left);
                return tile.outcome();
            }
            self.grid.set(head, Tile::body(heading));
            head = target;
            if tile != Tile::EMPTY {
                self.length += 1;
                self.apple_count -= 1;
                settle(self, head, tail, moves_left);
                return Outcome::Ate;
            }
            let offset = tail_offset(&self.grid, tail);
            self.grid.set(tail, Tile::EMPTY);
            tail = Spot(tail.0.wrapping_add_signed(offset));
        }
        settle(self, head, tail, moves_left);
        Outcome::Moved
    }

    /// The tile that a move in this direction would enter.
    #[inline]
    pub fn ahead(&self, heading: Heading) -> Tile {
        self.grid.tile(self.grid.neighbour(self.head, heading))
    }

    /// One little-endian byte a heading: 1 if a move that way would not crash, and otherwise 0.
    #[inline(always)]
    pub fn open_headings(&self) -> u32 {
        let stride = self.grid.stride();
        let near = &self.grid.codes()[self.head.index() - stride..][..=2 * stride];
        Tile::open_among([near[0], near[stride + 1], near[2 * stride], near[stride - 1]])
    }

    /// Goes back to second 0, without apples. Only occupied cells are touched.
    #[inline(always)]
    pub fn restart(&mut self) {
        self.clear();
        self.place_new_snake();
    }

    /// Goes back to second 0 of a layout, whatever its size.
    pub fn load(&mut self, layout: &Layout) {
        self.clear();
        self.grid.resize(layout.size());
        self.place_new_snake();
        self.place_apples(layout.apples());
    }

    /// Goes back to second 0 of the layout that was loaded, given the spots of the apples eaten
    /// since. The others are not touched.
    pub fn rewind(&mut self, eaten: &[Spot]) {
        self.clear_snake();
        self.place_new_snake();
        eaten.iter().for_each(|&spot| self.grid.set(spot, Tile::APPLE));
        self.apple_count += eaten.len() as u32;
    }

    #[inline(always)]
    fn clear_snake(&mut self) {
        for _ in 1..self.length {
            let towards_head = self.grid.tile(self.tail).direction();
            self.grid.set(self.tail, Tile::EMPTY);
            self.tail = self.grid.neighbour(self.tail, towards_head);
        }
        self.grid.set(self.head, Tile::EMPTY);
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.clear_snake();
        self.apple_log.iter().for_each(|&spot| self.grid.set(spot, Tile::EMPTY));
        self.apple_log.clear();
        self.apple_count = 0;
    }

    #[inline]
    fn place_new_snake(&mut self) {
        (self.head, self.tail) = (self.grid.origin(), self.grid.origin());
        (self.time, self.length, self.heading) = (0, 1, Heading::START);
        self.grid.set(self.head, Tile::head(self.heading));
    }

    /// Sets up a game in progress, with cells given by [`Grid::rank`] and `body` as the heading from
    /// each cell of the snake to the next.
    ///
    /// # Errors
    /// If the values describe no game. The board is then at second 0, without apples.
    pub fn rebuild(
        &mut self,
        tail: u32,
        body: &[u8],
        heading: Heading,
        apples: impl Iterator<Item = u32>,
        time: u64,
    ) -> Result<(), ImpossibleState> {
        self.lay_out(tail, body, heading, apples, time).ok_or_else(|| {
            self.restart();
            ImpossibleState
        })
    }

    /// Stops at the first value that does not fit.
    fn lay_out(
        &mut self,
        tail: u32,
        body: &[u8],
        heading: Heading,
        apples: impl Iterator<Item = u32>,
        time: u64,
    ) -> Option<()> {
        let cells = u32::from(self.size()).pow(2);
        let on_board = |grid: &Grid, rank| (rank < cells).then(|| grid.nth_spot(rank));
        let tail = on_board(&self.grid, tail)?;
        self.clear();
        (self.head, self.tail, self.length, self.heading, self.time) =
            (tail, tail, 1, heading, time);
        self.grid.set(tail, Tile::head(heading));
        for &quarters in body {
            let onward = Heading::from_quarters(quarters);
            (onward as u8 == quarters && self.ahead(onward) == Tile::EMPTY).then_some(())?;
            self.grid.set(self.head, Tile::body(onward));
            (self.head, self.length) = (self.grid.neighbour(self.head, onward), self.length + 1);
            self.grid.set(self.head, Tile::head(heading));
        }
        for rank in apples {
            self.place_apple(
                on_board(&self.grid, rank).filter(|&spot| self.grid.tile(spot) == Tile::EMPTY)?,
            );
        }
        (body.last() != Some(&(heading.reversed() as u8))).then_some(())
    }

    /// Makes room for games that start with this many apples, so that they allocate nothing.
    pub fn reserve_apples(&mut self, count: u32) {
        let more = Self::apple_log_max(count).saturating_sub(self.apple_log.len());
        self.apple_log.reserve_exact(more);
    }

    /// How much [`Self::reserve_apples`] would allocate.
    pub fn reserve_apples_bytes(&self, count: u32) -> usize {
        let spots = Self::apple_log_max(count);
        if spots > self.apple_log.capacity() { spots * size_of::<Spot>() } else { 0 }
    }

    /// The heap memory of a board with room for this many apples.
    pub fn memory_bytes(size: u16, margin: u16, apples: u32) -> usize {
        Grid::memory_bytes(size, margin) + Self::apple_log_max(apples) * size_of::<Spot>()
    }

    #[inline]
    fn apple_log_max(count: u32) -> usize {
        2 * count as usize
    }

    /// Puts an apple on an empty spot.
    #[inline(always)]
    pub fn place_apple(&mut self, spot: Spot) {
        debug_assert_eq!(self.grid.tile(spot), Tile::EMPTY);
        if self.apple_log.len() > Self::apple_log_max(self.apple_count) {
            self.forget_eaten_apples();
        }
        self.grid.set(spot, Tile::APPLE);
        self.apple_log.push(spot);
        self.apple_count += 1;
    }

    pub fn place_apples(&mut self, cells: &[Cell]) {
        self.place_apples_by(cells.iter(), |grid, &cell| grid.spot(cell));
    }

    /// Puts an apple for each item on the empty spot that `pick` gives it.
    #[inline(always)]
    pub fn place_apples_by<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        mut pick: impl FnMut(&Grid, T) -> Spot,
    ) {
        self.apple_count += items.len() as u32;
        let first = self.apple_log.len();
        self.apple_log.resize(first + items.len(), self.head);
        for (logged, item) in self.apple_log[first..].iter_mut().zip(items) {
            *logged = pick(&self.grid, item);
            debug_assert_eq!(self.grid.tile(*logged), Tile::EMPTY);
            self.grid.set(*logged, Tile::APPLE);
        }
    }

    fn forget_eaten_apples(&mut self) {
        // Lifting each apple as it is met also drops a second entry for the same spot.
        self.apple_log.retain(|&mut spot| {
            let present = self.grid.tile(spot) == Tile::APPLE;
            if present {
                self.grid.set(spot, Tile::EMPTY);
            }
            present
        });
        self.apple_log.iter().for_each(|&spot| self.grid.set(spot, Tile::APPLE));
    }

    /// The apples in no fixed order. A spot on which an apple came back may be given twice.
    #[inline]
    pub fn apples(&self) -> impl Iterator<Item = Spot> {
        self.apple_log.iter().copied().filter(|&spot| self.grid.tile(spot) == Tile::APPLE)
    }

    /// Every apple, and some spots whose apple is gone.
    #[inline]
    pub fn apple_log(&self) -> &[Spot] {
        &self.apple_log
    }

    /// The snake from its tail to its head.
    pub fn snake(&self) -> impl ExactSizeIterator<Item = Spot> {
        let mut next = self.tail;
        (0..self.length).map(move |_| {
            let spot = next;
            next = self.grid.neighbour(spot, self.grid.tile(spot).direction());
            spot
        })
    }

    pub fn state(&self) -> State {
        let mut snake: Vec<Cell> = self.snake().map(|spot| self.grid.cell(spot)).collect();
        snake.reverse();
        let mut apples: Vec<Cell> = self.apples().map(|spot| self.grid.cell(spot)).collect();
        apples.sort_unstable();
        apples.dedup();
        State { snake, apples, heading: self.heading, time: self.time }
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    #[inline]
    pub fn size(&self) -> u16 {
        self.grid.size()
    }

    /// The moves made so far, a fatal one included.
    #[inline]
    pub fn time(&self) -> u64 {
        self.time
    }

    #[inline]
    pub fn head(&self) -> Spot {
        self.head
    }

    #[inline]
    pub fn tail(&self) -> Spot {
        self.tail
    }

    #[inline]
    pub fn heading(&self) -> Heading {
        self.heading
    }

    #[inline]
    pub fn length(&self) -> u32 {
        self.length
    }

    #[inline]
    pub fn apple_count(&self) -> u32 {
        self.apple_count
    }

    /// How many cells hold neither the snake nor an apple.
    #[inline]
    pub fn free_count(&self) -> u32 {
        u32::from(self.size()).pow(2) - self.length - self.apple_count
    }
}

/// Marks the branch that calls it as seldom taken.
#[cold]
fn rarely() {}

impl From<&Layout> for Board {
    fn from(layout: &Layout) -> Self {
        let mut board = Self::new(layout.size(), 1);
        board.place_apples(layout.apples());
        board
    }
}
