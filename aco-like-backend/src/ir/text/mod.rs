//! The text form, which `docs/internals/back-end.md` describes. It shows all that a pass can see, so a
//! program that is printed and parsed compiles to the same code.

mod operands;
mod parse;
mod print;
mod words;

use std::fmt::{self, Display};

pub use self::parse::{ParseError, parse};
use super::{Lowered, Program};

/// A program at any stage of the pipeline.
pub enum Stage {
    Program(Program),
    Lowered(Lowered),
}

impl Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Program(program) => program.fmt(f),
            Self::Lowered(lowered) => lowered.fmt(f),
        }
    }
}

/// Parses the back end's IR, and prints it again.
pub fn reprint(text: &str) -> Result<String, ParseError> {
    parse(text).map(|stage| stage.to_string())
}

/// What the first line says after the chip's name.
#[derive(Clone, Copy)]
struct Header {
    form: Form,
    wave_size: u32,
    wave_vgprs: u32,
    has_shared_vgprs: bool,
    is_ordered: bool,
    has_dpp: bool,
    has_long_address: bool,
    loads_parameters: bool,
    has_code_before: bool,
}

impl Header {
    const BLANK: Self = Self {
        form: Form::Ssa,
        wave_size: 64,
        wave_vgprs: 0,
        has_shared_vgprs: false,
        is_ordered: false,
        has_dpp: false,
        has_long_address: false,
        loads_parameters: false,
        has_code_before: false,
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Ssa,
    Allocated,
    Lowered,
}
