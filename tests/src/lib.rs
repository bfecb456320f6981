//! Internal to Vermilion: end-to-end tests and benchmarks.

pub mod environment;
