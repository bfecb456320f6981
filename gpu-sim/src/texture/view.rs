//! An image descriptor, decoded once, and the texels that it gives access to.

use amdgpu::Target;
use amdgpu::descriptor::{ImageDescriptor, ImageType};
use amdgpu::surface::{Addressing, MAX_LEVELS, Surface, SurfaceShape};

use super::blocks::{self, BlockCache};
use super::{GOLDEN_RATIO, OldTexel, Request, Results, Texels, Touched};
use crate::elements::{Elements, NO_RAW, Placed, Raw};
use crate::lanes::{LANES, Lanes, per_lane, vectorized_into};
use crate::memory::Memory;
use crate::texel::Codec;
use crate::{Fault, Result};

pub struct View {
    pub descriptor: ImageDescriptor,
    pub surface: Placed,
    /// The surface's, if it has one for all levels.
    pub addressing: Option<Addressing>,
    /// For a compressed format, that of its decompressed texels.
    pub codec: Codec,
    /// Of the surface's level 0, in texels; the depth is 1 unless it is a volume.
    pub extent: [u32; 3],
    pub base_level: u32,
    pub last_level: u32,
    pub samples: u32,
    /// The view's first layer and its number of layers; one for each face of a cube.
    pub base_layer: u32,
    pub layers: u32,
}

impl View {
    fn new(words: &[u32; 8], target: &Target) -> Result<Self> {
        let descriptor =
            ImageDescriptor::from_words(words, target.generation).map_err(Fault::unsupported)?;
        let ImageDescriptor { data_format, number_format, width, height, depth, .. } = descriptor;
        let codec = match data_format.is_compressed() {
            true => blocks::codec(data_format, number_format),
            false => Codec::new(data_format, number_format),
        };
        let codec = codec.ok_or_else(|| {
            Fault::unsupported(format_args!("the image format {data_format:?} {number_format:?}"))
        })?;
        let (samples, max_level) = match descriptor.image_type.is_multisampled() {
            true => (1 << descriptor.last_level, 0),
            false => (1, descriptor.max_level),
        };
        let is_volume = descriptor.image_type == ImageType::D3;
        let shape = SurfaceShape {
            width,
            height,
            slices: depth.max(descriptor.surface_layers),
            levels: max_level + 1,
            samples,
            element_bytes: data_format.bytes(),
            block_edge: data_format.block_edge(),
            is_volume,
        };
        let base_layer = if is_volume { 0 } else { descriptor.base_layer };
        let last_level = descriptor.last_level.min(max_level);
        if descriptor.base_level > last_level || base_layer >= depth {
            return Err(Fault::invalid("an image descriptor with no levels or no layers"));
        }
        let layout =
            Surface::with_pitch(target.tiling, shape, descriptor.swizzle_mode, descriptor.pitch);
        let surface = Placed::new(descriptor.address, layout, last_level)?;
        Ok(Self {
            descriptor,
            addressing: surface.layout.shared_addressing(),
            surface,
            codec,
            extent: [width, height, if is_volume { depth } else { 1 }],
            base_level: descriptor.base_level,
            last_level,
            samples,
            base_layer,
            layers: if is_volume { 1 } else { depth - base_layer },
        })
    }

    pub fn is_volume(&self) -> bool {
        self.descriptor.image_type == ImageType::D3
    }

    pub fn is_cube(&self) -> bool {
        self.descriptor.image_type == ImageType::Cube
    }

    /// The width, height, depth or layers, and levels that `image_get_resinfo` returns.
    pub fn sizes(&self, levels: &Lanes) -> Texels {
        let level_count = self.last_level - self.base_level + 1;
        let edge = |axis: usize| {
            per_lane(|lane| match levels[lane] {
                level if level < level_count => minify(self.extent[axis], self.base_level + level),
                _ => 0,
            })
        };
        let depth = if self.is_volume() { edge(2) } else { [self.layers; LANES] };
        let height = if self.descriptor.image_type == ImageType::D1Array { depth } else { edge(1) };
        [edge(0), height, depth, [level_count; LANES]]
    }

    /// Returns the enabled components of `channels`, through the descriptor's swizzle.
    pub fn swizzle(&self, request: &Request, channels: &Texels, results: &mut Results) {
        for (result, component) in results.iter_mut().zip(request.enabled()) {
            *result = self.component(channels, component);
        }
    }

    #[inline]
    pub fn component(&self, channels: &Texels, component: usize) -> Lanes {
        let source = self.descriptor.swizzle[component];
        source.index().map_or([self.codec.constant(source); LANES], |channel| channels[channel])
    }
}

#[inline(always)]
pub fn minify(edge: u32, level: u32) -> u32 {
    edge.wrapping_shr(level).max(1)
}

type Slot = Option<([u32; 8], Box<View>)>;

/// Recently used descriptors.
pub struct Views(Box<[Slot]>);

impl Views {
    const SLOTS_LOG2: u32 = 8;

    pub fn get(&mut self, words: &[u32; 8], target: &Target) -> Result<&View> {
        let hash = (words[0] ^ words[3] ^ words[4] >> 16 ^ words[5]).wrapping_mul(GOLDEN_RATIO);
        let slot = &mut self.0[(hash >> (32 - Self::SLOTS_LOG2)) as usize];
        slot.take_if(|(cached, _)| cached != words);
        match slot {
            Some((_, view)) => Ok(view),
            None => Ok(&slot.insert((*words, Box::new(View::new(words, target)?))).1),
        }
    }
}

impl Default for Views {
    fn default() -> Self {
        Self((0..1 << Self::SLOTS_LOG2).map(|_| None).collect())
    }
}

/// Texel coordinates for each lane. The slice counts from the surface's first.
pub struct Positions<'a> {
    pub levels: &'a Lanes,
    pub coordinates: [&'a Lanes; 3],
    pub sample: &'a Lanes,
}

/// A view with its memory.
pub struct Texture<'a> {
    pub view: &'a View,
    pub elements: Elements<'a>,
    blocks: &'a mut BlockCache,
    /// The surface runs past its mapping, which is a fault only if a texel there is read. RADV's views
    /// of one layer's blocks start at that layer, and still count the layers before it.
    pub is_cut: bool,
    /// Whether all reads so far were mapped.
    pub outcome: Result<()>,
    /// Where accesses are noted, if they are.
    pub touched: Option<&'a mut Vec<Touched>>,
    pub old_texels: &'a [OldTexel],
}

impl<'a> Texture<'a> {
    pub fn new(view: &'a View, memory: &'a Memory, blocks: &'a mut BlockCache) -> Result<Self> {
        let (elements, is_cut) = view.surface.mapped_elements(memory)?;
        Ok(Self { view, elements, blocks, is_cut, outcome: Ok(()), touched: None, old_texels: &[] })
    }

    /// The offset of the element that holds each texel.
    pub fn offsets(&self, positions: &Positions) -> Lanes {
        let ([x, y, _], mut offsets) = (positions.coordinates, [[0; LANES]]);
        self.grid_offsets(positions, [[x], [y]], &mut offsets);
        offsets[0]
    }

    /// The same, row by row, for each pair of one of `N` columns and one of `N` rows.
    pub fn grid_offsets<const N: usize, const ALL: usize>(
        &self,
        positions: &Positions,
        [x, y]: [[&Lanes; N]; 2],
        offsets: &mut [Lanes; ALL],
    ) {
        let &Positions { levels, coordinates: [.., slices], sample } = positions;
        let (view, layout) = (self.view, &self.view.surface.layout);
        let block_log2 = layout.shape.block_edge.ilog2();
        let Some(addressing) = view.addressing else {
            for (tap, i) in (0..ALL).flat_map(|tap| (0..LANES).map(move |i| (tap, i))) {
                let at = [x[tap % N][i] >> block_log2, y[tap / N][i] >> block_log2, slices[i]];
                offsets[tap][i] = layout.offset(levels[i], at, sample[i]) as u32;
            }
            return;
        };
        // Gathers are the cost here, so nothing is looked up that all lanes share.
        macro_rules! with {
            (|$i:ident| $slice:expr, $level:expr) => {
                vectorized_into(
                    offsets,
                    #[inline(always)]
                    move |offsets| {
                        for $i in 0..LANES {
                            let (slice, level) = ($slice, $level);
                            for (tap, offsets) in offsets.iter_mut().enumerate() {
                                let row =
                                    addressing.row(slice, level, y[tap / N][$i] >> block_log2);
                                offsets[$i] = addressing.element(row, x[tap % N][$i] >> block_log2);
                            }
                        }
                    },
                )
            };
        }
        let place = |level: u32| layout.levels[level as usize % MAX_LEVELS];
        let (slice, level) = (addressing.slice(view.base_layer), place(view.base_level));
        let is_flat = view.layers == 1 && view.samples == 1 && !view.is_volume();
        match (is_flat, view.base_level == view.last_level) {
            (true, true) => with!(|i| slice, level),
            (true, false) => with!(|i| slice, place(levels[i])),
            (false, true) => {
                with!(|i| addressing.slice(slices[i]) ^ addressing.sample(sample[i]), level)
            }
            (false, false) => with!(|i| addressing.slice(slices[i]), place(levels[i])),
        }
    }

    /// The bits of the texels at `offsets` and (x, y), decompressed for the lanes of `wanted`.
    pub fn fetch_raw(&mut self, offsets: &Lanes, [x, y]: [&Lanes; 2], wanted: u64) -> Raw {
        let mut raw = NO_RAW;
        self.elements.gather(offsets, &mut raw);
        for &OldTexel { lane, dwords } in self.old_texels {
            raw.iter_mut().zip(dwords).for_each(|(row, dword)| row[lane] = dword);
        }
        if self.is_cut && self.outcome.is_ok() {
            self.outcome = self.elements.check(offsets, wanted);
        }
        if let Some(touched) = &mut self.touched {
            touched.push(Touched { offsets: *offsets, lanes: wanted, changed: None });
        }
        let ImageDescriptor { data_format, number_format, .. } = self.view.descriptor;
        if data_format.is_compressed() {
            self.blocks.decompress(data_format, number_format, [x, y], wanted, &mut raw);
        }
        raw
    }
}
