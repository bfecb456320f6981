//! `VK_EXT_robustness2`: exact bounds, and null descriptors.

use anyhow::{Context, Result};
use ash::vk::{self, DescriptorType as Type, Format};
use vermilion_tests::environment::tool;
use vermilion_tests::vulkan::{Draw, Gpu, ImageInfo, Options, Resource};

use super::{DRAWING_CHIPS, computed, covering, fragment};
use crate::glsl;

fn robustly(test: impl Fn(&Gpu) -> Result<()>) {
    for target in DRAWING_CHIPS {
        let options =
            Options { target, validate: true, robust: true, robust2: true, ..Options::default() };
        if let Some(gpu) = tool("glslangValidator").and_then(|_| Gpu::open_with(options)) {
            test(&gpu).context(gpu.label()).unwrap();
        }
    }
}

#[test]
fn what_lies_outside_a_buffer_or_an_image_reads_as_zero() {
    robustly(|gpu| {
        let source = "layout(binding = 0) buffer Out { uint seen[]; };
            layout(binding = 1) readonly buffer In { uint words[]; };
            layout(binding = 2, r32ui) readonly uniform uimage2D image;
            void main() {
                for (int i = 0; i < 4; i++) seen[i] = words[i];
                seen[4] = imageLoad(image, ivec2(0)).x;
                seen[5] = imageLoad(image, ivec2(1, 0)).x;
                seen[6] = imageLoad(image, ivec2(1, 0)).w;
            }";
        let words = gpu.buffer(&[5, 6, 7])?;
        let image =
            gpu.image(ImageInfo::new(Format::R32_UINT, [1, 1], vk::ImageUsageFlags::STORAGE))?;
        image.write(&[9])?;
        let resources = [Resource::Storage(&words), Resource::StorageImage(&image)];
        assert_eq!(computed(gpu, &glsl("comp", source), 7, &resources)?, [5, 6, 7, 0, 9, 0, 1]);
        Ok(())
    });
}

#[test]
fn a_null_descriptor_reads_as_zero_and_has_no_size() {
    robustly(|gpu| {
        let source = "#extension GL_EXT_samplerless_texture_functions : require
            layout(binding = 0) buffer Out { uint seen[9]; };
            layout(binding = 1) buffer Storage { uint words[]; };
            layout(binding = 2) uniform Uniform { uint word; };
            layout(binding = 3) uniform utexture2D sampled;
            layout(binding = 4, r32ui) uniform uimage2D image;
            layout(binding = 5) uniform utextureBuffer texels;
            void main() {
                words[0] = 5;
                imageStore(image, ivec2(0), uvec4(5));
                seen = uint[](words[1], words.length(), word, texelFetch(sampled, ivec2(0), 0).x,
                    textureSize(sampled, 0).x, textureQueryLevels(sampled),
                    imageAtomicAdd(image, ivec2(0), 1), texelFetch(texels, 0).x, textureSize(texels));
                for (int i = 0; i < 9; i++) seen[i]++;
            }";
        let kinds = [
            Type::STORAGE_BUFFER,
            Type::UNIFORM_BUFFER,
            Type::SAMPLED_IMAGE,
            Type::STORAGE_IMAGE,
            Type::UNIFORM_TEXEL_BUFFER,
        ];
        assert_eq!(computed(gpu, &glsl("comp", source), 9, &kinds.map(Resource::Null))?, [1; 9]);
        Ok(())
    });
}

#[test]
fn each_vertex_attribute_is_in_or_out_of_bounds_by_itself() {
    robustly(|gpu| {
        let vertex = &covering(
            "layout(location = 0) in uint near; layout(location = 1) in uint far;
             layout(location = 2) in uint absent; layout(location = 0) out uvec4 seen;",
            "seen = uvec4(near, far, absent, 1);",
        );
        let fragment = &fragment("layout(location = 0) flat in uvec4 seen;", "colour = seen;");
        let word = vk::VertexInputAttributeDescription::default().format(Format::R32_UINT);
        let attributes = &[word, word.location(1).offset(4), word.location(2).binding(1)];
        let buffer = vk::VertexInputBindingDescription::default()
            .stride(8)
            .input_rate(vk::VertexInputRate::INSTANCE);
        let draw = Draw {
            vertex,
            fragment,
            attributes,
            buffers: &[buffer, buffer.binding(1)],
            ..Draw::default()
        };
        let data = gpu.buffer(&[5, 6, 7])?;
        for (instance, expected) in (0..).zip([[5, 6, 0, 1], [7, 0, 0, 1], [0, 0, 0, 1]]) {
            // SAFETY: the buffer outlives the submission.
            let frame = gpu.draw_with(&draw, |device, commands| unsafe {
                device.cmd_bind_vertex_buffers(
                    commands,
                    0,
                    &[*data.handle, vk::Buffer::null()],
                    &[0; 2],
                );
                device.cmd_draw(commands, 3, 1, 0, instance);
            })?;
            assert_eq!(frame.colours, [expected; 64]);
        }
        Ok(())
    });
}
