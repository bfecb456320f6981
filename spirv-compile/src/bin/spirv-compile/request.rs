//! Compiles what one job asks for, for each target.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use rustix::time::{ClockId, clock_gettime};
use spirv_compile::findings::Findings;
use spirv_compile::state_file::StateFile;
use spirv_compile::{Keep, Layout, Options, Shader, Source, Stage, State, Target, parts};

use crate::arguments::Settings;
use crate::figures::Figures;
use crate::formats::{Emit, Format};
use crate::fossilize::Extent;
use crate::html::Sections;
use crate::job::Job;
use crate::outcome::{Compiled, Failure, Outcome, Product};
use crate::plan::{self, Part, Plan, Unit};
use crate::profile::{Executed, Profiled, Work};
use crate::specialization;
use crate::targets::Targets;

/// What all the jobs of a command have in common.
pub struct Request<'a> {
    pub settings: &'a Settings,
    /// Those of the settings, or some of them.
    pub targets: &'a Targets,
    /// That of `--state`.
    pub state: Option<&'a StateFile>,
    /// `None` keeps the findings.
    pub format: Option<Format>,
    /// Whatever the format.
    pub wants_figures: bool,
    /// Of compiling that is timed.
    pub rounds: u32,
    pub sections: Sections,
}

impl<'a> Request<'a> {
    pub fn new(
        settings: &'a Settings,
        state: Option<&'a StateFile>,
        format: Option<Format>,
    ) -> Self {
        let (targets, sections) = (&settings.targets, Sections::default());
        Self { settings, targets, state, format, wants_figures: false, rounds: 0, sections }
    }

    /// The outcomes of one entry point stand together, in the order of the targets.
    pub fn run(&self, job: &Job) -> Vec<Outcome> {
        let outcomes = contain(|| match job {
            Job::Profiled(shader) => Ok(vec![self.of_profile(job, shader)?]),
            _ => self.compile_all(&plan::of(job, self.state, self.settings)?),
        });
        let mut outcomes = match outcomes {
            Ok(outcomes) => outcomes,
            Err(failure) => return self.failed(job, &failure),
        };
        // A pipeline is compiled whole, even if one stage is asked for.
        outcomes.retain(|outcome| self.settings.stage.is_none_or(|stage| outcome.holds(stage)));
        outcomes
    }

    fn failed(&self, job: &Job, failure: &Failure) -> Vec<Outcome> {
        let outcome = |target| {
            let result = Err(failure.clone());
            Outcome { file: job.name(), entry: None, stage: None, target, words: None, result }
        };
        let targets = self.targets.resolve(self.state);
        targets.unwrap_or(vec![Options::default().target]).into_iter().map(outcome).collect()
    }

    fn of_profile(&self, job: &Job, shader: &Profiled) -> Result<Outcome> {
        let (findings, work) = shader.read()?;
        let figures = Figures::new(&findings, Some(Executed::new(&findings, &work)));
        let (entry, stage, target) = (findings.entry.clone(), findings.stage, findings.target);
        let product = match self.format {
            Some(Format::Code(Emit::Asm)) => Product::Listing(findings.assembly()),
            Some(Format::Code(Emit::Html) | Format::Table(_)) | None => {
                self.explain(Box::new(findings), &figures, &work)
            }
            Some(Format::Code(_)) => bail!("a profile gives only asm, html and --stats"),
        };
        let (stages, constants) = (vec![stage], Vec::new());
        let result =
            Ok(Compiled { stages, constants, time: None, figures: Some(figures), product });
        Ok(Outcome {
            file: job.name(),
            entry: Some(entry),
            stage: Some(stage),
            target,
            words: None,
            result,
        })
    }

    fn compile_all(&self, plan: &Plan) -> Result<Vec<Outcome>> {
        let mut targets = self.targets.resolve(plan.state.as_deref())?;
        if let Some(lanes) = plan.recorded.as_ref().and_then(|it| it.wave_size) {
            targets.iter_mut().for_each(|it| *it = it.with_wave_size(lanes).unwrap_or(*it));
            targets.dedup();
        }
        let mut outcomes = Vec::new();
        for unit in &plan.units {
            let first = outcomes.len();
            for &target in &targets {
                match contain(|| self.compile(unit, plan, target)) {
                    Ok(compiled) => outcomes.extend(compiled),
                    Err(failure) => outcomes.extend(
                        unit.parts
                            .iter()
                            .map(|part| outcome_of(part, target, Err(failure.clone()))),
                    ),
                }
            }
            outcomes[first..].sort_by_key(|it| {
                (Stage::ALL.iter().position(|&stage| Some(stage) == it.stage), it.entry.clone())
            });
        }
        Ok(outcomes)
    }

    fn compile(&self, unit: &Unit, plan: &Plan, target: Target) -> Result<Vec<Outcome>> {
        let constants = unit.parts.iter().map(|part| {
            specialization::resolve(&self.settings.spec, plan.state.as_deref(), &part.source())
        });
        let constants = constants.collect::<Result<Vec<_>>>()?;
        let mut sources = Vec::from_iter(unit.parts.iter().map(Part::source));
        for (source, constants) in sources.iter_mut().zip(&constants) {
            source.specialization = constants;
        }

        let mut options = self.settings.options();
        options.target = target;
        let (layout, state) = pipeline(unit, plan, &sources, &mut options)?;
        (options.layout, options.state) = (layout.as_ref(), state.as_ref());
        let compile = |options: &Options| match unit.extent {
            Extent::Alone => spirv_compile::compile(&sources[0], options).map(|it| vec![it]),
            Extent::Side => parts::compile_side(&sources, options),
            Extent::Whole => spirv_compile::compile_pipeline(&sources, options),
        };
        let time = least_time(self.rounds, || compile(&options))?;
        options.keep = self.keep();

        let held = |index: usize, shader: &Shader| {
            // Several modules may have one ray tracing stage, and each gives a shader.
            if shader.stages.iter().any(|stage| stage.traces_rays()) {
                return vec![&unit.parts[index]];
            }
            let is_held =
                |part: &&Part| part.entry.stage.is_some_and(|it| shader.stages.contains(&it));
            Vec::from_iter(unit.parts.iter().filter(is_held))
        };
        let shaders = compile(&options)?.into_iter().enumerate();
        let mut shaders = Vec::from_iter(shaders.map(|(index, it)| (held(index, &it), it)));
        // A pipeline that has no fragment stage still ends in a pixel shader.
        shaders.retain(|(parts, _)| !parts.is_empty());
        let time = time.map(|time| time / shaders.len().max(1) as u32);
        // A hardware shader goes by its last stage, and by the files of all.
        let outcome = |(parts, shader): (Vec<&Part>, Shader)| {
            let mut files = Vec::from_iter(parts.iter().map(|part| part.file.as_str()));
            files.dedup();
            let last = parts[parts.len() - 1];
            let copy = if shader.is_copy_shader() { " (copy)" } else { "" };
            Outcome {
                file: files.join(" + "),
                entry: Some(format!("{}{copy}", last.entry.name)),
                words: Some(parts.iter().map(|part| part.spirv.len() / 4).sum()),
                ..outcome_of(last, target, Ok(self.finish(shader, options.layout, time)))
            }
        };
        Ok(shaders.into_iter().map(outcome).collect())
    }

    fn keep(&self) -> Keep {
        let mut keep = Keep::default();
        let Some(Format::Code(emit)) = self.format else {
            keep.findings = true;
            return keep;
        };
        keep.findings = self.wants_figures || matches!(emit, Emit::Asm | Emit::Html);
        keep.assembly = emit == Emit::Asm;
        keep.nir = emit == Emit::Nir;
        keep.backend = emit == Emit::Backend;
        keep.cfg = emit == Emit::Cfg;
        keep
    }

    fn finish(
        &self,
        mut shader: Shader,
        layout: Option<&Layout>,
        time: Option<Duration>,
    ) -> Compiled {
        let findings = shader.listings.findings.take();
        let figures = findings.as_ref().map(|findings| Figures::new(findings, None));
        let stages = shader.stages.clone();
        let constants = shader.reflection.specialization_constants.iter().map(|it| it.id).collect();
        let product = match self.format {
            Some(Format::Code(Emit::Asm)) => Product::Listing(shader.listings.assembly),
            Some(Format::Code(Emit::Nir)) => Product::Listing(shader.listings.nir),
            Some(Format::Code(Emit::Backend)) => Product::Listing(shader.listings.backend),
            Some(Format::Code(Emit::Cfg)) => Product::Listing(shader.listings.cfg),
            Some(Format::Code(Emit::Elf | Emit::Bin | Emit::Reflection)) => {
                Product::Shader(Box::new(shader), layout.cloned())
            }
            Some(Format::Code(Emit::Html) | Format::Table(_)) | None => {
                let both = findings.zip(figures.as_ref());
                both.map_or(Product::Nothing, |(findings, figures)| {
                    self.explain(findings, figures, &[])
                })
            }
        };
        Compiled { stages, constants, time, figures, product }
    }

    fn explain(&self, findings: Box<Findings>, figures: &Figures, work: &[Work]) -> Product {
        match self.format {
            None => Product::Findings(findings),
            Some(Format::Table(_)) => Product::Nothing,
            Some(Format::Code(_)) => Product::Section(self.sections.add(&findings, figures, work)),
        }
    }
}

fn outcome_of(part: &Part, target: Target, result: Result<Compiled, Failure>) -> Outcome {
    Outcome {
        file: part.file.clone(),
        entry: Some(part.entry.name.clone()),
        stage: part.entry.stage,
        target,
        words: Some(part.spirv.len() / 4),
        result,
    }
}

/// A fault in the compiler should cost one row, and not the whole folder.
fn contain<T>(run: impl FnOnce() -> Result<T>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|_| Err(anyhow!("internal error: the compiler panicked")))
        .map_err(Failure::from)
}

/// Sets robustness too. Linked stages' default pipeline is worked out here, where it is not timed.
fn pipeline(
    unit: &Unit,
    plan: &Plan,
    sources: &[Source],
    options: &mut Options,
) -> Result<(Option<Layout>, Option<State>)> {
    if let Some(recorded) = &plan.recorded {
        options.robust_buffers = recorded.robustness.buffers;
        options.null_descriptors = recorded.robustness.null_descriptors;
        let state = recorded.graphics.as_ref().map(|state| state.complete(sources, options));
        return Ok((Some(recorded.layout.clone()), state.transpose()?));
    }
    let default = (unit.extent == Extent::Whole).then(StateFile::default);
    let Some(file) = plan.state.as_deref().or(default.as_ref()) else { return Ok((None, None)) };
    (options.robust_buffers, options.null_descriptors) =
        (file.robust_buffers, file.null_descriptors);
    Ok(Some(file.pipeline(sources, options)?).unzip())
}

/// Of compiles that keep nothing besides the code.
fn least_time(
    rounds: u32,
    compile: impl Fn() -> Result<Vec<Shader>, spirv_compile::Error>,
) -> Result<Option<Duration>> {
    let mut least = None::<Duration>;
    for _ in 0..rounds {
        let start = thread_time();
        let _shaders = compile()?;
        let time = thread_time() - start;
        least = Some(least.map_or(time, |least| least.min(time)));
    }
    Ok(least)
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
