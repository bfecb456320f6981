//! Source lines among the assembly, and its colour.

use std::process::Command;

use crate::folder::{Folder, PROGRAM};
use crate::tools::{self, Debugged, glsl, quoted, tool};

/// The comment that an instruction stands under.
fn comment_over<'a>(assembly: &'a str, mnemonic: &str) -> &'a str {
    let (before, _) = assembly.split_once(&format!("\t{mnemonic}")).expect(assembly);
    before.lines().rev().find_map(|line| line.strip_prefix("; ")).unwrap()
}

/// Those of the module's square root and its exponential.
fn comments(folder: &Folder, module: Debugged) -> Option<[String; 2]> {
    module.assemble(folder)?;
    let assembly = folder.succeeds("m.spv").out;
    Some(["v_sqrt", "v_exp"].map(|mnemonic| comment_over(&assembly, mnemonic).into()))
}

/// For a module whose code is on lines 2 and 3 of a file with this text.
fn comments_from(text: &str) -> Option<[String; 2]> {
    let strings = &format!("%a = OpString \"a\"\nOpSource GLSL 450 %a {}", quoted(text));
    let lines = ["OpLine %a 2 0", "OpLine %a 3 0"];
    comments(&Folder::new(), Debugged { strings, lines, ..Debugged::default() })
}

/// Replaces the first byte of a marked place in `m.spv`, with one that `spirv-as` would not write.
fn overwrite(folder: &Folder, marked: &[u8], byte: u8) {
    let mut module = folder.read("m.spv");
    let at = module.windows(marked.len()).position(|window| window == marked).unwrap();
    module[at] = byte;
    folder.write("m.spv", module);
}

#[test]
fn glslangs_lines_are_found_through_includes_and_line_directives() {
    let folder = Folder::new();
    folder.write("root.glsl", "float root(float x) {\r\n\treturn sqrt(x);\r\n}\r\n");
    let text = r#"#version 450
        #extension GL_GOOGLE_include_directive : require
        #include "root.glsl"
        layout(location = 0) in float a;
        layout(location = 0) out float o;
        void main() {
            float b = exp2(root(a));
            #line 100
            b = log2(b + 1);
            #line 7 "made.glsl"
            o = fract(b);
        }"#;
    let Some(()) = glsl(&folder, "a.frag", text) else { return };
    // The text comes from the module alone.
    folder.write("a.frag", "changed\n".repeat(200));
    let assembly = folder.succeeds("a.frag.spv").out;
    assert_eq!(
        ["v_sqrt", "v_exp", "v_log", "v_fract"].map(|it| comment_over(&assembly, it)),
        [
            "./root.glsl:2  return sqrt(x);",
            "a.frag:7  float b = exp2(root(a));",
            "a.frag:100  b = log2(b + 1);",
            "made.glsl:7  o = fract(b);"
        ]
    );
}

#[test]
fn a_line_is_quoted_only_if_it_is_known_which() {
    let cases = [
        ("\u{feff}#line 2\nB\r\n  C  ", ["a:2  B", "a:3  C"]),
        ("A\nB", ["a:2  B", "a:3"]),
        ("#version 450\n#define X\n// set up\n#line 2\nB\nC", ["a:2  B", "a:3  C"]),
        ("#version 150\n# line 1\nB\nC", ["a:2  B", "a:3  C"]),
        ("A /*\n#line 9\n*/ C", ["a:2  #line 9", "a:3  */ C"]),
        ("A\nB\n#line 2\nnot B\nC", ["a:2", "a:3  C"]),
        ("#line MACRO\nB\nC", ["a:2", "a:3"]),
        ("#line 4294967295\nB\nC", ["a:2", "a:3"]),
        ("#line 2 \"b\"\nB\n#line 3 \"a\"\nC", ["a:2", "a:3  C"]),
    ];
    for (text, expected) in cases {
        let Some(found) = comments_from(text) else { return };
        assert_eq!(found, expected, "{text:?}");
    }
}

#[test]
fn a_file_that_the_module_only_names_is_not_read() {
    let strings = r#"%a = OpString "shaders/lit.frag""#;
    let module = Debugged { strings, lines: ["OpLine %a 11 0", ""], ..Debugged::default() };
    let Some([comment, _]) = comments(&Folder::new(), module) else { return };
    assert_eq!(comment, "shaders/lit.frag:11");
}

#[test]
fn continued_text_is_joined_even_within_a_character() {
    let folder = Folder::new();
    let strings =
        "%a = OpString \"a\"\nOpSource GLSL 450 %a \"A\ncaf@\"\nOpSourceContinued \"$\nC\"";
    let lines = ["OpLine %a 2 0", "OpLine %a 3 0"];
    let Some(()) = Debugged { strings, lines, ..Debugged::default() }.assemble(&folder) else {
        return;
    };
    overwrite(&folder, b"@\0", "é".as_bytes()[0]);
    overwrite(&folder, b"$\n", "é".as_bytes()[1]);
    let assembly = folder.succeeds("m.spv").out;
    assert_eq!(["v_sqrt", "v_exp"].map(|it| comment_over(&assembly, it)), ["a:2  café", "a:3  C"]);
}

#[test]
fn nothing_is_quoted_after_a_line_end_may_have_been_overwritten() {
    let folder = Folder::new();
    let strings = "%a = OpString \"a\"\nOpSource GLSL 450 %a \"A\nB@C\nD\"";
    let lines = ["OpLine %a 1 0", "OpLine %a 3 0"];
    let Some(()) = Debugged { strings, lines, ..Debugged::default() }.assemble(&folder) else {
        return;
    };
    overwrite(&folder, b"@C", 0xff);
    let assembly = folder.succeeds("m.spv").out;
    assert_eq!(["v_sqrt", "v_exp"].map(|it| comment_over(&assembly, it)), ["a:1  A", "a:3"]);
}

#[test]
fn non_semantic_debug_information_of_any_version_gives_lines() {
    let folder = Folder::new();
    let module = Debugged {
        entry: "main",
        imports: r#"%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#,
        strings:
            "%a = OpString \"a.slang\"\n%b = OpString \"b.slang\"\n%start_of_a = OpString \"A\nro\"
            %rest_of_a = OpString \"ot\"\n%all_of_b = OpString \"power\"",
        declarations: "%source_a = OpExtInst %void %debug DebugSource %a %start_of_a
            %more = OpExtInst %void %debug DebugSourceContinued %rest_of_a
            %source_b = OpExtInst %void %debug DebugSource %b %all_of_b",
        lines: [
            "%first = OpExtInst %void %debug DebugLine %source_a %2u %2u %0u %0u",
            "%second = OpExtInst %void %debug DebugLine %source_b %1u %1u %0u %0u",
        ],
    };
    let Some(found) = comments(&folder, module) else { return };
    assert_eq!(found, ["a.slang:2  root", "b.slang:1  power"]);

    let expected = folder.succeeds("m.spv").out;
    overwrite(&folder, b"00\0", b'1');
    assert_eq!(folder.succeeds("m.spv").out, expected);
}

#[test]
fn users_text_stays_text_in_every_listing() {
    let folder = Folder::new();
    let odd = "x\r s_nop 0\x0b\x0c\x1b[31m\x7f\u{85}\u{9b}\u{2028}\u{202e} \"]; /* \\";
    let name = format!("{odd}\n s_nop 1\n");
    let text = format!("{odd}\n{}", "long ".repeat(40_000));
    let strings =
        &format!("%a = OpString {}\nOpSource GLSL 450 %a {}", quoted(&name), quoted(&text));
    let lines = ["OpLine %a 1 0", "OpLine %a 2 0"];
    let module = Debugged { entry: &name, strings, lines, ..Debugged::default() };
    let Some(()) = module.assemble(&folder) else { return };
    for format in ["asm", "nir", "backend", "cfg"] {
        let listing = folder.succeeds(&format!("m.spv --emit {format}")).out;
        for line in listing.split('\n') {
            let acts = |c: char| c.is_control() && c != '\t' || c == '\u{2028}';
            assert!(!line.contains(acts) && line.len() < 1000, "{format}: {line:?}");
            let is_comment = line.starts_with(if format == "cfg" { "// " } else { "; " });
            assert!(is_comment || !line.contains("s_nop 1"), "{format}: {line:?}");
        }
    }

    folder.succeeds("m.spv -o m.s");
    let arguments = ["-triple=amdgcn", "-mcpu=gfx900", "-filetype=obj", "m.s", "-o", "m.o"];
    let Some(_) = tools::run(&folder, "llvm-mc-22", &arguments) else { return };
    let arguments = ["-O", "binary", "-j", ".text", "m.o", "-"];
    let Some(bytes) = tools::run(&folder, "llvm-objcopy-22", &arguments) else { return };
    assert_eq!(bytes, folder.succeeds("m.spv --emit bin").bytes);
}

#[test]
fn colour_adds_nothing_else_and_goes_to_pipes_and_files_only_on_request() {
    let folder = Folder::new();
    let plain = folder.succeeds("shaders/lit.frag.spv").out;
    let painted = folder.succeeds("shaders/lit.frag.spv --color always").out;
    assert!(
        !plain.contains('\x1b') && painted.contains("\t\x1b[33mimage_sample\x1b[0m v"),
        "{painted}"
    );
    assert_eq!(
        anstream::adapter::strip_str(&painted.replace('\t', " ")).to_string(),
        plain.replace('\t', " ")
    );
}

#[test]
fn a_terminal_gets_colour_unless_it_is_declined() {
    let Some(script) = tool("script") else { return };
    let folder = Folder::new();
    let has_colour = |variables: &str, options: &str| {
        let line = format!("{variables} \"$PROGRAM\" shaders/lit.frag.spv {options}");
        let mut terminal = Command::new(&script);
        terminal.args(["-qec", &line, "/dev/null"]).current_dir(folder.path("")).env_clear();
        let output = terminal.env("TERM", "xterm").env("PROGRAM", PROGRAM).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout.contains(&0x1b)
    };
    assert!(has_colour("", "") && has_colour("NO_COLOR=1", "--color always"));
    assert!(!has_colour("NO_COLOR=1", "") && !has_colour("", "--color never"));
    assert!(!has_colour("", "-o a.s") && !folder.read("a.s").contains(&0x1b));
}
