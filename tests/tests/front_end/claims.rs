//! Built-ins, subgroup operations and layouts, as claims in GLSL that hold in every invocation.

use std::fmt::Write;

use nir::interpret::{self, Invocation, Resources};
use nir::{Location, Varying};
use vermilion_tests::shaders::glsl;

use crate::{assert_computes, translate};

/// A claim that fails sets its word of the buffer.
fn assert_hold(declarations: &str, setup: &str, claims: &[&str]) {
    let mut source = format!(
        "#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_KHR_shader_subgroup_clustered : require
        #extension GL_KHR_shader_subgroup_quad : require
        #extension GL_KHR_shader_subgroup_shuffle_relative : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        {declarations}
        layout(binding = 0) buffer Failures {{ uint ran, failed[]; }};
        void main() {{
            uint lane = gl_SubgroupInvocationID, index = gl_LocalInvocationIndex;
            ran = 1;
            {setup}\n"
    );
    for (number, claim) in claims.iter().enumerate() {
        writeln!(source, "if (!({claim})) failed[{number}] = 1;").unwrap();
    }
    let Some(words) = glsl("comp", &(source + "}")) else { return };
    assert_computes(
        translate(&words).unwrap().shader,
        &[],
        &[vec![1], vec![0; claims.len()]].concat(),
    );
}

#[test]
fn lane_masks_and_ballots() {
    let claims = [
        "gl_SubgroupEqMask == subgroupBallot(true) - gl_SubgroupLtMask - gl_SubgroupGtMask",
        "subgroupBallotBitCount(gl_SubgroupLeMask) == lane + 1 && subgroupBallotFindMSB(gl_SubgroupLeMask) == lane",
        "subgroupBallotBitCount(gl_SubgroupGeMask) == 64 - lane && subgroupBallotFindLSB(gl_SubgroupGeMask) == lane",
        "subgroupBallotInclusiveBitCount(odd) == (lane + 1) / 2",
        "subgroupInverseBallot(odd) == (lane % 2 == 1)",
        "gl_NumSubgroups == 2 && gl_SubgroupID * gl_SubgroupSize + lane == index",
        "failed.length() == 15",
    ];
    assert_hold(
        "layout(local_size_x = 128) in;",
        "uvec4 odd = subgroupBallot(lane % 2 == 1);",
        &claims,
    );
}

#[test]
fn moves_between_lanes() {
    let claims = [
        "up + 3 == lane || lane < 3",
        "down == lane + 5 || lane > 58",
        "subgroupQuadBroadcast(lane, 2) == (lane & ~3u) + 2",
        "subgroupQuadBroadcast(lane, ran) == (lane & ~3u) + 1",
        "subgroupQuadSwapVertical(lane % 4 < 2) == (lane % 4 >= 2)",
        "subgroupInclusiveXor(true) == (lane % 2 == 0)",
        "subgroupExclusiveAnd(lane != 40) == (lane <= 40)",
        "subgroupClusteredOr(lane == 9, 8) == (lane / 8 == 1)",
    ];
    let setup = "uint up = subgroupShuffleUp(lane, 3), down = subgroupShuffleDown(lane, 5);";
    assert_hold("layout(local_size_x = 64) in;", setup, &claims);
}

#[test]
fn compute_quads_are_squares() {
    let declarations = "#extension GL_NV_compute_shader_derivatives : require
        layout(local_size_x = 6, local_size_y = 4, local_size_z = 2) in;
        layout(derivative_group_quadsNV) in;";
    let claims = [
        "dFdxFine(vec3(id)) == vec3(1, 0, 0)",
        "dFdyFine(vec3(id)) == vec3(0, 1, 0)",
        "index == id.x + 6 * id.y + 24 * id.z",
        "subgroupOr(uint64_t(1) << index) == (uint64_t(1) << 48) - 1",
    ];
    let declarations =
        format!("#extension GL_EXT_shader_subgroup_extended_types_int64 : require\n{declarations}");
    assert_hold(&declarations, "uvec3 id = gl_LocalInvocationID;", &claims);
}

#[test]
fn blocks_of_workgroup_memory_overlap() {
    let declarations = "#extension GL_EXT_shared_memory_block : require
        layout(local_size_x = 2) in;
        shared Rows { layout(offset = 8, row_major) mat2x3 matrix; };
        shared Floats { float floats[8]; };";
    let setup = "matrix[index] = vec3(1, 2, 3) + 10 * index; barrier();";
    let claims = [
        "floats[2 + index] == 1 + 10 * index",
        "floats[7] == 13",
        "matrix[1][index] == 11 + index",
    ];
    assert_hold(declarations, setup, &claims);
}

#[test]
fn physical_pointers_are_followed_and_chosen() {
    let source = "#version 450
        #extension GL_EXT_buffer_reference2 : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint value; };
        layout(binding = 0) buffer Root { Node first; uint sum; };
        void main() {
            for (Node node = first; uvec2(node) != uvec2(0); node = node.next) sum += node.value;
            (first - 1).value = 9;
        }";
    let Some(words) = glsl("comp", source) else { return };
    let high = (Resources::address(0) >> 32) as u32;
    let list = [32, high, 0, 0, 0, 0, 5, 0, 16, high, 30];
    assert_computes(translate(&words).unwrap().shader, &list, &[32, high, 35, 0, 0, 0, 9]);
}

#[test]
fn inputs_are_indexed_at_run_time_and_split_in_dwords() {
    let source = "#version 450
        layout(location = 0) in int which;
        layout(location = 1) in mat2 turns[2];
        layout(location = 5) in dvec3 far;
        layout(location = 0, component = 1) out float picked[2];
        layout(location = 2, component = 2) out double farthest;
        void main() { picked[which] = turns[which][1 - which][which]; farthest = far.z; }";
    let Some(words) = glsl("vert", source) else { return };
    let varying = |dword: u32| Varying {
        location: Location::Generic(dword as u8 / 4),
        component: dword as u8 % 4,
    };
    let inputs = (0..28).map(|dword| (varying(dword), dword.max(1))).collect();
    let mut resources = Resources::default();
    let shader = translate(&words).unwrap().shader;
    let outputs =
        interpret::shade(&shader, &[Invocation { inputs, ..Default::default() }], &mut resources)
            .unwrap();
    assert_eq!(
        [5, 10, 11].map(|dword| outputs[0].as_ref().unwrap()[&varying(dword)]),
        [13, 24, 25]
    );
}
