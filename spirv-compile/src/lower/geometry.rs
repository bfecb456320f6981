//! What a geometry shader has with NGG and without: the stage before it, and its inputs.

use nir::{Builder, Code, Location, Op, Rebuilder, Storage, SystemValue, Type, Value};

use super::arguments::Argument;
use super::place::Place;
use super::workgroup::{Lanes, close_if, meet, only_if};
use super::{Holder, Lowering, bit_field};
use crate::plan::{GeometryPlan, StreamPlan};

/// Where corners are packed tightly, the invocation is above the first three.
const PACKED_INVOCATION: u32 = 27;
const INVOCATION_BITS: u32 = 5;

impl<'a> Lowering<'a> {
    pub(super) fn geometry(&self) -> &'a GeometryPlan {
        self.context.plan.geometry.as_ref().expect("a geometry shader has a plan")
    }

    /// Runs the stage before, on a thread for each vertex. All waves must meet afterwards.
    pub(super) fn shade_geometry_inputs(&mut self, r: &mut Rebuilder) {
        if self.context.before.is_some() {
            let plan = self.geometry();
            self.open_for(r, Lanes::Vertices);
            let thread = self.thread(r);
            let own = Place::in_lds(r, 0).element(r, thread, plan.input_stride());
            self.first_part(r, &plan.inputs, own);
            close_if(r);
        }
        meet(r, Storage::SHARED);
    }

    pub(super) fn geometry_system(&mut self, b: &mut Builder, system: SystemValue) -> Value {
        if system == SystemValue::PrimitiveId {
            return self.arguments.read(b, Argument::PrimitiveId);
        }
        let (argument, shift) = match self.target().packs_corners_tightly {
            true => (Argument::Corners(0), PACKED_INVOCATION),
            false => (Argument::Invocation, 0),
        };
        let word = self.arguments.read(b, argument);
        bit_field(b, word, shift, INVOCATION_BITS)
    }

    /// The thread that has one of the vertices of this lane's primitive.
    pub(super) fn corner(&mut self, b: &mut Builder, corner: u32) -> Value {
        let (in_word, step, width) =
            if self.target().packs_corners_tightly { (3, 9, 8) } else { (2, 16, 16) };
        let word = self.arguments.read(b, Argument::Corners((corner / in_word) as u8));
        bit_field(b, word, corner % in_word * step, width)
    }

    /// The same for one of `count` that may not be a constant.
    pub(super) fn any_corner(&mut self, b: &mut Builder, corner: Value, count: u32) -> Value {
        match b.shader().constant(corner) {
            Some(corner) => self.corner(b, (corner as u32).min(count - 1)),
            None => {
                let threads = Vec::from_iter((0..count).map(|corner| self.corner(b, corner)));
                Code::new(b).pick(corner, &threads)
            }
        }
    }

    pub(super) fn geometry_input(&mut self, r: &mut Rebuilder, input: Value) -> Value {
        let (plan, vertex) = (self.geometry(), r.arg(input, 0));
        let place = self.in_record(r, input, (Holder::Inputs, &plan.inputs), |this, r| {
            let thread = this.any_corner(r, vertex, plan.amplification.input_vertices);
            Place::in_lds(r, 0).element(r, thread, plan.input_stride())
        });
        self.load_component(r, input, place)
    }

    /// Writes the vertex that is being emitted. `place` gives where its bytes at an offset go.
    pub(super) fn store_emitted(
        &self,
        b: &mut Builder,
        stream: &StreamPlan,
        place: impl Fn(u32) -> Place,
    ) {
        for (varying, offset) in stream.stored.offsets() {
            let default =
                (varying.location == Location::PointSize).then(|| b.float(Type::B32, 1.0));
            if let Some(value) =
                self.wide_output(b, varying.location, varying.component).or(default)
            {
                place(offset).store(b, value);
            }
        }
    }

    /// Makes such a vertex the outputs.
    pub(super) fn load_emitted(
        &mut self,
        b: &mut Builder,
        stream: &StreamPlan,
        place: impl Fn(u32) -> Place,
    ) {
        self.outputs.clear();
        self.outputs.extend(
            stream.stored.offsets().map(|(it, offset)| (it, place(offset).load(b, Type::B32))),
        );
        self.outputs.extend(stream.constants.iter().map(|&(varying, bits)| (varying, b.u32(bits))));
    }

    pub(super) fn emit_vertex(&mut self, r: &mut Rebuilder, emit: Value) {
        let (stream, index) = (self.old[emit].data.index(), r.arg(emit, 0));
        if self.context.plan.uses_ngg {
            let strip_index = r.arg(emit, 1);
            self.emit_to_slot(r, stream, index, strip_index);
        } else {
            self.emit_to_ring(r, stream, index);
        }
        self.outputs.clear();
    }

    /// A vertex past those that the shader declares is dropped, as it would overwrite another's.
    pub(super) fn if_in_range(
        &mut self,
        b: &mut Builder,
        index: Value,
        emit: impl FnOnce(&mut Self, &mut Builder),
    ) {
        let fits =
            b.op_imm(Op::ULt, index, self.context.last.reflection.geometry.max_vertices.into());
        only_if(b, fits, |b| emit(self, b));
    }
}
