//! Runs any SPIR-V modules on the simulator, against the interpreter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use vermilion_tests::chip::Chip;
use vermilion_tests::execution::{self, Settings};

/// Compares the simulator with the interpreter on every entry point, with inputs made from a seed.
#[derive(Parser)]
struct Arguments {
    /// Modules, and folders to search for *.spv.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    chip: Chip,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A way to compile, as switches with commas between. By default "" and "no-opt".
    #[arg(long = "build", value_name = "SWITCHES")]
    builds: Vec<String>,
    /// Print a row for each shader: runs, scalars compared and in doubt, operations reached and
    /// in all, and the interpreter's work.
    #[arg(long)]
    table: bool,
    /// Print what comes of each set of inputs.
    #[arg(long)]
    verbose: bool,
}

fn collect(path: &Path, modules: &mut Vec<(String, Vec<u8>)>) -> Result<()> {
    let context = || format!("reading {}", path.display());
    if !path.is_dir() {
        modules.push((path.display().to_string(), fs::read(path).with_context(context)?));
        return Ok(());
    }
    for entry in fs::read_dir(path).with_context(context)? {
        let inner = entry.with_context(context)?.path();
        if inner.is_dir() || inner.extension().is_some_and(|extension| extension == "spv") {
            collect(&inner, modules)?;
        }
    }
    Ok(())
}

fn main() -> Result<ExitCode> {
    let Arguments { chip, paths, seed, builds, table, verbose } = Arguments::parse();
    for switch in builds.iter().flat_map(|build| build.split(',')).filter(|it| !it.is_empty()) {
        ensure!(spirv_compile::Debug::NAMES.contains(&switch), "there is no switch {switch}");
    }
    let mut modules = Vec::new();
    paths.iter().try_for_each(|path| collect(path, &mut modules))?;
    modules.sort();
    let mut settings = Settings { target: chip.target()?, seed, verbose, ..Settings::default() };
    if !builds.is_empty() {
        settings.builds = builds;
    }
    let report = execution::check(&modules, &settings);
    for it in report.findings.iter().filter(|_| table) {
        let counts = [it.runs, it.compared, it.in_doubt, it.reached, it.instructions];
        println!("{}\t{}\t{}", it.name, counts.map(|it| it.to_string()).join("\t"), it.cost);
    }
    println!("{report}");
    Ok(if report.failures() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
