//! What the interpreter makes of matrix products and ray queries.

use nir::interpret::{self, Buffer, Resources};
use nir::rays::tree::{self, boxes, instance, primitive};
use spirv_front::Options;
use vermilion_tests::{matrices, shaders};

use super::{translate, translate_with};

/// Each buffer has the binding of its index. Gives the last one's words, before and after the passes.
fn assert_leaves(shader: nir::Shader, buffers: &[Vec<u32>], expected: &[u32]) {
    let mut optimized = shader.clone();
    nir::optimize(&mut optimized, nir::Options { validate: true, ..Default::default() }).unwrap();
    for shader in [shader, optimized] {
        let buffer = |(binding, words): (u32, &Vec<u32>)| Buffer {
            binding: (0, binding, 0),
            bytes: bytemuck::cast_slice(words).to_vec(),
        };
        let mut resources =
            Resources { buffers: (0..).zip(buffers).map(buffer).collect(), ..Resources::default() };
        interpret::dispatch(&shader, [1; 3], &mut resources).unwrap();
        assert_eq!(
            resources.buffers[buffers.len() - 1].bytes,
            bytemuck::cast_slice::<u32, u8>(expected)
        );
    }
}

#[test]
fn a_product_is_the_same_however_the_lanes_hold_it() {
    let (buffers, expected) = matrices::operands();
    for (subgroup_size, repeats_matrix_factors) in
        [(32, false), (32, true), (64, false), (64, true)]
    {
        let options = Options { subgroup_size, repeats_matrix_factors, ..Options::default() };
        let shader =
            translate_with(&matrices::product(subgroup_size).unwrap(), &options).unwrap().shader;
        assert_leaves(shader, &buffers, &expected);
    }
}

/// A root around one leaf, whose fields are given by their offsets.
fn tree_of(leaf_type: u32, fields: &[(u32, &[u32])]) -> Vec<u32> {
    let mut words = vec![0; (tree::LEAVES + instance::BYTES) as usize / 4];
    let mut put = |at: u32, new: &[u32]| words[at as usize / 4..][..new.len()].copy_from_slice(new);
    put(
        boxes::CHILDREN,
        &[
            (tree::LEAVES >> tree::TYPE_BITS) + leaf_type,
            tree::NO_NODE,
            tree::NO_NODE,
            tree::NO_NODE,
        ],
    );
    put(boxes::BOUNDS, &[-9.0, -9.0, -9.0, 9.0, 9.0, 9.0].map(f32::to_bits));
    fields.iter().for_each(|&(at, new)| put(tree::LEAVES + at, new));
    words
}

#[test]
fn a_ray_is_moved_into_its_instance_and_hits_its_triangle() {
    let source = "#version 460
        #extension GL_EXT_ray_query : require
        layout(local_size_x = 3) in;
        layout(binding = 0) uniform accelerationStructureEXT top;
        layout(binding = 2) buffer Out { float distances[]; };
        void main() {
            rayQueryEXT query;
            uint x = gl_LocalInvocationIndex;
            rayQueryInitializeEXT(query, top, gl_RayFlagsOpaqueEXT, 0xff, vec3(x, 0.5, 0), 0, vec3(0, 0, 1), 7);
            while (rayQueryProceedEXT(query));
            distances[x] = rayQueryGetIntersectionTypeEXT(query, true) == 0 ? -1 : rayQueryGetIntersectionTEXT(query, true);
        }";
    let Some(spirv) = shaders::glsl("comp", source) else { return };
    let base = Resources::address(1) >> tree::TYPE_BITS;
    let moved = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, -2.0].map(f32::to_bits);
    let top = tree_of(
        tree::INSTANCE,
        &[
            (instance::BASE, &[base as u32, (base >> 32) as u32]),
            (instance::CUSTOM_INDEX_AND_MASK, &[0xff << 24]),
            (instance::WORLD_TO_OBJECT, &moved),
        ],
    );
    let corners = [-1.0, 0.0, 1.0, 2.0, 0.0, 1.0, -1.0, 3.0, 1.0].map(f32::to_bits);
    let bottom = tree_of(tree::TRIANGLE, &[(primitive::VERTICES, &corners)]);
    let expected = [3.0, 3.0, -1.0].map(f32::to_bits);
    assert_leaves(translate(&spirv).unwrap().shader, &[top, bottom, vec![0; 3]], &expected);
}
