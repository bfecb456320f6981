//! The Vulkan driver, through the loader.

mod harness;
