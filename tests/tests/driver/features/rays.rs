//! Acceleration structures, ray queries and ray tracing pipelines, against a search of every triangle.

use std::array::from_fn;

use anyhow::Result;
use ash::khr::{ray_query, ray_tracing_pipeline};
use ash::vk::{self, ShaderStageFlags as Stage};
use rand::prelude::*;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Leaves, Options, Resource, Tree};

use super::on_newer_drawing_chips;
use crate::glsl;

type Triangle = [[f32; 3]; 3];

/// Rays run along z, from a grid of this side over the unit square.
const SIDE: u32 = 16;
const MISSED: u32 = u32::MAX;

const COMMON: &str = "
    layout(push_constant) uniform Push { uvec2 tree; uint side; };
    layout(binding = 0) buffer Out { uint found[]; };
    vec3 origin(uint ray) { return vec3((vec2(ray % side, ray / side) + 0.5) / side, -1); }";

fn with_rays(test: impl Fn(&Gpu) -> Result<()>) {
    on_newer_drawing_chips(|gpu| if gpu.offers(ray_query::NAME) { test(gpu) } else { Ok(()) });
}

/// Flat ones, each at its own depth.
fn scattered(seed: u64, count: usize, size: f32) -> Vec<Triangle> {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut triangle = |_| {
        let [x, y, z]: [f32; 3] = random.random();
        from_fn(|_| [x + size * random.random::<f32>(), y + size * random.random::<f32>(), z])
    };
    (0..count).map(&mut triangle).collect()
}

/// For each ray, the nearest triangle among those that count.
fn nearest(triangles: &[Triangle], counts: impl Fn(u32) -> bool) -> Vec<u32> {
    let of_ray = |ray: u32| {
        let [x, y] = [ray % SIDE, ray / SIDE].map(|it| (it as f32 + 0.5) / SIDE as f32);
        let is_hit = |corners: &Triangle| {
            let sides: [bool; 3] = from_fn(|at| {
                let (a, b) = (corners[at], corners[(at + 1) % 3]);
                (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0])
            });
            sides == [sides[0]; 3]
        };
        let hits = (0..).zip(triangles).filter(|&(index, it)| counts(index) && is_hit(it));
        hits.min_by(|a, b| a.1[0][2].total_cmp(&b.1[0][2])).map_or(MISSED, |it| it.0)
    };
    (0..SIDE * SIDE).map(of_ray).collect()
}

fn push(top: &Tree, side: u32) -> [u32; 3] {
    [top.address as u32, (top.address >> 32) as u32, side]
}

/// The shader turns every third triangle down.
fn query(gpu: &Gpu, bottom: &Tree, side: u32) -> Result<Vec<u32>> {
    let source = format!(
        "#extension GL_EXT_ray_query : require
        #extension GL_EXT_ray_tracing : require
        layout(local_size_x = 64) in; {COMMON}
        void main() {{
            rayQueryEXT query;
            uint ray = gl_GlobalInvocationID.x;
            rayQueryInitializeEXT(query, accelerationStructureEXT(tree), 0, 0xff, origin(ray), 0, vec3(0, 0, 1), 9);
            while (rayQueryProceedEXT(query))
                if (rayQueryGetIntersectionPrimitiveIndexEXT(query, false) % 3 != 0) rayQueryConfirmIntersectionEXT(query);
            bool is_hit = rayQueryGetIntersectionTypeEXT(query, true) != 0;
            found[ray] = is_hit ? rayQueryGetIntersectionPrimitiveIndexEXT(query, true) : -1;
        }}"
    );
    let top = gpu.tree(Leaves::Instances(&[(bottom, [0.0; 3])]), None)?;
    let found = gpu.buffer(&vec![0; (side * side) as usize])?;
    gpu.run(&Compute {
        spirv: &glsl("comp", &source),
        resources: &[Resource::Storage(&found)],
        push: &push(&top, side),
        groups: [side * side / 64, 1, 1],
        ..Compute::default()
    })?;
    Ok(found.words())
}

fn check_queries(gpu: &Gpu, tree: &Tree, triangles: &[Triangle]) -> Result<()> {
    assert_eq!(
        query(gpu, tree, SIDE)?,
        nearest(triangles, |it| it % 3 != 0),
        "{}",
        triangles.len()
    );
    Ok(())
}

#[test]
fn a_query_finds_the_nearest_triangle_of_a_tree_of_any_size() {
    with_rays(|gpu| {
        [0, 2, 5, 300].into_iter().try_for_each(|count| {
            let triangles = scattered(count as u64, count, 0.4);
            check_queries(gpu, &gpu.tree(Leaves::Triangles(&triangles), None)?, &triangles)
        })
    });
}

#[test]
fn a_tree_is_updated_serialised_and_read_back() {
    with_rays(|gpu| {
        let [before, after] = [1, 2].map(|seed| scattered(seed, 60, 0.5));
        let first = gpu.tree(Leaves::Triangles(&before), None)?;
        let updated = gpu.tree(Leaves::Triangles(&after), Some(&first))?;
        let (saved, copy) = (gpu.buffer(&[0; 4096])?, gpu.empty_tree(16 << 10)?);
        let save = vk::CopyAccelerationStructureToMemoryInfoKHR::default()
            .src(updated.handle)
            .dst(vk::DeviceOrHostAddressKHR { device_address: saved.address })
            .mode(vk::CopyAccelerationStructureModeKHR::SERIALIZE);
        let load = vk::CopyMemoryToAccelerationStructureInfoKHR::default()
            .src(vk::DeviceOrHostAddressConstKHR { device_address: saved.address })
            .dst(copy.handle)
            .mode(vk::CopyAccelerationStructureModeKHR::DESERIALIZE);
        // SAFETY: the buffer and the copy have room for a tree of that many triangles.
        gpu.submit(|_, commands| unsafe {
            copy.functions.cmd_copy_acceleration_structure_to_memory(commands, &save);
            gpu.barrier(commands);
            copy.functions.cmd_copy_memory_to_acceleration_structure(commands, &load);
        })?;
        check_queries(gpu, &first, &before)?;
        check_queries(gpu, &copy, &after)
    });
}

/// Gives what each ray finds. Each stage but the any-hit shader has a group, in this order: generation,
/// miss, callable, a hit group of triangles and one of boxes.
fn trace(gpu: &Gpu, sources: [&str; 6], top: &Tree, side: u32) -> Result<Vec<u32>> {
    use vk::RayTracingShaderGroupTypeKHR as Kind;
    const RECORD: u64 = 64;
    let kinds = [
        ("rgen", Stage::RAYGEN_KHR),
        ("rmiss", Stage::MISS_KHR),
        ("rcall", Stage::CALLABLE_KHR),
        ("rchit", Stage::CLOSEST_HIT_KHR),
        ("rahit", Stage::ANY_HIT_KHR),
        ("rint", Stage::INTERSECTION_KHR),
    ];
    let modules = kinds.iter().zip(sources).map(|((name, _), source)| {
        gpu.shader(&glsl(
            name,
            &format!("#extension GL_EXT_ray_tracing : require\n{COMMON} {source}"),
        ))
    });
    let modules = modules.collect::<Result<Vec<_>>>()?;
    let stages = Vec::from_iter(kinds.iter().zip(&modules).map(|(&(_, stage), module)| {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(**module).name(c"main")
    }));
    let group = |ty, [general, closest, any, intersection]: [u32; 4]| {
        let group =
            vk::RayTracingShaderGroupCreateInfoKHR::default().ty(ty).general_shader(general);
        group.closest_hit_shader(closest).any_hit_shader(any).intersection_shader(intersection)
    };
    let none = vk::SHADER_UNUSED_KHR;
    let mut groups = Vec::from_iter((0..3).map(|it| group(Kind::GENERAL, [it, none, none, none])));
    groups.push(group(Kind::TRIANGLES_HIT_GROUP, [none, 3, 4, none]));
    groups.push(group(Kind::PROCEDURAL_HIT_GROUP, [none, 3, none, 5]));
    let found = gpu.buffer(&vec![0; (side * side) as usize])?;
    let bindings = gpu.bindings(&[Resource::Storage(&found)])?;
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(&stages)
        .groups(&groups)
        .max_pipeline_ray_recursion_depth(4)
        .layout(*bindings.layout);
    let functions = ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device);
    // SAFETY: each object outlives the submission, and each structure the call that reads it.
    unsafe {
        let made = functions.create_ray_tracing_pipelines(
            Default::default(),
            Default::default(),
            &[info],
            None,
        );
        let pipeline = gpu.own(made.map_err(|it| it.1)?[0]);
        let handles = functions.get_ray_tracing_shader_group_handles(*pipeline, 0, 5, 5 * 32)?;
        let records = handles.chunks(32).flat_map(|it| [super::words_of(it), vec![0; 8]].concat());
        let table = gpu
            .buffer_for(vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR, &Vec::from_iter(records))?;
        let [generation, miss, callable, hit] =
            [(0, 1), (1, 1), (2, 1), (3, 2)].map(|(first, count)| {
                vk::StridedDeviceAddressRegionKHR {
                    device_address: table.address + first * RECORD,
                    stride: RECORD,
                    size: count * RECORD,
                }
            });
        gpu.submit(|device, commands| {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::RAY_TRACING_KHR, *pipeline);
            bindings.bind(commands, vk::PipelineBindPoint::RAY_TRACING_KHR, &push(top, side));
            functions.cmd_trace_rays(commands, &generation, &miss, &hit, &callable, side, side, 1);
        })?;
    }
    Ok(found.words())
}

/// A box in front of the triangles is hit on the left half, and its shader traces on from there. So lanes
/// part, and one stage is on the stack twice.
const STAGES: [&str; 6] = [
    "layout(location = 0) rayPayloadEXT uint payload;
    void main() {
        uint ray = gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x;
        traceRayEXT(accelerationStructureEXT(tree), 0, 0xff, 0, 0, 0, origin(ray), 0, vec3(0, 0, 1), 9, 0);
        found[ray] = payload;
    }",
    "layout(location = 0) rayPayloadInEXT uint payload; void main() { payload = 999; }",
    "layout(location = 0) callableDataInEXT uint data; void main() { data *= 1000; }",
    "layout(location = 0) rayPayloadInEXT uint payload; layout(location = 1) rayPayloadEXT uint inner;
    layout(location = 2) callableDataEXT uint data; hitAttributeEXT vec2 attributes;
    void main() {
        payload = gl_PrimitiveID;
        if (gl_HitKindEXT != 7) return;
        data = uint(attributes.x);
        traceRayEXT(accelerationStructureEXT(tree), 0, 0xff, 0, 0, 0, gl_WorldRayOriginEXT, gl_HitTEXT + 0.1, vec3(0, 0, 1), 9, 1);
        executeCallableEXT(0, 2);
        payload = inner + data;
    }",
    "void main() { if (gl_PrimitiveID % 3 == 0) ignoreIntersectionEXT; }",
    "hitAttributeEXT vec2 attributes;
    void main() { attributes = vec2(gl_LaunchIDEXT.y + 1); if (gl_ObjectRayOriginEXT.x < 0.5) reportIntersectionEXT(0.5, 7); }",
];

#[test]
fn every_stage_of_a_pipeline_is_called_and_returns() {
    with_rays(|gpu| {
        let triangles = scattered(3, 80, 0.4);
        let bottom = gpu.tree(Leaves::Triangles(&triangles), None)?;
        let cover = gpu.tree(Leaves::Boxes(&[[[0.0; 3], [1.0, 1.0, 0.25]]]), None)?;
        let top =
            gpu.tree(Leaves::Instances(&[(&bottom, [0.0; 3]), (&cover, [0.0, 0.0, -0.6])]), None)?;
        let expected =
            (0..).zip(nearest(&triangles, |it| it % 3 != 0)).map(|(ray, hit): (u32, u32)| {
                hit.min(999) + if ray % SIDE < SIDE / 2 { 1000 * (ray / SIDE + 1) } else { 0 }
            });
        assert_eq!(trace(gpu, STAGES, &top, SIDE)?, Vec::from_iter(expected));
        Ok(())
    });
}

/// With `VERMILION_DEBUG=counts`, its fourth submission is the queries and its last the pipeline.
#[test]
#[ignore = "a measurement, for whichever driver the environment chooses"]
fn trace_a_hundred_thousand_triangles() -> Result<()> {
    let options =
        Options { driver: Driver::Environment, debug: "", newer: true, ..Options::default() };
    let Some(gpu) = Gpu::open_with(options) else { return Ok(()) };
    let triangles = scattered(4, 100_000, 0.01);
    let bottom = gpu.tree(Leaves::Triangles(&triangles), None)?;
    let top = gpu.tree(Leaves::Instances(&[(&bottom, [0.0; 3])]), None)?;
    let queried = query(&gpu, &bottom, 128)?;
    let traced = trace(&gpu, STAGES, &top, 128)?;
    assert!(queried.iter().zip(traced).all(|(&a, b)| b == if a == MISSED { 999 } else { a }));
    Ok(())
}
