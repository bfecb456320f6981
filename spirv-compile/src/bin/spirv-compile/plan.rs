//! What the inputs ask for: which entry points are compiled, and which of them together.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirv_compile::state_file::StateFile;
use spirv_compile::{EntryPoint, Source, Stage};

use crate::arguments::Compile;
use crate::files::{self, Input};
use crate::specialization;

/// What one thread takes at a time.
pub enum Job {
    /// Each entry point by itself.
    Module(Input),
    /// The stages of a graphics pipeline, from several modules or from one.
    Linked(Vec<Input>),
    /// A state file that names its modules.
    Pipeline(Input),
}

pub struct Plan<'a> {
    pub state: Option<Cow<'a, StateFile>>,
    pub units: Vec<Unit>,
}

/// What one call of the compiler takes.
pub struct Unit {
    pub parts: Vec<Part>,
    /// A vertex shader may be linked with no fragment shader, and then loses its varyings.
    pub is_linked: bool,
}

pub struct Part {
    pub file: String,
    pub spirv: Rc<[u8]>,
    pub entry: EntryPoint,
}

impl Part {
    pub fn source(&self) -> Source<'_> {
        let mut source = Source::new(&self.spirv);
        (source.entry, source.stage) = (Some(self.entry.name.as_str()), self.entry.stage);
        source
    }
}

pub fn is_state_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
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

impl Job {
    pub fn all(arguments: &Compile) -> Vec<Self> {
        let inputs = files::find_inputs(&arguments.inputs);
        if arguments.link {
            return vec![Self::Linked(inputs)];
        }
        let job = |input: Input| match is_state_file(&input.path) {
            true => Self::Pipeline(input),
            false => Self::Module(input),
        };
        inputs.into_iter().map(job).collect()
    }

    pub fn name(&self) -> String {
        match self {
            Self::Module(input) | Self::Pipeline(input) => input.name(),
            Self::Linked(inputs) => Vec::from_iter(inputs.iter().map(Input::name)).join(" + "),
        }
    }

    /// The files that it reads.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Module(input) => vec![input.path.clone()],
            Self::Linked(inputs) => inputs.iter().map(|input| input.path.clone()).collect(),
            Self::Pipeline(Input { path, .. }) => {
                // A pipe can be read only once.
                let state = path.is_file().then(|| read_state(path).ok()).flatten();
                let mut paths = state.map_or(Vec::new(), |state| named_modules(path, &state));
                paths.push(path.clone());
                paths
            }
        }
    }

    pub fn plan<'a>(&self, state: Option<&'a StateFile>, arguments: &Compile) -> Result<Plan<'a>> {
        let units = match self {
            Self::Module(input) => each_alone(input, state, arguments)?,
            Self::Linked(inputs) => vec![linked(inputs, state, arguments)?],
            Self::Pipeline(input) => {
                let state = read_state(&input.path)?;
                let units = vec![pipeline(input, &state, arguments)?];
                return Ok(Plan { state: Some(Cow::Owned(state)), units });
            }
        };
        Ok(Plan { state: state.map(Cow::Borrowed), units })
    }
}

fn each_alone(input: &Input, state: Option<&StateFile>, arguments: &Compile) -> Result<Vec<Unit>> {
    let spirv: Rc<[u8]> = input.read()?.into();
    let mut entries = entry_points(&spirv, arguments.entry.as_deref(), arguments.stage)?;
    entries.retain(|entry| {
        let wanted = entry.stage.and_then(|stage| wanted_name(stage, state, arguments));
        wanted.is_none_or(|name| name == entry.name)
    });
    ensure!(!entries.is_empty(), "it has no entry point of the name that the state file gives");
    let part = |entry| Part { file: input.name(), spirv: spirv.clone(), entry };
    Ok(entries
        .into_iter()
        .map(|entry| Unit { parts: vec![part(entry)], is_linked: false })
        .collect())
}

/// Of several modules that have a stage, the first gives the vertex shader and the last any other.
fn linked(inputs: &[Input], state: Option<&StateFile>, arguments: &Compile) -> Result<Unit> {
    // Of several modules, an error must say which.
    let in_module = |input: &Input, error: anyhow::Error| match inputs {
        [_] => error,
        _ => error.context(input.name()),
    };
    let read = |input: &Input| input.read().map(Rc::from).map_err(|error| in_module(input, error));
    let modules: Vec<Rc<[u8]>> = inputs.iter().map(read).collect::<Result<_>>()?;
    let part = |(index, stage): (usize, Stage)| {
        let (input, spirv) = (&inputs[index], modules[index].clone());
        let entry = only_entry_point(&spirv, wanted_name(stage, state, arguments), stage);
        Ok(Part {
            file: input.name(),
            spirv,
            entry: entry.map_err(|error| in_module(input, error))?,
        })
    };
    let chosen = Vec::from_iter(
        Stage::ALL.into_iter().filter(|&it| it != Stage::Compute).filter_map(|stage| {
            let mut holders = (0..modules.len())
                .filter(|&at| entry_points(&modules[at], None, Some(stage)).is_ok());
            Some((
                if stage == Stage::Vertex {
                    holders.next().or(Some(0))
                } else {
                    holders.next_back()
                }?,
                stage,
            ))
        }),
    );
    // A module that adds nothing is taken for the fragment shader, so that an error says what it has.
    let unused = (0..modules.len()).find(|&at| chosen.iter().all(|it| it.0 != at));
    if let Some(at) = unused.or((chosen.len() == 1).then_some(0)) {
        part((at, Stage::Fragment))?;
        bail!("{} has no stage that the other modules lack", inputs[at].name());
    }
    Ok(Unit { parts: chosen.into_iter().map(part).collect::<Result<_>>()?, is_linked: true })
}

fn pipeline(input: &Input, state: &StateFile, arguments: &Compile) -> Result<Unit> {
    let mut parts = Vec::new();
    for stage in Stage::ALL {
        let Some(module) = named_module(&input.path, state, stage) else {
            continue;
        };
        let context = || format!("the module {:?}", files::name(&module));
        let spirv = files::read(&module).with_context(context)?;
        let name = wanted_name(stage, Some(state), arguments);
        let entry = only_entry_point(&spirv, name, stage).with_context(context)?;
        parts.push(Part { file: input.name(), spirv: spirv.into(), entry });
    }
    match Vec::from_iter(parts.iter().flat_map(|part| part.entry.stage))[..] {
        [] => bail!("it names no `module`; to use it for other inputs, give it to --state"),
        [_, .., Stage::Compute] => bail!("it names both a compute and a graphics module"),
        [only] => Ok(Unit { parts, is_linked: only == Stage::Vertex }),
        _ => Ok(Unit { parts, is_linked: true }),
    }
}

fn wanted_name<'a>(
    stage: Stage,
    state: Option<&'a StateFile>,
    arguments: &'a Compile,
) -> Option<&'a str> {
    arguments.entry.as_deref().or_else(|| state?.stage(stage)?.entry.as_deref())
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
