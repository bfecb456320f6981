//! Internal to Vermilion: the SSA IR and its passes. Knows neither SPIR-V nor AMD opcodes.
//!
//! A [`Shader`] is one function: an arena of instructions, and a list that orders them. Control
//! flow is structured, and written into that list as brackets:
//!
//! ```text
//! if c ... else ... end_if   phi*       a phi takes a value for each arm that falls through
//! loop phi* ... end_loop     phi*       header phis: the entry value, then one for each `continue`;
//!                                       exit phis: one for each `break`
//! ```
//!
//! - Every `if` has an `else`. `break` and `continue` name the innermost loop, and are the last
//!   instruction of their arm or loop body. So is an `if` of which neither arm falls through.
//! - A loop's body never falls through. A loop without `continue` runs once, and one without
//!   `break` is endless: what follows it is legal but never runs.
//! - Each arm and each loop body is a scope. A value is visible from its definition to the end of
//!   its scope, and leaves only through a phi. That is all there is to dominance, and it puts
//!   loops in closed form for the divergence analysis.
//! - Constants, `undef` and [`Value::NONE`] are in the arena but not in the list, and are visible
//!   everywhere.
//! - Arithmetic is scalar. Vectors exist only to go to and from memory and images.

mod analysis;
mod builder;
mod control;
mod data;
mod edit;
pub mod fold;
mod formula;
mod info;
pub mod interpret;
mod matrix;
mod merge;
mod op;
mod passes;
mod pipeline;
pub mod rays;
mod rebuild;
mod rules;
mod shader;
mod stopwatch;
mod text;
mod validate;

pub(crate) use analysis::Assumption;
pub use analysis::{Bound, Bounds, Construct, Divergence, Structure, ValueUsage};
pub use builder::{Builder, Values};
pub use control::{Local, Pointer};
pub use data::*;
pub use edit::Editor;
pub use formula::{Beside, Code, Float, Int};
pub use info::*;
pub use matrix::{Element, Product, Spread};
pub use merge::FloatModeClash;
pub use op::{Op, OpInfo, Properties, ResultType};
pub use pipeline::{Error, Options, Pass, finalize, optimize, refine, remove_calls};
pub use rebuild::{Rebuilder, rebuild};
pub use shader::*;
pub use stopwatch::{Stopwatch, TIME_TARGET};
pub use text::{ParseError, parse};
pub use validate::{Invalid, validate};
