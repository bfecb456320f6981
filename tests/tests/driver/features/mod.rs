//! Optional features and generous limits: what the driver advertises has to work.

mod atomics;
mod copies;
mod fragments;
mod limits;
mod memory;
mod objects;
mod textures;
mod vertices;

use anyhow::Result;
use ash::vk;
use vermilion_tests::vulkan::{Compute, Gpu, Resource};

use crate::glsl;

const FLOATS: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

/// A fragment shader whose `main` is `body`, which writes the `uvec4` called `colour`.
fn fragment(declarations: &str, body: &str) -> Vec<u32> {
    let output = "layout(location = 0) out uvec4 colour;";
    glsl("frag", &format!("{declarations}\n{output} void main() {{ {body} }}"))
}

/// A vertex shader that covers the viewport, and then runs `body`.
fn covering(declarations: &str, body: &str) -> Vec<u32> {
    let main = crate::FULL_SCREEN.replace('}', &format!("{body} }}"));
    glsl("vert", &format!("{declarations}\n{main}"))
}

/// A value for each pixel of the default target.
fn each_pixel<T>(value: impl Fn(u32, u32) -> T) -> Vec<T> {
    (0..64).map(|at| value(at % 8, at / 8)).collect()
}

/// Runs one workgroup, and gives the `len` words of binding 0. `others` are bound after that.
fn computed(gpu: &Gpu, spirv: &[u32], len: usize, others: &[Resource]) -> Result<Vec<u32>> {
    let output = gpu.buffer(&vec![0; len])?;
    let resources = &[&[Resource::Storage(&output)], others].concat();
    gpu.run(&Compute { spirv, resources, ..Compute::default() })?;
    Ok(output.words())
}
