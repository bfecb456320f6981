//! Sections, compressed. A large page keeps them so until they are picked, and so opens quickly.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use askama::Template;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use spirv_compile::findings::Findings;
use xxhash_rust::xxh3::xxh3_128;

use super::section::Section;
use crate::figures::Figures;
use crate::profile::Work;

/// More gains little, and would take longer than compiling.
const LEVEL: u8 = 5;

pub struct Packed {
    /// Of its text.
    pub hash: u128,
    pub text_bytes: usize,
    pub deflated: Vec<u8>,
}

impl Packed {
    pub fn text(&self) -> String {
        let bytes = decompress_to_vec(&self.deflated).expect("we compressed it");
        String::from_utf8(bytes).expect("it was a string")
    }
}

/// By their hashes, since a game's pipelines share many of their shaders.
#[derive(Default)]
pub struct Sections(Mutex<HashMap<u128, Arc<Packed>>>);

impl Sections {
    pub fn add(&self, findings: &Findings, figures: &Figures, work: &[Work]) -> Arc<Packed> {
        let text = Section::new(findings, figures, work).render().expect("a string takes any text");
        let (hash, text_bytes) = (xxh3_128(text.as_bytes()), text.len());
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(packed) = known().get(&hash) {
            return packed.clone();
        }
        let deflated = compress_to_vec(text.as_bytes(), LEVEL)[..].to_vec();
        known().entry(hash).or_insert(Arc::new(Packed { hash, text_bytes, deflated })).clone()
    }
}
