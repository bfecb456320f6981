//! The instruction set: opcodes, and instructions as values, as words and as text.

mod cache;
mod comparison;
mod decode;
mod dependency;
mod dual;
mod encode;
mod fields;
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

pub use cache::{CacheBits, CacheScope};
pub use decode::{DecodeError, decode};
pub use dependency::{AluDelay, Delay, DependencyWait};
pub use encode::{EncodeError, encode};
pub use fields::*;
pub use form::Form;
pub use inst::{Inst, Scattered};
pub use opcode::*;
pub use operand::{Operand, OperandType};
pub use print::Assembly;
pub use register::{Reg, export_ready_event, hwreg, message, ordered_count};
pub use table::Opcode;
pub use wait::WaitCount;
