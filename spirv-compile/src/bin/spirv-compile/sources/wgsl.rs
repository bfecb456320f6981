//! WGSL, through naga.
//!
//! naga recurses once for each term of a sum and each `else if`, and a stack overflow cannot be caught.
//! So it runs in a process of its own, as the other languages' tools do: this program, started again.

use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::Diagnostics;
use crate::output;

/// The first argument of that process. The file's name and the definitions follow.
const AS_CHILD: &str = "--internal-wgsl";

// Its exit status says what it has written to standard output.
const MODULE: u8 = 0;
const REASON: u8 = 3;
const DIAGNOSTICS: u8 = 4;

/// One module with all the entry points.
pub fn compile(text: &str, name: &str, defines: &[String]) -> Result<Vec<u8>> {
    let run = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([AS_CHILD, name]).args(defines).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // If it has ended without reading, its status says why.
        _ = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
        child.wait_with_output()
    };
    let ran = run().context("cannot run naga")?;
    let said = || String::from_utf8_lossy(&ran.stdout).into_owned();
    match ran.status.code().and_then(|code| code.try_into().ok()) {
        Some(MODULE) => Ok(ran.stdout),
        Some(REASON) => bail!(said()),
        Some(DIAGNOSTICS) => bail!(refusal(said())),
        _ => bail!(
            "naga ended with {}, as it does on a very long expression or chain of `else if`",
            ran.status
        ),
    }
}

/// `None` unless this process was started by [`compile`].
pub fn run_as_child() -> Option<Result<ExitCode>> {
    let mut arguments = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
    let name = arguments.next().filter(|first| first == AS_CHILD).and(arguments.next())?;
    Some(answer(&name, &Vec::from_iter(arguments)))
}

fn answer(name: &str, defines: &[String]) -> Result<ExitCode> {
    let text = io::read_to_string(io::stdin())?;
    let (status, bytes) = match translate(&text, name, defines).map_err(anyhow::Error::downcast) {
        Ok(module) => (MODULE, module),
        Err(Ok(Diagnostics { text, .. })) => (DIAGNOSTICS, text.into()),
        Err(Err(error)) => (REASON, format!("{error:#}").into()),
    };
    output::write(None, &bytes).map(|()| status.into())
}

fn refusal(text: String) -> Diagnostics {
    Diagnostics { tool: "naga", text }
}

fn translate(text: &str, name: &str, defines: &[String]) -> Result<Vec<u8>> {
    let module = naga::front::wgsl::parse_str(text)
        .map_err(|error| refusal(error.emit_to_string_with_path(text, name)))?;
    ensure!(!module.entry_points.is_empty(), "it has no entry point");
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| refusal(error.emit_to_string_with_path(text, name)))?;
    let (module, info) = process_overrides(&module, &info, None, &overrides(&module, defines)?)
        .context("cannot settle its overrides, which -D NAME=VALUE sets")?;
    let options = spv::Options {
        lang_version: (1, 5),
        flags: spv::WriterFlags::DEBUG,
        debug_info: Some(spv::DebugInfo {
            source_code: text,
            file_name: name,
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).context("naga")?;
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// A name that the module lacks is no error, so that one setting serves a whole folder.
fn overrides(module: &naga::Module, defines: &[String]) -> Result<PipelineConstants> {
    let mut constants = PipelineConstants::default();
    for define in defines {
        let (name, text) = define.split_once('=').unwrap_or((define, "1"));
        let mut declared = module.overrides.iter().map(|(_, it)| it);
        if let Some(declared) = declared.find(|it| it.name.as_deref() == Some(name)) {
            let value = text.parse::<bool>().map(f64::from).or(text.parse());
            let value = value.ok().with_context(|| format!("-D {define}: expected a number"))?;
            constants.insert(declared.id.map_or(name.into(), |id| id.to_string()), value);
        }
    }
    Ok(constants)
}
