//! Runs a case's shaders, in the interpreter or on a driver, on the same input.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ash::vk;
use nir::interpret::{self, Invocation, Outputs};
use nir::{Location, Shader, SystemValue, Varying};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::emit::layout::*;
use super::emit::picture::{HEIGHT, VERTICES, WIDTH};
use super::points;
use super::program::{Case, FLAT_VARYINGS, PUSH_WORDS, Shape, Stage};
use crate::vulkan::{Compute, Draw, Frame, Gpu, ImageInfo, Resource};

const CELL_WORDS: usize = CELL_BYTES as usize / 4;
const VERTEX_DEPTH: f32 = 0.5;

pub struct Input {
    /// The input, output and uniform buffers.
    buffers: [Vec<u32>; 3],
    texels: Vec<u32>,
    push: Vec<u32>,
    groups: Option<u32>,
    shape: Option<Shape>,
}

#[derive(PartialEq)]
pub struct Outcome {
    memory: Vec<u32>,
    frame: Option<Frame>,
}

impl Outcome {
    /// Where this first differs from what was expected.
    pub fn difference(&self, expected: &Self) -> Option<String> {
        fn first<T: PartialEq + Copy>(got: &[T], expected: &[T]) -> Option<(usize, T, T)> {
            let position = got.iter().zip(expected).position(|(a, b)| a != b)?;
            Some((position, got[position], expected[position]))
        }
        if let Some((at, got, expected)) = first(&self.memory, &expected.memory) {
            return Some(format!(
                "word {} of cell {} is {got:#x}, not {expected:#x}",
                at % CELL_WORDS,
                at / CELL_WORDS
            ));
        }
        let (frame, expected) =
            self.frame.as_ref().zip(expected.frame.as_ref()).filter(|(a, b)| a != b)?;
        Some(
            match (first(&frame.colours, &expected.colours), first(&frame.depths, &expected.depths))
            {
                (Some((at, got, expected)), _) => {
                    format!("pixel {at} is {got:x?}, not {expected:x?}")
                }
                (_, Some((at, got, expected))) => format!("depth {at} is {got}, not {expected}"),
                _ => format!(
                    "{} samples passed, not {}",
                    frame.samples_passed, expected.samples_passed
                ),
            },
        )
    }
}

impl Input {
    pub fn of(case: &Case) -> Self {
        let mut rng = SmallRng::seed_from_u64(!case.seed);
        let mut words = |count: u32| -> Vec<u32> {
            let word = |_| {
                let any: u32 = rng.random();
                [any, any, any >> 16, any >> 29, !(any >> 29), 1 << (any % 32)]
                    [rng.random_range(0..6)]
            };
            (0..count).map(word).collect()
        };
        let output =
            (0..OUTPUT_CELLS * CELL_BYTES / 4).map(|at| at.wrapping_mul(0x9e37_79b9)).collect();
        Self {
            buffers: [words(INPUT_CELLS * CELL_BYTES / 4), output, words(4 * UNIFORM_VECTORS)],
            texels: words(4 * TEXTURE_SIDE * TEXTURE_SIDE),
            push: words(PUSH_WORDS),
            shape: case.shaders[0].shape,
            groups: if let Stage::Compute { groups, .. } = case.shaders[0].stage {
                Some(groups)
            } else {
                None
            },
        }
    }

    fn push_constants(&self, output_address: u64) -> Vec<u32> {
        [&self.push[..], &[output_address as u32, (output_address >> 32) as u32]].concat()
    }

    pub fn run(&self, gpu: &Gpu, modules: &[Vec<u32>]) -> Result<Outcome> {
        let [input, output, uniform] = [
            gpu.buffer(&self.buffers[0])?,
            gpu.buffer(&self.buffers[1])?,
            gpu.buffer(&self.buffers[2])?,
        ];
        let texture = gpu.image(ImageInfo::new(
            vk::Format::R32G32B32A32_UINT,
            [TEXTURE_SIDE; 2],
            vk::ImageUsageFlags::SAMPLED,
        ))?;
        texture.write(&self.texels)?;
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        let resources = &[
            Resource::Storage(&input),
            Resource::Storage(&output),
            Resource::Uniform(&uniform),
            Resource::Sampled(&texture, *sampler),
        ];
        let push = &self.push_constants(output.address);
        let frame = match self.groups {
            Some(groups) => gpu
                .run(&Compute {
                    spirv: &modules[0],
                    resources,
                    push,
                    groups: [groups, 1, 1],
                    ..Compute::default()
                })
                .map(|()| None)?,
            None if let Some(shape) = self.shape => Some(points::draw(
                gpu,
                shape,
                modules,
                Draw { resources, push, ..Draw::default() },
            )?),
            None => {
                let (vertex, fragment, size) = (&modules[0], &modules[1], [WIDTH, HEIGHT]);
                Some(gpu.draw(&Draw {
                    vertex,
                    fragment,
                    resources,
                    push,
                    vertices: VERTICES,
                    size,
                    ..Draw::default()
                })?)
            }
        };
        Ok(Outcome { memory: output.words(), frame })
    }

    pub fn interpret(&self, shaders: &[Shader]) -> Result<Outcome> {
        let bytes = |words: &[u32]| bytemuck::cast_slice(words).to_vec();
        let buffer = |(binding, words): (u32, &Vec<u32>)| interpret::Buffer {
            binding: (0, binding, 0),
            bytes: bytes(words),
        };
        let levels = vec![self.texels.as_chunks().0.to_vec()];
        let mut resources = interpret::Resources {
            buffers: [INPUT, OUTPUT, UNIFORM].into_iter().zip(&self.buffers).map(buffer).collect(),
            textures: vec![interpret::Texture {
                binding: (0, TEXTURE, 0),
                width: TEXTURE_SIDE,
                height: TEXTURE_SIDE,
                levels,
            }],
            push_constants: bytes(
                &self.push_constants(interpret::Resources::address(OUTPUT as usize)),
            ),
            ..Default::default()
        };
        let frame = match self.groups {
            Some(groups) => {
                interpret::dispatch(&shaders[0], [groups, 1, 1], &mut resources).map(|()| None)?
            }
            None if let Some(shape) = self.shape => {
                Some(points::interpret(shape, shaders, &mut resources)?)
            }
            None => Some(draw(&shaders[0], &shaders[1], &mut resources)?),
        };
        let memory = resources.buffers[OUTPUT as usize]
            .bytes
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word));
        Ok(Outcome { memory: memory.collect(), frame })
    }
}

fn draw(vertex: &Shader, fragment: &Shader, resources: &mut interpret::Resources) -> Result<Frame> {
    let invocation = |index| Invocation {
        system: [((SystemValue::VertexIndex, 0), index)].into(),
        ..Default::default()
    };
    let vertices =
        interpret::shade(vertex, &(0..VERTICES).map(invocation).collect::<Vec<_>>(), resources)?;
    let corners: Vec<_> =
        vertices.into_iter().take(3).collect::<Option<_>>().context("a vertex has no outputs")?;

    let quads = (0..HEIGHT).step_by(2).flat_map(|y| (0..WIDTH).step_by(2).map(move |x| [x, y]));
    let quads = quads.filter(|&corner| is_covered(corner));
    let pixels: Vec<_> =
        quads.flat_map(|[x, y]| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]).collect();
    let fragments: Vec<_> = pixels.iter().map(|&pixel| fragment_at(pixel, &corners)).collect();

    shade_pixels(fragment, pixels, &fragments, [WIDTH, HEIGHT], resources)
}

/// The frame after these fragments, each at its pixel.
pub fn shade_pixels(
    fragment: &Shader,
    pixels: Vec<[u32; 2]>,
    fragments: &[Invocation],
    [width, height]: [u32; 2],
    resources: &mut interpret::Resources,
) -> Result<Frame> {
    let count = (width * height) as usize;
    let mut frame =
        Frame { colours: vec![[0; 4]; count], depths: vec![1.0; count], samples_passed: 0 };
    for ([x, y], outputs) in
        pixels.into_iter().zip(interpret::shade(fragment, fragments, resources)?)
    {
        let Some(outputs) = outputs else { continue };
        let (at, output) = ((y * width + x) as usize, |location, component| {
            outputs.get(&Varying { location, component }).copied()
        });
        frame.colours[at] =
            [0, 1, 2, 3].map(|component| output(Location::Generic(0), component).unwrap_or(0));
        frame.depths[at] = output(Location::Depth, 0).map_or(VERTEX_DEPTH, f32::from_bits);
        frame.samples_passed += 1;
    }
    Ok(frame)
}

/// The weights of the second and third vertices at a pixel's centre.
fn weights([x, y]: [u32; 2]) -> [f32; 2] {
    [(x as f32 + 0.5) / WIDTH as f32, (y as f32 + 0.5) / HEIGHT as f32]
}

fn is_covered(pixel: [u32; 2]) -> bool {
    weights(pixel).iter().sum::<f32>() < 1.0
}

fn fragment_at(pixel: [u32; 2], corners: &[Outputs]) -> Invocation {
    let [i, j] = weights(pixel);
    let input = |(&varying, &first): (&Varying, &u32)| {
        let [a, b, c] = [0, 1, 2].map(|corner| f32::from_bits(corners[corner][&varying]));
        let is_smooth = varying.location == Location::Generic(FLAT_VARYINGS as u8);
        (varying, if is_smooth { (a + i * (b - a) + j * (c - a)).to_bits() } else { first })
    };
    let inputs: BTreeMap<_, _> = corners[0].iter().map(input).collect();
    Invocation { helper: !is_covered(pixel), inputs, ..at_pixel(pixel) }
}

pub fn at_pixel(pixel: [u32; 2]) -> Invocation {
    let coordinate = |axis: u8| {
        ((SystemValue::FragCoord, axis), (pixel[usize::from(axis)] as f32 + 0.5).to_bits())
    };
    Invocation { system: [0, 1].map(coordinate).into(), ..Invocation::default() }
}
