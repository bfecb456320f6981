//! From gfx11, once the vector ALU has read an SGPR, the next read can miss a write that follows.
//!
//! On gfx11 that takes a wave64 and a read as a lane mask, and lasts until the vector ALU next reads
//! an SGPR. On gfx12 any read does it, to both SGPRs of a pair and for good.

use amdgpu::isa::{DependencyWait, Reg};

use super::{Sgprs, VCC, include};

const NUMBERED: Sgprs = (1 << Reg::VCC.0) - 1;
const EVEN: Sgprs = Sgprs::MAX / 3;

#[derive(Clone, Default)]
pub struct SgprWrites {
    /// Those whose writes are unsafe.
    exposed: Sgprs,
    /// The unsafe writes that have not been waited for, by unit.
    by_scalar: Sgprs,
    by_vector: Sgprs,
}

impl SgprWrites {
    pub fn join(&mut self, other: &Self) -> bool {
        include(&mut self.exposed, other.exposed)
            | include(&mut self.by_scalar, other.by_scalar)
            | include(&mut self.by_vector, other.by_vector)
    }

    /// Adds to a wait. What an instruction waits for by itself comes too late for scalar writes.
    #[inline]
    pub fn guard(&self, read: Sgprs, implied: DependencyWait, wait: &mut DependencyWait) {
        if self.by_scalar & read != 0 {
            wait.sa_sdst = 0;
        }
        if self.by_vector & read & NUMBERED != 0 && implied.va_sdst != 0 {
            wait.va_sdst = 0;
        }
        if self.by_vector & read & VCC != 0 && implied.va_vcc != 0 {
            wait.va_vcc = 0;
        }
    }

    #[inline]
    pub fn wait(&mut self, wait: DependencyWait) {
        if wait.sa_sdst == 0 {
            self.by_scalar = 0;
        }
        if wait.va_sdst == 0 {
            self.by_vector &= !NUMBERED;
        }
        if wait.va_vcc == 0 {
            self.by_vector &= !VCC;
        }
    }

    pub fn has_exposed(&self) -> bool {
        self.exposed != 0
    }

    pub fn expose_all(&mut self) {
        self.exposed = NUMBERED | VCC;
    }

    pub fn scalar_write(&mut self, written: Sgprs) {
        self.by_scalar |= written & self.exposed;
    }

    /// A vector instruction of a wave64 on gfx11.
    pub fn expose_mask(&mut self, read: Sgprs, mask: Sgprs, written: Sgprs) {
        if read & (NUMBERED | VCC) != 0 {
            self.exposed = 0;
        }
        self.by_vector |= written & self.exposed;
        self.exposed |= mask & (NUMBERED | VCC);
    }

    /// A vector instruction on gfx12.
    pub fn expose_pairs(&mut self, read: Sgprs, written: Sgprs) {
        self.exposed |= ((read | read >> 1) & EVEN & (NUMBERED | VCC)) * 0b11;
        self.by_vector |= written & self.exposed;
    }
}

/// What a scalar instruction waits for by itself, if it names these.
pub fn implied_by_scalar(named: Sgprs) -> DependencyWait {
    let unless_named = |sgprs: Sgprs, none: u8| if named & sgprs == 0 { none } else { 0 };
    let none = DependencyWait::NONE;
    DependencyWait {
        va_sdst: unless_named(NUMBERED, none.va_sdst),
        va_vcc: unless_named(VCC, none.va_vcc),
        ..none
    }
}
