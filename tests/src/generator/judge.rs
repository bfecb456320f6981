//! Compares the ways to run a case. The interpreter on the front end's output is the reference.

use std::collections::HashMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use amdgpu::Target;
use anyhow::{Result, anyhow};

use super::run::{Input, Outcome};
use super::{Case, emit, shrink};
use crate::vulkan::{Driver, Gpu, Options};

/// The settings of `VERMILION_DEBUG` that cases take in turn.
pub const SWITCHES: [&str; 8] = [
    "strict",
    "strict,validate",
    "strict,validate,force-spills",
    "strict",
    "strict,no-opt",
    "strict",
    "strict,no-scheduling,no-combining",
    "strict,no-opt,force-spills",
];

/// One of the ways to run a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Party {
    /// The interpreter, before the passes.
    Reference,
    /// The interpreter, after them.
    Passes,
    /// Our driver, with these words in `VERMILION_DEBUG`.
    Simulator(&'static str),
    Lavapipe,
}

#[derive(Clone, Debug)]
pub struct Disagreement {
    pub party: Party,
    /// The party gave no result at all.
    pub is_error: bool,
    pub detail: String,
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}: {}", self.party, self.detail)
    }
}

/// Keeps the devices that it has opened.
pub struct Judge {
    /// What stands for [`Party::Simulator`].
    driver: Driver,
    target: Target,
    gpus: HashMap<Party, Option<Gpu>>,
}

impl Default for Judge {
    fn default() -> Self {
        Self::new(Driver::Vermilion, Target::GFX900)
    }
}

fn translate(words: &[u32], subgroup_size: u32) -> Result<nir::Shader> {
    let module = spirv_front::Module::from_words(words)?;
    let options = spirv_front::Options { subgroup_size, ..Default::default() };
    let shader = module.translate(&module.entry_points()[0], &options)?.shader;
    nir::validate(&shader)?;
    Ok(shader)
}

fn optimize(shader: &nir::Shader) -> Result<nir::Shader> {
    let mut shader = shader.clone();
    nir::optimize(&mut shader, nir::Options { validate: true, ..Default::default() })?;
    Ok(shader)
}

/// Makes a panic an error like any other, so that it shrinks too.
fn attempt<T>(party: Party, run: impl FnOnce() -> Result<T>) -> Result<T, Disagreement> {
    let result =
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(anyhow!("it panicked")));
    result.map_err(|error| Disagreement { party, is_error: true, detail: format!("{error:#}") })
}

impl Judge {
    pub fn new(driver: Driver, target: Target) -> Self {
        Self { driver, target, gpus: HashMap::new() }
    }

    /// The parties for the case of this seed: our own, and on every `sample`th lavapipe.
    pub fn parties(seed: u64, sample: u64) -> Vec<Party> {
        let switches = SWITCHES[(seed % SWITCHES.len() as u64) as usize];
        let lavapipe = (sample != 0 && seed.is_multiple_of(sample)).then_some(Party::Lavapipe);
        [Party::Passes, Party::Simulator(switches)].into_iter().chain(lavapipe).collect()
    }

    pub fn check(&mut self, case: &Case, parties: &[Party]) -> Result<(), Disagreement> {
        let (input, modules) = (Input::of(case), case.shaders.iter().map(emit).collect::<Vec<_>>());
        let (shaders, expected) = attempt(Party::Reference, || {
            let shaders = modules.iter().map(|words| translate(words, self.target.wave_size));
            let shaders = shaders.collect::<Result<Vec<_>>>()?;
            input.interpret(&shaders).map(|outcome| (shaders, outcome))
        })?;
        for &party in parties {
            let outcome = attempt(party, || match party {
                Party::Reference => Ok(None),
                Party::Passes => input
                    .interpret(&shaders.iter().map(optimize).collect::<Result<Vec<_>>>()?)
                    .map(Some),
                Party::Lavapipe if !case.is_portable() => Ok(None),
                Party::Lavapipe => self.run_on(
                    party,
                    Options { driver: Driver::Lavapipe, ..Options::default() },
                    &input,
                    &modules,
                ),
                Party::Simulator(debug) => self.run_on(
                    party,
                    Options {
                        driver: self.driver,
                        target: self.target,
                        debug,
                        ..Options::default()
                    },
                    &input,
                    &modules,
                ),
            })?;
            if let Some(detail) = outcome.and_then(|outcome| outcome.difference(&expected)) {
                return Err(Disagreement { party, is_error: false, detail });
            }
        }
        Ok(())
    }

    /// Gives nothing if the driver is not installed.
    fn run_on(
        &mut self,
        party: Party,
        options: Options,
        input: &Input,
        modules: &[Vec<u32>],
    ) -> Result<Option<Outcome>> {
        let gpu = self.gpus.entry(party).or_insert_with(|| Gpu::open_with(options));
        let outcome = gpu.as_ref().map(|gpu| input.run(gpu, modules)).transpose();
        if outcome.is_err() {
            // The device may be lost.
            self.gpus.remove(&party);
        }
        outcome
    }

    /// The smallest case found on which the same party disagrees in the same way.
    pub fn reduce(&mut self, case: Case, mut disagreement: Disagreement) -> (Case, Disagreement) {
        let Disagreement { party, is_error, .. } = disagreement;
        let case = shrink(case, |smaller| match self.check(smaller, &[party]) {
            Err(found) if (found.party, found.is_error) == (party, is_error) => {
                disagreement = found;
                true
            }
            _ => false,
        });
        (case, disagreement)
    }
}
