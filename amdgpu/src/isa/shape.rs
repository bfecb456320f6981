//! What follows from an instruction's opcode and fields: its size, and its operands' sizes.

use super::{
    Buffer, Export, Fields, Format, Image, Inst, Opcode, OpcodeFlags, Operand, OperandType, Reg,
    layout,
};

impl Inst {
    /// Slots beyond those given stay empty.
    pub fn new(opcode: Opcode, defs: &[Operand], srcs: &[Operand], fields: Fields) -> Self {
        let mut inst = Self { opcode, defs: Default::default(), srcs: Default::default(), fields };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.srcs[..srcs.len()].copy_from_slice(srcs);
        inst
    }

    /// Its encoded size.
    #[inline]
    pub fn dwords(&self) -> usize {
        match self.fields {
            Fields::None | Fields::Imm(_) => 1 + usize::from(self.literal().is_some()),
            Fields::Interp(_) if !self.opcode.is_interp16() => 1,
            _ => 2,
        }
    }

    #[inline]
    pub fn literal(&self) -> Option<u32> {
        self.srcs.iter().find_map(|src| match src {
            Operand::Literal(value) => Some(*value),
            _ => None,
        })
    }

    /// For a vector ALU instruction, the distinct scalar registers and literals that it reads.
    pub fn constant_bus_reads(&self) -> u32 {
        let srcs = &self.srcs[..self.opcode.info().srcs.len()];
        let vcc = Operand::Reg(Reg::VCC, 2);
        let mut reads = u32::from(self.opcode.has(OpcodeFlags::READS_VCC) && !srcs.contains(&vcc));
        for (slot, src) in srcs.iter().enumerate() {
            let counts = match *src {
                // ACO passes the value in M0 and LLVM the lane; the chip takes either for free.
                Operand::Reg(Reg::M0, _) if self.opcode == Opcode::v_writelane_b32 => false,
                Operand::Reg(reg, _) => !reg.is_vgpr(),
                other => matches!(other, Operand::Literal(_)),
            };
            reads += u32::from(counts && !srcs[..slot].contains(src));
        }
        reads
    }
}

impl Opcode {
    /// The 16-bit interpolation opcodes are encoded as VOP3.
    pub(super) fn is_interp16(self) -> bool {
        let info = self.info();
        info.format == Format::Vintrp && u32::from(info.numbers[0]) >= layout::VOP3_VINTRP_BASE
    }

    /// For `v_madmk_*` and `v_madak_*`, the source that is always a literal.
    pub fn literal_slot(self) -> Option<usize> {
        match self {
            Self::v_madmk_f32 | Self::v_madmk_f16 => Some(1),
            Self::v_madak_f32 | Self::v_madak_f16 => Some(2),
            _ => None,
        }
    }

    /// A bit for each source that takes `abs` and `neg`.
    pub fn float_sources(self) -> u8 {
        if self == Self::v_cndmask_b32 {
            return 0b11;
        }
        let info = self.info();
        let named = info.srcs.len() - usize::from(self.has(OpcodeFlags::ACCUMULATES));
        let floats = info.srcs[..named].iter().map(|ty| u8::from(OperandType::is_float(*ty)));
        floats.rev().fold(0, |mask, float| mask << 1 | float)
    }
}

impl Buffer {
    pub fn address_dwords(&self) -> u32 {
        u32::from(self.idxen) + u32::from(self.offen)
    }
}

impl Image {
    /// The VGPRs that the instruction loads or stores.
    pub fn data_dwords(&self, opcode: Opcode) -> u32 {
        let values =
            if opcode.has(OpcodeFlags::GATHER) { 4 } else { self.dmask.count_ones().max(1) };
        (if self.d16 { values.div_ceil(2) } else { values }) + u32::from(self.tfe)
    }

    /// The size of a one-dimensional image's address. The encoding does not hold the true size,
    /// which the descriptor decides.
    pub fn least_address_dwords(&self, opcode: Opcode) -> u32 {
        let count = |flags| (opcode.info().flags & flags).bits().count_ones();
        let leading = count(OpcodeFlags::OFFSET | OpcodeFlags::BIAS | OpcodeFlags::COMPARE);
        leading + 2 * count(OpcodeFlags::GRADIENTS) + 1
    }
}

impl Export {
    /// Whether it reads the source in this slot.
    pub fn reads(&self, slot: usize) -> bool {
        let channels = if self.compressed { 0b11 << (2 * slot) } else { 1 << slot };
        self.enable & 0xf & channels != 0
    }

    /// The target's kind, and its index if there are several.
    pub(super) fn target_name(&self) -> Option<(&'static str, Option<u8>)> {
        let index = |first| Some(self.target - first);
        Some(match self.target {
            Self::MRT0..Self::MRTZ => ("mrt", index(Self::MRT0)),
            Self::MRTZ => ("mrtz", None),
            Self::NULL => ("null", None),
            Self::POS0..16 => ("pos", index(Self::POS0)),
            Self::PARAM0..64 => ("param", index(Self::PARAM0)),
            _ => return None,
        })
    }
}
