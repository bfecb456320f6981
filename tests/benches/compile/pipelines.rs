//! The time that creating a pipeline takes on each driver, by `pipestat --linked`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use amdgpu::Target;
use anyhow::{Context, Result, ensure};
use vermilion_tests::corpus;
use vermilion_tests::environment::shared;
use vermilion_tests::vulkan::Driver;

use crate::{LARGEST, pipestat_on_radv, table_path};

/// The drivers take turns after this many modules, so that other load falls on both.
const TURN: usize = 24;
/// The time is the least of three compiles, none of which a cache can serve.
const ARGUMENTS: [&str; 5] = ["--linked", "--subgroup-size", "64", "--repeat", "3"];

struct Pair {
    stage: String,
    words: u32,
    /// ACO's, and ours.
    microseconds: [f64; 2],
}

pub fn run() -> Result<()> {
    let folder = shared("corpus/shaders").context("no ../shared")?;
    let ours = Driver::Vermilion.variables("").context("the driver is not built")?;
    let modules = corpus::modules().context("no ../shared")?;
    let names: Vec<_> = modules.iter().filter(|it| it.aco_compiles).map(|it| &it.name).collect();

    let mut tables = [String::new(), String::new()];
    for turn in names.chunks(TURN) {
        let (aco, mut vermilion) = (pipestat_on_radv(&Target::GFX900)?, Command::new("pipestat"));
        vermilion.envs(ours.clone());
        for (mut pipestat, table) in [aco, vermilion].into_iter().zip(&mut tables) {
            let output = pipestat.current_dir(&folder).args(ARGUMENTS).args(turn).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let (text, has_header) = (String::from_utf8(output.stdout)?, !table.is_empty());
            table.extend(text.split_inclusive('\n').skip(has_header.into()));
        }
    }
    fs::write(table_path("aco-pipelines.tsv"), &tables[0])?;
    fs::write(table_path("vermilion-pipelines.tsv"), &tables[1])?;
    report(&pairs(&tables[0], &tables[1]));
    Ok(())
}

/// The entry points that both compiled, the largest module first.
fn pairs(aco: &str, ours: &str) -> Vec<Pair> {
    let pair = |(aco, ours): (&str, &str)| {
        let [aco, ours] = [aco, ours].map(|row| Vec::from_iter(row.split('\t')));
        let (&[file, stage, "ok", words, theirs, ..], &[same, _, "ok", _, time, ..]) =
            (&aco[..], &ours[..])
        else {
            return None;
        };
        assert_eq!(file, same, "the tables have the same rows");
        // Whole microseconds, cut off.
        let microseconds = [theirs.parse().ok()?, time.parse().ok()?].map(|time: f64| time + 0.5);
        Some(Pair { stage: stage.into(), words: words.parse().ok()?, microseconds })
    };
    let mut pairs: Vec<_> = aco.lines().zip(ours.lines()).filter_map(pair).collect();
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.words));
    pairs
}

fn report(pairs: &[Pair]) {
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    pairs.iter().for_each(|pair| stages.entry(&*pair.stage).or_default().push(pair));
    let whole =
        [("all", pairs.iter().collect()), ("largest", pairs.iter().take(LARGEST).collect())];
    println!(
        "Geometric means:\n{:<10}{:>8}{:>12}{:>12}{:>15}",
        "", "shaders", "ACO µs", "our µs", "times as fast"
    );
    for (name, group) in whole.into_iter().chain(stages) {
        let [aco, ours] = [0, 1].map(|side| {
            let logarithms = group.iter().map(|pair| pair.microseconds[side].ln());
            (logarithms.sum::<f64>() / group.len() as f64).exp()
        });
        println!("{name:<10}{:>8}{aco:>12.0}{ours:>12.0}{:>15.2}", group.len(), aco / ours);
    }
}
