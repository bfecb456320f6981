//! The kinds of instruction that are counted and coloured.

use amdgpu::isa::{Format, Opcode, OpcodeFlags};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Vector,
    Scalar,
    VectorMemory,
    ScalarMemory,
    Lds,
    Export,
    Wait,
    Control,
}

impl Kind {
    const ALL: [Self; 8] = {
        use Kind::*;
        [Vector, Scalar, VectorMemory, ScalarMemory, Lds, Export, Wait, Control]
    };

    pub fn of(opcode: Opcode) -> Self {
        let waits = ["s_wait", "s_barrier", "s_nop", "s_delay"];
        match opcode.format() {
            _ if waits.iter().any(|start| opcode.name().starts_with(start)) => Self::Wait,
            _ if opcode.has(OpcodeFlags::JUMP) => Self::Control,
            Format::Smem => Self::ScalarMemory,
            Format::Ds | Format::Ldsdir => Self::Lds,
            Format::Exp => Self::Export,
            format if format.is_valu() => Self::Vector,
            format if format.is_salu() => Self::Scalar,
            format if format.is_vmem() => Self::VectorMemory,
            _ => Self::Control,
        }
    }

    /// Also its class in the page's style.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vector => "VALU",
            Self::Scalar => "SALU",
            Self::VectorMemory => "VMEM",
            Self::ScalarMemory => "SMEM",
            Self::Lds => "LDS",
            Self::Export => "export",
            Self::Wait => "wait",
            Self::Control => "control",
        }
    }
}

/// How many instructions there are of each kind.
#[derive(Clone, Copy, Default)]
pub struct Mix([u32; Kind::ALL.len()]);

impl Mix {
    pub fn of(kinds: impl Iterator<Item = Kind>) -> Self {
        let mut mix = Self::default();
        kinds.for_each(|kind| mix.0[kind as usize] += 1);
        mix
    }

    pub fn count(self, kind: Kind) -> u32 {
        self.0[kind as usize]
    }

    /// The kinds that occur.
    pub fn present(self) -> impl Iterator<Item = (Kind, u32)> {
        Kind::ALL.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }
}
