//! Where the compiler's time goes, from what it logs.

use std::sync::Mutex;

use anyhow::{Result, anyhow};
use log::{LevelFilter, Log, Metadata, Record};

use crate::{LARGEST, Shader};

/// A shader's time is that of the fastest of these.
const ROUNDS: usize = 3;

/// Each pass that has run, with its microseconds.
type Times = Vec<(String, f64)>;

struct Recorder(Mutex<Times>);

static RECORDER: Recorder = Recorder(Mutex::new(Vec::new()));

impl Log for Recorder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == nir::TIME_TARGET
    }

    fn log(&self, record: &Record) {
        let line = record.args().to_string();
        if let Some((pass, time)) = line.strip_suffix(" µs").and_then(|it| it.split_once(": ")) {
            self.0.lock().unwrap().push((pass.into(), time.parse().unwrap()));
        }
    }

    fn flush(&self) {}
}

pub fn run() -> Result<()> {
    log::set_logger(&RECORDER).map_err(|error| anyhow!("{error}"))?;
    log::set_max_level(LevelFilter::Debug);
    let shaders: Vec<Times> = Shader::all()?.iter().map(fastest).collect::<Result<_>>()?;
    log::set_max_level(LevelFilter::Off);

    let mut passes = Vec::new();
    for (pass, _) in shaders.iter().flatten() {
        if !passes.contains(&pass) {
            passes.push(pass);
        }
    }
    println!("The mean share of a shader's time:\n{:<18}{:>8}{:>10}", "", "all", "largest");
    for pass in passes {
        let [all, largest] = [&shaders[..], &shaders[..LARGEST]].map(|group| {
            let share =
                |times: &Times| total(times.iter().filter(|it| it.0 == *pass)) / total(times);
            100.0 * group.iter().map(share).sum::<f64>() / group.len() as f64
        });
        println!("{pass:<18}{all:>7.1}%{largest:>9.1}%");
    }
    Ok(())
}

fn fastest(shader: &Shader) -> Result<Times> {
    let round = |_| shader.compile().map(|_| std::mem::take(&mut *RECORDER.0.lock().unwrap()));
    let mut rounds: Vec<Times> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    rounds.sort_by(|a, b| total(a).total_cmp(&total(b)));
    Ok(rounds.swap_remove(0))
}

fn total<'a>(times: impl IntoIterator<Item = &'a (String, f64)>) -> f64 {
    times.into_iter().map(|(_, time)| time).sum()
}
