//! `spirv-compile compare`.

use crate::folder::Folder;

#[test]
fn compare_gives_totals_means_and_extremes() {
    let folder = Folder::new();
    folder.write(
        "old.tsv",
        "file\tstage\tstatus\tinstructions\na\tvert\tok\t10\nb\tfrag\tok\t100\nc\tcomp\tok\t7\n",
    );
    folder.write("new.tsv", "file\tstatus\tstage\tinstructions\nx/a\tok\tvert\t20\nx/b\tok\tfrag\t32\nx/c\tbad\tcomp\t\n");
    let report = folder
        .succeeds("compare old.tsv new.tsv")
        .out
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let parts = [
        "2 shaders are ok in both tables, 1 only in the old",
        "instructions 110 52 0.473 0.800 1 1",
        "Most helped (instructions): 0.320 100 -> 32 x/b",
        "Most hurt (instructions): 2.000 10 -> 20 x/a",
    ];
    for part in parts {
        assert!(report.contains(part), "{report}");
    }
    folder.fails("compare old.tsv shaders/lit.frag", 1, "no column `file`");
}

/// A table whose rows have spaces between their cells, and `-` for an empty one.
fn table(rows: &[&str]) -> String {
    let header = "file entry target stage status instructions waves_per_simd wave_size";
    [&[header], rows].concat().join("\n").replace(' ', "\t").replace('-', "")
}

#[test]
fn a_shader_past_a_threshold_fails_the_build() {
    let folder = Folder::new();
    folder.write("old", table(&["a main x vert ok 100 10 64", "b main x frag ok 900 8 64"]));
    folder.write("new", table(&["a main x vert ok 107 10 64", "b main x frag ok 500 6 64"]));
    folder.succeeds("compare old new");
    folder.succeeds("compare old new --fail-above 7%,waves_per_simd=25");
    let run = folder.fails(
        "compare old new --fail-above 6.9",
        1,
        "a vert: instructions went from 100 to 107",
    );
    assert!(run.out.contains("Most helped"));
    folder.fails("compare old new --by waves_per_simd --fail-above 24", 1, "from 8 to 6");
    folder.fails("compare old new --fail-above vgprs=0", 1, "needs the column `vgprs`");
    folder.fails("compare old new --fail-above nan", 2, "from 0 up");
    folder.fails("compare old new --fail-above regs=1", 2, "sgprs, vgprs");
}

#[test]
fn a_shader_that_no_longer_compiles_fails_the_build_but_a_removed_one_does_not() {
    let folder = Folder::new();
    let kept = "a main x vert ok 1 1 64";
    folder.write("old", table(&[kept, "b main x frag ok 1 1 64"]));
    folder.write("removed", table(&[kept]));
    folder.succeeds("compare old removed --fail-above 0");
    for row in ["b main x frag broken - - 64", "b - x - broken - - 64"] {
        folder.write("new", table(&[kept, row]));
        folder.fails("compare old new --fail-above 50", 1, "b frag no longer compiles: broken");
    }
}

#[test]
fn targets_are_matched_only_where_a_table_has_several() {
    let folder = Folder::new();
    let rows = ["a main x vert ok 10 1 64", "a main y vert ok 20 1 64", "a main y vert ok 40 1 32"];
    folder.write("all", table(&rows));
    folder.write("reordered", table(&["a main y vert ok 44 1 32", rows[1], rows[0]]));
    let run = folder.fails("compare all reordered --fail-above 0", 1, "a vert y wave32: ");
    assert_eq!(run.err.lines().count(), 1);
    assert!(run.out.contains("3 shaders") && run.out.contains("by target"), "{}", run.out);

    folder.write("x", table(&rows[..1]));
    folder.write("y", table(&rows[1..2]));
    folder.succeeds("compare all y --fail-above 0");
    folder.fails("compare x y --fail-above 0", 1, "from 10 to 20");
}

#[test]
fn a_table_saved_on_windows_is_read() {
    let folder = Folder::new();
    let table = folder.succeeds("shaders --stats tsv").out;
    folder.write("old", &table);
    folder.write("new", format!("\u{feff}{}", table.replace('\n', "\r\n")));
    assert_eq!(folder.succeeds("compare old new").out, folder.succeeds("compare old old").out);
}

#[test]
fn json_whose_rows_share_no_keys_is_refused_before_it_is_spread_out() {
    let folder = Folder::new();
    let objects = Vec::from_iter((0..1000).map(|key| format!(r#"{{"{key}": 1}}"#)));
    folder.write("wide", format!("[{}]", objects.join(",")));
    folder.fails("compare wide wide", 1, "wide: it has over 256 columns");
}
