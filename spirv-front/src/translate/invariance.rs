//! Makes each value of a shader depend on nothing but the dataflow that feeds it.
//!
//! A depth pre-pass and a colour pass compute one position in two shaders, and test it for
//! equality. Games seldom declare it `Invariant`, so every stage before the rasteriser is treated
//! as if they had. That also keeps the edges of neighbouring patches together.
//!
//! All that may change a result happens while such a shader is translated: inexact rules, the order
//! of matrix products, and which product fuses with which sum. The builder then sees an operation
//! and what feeds it, and nothing of its other users. Later passes know use counts, the other stage
//! and unrolled loops, so [`nir::Info::is_invariant`] holds them to exact changes.

use nir::Stage;

use super::Translator;

impl Translator<'_> {
    /// Call this once the outputs are declared.
    pub(super) fn begin_invariant_code(&mut self) {
        use Stage::*;
        let has_vertices =
            matches!(self.stage, Vertex | TessControl | TessEvaluation | Geometry | Mesh);
        if has_vertices || self.outputs.any_is_invariant {
            self.code.is_invariant.set(true);
            self.code.builder().fused_sizes =
                if self.options.has_unfused_multiply_add { &[16, 64] } else { &[16, 32, 64] };
        }
    }

    pub(super) fn end_invariant_code(&mut self) {
        self.code.shader_mut().info.is_invariant = self.code.is_invariant.get();
    }
}
