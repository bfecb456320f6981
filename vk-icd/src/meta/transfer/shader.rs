//! The one family of compute shaders behind every transfer of texels.
//!
//! An invocation makes one texel of a box, with all its samples. The descriptors' formats do any
//! conversion, so values pass through as bits unless the shader has to compute with them.

use rspirv::dr::Operand;
use rspirv::spirv::{
    BuiltIn, Capability, Dim, GlslStd450Op, ImageFormat, ImageOperands, Op, StorageClass, Word,
};

use crate::meta::InternalShader;
use crate::meta::builder::{BOOL, Builder, FLOAT, Scalar, Type, Value};

pub const GROUP_SIZE: [u32; 3] = [8, 8, 1];

const TARGET_BINDING: u32 = 0;
const SOURCE_BINDING: u32 = 1;
const SAMPLER_BINDING: u32 = 2;

// Where the push constants start: the box's size, and the arguments of the target and the source.
const EXTENT: u32 = 0;
const TARGET: u32 = 3;
const SOURCE: u32 = 6;

/// How texels are addressed. A buffer's arguments are its three strides, an image's its corner.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub enum Access {
    Buffer,
    Array,
    Volume,
    Multisampled(u32),
}

#[derive(Clone, Copy, Hash)]
pub enum Source {
    /// Its arguments are the value.
    Constant,
    /// Each sample of the target takes the same sample of the source.
    Texels(Access),
    /// The mean of so many samples.
    Mean(u32),
    /// The least or the greatest of them.
    Extreme { samples: u32, scalar: Scalar, is_least: bool },
    /// Its arguments are the first texel's coordinates, and then their steps.
    Filtered(Access),
}

#[derive(Hash)]
pub struct Transfer {
    pub source: Source,
    pub target: Access,
    pub encodes_srgb: bool,
}

impl InternalShader for Transfer {
    fn build(&self) -> Vec<u32> {
        let mut b = Builder::compute(GROUP_SIZE);
        for capability in [
            Capability::SampledBuffer,
            Capability::ImageBuffer,
            Capability::StorageImageMultisample,
            Capability::ImageMSArray,
            Capability::StorageImageWriteWithoutFormat,
        ] {
            b.module.capability(capability);
        }
        let id = b.input(BuiltIn::GlobalInvocationId, Type(Scalar::Uint, 3));
        let extent = arguments(&mut b, EXTENT, Type(Scalar::Uint, 3));
        let inside = b.op(Op::ULessThan, Type(Scalar::Bool, 3), &[id, extent]);
        let inside = b.op(Op::All, BOOL, &[inside]);
        b.only_if(inside, |b| {
            let mut values = self.read(b, id);
            if self.encodes_srgb {
                values = values.into_iter().map(|color| encode_srgb(b, color)).collect();
            }
            let target = Texels::declare(b, self.target, values[0].ty.0, TARGET_BINDING);
            let position = target.position(b, id, TARGET);
            for (sample, value) in (0..).zip(values) {
                let operands = target.operands(b, &[position, value], sample);
                b.emit(Op::ImageWrite, None, operands);
            }
        });
        b.finish()
    }
}

impl Transfer {
    /// A value for each sample of the target.
    fn read(&self, b: &mut Builder, id: Value) -> Vec<Value> {
        let samples = if let Access::Multisampled(samples) = self.target { samples } else { 1 };
        match self.source {
            Source::Constant => vec![arguments(b, SOURCE, Type(Scalar::Uint, 4)); samples as usize],
            Source::Texels(access) => {
                Texels::declare(b, access, Scalar::Uint, SOURCE_BINDING).fetch(b, id, samples)
            }
            Source::Mean(samples) => {
                let source = Texels::declare(
                    b,
                    Access::Multisampled(samples),
                    Scalar::Float,
                    SOURCE_BINDING,
                );
                let (values, share) = (source.fetch(b, id, samples), b.float(1.0 / samples as f32));
                let shares: Vec<_> =
                    values.into_iter().map(|v| b.binary(Op::VectorTimesScalar, v, share)).collect();
                Vec::from_iter(
                    shares.into_iter().reduce(|sum, share| b.binary(Op::FAdd, sum, share)),
                )
            }
            Source::Extreme { samples, scalar, is_least } => {
                let source =
                    Texels::declare(b, Access::Multisampled(samples), scalar, SOURCE_BINDING);
                let less =
                    if matches!(scalar, Scalar::Float) { Op::FOrdLessThan } else { Op::ULessThan };
                Vec::from_iter(source.fetch(b, id, samples).into_iter().reduce(|kept, next| {
                    let is_less = b.op(less, Type(Scalar::Bool, 4), &[next, kept]);
                    let [if_less, otherwise] = if is_least { [next, kept] } else { [kept, next] };
                    b.op(Op::Select, kept.ty, &[is_less, if_less, otherwise])
                }))
            }
            Source::Filtered(access) => {
                vec![Texels::declare(b, access, Scalar::Float, SOURCE_BINDING).filter(b, id)]
            }
        }
    }
}

/// An image or a texel buffer: stored to if it is the target, and otherwise sampled.
struct Texels {
    access: Access,
    type_id: Word,
    image: Word,
    texel: Type,
}

impl Texels {
    fn declare(b: &mut Builder, access: Access, scalar: Scalar, binding: u32) -> Self {
        let (dim, arrayed, multisampled) = match access {
            Access::Buffer => (Dim::DimBuffer, 0, 0),
            Access::Array => (Dim::Dim2D, 1, 0),
            Access::Volume => (Dim::Dim3D, 0, 0),
            Access::Multisampled(_) => (Dim::Dim2D, 1, 1),
        };
        let (component, sampled) =
            (b.type_id(Type(scalar, 1)), if binding == TARGET_BINDING { 2 } else { 1 });
        let type_id = b.module.type_image(
            component,
            dim,
            0,
            arrayed,
            multisampled,
            sampled,
            ImageFormat::Unknown,
            None,
        );
        Self { access, type_id, image: load_binding(b, type_id, binding), texel: Type(scalar, 4) }
    }

    fn position(&self, b: &mut Builder, id: Value, first_argument: u32) -> Value {
        let place = arguments(b, first_argument, id.ty);
        if self.access != Access::Buffer {
            return b.binary(Op::IAdd, id, place);
        }
        let terms = b.binary(Op::IMul, id, place);
        let [x, y, z] = [0, 1, 2].map(|axis| b.component(terms, axis));
        let in_slice = b.binary(Op::IAdd, x, y);
        b.binary(Op::IAdd, in_slice, z)
    }

    /// The image, `values`, and the sample if the image has several.
    fn operands(&self, b: &mut Builder, values: &[Value], sample: u32) -> Vec<Operand> {
        let ids = std::iter::once(self.image).chain(values.iter().map(|value| value.id));
        let mut operands: Vec<_> = ids.map(Operand::IdRef).collect();
        if let Access::Multisampled(_) = self.access {
            operands.extend([ImageOperands::SAMPLE.into(), Operand::IdRef(b.uint(sample).id)]);
        }
        operands
    }

    fn fetch(&self, b: &mut Builder, id: Value, samples: u32) -> Vec<Value> {
        let (position, texel) = (self.position(b, id, SOURCE), b.type_id(self.texel));
        let fetch = |sample| {
            let operands = self.operands(b, &[position], sample);
            Value { id: b.emit(Op::ImageFetch, Some(texel), operands), ty: self.texel }
        };
        (0..samples).map(fetch).collect()
    }

    fn filter(&self, b: &mut Builder, id: Value) -> Value {
        let [first, steps] =
            [SOURCE, SOURCE + 3].map(|start| arguments(b, start, Type(Scalar::Float, 3)));
        let id = b.convert(Op::ConvertUToF, Scalar::Float, id);
        let distance = b.binary(Op::FMul, id, steps);
        let coordinates = b.binary(Op::FAdd, first, distance);
        let (sampler, combined) =
            (b.module.type_sampler(), b.module.type_sampled_image(self.type_id));
        let parts = [self.image, load_binding(b, sampler, SAMPLER_BINDING)];
        let combined = b.emit(Op::SampledImage, Some(combined), parts.map(Operand::IdRef).into());
        let [combined, coordinates, lod] =
            [combined, coordinates.id, b.float(0.0).id].map(Operand::IdRef);
        let (texel, operands) =
            (b.type_id(self.texel), vec![combined, coordinates, ImageOperands::LOD.into(), lod]);
        Value { id: b.emit(Op::ImageSampleExplicitLod, Some(texel), operands), ty: self.texel }
    }
}

fn load_binding(b: &mut Builder, type_id: Word, binding: u32) -> Word {
    let variable = b.global(StorageClass::UniformConstant, type_id);
    b.bind(variable, binding);
    b.emit(Op::Load, Some(type_id), vec![Operand::IdRef(variable)])
}

/// A vector of consecutive push constants.
fn arguments(b: &mut Builder, first: u32, Type(scalar, count): Type) -> Value {
    let components: Vec<_> =
        (first..first + count).map(|index| b.push_constant(index, scalar)).collect();
    b.vector(&components)
}

/// The sRGB curve: a line up to the knee, and then a power.
mod srgb {
    pub const KNEE: f32 = 0.003_130_8;
    pub const SLOPE: f32 = 12.92;
    pub const EXPONENT: f32 = 1.0 / 2.4;
    pub const OFFSET: f32 = 0.055;
}

/// What [`encode_srgb`] does to a component, on the host.
pub fn to_srgb(linear: f32) -> f32 {
    if linear < srgb::KNEE {
        linear * srgb::SLOPE
    } else {
        linear.powf(srgb::EXPONENT) * (1.0 + srgb::OFFSET) - srgb::OFFSET
    }
}

fn encode_srgb(b: &mut Builder, color: Value) -> Value {
    let (glsl, float) = (b.module.ext_inst_import("GLSL.std.450"), b.type_id(FLOAT));
    let [knee, slope, exponent, scale, offset] =
        [srgb::KNEE, srgb::SLOPE, srgb::EXPONENT, 1.0 + srgb::OFFSET, srgb::OFFSET]
            .map(|value| b.float(value));
    let mut components = [0, 1, 2, 3].map(|index| b.component(color, index));
    for linear in &mut components[..3] {
        let pow = Operand::LiteralExtInstInteger(GlslStd450Op::Pow as u32);
        let operands =
            vec![Operand::IdRef(glsl), pow, Operand::IdRef(linear.id), Operand::IdRef(exponent.id)];
        let power = Value { id: b.emit(Op::ExtInst, Some(float), operands), ty: FLOAT };
        let scaled = b.binary(Op::FMul, power, scale);
        let (bright, dark) =
            (b.binary(Op::FSub, scaled, offset), b.binary(Op::FMul, *linear, slope));
        let is_dark = b.op(Op::FOrdLessThan, BOOL, &[*linear, knee]);
        *linear = b.op(Op::Select, FLOAT, &[is_dark, dark, bright]);
    }
    b.vector(&components)
}
