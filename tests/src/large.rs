//! Compute shaders of any size, each of one kind of code.

use crate::shaders;

pub struct Shape {
    pub name: &'static str,
    /// GLSL. A line with `#` is repeated as often as the size asks, with `#` as its number. A line
    /// with `@` is repeated [`FIXED_REPEATS`] times at any size.
    body: &'static str,
}

/// More than there are VGPRs.
const FIXED_REPEATS: usize = 300;

const PRELUDE: &str = "#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { uint data[]; };
    layout(binding = 1) readonly buffer Table { uint table[]; };
    uint mixed(uint a, uint b) { if (a > b) return data[a]; return a * b; }
    void main() {
        uint i = gl_GlobalInvocationID.x, a = data[i], b = data[a], u = table[0];";

pub const SHAPES: [Shape; 14] = [
    Shape { name: "straight line", body: "a = a * b + #u; b = (b ^ a >> 3) - (a & #u);" },
    Shape { name: "loads and stores", body: "a = a * data[b + #u] + table[#]; data[i + #u] = a;" },
    Shape {
        name: "divergent branches",
        body: "if ((a & #u) > b) { data[i + #u] = a; a *= b; } else { b ^= data[a]; }",
    },
    Shape {
        name: "uniform branches",
        body: "if (table[#] > u) { data[i + #u] = a; u *= u; } else { a ^= data[a]; }",
    },
    Shape {
        name: "early returns",
        body: "a = a * b + data[a]; if (a == #u) { data[b] = a; return; }",
    },
    Shape {
        name: "switches",
        body: "switch (a - #u) { case 0: b *= b; case 1: a ^= data[b]; break; default: a *= b; }",
    },
    Shape {
        name: "uniform values",
        body: "uint v# = table[# + 1] * u;\n data[b] = a;\n a = a * v# ^ b;",
    },
    Shape { name: "calls", body: "a = mixed(a, b + #u);" },
    Shape {
        name: "loops",
        body: "for (uint k = 0; k < b; k++) { a = a * 3 + data[k + #u]; if (a == #u) break; }",
    },
    Shape { name: "short loops", body: "for (uint k = 0; k < 3; k++) a = a * b + data[k + #u];" },
    Shape {
        name: "one loop with many exits",
        body: "for (uint k = 0; k < u; k++) {
            a = a * b + data[a]; if (a == #u) break; b += a; if (b == #u) continue;
            }",
    },
    Shape {
        name: "all values live",
        body: "uint v# = a = a * b + data[i + #u];
            data[b] = a;
            a = a * v# ^ b;",
    },
    Shape {
        name: "300 live over branches",
        body: "uint v@ = a = a * b + data[i + @u];
            if (a > b + #u) { data[a] = b; b = data[b]; }
            b = b * v@ ^ a;",
    },
    Shape {
        name: "all live over branches",
        body: "uint v# = a = a * b + data[i + #u];
            if (a > b + #u) { data[a] = b; b = data[b]; }
            b = b * v# ^ a;",
    },
];

impl Shape {
    /// A module of about this many words, if `glslangValidator` is installed.
    pub fn module(&self, words: usize) -> Option<Vec<u32>> {
        const SAMPLE: usize = 16;
        let [one, two] = [self.repeated(SAMPLE)?.len(), self.repeated(2 * SAMPLE)?.len()];
        self.repeated(SAMPLE + words.saturating_sub(one) * SAMPLE / (two - one))
    }

    fn repeated(&self, count: usize) -> Option<Vec<u32>> {
        let mut source = String::from(PRELUDE);
        for line in self.body.lines() {
            let repeats = match line {
                _ if line.contains('#') => count,
                _ if line.contains('@') => FIXED_REPEATS,
                _ => 1,
            };
            source.extend((0..repeats).map(|n| line.replace(['#', '@'], &n.to_string()) + "\n"));
        }
        shaders::glsl("comp", &(source + "data[i] = a + b + u; }"))
    }
}
