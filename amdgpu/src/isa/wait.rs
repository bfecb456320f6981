//! The operand of `s_waitcnt`.

use crate::{Generation, Target};

/// How many events of each counter may still be outstanding. [`WaitCount::ANY`] does not wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaitCount {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCount {
    pub const ANY: u8 = u8::MAX;
    pub const NONE: Self = Self { vm: Self::ANY, exp: Self::ANY, lgkm: Self::ANY };
    pub const ALL: Self = Self { vm: 0, exp: 0, lgkm: 0 };

    /// Each field with all its bits set, which means no wait.
    pub const fn limits(target: &Target) -> Self {
        match target.generation {
            Generation::Gfx9 => Self { vm: 63, exp: 7, lgkm: 15 },
        }
    }

    /// The wait that satisfies both.
    pub fn min(self, other: Self) -> Self {
        Self {
            vm: self.vm.min(other.vm),
            exp: self.exp.min(other.exp),
            lgkm: self.lgkm.min(other.lgkm),
        }
    }

    /// A count that its field cannot hold becomes no wait, since the counter cannot exceed it.
    pub fn to_imm(self, target: &Target) -> u16 {
        let Self { vm, exp, lgkm } = self.min(Self::limits(target));
        let [vm, exp, lgkm] = [vm, exp, lgkm].map(u16::from);
        (vm & 0xf) | exp << 4 | lgkm << 8 | (vm >> 4) << 14
    }

    pub fn from_imm(imm: u16, target: &Target) -> Self {
        let limits = Self::limits(target);
        let field = |bits: u16, limit: u8| match bits as u8 & limit {
            count if count == limit => Self::ANY,
            count => count,
        };
        Self {
            vm: field((imm & 0xf) | (imm >> 14) << 4, limits.vm),
            exp: field(imm >> 4, limits.exp),
            lgkm: field(imm >> 8, limits.lgkm),
        }
    }
}

impl Default for WaitCount {
    fn default() -> Self {
        Self::NONE
    }
}
