//! The order of events in a batch's step, which is the same for real envs and for their copies.

use super::recorder::Recorder;
use crate::env::{Autoreset, Episode, PoolSpec, Step};
use crate::game::Board;
use crate::platform::processor;

/// Envs move, restart and are observed in blocks of this many. A block's tiles stay in the nearest
/// cache between the passes, and no pass has to guess for each env whether its episode has ended.
const BLOCK_ENVS: usize = u32::BITS as usize;
/// Offsets from the head that reach the cache lines of a default window.
pub(crate) const WINDOW_LINES: &[isize] = &[-90, -30, 30, 90];

/// Makes things happen to envs of type `E`: by the rules, or as a client expects them to.
pub(crate) trait Driver<E> {
    fn step(&mut self, row: usize, env: &mut E) -> Step;
    fn start(&mut self, env: &mut E);
}

#[inline(never)]
pub(crate) fn step_envs<E: AsRef<Episode>, R: Recorder>(
    spec: &PoolSpec,
    envs: &mut [E],
    driver: &mut impl Driver<E>,
    recorder: &mut R,
) {
    let (blocks, last) = envs.as_chunks_mut::<BLOCK_ENVS>();
    let (mut blocks, mut first_row) = (blocks, 0);
    // Whole blocks have a copy of the code in which no index needs a check.
    while let [block, later @ ..] = blocks {
        step_block(spec, first_row, block, later.first(), driver, recorder);
        (blocks, first_row) = (later, first_row + BLOCK_ENVS);
    }
    if !last.is_empty() {
        step_block(spec, first_row, last, None, driver, recorder);
    }
}

#[inline(always)]
fn step_block<E: AsRef<Episode>, R: Recorder>(
    spec: &PoolSpec,
    first_row: usize,
    block: &mut [E],
    next_block: Option<&[E; BLOCK_ENVS]>,
    driver: &mut impl Driver<E>,
    recorder: &mut R,
) {
    let mut ended = ended_among(block);
    let look_ahead = |index: usize| {
        if let Some(next_block) = next_block {
            prefetch(
                &next_block[index].as_ref().board,
                if R::OBSERVES { WINDOW_LINES } else { &[0] },
            );
        }
    };
    let mut just_ended = 0;
    for index in set_bits(others(ended, block.len())) {
        look_ahead(index);
        let step = driver.step(first_row + index, &mut block[index]);
        recorder.stepped(first_row + index, block[index].as_ref(), step);
        if R::HEARS_ENDS {
            just_ended |= u32::from(block[index].as_ref().has_ended()) << index;
        }
    }
    set_bits(just_ended).for_each(|index| recorder.ended(first_row + index, block[index].as_ref()));
    if spec.autoreset == Autoreset::SameStep {
        // One that had ended before the step can only have been restored so, and has no last step.
        let ended_now = ended_among(block) & !ended;
        set_bits(ended_now)
            .for_each(|index| recorder.replacing(first_row + index, block[index].as_ref()));
        ended |= ended_now;
    }
    for index in set_bits(ended) {
        look_ahead(index);
        driver.start(&mut block[index]);
        recorder.started(first_row + index, block[index].as_ref());
    }
    recorder.settled(first_row, block, set_bits(others(ended, block.len())));
}

#[inline(always)]
fn others(mask: u32, block_envs: usize) -> u32 {
    !mask & u32::MAX >> (BLOCK_ENVS - block_envs)
}

#[inline(always)]
fn ended_among(block: &[impl AsRef<Episode>]) -> u32 {
    block.iter().rfold(0, |mask, env| mask << 1 | u32::from(env.as_ref().has_ended()))
}

/// Starts to load the tiles around the head. It saves 5% of a step of 4,096 windows.
#[inline(always)]
pub(crate) fn prefetch(board: &Board, offsets: &[isize]) {
    let head = board.grid().codes().as_ptr().wrapping_add(board.head().index());
    for &offset in offsets {
        processor::prefetch(head.wrapping_offset(offset));
    }
}

#[inline(always)]
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let index = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}
