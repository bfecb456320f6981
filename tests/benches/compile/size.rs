//! How time and memory grow with the size of a shader.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use rustix::time::{ClockId, clock_gettime};
use spirv_compile::{Options, Source, Target};
use vermilion_tests::large::SHAPES;

use crate::pipelines::ARGUMENTS;
use crate::{geometric_mean, on_vermilion, output_of, table_path};

/// Set for a copy of this program that compiles one module, so that each starts with a fresh heap.
pub const MODULE: &str = "VERMILION_MEASURED_MODULE";

const WORDS: [usize; 2] = [100_000, 1_000_000];
/// Each figure is the median of these.
const ROUNDS: usize = 9;

pub fn run() -> Result<()> {
    println!("At a million words, and as a multiple of 100,000:");
    println!("{:<26}{:>8}{:>8}{:>8}{:>8}{:>8}", "", "ms", "MB", "time", "memory", "driver");
    let mut rows = Vec::new();
    for shape in &SHAPES {
        let paths = WORDS.map(|words| table_path(&format!("size-{words}.spv")));
        for (path, words) in paths.iter().zip(WORDS) {
            let module = shape.module(words).context("glslangValidator is missing")?;
            fs::write(path, bytemuck::cast_slice(&module))?;
        }
        let mut rounds: Vec<_> = (0..ROUNDS).map(|_| round(&paths)).collect::<Result<_>>()?;
        let medians: Row = std::array::from_fn(|column| {
            rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
            rounds[ROUNDS / 2][column]
        });
        print_row(shape.name, medians);
        rows.push(medians);
    }
    let mean = |column: usize| geometric_mean(rows.iter().map(|row| row[column]));
    print_row("geometric mean", std::array::from_fn(mean));
    Ok(())
}

/// The first four are the library's, in a fresh process. The last is the driver's time.
type Row = [f64; 5];

fn print_row(name: &str, [ms, mb, time, memory, driver]: Row) {
    println!("{name:<26}{ms:>8.0}{mb:>8.0}{time:>8.1}{memory:>8.1}{driver:>8.1}");
}

/// The large module is compiled once amid ten compiles of the small one, so
/// that both are timed for as long, and meet the same disturbances.
fn round([small, large]: &[PathBuf; 2]) -> Result<Row> {
    const SMALL_RUNS: usize = WORDS[1] / WORDS[0];
    let mut modules = vec![small; SMALL_RUNS];
    modules.insert(SMALL_RUNS / 2, large);
    let mut runs: Vec<_> = modules.into_iter().map(|it| measure(it)).collect::<Result<_>>()?;
    let (time, memory) = runs.remove(SMALL_RUNS / 2);
    let mean =
        |figure: fn(&(f64, f64)) -> f64| runs.iter().map(figure).sum::<f64>() / SMALL_RUNS as f64;
    let in_driver = time_in_driver(large)? / time_in_driver(small)?;
    Ok([time * 1e3, memory / 1e3, time / mean(|run| run.0), memory / mean(|run| run.1), in_driver])
}

fn time_in_driver(module: &Path) -> Result<f64> {
    let table = output_of(on_vermilion(&Target::GFX900, "pipestat")?.args(ARGUMENTS).arg(module))?;
    let time = table.lines().nth(1).and_then(|row| row.split('\t').nth(4));
    time.and_then(|it| it.parse().ok()).with_context(|| format!("no time in {table}"))
}

/// Seconds and kilobytes.
fn measure(module: &Path) -> Result<(f64, f64)> {
    let figures = output_of(Command::new(env::current_exe()?).env(MODULE, module))?;
    let (time, memory) = figures.trim().split_once(' ').context("a figure is missing")?;
    Ok((time.parse()?, memory.parse()?))
}

/// Prints the CPU time of a compile, and how far it raises the peak of resident memory.
pub fn measure_here(module: &Path) -> Result<()> {
    let spirv = fs::read(module)?;
    let (memory, start) = (peak_kilobytes()?, cpu_time()?);
    spirv_compile::compile(&Source::new(&spirv), &Options::default())?;
    println!("{} {}", (cpu_time()? - start).as_secs_f64(), peak_kilobytes()? - memory);
    Ok(())
}

fn cpu_time() -> Result<Duration> {
    Ok(clock_gettime(ClockId::ProcessCPUTime).try_into()?)
}

fn peak_kilobytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the kernel gives no peak")?.trim().parse()?)
}
