//! Which values may differ between the lanes of a subgroup.

use crate::{Shader, Value};

pub struct Divergence {
    divergent: Vec<bool>,
}

impl Divergence {
    pub fn analyze(shader: &Shader) -> Self {
        Self { divergent: vec![true; shader.value_count()] }
    }

    /// For a value: whether the active lanes may disagree on it. For `if`: whether they may take
    /// both arms. For `break` and `continue`: whether some lanes that began this iteration may
    /// take it while others do not. For `loop`: whether that is so of any of its jumps.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }
}
