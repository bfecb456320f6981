//! The instruction set: opcodes, and instructions as values, as words and as text.

mod inst;
mod opcode;

pub use inst::*;
pub use opcode::*;
