//! The simulator against outside witnesses: stock RADV drives it, and lavapipe draws the same.

mod coverage;
mod pictures;
mod programs;
mod radv;
mod registers;
mod scene;
