//! Awkward names, pipes and disks.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::folder::{Folder, PROGRAM, rows};

#[test]
fn any_file_name_works() {
    let folder = Folder::new();
    let names = [&b"-a.spv"[..], b"\xff\xfe.spv", b"a\n b.spv"].map(OsStr::from_bytes);
    for name in names {
        fs::write(folder.path("").join(name), folder.read("shaders/lit.vert.spv")).unwrap();
    }
    let output = OsStr::from_bytes(b"\xfd\n.tsv");
    let mut command = folder.command("--stats tsv -o");
    assert!(command.arg(output).arg("--").args(names).status().unwrap().success());
    let table = fs::read_to_string(folder.path("").join(output)).unwrap();
    let files = Vec::from_iter(rows(&table).into_iter().map(|row| row[0]));
    assert_eq!(files, ["file", "'-a.spv", r"\xff\xfe.spv", r"a\n b.spv"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.succeeds("shaders --stats tsv -o a.tsv");
    let lines =
        ["shaders", "compare a.tsv a.tsv", "man", "completions zsh", "--list-targets", "--help"];
    for line in lines {
        let (_, unread) = std::io::pipe().unwrap();
        let output = folder.command(line).stdout(unread).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]), "{line}");
    }
}

#[test]
fn a_failed_write_leaves_the_old_output_whole_and_nothing_else() {
    let folder = Folder::new();
    folder.write("kept.s", "old");
    let with_small_files = r#"trap "" XFSZ; ulimit -f 1; exec "$0" shaders -o kept.s"#;
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", with_small_files, PROGRAM])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("cannot write kept.s: File too large"), "{message}");
    assert_eq!((output.status.code(), folder.read("kept.s")), (Some(1), b"old".into()));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_replaced_output_keeps_its_permissions() {
    let folder = Folder::new();
    folder.write("private.s", "old");
    fs::set_permissions(folder.path("private.s"), Permissions::from_mode(0o600)).unwrap();
    folder.succeeds("shaders -o private.s");
    assert_eq!(fs::metadata(folder.path("private.s")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_name_cannot_reverse_the_rest_of_its_line() {
    let run = Folder::new().fails("a\u{202e}b.spv --stats tsv", 1, r"a\u{202e}b.spv: cannot open");
    assert_eq!(rows(&run.out)[1][0], r"a\u{202e}b.spv");
}
