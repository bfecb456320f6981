//! The time that creating a pipeline takes on each driver, by `pipestat --linked`.

use std::fs;

use amdgpu::Target;
use anyhow::{Context, Result};
use vermilion_tests::corpus;
use vermilion_tests::environment::shared;

use crate::{LARGEST, geometric_mean, on_radv, on_vermilion, output_of, table_path};

/// The drivers take turns after this many pipelines, so that other load falls on both.
const TURN: usize = 16;
/// Other load comes in bursts that outlast a turn. So each driver's time is its least in these rounds.
const ROUNDS: usize = 3;
/// In a round it is the least of three compiles, none of which a cache can serve.
pub const ARGUMENTS: [&str; 5] = ["--linked", "--subgroup-size", "64", "--repeat", "3"];

/// The times of one pipeline, in microseconds.
#[derive(Clone, Copy)]
struct Times {
    words: u32,
    aco: f64,
    ours: f64,
    /// Our instructions over ACO's.
    size: f64,
}

pub fn run() -> Result<()> {
    let listed = listed()?;
    let modules = corpus::modules().context("no ../shared")?;
    let compute = modules.iter().filter(|it| it.aco_compiles && it.is_compute);
    let compute = Vec::from_iter(compute.map(|it| format!("shaders/{}", it.name)));
    let graphics = measure("graphics", &Target::GFX900, &listed)?;
    let compute = measure("compute", &Target::GFX900, &compute)?;
    let mut largest = [&graphics[..], &compute].concat();
    largest.sort_by_key(|times| std::cmp::Reverse(times.words));
    largest.truncate(LARGEST);

    report_header();
    report("graphics", &graphics);
    report("compute", &compute);
    report("largest", &largest);
    Ok(())
}

/// Those with a tessellation or a geometry shader, on a chip of each generation that runs them.
pub fn run_stages() -> Result<()> {
    let mut pipelines = listed()?;
    pipelines.retain(|line| line.contains(".geom.") || line.contains(".tesc."));
    report_header();
    for target in [Target::GFX900, Target::GFX1030, Target::GFX1100, Target::GFX1201] {
        report(target.name, &measure(&format!("stages-{}", target.name), &target, &pipelines)?);
    }
    Ok(())
}

/// Those with a mesh shader, and those with a ray query.
pub fn run_meshes_and_rays() -> Result<()> {
    let (folder, listed) = (shared("corpus").context("no ../shared")?, listed()?);
    let with_extension = |name: &str| {
        let asks = |module: &str| {
            let bytes = fs::read(folder.join(module)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).contains(name)
        };
        Vec::from_iter(listed.iter().filter(|line| line.split('+').any(asks)).cloned())
    };
    for (kind, extension) in [("meshes", "SPV_EXT_mesh_shader"), ("queries", "SPV_KHR_ray_query")] {
        println!("{kind}");
        report_header();
        for target in [Target::GFX1030, Target::GFX1100, Target::GFX1201] {
            let name = format!("{kind}-{}", target.name);
            report(target.name, &measure(&name, &target, &with_extension(extension))?);
        }
    }
    Ok(())
}

fn listed() -> Result<Vec<String>> {
    let text = fs::read_to_string(shared("corpus/pipelines.txt").context("no ../shared")?)?;
    Ok(text.lines().map(String::from).collect())
}

/// Those that both drivers take.
fn measure(kind: &str, target: &Target, pipelines: &[String]) -> Result<Vec<Times>> {
    let mut least = round(kind, target, pipelines)?;
    for _ in 1..ROUNDS {
        for (least, times) in least.iter_mut().zip(round(kind, target, pipelines)?) {
            (least.aco, least.ours) = (least.aco.min(times.aco), least.ours.min(times.ours));
        }
    }
    Ok(least)
}

fn round(kind: &str, target: &Target, pipelines: &[String]) -> Result<Vec<Times>> {
    let folder = shared("corpus").context("no ../shared")?;
    let mut tables = [String::new(), String::new()];
    for turn in pipelines.chunks(TURN) {
        let drivers = [on_radv(target, "pipestat")?, on_vermilion(target, "pipestat")?];
        for (mut pipestat, table) in drivers.into_iter().zip(&mut tables) {
            let text = output_of(pipestat.current_dir(&folder).args(ARGUMENTS).args(turn))?;
            let has_header = !table.is_empty();
            table.extend(text.split_inclusive('\n').skip(has_header.into()));
        }
    }
    let [aco, ours] = &tables;
    fs::write(table_path(&format!("aco-{kind}.tsv")), aco)?;
    fs::write(table_path(&format!("vermilion-{kind}.tsv")), ours)?;
    Ok(aco.lines().zip(ours.lines()).filter_map(times_in).collect())
}

fn times_in((aco, ours): (&str, &str)) -> Option<Times> {
    let [aco, ours] = [aco, ours].map(|row| Vec::from_iter(row.split('\t')));
    let (&[file, stage, "ok", words, aco, theirs, ..], &[same, _, "ok", _, ours, size, ..]) =
        (&aco[..], &ours[..])
    else {
        return None;
    };
    assert_eq!(file, same, "the tables have the same rows");
    // A module may hold other stages beside its compute shader.
    if stage != "comp" && !file.contains('+') {
        return None;
    }
    // Whole microseconds, cut off.
    let [aco, ours] = [aco.parse().ok()?, ours.parse().ok()?].map(|time: f64| time + 0.5);
    let size = size.parse::<f64>().ok()? / theirs.parse::<f64>().ok()?;
    Some(Times { words: words.parse().ok()?, aco, ours, size })
}

fn report_header() {
    println!(
        "{:<10}{:>10}{:>10}{:>10}{:>15}{:>15}{:>15}",
        "", "pipelines", "ACO µs", "our µs", "times as fast", "nine in ten", "instructions"
    );
}

fn report(name: &str, group: &[Times]) {
    let aco = geometric_mean(group.iter().map(|times| times.aco));
    let ours = geometric_mean(group.iter().map(|times| times.ours));
    let mut ratios = Vec::from_iter(group.iter().map(|times| times.aco / times.ours));
    ratios.sort_by(f64::total_cmp);
    let (count, decile) = (group.len(), ratios[ratios.len() / 10]);
    let (speed, size) = (aco / ours, geometric_mean(group.iter().map(|times| times.size)));
    println!("{name:<10}{count:>10}{aco:>10.0}{ours:>10.0}{speed:>15.2}{decile:>15.2}{size:>15.3}");
}
