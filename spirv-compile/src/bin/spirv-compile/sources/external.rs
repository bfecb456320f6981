//! The languages that another program compiles.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use super::{Diagnostics, Language, SourceOptions, StageNames};
use crate::{files, messages};

const VULKAN: &str = "vulkan1.2";
const SHADER_MODEL: &str = "6_6";

pub struct Call<'a> {
    pub path: &'a Path,
    pub language: Language,
    pub stage: Option<&'static StageNames>,
    pub entry: Option<&'a str>,
    pub options: &'a SourceOptions,
}

impl Call<'_> {
    /// `is_as_saved` unless the text had to be decoded, which not all the tools can do.
    pub fn compile(&self, text: &str, is_as_saved: bool) -> Result<Vec<u8>> {
        let spirv = self.run(text, is_as_saved)?;
        let is_damaged = || {
            let module = spirv_front::Module::from_bytes(&spirv);
            module.is_ok_and(|it| it.source_texts().iter().any(|text| text.is_damaged))
        };
        match self.language == Language::Glsl && !text.is_ascii() && is_damaged() {
            true => self.run(&with_ascii_comments(text), false),
            false => Ok(spirv),
        }
    }

    /// The program, and where to get it.
    fn tool(&self) -> (&'static str, &'static str) {
        match self.language {
            Language::Hlsl => {
                ("dxc", "the Vulkan SDK, or github.com/microsoft/DirectXShaderCompiler")
            }
            Language::Slang => ("slangc", "the Vulkan SDK, or github.com/shader-slang/slang"),
            Language::Assembly => ("spirv-as", "the Vulkan SDK, or Debian's spirv-tools"),
            _ => ("glslangValidator", "the Vulkan SDK, or Debian's glslang-tools"),
        }
    }

    /// Those that come before the files, the macros and the folders.
    fn arguments(&self, text: &str) -> Result<Vec<String>> {
        // Entry points that carry their stage need not be named.
        let is_marked = text.contains("[shader(") && self.entry.is_none();
        let (entry, stage) = (self.entry.unwrap_or("main"), self.stage.filter(|_| !is_marked));
        if self.stage.is_none() && self.language != Language::Assembly && !text.contains("[shader(")
        {
            bail!(
                "its stage is not known: name it as in NAME.frag.{}, or use --stage",
                files::extension(self.path)
            );
        }
        let (words, entry) = match (self.language, stage) {
            (Language::Hlsl, _) => {
                let profile = stage.and_then(|stage| stage.hlsl);
                let kind = profile.unwrap_or("lib");
                let words =
                    format!("-spirv -fspv-target-env={VULKAN} -Zi -T {kind}_{SHADER_MODEL}");
                (words, profile.map(|_| ["-E", entry]))
            }
            // Its own optimiser is a library that not every slangc comes with.
            (Language::Slang, _) => {
                let words = "-target spirv -g2 -O0 -fvk-use-entrypoint-name";
                (words.into(), stage.map(|_| ["-entry", entry]))
            }
            (Language::Assembly, _) => {
                let version = text.lines().take(4).find_map(|it| it.strip_prefix("; Version: "));
                let version = version.map(str::trim).filter(|it| it.parse::<f32>().is_ok());
                (version.map_or(String::new(), |it| format!("--target-env spv{it}")), None)
            }
            _ => {
                let stage = self.stage.map_or("", |stage| stage.glsl);
                (format!("--quiet -g --target-env {VULKAN} -S {stage}"), None)
            }
        };
        let stage =
            stage.filter(|_| self.language == Language::Slang).map(|it| ["-stage", it.slang]);
        let words = words.split_whitespace().chain(entry.into_iter().chain(stage).flatten());
        Ok(words.map(String::from).collect())
    }

    /// It runs beside the file or a clean copy of it, so that both go by the file's bare name.
    fn run(&self, text: &str, is_as_saved: bool) -> Result<Vec<u8>> {
        let (tool, origin) = self.tool();
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let home = absolute(self.path)?.with_file_name("");
        let (name, output) =
            (argument_for(self.path), absolute(scratch.path().join("module.spv"))?);
        let mut command = Command::new(tool);
        command.args(self.arguments(text)?).stdin(Stdio::null()).current_dir(&home);
        if !is_as_saved {
            std::fs::write(scratch.path().join(&name), text).context("cannot copy it")?;
            command.current_dir(scratch.path());
        }
        if self.language != Language::Assembly {
            command.args(self.options.defines.iter().map(|define| format!("-D{define}")));
            for folder in (!is_as_saved).then_some(&home).into_iter().chain(&self.options.includes)
            {
                command.arg(OsString::from_iter(["-I".into(), absolute(folder)?.into_os_string()]));
            }
        }
        command.args(&self.options.passed_on).arg(name);
        command.arg(if self.language == Language::Hlsl { "-Fo" } else { "-o" }).arg(&output);

        let ran = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!("it needs {tool}, which is not on PATH; get it from {origin}")
            }
            _ => anyhow!("cannot run {tool}: {error}"),
        })?;
        let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).trim().to_owned();
        if !ran.status.success() {
            let text = if said.is_empty() { ran.status.to_string() } else { said };
            bail!(Diagnostics { tool, text });
        }
        messages::pass_on(&said);
        files::read(&output).with_context(|| format!("the module that {tool} was to write"))
    }
}

/// The file's name, in a form that no tool takes for an option or a file of options.
fn argument_for(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default();
    let is_plain = name.as_encoded_bytes().first().is_some_and(u8::is_ascii_alphanumeric);
    Path::new(if is_plain { "" } else { "." }).join(name)
}

/// Beyond ASCII, GLSL has only comments and the names of files.
fn with_ascii_comments(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("#include") {
        true => line.to_owned(),
        false => line.replace(|c: char| !c.is_ascii(), "?"),
    };
    text.split_inclusive('\n').map(line).collect()
}
