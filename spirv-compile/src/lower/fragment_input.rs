//! Barycentrics and interpolation.

use nir::{
    Barycentric, Builder, Code, Data, Inst, Location, Numeric, Op, Rebuilder, SamplePoint,
    SystemValue, Type, Value, Varying,
};

use super::arguments::{Argument, PixelInput};
use super::{Lowering, convert, intern, numeric};
use crate::{Interpolant, Primitive, UserData, link};

type Pair = [Value; 2];

#[derive(Default)]
pub(super) struct Interpolation {
    /// In the order of their slots.
    pub interpolants: Vec<Interpolant>,
    /// How `i` and `j` change along x and along y: linear, and then perspective.
    slopes: [Option<[Pair; 2]>; 2],
}

impl Lowering<'_> {
    /// Takes the derivatives that offsets need, at the start, where whole quads are sure to run.
    pub(super) fn prepare_interpolation(&mut self, b: &mut Builder) {
        for perspective in [false, true] {
            let is_moved = |&(used, names_sample): &(Barycentric, bool)| {
                used.perspective == perspective && (names_sample || used.at == SamplePoint::Offset)
            };
            if self.usage.barycentrics.iter().any(is_moved) {
                let center = self.hardware_pair(b, perspective, SamplePoint::Center);
                let slopes = [Op::DdxFine, Op::DdyFine].map(|op| center.map(|c| b.op(op, &[c])));
                self.interpolation.slopes[usize::from(perspective)] = Some(slopes);
            }
        }
    }

    /// Gfx10.3 wants the interpolants of a mesh shader's primitive after those of its vertices. Two
    /// built-ins are of either kind, as the stage before turns out, and so go between.
    pub(super) fn order_interpolants(&mut self) {
        if !self.target().has_mesh_shaders || self.target().has_attribute_ring {
            return;
        }
        let per_primitive = self.context.last.reflection.per_primitive;
        let rank = |&(input, _): &(Varying, Op)| match input.location {
            Location::PrimitiveId | Location::ViewportIndex => 1,
            _ => 2 * u8::from(link::is_among(per_primitive, input)),
        };
        if link::reads(self.old).any(|read| rank(&read) != 0) {
            let mut reads = Vec::from_iter(link::reads(self.old));
            reads.sort_by_key(rank);
            reads.into_iter().for_each(|(input, op)| _ = self.slot(input, op));
        }
    }

    pub(super) fn barycentric(&mut self, r: &mut Rebuilder, value: Value) -> Value {
        let Barycentric { perspective, at } = self.old[value].data.barycentric();
        let args = [r.arg(value, 0), r.arg(value, 1)];
        let state = self.context.state;
        let pair = match at {
            SamplePoint::Offset => {
                let offset = args.map(|offset| convert(r, offset, Type::B32, Numeric::Float));
                self.moved_pair(r, perspective, offset)
            }
            _ if state.samples == 1 => self.hardware_pair(r, perspective, SamplePoint::Center),
            SamplePoint::Sample if args[0] != Value::NONE => {
                let offset = self.sample_offset(r, args[0]);
                self.moved_pair(r, perspective, offset)
            }
            // The sample lies in the primitive, so it serves as the centroid too.
            _ if self.runs_per_sample() => self.hardware_pair(r, perspective, SamplePoint::Sample),
            SamplePoint::Centroid => self.centroid_pair(r, perspective),
            _ => self.hardware_pair(r, perspective, at),
        };
        r.vector(&pair)
    }

    fn hardware_pair(&mut self, b: &mut Builder, perspective: bool, at: SamplePoint) -> Pair {
        let input = match (perspective, at) {
            (true, SamplePoint::Sample) => PixelInput::PerspectiveSample,
            (true, SamplePoint::Centroid) => PixelInput::PerspectiveCentroid,
            (true, _) => PixelInput::PerspectiveCenter,
            (false, SamplePoint::Sample) => PixelInput::LinearSample,
            (false, SamplePoint::Centroid) => PixelInput::LinearCentroid,
            (false, _) => PixelInput::LinearCenter,
        };
        [0, 1].map(|part| self.arguments.read(b, Argument::Pixel(input, part)))
    }

    /// With the centre enabled too, the chip skips the centroid in a wave of fully covered pixels,
    /// and says so in the primitive mask's top bit.
    fn centroid_pair(&mut self, b: &mut Builder, perspective: bool) -> Pair {
        let centroid = self.hardware_pair(b, perspective, SamplePoint::Centroid);
        let may_enable_center = |&(used, _): &(Barycentric, bool)| {
            used.perspective == perspective && used.at != SamplePoint::Centroid
        };
        if !self.usage.barycentrics.iter().any(may_enable_center) {
            return centroid;
        }
        let center = self.hardware_pair(b, perspective, SamplePoint::Center);
        let mask = self.arguments.read(b, Argument::PrimitiveMask);
        let skipped = b.op_imm(Op::SLt, mask, 0);
        [0, 1].map(|part| b.select(skipped, center[part], centroid[part]))
    }

    fn moved_pair(&mut self, b: &mut Builder, perspective: bool, offset: Pair) -> Pair {
        let slopes =
            self.interpolation.slopes[usize::from(perspective)].expect("taken at the start");
        let center = self.hardware_pair(b, perspective, SamplePoint::Center);
        let code = Code::new(b);
        [0, 1].map(|part| {
            let step = |axis: usize| code.float(slopes[axis][part]) * code.float(offset[axis]);
            (code.float(center[part]) + step(0) + step(1)).value
        })
    }

    pub(super) fn interpolated_input(&mut self, r: &mut Rebuilder, value: Value) -> Value {
        let inst = &self.old[value];
        let pair = r.arg(value, 0);
        let Some(slot) = self.slot(inst.data.varying(), inst.op) else { return r.undef(inst.ty) };
        let args = [
            r.extract(pair, 0),
            r.extract(pair, 1),
            self.arguments.read(r, Argument::PrimitiveMask),
        ];
        let interpolated = r.push(Inst::new(Op::Interpolate, Type::B32, slot), &args);
        convert(r, interpolated, inst.ty, Numeric::Float)
    }

    pub(super) fn flat_input(&mut self, b: &mut Builder, input: Varying, ty: Type) -> Value {
        if input.location == Location::Layer {
            return self.layer(b);
        }
        let Some(slot) = self.slot(input, Op::Input) else { return b.undef(ty) };
        let mask = self.arguments.read(b, Argument::PrimitiveMask);
        let value = b.push(Inst::new(Op::InterpolateFlat, Type::B32, slot), &[mask]);
        convert(b, value, ty, numeric(&self.context.last.reflection.inputs, input))
    }

    pub(super) fn per_vertex_input(&mut self, r: &mut Rebuilder, value: Value) -> Value {
        let (inst, input) = (&self.old[value], self.old[value].data.varying());
        let Some(slot) = self.slot(input, inst.op) else { return r.undef(inst.ty) };
        let args = [r.arg(value, 0), self.arguments.read(r, Argument::PrimitiveMask)];
        let read = r.push(Inst::new(Op::InterpolateVertex, Type::B32, slot), &args);
        convert(r, read, inst.ty, numeric(&self.context.last.reflection.inputs, input))
    }

    /// The chip turns a triangle as it likes, and says where the API's first vertex went.
    pub(super) fn vertex_weight(&mut self, r: &mut Rebuilder, value: Value) -> Value {
        let (vertex, pair) = (self.old[value].data.index() as usize, r.arg(value, 0));
        let code = Code::new(&mut **r);
        let [i, j] = [0, 1].map(|part| code.float(code.extract(pair, part)));
        let (first, zero) = ((i + j).short_of(1.0), code.f32(0.0));
        let corners = code.int(self.corners(&mut code.builder()));
        let largest = self.context.primitive();
        let mut weight = |primitive| match primitive {
            Primitive::Point => [code.f32(1.0), zero, zero][vertex],
            Primitive::Line => [first, i + j, zero][vertex],
            Primitive::Triangle => {
                let lane = self.system(&mut code.builder(), SystemValue::SubgroupInvocation, 0);
                let by_quad = self.arguments.read(&mut code.builder(), Argument::ProvokingVertices);
                let quad = code.int(lane) >> 2;
                let (turns, weights) = (code.int(by_quad).bit_field(quad << 1, 2), [first, i, j]);
                (1..3).fold(weights[vertex], |other, turn| {
                    other.unless(turns.eq(turn as u64), weights[(vertex + turn) % 3])
                })
            }
        };
        let most = weight(largest);
        if code.known(corners.value).is_some() {
            return most.value;
        }
        let (point, line) = (weight(Primitive::Point), weight(Primitive::Line));
        most.unless(corners.eq(2), line).unless(corners.eq(1), point).value
    }

    /// Gives an input an interpolant for the operation that reads it, or finds the one that it has.
    fn slot(&mut self, input: Varying, read: Op) -> Option<Data> {
        let (varying, component) = self.context.linkage.place(input)?;
        let interpolant = Interpolant {
            varying,
            flat: read != Op::InterpolatedInput,
            per_vertex: read == Op::VertexInput,
        };
        let slot = intern(&mut self.interpolation.interpolants, interpolant);
        Some(Data::Varying(Varying { location: Location::Generic(slot as u8), component }))
    }

    /// How far a sample lies from the pixel's centre.
    fn sample_offset(&mut self, b: &mut Builder, sample: Value) -> Pair {
        let state = self.context.state;
        let given = state
            .dynamic
            .sample_locations
            .then(|| self.arguments.user(b, UserData::SampleLocations));
        let code = Code::new(b);
        let shift = code.int(sample) << 2;
        [0, 1].map(|axis| {
            let standard = || {
                amdgpu::samples::packed(amdgpu::samples::standard_locations(state.samples))[axis]
            };
            let packed =
                given.map_or_else(|| code.u32(standard()), |it| code.int(it).halves()[axis]);
            let sixteenths = packed.bit_field(shift, 4).to_f32(false);
            (sixteenths * (1.0 / 16.0) + -0.5).value
        })
    }
}
