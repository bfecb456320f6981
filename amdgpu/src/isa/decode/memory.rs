//! The formats that reach memory, but for images, and exports.

use super::{Decoder, VGPRS};
use crate::Offsets;
use crate::format::UnifiedFormats;
use crate::isa::layout::*;
use crate::isa::{Buffer, CacheBits, Ds, Export, Fields, Flat, Format, OpcodeFlags, Operand, Smem};

/// An offset that was read as signed, without the bits that an unsigned range lacks.
fn within(range: Offsets, offset: i32) -> i32 {
    if range.min < 0 { offset } else { offset & range.max }
}

impl Decoder<'_> {
    pub(super) fn returns(&self, cache: CacheBits) -> bool {
        cache.glc() || !self.has(OpcodeFlags::ATOMIC)
    }

    fn is_null(&self, number: u32) -> bool {
        self.layout.registers.null() == Some(number)
    }

    /// The first VGPR of an address, and the offset as signed, given their places before gfx12.
    fn address(&self, address: Field, offset: Field) -> (u32, i32) {
        if address.exists() {
            (VGPRS + self.get(address), offset.signed(self.bits))
        } else {
            (VGPRS + third::ADDRESS.get(self.third()), third::OFFSET.signed(self.third()))
        }
    }

    pub(super) fn smem(&mut self) -> Fields {
        let layout = &self.layout.smem;
        let cache = layout.cache.get(self.bits);
        if self.returns(cache) {
            self.def(0, self.get(smem::DATA));
        }
        self.src(0, self.get(smem::BASE) * 2);
        self.src(2, self.get(smem::DATA));
        let (immediate, adds_sgpr) = match layout.offsets {
            ScalarOffsets::Either => (self.flag(smem::IMM), false),
            ScalarOffsets::EitherOrBoth => (self.flag(smem::IMM), self.flag(smem::SOFFSET_ENABLE)),
            ScalarOffsets::Both => (true, !self.is_null(self.get(smem::SOFFSET))),
        };
        if adds_sgpr {
            self.src(1, self.get(smem::SOFFSET));
        } else if !immediate {
            self.src(1, self.get(layout.offset) & 0x7f);
        }
        let offset = if immediate { layout.offset.signed(self.bits) } else { 0 };
        Fields::Smem(Smem { offset: within(self.target.scalar_offsets, offset), cache })
    }

    pub(super) fn ds(&mut self) -> Fields {
        self.def(0, VGPRS + self.get(ds::DST));
        let [first, second] = self.inst.opcode.data_slots(self.target);
        for (slot, field) in [(0, ds::ADDRESS), (first, ds::DATA0), (second, ds::DATA1)] {
            self.src(slot, VGPRS + self.get(field));
        }
        let gds = self.flag(self.layout.gds);
        Fields::Ds(Ds { offset: self.get(ds::OFFSET) as u16, gds })
    }

    pub(super) fn buffer(&mut self) -> Option<Fields> {
        let (layout, typed) = (&self.layout.buffer, self.info.format == Format::Mtbuf);
        let format = self.byte(layout.format);
        let (data_format, number_format) = match UnifiedFormats::of(self.target.generation) {
            _ if !typed => (0, 0),
            None => (format & 15, format >> 4),
            Some(unified) => {
                let (data, number) = unified.pair(format.into())?;
                (data as u8, number as u8)
            }
        };
        let (address, offset) = self.address(layout.address, layout.offset);
        if offset < 0 && !layout.offset.exists() {
            return None;
        }
        let fields = Buffer {
            offset: within(self.target.buffer_offsets, offset) as u32,
            offen: self.flag(layout.offen),
            idxen: self.flag(layout.idxen),
            cache: layout.cache[usize::from(typed)].get(self.bits),
            tfe: self.flag(layout.tfe),
            lds: !typed && self.flag(layout.lds),
            data_format,
            number_format,
        };
        let data = VGPRS + self.get(layout.data);
        let dwords = |fields: Buffer| fields.data_dwords(self.inst.opcode, self.target);
        let (loaded, stored) = (dwords(fields), dwords(Buffer { tfe: false, ..fields }));
        if !self.info.defs.is_empty() && self.returns(fields.cache) && !fields.lds {
            self.inst.defs[0] = self.registers(data, loaded);
        }
        self.src(0, self.get(layout.resource) * 4);
        self.inst.srcs[1] = self.registers(address, fields.address_dwords());
        self.src(2, self.get(layout.soffset));
        if self.target.has_cache_scopes && self.inst.srcs[2] == Operand::NULL {
            self.inst.srcs[2] = Operand::ZERO;
        }
        if self.info.srcs.len() > 3 {
            self.inst.srcs[3] = self.registers(data, stored);
        }
        Some(Fields::Buffer(fields))
    }

    pub(super) fn flat(&mut self) -> Option<Fields> {
        let (layout, format) = (&self.layout.flat, self.info.format);
        let cache = layout.cache.get(self.bits);
        if self.returns(cache) {
            self.def(0, VGPRS + self.get(layout.dst));
        }
        let saddr = self.get(layout.saddr);
        let has_saddr = format != Format::Flat && saddr != NO_SADDR && !self.is_null(saddr);
        if has_saddr {
            self.src(1, saddr);
        }
        let address_dwords = match format {
            _ if self.info.srcs.is_empty() => 0,
            Format::Scratch if layout.sve.exists() => self.get(layout.sve),
            Format::Scratch if saddr == NO_SADDR && self.target.has_constant_scratch_address => 0,
            Format::Scratch => 1 - u32::from(has_saddr),
            _ => 2 - u32::from(has_saddr),
        };
        let (address, offset) = self.address(layout.address, layout.offset);
        self.inst.srcs[0] = self.registers(address, address_dwords);
        self.src(2, VGPRS + self.get(layout.data));
        let range = match format {
            Format::Flat => self.target.flat_offsets,
            _ => self.target.global_offsets,
        };
        (!self.flag(layout.lds))
            .then_some(Fields::Flat(Flat { offset: within(range, offset), cache }))
    }

    pub(super) fn export(&mut self) -> Option<Fields> {
        let fields = Export {
            target: self.byte(exp::TARGET),
            enable: self.byte(exp::ENABLE),
            compressed: self.flag(self.layout.compressed),
            done: self.flag(exp::DONE),
            valid_mask: self.flag(self.layout.valid_mask),
            row: self.target.launches_mesh_grids && self.flag(exp::ROW),
        };
        for (slot, vgpr) in self.get(exp::SOURCES).to_le_bytes().into_iter().enumerate() {
            if fields.reads(slot) {
                self.src(slot, VGPRS + u32::from(vgpr));
            }
        }
        fields.target_name(self.target).map(|_| Fields::Export(fields))
    }
}
