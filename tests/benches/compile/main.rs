//! The compiler's speed and code, beside ACO's in the same run.
//!
//! `RADV_PREFIX=PREFIX cargo bench --bench compile -- [PART...]`. Without a part, all are run.
//! `pipelines`, `code` and the other targets need the RADV that `../shared/peers/get-radv.sh PREFIX` unpacks, and that
//! folder's `pipestat` on `PATH`. They leave their tables in `target/tmp`.

mod code;
mod passes;
mod pipelines;
mod size;
mod threads;

use std::env;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirv_compile::{EntryPoint, Options, Source, Target};
use vermilion_tests::corpus;

type Part = fn() -> Result<()>;

const PARTS: [(&str, Part); 8] = [
    ("pipelines", pipelines::run),
    ("code", || code::run(Target::GFX900)),
    ("gfx803", || code::run(Target::GFX803)),
    ("gfx1030", || code::run(Target::GFX1030)),
    ("gfx1030-wave32", || code::run(Target::GFX1030_WAVE32)),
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
    let chosen: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let names = PARTS.map(|(name, _)| name);
    ensure!(chosen.iter().all(|it| names.contains(&it.as_str())), "the parts are {names:?}");
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            println!("\n== {name}");
            run()?;
        }
    }
    Ok(())
}

/// It runs on a pretended chip, whose first alias is RADV's name for it.
fn pipestat_on_radv(target: &Target) -> Result<Command> {
    let prefix =
        env::var_os("RADV_PREFIX").context("set RADV_PREFIX to where get-radv.sh put RADV")?;
    let mut command = Command::new("sh");
    // NGG culling would put a second program into each vertex shader.
    command.args(["-c", r#". "$0/env.sh" && RADV_DEBUG=nonggc exec pipestat "$@""#]).arg(prefix);
    command.env("AMDGPU_GPU_ID", target.aliases[0]);
    if target.wave_size == 32 {
        // Only a compute shader can ask for its size.
        command.env("RADV_PERFTEST", "gewave32,pswave32");
    }
    Ok(command)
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
