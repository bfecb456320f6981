//! What follows from an instruction's opcode and fields: its size, and its operands' sizes.

use super::{
    Buffer, Data, Export, Fields, Format, Image, Inst, Opcode, OpcodeFlags, Operand, OperandType,
    Reg, Scattered,
};
use crate::Target;
use crate::descriptor::ImageType;
use crate::format::{DataFormat, NumberFormat, UnifiedFormats};

impl Inst {
    /// Slots beyond those given stay empty.
    pub fn new(opcode: Opcode, defs: &[Operand], srcs: &[Operand], fields: Fields) -> Self {
        let mut inst = Self {
            opcode,
            defs: Default::default(),
            srcs: Default::default(),
            fields,
            scattered: Scattered::default(),
        };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.srcs[..srcs.len()].copy_from_slice(srcs);
        inst
    }

    /// Its encoded size.
    #[inline]
    pub fn dwords(&self, target: &Target) -> usize {
        let takes_literal = matches!(
            self.fields,
            Fields::None
                | Fields::Imm(_)
                | Fields::Halves(_)
                | Fields::Vop3(_)
                | Fields::Vop3p(_)
                | Fields::Dual(_)
        );
        self.dwords_before_literal(target) + usize::from(takes_literal && self.literal().is_some())
    }

    #[inline]
    pub(super) fn dwords_before_literal(&self, target: &Target) -> usize {
        match self.fields {
            Fields::None | Fields::Imm(_) | Fields::Halves(_) | Fields::LdsDirect(_) => 1,
            Fields::Interp(_) if !self.opcode.is_interp16() => 1,
            Fields::Buffer(_) | Fields::Flat(_) | Fields::Image(_) if target.has_cache_scopes => 3,
            Fields::Image(_) => 2 + self.scattered_dwords(target),
            Fields::Vop3Dpp(_) | Fields::Vop3pDpp(_) => 3,
            Fields::Dual(dual) if dual.has_constant() && self.literal().is_none() => 3,
            _ => 2,
        }
    }

    /// What a scattered address adds to an instruction, before gfx12.
    #[inline]
    pub(super) fn scattered_dwords(&self, target: &Target) -> usize {
        self.scattered.registers().len().min(target.address_slots - 1).div_ceil(4)
    }

    /// The first dword of an image address that a slot names. From gfx11 a ray has a slot for each
    /// of its node, its extent and its three vectors.
    pub(super) fn slot_start(&self, slot: usize, target: &Target) -> usize {
        match self.opcode.has(OpcodeFlags::RAY) && target.has_partial_nsa {
            true => [0, 2, 3, 6, 9, Image::RAY_DWORDS as usize][slot.min(5)],
            false => slot,
        }
    }

    /// The slot that names a dword of an image address, and how far from its start that is.
    pub(super) fn slot_of(&self, dword: usize, target: &Target) -> (usize, usize) {
        let mut slots = (0..self.address_slots(target)).map(|it| (it, self.slot_start(it, target)));
        slots.rfind(|&(_, start)| start <= dword).map_or((0, 0), |(it, start)| (it, dword - start))
    }

    /// The most registers that the words of an image instruction can name as its address.
    pub fn address_slots(&self, target: &Target) -> usize {
        // On gfx12 there is room for one more where there is no sampler.
        let is_roomy = target.has_cache_scopes && self.opcode.on(target).format == Format::Mimg;
        target.address_slots + usize::from(is_roomy)
    }

    /// The registers that the words name as the address. Any that are left follow the last.
    pub(super) fn named_address(&self, target: &Target) -> impl Iterator<Item = Reg> {
        let named = self.image_address().enumerate().filter(|it| self.slot_of(it.0, target).1 == 0);
        named.map(|(_, reg)| reg)
    }

    /// The one among its sources.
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
        let mut reads = u32::from(self.opcode.has(OpcodeFlags::READS_VCC));
        if self.opcode.has(OpcodeFlags::READS_M0) {
            reads += u32::from(!srcs.iter().any(|src| src.registers().start == Reg::M0.index()));
        }
        for (slot, src) in srcs.iter().enumerate() {
            let counts = match *src {
                // ACO passes the value in M0 and LLVM the lane; the chip takes either for free.
                Operand::Reg(Reg::M0, _) if self.opcode == Opcode::v_writelane_b32 => false,
                Operand::Reg(reg, _) => !reg.is_vgpr() && reg != Reg::NULL,
                other => matches!(other, Operand::Literal(_)),
            };
            reads += u32::from(counts && !srcs[..slot].contains(src));
        }
        reads
    }

    /// Whether it counts on `vscnt`: a store or an atomic without a result, where the chip has that.
    #[inline]
    pub fn counts_as_store(&self, target: &Target) -> bool {
        target.has_store_counter
            && self.opcode.format().is_vmem()
            && self.opcode.has(OpcodeFlags::STORE | OpcodeFlags::ATOMIC)
            && self.defs[0] == Operand::None
    }

    /// The VGPRs of an image address, in order. Before gfx10 these are only the first few.
    pub fn image_address(&self) -> impl Iterator<Item = Reg> {
        let first = self.srcs[1].registers().map(|index| Reg(index as u16));
        first.chain(self.scattered.registers())
    }
}

impl Fields {
    /// Whether an instruction with these can have a literal.
    #[inline]
    pub fn take_literal(&self, target: &Target) -> bool {
        match self {
            Self::None | Self::Imm(_) | Self::Halves(_) | Self::Dual(_) => true,
            Self::Vop3(_) | Self::Vop3p(_) => target.has_vop3_literals,
            _ => false,
        }
    }
}

impl Opcode {
    /// The 16-bit interpolation opcodes are encoded as VOP3.
    pub(super) fn is_interp16(self) -> bool {
        matches!(
            self,
            Self::v_interp_p1ll_f16
                | Self::v_interp_p1lv_f16
                | Self::v_interp_p2_legacy_f16
                | Self::v_interp_p2_f16
        )
    }

    /// `s_sendmsg_rtn_*` hold their message in place of a source.
    pub(super) fn asks_by_message(self) -> bool {
        matches!(self, Self::s_sendmsg_rtn_b32 | Self::s_sendmsg_rtn_b64)
    }

    /// For `v_madmk_*`, `v_madak_*` and their fused kin, the source that is always a literal.
    pub const fn literal_slot(self) -> Option<usize> {
        use Opcode::*;
        match self {
            v_madmk_f32 | v_madmk_f16 | v_fmamk_f32 | v_fmamk_f16 | s_fmamk_f32 => Some(1),
            v_madak_f32 | v_madak_f16 | v_fmaak_f32 | v_fmaak_f16 | s_fmaak_f32 => Some(2),
            _ => None,
        }
    }

    /// The source that the second field of a 32-bit encoding holds.
    #[inline]
    pub(super) fn second_slot(self) -> usize {
        if self.literal_slot() == Some(1) { 2 } else { 1 }
    }

    /// The sources that DS's two data fields hold.
    pub(super) fn data_slots(self, target: &Target) -> [usize; 2] {
        use super::AtomicOp::{CompareSwap, FCompareSwap};
        let compares = matches!(self.info().data, Data::Atomic(CompareSwap | FCompareSwap));
        if compares && target.generation.major() >= 11 { [2, 1] } else { [1, 2] }
    }

    /// Whether a source can be a literal in the 64-bit encoding. LLVM assembles none as a lane's
    /// number, in a mix or a matrix, or as a double with `abs` or `neg`.
    pub fn takes_vop3_literal(self, slot: usize, modified: bool, target: &Target) -> bool {
        let is_lane = self.has(OpcodeFlags::IGNORES_EXEC) && slot == 1;
        let is_modified_double = modified && self.info().srcs.get(slot) == Some(&OperandType::F64);
        let takes_none = self.has(OpcodeFlags::MIX | OpcodeFlags::MATRIX);
        target.has_vop3_literals && !(takes_none || is_lane || is_modified_double)
    }

    /// Whether its first source must be a VGPR in every encoding.
    #[inline]
    pub fn needs_vgpr_source(self) -> bool {
        use Opcode::*;
        self.has(OpcodeFlags::PERMUTES | OpcodeFlags::MATRIX)
            || matches!(
                self,
                v_readfirstlane_b32
                    | v_readlane_b32
                    | v_swap_b32
                    | v_swap_b16
                    | v_swaprel_b32
                    | v_movrels_b32
                    | v_movrelsd_b32
                    | v_movrelsd_2_b32
                    | v_permlane64_b32
            )
    }

    /// A bit for each source that takes `abs` and `neg`.
    pub fn float_sources(self) -> u8 {
        if let Self::v_cndmask_b32 | Self::v_cndmask_b16 = self {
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

    /// Its two formats as the instruction holds them: side by side, or from gfx10 as one number.
    pub(super) fn format_field(&self, target: &Target) -> Option<u32> {
        let (data, number) = (u32::from(self.data_format), u32::from(self.number_format));
        let Some(unified) = UnifiedFormats::of(target.generation) else {
            return Some(data | number << 4);
        };
        unified.number(DataFormat::from_bits(data)?, NumberFormat::from_bits(number)?)
    }

    /// The VGPRs that the instruction loads or stores. Gfx8 gives each half a register of its own.
    pub fn data_dwords(&self, opcode: Opcode, target: &Target) -> u32 {
        let info = opcode.info();
        let dwords = match (info.data, info.srcs.get(3).or(info.defs.first())) {
            (Data::Channels(count), _) if !target.has_d16 => count.into(),
            (_, ty) => ty.map_or(0, |ty| ty.dwords()),
        };
        dwords + u32::from(self.tfe)
    }
}

impl Image {
    /// A node's pointer, a ray's extent, and its origin, direction and inverse direction.
    pub const RAY_DWORDS: u32 = 12;

    /// The only fields that a ray is tested with.
    pub const fn for_rays() -> Self {
        let (cache, dim) = (super::CacheBits::empty(), Some(ImageType::D1));
        Self {
            dmask: 0xf,
            unorm: true,
            cache,
            da: false,
            dim,
            a16: false,
            d16: false,
            tfe: false,
            lwe: false,
        }
    }

    /// With `dim` or `da`, as the chip has it, set for an image of this type.
    pub fn with_type(self, image_type: ImageType, target: &Target) -> Self {
        if target.has_image_dim {
            Self { dim: Some(image_type), ..self }
        } else {
            Self { da: image_type.is_layered(), ..self }
        }
    }

    /// The VGPRs that the instruction loads or stores.
    pub fn data_dwords(&self, opcode: Opcode, target: &Target) -> u32 {
        let gathers = opcode.on(target).has(OpcodeFlags::GATHER);
        let values = if gathers { 4 } else { self.dmask.count_ones().max(1) };
        let packed = self.d16 && target.has_d16;
        (if packed { values.div_ceil(2) } else { values }) + u32::from(self.tfe)
    }

    /// The size of the address as far as the encoding holds it. Before gfx10 that is a
    /// one-dimensional image's, and the descriptor decides the true size.
    pub fn address_dwords(&self, opcode: Opcode, target: &Target) -> u32 {
        if opcode.has(OpcodeFlags::RAY) {
            return Self::RAY_DWORDS;
        }
        let count = |flags| (opcode.info().flags & flags).bits().count_ones();
        let leading = count(OpcodeFlags::OFFSET | OpcodeFlags::BIAS | OpcodeFlags::COMPARE);
        let Some(dim) =
            self.dim.filter(|_| target.has_image_dim && opcode != Opcode::image_get_resinfo)
        else {
            return leading + 2 * count(OpcodeFlags::GRADIENTS) + 1;
        };
        let packed = |values: u32, halves: bool| if halves { values.div_ceil(2) } else { values };
        let gradient = packed(dim.dimensions(), opcode.has(OpcodeFlags::G16));
        let body = dim.coordinates() + count(OpcodeFlags::LOD | OpcodeFlags::LOD_CLAMP);
        leading + 2 * gradient * count(OpcodeFlags::GRADIENTS) + packed(body, self.a16)
    }
}

impl Export {
    /// Whether it reads the source in this slot.
    pub fn reads(&self, slot: usize) -> bool {
        let channels = if self.compressed { 0b11 << (2 * slot) } else { 1 << slot };
        self.enable & 0xf & channels != 0
    }

    pub fn is_for_pixels(&self) -> bool {
        self.target < Self::POS0 || (Self::DUAL_SOURCE0..Self::PARAM0).contains(&self.target)
    }

    /// Whether EXEC now says which pixels live. From gfx11 that goes with `done`.
    pub fn gives_valid_mask(&self, chip: &Target) -> bool {
        self.valid_mask || self.done && chip.has_attribute_ring
    }

    /// The target's kind, and its index if there are several.
    pub(super) fn target_name(&self, chip: &Target) -> Option<(&'static str, Option<u8>)> {
        let positions = Self::POS0..Self::POS0 + chip.position_export_targets;
        let index = |first| Some(self.target - first);
        Some(match self.target {
            Self::MRT0..Self::MRTZ => ("mrt", index(Self::MRT0)),
            Self::MRTZ => ("mrtz", None),
            Self::NULL if !chip.has_attribute_ring => ("null", None),
            target if positions.contains(&target) => ("pos", index(Self::POS0)),
            Self::PRIMITIVE if chip.has_ngg => ("prim", None),
            21 | 22 if chip.has_attribute_ring => ("dual_src_blend", index(Self::DUAL_SOURCE0)),
            Self::PARAM0..64 if !chip.has_attribute_ring => ("param", index(Self::PARAM0)),
            _ => return None,
        })
    }
}
