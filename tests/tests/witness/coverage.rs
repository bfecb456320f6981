//! What Vulkan's rules fix exactly, worked out here without a driver.

use ash::vk;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::scene::{PIXELS, SIZE, Scene, Vertex};
use crate::shim::on_every_driver;

/// Places are in sixteenths of a pixel.
type Point = [i64; 2];

/// Vulkan's standard sample locations.
const SAMPLES: [&[Point]; 4] = [
    &[[8, 8]],
    &[[12, 12], [4, 4]],
    &[[6, 2], [14, 6], [2, 10], [10, 14]],
    &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
];

fn vertex([x, y]: Point, z: f32) -> Vertex {
    Vertex::at(x as f32 / 16.0, y as f32 / 16.0, z)
}

/// The top left rule, as a nudge: a point is in if it is once moved right, and down by far less.
fn contains(triangle: &[Point; 3], [x, y]: Point) -> bool {
    let sides = [0, 1, 2].map(|index| {
        let ([ax, ay], [bx, by]) = (triangle[index], triangle[(index + 1) % 3]);
        ((bx - ax) * (y - ay) - (by - ay) * (x - ax), ay - by, bx - ax).cmp(&(0, 0, 0))
    });
    sides.iter().all(|side| side.is_gt()) || sides.iter().all(|side| side.is_lt())
}

fn sample_point(pixel: usize, [x, y]: Point) -> Point {
    let (pixel, width) = (pixel as i64, i64::from(SIZE[0]));
    [pixel % width * 16 + x, pixel / width * 16 + y]
}

/// Large and small, on a coarse grid so that many edges pass through samples.
fn triangles() -> Vec<[Point; 3]> {
    let mut random = SmallRng::seed_from_u64(1);
    let triangle = |index: usize| {
        let centre = SIZE.map(|size| random.random_range(0..i64::from(size) * 8));
        let reach = [6, 20, 40, 500][index % 4];
        [(); 3].map(|()| centre.map(|at| 2 * (at + random.random_range(-reach..reach))))
    };
    (0..120).map(triangle).collect()
}

fn scene<'a>(triangles: &[[Point; 3]], samples: &[Point]) -> Scene<'a> {
    let mut scene =
        Scene::new(triangles.as_flattened().iter().map(|&at| vertex(at, 0.5)).collect());
    scene.draw.samples = vk::SampleCountFlags::from_raw(samples.len() as u32);
    scene.draw.depth_compare = vk::CompareOp::ALWAYS;
    scene
}

#[test]
fn triangles_cover_exactly_their_samples() {
    on_every_driver(|gpu| {
        let triangles = triangles();
        for samples in SAMPLES {
            let shade =
                "colour = vec4(1); atomicAdd(MARK[0], gl_SampleMaskIn[0]); atomicAdd(MARK[1], 1);";
            let Some((frame, marks)) = Scene { shade, ..scene(&triangles, samples) }.render(gpu)
            else {
                return;
            };
            let mut passed = 0;
            for (pixel, marks) in marks.iter().enumerate() {
                let mask = |triangle| {
                    let inside =
                        samples.iter().map(|&at| contains(triangle, sample_point(pixel, at)));
                    inside.rfold(0, |mask, inside| mask << 1 | u32::from(inside))
                };
                let masks: Vec<u32> =
                    triangles.iter().map(mask).filter(|&mask| mask != 0).collect();
                assert_eq!(
                    marks[..2],
                    [masks.iter().sum(), masks.len() as u32],
                    "pixel {pixel} of {samples:?}"
                );
                let covered = masks.iter().fold(0, |all, mask| all | mask).count_ones();
                assert_eq!(
                    f32::from_bits(frame.colours[pixel][0]),
                    covered as f32 / samples.len() as f32
                );
                passed += masks.iter().map(|mask| u64::from(mask.count_ones())).sum::<u64>();
            }
            assert_eq!(frame.samples_passed, passed);
        }
    });
}

#[test]
fn each_sample_is_shaded_at_its_own_place() {
    on_every_driver(|gpu| {
        let triangle = [[100, 60], [1500, 300], [400, 1100]];
        for samples in &SAMPLES[1..] {
            let shade = "uvec2 at = uvec2(fract(gl_FragCoord.xy) * 16);
                atomicAdd(MARK[gl_SampleID / 4], (at.x | at.y << 4) << gl_SampleID % 4 * 8);
                atomicAdd(MARK[2], gl_SampleMaskIn[0]);";
            let Some((_, marks)) = Scene { shade, ..scene(&[triangle], samples) }.render(gpu)
            else {
                return;
            };
            for (pixel, marks) in marks.iter().enumerate() {
                let mut expected = [0; 4];
                for (index, &[x, y]) in samples.iter().enumerate() {
                    if contains(&triangle, sample_point(pixel, [x, y])) {
                        expected[index / 4] |= ((x | y << 4) as u32) << (index % 4 * 8);
                        expected[2] |= 1 << index;
                    }
                }
                assert_eq!(*marks, expected, "pixel {pixel} of {samples:?}");
            }
        }
    });
}

#[test]
fn centroids_lie_inside_where_centres_do_not() {
    on_every_driver(|gpu| {
        let mut scene = scene(&[[[103, 61], [1501, 307], [409, 1103]]], SAMPLES[2]);
        for (index, vertex) in scene.vertices.iter_mut().enumerate() {
            vertex.colour[index] = 0.0;
        }
        scene.shade = "MARK[0] = uint(any(greaterThan(smooth_colour, vec4(1.0001))));
            MARK[1] = uint(any(greaterThan(centroid_colour, vec4(1.0001))));";
        let Some((_, marks)) = scene.render(gpu) else { return };
        assert!(marks.iter().any(|marks| marks[0] == 1) && marks.iter().all(|marks| marks[1] == 0));
    });
}

#[test]
fn the_shader_can_take_samples_away() {
    on_every_driver(|gpu| {
        let mut scene = scene(&[[[0, 0], [4000, 0], [0, 4000]]], SAMPLES[2]);
        for (shade, alpha_to_coverage, samples) in [
            ("colour = vec4(1); gl_SampleMask[0] = 13;", false, 3),
            ("colour = vec4(1, 1, 1, 0.5);", true, 2),
            ("colour = vec4(1, 1, 1, 0);", true, 0),
            ("colour = vec4(1);", true, 4),
        ] {
            (scene.shade, scene.draw.alpha_to_coverage) = (shade, alpha_to_coverage);
            let Some((frame, _)) = scene.render(gpu) else { return };
            assert_eq!(frame.samples_passed, samples * PIXELS as u64, "{shade}");
            assert!(
                frame
                    .colours
                    .iter()
                    .all(|colour| f32::from_bits(colour[0]) == samples as f32 / 4.0)
            );
        }
    });
}

#[test]
fn a_clipped_fan_covers_each_pixel_once() {
    on_every_driver(|gpu| {
        let mut random = SmallRng::seed_from_u64(2);
        // The rim is far beyond the guard band, and its w varies.
        let rim = |step: usize| {
            let (angle, w) =
                (step as f32 * std::f32::consts::TAU / 50.0, random.random_range(0.01..2.0));
            Vertex {
                position: [angle.cos() * 9000.0, angle.sin() * 9000.0, 0.5 * w, w],
                ..vertex([0, 0], 0.0)
            }
        };
        let mut vertices: Vec<_> =
            [vertex([808, 600], 0.5)].into_iter().chain((0..50).map(rim)).collect();
        vertices.push(vertices[1]);
        let mut scene = Scene { shade: "atomicAdd(MARK[0], 1);", ..Scene::new(vertices) };
        scene.draw.topology = vk::PrimitiveTopology::TRIANGLE_FAN;
        let Some((_, marks)) = scene.render(gpu) else { return };
        assert!(marks.iter().all(|marks| marks[0] == 1));
    });
}

#[test]
fn overlapping_primitives_keep_their_order_across_batches() {
    on_every_driver(|gpu| {
        let count = 70_000;
        let point = |index: usize| Vertex {
            colour: [index as f32; 4],
            ..Vertex::at((index % 7) as f32 + 60.5, 3.5, 0.5)
        };
        let mut scene =
            Scene { shade: "colour = flat_colour;", ..Scene::new((0..count).map(point).collect()) };
        (scene.draw.topology, scene.draw.depth_compare) =
            (vk::PrimitiveTopology::POINT_LIST, vk::CompareOp::ALWAYS);
        let Some((frame, _)) = scene.render(gpu) else { return };
        let row = frame.colours[3 * SIZE[0] as usize + 60..][..7]
            .iter()
            .map(|colour| f32::from_bits(colour[0]));
        assert!(row.eq((count - 7..count).map(|index| index as f32)));
        assert_eq!(frame.samples_passed, count as u64);
    });
}

#[test]
fn depth_bias_follows_slope_units_and_clamp() {
    on_every_driver(|gpu| {
        // Depth rises by 1/1024 for each pixel to the right, and its largest has the exponent -1.
        let corners = [(0.0, 0.0, 0.5), (256.0, 0.0, 0.75), (0.0, 256.0, 0.5)];
        let mut scene = Scene::new(corners.map(|(x, y, z)| Vertex::at(x, y, z)).into());
        let raster = scene.draw.raster.depth_bias_enable(true);
        for (raster, bias) in [
            (raster.depth_bias_slope_factor(8.0), 8.0 / 1024.0),
            (raster.depth_bias_constant_factor(-4096.0), -4096.0 / 2_f32.powi(24)),
            (raster.depth_bias_slope_factor(8.0).depth_bias_clamp(0.001), 0.001),
        ] {
            scene.draw.raster = raster;
            let Some((frame, _)) = scene.render(gpu) else { return };
            assert!(
                (frame.depths[10] - (0.5 + 10.5 / 1024.0 + bias)).abs() < 1e-6,
                "{}",
                frame.depths[10]
            );
        }
    });
}

#[test]
fn values_without_perspective_are_linear_on_the_screen_even_when_clipped() {
    on_every_driver(|gpu| {
        let mut random = SmallRng::seed_from_u64(3);
        let placed = |_| {
            let mut vertex = Vertex::random(&mut random);
            let [x, y, z, w] = vertex.position;
            vertex.position[2] = 2.0 * z - 1.0;
            Vertex { colour: [x / w, y / w, 0.0, 0.0], ..vertex }
        };
        let shade =
            "colour = vec4((linear_colour.xy + 1) * vec2(101, 75) / 2 - gl_FragCoord.xy, 0, 0);";
        let scene = Scene { shade, ..Scene::new((0..60).map(placed).collect()) };
        let Some((frame, _)) = scene.render(gpu) else { return };
        assert!(frame.samples_passed > PIXELS as u64 / 2);
        assert!(
            frame.colours.as_flattened().iter().all(|&error| f32::from_bits(error).abs() < 0.05)
        );
    });
}

#[test]
fn a_line_has_its_width_in_each_column() {
    on_every_driver(|gpu| {
        for (width, from, to) in
            [(1.0, [10.0, 20.2], [90.0, 47.3]), (4.0, [80.0, 9.1], [20.0, 60.7])]
        {
            let start = Vertex { colour: [0.0; 4], ..Vertex::at(from[0], from[1], 0.5) };
            let mut scene = Scene::new(vec![start, Vertex::at(to[0], to[1], 0.5)]);
            scene.draw.topology = vk::PrimitiveTopology::LINE_LIST;
            scene.draw.raster.line_width = width;
            let Some((frame, _)) = scene.render(gpu) else { return };
            assert_eq!(frame.samples_passed as f32, width * f32::abs(to[0] - from[0]));
            for pixel in (0..PIXELS).filter(|&pixel| frame.depths[pixel] == 0.5) {
                let [x, y] = sample_point(pixel, SAMPLES[0][0]).map(|at| at as f32 / 16.0);
                let along = (x - from[0]) / (to[0] - from[0]);
                assert!((y - from[1] - along * (to[1] - from[1])).abs() <= width / 2.0 + 0.01);
                assert!((f32::from_bits(frame.colours[pixel][0]) - along).abs() < 1e-3);
            }
        }
    });
}
