//! A small Vulkan client, which reaches a chosen driver through the real loader.
//!
//! ```no_run
//! # use vermilion_tests::vulkan::{Compute, Driver, Gpu, Resource};
//! # fn main() -> anyhow::Result<()> {
//! # let spirv = [0];
//! let Some(gpu) = Gpu::open(Driver::Vermilion) else { return Ok(()) };
//! let buffer = gpu.buffer(&[1, 2, 3])?;
//! let resources = [Resource::Storage(&buffer)];
//! gpu.run(&Compute { spirv: &spirv, resources: &resources, ..Compute::default() })?;
//! println!("{:?}", buffer.words());
//! # Ok(())
//! # }
//! ```
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod bindings;
mod compute;
mod draw;
mod driver;
mod gpu;
mod owned;
mod parts;
mod resources;
mod trees;

pub use bindings::{Bindings, Resource};
pub use compute::{Compute, ComputePipeline};
pub use draw::{Draw, Frame};
pub use driver::{Driver, built, choice_of, chosen_target, default_target};
pub use gpu::{Gpu, Options};
pub use owned::Owned;
pub use parts::{LIBRARY_PARTS, ShaderObjects};
pub use resources::{Buffer, Image, ImageInfo};
pub use trees::{Leaves, Tree};
