//! Image addresses, as the texture unit takes them.

use amdgpu::Target;
use nir::image_arg::{
    self, BIAS, COMPARAND, COORDINATES, DATA, DDX, DDY, IMAGE, LOD, MIN_LOD, OFFSET, REFERENCE,
};
use nir::{
    AtomicOp, Builder, Code, Data, Dim, Image, Inst, Numeric, Op, Rebuilder, SystemValue, Type,
    Value,
};
use smallvec::SmallVec;

use super::atomics::{compare_and_swap, float_operation};
use super::image_query::size;
use super::{Lowering, convert, cube, gather};

pub(super) type Components = SmallVec<[Value; 4]>;

/// Each component of a texel offset has six bits, in a byte of its own.
const OFFSET_MASK: u64 = 0x3f;

/// The arguments that have several components, taken apart. What is absent is empty.
pub(super) struct Address {
    pub coordinates: Components,
    pub layer: Option<Value>,
    pub gradients: [Components; 2],
    offset: Components,
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, r: &mut Rebuilder, value: Value) -> Value {
        let inst = self.old[value];
        if inst.op == Op::ImageSample
            && !self.context.layout.converting_samplers.is_empty()
            && let Some(converted) = self.converted_sample(r, value)
        {
            return converted;
        }
        let args = r.args(value);
        self.image_with(r, value, inst, &args)
    }

    /// `inst` and `given` stand for the old `value` and its arguments.
    pub(super) fn image_with(
        &mut self,
        r: &mut Rebuilder,
        value: Value,
        mut inst: Inst,
        given: &[Value],
    ) -> Value {
        let target = self.target();
        let mut image = inst.data.image();
        let mut args = [Value::NONE; image_arg::COUNT];
        args.copy_from_slice(given);

        let samples = matches!(inst.op, Op::ImageSample | Op::ImageGather | Op::ImageLod);
        let mut address = Address::split(r, &args, &image);
        let is_point = (inst.op == Op::ImageLod).then(|| has_no_extent(r, &address.coordinates));
        if inst.op == Op::ImageLod {
            // No level depends on the layer, and the query has none.
            (address.layer, image.arrayed) = (None, false);
        }
        if samples {
            address.for_sampler(r, args[IMAGE], &mut image, target);
            for slot in [LOD, BIAS, REFERENCE, MIN_LOD] {
                args[slot] = args[slot].present().map_or(Value::NONE, |value| widen(r, value));
            }
        } else {
            self.address_texel(r, &mut address, &mut image);
        }
        address.join(r, &mut args);

        inst.data = Data::Image(image);
        let float_atomic = float_operation(image.atomic).filter(|_| inst.op == Op::ImageAtomic);
        // Gfx8 has no registers of two 16-bit channels, so the shader converts them.
        let ty = inst.ty;
        if !target.has_d16 && ty.bits == 16 {
            inst.ty.bits = 32;
        }
        if !target.has_d16 && r.ty(args[DATA]).bits == 16 {
            args[DATA] = convert_all(r, args[DATA], Type::B32, image.numeric);
        }
        let result = self.with_uniform_descriptors(r, value, &args, |b, args| match float_atomic {
            Some(op) => float_atomic_loop(b, op, inst, args),
            None if inst.op == Op::ImageGather => gather::emit(b, inst, args, target),
            None => b.push(inst, args),
        });
        let result = is_point.map_or(result, |is_point| with_least_lod(r, result, is_point));
        if inst.ty == ty { result } else { convert_all(r, result, ty.component(), image.numeric) }
    }

    /// For loads, stores and atomics, whose coordinates are integers.
    fn address_texel(&mut self, b: &mut Builder, address: &mut Address, image: &mut Image) {
        for (coordinate, offset) in address.coordinates.iter_mut().zip(address.offset.drain(..)) {
            *coordinate = b.op(Op::IAdd, &[*coordinate, offset]);
        }
        match image.dim {
            // Gfx9 lays 1D images out as 2D ones.
            Dim::D1 if self.target().stores_1d_as_2d => address.coordinates.push(b.u32(0)),
            // Its faces are the layers of an array.
            Dim::Cube => image.arrayed = true,
            Dim::Subpass => {
                for (axis, coordinate) in (0..).zip(&mut address.coordinates) {
                    let position = self.system(b, SystemValue::FragCoord, axis);
                    let pixel = b.typed(Op::FToU, Type::B32, &[position]);
                    *coordinate = b.op(Op::IAdd, &[pixel, *coordinate]);
                }
                (address.layer, image.arrayed) = (Some(self.layer(b)), true);
            }
            Dim::D1 | Dim::D2 | Dim::D3 | Dim::Buffer => return,
        }
        image.dim = Dim::D2;
    }
}

impl Address {
    fn split(b: &mut Builder, args: &[Value], image: &Image) -> Self {
        let mut components = |slot: usize| -> Components {
            let count = if args[slot] == Value::NONE { 0 } else { b.ty(args[slot]).count };
            (0..count).map(|index| b.extract(args[slot], index.into())).collect()
        };
        let mut coordinates = components(COORDINATES);
        let layer = if image.arrayed { coordinates.pop() } else { None };
        Self {
            coordinates,
            layer,
            gradients: [DDX, DDY].map(&mut components),
            offset: components(OFFSET),
        }
    }

    fn for_sampler(
        &mut self,
        b: &mut Builder,
        descriptor: Value,
        image: &mut Image,
        target: &Target,
    ) {
        let gradients = self.gradients.iter_mut().flatten();
        for value in self.coordinates.iter_mut().chain(&mut self.layer).chain(gradients) {
            *value = widen(b, *value);
        }
        // Every chip truncates the layer, where Vulkan rounds it.
        self.layer = self.layer.map(|layer| round_layer(b, layer));
        match image.dim {
            Dim::D1 if target.stores_1d_as_2d => {
                image.dim = Dim::D2;
                self.coordinates.push(b.float(Type::B32, 0.5));
                for gradient in self.gradients.iter_mut().filter(|gradient| !gradient.is_empty()) {
                    gradient.push(b.float(Type::B32, 0.0));
                }
            }
            Dim::Cube => {
                // Gfx8 clamps the sum of layer and face, so past either end it picks the wrong
                // face.
                if let Some(layer) = self.layer.as_mut().filter(|_| target.clamps_cube_slices) {
                    let cubes = size(b, descriptor, Value::NONE, *image, target.generation)[2];
                    let code = Code::new(&mut *b);
                    let last = (code.int(cubes) - 1).to_f32(false);
                    *layer = code.float(*layer).max(0.0).min(last).value;
                }
                cube::project(b, self)
            }
            _ => {}
        }
    }

    fn join(mut self, b: &mut Builder, args: &mut [Value]) {
        self.coordinates.extend(self.layer);
        args[COORDINATES] = b.vector(&self.coordinates);
        for (slot, gradient) in [DDX, DDY].into_iter().zip(&self.gradients) {
            args[slot] = if gradient.is_empty() { Value::NONE } else { b.vector(gradient) };
        }
        let code = Code::new(b);
        let packed = (0..).zip(self.offset).fold(code.u32(0), |packed, (byte, offset)| {
            packed | (code.int(offset) & OFFSET_MASK) << (8 * byte)
        });
        args[OFFSET] = if code.known(packed.value) == Some(0) { Value::NONE } else { packed.value };
    }
}

/// Whether the coordinates do not change across the quad.
fn has_no_extent(b: &mut Builder, coordinates: &[Value]) -> Value {
    let mut is_point = b.bool(true);
    for &coordinate in coordinates {
        for op in [Op::DdxCoarse, Op::DdyCoarse] {
            let args = [b.op(op, &[coordinate]), b.float(b.ty(coordinate), 0.0)];
            let is_still = b.op(Op::FEq, &args);
            is_point = b.op(Op::And, &[is_point, is_still]);
        }
    }
    is_point
}

/// A footprint with no extent lies below every level, but no chip's query says so.
fn with_least_lod(b: &mut Builder, query: Value, is_point: Value) -> Value {
    let [level, lod] = [0, 1].map(|component| b.extract(query, component));
    let least = b.float(b.ty(lod), f32::MIN.into());
    let lod = b.select(is_point, least, lod);
    b.vector(&[level, lod])
}

fn widen(b: &mut Builder, value: Value) -> Value {
    convert(b, value, Type::B32, Numeric::Float)
}

fn convert_all(b: &mut Builder, vector: Value, component: Type, numeric: Numeric) -> Value {
    let mut components = b.components(vector);
    components.iter_mut().for_each(|value| *value = convert(b, *value, component, numeric));
    b.vector(&components)
}

fn round_layer(b: &mut Builder, layer: Value) -> Value {
    match b.shader()[layer].op {
        Op::UToF | Op::SToF | Op::FFloor | Op::FCeil | Op::FTrunc | Op::FRoundEven => layer,
        _ => b.op(Op::FRoundEven, &[layer]),
    }
}

fn float_atomic_loop(b: &mut Builder, op: Op, inst: Inst, args: &[Value]) -> Value {
    let swap = Image { atomic: AtomicOp::CompareExchange, ..inst.data.image() };
    compare_and_swap(b, op, args[DATA], |b, new, expected| {
        let mut args = args.to_vec();
        (args[DATA], args[COMPARAND]) = (new, expected);
        b.push(Inst::new(inst.op, inst.ty, Data::Image(swap)), &args)
    })
}
