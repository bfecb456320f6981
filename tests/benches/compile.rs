//! Compile time and code over the corpus, beside ACO in the same run.
//!
//! `RADV_PREFIX=PREFIX cargo bench --bench compile`, where `../shared/peers/get-radv.sh PREFIX` has
//! unpacked RADV and that folder's `pipestat` is on `PATH`. The tables are left in `target/tmp`.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use vermilion_tests::environment::shared;
use vermilion_tests::vulkan::built;
use wait4::Wait4;

/// Both sides report the least of this many cold compiles.
const ROUNDS: &str = "3";

fn main() -> Result<()> {
    let prefix =
        std::env::var_os("RADV_PREFIX").context("set RADV_PREFIX to where get-radv.sh put RADV")?;
    let (corpus, baseline) =
        shared("corpus/shaders").zip(shared("peers/baseline.sh")).context("no ../shared")?;
    let compiler = built(&["-p", "spirv-compile"], "spirv-compile");
    let [theirs, ours] =
        ["aco.tsv", "vermilion.tsv"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));

    eprintln!("Measuring ACO...");
    let mut aco = Command::new(baseline);
    aco.arg(prefix).args(["aco", "gfx900", "--repeat", ROUNDS]).stdout(File::create(&theirs)?);
    ensure!(aco.status()?.success(), "baseline.sh failed");

    eprintln!("Measuring Vermilion...");
    let mut vermilion = Command::new(&compiler);
    vermilion
        .args(["--stats", "tsv", "-j", "1", "--repeat", ROUNDS])
        .arg(corpus)
        .stdout(File::create(&ours)?);
    // It refuses the stages that it lacks, so it complains and fails; the table says which.
    let usage = vermilion.stderr(std::process::Stdio::null()).spawn()?.wait4()?.rusage;

    println!("Old is ACO, and new is Vermilion.");
    for column in ["instructions", "time_us"] {
        let mut compare = Command::new(&compiler);
        compare.arg("compare").args([&theirs, &ours]).args(["--by", column, "--top", "5"]);
        ensure!(compare.status()?.success(), "the tables cannot be compared");
        println!();
    }
    println!("Peak memory, the whole corpus on one thread: {:.1} MB", usage.maxrss as f64 / 1e6);
    Ok(())
}
