//! Source files as inputs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::folder::{Folder, rows};
use crate::tools::{self, Browser, Debugged, quoted, tool};

const GLSL: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"root.glsl\"
layout(location = 0) in float a;
layout(location = 0) out float o;
void main() {
    o = root(a) * SCALE;
}
";

const WGSL: &str = "override scale: f32 = 2.0;
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
@compute @workgroup_size(64)
fn scaled(@builtin(global_invocation_id) id: vec3u) {
    data[id.x] = sqrt(data[id.x]) * scale;
}
@fragment
fn shade(@location(0) colour: vec4f) -> @location(0) vec4f { return colour; }
";

/// Seven, as a float.
const SEVEN: &str = "0x40e00000";

fn with_include(name: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("lib")).unwrap();
    folder.write(&format!("lib/{name}"), "float root(float x) {\n    return sqrt(x);\n}\n");
    folder
}

#[test]
fn glsl_takes_macros_includes_and_its_stage_from_its_name() {
    let (folder, Some(_)) = (with_include("root.glsl"), tool("glslangValidator")) else { return };
    for (name, options) in
        [("a.frag", ""), ("a.FRAG.glsl", ""), ("a.glsl", "--stage frag"), ("-D.frag", "")]
    {
        folder.write(name, GLSL);
        let listing = folder.succeeds(&format!("-D SCALE=7 -I lib {options} -- {name}")).out;
        for part in ["(frag, gfx900)", "root.glsl:2  return sqrt(x);", SEVEN] {
            assert!(listing.contains(part), "{part}: {listing}");
        }
    }
    folder.fails("a.glsl", 1, "a.glsl: its stage is not known");
    folder.fails("a.frag -D-x", 2, "NAME=VALUE");
    let said =
        folder.fails("a.frag -I lib --stats tsv", 1, "\nERROR: a.frag:7: 'SCALE' : undeclared");
    assert!(
        rows(&said.out)[1][4].starts_with("glslangValidator: ERROR: a.frag:7:"),
        "{}",
        said.out
    );
    assert!(folder.succeeds("a.frag -I lib -X -DSCALE=7").out.contains(SEVEN));
}

#[test]
fn source_as_editors_save_it_gives_the_same_listing() {
    let (folder, Some(_)) = (Folder::new(), tool("glslangValidator")) else { return };
    let glsl = String::from_utf8(folder.read("shaders/lit.frag")).unwrap();
    for (name, text) in [("a.frag", &*glsl), ("a.wgsl", WGSL)] {
        let text = text.replacen('\n', " // cafe\n", 1);
        folder.write(name, &text);
        let expected = folder.succeeds(name).out;
        assert!(expected.contains(&format!("; {name}:")));
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let latin = text
            .replace("cafe", "caf\0")
            .bytes()
            .map(|it| if it == 0 { 0xe9 } else { it })
            .collect();
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for form in [utf16, latin, marked.into_bytes(), text.replace("cafe", "café").into_bytes()]
        {
            folder.write(name, form);
            assert_eq!(folder.succeeds(name).out, expected);
        }
    }
}

#[test]
fn sources_are_linked_named_by_state_files_and_found_in_a_folder_without_modules() {
    let (folder, Some(_)) = (Folder::new(), tool("glslangValidator")) else { return };
    fs::create_dir(folder.path("text")).unwrap();
    folder.write("text/lit.vert", include_str!("../../../examples/shaders/lit.vert"));
    folder.write("text/lit.frag", folder.read("shaders/lit.frag"));
    folder.write("text/common.glsl", "only ever included");
    folder.write("text/p.toml", "vertex.module = 'lit.vert'\nfragment.module = 'lit.frag'");
    let code = |line: &str| folder.succeeds(&format!("{line} --emit elf")).bytes;
    let expected = code("--link shaders/lit.vert.spv shaders/lit.frag.spv");
    assert_eq!(code("--link text/lit.vert text/lit.frag"), expected);
    assert_eq!(code("text/p.toml"), expected);
    let table = folder.succeeds("text --stats tsv").out;
    assert_eq!(
        Vec::from_iter(rows(&table).iter().map(|row| row[0])),
        ["file", "text/lit.frag", "text/lit.vert"]
    );
}

#[test]
fn wgsl_needs_no_tool() {
    let folder = Folder::new();
    folder.write("a.wgsl", WGSL);
    let output = folder.command("a.wgsl -D scale=7 -D other").env("PATH", "").output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    for part in ["scaled (comp, ", "shade (frag, ", "; a.wgsl:5  data[id.x] = sqrt(", SEVEN] {
        assert!(listing.contains(part), "{part}: {listing}");
    }
    folder.fails("a.wgsl -D scale=much", 1, "-D scale=much: expected a number");
    folder.write("a.wgsl", WGSL.replace("sqrt", "root"));
    folder.fails("a.wgsl", 1, "a.wgsl:5:18");
    folder.write("a.wgsl", "");
    folder.fails("a.wgsl", 1, "it has no entry point");
}

#[test]
fn assembly_is_assembled() {
    let (folder, Some(_)) = (Folder::new(), tool("spirv-as")) else { return };
    let Some(text) = tools::run(&folder, "spirv-dis", &["shaders/reduce.comp.spv"]) else { return };
    folder.write("a.spvasm", text);
    let code = |input: &str| folder.succeeds(&format!("{input} --emit bin")).bytes;
    assert_eq!(code("a.spvasm"), code("shaders/reduce.comp.spv"));
    folder.write("a.spvasm", "OpCapability Nothing");
    folder.fails("a.spvasm", 1, "spirv-as: error: 1: 14: Invalid capability");
}

#[test]
fn slangs_entry_points_and_lines_reach_the_page() {
    let (folder, Some(_)) = (with_include("root.slang"), tool("slangc")) else { return };
    let shade = "float4 main(float4 c : COLOR) : SV_Target {\n    return root(c.x) * SCALE;\n}";
    folder.write("a.frag.slang", format!("#include \"root.slang\"\n{shade}"));
    assert!(folder.succeeds("a.frag.slang -I lib -D SCALE=7").out.contains(SEVEN));
    folder.fails("a.frag.slang -I lib", 1, "undefined identifier 'SCALE'");

    let marked = shade.replace("float4 main", "[shader(\"fragment\")] float4 shade");
    folder.write("a.slang", format!("#include \"root.slang\"\n{marked}"));
    folder.succeeds("a.slang -I lib -D SCALE=7 -o page.html");
    let Some(mut page) = Browser::open(&folder.path("page.html"), [1400, 900]) else { return };
    assert!(page.text("texts('h1')").starts_with("a.slang shade"));
    page.click("holding('.file p', 'return sqrt(x);')");
    page.expect("holding('.block .picked', 'v_sqrt').textContent.includes('root.slang:2')");
}

/// No package has DXC. A script in its place takes down its arguments, and gives a module whose debug
/// information is as DXC's manual describes that of `-Zi`: one preprocessed text with `#line`.
#[test]
fn dxc_is_told_the_profile_and_its_preprocessed_text_reaches_the_page() {
    let folder = Folder::new();
    let text = "#line 1 \"a.hlsl\"\n#line 1 \"./root.hlsli\"\nfloat root(float x) {\n  return sqrt(x);\n}\n\
        #line 2 \"a.hlsl\"\nfloat main(float x : A) : SV_Target {\n  return exp2(root(x));\n}\n";
    let strings = &format!(
        "%a = OpString \"a.hlsl\"\n%b = OpString \"./root.hlsli\"\nOpSource HLSL 660 %a {}",
        quoted(text)
    );
    let lines = ["OpLine %b 2 10", "OpLine %a 3 10"];
    let module = Debugged { entry: "main", strings, lines, ..Debugged::default() };
    let Some(()) = module.assemble(&folder) else { return };
    folder.write(
        "dxc",
        "#!/bin/sh\necho \"$@\" > told\nfor last; do :; done\n/bin/cp m.spv \"$last\"\n",
    );
    fs::set_permissions(folder.path("dxc"), Permissions::from_mode(0o755)).unwrap();
    let told = |line: &str, text: &str| {
        folder.write(line.split(' ').next().unwrap(), text);
        let output = folder.command(line).env("PATH", folder.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(folder.read("told")).unwrap()
    };
    let start = "-spirv -fspv-target-env=vulkan1.2 -Zi -T";
    assert!(
        told("a.ps.hlsl -D A=1", "")
            .starts_with(&format!("{start} ps_6_6 -E main -DA=1 a.ps.hlsl -Fo /"))
    );
    assert!(
        told("a.hlsl -o page.html", "[shader(\"pixel\")]")
            .starts_with(&format!("{start} lib_6_6 a.hlsl"))
    );
    let Some(mut page) = Browser::open(&folder.path("page.html"), [1400, 900]) else { return };
    page.click("holding('.file p', 'return sqrt(x);')");
    page.expect("holding('.block .picked', 'v_sqrt').textContent.includes('root.hlsli:2')");
    assert_eq!(page.text("texts('.file i')"), ",,1,2,3,,2,3,4");
}

#[test]
fn a_missing_tool_is_named_with_where_to_get_it() {
    let folder = Folder::new();
    for (name, tool) in [
        ("a.frag", "glslangValidator"),
        ("a.ps.hlsl", "dxc"),
        ("a.comp.slang", "slangc"),
        ("a.spvasm", "spirv-as"),
    ] {
        folder.write(name, "");
        let output = folder.command(name).env("PATH", folder.path("shaders")).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        let expected =
            format!("{name}: it needs {tool}, which is not on PATH; get it from the Vulkan SDK");
        assert!(output.status.code() == Some(1) && said.contains(&expected), "{said}");
    }
}

#[test]
fn direct3d_bytecode_is_recognised() {
    let folder = Folder::new();
    for (part, advice) in [
        (b"DXIL", "it is DXIL; convert it with `dxil-spirv"),
        (b"SHEX", "it is DXBC; convert it with `vkd3d-compiler"),
    ] {
        let words = [1u32, 44, 1, 36].map(u32::to_le_bytes).concat();
        folder.write("a.cso", [&b"DXBC"[..], &[0; 16], &words, part, &[0; 4]].concat());
        folder.fails("a.cso", 1, advice);
    }
}

#[test]
fn a_tool_can_be_interrupted_whichever_thread_starts_it() {
    let folder = Folder::new();
    folder.write("glslangValidator", "#!/bin/sh\nexec /bin/grep SigBlk /proc/self/status\n");
    fs::set_permissions(folder.path("glslangValidator"), Permissions::from_mode(0o755)).unwrap();
    let blocked = |line: &str| {
        let output = folder.command(line).env("PATH", folder.path("")).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        said.lines().find(|it| it.starts_with("SigBlk")).expect(&said).to_owned()
    };
    assert_eq!(blocked("shaders/lit.frag shaders/lit.frag -j 2"), blocked("shaders/lit.frag"));
}

#[test]
fn wgsl_that_overflows_nagas_stack_costs_only_its_own_row() {
    let folder = Folder::new();
    let sum = "a + ".repeat(300_000);
    let text = format!("@fragment fn main() -> @location(0) f32 {{ let a = 1.0; return {sum}a; }}");
    folder.write("long.wgsl", text);
    let line = "long.wgsl shaders/lit.vert.spv --stats tsv";
    let table = folder.fails(line, 1, "long.wgsl: naga ended with").out;
    assert_eq!(rows(&table)[2][4], "ok");
}
