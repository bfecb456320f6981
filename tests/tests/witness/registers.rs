//! The committed register table is what its source gives.

use std::fs;
use std::process::Command;

use vermilion_tests::environment::{repository, shared, tool};

#[test]
fn the_table_is_current() {
    let (Some(source), Some(python)) = (shared("hardware/registers/gfx9.json"), tool("python3"))
    else {
        return;
    };
    let script = repository().join("scripts/generate-registers");
    let generated = Command::new(python).arg(script).arg(source).output().unwrap();
    assert!(generated.status.success());
    let table = repository().join("amdgpu/src/registers/gfx9.rs");
    if fs::read(&table).unwrap() != generated.stdout {
        fs::write(&table, generated.stdout).unwrap();
        panic!("{} was out of date, and has been written again", table.display());
    }
}
