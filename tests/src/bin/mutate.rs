//! Compiles mutants of the corpus, of which each must give code or a refusal.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use clap::Parser;
use vermilion_tests::mutants::Mutants;
use vermilion_tests::mutation::{Outcome, try_module};

const PATIENCE: Duration = Duration::from_secs(30);

/// Compiles mutated modules of ../shared/corpus, on all kinds of chip, with the validators on.
#[derive(Parser)]
struct Arguments {
    /// Compile these modules as they are, such as earlier finds, in place of mutants.
    #[arg(conflicts_with_all = ["from", "count"])]
    files: Vec<PathBuf>,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many mutants to compile.
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// Where finds go, as SEED.spv. After a signal or a hang, the cause is in last.spv.
    #[arg(long, default_value = "target/mutate")]
    output: PathBuf,
}

fn main() -> Result<ExitCode> {
    let Arguments { files, from, count, output } = Arguments::parse();
    let mut trials = Trials::start();
    for file in &files {
        let module = fs::read(file).with_context(|| format!("reading {}", file.display()))?;
        trials.run(&file.display().to_string(), module)?;
    }
    if files.is_empty() {
        let mutants = Mutants::of_corpus().context("there is no corpus")?;
        fs::create_dir_all(&output).with_context(|| format!("making {}", output.display()))?;
        let last = output.join("last.spv");
        for seed in from..from.saturating_add(count) {
            let (original, mutant) = mutants.get(seed);
            fs::write(&last, &mutant).with_context(|| format!("writing {}", last.display()))?;
            if trials.run(&format!("seed {seed}, from {original}"), mutant)? {
                fs::remove_file(&last)?;
            } else {
                fs::rename(&last, output.join(format!("{seed}.spv")))?;
            }
        }
    }
    trials.tally.iter().for_each(|(outcome, count)| println!("{count:8} {outcome}"));
    println!("{:8} faults; the slowest took {:.2?}", trials.faults, trials.slowest);
    Ok(if trials.faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Compiles on another thread, so that a hang is noticed.
struct Trials {
    modules: mpsc::Sender<Vec<u8>>,
    outcomes: mpsc::Receiver<thread::Result<Outcome>>,
    tally: BTreeMap<String, u64>,
    faults: u64,
    slowest: Duration,
}

impl Trials {
    fn start() -> Self {
        let ((modules, waiting), (done, outcomes)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        let attempt = |module: Vec<u8>| std::panic::catch_unwind(|| try_module(&module));
        thread::spawn(move || waiting.iter().try_for_each(|it| done.send(attempt(it))));
        Self { modules, outcomes, tally: BTreeMap::new(), faults: 0, slowest: Duration::ZERO }
    }

    /// Says whether the compiler did as it should.
    fn run(&mut self, name: &str, module: Vec<u8>) -> Result<bool> {
        let start = Instant::now();
        self.modules.send(module)?;
        let Ok(outcome) = self.outcomes.recv_timeout(PATIENCE) else {
            bail!("{name}: no result after {PATIENCE:?}");
        };
        self.slowest = self.slowest.max(start.elapsed());
        let verdict = match outcome {
            Ok(Outcome::Compiled) => Ok("compiled".to_owned()),
            Ok(Outcome::Refused(error)) => Ok(format!("refused as {:?}", error.kind())),
            Ok(Outcome::InternalError(error)) => Err(error.to_string()),
            Err(_) => Err("the compiler panicked".to_owned()),
        };
        match &verdict {
            Ok(outcome) => *self.tally.entry(outcome.clone()).or_default() += 1,
            Err(fault) => {
                eprintln!("{name}: {fault:.300}");
                self.faults += 1;
            }
        }
        Ok(verdict.is_ok())
    }
}
