//! Any bytes can be loaded as a cache, and so can any damage that a checksum happens to cover.

#![no_main]

#[path = "../../vk-icd/src/pipeline/cache/record.rs"]
mod record;

use std::sync::{Arc, LazyLock};

use spirv_compile::{Options, Source};

static PAIR: LazyLock<Arc<[u8]>> = LazyLock::new(|| {
    let vertex = Source::new(include_bytes!("../../examples/shaders/lit.vert.spv"));
    let fragment = Source::new(include_bytes!("../../examples/shaders/lit.frag.spv"));
    let pair = spirv_compile::compile_pair(&vertex, Some(&fragment), &Options::default());
    record::data_of(&pair.unwrap()).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut damaged = PAIR.to_vec();
    for &[low, high, byte] in bytes.as_chunks().0 {
        damaged[usize::from(u16::from_le_bytes([low, high])) % PAIR.len()] = byte;
    }
    let saved = [&record::write(0, bytes), &record::write(1, &damaged), bytes].concat();
    let mut rest = &saved[..];
    while let Some((_, data)) = record::read(&mut rest) {
        if let Some(shaders) = record::shaders_of(&data) {
            let data = record::data_of(&shaders).unwrap();
            assert_eq!(record::data_of(&record::shaders_of(&data).unwrap()), Some(data));
        }
    }
});
