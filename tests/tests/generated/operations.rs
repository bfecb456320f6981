//! Runs many GLSL expressions on many operands, in one shader.

use std::fmt::Write;

use vermilion_tests::shaders::glsl;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Resource};

const WORKGROUP: usize = 64;

/// How operands of one type get into the shader, and results out, as 64 bits each.
pub struct Encoding {
    /// GLSL that defines the type `T`, and the macros `DECODE` and `ENCODE`.
    pub prelude: String,
    pub bits: u32,
}

/// By operands and then by expression, the result's bits. The operands are `x`, `y` and `z`.
pub fn evaluate(
    encoding: &Encoding,
    expressions: &[&str],
    operands: &[[u64; 3]],
) -> Option<Vec<Vec<u64>>> {
    let mut source = format!(
        "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_AMD_shader_trinary_minmax : require
        {}
        layout(local_size_x = {WORKGROUP}) in;
        layout(binding = 0) readonly buffer Operands {{ uint64_t operands[][3]; }};
        layout(binding = 1) buffer Results {{ uint64_t results[][{}]; }};
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            T x = DECODE(operands[i][0]), y = DECODE(operands[i][1]), z = DECODE(operands[i][2]), t;
            int n, m;
            uint u, v;
        ",
        encoding.prelude,
        expressions.len(),
    );
    for (column, expression) in expressions.iter().enumerate() {
        writeln!(source, "results[i][{column}] = ENCODE(T(({expression})));").unwrap();
    }
    let (spirv, gpu) = (glsl("comp", &(source + "}"))?, Gpu::open(Driver::Vermilion)?);

    let mut padded = operands.to_vec();
    padded.resize(operands.len().next_multiple_of(WORKGROUP), operands[0]);
    let input = gpu.buffer(bytemuck::cast_slice(&padded)).unwrap();
    let output = gpu.buffer(&vec![0; 2 * padded.len() * expressions.len()]).unwrap();
    let (resources, groups) = (
        &[Resource::Storage(&input), Resource::Storage(&output)],
        [(padded.len() / WORKGROUP) as u32, 1, 1],
    );
    gpu.run(&Compute { spirv: &spirv, resources, groups, ..Compute::default() }).unwrap();

    let mask = u64::MAX >> (64 - encoding.bits);
    let results: Vec<_> = output
        .words()
        .chunks(2)
        .map(|pair| (u64::from(pair[1]) << 32 | u64::from(pair[0])) & mask)
        .collect();
    Some(results.chunks(expressions.len()).take(operands.len()).map(<[u64]>::to_vec).collect())
}

/// Every pair of the values, with a third that goes through them too.
pub fn triples<T: Copy>(values: &[T]) -> Vec<[T; 3]> {
    let count = values.len();
    (0..count * count)
        .map(|at| {
            [at / count, at % count, (at / count + 3 * at) % count].map(|index| values[index])
        })
        .collect()
}

/// Fails with the first wrong result of each expression that has one.
pub fn assert_none_wrong(wrong: impl Iterator<Item = String>) {
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
