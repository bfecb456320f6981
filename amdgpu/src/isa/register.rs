//! Registers: which exist, and their names.

use std::fmt;
use std::ops::Range;

use crate::Generation::{self, *};

/// The numbers of the hardware registers of `s_getreg_b32` and `s_setreg_b32`.
pub mod hwreg {
    pub const MODE: u16 = 1;
    /// The halves of the scratch base, on gfx10.
    pub const FLAT_SCRATCH_LO: u16 = 20;
    pub const FLAT_SCRATCH_HI: u16 = 21;
    /// On gfx10: bit 0 makes a pixel wave ordered, and the next two name its packer.
    pub const POPS_PACKER: u16 = 25;

    /// The immediate that names the low bits of one.
    pub const fn low_bits(register: u16, count: u16) -> u16 {
        register | (count - 1) << 11
    }

    /// The immediate that names all 32 bits of one.
    pub const fn whole(register: u16) -> u16 {
        low_bits(register, 32)
    }
}

/// The immediates of `s_sendmsg`.
pub mod message {
    /// A pixel wave has left its ordered section.
    pub const ORDERED_PS_DONE: u16 = 7;
    /// A primitive shader asks for room for the vertices and primitives that M0 counts.
    pub const GS_ALLOC_REQ: u16 = 9;
}

/// A generation's scalar registers.
struct ScalarFile {
    sgprs: u16,
    trap_temporaries: Range<u16>,
    pairs: &'static [(Reg, &'static str)],
    /// Values that only a source can name, at either width.
    read_only: &'static [(Reg, &'static str)],
}

const PAIRS: &[(Reg, &str)] = &[
    (Reg::VCC, "vcc"),
    (Reg::EXEC, "exec"),
    (Reg::FLAT_SCRATCH, "flat_scratch"),
    (Reg(104), "xnack_mask"),
];
const READ_ONLY: &[(Reg, &str)] = &[
    (Reg::VCCZ, "src_vccz"),
    (Reg::EXECZ, "src_execz"),
    (Reg::SCC, "src_scc"),
    (Reg::SHARED_BASE, "src_shared_base"),
    (Reg::SHARED_LIMIT, "src_shared_limit"),
    (Reg::PRIVATE_BASE, "src_private_base"),
    (Reg::PRIVATE_LIMIT, "src_private_limit"),
    (Reg::EXITING_WAVE, "src_pops_exiting_wave_id"),
];

static FILES: [ScalarFile; Generation::ALL.len()] = [
    ScalarFile {
        sgprs: 102,
        trap_temporaries: 112..124,
        pairs: PAIRS.split_at(3).0,
        read_only: READ_ONLY.split_at(3).0,
    },
    ScalarFile { sgprs: 102, trap_temporaries: 108..124, pairs: PAIRS, read_only: READ_ONLY },
    ScalarFile {
        sgprs: 106,
        trap_temporaries: 108..124,
        pairs: PAIRS.split_at(2).0,
        read_only: READ_ONLY,
    },
];

fn name_in(names: &[(Reg, &'static str)], reg: Reg) -> Option<&'static str> {
    names.iter().find(|(named, _)| *named == reg).map(|(_, name)| *name)
}

/// A register, numbered as in a vector instruction's 9-bit source field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub const VCC: Self = Self(106);
    pub const M0: Self = Self(124);
    pub const EXEC: Self = Self(126);
    pub const VCCZ: Self = Self(251);
    pub const EXECZ: Self = Self(252);
    pub const SCC: Self = Self(253);
    /// Before gfx10.
    pub const FLAT_SCRATCH: Self = Self(102);
    /// On gfx10, it reads as zero and drops what is written, as one dword or two.
    pub const NULL: Self = Self(125);
    pub const SHARED_BASE: Self = Self(235);
    pub const SHARED_LIMIT: Self = Self(236);
    pub const PRIVATE_BASE: Self = Self(237);
    pub const PRIVATE_LIMIT: Self = Self(238);
    /// The oldest pixel wave of this wave's packer that is still in its ordered section.
    pub const EXITING_WAVE: Self = Self(239);

    /// One past the last register number.
    pub const COUNT: usize = 512;

    pub const fn sgpr(index: u32) -> Self {
        Self(index as u16)
    }

    pub const fn vgpr(index: u32) -> Self {
        Self(256 + index as u16)
    }

    pub const fn is_vgpr(self) -> bool {
        self.0 >= 256
    }

    /// The register `dwords` further on.
    pub const fn plus(self, dwords: u32) -> Self {
        Self(self.0 + dwords as u16)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether an operand of this size can start here.
    #[inline]
    pub fn starts_tuple(self, dwords: u32, generation: Generation) -> bool {
        let end = u32::from(self.0) + dwords;
        if self.is_vgpr() {
            return end as usize <= Self::COUNT;
        }
        let file = &FILES[generation as usize];
        let aligned = u32::from(self.0) & (dwords.next_power_of_two().min(4) - 1) == 0;
        match self {
            _ if self.0 < file.sgprs => aligned && end <= file.sgprs.into(),
            Self::M0 => dwords == 1,
            Self::NULL => generation >= Gfx10 && dwords <= 2,
            _ if file.trap_temporaries.contains(&self.0) => {
                aligned && end <= file.trap_temporaries.end.into()
            }
            _ if name_in(file.pairs, Self(self.0 & !1)).is_some() => aligned && dwords <= 2,
            _ => name_in(file.read_only, self).is_some() && dwords <= 2,
        }
    }

    /// The name of the registers from this one on, where the chip is not known: gfx9's.
    pub fn display(self, dwords: u32) -> impl fmt::Display {
        self.display_on(dwords, Gfx9)
    }

    /// The assembly name of the registers from this one on.
    pub fn display_on(self, dwords: u32, generation: Generation) -> impl fmt::Display {
        let file = &FILES[generation as usize];
        fmt::from_fn(move |f| {
            if let Some(pair) = name_in(file.pairs, Self(self.0 & !1)) {
                let half = ["_lo", "_hi"][self.index() & 1];
                return write!(f, "{pair}{}", if dwords == 1 { half } else { "" });
            }
            let single = [(Self::M0, "m0"), (Self::NULL, "null")];
            if let Some(name) = name_in(file.read_only, self).or(name_in(&single, self)) {
                return f.write_str(name);
            }
            let (prefix, first) = match self.0 {
                index if self.is_vgpr() => ("v", index - Self::vgpr(0).0),
                index if file.trap_temporaries.contains(&index) => {
                    ("ttmp", index - file.trap_temporaries.start)
                }
                index => ("s", index),
            };
            match dwords {
                0 | 1 => write!(f, "{prefix}{first}"),
                _ => write!(f, "{prefix}[{first}:{}]", u32::from(first) + dwords - 1),
            }
        })
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.display(1).fmt(f)
    }
}
