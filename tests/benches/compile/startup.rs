//! What an application waits for beside compiles: a device, and pipelines that a cache has.
//!
//! Each driver is measured by a copy of this program, by the wall clock.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use amdgpu::Target;
use anyhow::{Context, Result, ensure};
use ash::vk;
use vermilion_tests::large::SHAPES;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Options, Resource};

use crate::{geometric_mean, on_radv, on_vermilion, output_of};

/// Set for the copy, to a folder of modules.
pub const MODULES: &str = "VERMILION_CACHED_MODULES";

const WORDS: [usize; 3] = [1000, 4000, 16_000];
/// The drivers take turns, and each figure is the least of all.
const TURNS: usize = 3;
const ROUNDS: usize = 8;
const FIGURES: [&str; 5] = [
    "first instance and device",
    "another device",
    "cache hit",
    "cache hit, with its module",
    "cache hit, with loading the cache",
];

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (number, shape) in SHAPES.iter().enumerate() {
        for words in WORDS {
            let module = shape.module(words).context("glslangValidator is missing")?;
            let path = folder.path().join(format!("{number}-{words}.spv"));
            fs::write(path, bytemuck::cast_slice(&module))?;
        }
    }
    let (program, mut least) = (env::current_exe()?, [[f64::MAX; FIGURES.len()]; 2]);
    for _ in 0..TURNS {
        let drivers =
            [on_radv(&Target::GFX900, &program)?, on_vermilion(&Target::GFX900, &program)?];
        for (driver, least) in drivers.into_iter().zip(&mut least) {
            for (figure, least) in measure(driver, folder.path())?.into_iter().zip(least) {
                *least = figure.min(*least);
            }
        }
    }
    println!("{:<36}{:>12}{:>12}{:>15}", "", "RADV µs", "our µs", "times as fast");
    for ((name, radv), ours) in FIGURES.into_iter().zip(least[0]).zip(least[1]) {
        println!("{name:<36}{radv:>12.1}{ours:>12.1}{:>15.2}", radv / ours);
    }
    Ok(())
}

fn measure(mut driver: Command, modules: &Path) -> Result<Vec<f64>> {
    driver.env(MODULES, modules).env("MESA_SHADER_CACHE_DISABLE", "true");
    Ok(output_of(&mut driver)?.lines().map(str::parse).collect::<Result<_, _>>()?)
}

/// Prints each of [`FIGURES`] in microseconds. Those of hits are geometric means over the modules.
pub fn measure_here(modules: &Path) -> Result<()> {
    let start = Instant::now();
    let options = Options { driver: Driver::Environment, debug: "", ..Options::default() };
    let gpu = Gpu::open_with(options).context("the driver did not start")?;
    println!("{}\n{}", microseconds_since(start), device_time(&gpu)?);
    let paths = fs::read_dir(modules)?.map(|entry| Ok(entry?.path()));
    let hits = paths.map(|path: Result<PathBuf>| hit_times(&gpu, &path?));
    let hits = hits.collect::<Result<Vec<_>>>()?;
    (0..3).for_each(|kind| println!("{}", geometric_mean(hits.iter().map(|times| times[kind]))));
    Ok(())
}

fn device_time(gpu: &Gpu) -> Result<f64> {
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let mut devices = Vec::new();
    // SAFETY: `info` outlives the call.
    let create = || unsafe { gpu.instance.create_device(gpu.physical, &info, None) };
    let time = least_time(|| create().map(|device| devices.push(device)).context("no device"));
    // SAFETY: nothing was made from them.
    devices.iter().for_each(|device| unsafe { device.destroy_device(None) });
    time
}

fn hit_times(gpu: &Gpu, module: &Path) -> Result<[f64; 3]> {
    let spirv = ash::util::read_spv(&mut fs::File::open(module)?)?;
    let buffer = gpu.buffer(&[0])?;
    let bindings = gpu.bindings(&[Resource::Storage(&buffer), Resource::Storage(&buffer)])?;
    let cache_of = |data: &[u8]| -> Result<_> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        // SAFETY: `info` outlives the call.
        Ok(gpu.own(unsafe { gpu.device.create_pipeline_cache(&info, None)? }))
    };
    let (cache, module) = (cache_of(&[])?, gpu.shader(&spirv)?);
    gpu.compile_compute(&Compute::default(), *module, *bindings.layout, *cache)?;
    // SAFETY: the cache is the device's.
    let saved = unsafe { gpu.device.get_pipeline_cache_data(*cache)? };
    ensure!(saved.len() > size_of::<vk::PipelineCacheHeaderVersionOne>(), "the cache is off");

    let flags = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    let only_hits = Compute { flags, ..Compute::default() };
    let hit = |module, cache| gpu.compile_compute(&only_hits, module, *bindings.layout, cache);
    Ok([
        least_time(|| hit(*module, *cache))?,
        least_time(|| gpu.shader(&spirv).and_then(|new| Ok((hit(*new, *cache)?, new))))?,
        least_time(|| cache_of(&saved).and_then(|new| Ok((hit(*module, *new)?, new))))?,
    ])
}

/// Without the time to destroy what is made.
fn least_time<T>(mut make: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..ROUNDS).try_fold(f64::MAX, |least, _| {
        let start = Instant::now();
        make().map(|_made| microseconds_since(start).min(least))
    })
}

fn microseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e6
}
