//! Random scenes, which must look as lavapipe draws them.

use ash::vk::{self, PrimitiveTopology as Topology};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use vermilion_tests::vulkan::{Buffer, Driver, Frame, Gpu};

use crate::scene::{PIXELS, Scene, Vertex};
use crate::shim::on_every_driver;

/// The share of drawn pixels that may differ. Drivers snap clipped edges and depth differently.
/// Lavapipe's lines are rectangles, which on a diagonal are wider than the chip's parallelograms.
const SOLID_TOLERANCE: f32 = 0.005;
const LINE_TOLERANCE: f32 = 0.25;

fn random_scene<'a>(count: usize, change: impl Fn(&mut Vertex, &mut SmallRng)) -> Scene<'a> {
    let mut random = SmallRng::seed_from_u64(count as u64);
    let vertex = |_| {
        let mut vertex = Vertex::random(&mut random);
        change(&mut vertex, &mut random);
        vertex
    };
    Scene::new((0..count).map(vertex).collect())
}

fn assert_alike(what: &str, ours: &Frame, theirs: &Frame, tolerance: f32) {
    let differs = |&pixel: &usize| {
        let values = |frame: &Frame| {
            frame.colours[pixel].map(f32::from_bits).into_iter().chain([frame.depths[pixel]])
        };
        !values(ours).zip(values(theirs)).all(|(a, b)| (a - b).abs() < 0.02)
    };
    let drawn = theirs.depths.iter().filter(|&&depth| depth != 1.0).count();
    let different = (0..PIXELS).filter(differs).count();
    assert!(drawn > 20, "{what}: too little is drawn");
    assert!(
        different as f32 <= tolerance * drawn as f32,
        "{what}: {different} of {drawn} pixels differ"
    );
    let counts = [ours.samples_passed, theirs.samples_passed];
    assert!(
        counts[0].abs_diff(counts[1]) as f32 <= tolerance * counts[1] as f32,
        "{what}: {counts:?} samples"
    );
}

/// Runs `test` on each driver, with a function that checks a scene there against lavapipe.
fn against_lavapipe(test: impl Fn(&dyn Fn(&str, &Scene, f32))) {
    let Some(lavapipe) = Gpu::open(Driver::Lavapipe) else { return };
    on_every_driver(|gpu| {
        test(&|what, scene, tolerance| {
            if let (Some((ours, _)), Some((theirs, _))) =
                (scene.render(gpu), scene.render(&lavapipe))
            {
                assert_alike(what, &ours, &theirs, tolerance);
            }
        });
    });
}

#[test]
fn values_vary_across_triangles() {
    against_lavapipe(|check| {
        for shade in [
            "colour = vec4(smooth_colour.xyz, flat_colour.w);",
            "colour = vec4(gl_FragCoord.xy, gl_FragCoord.z + float(gl_FrontFacing), gl_FragCoord.w);",
            "colour = vec4(dFdxFine(smooth_colour.xy), dFdyFine(smooth_colour.zw)) * 8;",
            "colour = smooth_colour; if (fract(gl_FragCoord.x / 8) < flat_colour.x) discard;",
            "colour = flat_colour; gl_FragDepth = smooth_colour.x;",
        ] {
            check(shade, &Scene { shade, ..random_scene(60, |_, _| ()) }, SOLID_TOLERANCE);
        }
    });
}

#[test]
fn every_topology_draws() {
    against_lavapipe(|check| {
        for (topology, tolerance) in [
            (Topology::LINE_LIST, LINE_TOLERANCE),
            (Topology::LINE_STRIP, LINE_TOLERANCE),
            (Topology::TRIANGLE_LIST, SOLID_TOLERANCE),
            (Topology::TRIANGLE_STRIP, SOLID_TOLERANCE),
            (Topology::TRIANGLE_FAN, SOLID_TOLERANCE),
        ] {
            let mut scene = random_scene(20, |_, _| ());
            scene.shade = "colour = vec4(flat_colour.xy, smooth_colour.z, gl_FrontFacing);";
            scene.draw.topology = topology;
            check(&format!("{topology:?}"), &scene, tolerance);
        }
    });
}

#[test]
fn primitives_are_clipped_and_culled() {
    against_lavapipe(|check| {
        let deep = random_scene(45, |vertex, random| {
            vertex.position[2] = random.random_range(-2.0..4.0);
            vertex.position[3] = random.random_range(-1.0..4.0);
        });
        check("near and far", &deep, SOLID_TOLERANCE);
        let distances = random_scene(90, |vertex, random| {
            [vertex.clip, vertex.cull] = [(); 2].map(|()| random.random_range(-1.0..1.0));
        });
        check("distances", &distances, SOLID_TOLERANCE);

        let mut clamped =
            random_scene(9, |vertex, _| vertex.position[2] = vertex.position[2] * 2.0 - 1.0);
        clamped.draw.raster = clamped.draw.raster.depth_clamp_enable(true);
        check("depth clamp", &clamped, SOLID_TOLERANCE);

        let mut scene = random_scene(30, |_, _| ());
        for (mode, face) in [
            (vk::CullModeFlags::BACK, vk::FrontFace::COUNTER_CLOCKWISE),
            (vk::CullModeFlags::BACK, vk::FrontFace::CLOCKWISE),
            (vk::CullModeFlags::FRONT, vk::FrontFace::CLOCKWISE),
        ] {
            scene.draw.raster = scene.draw.raster.cull_mode(mode).front_face(face);
            check(&format!("{mode:?} {face:?}"), &scene, SOLID_TOLERANCE);
        }
    });
}

#[test]
fn points_wide_lines_and_fill_modes_draw() {
    against_lavapipe(|check| {
        // Whether a point whose centre is outside the viewport is drawn is the driver's choice.
        let mut scene = random_scene(30, |vertex, random| {
            vertex.size = random.random_range(1..12) as f32;
            vertex.position[..2].iter_mut().for_each(|at| *at *= 0.75);
        });
        let mut points =
            Scene { shade: "colour = vec4(gl_PointCoord, smooth_colour.xy);", ..scene.clone() };
        points.draw.topology = Topology::POINT_LIST;
        check("sprites", &points, SOLID_TOLERANCE);

        let mut lines = scene.clone();
        (lines.draw.topology, lines.draw.raster) =
            (Topology::LINE_LIST, lines.draw.raster.line_width(5.0));
        check("wide lines", &lines, LINE_TOLERANCE);

        for (mode, tolerance) in
            [(vk::PolygonMode::LINE, LINE_TOLERANCE), (vk::PolygonMode::POINT, SOLID_TOLERANCE)]
        {
            scene.draw.raster =
                scene.draw.raster.polygon_mode(mode).cull_mode(vk::CullModeFlags::BACK);
            check(&format!("{mode:?}"), &scene, tolerance);
        }
    });
}

#[test]
fn indexed_instanced_and_indirect_draws_agree() {
    const RESTART: u16 = u16::MAX;
    const INDICES: [u16; 12] = [9, 0, 1, 2, 3, RESTART, 7, 6, 5, RESTART, 4, 8];
    const ARGUMENTS: u64 = size_of_val(&INDICES) as u64;
    let mut data: Vec<u32> = bytemuck::cast::<_, [u32; 6]>(INDICES).into();
    // Two indexed draws, and one that is not.
    data.extend([11, 2, 1, 3, 0, 4, 1, 0, 10, 3, 3, 2, 15, 1]);
    // SAFETY: a pipeline and its resources are bound, and the buffer outlives the submission.
    let record = |device: &ash::Device, commands, data: &Buffer| unsafe {
        let area = vk::Rect2D {
            offset: vk::Offset2D { x: 3, y: 5 },
            extent: vk::Extent2D { width: 90, height: 61 },
        };
        let flipped = vk::Viewport {
            x: 10.0,
            y: 70.0,
            width: 80.0,
            height: -68.0,
            min_depth: 0.75,
            max_depth: 0.25,
        };
        device.cmd_set_scissor(commands, 0, &[area]);
        device.cmd_set_viewport(commands, 0, &[flipped]);
        device.cmd_set_primitive_restart_enable(commands, true);
        device.cmd_bind_index_buffer(commands, *data.handle, 0, vk::IndexType::UINT16);
        device.cmd_draw_indexed(commands, 12, 3, 0, 8, 1);
        device.cmd_draw_indexed_indirect(commands, *data.handle, ARGUMENTS, 2, 20);
        device.cmd_draw_indirect(commands, *data.handle, ARGUMENTS + 40, 1, 16);
    };
    let mut scene = random_scene(20, |_, _| ());
    scene.draw.topology = Topology::TRIANGLE_STRIP;
    scene.draw.dynamic = &[
        vk::DynamicState::PRIMITIVE_RESTART_ENABLE,
        vk::DynamicState::SCISSOR,
        vk::DynamicState::VIEWPORT,
    ];
    let Some(lavapipe) = Gpu::open(Driver::Lavapipe) else { return };
    on_every_driver(|gpu| {
        if let [Some((ours, _)), Some((theirs, _))] =
            [gpu, &lavapipe].map(|gpu| scene.render_with(gpu, &data, record))
        {
            assert_alike("draws", &ours, &theirs, SOLID_TOLERANCE);
        }
    });
}
