//! Vertex attributes, fetched by the shader itself.

use amdgpu::format::{Channel, DataFormat, NumberFormat};
use nir::{
    Builder, Code, Data, Fetch, Inst, Location, Numeric, Op, SystemValue, Type, Value, Varying,
};

use super::arguments::{Argument, Component, VertexId};
use super::descriptors::{BUFFER, BUFFER_BYTES};
use super::usage::MAX_ATTRIBUTES;
use super::{Lowering, convert, numeric};
use crate::{InputRate, UserData, VertexAttribute};

const ALPHA: usize = 3;

impl Lowering<'_> {
    /// Fetches at the start what arms read, or each would wait for a fetch of its own.
    pub(super) fn fetch_early(&mut self, b: &mut Builder) {
        for input in std::mem::take(&mut self.usage.guarded_inputs) {
            self.attribute(b, self.old[input].data.varying(), self.old[input].ty);
        }
    }

    pub(super) fn attribute(&mut self, b: &mut Builder, input: Varying, ty: Type) -> Value {
        let numeric = numeric(&self.context.first().reflection.inputs, input);
        match input.location {
            Location::Generic(location)
                if self.context.has_prolog() && usize::from(location) < MAX_ATTRIBUTES =>
            {
                let is_float = numeric == Numeric::Float;
                let component = Component { location, component: input.component, is_float };
                let value = self.arguments.read(b, Argument::Attribute(component));
                convert(b, value, ty, numeric)
            }
            _ => self.fetched_attribute(b, input, ty, numeric),
        }
    }

    pub(super) fn fetched_attribute(
        &mut self,
        b: &mut Builder,
        input: Varying,
        ty: Type,
        numeric: Numeric,
    ) -> Value {
        let mut attributes = self.context.state.attributes.iter();
        let attribute = attributes.find(|a| input.location == Location::Generic(a.location as u8));
        let source = match attribute {
            Some(attribute) => source(attribute, input.component),
            None => padding(input.component.into()),
        };
        match (attribute, source.index()) {
            (Some(attribute), Some(channel)) => {
                let is_misread = self.target().fetches_alpha_unsigned
                    && (attribute.data_format, channel) == (DataFormat::D2_10_10_10, ALPHA);
                let value = match attribute.number_format {
                    NumberFormat::Snorm | NumberFormat::Sscaled | NumberFormat::Sint
                        if is_misread =>
                    {
                        self.signed_alpha(b, attribute)
                    }
                    _ => self.fetch(b, attribute, channel as u32),
                };
                convert(b, value, ty, numeric)
            }
            _ if source == Channel::One && numeric == Numeric::Float => b.float(ty, 1.0),
            _ => b.constant(ty, (source == Channel::One).into()),
        }
    }

    /// Gfx8 would give the two bits as an unsigned number, so the shader converts them.
    fn signed_alpha(&mut self, b: &mut Builder, attribute: &VertexAttribute) -> Value {
        let as_bits = VertexAttribute { number_format: NumberFormat::Uint, ..*attribute };
        let args = [self.fetch(b, &as_bits, ALPHA as u32), b.u32(0), b.u32(2)];
        let integer = b.op(Op::SBitField, &args);
        let float = b.typed(Op::SToF, Type::B32, &[integer]);
        match attribute.number_format {
            NumberFormat::Sint => integer,
            NumberFormat::Snorm => Code::new(b).float(float).max(-1.0).value,
            _ => float,
        }
    }

    /// One channel, out of a load of all those that the shader reads.
    fn fetch(&mut self, b: &mut Builder, attribute: &VertexAttribute, channel: u32) -> Value {
        let read = self.usage.attributes[attribute.location as usize];
        let channels = (0..4).filter(|component| read >> component & 1 != 0);
        let channels = channels.filter_map(|component| source(attribute, component).index());
        let (first, last) = channels.fold((channel, channel), |(first, last), channel| {
            (first.min(channel as u32), last.max(channel as u32))
        });
        let widths = attribute.data_format.channel_bits();
        let bits = widths.iter().copied().min().map_or(0, u32::from);
        let is_plain = widths.iter().all(|&width| u32::from(width) == bits);
        // On gfx10 a fetch that is not aligned to its whole size can hang the chip, and Vulkan
        // aligns only channels. Selection loads whole dwords without a format, which is safe.
        let goes_alone = bits < 32 && self.target().needs_aligned_fetches;
        let (first, count) =
            if is_plain && goes_alone { (channel, 1) } else { (first, last - first + 1) };
        let (first, count, format) = match DataFormat::with_channels(bits, count) {
            Some(narrower) if is_plain && (bits == 32 || goes_alone) => (first, count, narrower),
            _ => (0, last + 1, attribute.data_format),
        };
        let fetch = Fetch {
            data_format: format.bits() as u8,
            number_format: attribute.number_format.bits() as u8,
            offset: attribute.offset.saturating_add(first * bits / 8),
        };
        let wanted = (attribute.location, fetch, count);
        let loaded = match self.last_fetch {
            Some((last, loaded)) if last == wanted && b.is_visible(loaded) => loaded,
            _ => {
                let buffer = self.vertex_buffer(b, attribute.binding);
                let args = [buffer, self.element(b, attribute.rate), Value::NONE];
                let ty = Type::vector(32, count as u8);
                b.push(Inst::new(Op::Fetch, ty, Data::Fetch(fetch)), &args)
            }
        };
        self.last_fetch = Some((wanted, loaded));
        b.extract(loaded, channel - first)
    }

    fn vertex_buffer(&mut self, b: &mut Builder, binding: u32) -> Value {
        match self.plan.inline_vertex_buffers {
            true => self.arguments.user(b, UserData::VertexBuffer(binding as u8)),
            false => self.table_entry(b, UserData::VertexBuffers, BUFFER, binding * BUFFER_BYTES),
        }
    }

    fn element(&mut self, b: &mut Builder, rate: InputRate) -> Value {
        let InputRate::Instance { divisor } = rate else {
            return self.system(b, SystemValue::VertexIndex, 0);
        };
        let base = self.arguments.user(b, UserData::BaseInstance);
        if divisor == 0 {
            return base;
        }
        let instance = self.arguments.read(b, Argument::Vertex(VertexId::Instance));
        let step = b.op_imm(Op::UDiv, instance, divisor.into());
        b.op(Op::IAdd, &[base, step])
    }
}

/// The channel in memory that a component comes from, or its constant.
fn source(attribute: &VertexAttribute, component: u8) -> Channel {
    let channel = attribute.swizzle[usize::from(component)];
    match channel.index() {
        Some(index) if index >= attribute.data_format.channels() => padding(index),
        _ => channel,
    }
}

fn padding(component: usize) -> Channel {
    amdgpu::format::padded_swizzle(0)[component]
}
