//! What becomes of an entry point.

use std::sync::Arc;
use std::time::Duration;

use spirv_compile::findings::Findings;
use spirv_compile::{ErrorKind, Layout, Shader, Stage, Target};

use crate::figures::Figures;
use crate::fossilize::Unsupported;
use crate::html::Packed;
use crate::messages::escaped;
use crate::profile::Executed;
use crate::sources::Diagnostics;
use crate::targets;

/// Of an entry point, or of a file in which none was found.
pub struct Outcome {
    pub file: String,
    pub entry: Option<String>,
    pub stage: Option<Stage>,
    pub target: Target,
    pub words: Option<usize>,
    pub result: Result<Compiled, Failure>,
}

pub struct Compiled {
    /// Those that are merged into it.
    pub stages: Vec<Stage>,
    /// The ids of its specialization constants.
    pub constants: Vec<u32>,
    /// If it was asked for. A pipeline's time is split evenly.
    pub time: Option<Duration>,
    /// If the output or a requirement needs them.
    pub figures: Option<Figures>,
    pub product: Product,
}

/// No more of a shader than the output needs, since there may be tens of thousands.
pub enum Product {
    Nothing,
    Listing(String),
    Section(Arc<Packed>),
    Findings(Box<Findings>),
    /// With its layout, unless that is its own by reflection.
    Shader(Box<Shader>, Option<Layout>),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Failure {
    /// One line.
    pub reason: String,
    /// All that another compiler said.
    pub diagnostics: String,
    /// Nothing is wrong with the input, but the chip or the compiler lacks what it needs.
    pub is_unsupported: bool,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let kind = error.downcast_ref().map(spirv_compile::Error::kind);
        Self {
            reason: escaped(&format!("{error:#}")),
            diagnostics: error
                .downcast_ref::<Diagnostics>()
                .map(|it| it.text.clone())
                .unwrap_or_default(),
            is_unsupported: kind == Some(ErrorKind::Unsupported) || error.is::<Unsupported>(),
        }
    }
}

impl Outcome {
    pub fn title(&self) -> String {
        escaped(&match &self.entry {
            Some(entry) => format!("{}: {entry}", self.file),
            None => self.file.clone(),
        })
    }

    /// With its stage and its target.
    pub fn full_title(&self) -> String {
        let stage = self.stage.map_or(String::new(), |stage| format!("{}, ", stage.name()));
        format!("{} ({stage}{})", self.title(), targets::label(&self.target))
    }

    pub fn holds(&self, stage: Stage) -> bool {
        self.stage == Some(stage) || self.compiled().is_some_and(|it| it.stages.contains(&stage))
    }

    pub fn compiled(&self) -> Option<&Compiled> {
        self.result.as_ref().ok()
    }

    pub fn figures(&self) -> Option<&Figures> {
        self.compiled()?.figures.as_ref()
    }

    pub fn executed(&self) -> Option<&Executed> {
        self.figures()?.executed.as_ref()
    }
}

/// Gives the shaders of a profile their shares, and puts the dearest first.
pub fn rank(outcomes: &mut [Outcome]) {
    let cycles = |outcome: &Outcome| outcome.executed().map_or(0.0, |it| it.work.cycles);
    let all = outcomes.iter().map(cycles).sum();
    outcomes.sort_by(|a, b| cycles(b).total_cmp(&cycles(a)));
    let figures = outcomes.iter_mut().filter_map(|it| it.result.as_mut().ok()?.figures.as_mut());
    for executed in figures.filter_map(|it| it.executed.as_mut()) {
        executed.share = executed.work.share_of(all);
    }
}
