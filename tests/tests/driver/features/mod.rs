//! Optional features and generous limits: what the driver advertises has to work.

mod atomics;
mod callbacks;
mod conditions;
mod copies;
mod descriptor_buffers;
mod dynamic_state;
mod external;
mod feedback;
mod fragments;
mod geometry;
mod host_copies;
mod limits;
mod linking;
mod maintenance;
mod memory;
mod objects;
mod planes;
mod primitives;
mod queues;
mod robustness;
mod samplers;
mod shaders;
mod shading_rates;
mod subgroups;
mod tessellation;
mod textures;
mod vertices;

use ash::vk;

use amdgpu::Target;
use anyhow::Result;
use vermilion_tests::vulkan::{Driver, Gpu};

use crate::{computed, glsl};

const FLOATS: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

/// One of each generation that draws.
const DRAWING_CHIPS: [Target; 4] =
    [Target::GFX900, Target::GFX1030, Target::GFX1100, crate::GFX1201_WAVE32];

fn on_drawing_chips(test: impl Fn(&Gpu) -> Result<()>) {
    DRAWING_CHIPS.into_iter().for_each(|target| crate::on(Driver::Vermilion, target, &test));
}

fn on_newer_drawing_chips(test: impl Fn(&Gpu) -> Result<()>) {
    let chips = DRAWING_CHIPS.into_iter().chain([Target::GFX1030_WAVE32]);
    chips.for_each(|target| crate::on_newer_chip(target, &test));
}

/// Lavapipe witnesses what the test expects.
fn on_lavapipe_and_drawing_chips(test: impl Fn(&Gpu) -> Result<()>) {
    crate::on(Driver::Lavapipe, Target::GFX900, &test);
    on_drawing_chips(test);
}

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

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// A value for each pixel of the default target.
fn each_pixel<T>(value: impl Fn(u32, u32) -> T) -> Vec<T> {
    (0..64).map(|at| value(at % 8, at / 8)).collect()
}
