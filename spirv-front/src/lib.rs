//! Internal to Vermilion: SPIR-V to nir, and reflection.
