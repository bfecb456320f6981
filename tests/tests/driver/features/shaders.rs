//! Instructions that came after Vulkan 1.3.

use anyhow::Context;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op};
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
        OpCapability VariablePointersStorageBuffer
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
        %bytes = OpPtrDiff %uint %fifth %third
        OpStore %buffer %bytes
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
        assert_eq!(words.words(), [8, 6, 6, 5, 6, 5, 0]);
        Ok(())
    });
}

#[test]
fn a_precise_arc_tangent_passes_a_nan_on() {
    on_newer(|gpu| {
        let source = "layout(binding = 0) buffer B { float y, x, angle; };
            void main() { angle = atan(y, x); }";
        // GLSL's `precise` does not reach a function, so the call is marked afterwards.
        let mut module = rspirv::dr::load_words(glsl("comp", source))?;
        let call = module.all_inst_iter().find(|it| it.class.opcode == Op::ExtInst);
        let call = Operand::IdRef(call.and_then(|it| it.result_id).context("there is no call")?);
        let operands = vec![call, Decoration::NoContraction.into()];
        module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
        let words = gpu.buffer(&[f32::NAN, 1.0, 0.0].map(f32::to_bits))?;
        let resources = &[Resource::Storage(&words)];
        gpu.run(&Compute { spirv: &module.assemble(), resources, ..Compute::default() })?;
        assert!(f32::from_bits(words.words()[2]).is_nan());
        Ok(())
    });
}
