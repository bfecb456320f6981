//! Dispatches.

use ash::vk;
use vermilion_tests::cases;
use vermilion_tests::shim::{self, Client};
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Options, Resource};

use crate::{computed, glsl, on_all, on_every_chip, on_ours};

#[test]
fn the_cases_pass() {
    cases::assert_all_pass(|| Gpu::open(Driver::Vermilion));
}

#[test]
fn the_cases_pass_outside_strict_mode() {
    cases::assert_all_pass(|| Gpu::open_with(Options { debug: "", ..Options::default() }));
}

#[test]
fn constants_reach_the_shader() {
    on_all(|gpu| {
        let spirv = glsl(
            "comp",
            "layout(local_size_x_id = 0) in;
            layout(constant_id = 1) const uint STEP = 0;
            layout(push_constant) uniform Push { uint first, table[31]; };
            layout(binding = 0) buffer Out { uint words[]; };
            void main() { uint i = gl_LocalInvocationID.x; words[i] = first + table[i * STEP]; }",
        );
        let (output, push) = (gpu.buffer(&[0; 5])?, Vec::from_iter(100..132));
        let resources = &[Resource::Storage(&output)];
        gpu.run(&Compute {
            spirv: &spirv,
            specialization: &[4, 10],
            resources,
            push: &push,
            ..Compute::default()
        })?;
        assert_eq!(output.words(), [201, 211, 221, 231, 0]);
        Ok(())
    });
}

#[test]
fn indirect_dispatches_read_counts_that_a_copy_wrote() {
    on_all(|gpu| {
        let spirv = glsl(
            "comp",
            "layout(binding = 0) buffer Out { uvec3 counts; uint groups; };
            void main() { counts = gl_NumWorkGroups; atomicAdd(groups, 1); }",
        );
        let (output, arguments) = (gpu.buffer(&[0; 4])?, gpu.buffer(&[0; 4])?);
        let resources = &[Resource::Storage(&output)];
        let pipeline =
            gpu.compute_pipeline(&Compute { spirv: &spirv, resources, ..Compute::default() })?;
        // SAFETY: the objects outlive the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_update_buffer(
                commands,
                *arguments.handle,
                4,
                bytemuck::cast_slice(&[2, 3, 4]),
            );
            gpu.barrier(commands);
            pipeline.bind(commands, &[]);
            device.cmd_dispatch_indirect(commands, *arguments.handle, 4);
        })?;
        assert_eq!(output.words(), [2, 3, 4, 24]);
        pipeline.run([5, 1, 2], &[])?;
        assert_eq!(output.words(), [5, 1, 2, 34]);
        Ok(())
    });
}

#[test]
fn a_barrier_shows_one_dispatch_what_another_wrote() {
    on_every_chip(|gpu| {
        let spirv = glsl(
            "comp",
            "layout(local_size_x = 64) in;
            layout(push_constant) uniform Push { uint from; };
            layout(binding = 0) buffer Halves { uint words[2][256]; };
            void main() {
                uint i = gl_GlobalInvocationID.x;
                words[1 - from][i] = words[from][255 - i] + words[from][0];
            }",
        );
        let halves = gpu.buffer(&[1; 512])?;
        let resources = &[Resource::Storage(&halves)];
        let pipeline =
            gpu.compute_pipeline(&Compute { spirv: &spirv, resources, ..Compute::default() })?;
        gpu.submit(|device, commands| {
            for round in 0..6 {
                pipeline.bind(commands, &[round % 2]);
                // SAFETY: a pipeline and its resources are bound.
                unsafe { device.cmd_dispatch(commands, 4, 1, 1) };
                gpu.barrier(commands);
            }
        })?;
        assert_eq!(halves.words(), [[64; 256], [32; 256]].concat());
        Ok(())
    });
}

#[test]
fn pipelines_with_different_scratch_sizes_take_turns() {
    on_every_chip(|gpu| {
        let spirv = glsl(
            "comp",
            "layout(local_size_x = 128) in;
            layout(constant_id = 0) const uint LENGTH = 1;
            layout(binding = 0) buffer Sums { uint sums[]; };
            void main() {
                uint i = gl_GlobalInvocationID.x, table[LENGTH];
                for (uint k = 0; k < LENGTH; k++) table[(k + i) % LENGTH] = k + i;
                sums[i] += table[i % LENGTH] + table[(i + LENGTH - 1) % LENGTH];
            }",
        );
        let sums = gpu.buffer(&[0; 512])?;
        let resources = &[Resource::Storage(&sums)];
        let with_length = |length| {
            gpu.compute_pipeline(&Compute {
                spirv: &spirv,
                specialization: &[length],
                resources,
                ..Compute::default()
            })
        };
        let (small, large) = (with_length(300)?, with_length(700)?);
        for pipeline in [&small, &large, &small] {
            pipeline.run([4, 1, 1], &[])?;
        }
        assert_eq!(sums.words(), Vec::from_iter((0..512).map(|i| 6 * i + 299 + 699 + 299)));
        Ok(())
    });
}

#[test]
fn robust_accesses_stay_in_their_buffer() {
    let Some(gpu) = Gpu::open_with(Options { robust: true, ..Options::default() }) else { return };
    let source = "#version 460
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Short { uint few[]; };
        layout(binding = 1) buffer Long { uint many[]; };
        void main() { uint i = gl_LocalInvocationID.x; many[i] = few[i]; few[i * 100000] = 9; }";
    let Some(spirv) = vermilion_tests::shaders::glsl("comp", source) else { return };
    let (few, many) = (gpu.buffer(&[1, 2, 3]).unwrap(), gpu.buffer(&[7; 8]).unwrap());
    let resources = &[Resource::Storage(&few), Resource::Storage(&many)];
    gpu.run(&Compute { spirv: &spirv, resources, ..Compute::default() }).unwrap();
    assert_eq!((few.words(), many.words()), (vec![9, 2, 3], vec![1, 2, 3, 0, 0, 0, 0, 0]));
}

/// Three dwords are read with a scalar load of four.
#[test]
fn a_scalar_load_may_overshoot_the_end_of_an_allocation() {
    const WORDS: u32 = 1 << 14;
    let source = "#version 460
        #extension GL_EXT_scalar_block_layout : require
        layout(binding = 0) buffer Out { uint sum; };
        layout(binding = 1, scalar) readonly buffer In { uint first; uvec3 triples[]; };
        void main() { uvec3 last = triples[first]; sum = last.x + last.y + last.z; }";
    let Some(spirv) = vermilion_tests::shaders::glsl("comp", source) else { return };
    let check = |gpu: &Gpu| {
        let input = gpu.buffer(&Vec::from_iter(0..WORDS))?;
        input.write(&[WORDS / 3 - 1]);
        assert_eq!(computed(gpu, &spirv, 1, &[Resource::Storage(&input)])?, [3 * (WORDS - 2)]);
        Ok(())
    };
    shim::on(&[Client::Vermilion], |gpu| check(&gpu).unwrap());
    if !shim::is_inside() {
        on_every_chip(check);
    }
}

#[test]
fn a_fault_or_an_endless_shader_loses_the_device() {
    let source = "#version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) volatile buffer Word { uint value; };
        layout(push_constant) uniform Push { Word word; };
        void main() { while (word.value == 0) {} }";
    let Some(spirv) = vermilion_tests::shaders::glsl("comp", source) else { return };
    for is_mapped in [false, true] {
        let options = Options { debug: "strict,timeout=0.2", ..Options::default() };
        let Some(gpu) = Gpu::open_with(options) else { return };
        let zero = gpu.buffer(&[0]).unwrap();
        let address = if is_mapped { zero.address } else { 0x1230 };
        let push = &[address as u32, (address >> 32) as u32];
        let error = gpu.run(&Compute { spirv: &spirv, push, ..Compute::default() }).unwrap_err();
        assert_eq!(error.downcast_ref(), Some(&vk::Result::ERROR_DEVICE_LOST));
        assert!(gpu.submit(|_, _| ()).is_err());
    }
}

/// So many that liveness does not follow them all: vector and scalar, some of them phis, read in a
/// loop in which others come and go.
#[test]
fn far_more_values_than_registers_live_across_a_loop() {
    const VALUES: u32 = 600;
    let each =
        |line: &str| String::from_iter((0..VALUES).map(|n| line.replace('#', &n.to_string())));
    let source = [
        "layout(local_size_x = 4) in;
        layout(binding = 0) buffer Out { uint words[]; };
        layout(push_constant) uniform Push { uint seed, trips; };
        void main() { uint i = gl_LocalInvocationID.x, a = i + 3, s = seed;",
        &each("uint v# = a = a * (a | 1) + #u; uint s# = s = s * (s | 1) + #u;"),
        "[[dont_flatten]] if (i > 1) {",
        &each("if (# % 8 == 0) v# *= 5;"),
        "} for (uint k = 0; k < trips; k++) {",
        &each("a = (a * 3 ^ v#) + s#;"),
        "if (a > s) words[i + 4] = a;",
        &each("uint w# = a = a * 3 ^ k;"),
        "words[i + 4] = a;",
        &each("a = a * 7 + w#;"),
        "} words[i] = a; }",
    ];
    let chain = |start: u32, step: &dyn Fn(u32, u32) -> u32| {
        Vec::from_iter((0..VALUES).scan(start, |value, n| {
            *value = step(*value, n);
            Some(*value)
        }))
    };
    let square = |value: u32, n| value.wrapping_mul(value | 1).wrapping_add(n);
    let expected = [0, 1, 2, 3].map(|i| {
        let (mut vectors, scalars) = (chain(i + 3, &square), chain(11, &square));
        let mut a = vectors[vectors.len() - 1];
        vectors.iter_mut().step_by(8).filter(|_| i > 1).for_each(|v| *v = v.wrapping_mul(5));
        for k in 0..3 {
            a = vectors
                .iter()
                .zip(&scalars)
                .fold(a, |a, (&v, &s)| (a.wrapping_mul(3) ^ v).wrapping_add(s));
            let others = chain(a, &|a, _| a.wrapping_mul(3) ^ k);
            a = others
                .iter()
                .fold(others[others.len() - 1], |a, &w| a.wrapping_mul(7).wrapping_add(w));
        }
        a
    });
    on_ours(|gpu| {
        let source =
            format!("#extension GL_EXT_control_flow_attributes : require\n{}", source.concat());
        let (spirv, output) = (glsl("comp", &source), gpu.buffer(&[0; 8])?);
        let resources = &[Resource::Storage(&output)];
        gpu.run(&Compute { spirv: &spirv, resources, push: &[11, 3], ..Compute::default() })?;
        assert_eq!(output.words()[..4], expected);
        Ok(())
    });
}

#[test]
fn a_whole_multiple_leaves_no_remainder() {
    on_ours(|gpu| {
        let spirv = &glsl(
            "comp",
            "layout(local_size_x = 64) in;
            layout(binding = 0) buffer Out { float rests[]; };
            void main() {
                float divisor = 1 + gl_LocalInvocationID.x;
                rests[gl_LocalInvocationID.x] = mod(divisor, divisor) + mod(-7 * divisor, divisor);
            }",
        );
        let output = gpu.buffer(&[1; 64])?;
        gpu.run(&Compute {
            spirv,
            resources: &[Resource::Storage(&output)],
            ..Compute::default()
        })?;
        assert_eq!(output.words(), [0; 64]);
        Ok(())
    });
}
