//! Bad input gets an error that names its cause, and nothing panics or hangs.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirv_front::{ErrorKind, Module};
use vermilion_tests::generator::{Case, Pipeline, emit};
use vermilion_tests::shaders::glsl;

use crate::{Kernel, translate};

pub fn assert_refused(kernel: &Kernel, kind: ErrorKind, parts: &[&str]) {
    let Some(words) = kernel.assemble() else { return };
    let error = translate(&words).unwrap_err();
    assert!(
        error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)),
        "{error}"
    );
}

#[test]
fn what_is_no_module() {
    let inputs: [(&[u8], &str); 5] = [
        (b"", "empty"),
        (b"#version 450\nvoid main() {}\n", "GLSL text"),
        (b"OpCapability Shader\n", "assembly text"),
        (b"\x7fELF\0\0\0\0", "magic number"),
        (b"\x03\x02\x23\x07\0\0", "cut short"),
    ];
    for (bytes, cause) in inputs {
        let error = Module::from_bytes(bytes).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_module_cut_anywhere() {
    let Some(words) = Kernel::default().assemble() else { return };
    for length in 1..words.len() {
        let error = translate(&words[..length]).unwrap_err().to_string();
        assert!(error.contains("cut short"), "at {length}: {error}");
    }
}

#[test]
fn faults_in_instructions() {
    let body = |body| Kernel { body, ..Kernel::default() };
    assert_refused(
        &body("%r = OpIAdd %uint %x %nothing"),
        ErrorKind::Invalid,
        &["is not defined", "= OpIAdd %"],
    );
    assert_refused(&body("%r = OpFAdd %uint %x %x"), ErrorKind::Invalid, &["Float", "OpFAdd"]);
    assert_refused(&body("%r = OpDPdx %uint %x"), ErrorKind::Invalid, &["no derivatives"]);
    assert_refused(&body("%r = OpFunctionCall %void %main"), ErrorKind::Invalid, &["recursion"]);
    assert_refused(
        &body("OpBranch %a\n%a = OpLabel\nOpBranch %a\n%b = OpLabel"),
        ErrorKind::Invalid,
        &["not structured"],
    );
}

#[test]
fn a_type_that_is_defined_twice() {
    let Some(mut words) = Kernel::default().assemble() else { return };
    let at = words.iter().position(|&word| word == 2 << 16 | spirv::Op::TypeBool as u32).unwrap();
    words.splice(at..at, [words[at], words[at + 1]]);
    assert!(translate(&words).unwrap_err().to_string().contains("defined twice"));
}

#[test]
fn what_is_unsupported() {
    for (capabilities, name) in [
        ("OpCapability Kernel", "OpenCL"),
        ("OpCapability RayQueryKHR", "ray tracing"),
        ("OpCapability CooperativeMatrixNV", "cooperative matrices"),
        ("OpCapability TransformFeedback", "transform feedback"),
    ] {
        assert_refused(
            &Kernel { capabilities, ..Kernel::default() },
            ErrorKind::Unsupported,
            &[name],
        );
    }
    let source =
        "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}";
    let Some(geometry) = glsl("geom", source) else { return };
    assert!(translate(&geometry).unwrap_err().to_string().contains("geometry shaders"));
}

/// `translate` validates whatever it gives.
#[test]
fn damaged_modules_give_an_error_or_valid_nir() {
    let (mut rng, mut outcomes) = (SmallRng::seed_from_u64(0), [0; 2]);
    for seed in 0..40 {
        for shader in
            Case::generate([Pipeline::Compute, Pipeline::Graphics][seed as usize % 2], seed).shaders
        {
            let original = emit(&shader);
            for _ in 0..40 {
                let (mut words, at) = (original.clone(), rng.random_range(5..original.len()));
                let changes = [
                    words[at].wrapping_add(1),
                    words[at].wrapping_sub(1),
                    original[rng.random_range(5..original.len())],
                    u32::MAX,
                    0,
                ];
                words[at] = changes[rng.random_range(0..changes.len())];
                outcomes[usize::from(translate(&words).is_ok())] += 1;
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
