//! Every kind of sampling, from a fragment shader, or a compute shader on a chip that does not draw.

use ash::vk::{self, Filter, Format, ImageViewType as View, SamplerAddressMode as Mode};
use vermilion_tests::vulkan::{Compute, Draw, ImageInfo, Resource};

use super::support::*;
use crate::FULL_SCREEN;

/// Weights have 8 bits, on the chip and in lavapipe, but are rounded differently.
const TOLERANCE: f32 = 0.02;

const FRAGMENT_MAIN: &str = "layout(location = 0) out vec4 color;
    void main() { color = color_at(gl_FragCoord.xy); }";
const COMPUTE_MAIN: &str = "layout(local_size_x = 16, local_size_y = 16) in;
    layout(binding = 1) buffer Out { vec4 colors[]; };
    void main() { colors[gl_LocalInvocationIndex] = color_at(gl_LocalInvocationID.xy + 0.5); }";

struct Case {
    glsl_type: &'static str,
    image: ImageInfo,
    sampler: vk::SamplerCreateInfo<'static>,
}

impl Case {
    fn new(
        glsl_type: &'static str,
        view_type: View,
        [width, height, depth]: [u32; 3],
        layers: u32,
    ) -> Self {
        let image = ImageInfo::new(
            Format::R16G16B16A16_UNORM,
            [width, height],
            vk::ImageUsageFlags::SAMPLED,
        );
        let sampler = vk::SamplerCreateInfo::default()
            .mag_filter(Filter::LINEAR)
            .min_filter(Filter::LINEAR)
            .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
            .max_lod(vk::LOD_CLAMP_NONE);
        Self {
            glsl_type,
            image: ImageInfo { view_type, depth, layers, levels: 4, ..image },
            sampler,
        }
    }

    fn flat() -> Self {
        Self::new("sampler2D", View::TYPE_2D, [40, 24, 1], 1)
    }

    /// Compares expressions of the sampler `s`. `p` varies smoothly from about -0.7 to 1.7, and `r`
    /// is random from -1 to 1.
    fn check(&self, pair: &Pair, expressions: &[&str]) {
        let cases: String = expressions
            .iter()
            .enumerate()
            .map(|(i, text)| format!("case {i}: return vec4({text});\n"))
            .collect();
        let common = format!(
            "layout(binding = 0) uniform {} s;
             layout(push_constant) uniform Push {{ int which; }};
             vec4 color_at(vec2 xy) {{
                 vec3 p = xy.xyx * 0.15 - 0.703;
                 uint seed = uint(xy.x) + 16 * uint(xy.y) + 1;
                 uvec4 bits = seed * seed * uvec4(0x9e3779b9, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f);
                 vec4 r = vec4(bits >> 12) / float(1 << 19) - 1;
                 switch (which) {{ {cases} }}
             }}",
            self.glsl_type
        );
        let fragment = shader("frag", &format!("{common}{FRAGMENT_MAIN}"));
        let vertex = shader("vert", FULL_SCREEN);
        for (which, expression) in (0..).zip(expressions) {
            pair.agree_within((expression, self.image, self.sampler), TOLERANCE, |gpu| {
                let image = random_image(gpu, self.image, 4)?;
                // SAFETY: the structure has no pointers.
                let sampler = gpu.own(unsafe { gpu.device.create_sampler(&self.sampler, None)? });
                let resources = [Resource::Sampled(&image, *sampler)];
                if !gpu.draws() {
                    let spirv = &shader("comp", &format!("{common}{COMPUTE_MAIN}"));
                    let colors = gpu.buffer(&[0; 4 * 16 * 16])?;
                    let resources = &[resources[0], Resource::Storage(&colors)];
                    gpu.run(&Compute { spirv, resources, push: &[which], ..Compute::default() })?;
                    return Ok(colors.words());
                }
                let (size, format) = ([16, 16], Format::R32G32B32A32_SFLOAT);
                let draw = Draw {
                    vertex: &vertex,
                    fragment: &fragment,
                    resources: &resources,
                    push: &[which],
                    size,
                    format,
                    ..Draw::default()
                };
                Ok(gpu.draw(&draw)?.colours.concat())
            });
        }
    }
}

#[test]
fn address_modes_filters_and_borders() {
    let Some(pair) = Pair::on_every_chip() else { return };
    let modes = [
        Mode::REPEAT,
        Mode::MIRRORED_REPEAT,
        Mode::CLAMP_TO_EDGE,
        Mode::CLAMP_TO_BORDER,
        Mode::MIRROR_CLAMP_TO_EDGE,
    ];
    for (index, &mode) in modes.iter().enumerate() {
        let mut case = Case::flat();
        case.image.format = Format::B8G8R8A8_UNORM;
        case.sampler = case
            .sampler
            .address_mode_u(mode)
            .address_mode_v(modes[(index + 1) % 5])
            .border_color(vk::BorderColor::FLOAT_OPAQUE_BLACK);
        if index % 2 == 1 {
            case.sampler = case
                .sampler
                .mag_filter(Filter::NEAREST)
                .mipmap_mode(vk::SamplerMipmapMode::NEAREST);
        }
        case.check(&pair, &["textureLod(s, 2 * r.xy, floor(3 * r.z) + 0.75)"]);
    }
}

#[test]
fn implicit_levels() {
    let Some(pair) = Pair::open() else { return };
    Case::new("sampler1D", View::TYPE_1D, [32, 1, 1], 1).check(&pair, &["texture(s, xy.x / 16)"]);
    let mut case = Case::flat();
    case.image.size = [32, 16];
    // Lavapipe approximates logarithms, so these gradients are powers of two.
    case.check(
        &pair,
        &[
            "texture(s, xy / 16 + 0.01)",
            "texture(s, xy / 32, 2.0)",
            "textureProj(s, vec3(xy, 8))",
            "textureQueryLod(s, xy / 8).y",
        ],
    );
}

#[test]
fn levels_offsets_gathers_and_queries() {
    let Some(pair) = Pair::on_every_chip() else { return };
    let mut case = Case::flat();
    case.image.size = [32, 16];
    case.check(
        &pair,
        &[
            "textureGrad(s, r.xy, vec2(0, 0.25), vec2(1.0 / 32, 0))",
            "textureLodOffset(s, r.xy, 1.0, ivec2(-7, 3))",
            "textureGather(s, p.xy, 2)",
            "textureGatherOffset(s, p.xy, ivec2(r.zw * 8), 1)",
            "texelFetchOffset(s, ivec2(abs(r.xy) * 4), 1, ivec2(2, 1))",
            "textureSize(s, 2), textureQueryLevels(s), 0",
        ],
    );
}

#[test]
fn every_dimension() {
    let Some(pair) = Pair::on_every_chip() else { return };
    Case::new("sampler1D", View::TYPE_1D, [32, 1, 1], 1).check(
        &pair,
        &["textureLodOffset(s, r.x, 1, 3)", "textureGrad(s, r.x, 0.125, 0)", "textureSize(s, 1)"],
    );
    Case::new("sampler1DArray", View::TYPE_1D_ARRAY, [21, 1, 1], 3)
        .check(&pair, &["textureLod(s, 3 * r.xy, 1.5)", "textureSize(s, 1), 0, 0"]);
    Case::new("sampler2DArray", View::TYPE_2D_ARRAY, [70, 130, 1], 3)
        .check(&pair, &["textureLod(s, vec3(r.xy, 4 * r.z), 3 * r.w)"]);
    Case::new("sampler3D", View::TYPE_3D, [9, 12, 20], 1)
        .check(&pair, &["textureLod(s, r.xyz, 3 * r.w)", "textureSize(s, 1), 0"]);
    Case::new("samplerCube", View::CUBE, [8, 8, 1], 6)
        .check(&pair, &["textureLod(s, r.xyz, 3 * r.w)", "textureGather(s, r.xyz, 3)"]);
    Case::new("samplerCubeArray", View::CUBE_ARRAY, [8, 8, 1], 18)
        .check(&pair, &["textureLod(s, vec4(r.xyz, 3 * r.w), 1)", "textureSize(s, 0), 0"]);
}

#[test]
fn integers_are_gathered() {
    let Some(pair) = Pair::on_every_chip() else { return };
    // Clear of a face's edges, where chips may differ.
    let on_face = "textureGather(s, vec3(0.7 * r.xy, 1))";
    for (glsl_type, view_type, layers, format, expression) in [
        ("usampler2D", View::TYPE_2D, 1, Format::R32_UINT, "textureGather(s, p.xy) >> 24"),
        ("isampler2DArray", View::TYPE_2D_ARRAY, 3, Format::R8G8_SINT, "textureGather(s, p, 1)"),
        ("usamplerCube", View::CUBE, 6, Format::R8G8B8A8_UINT, on_face),
        ("isamplerCube", View::CUBE, 6, Format::R8G8B8A8_SINT, on_face),
        ("usamplerCube", View::CUBE, 6, Format::R16_UINT, on_face),
    ] {
        let mut case = Case::new(glsl_type, view_type, [8, 8, 1], layers);
        case.image.format = format;
        case.sampler = vk::SamplerCreateInfo::default();
        case.check(&pair, &[expression]);
    }
}

#[test]
fn depth_comparison() {
    let Some(pair) = Pair::on_every_chip() else { return };
    let mut case = Case { glsl_type: "sampler2DShadow", ..Case::flat() };
    case.image.format = Format::D16_UNORM;
    case.sampler = case.sampler.compare_enable(true).compare_op(vk::CompareOp::GREATER);
    case.check(&pair, &["textureLod(s, vec3(r.xy, p.z), 1.0)", "textureGather(s, p.xy, r.z)"]);
}

#[test]
fn compressed_levels_of_odd_sizes() {
    let Some(pair) = Pair::on_every_chip() else { return };
    let mut case = Case::new("sampler2DArray", View::TYPE_2D_ARRAY, [188, 300, 1], 2);
    (case.image.format, case.image.levels) = (Format::BC7_UNORM_BLOCK, 9);
    case.check(&pair, &["textureLod(s, r.xyz, floor(9 * abs(r.w)))"]);
}

#[test]
fn unnormalized_coordinates_and_minimum_filters() {
    let Some(pair) = Pair::on_every_chip() else { return };
    let mut case = Case::flat();
    case.image.levels = 1;
    case.sampler = case
        .sampler
        .mipmap_mode(vk::SamplerMipmapMode::NEAREST)
        .max_lod(0.0)
        .unnormalized_coordinates(true)
        .address_mode_u(Mode::CLAMP_TO_EDGE)
        .address_mode_v(Mode::CLAMP_TO_BORDER);
    case.check(&pair, &["textureLod(s, 30 * p.xy, 0)"]);

    let mut case = Case::flat();
    let minimum =
        vk::SamplerReductionModeCreateInfo::default().reduction_mode(vk::SamplerReductionMode::MIN);
    case.image.format = Format::R16_UNORM;
    case.sampler = case.sampler.push_next(Box::leak(Box::new(minimum)));
    case.check(&pair, &["textureLod(s, p.xy, 1)"]);
}
