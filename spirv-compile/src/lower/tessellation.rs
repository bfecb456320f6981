//! The hull shader, and the inputs of evaluation. [`HullPlan`] has their layout.
//!
//! A control shader's store goes straight to each place that needs it: the off-chip ring, the ring of
//! levels, and LDS if it is read back. All its invocations are in one wave, whose accesses to one
//! address stay in order.

use nir::{
    Access, Builder, Code, Location, Op, Rebuilder, Storage, SystemValue, Type, Value, Varying,
};

use super::arguments::{Argument, VertexId};
use super::place::Place;
use super::workgroup::{Lanes, close_if, declare_workgroup, meet, only_if};
use super::{Holder, Lowering, bit_field};
use crate::link::Components;
use crate::parts::{Assembly, inner_levels};
use crate::plan::{HullPlan, reads_own_vertex};
use crate::{Domain, HardwareStage, HullInterface, UserData};

/// In [`Argument::ControlIds`], as a shift and a width.
const PATCH_IN_GROUP: (u32, u32) = (0, 8);
const CONTROL_POINT: (u32, u32) = (8, 5);
/// Than inner ones, in every domain.
const MORE_OUTER_LEVELS: u32 = 2;

impl<'a> Lowering<'a> {
    fn hull(&self) -> &'a HullPlan {
        self.context.plan.hull.as_ref().expect("a tessellation stage has a plan")
    }

    pub(super) fn hull_shader(&mut self, r: &mut Rebuilder) -> HullInterface {
        let plan = self.hull();
        declare_workgroup(r, self.target().wave_size, plan.lds_bytes());
        // A wave alone in its workgroup has control lanes, so Vega10 does not misplace its vertex ids.
        if self.context.before.is_some() {
            self.open_for(r, Lanes::Vertices);
            let lane = self.lane(r);
            let own = Place::in_lds(r, 0).element(r, lane, plan.input_stride());
            self.first_part(r, &plan.inputs, own);
            if !plan.keeps_own_vertex {
                close_if(r);
            }
            if plan.input_stride() != 0 {
                meet(r, Storage::SHARED);
            }
        }
        if !plan.keeps_own_vertex {
            self.open_for(r, Lanes::Primitives);
        }
        self.last_part(r);
        self.clear_unwritten_levels(r);
        close_if(r);
        HullInterface {
            last_input: 0,
            patches: plan.patches,
            input_lanes: plan.input_lanes,
            tessellation: plan.tessellation,
        }
    }

    fn input_vertices(&mut self, b: &mut Builder) -> Value {
        self.assembly(b, self.hull().known.input_vertices, Assembly::INPUT_VERTICES)
    }

    fn output_vertices(&mut self, b: &mut Builder) -> Value {
        self.assembly(b, self.hull().known.output_vertices, Assembly::OUTPUT_VERTICES)
    }

    /// Their number tells the domains apart.
    fn inner_levels(&mut self, b: &mut Builder) -> Value {
        self.assembly(b, self.hull().known.domain.map(inner_levels), Assembly::INNER_LEVELS)
    }

    pub(super) fn tessellation_system(
        &mut self,
        b: &mut Builder,
        system: SystemValue,
        component: u8,
    ) -> Value {
        let tessellation = self.hull().tessellation;
        let is_control = self.context.hardware_stage == HardwareStage::Hull;
        match (system, component) {
            (SystemValue::PatchVertices, _) if is_control => self.input_vertices(b),
            (SystemValue::PatchVertices, _) => self.output_vertices(b),
            (SystemValue::PrimitiveId, _) if is_control => {
                self.arguments.read(b, Argument::PrimitiveId)
            }
            (SystemValue::PrimitiveId, _) => {
                self.arguments.read(b, Argument::Vertex(VertexId::Primitive))
            }
            (SystemValue::InvocationId, _) if tessellation.output_vertices == 1 => b.u32(0),
            (SystemValue::InvocationId, _) => self.control_id(b, CONTROL_POINT),
            (_, 0) => self.arguments.read(b, Argument::Vertex(VertexId::U)),
            (_, 1) => self.arguments.read(b, Argument::Vertex(VertexId::V)),
            _ if self.hull().known.domain.is_some_and(|it| it != Domain::Triangles) => b.u32(0),
            _ => {
                let [u, v] = [0, 1].map(|axis| self.tessellation_system(b, system, axis));
                let inner = self.inner_levels(b);
                let code = Code::new(b);
                let is_triangle = code.int(inner).eq(u64::from(inner_levels(Domain::Triangles)));
                code.f32(0.0).unless(is_triangle, code.float(v).short_of(1.0) - code.float(u)).value
            }
        }
    }

    fn control_id(&mut self, b: &mut Builder, (shift, width): (u32, u32)) -> Value {
        let ids = self.arguments.read(b, Argument::ControlIds);
        bit_field(b, ids, shift, width)
    }

    pub(super) fn control_input(&mut self, r: &mut Rebuilder, input: Value) -> Value {
        let (plan, ty) = (self.hull(), self.old[input].ty);
        if plan.keeps_own_vertex && reads_own_vertex(self.old, input) {
            let offset = self.old.constant(self.old.args(input)[1]).unwrap_or(0);
            let own = self.passed.get(&self.old[input].data.varying().plus(offset as u32));
            return own.copied().map_or(r.constant(ty, 0), |value| r.resize(value, ty));
        }
        let place = self.in_record(r, input, (Holder::Inputs, &plan.inputs), |this, r| {
            let (vertices, stride) = (this.input_vertices(r), plan.input_stride());
            let index = this.control_id(r, PATCH_IN_GROUP);
            let patch = Place::in_lds(r, 0).row(r, index, vertices, stride);
            this.in_patch(r, input, patch, (vertices, stride))
        });
        self.load_component(r, input, place)
    }

    pub(super) fn evaluation_input(&mut self, r: &mut Rebuilder, input: Value) -> Value {
        let place =
            self.in_record(r, input, (Holder::PatchRing, &self.hull().evaluated), |this, r| {
                let index = this.arguments.read(r, Argument::Vertex(VertexId::PatchInGroup));
                r.assume_at_most(index, u8::MAX.into());
                this.in_patch_ring(r, input, index, Access::READ_ONLY)
            });
        self.load_component(r, input, place)
    }

    pub(super) fn load_output(&mut self, r: &mut Rebuilder, output: Value) -> Value {
        let place = self.in_read_back(r, output);
        self.load_component(r, output, place)
    }

    pub(super) fn store_output(&mut self, r: &mut Rebuilder, output: Value) {
        let (value, read_back) = (r.arg(output, 2), self.in_read_back(r, output));
        let evaluated =
            self.in_record(r, output, (Holder::PatchRing, &self.hull().evaluated), |this, r| {
                let index = this.control_id(r, PATCH_IN_GROUP);
                this.in_patch_ring(r, output, index, Access::empty())
            });
        [read_back, evaluated].into_iter().flatten().for_each(|place| place.store(r, value));
        let varying = self.old[output].data.varying();
        if varying.is_level() {
            let offset = r.arg(output, 1);
            let index = r.op_imm(Op::IAdd, offset, varying.component.into());
            self.store_level(r, varying.location, index, value);
        }
    }

    fn in_patch_ring(
        &mut self,
        r: &mut Rebuilder,
        access: Value,
        index: Value,
        usage: Access,
    ) -> Place {
        let plan = self.hull();
        let (ring, group) = (
            self.arguments.user(r, UserData::PatchRing),
            self.arguments.read(r, Argument::PatchRingOffset),
        );
        let (ring, record) = (Place::in_ring(ring, group, usage), &plan.evaluated);
        let (vertices, stride) = (self.output_vertices(r), record.vertex_bytes());
        let patch = match plan.known.output_vertices {
            Some(_) => ring.element(r, index, plan.ring_stride()),
            None => ring.row(r, index, vertices, stride).element(r, index, record.patch_bytes()),
        };
        self.in_patch(r, access, patch, (vertices, stride))
    }

    fn in_read_back(&mut self, r: &mut Rebuilder, access: Value) -> Option<Place> {
        let plan = self.hull();
        self.in_record(r, access, (Holder::ReadBack, &plan.read_back), |this, r| {
            let ([vertex_stride, patch_stride], index) =
                (plan.read_back_strides(), this.control_id(r, PATCH_IN_GROUP));
            let patch = Place::in_lds(r, plan.read_back_start()).element(r, index, patch_stride);
            let vertices = r.u32(plan.tessellation.output_vertices);
            this.in_patch(r, access, patch, (vertices, vertex_stride))
        })
    }

    /// The vertex of an access, or what is the patch's own, in a patch of this many vertices, this far apart.
    fn in_patch(
        &self,
        r: &mut Rebuilder,
        access: Value,
        patch: Place,
        (vertices, stride): (Value, u32),
    ) -> Place {
        match r.arg(access, 0).present() {
            None => patch.element(r, vertices, stride),
            // An array of vertices may be declared longer than the patch.
            Some(vertex) => {
                let is_own = self.old[self.old.args(access)[0]].data
                    == nir::Data::System(SystemValue::InvocationId, 0);
                let most = self.hull().tessellation.output_vertices.into();
                let is_inside =
                    is_own && r.shader().constant(vertices).is_some_and(|it| it >= most);
                let last = r.op_imm(Op::ISub, vertices, 1);
                let vertex = if is_inside { vertex } else { r.op(Op::UMin, &[vertex, last]) };
                patch.element(r, vertex, stride)
            }
        }
    }

    /// The tessellator takes a patch's outer levels and then its inner ones, as many as its domain has.
    fn store_level(&mut self, b: &mut Builder, location: Location, index: Value, value: Value) {
        let inner = self.inner_levels(b);
        let outer = b.op_imm(Op::IAdd, inner, MORE_OUTER_LEVELS.into());
        let (ring, group) = (
            self.arguments.user(b, UserData::LevelRing),
            self.arguments.read(b, Argument::LevelRingOffset),
        );
        let patch = self.control_id(b, PATCH_IN_GROUP);
        let all = b.op(Op::IAdd, &[outer, inner]);
        let levels = Place::in_ring(ring, group, Access::SYSTEM_COHERENT).row(b, patch, all, 4);
        let (first, count) =
            if location == Location::OuterLevel { (b.u32(0), outer) } else { (outer, inner) };
        let exists = b.op(Op::ULt, &[index, count]);
        only_if(b, exists, |b| {
            // Those of isolines are the other way round.
            let is_reversed = b.op_imm(Op::IEq, inner, inner_levels(Domain::Isolines).into());
            let flipped = b.resize(is_reversed, Type::B32);
            let index = b.op(Op::Xor, &[index, flipped]);
            levels.element(b, first, 4).element(b, index, 4).store(b, value);
        });
    }

    /// Their values are undefined, and RADV gives zero.
    fn clear_unwritten_levels(&mut self, b: &mut Builder) {
        let written = Components::reached(self.old, |value| self.old[value].op == Op::StoreOutput);
        let inner = inner_levels(self.hull().tessellation.domain);
        let counts = [inner + MORE_OUTER_LEVELS, inner];
        for (location, count) in
            [Location::OuterLevel, Location::InnerLevel].into_iter().zip(counts)
        {
            for index in (0..count).filter(|&it| !written.has(Varying::new(location, it as u8))) {
                let (index, zero) = (b.u32(index), b.constant(Type::B32, 0));
                self.store_level(b, location, index, zero);
            }
        }
    }
}
