//! The simulator against outside witnesses: stock RADV drives it, and lavapipe draws the same.
#![allow(unsafe_code)]

mod coverage;
mod pictures;
mod programs;
mod registers;
mod scene;

use vermilion_tests::radv;
