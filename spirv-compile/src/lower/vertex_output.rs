//! A vertex shader's position and parameter exports.

use std::array::from_fn;
use std::collections::BTreeMap;

use amdgpu::isa::Export;
use nir::{Builder, Code, Location, Op, SystemValue, Type, Value, Varying};

use super::Lowering;
use super::arguments::{Argument, VertexId};
use super::outputs::{Channels, MAX_PARAMETERS, check_parameter_count, release_stores};
use crate::error::Result;
use crate::link::Linkage;
use crate::{Error, HardwareStage, Stage, VertexInterface};

const PRIMITIVE_ID: Varying = Varying::new(Location::PrimitiveId, 0);

/// From gfx9 the viewport index shares a channel with the layer, from this bit up.
const VIEWPORT_SHIFT: u64 = 16;

impl Lowering<'_> {
    /// Positions go first, so that primitive assembly can start while parameters are written.
    pub(super) fn export_vertex(&mut self, b: &mut Builder) -> Result<VertexInterface> {
        if self.context.state.multiview {
            let view = self.system(b, SystemValue::ViewIndex, 0);
            self.outputs.insert(Varying { location: Location::Layer, component: 0 }, view);
        }
        let is_primitive_shader = self.context.hardware_stage == HardwareStage::Primitive;
        if self.exports_primitive_id() && self.context.last.stage != Stage::Geometry {
            let id = match is_primitive_shader && self.context.last.stage == Stage::Vertex {
                true => self.given_primitive_id(b),
                false => self.arguments.read(b, Argument::Vertex(VertexId::Primitive)),
            };
            self.outputs.insert(PRIMITIVE_ID, id);
        }
        let has_parameters =
            self.outputs.keys().any(|&output| self.context.linkage.place(output).is_some());
        let mut interface = VertexInterface {
            is_primitive_shader,
            source: self.context.vertex_source(),
            primitive: self.context.plan.primitive,
            feedback: self.context.feedback().buffers,
            primitive_id: self.context.last.stage == Stage::Vertex && self.exports_primitive_id(),
            ..Default::default()
        };
        // Gfx11 starts the pixels as soon as it has the positions, and does not wait for the ring.
        if has_parameters && self.target().attributes_precede_exports {
            self.export_parameters(b, &mut interface)?;
            release_stores(b);
            self.export_positions(b, &mut interface)?;
            return Ok(interface);
        }
        // So does every primitive shader that has no parameters to export.
        let exports_parameters = has_parameters && !self.target().has_attribute_ring;
        if is_primitive_shader && !exports_parameters && self.context.writes_memory() {
            release_stores(b);
        }
        self.export_positions(b, &mut interface)?;
        self.export_parameters(b, &mut interface)?;
        Ok(interface)
    }

    fn export_positions(&mut self, b: &mut Builder, interface: &mut VertexInterface) -> Result<()> {
        let position = from_fn(|component| {
            let unwritten = b.float(Type::B32, if component == 3 { 1.0 } else { 0.0 });
            Some(self.output(Location::Position, component as u8).unwrap_or(unwritten))
        });
        let distances = self.distances(interface)?;

        // The exports are numbered without gaps.
        let mut exports = vec![position, self.size_layer_viewport(b, interface)?];
        exports.extend(distances);
        exports.retain(|values| *values != [None; 4]);
        interface.positions = exports.len() as u32;
        for (index, &values) in exports.iter().enumerate() {
            // Gfx10.1 skips a first position that has neither `done` nor `vm` if EXEC is empty, and hangs.
            let valid_mask = index == 0 && self.target().hangs_on_empty_ngg_group;
            let done = index + 1 == exports.len();
            Channels::new(Export::POS0 + index as u8, values).emit(b, done, valid_mask);
        }
        Ok(())
    }

    /// The cull distances follow the last clip distance that is written.
    fn distances(&self, interface: &mut VertexInterface) -> Result<[[Option<Value>; 4]; 2]> {
        let (mut values, mut masks) = ([[None; 4]; 2], [0u8; 2]);
        for (kind, index) in [Location::ClipDistance, Location::CullDistance].into_iter().zip(0..) {
            let first = u8::BITS - masks[0].leading_zeros();
            let written =
                self.outputs.iter().filter(|(it, _)| [kind(0), kind(1)].contains(&it.location));
            for (output, &value) in written {
                let position = (first + output.position()) as usize;
                let too_many = || Error::too_large("more than 8 clip and cull distances");
                values.get_mut(position / 4).ok_or_else(too_many)?[position % 4] = Some(value);
                masks[index] |= 1 << position;
            }
        }
        [interface.clip_mask, interface.cull_mask] = masks;
        Ok(values)
    }

    /// Whether a fragment shader may read it.
    pub(super) fn exports_primitive_id(&self) -> bool {
        match self.context.linkage {
            Linkage::Separate => self.context.state.passes_primitive_id,
            packed => packed.place(PRIMITIVE_ID).is_some(),
        }
    }

    fn size_layer_viewport(
        &self,
        b: &mut Builder,
        interface: &mut VertexInterface,
    ) -> Result<[Option<Value>; 4]> {
        let rate = self.shading_rate(b)?;
        interface.shading_rate = rate.is_some();
        let [size, layer, viewport] =
            [Location::PointSize, Location::Layer, Location::ViewportIndex]
                .map(|location| self.output(location, 0));
        interface.point_size = size.is_some();
        interface.layer = layer.is_some();
        interface.viewport_index = viewport.is_some();
        if !self.target().packs_viewport_with_layer {
            return Ok([size, None, layer, viewport]);
        }
        let viewport = viewport.map(|index| b.op_imm(Op::Shl, index, VIEWPORT_SHIFT));
        let both = layer.into_iter().chain(viewport).reduce(|low, high| b.op(Op::Or, &[low, high]));
        Ok([size, rate, both, None])
    }

    /// In the bits of its export, with no side over two pixels.
    fn shading_rate(&self, b: &mut Builder) -> Result<Option<Value>> {
        let Some(rate) = self.output(Location::ShadingRate, 0) else { return Ok(None) };
        let target = self.target();
        if !target.has_shading_rates {
            return Err(Error::unsupported(format_args!(
                "primitive shading rates on {}",
                target.name
            )));
        }
        let (wide, high) =
            if target.has_attribute_ring { (1 << 4, 1 << 2) } else { (1 << 2, 1 << 4) };
        let code = Code::new(b);
        let bit = |flags: u64, bit: u32| code.u32(bit).unless((code.int(rate) & flags).eq(0), 0);
        Ok(Some((bit(0b1100, wide) | bit(0b11, high)).value))
    }

    fn export_parameters(
        &mut self,
        b: &mut Builder,
        interface: &mut VertexInterface,
    ) -> Result<()> {
        let mut parameters = BTreeMap::new();
        for &output in self.outputs.keys() {
            if let Some((parameter, component)) = self.context.linkage.place(output) {
                parameters.entry(parameter).or_insert([None; 4])[usize::from(component)] =
                    Some(output);
            }
        }
        // Vulkan counts a built-in against the limit if the fragment shader reads it.
        while matches!(self.context.linkage, Linkage::Separate)
            && parameters.len() > MAX_PARAMETERS
            && parameters
                .last_key_value()
                .is_some_and(|it| !matches!(it.0, crate::Varying::Generic(_)))
        {
            parameters.pop_last();
        }
        check_parameter_count(parameters.len())?;
        for (number, (parameter, outputs)) in (0..).zip(parameters) {
            interface.parameters.push(parameter);
            let values = outputs.map(|it| self.wide_output(b, it?.location, it?.component));
            match self.target().has_attribute_ring {
                true => self.store_parameter(b, number.into(), values),
                false => Channels::new(Export::PARAM0 + number, values).emit(b, false, false),
            }
        }
        Ok(())
    }
}
