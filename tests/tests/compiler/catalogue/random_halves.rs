//! Random cases of arithmetic on 16-bit vectors, for the pass that pairs their components.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const VARIABLES: [&str; 3] = ["a", "b", "c"];
const SWIZZLES: [&str; 8] = ["", "", "", "", ".yxwz", ".xxzz", ".wzyx", ".yzwx"];

/// `A`, `B` and `C` stand for operands, and `TYPE` for their type. No float grows past its range.
const FLOATS: [&str; 9] = [
    "clamp(A + B, TYPE(-64), TYPE(64))",
    "clamp(A * B - C, TYPE(-64), TYPE(64))",
    "clamp(A - B, TYPE(0), TYPE(1))",
    "min(A, -B)",
    "max(abs(A), TYPE(1, 2, 3, 0.5))",
    "A * 0.5hf",
    "floor(A) - fract(B)",
    "(my.x > 0 ? A : B)",
    "TYPE(A.xy, B.z, C.w)",
];
const INTEGERS: [&str; 9] = [
    "A + B",
    "A * B - C",
    "min(A, B) ^ C",
    "max(A, TYPE(1, -2, 300, 4))",
    "A >> TYPE(1, 2, 3, 15)",
    "(A << 3) & ~B",
    "TYPE(max(u16vec4(A) >> 1, u16vec4(B)))",
    "(my.x > 0 ? A : B)",
    "TYPE(A.x, B.yz, C.x)",
];

fn statements(rng: &mut SmallRng, forms: &[&str], depth: u32) -> String {
    let statement = |_| match rng.random_range(0..if depth > 0 { 8 } else { 6 }) {
        6 => {
            let arms = [(); 2].map(|()| statements(rng, forms, depth - 1));
            format!("[[dont_flatten]] if (my.y > 0) {{ {} }} else {{ {} }}", arms[0], arms[1])
        }
        7 => {
            let body = statements(rng, forms, depth - 1);
            format!("for (uint n = 0; n < (my.d & 3); n++) {{ {body} if (a.x > b.y) break; }}")
        }
        _ => {
            let mut form = forms.choose(rng).unwrap().to_string();
            for name in ["A", "B", "C"] {
                let operand = [VARIABLES.choose(rng), SWIZZLES.choose(rng)].map(|it| *it.unwrap());
                form = form.replace(name, &operand.concat());
            }
            format!("{} = {form};", VARIABLES.choose(rng).unwrap())
        }
    };
    (0..3).map(statement).collect()
}

pub fn case(seed: u64) -> String {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let (ty, forms, start, bits) = match seed % 2 {
        0 => (
            "f16vec4",
            &FLOATS,
            "precise TYPE a = TYPE(my.h, my.g), b = TYPE(my.x, my.y, my.z, my.p), c = TYPE(lanes[i + 1].g, lanes[s % 8].h);",
            // The sign of a zero is free.
            "u16vec4(mix(float16BitsToUint16(v), u16vec4(0), equal(v, TYPE(0))))",
        ),
        _ => (
            "i16vec4",
            &INTEGERS,
            "TYPE a = TYPE(unpack16(my.a), unpack16(my.b)), b = TYPE(my.a, my.b, my.c, my.d), c = TYPE(unpack16(my.c), s, t);",
            "u16vec4(v)",
        ),
    };
    let body = statements(rng, forms, 2) + &statements(rng, forms, 1);
    let result = "results[i] = uvec4(both(a), both(b) ^ both(c).yx);";
    let helper = format!("> uvec2 both(TYPE v) {{ return unpack32(pack64({bits})); }}");
    format!("# Seed {seed}\n{helper}\n{start} {body} {result}").replace("TYPE", ty)
}
