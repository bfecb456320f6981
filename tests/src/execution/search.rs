//! Tries sets of inputs on one shader, until more of them stop reaching more of its code.

use std::collections::{BTreeMap, BTreeSet};

use nir::Op;
use nir::interpret::{Interpreter, Trap};

use super::compare::{Expectation, Tally};
use super::launch::Machine;
use super::memory::{Memory, scramble};
use super::style::Style;
use super::subject::Subject;
use super::work::Work;
use super::world::World;
use super::{Excuse, Finding, Settings, Verdict};

const MAX_ATTEMPTS: u64 = 150;
/// Once a shader is judged: how many attempts in a row may bring nothing new, and what all may cost.
/// Both grow with the operations that are not reached yet.
const PATIENCE: usize = 4;
const OPERATIONS_PER_ATTEMPT: usize = 20;
const BUDGET: u64 = 1_000_000;
const BUDGET_PER_OPERATION: u64 = 1_000;
/// What all attempts may cost until then.
const FULL_BUDGET: u64 = 20_000_000;
/// What one may cost at first. After one has run past that, they have few lanes, and the limit grows.
const FIRST_LIMIT: u64 = 1_500_000;

struct Search<'a> {
    name: &'a str,
    subject: &'a Subject<'a>,
    settings: &'a Settings,
    interpreter: Interpreter<'a>,
    machines: Vec<Machine>,
    /// How many attempts have run past their limit.
    overruns: u32,
    /// Whether the shader writes anything at all.
    has_results: bool,
    /// Over the runs that were compared.
    reached: Vec<bool>,
    finding: Finding,
    /// Some run has had results, and at least half of them were compared.
    is_judged: bool,
    setbacks: BTreeMap<Excuse, u32>,
}

/// `None` if the compiler refuses the shader as unsupported.
pub fn check(name: &str, subject: &Subject, settings: &Settings) -> Option<Finding> {
    let mut machines = Vec::new();
    for switches in &settings.builds {
        match subject.compile(switches) {
            Ok(mut shader) => (settings.tamper)(&mut shader)
                .then(|| machines.push(Machine::new(shader, subject.target)))?,
            Err(error) => return Finding::of_error(name, error),
        }
    }
    let shader = &subject.shader;
    let writes = subject.instructions(&[Op::Output]).next().is_some();
    let mut search = Search {
        name,
        subject,
        settings,
        interpreter: Interpreter::with_doubts(shader),
        machines,
        overruns: 0,
        has_results: writes || subject.reflection.writes_memory,
        reached: vec![false; shader.value_count()],
        finding: Finding {
            instructions: operations(shader).count(),
            ..Finding::new(name, Verdict::Agrees)
        },
        is_judged: false,
        setbacks: BTreeMap::new(),
    };
    let verdict = search.run().unwrap_or_else(Verdict::Fails);
    Some(Finding { verdict, ..search.finding })
}

/// All but brackets, and what only moves values about.
fn operations(shader: &nir::Shader) -> impl Iterator<Item = nir::Value> {
    use Op::*;
    shader.body.iter().copied().filter(|&value| {
        let op = shader[value].op;
        !op.is(nir::Properties::CONTROL)
            && !matches!(op, Nop | Phi | Vector | Extract | LoadVariable | StoreVariable)
    })
}

impl<'a> Search<'a> {
    fn run(&mut self) -> Result<Verdict, String> {
        // From the code and not the name, so that a module runs alike wherever it lies.
        let code = self.subject.spirv.iter();
        let own_seed =
            code.fold(self.settings.seed, |seed, &byte| scramble(!seed) ^ u64::from(byte));
        let mut idle = 0;
        for attempt in 0..MAX_ATTEMPTS {
            let style = Style::new(scramble(own_seed ^ scramble(attempt)));
            let before = (self.is_judged, self.finding.reached);
            let outcome = self.attempt(&style).map_err(|it| format!("attempt {attempt}, {it}"))?;
            if self.settings.verbose {
                println!(
                    "{} {attempt}: {outcome:?}, at a cost of {}",
                    self.name, self.finding.cost
                );
            }
            idle = if before == (self.is_judged, self.finding.reached) { idle + 1 } else { 0 };
            if let Err(setback) = outcome {
                *self.setbacks.entry(setback).or_default() += 1;
            }
            let left = self.finding.instructions - self.finding.reached;
            let is_done = match self.is_judged {
                true => {
                    idle >= PATIENCE + left / OPERATIONS_PER_ATTEMPT
                        || self.finding.cost > BUDGET + left as u64 * BUDGET_PER_OPERATION
                }
                false => self.finding.cost > FULL_BUDGET,
            };
            if is_done {
                break;
            }
        }
        let commonest = self.setbacks.iter().max_by_key(|(_, count)| **count);
        Ok(match commonest {
            Some((&excuse, _)) if !self.is_judged => Verdict::Excused(excuse),
            _ => Verdict::Agrees,
        })
    }

    fn expect<'b>(
        &mut self,
        style: &'b Style,
        raced: BTreeSet<u64>,
    ) -> Result<Expectation<'b>, Trap>
    where
        'a: 'b,
    {
        let mut memory = Memory::new(style.seed, raced);
        let is_short = self.overruns > 0 || (self.is_judged && self.finding.cost > BUDGET);
        let work = Work::new(self.subject, style, is_short, &mut memory);
        let limit = FIRST_LIMIT << if self.is_judged { 0 } else { self.overruns / 2 * 2 };
        let world = World::new(self.subject, style, memory, limit);
        let expectation = Expectation::new(self.subject, &self.interpreter, world, work);
        self.finding.cost += expectation.as_ref().map_or_else(|it| it.1, |it| it.world.cost);
        expectation.map_err(|it| it.0)
    }

    /// Says whether these inputs judge the shader. The outer error is a disagreement.
    fn attempt(&mut self, style: &Style) -> Result<Result<(), Excuse>, String> {
        let mut expectation = match self.expect(style, BTreeSet::new()) {
            Ok(expectation) => expectation,
            Err(trap) => {
                self.overruns += u32::from(trap == Trap::StepLimit);
                return Ok(Err(Excuse::Trap(trap)));
            }
        };
        let judges = |tally: Tally| match tally.compared + tally.in_doubt {
            0 if self.has_results => Err(Excuse::WritesNothing),
            _ if tally.compared < tally.in_doubt => Err(Excuse::InDoubt),
            _ => Ok(()),
        };
        let mut outcome = judges(expectation.tally());
        let mut reached = expectation.world.reached.iter().zip(&self.reached);
        let is_new = reached.any(|(&now, &before)| now && !before);
        if !is_new && outcome.is_err() {
            return Ok(outcome);
        }

        // Both sides run lanes and waves in one order, so they mostly agree even on a race. If they
        // do not, what was raced on is given up, with all that follows from it.
        if let Err(disagreement) = self.compare(&expectation) {
            let raced = std::mem::take(&mut expectation.world.memory.raced);
            if raced.is_empty() {
                return Err(disagreement);
            }
            if self.settings.verbose {
                println!("{}: with races, {disagreement}", self.name);
            }
            let Ok(cautious) = self.expect(style, raced) else { return Ok(Err(Excuse::Races)) };
            self.compare(&cautious)?;
            let tally = cautious.tally();
            if self.has_results && tally.compared <= tally.in_doubt {
                outcome = Err(Excuse::Races);
            }
            expectation = cautious;
        }
        let Tally { compared, in_doubt } = expectation.tally();
        self.is_judged |= outcome.is_ok();
        self.finding.runs += 1;
        self.finding.compared += compared;
        self.finding.in_doubt += in_doubt;
        self.reached.iter_mut().zip(&expectation.world.reached).for_each(|(all, now)| *all |= now);
        self.finding.reached =
            operations(&self.subject.shader).filter(|value| self.reached[value.index()]).count();
        Ok(outcome)
    }

    fn compare(&mut self, expectation: &Expectation) -> Result<(), String> {
        self.machines.iter_mut().zip(&self.settings.builds).try_for_each(|(machine, switches)| {
            expectation.check(machine).map_err(|wrong| format!("switches {switches:?}: {wrong}"))
        })
    }
}
