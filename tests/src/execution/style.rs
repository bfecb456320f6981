//! The numbers that a shader is given. Each attempt has a style of its own, since shaders differ in
//! what keeps their loops short, their indices in range and their guards open.

use nir::fold::encode_float;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::memory::{DEVICE_MEMORY, scramble};
use super::uses::Use;

#[derive(Clone, Debug)]
pub struct Style {
    pub seed: u64,
    /// The greatest count or index, and the greatest other integer.
    small: u64,
    large: u64,
    /// What other integers are multiples of.
    granule: u64,
    /// How often an integer is 0, and how often -1.
    zeros: f64,
    sentinels: f64,
    /// Floats are below this power of two.
    pub scale: f64,
    pub has_negatives: bool,
    /// How often a float is 0 or 1.
    switches: f64,
    /// What nothing is known about is a float, and not an integer.
    copies_floats: bool,
    /// The lanes of a wave differ in their instance or their primitive.
    pub is_mixed: bool,
    pub has_levels: bool,
    pub image_extent: [u32; 3],
}

pub fn pick<T: Copy>(rng: &mut SmallRng, choices: &[T]) -> T {
    *choices.choose(rng).expect("there are choices")
}

impl Style {
    pub fn new(seed: u64) -> Self {
        let rng = &mut SmallRng::seed_from_u64(seed);
        Self {
            seed,
            small: pick(rng, &[1, 2, 3, 3, 5, 8]),
            large: pick(rng, &[2, 4, 16, 64, 256, 2048]),
            granule: pick(rng, &[1, 1, 1, 1, 4, 16]),
            zeros: pick(rng, &[0.0, 0.0, 0.1, 0.3, 0.6]),
            sentinels: pick(rng, &[0.0, 0.0, 0.0, 0.0, 0.2]),
            scale: pick(rng, &[1.0, 1.0, 1.0, 2.0, 8.0]),
            has_negatives: rng.random_bool(0.4),
            switches: pick(rng, &[0.0, 0.0, 0.2]),
            copies_floats: rng.random_bool(0.6),
            is_mixed: rng.random_bool(0.5),
            has_levels: rng.random_bool(0.6),
            image_extent: pick(rng, &[[16, 32, 4], [32, 16, 8], [21, 18, 5]]),
        }
    }

    /// The same for the same key.
    pub fn rng(&self, key: u64) -> SmallRng {
        SmallRng::seed_from_u64(scramble(self.seed) ^ key)
    }

    /// A scalar of `bits` bits that suits its uses. Those above `bits` may be anything.
    pub fn number(&self, key: u64, uses: Use, bits: u8) -> u64 {
        let rng = &mut self.rng(key);
        let is_small = uses.contains(Use::SMALL);
        if uses.intersects(Use::ADDRESS | Use::ADDRESS_HIGH) {
            // Some lie just below a multiple of 4 GiB, so that offsets carry.
            let low = rng.random::<u32>() & !0xff | pick(rng, &[0, 0, 0, 0xffff_fc00]);
            let address = DEVICE_MEMORY.start + (rng.random_range(0..64) << 32) + u64::from(low);
            return if uses.contains(Use::ADDRESS) { address } else { address >> 32 };
        }
        let is_float = match uses.is_empty() {
            true => self.copies_floats,
            false => uses.contains(Use::FLOAT) && !(is_small && rng.random()),
        };
        if bits >= 16 && is_float {
            return self.float(rng, bits);
        }
        if uses.contains(Use::HALVES) && !is_small {
            // From 1/2 to 2 as a half, and as the upper half of a single not much smaller.
            let signs = if self.has_negatives { 0x8000_8000_8000_8000 } else { 0 };
            return rng.random::<u64>() & (0x03ff_03ff_03ff_03ff | signs) | 0x3c00_3c00_3c00_3c00;
        }
        if uses.contains(Use::FIELDS) {
            match rng.random_range(0..4) {
                0 | 1 if !uses.intersects(Use::SMALL | Use::INTEGER) => return rng.random(),
                0 if self.zeros < 0.5 => return rng.random::<u64>() & 0x0303_0303_0303_0303,
                1 => return self.integer(rng, true) << 16 | self.integer(rng, true),
                _ => {}
            }
        }
        self.integer(rng, is_small)
    }

    fn float(&self, rng: &mut SmallRng, bits: u8) -> u64 {
        let least = if self.has_negatives { -self.scale } else { 0.0 };
        let number = match rng.random_bool(self.switches) {
            true => pick(rng, &[0.0, 1.0]),
            false => rng.random_range(least..self.scale),
        };
        encode_float(number, bits)
    }

    fn integer(&self, rng: &mut SmallRng, is_small: bool) -> u64 {
        match rng.random::<f64>() {
            chance if chance < self.zeros => 0,
            chance if chance < self.zeros + self.sentinels => u64::MAX,
            _ if is_small => rng.random_range(1..=self.small),
            _ if self.granule == 1 && rng.random_bool(0.2) => rng.random_range(1..=self.small),
            _ => rng.random_range(1..=self.large).next_multiple_of(self.granule),
        }
    }
}
