//! What an access asks of the caches, and the bits that say so on each generation.

use bitflags::bitflags;

use super::{Fields, Inst, OpcodeFlags, Operand};
use crate::{Generation, Target};

/// The waves with whose accesses one must be coherent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CacheScope {
    #[default]
    Wave,
    Workgroup,
    Device,
    /// The geometry engine too, which on gfx12 reads past L2.
    System,
}

bitflags! {
    /// As an instruction holds them. On gfx12 the low three are one number, the temporal hint, and
    /// the next two are the scope. On every chip `GLC` makes an atomic give the old value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CacheBits: u8 {
        const GLC = 1 << 0;
        const SLC = 1 << 1;
        const DLC = 1 << 2;
        /// The shader engine. With neither this nor the next, it is the compute unit, and with
        /// both the whole system.
        const SCOPE_SE = 1 << 3;
        const SCOPE_DEVICE = 1 << 4;
    }
}

impl CacheBits {
    pub const SCOPE_SYSTEM: Self = Self::SCOPE_SE.union(Self::SCOPE_DEVICE);
    /// Gfx12's hint for a load or a store that only the last cache should keep.
    const NEAR_NON_TEMPORAL: Self = Self::DLC;
    const ATOMIC_NON_TEMPORAL: Self = Self::SLC;

    #[inline]
    pub const fn glc(self) -> bool {
        self.contains(Self::GLC)
    }

    /// Gfx12's temporal hint.
    pub const fn hint(self) -> u8 {
        self.bits() & 7
    }

    /// Gfx12's scope, from 0 for the compute unit to 3 for the system.
    pub const fn scope(self) -> u8 {
        self.bits() >> 3
    }

    /// Gfx12's bits for a scope. A workgroup runs on two compute units, with a cache each.
    pub const fn of_scope(scope: CacheScope) -> Self {
        match scope {
            CacheScope::Wave => Self::empty(),
            CacheScope::Workgroup => Self::SCOPE_SE,
            CacheScope::Device => Self::SCOPE_DEVICE,
            CacheScope::System => Self::SCOPE_SYSTEM,
        }
    }

    #[inline]
    const fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

impl Fields {
    /// Empty where the format has none.
    #[inline]
    pub fn cache_bits(&self) -> CacheBits {
        match self {
            Self::Smem(fields) => fields.cache,
            Self::Buffer(fields) => fields.cache,
            Self::Image(fields) => fields.cache,
            Self::Flat(fields) => fields.cache,
            _ => CacheBits::empty(),
        }
    }
}

impl Inst {
    /// Sets the cache bits of a vector memory instruction that has its operands. They also say
    /// whether an atomic gives the old value. What `streams` will not be used again soon.
    pub fn set_cache_bits(&mut self, scope: CacheScope, streams: bool, target: &Target) {
        use CacheBits as Bits;
        let cache = match &mut self.fields {
            Fields::Buffer(fields) => &mut fields.cache,
            Fields::Image(fields) => &mut fields.cache,
            Fields::Flat(fields) => &mut fields.cache,
            _ => return,
        };
        let (loads, is_atomic) =
            (self.opcode.has(OpcodeFlags::LOAD), self.opcode.has(OpcodeFlags::ATOMIC));
        let (for_group, for_device) = (scope >= CacheScope::Workgroup, scope >= CacheScope::Device);
        let returns = Bits::GLC.only_if(is_atomic && self.defs[0] != Operand::None);
        let (reach, streaming) = match target.generation {
            Generation::Gfx12 if is_atomic => (Bits::SCOPE_DEVICE, Bits::ATOMIC_NON_TEMPORAL),
            Generation::Gfx12 => (Bits::of_scope(scope), Bits::NEAR_NON_TEMPORAL),
            _ if is_atomic => (Bits::empty(), Bits::SLC),
            // A workgroup runs on one compute unit, whose cache its waves share.
            Generation::Gfx8 | Generation::Gfx9 => (Bits::GLC.only_if(for_device), Bits::SLC),
            // It runs on two, which share GL1. Stores write through that.
            Generation::Gfx10_1 | Generation::Gfx10_3 => {
                (Bits::GLC.only_if(for_group) | Bits::DLC.only_if(for_device && loads), Bits::SLC)
            }
            // `glc` passes both by, and every store reaches the device.
            Generation::Gfx11 | Generation::Gfx11_5 => {
                (Bits::GLC.only_if(for_group && loads), Bits::SLC)
            }
        };
        *cache |= returns | reach | streaming.only_if(streams);
    }
}
