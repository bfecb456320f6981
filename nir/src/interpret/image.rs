//! 2D images and texel buffers, with the simplest of samplers.

use super::subgroup::Subgroup;
use super::{Resources, Texture, Trap, lanes};
use crate::fold::decode_float;
use crate::image_arg::{
    BIAS, COMPARAND, COORDINATES, DATA, DDX, DDY, IMAGE, LOD, MIN_LOD, OFFSET, REFERENCE,
};
use crate::{Dim, Op, Type, Value};

impl Texture {
    fn extent(&self, level: usize) -> [i64; 2] {
        [self.width, self.height].map(|side| side.unbounded_shr(level as u32).max(1).into())
    }

    /// Where a texel lies in its level, if it does.
    fn index(&self, level: usize, [x, y]: [i64; 2]) -> Option<usize> {
        let [width, height] = self.extent(level);
        let is_inside =
            level < self.levels.len() && (0..width).contains(&x) && (0..height).contains(&y);
        is_inside.then(|| (y * width + x) as usize)
    }
}

impl Subgroup<'_> {
    pub fn access_image(&mut self, value: Value, resources: &mut Resources) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let image = inst.data.image();
        let is_plain = matches!(image.dim, Dim::D2 | Dim::Buffer)
            && !(image.arrayed || image.multisampled || image.sparse)
            && (args[REFERENCE], args[MIN_LOD]) == (Value::NONE, Value::NONE)
            && !matches!(inst.op, Op::ImageGather | Op::ImageLod | Op::ImageSamples)
            && matches!(inst.ty.bits, 0 | 32);
        if !is_plain {
            return Err(Trap::Unsupported(inst.op));
        }
        let writes = matches!(inst.op, Op::ImageStore | Op::ImageAtomic);
        for lane in lanes(if writes { self.live() } else { self.active }) {
            let texture = resources.textures.get_mut(self.get(args[IMAGE], lane) as usize);
            let result = self.image_in_lane(value, lane, texture.ok_or(Trap::Unbound)?);
            for (component, bits) in result.into_iter().enumerate().take(inst.ty.count.into()) {
                self.register_mut(value, component)[lane] = bits.into();
            }
        }
        Ok(())
    }

    fn image_in_lane(&self, value: Value, lane: usize, texture: &mut Texture) -> Vec<u32> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let image = inst.data.image();
        let integers = |slot: usize| {
            [0, 1].map(|axis| i64::from(self.component(args[slot], axis, lane) as i32))
        };
        let lod = self.get(args[LOD], lane) as usize;
        let (level, position) = match inst.op {
            Op::ImageSize => return texture.extent(lod).map(|side| side as u32).into(),
            Op::ImageLevels => return vec![texture.levels.len() as u32],
            Op::ImageSample => self.nearest(args, lane, texture, integers(OFFSET)),
            _ => (lod, [0, 1].map(|axis| integers(COORDINATES)[axis] + integers(OFFSET)[axis])),
        };
        let mut outside = [0; 4];
        let texel = texture
            .index(level, position)
            .map_or(&mut outside, |at| &mut texture.levels[level][at]);
        let channels = || lanes(image.channels.into());
        let found = channels().map(|channel| texel[channel]).collect();
        if inst.op == Op::ImageAtomic {
            let operands =
                [texel[0].into(), self.get(args[DATA], lane), self.get(args[COMPARAND], lane)];
            texel[0] = self.atomic_result(image.atomic, Type::B32, operands) as u32;
        } else if inst.op == Op::ImageStore {
            for (component, channel) in channels().enumerate() {
                texel[channel] = self.component(args[DATA], component, lane) as u32;
            }
        }
        found
    }

    /// Zero past the end of the vector, or if it is absent.
    fn component(&self, vector: Value, index: usize, lane: usize) -> u64 {
        if index < self.shader[vector].ty.count.into() {
            self.register(vector, index)[lane]
        } else {
            0
        }
    }

    /// The level and the texel that a sample reads.
    fn nearest(
        &self,
        args: &[Value],
        lane: usize,
        texture: &Texture,
        offset: [i64; 2],
    ) -> (usize, [i64; 2]) {
        let float = |slot: usize, index| decode_float(self.component(args[slot], index, lane), 32);
        // How many texels of level 0 one pixel spans, along x or along y.
        let footprint = |axis: usize| {
            let [u, v] = [0, 1].map(|index| match args[DDX] {
                Value::NONE => {
                    decode_float(self.derivative(args[COORDINATES], index, lane & !3, axis), 32)
                }
                _ => float([DDX, DDY][axis], index),
            });
            f64::hypot(u * f64::from(texture.width), v * f64::from(texture.height))
        };
        let lod = match args[LOD] {
            Value::NONE => footprint(0).max(footprint(1)).log2() + float(BIAS, 0),
            _ => float(LOD, 0),
        };
        let level = (lod.round() as usize).min(texture.levels.len().saturating_sub(1));
        let extent = texture.extent(level);
        let position = [0, 1].map(|axis| {
            let texel = (float(COORDINATES, axis) * extent[axis] as f64).floor() as i64;
            texel.wrapping_add(offset[axis]).rem_euclid(extent[axis])
        });
        (level, position)
    }
}
