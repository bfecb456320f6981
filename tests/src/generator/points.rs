//! Runs a pipeline with tessellation or a geometry shader. It draws points, each on a pixel of its
//! own, so that neither their order nor how often a vertex is shaded shows.

use anyhow::{Context, Result};
use ash::vk::{self, PrimitiveTopology as Topology};
use nir::interpret::{self, Invocation, Outputs, Patch, Resources};
use nir::{Location, Shader, SystemValue, Varying};
use spirv::ExecutionMode;

use super::program::Shape;
use super::run::{at_pixel, shade_pixels};
use crate::vulkan::{Draw, Frame, Gpu};

pub const WIDTH: u32 = 32;
pub const HEIGHT: u32 = 16;
pub const PIXELS: u32 = WIDTH * HEIGHT;

/// The most that a domain has.
pub const CORNERS: u32 = 4;

pub fn draw(gpu: &Gpu, shape: Shape, modules: &[Vec<u32>], with: Draw) -> Result<Frame> {
    use vk::ShaderStageFlags as Flag;
    let tessellation =
        shape.tessellation.map(|_| [Flag::TESSELLATION_CONTROL, Flag::TESSELLATION_EVALUATION]);
    let flags = tessellation.into_iter().flatten().chain(shape.geometry.map(|_| Flag::GEOMETRY));
    let topology = match shape.vertices {
        _ if tessellation.is_some() => Topology::PATCH_LIST,
        1 => Topology::POINT_LIST,
        2 => Topology::LINE_LIST,
        3 => Topology::TRIANGLE_LIST,
        4 => Topology::LINE_LIST_WITH_ADJACENCY,
        _ => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
    };
    gpu.draw(&Draw {
        vertex: &modules[0],
        between: &Vec::from_iter(flags.zip(modules[1..].iter().map(Vec::as_slice))),
        fragment: &modules[modules.len() - 1],
        topology,
        patch_vertices: shape.vertices,
        vertices: shape.primitives * shape.vertices,
        size: [WIDTH, HEIGHT],
        ..with
    })
}

pub fn interpret(shape: Shape, shaders: &[Shader], resources: &mut Resources) -> Result<Frame> {
    let vertex = |index| Invocation {
        system: [((SystemValue::VertexIndex, 0), index)].into(),
        ..Invocation::default()
    };
    let mut vertices =
        shade(&shaders[0], (0..shape.primitives * shape.vertices).map(vertex), resources)?;
    let mut corners = shape.vertices as usize;
    if let Some((domain, controlled)) = shape.tessellation {
        let mut points = Vec::new();
        for (id, inputs) in (0..).zip(vertices.chunks(corners)) {
            let patch =
                interpret::control(&shaders[1], &invocations(id, inputs, controlled), resources)?;
            points.extend(
                domain_corners(domain).iter().map(|&corner| evaluation(id, &patch, corner)),
            );
        }
        (vertices, corners) = (shade(&shaders[2], points.into_iter(), resources)?, 1);
    }
    if let Some([count, most]) = shape.geometry {
        let all = Vec::from_iter(
            (0..)
                .zip(vertices.chunks(corners))
                .flat_map(|(id, inputs)| invocations(id, inputs, count)),
        );
        let emitted =
            interpret::emit(&shaders[shaders.len() - 2], &all, resources)?.into_iter().flatten();
        vertices =
            emitted.filter(|vertex| vertex.index < most).map(|vertex| vertex.outputs).collect();
    }

    // A point is the first of a quad, whose others are helpers.
    let (mut pixels, mut fragments) = (Vec::new(), Vec::new());
    for inputs in vertices {
        let pixel = [(0, WIDTH), (1, HEIGHT)].map(|(axis, size)| {
            let coordinate = f32::from_bits(inputs[&Varying::new(Location::Position, axis)]);
            ((coordinate + 1.0) * size as f32 / 2.0) as u32
        });
        pixels.extend([pixel; 4]);
        fragments.extend((0..4).map(|lane| Invocation {
            helper: lane != 0,
            inputs: inputs.clone(),
            ..at_pixel(pixel)
        }));
    }
    shade_pixels(&shaders[shaders.len() - 1], pixels, &fragments, [WIDTH, HEIGHT], resources)
}

fn shade(
    shader: &Shader,
    invocations: impl Iterator<Item = Invocation>,
    resources: &mut Resources,
) -> Result<Vec<Outputs>> {
    let outputs = interpret::shade(shader, &Vec::from_iter(invocations), resources)?;
    outputs.into_iter().collect::<Option<_>>().context("a vertex has no outputs")
}

/// Those of a control or a geometry shader, for one patch or primitive.
fn invocations(id: u32, vertices: &[Outputs], count: u32) -> Vec<Invocation> {
    let invocation = |index| Invocation {
        system: [((SystemValue::PrimitiveId, 0), id), ((SystemValue::InvocationId, 0), index)]
            .into(),
        patch: Patch { vertices: vertices.to_vec(), ..Patch::default() },
        ..Invocation::default()
    };
    (0..count).map(invocation).collect()
}

fn evaluation(id: u32, patch: &Patch, corner: [f32; 2]) -> Invocation {
    let coordinates =
        (0..).zip(corner).map(|(axis, at)| ((SystemValue::TessCoord, axis), at.to_bits()));
    let system = coordinates.chain([((SystemValue::PrimitiveId, 0), id)]).collect();
    Invocation { system, patch: patch.clone(), ..Invocation::default() }
}

/// All that levels of 1 make of it.
fn domain_corners(domain: ExecutionMode) -> &'static [[f32; 2]] {
    let count = match domain {
        ExecutionMode::Isolines => 2,
        ExecutionMode::Triangles => 3,
        _ => 4,
    };
    &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]][..count]
}
