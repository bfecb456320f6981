//! Registers: which exist, their names, and their numbers in an instruction.

use std::fmt;
use std::ops::Range;

use crate::Generation;

/// The numbers of the hardware registers of `s_getreg_b32` and `s_setreg_b32`.
pub mod hwreg {
    pub const MODE: u16 = 1;
    /// The halves of the scratch base, on gfx10.
    pub const FLAT_SCRATCH_LO: u16 = 20;
    pub const FLAT_SCRATCH_HI: u16 = 21;
    /// On gfx10: bit 0 makes a pixel wave ordered, and the next two name its packer.
    pub const POPS_PACKER: u16 = 25;
    /// From gfx10.3: a clock of 20 bits, or on gfx12 the low half of one of 64.
    pub const SHADER_CYCLES: u16 = 29;
    pub const SHADER_CYCLES_HI: u16 = 30;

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
    /// A geometry wave's active lanes have each written a vertex, or ended a strip, or both. M0 has
    /// the wave's id.
    pub const GS: u16 = 2;
    pub const GS_CUT: u16 = 1 << 4;
    pub const GS_EMIT: u16 = 1 << 5;
    pub const GS_STREAM_SHIFT: u16 = 8;
    /// All that it has written has landed.
    pub const GS_DONE: u16 = 3;
    /// From gfx11: every tessellation level of a hull workgroup is what M0 says, 0 or 1.
    pub const HS_TESSFACTOR: u16 = 2;
    /// A pixel wave has left its ordered section.
    pub const ORDERED_PS_DONE: u16 = 7;
    /// A primitive shader asks for room for the vertices and primitives that M0 counts.
    pub const GS_ALLOC_REQ: u16 = 9;
    /// From gfx11: the wave gives up its VGPRs and scratch, before its stores have landed.
    pub const DEALLOC_VGPRS: u16 = 3;
    /// For `s_sendmsg_rtn_b64`: the device's clock.
    pub const GET_REALTIME: u16 = 131;
}

/// Bits in the offset of `ds_ordered_count`.
pub mod ordered_count {
    /// The next workgroup may have its turn.
    pub const RELEASE: u16 = 1 << 8;
    /// This one will not ask again.
    pub const DONE: u16 = 1 << 9;
}

/// The immediate with which `s_wait_event` waits until overlapped pixel waves have exported.
pub const fn export_ready_event(generation: Generation) -> u16 {
    // Gfx11's one bit says not to wait.
    if generation.major() >= 12 { 2 } else { 0 }
}

/// A generation's scalar registers.
pub(super) struct ScalarFile {
    sgprs: u16,
    m0: u16,
    null: Option<u16>,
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

impl ScalarFile {
    const GFX8: Self = Self {
        sgprs: 102,
        m0: 124,
        null: None,
        trap_temporaries: 112..124,
        pairs: PAIRS.split_at(3).0,
        read_only: READ_ONLY.split_at(3).0,
    };
    const GFX9: Self = Self {
        sgprs: 102,
        m0: 124,
        null: None,
        trap_temporaries: 108..124,
        pairs: PAIRS,
        read_only: READ_ONLY,
    };
    const GFX10: Self = Self {
        sgprs: 106,
        m0: 124,
        null: Some(125),
        trap_temporaries: 108..124,
        pairs: PAIRS.split_at(2).0,
        read_only: READ_ONLY,
    };
    const GFX11: Self = Self {
        m0: 125,
        null: Some(124),
        read_only: READ_ONLY.split_at(7).0.split_at(2).1,
        ..Self::GFX10
    };

    #[inline]
    pub const fn of(generation: Generation) -> &'static Self {
        match generation {
            Generation::Gfx8 => &Self::GFX8,
            Generation::Gfx9 => &Self::GFX9,
            Generation::Gfx10_1 | Generation::Gfx10_3 => &Self::GFX10,
            Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => &Self::GFX11,
        }
    }

    /// The 9-bit source field that names these registers, if an operand can be them.
    #[inline]
    pub fn number(&self, first: Reg, dwords: u32) -> Option<u32> {
        let (number, end) = (u32::from(first.0), u32::from(first.0) + dwords);
        if first.is_vgpr() {
            return (end as usize <= Reg::COUNT).then_some(number);
        }
        let alignment = if dwords > 2 { 4 } else { dwords.max(1) };
        let aligned = number & (alignment - 1) == 0;
        let exists = match first {
            _ if first.0 < self.sgprs => aligned && end <= self.sgprs.into(),
            Reg::M0 => return (dwords == 1).then_some(self.m0.into()),
            Reg::NULL => return self.null().filter(|_| dwords <= 2),
            _ if self.trap_temporaries.contains(&first.0) => {
                aligned && end <= self.trap_temporaries.end.into()
            }
            _ if name_in(self.pairs, Reg(first.0 & !1)).is_some() => aligned && dwords <= 2,
            _ => name_in(self.read_only, first).is_some() && dwords <= 2,
        };
        exists.then_some(number)
    }

    /// Where VCC follows the last SGPR, ACO lets a tuple end in it. LLVM has no name for that, so
    /// such a tuple is decoded but never encoded.
    pub fn ends_in_vcc(&self, first: Reg, dwords: u32) -> bool {
        let end = u32::from(first.0) + dwords;
        let in_vcc = end.checked_sub(Reg::VCC.0.into());
        self.sgprs == Reg::VCC.0 && first.0.is_multiple_of(4) && matches!(in_vcc, Some(1 | 2))
    }

    /// The number of `null`, if the chip has it.
    pub fn null(&self) -> Option<u32> {
        self.null.map(u32::from)
    }

    /// The register that a source field names, whether it exists or not.
    pub fn register(&self, number: u32) -> Reg {
        match number as u16 {
            number if number == self.m0 => Reg::M0,
            number if Some(number) == self.null => Reg::NULL,
            number => Reg(number),
        }
    }
}

fn name_in(names: &[(Reg, &'static str)], reg: Reg) -> Option<&'static str> {
    names.iter().find(|(named, _)| *named == reg).map(|(_, name)| *name)
}

/// A register. SGPRs count from 0, VGPRs from 256, and the special ones lie between. Each has the
/// same value on every chip, and gets the chip's own number when it is encoded.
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
    /// From gfx10, it reads as zero and drops what is written, as one dword or two.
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

    /// `ttmp0` and up, from gfx9.
    pub const fn trap_temporary(index: u32) -> Self {
        Self(108 + index as u16)
    }

    pub const fn is_trap_temporary(self) -> bool {
        Self::trap_temporary(0).0 <= self.0 && self.0 < Self::M0.0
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

    /// The name of the registers from this one on, where the chip is not known: gfx9's.
    pub fn display(self, dwords: u32) -> impl fmt::Display {
        self.display_on(dwords, Generation::Gfx9)
    }

    /// The assembly name of the registers from this one on.
    pub fn display_on(self, dwords: u32, generation: Generation) -> impl fmt::Display {
        let file = ScalarFile::of(generation);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_registers_take_the_numbers_of_their_file() {
        let exchanged = ScalarFile::GFX11;
        for (reg, number) in [(Reg::M0, 125), (Reg::NULL, 124), (Reg::EXEC, 126)] {
            assert_eq!(exchanged.number(reg, 1), Some(number));
            assert_eq!(exchanged.register(number), reg);
        }
        assert_eq!(ScalarFile::GFX9.number(Reg::NULL, 1), None);
        let files = [ScalarFile::GFX9, ScalarFile::GFX10];
        let last_four = files.map(|it| (it.number(Reg(104), 4), it.ends_in_vcc(Reg(104), 4)));
        assert_eq!(last_four, [(None, false), (None, true)]);
        assert!(ScalarFile::GFX10.ends_in_vcc(Reg(104), 3));
    }
}
