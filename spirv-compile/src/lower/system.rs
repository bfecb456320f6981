//! Built-in values, from the registers that the hardware fills.

use nir::{Builder, Code, Op, SystemValue, Type, Value};

use super::arguments::{Argument, PixelInput, VertexId};
use super::{Lowering, bit_field};
use crate::{Stage, UserData};

/// In the ancillary VGPR, as a shift and a width.
const SAMPLE_ID: (u32, u32) = (8, 4);
/// Each is 1 where a fragment has two pixels along that axis.
const RATE_X: (u32, u32) = (2, 2);
const RATE_Y: (u32, u32) = (4, 2);
const LAYER: (u32, u32) = (16, 11);
const LOCAL_ID_BITS: u32 = 10;

impl Lowering<'_> {
    /// Some gfx10 chips misplace the depth of a fragment that is two pixels wide. It is mended at
    /// the start, where whole quads are sure to run.
    pub(super) fn mend_coarse_depth(&mut self, b: &mut Builder) {
        let may_be_coarse =
            self.context.state.coarse_shading || self.usage.reads(SystemValue::ShadingRate);
        if self.usage.reads_depth && may_be_coarse && self.target().misplaces_coarse_depth {
            let given = self.arguments.pixel(b, PixelInput::Z);
            let args = [b.op(Op::DdxFine, &[given]), b.float(Type::B32, 1.0 / 16.0), given];
            let (moved, rate) = (b.op(Op::Fma, &args), self.ancillary(b, RATE_X));
            let is_wide = b.op_imm(Op::IEq, rate, 1);
            self.mended_depth = Some(b.select(is_wide, moved, given));
        }
    }

    pub(super) fn system(&mut self, b: &mut Builder, system: SystemValue, component: u8) -> Value {
        use SystemValue::*;
        let (info, state) = (&self.old.info, self.context.state);
        match system {
            LocalInvocationId | LocalInvocationIndex | WorkgroupId | SubgroupId
                if self.stage == Stage::Mesh =>
            {
                self.mesh_system(b, system, component)
            }
            NumWorkgroups if self.stage != Stage::Compute => {
                self.arguments.user(b, UserData::GridSize(component))
            }
            TaskPayload => self.payload_address(b, component),
            LaunchId | LaunchSize | BindingTables | RayPipeline | CallHeader | OwnAddress
            | Frame | Site => self.ray_system(b, system, component),
            VertexIndex => self.based(b, VertexId::Index, UserData::BaseVertex),
            InstanceIndex => self.based(b, VertexId::Instance, UserData::BaseInstance),
            BaseVertex => self.arguments.user(b, UserData::BaseVertex),
            BaseInstance => self.arguments.user(b, UserData::BaseInstance),
            DrawIndex => self.arguments.user(b, UserData::DrawIndex),
            ViewIndex if state.multiview => self.arguments.user(b, UserData::ViewIndex),
            ViewIndex => b.u32(0),
            PrimitiveId | InvocationId if self.stage == Stage::Geometry => {
                self.geometry_system(b, system)
            }
            PrimitiveId | InvocationId | PatchVertices | TessCoord => {
                self.tessellation_system(b, system, component)
            }

            FragCoord if let (2, Some(depth)) = (component, self.mended_depth) => depth,
            FragCoord => {
                let inputs = [PixelInput::X, PixelInput::Y, PixelInput::Z, PixelInput::W];
                let value = self.arguments.pixel(b, inputs[usize::from(component)]);
                if component == 3 { b.op(Op::FRcp, &[value]) } else { value }
            }
            FrontFacing => {
                let args = [b.float(Type::B32, 0.0), self.arguments.pixel(b, PixelInput::Face)];
                b.op(Op::FLt, &args)
            }
            SampleId if state.samples == 1 => b.u32(0),
            SampleId => self.ancillary(b, SAMPLE_ID),
            SamplePosition => {
                let position = self.system(b, FragCoord, component);
                b.op(Op::FFract, &[position])
            }
            ShadingRate => {
                let [x, y] = [RATE_X, RATE_Y].map(|field| self.ancillary(b, field));
                let code = Code::new(b);
                let flag = |rate, flag| code.u32(0).unless(code.int(rate).eq(1), flag);
                (flag(x, 4) | flag(y, 1)).value
            }
            SampleMask => {
                // The chip gives the whole pixel's coverage to each sample's invocation.
                let coverage = self.arguments.pixel(b, PixelInput::Coverage);
                if !self.runs_per_sample() {
                    return coverage;
                }
                let args = [b.u32(1), self.system(b, SampleId, 0)];
                let own = b.op(Op::Shl, &args);
                b.op(Op::And, &[coverage, own])
            }

            LocalInvocationId => self.local_id(b, component),
            LocalInvocationIndex => (0..3).rev().fold(b.u32(0), |index, axis| {
                let scaled =
                    b.op_imm(Op::IMul, index, info.workgroup_size[usize::from(axis)].into());
                let id = self.system(b, LocalInvocationId, axis);
                b.op(Op::IAdd, &[scaled, id])
            }),
            WorkgroupId if component > 0 && self.target().has_ids_in_trap_registers => {
                let both = self.arguments.read(b, Argument::WorkgroupId(1));
                bit_field(b, both, u16::BITS * u32::from(component - 1), u16::BITS)
            }
            WorkgroupId => self.arguments.read(b, Argument::WorkgroupId(component)),
            NumWorkgroups => {
                let counts = self.table_entry(b, UserData::NumWorkgroups, Type::vector(32, 3), 0);
                b.extract(counts, component.into())
            }
            SubgroupId if info.workgroup_invocations() <= info.subgroup_size => b.u32(0),
            SubgroupId => {
                let packed = self.arguments.read(b, Argument::WorkgroupInfo);
                let (shift, width) = self.target().wave_index_bits;
                bit_field(b, packed, shift, width)
            }
            // The back end finds the pattern of a shuffle only in a count of lanes.
            SubgroupInvocation
                if matches!(self.stage, Stage::Compute | Stage::Task)
                    && info.workgroup_size[1..] == [1, 1]
                    && !self.usage.shuffles =>
            {
                let id = self.system(b, LocalInvocationId, 0);
                b.op_imm(Op::And, id, (info.subgroup_size - 1).into())
            }
            SubgroupInvocation => {
                let every_lane = b.constant(Type::B64, u64::MAX);
                b.op(Op::CountBelow, &[every_lane])
            }
        }
    }

    pub(super) fn local_id(&mut self, b: &mut Builder, axis: u8) -> Value {
        let all_sizes = b.shader().info.workgroup_size;
        let (largest, later) =
            (all_sizes[usize::from(axis)].saturating_sub(1), &all_sizes[usize::from(axis) + 1..]);
        if largest == 0 {
            return b.u32(0);
        }
        if !self.target().packs_local_ids {
            let id = self.arguments.read(b, Argument::LocalId(axis));
            b.assume_at_most(id, largest.into());
            return id;
        }
        let packed = self.arguments.read(b, Argument::LocalId(0));
        let last =
            all_sizes.iter().rfold(0, |ids, size| ids << LOCAL_ID_BITS | size.saturating_sub(1));
        b.assume_at_most(packed, last.into());
        let shift = LOCAL_ID_BITS * u32::from(axis);
        match later.iter().any(|&size| size > 1) {
            true => bit_field(b, packed, shift, largest.ilog2() + 1),
            false => b.op_imm(Op::UShr, packed, shift.into()),
        }
    }

    /// The layer that a fragment is drawn to.
    pub(super) fn layer(&mut self, b: &mut Builder) -> Value {
        match self.context.state.multiview {
            true => self.arguments.user(b, UserData::ViewIndex),
            false => self.ancillary(b, LAYER),
        }
    }

    pub(super) fn runs_per_sample(&self) -> bool {
        let (state, modes) = (self.context.state, &self.context.last.reflection.fragment);
        state.samples > 1 && (state.sample_shading || modes.sample_shading)
    }

    fn ancillary(&mut self, b: &mut Builder, (shift, width): (u32, u32)) -> Value {
        let packed = self.arguments.pixel(b, PixelInput::Ancillary);
        bit_field(b, packed, shift, width)
    }

    fn based(&mut self, b: &mut Builder, id: VertexId, base: UserData) -> Value {
        let args = [self.arguments.user(b, base), self.arguments.read(b, Argument::Vertex(id))];
        b.op(Op::IAdd, &args)
    }
}
