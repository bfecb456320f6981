//! The registers that an instruction reads and writes, named or not.

use std::ops::{BitAnd, BitOr};

use amdgpu::Target;
use amdgpu::isa::{Fields, Inst, Opcode, OpcodeFlags, Operand, Reg};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; Reg::COUNT / 64]);

impl RegisterSet {
    const SCALAR: Self = Self([u64::MAX, u64::MAX, u64::MAX, u64::MAX, 0, 0, 0, 0]);

    pub fn of(operands: impl IntoIterator<Item = Operand>) -> Self {
        let mut set = Self::default();
        for number in operands.into_iter().flat_map(Operand::registers).filter(|n| *n < Reg::COUNT)
        {
            set.0[number / 64] |= 1 << (number % 64);
        }
        set
    }

    pub fn scalar(self) -> Self {
        self & Self::SCALAR
    }

    pub fn vector(self) -> Self {
        self.without(Self::SCALAR)
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    /// A bit for each register up to EXEC, but none for `null`.
    pub fn sgpr_bits(self) -> u128 {
        (u128::from(self.0[0]) | u128::from(self.0[1]) << 64) & !(1 << Reg::NULL.0)
    }

    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }

    pub fn first(self) -> Option<Reg> {
        let word = self.0.iter().position(|word| *word != 0)?;
        Some(Reg((64 * word) as u16 + self.0[word].trailing_zeros() as u16))
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

pub const EXEC: Operand = Operand::Reg(Reg::EXEC, 2);
pub const VCC: Operand = Operand::Reg(Reg::VCC, 2);
pub const M0: Operand = Operand::Reg(Reg::M0, 1);

pub struct Usage {
    pub inst: Inst,
    pub written: RegisterSet,
    /// Read or written.
    pub touched: RegisterSet,
    pub read: RegisterSet,
    /// One more than the highest VGPR, and the highest numbered SGPR.
    pub vgprs: usize,
    pub sgprs: usize,
    /// The SGPRs that VCC or the flat scratch base needs above the numbered ones.
    pub extra_sgprs: usize,
}

impl Usage {
    pub fn of(inst: &Inst, target: &Target) -> Self {
        use OpcodeFlags as Flags;
        let opcode = inst.opcode;
        let unnamed = |flag, operand| if opcode.has(flag) { operand } else { Operand::None };
        let to_lds = matches!(inst.fields, Fields::Buffer(fields) if fields.lds);
        let changes_source = matches!(
            opcode,
            Opcode::v_swap_b32 | Opcode::v_swap_b16 | Opcode::ds_bvh_stack_rtn_b32
        );
        let scattered = inst.scattered.registers().map(|reg| Operand::Reg(reg, 1));
        let read = [
            unnamed(Flags::READS_VCC, Operand::mask(Reg::VCC, target)),
            if to_lds { M0 } else { unnamed(Flags::READS_M0, M0) },
        ];
        let written = [
            unnamed(Flags::WRITES_EXEC, EXEC),
            unnamed(Flags::WRITES_M0, M0),
            if changes_source { inst.srcs[0] } else { Operand::None },
        ];
        let of_parts = inst.dual_parts().into_iter().flatten().map(|part| part.srcs[2]);
        let read: Vec<_> =
            inst.srcs.into_iter().chain(read).chain(scattered).chain(of_parts).collect();
        let mut usage = Self {
            inst: *inst,
            written: RegisterSet::of(inst.defs.into_iter().chain(written)),
            touched: RegisterSet::default(),
            read: RegisterSet::of(read.iter().copied()),
            vgprs: 0,
            sgprs: 0,
            extra_sgprs: 0,
        };
        usage.touched = usage.read | usage.written;
        for operand in inst.defs.into_iter().chain(read) {
            let (Operand::Reg(reg, _), end) = (operand, operand.registers().end) else { continue };
            if reg.is_vgpr() {
                usage.vgprs = usage.vgprs.max(end - Reg::vgpr(0).index());
            } else if !target.declares_sgprs {
                // Every wave has all the SGPRs.
            } else if reg.index() < target.addressable_sgprs as usize {
                usage.sgprs = usage.sgprs.max(end);
            } else if reg < Reg::VCC.plus(2) {
                // They are stacked under the top of the allocation, in the order of their numbers.
                usage.extra_sgprs =
                    usage.extra_sgprs.max(Reg::VCC.index() + 2 - (reg.index() & !1));
            }
        }
        if let Fields::Image(fields) = inst.fields
            && fields.d16
            && opcode.has(Flags::GATHER)
            && target.miscounts_half_gathers
        {
            let first = inst.defs[0].registers().start - Reg::vgpr(0).index();
            usage.vgprs = usage.vgprs.max(first + 4);
        }
        usage
    }
}
