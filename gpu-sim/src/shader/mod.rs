//! The shader core: runs waves of machine code, from gfx8 to gfx12.
//!
//! Code is decoded once, into blocks of steps: closures that hold their operands and each do one
//! thing to all 64 lanes. A plain instruction is one step. Modifiers, lane shuffles and strict
//! mode's checks are further steps around it, so code pays only for what it uses. The float mode is
//! known while decoding, since a block is decoded for each mode that it is reached in. So is the
//! target. A wave32 runs as a wave64 whose upper lanes are never in EXEC.
//!
//! Each layer uses only those above it in this table.
//!
//! | Layer | Modules |
//! | --- | --- |
//! | Values | `declared`, `mode`, `entry`, `registers`, `counts`, `watchdog` |
//! | What a wave reaches and remembers | `port`, `exported`, `messages`, `strict`, `wave` |
//! | Steps | `steps`, `kernels` |
//! | Instructions as steps | `vector`, `checks`, `scalar`, `control`, `memory`, `export` |
//! | Programs | `program`, `translate`, `code_cache` |
//! | Running them | `profile`, `unit` |

mod checks;
mod code_cache;
mod control;
mod counts;
mod declared;
mod entry;
mod export;
mod exported;
mod kernels;
mod memory;
mod messages;
mod mode;
mod port;
mod profile;
mod program;
mod registers;
mod scalar;
mod steps;
mod strict;
mod translate;
mod unit;
mod vector;
mod watchdog;
mod wave;

pub use code_cache::Programs;
pub use counts::{Counts, CountsByShader};
pub use declared::{Shader, Stage};
pub(crate) use exported::Exports as WaveExports;
pub use exported::{DUAL_SOURCE_EXPORT, Exported, Requests};
pub use messages::Messages;
pub use profile::Stretch;
pub use unit::{ComputeUnit, Options, Stop};
pub use wave::{OrderedWave, Wave};
