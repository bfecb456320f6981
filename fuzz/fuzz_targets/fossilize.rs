//! Any bytes give pipelines or a refusal: as a database, and as the payloads of one.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../spirv-compile/src/bin/spirv-compile/fossilize/mod.rs"]
mod fossilize;

use std::io::Cursor;

/// Each line is a digit for its tag, one for its hash, and a payload whose size then always fits.
fn from_lines(bytes: &[u8]) -> Vec<u8> {
    let mut database = b"\x81FOSSILIZEDB\0\0\0\x06".to_vec();
    for line in bytes.split(|&byte| byte == b'\n') {
        if let [tag, hash, payload @ ..] = line {
            database.extend(format!("{:024x}{:016x}", tag & 15, hash & 15).bytes());
            let size = payload.len() as u32;
            database.extend([size, 1, 0, size].map(u32::to_le_bytes).as_flattened());
            database.extend(payload);
        }
    }
    database
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut databases = fossilize::Databases::default();
    for file in [bytes.to_vec(), from_lines(bytes)] {
        let Ok((pipelines, _)) = databases.add(Cursor::new(file)) else { continue };
        for id in pipelines {
            if let Err(error) = databases.pipeline(id) {
                assert!(!error.to_string().is_empty());
            }
        }
    }
});
