//! Tessellation and geometry shaders.

use serde_json::{Value, json};

use crate::folder::{Folder, rows};
use crate::tools::glsl;

const ALL: &str = "--link a.vert.spv a.tesc.spv a.tese.spv a.geom.spv a.frag.spv";

const SOURCES: [(&str, &str); 5] = [
    (
        "a.vert",
        "layout(constant_id = 4) const float SCALE = 2;
        layout(binding = 3) uniform Camera { vec4 eye; };
        layout(location = 5) in vec4 given;
        layout(location = 0) out vec4 place;
        layout(location = 1) out vec4 unread;
        void main() { place = SCALE * given - eye; unread = exp2(given); }",
    ),
    (
        "a.tesc",
        "layout(vertices = 3) out;
        layout(location = 0) in vec4 given[];
        layout(location = 1) in vec4 given_unread[];
        layout(location = 0) out vec4 place[];
        layout(location = 1) out vec4 unread[];
        void main() {
            place[gl_InvocationID] = given[gl_InvocationID];
            unread[gl_InvocationID] = given_unread[0];
            gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 4;
        }",
    ),
    (
        "a.tese",
        "layout(triangles) in;
        layout(location = 0) in vec4 given[];
        void main() { gl_Position = mat3x4(given[0], given[1], given[2]) * gl_TessCoord; }",
    ),
    (
        "a.geom",
        "layout(triangles) in;
        layout(line_strip, max_vertices = 3) out;
        void main() {
            for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); }
        }",
    ),
    ("a.frag", "layout(location = 0) out vec4 colour; void main() { colour = vec4(1); }"),
];

fn pipeline() -> Option<Folder> {
    let folder = Folder::new();
    for (name, text) in SOURCES {
        glsl(&folder, name, &format!("#version 460\n{text}"))?;
    }
    Some(folder)
}

/// These columns of each row, joined by spaces.
pub fn table(folder: &Folder, line: &str, columns: &[&str]) -> Vec<String> {
    let text = folder.succeeds(&format!("{line} --stats tsv")).out;
    let rows = rows(&text);
    let at = |name| rows[0].iter().position(|it| it == name).unwrap();
    let cells = |row: &Vec<&str>| Vec::from_iter(columns.iter().map(|it| row[at(it)])).join(" ");
    rows[1..].iter().map(cells).collect()
}

#[test]
fn each_compiles_alone_or_is_refused_by_name() {
    let Some(folder) = pipeline() else { return };
    let alone = "a.tesc.spv a.tese.spv a.geom.spv";
    for target in ["gfx900", "gfx1030", "gfx1100 --wave 32", "gfx1201"] {
        let stages = table(&folder, &format!("{alone} --target {target}"), &["stage", "status"]);
        assert_eq!(stages, ["tesc ok", "tese ok", "geom ok"], "{target}");
    }
    folder.fails("a.tese.spv --target gfx803", 1, "tessellation shaders on gfx803");
    folder.fails("a.geom.spv --target gfx1010", 1, "geometry shaders on gfx1010");
}

#[test]
fn a_pipeline_has_a_row_for_each_hardware_shader() {
    let Some(folder) = pipeline() else { return };
    let (hull, geometry) = ("a.vert.spv + a.tesc.spv main", "a.tese.spv + a.geom.spv main");
    let names = |target| table(&folder, &format!("{ALL} --target {target}"), &["file", "entry"]);
    assert_eq!(names("gfx900"), [hull, geometry, "a.geom.spv main (copy)", "a.frag.spv main"]);
    assert_eq!(names("gfx1100"), [hull, geometry, "a.frag.spv main"]);
    folder.fails("--link a.vert.spv a.tesc.spv a.frag.spv", 1, "cannot follow a tesc shader");
}

#[test]
fn what_no_later_stage_reads_goes_and_a_lanes_own_vertex_stays_out_of_lds() {
    let Some(folder) = pipeline() else { return };
    assert!(folder.succeeds("a.vert.spv").out.contains("v_exp_f32"));
    assert!(!folder.succeeds(ALL).out.contains("v_exp_f32"));
    assert_eq!(table(&folder, ALL, &["lds_bytes"])[0], "0");
    folder.write("s.toml", "patch_vertices = 4");
    assert_ne!(table(&folder, &format!("{ALL} --state s.toml"), &["lds_bytes"])[0], "0");
}

#[test]
fn a_copy_of_the_patch_costs_nothing_unless_it_is_changed() {
    let Some(folder) = pipeline() else { return };
    let hull = |copy: &str| {
        let reads =
            format!("vec4 copy[3] = {copy}; place[gl_InvocationID] = copy[gl_InvocationID];");
        let text = SOURCES[1].1.replace("place[gl_InvocationID] = given[gl_InvocationID];", &reads);
        glsl(&folder, "a.tesc", &format!("#version 460\n{text}"));
        table(&folder, ALL, &["instructions", "lds_bytes"]).remove(0)
    };
    let direct = table(&folder, ALL, &["instructions", "lds_bytes"]).remove(0);
    assert_eq!(hull("{ given[0], given[1], given[2] }"), direct);
    assert_ne!(hull("{ given[0], given[2], given[1] }"), direct);
    assert_ne!(hull("{ given[0], given[1], vec4(2) }"), direct);
}

#[test]
fn a_state_file_names_every_stage() {
    let Some(folder) = pipeline() else { return };
    let keys = ["vertex", "tess_control", "tess_evaluation", "geometry", "fragment"];
    let lines =
        keys.iter().zip(SOURCES).map(|(key, it)| format!("{key}.module = '{}.spv'\n", it.0));
    folder.write("all.toml", String::from_iter(lines));
    let columns = ["stage", "instructions", "vgprs", "lds_bytes"];
    assert_eq!(table(&folder, "all.toml", &columns), table(&folder, ALL, &columns));
}

#[test]
fn a_merged_shader_shows_both_its_stages() {
    let Some(folder) = pipeline() else { return };
    let reflection = folder.succeeds(&format!("{ALL} --spec 4=3.0 --emit reflection")).out;
    let hull = &serde_json::from_str::<Value>(&reflection).unwrap()[0];
    assert_eq!(hull["stages"], json!(["vert", "tesc"]));
    assert_eq!([&hull["inputs"][0]["location"], &hull["descriptors"][0]["binding"]], [5, 3]);
    for format in ["asm", "html"] {
        let text = folder.succeeds(&format!("{ALL} --emit {format}")).out;
        for line in ["SCALE * given", "gl_TessLevelInner[0]", "gl_TessCoord", "EmitVertex"] {
            assert!(text.contains(line), "{format} lacks {line}");
        }
    }
}
