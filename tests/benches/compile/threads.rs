//! How much more two threads compile than one, by the wall clock. It needs two idle cores.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use vermilion_tests::large::SHAPES;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Options, Resource};

use crate::Shader;

/// One thread and two take turns, and each reports its least time.
const ROUNDS: usize = 5;
/// Each has a small pipeline of every shape, in which the driver's own part is largest.
const BATCHES: usize = 100;
const PIPELINE_WORDS: usize = 1000;

pub fn run() -> Result<()> {
    report("the library, on the corpus", &Shader::all()?, |shader| shader.compile().map(drop))?;

    let gpu =
        Gpu::open_with(Options { driver: Driver::Vermilion, debug: "", ..Options::default() });
    let gpu = gpu.context("the driver did not start")?;

    let modules = SHAPES.iter().map(|shape| shape.module(PIPELINE_WORDS));
    let modules = modules.collect::<Option<Vec<_>>>().context("glslangValidator is missing")?;
    report("the driver", &[&modules; BATCHES], |modules| {
        let buffer = gpu.buffer(&[0])?;
        let resources = &[Resource::Storage(&buffer), Resource::Storage(&buffer)];
        let create = |spirv: &Vec<u32>| {
            gpu.compute_pipeline(&Compute { spirv, resources, ..Compute::default() })
        };
        modules.iter().try_for_each(|spirv| create(spirv).map(drop))
    })
}

fn report<T: Sync>(name: &str, jobs: &[T], run: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build();
    let mut sides = [(pool(1)?, Duration::MAX), (pool(2)?, Duration::MAX)];
    for _ in 0..ROUNDS {
        for (pool, least) in &mut sides {
            let start = Instant::now();
            pool.install(|| jobs.par_iter().with_max_len(1).try_for_each(&run))?;
            *least = start.elapsed().min(*least);
        }
    }
    let [(_, one), (_, two)] = sides;
    println!(
        "{name}: {one:.0?} on one thread, {two:.0?} on two: {:.2} times",
        one.div_duration_f64(two)
    );
    Ok(())
}
