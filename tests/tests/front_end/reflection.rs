//! What the front end tells a pipeline.

use spirv_front::{DepthBound, DescriptorType, FragmentModes};
use vermilion_tests::shaders::glsl;

use crate::translate;

#[test]
fn of_a_fragment_shader() {
    let source = "#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(constant_id = 5) const int chosen = -1;
        layout(set = 1, binding = 2) uniform sampler2D textures[];
        layout(binding = 4) uniform Camera { vec4 eye; } cameras[2][3];
        layout(binding = 3) uniform sampler2D unused;
        layout(binding = 0, input_attachment_index = 1) uniform subpassInput earlier;
        layout(push_constant) uniform Push { layout(offset = 16) mat2x3 turn; };
        layout(location = 1) sample in vec2 uv;
        layout(location = 2) flat in dvec3 far[2];
        layout(location = 0, index = 1) out vec4 second;
        layout(depth_less) out float gl_FragDepth;
        void main() {
            second = texture(textures[nonuniformEXT(int(uv.x))], uv) + cameras[1][2].eye + subpassLoad(earlier);
            gl_FragDepth = turn[1].z + float(far[1].z) + chosen;
        }";
    let Some(words) = glsl("frag", source) else { return };
    let reflection = translate(&words).unwrap().reflection;
    let descriptors: Vec<_> = reflection
        .descriptors
        .iter()
        .map(|it| (it.set, it.binding, it.ty, it.count, it.input_attachment_index))
        .collect();
    let expected = [
        (0, 0, DescriptorType::InputAttachment, Some(1), Some(1)),
        (0, 4, DescriptorType::UniformBuffer, Some(6), None),
        (1, 2, DescriptorType::CombinedImageSampler, None, None),
    ];
    assert_eq!(descriptors, expected);
    let mut inputs: Vec<_> =
        reflection.inputs.iter().map(|slot| (slot.location, slot.bits, slot.count)).collect();
    inputs.sort_unstable();
    assert_eq!(inputs, [(1, 32, 2), (2, 64, 3), (4, 64, 3)]);
    assert_eq!(
        (reflection.outputs[0].index, reflection.push_constant_bytes, reflection.writes_memory),
        (1, 44, false)
    );
    let constant = reflection.specialization_constants[0];
    assert_eq!((constant.id, constant.default), (5, u32::MAX.into()));
    let modes = FragmentModes {
        depth_replacing: true,
        depth_bound: Some(DepthBound::Less),
        sample_shading: true,
        ..Default::default()
    };
    assert_eq!(reflection.fragment, modes);
}

#[test]
fn of_a_vertex_shader_with_distances_and_an_invariant_position() {
    let source = "#version 450
        layout(location = 0) in vec4 v;
        invariant gl_Position;
        void main() { gl_Position = v * v + v; gl_ClipDistance[2] = v.x; gl_CullDistance[1] = v.y; }";
    let Some(words) = glsl("vert", source) else { return };
    let spirv_front::Translation { shader, reflection } = translate(&words).unwrap();
    assert_eq!((reflection.clip_distances, reflection.cull_distances), (3, 2));
    let of = |op| shader.body.iter().map(|&value| shader[value]).filter(move |inst| inst.op == op);
    let outputs: Vec<_> = of(nir::Op::Output)
        .map(|inst| inst.data.varying())
        .map(|it| (it.location, it.component))
        .collect();
    assert_eq!(
        outputs[4..],
        [(nir::Location::ClipDistance(0), 2), (nir::Location::CullDistance(0), 1)]
    );
    assert!(shader.info.is_invariant);
    assert_eq!((of(nir::Op::Fma).count(), of(nir::Op::FAdd).count()), (4, 0));
}
