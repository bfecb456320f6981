//! The back end's IR: machine instructions on temporaries, in blocks that form two graphs.
//!
//! The *logical* graph is the path of one lane, and the *linear* graph is the path of the wave,
//! which runs both arms of a divergent `if`. VGPRs live along the first and SGPRs along the second.
//!
//! Temporaries are in SSA form, with one exception: an *accumulator* is a lane mask that is
//! updated in place as the wave visits divergent paths. Its first definition dominates the rest.
//!
//! SCC, EXEC and M0 are not allocated. An instruction reads and writes them as its opcode's flags
//! and its fixed operands say, and SCC never lives from one block into the next.

mod graphs;
mod inst;
mod lowered;
mod operand;
mod packed;
mod program;
mod properties;
mod text;
mod validate;

pub use inst::*;
pub use lowered::*;
pub use operand::*;
pub use packed::{Kind, Operand};
pub use program::*;
pub use text::{ParseError, reprint};
#[cfg(test)]
pub use text::{Stage, parse};
pub use validate::validate;
