//! What tests need from outside the repository. Where it is missing they are skipped, except in CI.

use std::env;
use std::io::{Write, stderr};
use std::path::{Path, PathBuf};

/// The top of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in the workspace")
}

/// A path in the `shared` folder beside the repository.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = repository().join("../shared").join(path).canonicalize().ok();
    required(found, &format!("../shared/{path}"))
}

/// A program on `PATH`.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    required(env::split_paths(&path).map(|folder| folder.join(name)).find(|p| p.is_file()), name)
}

/// Passes `found` on. If it is nothing, says that the test is skipped, or fails it in CI.
pub fn required<T>(found: Option<T>, what: &str) -> Option<T> {
    if found.is_none() {
        assert!(env::var_os("CI").is_none(), "{what} is missing, and CI skips no test");
        let thread = std::thread::current();
        // Written directly, since the harness hides what a passing test prints.
        let _ =
            writeln!(stderr(), "skipped {}: {what} is missing", thread.name().unwrap_or("test"));
    }
    found
}
