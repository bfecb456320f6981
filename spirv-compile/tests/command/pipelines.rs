//! Linked pairs, and state files.

use serde_json::Value;

use crate::folder::{FRAGMENT, Folder, VERTEX, module, rows};

const PAIR: &str = "--link shaders/lit.vert.spv shaders/lit.frag.spv";

/// Every key of version 1. Whatever the format becomes, this text must keep opening.
const VERSION_1: &str = r#"
version = 1
target = "Steam-Deck"
wave = 32
robust_buffers = true
null_descriptors = true
samples = 4
sample_shading = true
alpha_to_coverage = true
alpha_to_one = false
dual_source = false
multiview = true
point_size = false
primitive = "line"
vertex = { module = "lit.vert.spv", entry = "main", specialization = { 7 = 1.5, 8 = "0xff" } }
fragment = { module = "lit.frag.spv" }
compute = { entry = "main" }
bindings = [
    { set = 0, binding = 0, offset = 64, inline_bytes = 64 },
    { binding = 1, offset = 256, stride = 64, sampler_offset = 32 },
    { binding = 2, dynamic_index = 0 },
]
attributes = [{ location = 0, format = "R16G16_SNORM", binding = 1, offset = 4, instance_divisor = 2 }]
colors = [
    { location = 0, format = "R16_UNORM", blend = "with_alpha", channels = "r" },
    { location = 1, export = "uint16", integer_bits = [8, 8, 8, 8] },
]
"#;

fn reflection(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&folder.succeeds(&format!("{line} --emit reflection")).out).unwrap()
}

#[test]
fn a_pair_shares_one_layout_and_its_symbols_differ() {
    let folder = Folder::new();
    let listing = folder.succeeds(PAIR).out;
    assert!(listing.contains("\nmain.vert:\n") && listing.contains("\nmain.frag:\n"), "{listing}");
    let both = reflection(&folder, PAIR);
    assert_eq!([0, 1].map(|stage| both[stage]["descriptors"][0]["offset"].clone()), [0, 16]);
    folder.succeeds(&format!("{PAIR} -o pair.elf"));
    folder.succeeds(&format!("{PAIR} --stage frag -o frag.bin"));
    let (elf, code) = (folder.read("pair.elf"), folder.read("frag.bin"));
    assert!(elf.windows(code.len()).any(|window| window == code));
}

#[test]
fn linking_removes_the_varyings_that_are_not_read() {
    let folder = Folder::new();
    folder.write("empty.spv", module(&[(FRAGMENT, "f")]));
    folder.write("depth.toml", "vertex.module = 'shaders/lit.vert.spv'");
    assert!(folder.succeeds(PAIR).out.contains("exp param0"));
    for line in ["--link shaders/lit.vert.spv empty.spv", "depth.toml"] {
        let listing = folder.succeeds(line).out;
        assert!(listing.contains("exp pos0") && !listing.contains("exp param"), "{listing}");
    }
}

#[test]
fn one_module_may_hold_both_stages() {
    let folder = Folder::new();
    folder.write("m.spv", module(&[(VERTEX, "v"), (FRAGMENT, "f"), (FRAGMENT, "g")]));
    folder.fails("--link m.spv", 1, r#"frag entry points ["f", "g"], pick one"#);
    folder.write("g.toml", "fragment.entry = 'g'");
    for line in ["--link m.spv", "m.spv"] {
        let table = folder.succeeds(&format!("{line} --state g.toml --stats tsv")).out;
        assert_eq!(Vec::from_iter(rows(&table).iter().map(|row| row[1])), ["entry", "v", "g"]);
    }
    folder.fails("--link shaders/lit.frag.spv", 1, "lit.frag.spv: there is no vert entry");
    folder.fails(
        "--link shaders/lit.frag.spv m.spv",
        1,
        "lit.frag.spv has no stage that the other",
    );
}

#[test]
fn state_reaches_the_code_and_what_is_left_out_keeps_its_default() {
    let folder = Folder::new();
    let with = |state: &str, input: &str| {
        folder.write("s.toml", state);
        folder.succeeds(&format!("{input} --state s.toml")).out
    };
    for input in [PAIR, "shaders"] {
        assert_eq!(with("", input), folder.succeeds(input).out);
    }
    let colors = "\u{feff}[[colors]]\r\nlocation = 0\r\nformat = 'B8G8R8A8_SRGB'\r\n";
    assert!(with(colors, "shaders/lit.frag.spv").contains("v_cvt_pkrtz_f16_f32"));
    let attributes = "attributes = [{ location = 0, format = 'R8G8B8A8_SNORM', offset = 20 }]";
    let listing = with(attributes, PAIR);
    assert!(listing.contains("format:26 idxen offset:20"), "{listing}");
    // RDNA takes no typed fetch of several channels.
    let listing = with(attributes, &format!("{PAIR} --target gfx1030"));
    let typed = Vec::from_iter(listing.lines().filter(|line| line.contains("tbuffer_load")));
    assert!(typed.iter().all(|line| line.contains("format_x ")), "{listing}");
    assert!(typed.iter().any(|line| line.contains("offset:22")), "{listing}");
    let listing = with("", &format!("{PAIR} --target gfx1030"));
    assert!(!listing.contains("tbuffer_load") && listing.contains(" idxen"), "{listing}");

    let (constant, compute) = ("compute.specialization = { 0 = 74565 }", "shaders/reduce.comp.spv");
    assert!(with(constant, compute).contains("0x12345"));
    assert!(with(constant, &format!("{compute} --spec 0=0x54321")).contains("0x54321"));
}

#[test]
fn bindings_with_types_are_packed_in_order() {
    let folder = Folder::new();
    let bindings = "bindings = [
        { binding = 1, type = 'combined_image_sampler' },
        { binding = 0, type = 'uniform_buffer', count = 3 },
    ]";
    folder.write("s.toml", bindings);
    assert_eq!(
        reflection(&folder, &format!("{PAIR} --state s.toml"))[1]["descriptors"][0]["offset"],
        48
    );
    folder.write("s.toml", bindings.replace("uniform_buffer", "uniform_buffer_dynamic"));
    let both = reflection(&folder, &format!("{PAIR} --state s.toml"));
    assert_eq!(both[0]["descriptors"][0]["dynamic_index"], 0);
    assert_eq!(both[1]["descriptors"][0]["offset"], 0);
    folder.write("s.toml", "bindings = []");
    folder.fails(&format!("{PAIR} --state s.toml"), 1, "the layout has no binding 0 in set 0");
}

#[test]
fn a_file_that_names_its_modules_is_an_input_whose_target_the_command_line_overrides() {
    let folder = Folder::new();
    folder.write("shaders/lit.toml", VERSION_1);
    let targets = |options: &str| {
        let table =
            folder.succeeds(&format!("shaders/lit.toml --validate --stats tsv {options}")).out;
        let rows = rows(&table);
        Vec::from_iter(rows[1..].iter().map(|row| [row[2], row[16], row[3]].join(" ")))
    };
    assert_eq!(targets(""), ["gfx1033 32 vert", "gfx1033 32 frag"]);
    assert_eq!(targets("--wave 64 --stage frag"), ["gfx1033 64 frag"]);
    assert_eq!(
        targets("--target vega10,navi21 --stage vert"),
        ["gfx900 64 vert", "gfx1030 32 vert"]
    );
    folder.fails("shaders/lit.toml --stage comp", 1, "no input has a comp entry point");
    folder.fails("shaders/lit.toml --state shaders/lit.toml", 2, "its own state");
    folder.write("moved.toml", VERSION_1);
    folder.fails("moved.toml", 1, r#"moved.toml: the module "lit.vert.spv": cannot open it"#);
}

#[test]
fn a_mistake_in_a_state_file_is_named() {
    let folder = Folder::new();
    let mistakes = [
        ("\nsample = 4", "s.toml: line 2: unknown field `sample`, expected one of"),
        ("version = 2\nnew_key = 1", "version 2 of the format"),
        ("[[colors]]\nlocation = 0\nformat = 'R8'", "line 3: \"R8\" is not a format"),
        ("samples = ", "line 1: "),
        ("samples = 3", "3 samples"),
        ("target = 'gfx1'", "there are gfx803, gfx900"),
        ("target = 'vega10'\nwave = 32", "gfx900 does not run wave32"),
        ("wave = 32", "gfx900 runs only wave64"),
        ("vertex.specialization = { size = 1 }", "SpecId"),
        ("bindings = [{ binding = 0, type = 'texture' }]", "`sampled_image`"),
        ("bindings = [{ binding = 0, offset = 2, stride = 16 }]", "multiples of 4"),
        ("bindings = [{ binding = 0 }]", "either `type`"),
        (
            "bindings = [{ binding = 0, dynamic_index = 0 }, { binding = 1, dynamic_index = 0 }]",
            "binding 1 in set 0 is no buffer",
        ),
        ("attributes = [{ location = 0, format = 'R8G8B8_UNORM' }]", "R8G8B8A8_UNORM"),
        ("attributes = [{ location = 0, format = 'R8_SRGB' }]", "vertex format R8_SRGB"),
        ("attributes = [{ location = 256, format = 'R8_UINT' }]", "below 32"),
        ("colors = [{ location = 8, export = 'r32' }]", "below 8"),
        ("colors = [{ location = 0, export = 'r32', channels = 'x' }]", "rgba"),
        ("colors = [{ location = 0, export = 'r32' }, { location = 0, export = 'r32' }]", "two"),
    ];
    for (state, cause) in mistakes {
        folder.write("s.toml", state);
        let run = folder.run(&format!("{PAIR} --state s.toml"));
        assert!(run.code != 0 && run.err.contains(cause), "{state}: {}", run.err);
    }
    folder.write("s.toml", "");
    folder.fails("s.toml", 1, "names no `module`");
    folder.fails("shaders/lit.vert.spv --state s.toml -o s.toml", 2, "overwrite");
}
