//! Running tests on stock RADV, in strict mode.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use crate::environment::{repository, required};
use crate::vulkan::{Driver, Gpu, built};

/// Set in the copy of this program that has the shim preloaded.
const INSIDE: &str = "VERMILION_TEST_ON_RADV";

/// `scripts/with-radv program`, or nothing if RADV cannot be had.
pub fn with_radv(program: impl AsRef<OsStr>) -> Option<Command> {
    static SHIM: LazyLock<PathBuf> =
        LazyLock::new(|| built(&["-p", "vermilion-drm-shim"], "libvermilion_drm_shim.so"));
    static FETCHED: LazyLock<bool> =
        LazyLock::new(|| script().arg("true").status().is_ok_and(|status| status.success()));
    fn script() -> Command {
        let mut command = Command::new(repository().join("scripts/with-radv"));
        command.env("VERMILION_SHIM", &*SHIM).env("VERMILION_DEBUG", "strict");
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    }
    let mut command = required(FETCHED.then(script), "RADV")?;
    command.arg(program);
    Some(command)
}

/// Asserts that a program ended well and logged no error, and gives what it printed.
pub fn success(output: Output) -> String {
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && !text.contains("[ERROR"), "{}\n{text}", output.status);
    text
}

pub fn is_inside() -> bool {
    env::var_os(INSIDE).is_some()
}

/// Runs the calling test again in a process of its own, where [`is_inside`] holds.
pub fn run_inside() -> Option<Output> {
    let thread = std::thread::current();
    let name = thread.name().expect("the harness names a thread after its test");
    run_tests_inside(&["--exact", name, "--nocapture"])
}

/// The same for the tests that the harness's `arguments` select.
pub fn run_tests_inside(arguments: &[&str]) -> Option<Output> {
    let mut command = with_radv(env::current_exe().unwrap())?;
    Some(command.args(arguments).env(INSIDE, "1").output().unwrap())
}

pub fn on_radv(test: impl FnOnce(Gpu)) {
    if is_inside() {
        let gpu = Gpu::open(Driver::Environment).unwrap();
        assert!(gpu.name().contains("RADV VEGA10"), "{}", gpu.name());
        test(gpu);
    } else if let Some(output) = run_inside() {
        assert!(success(output).contains("1 passed"));
    }
}

/// Runs `test` on RADV, and then on our driver.
pub fn on_both_drivers(test: impl Fn(&Gpu)) {
    on_radv(|gpu| test(&gpu));
    if !is_inside()
        && let Some(gpu) = Gpu::open(Driver::Vermilion)
    {
        test(&gpu);
    }
}
