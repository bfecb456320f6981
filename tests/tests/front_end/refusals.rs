//! Bad input gets an error that names its cause, and nothing panics or hangs.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirv_front::{ErrorKind, Module, Options};
use vermilion_tests::generator::{Case, Pipeline, emit};
use vermilion_tests::shaders::glsl;

use crate::{Kernel, translate, translate_with};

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
fn a_default_that_makes_the_module_unusable_is_named() {
    let uses = [
        (0, "shared uint a[N]; void main() { a[0] = 1; }"),
        (3, "shared uint a[N / 4]; void main() { a[0] = 1; }"),
        (-1, "void main() { uint a[N + 9 - 9]; a[0] = 1; }"),
        (9000, "shared uint a[N], b[9000]; void main() { a[0] = 1; b[0] = 1; }"),
    ];
    for (default, text) in uses {
        let source = format!(
            "#version 450
            layout(constant_id = 2) const int other = 1;
            layout(constant_id = 7) const int N = 4321;
            shared uint unrelated[other];
            {text}"
        );
        // The GLSL compiler would refuse some of these defaults itself.
        let Some(mut words) = glsl("comp", &source) else { return };
        *words.iter_mut().find(|word| **word == 4321).unwrap() = i32::cast_unsigned(default);
        let error = translate(&words).unwrap_err().to_string();
        let named = format!("constant 7 (\"N\") is left at its default of {default}:");
        assert!(error.contains(&named) && error.contains("--spec 7="), "{error}");
        assert!(!error.contains("--spec 2"), "{error}");
        let options = Options { specialization: &[(7, 8)], ..Options::default() };
        translate_with(&words, &options).unwrap();
    }

    let sizes = [
        ("OpExecutionModeId %main LocalSizeId %width %u1 %u1", 0),
        ("OpDecorate %size BuiltIn WorkgroupSize", 2048),
    ];
    for (mode, default) in sizes {
        let kernel = Kernel {
            decorations: &format!("{mode}\nOpDecorate %width SpecId 4"),
            declarations: &format!(
                "%three = OpTypeVector %uint 3
                %width = OpSpecConstant %uint {default}
                %size = OpSpecConstantComposite %three %width %u1 %u1"
            ),
            ..Kernel::default()
        };
        let kind = if default == 0 { ErrorKind::Invalid } else { ErrorKind::TooLarge };
        assert_refused(&kernel, kind, &["workgroup", "--spec 4="]);
    }
}

#[test]
fn a_sampler_in_memory() {
    for body in ["%r = OpLoad %sampler %kept", "OpStore %kept %any"] {
        let declarations = "%sampler = OpTypeSampler
            %any = OpUndef %sampler
            %to_kept = OpTypePointer Workgroup %sampler
            %kept = OpVariable %to_kept Workgroup";
        let kernel = Kernel { declarations, body, ..Kernel::default() };
        assert_refused(&kernel, ErrorKind::Invalid, &["sampler"]);
    }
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
        ("OpCapability RayTracingNV", "ray tracing"),
        ("OpCapability CooperativeMatrixNV", "cooperative matrices"),
    ] {
        assert_refused(
            &Kernel { capabilities, ..Kernel::default() },
            ErrorKind::Unsupported,
            &[name],
        );
    }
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
