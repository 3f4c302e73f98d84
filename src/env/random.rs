//! Range sampling. It is fixed here because seeded episodes must stay the same in every release.

use rand_xoshiro::rand_core::Rng;

/// A uniform number below `bound`, by Lemire's multiply-and-reject method.
#[inline]
pub fn below(rng: &mut impl Rng, bound: u64) -> u64 {
    loop {
        let product = u128::from(rng.next_u64()) * u128::from(bound);
        let fraction = product as u64;
        if fraction >= bound || fraction >= bound.wrapping_neg() % bound {
            return (product >> 64) as u64;
        }
    }
}

/// A seed from the operating system.
///
/// # Panics
/// If the system has no source of random numbers.
pub fn fresh_seed() -> u64 {
    getrandom::u64().expect("the operating system supplies random numbers")
}
