//! Drops dead instructions from the body, which is cheaper than a rebuild.

use crate::Shader;
use crate::analysis::{Liveness, Structure};

pub fn run(mut shader: Shader) -> Shader {
    let liveness = Liveness::analyze(&shader, &Structure::analyze(&shader));
    shader.body.retain(|&value| liveness.is_live(value));
    shader
}
