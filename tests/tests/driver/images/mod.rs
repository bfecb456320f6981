//! Images, samplers, formats and transfers.
//!
//! Most tests do the same on our driver and on lavapipe, and compare. The last one runs them all
//! again with stock RADV in place of our driver, which checks the simulator by itself.

mod attachments;
mod formats;
mod layout;
mod sampling;
mod support;
mod transfers;

use std::env;
use std::process::Command;

use vermilion_tests::environment::repository;
use vermilion_tests::vulkan::built;

#[test]
fn stock_radv_passes_these_tests_on_the_simulator() {
    if support::on_radv() {
        return;
    }
    let output = Command::new(repository().join("scripts/with-radv"))
        .arg(env::current_exe().unwrap())
        .arg("images::")
        .env("VERMILION_SHIM", built(&["-p", "vermilion-drm-shim"], "libvermilion_drm_shim.so"))
        .env(support::ON_RADV, "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
}
