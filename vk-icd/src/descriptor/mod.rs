//! Descriptor sets, which lie in GPU memory as the shaders read them.

pub mod buffers;
mod layout;
mod pool;
mod set;
mod update;

pub use layout::SetLayout;
pub use pool::{DescriptorPool, allocate};
pub use set::DescriptorSet;
pub use update::{UpdateTemplate, apply_template, apply_write, update};
