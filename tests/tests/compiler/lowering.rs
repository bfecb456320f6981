//! What lowering builds gives the right values on the simulator.

use ash::vk;
use spirv_compile::{Source, Target};
use vermilion_tests::shaders::glsl;
use vermilion_tests::vulkan::{Compute, Draw, Driver, Gpu, ImageInfo, Options, Resource};

const HEADER: &str = "#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_basic : require
";

/// Stretches the 8x8 target's one triangle so that `at` is the position in pixels.
const FULL_SCREEN: &str = "layout(location = 0) out vec2 at;
void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;
    gl_Position = vec4(corner * 2 - 1, 0.5, 1);
    at = corner * 8;
}";

fn shader(stage: &str, source: &str) -> Option<Vec<u32>> {
    glsl(stage, &format!("{HEADER}{source}"))
}

/// Runs `source`, which writes `result[]`: a buffer of `words` zeros that comes before `resources`.
fn dispatch(gpu: &Gpu, source: &str, words: usize, compute: Compute) -> Option<Vec<u32>> {
    let spirv = shader(
        "comp",
        &format!("layout(binding = 0) buffer Result {{ uint result[]; }};\n{source}"),
    )?;
    let result = gpu.buffer(&vec![0; words]).unwrap();
    let resources = [&[Resource::Storage(&result)], compute.resources].concat();
    gpu.run(&Compute { spirv: &spirv, resources: &resources, ..compute }).unwrap();
    Some(result.words())
}

fn assert_results(source: &str, push: &[u32], expected: &[u32]) -> Option<()> {
    let gpu = Gpu::open(Driver::Vermilion)?;
    assert_eq!(
        dispatch(&gpu, source, expected.len(), Compute { push, ..Compute::default() })?,
        expected
    );
    Some(())
}

/// Draws into 8x8 floats, and holds each pixel against a function of its column and row.
fn assert_picture(
    vertex: &str,
    fragment: &str,
    draw: Draw,
    expected: impl Fn(f32, f32) -> [f32; 4],
) -> Option<()> {
    let gpu = Gpu::open(Driver::Vermilion)?;
    let fragment = shader("frag", &format!("layout(location = 0) out vec4 color;\n{fragment}"))?;
    let format = vk::Format::R32G32B32A32_SFLOAT;
    let frame = gpu
        .draw(&Draw { vertex: &shader("vert", vertex)?, fragment: &fragment, format, ..draw })
        .unwrap();
    for (index, colour) in frame.colours.iter().enumerate() {
        let (found, expected) =
            (colour.map(f32::from_bits), expected((index % 8) as f32, (index / 8) as f32));
        let is_close =
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.01);
        assert!(is_close, "pixel {index} is {found:?}, not {expected:?}");
    }
    Some(())
}

fn with_samples(samples: u32) -> Draw<'static> {
    Draw { samples: vk::SampleCountFlags::from_raw(samples), ..Draw::default() }
}

#[test]
fn compute_built_ins() {
    let source = "layout(local_size_x = 5, local_size_y = 3, local_size_z = 6) in;
    void main() {
        uvec3 group = gl_WorkGroupID, id = gl_LocalInvocationID;
        uint number = (group.z * gl_NumWorkGroups.y + group.y) * gl_NumWorkGroups.x + group.x;
        result[number * 90 + gl_LocalInvocationIndex] =
            id.x | id.y << 4 | id.z << 8 | gl_SubgroupInvocationID << 12 | gl_SubgroupID << 20 | number << 24;
    }";
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let compute = Compute { groups: [2, 3, 2], ..Compute::default() };
    let Some(found) = dispatch(&gpu, source, 12 * 90, compute) else { return };
    let word = |(number, i): (u32, u32)| {
        (i % 5) | (i / 5 % 3) << 4 | (i / 15) << 8 | (i % 64) << 12 | (i / 64) << 20 | number << 24
    };
    assert_eq!(found, Vec::from_iter((0..12 * 90).map(|index| word((index / 90, index % 90)))));
}

#[test]
fn push_constants_of_every_size_come_from_registers_and_from_memory() {
    let push = Vec::from_iter((0..32).map(|index| 0x0403_0201 + index * 0x0404_0404 % 0x8080_8080));
    for index in ["3", "gl_LocalInvocationID.x + gl_WorkGroupID.x + 3"] {
        let source = format!(
            "layout(push_constant) uniform Push {{ u8vec4 bytes; u16vec2 halves; uint64_t wide; uint rest[28]; }};
            void main() {{
                result[0] = uint(bytes.z); result[1] = uint(halves.y); result[2] = uint(wide >> 16); result[3] = rest[{index}];
            }}"
        );
        assert_results(&source, &push, &[0x03, 0x0807, 0x0e0d_0c0b, push[7]]);
    }
    let all = "layout(push_constant) uniform Push { uvec4 all[8]; };
    void main() { for (int i = 0; i < 32; i++) result[i] = all[i / 4][i % 4]; }";
    assert_results(all, &push, &push);
}

#[test]
fn combined_atomics_give_each_lane_what_it_would_have_found() {
    type Apply = fn(u32, u32) -> u32;
    let operations: [(&str, Apply); 6] = [
        ("Add", u32::wrapping_add),
        ("Min", u32::min),
        ("Max", u32::max),
        ("And", |a, b| a & b),
        ("Or", |a, b| a | b),
        ("Xor", |a, b| a ^ b),
    ];
    type Operand = fn(u32) -> u32;
    let operands: [(&str, Operand); 2] =
        [("77u", |_| 77), ("(i * 37u & 127u)", |i| (i * 37) & 127)];
    for ((name, apply), (operand, value)) in
        operations.into_iter().flat_map(|op| operands.map(|it| (op, it)))
    {
        let source = format!(
            "layout(local_size_x = 64) in;
            void main() {{
                uint i = gl_LocalInvocationIndex;
                if (i == 0) result[0] = 90;
                memoryBarrierBuffer(); barrier();
                if (i % 3 == 1) result[i] = atomic{name}(result[0], {operand});
            }}"
        );
        let mut expected = [0; 64];
        expected[0] = 90;
        for lane in (1..64).step_by(3) {
            (expected[lane], expected[0]) = (expected[0], apply(expected[0], value(lane as u32)));
        }
        assert_results(&source, &[], &expected);
    }
}

#[test]
fn float_sums_in_a_buffer_lose_no_lane_and_count_no_helper() {
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let source = "layout(binding = 0) buffer Sums { float sums[2]; uint count; };
    layout(location = 0) out uvec4 color;
    void main() {
        color = uvec4(dFdx(gl_FragCoord.x));
        if (gl_FragCoord.x > 3) discard;
        atomicAdd(sums[int(gl_FragCoord.y) & 1], gl_FragCoord.x);
        atomicAdd(count, 1);
        color += uvec4(dFdy(gl_FragCoord.y));
    }";
    let (Some(vertex), Some(fragment)) = (shader("vert", FULL_SCREEN), shader("frag", source))
    else {
        return;
    };
    let sums = gpu.buffer(&[1f32.to_bits(), 0, 0]).unwrap();
    let resources = &[Resource::Storage(&sums)];
    gpu.draw(&Draw { vertex: &vertex, fragment: &fragment, resources, ..Draw::default() }).unwrap();
    assert_eq!(sums.words(), [19f32.to_bits(), 18f32.to_bits(), 24]);
}

#[test]
fn float_atomics_take_a_loop_only_where_the_chip_lacks_them() {
    let source = "#extension GL_EXT_shader_atomic_float2 : require
    layout(binding = 0) buffer Result { float sum, least, most; uint ranks; };
    layout(local_size_x = 64) in;
    void main() {
        float own = gl_LocalInvocationIndex + 1;
        atomicAdd(ranks, uint(atomicAdd(sum, 1.0)));
        atomicMin(least, -own);
        atomicMax(most, own);
    }";
    let Some(spirv) = shader("comp", source) else { return };
    for (target, loops) in
        [(Target::GFX900, 3), (Target::GFX1030, 1), (Target::GFX1100, 0), (Target::GFX1201, 0)]
    {
        let mut options = spirv_compile::Options::default();
        (options.target, options.keep.assembly) = (target, true);
        let compiled = spirv_compile::compile(&Source::new(bytemuck::cast_slice(&spirv)), &options);
        assert_eq!(compiled.unwrap().listings.assembly.matches("cmpswap").count(), loops);

        let Some(gpu) = Gpu::open_with(Options { target, ..Options::default() }) else { return };
        let result = gpu.buffer(&[0; 4]).unwrap();
        let resources = &[Resource::Storage(&result)];
        gpu.run(&Compute { spirv: &spirv, resources, ..Compute::default() }).unwrap();
        let floats = [64f32, -64.0, 64.0].map(f32::to_bits);
        assert_eq!(result.words(), [floats[0], floats[1], floats[2], 63 * 64 / 2]);
    }
}

#[test]
fn each_lane_gets_its_own_descriptor() {
    let source = "layout(local_size_x = 64) in;
    layout(binding = 1) buffer Counter { uint count; uint seen[]; } counters[3];
    layout(binding = 2) uniform usampler2D textures[3];
    void main() {
        uint i = gl_LocalInvocationIndex, n = i * 7 % 3;
        atomicAdd(counters[nonuniformEXT(n)].count, 1);
        counters[nonuniformEXT(n)].seen[i] = i;
        result[i] = textureLod(textures[nonuniformEXT(n)], vec2(0), 0).x + textureSize(textures[nonuniformEXT(n)], 0).x
            + 100 * counters[nonuniformEXT(n)].seen.length();
    }";
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let buffers = [0, 1, 2].map(|n| gpu.buffer(&vec![0; 65 + n]).unwrap());
    let images = [0, 1, 2].map(|n| {
        let image = gpu
            .image(ImageInfo::new(vk::Format::R32_UINT, [n + 1, 1], vk::ImageUsageFlags::SAMPLED))
            .unwrap();
        image.write(&vec![10 * n; n as usize + 1]).unwrap();
        image
    });
    let sampler = gpu.sampler(vk::Filter::NEAREST).unwrap();
    let (counters, textures) = (
        buffers.each_ref().map(Resource::Storage),
        images.each_ref().map(|it| Resource::Sampled(it, *sampler)),
    );
    let resources = &[Resource::Array(&counters), Resource::Array(&textures)];
    let Some(found) = dispatch(&gpu, source, 64, Compute { resources, ..Compute::default() })
    else {
        return;
    };
    assert_eq!(found, Vec::from_iter((0..64).map(|i| 6401 + 111 * (i % 3))));
    let seen = buffers.map(|buffer| buffer.words()).map(|words| (words[0], words[1 + 62]));
    assert_eq!(seen, [(22, 0), (21, 0), (21, 62)]);
}

#[test]
fn interpolation_at_an_offset_and_at_each_standard_sample() {
    let locations: [&[[u8; 2]]; 4] = [
        &[[8, 8]],
        &[[12, 12], [4, 4]],
        &[[6, 2], [14, 6], [2, 10], [10, 14]],
        &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
    ];
    for samples in locations {
        let fragment = format!(
            "layout(location = 0) in vec2 at;
            void main() {{ color = vec4(interpolateAtSample(at, int(gl_FragCoord.x) % {}), interpolateAtOffset(at, vec2(0.25, -0.375))); }}",
            samples.len()
        );
        assert_picture(FULL_SCREEN, &fragment, with_samples(samples.len() as u32), |x, y| {
            let [dx, dy] =
                samples[x as usize % samples.len()].map(|sixteenths| f32::from(sixteenths) / 16.0);
            [x + dx, y + dy, x + 0.75, y + 0.125]
        });
    }
}

#[test]
fn each_sample_has_its_own_position_id_and_mask() {
    let fragment = "layout(location = 0) sample in vec2 at;
    void main() { color = gl_SampleID == 1 ? 4 * vec4(at, gl_SamplePosition.x, gl_SampleMaskIn[0]) : vec4(0); }";
    assert_picture(FULL_SCREEN, fragment, with_samples(4), |x, y| {
        [x + 0.875, y + 0.375, 0.875, 2.0]
    });
}

#[test]
fn the_centroid_of_a_whole_pixel_is_its_centre() {
    let fragment = "layout(location = 0) in vec2 at; void main() { color = vec4(at, interpolateAtCentroid(at)); }";
    assert_picture(FULL_SCREEN, fragment, with_samples(4), |x, y| {
        [x + 0.5, y + 0.5, x + 0.5, y + 0.5]
    });
}

#[test]
fn varyings_of_every_kind_arrive() {
    let interface = |way: &str| {
        format!(
            "layout(location = 1) {way} float16_t narrow; layout(location = 2) flat {way} int16_t small;
            layout(location = 3) flat {way} double wide; layout(location = 4, component = 2) noperspective {way} float linear;
            {way} float gl_ClipDistance[2];"
        )
    };
    let vertex = interface("out")
        + "void main() {
            vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;
            gl_Position = vec4(corner * 2 - 1, 0.5, 1) * 2;
            narrow = float16_t(corner.x * 8); small = int16_t(gl_VertexIndex - 5); wide = gl_VertexIndex + 1e10lf + 0.25lf;
            linear = corner.y * 8; gl_ClipDistance[0] = 1; gl_ClipDistance[1] = 6 - corner.y * 8;
        }";
    let fragment = interface("in")
        + "void main() { color = vec4(narrow, float(small) + float(wide - 1e10lf), linear + gl_FragCoord.w, gl_ClipDistance[1]); }";
    assert_picture(&vertex, &fragment, Draw::default(), |x, y| {
        if y < 6.0 { [x + 0.5, -4.75, y + 1.0, 5.5 - y] } else { [0.0; 4] }
    });
}

#[test]
fn a_face_is_told_by_its_winding() {
    for (front_face, expected) in
        [(vk::FrontFace::CLOCKWISE, 1.0), (vk::FrontFace::COUNTER_CLOCKWISE, 0.0)]
    {
        let draw =
            Draw { raster: Draw::default().raster.front_face(front_face), ..Draw::default() };
        let fragment = "void main() { color = vec4(gl_FrontFacing, gl_FragCoord.xyz); }";
        assert_picture(FULL_SCREEN, fragment, draw, |x, y| [expected, x + 0.5, y + 0.5, 0.5]);
    }
}

#[test]
fn derivatives_survive_a_loop_over_descriptors() {
    let fragment = "layout(binding = 0) uniform sampler2D textures[2];
    layout(location = 0) in vec2 at;
    layout(location = 0) out vec4 color;
    void main() {
        if (at.y > 3 && at.y < 4) discard;
        int n = int(at.x) / 2 % 2;
        color = vec4(texture(textures[nonuniformEXT(n)], at).x, textureQueryLod(textures[nonuniformEXT(n)], at).y, 0, 0);
    }";
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let (Some(vertex), Some(fragment)) = (shader("vert", FULL_SCREEN), shader("frag", fragment))
    else {
        return;
    };
    let images = [2, 8].map(|side| {
        let image = gpu
            .image(ImageInfo::new(vk::Format::R32_SFLOAT, [side; 2], vk::ImageUsageFlags::SAMPLED))
            .unwrap();
        image.write(&vec![(side as f32).to_bits(); (side * side) as usize]).unwrap();
        image
    });
    let sampler = gpu.sampler(vk::Filter::NEAREST).unwrap();
    let textures = images.each_ref().map(|image| Resource::Sampled(image, *sampler));
    let (resources, format) = (&[Resource::Array(&textures)], vk::Format::R32G32B32A32_SFLOAT);
    let frame = gpu
        .draw(&Draw { vertex: &vertex, fragment: &fragment, resources, format, ..Draw::default() })
        .unwrap();
    for (index, colour) in frame.colours.iter().enumerate() {
        let expected =
            if index / 8 == 3 { [0.0; 2] } else { [[2.0, 1.0], [8.0, 3.0]][index / 2 % 2] };
        assert_eq!(
            [colour[0], colour[1]].map(|bits| f32::from_bits(bits).round()),
            expected,
            "pixel {index}"
        );
    }
}

#[test]
fn an_array_in_registers_is_read_past_its_sixteenth_element() {
    let source = "layout(push_constant) uniform Push { uint at, value; };
    layout(binding = 0) buffer Result { uint result[]; };
    void main() {
        uint cells[32];
        for (uint i = 0; i < 32; i++) cells[i] = value + i;
        cells[at] = 7;
        result[0] = cells[17];
        result[1] = cells[31];
    }";
    let Some(spirv) = shader("comp", source) else { return };
    let mut options = crate::checked();
    options.keep.nir = true;
    let nir = crate::compile(&spirv, &options).listings.nir;
    assert!(nir.contains("insert_indexed") && nir.contains("index=31"), "{nir}");
}
