//! Pointers, workgroup memory and robustness.

use ash::vk;
use vermilion_tests::environment::tool;
use vermilion_tests::shaders::assemble;
use vermilion_tests::vulkan::{Compute, Draw, Gpu, ImageInfo, Options, Resource};

use super::{computed, covering, fragment};
use crate::{glsl, on_all, on_every_chip};

/// Odd and even invocations store through pointers to different buffers and shared variables.
const VARIABLE_POINTERS: &str = r#"
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index %a %b %left %right
    OpExecutionMode %main LocalSize 4 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %words ArrayStride 4
    OpDecorate %to_word ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %a DescriptorSet 0
    OpDecorate %a Binding 0
    OpDecorate %b DescriptorSet 0
    OpDecorate %b Binding 1
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %four = OpConstant %uint 4
    %words = OpTypeRuntimeArray %uint
    %row = OpTypeArray %uint %four
    %block = OpTypeStruct %words
    %to_block = OpTypePointer StorageBuffer %block
    %to_word = OpTypePointer StorageBuffer %uint
    %to_row = OpTypePointer Workgroup %row
    %to_shared = OpTypePointer Workgroup %uint
    %to_input = OpTypePointer Input %uint
    %index = OpVariable %to_input Input
    %a = OpVariable %to_block StorageBuffer
    %b = OpVariable %to_block StorageBuffer
    %left = OpVariable %to_row Workgroup
    %right = OpVariable %to_row Workgroup
    %main = OpFunction %void None %action
    %entry = OpLabel
    %i = OpLoad %uint %index
    %low = OpBitwiseAnd %uint %i %one
    %odd = OpIEqual %bool %low %one
    %in_left = OpAccessChain %to_shared %left %i
    %in_right = OpAccessChain %to_shared %right %i
    OpStore %in_left %one
    OpStore %in_right %one
    %shared = OpSelect %to_shared %odd %in_left %in_right
    OpStore %shared %four
    %value = OpLoad %uint %in_left
    %in_a = OpAccessChain %to_word %a %zero %one
    %in_b = OpAccessChain %to_word %b %zero %zero
    OpSelectionMerge %join None
    OpBranchConditional %odd %then %join
    %then = OpLabel
    OpBranch %join
    %join = OpLabel
    %start = OpPhi %to_word %in_a %then %in_b %entry
    %place = OpPtrAccessChain %to_word %start %i
    OpStore %place %value
    OpReturn
    OpFunctionEnd"#;

/// Each invocation chooses an array of buffers and then a buffer. There it stores the distance
/// between two pointers whose type has no stride.
const CHOSEN_ARRAYS: &str = r#"
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index %a %b
    OpExecutionMode %main LocalSize 4 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %words ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %a DescriptorSet 0
    OpDecorate %a Binding 0
    OpDecorate %b DescriptorSet 0
    OpDecorate %b Binding 1
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %two = OpConstant %uint 2
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %words
    %pair = OpTypeArray %block %two
    %to_pair = OpTypePointer StorageBuffer %pair
    %to_word = OpTypePointer StorageBuffer %uint
    %to_input = OpTypePointer Input %uint
    %index = OpVariable %to_input Input
    %a = OpVariable %to_pair StorageBuffer
    %b = OpVariable %to_pair StorageBuffer
    %main = OpFunction %void None %action
    %entry = OpLabel
    %i = OpLoad %uint %index
    %early = OpULessThan %bool %i %two
    %chosen = OpSelect %to_pair %early %a %b
    %first = OpAccessChain %to_word %chosen %one %zero %zero
    %own = OpAccessChain %to_word %chosen %one %zero %i
    %distance = OpPtrDiff %uint %own %first
    OpStore %own %distance
    OpReturn
    OpFunctionEnd"#;

#[test]
fn a_variable_pointer_may_choose_an_array_of_buffers() {
    on_every_chip(|gpu| {
        let Some(spirv) = assemble(CHOSEN_ARRAYS) else { return Ok(()) };
        let buffers = [(); 4].map(|()| gpu.buffer(&[9; 4]).unwrap());
        let elements = buffers.each_ref().map(Resource::Storage);
        let resources = &[Resource::Array(&elements[..2]), Resource::Array(&elements[2..])];
        gpu.run(&Compute { spirv: &spirv, resources, ..Compute::default() })?;
        assert_eq!(buffers.map(|it| it.words()), [[9; 4], [0, 1, 9, 9], [9; 4], [9, 9, 2, 3]]);
        Ok(())
    });
}

#[test]
fn each_invocation_chooses_its_own_pointer() {
    let Some(spirv) = assemble(VARIABLE_POINTERS) else { return };
    on_every_chip(|gpu| {
        let other = gpu.buffer(&[0; 4])?;
        assert_eq!(computed(gpu, &spirv, 5, &[Resource::Storage(&other)])?, [0, 0, 4, 0, 4]);
        assert_eq!(other.words(), [1, 0, 1, 0]);
        Ok(())
    });
}

#[test]
fn workgroup_memory_may_start_as_zeros() {
    on_all(|gpu| {
        let spirv = glsl(
            "comp",
            "#extension GL_EXT_null_initializer : require
            layout(local_size_x = 100) in;
            layout(binding = 0) buffer Out { uint words[]; };
            shared uint table[301] = {};
            shared uint total = {};
            void main() {
                uint i = gl_LocalInvocationIndex;
                atomicAdd(total, 1 + table[300 - i] + table[i] + table[i + 101]);
                barrier();
                table[i] = 9;
                words[i] = total;
            }",
        );
        for _ in 0..2 {
            assert_eq!(computed(gpu, &spirv, 100, &[])?, [100; 100]);
        }
        Ok(())
    });
}

#[test]
fn robust_draws_read_zeros_past_attributes_uniforms_and_images() -> anyhow::Result<()> {
    let options = Options { robust: true, ..Options::default() };
    let Some(gpu) = tool("glslangValidator").and_then(|_| Gpu::open_with(options)) else {
        return Ok(());
    };
    let vertex = &covering(
        "layout(location = 0) in uint word; layout(location = 0) out uint given;",
        "given = word;",
    );
    let fragment = &fragment(
        "layout(location = 0) flat in uint given;
        layout(push_constant) uniform Push { int far; };
        layout(binding = 0) uniform Table { uvec4 table[1000]; };
        layout(binding = 1, r32ui) uniform readonly uimage2D image;",
        "colour = uvec4(given, table[far].x, table[far * int(gl_FragCoord.x + 1) / 8].y,
            imageLoad(image, ivec2(far, 0)).x) + 1;",
    );
    let data = gpu.buffer(&[5; 4])?;
    let image =
        gpu.image(ImageInfo::new(vk::Format::R32_UINT, [1, 1], vk::ImageUsageFlags::STORAGE))?;
    image.write(&[5])?;
    let instances =
        vk::VertexInputBindingDescription::default().input_rate(vk::VertexInputRate::INSTANCE);
    for (far, expected) in [(0, 6), (999, 1)] {
        let draw = Draw {
            vertex,
            fragment,
            push: &[far],
            resources: &[Resource::Uniform(&data), Resource::StorageImage(&image)],
            buffers: &[instances.stride(4)],
            attributes: &[
                vk::VertexInputAttributeDescription::default().format(vk::Format::R32_UINT)
            ],
            ..Draw::default()
        };
        // SAFETY: the buffer outlives the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[*data.handle], &[0]);
            device.cmd_draw(commands, 3, 1, 0, far);
        })?;
        assert_eq!(frame.colours, [[expected; 4]; 64]);
    }
    Ok(())
}

#[test]
fn blocks_of_workgroup_memory_alias() {
    let source = "#extension GL_EXT_shared_memory_block : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Out { uint result[2]; };
        shared Bytes { uint8_t bytes[8]; };
        shared Words { uint words[2]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            bytes[i] = uint8_t(i);
            barrier();
            if (i < 2) result[i] = words[i];
        }";
    on_every_chip(|gpu| {
        assert_eq!(computed(gpu, &glsl("comp", source), 2, &[])?, [0x0302_0100, 0x0706_0504]);
        Ok(())
    });
}

#[test]
fn bytes_and_halves_are_packed_in_every_kind_of_block() {
    on_all(|gpu| {
        let spirv = &glsl(
            "comp",
            "#extension GL_EXT_shader_explicit_arithmetic_types : require
            #extension GL_EXT_scalar_block_layout : require
            layout(local_size_x = 3) in;
            layout(push_constant, scalar) uniform Push { uint8_t first, bytes[3]; int16_t halves[2]; };
            layout(binding = 0, scalar) buffer Out { u8vec3 triples[3]; int16_t last[3]; };
            layout(binding = 1, scalar) uniform Table { int8_t skipped; u8vec2 pairs[3]; };
            void main() {
                uint i = gl_LocalInvocationIndex;
                triples[i] = u8vec3(bytes[i], pairs[i]);
                last[i] = halves[i & 1] + int16_t(skipped) * int16_t(first);
            }",
        );
        let (output, table) = (gpu.buffer(&[!0; 4])?, gpu.buffer(&[0x1312_11fe, 0x16_1514])?);
        let resources = &[Resource::Storage(&output), Resource::Uniform(&table)];
        let push = &[0x0302_0104, 0x2008_1008];
        gpu.run(&Compute { spirv, resources, push, ..Compute::default() })?;
        assert_eq!(output.words(), [0x0212_1101, 0x1503_1413, 0x1000_ff16, 0x1000_2000]);
        Ok(())
    });
}
