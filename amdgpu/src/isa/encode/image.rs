//! Image instructions.

use super::{Checked, Encoder, require, sgpr};
use crate::isa::{Image, Inst, OpcodeFlags, Reg};

fn number(reg: Reg) -> u8 {
    reg.0 as u8
}

impl Encoder<'_> {
    pub(super) fn image(&self, fields: &Image) -> Checked<u64> {
        let Inst { opcode, defs, srcs, scattered, .. } = *self.inst;
        let layout = self.layout.image(self.form.format);
        require(layout.dmask.holds(fields.dmask), "dmask is too wide")?;
        let is_ray = self.has(OpcodeFlags::RAY);
        require(!is_ray || *fields == Image::for_rays(), "a ray takes no such fields")?;
        let one_channel = fields.dmask.count_ones() == 1;
        require(one_channel || !self.has(OpcodeFlags::GATHER), "a gather reads one channel")?;
        let data = if self.has(OpcodeFlags::LOAD) {
            defs[0]
        } else {
            self.check_atomic_in_place(3, fields.cache)?;
            srcs[3]
        };
        require(layout.a16.holds(fields.a16), "the chip has no a16")?;
        require(layout.lwe.holds(fields.lwe), "it takes no lwe")?;
        let address_dwords =
            if scattered.is_empty() { srcs[1].registers().len().max(1) } else { 1 };
        let mut bits = layout.address.put(self.vgprs(srcs[1], address_dwords as u32)?);
        if self.target.has_image_dim {
            self.check_address(fields)?;
            let fifth = self.inst.named_address(self.target).nth(4).map_or(0, number);
            bits |= layout.dim.put(fields.dim.ok_or("it needs a dim")?.bits())
                | layout.nsa.put(self.inst.scattered_dwords(self.target) as u8)
                | layout.fifth_address.put(fifth);
        } else {
            require(scattered.is_empty(), "the chip has no NSA")?;
            bits |= layout.da.put(fields.da);
        }
        Ok(bits
            | self.cache(&layout.cache, fields.cache)?
            | layout.r128.put(is_ray)
            | layout.a16.put(fields.a16)
            | layout.dmask.put(fields.dmask)
            | layout.unorm.put(fields.unorm)
            | layout.d16.put(fields.d16)
            | layout.tfe.put(fields.tfe)
            | layout.lwe.put(fields.lwe)
            | layout.data.put(self.vgprs(data, fields.data_dwords(opcode, self.target))?)
            | layout.resource.put(self.src_field(0, sgpr)? / 4)
            | layout.sampler.put(self.src_field(2, sgpr)? / 4))
    }

    fn check_address(&self, fields: &Image) -> Checked<()> {
        let (inst, slots) = (self.inst, self.inst.address_slots(self.target));
        let given = inst.image_address().count();
        let needed = fields.address_dwords(inst.opcode, self.target);
        require(given == needed as usize, "the address does not fit dim")?;
        if given <= slots || inst.scattered.is_empty() {
            return Ok(());
        }
        let mut pairs = inst.image_address().zip(inst.image_address().enumerate().skip(1));
        let is_tuple = pairs.all(|(reg, (dword, next))| {
            inst.slot_of(dword, self.target).1 == 0 || reg.plus(1) == next
        });
        require(self.target.has_partial_nsa && is_tuple, "the address has too many parts")
    }

    /// The registers of the address that the first two dwords do not name.
    pub(super) fn push_image_address(&self, dwords: usize, words: &mut Vec<u32>) {
        let named_before = usize::from(self.layout.image(self.form.format).address.exists());
        let mut numbers = self.inst.named_address(self.target).skip(named_before).map(number);
        for _ in 0..dwords {
            words.push(u32::from_le_bytes([(); 4].map(|()| numbers.next().unwrap_or(0))));
        }
    }
}
