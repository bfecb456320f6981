//! Tables that were saved again, or damaged, before `compare` reads them.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::folder::{Folder, VERTEX, module, rows};

/// A folder with a table of three shaders in `old`, and that table.
fn with_table() -> (Folder, String) {
    let folder = Folder::new();
    let table = folder.succeeds("shaders --stats tsv").out;
    folder.write("old", &table);
    (folder, table)
}

fn with_cell(table: &str, line: usize, column: usize, text: &str) -> String {
    let mut rows = rows(table);
    rows[line - 1][column] = text;
    rows.iter().map(|row| row.join("\t") + "\n").collect()
}

#[test]
fn a_table_cut_anywhere_in_a_row_is_an_error_that_names_the_line() {
    let (folder, table) = with_table();
    let last_row = table.trim_end().rfind('\n').unwrap() + 1;
    for end in last_row + 1..table.len() - 1 {
        folder.write("cut", &table[..end]);
        folder.fails("compare old cut --fail-above 0", 1, "cut: line 4: ");
    }
    folder.fails("compare cut old", 1, "cut: line 4: ");
    folder.write("cut", table.trim_end());
    folder.succeeds("compare old cut --fail-above 0");
    folder.fails("compare old cut --fail-above stack_bytes=0", 1, "end the line");
}

#[test]
fn an_empty_or_odd_cell_is_an_error_that_names_the_line() {
    let (folder, table) = with_table();
    for (column, name) in rows(&table)[0].iter().enumerate() {
        folder.write("new", format!("\r\n\r\n{}", with_cell(&table, 3, column, "")));
        folder.fails(
            "compare old new --fail-above 0",
            1,
            &format!("new: line 5: `{name}` is empty"),
        );
    }
    for odd in ["1,234", "1.234", "-1", "NaN", "1\t2"] {
        folder.write("new", with_cell(&table, 2, 7, odd));
        folder.fails("compare old new", 1, "new: line 2: ");
    }
    folder.write("new", "file,stage,status\n\"a,vert,ok\n\"b\",vert,ok\n");
    folder.fails("compare old new", 1, "new: line 2: the quote");

    let json = folder.succeeds("shaders --stats json").out;
    let at = json.rfind("\"vgprs\"").unwrap();
    folder.write("new", format!("{}\"other{}", &json[..at], &json[at + 1..]));
    folder.fails("compare old new", 1, "new: line 82: `vgprs` is empty");
    folder.write("new", &json[..at]);
    folder.fails("compare old new", 1, "at line 93");
}

#[test]
fn a_column_that_is_empty_throughout_is_left_out_but_passes_no_threshold() {
    let (folder, table) = with_table();
    folder.write("new", (2..=4).fold(table, |table, line| with_cell(&table, line, 17, "")));
    assert!(!folder.succeeds("compare old new --fail-above 0").out.contains("latency"));
    folder.fails("compare old new --fail-above latency=0", 1, "new: line 2: `latency` is empty");
}

#[test]
fn a_table_saved_again_gives_the_same_report() {
    let folder = Folder::new();
    folder.write("shaders/\u{e9}.spv", folder.read("shaders/lit.vert.spv"));
    folder.write("shaders/empty.spv", "");
    let table = folder.run("shaders --stats tsv").out;
    folder.write("old", &table);
    let each_line =
        |edit: &dyn Fn(&str) -> String| String::from_iter(table.lines().map(|it| edit(it) + "\n"));
    let quoted = each_line(&|line| format!("\"{}\"", line.replace('\t', "\"\t\"")));
    let (header, body) = table.split_once('\n').unwrap();
    let forms = [
        quoted.replace('\t', ","),
        quoted.replace('\t', ";"),
        quoted,
        format!("{}\n{body}", header.to_uppercase().replace('_', " ")),
        format!("Nightly run\n\n{table}\t\t\n{header}\n"),
        table.replace('\n', "\r"),
        table.replace("\t64\t", "\t64.0\t").replace("\tok\t", "\t OK \t"),
        table.replace('\u{e9}', "e\u{301}"),
        each_line(&|line| line.trim_end().into()),
        each_line(&|line| format!("\"two\nlines\"\t{line}")),
    ];
    let utf16 = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = folder.succeeds("compare old old").out;
    for (index, form) in forms.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
        folder.write("new", form);
        assert_eq!(folder.succeeds("compare old new --fail-above 0").out, expected, "{index}");
    }
}

#[test]
fn an_entry_points_name_stays_text_and_still_matches() {
    let folder = Folder::new();
    folder.write("m.spv", module(&["=A1", "\"a\"", " @a", ""].map(|name| (VERTEX, name))));
    let table = folder.succeeds("m.spv --stats tsv").out;
    let names = Vec::from_iter(rows(&table).into_iter().map(|row| row[1]));
    assert_eq!(names, ["entry", "'=A1", "'\"a\"", "' @a", ""]);
    folder.write("new", &table);
    folder.write("old", table.replace('\'', ""));
    assert!(folder.succeeds("compare old new").out.starts_with("4 shaders"));
}

#[test]
fn no_damage_to_a_table_makes_compare_panic() {
    let (folder, table) = with_table();
    let samples = [table, folder.succeeds("shaders --stats json").out];
    let pieces = [
        "", "\t", "\n", "\r", "\"", "'", ",", "{", "}", "[", "\\", "/", "\u{e9}", "\u{feff}",
        "1e999",
    ];
    let mut random = SmallRng::seed_from_u64(1);
    for sample in samples.iter().cycle().take(200) {
        let mut bytes = sample.clone().into_bytes();
        for _ in 0..random.random_range(1..4) {
            let start = random.random_range(0..bytes.len());
            let end = bytes.len().min(start + random.random_range(0..12));
            bytes.splice(start..end, pieces[random.random_range(0..pieces.len())].bytes());
        }
        folder.write("new", &bytes);
        let run = folder.run("compare old new --fail-above 0");
        assert!(run.code <= 1, "{}: {}", bytes.escape_ascii(), run.err);
    }
}
