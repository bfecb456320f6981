//! The Vulkan driver, through the loader.
//!
//! Most tests run on lavapipe too, and under the validation layer, which shows that they ask only
//! what Vulkan promises.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod commands;
mod compute;
mod descriptors;
mod device;
mod drawing;
mod dump;
mod exports;
mod features;
mod images;
mod pipelines;
mod programs;
mod render_passes;
mod swapchain;
mod synchronization;

use anyhow::{Context, Result};
use vermilion_tests::environment::tool;
use vermilion_tests::shaders;
use vermilion_tests::vulkan::{Driver, Gpu, Options};

/// Covers the target with one triangle, at depth 0.5.
const FULL_SCREEN: &str = "void main() {
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0.5, 1);
}";

fn on(driver: Driver, test: impl FnOnce(&Gpu) -> Result<()>) {
    let options = Options { driver, validate: true, ..Options::default() };
    if let Some(gpu) = tool("glslangValidator").and_then(|_| Gpu::open_with(options)) {
        test(&gpu).and_then(|()| gpu.check_valid()).context(gpu.name()).unwrap();
    }
}

fn on_ours(test: impl FnOnce(&Gpu) -> Result<()>) {
    on(Driver::Vermilion, test);
}

fn on_both(test: impl Fn(&Gpu) -> Result<()>) {
    on(Driver::Lavapipe, &test);
    on_ours(test);
}

/// For use inside the functions above, which skip the test if the tool is missing.
fn glsl(stage: &str, source: &str) -> Vec<u32> {
    shaders::glsl(stage, &format!("#version 460\n{source}")).expect("glslang is installed")
}
