//! Drops dead instructions from the body, which is cheaper than a rebuild.

use crate::Shader;
use crate::analysis::{Liveness, Structure};

pub fn run(shader: &mut Shader) {
    if !shader.is_pruned {
        Liveness::analyze(shader, &Structure::analyze(shader)).prune(shader);
    }
}
