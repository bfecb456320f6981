//! The simulator against outside witnesses: stock RADV drives it, and lavapipe draws the same.
#![allow(unsafe_code)]

mod coverage;
mod pictures;
mod programs;
mod radv;
mod registers;
mod scene;
