//! A sample of what the `hunt` command runs at length.

use std::process::Command;

use rayon::prelude::*;
use vermilion_tests::environment::tool;
use vermilion_tests::generator::{Case, Judge, Party, Pipeline, SWITCHES, emit, shrink};

/// Prime, so that lavapipe's sample does not keep step with the switches.
const LAVAPIPE_SAMPLE: u64 = 23;

fn assert_agreement(pipeline: Pipeline, programs: u64) {
    // A thread takes the seeds of one set of switches, so it opens one device.
    (0..SWITCHES.len()).into_par_iter().for_each(|first| {
        let mut judge = Judge::default();
        for seed in (first as u64..programs).step_by(SWITCHES.len()) {
            if let Err(disagreement) =
                judge.check(&Case::generate(pipeline, seed), &Judge::parties(seed, LAVAPIPE_SAMPLE))
            {
                panic!(
                    "{pipeline:?} program {seed}: {disagreement}; `hunt --from {seed}` shrinks it"
                );
            }
        }
    });
}

#[test]
fn compute_programs_agree() {
    assert_agreement(Pipeline::Compute, 300);
}

#[test]
fn vertex_and_fragment_pairs_agree() {
    assert_agreement(Pipeline::Graphics, 100);
}

#[test]
fn programs_are_valid() {
    let Some(validator) = tool("spirv-val") else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    for seed in 0..40 {
        for shader in
            Case::generate([Pipeline::Compute, Pipeline::Graphics][seed as usize % 2], seed).shaders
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
