//! The formats that reach memory, and exports.

use std::fmt::{Display, Result};

use super::Line;
use crate::isa::layout::Layout;
use crate::isa::{
    Buffer, CacheBits, Ds, Export, Flat, Format, Image, Inst, OpcodeFlags, Operand, Smem,
};

impl Line<'_, '_> {
    /// The one data field of SMEM, buffer and image instructions.
    fn data(&mut self, stored_slot: usize) -> Result {
        match self.inst.srcs[stored_slot] {
            Operand::None => self.present(&self.inst.defs[..1]),
            stored => self.operand(stored),
        }
    }

    fn cache(&mut self, cache: CacheBits) -> Result {
        if !self.target.has_cache_scopes {
            let names = [(CacheBits::GLC, "glc"), (CacheBits::SLC, "slc"), (CacheBits::DLC, "dlc")];
            return self.flags(&names.map(|(bit, name)| (cache.contains(bit), name)));
        }
        const LOADS: [&str; 8] = ["", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"];
        const STORES: [&str; 8] = ["", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
        const ATOMICS: [&str; 8] =
            ["", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "RESERVED", "CASCADE_NT", "RESERVED"];
        let (hint, scope) = (usize::from(cache.hint()), usize::from(cache.scope() & 3));
        let (kind, hints) = match self.inst.opcode {
            opcode if opcode.has(OpcodeFlags::ATOMIC) => ("ATOMIC", ATOMICS),
            opcode if opcode.has(OpcodeFlags::STORE) => ("STORE", STORES),
            _ => ("LOAD", LOADS),
        };
        match (hint, scope) {
            (0, _) => {}
            (3, 3) => write!(self.f, " th:TH_{kind}_BYPASS")?,
            _ => write!(self.f, " th:TH_{kind}_{}", hints[hint])?,
        }
        let name = ["", "scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"][scope];
        self.flags(&[(scope != 0, name)])
    }

    pub(super) fn smem(&mut self, fields: &Smem) -> Result {
        self.data(2)?;
        self.present(&self.inst.srcs[..2])?;
        let sign = if fields.offset < 0 { "-" } else { "" };
        let offset = format_args!("{sign}{:#x}", fields.offset.unsigned_abs());
        match self.inst.srcs {
            [Operand::None, ..] => {}
            [_, Operand::None, ..] => self.item(offset)?,
            _ if fields.offset != 0 => write!(self.f, " offset:{offset}")?,
            _ => {}
        }
        self.cache(fields.cache)
    }

    pub(super) fn ds(&mut self, fields: &Ds) -> Result {
        self.present(&self.inst.defs[..1])?;
        let [first, second] = self.inst.opcode.data_slots(self.target);
        self.present(&[0, first, second].map(|slot| self.inst.srcs[slot]))?;
        if self.inst.opcode.has(OpcodeFlags::TWO_ADDRESSES) {
            let [first, second] = fields.offset.to_le_bytes();
            self.number("offset0", first)?;
            self.number("offset1", second)?;
        } else {
            self.number("offset", fields.offset)?;
        }
        self.flags(&[(fields.gds, "gds")])
    }

    pub(super) fn buffer(&mut self, fields: &Buffer) -> Result {
        let Inst { opcode, srcs: [resource, address, soffset, _], .. } = *self.inst;
        if opcode.info().srcs.is_empty() {
            return Ok(());
        }
        self.data(3)?;
        let is_null = soffset == Operand::ZERO && self.target.has_cache_scopes;
        let soffset = if is_null { Operand::NULL } else { soffset };
        [address, resource, soffset].into_iter().try_for_each(|operand| self.operand(operand))?;
        if opcode.format() == Format::Mtbuf {
            write!(self.f, " format:{}", fields.format_field(self.target).unwrap_or_default())?;
        }
        self.flags(&[(fields.idxen, "idxen"), (fields.offen, "offen")])?;
        self.number("offset", fields.offset as i32)?;
        self.cache(fields.cache)?;
        self.flags(&[(fields.lds, "lds"), (fields.tfe, "tfe")])
    }

    /// A tuple, or a list whose last member is the rest. Gfx12 has only lists.
    fn image_address(&mut self) -> Result {
        let (inst, dwords) = (self.inst, self.inst.image_address().count());
        if inst.scattered.is_empty() && (dwords == 1 || !self.target.has_cache_scopes) {
            return self.operand(inst.srcs[1]);
        }
        let named = dwords.min(inst.address_slots(self.target));
        for (slot, reg) in inst.named_address(self.target).enumerate() {
            let end =
                if slot + 1 == named { dwords } else { inst.slot_start(slot + 1, self.target) };
            let size = end - inst.slot_start(slot, self.target);
            self.item(format_args!(
                "{}{}",
                if slot == 0 { "[" } else { "" },
                reg.display(size as u32)
            ))?;
        }
        self.f.write_str("]")
    }

    pub(super) fn image(&mut self, fields: &Image) -> Result {
        const DIMS: [&str; 8] =
            ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
        let [resource, _, sampler, _] = self.inst.srcs;
        self.data(3)?;
        self.image_address()?;
        self.present(&[resource, sampler])?;
        if self.inst.opcode.has(OpcodeFlags::RAY) {
            return Ok(());
        }
        let Image { dmask, unorm, cache, da, dim, a16, d16, tfe, lwe } = *fields;
        write!(self.f, " dmask:{dmask:#x}")?;
        if let Some(dim) = dim.filter(|_| self.target.has_image_dim) {
            write!(self.f, " dim:SQ_RSRC_IMG_{}", DIMS[dim.bits() as usize % DIMS.len()])?;
        }
        let da = da && !self.target.has_image_dim;
        let layout = Layout::of(self.target).image(self.inst.opcode.on(self.target).format);
        self.flags(&[(unorm && layout.unorm.exists(), "unorm")])?;
        self.cache(cache)?;
        self.flags(&[(a16, "a16"), (tfe, "tfe"), (lwe, "lwe"), (da, "da"), (d16, "d16")])
    }

    pub(super) fn flat(&mut self, fields: &Flat) -> Result {
        let Inst { opcode, defs, srcs: [address, base, data, _], .. } = *self.inst;
        if opcode.info().srcs.is_empty() {
            return self.cache(fields.cache);
        }
        self.present(&defs[..1])?;
        self.operand(address)?;
        self.present(&[data])?;
        if opcode.format() != Format::Flat {
            self.operand(base)?;
        }
        self.number("offset", fields.offset)?;
        self.cache(fields.cache)
    }

    pub(super) fn export(&mut self, fields: &Export) -> Result {
        let (kind, index) =
            fields.target_name(self.target).unwrap_or(("target", Some(fields.target)));
        write!(self.f, " {kind}")?;
        index.map_or(Ok(()), |index| index.fmt(self.f))?;
        for channel in 0..4 {
            let src = self.inst.srcs[if fields.compressed { channel / 2 } else { channel }];
            self.operand(if fields.enable >> channel & 1 != 0 { src } else { Operand::None })?;
        }
        self.flags(&[
            (fields.done, "done"),
            (fields.compressed, "compr"),
            (fields.valid_mask, "vm"),
            (fields.row, "row_en"),
        ])
    }
}
