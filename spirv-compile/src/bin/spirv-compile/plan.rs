//! What the inputs ask for: which entry points are compiled, and which of them together.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirv_compile::state_file::StateFile;
use spirv_compile::{EntryPoint, Source, Stage};

use crate::arguments::Settings;
use crate::files::{self, Input};
use crate::fossilize::{self, Extent, Setting};
use crate::job::Job;
use crate::{sources, specialization};

pub struct Plan<'a> {
    pub state: Option<Cow<'a, StateFile>>,
    /// In place of a state file.
    pub recorded: Option<Setting>,
    pub units: Vec<Unit>,
}

/// What one call of the compiler takes.
pub struct Unit {
    pub parts: Vec<Part>,
    pub extent: Extent,
}

pub struct Part {
    pub file: String,
    pub spirv: Rc<[u8]>,
    pub entry: Entry,
    /// Those that its pipeline was recorded with.
    constants: Vec<(u32, u64)>,
}

pub struct Entry {
    pub name: String,
    /// `None` for a stage that is not supported.
    pub stage: Option<Stage>,
}

impl Part {
    fn new(input: &Input, spirv: Rc<[u8]>, EntryPoint { name, stage, .. }: EntryPoint) -> Self {
        Self { file: input.name(), spirv, entry: Entry { name, stage }, constants: Vec::new() }
    }

    pub fn source(&self) -> Source<'_> {
        let mut source = Source::new(&self.spirv);
        (source.entry, source.stage) = (Some(self.entry.name.as_str()), self.entry.stage);
        source.specialization = &self.constants;
        source
    }
}

pub fn read_state(path: &Path) -> Result<StateFile> {
    let state = StateFile::parse(&files::read_text(path)?)?;
    for stage in Stage::ALL {
        specialization::of_stage(&state, stage)?;
    }
    Ok(state)
}

/// The modules that the state file at this path names.
pub fn named_modules(path: &Path, state: &StateFile) -> Vec<PathBuf> {
    Stage::ALL.into_iter().filter_map(|stage| named_module(path, state, stage)).collect()
}

fn named_module(path: &Path, state: &StateFile, stage: Stage) -> Option<PathBuf> {
    Some(path.with_file_name(state.stage(stage)?.module.as_ref()?))
}

pub fn of<'a>(job: &Job, state: Option<&'a StateFile>, settings: &Settings) -> Result<Plan<'a>> {
    let units = match job {
        Job::Module(input) => each_alone(input, state, settings)?,
        Job::Linked(inputs) => vec![linked(inputs, state, settings)?],
        Job::Pipeline(input) => {
            let state = read_state(&input.path)?;
            let units = vec![pipeline(input, &state, settings)?];
            return Ok(Plan { state: Some(Cow::Owned(state)), recorded: None, units });
        }
        Job::Recorded(databases, _, id) => {
            ensure!(state.is_none(), "it has its own state, so --state cannot be used");
            return Ok(recorded(databases.pipeline(*id)?, &job.name(), settings));
        }
        Job::Profiled(_) => Vec::new(),
    };
    Ok(Plan { state: state.map(Cow::Borrowed), recorded: None, units })
}

fn recorded(pipeline: fossilize::Pipeline, name: &str, settings: &Settings) -> Plan<'static> {
    let fossilize::Pipeline { stages, extent, setting } = pipeline;
    let parts = stages.into_iter().map(|code| Part {
        file: name.into(),
        spirv: code.spirv.into(),
        entry: Entry { name: code.entry, stage: Some(code.stage) },
        constants: code.constants,
    });
    let mut units = match extent {
        Extent::Alone => parts.map(|part| Unit { parts: vec![part], extent }).collect(),
        Extent::Side | Extent::Whole => vec![Unit { parts: parts.collect(), extent }],
    };
    let is_wanted = |part: &Part| settings.entry.as_ref().is_none_or(|it| *it == part.entry.name);
    units.retain(|unit| unit.parts.iter().any(is_wanted));
    Plan { state: None, recorded: Some(setting), units }
}

fn read_module(input: &Input, settings: &Settings) -> Result<Rc<[u8]>> {
    if let Some(problem) = &input.problem {
        bail!("{problem}");
    }
    let entry = settings.entry.as_deref();
    Ok(sources::read_module(&input.path, &settings.sources, entry, settings.stage)?.into())
}

fn each_alone(input: &Input, state: Option<&StateFile>, settings: &Settings) -> Result<Vec<Unit>> {
    let spirv = read_module(input, settings)?;
    let mut entries = entry_points(&spirv, settings.entry.as_deref(), settings.stage)?;
    entries.retain(|entry| {
        let wanted = entry.stage.and_then(|stage| wanted_name(stage, state, settings));
        wanted.is_none_or(|name| name == entry.name)
    });
    ensure!(!entries.is_empty(), "it has no entry point of the name that the state file gives");
    let part = |entry| Part::new(input, spirv.clone(), entry);
    Ok(entries
        .into_iter()
        .map(|entry| Unit { parts: vec![part(entry)], extent: Extent::Alone })
        .collect())
}

/// Of several modules that have a stage, the first gives the vertex shader and the last any other.
fn linked(inputs: &[Input], state: Option<&StateFile>, settings: &Settings) -> Result<Unit> {
    // Of several modules, an error must say which.
    let in_module = |input: &Input, error: anyhow::Error| match inputs {
        [_] => error,
        _ => error.context(input.name()),
    };
    let read =
        |input: &Input| read_module(input, settings).map_err(|error| in_module(input, error));
    let modules: Vec<Rc<[u8]>> = inputs.iter().map(read).collect::<Result<_>>()?;
    let part = |(index, stage): (usize, Stage)| {
        let (input, spirv) = (&inputs[index], modules[index].clone());
        let entry = only_entry_point(&spirv, wanted_name(stage, state, settings), stage);
        Ok(Part::new(input, spirv, entry.map_err(|error| in_module(input, error))?))
    };
    let holder = |stage: Stage| {
        let mut all =
            (0..modules.len()).filter(|&at| entry_points(&modules[at], None, Some(stage)).is_ok());
        Some((if stage == Stage::Vertex { all.next() } else { all.next_back() }?, stage))
    };
    let holds = |stage: Stage| holder(stage).is_some();
    let has_rays = Stage::ALL.into_iter().any(|stage| stage.traces_rays() && holds(stage));
    if has_rays && !holds(Stage::Vertex) && !holds(Stage::Mesh) {
        let mut parts = Vec::new();
        for (input, spirv) in inputs.iter().zip(&modules) {
            parts.extend(ray_stages(input, spirv, settings).map_err(|it| in_module(input, it))?);
        }
        return Ok(Unit { parts, extent: Extent::Whole });
    }
    let mut chosen = Vec::from_iter(
        Stage::ALL
            .into_iter()
            .filter(|&it| it != Stage::Compute && !it.traces_rays())
            .filter_map(holder),
    );
    // So that an error says what the first module has in place of a stage that can begin.
    if !chosen.iter().any(|(_, stage)| matches!(stage, Stage::Vertex | Stage::Mesh)) {
        chosen.insert(0, (0, Stage::Vertex));
    }
    // A module that adds nothing is taken for the fragment shader, so that an error says what it has.
    let unused = (0..modules.len()).find(|&at| chosen.iter().all(|it| it.0 != at));
    if let Some(at) = unused.or((chosen.len() == 1).then_some(0)) {
        part((at, Stage::Fragment))?;
        bail!("{} has no stage that the other modules lack", inputs[at].name());
    }
    Ok(Unit { parts: chosen.into_iter().map(part).collect::<Result<_>>()?, extent: Extent::Whole })
}

fn ray_stages(input: &Input, spirv: &Rc<[u8]>, settings: &Settings) -> Result<Vec<Part>> {
    let mut entries = entry_points(spirv, settings.entry.as_deref(), None)?;
    entries.retain(|entry| entry.stage.is_some_and(Stage::traces_rays));
    ensure!(!entries.is_empty(), "it has no ray tracing stage, as the other modules do");
    Ok(entries.into_iter().map(|entry| Part::new(input, spirv.clone(), entry)).collect())
}

fn pipeline(input: &Input, state: &StateFile, settings: &Settings) -> Result<Unit> {
    let mut parts = Vec::new();
    for stage in Stage::ALL {
        let Some(module) = named_module(&input.path, state, stage) else {
            continue;
        };
        let context = || format!("the module {:?}", files::name(&module));
        let name = wanted_name(stage, Some(state), settings);
        let spirv = sources::read_module(&module, &settings.sources, name, Some(stage))
            .with_context(context)?;
        let entry = only_entry_point(&spirv, name, stage).with_context(context)?;
        parts.push(Part::new(input, spirv.into(), entry));
    }
    match Vec::from_iter(parts.iter().flat_map(|part| part.entry.stage))[..] {
        [] => bail!("it names no `module`; to use it for other inputs, give it to --state"),
        [_, .., Stage::Compute] => bail!("it names both a compute and a graphics module"),
        [only] if only != Stage::Vertex => Ok(Unit { parts, extent: Extent::Alone }),
        _ => Ok(Unit { parts, extent: Extent::Whole }),
    }
}

fn wanted_name<'a>(
    stage: Stage,
    state: Option<&'a StateFile>,
    settings: &'a Settings,
) -> Option<&'a str> {
    settings.entry.as_deref().or_else(|| state?.stage(stage)?.entry.as_deref())
}

fn entry_points(spirv: &[u8], name: Option<&str>, stage: Option<Stage>) -> Result<Vec<EntryPoint>> {
    let mut source = Source::new(spirv);
    (source.entry, source.stage) = (name, stage);
    Ok(source.entry_points()?)
}

fn only_entry_point(spirv: &[u8], name: Option<&str>, stage: Stage) -> Result<EntryPoint> {
    let [only] =
        entry_points(spirv, name, Some(stage))?.try_into().map_err(|all: Vec<EntryPoint>| {
            let names = Vec::from_iter(all.iter().map(|entry| &entry.name));
            let stage = stage.name();
            anyhow!(
                "of the {stage} entry points {names:?}, pick one with --entry or in the state file"
            )
        })?;
    Ok(only)
}
