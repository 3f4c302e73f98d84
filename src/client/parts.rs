//! Snapshots travel in parts, so that a pool of any size fits the limits of any server.

use std::ops::Range;

use crate::env::PoolSpec;

/// Even a full server grants a message of this size.
const PART_BYTES: u64 = 256 << 10;

pub fn fits(bytes: usize) -> bool {
    bytes as u64 <= PART_BYTES
}

/// Splits a list of envs, given what each adds to a snapshot. There is always a part.
pub fn split(spec: &PoolSpec, env_bytes: impl Iterator<Item = u64>) -> Vec<Range<usize>> {
    // Each part repeats the settings, which must not outweigh its envs.
    let part_bytes = PART_BYTES.max(spec.settings_json.len() as u64);
    let (mut parts, mut part, mut used) = (Vec::new(), 0..0, 0);
    for bytes in env_bytes {
        if used + bytes > part_bytes && !part.is_empty() {
            let next = part.end..part.end;
            parts.push(std::mem::replace(&mut part, next));
            used = 0;
        }
        (part.end, used) = (part.end + 1, used + bytes);
    }
    parts.push(part);
    parts
}
