//! The graphics pipeline.
//!
//! Draws are assembled into primitives and collected in a [`Batch`], which is drawn in two phases,
//! each on all threads. First, runs of primitives have their vertices shaded ([`front`]) and are
//! clipped ([`clip`]) and set up as convex polygons on the screen ([`setup`]). These are binned, in
//! order, into tiles ([`binning`]). Then one thread draws each tile: it rasterises 8x8 blocks
//! ([`raster`]), tests them early if it may, and packs the surviving quads into pixel waves
//! ([`pixel`]).

mod assembly;
mod attributes;
mod binning;
mod clip;
mod coarse;
mod context;
mod feed;
mod front;
mod geometry;
mod hull;
mod inputs;
mod multisample;
mod ngg;
mod output;
mod packed;
mod partition;
mod pixel;
mod pixel_stage;
mod polygon;
mod raster;
mod rates;
mod reuse;
mod rules;
mod separation;
mod setup;
mod shaded;
mod stages;
mod state;
mod streamout;
mod subgroup;
mod tessellator;
mod vertex;
mod workgroup;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use amdgpu::registers::*;

use crate::Result;
use crate::ordering::{self, Agent};
use crate::statistics::Counter;
use crate::workers::{Machine, Workers};
use assembly::{Assembler, Primitive, Shape};
pub(crate) use assembly::{IndexBuffer, Vertices};
use binning::Binned;
use context::Context;
use feed::Feed;
use front::FrontEnd;
use pixel_stage::PixelStage;
use separation::Separation;
use setup::Geometry;
pub(crate) use stages::Stages;
use state::Draw;

/// A batch is drawn when it comes to this many primitives or runs, which bounds its memory.
const BATCH_PRIMITIVES: usize = 1 << 16;
const BATCH_RUNS: usize = 1 << 11;

struct Run<'m> {
    draw: Arc<Draw<'m>>,
    primitives: Range<usize>,
    wide: Range<usize>,
}

pub(crate) struct Batch<'m> {
    machine: Machine<'m>,
    context: Option<Arc<Context<'m>>>,
    runs: Vec<Run<'m>>,
    primitives: Vec<Primitive>,
    /// See [`Feed::wide`].
    wide: Vec<u32>,
    /// About how many primitives the runs will give the rasteriser.
    weight: usize,
    separation: Separation,
}

impl<'m> Batch<'m> {
    pub fn new(machine: Machine<'m>) -> Self {
        Self {
            machine,
            context: None,
            runs: Vec::new(),
            primitives: Vec::new(),
            wide: Vec::new(),
            weight: 0,
            separation: Separation::default(),
        }
    }

    /// To be called when a context register has changed.
    pub fn forget_context(&mut self) {
        self.context = None;
    }

    pub fn add(
        &mut self,
        registers: &RegisterFile,
        vertices: Vertices,
        workers: &mut Workers,
    ) -> Result<()> {
        let stages = Stages::of(registers);
        stages.check(registers)?;
        let assembler = Assembler::new(registers, self.machine.memory, stages, vertices)?;
        let draw = Arc::new(self.describe_draw(registers, stages, assembler.shape())?);
        if self.machine.is_strict() {
            if self.separation.starts_job(self.machine, registers, &draw)? {
                self.draw(workers)?;
            }
            let (fetch, indices) = (Agent::Vertex.does(ordering::Kind::Read), assembler.indices());
            workers.journal().note(fetch, indices.address(), indices.size());
        }
        let (mut start, run_length) = (self.primitives.len(), draw.front.run_length());
        let vertices = assembler.assemble(|primitive, wide| {
            self.primitives.push(primitive);
            self.wide.extend_from_slice(wide);
            if self.primitives.len() - start == run_length {
                self.end_run(&draw, start, workers)?;
                start = self.primitives.len();
            }
            Ok(())
        })?;
        workers.statistics().count(Counter::InputVertices, vertices);
        self.end_run(&draw, start, workers)?;
        if self.separation.ends_job() { self.draw(workers) } else { Ok(()) }
    }

    fn describe_draw(
        &mut self,
        registers: &RegisterFile,
        stages: Stages,
        shape: Shape,
    ) -> Result<Draw<'m>> {
        let context = match &self.context {
            Some(context) => context,
            None => self.context.insert(Arc::new(Context::new(registers, self.machine)?)),
        };
        let machine = self.machine;
        let front = FrontEnd::new(registers, machine, stages, shape, &context.exports)?;

        let shades = context.raster.as_ref().is_some_and(|raster| raster.inputs.is_some());
        let pixel = || PixelStage::new(registers, machine.target(), machine.is_strict());
        Ok(Draw {
            context: context.clone(),
            front,
            rate: rates::Rate::of_draw(registers),
            pixel: shades.then(pixel).transpose()?,
        })
    }

    fn end_run(&mut self, draw: &Arc<Draw<'m>>, start: usize, workers: &mut Workers) -> Result<()> {
        let primitives = start..self.primitives.len();
        if !primitives.is_empty() {
            workers.statistics().count(Counter::InputPrimitives, primitives.len());
            self.weight += primitives.len() * draw.front.amplification;
            let wide = self.runs.last().map_or(0, |run| run.wide.end)..self.wide.len();
            self.runs.push(Run { draw: draw.clone(), primitives, wide });
        }
        if self.weight >= BATCH_PRIMITIVES || self.runs.len() >= BATCH_RUNS {
            self.draw_runs(workers)?;
        }
        Ok(())
    }

    /// Draws all that has been added, which is one job to strict mode.
    pub fn draw(&mut self, workers: &mut Workers) -> Result<()> {
        self.separation.forget_shaders();
        self.draw_runs(workers)?;
        workers.end_job()
    }

    fn draw_runs(&mut self, workers: &mut Workers) -> Result<()> {
        if self.runs.is_empty() {
            return Ok(());
        }
        let machine = self.machine;
        let (mut run_threads, mut tile_threads) = (u32::MAX, u32::MAX);
        for Run { draw, .. } in &self.runs {
            let pixel = draw.pixel.as_ref().map(|pixel| pixel.launch.concurrent_groups(1));
            run_threads = run_threads.min(draw.front.concurrent_runs()?);
            tile_threads = tile_threads.min(pixel.unwrap_or(Ok(u32::MAX))?);
        }

        let geometry: Vec<OnceLock<Geometry>> = self.runs.iter().map(|_| OnceLock::new()).collect();
        workers.run(machine, self.runs.len() as u64, run_threads, |worker, index| {
            let Run { draw, primitives, wide } = &self.runs[index as usize];
            let primitives = &self.primitives[primitives.clone()];
            let feed = Feed { wide: &self.wide[wide.clone()], ..Feed::of(primitives) };
            let shaded = draw.front.shade(machine, worker, &draw.context.exports, feed)?;
            worker.statistics.count(Counter::ClipperInvocations, shaded.primitives.len());
            if let Some(raster) = &draw.context.raster {
                let set_up = || setup::set_up(raster, draw.front.kind, &shaded);
                let unclipped = geometry[index as usize].get_or_init(set_up).unclipped;
                worker.statistics.count(Counter::ClipperPrimitives, unclipped);
            }
            Ok(())
        })?;

        let polygons = self.runs.iter().zip(&geometry).flat_map(|(run, geometry)| {
            geometry.get().into_iter().flat_map(|geometry| {
                geometry.polygons.iter().map(|polygon| Binned {
                    draw: &run.draw,
                    polygon,
                    attributes: &geometry.attributes[polygon.attributes.clone()],
                })
            })
        });
        binning::bin(polygons, |tiles| {
            workers.run(machine, tiles.len() as u64, tile_threads, |worker, index| {
                let tile = tiles[index as usize];
                pixel::draw_tile(machine, worker, tile.area, &tile.polygons)
            })
        })?;

        self.runs.clear();
        self.primitives.clear();
        self.wide.clear();
        self.weight = 0;
        Ok(())
    }
}
