//! Runs each file in `cases` through the passes that its first line names.

use std::fs;
use std::path::Path;

use nir::Pass;

use crate::CHECKED;

#[test]
fn cases_match_their_snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/cases");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "nir")) {
        let text = fs::read_to_string(&path).unwrap();
        let mut shader = nir::parse(&text).unwrap();
        nir::validate(&shader).unwrap();
        for name in text.lines().next().unwrap().strip_prefix("; passes: ").unwrap().split(' ') {
            let pass = Pass::ALL.iter().find(|pass| pass.name == name).unwrap();
            pass.run(&mut shader, CHECKED).unwrap();
        }
        insta::with_settings!({snapshot_path => "cases", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), shader);
        });
    }
}
