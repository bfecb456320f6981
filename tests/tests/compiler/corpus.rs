//! Real shaders compile, pass every validator, and assemble to the very same bytes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use spirv_compile::{Error, ErrorKind, Shader, Source, Target};
use vermilion_tests::corpus::{self, Module};
use vermilion_tests::environment::{shared, tool};
use vermilion_tests::shaders;

use crate::{assembler, checked};

/// Modules to a run of the assembler.
const BATCH: usize = 48;

fn compile_all(spirv: &[u8], target: Target) -> Result<Vec<Shader>, Error> {
    let mut options = checked();
    options.target = target;
    let compile = |entry: &spirv_compile::EntryPoint| {
        let mut source = Source::new(spirv);
        (source.entry, source.stage) = (Some(entry.name.as_str()), entry.stage);
        spirv_compile::compile(&source, &options)
    };
    Source::new(spirv).entry_points()?.iter().map(compile).collect()
}

fn assert_compile_and_assemble(modules: &[(String, Vec<u8>)], target: Target) {
    let check_batch = |batch: &[(String, Vec<u8>)]| {
        let (mut problems, mut shaders) = (Vec::new(), Vec::new());
        for (name, spirv) in batch {
            match std::panic::catch_unwind(|| compile_all(spirv, target)) {
                Ok(Ok(compiled)) => {
                    shaders.extend(compiled.into_iter().map(|shader| (name.clone(), shader)))
                }

                // Until they are specialised these have a size that no device offers, and arrays without elements.
                Ok(Err(error)) if error.to_string().contains("a cooperative matrix of 1 by 1") => {}
                Ok(Err(error)) => problems.push(format!("{name}: {error:.300}")),
                Err(_) => problems.push(format!("{name}: the compiler panicked")),
            }
        }
        problems.extend(assembler::disagreement(&shaders, &target));
        problems
    };
    let problems: Vec<_> = modules.par_chunks(BATCH).flat_map(check_batch).collect();
    assert!(!modules.is_empty());
    assert!(
        problems.is_empty(),
        "{target:?}: {} problems in {} modules:\n{}",
        problems.len(),
        modules.len(),
        problems.join("\n")
    );
}

fn read(module: &Module) -> (String, Vec<u8>) {
    (module.name.clone(), fs::read(&module.path).unwrap())
}

fn compiled_by_aco(target: Target) -> Option<Vec<Module>> {
    Some(corpus::modules_for(&target)?.into_iter().filter(|module| module.aco_compiles).collect())
}

fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it)))
        .collect()
}

fn assert_all_that_aco_compiles(target: Target) {
    let Some(modules) = compiled_by_aco(target) else { return };
    assert_compile_and_assemble(&Vec::from_iter(modules.iter().map(read)), target);
}

#[test]
fn what_aco_compiles_for_gfx803() {
    assert_all_that_aco_compiles(Target::GFX803);
}

#[test]
fn what_aco_compiles_for_gfx900() {
    assert_all_that_aco_compiles(Target::GFX900);
}

#[test]
fn what_aco_compiles_for_rdna() {
    for target in Target::DISTINCT.into_iter().filter(|it| it.has_ngg && it.name != "gfx1012") {
        assert_all_that_aco_compiles(target);
    }
}

#[test]
fn a_sample_of_it_for_the_chips_that_add_dot_products() {
    for target in [Target::GFX906, Target::GFX1012] {
        let Some(modules) = compiled_by_aco(target) else { return };
        assert_compile_and_assemble(&Vec::from_iter(modules.iter().step_by(7).map(read)), target);
    }
}

#[test]
fn the_same_after_spirv_opt() {
    let (Some(modules), Some(optimizer)) = (compiled_by_aco(Target::GFX900), tool("spirv-opt"))
    else {
        return;
    };
    let optimized: Vec<_> =
        modules.par_iter().filter_map(|module| optimize(&optimizer, module)).collect();
    // Debian's spirv-opt is older than some of the corpus's extensions.
    assert!(optimized.len() * 100 > modules.len() * 99, "spirv-opt took only {}", optimized.len());
    assert_compile_and_assemble(&optimized, Target::GFX900);
}

/// spirv-opt takes far longer than we do, so its output is kept between runs.
fn optimize(optimizer: &Path, module: &Module) -> Option<(String, Vec<u8>)> {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("spirv-opt").join(&module.name);
    if !kept.exists() {
        let input = tempfile::NamedTempFile::new().unwrap();
        fs::write(&input, without_source_language(&read(module).1)).unwrap();
        let mut command = Command::new(optimizer);
        let output = command
            .args(["-O", "--skip-validation", "-o", "-"])
            .arg(input.path())
            .output()
            .unwrap();
        if !output.status.success() {
            return None;
        }
        fs::create_dir_all(kept.parent().unwrap()).unwrap();
        fs::write(&kept, output.stdout).unwrap();
    }
    Some((module.name.clone(), fs::read(kept).unwrap()))
}

/// Debian's spirv-opt refuses a module that says it was written in Slang.
fn without_source_language(spirv: &[u8]) -> Vec<u8> {
    const HEADER_WORDS: usize = 5;
    let mut words =
        Vec::from_iter(spirv.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    let mut at = HEADER_WORDS;
    while let Some(&first) = words.get(at) {
        if first as u16 == spirv::Op::Source as u16 {
            words[at + 1] = spirv::SourceLanguage::Unknown as u32;
        }
        at += (first >> 16) as usize;
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn cases_and_probes() {
    let (Some(cases), Some(probes)) = (shared("cases"), shared("probes")) else { return };
    let sources =
        [cases, probes].map(|folder| files_in(&folder, &["comp", "frag", "spvasm"])).concat();
    let build = |path: &PathBuf| {
        Some((path.display().to_string(), bytemuck::cast_slice(&shaders::build(path)?).to_vec()))
    };
    let Some(modules) = sources.par_iter().map(build).collect::<Option<Vec<_>>>() else { return };
    for target in Target::DISTINCT {
        assert_compile_and_assemble(&modules, target);
    }
}

#[test]
fn modules_that_shipped_under_older_rules() {
    let Some(folder) = shared("corpus/older-rules") else { return };
    let read = |path: PathBuf| (path.display().to_string(), fs::read(path).unwrap());
    assert_compile_and_assemble(
        &Vec::from_iter(files_in(&folder, &["spv"]).into_iter().map(read)),
        Target::GFX900,
    );
}

#[test]
fn the_rest_compile_or_are_refused_as_unsupported() {
    let Some(modules) = corpus::modules() else { return };
    for (name, spirv) in modules.iter().filter(|module| !module.aco_compiles).map(read) {
        if let Err(error) = compile_all(&spirv, Target::GFX900) {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{name}: {error}");
        }
    }
}

#[test]
fn pipelines_of_rays_and_of_meshes_link() {
    let Some(corpus) = shared("corpus") else { return };
    let lists = ["ray-pipelines.txt", "pipelines.txt"]
        .map(|it| fs::read_to_string(corpus.join(it)).unwrap());
    let lines = Vec::from_iter(
        lists[0].lines().chain(lists[1].lines().filter(|it| it.contains(".mesh.spv"))),
    );
    for target in [Target::GFX1030, Target::GFX1100, Target::GFX1201] {
        let link = |line: &&str| {
            let modules =
                Vec::from_iter(line.split('+').map(|it| fs::read(corpus.join(it)).unwrap()));
            let mut options = checked();
            options.target = target;
            let sources = Vec::from_iter(modules.iter().map(|it| Source::new(it)));
            let shaders = spirv_compile::compile_pipeline(&sources, &options);
            let shaders = shaders.unwrap_or_else(|error| panic!("{line}: {error}"));
            Vec::from_iter(shaders.into_iter().map(|shader| (line.to_string(), shader)))
        };
        let shaders: Vec<_> = lines.par_iter().flat_map(link).collect();
        assert!(shaders.len() > lines.len());
        assert_eq!(Vec::from_iter(assembler::disagreement(&shaders, &target)), [""; 0]);
    }
}
