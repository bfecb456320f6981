//! One tile: polygons to quads, and quads to pixel waves.
//!
//! A wave takes quads from consecutive polygons of a draw until it is full, or until one would cover
//! a sample that the wave already has. So no sample is in a wave twice, and order is kept.

use std::{ptr, slice};

use super::attributes::ATTRIBUTE_WORDS;
use super::binning::{Binned, TILE};
use super::context::Raster;
use super::multisample::{Coverage, MAX_SAMPLES};
use super::output::Tally;
use super::packed::Packed;
use super::pixel_stage::{PixelStage, Turn};
use super::polygon::Rect;
use super::raster::{self, BLOCK, LANE_X, LANE_Y};
use super::rates::Rate;
use super::state::Draw;
use crate::Result;
use crate::backend::Quads;
use crate::lanes::{QUADS, lanes_of, occupied_quads, vectorized};
use crate::statistics::Counter;
use crate::workers::{Machine, Worker};

struct Packer<'a, 'w> {
    machine: Machine<'a>,
    worker: &'w mut Worker,
    draw: &'a Draw<'a>,
    raster: &'a Raster<'a>,
    packed: Packed<'a>,
    /// Every fragment of the draw is one pixel.
    is_fine: bool,
    /// The attributes of the wave's primitives, and a bit for the quad where each starts.
    primitives: [&'a [u32]; QUADS],
    primitive_starts: u32,
    /// The blocks that its quads are from, and the samples that it may have of each.
    taken: [(Rect, Coverage); QUADS],
    taken_blocks: usize,
    turn: Turn,
}

pub(super) fn draw_tile(
    machine: Machine,
    worker: &mut Worker,
    tile: Rect,
    bin: &[Binned],
) -> Result<()> {
    for polygons in bin.chunk_by(|a, b| ptr::eq(a.draw, b.draw)) {
        let Binned { draw, polygon, .. } = polygons[0];
        let Some(raster) = &draw.context.raster else { continue };
        let mut packer = Packer {
            machine,
            worker,
            draw,
            raster,
            packed: Packed {
                quads: Quads::default(),
                polygons: [polygon; QUADS],
                coverage: Coverage::default(),
                rasterised: Coverage::default(),
                turns: [0; QUADS],
                back_facing: 0,
                coarse: None,
            },
            is_fine: draw.rate == Rate::FINE && raster.rates.keep_fine(),
            primitives: [&[]; QUADS],
            primitive_starts: 0,
            taken: [(tile, Coverage::default()); QUADS],
            taken_blocks: 0,
            turn: Turn { tile: ((tile.left + tile.top) / TILE) as u32, earlier_waves: 0 },
        };
        vectorized(
            #[inline(always)]
            || {
                for binned in polygons {
                    packer.rasterise(binned, tile)?;
                }
                Result::<()>::Ok(())
            },
        )?;
        packer.launch()?;
    }
    Ok(())
}

impl<'a> Packer<'a, '_> {
    #[inline(always)]
    fn rasterise(&mut self, binned: &Binned<'a>, tile: Rect) -> Result<()> {
        let (polygon, Raster { multisample, output, .. }) = (binned.polygon, self.raster);
        for block in polygon.bounds.intersection(tile).cells(BLOCK) {
            let within = raster::lanes_within(block, polygon.bounds);
            let (mut rasterised, mut coverage) = ([0; MAX_SAMPLES], [0; MAX_SAMPLES]);
            let mut any = 0;
            for sample in 0..multisample.samples {
                let covered = raster::covered_lanes(polygon, block, multisample.offsets[sample]);
                rasterised[sample] = covered & within & multisample.enabled[sample];
                if rasterised[sample] != 0 {
                    let Worker { units, samples_passed, .. } = &mut *self.worker;
                    coverage[sample] = output.test_early(
                        polygon,
                        block,
                        multisample,
                        sample,
                        rasterised[sample],
                        Tally { samples_passed, journal: &mut units[0].journal },
                    )?;
                    any |= coverage[sample];
                }
            }
            if let (1.., Some(stage)) = (any, &self.draw.pixel)
                && (self.is_fine || !self.shade_coarsely(binned, block, &rasterised, &coverage)?)
            {
                self.pack_block(stage, binned, block, &rasterised, &coverage)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn pack_block(
        &mut self,
        stage: &PixelStage,
        binned: &Binned<'a>,
        block: Rect,
        rasterised: &Coverage,
        coverage: &Coverage,
    ) -> Result<()> {
        let capacity = stage.launch.lanes() / 4;
        let claimed = match stage.keeps_pixels_apart {
            true => [coverage.iter().fold(0, |pixels, lanes| pixels | lanes); MAX_SAMPLES],
            false => *coverage,
        };
        let overlaps = |(place, taken): &(Rect, Coverage)| {
            *place == block && taken.iter().zip(claimed).any(|(taken, new)| taken & new != 0)
        };
        if self.packed.quads.layer != binned.polygon.layer
            || self.taken[..self.taken_blocks].iter().any(overlaps)
        {
            self.launch()?;
            self.packed.quads.layer = binned.polygon.layer;
        }
        let (samples, turns) = (self.raster.multisample.samples, self.raster.multisample.turns);
        for turn in 0..turns {
            let shaded: Coverage = match turns {
                1 => *coverage,
                _ => std::array::from_fn(
                    |sample| if sample % turns == turn { coverage[sample] } else { 0 },
                ),
            };
            let lanes = shaded.iter().fold(0, |lanes, mask| lanes | mask);
            let mut quads = occupied_quads(lanes);
            if turn != 0 && stage.keeps_pixels_apart {
                self.launch()?;
            }
            while quads != 0 {
                self.start_block(binned, block, &shaded);
                let packed = &mut self.packed;
                for from in lanes_of(quads).take(capacity - packed.quads.count) {
                    let quad = packed.quads.count;
                    let moved = |mask: u64| (mask >> from & 0xf) << (4 * quad);
                    for sample in 0..samples {
                        packed.coverage[sample] |= moved(shaded[sample]);
                        packed.rasterised[sample] |= moved(rasterised[sample]);
                    }
                    packed.back_facing |=
                        if binned.polygon.back_facing { moved(u64::MAX) } else { 0 };
                    packed.quads.x[quad] = (block.left + LANE_X[from]) as u16;
                    packed.quads.y[quad] = (block.top + LANE_Y[from]) as u16;
                    packed.polygons[quad] = binned.polygon;
                    packed.turns[quad] = turn as u8;
                    packed.quads.count += 1;
                    quads &= quads - 1;
                }
                if self.packed.quads.count == capacity {
                    self.launch()?;
                }
            }
        }
        Ok(())
    }

    /// Gives false if the block's fragments are single pixels.
    #[inline(never)]
    fn shade_coarsely(
        &mut self,
        binned: &Binned<'a>,
        block: Rect,
        rasterised: &Coverage,
        coverage: &Coverage,
    ) -> Result<bool> {
        let (polygon, journal) = (binned.polygon, &mut self.worker.units[0].journal);
        let rate = self.raster.rates.rate(self.draw.rate, polygon.rate, block, journal)?;
        if rate == Rate::FINE {
            return Ok(false);
        }
        self.launch()?;
        self.start_block(binned, block, coverage);
        let pixels = Packed {
            quads: Quads::of_block(block.left as u32, block.top as u32, polygon.layer),
            polygons: [polygon; QUADS],
            coverage: *coverage,
            rasterised: *rasterised,
            turns: [0; QUADS],
            back_facing: if polygon.back_facing { u64::MAX } else { 0 },
            coarse: None,
        };
        let misplaces_depth = self.machine.target().misplaces_coarse_depth;
        self.packed = pixels.coarsen(block, rate, &self.raster.multisample, misplaces_depth);
        self.launch_for(Some(&pixels)).map(|()| true)
    }

    /// Notes that the next quad is from this block of this primitive.
    #[inline(always)]
    fn start_block(&mut self, binned: &Binned<'a>, block: Rect, coverage: &Coverage) {
        self.taken[self.taken_blocks] = (block, *coverage);
        self.taken_blocks += 1;
        let primitives = self.primitive_starts.count_ones() as usize;
        if primitives == 0 || !ptr::eq(self.primitives[primitives - 1], binned.attributes) {
            self.primitives[primitives] = binned.attributes;
            self.primitive_starts |= 1 << self.packed.quads.count;
        }
    }

    /// Runs the wave, if it has any quads, and starts a new one.
    fn launch(&mut self) -> Result<()> {
        self.launch_for(None)
    }

    /// `pixels` are those of a coarse wave's fragments.
    #[inline(never)]
    fn launch_for(&mut self, pixels: Option<&Packed>) -> Result<()> {
        let (Some(stage), Some(inputs), 1..) =
            (&self.draw.pixel, &self.raster.inputs, self.packed.quads.count)
        else {
            return Ok(());
        };
        let Worker { index, units, waves, lds, samples_passed, statistics } = &mut *self.worker;
        let (unit, wave, packed) = (&mut units[0], &mut waves[0], &mut self.packed);

        let primitives = &self.primitives[..self.primitive_starts.count_ones() as usize];
        lds.clear();
        for attribute in (0..primitives[0].len()).step_by(ATTRIBUTE_WORDS) {
            for words in primitives {
                lds.extend_from_slice(&words[attribute..][..ATTRIBUTE_WORDS]);
            }
        }
        let exec: u64 = packed.coverage.iter().fold(0, |lanes, mask| lanes | mask);
        statistics.count(Counter::PixelInvocations, exec.count_ones() as usize);
        stage.start(unit, wave, self.primitive_starts, self.turn, *index, exec);
        self.turn.earlier_waves += 1;
        inputs.write(packed, &self.raster.multisample, wave);

        let (Machine { memory, programs, .. }, Quads { x, y, .. }) = (self.machine, &packed.quads);
        let (x, y) = (x[0], y[0]);
        unit.run_group(slice::from_mut(wave), memory, programs, lds)
            .and_then(|()| {
                let tally = Tally { samples_passed, journal: &mut unit.journal };
                if let Some(coarse) = packed.coarse.take() {
                    wave.spread_exports(&coarse.fragments);
                }
                self.raster.output.finish(
                    pixels.unwrap_or(packed),
                    &self.raster.multisample,
                    wave,
                    tally,
                )
            })
            .map_err(|fault| fault.at(format_args!("the wave of pixel ({x}, {y})")))?;

        (packed.coverage, packed.rasterised) = Default::default();
        (packed.quads.count, packed.back_facing, self.primitive_starts, self.taken_blocks) =
            (0, 0, 0, 0);
        Ok(())
    }
}
