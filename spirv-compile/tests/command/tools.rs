//! Outside programs that make modules and judge listings. Each gives `None` if its tool is missing.

use std::process::Command;

#[allow(dead_code)]
#[path = "../../../tests/src/browser.rs"]
mod browser;
#[allow(dead_code)]
#[path = "../../../tests/src/environment.rs"]
mod environment;

pub use self::browser::Browser;
pub use self::environment::{shared, tool};
use crate::folder::Folder;

/// Runs a tool in the folder, and gives its standard output.
pub fn run(folder: &Folder, name: &str, arguments: &[&str]) -> Option<Vec<u8>> {
    let output = Command::new(tool(name)?).args(arguments).current_dir(folder.path("")).output();
    let output = output.unwrap();
    assert!(
        output.status.success(),
        "{name}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
    Some(output.stdout)
}

/// Compiles GLSL, with its text, to `NAME.spv`.
pub fn glsl(folder: &Folder, name: &str, text: &str) -> Option<()> {
    folder.write(name, text);
    let is_new = ["GL_EXT_ray_tracing", "GL_EXT_mesh_shader"].iter().any(|it| text.contains(it));
    let version = if is_new { "vulkan1.2" } else { "vulkan1.0" };
    run(
        folder,
        "glslangValidator",
        &["-V", "-g", "--target-env", version, name, "-o", &format!("{name}.spv")],
    )
    .map(drop)
}

/// A string in SPIR-V assembly.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}

/// What a module has besides the code of [`Debugged::assemble`], in SPIR-V assembly.
#[derive(Default)]
pub struct Debugged<'a> {
    pub entry: &'a str,
    pub imports: &'a str,
    pub strings: &'a str,
    /// They may use `%void`, and `%0u` to `%9u`.
    pub declarations: &'a str,
    /// Before a square root, and before an exponential.
    pub lines: [&'a str; 2],
}

impl Debugged<'_> {
    /// Writes a fragment shader to `m.spv`.
    pub fn assemble(&self, folder: &Folder) -> Option<()> {
        let Self { entry, imports, strings, declarations, lines: [first, second] } = self;
        let numbers = String::from_iter((0..10).map(|n| format!("%{n}u = OpConstant %uint {n}\n")));
        let text = format!(
            r#"OpCapability Shader
            OpExtension "SPV_KHR_non_semantic_info"
            %glsl = OpExtInstImport "GLSL.std.450"
            {imports}
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main {} %in %out
            OpExecutionMode %main OriginUpperLeft
            {strings}
            OpDecorate %in Location 0
            OpDecorate %out Location 0
            %void = OpTypeVoid
            %uint = OpTypeInt 32 0
            %float = OpTypeFloat 32
            %signature = OpTypeFunction %void
            %input = OpTypePointer Input %float
            %output = OpTypePointer Output %float
            %in = OpVariable %input Input
            %out = OpVariable %output Output
            {numbers}
            {declarations}
            %main = OpFunction %void None %signature
            %start = OpLabel
            %x = OpLoad %float %in
            {first}
            %y = OpExtInst %float %glsl Sqrt %x
            {second}
            %z = OpExtInst %float %glsl Exp2 %y
            OpStore %out %z
            OpReturn
            OpFunctionEnd"#,
            quoted(entry)
        );
        folder.write("m.spvasm", text);
        run(folder, "spirv-as", &["--target-env", "spv1.3", "m.spvasm", "-o", "m.spv"]).map(drop)
    }
}
