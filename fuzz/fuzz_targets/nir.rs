//! Any text is refused or parsed. What is parsed can be validated and printed, and a valid shader
//! comes back the same from its own text.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(shader) = nir::parse(text) else { return };
    let printed = shader.to_string();
    if nir::validate(&shader).is_ok() {
        let again = nir::parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
        assert_eq!(again.to_string(), printed);
    }
});
