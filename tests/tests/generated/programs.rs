//! A sample of what the `hunt` command runs at length.

use std::process::Command;

use amdgpu::Target;
use rayon::prelude::*;
use vermilion_tests::environment::tool;
use vermilion_tests::generator::{Case, Judge, Party, Pipeline, SWITCHES, emit, shrink};
use vermilion_tests::shaders::glsl;
use vermilion_tests::vulkan::{Draw, Driver, Gpu, Options, Resource, default_target};

/// Prime, so that lavapipe's sample does not keep step with the switches.
const LAVAPIPE_SAMPLE: u64 = 23;

fn assert_agreement(pipeline: Pipeline, target: Target, programs: u64) {
    // A thread takes the seeds of one set of switches, so it opens one device.
    (0..SWITCHES.len()).into_par_iter().for_each(|first| {
        let mut judge = Judge::new(Driver::Vermilion, target);
        let sample = if target == Target::GFX900 { LAVAPIPE_SAMPLE } else { 0 };
        for seed in (first as u64..programs).step_by(SWITCHES.len()) {
            let case = Case::generate(pipeline, seed).with_subgroup_size(target.wave_size);
            if let Err(disagreement) = judge.check(&case, &Judge::parties(seed, sample)) {
                let flags = format!("--target {} --wave {}", target.name, target.wave_size);
                panic!(
                    "{pipeline:?} program {seed}: {disagreement}; `hunt {flags} --from {seed}` shrinks it"
                );
            }
        }
    });
}

#[test]
fn compute_programs_agree() {
    assert_agreement(Pipeline::Compute, Target::GFX900, 300);
}

#[test]
fn compute_programs_agree_on_the_other_chips() {
    for target in Target::DISTINCT.into_iter().filter(|&target| target != Target::GFX900) {
        assert_agreement(Pipeline::Compute, target, 100);
    }
}

#[test]
fn vertex_and_fragment_pairs_agree() {
    assert_agreement(Pipeline::Graphics, default_target(), 100);
}

#[test]
fn vertex_and_fragment_pairs_agree_on_rdna() {
    for target in Target::DISTINCT.into_iter().filter(|it| it.has_ngg && !it.has_rdna1_hazards) {
        assert_agreement(Pipeline::Graphics, target, 24);
    }
}

#[test]
fn pipelines_with_tessellation_and_geometry_agree() {
    let draws = |it: &Target| it.has_ngg && !it.has_rdna1_hazards || *it == Target::GFX900;
    for target in Target::DISTINCT.into_iter().filter(draws) {
        assert_agreement(Pipeline::Primitives, target, 24);
    }
}

#[test]
fn a_shader_that_names_every_vgpr_declares_them_in_granules_of_twelve() {
    // Its geometry shader spills, and needs more than the 252 of the last whole granule.
    let (seed, target) = (835, Target::GFX1100);
    let case = Case::generate(Pipeline::Primitives, seed).with_subgroup_size(target.wave_size);
    let verdict = Judge::new(Driver::Vermilion, target).check(&case, &Judge::parties(seed, 0));
    assert_eq!(verdict.err().map(|it| it.to_string()), None);
}

#[test]
fn helper_lanes_keep_their_spilled_arguments() {
    let vertex = "#version 450
        layout(location = 0) out vec2 place;
        void main() {
            place = vec2(gl_VertexIndex == 1, gl_VertexIndex == 2) * 8;
            gl_Position = vec4(place / 4 - 1, 0, 1);
        }";
    let fragment = "#version 450
        layout(location = 0) in vec2 place;
        layout(location = 0) out uvec4 colour;
        layout(binding = 0) readonly buffer Zeros { vec4 zeros[]; };
        void main() {
            ivec2 at = ivec2(gl_FragCoord.xy);
            vec4 none = zeros[at.x] * zeros[at.y] + zeros[at.x ^ at.y] * zeros[at.x & at.y];
            vec2 late = interpolateAtOffset(place, none.xy + none.zw);
            colour = uvec4(round(vec4(dFdxFine(late), dFdyFine(place))));
        }";
    let (Some(vertex), Some(fragment)) = (glsl("vert", vertex), glsl("frag", fragment)) else {
        return;
    };
    let Some(gpu) = Gpu::open_with(Options { debug: "strict,force-spills", ..Options::default() })
    else {
        return;
    };
    let zeros = gpu.buffer(&[0; 32]).unwrap();
    let resources = &[Resource::Storage(&zeros)];
    let frame = gpu
        .draw(&Draw {
            vertex: &vertex,
            fragment: &fragment,
            resources,
            background: [1, 0, 0, 1],
            ..Draw::default()
        })
        .unwrap();
    assert!(
        frame.samples_passed >= 28 && frame.colours.iter().all(|&slopes| slopes == [1, 0, 0, 1]),
        "{frame:?}"
    );
}

#[test]
fn programs_are_valid() {
    let Some(validator) = tool("spirv-val") else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    for seed in 0..40 {
        for shader in Case::generate(
            [Pipeline::Compute, Pipeline::Graphics, Pipeline::Primitives][seed as usize % 3],
            seed,
        )
        .shaders
        {
            std::fs::write(file.path(), bytemuck::cast_slice(&emit(&shader))).unwrap();
            let output = Command::new(&validator)
                .args(["--target-env", "vulkan1.3"])
                .arg(file.path())
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "program {seed}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

#[test]
fn shrinking_keeps_the_failure_and_little_else() {
    let words = |case: &Case| emit(&case.shaders[0]);
    let has_switch = |case: &Case| format!("{:?}", case.shaders[0].functions).contains("Switch");
    let large = (0..)
        .map(|seed| Case::generate(Pipeline::Compute, seed))
        .find(|case| has_switch(case) && words(case).len() > 4000)
        .unwrap();
    let small = shrink(large, has_switch);
    let statements: Vec<_> = small.shaders[0].functions.iter().flatten().collect();
    assert!(
        matches!(statements[..], [only] if only.bodies.iter().all(Vec::is_empty)),
        "{statements:#?}"
    );
    Judge::default().check(&small, &[Party::Passes]).unwrap();
}
