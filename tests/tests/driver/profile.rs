//! `VERMILION_PROFILE`, from a run on the driver to the command's table and page.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs, thread};

use amdgpu::Target;
use serde_json::Value;
use vermilion_tests::browser::Browser;
use vermilion_tests::environment::tool;
use vermilion_tests::vulkan::{Compute, Draw, Driver, Gpu, Resource, built, choice_of};

use crate::glsl;
use crate::programs::success;

/// The module that the game runs.
const MODULE: &str = "VERMILION_TEST_MODULE";
const GROUPS: u32 = 3;
const TURNS: u32 = 100;

/// A quarter of the lanes go round the loop.
const KERNEL: &str = "#version 460
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { float data[]; };
    layout(push_constant) uniform Turns { uint turns; };
    void main() {
        float x = data[gl_GlobalInvocationID.x];
        if (gl_LocalInvocationIndex % 4 == 0)
            for (uint turn = 0; turn < turns; turn++)
                x = sin(exp2(x));
        data[gl_GlobalInvocationID.x] = x;
    }";

/// It ends with its device alive, as a game that is killed does.
fn game(gpu: &Gpu, module: &[u8]) -> ! {
    let data = gpu.buffer(&[0; 64 * GROUPS as usize]).unwrap();
    let resources = &[Resource::Storage(&data)];
    let spirv = &Vec::from_iter(module.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)));
    let kernel =
        Compute { spirv, resources, push: &[TURNS], groups: [GROUPS, 1, 1], ..Compute::default() };
    // Each pipeline is destroyed before the next, which takes its place in memory.
    let other = "layout(binding = 0) buffer Data { uint first; }; void main() { first = 0; }";
    gpu.run(&kernel).unwrap();
    gpu.run(&Compute { spirv: &glsl("comp", other), resources, ..Compute::default() }).unwrap();
    gpu.run(&kernel).unwrap();
    let vertex = "void main() { gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex / 2, 0, 0.25) - vec4(0.25, 0.25, 0, 0); }";
    let fragment = "layout(location = 0) out vec4 colour; void main() { colour = gl_FragCoord; }";
    let (vertex, fragment) = (&glsl("vert", vertex), &glsl("frag", fragment));
    gpu.draw(&Draw { vertex, fragment, ..Draw::default() }).unwrap();
    // SAFETY: the buffer outlives the submission. The driver's own shader does this.
    gpu.submit(|device, commands| unsafe {
        device.cmd_fill_buffer(commands, *data.handle, 0, 16, 1)
    })
    .unwrap();
    std::process::exit(0)
}

/// Runs the calling test again as the game.
fn play(folder: &Path, profile: &Path, target: &str) -> Option<Output> {
    let glslang = tool("glslangValidator")?;
    let gpu = Gpu::open(Driver::Vermilion)?;
    if let Some(module) = env::var_os(MODULE) {
        game(&gpu, &fs::read(module).unwrap());
    }
    fs::write(folder.join("kernel.comp"), KERNEL).unwrap();
    success(Command::new(glslang).args(["-V", "-g", "kernel.comp"]).current_dir(folder));
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    again.env("VERMILION_PROFILE", profile).env(MODULE, folder.join("comp.spv"));
    let output =
        again.envs([choice_of(Target::by_name(target))]).env_remove("RUST_LOG").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Some(output)
}

fn command(folder: &Path, line: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("SPIRV_COMPILE")
            .map_or_else(|| built(&["-p", "spirv-compile"], "spirv-compile"), PathBuf::from)
    });
    let mut command = Command::new(&*PROGRAM);
    command.args(line.split(' ')).current_dir(folder);
    command
}

#[test]
fn a_profile_has_each_instructions_runs_and_lanes_and_ranks_the_shaders() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let table = |profile: &str| -> Vec<Value> {
        serde_json::from_str(&success(&mut command(folder, &format!("{profile} --stats json"))))
            .unwrap()
    };
    for target in ["gfx900", "gfx1100"] {
        let Some(_) = play(folder, &folder.join(target), target) else { return };
        let rows = table(target);
        let mut stages = Vec::from_iter(rows.iter().map(|row| row["stage"].as_str().unwrap()));
        stages.sort();
        assert_eq!(stages, ["comp", "comp", "frag", "vert"]);
        let shares = Vec::from_iter(rows.iter().map(|row| row["share_percent"].as_f64().unwrap()));
        assert!(
            shares.is_sorted_by(|a, b| a >= b) && (shares.iter().sum::<f64>() - 100.0).abs() < 0.1
        );
        assert_eq!(rows[0]["target"], target);
        assert_eq!(rows[0]["executed_waves"], 2 * GROUPS);
        // Each lane loads and stores a word, and each wave loads a descriptor.
        assert_eq!(rows[0]["memory_bytes"], 2 * GROUPS * (64 * 8 + 16));
    }
    // The loop has two transcendentals of 16 cycles, and a multiplication of 4.
    let listing = success(&mut command(folder, "gfx900"));
    let dearest = "(21.6k cycles, 25% of the lanes, 0 bytes) kernel.comp:9  x = sin(exp2(x));";
    assert_eq!(2 * GROUPS * TURNS * (16 + 16 + 4), 21_600);
    assert!(
        listing.lines().find(|line| line.contains(" bytes) ")).unwrap().ends_with(dearest),
        "{listing}"
    );

    play(folder, &folder.join("gfx900"), "gfx900");
    assert_eq!(table("gfx900")[0]["executed_waves"], 4 * GROUPS);

    success(&mut command(folder, "gfx1100 -o page.html"));
    let Some(mut page) = Browser::open(&folder.join("page.html"), [1280, 720]) else { return };
    assert!(
        page.text("one('nav header').textContent").contains("a model of the chip, and not times")
    );
    assert!(page.text("texts('nav .picked td')").contains("kernel.comp:9"));
    let line = page.text("texts('.source .picked :is(s, code)')");
    assert!(line.ends_with(",25%,,x = sin(exp2(x));"), "{line}");
    assert_eq!(page.text("texts('.current em')"), "600,25%");
    assert_eq!(
        page.text("holding('.file p', '.x] = x;').querySelectorAll('s')[2].textContent"),
        "1.54k"
    );
}

#[test]
fn a_damaged_profile_is_named_and_a_folder_that_cannot_be_written_costs_one_warning() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, profile) = (folder.path(), folder.path().join("profile"));
    let Some(output) = play(folder, &folder.join("kernel.comp/profile"), "gfx900") else { return };
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches("cannot write").count(), 1);

    play(folder, &profile, "gfx900");
    let says = |line: &str, code: i32, cause: &str| {
        let output = command(folder, line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(code) && said.contains(cause), "{line}: {said}");
    };
    says("profile --emit nir", 1, "a profile gives only");
    says("profile --target rx7900", 0, "VERMILION_TARGET");
    says("profile --require lane_use_percent>50", 1, "lane_use_percent is 2");
    for (extension, code, cause) in [("counts", 0, "it ends within"), ("shader", 1, ".shader: EOF")]
    {
        let files = fs::read_dir(&profile).unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|it| it.extension().is_some_and(|it| it == extension)) {
            let bytes = fs::read(&file).unwrap();
            fs::write(&file, &bytes[..bytes.len() - 5]).unwrap();
        }
        says("profile -o page.html", code, cause);
    }
}
