//! What asks for too much is refused, by whichever part of the compiler first can tell.

use std::fmt::Write;

use spirv_compile::Source;
use spirv_front::{ErrorKind, Module, limits};
use vermilion_tests::shaders::glsl;

use crate::refusals::assert_refused;
use crate::{Kernel, translate};

/// Functions of which each calls the next this many times.
fn call_chain(length: u32, calls: u32) -> String {
    let mut text = String::new();
    for level in 0..length {
        writeln!(text, "%f{level} = OpFunction %void None %action\n%l{level} = OpLabel").unwrap();
        for call in (0..calls).filter(|_| level + 1 < length) {
            writeln!(text, "%c{level}_{call} = OpFunctionCall %void %f{}", level + 1).unwrap();
        }
        text += "OpReturn\nOpFunctionEnd\n";
    }
    text
}

/// Selections or loops inside one another.
fn nest(depth: u32, loops: bool) -> String {
    let mut text = "%c = OpULessThan %bool %x %u3\nOpBranch %h0\n".to_owned();
    for level in 0..depth {
        let merge = if loops {
            format!("OpLoopMerge %m{level} %k{level}")
        } else {
            format!("OpSelectionMerge %m{level}")
        };
        writeln!(
            text,
            "%h{level} = OpLabel\n{merge} None\nOpBranchConditional %c %h{} %m{level}",
            level + 1
        )
        .unwrap();
    }
    writeln!(text, "%h{depth} = OpLabel").unwrap();
    for level in (0..depth).rev() {
        let end = if loops {
            format!("%k{level}\n%k{level} = OpLabel\nOpBranch %h{level}")
        } else {
            format!("%m{level}")
        };
        writeln!(text, "OpBranch {end}\n%m{level} = OpLabel").unwrap();
    }
    text
}

#[test]
fn limits_are_reached_and_kept() {
    let body = "%r = OpFunctionCall %void %f0";
    for (depth, fits) in [(limits::NESTING - 2, true), (limits::NESTING + 1, false)] {
        let (calls, selections, loops) =
            (call_chain(depth, 1), nest(depth, false), nest(depth, true));
        for (body, functions) in [(body, calls.as_str()), (&selections, ""), (&loops, "")] {
            let Some(words) = (Kernel { body, functions, ..Kernel::default() }).assemble() else {
                return;
            };
            assert_eq!(
                translate(&words).err().map(|error| error.kind()),
                (!fits).then_some(ErrorKind::TooLarge)
            );
        }
    }
    assert_refused(
        &Kernel { body, functions: &call_chain(90, 2), ..Kernel::default() },
        ErrorKind::TooLarge,
        &["inlined"],
    );
    let declarations = "%many = OpConstant %uint 4000000000\n%huge = OpTypeArray %four %many\n%null = OpConstantNull %huge";
    let body = "%r = OpCompositeExtract %uint %null 7 0";
    assert_refused(
        &Kernel { declarations, body, ..Kernel::default() },
        ErrorKind::TooLarge,
        &["scalars"],
    );
}

/// The text for each number, which stands for `#`. `@` is the next number.
fn each(count: usize, text: &str) -> String {
    let line = |n: usize| text.replace('#', &n.to_string()).replace('@', &(n + 1).to_string());
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn the_size_of_a_module() {
    let Some(mut words) = Kernel::default().assemble() else { return };
    words.resize(limits::MODULE_BYTES / 4, 0);
    assert!(Module::from_bytes(bytemuck::cast_slice(&words)).is_ok());
    words.push(0);
    for module in [Module::from_words(&words), Module::from_bytes(bytemuck::cast_slice(&words))] {
        assert_eq!(module.err().map(|error| error.kind()), Some(ErrorKind::TooLarge));
    }
}

#[test]
fn declarations_that_would_take_quadratic_time_or_worse() {
    let refused = |kernel, cause| assert_refused(&kernel, ErrorKind::TooLarge, &[cause]);
    let decorations = &each(limits::ENTRY_POINTS, "OpEntryPoint GLCompute %main \"main#\"");
    refused(Kernel { decorations, ..Kernel::default() }, "entry points");
    let decorations = &each(limits::DECORATIONS_OF_ONE_ID as usize, "OpDecorate %buffer Restrict");
    refused(Kernel { decorations, ..Kernel::default() }, "decorations of one id");

    let count = limits::BINDINGS;
    let decorations = &each(count, "OpDecorate %v# Binding @");
    let declarations = &each(count, "%v# = OpVariable %to_block StorageBuffer");
    let body = &each(count, "%n# = OpArrayLength %uint %v# 0");
    refused(Kernel { decorations, declarations, body, ..Kernel::default() }, "bindings");

    let declarations = &format!(
        "%d0 = OpTypeStruct %uint\n{}%to_d = OpTypePointer StorageBuffer %d99
        %d = OpVariable %to_d StorageBuffer",
        each(99, "%d@ = OpTypeStruct %d# %d#")
    );
    let (decorations, body) = ("OpDecorate %d Binding 1", "%r = OpPtrDiff %uint %d %d");
    refused(Kernel { decorations, declarations, body, ..Kernel::default() }, "scalars");
}

/// Compiles a shader that runs the statements 2^`doublings` times.
fn assert_too_large(declarations: &str, statements: &str, doublings: usize, cause: &str) {
    let source = format!(
        "#version 450
        #extension GL_ARB_gpu_shader_int64 : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data {{ uint data[]; }};
        uint x;
        {declarations}
        void f0() {{ {statements} }}
        {}
        void main() {{ x = gl_LocalInvocationIndex; f{doublings}(); data[0] = x; }}",
        each(doublings, "void f@() { f#(); f#(); }")
    );
    let Some(words) = glsl("comp", &source) else { return };
    let source = Source::new(bytemuck::cast_slice(&words));
    let error = spirv_compile::compile(&source, &Default::default()).unwrap_err();
    assert_eq!(error.kind(), spirv_compile::ErrorKind::TooLarge);
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn growth_in_translation() {
    let inverses = "m[0][0] = x; m = inverse(inverse(inverse(m))); x = uint(m[1][1]);";
    assert_too_large("mat4 m;", inverses, 13, "instructions");
}

#[test]
fn growth_from_variables_times_branches() {
    let exits = each(1500, "if (x == #) break;");
    let change = each(1500, "a[#] = data[x + #];");
    let statements =
        format!("while (true) {{ {change} {exits} x++; }} {}", each(1500, "x ^= a[#];"));
    assert_too_large("uint a[1500];", &statements, 0, "instructions after ssa");
}

#[test]
fn growth_in_legalization() {
    let division = "x = uint((uint64_t(x) << 33) / ~uint64_t(x));";
    assert_too_large("", division, 15, "instructions after legalize");
}

#[test]
fn growth_in_selection() {
    let scans = each(8, "x = subgroupExclusiveMul(x);");
    assert_too_large("", &scans, 14, "instructions after selection");
}

#[test]
fn more_scratch_memory_than_a_wave_can_have() {
    assert_too_large("uint a[32765];", "a[x] = x; x = a[data[x]];", 0, "131056");
}
