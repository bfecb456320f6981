//! Choosing chips and wave sizes.

use crate::folder::{Folder, rows};

const SHADER: &str = "shaders/reduce.comp.spv";

/// The target and the wave size of each row.
fn targets(table: &str) -> Vec<String> {
    rows(table)[1..].iter().map(|row| format!("{} {}", row[2], row[16])).collect()
}

#[test]
fn every_listed_name_picks_its_chip_in_any_case() {
    let folder = Folder::new();
    let list = folder.succeeds("--list-targets").out;
    assert!(list.contains("gfx1033  32,64  vangogh steam-deck"), "{list}");
    for line in list.lines().skip(1) {
        let words = Vec::from_iter(line.split_whitespace());
        let names = [&words[..1], &words[2..]].concat().join(",").to_uppercase();
        let table = folder.succeeds(&format!("{SHADER} --stats tsv --target {names}")).out;
        assert_eq!(targets(&table), [format!("{} 64", words[0])]);
    }
}

#[test]
fn several_targets_give_one_table_or_one_listing_after_another() {
    let folder = Folder::new();
    let line = format!("{SHADER} --target rx580,navi21 --target vega10 --wave 32,64");
    let table = folder.succeeds(&format!("{line} --stats tsv")).out;
    assert_eq!(targets(&table), ["gfx803 64", "gfx1030 32", "gfx1030 64", "gfx900 64"]);
    let listing = folder.succeeds(&line).out;
    assert!(listing.contains("(comp, gfx1030 wave32)"), "{listing}");
    assert_eq!(listing.matches("and 0 of constant data").count(), 4, "padding is no data");
    folder.fails(&format!("{line} -o a.elf"), 2, "one target");
}

#[test]
fn wave32_needs_some_chip_that_runs_it() {
    let folder = Folder::new();
    folder.fails(&format!("{SHADER} --wave 32"), 2, "gfx900 runs only wave64");
    folder.fails(&format!("{SHADER} --wave 16"), 2, "32, 64");
    let line = format!("{SHADER} --wave 32 --target gfx803,gfx1030 --stats tsv");
    let run = folder.fails(&line, 0, "warning: gfx803 runs only wave64");
    assert_eq!(targets(&run.out), ["gfx803 64", "gfx1030 32"]);
}

#[test]
fn a_failure_has_a_row_for_each_target_and_one_message() {
    let run = Folder::new().run("missing.spv --target gfx1030 --wave 64,32 --stats tsv");
    assert_eq!(targets(&run.out), ["gfx1030 64", "gfx1030 32"]);
    assert_eq!((run.code, run.err.lines().count()), (1, 1));
}
