//! Whole programs, through `scripts/with-vermilion`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use object::Object;

use amdgpu::Target;
use vermilion_tests::environment::{repository, tool};
use vermilion_tests::screen::Screen;
use vermilion_tests::vulkan::{Driver, Gpu, Options, built};

const LIBRARY: &str = "libvulkan_vermilion.so";

fn with_vermilion(program: &Path) -> Option<Command> {
    let [(_, manifest), others @ ..] =
        Driver::Vermilion.variables_for(&Target::GFX900, "strict")?;
    let mut command = Command::new(repository().join("scripts/with-vermilion"));
    let driver = PathBuf::from(manifest).with_file_name(LIBRARY);
    command.arg(program).env("VERMILION_DRIVER", driver).envs(others).env_remove("DISPLAY");
    Some(command)
}

/// All that a program prints.
pub fn success(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

#[test]
fn vulkaninfo_says_that_the_device_is_simulated() {
    let (Some(screen), Some(program)) = (Screen::start(), tool("vulkaninfo")) else { return };
    let Some(mut command) = with_vermilion(&program) else { return };
    let text = success(command.arg("--show-formats").env("DISPLAY", &screen.display));
    for expected in ["Vermilion (simulated Vega10)", "VK_KHR_xlib_surface", "FORMAT_B8G8R8A8_SRGB"]
    {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
}

#[test]
fn the_environment_chooses_the_chip_or_is_told_the_choices() {
    let Some(program) = tool("vulkaninfo") else { return };
    for (variables, succeeds, expected) in [
        (["Steam-Deck", "32", ""], true, "Vermilion (simulated Van Gogh)"),
        (["gfx1300", "", ""], false, "VERMILION_TARGET=gfx1300: the targets are gfx803, gfx900,"),
        (["rx580", "32", ""], false, "VERMILION_WAVE=32: the waves of gfx803 have 64 lanes"),
        (["rx580", "", "amdgpu"], false, "it drives only the chips that draw, not gfx803"),
    ] {
        let Some(mut command) = with_vermilion(&program) else { return };
        let names = ["VERMILION_TARGET", "VERMILION_WAVE", "VERMILION_DEVICE"];
        let output = command.envs(names.into_iter().zip(variables)).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() == succeeds && text.contains(expected), "{text}");
    }
}

#[test]
fn the_cache_uuid_follows_the_build_and_not_the_file() {
    let (Some(program), Ok(folder)) = (tool("vulkaninfo"), tempfile::tempdir()) else { return };
    let Some([(_, manifest), ..]) = Driver::Vermilion.variables("") else { return };
    let mut library = fs::read(Path::new(&manifest).with_file_name(LIBRARY)).unwrap();
    let uuid = |library: &[u8], modified: SystemTime| {
        let copy = folder.path().join(LIBRARY);
        fs::write(&copy, library).unwrap();
        fs::File::open(&copy).unwrap().set_modified(modified).unwrap();
        let text = success(with_vermilion(&program).unwrap().env("VERMILION_DRIVER", copy));
        text.lines().find(|line| line.contains("pipelineCacheUUID")).unwrap().to_owned()
    };
    let first = uuid(&library, SystemTime::UNIX_EPOCH);
    assert_eq!(uuid(&library, SystemTime::now()), first);
    let file = object::File::parse(&*library).unwrap();
    let id = file.build_id().unwrap().unwrap().as_ptr().addr() - library.as_ptr().addr();
    library[id] ^= 1;
    assert_ne!(uuid(&library, SystemTime::UNIX_EPOCH), first);
}

#[test]
fn the_compute_example_is_valid() {
    if Gpu::open_with(Options { validate: true, ..Options::default() }).is_none() {
        return;
    }
    let example = built(&["-p", "vermilion-tests", "--example", "compute"], "examples/compute");
    let Some(mut command) = with_vermilion(&example) else { return };
    let text = success(command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"));
    assert_eq!(text, "Vermilion (simulated Vega10) says that the sum is 499500000\n");
}

#[test]
fn vkcube_spins_under_wayland() {
    let (Some(screen), Some(program)) = (Screen::start(), tool("vkcube-wayland")) else { return };
    let (Some(compositor), Some(mut command)) =
        (screen.start_compositor(), with_vermilion(&program))
    else {
        return;
    };
    screen.assert_cube_spins(command.env("WAYLAND_DISPLAY", &compositor.socket));
}

#[test]
fn vkcube_spins() {
    let (Some(screen), Some(program)) = (Screen::start(), tool("vkcube")) else { return };
    let Some(mut command) = with_vermilion(&program) else { return };
    screen.assert_cube_spins(&mut command);
}
