//! The less common ways to read and write an image.

use anyhow::Result;
use ash::vk::{self, BorderColor as Border, Format, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::{Compute, Draw, Gpu, Image, ImageInfo, Owned, Resource};

use super::{computed, covering, fragment};
use crate::{glsl, on_all, on_both, on_every_chip, on_ours};

/// A shader that stores `value`, made from `s`, as four integers.
pub(super) fn sampling(glsl_type: &str, value: &str) -> Vec<u32> {
    let source = format!(
        "layout(binding = 0) buffer Out {{ uvec4 result; }};
        layout(binding = 1) uniform {glsl_type} s;
        void main() {{ result = uvec4({value}); }}"
    );
    glsl("comp", &source)
}

/// A square image with `edge` texels a side, which count up from 0.
fn counting(gpu: &Gpu, format: Format, edge: u32) -> Result<Image<'_>> {
    let image = gpu.image(ImageInfo::new(format, [edge; 2], Usage::SAMPLED))?;
    let texel = |i| if format == Format::R32_SFLOAT { (i as f32).to_bits() } else { i };
    image.write(&Vec::from_iter((0..edge * edge).map(texel)))?;
    Ok(image)
}

pub(super) fn sampler<'g>(
    gpu: &'g Gpu,
    info: vk::SamplerCreateInfo,
) -> Result<Owned<'g, vk::Sampler>> {
    // SAFETY: `info` outlives the call.
    Ok(gpu.own(unsafe { gpu.device.create_sampler(&info, None)? }))
}

#[test]
fn a_gather_takes_an_offset_for_each_texel() {
    let offsets = "ivec2[](ivec2(0), ivec2(3, -2), ivec2(-3, 1), ivec2(2, 4))";
    on_all(|gpu| {
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        for (glsl_type, format) in
            [("sampler2D", Format::R32_SFLOAT), ("usampler2D", Format::R32_UINT)]
        {
            let spirv =
                sampling(glsl_type, &format!("textureGatherOffsets(s, vec2(0.48), {offsets})"));
            let image = counting(gpu, format, 8)?;
            let texels = computed(gpu, &spirv, 4, &[Resource::Sampled(&image, *sampler)])?;
            assert_eq!(texels, [27, 14, 32, 61], "{format:?}");
        }
        Ok(())
    });
}

#[test]
fn a_nearest_sampler_rounds_down_but_its_gather_does_not() {
    // Each lies less than half a subtexel below the place where the next texel takes over.
    let (edge, centre) = ("vec2(2.999, 0.5) / 8", "vec2(2.499, 1) / 8");
    let value = format!("textureLod(s, {edge}, 0).x, textureGather(s, {centre}).w, 0, 0");
    on_every_chip(|gpu| {
        let (image, sampler) =
            (counting(gpu, Format::R32_UINT, 8)?, gpu.sampler(vk::Filter::NEAREST)?);
        let resources = [Resource::Sampled(&image, *sampler)];
        assert_eq!(computed(gpu, &sampling("usampler2D", &value), 4, &resources)?, [2, 2, 0, 0]);
        Ok(())
    });
}

#[test]
fn stores_loads_and_gathers_may_name_a_level() {
    let source = "#extension GL_AMD_shader_image_load_store_lod : require
        #extension GL_AMD_texture_gather_bias_lod : require
        layout(binding = 0) buffer Out { uvec4 gathered; uint loaded; };
        layout(binding = 1, r32ui) coherent uniform uimage2D levels;
        layout(binding = 2) uniform usampler2D s;
        void main() {
            gathered = textureGatherLodAMD(s, vec2(0.5), 1.0);
            loaded = imageLoadLodAMD(levels, ivec2(1), 1).x;
            for (int i = 0; i < 4; i++) imageStoreLodAMD(levels, ivec2(i & 1, i >> 1), 1, uvec4(i + 5));
        }";
    on_every_chip(|gpu| {
        let info = ImageInfo::new(Format::R32_UINT, [4; 2], Usage::SAMPLED | Usage::STORAGE);
        let image = gpu.image(ImageInfo { levels: 2, ..info })?;
        let sampler = sampler(gpu, vk::SamplerCreateInfo::default().max_lod(1.0))?;
        let resources = [Resource::StorageImage(&image), Resource::Sampled(&image, *sampler)];
        let gathers = gpu.offers(ash::amd::texture_gather_bias_lod::NAME);
        let is_kept =
            |line: &&str| gathers || !line.contains("_gather") && !line.contains("Gather");
        let spirv = glsl("comp", &Vec::from_iter(source.lines().filter(is_kept)).join("\n"));
        computed(gpu, &spirv, 5, &resources)?;
        let first = if gathers { 0 } else { 4 };
        assert_eq!(computed(gpu, &spirv, 5, &resources)?[first..], [7, 8, 6, 5, 8][first..]);
        Ok(())
    });
}

#[test]
fn the_level_of_an_array_can_be_queried() {
    use vk::ImageViewType as Type;
    // One pixel is an eighth of a face, or four texels.
    let on_face = "gl_FragCoord.xy / 8";
    let shapes = [
        (Type::TYPE_2D_ARRAY, "sampler2DArray", on_face.to_string()),
        (Type::CUBE_ARRAY, "samplerCubeArray", format!("vec3({on_face} * 2 - 1, 1)")),
    ];
    on_both(|gpu| {
        for (view_type, glsl_type, at) in &shapes {
            let info = ImageInfo::new(Format::R32_SFLOAT, [32; 2], Usage::SAMPLED);
            let image =
                gpu.image(ImageInfo { layers: 12, levels: 6, view_type: *view_type, ..info })?;
            let sampler = sampler(gpu, vk::SamplerCreateInfo::default().max_lod(5.0))?;
            let frame = gpu.draw(&Draw {
                vertex: &covering("", ""),
                fragment: &fragment(
                    &format!("layout(binding = 0) uniform {glsl_type} s;"),
                    &format!("colour = uvec4(round(textureQueryLod(s, {at}).y));"),
                ),
                resources: &[Resource::Sampled(&image, *sampler)],
                ..Draw::default()
            })?;
            assert_eq!(frame.colours[27], [2; 4], "{glsl_type}");
        }
        Ok(())
    });
}

#[test]
fn every_border_colour() {
    let floats =
        [Border::FLOAT_TRANSPARENT_BLACK, Border::FLOAT_OPAQUE_BLACK, Border::FLOAT_OPAQUE_WHITE];
    let integers =
        [Border::INT_TRANSPARENT_BLACK, Border::INT_OPAQUE_BLACK, Border::INT_OPAQUE_WHITE];
    on_all(|gpu| {
        for (glsl_type, format, borders) in [
            ("sampler2D", Format::R8G8B8A8_UNORM, floats),
            ("sampler2D", Format::A2R10G10B10_UNORM_PACK32, floats),
            ("usampler2D", Format::R8G8B8A8_UINT, integers),
        ] {
            let spirv = sampling(glsl_type, "textureLod(s, vec2(-1, 0), 0)");
            let image = counting(gpu, format, 2)?;
            for (border, expected) in borders.into_iter().zip([[0; 4], [0, 0, 0, 1], [1; 4]]) {
                let info = vk::SamplerCreateInfo::default()
                    .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER)
                    .border_color(border);
                let sampler = sampler(gpu, info)?;
                let colour = computed(gpu, &spirv, 4, &[Resource::Sampled(&image, *sampler)])?;
                assert_eq!(colour, expected, "{format:?} {border:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn reductions_pass_over_texels_of_no_weight() {
    use vk::SamplerReductionMode as Mode;
    on_every_chip(|gpu| {
        let at = |x, y| format!("textureLod(s, vec2({x}, {y}) / 4, 0).x");
        let places = [at(2.0, 2.0), at(1.5, 2.0), at(2.0, 1.5), at(1.5, 1.5)];
        let spirv = sampling("sampler2D", &places.join(","));
        let image = counting(gpu, Format::R32_SFLOAT, 4)?;
        for (mode, expected) in [(Mode::MIN, [5; 4]), (Mode::MAX, [10, 9, 6, 5])] {
            let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode);
            let linear = vk::Filter::LINEAR;
            let info = vk::SamplerCreateInfo::default().mag_filter(linear).min_filter(linear);
            let sampler = sampler(gpu, info.push_next(&mut reduction))?;
            assert_eq!(computed(gpu, &spirv, 4, &[Resource::Sampled(&image, *sampler)])?, expected);
        }
        Ok(())
    });
}

#[test]
fn each_sample_of_a_storage_image_is_its_own() {
    on_all(|gpu| {
        let info = ImageInfo::new(Format::R32_UINT, [3, 1], Usage::STORAGE | Usage::SAMPLED);
        let image =
            gpu.image(ImageInfo { samples: vk::SampleCountFlags::TYPE_4, layers: 2, ..info })?;
        let head = "layout(local_size_x = 4, local_size_y = 3, local_size_z = 2) in;
            #define ID ivec3(gl_LocalInvocationID)
            #define AT ivec3(ID.y, 0, ID.z), ID.x\n";
        let store = "layout(binding = 0, r32ui) uniform coherent uimage2DMSArray image;
            void main() {
                imageStore(image, AT, uvec4(gl_LocalInvocationIndex));
                memoryBarrierImage();
                imageAtomicAdd(image, AT, 100 * imageSamples(image));
            }";
        let load = "layout(binding = 0) buffer Out { uvec2 pairs[]; };
            layout(binding = 1, r32ui) uniform uimage2DMSArray image;
            layout(binding = 2) uniform usampler2DMSArray s;
            void main() {
                pairs[gl_LocalInvocationIndex] = uvec2(imageLoad(image, AT).x, texelFetch(s, AT).x);
            }";
        let [store, load] = [store, load].map(|body| glsl("comp", &format!("{head}{body}")));
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        let both = [Resource::StorageImage(&image), Resource::Sampled(&image, *sampler)];
        gpu.run(&Compute { spirv: &store, resources: &both[..1], ..Compute::default() })?;
        assert_eq!(computed(gpu, &load, 48, &both)?, Vec::from_iter((0..48).map(|i| 400 + i / 2)));
        Ok(())
    });
}

#[test]
fn a_clamp_or_anisotropy_changes_the_level_that_is_sampled() {
    on_ours(|gpu| {
        let info = ImageInfo::new(Format::R32_SFLOAT, [16, 16], Usage::SAMPLED);
        let image = gpu.image(ImageInfo { levels: 5, ..info })?;
        // SAFETY: the image outlives the submission.
        gpu.submit(|device, commands| unsafe {
            for level in 0..5 {
                let colour = vk::ClearColorValue { float32: [level as f32; 4] };
                let (layout, range) =
                    (vk::ImageLayout::GENERAL, info.range().base_mip_level(level));
                device.cmd_clear_color_image(commands, *image.handle, layout, &colour, &[range]);
            }
        })?;
        let fragment = &fragment(
            "#extension GL_ARB_sparse_texture_clamp : require
            layout(binding = 0) uniform sampler2D s;",
            "vec2 at = gl_FragCoord.xy / 16, dx = vec2(0.5, 0), dy = vec2(0, 0.125);
            colour = uvec4(round(vec4(
                textureClampARB(s, at, 2.0).x, textureOffsetClampARB(s, at, ivec2(1), 1.0, 3.0).x,
                textureGradClampARB(s, at, dx, dy, 4.0).x, textureGrad(s, at, dx, dy).x)));",
        );
        let vertex = &covering("", "");
        for (anisotropic, level) in [(false, 3), (true, 1)] {
            let info = vk::SamplerCreateInfo::default()
                .min_filter(vk::Filter::LINEAR)
                .max_lod(vk::LOD_CLAMP_NONE)
                .anisotropy_enable(anisotropic)
                .max_anisotropy(16.0);
            let sampler = sampler(gpu, info)?;
            let resources = &[Resource::Sampled(&image, *sampler)];
            let frame = gpu.draw(&Draw { vertex, fragment, resources, ..Draw::default() })?;
            assert_eq!(frame.colours, [[2, 3, 4, level]; 64]);
        }
        Ok(())
    });
}
