//! `--emit html`.

use std::fs;

use spirv_compile::{Options, Source, Target};
use walkdir::WalkDir;

use crate::folder::{FRAGMENT, Folder, VERTEX, module};
use crate::tools::{glsl, shared};

/// Each stretch of the page from `start` to the next `end`.
pub fn between<'a>(page: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    page.split(start).skip(1).map(move |rest| rest.split_once(end).unwrap().0)
}

#[test]
fn every_entry_point_and_target_has_a_section_without_debug_information_too() {
    let folder = Folder::new();
    folder.write("m.spv", module(&[(VERTEX, "a"), (FRAGMENT, "b")]));
    folder.succeeds("m.spv --target gfx803,gfx900,gfx1030 -o m.html");
    let page = String::from_utf8(folder.read("m.html")).unwrap();
    for part in ["<section ", "<td><a href=", "no debug information"] {
        assert_eq!(page.matches(part).count(), 6, "{part}");
    }
}

/// The figures follow from gfx900's four SIMDs, 64 KiB of LDS and 16 workgroups, and 256 VGPRs.
#[test]
fn the_page_says_what_limits_occupancy() {
    let folder = Folder::new();
    let verdict = |invocations: u32, shared_floats: u32, carried_vectors: u32| {
        let text = format!(
            "#version 450
            layout(local_size_x = {invocations}) in;
            layout(binding = 0) buffer B {{ uint turns; vec4 data[]; }};
            shared float common_[{shared_floats}];
            void main() {{
                uint id = gl_LocalInvocationIndex;
                vec4 kept[{carried_vectors}];
                for (int i = 0; i < {carried_vectors}; i++) kept[i] = data[id + i];
                for (uint turn = 0; turn < turns; turn++)
                    for (int i = 0; i < {carried_vectors}; i++) kept[i] *= kept[i];
                for (int i = 0; i < {carried_vectors}; i++) data[id + i] = kept[i];
                common_[(id + turns) % {shared_floats}] = data[id].x;
                barrier();
                data[id].y = common_[0];
            }}"
        );
        glsl(&folder, "a.comp", &text)?;
        let page = folder.succeeds("a.comp.spv --emit html").out;
        let card = between(&page, "card occupancy", "<table").next().unwrap();
        let [limit, advice] = [("<h2>", "</"), ("<p>", "</")]
            .map(|(start, end)| between(card, start, end).next().unwrap());
        Some(format!("{limit}. {advice}"))
    };
    let cases = [
        ((64, 1, 1), "10 of 10 waves per SIMD, limited by the chip."),
        (
            (128, 1, 1),
            "8 of 10 waves per SIMD, limited by workgroup count. Only 16 workgroups of 2 waves",
        ),
        (
            (1024, 1, 1),
            "8 of 10 waves per SIMD, limited by workgroup size. Another workgroup of 16 waves",
        ),
        (
            (256, 4100, 1),
            "3 of 10 waves per SIMD, limited by LDS. 16 bytes fewer of LDS (16384 or less) would give 4 waves.",
        ),
        ((64, 1, 16), "3 of 10 waves per SIMD, limited by VGPRs."),
        ((64, 1, 16), " fewer (64 or less) would give 4 waves."),
        ((512, 1, 16), " fewer (64 or less) would give 4 waves."),
        (
            (256, 4100, 16),
            " fewer (64 or less) and 16 bytes fewer of LDS (16384 or less) would give 4 waves.",
        ),
    ];
    for ((invocations, shared_floats, carried_vectors), expected) in cases {
        let Some(verdict) = verdict(invocations, shared_floats, carried_vectors) else { return };
        assert!(verdict.contains(expected), "{verdict}");
    }
}

#[test]
fn what_a_subgroup_operation_sets_aside_is_not_plotted_as_live_throughout() {
    let page = Folder::new().succeeds("shaders/reduce.comp.spv --emit html").out;
    let live =
        Vec::from_iter(between(&page, "<u style=\"--n:", "</p>").filter(|row| row.contains("<b ")));
    // The shader starts with nothing but its index in the workgroup.
    assert!(live[0].starts_with("1\""), "{}", live[0]);
}

#[test]
fn a_loop_is_found_though_its_jump_is_long() {
    let folder = Folder::new();
    // Each is two instructions with a literal, and a short branch reaches 128 KiB.
    let body = "x = x * 1.5 * x + 2.5;\n".repeat(8400);
    let text = format!(
        "#version 450
        layout(binding = 0) buffer B {{ uint turns; float data[]; }};
        void main() {{
            precise float x = data[gl_GlobalInvocationID.x];
            for (uint turn = 0; turn < turns; turn++) {{\n{body}}}
            data[gl_GlobalInvocationID.x] = x;
        }}"
    );
    let Some(()) = glsl(&folder, "a.comp", &text) else { return };
    let page = folder.succeeds("a.comp.spv --emit html").out;
    let jumps = Vec::from_iter(between(&page, ">s_setpc_b64<", "</p>"));
    assert!(
        !jumps.is_empty() && jumps.iter().all(|jump| jump.contains("<a data-block=")),
        "{jumps:?}"
    );
    assert!(page.contains(" blocks, 1 loop<") && page.contains("class=\"edge back\""));
}

#[test]
fn on_real_shaders_the_page_changes_no_code_and_plots_no_more_registers_than_it_has() {
    let Some(corpus) = shared("corpus/shaders") else { return };
    let paths =
        WalkDir::new(corpus).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    let modules = paths.filter(|path| path.extension().is_some_and(|it| it == "spv"));
    let (folder, mut checked) = (Folder::new(), 0);
    for (path, target) in modules.step_by(23).zip(Target::DISTINCT.into_iter().cycle()) {
        let (spirv, mut options) = (fs::read(&path).unwrap(), Options::default());
        options.target = target;
        let Ok(plain) = spirv_compile::compile(&Source::new(&spirv), &options) else { continue };
        options.keep.findings = true;
        let shader = spirv_compile::compile(&Source::new(&spirv), &options).unwrap();
        assert!(shader.code == plain.code, "{path:?}");
        let line = format!("- --target {} --wave {} --emit html", target.name, target.wave_size);
        let page = folder.run_with(&line, &spirv, "off").out;
        let peaks =
            Vec::from_iter(between(&page, ">peak ", "<").map(|it| it.parse::<u32>().unwrap()));
        let statistics = shader.statistics;
        assert!(
            peaks[0] <= statistics.vgprs && peaks[1] <= statistics.sgprs,
            "{path:?}: {peaks:?}"
        );
        assert_eq!(page.matches("<code><b ").count() as u32, statistics.instructions, "{path:?}");
        checked += 1;
    }
    assert!(checked > 30);
}
