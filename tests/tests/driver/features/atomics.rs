//! Atomics beyond those on 32-bit integers.

use ash::vk::{Format, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::{ImageInfo, Resource};

use super::computed;
use crate::{glsl, on_every_chip};

#[test]
fn atomics_may_have_64_bits() {
    on_every_chip(|gpu| {
        let spirv = glsl(
            "comp",
            "#extension GL_EXT_shader_explicit_arithmetic_types : require
            #extension GL_EXT_shader_atomic_int64 : require
            layout(local_size_x = 70) in;
            layout(binding = 0) buffer Out { uint64_t sum, swapped, most; int64_t least; };
            shared uint64_t total;
            void main() {
                uint i = gl_LocalInvocationIndex;
                if (i == 0) atomicExchange(total, 0ul);
                barrier();
                atomicAdd(total, 0x80000000ul);
                atomicAdd(sum, 0xfffffffful);
                atomicCompSwap(swapped, uint64_t(i) << 40, 0x500000006ul);
                atomicMin(least, -int64_t(i) << 32);
                barrier();
                atomicMax(most, atomicCompSwap(total, 1ul, 2ul) + i);
            }",
        );
        let minus_69 = (-69i32).cast_unsigned();
        assert_eq!(computed(gpu, &spirv, 8, &[])?, [minus_69 - 1, 69, 6, 5, 69, 35, 0, minus_69]);
        Ok(())
    });
}

#[test]
fn floats_are_summed_and_compared_in_buffers_and_workgroup_memory() {
    let source = "#extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_atomic_float2 : require
        layout(local_size_x = 70) in;
        layout(binding = 0) buffer Out { float sum, least; double most; };
        shared double total;
        void main() {
            float i = gl_LocalInvocationIndex;
            if (i == 0) total = 0;
            barrier();
            atomicAdd(sum, i);
            atomicMin(least, 3 - i);
            atomicAdd(total, 0.5lf);
            barrier();
            atomicMax(most, total + i);
        }";
    on_every_chip(|gpu| {
        let ([sum, least], most) = ([2415.0, -66.0].map(f32::to_bits), 104f64.to_bits());
        let expected = [sum, least, most as u32, (most >> 32) as u32];
        assert_eq!(computed(gpu, &glsl("comp", source), 4, &[])?, expected);
        Ok(())
    });
}

#[test]
fn texels_of_atomics_may_be_floats_or_have_64_bits() {
    let source = "#extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_image_int64 : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 70) in;
        layout(binding = 1, r32f) uniform image2D floats;
        layout(binding = 2, r64ui) uniform u64image2D wide;
        void main() {
            ivec2 at = ivec2(gl_LocalInvocationIndex & 1, 0);
            imageAtomicAdd(floats, at, 0.5);
            imageAtomicAdd(wide, at, 0x80000000ul);
        }";
    on_every_chip(|gpu| {
        let image = |format| gpu.image(ImageInfo::new(format, [2, 1], Usage::STORAGE));
        let (floats, wide) = (image(Format::R32_SFLOAT)?, image(Format::R64_UINT)?);
        floats.write(&[0, 1f32.to_bits()])?;
        wide.write(&[0, 0, 0x8000_0000, 1])?;
        let resources = [Resource::StorageImage(&floats), Resource::StorageImage(&wide)];
        computed(gpu, &glsl("comp", source), 1, &resources)?;
        assert_eq!(floats.read(1)?, [17.5, 18.5].map(f32::to_bits));
        assert_eq!(wide.read(2)?, [0x8000_0000, 17, 0, 19]);
        Ok(())
    });
}
