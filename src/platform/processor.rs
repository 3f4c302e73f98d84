//! What differs between x86-64 and Arm.

use fearless_simd::{Level, Simd};

/// The vector instructions of this processor, if they can shuffle bytes: AVX2 or NEON. In both, an
/// index of 0x80 gives a zero, which the library's other levels do not all do.
#[inline(always)]
pub fn byte_shuffles() -> Option<impl Simd> {
    #[cfg(target_arch = "x86_64")]
    return Level::new().as_avx2();
    #[cfg(target_arch = "aarch64")]
    return Level::new().as_neon();
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    None::<fearless_simd::Fallback>
}

/// Starts to load an address into the nearest cache. Any address will do.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch of any address is harmless, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the same holds on Arm, whose intrinsic is not yet stable.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(readonly, nostack, preserves_flags),
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}
