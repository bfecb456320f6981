//! Instructions that came after Vulkan 1.3.

use vermilion_tests::shaders::assemble;
use vermilion_tests::vulkan::{Compute, Resource};

use super::{computed, glsl};
use crate::{OTHER_CHIPS, on_newer, on_newer_chip};

#[test]
fn the_clock_goes_on_while_a_shader_works() {
    for target in OTHER_CHIPS.into_iter().chain([amdgpu::Target::GFX900]) {
        on_newer_chip(target, |gpu| {
            let spirv = glsl(
                "comp",
                "#extension GL_EXT_shader_realtime_clock : require
                #extension GL_ARB_shader_clock : require
                layout(binding = 0) buffer B { uvec2 times[2]; uint count; };
                void main() {
                    times[0] = clockRealtime2x32EXT();
                    while (atomicAdd(count, 1) < 1000) {}
                    times[1] = clock2x32ARB();
                }",
            );
            let words = computed(gpu, &spirv, 5, &[])?;
            assert!((words[1], words[0]) < (words[3], words[2]), "{words:?}");
            Ok(())
        });
    }
}

#[test]
fn an_untyped_pointer_reads_a_buffer_as_another_type() {
    // Debian 12's assembler knows the untyped instructions only as numbers: a word count and an opcode.
    let (pointer_type, variable, chain) = ("!0x31141", "!0x51142", "!0x71143");
    let source = format!(
        "OpCapability Shader
        OpCapability !4473
        OpExtension \"SPV_KHR_untyped_pointers\"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %words ArrayStride 4
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %pair = OpTypeVector %uint 2
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %0 = OpConstant %uint 0
        %2 = OpConstant %uint 2
        %4 = OpConstant %uint 4
        %8 = OpConstant %uint 8
        %bool = OpTypeBool
        {pointer_type} %untyped !12
        {variable} %untyped %buffer !12 %block
        %main = OpFunction %void None %function
        %entry = OpLabel
        {chain} %untyped %third %block %buffer %0 %2
        {chain} %untyped %fifth %block %buffer %0 %4
        %first_two = OpLoad %pair %buffer
        %swapped = OpVectorShuffle %pair %first_two %first_two 1 0
        OpStore %third %swapped
        OpCopyMemorySized %fifth %third %8
        OpReturn
        OpFunctionEnd"
    );
    on_newer(|gpu| {
        let (Some(spirv), words) = (assemble(&source), gpu.buffer(&[5, 6, 0, 0, 0, 0, 0])?) else {
            return Ok(());
        };
        gpu.run(&Compute {
            spirv: &spirv,
            resources: &[Resource::Storage(&words)],
            ..Compute::default()
        })?;
        assert_eq!(words.words(), [5, 6, 6, 5, 6, 5, 0]);
        Ok(())
    });
}
