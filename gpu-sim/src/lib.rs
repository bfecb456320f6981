//! Internal to Vermilion: a simulated AMD GPU that takes bytes.

mod atomic;
mod backend;
mod command;
mod device;
mod draw;
mod elements;
mod fault;
mod float;
mod lanes;
mod launch;
pub mod memory;
mod modelled;
mod options;
mod ordering;
mod queue;
pub mod shader;
mod share;
mod statistics;
mod texel;
mod texture;
mod workers;

pub use command::Omission;
pub use device::{
    ADDRESS32_HIGH, BUFFER_ALIGNMENT, Buffer, Device, IndirectBuffer, Profiler,
    TIMESTAMP_FREQUENCY, Window,
};
pub use fault::{Fault, FaultKind, Result};
pub use options::Options;
