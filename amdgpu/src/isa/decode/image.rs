//! Image instructions.

use super::{Decoder, VGPRS};
use crate::descriptor::ImageType;
use crate::isa::layout::ImageLayout;
use crate::isa::{Fields, Format, Image, OpcodeFlags, Reg, Scattered};

impl Decoder<'_> {
    pub(super) fn image(&mut self, format: Format) -> Option<Fields> {
        let layout = self.layout.image(format);
        if self.flag(layout.r128) != self.has(OpcodeFlags::RAY) {
            return None;
        }
        let fields = Image {
            dmask: self.byte(layout.dmask),
            unorm: self.flag(layout.unorm) || !layout.unorm.exists(),
            cache: layout.cache.get(self.bits),
            da: self.flag(layout.da),
            dim: layout.dim.exists().then(|| ImageType::ALL[self.get(layout.dim) as usize]),
            a16: self.flag(layout.a16),
            d16: self.flag(layout.d16),
            tfe: self.flag(layout.tfe),
            lwe: self.flag(layout.lwe),
        };
        let opcode = self.inst.opcode;
        if opcode.has(OpcodeFlags::RAY) && fields != Image::for_rays() {
            return None;
        }
        let data =
            self.registers(VGPRS + self.get(layout.data), fields.data_dwords(opcode, self.target));
        if !self.info.defs.is_empty() && self.returns(fields.cache) {
            self.inst.defs[0] = data;
        }
        if !self.has(OpcodeFlags::LOAD) {
            self.inst.srcs[3] = data;
        }
        self.src(0, self.get(layout.resource) * 4);
        self.src(2, self.get(layout.sampler) * 4);
        self.image_address(layout, fields.address_dwords(opcode, self.target))?;
        Some(Fields::Image(fields))
    }

    fn image_address(&mut self, layout: &ImageLayout, dwords: u32) -> Option<()> {
        let (has_first, scattered_dwords) =
            (layout.address.exists(), self.get(layout.nsa) as usize);
        if has_first && scattered_dwords == 0 {
            self.inst.srcs[1] = self.registers(VGPRS + self.get(layout.address), dwords);
            return Some(());
        }
        let slots = self.inst.address_slots(self.target) as u32;
        let word = |index: u32| self.tail.get(index as usize).copied().unwrap_or(0);
        let byte = |index: u32| word(index / 4) >> (8 * (index % 4)) & 0xff;
        let named = |slot: u32| match (has_first, slot) {
            (true, 0) => self.get(layout.address),
            (true, _) => byte(slot - 1),
            (false, 4) => self.get(layout.fifth_address),
            (false, _) => byte(slot),
        };
        let register = |dword: u32| {
            let (slot, further) = self.inst.slot_of(dword as usize, self.target);
            Reg::vgpr(named(slot as u32) + further as u32)
        };
        // Gfx12 has no other way to name a tuple.
        let first = register(0);
        let is_tuple = !has_first && (0..dwords).all(|dword| register(dword) == first.plus(dword));
        if !is_tuple {
            self.inst.scattered = Scattered::new((1..dwords).map(register))?;
        }
        self.inst.srcs[1] = self.registers(first.0.into(), if is_tuple { dwords } else { 1 });
        let fits = (dwords <= slots || self.target.has_partial_nsa)
            && (!has_first || self.inst.scattered_dwords(self.target) == scattered_dwords);
        fits.then_some(())
    }
}
