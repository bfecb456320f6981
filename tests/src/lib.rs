//! Internal to Vermilion: end-to-end tests and benchmarks.

pub mod browser;
pub mod cases;
pub mod chip;
pub mod corpus;
pub mod environment;
pub mod execution;
pub mod generator;
pub mod kernels;
pub mod large;
pub mod matrices;
pub mod mutants;
pub mod mutation;
pub mod screen;
pub mod shaders;
pub mod shim;
pub mod vulkan;
