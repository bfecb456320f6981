//! Compiles SPIR-V shaders to AMD GPU machine code.
//!
//! ```no_run
//! use spirv_compile::{Options, Source};
//!
//! let spirv = std::fs::read("shader.spv")?;
//! let shader = spirv_compile::compile(&Source::new(&spirv), &Options::default())?;
//! println!("{} instructions", shader.statistics.instructions);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A shader alone needs no more: its resources are laid out from reflection. A driver sets
//! [`Options::layout`] and [`Options::state`], links stages with [`compile_pair`], and finds in
//! [`Shader::interface`] how to launch the code.

mod assembly;
mod elf;
mod error;
mod html;
mod interface;
mod layout;
mod link;
mod lower;
mod options;
mod pipeline;
mod quotes;
mod shader;
mod source;
mod state;

pub use amdgpu::Target;
pub use amdgpu::format::{Channel, DataFormat, NumberFormat, Swizzle};
pub use amdgpu::timing::Estimate;
pub use elf::write_elf;
pub use error::{Error, ErrorKind};
pub use html::write_html;
pub use interface::*;
pub use layout::*;
pub use options::*;
pub use pipeline::{compile, compile_pair, debug_nir};
pub use shader::*;
pub use source::{EntryPoint, Source, reflect};
pub use state::*;

/// What a module declares.
pub mod reflection {
    pub use nir::Numeric;
    pub use spirv_front::{
        DepthBound, DerivativeGroup, Descriptor, DescriptorType, FragmentModes, InterfaceSlot,
        Interlock, Reflection, SpecializationConstant,
    };
}
