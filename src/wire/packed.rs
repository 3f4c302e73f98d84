//! The packed form of a game, which is laid out under `Entry` in score.proto.

use crate::game::Layout;
use crate::scoring::{EntryError, Playable, Start};
use crate::script::{self, Script};

const HEADER_BYTES: usize = 2 + 4;
const APPLE_BYTES: usize = 2 + 2;
const TURN_BYTES: usize = 4 + 1;

pub fn pack(layout: Option<&Layout>, script: &Script) -> Vec<u8> {
    let (size, apples) = layout.map_or((0, &[][..]), |layout| (layout.size(), layout.apples()));
    let turns_start = HEADER_BYTES + APPLE_BYTES * apples.len();
    let mut bytes = vec![0; turns_start + TURN_BYTES * script.turns().len()];
    bytes[..2].copy_from_slice(&size.to_le_bytes());
    bytes[2..HEADER_BYTES].copy_from_slice(&(apples.len() as u32).to_le_bytes());
    for (slot, apple) in
        bytes[HEADER_BYTES..].as_chunks_mut::<APPLE_BYTES>().0.iter_mut().zip(apples)
    {
        *slot = (u32::from(apple.row) | u32::from(apple.column) << 16).to_le_bytes();
    }
    for ([time @ .., letter], turn) in
        bytes[turns_start..].as_chunks_mut::<TURN_BYTES>().0.iter_mut().zip(script.turns())
    {
        (*time, *letter) = (turn.after.to_le_bytes(), turn.letter() as u8);
    }
    bytes
}

pub fn unpack(bytes: &[u8]) -> Result<Playable, EntryError> {
    let refusal = || {
        EntryError::Other(
            "packed must be laid out as score.proto says, with the letters L, D or R".into(),
        )
    };
    let (&[low, high, count @ ..], rest) =
        bytes.split_first_chunk::<HEADER_BYTES>().ok_or_else(refusal)?;
    let apple_bytes = (u32::from_le_bytes(count) as usize).saturating_mul(APPLE_BYTES);
    let (apples, turns) = rest.split_at_checked(apple_bytes).ok_or_else(refusal)?;
    let (turns, []) = turns.as_chunks::<TURN_BYTES>() else { return Err(refusal()) };

    let cells =
        apples.as_chunks::<APPLE_BYTES>().0.iter().map(|&cell| i64::from(u32::from_le_bytes(cell)));
    let start = match u16::from_le_bytes([low, high]) {
        0 if apples.is_empty() => Start::Shared,
        size => {
            Start::Board(Layout::new(size.into(), cells.map(|cell| (cell & 0xFFFF, cell >> 16)))?)
        }
    };
    let mut script = Script::with_capacity(turns.len());
    for &[time @ .., letter] in turns {
        script.push(
            u32::from_le_bytes(time).into(),
            script::turn_of_letter(letter).ok_or_else(refusal)?,
        )?;
    }
    Ok(Playable { start, script })
}
