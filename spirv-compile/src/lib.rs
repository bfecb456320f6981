//! Compiles SPIR-V shaders to AMD GPU machine code.
//!
//! ```
//! use spirv_compile::{Options, Source, Target};
//!
//! let spirv = std::fs::read("../examples/shaders/reduce.comp.spv")?;
//! let mut options = Options::default();
//! options.target = Target::by_name("steam-deck").ok_or("no such chip")?;
//! options.keep.assembly = true;
//!
//! let shader = spirv_compile::compile(&Source::new(&spirv), &options)?;
//! println!("{} VGPRs, {} bytes", shader.statistics.vgprs, shader.bytes().len());
//! assert!(shader.listings.assembly.contains("s_barrier"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A shader alone needs no more: its resources are laid out from reflection. A driver sets
//! [`Options::layout`] and [`Options::state`], links stages with [`compile_pipeline`], and finds in
//! [`Shader::hardware_stage`] and [`Shader::interface`] how to launch the code:
//!
//! ```
//! use spirv_compile::{Blending, ColorTarget, Options, Source, State, VertexAttribute};
//!
//! let mut state = State::default();
//! state.attributes.push(VertexAttribute::new(0, 0, 0, "R32G32B32_SFLOAT".parse()?));
//! state.color_targets[0] = ColorTarget::for_format("B8G8R8A8_SRGB".parse()?, Blending::Off, 0xf);
//! let mut options = Options::default();
//! options.state = Some(&state);
//!
//! let vertex = std::fs::read("../examples/shaders/lit.vert.spv")?;
//! let fragment = std::fs::read("../examples/shaders/lit.frag.spv")?;
//! let stages = [Source::new(&vertex), Source::new(&fragment)];
//! for shader in spirv_compile::compile_pipeline(&stages, &options)? {
//!     println!("{:?} runs as {:?}", shader.stages, shader.hardware_stage);
//!     for argument in &shader.interface.user_data {
//!         println!("s{}: {:?}", argument.sgpr, argument.data);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature builds the command. With `default-features = false`, none of its dependencies
//! are built.
//!
//! What these pages do not show is shared with Vermilion's driver and tests, and may change in any
//! release.

mod assembly;
mod conversion;
mod defaults;
mod elf;
mod error;
#[doc(hidden)]
pub mod findings;
mod format;
mod interface;
mod layout;
mod link;
mod lower;
mod options;
#[doc(hidden)]
pub mod parts;
mod pipeline;
mod plan;
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod profile;
#[doc(hidden)]
pub mod rays;
#[doc(hidden)]
pub mod set_layout;
mod shader;
mod source;
mod stages;
mod state;
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod state_file;

pub use aco_like_backend::HardwareStage;
pub use amdgpu::Target;
pub use amdgpu::timing::Estimate;
pub use conversion::Conversion;
pub use elf::write_elf;
pub use error::{Error, ErrorKind};
pub use format::Format;
pub use interface::*;
pub use layout::*;
pub use options::*;
pub use pipeline::debug_nir;
pub use shader::*;
pub use source::{EntryPoint, Source, reflect};
pub use stages::{compile, compile_pair, compile_pipeline};
pub use state::*;

/// What a module declares.
pub mod reflection {
    pub use nir::Numeric;
    pub use spirv_front::{
        Descriptor, DescriptorType, InterfaceSlot, Reflection, SpecializationConstant,
    };
}
