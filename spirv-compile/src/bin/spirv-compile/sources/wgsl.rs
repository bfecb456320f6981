//! WGSL, through naga.

use anyhow::{Context, Result, ensure};
use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::Diagnostics;

/// One module with all the entry points.
pub fn compile(text: &str, name: &str, defines: &[String]) -> Result<Vec<u8>> {
    let refusal = |text| Diagnostics { tool: "naga", text };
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
