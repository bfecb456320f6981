//! The figures in each format, `--require` and `--skip-unsupported`.

use serde_json::Value;

use crate::folder::{Folder, KERNEL, VERTEX, module};
use crate::page::between;
use crate::tools::{Debugged, glsl, quoted};

/// With a row of the table, and the listing and the page of the same.
fn all_formats(folder: &Folder, line: &str) -> (Value, String, String) {
    let [table, listing, page] =
        ["--stats json", "", "--emit html"].map(|it| folder.succeeds(&format!("{line} {it}")).out);
    (serde_json::from_str::<Value>(&table).unwrap()[0].take(), listing, page)
}

#[test]
fn the_table_the_listing_and_the_page_agree() {
    let folder = Folder::new();
    let Some(()) = glsl(&folder, "a.comp", include_str!("march.comp")) else { return };
    let (row, listing, page) = all_formats(&folder, "a.comp.spv");
    let figure = |name: &str| row[name].as_u64().expect(name);
    assert_eq!(row["limited_by"], "vgprs");
    assert!(
        figure("live_vgprs") <= figure("used_vgprs") && figure("used_vgprs") <= figure("vgprs")
    );
    // A SIMD of gfx900 has 256 for each lane, in fours.
    assert_eq!(
        figure("used_vgprs") - figure("save_vgprs"),
        256 / figure("waves_after_saving") / 4 * 4
    );
    let kinds = ["valu", "salu", "vmem", "smem", "lds", "export", "wait", "control"];
    let counts = kinds.map(|kind| figure(&format!("{kind}_instructions")));
    assert_eq!(counts.iter().sum::<u64>(), figure("instructions"));
    assert_eq!(counts[0] as usize, listing.matches("\tv_").count());

    let advice = format!("{} VGPRs fewer", row["save_vgprs"]);
    let used = format!("{} used, {} live", row["used_vgprs"], row["live_vgprs"]);
    for part in ["limited by VGPRs", &advice, &used, &format!("{} VALU, ", counts[0])] {
        assert!(listing.contains(part), "{part}: {listing}");
    }
    for part in
        [advice, format!("VGPRs<th>{}", row["used_vgprs"]), format!(">peak {}<", row["live_vgprs"])]
    {
        assert!(page.contains(&part), "{part}");
    }
}

#[test]
fn shared_vgprs_and_the_lds_of_inputs_are_named_in_each() {
    let folder = Folder::new();
    let (row, listing, page) = all_formats(&folder, "shaders/lit.frag.spv");
    assert_eq!([&row["lds_bytes"], &row["input_lds_bytes"]], [0, 96]);
    assert!(
        listing.contains("96 per wave for interpolated") && page.contains("96 B for interpolated")
    );

    let text = "#version 450
        #extension GL_KHR_shader_subgroup_shuffle : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B { uint data[]; };
        void main() { uint id = gl_LocalInvocationIndex; data[id] = subgroupShuffle(id, data[id]); }";
    folder.write("a.comp", text);
    let (row, listing, page) = all_formats(&folder, "a.comp --target gfx1030");
    assert_eq!(row["shared_vgprs"], 8);
    assert_eq!(row["used_vgprs"], row["vgprs"].as_u64().unwrap() + 8);
    assert!(listing.contains("and 8 that the wave's halves share") && page.contains("+ 8 shared"));
}

#[test]
fn the_page_says_when_glslang_damaged_the_source() {
    let folder = Folder::new();
    let strings = &format!("%a = OpString \"a\"\nOpSource GLSL 450 %a {}", quoted("A\nB@C\nD"));
    let module =
        Debugged { strings, lines: ["OpLine %a 1 0", "OpLine %a 3 0"], ..Debugged::default() };
    let Some(()) = module.assemble(&folder) else { return };
    let mut spirv = folder.read("m.spv");
    let at = spirv.windows(2).position(|it| it == b"@C").unwrap();
    spirv[at] = 0xff;
    folder.write("m.spv", spirv);
    let page = folder.succeeds("m.spv --emit html").out;
    assert!(page.contains("glslang 12 damaged the text") && !page.contains("has no text"));
}

#[test]
fn a_broken_requirement_fails_and_names_the_shader() {
    let folder = Folder::new();
    folder.succeeds(
        "shaders --require waves_per_simd>=8 --require limited_by==chip --require time_us>0",
    );
    let line = "shaders --require lds_bytes=0 --require stage!=vert --require instructions<1000 -o page.html";
    let said = folder.fails(line, 1, "").err;
    let expected = [
        "spirv-compile: shaders/lit.vert.spv: main (vert, gfx900): stage is vert, but stage!=vert is required",
        "spirv-compile: shaders/reduce.comp.spv: main (comp, gfx900): lds_bytes is 512, but lds_bytes=0 is required",
    ];
    assert_eq!(Vec::from_iter(said.lines()), expected);
    assert!(folder.path("page.html").exists());
    folder.fails("shaders/lit.vert.spv --require vgprs<4 -o a.elf", 1, "a.elf was not written");
    folder.fails("shaders --require executed_cycles<9", 1, "executed_cycles is not known");
    let mistakes = [
        ("waves_per_simd", "in quotes"),
        ("waves>1", "waves_per_simd, "),
        ("vgprs<many", "is a number"),
        ("stage<a", "is text"),
        ("stage!==vert", "a comparison"),
    ];
    for (condition, cause) in mistakes {
        folder.fails(&format!("shaders --require {condition}"), 2, cause);
    }
}

#[test]
fn what_is_unsupported_may_be_skipped_but_not_what_is_wrong() {
    let folder = Folder::new();
    folder.write("shaders/m.spv", module(&[(VERTEX, "v"), (KERNEL, "k")]));
    folder.fails("shaders -o page.html", 1, "page.html was not written");
    folder.fails(
        "shaders --skip-unsupported -o page.html",
        0,
        "skipped shaders/m.spv: k: unsupported",
    );
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert_eq!(page.matches("<section ").count(), 4);
    assert!(between(&page, "<li>", "</ul>").next().unwrap().contains("shaders/m.spv: k"));

    folder.write("shaders/empty.spv", "");
    folder.fails("shaders --skip-unsupported -o other.html", 1, "other.html was not written");
    folder.fails("shaders/m.spv --skip-unsupported -o a.elf", 2, "cannot be used");
}
