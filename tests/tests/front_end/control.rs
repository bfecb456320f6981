//! Shapes of control flow that generated programs do not pin down.

use std::fmt::Write;

use nir::Op;
use vermilion_tests::shaders::glsl;

use crate::{Kernel, assert_computes, translate};

fn count(shader: &nir::Shader, op: Op) -> usize {
    shader.body.iter().filter(|&&value| shader[value].op == op).count()
}

/// The inlined call splits `%split` in several blocks. Its first ends before `%result` exists, so a
/// store for the phi there, and not after the marker, is invalid and gives the wrong value.
#[test]
fn a_phi_takes_its_value_from_the_end_of_a_split_predecessor() {
    let kernel = Kernel {
        body: "%small = OpULessThan %bool %x %u7
            OpSelectionMerge %merge None
            OpBranchConditional %small %split %merge
            %split = OpLabel
            %result = OpFunctionCall %uint %pick %x
            OpBranch %merge
            %merge = OpLabel
            %phi = OpPhi %uint %result %split %u9 %entry
            OpStore %own %phi",
        functions: "%pick = OpFunction %uint None %unary
            %argument = OpFunctionParameter %uint
            %start = OpLabel
            %low = OpULessThan %bool %argument %u3
            OpSelectionMerge %high None
            OpBranchConditional %low %early %high
            %early = OpLabel
            OpReturnValue %u1
            %high = OpLabel
            %square = OpIMul %uint %argument %argument
            OpReturnValue %square
            OpFunctionEnd",
        ..Kernel::default()
    };
    let Some(words) = kernel.assemble() else { return };
    let shader = translate(&words).unwrap().shader;
    let ops: Vec<_> = shader.body.iter().map(|&value| shader[value].op).collect();
    let tail = [Op::EndIf, Op::LoadVariable, Op::Nop, Op::StoreVariable, Op::Else];
    assert!(ops.windows(tail.len()).any(|window| window == tail), "{shader}");
    assert_computes(shader, &[2, 3, 5, 8], &[1, 9, 25, 9]);
}

#[test]
fn an_id_and_a_pointer_outlive_the_loop_that_made_them() {
    Kernel {
        body: "OpBranch %header
            %header = OpLabel
            %i = OpPhi %uint %u0 %entry %next %header
            %next = OpIAdd %uint %i %u1
            %far = OpIAdd %uint %next %u3
            %slot = OpAccessChain %to_word %buffer %u0 %far
            %again = OpULessThan %bool %next %x
            OpLoopMerge %merge %header None
            OpBranchConditional %again %header %merge
            %merge = OpLabel
            OpStore %slot %lane
            OpStore %own %i",
        ..Kernel::default()
    }
    .assert_computes(&[4, 1, 3, 2], &[3, 0, 2, 1, 1, 3, 2, 0]);
}

#[test]
fn a_branch_on_a_constant_leaves_out_what_cannot_run() {
    let kernel = Kernel {
        declarations: "%never = OpConstantFalse %bool",
        body: "OpSelectionMerge %merge None
            OpBranchConditional %never %dead %merge
            %dead = OpLabel
            %product = OpIMul %uint %x %x
            OpBranch %merge
            %orphan = OpLabel
            OpBranch %merge
            %merge = OpLabel
            %phi = OpPhi %uint %product %dead %u5 %entry %u6 %orphan
            OpStore %own %phi",
        ..Kernel::default()
    };
    let Some(words) = kernel.assemble() else { return };
    let shader = translate(&words).unwrap().shader;
    assert_eq!((count(&shader, Op::If), count(&shader, Op::IMul)), (0, 0));
    assert_computes(shader, &[], &[5; 4]);
}

fn glsl_kernel(body: &str) -> Option<nir::Shader> {
    let source = format!(
        "#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Words {{ uint words[]; }};
        void main() {{ uint i = gl_LocalInvocationIndex, x = words[i]; {body} }}"
    );
    Some(translate(&glsl("comp", &source)?).unwrap().shader)
}

#[test]
fn simple_exits_need_no_flags() {
    let body = "if (x == 1) return;
        for (uint k = 0; k < 4; k++) { if (k == x) continue; if (k == 3) break; words[i] += 10; }";
    let Some(shader) = glsl_kernel(body) else { return };
    assert!(
        shader.variables.iter().all(|variable| variable.element != nir::Type::BOOL),
        "{shader}"
    );
    assert_eq!(count(&shader, Op::Loop), 1);
    assert_computes(shader, &[0, 1, 2, 7], &[20, 1, 22, 37]);
}

#[test]
fn a_ladder_of_exits_does_not_nest_without_end() {
    let mut body = String::new();
    (0..1500).for_each(|step| {
        writeln!(body, "if (x == {step}) {{ words[i] = {step} + 1; return; }}").unwrap()
    });
    let Some(shader) = glsl_kernel(&(body + "words[i] = 7;")) else { return };
    let depths = shader.body.iter().scan(0, |depth, &value| {
        *depth += i32::from(shader[value].op == Op::If) - i32::from(shader[value].op == Op::EndIf);
        Some(*depth)
    });
    assert!(depths.max() < Some(20));
    assert_computes(shader, &[0, 13, 1499, 1500], &[1, 14, 1500, 7]);
}

#[test]
fn a_kill_is_a_demote_only_where_a_derivative_can_follow() {
    let kills = |body: &str| {
        let source = format!(
            "#version 450
            layout(location = 0) in float v;
            layout(location = 0) out float c;
            void main() {{ c = v; {body} }}"
        );
        let shader = translate(&glsl("frag", &source)?).unwrap().shader;
        Some([Op::Terminate, Op::Demote].map(|op| count(&shader, op)))
    };
    let Some(before_and_after) = kills("if (v < 0) discard; c = dFdx(v); if (c > 1) discard;")
    else {
        return;
    };
    assert_eq!(before_and_after, [1, 1]);
    assert_eq!(kills("while (c < 9) { c += dFdx(c); if (c < 0) discard; }"), Some([0, 1]));
    assert_eq!(kills("c = dFdx(v); while (c < 9) { c += v; if (c < 0) discard; }"), Some([1, 0]));
}
