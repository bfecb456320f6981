//! The Vermilion Vulkan driver.
//!
//! It turns Vulkan's objects and commands into what an AMD GPU reads: machine code, descriptors and
//! PM4 packets in GPU memory. Above it, [`ffi`] is the whole of the C interface. Below it,
//! [`gpu::Gpu`] is the whole of the device.

mod acceleration;
mod buffer;
mod clock;
mod command;
mod descriptor;
mod device;
mod digest;
mod ffi;
mod format;
mod gang;
mod gpu;
mod host_memory;
mod image;
mod instance;
mod memory;
mod meta;
mod monitor;
mod physical;
mod pipeline;
mod private_data;
mod profile;
mod query;
mod queue;
mod registers;
mod render_pass;
mod rings;
mod shared_file;
mod state;
mod sync;
mod wsi;

/// As in `ash`, every code but `SUCCESS` is an `Err`: `INCOMPLETE` and `TIMEOUT` too.
type Result<T = ()> = std::result::Result<T, ash::vk::Result>;
