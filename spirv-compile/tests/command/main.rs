//! The command, run as a user would.

mod answers;
mod browsing;
mod compare;
mod diff;
mod files;
mod folder;
mod fossilize;
mod links;
mod outputs;
mod page;
mod pipelines;
mod rays;
mod source_lines;
mod sources;
mod spills;
mod stages;
mod stored;
mod tables;
mod targets;
mod tools;

use std::fs;

use serde_json::{Value, json};

use crate::folder::{FRAGMENT, Folder, KERNEL, VERTEX, module, rows};

const COLUMNS: &str = "file entry target stage status words time_us instructions code_bytes sgprs vgprs \
    spilled_sgprs spilled_vgprs scratch_bytes lds_bytes waves_per_simd wave_size latency inverse_throughput \
    limited_by save_sgprs save_vgprs save_lds_bytes waves_after_saving used_sgprs used_vgprs live_sgprs live_vgprs \
    shared_vgprs input_lds_bytes valu_instructions salu_instructions vmem_instructions smem_instructions \
    lds_instructions export_instructions wait_instructions control_instructions stack_bytes";

#[test]
fn assembly_has_source_lines_and_ends_with_statistics() {
    let out = Folder::new().succeeds("shaders/lit.frag.spv").out;
    let (code, statistics) = out.rsplit_once("\ts_endpgm\n").unwrap();
    assert!(
        code.contains("main:\n")
            && code.contains("; lit.frag:11  vec4 texel = texture(albedo, uv);\n")
            && code.contains("\timage_sample "),
        "{out}"
    );
    for word in ["; SGPRs: ", "; VGPRs: ", "; Occupancy: 10 waves", "; Code size: "] {
        assert!(statistics.contains(word), "{out}");
    }
}

#[test]
fn standard_input_in_either_byte_order_gives_the_same_code() {
    let folder = Folder::new();
    let expected = folder.succeeds("shaders/reduce.comp.spv --emit bin").bytes;
    let mut spirv = folder.read("shaders/reduce.comp.spv");
    assert_eq!(folder.run_with("- --emit bin", &spirv, "off").bytes, expected);
    spirv.chunks_mut(4).for_each(<[u8]>::reverse);
    assert_eq!(folder.run_with("- --emit bin", &spirv, "off").bytes, expected);
}

#[test]
fn the_output_files_name_picks_its_format() {
    let folder = Folder::new();
    for name in ["a.elf", "a.bin", "a.s"] {
        assert_eq!(
            folder.succeeds(&format!("shaders/lit.vert.spv --target gfx906 -o {name}")).out,
            ""
        );
    }
    let (elf, code) = (folder.read("a.elf"), folder.read("a.bin"));
    assert_eq!((&elf[..4], elf[18], elf[48]), (&b"\x7fELF"[..], 224, 0x2f));
    assert!(elf.windows(code.len()).any(|window| window == code));
    assert_eq!(folder.read("a.s"), folder.succeeds("shaders/lit.vert.spv --target gfx906").bytes);
}

#[test]
fn each_listing_can_be_emitted() {
    let folder = Folder::new();
    for (format, sign) in [("nir", "export "), ("backend", "image_sample"), ("cfg", "digraph")] {
        assert!(
            folder.succeeds(&format!("shaders/lit.frag.spv --emit {format}")).out.contains(sign),
            "{format}"
        );
    }
    let reflection: Value =
        serde_json::from_str(&folder.succeeds("shaders/reduce.comp.spv --emit reflection").out)
            .unwrap();
    assert_eq!(
        reflection[0]["specialization_constants"],
        json!([{ "id": 0, "type": "u32", "default": 1 }])
    );
    assert_eq!(reflection[0]["descriptors"][1]["offset"], 16);
    assert_eq!(reflection[0]["push_constant_bytes"], 4);
}

#[test]
fn specialization_reaches_the_code() {
    let folder = Folder::new();
    assert!(folder.succeeds("shaders/reduce.comp.spv --spec 0=74565").out.contains("0x12345"));
    folder.fails(
        "shaders/reduce.comp.spv --spec 0=1.5",
        1,
        "constant 0 is u32, which cannot hold 1.5",
    );
    folder.fails(
        "shaders/reduce.comp.spv --spec 9=1",
        0,
        "warning: no specialization constant has the id 9",
    );
}

#[test]
fn a_bad_file_in_a_folder_is_a_row_and_stops_nothing() {
    let folder = Folder::new();
    folder.write("shaders/m\tn\n.spv", "");
    let run = folder.fails("--stats tsv --repeat 2 -j 2 shaders", 1, "shaders/m\\tn\\n.spv: ");
    let rows = rows(&run.out);
    assert_eq!(rows[0].join(" "), COLUMNS);
    assert!(rows.iter().all(|row| row.len() == rows[0].len()));
    assert_eq!(rows[1][..5], ["shaders/lit.frag.spv", "main", "gfx900", "frag", "ok"]);
    assert!(rows[1][5..].iter().all(|cell| cell.parse::<u32>().is_ok() || *cell == "chip"));
    assert!(rows[3][4].contains("empty"));
    assert_eq!(rows[4][3..5], ["comp", "ok"]);

    let table: Value = serde_json::from_str(&folder.run("--stats json shaders").out).unwrap();
    assert_eq!(table[0]["instructions"].to_string(), rows[1][7]);
    assert_eq!(
        (&table[2]["file"], &table[2]["sgprs"]),
        (&json!("shaders/m\tn\n.spv"), &Value::Null)
    );
}

#[test]
fn threads_change_no_output() {
    let folder = Folder::new();
    assert_eq!(folder.succeeds("shaders -j 1").out, folder.succeeds("shaders -j 3").out);
}

#[test]
fn entry_points_are_picked_by_name_and_stage() {
    let folder = Folder::new();
    folder.write("m.spv", module(&[(VERTEX, "a"), (FRAGMENT, "a"), (VERTEX, "\n:")]));
    let all = folder.succeeds("m.spv").out;
    assert_eq!(
        Vec::from_iter(all.lines().filter(|line| line.ends_with(':'))),
        ["a.0:", "a.1:", "___:"]
    );
    assert_eq!(rows(&folder.succeeds("m.spv --entry a --stats tsv").out).len(), 3);
    folder.succeeds("m.spv --entry a --stage frag -o a.bin");
    folder.fails("m.spv -o a.bin", 1, "use --entry");
    folder.fails("m.spv --entry b", 1, "no entry point named \"b\"; the module has \"a\" (Vertex)");
}

#[test]
fn bad_input_is_named_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("kept.elf", "old");
    folder.write("empty.spv", "");
    folder.write("text.spv", folder.read("shaders/lit.frag"));
    folder.write("short.spv", &folder.read("shaders/lit.vert.spv")[..202]);
    folder.write("kernel.spv", module(&[(VERTEX, "v"), (KERNEL, "k")]));
    let causes = [
        ("empty.spv", "empty"),
        ("short.spv", "cut short"),
        ("text.spv", "GLSL"),
        ("kernel.spv", "Kernel"),
        ("missing.spv", "No such file"),
    ];
    for (input, cause) in causes {
        folder.fails(&format!("{input} -o kept.elf"), 1, cause);
        assert_eq!(folder.read("kept.elf"), b"old");
    }
    fs::create_dir(folder.path("nothing")).unwrap();
    folder.fails("nothing", 1, "holds no .spv file");
    folder.fails("shaders/lit.vert.spv -o nowhere/a.elf", 1, "cannot write nowhere/a.elf");
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    let mistakes = [
        ("", "Usage"),
        ("a.spv --target gfx1", "navi31 rx7900"),
        ("a.spv --spec 1", "ID=VALUE"),
        ("a.spv -j 0", "zero"),
        ("a.spv --repeat 0", "zero"),
        ("a.spv --stats tsv --emit asm", "cannot be used with"),
        ("shaders -o a.elf", "one module"),
        ("shaders/lit.vert.spv -o shaders/lit.vert.spv", "overwrite"),
        ("compare a.tsv", "NEW.tsv"),
    ];
    for (line, cause) in mistakes {
        folder.fails(line, 2, cause);
    }
}

#[test]
fn the_library_alone_has_none_of_the_commands_dependencies() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["tree", "--frozen", "--no-default-features", "--edges=normal", "--prefix=none"]);
    let tree = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap().stdout;
    let tree = String::from_utf8(tree).unwrap();
    let has = |name: &str| tree.lines().any(|line| line.split(' ').next() == Some(name));
    assert!(has("aco-like-backend"), "{tree}");
    for name in ["anyhow", "askama", "clap", "naga", "rayon", "serde_json", "toml"] {
        assert!(!has(name), "{name}: {tree}");
    }
}

#[test]
fn rust_log_turns_on_logging() {
    assert!(
        Folder::new().run_with("shaders/lit.vert.spv", &[], "debug").err.contains("translate: ")
    );
}

#[test]
fn the_manual_and_the_completions_know_the_subcommands_options() {
    let folder = Folder::new();
    let page = folder.succeeds("man").out;
    for part in [".TH spirv-compile 1", r"list\-targets", r"fail\-above", ".SH EXAMPLES"] {
        assert!(page.contains(part), "{part}: {page}");
    }
    for shell in ["bash", "zsh", "fish"] {
        let script = folder.succeeds(&format!("completions {shell}")).out;
        assert!(script.contains("gfx1030") && script.contains("fail-above"), "{shell}");
    }
}
