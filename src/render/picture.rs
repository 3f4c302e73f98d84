use super::sprite::Sprite;
use super::{Place, Rgb, Scene};
use crate::game::Tile;

/// Draws boards of one size as square pictures, in rows from the top.
///
/// Making one prepares every shape. Drawing only copies them, and allocates nothing.
#[derive(Clone, Debug)]
pub struct Picture {
    size: u16,
    scale: usize,
    palette: Vec<Rgb>,
    indexed: Stock<u8>,
    rgb: Stock<Rgb>,
}

/// Ready pixels of one kind.
#[derive(Clone, Debug, Default)]
struct Stock<P> {
    sprites: Vec<P>,
    empty_board: Vec<P>,
}

impl<P> Stock<P> {
    #[inline(always)]
    fn sprite(&self, scale: usize, sprite: Sprite) -> &[P] {
        &self.sprites[sprite.number() * scale * scale..][..scale * scale]
    }
}

impl Picture {
    /// The longest palette. It leaves one index free, for transparency.
    const COLOURS_MAX: usize = 255;

    /// With `scale` pixels along the side of a cell. From 3 they show the heading and body order.
    ///
    /// # Panics
    /// If `scale` is 0.
    pub fn new(size: u16, scale: usize) -> Self {
        assert!(scale >= 1, "a cell needs a pixel");
        let mut picture = Self {
            size,
            scale,
            palette: Vec::new(),
            indexed: Stock::default(),
            rgb: Stock::default(),
        };
        for sprite in Sprite::all() {
            for pixel in 0..scale * scale {
                let index = picture.index_of(sprite.pixel(scale, pixel / scale, pixel % scale));
                picture.indexed.sprites.push(index);
            }
        }
        let mut empty_board = vec![0; picture.side().pow(2)];
        for place in
            (0..size + 2).flat_map(|row| (0..size + 2).map(move |column| Place { row, column }))
        {
            let inside = (1..=size).contains(&place.row) && (1..=size).contains(&place.column);
            let sprite = plain_sprite(if inside { Tile::EMPTY } else { Tile::WALL }, place);
            picture.stamp(&picture.indexed, scale, sprite, place, &mut empty_board);
        }
        let coloured = |indices: &[u8]| {
            indices.iter().map(|&index| picture.palette[usize::from(index)]).collect()
        };
        picture.rgb = Stock {
            sprites: coloured(&picture.indexed.sprites),
            empty_board: coloured(&empty_board),
        };
        picture.indexed.empty_board = empty_board;
        picture
    }

    /// The smallest scale that makes a side of this many pixels.
    pub fn scale_for(size: u16, side: usize) -> usize {
        side.div_ceil(usize::from(size) + 2)
    }

    /// At a scale for people to look at.
    pub fn for_viewing(size: u16) -> Self {
        Self::new(size, Self::scale_for(size, 640).min(32))
    }

    pub fn scale(&self) -> usize {
        self.scale
    }

    /// The width and the height in pixels, with a wall one cell thick.
    pub fn side(&self) -> usize {
        (usize::from(self.size) + 2) * self.scale
    }

    pub fn palette(&self) -> &[Rgb] {
        &self.palette
    }

    /// Fills `side²` bytes with indices into the palette.
    pub fn draw(&self, scene: Scene, pixels: &mut [u8]) {
        self.draw_from(&self.indexed, scene, pixels);
    }

    /// Fills `side × side × 3` bytes.
    pub fn draw_rgb(&self, scene: Scene, pixels: &mut [u8]) {
        self.draw_from(&self.rgb, scene, bytemuck::cast_slice_mut(pixels));
    }

    /// The `scale²` indices that [`Self::draw`] gives one place.
    pub fn at(&self, scene: Scene, place: Place) -> &[u8] {
        self.indexed.sprite(self.scale, sprite_at(scene, place))
    }

    fn draw_from<P: Copy>(&self, stock: &Stock<P>, scene: Scene, pixels: &mut [P]) {
        assert_eq!(scene.board.size(), self.size, "the picture is for another size");
        pixels.copy_from_slice(&stock.empty_board);
        match self.scale {
            // That of most observations. As a constant, it turns each copy into two moves.
            3 => self.draw_pieces(stock, 3, scene, pixels),
            scale => self.draw_pieces(stock, scale, scene, pixels),
        }
    }

    #[inline(always)]
    fn draw_pieces<P: Copy>(&self, stock: &Stock<P>, scale: usize, scene: Scene, pixels: &mut [P]) {
        for place in scene.board.apples().map(|spot| scene.place(spot)) {
            self.stamp(stock, scale, plain_sprite(Tile::APPLE, place), place, pixels);
        }
        let mut entry = None;
        for spot in scene.board.snake() {
            let (tile, place) = (scene.board.grid().tile(spot), scene.place(spot));
            self.stamp(stock, scale, Sprite { entry, ..plain_sprite(tile, place) }, place, pixels);
            entry = Some(tile.direction());
        }
        if let Some(place) = scene.crash() {
            self.stamp(stock, scale, sprite_at(scene, place), place, pixels);
        }
    }

    #[inline(always)]
    fn stamp<P: Copy>(
        &self,
        stock: &Stock<P>,
        scale: usize,
        sprite: Sprite,
        place: Place,
        pixels: &mut [P],
    ) {
        let side = self.side();
        let corner = (usize::from(place.row) * side + usize::from(place.column)) * scale;
        for (line, row) in stock.sprite(scale, sprite).chunks_exact(scale).enumerate() {
            pixels[corner + line * side..][..scale].copy_from_slice(row);
        }
    }

    /// Adds a new colour to the palette or, if that is full, finds the nearest.
    fn index_of(&mut self, colour: Rgb) -> u8 {
        if let Some(index) = self.palette.iter().position(|&known| known == colour) {
            return index as u8;
        }
        if self.palette.len() < Self::COLOURS_MAX {
            self.palette.push(colour);
        }
        let distance = |known: &Rgb| -> u32 {
            known.iter().zip(colour).map(|(known, part)| u32::from(known.abs_diff(part))).sum()
        };
        (0..)
            .zip(&self.palette)
            .min_by_key(|(_, known)| distance(known))
            .map_or(0, |(index, _): (u16, _)| index as u8)
    }
}

#[inline]
fn plain_sprite(tile: Tile, place: Place) -> Sprite {
    Sprite { tile, entry: None, crashed: false, light: (place.row ^ place.column) & 1 == 1 }
}

fn sprite_at(scene: Scene, place: Place) -> Sprite {
    let crashed = scene.crash() == Some(place);
    Sprite { entry: scene.entry(place), crashed, ..plain_sprite(scene.tile(place), place) }
}
