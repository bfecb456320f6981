//! SPIR-V from text, by Khronos' tools. Each function gives nothing if its tool is missing.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::environment::tool;

/// Compiles GLSL for `stage`, which is `vert`, `frag` or `comp`.
pub fn glsl(stage: &str, source: &str) -> Option<Vec<u32>> {
    from_text(stage, source)
}

/// Assembles SPIR-V assembly.
pub fn assemble(source: &str) -> Option<Vec<u32>> {
    from_text("spvasm", source)
}

/// Builds a GLSL or assembly file, as its extension says.
pub fn build(source: &Path) -> Option<Vec<u32>> {
    let is_assembly = source.extension().is_some_and(|extension| extension == "spvasm");
    let mut command =
        Command::new(tool(if is_assembly { "spirv-as" } else { "glslangValidator" })?);
    if !is_assembly {
        command.arg("-V");
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    let module = folder.path().join("module.spv");
    command.args(["--target-env", "vulkan1.2", "-o"]).arg(&module).arg(source);
    let output = command.output().expect("the tool starts");
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "cannot build {}:\n{said}", source.display());
    let bytes = fs::read(module).expect("the tool wrote its output");
    Some(bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect())
}

fn from_text(extension: &str, source: &str) -> Option<Vec<u32>> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("shader").with_extension(extension);
    fs::write(&path, source).expect("the temporary folder is writable");
    build(&path)
}
