//! Counting registers in both banks at once.

use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

use crate::ir::{Bank, Class};

/// A number of registers in each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand([i32; 2]);

impl Demand {
    pub fn new(sgprs: u32, vgprs: u32) -> Self {
        Self([sgprs as i32, vgprs as i32])
    }

    #[inline]
    pub fn of(class: Class) -> Self {
        match class.bank {
            Bank::Scalar => Self([class.dwords.into(), 0]),
            Bank::Vector => Self([0, class.dwords.into()]),
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self([self.0[0].max(other.0[0]), self.0[1].max(other.0[1])])
    }

    pub fn exceeds(self, limit: Self) -> bool {
        self.0[0] > limit.0[0] || self.0[1] > limit.0[1]
    }
}

impl Index<Bank> for Demand {
    type Output = i32;

    fn index(&self, bank: Bank) -> &i32 {
        &self.0[bank as usize]
    }
}

impl IndexMut<Bank> for Demand {
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        &mut self.0[bank as usize]
    }
}

impl Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Sub for Demand {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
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
