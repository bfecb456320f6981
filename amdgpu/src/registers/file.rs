//! The values of all registers that packets can set.

use super::{Field, Register, Space};

const fn dwords(space: Space) -> usize {
    (space.end() - space.start()) as usize / 4
}

const SHADER_DWORDS: usize = dwords(Space::Shader);
const CONTEXT_DWORDS: usize = dwords(Space::Context);
const DWORDS: usize = SHADER_DWORDS + CONTEXT_DWORDS + dwords(Space::UserConfig);

/// A value for each register, zero at first. A register outside every [`Space`] stays zero.
#[derive(Clone)]
pub struct RegisterFile(Box<[u32; DWORDS]>);

impl Default for RegisterFile {
    fn default() -> Self {
        Self(Box::new([0; DWORDS]))
    }
}

impl RegisterFile {
    /// The number of registers.
    pub const LEN: usize = DWORDS;

    /// A register's place, below [`Self::LEN`], for tables beside the file.
    #[inline]
    pub fn index(register: Register) -> Option<usize> {
        let space = register.space()?;
        let before = match space {
            Space::Shader => 0,
            Space::Context => SHADER_DWORDS,
            Space::UserConfig => SHADER_DWORDS + CONTEXT_DWORDS,
        };
        Some(before + (register.address() - space.start()) as usize / 4)
    }

    #[inline]
    pub fn get(&self, register: Register) -> u32 {
        Self::index(register).map_or(0, |index| self.0[index])
    }

    #[inline]
    pub fn set(&mut self, register: Register, value: u32) {
        if let Some(index) = Self::index(register) {
            self.0[index] = value;
        }
    }

    #[inline]
    pub fn float(&self, register: Register) -> f32 {
        f32::from_bits(self.get(register))
    }

    #[inline]
    pub fn field(&self, field: Field) -> u32 {
        field.get(self.get(field.register))
    }

    #[inline]
    pub fn flag(&self, field: Field) -> bool {
        field.is_set(self.get(field.register))
    }

    /// The address in a pair of registers that hold its bits 8 to 39 and 40 to 47.
    pub fn address(&self, low: Register, high: Register) -> u64 {
        u64::from(self.get(low)) << 8 | u64::from(self.get(high) & 0xff) << 40
    }
}
