//! The shapes and colours of one place.

use crate::game::{Heading, Tile};

pub type Rgb = [u8; 3];

pub(super) const FLOOR: Rgb = [22, 27, 38];
const FLOOR_LIGHT: Rgb = [28, 34, 47];
pub(super) const WALL: Rgb = [71, 82, 107];
pub(super) const APPLE: Rgb = [244, 84, 84];
const SHINE: Rgb = [255, 190, 180];
pub(super) const BODY: Rgb = [62, 190, 120];
pub(super) const CHEVRON: Rgb = [30, 132, 84];
pub(super) const HEAD: Rgb = [150, 240, 160];
const EYE: Rgb = [255, 255, 255];
pub(super) const CRASH: Rgb = [255, 204, 51];

/// Below this many pixels a side, a place is one flat colour.
const SHAPES_MIN_SCALE: usize = 3;
/// From this many, it has small details and smooth edges.
const DETAILS_MIN_SCALE: usize = 10;

/// All that decides the pixels of a place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sprite {
    pub tile: Tile,
    /// The direction in which the snake came in.
    pub entry: Option<Heading>,
    pub crashed: bool,
    /// The colour of its square on a chessboard.
    pub light: bool,
}

/// From the middle of a place, whose edges are at ±1. `y` grows downwards.
#[derive(Clone, Copy)]
struct Point {
    x: f32,
    y: f32,
}

impl Point {
    /// With `x` along the heading, and `y` the distance to either side.
    fn facing(self, heading: Heading) -> Self {
        let (x, y) = match heading {
            Heading::Up => (-self.y, self.x),
            Heading::Right => (self.x, self.y),
            Heading::Down => (self.y, self.x),
            Heading::Left => (-self.x, self.y),
        };
        Self { x, y: y.abs() }
    }

    fn in_disc(self, x: f32, y: f32, radius: f32) -> bool {
        let (x, y) = (self.x - x, self.y - y);
        x * x + y * y < radius * radius
    }
}

impl Sprite {
    const COUNT: usize = (Tile::CODE_MAX as usize + 1) * 20;

    /// In the order of [`Self::number`].
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(|number| Self {
            tile: Tile((number / 20) as u8),
            entry: Heading::ALL.get(number / 4 % 5).copied(),
            crashed: number & 2 != 0,
            light: number & 1 != 0,
        })
    }

    #[inline]
    pub fn number(self) -> usize {
        usize::from(self.tile.0) * 20
            + self.entry.map_or(4, |entry| entry as usize) * 4
            + usize::from(self.crashed) * 2
            + usize::from(self.light)
    }

    pub fn pixel(self, scale: usize, row: usize, column: usize) -> Rgb {
        let sample = |down: f32, across: f32| {
            let centred = |pixel, part| (2.0 * (pixel as f32 + part) - scale as f32) / scale as f32;
            let point = match scale {
                ..SHAPES_MIN_SCALE => Point { x: 0.0, y: 0.0 },
                _ => Point { x: centred(column, across), y: centred(row, down) },
            };
            self.colour(point, scale)
        };
        if scale < DETAILS_MIN_SCALE {
            return sample(0.5, 0.5);
        }
        let samples = [(0.125, 0.375), (0.375, 0.875), (0.625, 0.125), (0.875, 0.625)]
            .map(|(down, across)| sample(down, across));
        [0, 1, 2]
            .map(|part| (samples.iter().map(|rgb| u16::from(rgb[part])).sum::<u16>() / 4) as u8)
    }

    fn colour(self, point: Point, scale: usize) -> Rgb {
        let detailed = scale >= DETAILS_MIN_SCALE;
        if self.crashed && point.in_disc(0.0, 0.0, 0.98) {
            let cross =
                (point.x.abs() - point.y.abs()).abs() < 0.2 && point.in_disc(0.0, 0.0, 0.68);
            return if detailed && cross { FLOOR } else { CRASH };
        }
        let figure = match self.tile {
            Tile::EMPTY => None,
            Tile::WALL => Some(WALL),
            Tile::APPLE => apple(point, detailed),
            _ => self.snake(point, scale),
        };
        figure.unwrap_or(if self.light && detailed { FLOOR_LIGHT } else { FLOOR })
    }

    fn snake(self, point: Point, scale: usize) -> Option<Rgb> {
        let detailed = scale >= DETAILS_MIN_SCALE;
        // Even the smallest shapes leave a gap between two runs of the body.
        let radius = if detailed { 0.68 } else { 0.62 };
        let ahead = point.facing(self.tile.direction());
        let behind = self.entry.map(|entry| point.facing(entry.reversed()));
        let joined = behind.is_some_and(|behind| behind.x >= 0.0 && behind.y < radius);
        if self.tile.is_head() {
            return head(ahead, detailed).or(joined.then_some(BODY));
        }
        if behind.is_none() {
            let tapered = ahead.x >= -0.4 && ahead.y < radius * (0.62 + 0.38 * ahead.x);
            return (tapered || ahead.in_disc(-0.33, 0.0, 0.33)).then_some(BODY);
        }
        if detailed && ahead.y < 0.3 && (0.08..0.32).contains(&(ahead.x + ahead.y)) {
            return Some(CHEVRON);
        }
        (joined || ahead.in_disc(0.0, 0.0, radius) || (ahead.x >= 0.0 && ahead.y < radius))
            .then_some(BODY)
    }
}

fn head(ahead: Point, detailed: bool) -> Option<Rgb> {
    if detailed && ahead.in_disc(0.24, 0.4, 0.3) {
        return Some(if ahead.in_disc(0.35, 0.4, 0.16) { FLOOR } else { EYE });
    }
    // Without room for eyes, a white nose shows the heading.
    let colour = if !detailed && ahead.x > 0.45 { EYE } else { HEAD };
    ahead.in_disc(0.0, 0.0, 0.9).then_some(colour)
}

fn apple(point: Point, detailed: bool) -> Option<Rgb> {
    if !detailed {
        point.in_disc(0.0, 0.0, 0.85).then_some(APPLE)
    } else if point.in_disc(0.1, -0.42, 0.36) && point.in_disc(0.3, -0.76, 0.36) {
        Some(BODY)
    } else if point.in_disc(-0.3, -0.08, 0.13) {
        Some(SHINE)
    } else {
        (point.in_disc(-0.12, 0.12, 0.56) || point.in_disc(0.12, 0.12, 0.56)).then_some(APPLE)
    }
}
