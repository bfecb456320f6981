//! A profile that `VERMILION_PROFILE` recorded: its files, and the work that its counts stand for.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};

use amdgpu::Target;
use amdgpu::isa::{Data, Format, Inst, OpcodeFlags};
use amdgpu::timing;
use anyhow::{Result, ensure};
use spirv_compile::findings::{Findings, Place};
use spirv_compile::profile::{self, Count, Recorded};

use crate::{files, messages, words};

const MOST_DEAR_LINES: usize = 5;

/// The shaders that ran, by their ids. Several runs add up.
#[derive(Default)]
pub struct Profile(BTreeMap<u64, Profiled>);

pub struct Profiled {
    pub path: PathBuf,
    counts: Vec<Count>,
}

impl Profile {
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let (shaders, is_whole) = profile::read_counts(&files::read_of_profile(path)?)?;
        ensure!(!shaders.is_empty(), "it has no shader's counts");
        if !is_whole {
            messages::warn(path, "it ends within a shader's counts, which are left out");
        }
        for (id, counts) in shaders {
            let path = path.with_file_name(profile::shader_file(id));
            let new = || Profiled { path, counts: vec![[0; 2]; counts.len()] };
            let sums = &mut self.0.entry(id).or_insert_with(new).counts;
            ensure!(sums.len() == counts.len(), "it is damaged: a shader has two lengths");
            for (sum, count) in sums.as_flattened_mut().iter_mut().zip(counts.as_flattened()) {
                *sum = sum.saturating_add(*count);
            }
        }
        Ok(())
    }

    pub fn into_shaders(self) -> impl Iterator<Item = Profiled> {
        self.0.into_values()
    }
}

impl Profiled {
    /// With the work of each instruction.
    pub fn read(&self) -> Result<(Findings, Vec<Work>)> {
        let mut findings = Recorded::read(&files::read_of_profile(&self.path)?)?;
        ensure!(findings.listing.len() == self.counts.len(), "its counts are of other code");
        if findings.entry.is_empty() {
            let is_last = findings.stage == spirv_compile::Stage::Fragment;
            findings.symbol = if is_last { "epilog" } else { "prolog" }.into();
            findings.entry = format!("({})", findings.symbol);
        }
        let counted = findings.listing.iter().zip(&self.counts);
        let work =
            counted.map(|(it, &count)| Work::of(&it.inst, count, &findings.target)).collect();
        Ok((findings, work))
    }
}

/// What some instructions did, over all the waves that ran them.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub instructions: f64,
    /// By the model, without stalls.
    pub cycles: f64,
    /// What loads, stores and atomics moved between registers and memory other than LDS.
    pub bytes: f64,
    /// Of vector instructions: the lanes that were active, and those that there were.
    active_lanes: f64,
    lanes: f64,
}

impl Work {
    fn of(inst: &Inst, count: Count, target: &Target) -> Self {
        let [runs, active] = count.map(|count| count as f64);
        let is_scalar = inst.opcode.format().is_scalar();
        Self {
            instructions: runs,
            cycles: runs * f64::from(timing::busy_cycles(inst.opcode, target)),
            bytes: bytes_moved(inst) as f64 * if is_scalar { runs } else { active },
            active_lanes: if is_scalar { 0.0 } else { active },
            lanes: if is_scalar { 0.0 } else { runs * f64::from(target.wave_size) },
        }
    }

    /// `None` if no vector instruction ran.
    pub fn lane_use(&self) -> Option<f64> {
        (self.lanes > 0.0).then(|| self.active_lanes / self.lanes)
    }

    pub fn share_of(&self, all_cycles: f64) -> f64 {
        self.cycles / all_cycles.max(1.0)
    }
}

/// For a lane, or by a scalar instruction for the wave.
fn bytes_moved(inst: &Inst) -> usize {
    let (opcode, format) = (inst.opcode, inst.opcode.format());
    let accesses =
        OpcodeFlags::LOAD | OpcodeFlags::STORE | OpcodeFlags::ATOMIC | OpcodeFlags::SAMPLER;
    let stored = if format == Format::Smem || format.is_flat_like() { 2 } else { 3 };
    match opcode.info().data {
        _ if !opcode.has(accesses) || !(format.is_vmem() || format == Format::Smem) => 0,
        Data::U8 | Data::I8 => 1,
        Data::U16 | Data::I16 => 2,
        _ => 4 * inst.defs[0].registers().len().max(inst.srcs[stored].registers().len()),
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.cycles += other.cycles;
        self.bytes += other.bytes;
        self.active_lanes += other.active_lanes;
        self.lanes += other.lanes;
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|work| sum += work);
        sum
    }
}

/// What one shader did.
pub struct Executed {
    pub waves: f64,
    pub work: Work,
    /// Of the cycles of all the shaders, once those are known.
    pub share: f64,
    /// The lines with the most cycles, each quoted.
    pub dearest: Vec<(String, Work)>,
}

impl Executed {
    pub fn new(findings: &Findings, work: &[Work]) -> Self {
        let (quotes, mut lines) = (findings.quotes(), BTreeMap::<Place, Work>::new());
        for (index, &work) in work.iter().enumerate().filter(|(_, work)| work.cycles > 0.0) {
            if let Some(place) = quotes.place_of(index) {
                *lines.entry(place).or_default() += work;
            }
        }
        let quoted = |(place, work)| (words::quoted_place(&quotes, place), work);
        Self {
            waves: work[0].instructions,
            work: work.iter().copied().sum(),
            share: 0.0,
            dearest: dearest(lines).map(quoted).collect(),
        }
    }
}

/// The few that took the most cycles, in that order.
pub fn dearest<T>(all: impl IntoIterator<Item = (T, Work)>) -> impl Iterator<Item = (T, Work)> {
    let mut all = Vec::from_iter(all.into_iter().filter(|(_, work)| work.cycles > 0.0));
    all.sort_by(|a, b| b.1.cycles.total_cmp(&a.1.cycles));
    all.into_iter().take(MOST_DEAR_LINES)
}
