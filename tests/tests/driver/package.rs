//! The packages, unpacked in a clean folder and run with nothing of the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use vermilion_tests::environment::{repository, tool};
use vermilion_tests::screen::Screen;
use vermilion_tests::shim::Client;

use crate::programs::success;

/// Some of the files, each with something that it holds.
const CONTENTS: [(&str, &str); 7] = [
    ("lib/vermilion/vermilion_icd.json", "./libvulkan_vermilion.so"),
    ("share/bash-completion/completions/spirv-compile", "--target"),
    ("share/fish/vendor_completions.d/spirv-compile.fish", "-l target"),
    ("share/zsh/vendor-completions/_spirv-compile", "#compdef spirv-compile"),
    ("share/doc/vermilion/CHANGELOG.md", "Upgrading"),
    ("share/doc/vermilion/copyright", "MIT License"),
    ("share/doc/vermilion/docs/driver.md", "VERMILION_TARGET"),
];

/// An installed program, with no Cargo to fall back on.
fn installed(prefix: &Path, program: &str) -> Command {
    let mut command = Command::new(prefix.join("bin").join(program));
    let kept = ["HOME", "XDG_CACHE_HOME", "VERMILION_RADV"];
    command.current_dir(prefix).env_clear().env("PATH", "/usr/bin:/bin");
    command.envs(kept.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
    command
}

fn check(prefix: &Path, [vkcube, vulkaninfo]: &[PathBuf; 2]) {
    for (file, expected) in CONTENTS {
        assert!(fs::read_to_string(prefix.join(file)).expect(file).contains(expected), "{file}");
    }
    let page = prefix.join("share/man/man1/spirv-compile.1.gz");
    assert!(success(Command::new("zcat").arg(page)).contains(".TH spirv-compile 1"));
    assert!(prefix.join("share/doc/vermilion/licenses").read_dir().unwrap().count() > 10);

    let shader = "share/doc/vermilion/examples/shaders/lit.frag";
    assert!(success(installed(prefix, "spirv-compile").arg(shader)).contains("s_endpgm"));

    let mut summary = installed(prefix, "with-vermilion");
    summary.arg("bin/with-shim").arg(vulkaninfo).arg("--summary").env("VERMILION_DEVICE", "amdgpu");
    assert!(success(&mut summary).contains(&Client::Vermilion.device_name()));
    if Client::Radv.command("true").is_some() {
        let summary = success(installed(prefix, "with-radv").arg(vulkaninfo).arg("--summary"));
        assert!(summary.contains(&Client::Radv.device_name()));
    }
    if let Some(screen) = Screen::start() {
        let mut cube = installed(prefix, "with-vermilion");
        screen.assert_cube_spins(cube.arg(vkcube).env("VERMILION_PROFILE", "profile"));
        let page = success(installed(prefix, "spirv-compile").args(["profile", "--emit", "html"]));
        assert!(page.contains("Ranked by their share"));
    }
}

#[test]
fn both_packages_compile_a_shader_and_run_vkcube() {
    let tools = ["dpkg-shlibdeps", "vkcube", "vulkaninfo"].map(tool);
    let [Some(_), Some(vkcube), Some(vulkaninfo)] = tools else { return };
    let folder = tempfile::tempdir().unwrap();
    let profile = if cfg!(debug_assertions) { "--profile=dev" } else { "--profile=release" };
    let mut package = Command::new(repository().join("scripts/package"));
    success(package.args([profile, "--output"]).arg(folder.path()));
    let mut made = Vec::from_iter(folder.path().read_dir().unwrap().map(|e| e.unwrap().path()));
    made.sort();
    let [tarball, deb] = &made[..] else { panic!("{made:?}") };

    let listing = success(Command::new("dpkg-deb").arg("--contents").arg(deb));
    assert!(!listing.contains("/vulkan/"), "the loader would find the driver:\n{listing}");
    assert!(listing.lines().all(|line| line.contains(" root/root ")), "{listing}");
    let depends = success(Command::new("dpkg-deb").arg("--field").arg(deb).arg("Depends"));
    assert!(depends.contains("libc6 (>= "), "{depends}");

    let [root, moved] = ["root", "moved"].map(|name| folder.path().join(name));
    success(Command::new("dpkg-deb").arg("--extract").arg(deb).arg(&root));
    fs::create_dir(&moved).unwrap();
    success(
        Command::new("tar").args(["--strip-components=1", "-xf"]).arg(tarball).current_dir(&moved),
    );
    let programs = [vkcube, vulkaninfo];
    check(&root.join("usr"), &programs);
    check(&moved, &programs);
}
