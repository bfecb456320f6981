//! Internal to Vermilion: nir to AMD GPU machine code.
