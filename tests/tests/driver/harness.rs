//! The client harness is itself valid Vulkan, and right on a driver that is not ours.

use vermilion_tests::vulkan::{Draw, Driver, Gpu, Options};
use vermilion_tests::{cases, shaders};

fn lavapipe() -> Option<Gpu> {
    Gpu::open_with(Options { driver: Driver::Lavapipe, validate: true, ..Options::default() })
}

#[test]
fn lavapipe_passes_the_cases() {
    cases::assert_all_pass(|| Gpu::open(Driver::Lavapipe));
}

#[test]
fn lavapipe_draws() {
    let vertex = "#version 450
        void main() { gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0.125, 0) * 4 - vec4(1, 1, 0, -1); }";
    let fragment = "#version 450
        layout(location = 0) out uvec4 colour;
        void main() { colour = uvec4(gl_FragCoord.xy, 7, 8); }";
    let (Some(gpu), Some(vertex), Some(fragment)) =
        (lavapipe(), shaders::glsl("vert", vertex), shaders::glsl("frag", fragment))
    else {
        return;
    };
    let frame =
        gpu.draw(&Draw { vertex: &vertex, fragment: &fragment, ..Draw::default() }).unwrap();
    assert_eq!(frame.colours[8 * 2 + 3], [3, 2, 7, 8]);
    assert_eq!((frame.depths, frame.samples_passed), (vec![0.5; 64], 64));
}
