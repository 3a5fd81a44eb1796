//! Code that uses the widest vectors the CPU has, chosen while the program runs.

mod compress;
mod product;

use std::sync::LazyLock;

pub use compress::compress;
pub use product::{Matrix, multiply};

/// The instruction sets that have versions of their own. NEON is part of aarch64's baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

#[inline]
fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("bmi2") && has!("popcnt") {
                let wide = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                return if wide { Level::Avx512 } else { Level::Avx2 };
            }
        }
        Level::Baseline
    });
    *LEVEL
}

/// Whether a wide register of square roots takes no longer than a narrow one, as on AMD's cores. Intel's take
/// longer in proportion.
pub fn has_wide_divider() -> bool {
    // A virtual machine traps `cpuid`, so it is asked once.
    static IS_WIDE: LazyLock<bool> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        return level() > Level::Baseline && std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Auth";
        #[cfg(not(target_arch = "x86_64"))]
        false
    });
    *IS_WIDE
}

/// Runs a closure, which must be `#[inline(always)]`, compiled for a level that the CPU has.
#[inline(always)]
fn run_at<R>(level: Level, body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn avx2<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt")]
    fn avx512<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    match level {
        Level::Baseline => body(),
        // SAFETY: no level above the one that `level` detected is ever passed.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { avx2(body) },
        // SAFETY: the same.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { avx512(body) },
    }
}

#[inline(always)]
pub fn run_widest<R>(body: impl FnOnce() -> R) -> R {
    run_at(level(), body)
}

/// Asks for the cache line `bytes` past an item, which need not exist.
#[inline(always)]
pub fn prefetch<T>(item: &T, bytes: usize) {
    let address = std::ptr::from_ref(item).cast::<i8>().wrapping_add(bytes);
    // SAFETY: a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    // SAFETY: the same.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// Compiles an expression once for each level, and evaluates the best version. Only code that is inlined
/// into it gains, so write its loops with `for`.
macro_rules! widest {
    ($($body:tt)*) => {
        $crate::simd::run_widest(#[inline(always)] || { $($body)* })
    };
}
pub(crate) use widest;
