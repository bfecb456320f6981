//! The instruction set and the simulated GPU, against outside witnesses and by their rules.

mod encodings;
mod llvm;
mod opencl;
mod shader_core;
