//! GIF's compression, for frames that are nearly all transparent.
//!
//! The `gif` crate visits every pixel. This crosses a gap in one step for each code that it writes,
//! so a frame costs about the square root of its area.

use std::collections::HashMap;

const CODE_MAX_BITS: u32 = 12;

pub struct Lzw {
    bytes: Vec<u8>,
    /// The bits that do not fill a byte yet, and how many they are.
    pending: (u32, u32),
    transparent: u8,
    clear_code: u16,
    last_code: u16,
    /// The code of each known string, by the code of all but its last pixel, and that pixel.
    strings: HashMap<(u16, u8), u16>,
    /// The codes of 1, 2, 3… transparent pixels.
    gaps: Vec<u16>,
    /// The string that has been taken and not yet written.
    prefix: Option<u16>,
}

impl Lzw {
    /// `transparent` is the highest index.
    pub fn new(transparent: u8) -> Self {
        let pixel_bits = transparent.max(3).ilog2() + 1;
        let clear_code = 1 << pixel_bits;
        let mut lzw = Self {
            bytes: vec![pixel_bits as u8],
            pending: (0, 0),
            transparent,
            clear_code,
            last_code: clear_code + 1,
            strings: HashMap::new(),
            gaps: vec![transparent.into()],
            prefix: None,
        };
        lzw.write(clear_code);
        lzw
    }

    pub fn push(&mut self, pixel: u8) {
        let Some(prefix) = self.prefix.replace(pixel.into()) else { return };
        if let Some(&longer) = self.strings.get(&(prefix, pixel)) {
            self.prefix = Some(longer);
            return;
        }
        self.write(prefix);
        self.last_code += 1;
        if self.last_code == (1 << CODE_MAX_BITS) - 1 {
            self.write(self.clear_code);
            self.last_code = self.clear_code + 1;
            self.strings.clear();
            self.gaps.truncate(1);
        } else if pixel == self.transparent && self.gaps.last() == Some(&prefix) {
            self.gaps.push(self.last_code);
        } else {
            self.strings.insert((prefix, pixel), self.last_code);
        }
    }

    /// Takes this many transparent pixels.
    pub fn skip(&mut self, mut pixels: usize) {
        while pixels > 0 {
            self.push(self.transparent);
            pixels -= 1;
            if self.prefix == Some(self.gaps[0]) {
                let known = pixels.min(self.gaps.len() - 1);
                self.prefix = Some(self.gaps[known]);
                pixels -= known;
            }
        }
    }

    /// What `gif::Encoder::write_lzw_pre_encoded_frame` takes as a frame's buffer.
    pub fn finish(mut self) -> Vec<u8> {
        if let Some(prefix) = self.prefix {
            self.write(prefix);
            self.last_code += 1;
        }
        self.write(self.clear_code + 1);
        self.bytes.push(self.pending.0 as u8);
        self.bytes
    }

    fn write(&mut self, code: u16) {
        let (bits, count) = &mut self.pending;
        *bits |= u32::from(code) << *count;
        *count += self.last_code.ilog2() + 1;
        while *count >= 8 {
            self.bytes.push(*bits as u8);
            (*bits, *count) = (*bits >> 8, *count - 8);
        }
    }
}
