//! The text form, which `docs/internals/ir.md` describes.

mod fields;
mod parse;
mod print;

pub(crate) use fields::blank_data;
pub use parse::{ParseError, parse};
