//! The code depends on what a module says, and not on how it was stored.

use std::fs;
use std::process::Command;

use spirv::Op;
use spirv_compile::{Error, Options, Source};
use vermilion_tests::corpus;
use vermilion_tests::environment::{repository, tool};

fn code(spirv: &[u8]) -> Result<Vec<u32>, Error> {
    spirv_compile::compile(&Source::new(spirv), &Options::default()).map(|shader| shader.code)
}

fn swapped(spirv: &[u8]) -> Vec<u8> {
    spirv.as_chunks::<4>().0.iter().flat_map(|word| word.iter().rev().copied()).collect()
}

#[test]
fn either_byte_order_with_any_padding_at_any_address() {
    let little = fs::read(repository().join("examples/shaders/lit.frag.spv")).unwrap();
    let expected = code(&little).unwrap();
    for module in [swapped(&little), little] {
        for (before, padding) in [(0, 0), (1, 0), (0, 1), (3, 3), (0, 4), (2, 6), (0, 4096)] {
            let stored = [&vec![0; before][..], &module, &vec![0; padding]].concat();
            assert_eq!(code(&stored[before..]).as_ref(), Ok(&expected), "{before}, {padding}");
        }
        for rubbish in [&[1][..], &[0, 0, 0, 0, 1], &[0, 0, 0, 0, 1, 1, 1, 1]] {
            assert!(code(&[&module, rubbish].concat()).is_err(), "{rubbish:?}");
        }
    }
}

/// Without names, lines and sources.
fn stripped(spirv: &[u8]) -> Vec<u8> {
    const HEADER_BYTES: usize = 20;
    let debug = [Op::Name, Op::MemberName, Op::Line, Op::NoLine, Op::Source, Op::SourceContinued];
    let (header, mut rest) = spirv.split_at(HEADER_BYTES);
    let mut kept = header.to_vec();
    while let Some(&first) = rest.first_chunk() {
        let first = u32::from_le_bytes(first);
        let inst = rest.split_off(..4 * (first as usize >> 16)).unwrap();
        kept.extend(if debug.iter().any(|&op| op as u16 == first as u16) { &[] } else { inst });
    }
    kept
}

#[test]
fn the_corpus_gives_the_same_when_stripped_and_swapped() {
    let Some(modules) = corpus::contents() else { return };
    for (name, spirv) in modules.iter().step_by(3) {
        assert!(code(spirv).ok() == code(&swapped(&stripped(spirv))).ok(), "{name}");
    }
}

#[test]
fn debug_information_changes_no_code() {
    let Some(glslang) = tool("glslangValidator") else { return };
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("module.spv");
    for name in ["lit.vert", "lit.frag", "reduce.comp"] {
        let [bare, lines, full] = ["-g0", "-g", "-gVS"].map(|level| {
            let mut command = Command::new(&glslang);
            command.args(["-V", "--target-env", "vulkan1.2", level, "-o"]).arg(&output);
            let built = command.arg(repository().join("examples/shaders").join(name)).output();
            assert!(built.unwrap().status.success(), "{name} with {level}");
            code(&fs::read(&output).unwrap()).unwrap()
        });
        assert!(bare == lines && bare == full, "{name}");
    }
}
