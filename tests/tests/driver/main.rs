//! The Vulkan driver, through the loader.
//!
//! Most tests run on lavapipe too, and under the validation layer, which shows that they ask only
//! what Vulkan promises.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod alone;
mod chips;
mod chosen_descriptors;
mod commands;
mod compute;
mod descriptors;
mod device;
mod drawing;
mod dump;
mod exports;
mod features;
mod helper_lanes;
mod host;
mod images;
mod leaks;
mod mutable_descriptors;
mod out_of_memory;
mod package;
mod pipelines;
mod profile;
mod programs;
mod render_passes;
mod swapchain;
mod synchronization;
mod wild_addresses;

use amdgpu::Target;
use anyhow::{Context, Result};
use vermilion_tests::environment::tool;
use vermilion_tests::shaders;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Options, Resource, default_target};

/// Covers the target with one triangle, at depth 0.5.
const FULL_SCREEN: &str = "void main() {
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0.5, 1);
}";

/// Those beside Vega10.
const OTHER_CHIPS: [Target; 6] = [
    Target::GFX803,
    Target::GFX1010,
    Target::GFX1030,
    Target::GFX1030_WAVE32,
    Target::GFX1100,
    GFX1201_WAVE32,
];
const GFX1201_WAVE32: Target = Target::GFX1201.with_wave_size(32).unwrap();

fn on(driver: Driver, target: Target, test: impl FnOnce(&Gpu) -> Result<()>) {
    let options = Options { driver, target, validate: true, ..Options::default() };
    if let Some(gpu) = tool("glslangValidator").and_then(|_| Gpu::open_with(options)) {
        test(&gpu).and_then(|()| gpu.check_valid()).context(gpu.label()).unwrap();
    }
}

fn on_ours(test: impl FnOnce(&Gpu) -> Result<()>) {
    on(Driver::Vermilion, default_target(), test);
}

/// With the extensions that the validation layer may be too old for, and so without it.
fn on_newer(test: impl FnOnce(&Gpu) -> Result<()>) {
    on_newer_chip(default_target(), test);
}

fn on_newer_chip(target: Target, test: impl FnOnce(&Gpu) -> Result<()>) {
    let options =
        Options { target, newer: true, robust: true, robust2: true, ..Options::default() };
    if let Some(gpu) = tool("glslangValidator").and_then(|_| Gpu::open_with(options)) {
        test(&gpu).context(gpu.label()).unwrap();
    }
}

fn on_both(test: impl Fn(&Gpu) -> Result<()>) {
    on(Driver::Lavapipe, Target::GFX900, &test);
    on_ours(test);
}

/// For a test that does not draw.
fn on_every_chip(test: impl Fn(&Gpu) -> Result<()>) {
    on_ours(&test);
    OTHER_CHIPS.into_iter().for_each(|target| on(Driver::Vermilion, target, &test));
}

/// Likewise, and on lavapipe.
fn on_all(test: impl Fn(&Gpu) -> Result<()>) {
    on(Driver::Lavapipe, Target::GFX900, &test);
    on_every_chip(test);
}

/// For use inside the functions above, which skip the test if the tool is missing.
fn glsl(stage: &str, source: &str) -> Vec<u32> {
    shaders::glsl(stage, &format!("#version 460\n{source}")).expect("glslang is installed")
}

/// Runs one workgroup, and gives the `len` words of binding 0. `others` are bound after that.
fn computed(gpu: &Gpu, spirv: &[u32], len: usize, others: &[Resource]) -> Result<Vec<u32>> {
    let output = gpu.buffer(&vec![0; len])?;
    let resources = &[&[Resource::Storage(&output)], others].concat();
    gpu.run(&Compute { spirv, resources, ..Compute::default() })?;
    Ok(output.words())
}
