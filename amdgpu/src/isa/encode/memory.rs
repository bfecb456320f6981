//! The formats that reach memory, but for images, and exports.

use super::{Checked, Encoder, require, scalar_source, sgpr, vgpr};
use crate::isa::layout::*;
use crate::isa::{
    Buffer, CacheBits, Ds, Export, Flat, Format, OpcodeFlags, Operand, OperandType, Reg, Smem,
};

const OFFSET: &str = "the offset is out of range";

impl Encoder<'_> {
    pub(super) fn vgprs(&self, operand: Operand, dwords: u32) -> Checked<u32> {
        vgpr(operand, dwords, self.layout.registers)
    }

    #[inline]
    pub(super) fn cache(&self, layout: &CacheLayout, cache: CacheBits) -> Checked<u64> {
        if cache.contains(CacheBits::DLC) || cache.scope() != 0 {
            require(self.takes_hint(cache), "this access takes no such cache bits")?;
        }
        layout.put(cache).ok_or("the chip lacks one of its cache bits")
    }

    fn takes_hint(&self, cache: CacheBits) -> bool {
        let is_atomic = self.has(OpcodeFlags::ATOMIC);
        match self.target.generation.major() {
            ..=10 => !is_atomic,
            11 => true,
            // One that cascades cannot return. LLVM takes the next for a load that bypasses.
            _ if is_atomic => {
                !cache.contains(CacheBits::GLC | CacheBits::DLC)
                    && (cache.hint(), cache.scope()) != (3, 3)
            }
            _ if self.has(OpcodeFlags::LOAD) => cache.hint() != 7,
            _ => self.has(OpcodeFlags::STORE) || cache.hint() == 0,
        }
    }

    pub(super) fn smem(&self, fields: &Smem) -> Checked<u64> {
        let (operand, data) = if self.info.srcs.len() > 2 {
            self.check_atomic_in_place(2, fields.cache)?;
            (self.inst.srcs[2], self.src_field(2, sgpr)?)
        } else {
            (self.inst.defs[0], self.def_field(0, sgpr)?)
        };
        let is_special = matches!(operand, Operand::Reg(reg, _) if reg >= Reg::M0);
        require(!is_special, "scalar memory cannot reach M0 or EXEC")?;
        let layout = &self.layout.smem;
        let bits = smem::DATA.put(data) | self.cache(&layout.cache, fields.cache)?;
        let Some(&base) = self.info.srcs.first() else { return Ok(bits) };
        let signed = base == OperandType::I64;
        require(
            self.target.scalar_offsets.contains(fields.offset) && (signed || fields.offset >= 0),
            OFFSET,
        )?;
        let constant = layout.offset.put(fields.offset);
        let register = match self.inst.srcs[1] {
            Operand::None => None,
            Operand::NULL => return Err("a missing offset is left empty"),
            _ => Some(self.src_field(1, sgpr)?),
        };
        let offset = match (layout.offsets, register) {
            (ScalarOffsets::Both, _) => {
                let register = register.or(self.layout.registers.null());
                constant | smem::SOFFSET.put(register.ok_or("it needs an SGPR offset")?)
            }
            (_, None) => smem::IMM.put(true) | constant,
            (_, Some(register)) if fields.offset == 0 => layout.offset.put(register),
            (ScalarOffsets::Either, Some(_)) => return Err("it adds an SGPR or a constant"),
            (ScalarOffsets::EitherOrBoth, Some(register)) => {
                smem::IMM.put(true)
                    | constant
                    | smem::SOFFSET_ENABLE.put(true)
                    | smem::SOFFSET.put(register)
            }
        };
        Ok(bits | offset | smem::BASE.put(self.src_field(0, sgpr)? / 2))
    }

    /// These formats have one data field, so an atomic's result replaces the start of its data.
    pub(super) fn check_atomic_in_place(&self, data_slot: usize, cache: CacheBits) -> Checked<()> {
        let (result, data) = (self.inst.defs[0], self.inst.srcs[data_slot]);
        if cache.glc() && self.has(OpcodeFlags::ATOMIC) {
            let in_place = result != Operand::None
                && result.registers().start == data.registers().start
                && result.registers().len() <= data.registers().len();
            require(in_place, "an atomic with glc returns in its data's registers")
        } else {
            require(result == Operand::None, "it has no result")
        }
    }

    pub(super) fn ds(&self, fields: &Ds) -> Checked<u64> {
        require(fields.gds || !self.has(OpcodeFlags::GDS_ONLY), "it works only on GDS")?;
        require(self.layout.gds.holds(fields.gds), "the chip has no GDS")?;
        let [first, second] = self.inst.opcode.data_slots(self.target);
        Ok(ds::OFFSET.put(fields.offset)
            | self.layout.gds.put(fields.gds)
            | ds::ADDRESS.put(self.src_field(0, vgpr)?)
            | ds::DATA0.put(self.src_field(first, vgpr)?)
            | ds::DATA1.put(self.src_field(second, vgpr)?)
            | ds::DST.put(self.def_field(0, vgpr)?))
    }

    pub(super) fn buffer(&self, fields: &Buffer) -> Checked<u64> {
        if self.info.srcs.is_empty() {
            return Ok(0);
        }
        let layout = &self.layout.buffer;
        require(self.target.buffer_offsets.contains(fields.offset), OFFSET)?;
        let dwords = fields.data_dwords(self.inst.opcode, self.target);
        let data = if self.has(OpcodeFlags::LOAD) {
            require(layout.lds.holds(fields.lds), "the chip loads nothing into LDS")?;
            self.vgprs(self.inst.defs[0], if fields.lds { 0 } else { dwords })?
        } else {
            require(!fields.lds && !fields.tfe, "only a load takes lds or tfe")?;
            self.check_atomic_in_place(3, fields.cache)?;
            self.vgprs(self.inst.srcs[3], dwords)?
        };
        let typed = self.info.format == Format::Mtbuf;
        let format = if typed { self.buffer_format(fields)? } else { layout.untyped_format.into() };
        Ok(layout.format.put(format)
            | self.cache(&layout.cache[usize::from(typed)], fields.cache)?
            | layout.lds.put(fields.lds)
            | layout.offset.put(fields.offset)
            | layout.offen.put(fields.offen)
            | layout.idxen.put(fields.idxen)
            | layout.tfe.put(fields.tfe)
            | layout.address.put(self.vgprs(self.inst.srcs[1], fields.address_dwords())?)
            | layout.data.put(data)
            | layout.resource.put(self.src_field(0, sgpr)? / 4)
            | layout.soffset.put(self.scalar_offset()?))
    }

    /// Gfx12 has no room for a constant, and zero becomes `null` there.
    fn scalar_offset(&self) -> Checked<u32> {
        match self.inst.srcs[2] {
            _ if !self.target.has_cache_scopes => self.src_field(2, scalar_source),
            Operand::ZERO => sgpr(Operand::NULL, 1, self.layout.registers),
            Operand::NULL => Err("a missing offset is zero"),
            _ => self.src_field(2, sgpr),
        }
    }

    fn buffer_format(&self, fields: &Buffer) -> Checked<u32> {
        const UNKNOWN: &str = "no such buffer format";
        require(!fields.lds && !fields.tfe, "it takes neither lds nor tfe")?;
        require(fields.data_format < 16 && fields.number_format < 8, UNKNOWN)?;
        fields.format_field(self.target).ok_or(UNKNOWN)
    }

    pub(super) fn flat(&self, fields: &Flat) -> Checked<u64> {
        let (format, layout) = (self.info.format, &self.layout.flat);
        let range = if format == Format::Flat {
            self.target.flat_offsets
        } else {
            self.target.global_offsets
        };
        require(range.contains(fields.offset), OFFSET)?;
        let null = self.layout.registers.null();
        let has_vgpr = self.inst.srcs[0] != Operand::None;
        let (saddr, address_dwords) = match (format, self.inst.srcs[1]) {
            (Format::Flat, Operand::None) => (null.unwrap_or(0), 2),
            (Format::Flat, _) => return Err("a flat address has no scalar part"),
            (_, Operand::Reg(reg, _)) if reg >= Reg::NULL => {
                return Err("an address cannot be in EXEC or null");
            }
            (Format::Scratch, saddr) if layout.sve.exists() => {
                let saddr = if saddr == Operand::None { Operand::NULL } else { saddr };
                (sgpr(saddr, 1, self.layout.registers)?, has_vgpr.into())
            }
            (Format::Scratch, Operand::None)
                if !has_vgpr && self.target.has_constant_scratch_address =>
            {
                (NO_SADDR, 0)
            }
            (_, Operand::None) => (null.unwrap_or(NO_SADDR), self.src(1).1),
            _ => (self.src_field(1, sgpr)?, self.src(1).1.saturating_sub(1)),
        };
        let returns = fields.cache.glc() || !self.has(OpcodeFlags::ATOMIC);
        let result_dwords = if returns { self.def(0).1 } else { 0 };
        Ok(layout.offset.put(fields.offset)
            | self.cache(&layout.cache, fields.cache)?
            | layout.address.put(self.vgprs(self.inst.srcs[0], address_dwords)?)
            | layout.sve.put(format == Format::Scratch && has_vgpr)
            | layout.saddr.put(saddr)
            | layout.data.put(self.src_field(2, vgpr)?)
            | layout.dst.put(self.vgprs(self.inst.defs[0], result_dwords)?))
    }

    pub(super) fn export(&self, fields: &Export) -> Checked<u64> {
        require(fields.target_name(self.target).is_some(), "no such export target")?;
        let in_pairs = (fields.enable ^ fields.enable >> 1) & 0b0101 == 0;
        let fits = exp::ENABLE.holds(fields.enable) && (in_pairs || !fields.compressed);
        require(fits, "it cannot enable these channels")?;
        let Layout { compressed, valid_mask, .. } = *self.layout;
        let has_bits = compressed.holds(fields.compressed) && valid_mask.holds(fields.valid_mask);
        require(has_bits, "the chip has neither compr nor vm")?;
        require(!fields.row || self.target.launches_mesh_grids, "the chip exports no rows")?;
        let mut sources = 0;
        for slot in (0..4).filter(|&slot| fields.reads(slot)) {
            sources |= self.src_field(slot, vgpr)? << (8 * slot);
        }
        Ok(exp::ENABLE.put(fields.enable)
            | exp::TARGET.put(fields.target)
            | compressed.put(fields.compressed)
            | exp::DONE.put(fields.done)
            | exp::ROW.put(fields.row)
            | valid_mask.put(fields.valid_mask)
            | exp::SOURCES.put(sources))
    }
}
