//! What a sampler finds past the edge of an image.

use ash::vk::{self, ComponentSwizzle as Swizzle, Format, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::{Draw, ImageInfo, Resource};

use super::textures::{sampler, sampling};
use super::{computed, covering, fragment, on_drawing_chips};

fn bordered<'a>(
    color: &'a mut vk::SamplerCustomBorderColorCreateInfoEXT,
) -> vk::SamplerCreateInfo<'a> {
    vk::SamplerCreateInfo::default()
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER)
        .border_color(vk::BorderColor::INT_CUSTOM_EXT)
        .push_next(color)
}

fn color(uint32: [u32; 4]) -> vk::SamplerCustomBorderColorCreateInfoEXT<'static> {
    vk::SamplerCustomBorderColorCreateInfoEXT::default()
        .custom_border_color(vk::ClearColorValue { uint32 })
}

const OUTSIDE: &str = "textureLod(s, vec2(-1), 0)";

#[test]
fn a_border_has_a_colour_of_its_own_until_its_sampler_is_destroyed() {
    on_drawing_chips(|gpu| {
        let image = gpu.image(ImageInfo::new(Format::R8G8B8A8_UINT, [1, 1], Usage::SAMPLED))?;
        let first = sampler(gpu, bordered(&mut color([1, 2, 3, 4])))?;
        // More than the table holds.
        for _ in 0..5000 {
            sampler(gpu, bordered(&mut color([9; 4])))?;
        }
        let second = sampler(gpu, bordered(&mut color([5, 6, 7, 8]).format(image.info.format)))?;

        let resources = [Resource::Sampled(&image, *first)];
        assert_eq!(computed(gpu, &sampling("usampler2D", OUTSIDE), 4, &resources)?, [1, 2, 3, 4]);
        let frame = gpu.draw(&Draw {
            vertex: &covering("", ""),
            fragment: &fragment(
                "layout(binding = 0) uniform usampler2D s;",
                &format!("colour = {OUTSIDE};"),
            ),
            resources: &[Resource::Sampled(&image, *second)],
            ..Draw::default()
        })?;
        assert_eq!(frame.colours, [[5, 6, 7, 8]; 64]);
        Ok(())
    });
}

#[test]
fn a_border_is_swizzled_as_the_view_says() {
    on_drawing_chips(|gpu| {
        if gpu.offers(ash::ext::border_color_swizzle::NAME) {
            let components = vk::ComponentMapping {
                r: Swizzle::A,
                g: Swizzle::R,
                b: Swizzle::ONE,
                a: Swizzle::B,
            };
            let info = ImageInfo::new(Format::B8G8R8A8_UINT, [1, 1], Usage::SAMPLED);
            let image = gpu.image(ImageInfo { components, ..info })?;
            let sampler = sampler(gpu, bordered(&mut color([5, 6, 7, 8])))?;
            let resources = [Resource::Sampled(&image, *sampler)];
            assert_eq!(
                computed(gpu, &sampling("usampler2D", OUTSIDE), 4, &resources)?,
                [8, 5, 1, 7]
            );
        }
        Ok(())
    });
}

#[test]
fn a_cube_may_have_seams() {
    on_drawing_chips(|gpu| {
        let info = ImageInfo::new(Format::R32_SFLOAT, [1, 1], Usage::SAMPLED);
        let image =
            gpu.image(ImageInfo { layers: 6, view_type: vk::ImageViewType::CUBE, ..info })?;
        image.write(&[8f32, 0.0, 0.0, 0.0, 0.0, 0.0].map(f32::to_bits))?;
        let spirv = sampling("samplerCube", "round(textureLod(s, vec3(1, 0.5, 0), 0))");
        for (flags, expected) in
            [(Default::default(), 6), (vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT, 8)]
        {
            let info = vk::SamplerCreateInfo::default().flags(flags);
            let sampler =
                sampler(gpu, info.mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR))?;
            assert_eq!(
                computed(gpu, &spirv, 4, &[Resource::Sampled(&image, *sampler)])?[0],
                expected
            );
        }
        Ok(())
    });
}
