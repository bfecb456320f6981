//! A sample through a Y′CbCr conversion: one from each plane, and a matrix.

use nir::image_arg::{COORDINATES, IMAGE};
use nir::{Builder, Code, Data, Image, Inst, Numeric, Op, Rebuilder, Type, Value};

use super::image::Components;
use super::image_query::size;
use super::{Lowering, convert};
use crate::Conversion;

impl Lowering<'_> {
    /// `None` if the sampler does not convert.
    pub(super) fn converted_sample(&mut self, r: &mut Rebuilder, sample: Value) -> Option<Value> {
        let descriptor = self.old.args(sample)[IMAGE];
        let Data::Binding(binding) = self.old[descriptor].data else { return None };
        // Vulkan allows such a sampler no other index.
        let element = self.old.constant(self.old.args(descriptor)[0])? as u32;
        let conversion =
            self.context.layout.conversion(binding.set.into(), binding.binding, element)?;

        let (inst, mut args) = (self.old[sample], r.args(sample));
        let whole = Image { channels: 0xf, sparse: false, ..inst.data.image() };
        let of_plane =
            Inst::new(inst.op, Type::vector(32, 4), Data::Image(whole)).with_flags(inst.flags);
        let luma = self.image_with(r, sample, of_plane, &args);
        args[COORDINATES] = self.chroma_coordinates(r, &args, whole, conversion);
        let mut chroma = |r: &mut Rebuilder, plane| {
            args[IMAGE] = self.plane_descriptor(r, binding, element, plane);
            self.image_with(r, sample, of_plane, &args)
        };
        let cb = chroma(r, 1);
        let cr = if conversion.planes == 2 { (cb, 1) } else { (chroma(r, 2), 0) };
        let sampled = [(luma, 0), (cb, 0), cr].map(|(texel, channel)| r.extract(texel, channel));

        let rows = (0..4).filter(|row| inst.data.image().channels >> row & 1 != 0);
        let mut result = Components::from_iter(rows.map(|row| {
            let channel = apply(r, conversion.matrix[row], sampled);
            convert(r, channel, inst.ty.component(), Numeric::Float)
        }));
        // The code of a sparse sample says that it is resident.
        result.resize(inst.ty.count.into(), r.constant(inst.ty.component(), 0));
        Some(r.vector(&result))
    }

    /// The chip takes a chroma sample to lie midway between two of luma. One that lies on the first
    /// is found half a texel of luma further on.
    fn chroma_coordinates(
        &self,
        b: &mut Builder,
        args: &[Value],
        image: Image,
        conversion: &Conversion,
    ) -> Value {
        let size = size(b, args[IMAGE], Value::NONE, image, self.target().generation);
        let mut coordinates = b.components(args[COORDINATES]);
        for ((coordinate, texels), is_cosited) in
            coordinates.iter_mut().zip(size).zip(conversion.cosited)
        {
            *coordinate = convert(b, *coordinate, Type::B32, Numeric::Float);
            if is_cosited {
                let code = Code::new(&mut *b);
                *coordinate =
                    (code.float(*coordinate) + code.int(texels).to_f32(false).rcp() * 0.5).value;
            }
        }
        b.vector(&coordinates)
    }
}

fn apply(b: &mut Builder, row: [f32; 4], sampled: [Value; 3]) -> Value {
    let constant = b.float(Type::B32, row[3].into());
    let terms = sampled.into_iter().zip(row).filter(|&(_, factor)| factor != 0.0);
    terms.fold(constant, |sum, (value, factor)| {
        let args = [value, b.float(Type::B32, factor.into()), sum];
        b.op(Op::Fma, &args)
    })
}
