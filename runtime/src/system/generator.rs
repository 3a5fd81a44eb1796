//! The random number generator behind `r_oll!`. The language fixes its sequence for every seed.

use std::hash::{BuildHasher, RandomState};

/// SplitMix64.
#[derive(Clone, Copy, Debug)]
pub struct Generator {
    state: u64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    pub fn unpredictable() -> Self {
        Self::new(RandomState::new().hash_one(()))
    }

    #[inline]
    pub fn draw(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = self.state;
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ (z >> 31)
    }

    /// An even chance of each number from 1 to `sides`, which must be at least 1.
    #[inline]
    pub fn roll(&mut self, sides: u64) -> u64 {
        loop {
            let draw = self.draw();
            // The first test nearly always spares the second its division.
            if draw <= u64::MAX - sides || draw < u64::MAX - u64::MAX % sides {
                return draw % sides + 1;
            }
        }
    }
}
