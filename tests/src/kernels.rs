//! The compute benchmarks.

use anyhow::{Context, Result};

use crate::shaders;
use crate::vulkan::{Buffer, Compute, ComputePipeline, Gpu, Resource};

const INPUT_WORDS: u32 = 1 << 22;
const OUTPUT_WORDS: usize = 1 << 18;

pub struct Kernel {
    pub name: &'static str,
    pub groups: [u32; 3],
    /// Reads `inputs`, which are below 16, and writes exact results to `outputs`.
    source: &'static str,
}

const PRELUDE: &str = "#version 450
    layout(binding = 0) readonly buffer In { uint inputs[]; };
    layout(binding = 1) writeonly buffer Out { uint outputs[]; };";

pub const KERNELS: [Kernel; 3] = [
    Kernel {
        name: "matrix multiply, 512 by 512",
        groups: [32, 32, 1],
        source: "layout(local_size_x = 16, local_size_y = 16) in;
            const uint N = 512;
            shared float a[16][16], b[16][16];
            void main() {
                uvec2 at = gl_GlobalInvocationID.xy, own = gl_LocalInvocationID.xy;
                float sum = 0;
                for (uint tile = 0; tile < N; tile += 16) {
                    a[own.y][own.x] = inputs[at.y * N + tile + own.x];
                    b[own.y][own.x] = inputs[N * N + (tile + own.y) * N + at.x];
                    barrier();
                    for (uint k = 0; k < 16; k++) sum += a[own.y][k] * b[k][own.x];
                    barrier();
                }
                outputs[at.y * N + at.x] = uint(sum);
            }",
    },
    Kernel {
        name: "reduction of 4 Mi words",
        groups: [INPUT_WORDS / 256, 1, 1],
        source: "layout(local_size_x = 256) in;
            shared uint sums[256];
            void main() {
                uint own = gl_LocalInvocationID.x;
                sums[own] = inputs[gl_GlobalInvocationID.x];
                for (uint width = 128; width > 0; width /= 2) {
                    barrier();
                    if (own < width) sums[own] += sums[own + width];
                }
                if (own == 0) outputs[gl_WorkGroupID.x] = sums[0];
            }",
    },
    Kernel {
        name: "branchy: Collatz steps",
        groups: [OUTPUT_WORDS as u32 / 64, 1, 1],
        source: "layout(local_size_x = 64) in;
            void main() {
                uint i = gl_GlobalInvocationID.x, n = i + inputs[i] + 1, digest = 0;
                for (uint steps = 0; n != 1 && steps < 500; steps++) {
                    if (n % 2 == 0) {
                        n /= 2;
                    } else {
                        n = 3 * n + 1;
                        if (n % 16 == 0) digest += inputs[n % 1024]; else digest = digest * 31 + steps;
                    }
                }
                outputs[i] = digest;
            }",
    },
];

/// A kernel that is compiled, with its buffers.
pub struct Prepared<'g> {
    pub pipeline: ComputePipeline<'g>,
    pub outputs: Buffer<'g>,
    _inputs: Buffer<'g>,
}

impl Kernel {
    pub fn prepare<'g>(&self, gpu: &'g Gpu) -> Result<Prepared<'g>> {
        let spirv =
            &shaders::glsl("comp", &format!("{PRELUDE}{}", self.source)).context("no glslang")?;
        let words: Vec<_> = (0..INPUT_WORDS).map(|i| i.wrapping_mul(0x9e37_79b9) >> 28).collect();
        let (inputs, outputs) = (gpu.buffer(&words)?, gpu.buffer(&vec![0; OUTPUT_WORDS])?);
        let resources = &[Resource::Storage(&inputs), Resource::Storage(&outputs)];
        let pipeline = gpu.compute_pipeline(&Compute { spirv, resources, ..Compute::default() })?;
        Ok(Prepared { pipeline, outputs, _inputs: inputs })
    }
}
