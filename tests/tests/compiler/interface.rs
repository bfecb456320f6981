//! What the library tells a driver: layouts, user data, inputs and linking.

use spirv_compile::{
    Binding, ErrorKind, Layout, Place, Shader, Source, StageInterface, Target, UserData, Varying,
};
use vermilion_tests::shaders::glsl;

use crate::{checked, compile};

fn user_data(shader: &Shader) -> Vec<UserData> {
    shader.interface.user_data.iter().map(|user| user.data).collect()
}

fn compute(declarations: &str, main: &str) -> Option<Vec<u32>> {
    let source = format!(
        "#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) buffer Out {{ uint result[]; }};
        {declarations} void main() {{ {main} }}"
    );
    glsl("comp", &source)
}

#[test]
fn only_what_is_read_gets_a_register() {
    let push = "layout(push_constant) uniform Push { uvec4 a; uint b[8]; };";
    let Some(spirv) = compute(push, "result[gl_WorkGroupID.y] = a.z + gl_LocalInvocationID.y * 0;")
    else {
        return;
    };
    let shader = compile(&spirv, &checked());
    assert_eq!(user_data(&shader), [UserData::Set(0), UserData::PushConstant(2)]);
    let StageInterface::Compute(interface) = shader.interface.stage else { panic!() };
    assert_eq!((interface.workgroup_id, interface.last_local_id), ([false, true, false], 0));

    let Some(spirv) = compute(push, "result[0] = b[a.x];") else { return };
    assert!(user_data(&compile(&spirv, &checked())).contains(&UserData::PushConstants));
}

#[test]
fn sets_that_do_not_fit_go_through_a_table() {
    for (count, expected) in [(7, 7), (8, 1)] {
        let declare =
            |set| format!("layout(set = {set}, binding = 0) buffer B{set} {{ uint b{set}; }};");
        let declarations: String = (1..count).map(declare).collect();
        let sum: String = (1..count).map(|set| format!("+ b{set}")).collect();
        let Some(spirv) = compute(&declarations, &format!("result[0] = 1 {sum};")) else { return };
        let shader = compile(&spirv, &checked());
        assert_eq!(user_data(&shader).len(), expected);
        assert!(shader.interface.user_sgprs <= 16);
    }
}

#[test]
fn a_graphics_stage_has_only_sixteen_user_sgprs_on_polaris() {
    let text = "#version 450
        layout(push_constant) uniform Push { mat4 matrix; vec4 shift; };
        layout(location = 0) in vec4 position;
        void main() { gl_Position = matrix * position + shift; }";
    let Some(spirv) = glsl("vert", text) else { return };
    for (target, allowed) in [(Target::GFX803, 0..=16), (Target::GFX900, 17..=30)] {
        let mut options = checked();
        options.target = target;
        let taken = compile(&spirv, &options).interface.user_sgprs;
        assert!(allowed.contains(&taken), "{taken} on {}", target.name);
    }
}

#[test]
fn an_explicit_layout_is_followed_and_must_cover_the_shader() {
    let Some(spirv) = compute("", "result[0] = 1;") else { return };
    let dynamic = Layout::new([Binding::new(0, 0, Place::Dynamic { first: 3 })]);
    let empty = Layout::default();
    let mut options = checked();
    options.layout = Some(&dynamic);
    let shader = compile(&spirv, &options);
    assert_eq!(user_data(&shader), [UserData::DynamicBuffers]);
    assert!(shader.listings.assembly.contains(", 0x30"), "{}", shader.listings.assembly);

    options.layout = Some(&empty);
    let error =
        spirv_compile::compile(&Source::new(bytemuck::cast_slice(&spirv)), &options).unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (ErrorKind::Invalid, "the layout has no binding 0 in set 0")
    );
}

#[test]
fn linking_drops_unread_varyings_passes_constants_on_and_packs_the_rest() {
    let vertex = "#version 450
        layout(location = 0) in vec4 p;
        layout(binding = 0) uniform U { vec4 u; };
        layout(location = 0) out vec2 a; layout(location = 1) out vec4 unread;
        layout(location = 2) out float two; layout(location = 3) out vec4 behind_constant;
        layout(location = 5) out vec2 b;
        void main() { gl_Position = p; a = p.xy; unread = u; two = 2.0; behind_constant = u; b = p.zw; }";
    let fragment = "#version 450
        layout(location = 0) in vec2 a; layout(location = 2) in float two;
        layout(location = 3) in vec4 behind_constant; layout(location = 5) in vec2 b;
        layout(location = 0) out vec4 color;
        void main() { color = two > 1.0 ? vec4(a, b) : behind_constant; }";
    let (Some(vertex), Some(fragment)) = (glsl("vert", vertex), glsl("frag", fragment)) else {
        return;
    };
    let [vertex, fragment] =
        [&vertex, &fragment].map(|words| Source::new(bytemuck::cast_slice(words)));
    let [vertex, fragment] =
        spirv_compile::compile_pair(&vertex, Some(&fragment), &checked()).unwrap();
    assert!(!user_data(&vertex).contains(&UserData::Set(0)));
    let (StageInterface::Vertex(producer), StageInterface::Fragment(consumer)) =
        (vertex.interface.stage, fragment.interface.stage)
    else {
        panic!()
    };
    assert_eq!(producer.parameters, [Varying::Generic(0)]);
    let interpolants = consumer.interpolants.iter().map(|it| (it.varying, it.flat, it.per_vertex));
    assert_eq!(Vec::from_iter(interpolants), [(Varying::Generic(0), false, false)]);
}

#[test]
fn a_shader_survives_serialising() {
    let Some(spirv) = compute("", "result[gl_GlobalInvocationID.x] = 1;") else { return };
    let shader = compile(&spirv, &checked());
    let copy: Shader = serde_json::from_str(&serde_json::to_string(&shader).unwrap()).unwrap();
    assert_eq!(
        (copy.code, copy.statistics, copy.interface),
        (shader.code, shader.statistics, shader.interface)
    );
}

#[test]
fn only_the_first_of_an_array_of_descriptors_is_loaded_ahead_of_its_branch() {
    let loads_ahead = |index: u32| {
        let spirv = compute(
            "layout(binding = 1) readonly buffer In { uint word; } inputs[64];",
            &format!("if (result[gl_LocalInvocationID.x] != 0) result[0] = inputs[{index}].word;"),
        )?;
        let mut options = checked();
        options.keep.assembly = true;
        let assembly = compile(&spirv, &options).listings.assembly;
        let (_, arm) = assembly.split_once("s_cbranch").unwrap();
        Some(!arm.contains("s_load_dword"))
    };
    assert!(loads_ahead(0).is_none_or(|ahead| ahead));
    assert!(loads_ahead(63).is_none_or(|ahead| !ahead));
}
