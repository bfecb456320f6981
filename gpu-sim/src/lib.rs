//! Internal to Vermilion: a simulated AMD GPU that takes bytes.
