//! Counting registers in both banks at once.

use std::hint::select_unpredictable;
use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

use crate::ir::{Bank, Class};

/// A number of registers in each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    sgprs: i32,
    vgprs: i32,
}

impl Demand {
    pub fn new(sgprs: u32, vgprs: u32) -> Self {
        Self { sgprs: sgprs as i32, vgprs: vgprs as i32 }
    }

    #[inline]
    pub fn of(class: Class) -> Self {
        let vgprs = i32::from(class.dwords) * class.bank as i32;
        Self { sgprs: i32::from(class.dwords) - vgprs, vgprs }
    }

    /// Itself or nothing, without a branch.
    #[inline]
    pub fn only_if(self, counts: bool) -> Self {
        select_unpredictable(counts, self, Self::default())
    }

    pub fn max(self, other: Self) -> Self {
        Self { sgprs: self.sgprs.max(other.sgprs), vgprs: self.vgprs.max(other.vgprs) }
    }

    pub fn exceeds(self, limit: Self) -> bool {
        self.sgprs > limit.sgprs || self.vgprs > limit.vgprs
    }
}

impl Index<Bank> for Demand {
    type Output = i32;

    fn index(&self, bank: Bank) -> &i32 {
        match bank {
            Bank::Scalar => &self.sgprs,
            Bank::Vector => &self.vgprs,
        }
    }
}

impl IndexMut<Bank> for Demand {
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        match bank {
            Bank::Scalar => &mut self.sgprs,
            Bank::Vector => &mut self.vgprs,
        }
    }
}

impl Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { sgprs: self.sgprs + other.sgprs, vgprs: self.vgprs + other.vgprs }
    }
}

impl Sub for Demand {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { sgprs: self.sgprs - other.sgprs, vgprs: self.vgprs - other.vgprs }
    }
}

impl AddAssign for Demand {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Demand {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
