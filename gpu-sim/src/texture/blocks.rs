//! BC1 to BC7: blocks of 4 by 4 texels, decompressed to a plain format and kept for neighbours.

use amdgpu::format::{DataFormat, NumberFormat};
use bytemuck::{cast, cast_slice};

use super::GOLDEN_RATIO;
use crate::elements::Raw;
use crate::lanes::{Lanes, lanes_of};
use crate::texel::Codec;

const EDGE: usize = 4;
const TEXELS: usize = EDGE * EDGE;
const SLOTS_LOG2: u32 = 8;

/// The format that a compressed one's texels are decompressed to.
pub fn codec(format: DataFormat, number: NumberFormat) -> Option<Codec> {
    use {DataFormat::*, NumberFormat::*};
    match (format, number) {
        (Bc1 | Bc2 | Bc3 | Bc7, Unorm | Srgb) => Codec::new(D8_8_8_8, number),
        (Bc4, Unorm | Snorm) => Codec::new(D32, Float),
        (Bc5, Unorm | Snorm) => Codec::new(D32_32, Float),
        (Bc6, Unorm | Snorm) => Codec::new(D16_16_16_16, Float),
        _ => None,
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Block {
    words: [u32; 4],
    format: DataFormat,
    signed: bool,
}

impl Block {
    /// The two dwords of each texel, row by row.
    fn decompress(&self) -> [[u32; 2]; TEXELS] {
        let bytes: &[u8] = cast_slice(&self.words);
        let colors = |decode: fn(&[u8], &mut [u8], usize)| {
            let mut texels = [0; 4 * TEXELS];
            decode(bytes, &mut texels, 4 * EDGE);
            cast::<_, [u32; TEXELS]>(texels).map(|texel| [texel, 0])
        };
        match self.format {
            DataFormat::Bc1 => colors(bcdec_rs::bc1),
            DataFormat::Bc2 => colors(bcdec_rs::bc2),
            DataFormat::Bc3 => colors(bcdec_rs::bc3),
            DataFormat::Bc4 => {
                let mut texels = [0.0; TEXELS];
                bcdec_rs::bc4_float(bytes, &mut texels, EDGE, self.signed);
                texels.map(|texel| [texel.to_bits(), 0])
            }
            DataFormat::Bc5 => {
                let mut texels = [0.0; 2 * TEXELS];
                bcdec_rs::bc5_float(bytes, &mut texels, 2 * EDGE, self.signed);
                cast(texels)
            }
            DataFormat::Bc6 => {
                let mut halves = [0; 3 * TEXELS];
                bcdec_rs::bc6h_half(bytes, &mut halves, 3 * EDGE, self.signed);
                let one = half::f16::ONE.to_bits();
                std::array::from_fn(|i| {
                    cast([halves[3 * i], halves[3 * i + 1], halves[3 * i + 2], one])
                })
            }
            _ => colors(bcdec_rs::bc7),
        }
    }
}

/// Recently decompressed blocks; empty until the first.
#[derive(Default)]
pub struct BlockCache(Vec<(Block, [[u32; 2]; TEXELS])>);

impl BlockCache {
    /// Replaces each wanted lane's block by its texel at (x, y).
    pub fn decompress(
        &mut self,
        format: DataFormat,
        number: NumberFormat,
        [x, y]: [&Lanes; 2],
        wanted: u64,
        raw: &mut Raw,
    ) {
        self.0.resize_with(1 << SLOTS_LOG2, Default::default);
        for lane in lanes_of(wanted) {
            let words = [0, 1, 2, 3].map(|word| raw[word][lane]);
            let block = Block { words, format, signed: number == NumberFormat::Snorm };
            let hash =
                words.iter().fold(0, |hash: u32, word| (hash ^ word).wrapping_mul(GOLDEN_RATIO));
            let (cached, texels) = &mut self.0[(hash >> (32 - SLOTS_LOG2)) as usize];
            if *cached != block {
                (*cached, *texels) = (block, block.decompress());
            }
            [raw[0][lane], raw[1][lane]] =
                texels[y[lane] as usize % EDGE * EDGE + x[lane] as usize % EDGE];
        }
    }
}
