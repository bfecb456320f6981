//! Image queries, and the accesses that name a texel by integers.

use super::subgroup::Subgroup;
use super::{Datum, Host, ImageShape, Texel, Trap, lanes};
use crate::fold::decode_float;
use crate::image_arg::{COMPARAND, COORDINATES, DATA, IMAGE, LOD, SAMPLER};
use crate::{Dim, Location, Op, SystemValue, Type, Value, Varying};

pub(super) const CUBE_FACES: u32 = 6;

impl Subgroup<'_> {
    pub fn access_image(&mut self, value: Value, host: &mut dyn Host) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        if inst.ty.bits.max(self.shader[args[DATA]].ty.bits) != 32 {
            return Err(Trap::Unsupported(inst.op));
        }
        let image = inst.data.image();
        let writes = matches!(inst.op, Op::ImageStore | Op::ImageAtomic);
        if writes {
            self.define(value, |_, _| Datum::UNDEFINED);
        }
        for lane in lanes(if writes { self.live() } else { self.active }) {
            let descriptors = [IMAGE, SAMPLER].map(|slot| self.datum(args[slot], lane));
            let shape = host.image(descriptors[0].bits, &image)?;
            let count = |count: u32| [Datum::exact(count.into()); 4];
            let results = match inst.op {
                Op::ImageSize => self.image_size(value, lane, shape),
                Op::ImageLevels => count(shape.levels),
                Op::ImageSamples => count(shape.samples),
                Op::ImageSample | Op::ImageGather | Op::ImageLod => {
                    let sampler = host.sampler(descriptors[1].bits)?;
                    self.sample(value, lane, shape, sampler, host).unwrap_or([Datum::UNDEFINED; 4])
                }
                _ => self.access_texel(value, lane, shape, host)?,
            };
            let is_sure = descriptors.iter().all(|descriptor| descriptor.is_exact());
            let texel = usize::from(inst.ty.count) - usize::from(image.sparse);
            for (component, result) in results.into_iter().enumerate().take(texel) {
                self.set(value, component, lane, result.only_if(is_sure));
            }
            if image.sparse {
                self.set(value, texel, lane, Datum::exact(0));
            }
        }
        Ok(())
    }

    fn image_size(&self, query: Value, lane: usize, shape: ImageShape) -> [Datum; 4] {
        let level = self.datum(self.shader.args(query)[LOD], lane);
        let [width, height, depth] = shape.level_extent(level.bits as u32);
        let size = match self.shader[query].data.image().dim {
            Dim::D1 | Dim::Buffer => [width, shape.layers, 0, 0],
            Dim::D2 | Dim::Subpass => [width, height, shape.layers, 0],
            Dim::Cube => [width, height, shape.layers / CUBE_FACES, 0],
            Dim::D3 => [width, height, depth, 0],
        };
        let exists = level.is_exact() && level.bits < shape.levels.into();
        size.map(|side| Datum::exact(side.into()).only_if(exists))
    }

    /// A load, a store or an atomic. Out of range, it reads zeros and writes nothing.
    fn access_texel(
        &self,
        value: Value,
        lane: usize,
        shape: ImageShape,
        host: &mut dyn Host,
    ) -> Result<[Datum; 4], Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let (image, site) = (inst.data.image(), self.site(value, lane, 0));
        let [descriptor, lod] = [IMAGE, LOD].map(|slot| self.datum(args[slot], lane));
        let coordinates = [0, 1, 2].map(|axis| self.component(args[COORDINATES], axis, lane));
        if !coordinates.iter().chain([&descriptor, &lod]).all(|part| part.is_exact()) {
            let reads = inst.op == Op::ImageLoad;
            return reads.then_some([Datum::UNDEFINED; 4]).ok_or(Trap::DoubtfulAddress);
        }
        let [x, y, z] = coordinates.map(|coordinate| coordinate.bits as u32);
        let position = match image.dim {
            Dim::D1 => [x, 0, y],
            Dim::Subpass => {
                let pixel = |axis| {
                    decode_float(self.system(SystemValue::FragCoord, axis, lane).into(), 32) as u32
                };
                let layer = self.input(Varying { location: Location::Layer, component: 0 }, lane);
                [x.wrapping_add(pixel(0)), y.wrapping_add(pixel(1)), layer as u32]
            }
            _ => [x, y, z],
        };
        let (level, sample) =
            if image.multisampled { (0, lod.bits as u32) } else { (lod.bits as u32, 0) };
        let [width, height, depth] = shape.level_extent(level);
        let limits = [width, height, depth.max(shape.layers), shape.levels, shape.samples];
        if position.into_iter().chain([level, sample]).zip(limits).any(|(at, end)| at >= end) {
            // A format without alpha may give 1 for it.
            let zeros =
                [0, 1, 2, 3].map(|it| Datum::exact(0).only_if(it < 3 || shape.channels > 3));
            return Ok(packed(zeros, image.channels));
        }

        let texel = Texel { image: descriptor.bits, level, position, sample };
        let (mut found, mut stored) = ([Datum::UNDEFINED; 4], [None; 4]);
        if inst.op == Op::ImageStore {
            for (component, channel) in lanes(image.channels.into()).enumerate() {
                stored[channel] = Some(self.component(args[DATA], component, lane));
            }
        } else {
            found = packed(host.load_texel(site, texel), image.channels);
        }
        if inst.op == Op::ImageAtomic {
            let [data, comparand] = [DATA, COMPARAND].map(|slot| self.datum(args[slot], lane));
            stored[0] =
                Some(self.atomic_result(image.atomic, Type::B32, [found[0], data, comparand]));
        }
        if inst.op != Op::ImageLoad {
            host.store_texel(site, texel, stored);
        }
        Ok(found)
    }
}

/// The channels of a mask, without gaps.
pub(super) fn packed(texel: [Datum; 4], channels: u8) -> [Datum; 4] {
    let mut channels = lanes(channels.into());
    [(); 4].map(|()| channels.next().map_or(Datum::UNDEFINED, |channel| texel[channel]))
}
