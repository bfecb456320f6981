//! Each way for a fragment shader to end, drawn in strict mode: pixels, depth and occlusion counts.

use vermilion_tests::vulkan::{Draw, Frame};

use crate::{FULL_SCREEN, glsl, on_ours};

const SIZE: [u32; 2] = [32, 16];
const BACKGROUND: [u32; 4] = [9; 4];

/// What a shader leaves at a pixel that it does not kill.
struct Pixel {
    colour: Option<[u32; 4]>,
    depth: f32,
}

fn coloured(red: u32) -> Option<Pixel> {
    Some(Pixel { colour: Some([red; 4]), depth: 0.5 })
}

/// `body` has the pixel in `x` and `y`, a `zero` that the compiler cannot know, and `colour`.
fn check(body: &str, expected: impl Fn(u32, u32) -> Option<Pixel>) {
    let output =
        if body.contains("colour") { "layout(location = 0) out uvec4 colour;" } else { "" };
    let fragment = format!(
        "#extension GL_EXT_demote_to_helper_invocation : require
        layout(push_constant) uniform Push {{ uint zero; }};
        {output}
        void main() {{ uint x = uint(gl_FragCoord.x), y = uint(gl_FragCoord.y); {body} }}"
    );
    let pixels: Vec<_> =
        (0..SIZE[0] * SIZE[1]).map(|i| expected(i % SIZE[0], i / SIZE[0])).collect();
    let expected = Frame {
        colours: pixels
            .iter()
            .map(|p| p.as_ref().and_then(|p| p.colour).unwrap_or(BACKGROUND))
            .collect(),
        depths: pixels
            .iter()
            .map(|pixel| pixel.as_ref().map_or(1.0, |pixel| pixel.depth))
            .collect(),
        samples_passed: pixels.iter().flatten().count() as u64,
    };
    on_ours(|gpu| {
        let (vertex, fragment) = (&glsl("vert", FULL_SCREEN), &glsl("frag", &fragment));
        let draw = Draw {
            vertex,
            fragment,
            push: &[0],
            size: SIZE,
            background: BACKGROUND,
            ..Draw::default()
        };
        assert_eq!(gpu.draw(&draw)?, expected);
        Ok(())
    });
}

#[test]
fn only_a_kill() {
    check("discard;", |_, _| None);
}

#[test]
fn a_kill_in_an_endless_loop() {
    check("for (uint i = zero;; i++) if (i == x + y) discard;", |_, _| None);
}

#[test]
fn all_lanes_killed_early() {
    check(
        "if (x >= zero) discard; uint i = 0; while (i != 1) i += 2 * x; colour = uvec4(i);",
        |_, _| None,
    );
}

#[test]
fn some_waves_killed_whole() {
    check("if (y < 8) discard; colour = uvec4(x);", |x, y| coloured(x).filter(|_| y >= 8));
}

#[test]
fn some_lanes_killed() {
    check("if ((x + y) % 3 == 0) discard; colour = uvec4(x);", |x, y| {
        coloured(x).filter(|_| (x + y) % 3 != 0)
    });
}

#[test]
fn some_lanes_killed_with_no_output() {
    check("if (x < y) discard;", |x, y| (x >= y).then_some(Pixel { colour: None, depth: 0.5 }));
}

#[test]
fn demoted_lanes_still_feed_derivatives() {
    let body = "if (x % 2 == 0) demote; colour = uvec4(dFdxFine(float(x * x + zero)));";
    check(body, |x, _| (x % 2 == 1).then(|| coloured(2 * x - 1))?);
}

#[test]
fn several_returns() {
    let body = "colour = uvec4(1);
        if (x < 5) return;
        for (uint i = zero; i < y; i++) if (i + 20 == x) { colour = uvec4(i); return; }
        if (x == 7) discard;
        colour = uvec4(100);";
    check(body, |x, y| match x {
        0..5 => coloured(1),
        20.. if x - 20 < y => coloured(x - 20),
        7 => None,
        _ => coloured(100),
    });
}

#[test]
fn only_depth() {
    let depth = |x, _| (x != 3).then_some(Pixel { colour: None, depth: x as f32 / 32.0 });
    check("if (x == 3) discard; gl_FragDepth = float(x) / 32;", depth);
}

#[test]
fn nothing_at_all() {
    check("", |_, _| Some(Pixel { colour: None, depth: 0.5 }));
}
