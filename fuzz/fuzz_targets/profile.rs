//! Any bytes give a profile's counts, a shader that can be listed, or a refusal.

#![no_main]

use spirv_compile::profile::{COUNTS_MAGIC, Recorded, read_counts, write_counts};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (shaders, is_whole) = read_counts(&[&COUNTS_MAGIC, bytes].concat()).unwrap();
    let again = Vec::from_iter(shaders.iter().flat_map(|(id, counts)| write_counts(*id, counts)));
    assert!(bytes.starts_with(&again) && is_whole == (again == bytes));

    if let Ok(findings) = Recorded::read(bytes) {
        let assembly = findings.assembly();
        assert!(!assembly.contains(['\r', '\x1b']));
        findings.estimate();
        amdgpu::timing::stalls(findings.listing.iter().map(|it| &it.inst), &findings.target);
        let json = Recorded::new(findings).to_json();
        assert_eq!(Recorded::read(&json).unwrap().assembly(), assembly);
    }
});
