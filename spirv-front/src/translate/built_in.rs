//! Built-in variables, in terms of nir's system values and varyings.

use nir::{Barycentric, Data, Int, Location, Op, SamplePoint, Stage, SystemValue, Value, Varying};
use spirv::BuiltIn;

use super::Translator;
use crate::error::{Result, unsupported};
use crate::{DerivativeGroup, limits};

impl<'b> Translator<'b> {
    /// The scalar at this position in a built-in input.
    pub(super) fn read_built_in(&self, built_in: BuiltIn, position: u32) -> Result<Value> {
        use Stage::*;
        let code = self.code;
        let system = |value| code.system(value, position as u8);
        let flat = |location| {
            let varying = Data::Varying(Varying { location, component: 0 });
            code.int(code.with_data(Op::Input, nir::Type::B32, varying, &[]))
        };
        let smooth = |varying| {
            let center = Barycentric { perspective: true, at: SamplePoint::Center };
            let weights = self.weights(center, [Value::NONE; 2]);
            code.int(code.with_data(
                Op::InterpolatedInput,
                nir::Type::B32,
                Data::Varying(varying),
                &[weights],
            ))
        };
        let (subgroup_size, invocations) =
            (self.options.subgroup_size, code.shader().info.workgroup_invocations());
        let axis = position as usize;
        let value = match (built_in, self.stage, position) {
            (BuiltIn::VertexIndex, Vertex, 0) => system(SystemValue::VertexIndex),
            (BuiltIn::InstanceIndex, Vertex, 0) => system(SystemValue::InstanceIndex),
            (BuiltIn::BaseVertex, Vertex, 0) => system(SystemValue::BaseVertex),
            (BuiltIn::BaseInstance, Vertex, 0) => system(SystemValue::BaseInstance),
            (BuiltIn::DrawIndex, Vertex, 0) => system(SystemValue::DrawIndex),
            (BuiltIn::ViewIndex, stage, 0) if stage != Compute => system(SystemValue::ViewIndex),
            (BuiltIn::PrimitiveId, TessControl | TessEvaluation | Geometry, 0) => {
                system(SystemValue::PrimitiveId)
            }
            (BuiltIn::InvocationId, Geometry, 0) if self.reflection.geometry.invocations == 1 => {
                code.u32(0)
            }
            (BuiltIn::InvocationId, TessControl | Geometry, 0) => system(SystemValue::InvocationId),
            (BuiltIn::PatchVertices, TessControl | TessEvaluation, 0) => {
                system(SystemValue::PatchVertices)
            }
            (BuiltIn::TessCoord, TessEvaluation, 0..3) => system(SystemValue::TessCoord),
            (BuiltIn::DeviceIndex, ..) => code.u32(0),

            (BuiltIn::FragCoord, Fragment, 0..4) => system(SystemValue::FragCoord),
            (BuiltIn::FrontFacing, Fragment, 0) => code.int(code.with_data(
                Op::System,
                nir::Type::BOOL,
                Data::System(SystemValue::FrontFacing, 0),
                &[],
            )),
            (BuiltIn::HelperInvocation, Fragment, 0) => code.int(code.op(Op::IsHelper, &[])),
            (BuiltIn::SampleId, Fragment, 0) => system(SystemValue::SampleId),
            (BuiltIn::SamplePosition, Fragment, 0..2) => system(SystemValue::SamplePosition),
            (BuiltIn::SampleMask, Fragment, 0) => system(SystemValue::SampleMask),
            (BuiltIn::SampleMask, Fragment, _) => code.u32(0),
            (BuiltIn::ShadingRateKHR, Fragment, 0) => system(SystemValue::ShadingRate),
            (BuiltIn::Layer, Fragment, 0) => flat(Location::Layer),
            (BuiltIn::ViewportIndex, Fragment, 0) => flat(Location::ViewportIndex),
            (BuiltIn::PrimitiveId, Fragment, 0) => flat(Location::PrimitiveId),
            (BuiltIn::PointCoord, Fragment, 0..2) => {
                smooth(Varying { location: Location::PointCoord, component: position as u8 })
            }
            (BuiltIn::ClipDistance, Fragment, _) => {
                smooth(Varying::nth(Location::ClipDistance, position))
            }
            (BuiltIn::CullDistance, Fragment, _) => {
                smooth(Varying::nth(Location::CullDistance, position))
            }

            (BuiltIn::WorkgroupId, Compute, 0..3) => system(SystemValue::WorkgroupId),
            (BuiltIn::NumWorkgroups, Compute, 0..3) => system(SystemValue::NumWorkgroups),
            (BuiltIn::WorkgroupSize, Compute, 0..3) => code.u32(self.workgroup_size()[axis]),
            (BuiltIn::LocalInvocationId, Compute, 0..3) => self.local_id(axis),
            (BuiltIn::LocalInvocationIndex, Compute, 0) => self.local_index(),
            (BuiltIn::GlobalInvocationId, Compute, 0..3) => {
                system(SystemValue::WorkgroupId) * u64::from(self.workgroup_size()[axis])
                    + self.local_id(axis)
            }
            (BuiltIn::NumSubgroups, Compute, 0) => code.u32(invocations.div_ceil(subgroup_size)),
            (BuiltIn::SubgroupId, Compute, 0) if invocations <= subgroup_size => code.u32(0),
            (BuiltIn::SubgroupId, Compute, 0) => system(SystemValue::SubgroupId),

            (BuiltIn::SubgroupSize, _, 0) => code.u32(subgroup_size),
            (BuiltIn::SubgroupLocalInvocationId, _, 0) => self.lane(),
            (BuiltIn::SubgroupEqMask, ..) => self.lane_mask(1, false, position),
            (BuiltIn::SubgroupGeMask, ..) => self.lane_mask(!0, false, position),
            (BuiltIn::SubgroupGtMask, ..) => self.lane_mask(!1, false, position),
            (BuiltIn::SubgroupLeMask, ..) => self.lane_mask(!1, true, position),
            (BuiltIn::SubgroupLtMask, ..) => self.lane_mask(!0, true, position),
            (_, stage, _) => {
                return Err(unsupported!(
                    "built-in input {built_in:?} of this type in a {stage:?} shader"
                ));
            }
        };
        Ok(value.value)
    }

    /// A built-in that a shader writes, or that the next reads as it was written. `None` for a
    /// scalar that has no effect.
    pub(super) fn built_in_varying(
        &self,
        built_in: BuiltIn,
        position: u32,
    ) -> Result<Option<Varying>> {
        use Stage::*;
        let has_vertices = !matches!(self.stage, Fragment | Compute);
        let distance =
            |kind| (position < limits::CLIP_CULL_DISTANCES).then(|| Varying::nth(kind, position));
        let location = match (built_in, self.stage, position) {
            (BuiltIn::Position, _, 0..4) if has_vertices => Location::Position,
            (BuiltIn::PointSize, _, 0) if has_vertices => Location::PointSize,
            (BuiltIn::Layer, _, 0) if has_vertices => Location::Layer,
            (BuiltIn::ViewportIndex, _, 0) if has_vertices => Location::ViewportIndex,
            (BuiltIn::PrimitiveShadingRateKHR, _, 0) if has_vertices => Location::ShadingRate,
            (BuiltIn::ClipDistance, ..) if has_vertices => {
                return Ok(distance(Location::ClipDistance));
            }
            (BuiltIn::CullDistance, ..) if has_vertices => {
                return Ok(distance(Location::CullDistance));
            }
            (BuiltIn::TessLevelOuter, TessControl | TessEvaluation, 0..4) => Location::OuterLevel,
            (BuiltIn::TessLevelInner, TessControl | TessEvaluation, 0..2) => Location::InnerLevel,
            (BuiltIn::PrimitiveId, Geometry, 0) => Location::PrimitiveId,
            (BuiltIn::FragDepth, Fragment, 0) => Location::Depth,
            (BuiltIn::FragStencilRefEXT, Fragment, 0) => Location::Stencil,
            (BuiltIn::SampleMask, Fragment, 0) => Location::SampleMask,
            (BuiltIn::SampleMask, Fragment, _) => return Ok(None),
            (_, stage, _) => {
                return Err(unsupported!(
                    "built-in output {built_in:?} of this type in a {stage:?} shader"
                ));
            }
        };
        Ok(Some(Varying { location, component: position as u8 }))
    }

    fn workgroup_size(&self) -> [u32; 3] {
        self.code.shader().info.workgroup_size
    }

    fn forms_quads(&self) -> bool {
        self.reflection.derivative_group == Some(DerivativeGroup::Quads)
    }

    fn local_id(&self, axis: usize) -> Int<'b> {
        let size = self.workgroup_size().map(u64::from);
        if size[axis] == 1 {
            return self.code.u32(0);
        }
        if !self.forms_quads() {
            return self.code.system(SystemValue::LocalInvocationId, axis as u8);
        }
        // Four lanes in a row are a square of two by two.
        let lane = self.code.system(SystemValue::LocalInvocationIndex, 0);
        let (quad, quads_across) = (lane >> 2, size[0] / 2);
        let row = || (quad.udiv(quads_across) << 1) | (lane >> 1) & 1;
        match axis {
            0 => (quad.urem(quads_across) << 1) | lane & 1,
            1 => row().urem(size[1]),
            _ => row().udiv(size[1]),
        }
    }

    fn local_index(&self) -> Int<'b> {
        if !self.forms_quads() {
            return self.code.system(SystemValue::LocalInvocationIndex, 0);
        }
        let [width, height, _] = self.workgroup_size().map(u64::from);
        (self.local_id(2) * height + self.local_id(1)) * width + self.local_id(0)
    }

    pub(super) fn lane(&self) -> Int<'b> {
        self.code.system(SystemValue::SubgroupInvocation, 0)
    }

    /// A dword of the pattern moved to this lane, or of its complement.
    fn lane_mask(&self, pattern: u64, complement: bool, dword: u32) -> Int<'b> {
        if dword >= self.options.subgroup_size.div_ceil(32) {
            return self.code.u32(0);
        }
        let mask = self
            .code
            .int(self.code.constant(nir::Type::B64, pattern))
            .shifted(Op::Shl, self.lane());
        (if complement { !mask } else { mask }).halves()[dword as usize]
    }
}
