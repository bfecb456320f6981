//! `VERMILION_DUMP`. The driver reads it once, so each test runs its game in a process of its own.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, thread};

use anyhow::Result;
use ash::{khr, vk};
use vermilion_tests::environment::tool;
use vermilion_tests::vulkan::{Compute, Draw, Driver, Gpu, Options, Resource, built};

use crate::glsl;

const DUMP: &str = "VERMILION_DUMP";
/// Where the game leaves the driver's assembly.
const LISTINGS: &str = "VERMILION_TEST_LISTINGS";
const CAPTURE: vk::PipelineCreateFlags =
    vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;

const COMPUTE: &str = "
    layout(constant_id = 0) const float SCALE = 1;
    layout(constant_id = 1) const bool NEGATE = false;
    layout(binding = 1) buffer Data { float data[]; };
    void main() { data[gl_GlobalInvocationID.x] *= NEGATE ? -SCALE : SCALE; }";
const VERTEX: &str = "
    layout(location = 0) in vec4 position;
    layout(location = 3) in vec4 tint;
    layout(location = 0) out vec4 unread;
    layout(location = 1) out vec4 colour;
    void main() { gl_Position = position; gl_PointSize = 2; unread = position; colour = tint; }";
const FRAGMENT: &str = "
    layout(binding = 1) readonly buffer Data { vec4 data[]; };
    layout(location = 1) centroid in vec4 colour;
    layout(location = 0) out uvec4 result;
    void main() { result = uvec4(colour * data[int(gl_FragCoord.x)]); }";

const CONTROL: &str = "
    layout(vertices = 2) out;
    layout(location = 1) in vec4 given[];
    layout(location = 1) out vec4 colour[];
    void main() {
        colour[gl_InvocationID] = given[gl_PatchVerticesIn - 1];
        gl_TessLevelOuter[gl_InvocationID] = 3;
    }";
const EVALUATION: &str = "
    layout(isolines) in;
    layout(location = 1) in vec4 given[];
    layout(location = 1) out vec4 colour;
    void main() { colour = mix(given[0], given[1], gl_TessCoord.x); }";
const GEOMETRY: &str = "
    layout(lines) in;
    layout(points, max_vertices = 1) out;
    layout(location = 1) in vec4 given[];
    layout(location = 1) out vec4 colour;
    void main() { gl_Position = given[0]; colour = given[1]; EmitVertex(); }";

/// The assembly of each of the pipeline's shaders.
fn listings(gpu: &Gpu, pipeline: vk::Pipeline) -> Result<Vec<String>> {
    let api = khr::pipeline_executable_properties::Device::new(&gpu.instance, &gpu.device);
    let of_pipeline = vk::PipelineInfoKHR::default().pipeline(pipeline);
    let mut all = Vec::new();
    // SAFETY: the pipeline is alive, and `text` has the size that the driver gave.
    unsafe {
        for index in 0..api.get_pipeline_executable_properties(&of_pipeline)?.len() as u32 {
            let info =
                vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
            let mut kinds = api.get_pipeline_executable_internal_representations(&info)?;
            let mut count = kinds.len() as u32;
            let assembly =
                kinds.iter_mut().find(|it| it.name_as_c_str() == Ok(c"Assembly")).unwrap();
            let mut text = vec![0u8; assembly.data_size];
            assembly.p_data = text.as_mut_ptr().cast();
            let fill = api.fp().get_pipeline_executable_internal_representations_khr;
            fill(api.device(), &info, &mut count, kinds.as_mut_ptr()).result()?;
            all.push(CStr::from_bytes_with_nul(&text)?.to_str()?.into());
        }
    }
    Ok(all)
}

/// Makes four pipelines of six modules, with state that is far from the default.
fn game(gpu: &Gpu) -> Result<Vec<String>> {
    let data = gpu.buffer(&[0; 4])?;
    let resources = &[Resource::Uniform(&data), Resource::Storage(&data)];
    let compute = Compute {
        spirv: &glsl("comp", COMPUTE),
        specialization: &[2.75f32.to_bits(), vk::TRUE],
        resources,
        flags: CAPTURE,
        ..Compute::default()
    };
    let mut all = listings(gpu, *gpu.compute_pipeline(&compute)?.handle)?;

    let buffer =
        |binding, input_rate| vk::VertexInputBindingDescription { binding, stride: 32, input_rate };
    let attribute = |location, binding, format| vk::VertexInputAttributeDescription {
        location,
        binding,
        format,
        offset: 8,
    };
    let draw = Draw {
        vertex: &glsl("vert", VERTEX),
        fragment: &glsl("frag", FRAGMENT),
        buffers: &[
            buffer(0, vk::VertexInputRate::VERTEX),
            buffer(2, vk::VertexInputRate::INSTANCE),
        ],
        attributes: &[
            attribute(0, 0, vk::Format::R16G16_SFLOAT),
            attribute(3, 2, vk::Format::A2R10G10B10_SNORM_PACK32),
        ],
        divisors: &[vk::VertexInputBindingDivisorDescriptionEXT { binding: 2, divisor: 3 }],
        format: vk::Format::A2B10G10R10_UINT_PACK32,
        samples: vk::SampleCountFlags::TYPE_4,
        flags: CAPTURE,
        ..Draw::default()
    };
    let points = Draw { topology: vk::PrimitiveTopology::POINT_LIST, view_mask: 3, ..draw };
    let patches = Draw {
        between: &[
            (vk::ShaderStageFlags::TESSELLATION_CONTROL, &glsl("tesc", CONTROL)),
            (vk::ShaderStageFlags::TESSELLATION_EVALUATION, &glsl("tese", EVALUATION)),
            (vk::ShaderStageFlags::GEOMETRY, &glsl("geom", GEOMETRY)),
        ],
        topology: vk::PrimitiveTopology::PATCH_LIST,
        patch_vertices: 5,
        ..draw
    };
    let bindings = gpu.bindings(resources)?;
    for draw in [&draw, &points, &patches] {
        all.extend(listings(gpu, *gpu.graphics_pipeline(draw, *bindings.layout)?)?);
    }
    // The driver's own shaders do this, and are not the game's.
    // SAFETY: the buffer outlives the submission.
    gpu.submit(|device, commands| unsafe {
        device.cmd_fill_buffer(commands, *data.handle, 0, 16, 1)
    })?;
    Ok(all)
}

/// Runs the calling test again as the game, and gives that run's output and listings.
fn play(dump: &Path) -> Option<(Output, Vec<String>)> {
    tool("glslangValidator")?;
    let gpu =
        Gpu::open_with(Options { driver: Driver::Vermilion, robust: true, ..Options::default() })?;
    if let Some(file) = env::var_os(LISTINGS) {
        fs::write(file, game(&gpu).unwrap().join("\0")).unwrap();
        return None;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    again.env(DUMP, dump).env(LISTINGS, file.path()).env_remove("RUST_LOG");
    let output = again.env_remove("VERMILION_DEBUG").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Some((output, fs::read_to_string(file).unwrap().split('\0').map(String::from).collect()))
}

#[test]
fn the_command_compiles_a_dump_to_the_drivers_code() {
    let folder = tempfile::tempdir().unwrap();
    let dump = folder.path().join("not/yet/made");
    let Some((_, listings)) = play(&dump) else { return };
    let files = fs::read_dir(&dump).unwrap().map(|entry| entry.unwrap().path());
    let (states, modules): (Vec<_>, Vec<_>) =
        files.partition(|path| path.extension().is_some_and(|extension| extension == "toml"));
    assert_eq!((states.len(), modules.len()), (4, 6));
    assert!(BTreeSet::from_iter(&listings).len() >= 6);

    let command = env::var_os("SPIRV_COMPILE")
        .map_or_else(|| built(&["-p", "spirv-compile"], "spirv-compile"), PathBuf::from);
    let output = Command::new(command).args(states).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let ours = String::from_utf8(output.stdout).unwrap();
    assert_eq!(ours.matches("; Instructions: ").count(), listings.len());
    for listing in listings {
        assert!(ours.contains(&listing), "the driver has\n{listing}\nand the command\n{ours}");
    }
}

#[test]
fn a_folder_that_cannot_be_written_costs_one_warning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let Some((output, listings)) = play(&file.path().join("dump")) else { return };
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(messages.matches("cannot write").count(), 1, "{messages}");
    assert!(listings.len() >= 8);
}

#[test]
fn the_librarys_format_names_are_vulkans() {
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    for format in (1..=vk::Format::E5B9G9R9_UFLOAT_PACK32.as_raw()).map(vk::Format::from_raw) {
        // SAFETY: the call has no requirements.
        let has =
            unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
        let is_used = has.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER)
            || has.optimal_tiling_features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT);
        let name = format!("{format:?}");
        // The driver gives the compiler 64-bit channels as pairs of words.
        if is_used && !name.starts_with("R64") {
            let parsed: spirv_compile::Format = name.parse().unwrap();
            assert!(parsed.to_string() == name || name.starts_with("A8B8G8R8"), "{name}: {parsed}");
        }
    }
}
