//! Acceleration structures, ray queries and ray tracing pipelines, against a search of every triangle.

use std::array::from_fn;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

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

#[derive(Clone, Copy)]
struct Rays {
    side: u32,
    /// In GLSL, of a `ray`.
    direction: &'static str,
}

const FEW: Rays = Rays { side: SIDE, direction: "vec3(0, 0, 1)" };

impl Rays {
    fn common(self) -> String {
        format!("{COMMON} vec3 direction(uint ray) {{ return {}; }}", self.direction)
    }
}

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
fn query(gpu: &Gpu, top: &Tree, rays: Rays) -> Result<Vec<u32>> {
    let (side, common) = (rays.side, rays.common());
    let source = format!(
        "#extension GL_EXT_ray_query : require
        #extension GL_EXT_ray_tracing : require
        layout(local_size_x = 64) in; {common}
        void main() {{
            rayQueryEXT query;
            uint ray = gl_GlobalInvocationID.x;
            rayQueryInitializeEXT(query, accelerationStructureEXT(tree), 0, 0xff, origin(ray), 0, direction(ray), 9);
            while (rayQueryProceedEXT(query))
                if (rayQueryGetIntersectionPrimitiveIndexEXT(query, false) % 3 != 0) rayQueryConfirmIntersectionEXT(query);
            bool is_hit = rayQueryGetIntersectionTypeEXT(query, true) != 0;
            found[ray] = is_hit ? rayQueryGetIntersectionPrimitiveIndexEXT(query, true) : -1;
        }}"
    );
    let found = gpu.buffer(&vec![0; (side * side) as usize])?;
    gpu.run(&Compute {
        spirv: &glsl("comp", &source),
        resources: &[Resource::Storage(&found)],
        push: &push(top, side),
        groups: [side * side / 64, 1, 1],
        ..Compute::default()
    })?;
    Ok(found.words())
}

fn check_queries(gpu: &Gpu, tree: &Tree, triangles: &[Triangle]) -> Result<()> {
    let top = gpu.tree(Leaves::Instances(&[(tree, [0.0; 3])]), None)?;
    assert_eq!(query(gpu, &top, FEW)?, nearest(triangles, |it| it % 3 != 0), "{}", triangles.len());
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

/// Each shader is its stage and its source. A hit group lists its closest-hit shader first.
type Group<'a> = &'a [(Stage, &'a str)];

/// Gives what each ray finds, and how long the pipeline took to make. The groups are in the order of
/// the binding tables: generation, miss, callable, hit. A lone hit group serves all instances. A shader's
/// specialization constant 0 is its index.
fn trace(gpu: &Gpu, groups: &[Group], top: &Tree, rays: Rays) -> Result<(Vec<u32>, Duration)> {
    const RECORD: u64 = 64;
    let (side, common, shaders) = (rays.side, rays.common(), groups.concat());
    let mut modules = HashMap::new();
    for &(stage, source) in HashSet::<_>::from_iter(&shaders) {
        let name = match stage {
            Stage::RAYGEN_KHR => "rgen",
            Stage::MISS_KHR => "rmiss",
            Stage::CALLABLE_KHR => "rcall",
            Stage::CLOSEST_HIT_KHR => "rchit",
            Stage::ANY_HIT_KHR => "rahit",
            _ => "rint",
        };
        let text = format!("#extension GL_EXT_ray_tracing : require\n{common} {source}");
        modules.insert((stage, source), gpu.shader(&glsl(name, &text))?);
    }
    let entry = [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }];
    let numbers = Vec::from_iter((0..shaders.len() as u32).map(u32::to_ne_bytes));
    let numbers = Vec::from_iter(
        numbers.iter().map(|it| vk::SpecializationInfo::default().map_entries(&entry).data(it)),
    );
    let stages = Vec::from_iter(shaders.iter().zip(&numbers).map(|(shader, number)| {
        let info = vk::PipelineShaderStageCreateInfo::default().stage(shader.0).name(c"main");
        info.module(*modules[shader]).specialization_info(number)
    }));
    let mut indices = 0..;
    let described = Vec::from_iter(groups.iter().map(|group| describe(group, &mut indices)));
    let found = gpu.buffer(&vec![0; (side * side) as usize])?;
    let bindings = gpu.bindings(&[Resource::Storage(&found)])?;
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(&stages)
        .groups(&described)
        .max_pipeline_ray_recursion_depth(4)
        .layout(*bindings.layout);
    let functions = ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device);
    // SAFETY: each object outlives the submission, and each structure the call that reads it.
    unsafe {
        let start = Instant::now();
        let made = functions.create_ray_tracing_pipelines(
            Default::default(),
            Default::default(),
            &[info],
            None,
        );
        let (taken, count) = (start.elapsed(), groups.len());
        let pipeline = gpu.own(made.map_err(|it| it.1)?[0]);
        let handles = functions.get_ray_tracing_shader_group_handles(
            *pipeline,
            0,
            count as u32,
            count * 32,
        )?;
        let records = handles.chunks(32).flat_map(|it| [super::words_of(it), vec![0; 8]].concat());
        let table = gpu
            .buffer_for(vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR, &Vec::from_iter(records))?;
        let region = |stage| {
            let first = groups.iter().position(|it| it[0].0 == stage);
            let count = groups.iter().filter(|it| it[0].0 == stage).count() as u64;
            first.map_or_else(Default::default, |first| vk::StridedDeviceAddressRegionKHR {
                device_address: table.address + first as u64 * RECORD,
                stride: if (stage, count) == (Stage::CLOSEST_HIT_KHR, 1) { 0 } else { RECORD },
                size: count * RECORD,
            })
        };
        let [generation, miss, callable, hit] =
            [Stage::RAYGEN_KHR, Stage::MISS_KHR, Stage::CALLABLE_KHR, Stage::CLOSEST_HIT_KHR]
                .map(region);
        gpu.submit(|device, commands| {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::RAY_TRACING_KHR, *pipeline);
            bindings.bind(commands, vk::PipelineBindPoint::RAY_TRACING_KHR, &push(top, side));
            functions.cmd_trace_rays(commands, &generation, &miss, &hit, &callable, side, side, 1);
        })?;
        Ok((found.words(), taken))
    }
}

/// Its shaders take the next indices.
fn describe(
    group: Group,
    indices: impl Iterator<Item = u32>,
) -> vk::RayTracingShaderGroupCreateInfoKHR<'static> {
    use vk::RayTracingShaderGroupTypeKHR as Kind;
    let none = vk::SHADER_UNUSED_KHR;
    let info = vk::RayTracingShaderGroupCreateInfoKHR::default().general_shader(none);
    let empty = info.closest_hit_shader(none).any_hit_shader(none).intersection_shader(none);
    group.iter().zip(indices).fold(empty, |info, (&(stage, _), index)| match stage {
        Stage::CLOSEST_HIT_KHR => info.ty(Kind::TRIANGLES_HIT_GROUP).closest_hit_shader(index),
        Stage::ANY_HIT_KHR => info.any_hit_shader(index),
        Stage::INTERSECTION_KHR => info.ty(Kind::PROCEDURAL_HIT_GROUP).intersection_shader(index),
        _ => info.ty(Kind::GENERAL).general_shader(index),
    })
}

const GENERATION: Group = &[(Stage::RAYGEN_KHR, "layout(location = 0) rayPayloadEXT uint payload;
    void main() {
        uint ray = gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x;
        traceRayEXT(accelerationStructureEXT(tree), 0, 0xff, 0, 0, 0, origin(ray), 0, direction(ray), 9, 0);
        found[ray] = payload;
    }")];
const MISS: Group = &[(
    Stage::MISS_KHR,
    "layout(location = 0) rayPayloadInEXT uint payload; void main() { payload = 999; }",
)];
const CALLABLE: Group = &[(
    Stage::CALLABLE_KHR,
    "layout(location = 0) callableDataInEXT uint data; void main() { data *= 1000; }",
)];
const ANY_HIT: &str = "void main() { if (gl_PrimitiveID % 3 == 0) ignoreIntersectionEXT; }";
const PAYLOAD: &str = "layout(location = 0) rayPayloadInEXT uint payload;";

/// A box in front of the triangles is hit on the left half, and its shader traces on from there. So lanes
/// part, and one stage is on the stack twice.
const EVERY_STAGE: [Group; 5] = {
    const CLOSEST_HIT: (Stage, &str) = (Stage::CLOSEST_HIT_KHR, "layout(location = 0) rayPayloadInEXT uint payload; layout(location = 1) rayPayloadEXT uint inner;
    layout(location = 2) callableDataEXT uint data; hitAttributeEXT vec2 attributes;
    void main() {
        payload = gl_PrimitiveID;
        if (gl_HitKindEXT != 7) return;
        data = uint(attributes.x);
        traceRayEXT(accelerationStructureEXT(tree), 0, 0xff, 0, 0, 0, gl_WorldRayOriginEXT, gl_HitTEXT + 0.1, vec3(0, 0, 1), 9, 1);
        executeCallableEXT(0, 2);
        payload = inner + data;
    }");
    const INTERSECTION: &str = "hitAttributeEXT vec2 attributes;
    void main() { attributes = vec2(gl_LaunchIDEXT.y + 1); if (gl_ObjectRayOriginEXT.x < 0.5) reportIntersectionEXT(0.5, 7); }";
    [
        GENERATION,
        MISS,
        CALLABLE,
        &[CLOSEST_HIT, (Stage::ANY_HIT_KHR, ANY_HIT)],
        &[CLOSEST_HIT, (Stage::INTERSECTION_KHR, INTERSECTION)],
    ]
};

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
        assert_eq!(trace(gpu, &EVERY_STAGE, &top, FEW)?.0, Vec::from_iter(expected));
        Ok(())
    });
}

/// Copies of a tree, whose leaves lie in a cube of this size, scattered over the unit cube.
fn copies<'a>(tree: &'a Tree, count: usize, size: f32) -> Vec<(&'a Tree<'a>, [f32; 3])> {
    let mut random = SmallRng::seed_from_u64(5);
    (0..count).map(|_| (tree, from_fn(|_| (1.0 - size) * random.random::<f32>()))).collect()
}

fn shrunk(triangles: Vec<Triangle>, size: f32) -> Vec<Triangle> {
    triangles.into_iter().map(|it| it.map(|corner| corner.map(|it| it * size))).collect()
}

/// The triangles of each instance in turn, in the world's space.
fn placed(triangles: &[Triangle], instances: &[(&Tree, [f32; 3])]) -> Vec<Triangle> {
    Vec::from_iter(instances.iter().flat_map(|&(_, by)| {
        triangles.iter().map(move |it| it.map(|corner| from_fn(|at| corner[at] + by[at])))
    }))
}

#[test]
fn a_ray_goes_in_and_out_of_overlapping_instances() {
    with_rays(|gpu| {
        let triangles = shrunk(scattered(6, 20, 0.5), 0.5);
        for is_opaque in [false, true] {
            let leaves = if is_opaque { Leaves::OpaqueTriangles } else { Leaves::Triangles };
            let bottom = gpu.tree(leaves(&triangles), None)?;
            let instances = copies(&bottom, 9, 0.5);
            let moved = placed(&triangles, &instances);
            let own = |index: u32| if index == MISSED { index } else { index % 20 };
            let expected = nearest(&moved, |it| is_opaque || own(it) % 3 != 0).into_iter().map(own);
            let top = gpu.tree(Leaves::Instances(&instances), None)?;
            assert_eq!(query(gpu, &top, FEW)?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

/// Most hits are ignored, so a lane finds more than it can hold. The first instance is opaque.
#[test]
fn a_hit_is_judged_at_most_once_and_only_while_the_ray_reaches_it() {
    const FAULT: u32 = 1 << 16;
    const TRACED: &str =
        "struct Traced { uint found; float reach; bool has_fault; uint judged[9]; };";
    with_rays(|gpu| {
        let triangles = shrunk(scattered(7, 32, 1.5), 0.5);
        let bottom = gpu.tree(Leaves::Triangles(&triangles), None)?;
        let opaque = gpu.tree(Leaves::OpaqueTriangles(&triangles), None)?;
        let mut instances = copies(&bottom, 9, 0.5);
        instances[0].0 = &opaque;
        let expected = nearest(&placed(&triangles, &instances), |it| it < 32 || it % 8 == 0);
        let top = gpu.tree(Leaves::Instances(&instances), None)?;
        for (flags, on_accepting, finds_nearest) in [
            ("0", "traced.reach = gl_HitTEXT", true),
            ("0", "traced.reach = 0; terminateRayEXT", false),
            ("gl_RayFlagsTerminateOnFirstHitEXT", "traced.reach = 0", false),
        ] {
            let generation = format!(
                "{TRACED} layout(location = 0) rayPayloadEXT Traced traced;
                void main() {{
                    uint ray = gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x;
                    traced = Traced(0, 9, false, uint[](0, 0, 0, 0, 0, 0, 0, 0, 0));
                    traceRayEXT(accelerationStructureEXT(tree), {flags}, 0xff, 0, 0, 0, origin(ray), 0, direction(ray), 9, 0);
                    found[ray] = traced.has_fault ? {FAULT} : traced.found;
                }}"
            );
            let [miss, closest_hit, any_hit] = [
                "traced.found = -1;",
                "traced.found = 32 * gl_InstanceID + gl_PrimitiveID;",
                &format!(
                    "uint own = 1u << gl_PrimitiveID;
                    if (gl_HitTEXT > traced.reach || (traced.judged[gl_InstanceID] & own) != 0) traced.has_fault = true;
                    traced.judged[gl_InstanceID] |= own;
                    if (gl_PrimitiveID % 8 != 0) ignoreIntersectionEXT;
                    {on_accepting};"
                ),
            ]
            .map(|body| format!("{TRACED} layout(location = 0) rayPayloadInEXT Traced traced; void main() {{ {body} }}"));
            let groups: [Group; 3] = [
                &[(Stage::RAYGEN_KHR, &generation)],
                &[(Stage::MISS_KHR, &miss)],
                &[(Stage::CLOSEST_HIT_KHR, &closest_hit), (Stage::ANY_HIT_KHR, &any_hit)],
            ];
            for (found, &nearest) in trace(gpu, &groups, &top, FEW)?.0.into_iter().zip(&expected) {
                assert_ne!(found, FAULT);
                assert_eq!(found == MISSED, nearest == MISSED);
                assert!(found == nearest || !finds_nearest, "{found} is not {nearest}");
            }
        }
        Ok(())
    });
}

fn driver_to_measure() -> Option<Gpu> {
    Gpu::open_with(Options {
        driver: Driver::Environment,
        debug: "",
        newer: true,
        ..Options::default()
    })
}

/// Of 100,000 triangles, as a landscape has them.
fn hills() -> Vec<Triangle> {
    const CELLS: [u32; 2] = [250, 200];
    let corner = |x: u32, y: u32| {
        let [x, y] = [x as f32 / CELLS[0] as f32, y as f32 / CELLS[1] as f32];
        [x, y, 0.1 * ((17.0 * x).sin() + (13.0 * y + 5.0 * x).cos())]
    };
    let cells = (0..CELLS[0]).flat_map(|x| (0..CELLS[1]).map(move |y| (x, y)));
    let halves = |(x, y)| {
        [(x, y), (x + 1, y + 1)].map(|(a, b)| [corner(a, b), corner(x + 1, y), corner(x, y + 1)])
    };
    cells.flat_map(halves).collect()
}

/// With `VERMILION_DEBUG=counts`, each line that it prints names the counts before it.
#[test]
#[ignore = "a measurement, for whichever driver the environment chooses"]
fn trace_a_hundred_thousand_triangles() -> Result<()> {
    let Some(gpu) = driver_to_measure() else { return Ok(()) };
    let closest_hit = format!("{PAYLOAD} void main() {{ payload = gl_PrimitiveID; }}");
    let plain = [GENERATION, MISS, &[(Stage::CLOSEST_HIT_KHR, &closest_hit)]];
    let judging = [GENERATION, MISS, &[plain[2][0], (Stage::ANY_HIT_KHR, ANY_HIT)]];
    let parallel = Rays { side: 128, ..FEW };
    let stray = Rays {
        direction: "vec3(vec2(ray * uvec2(2654435761u, 2246822519u) >> 24) / 1024 - 0.125, 1)",
        ..parallel
    };
    let (cloud, hills) = (scattered(4, 100_000, 0.01), hills());
    let tuft = shrunk(scattered(4, 1000, 0.05), 0.2);
    for (scene, leaves, count, groups, rays) in [
        ("a cloud with every stage", Leaves::Triangles(&cloud), 1, &EVERY_STAGE[..], parallel),
        ("a cloud with any-hit", Leaves::Triangles(&cloud), 1, &judging, parallel),
        ("an opaque cloud", Leaves::OpaqueTriangles(&cloud), 1, &plain, parallel),
        ("hills", Leaves::OpaqueTriangles(&hills), 1, &plain, parallel),
        ("hills with any-hit", Leaves::Triangles(&hills), 1, &judging, parallel),
        ("hills, with stray rays", Leaves::OpaqueTriangles(&hills), 1, &plain, stray),
        ("100 instances", Leaves::OpaqueTriangles(&tuft), 100, &plain, parallel),
        ("100 instances, with stray rays", Leaves::OpaqueTriangles(&tuft), 100, &plain, stray),
        ("100 instances with any-hit", Leaves::Triangles(&tuft), 100, &judging, parallel),
    ] {
        let bottom = gpu.tree(leaves, None)?;
        let instances = copies(&bottom, count, if count == 1 { 1.0 } else { 0.2 });
        let top = gpu.tree(Leaves::Instances(&instances), None)?;
        let queried = query(&gpu, &top, rays)?;
        eprintln!("That was the queries in {scene}");
        let (traced, _) = trace(&gpu, groups, &top, rays)?;
        eprintln!("That was the pipeline in {scene}");
        assert!(queried.iter().zip(traced).all(|(&a, b)| b == if a == MISSED { 999 } else { a }));
    }
    Ok(())
}

/// Each group has a closest-hit shader of its own, and a wall that runs it. The last wall is the nearest.
fn time_hit_groups(gpu: &Gpu, count: u32) -> Result<Duration> {
    let wall = [[0.0; 3], [3.0, 0.0, 0.0], [0.0, 3.0, 0.0]];
    let wall = gpu.tree(Leaves::OpaqueTriangles(&[wall]), None)?;
    let walls = Vec::from_iter((0..count).map(|it| (&wall, [0.0, 0.0, 1.0 - it as f32 / 512.0])));
    let source = format!(
        "{PAYLOAD} layout(constant_id = 0) const uint INDEX = 0; void main() {{ payload = INDEX; }}"
    );
    let hit = [(Stage::CLOSEST_HIT_KHR, &source[..])];
    let groups = [vec![GENERATION, MISS], vec![&hit; count as usize]].concat();
    let (found, taken) = trace(gpu, &groups, &gpu.tree(Leaves::Instances(&walls), None)?, FEW)?;
    assert_eq!(found, [count + 1; (SIDE * SIDE) as usize]);
    Ok(taken)
}

#[test]
fn the_last_of_five_hundred_hit_groups_is_run() {
    with_rays(|gpu| time_hit_groups(gpu, 500).map(drop));
}

#[test]
#[ignore = "a measurement, for whichever driver the environment chooses"]
fn time_many_hit_groups() -> Result<()> {
    let Some(gpu) = driver_to_measure() else { return Ok(()) };
    for count in [125, 250, 500] {
        let times = (0..5).map(|_| time_hit_groups(&gpu, count)).collect::<Result<Vec<_>>>()?;
        eprintln!("{count} hit groups: {:.1?}", times.iter().min().unwrap());
    }
    Ok(())
}
