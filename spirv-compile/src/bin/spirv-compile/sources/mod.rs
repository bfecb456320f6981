//! From a file of any kind to SPIR-V.

mod direct3d;
mod external;
pub mod wgsl;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use spirv_compile::Stage;

use crate::files::{self, extension};

#[derive(clap::Args)]
#[command(next_help_heading = "Source files")]
pub struct SourceOptions {
    /// Define a macro, or in WGSL set an override
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    defines: Vec<String>,
    /// Search this folder for includes
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// Pass an argument on to glslangValidator, dxc, slangc or spirv-as
    #[arg(short = 'X', value_name = "ARGUMENT", allow_hyphen_values = true)]
    passed_on: Vec<String>,
}

fn definition(text: &str) -> Result<String, &'static str> {
    let is_name = text.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    is_name.then(|| text.into()).ok_or("expected NAME or NAME=VALUE")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Glsl,
    Hlsl,
    Slang,
    Wgsl,
    Assembly,
}

/// A stage as the languages' tools name it.
struct StageNames {
    /// GLSL's extension, which is also [`Stage::name`].
    glsl: &'static str,
    /// The start of HLSL's profile. Ray tracing stages have none of their own.
    hlsl: Option<&'static str>,
    slang: &'static str,
}

const STAGES: [StageNames; 14] = {
    const fn stage(glsl: &'static str, hlsl: &'static str, slang: &'static str) -> StageNames {
        StageNames { glsl, hlsl: if hlsl.is_empty() { None } else { Some(hlsl) }, slang }
    }
    [
        stage("vert", "vs", "vertex"),
        stage("tesc", "hs", "hull"),
        stage("tese", "ds", "domain"),
        stage("geom", "gs", "geometry"),
        stage("frag", "ps", "fragment"),
        stage("comp", "cs", "compute"),
        stage("task", "as", "amplification"),
        stage("mesh", "ms", "mesh"),
        stage("rgen", "", "raygeneration"),
        stage("rint", "", "intersection"),
        stage("rahit", "", "anyhit"),
        stage("rchit", "", "closesthit"),
        stage("rmiss", "", "miss"),
        stage("rcall", "", "callable"),
    ]
};

impl StageNames {
    fn named(name: &str) -> Option<&'static Self> {
        STAGES.iter().find(|stage| stage.glsl == name || stage.hlsl == Some(name))
    }

    /// As in `a.frag`, `a.frag.glsl` and `a.ps.hlsl`.
    fn of_file(path: &Path) -> Option<&'static Self> {
        let inner = || Self::named(&extension(Path::new(path.file_stem()?)));
        Self::named(&extension(path)).or_else(inner)
    }
}

impl Language {
    fn of(path: &Path) -> Option<Self> {
        Some(match &*extension(path) {
            "hlsl" => Self::Hlsl,
            "slang" => Self::Slang,
            "wgsl" => Self::Wgsl,
            "spvasm" => Self::Assembly,
            other if other == "glsl" || STAGES.iter().any(|it| it.glsl == other) => Self::Glsl,
            _ => return None,
        })
    }
}

/// Whether its name says that it is a whole shader, and not a file that others include.
pub fn is_shader(path: &Path) -> bool {
    match Language::of(path) {
        Some(Language::Wgsl | Language::Assembly) => true,
        Some(_) => StageNames::of_file(path).is_some(),
        None => false,
    }
}

/// Another compiler's refusal, with all that it said.
#[derive(Debug, thiserror::Error)]
pub struct Diagnostics {
    tool: &'static str,
    pub text: String,
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines = || self.text.lines().map(str::trim).filter(|line| !line.is_empty());
        let error = lines().find(|line| line.to_ascii_lowercase().contains("error"));
        write!(out, "{}: {}", self.tool, error.or(lines().next()).unwrap_or_default())
    }
}

/// The entry point and the stage are for a language whose compiler must be told them.
pub fn read_module(
    path: &Path,
    options: &SourceOptions,
    entry: Option<&str>,
    stage: Option<Stage>,
) -> Result<Vec<u8>> {
    let bytes = files::read(path)?;
    if let Some(bytecode) = direct3d::Bytecode::of(&bytes) {
        bail!(bytecode.advice());
    }
    // Some projects keep their modules under the source's extension.
    let Some(language) = Language::of(path).filter(|_| !files::is_spirv(&bytes)) else {
        return Ok(bytes);
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let name = files::name(path.file_name().map_or(path, Path::new));
    if language == Language::Wgsl {
        return wgsl::compile(&text, &name, &options.defines);
    }
    let stage = StageNames::of_file(path).or_else(|| StageNames::named(stage?.name()));
    let call = external::Call { path, language, stage, entry, options };
    call.compile(&text, text.as_bytes() == bytes)
}
