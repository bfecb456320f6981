//! On each kind of chip, any words are refused or decoded. What is decoded can be printed, and if
//! the encoder takes it, its words decode to the same text. Bits that an opcode ignores may be lost.

#![no_main]

use amdgpu::Target;
use amdgpu::isa::{decode, encode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    for target in &Target::DISTINCT {
        let Ok((inst, dwords)) = decode(&words, target) else { continue };
        let text = inst.display(target).to_string();
        assert!(decode(&words[..dwords - 1], target).is_err(), "{text} is shorter than it says");
        let mut again = Vec::new();
        if encode(&inst, target, &mut again).is_ok() {
            let again = decode(&again, target);
            let again = again.map(|(inst, dwords)| (inst.display(target).to_string(), dwords));
            assert_eq!(again, Ok((text, dwords)), "on {}", target.name);
        }
    }
});
