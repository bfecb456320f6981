//! Samples, and accesses to images.

use std::ops::RangeInclusive;

use amdgpu::descriptor::ImageType;
use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{self, Fields, Format, OpcodeFlags};
use nir::{Access, Dim, Image, Numeric, Op, Rounding, Storage, Value, image_arg as arg};

use super::address::memory_use;
use super::image_address::{ImageAddress, LEADING};
use super::tuples::Dwords;
use super::users::Absorbs;
use super::{Selector, ValueRegs, dwords};
use crate::Error;
use crate::ir::{Bank, Class, Inst, Operand};

/// The part of the opcode table with the samples and gathers. None with coarse gradients (`_cd`)
/// is ever selected.
pub const SAMPLING: RangeInclusive<usize> =
    image_sample as usize..=image_sample_c_d_cl_o_g16 as usize;

/// What tells one sampling opcode from another.
const VARIANT: OpcodeFlags = OpcodeFlags::GATHER
    .union(OpcodeFlags::LOD_ZERO)
    .union(OpcodeFlags::OFFSET)
    .union(OpcodeFlags::BIAS)
    .union(OpcodeFlags::COMPARE)
    .union(OpcodeFlags::GRADIENTS)
    .union(OpcodeFlags::LOD)
    .union(OpcodeFlags::LOD_CLAMP)
    .union(OpcodeFlags::G16);

fn image_type(image: Image) -> ImageType {
    match (image.dim, image.multisampled, image.arrayed) {
        (Dim::D1, _, false) => ImageType::D1,
        (Dim::D1, _, true) => ImageType::D1Array,
        (Dim::D3, ..) => ImageType::D3,
        (Dim::Cube, ..) => ImageType::Cube,
        (_, false, false) => ImageType::D2,
        (_, false, true) => ImageType::D2Array,
        (_, true, false) => ImageType::D2Msaa,
        (_, true, true) => ImageType::D2MsaaArray,
    }
}

impl Selector<'_> {
    pub(super) fn image(&mut self, value: Value) -> Result<Operand, Error> {
        let (op, args, mut image) =
            (self.op(value), self.args(value), self.shader[value].data.image());
        let texel_bits = self.bits(if op == Op::ImageStore { args[arg::DATA] } else { value });
        match (image.dim, texel_bits) {
            (Dim::Subpass, _) => {
                return Err(self.unsupported(value, "of an attachment in the back end"));
            }
            (_, 32) => {}
            (_, 16) if !image.sparse => {}
            (_, 64) if op == Op::ImageAtomic => {}
            // The descriptor gives a 64-bit texel as two channels.
            (_, 64) if image.channels == 1 && !image.sparse => image.channels = 0b11,
            (_, bits) => return Err(self.unsupported(value, &format!("of {bits}-bit texels"))),
        }
        if image.dim == Dim::Buffer {
            return self.texel_buffer(value, image, texel_bits == 16);
        }
        let opcode = self.image_opcode(value, image)?;
        let ImageAddress { first, rest, a16 } = self.image_address(value, opcode);
        let samples = opcode.has(OpcodeFlags::SAMPLER);
        let d16 = texel_bits == 16 || self.returns_halves(value);
        let count = self.ty(value).count;
        let (data, channels) = match op {
            Op::ImageStore if !d16 => self.needed_channels(args[arg::DATA], image.channels),
            _ => (self.image_data(value, image, dwords(self.ty(value))), image.channels),
        };
        let result_dwords = if d16 { count.div_ceil(2) } else { dwords(self.ty(value)) };
        let result = self.image_result(value, data, result_dwords);
        let fields = isa::Image {
            dmask: match op {
                Op::ImageAtomic => (1 << data.dwords()) - 1,
                Op::ImageLod if image.channels.count_ones() != count.into() => (1 << count) - 1,
                _ => channels,
            },
            unorm: !samples,
            a16,
            d16,
            tfe: image.sparse,
            ..isa::Image::default()
        }
        .with_type(image_type(image), &self.program.target);
        let descriptor = self.sgprs(args[arg::IMAGE]);
        let sampler = if samples { self.sgprs(args[arg::SAMPLER]) } else { Operand::NONE };
        let mut inst = Inst::new(opcode, result.as_slice(), &[descriptor, first, sampler]);
        if data != Operand::NONE || !rest.is_empty() {
            inst.srcs.push(data);
            inst.srcs.extend_from_slice(&rest);
        }
        let access = if samples { image.access | Access::READ_ONLY } else { image.access };
        Ok(self.push_image(value, inst.with_fields(Fields::Image(fields)), access))
    }

    /// What goes in the slot for stored data. A load that reports residency starts from zeros,
    /// because it writes only what it finds.
    pub(super) fn image_data(&mut self, value: Value, image: Image, result_dwords: u8) -> Operand {
        let args = self.args(value);
        match self.op(value) {
            Op::ImageStore => self.vgprs(args[arg::DATA]),
            Op::ImageAtomic => {
                self.atomic_data(image.atomic, args[arg::DATA], args[arg::COMPARAND])
            }
            _ if image.sparse => {
                self.tuple(&Dwords::from_elem(Operand::ZERO, result_dwords.into()), Bank::Vector)
            }
            _ => Operand::NONE,
        }
    }

    /// A store's data and its channels. The unit writes zero to those that are left out, but on
    /// gfx12 the first.
    fn needed_channels(&mut self, texel: Value, mut channels: u8) -> (Operand, u8) {
        let mut dwords = self.dwords_of(texel);
        let repeats = self.program.target.stores_repeat_first_channel;
        while let [first, .., last] = dwords[..]
            && self.combine
            && if repeats { last == first } else { self.constant_of(last.into(), 32) == Some(0) }
        {
            dwords.pop();
            channels ^= 1 << channels.ilog2();
        }
        (self.tuple(&dwords, Bank::Vector), channels)
    }

    pub(super) fn image_result(
        &mut self,
        value: Value,
        data: Operand,
        loaded_dwords: u8,
    ) -> Option<Operand> {
        let dwords = match self.op(value) {
            Op::ImageStore => return None,
            Op::ImageAtomic if self.uses(value) == 0 => return None,
            Op::ImageAtomic => data.dwords(),
            _ => loaded_dwords,
        };
        Some(self.program.temp(Class::new(Bank::Vector, dwords)))
    }

    pub(super) fn push_image(&mut self, value: Value, mut inst: Inst, access: Access) -> Operand {
        inst.memory = memory_use(Storage::IMAGE, access);
        let result = inst.defs.first().copied().unwrap_or(Operand::NONE);
        if inst.srcs.get(Inst::DATA).is_some_and(|data| data.is_register()) {
            inst.tied = (!inst.defs.is_empty()).then_some(Inst::DATA as u8);
        }
        if self.op(value) == Op::ImageAtomic {
            return self.push_in_place(value, inst);
        }
        self.program.push(inst);
        result
    }

    fn image_opcode(&self, value: Value, image: Image) -> Result<Opcode, Error> {
        let (op, args) = (self.op(value), self.args(value));
        let has = |index: usize| args[index] != Value::NONE;
        let is_zero = |index: usize| self.shader.constant(args[index]) == Some(0);
        let has_level = has(arg::LOD) && !is_zero(arg::LOD) && !image.multisampled;
        match op {
            Op::ImageLod => return Ok(image_get_lod),
            Op::ImageLoad => return Ok(if has_level { image_load_mip } else { image_load }),
            Op::ImageStore => return Ok(if has_level { image_store_mip } else { image_store }),
            Op::ImageAtomic => return self.atomic_opcode(value, Format::Mimg, image.atomic),
            _ => {}
        }
        let mut variant = OpcodeFlags::empty();
        for (index, flag) in LEADING {
            let is_idle = matches!(index, arg::OFFSET | arg::BIAS) && is_zero(index);
            variant.set(flag, has(index) && !is_idle);
        }
        let gathers = op == Op::ImageGather;
        let gathers_base_level = gathers && !has(arg::BIAS) && !has(arg::MIN_LOD);
        variant.set(OpcodeFlags::GATHER, gathers);
        variant.set(OpcodeFlags::LOD, has_level);
        variant.set(OpcodeFlags::LOD_ZERO, !has_level && (has(arg::LOD) || gathers_base_level));
        variant.set(OpcodeFlags::LOD_CLAMP, has(arg::MIN_LOD));
        variant.set(OpcodeFlags::G16, self.has_half_gradients(value));
        let opcode = Opcode::ALL[SAMPLING].iter().find(|opcode| {
            opcode.has(OpcodeFlags::SAMPLER) && opcode.info().flags & VARIANT == variant
        });
        let opcode = opcode.copied().filter(|opcode| opcode.available(&self.program.target));
        opcode.ok_or_else(|| self.unsupported(value, "with these operands, on this chip,"))
    }

    /// Whether a 32-bit image result is fetched as 16-bit floats, because nothing else is made of
    /// it. The texture unit rounds as it likes, so the shader must not have asked for a mode. On gfx9 a
    /// gather never is: it would be skipped if its result lay in the wave's last VGPRs.
    pub(super) fn returns_halves(&self, value: Value) -> bool {
        let inst = &self.shader[value];
        let is_plain_float = |image: Image| {
            image.numeric == Numeric::Float && !image.sparse && image.dim != Dim::Buffer
        };
        let is_gather = inst.op == Op::ImageGather && !self.program.target.miscounts_half_gathers;
        (is_gather || matches!(inst.op, Op::ImageSample | Op::ImageLoad))
            && self.combine
            && !self.shader.info.is_invariant
            && self.program.target.has_d16
            && inst.ty.bits == 32
            && self.users[value.index()].absorbs.contains(Absorbs::NARROWING)
            && self.shader.info.float_mode(16).rounding == Rounding::Any
            && is_plain_float(inst.data.image())
    }

    /// Whether a conversion's work was done by the texture unit.
    pub(super) fn is_narrowed(&self, value: Value) -> bool {
        let (&[channel], Op::FResize) = (self.args(value), self.op(value)) else {
            return false;
        };
        self.returns_halves(if self.op(channel) == Op::Extract {
            self.args(channel)[0]
        } else {
            channel
        })
    }

    pub(super) fn already_narrowed(&mut self, value: Value) -> Option<ValueRegs> {
        self.is_narrowed(value).then(|| self.value_regs(self.args(value)[0]))
    }
}
