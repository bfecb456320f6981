//! The code for the corpus, beside ACO's.
//!
//! `SPIRV_COMPILE` names a build of the command to measure in place of this checkout's.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use amdgpu::{Target, timing};
use anyhow::{Context, Result, ensure};
use vermilion_tests::environment::shared;
use vermilion_tests::vulkan::built;
use wait4::Wait4;

use crate::{radv_prefix, table_path};

pub fn run() -> Result<()> {
    let prefix = radv_prefix()?;
    let (corpus, baseline) =
        shared("corpus/shaders").zip(shared("peers/baseline.sh")).context("no ../shared")?;
    let compiler = std::env::var_os("SPIRV_COMPILE")
        .map_or_else(|| built(&["-p", "spirv-compile"], "spirv-compile"), Into::into);
    let [theirs, ours] = ["aco.tsv", "vermilion.tsv"].map(table_path);

    eprintln!("Measuring ACO...");
    let mut aco = Command::new(baseline);
    let listings = tempfile::tempdir()?;
    aco.arg(prefix).args(["aco", "gfx900", "--repeat", "1", "--assembly"]).arg(listings.path());
    let output = aco.output()?;
    ensure!(output.status.success(), "baseline.sh failed");
    fs::write(&theirs, with_our_estimates(&String::from_utf8(output.stdout)?, listings.path())?)?;

    eprintln!("Measuring Vermilion...");
    let mut vermilion = Command::new(&compiler);
    vermilion.args(["--stats", "tsv", "-j", "1"]).arg(corpus).stdout(File::create(&ours)?);
    // It refuses the stages that it lacks, so it complains and fails; the table says which.
    let usage = vermilion.stderr(std::process::Stdio::null()).spawn()?.wait4()?.rusage;

    println!("Old is ACO, and new is Vermilion.");
    let mut compare = Command::new(&compiler);
    compare.arg("compare").args([&theirs, &ours]).args(["--top", "5"]);
    ensure!(compare.status()?.success(), "the tables cannot be compared");
    println!("Peak memory, the whole corpus on one thread: {:.1} MB", usage.maxrss as f64 / 1e6);
    Ok(())
}

/// ACO's table, with latency and inverse throughput from the model that judges our code.
fn with_our_estimates(table: &str, listings: &Path) -> Result<String> {
    let mut rows: Vec<Vec<String>> =
        table.lines().map(|line| line.split('\t').map(String::from).collect()).collect();
    let column = |name| rows[0].iter().position(|cell| cell == name).context("a column is missing");
    let (file, stage, status) = (column("file")?, column("stage")?, column("status")?);
    let (waves, latency, throughput) =
        (column("waves_per_simd")?, column("latency")?, column("inverse_throughput")?);
    for row in rows.iter_mut().filter(|row| row[status] == "ok") {
        let name = format!("{}.{}.s", row[file].replace('/', "_"), row[stage]);
        let words = encodings(&fs::read_to_string(listings.join(name))?);
        let estimate = timing::estimate(&words, &Target::GFX900, row[waves].parse()?)?;
        row[latency] = estimate.latency.to_string();
        row[throughput] = estimate.inverse_throughput.to_string();
    }
    Ok(rows.iter().map(|row| row.join("\t") + "\n").collect())
}

/// The words in the comments of ACO's listing, which abbreviates runs of one instruction.
fn encodings(listing: &str) -> Vec<u32> {
    let (mut words, mut last) = (Vec::new(), Vec::new());
    for line in listing.lines() {
        if let Some((_, comment)) = line.split_once(" ; ") {
            last =
                comment.split(' ').filter_map(|word| u32::from_str_radix(word, 16).ok()).collect();
            words.extend(&last);
        } else if let Some(count) = line.trim().strip_prefix("(then repeated ") {
            words.extend(last.repeat(count.trim_end_matches(" times)").parse().unwrap_or(0)));
        }
    }
    words
}
