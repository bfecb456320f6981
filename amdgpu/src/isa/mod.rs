//! The instruction set: opcodes, and instructions as values, as words and as text.

mod decode;
mod encode;
mod form;
mod inst;
mod layout;
mod opcode;
mod operand;
mod print;
mod register;
mod shape;
mod table;
mod wait;

pub use decode::{DecodeError, decode};
pub use encode::{EncodeError, encode};
pub use form::Form;
pub use inst::*;
pub use opcode::*;
pub use operand::OperandType;
pub use print::Assembly;
pub use register::{hwreg, message};
pub use table::Opcode;
pub use wait::WaitCount;
