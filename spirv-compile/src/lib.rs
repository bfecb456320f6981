//! Compiles SPIR-V shaders to AMD GPU machine code.
