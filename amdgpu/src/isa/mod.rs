//! The instruction set: opcodes, and instructions as values, as words and as text.

mod inst;
mod opcode;
mod operand;
mod table;
mod wait;

pub use inst::*;
pub use opcode::*;
pub use operand::OperandType;
pub use table::Opcode;
pub use wait::WaitCount;
