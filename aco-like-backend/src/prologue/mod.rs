//! What a wave does before the shader's own code, in the registers that it starts with.

mod primitives;
mod scratch;

pub use primitives::pass_primitives_on;
pub use scratch::set_up_scratch;
