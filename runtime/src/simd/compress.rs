//! Keeps the items that a mask selects.

use crate::Item;

/// Writes the items whose mask is 1 at the start of `out`, which has room for them, and gives their number.
/// What follows them in `out` may be overwritten.
pub fn compress<T: Item>(mask: &[i8], items: &[T], out: &mut [T]) -> usize {
    let (read, mut kept) = compress_blocks(mask, items, out);
    for (&keep, item) in mask[read..].iter().zip(&items[read..]) {
        // Writing every item spares a branch that no predictor could learn.
        let Some(slot) = out.get_mut(kept) else { break };
        if keep != 0 || !std::mem::needs_drop::<T>() {
            slot.clone_from(item);
        }
        kept += keep as usize;
    }
    kept
}

/// Does as much as vector instructions can, and gives the numbers of items read and kept.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn compress_blocks<T: Item>(mask: &[i8], items: &[T], out: &mut [T]) -> (usize, usize) {
    #[cfg(target_arch = "x86_64")]
    if out.len() >= 64
        && !std::mem::needs_drop::<T>()
        && super::level() == super::Level::Avx512
        && (size_of::<T>() >= 4 || std::arch::is_x86_feature_detected!("avx512vbmi2"))
    {
        // SAFETY: the features were just detected, and the items are plain bits.
        return unsafe { avx512::compress_blocks(mask, items, out) };
    }
    (0, 0)
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx512vbmi2,avx512bw")]
    fn compress_narrow(width: usize, bits: u64, vector: __m512i) -> __m512i {
        if width == 1 {
            _mm512_maskz_compress_epi8(bits, vector)
        } else {
            _mm512_maskz_compress_epi16(bits as u32, vector)
        }
    }

    /// Handles blocks of 64 items while there is room for as many, and gives the numbers read and kept.
    ///
    /// # Safety
    /// `T` is plain bits, and if it is narrower than 4 bytes the CPU has VBMI2.
    #[target_feature(enable = "avx512f,avx512bw,popcnt")]
    pub unsafe fn compress_blocks<T>(mask: &[i8], items: &[T], out: &mut [T]) -> (usize, usize) {
        let lanes = 64 / size_of::<T>();
        let (mut read, mut kept) = (0, 0);
        while read + 64 <= mask.len().min(items.len()) && kept + 64 <= out.len() {
            // SAFETY: a block reads 64 of the mask and the items, and writes within the next 64 of `out`.
            unsafe {
                let block = _mm512_loadu_si512(mask.as_ptr().add(read).cast());
                let block = _mm512_test_epi8_mask(block, block);
                for first in (0..64).step_by(lanes) {
                    let bits = (block >> first) & (u64::MAX >> (64 - lanes));
                    let vector = _mm512_loadu_si512(items.as_ptr().add(read + first).cast());
                    let packed = match size_of::<T>() {
                        8 => _mm512_maskz_compress_epi64(bits as u8, vector),
                        4 => _mm512_maskz_compress_epi32(bits as u16, vector),
                        width => compress_narrow(width, bits, vector),
                    };
                    _mm512_storeu_si512(out.as_mut_ptr().add(kept).cast(), packed);
                    kept += bits.count_ones() as usize;
                }
            }
            read += 64;
        }
        (read, kept)
    }
}
