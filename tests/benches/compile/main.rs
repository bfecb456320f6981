//! The compiler's speed and code, beside ACO's in the same run.
//!
//! `cargo bench --bench compile -- [PART...]`. Without a part, all are run. A chip's name runs
//! `code` for that chip. Those that run RADV need
//! `../shared/peers/on-radv` set up, and that folder's `pipestat` installed in the home folder. They
//! leave their tables in `target/tmp`.

mod code;
mod linking;
mod passes;
mod pipelines;
mod size;
mod startup;
mod threads;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirv_compile::{EntryPoint, Options, Source, Target};
use vermilion_tests::corpus;
use vermilion_tests::environment::shared;
use vermilion_tests::vulkan::Driver;

type Part = fn() -> Result<()>;

const PARTS: [(&str, Part); 9] = [
    ("linking", linking::run),
    ("pipelines", pipelines::run),
    ("stages", pipelines::run_stages),
    ("meshes-and-rays", pipelines::run_meshes_and_rays),
    ("startup", startup::run),
    ("code", || code::run(Target::GFX900)),
    ("passes", passes::run),
    ("size", size::run),
    ("threads", threads::run),
];

/// The largest modules have figures of their own.
const LARGEST: usize = 50;

fn main() -> Result<()> {
    if let Some(module) = env::var_os(size::MODULE) {
        return size::measure_here(module.as_ref());
    }
    if let Some(modules) = env::var_os(startup::MODULES) {
        return startup::measure_here(modules.as_ref());
    }
    if let Some(shaders) = env::var_os(linking::SHADERS) {
        return linking::measure_here(shaders.as_ref());
    }
    let chosen: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let names = PARTS.map(|(name, _)| name);
    let is_known = |it: &String| names.contains(&it.as_str()) || target_named(it).is_some();
    ensure!(
        chosen.iter().all(is_known),
        "the parts are {names:?}, and chips, as in gfx1100-wave32"
    );
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            println!("\n== {name}");
            run()?;
        }
    }
    for (name, target) in chosen.iter().filter_map(|name| Some((name, target_named(name)?))) {
        println!("\n== {name}");
        code::run(target)?;
    }
    Ok(())
}

fn target_named(name: &str) -> Option<Target> {
    match name.strip_suffix("-wave32") {
        Some(chip) => Target::by_name(chip)?.with_wave_size(32),
        None => Target::by_name(name),
    }
}

/// A program on RADV, for a pretended chip.
fn on_radv(target: &Target, program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(shared("peers/on-radv").context("no ../shared")?);
    command.arg(target.name).arg(program);
    if target.wave_size == 32 {
        // Only a compute shader can ask for its size.
        command.env("RADV_PERFTEST", "gewave32,pswave32");
    }
    Ok(command)
}

/// With the same loader and C library as RADV. Debian 12's loader takes 0.3 ms more for each device.
fn on_vermilion(target: &Target, program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(shared("in-debian").context("no ../shared")?);
    command.arg("trixie").arg(program).env("NODEVICE_SELECT", "1");
    command.envs(Driver::Vermilion.variables_for(target, "").context("the driver is not built")?);
    Ok(command)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn table_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// An entry point of the corpus.
struct Shader {
    spirv: Vec<u8>,
    entry: EntryPoint,
}

impl Shader {
    /// Those that ACO compiles too, the largest module first.
    fn all() -> Result<Vec<Self>> {
        let mut shaders = Vec::new();
        for module in corpus::modules().context("no ../shared")?.iter().filter(|it| it.aco_compiles)
        {
            let spirv = std::fs::read(&module.path)?;
            let entries = Source::new(&spirv).entry_points()?.into_iter();
            shaders.extend(entries.map(|entry| Self { spirv: spirv.clone(), entry }));
        }
        shaders.sort_by_key(|shader| std::cmp::Reverse(shader.spirv.len()));
        Ok(shaders)
    }

    fn compile(&self) -> Result<Vec<u32>> {
        let mut source = Source::new(&self.spirv);
        (source.entry, source.stage) = (Some(self.entry.name.as_str()), self.entry.stage);
        Ok(spirv_compile::compile(&source, &Options::default())?.code)
    }
}
