//! The formats that reach memory, and exports.

use super::{Decoder, VGPRS, registers};
use crate::descriptor::ImageType;
use crate::format::from_unified;
use crate::isa::layout::*;
use crate::isa::{
    Buffer, Ds, Export, Fields, Flat, Format, Image, OpcodeFlags, Reg, Scattered, Smem,
};
use crate::{Generation, Offsets};

/// An offset that was read as signed, without the bits that an unsigned range lacks.
fn within(range: Offsets, offset: i32) -> i32 {
    if range.min < 0 { offset } else { offset & range.max }
}

impl Decoder<'_> {
    fn returns(&self, glc: bool) -> bool {
        glc || !self.has(OpcodeFlags::ATOMIC)
    }

    pub(super) fn smem(&mut self) -> Fields {
        let (glc, immediate) = (self.flag(smem::GLC), self.is_rdna() || self.flag(smem::IMM));
        if self.returns(glc) {
            self.def(0, self.get(smem::DATA));
        }
        self.src(0, self.get(smem::BASE) * 2);
        self.src(2, self.get(smem::DATA));
        let adds_sgpr = match self.target.generation {
            Generation::Gfx8 => false,
            Generation::Gfx9 => self.flag(smem::SOFFSET_ENABLE),
            Generation::Gfx10 => self.get(smem::SOFFSET) != Reg::NULL.0.into(),
        };
        if adds_sgpr {
            self.src(1, self.get(smem::SOFFSET));
        } else if !immediate {
            self.src(1, self.get(smem::OFFSET) & 0x7f);
        }
        let offset = if immediate { smem::OFFSET.signed(self.bits) } else { 0 };
        let offset = within(self.target.scalar_offsets, offset);
        Fields::Smem(Smem { offset, glc, dlc: self.rdna_flag(smem10::DLC) })
    }

    pub(super) fn ds(&mut self) -> Fields {
        self.def(0, VGPRS + self.get(ds::DST));
        for (slot, field) in [ds::ADDRESS, ds::DATA0, ds::DATA1].into_iter().enumerate() {
            self.src(slot, VGPRS + self.get(field));
        }
        let gds = self.flag(if self.is_rdna() { ds10::GDS } else { ds::GDS });
        Fields::Ds(Ds { offset: self.get(ds::OFFSET) as u16, gds })
    }

    pub(super) fn buffer(&mut self) -> Option<Fields> {
        let typed = self.info.format == Format::Mtbuf;
        let (data_format, number_format) = match (typed, self.is_rdna()) {
            (false, _) => (0, 0),
            (true, false) => (self.byte(mtbuf::DATA_FORMAT), self.byte(mtbuf::NUMBER_FORMAT)),
            (true, true) => {
                let (data, number) = from_unified(self.get(buffer10::FORMAT))?;
                (data as u8, number as u8)
            }
        };
        let fields = Buffer {
            offset: self.get(buffer::OFFSET) as u16,
            offen: self.flag(buffer::OFFEN),
            idxen: self.flag(buffer::IDXEN),
            glc: self.flag(buffer::GLC),
            slc: self.flag(buffer_slc(typed, self.target.generation)),
            dlc: self.rdna_flag(buffer10::DLC),
            tfe: self.flag(buffer::TFE),
            lds: !typed && self.flag(mubuf::LDS),
            data_format,
            number_format,
        };
        let data = VGPRS + self.get(buffer::DATA);
        let dwords = |fields: Buffer| fields.data_dwords(self.inst.opcode, self.target);
        let (loaded, stored) = (dwords(fields), dwords(Buffer { tfe: false, ..fields }));
        if !self.info.defs.is_empty() && self.returns(fields.glc) && !fields.lds {
            self.inst.defs[0] = registers(data, loaded);
        }
        self.src(0, self.get(buffer::RESOURCE) * 4);
        self.inst.srcs[1] = registers(VGPRS + self.get(buffer::ADDRESS), fields.address_dwords());
        self.src(2, self.get(buffer::SOFFSET));
        if self.info.srcs.len() > 3 {
            self.inst.srcs[3] = registers(data, stored);
        }
        Some(Fields::Buffer(fields))
    }

    pub(super) fn image(&mut self) -> Option<Fields> {
        // Where gfx9 has `a16`, the others have a bit for short descriptors.
        if self.target.generation != Generation::Gfx9 && self.flag(mimg10::R128) {
            return None;
        }
        let rdna = self.is_rdna();
        let fields = Image {
            dmask: self.byte(mimg::DMASK),
            unorm: self.flag(mimg::UNORM),
            glc: self.flag(mimg::GLC),
            slc: self.flag(mimg::SLC),
            dlc: self.rdna_flag(mimg10::DLC),
            da: !rdna && self.flag(mimg::DA),
            dim: rdna.then(|| ImageType::ALL[self.get(mimg10::DIM) as usize]),
            a16: self.flag(if rdna { mimg10::A16 } else { mimg::A16 }),
            d16: self.flag(mimg::D16),
            tfe: self.flag(mimg::TFE),
            lwe: self.flag(mimg::LWE),
        };
        let opcode = self.inst.opcode;
        let data = registers(VGPRS + self.get(mimg::DATA), fields.data_dwords(opcode, self.target));
        if !self.info.defs.is_empty() && self.returns(fields.glc) {
            self.inst.defs[0] = data;
        }
        if !self.has(OpcodeFlags::LOAD) {
            self.inst.srcs[3] = data;
        }
        self.src(0, self.get(mimg::RESOURCE) * 4);
        let mut address_dwords = fields.address_dwords(opcode, self.target);
        if self.rdna_flag(mimg10::NSA) {
            let words = self.tail.iter().chain(std::iter::repeat(&0));
            let bytes = words.flat_map(|word| word.to_le_bytes()).take(address_dwords as usize - 1);
            self.inst.scattered = Scattered::new(bytes.map(|index| Reg::vgpr(index.into())))?;
            address_dwords = 1;
        }
        self.inst.srcs[1] = registers(VGPRS + self.get(mimg::ADDRESS), address_dwords);
        self.src(2, self.get(mimg::SAMPLER) * 4);
        let fits = !rdna || self.inst.scattered.dwords() == self.get(mimg10::NSA) as usize;
        fits.then_some(Fields::Image(fields))
    }

    pub(super) fn flat(&mut self) -> Option<Fields> {
        let glc = self.flag(flat::GLC);
        if self.returns(glc) {
            self.def(0, VGPRS + self.get(flat::DST));
        }
        let segmented = self.info.format != Format::Flat;
        let mut address_dwords = if self.info.format == Format::Scratch { 1 } else { 2 };
        match self.get(flat::SADDR) {
            _ if !segmented => {}
            NO_SADDR if self.is_rdna() && self.info.format == Format::Scratch => address_dwords = 0,
            NO_SADDR => {}
            saddr if self.is_rdna() && saddr == Reg::NULL.0.into() => {}
            saddr => {
                self.src(1, saddr);
                address_dwords -= 1;
            }
        }
        self.inst.srcs[0] = registers(VGPRS + self.get(flat::ADDRESS), address_dwords);
        self.src(2, VGPRS + self.get(flat::DATA));
        let offset = if self.is_rdna() { flat10::OFFSET } else { flat::OFFSET }.signed(self.bits);
        let range = if segmented { self.target.global_offsets } else { self.target.flat_offsets };
        let (slc, dlc) = (self.flag(flat::SLC), self.rdna_flag(flat10::DLC));
        let fields = Flat { offset: within(range, offset) as i16, glc, slc, dlc };
        (!self.flag(flat::LDS)).then_some(Fields::Flat(fields))
    }

    pub(super) fn export(&mut self) -> Option<Fields> {
        let fields = Export {
            target: self.byte(exp::TARGET),
            enable: self.byte(exp::ENABLE),
            compressed: self.flag(exp::COMPRESSED),
            done: self.flag(exp::DONE),
            valid_mask: self.flag(exp::VALID_MASK),
        };
        for (slot, vgpr) in self.get(exp::SOURCES).to_le_bytes().into_iter().enumerate() {
            if fields.reads(slot) {
                self.src(slot, VGPRS + u32::from(vgpr));
            }
        }
        fields.target_name(self.target.generation).map(|_| Fields::Export(fields))
    }
}
