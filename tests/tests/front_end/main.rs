//! The front end alone, with the interpreter to tell what its output means.

mod accelerated;
mod claims;
mod control;
mod features;
mod limits;
mod reflection;
mod refusals;

use nir::interpret::{self, Buffer, Resources};
use spirv_front::{Module, Options, Result, Translation};
use vermilion_tests::shaders::assemble;

const BUFFER_WORDS: usize = 16;

fn translate_with(words: &[u32], options: &Options) -> Result<Translation> {
    let module = Module::from_words(words)?;
    let translation = module.translate(&module.entry_points()[0], options)?;
    nir::validate(&translation.shader).unwrap_or_else(|error| panic!("{error}"));
    Ok(translation)
}

fn translate(words: &[u32]) -> Result<Translation> {
    translate_with(words, &Options::default())
}

/// Runs one workgroup on a buffer at binding 0, before and after the passes.
fn assert_computes(shader: nir::Shader, input: &[u32], expected: &[u32]) {
    let mut optimized = shader.clone();
    nir::optimize(&mut optimized, nir::Options { validate: true, ..Default::default() }).unwrap();
    for shader in [shader, optimized] {
        let mut bytes = bytemuck::cast_slice(input).to_vec();
        bytes.resize(4 * BUFFER_WORDS, 0);
        let mut resources = Resources {
            buffers: vec![Buffer { binding: (0, 0, 0), bytes }],
            ..Resources::default()
        };
        interpret::dispatch(&shader, [1; 3], &mut resources).unwrap();
        let words =
            resources.buffers[0].bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        assert_eq!(words.take(expected.len()).collect::<Vec<_>>(), expected, "{shader}");
    }
}

/// The parts of a compute shader of four invocations. In its body `%lane` is the invocation's
/// index, and `%own` points to its word of `%buffer`, which holds `%x`.
#[derive(Default)]
struct Kernel<'a> {
    capabilities: &'a str,
    decorations: &'a str,
    declarations: &'a str,
    body: &'a str,
    functions: &'a str,
}

impl Kernel<'_> {
    fn assemble(&self) -> Option<Vec<u32>> {
        let Self { capabilities, decorations, declarations, body, functions } = self;
        let constants: String =
            (0..10).map(|n| format!("%u{n} = OpConstant %uint {n}\n")).collect();
        assemble(&format!(
            "OpCapability Shader
            {capabilities}
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" %index %buffer %shared
            OpExecutionMode %main LocalSize 4 1 1
            OpDecorate %index BuiltIn LocalInvocationIndex
            OpDecorate %words ArrayStride 4
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 0
            {decorations}
            %void = OpTypeVoid
            %action = OpTypeFunction %void
            %bool = OpTypeBool
            %uint = OpTypeInt 32 0
            %unary = OpTypeFunction %uint %uint
            {constants}
            %words = OpTypeRuntimeArray %uint
            %four = OpTypeArray %uint %u4
            %zeros = OpConstantNull %four
            %block = OpTypeStruct %words
            %to_input = OpTypePointer Input %uint
            %to_block = OpTypePointer StorageBuffer %block
            %to_word = OpTypePointer StorageBuffer %uint
            %to_shared = OpTypePointer Workgroup %four
            %index = OpVariable %to_input Input
            %buffer = OpVariable %to_block StorageBuffer
            %shared = OpVariable %to_shared Workgroup {}
            {declarations}
            %main = OpFunction %void None %action
            %entry = OpLabel
            %lane = OpLoad %uint %index
            %own = OpAccessChain %to_word %buffer %u0 %lane
            %x = OpLoad %uint %own
            {body}
            OpReturn
            OpFunctionEnd
            {functions}",
            if body.contains("%shared") { "%zeros" } else { "" },
        ))
    }

    fn assert_computes(&self, input: &[u32], expected: &[u32]) {
        let Some(words) = self.assemble() else { return };
        assert_computes(translate(&words).unwrap().shader, input, expected);
    }
}
