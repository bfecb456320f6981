//! Runs generated programs until one shows a fault, and shrinks that one.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use vermilion_tests::chip::Chip;
use vermilion_tests::generator::{Case, Judge, Party, Pipeline, emit};
use vermilion_tests::vulkan::Driver;

/// Compares the interpreter, the simulator and lavapipe on generated programs.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    chip: Chip,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many programs to run.
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Generate vertex and fragment pairs, not compute shaders.
    #[arg(long)]
    graphics: bool,
    /// Generate pipelines with tessellation or geometry shaders.
    #[arg(long, conflicts_with = "graphics")]
    primitives: bool,
    /// Run every Nth program on lavapipe too, or none for 0.
    #[arg(long, value_name = "N", default_value_t = 0)]
    lavapipe: u64,
    /// Leave out our driver.
    #[arg(long)]
    no_simulator: bool,
    /// In place of ours, use the driver that the environment names, such as RADV over the shim.
    #[arg(long)]
    other_driver: bool,
    /// Stop after this many failures.
    #[arg(long, default_value_t = 1)]
    failures: u32,
    /// Keep a failing program whole.
    #[arg(long)]
    no_shrinking: bool,
    /// Where failing programs go, as SEED.STAGE.spv.
    #[arg(long, default_value = "target/hunt")]
    output: PathBuf,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let pipeline = match (arguments.graphics, arguments.primitives) {
        (true, _) => Pipeline::Graphics,
        (_, true) => Pipeline::Primitives,
        _ => Pipeline::Compute,
    };
    let driver = if arguments.other_driver { Driver::Environment } else { Driver::Vermilion };
    let target = arguments.chip.target()?;
    let (mut judge, mut agreed, mut failures) = (Judge::new(driver, target), 0, 0);
    for seed in arguments.from..arguments.from.saturating_add(arguments.count) {
        let mut parties = Judge::parties(seed, arguments.lavapipe);
        parties.retain(|party| !(arguments.no_simulator && matches!(party, Party::Simulator(_))));
        let mut case = Case::generate(pipeline, seed).with_subgroup_size(target.wave_size);
        let Err(mut disagreement) = judge.check(&case, &parties) else {
            agreed += 1;
            continue;
        };
        if !arguments.no_shrinking {
            (case, disagreement) = judge.reduce(case, disagreement);
        }
        println!("seed {seed}: {disagreement}");
        fs::create_dir_all(&arguments.output)
            .with_context(|| format!("making {}", arguments.output.display()))?;
        for shader in &case.shaders {
            let path = arguments.output.join(format!("{seed}.{}.spv", shader.stage.name()));
            fs::write(&path, bytemuck::cast_slice(&emit(shader)))
                .with_context(|| format!("writing {}", path.display()))?;
        }
        failures += 1;
        if failures >= arguments.failures {
            break;
        }
    }
    println!("{agreed} agreed, {failures} failed");
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
