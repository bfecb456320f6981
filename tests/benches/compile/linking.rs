//! What libraries and shader objects cost to make and to link, and commands to record. Each driver
//! runs a copy of this program.

#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use amdgpu::Target;
use anyhow::{Context, Result};
use ash::vk::{self, ShaderStageFlags as Stage};
use spirv_compile::Source;
use spirv_compile::reflection::DescriptorType;
use vermilion_tests::environment::shared;
use vermilion_tests::shaders::glsl;
use vermilion_tests::vulkan::{
    Compute, Draw, Driver, Gpu, ImageInfo, LIBRARY_PARTS, Options, Owned, Resource, ShaderObjects,
};

use crate::{geometric_mean, on_radv, on_vermilion, output_of};

/// Set for the copy, to a folder with its shaders.
pub const SHADERS: &str = "VERMILION_RECORDED_SHADERS";

/// One in this many of the corpus's vertex and fragment pairs is made.
const SAMPLE: usize = 8;
/// The drivers take turns, and each figure is the least of all.
const TURNS: usize = 3;
const ROUNDS: usize = 3;
const COMMANDS: usize = 2000;
const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
const FIGURES: [&str; 8] = [
    "creating the libraries of a pipeline",
    "linking them",
    "creating its shader objects",
    "binding shader objects, and a draw",
    "a draw",
    "a dispatch",
    "a descriptor update",
    "a pipeline change, and a draw",
];
const RECORDED: [(&str, &str); 4] = [
    (
        "vert",
        "layout(location = 0) in vec4 p; layout(binding = 0) uniform U { mat4 m; }; void main() { gl_Position = m * p; }",
    ),
    ("frag", "layout(location = 0) out vec4 c; void main() { c = gl_FragCoord; }"),
    (
        "frag",
        "layout(location = 0) out vec4 c; layout(binding = 0) uniform U { vec4 u; }; void main() { if (u.x > 1) discard; c = u; }",
    ),
    (
        "comp",
        "layout(binding = 0) buffer B { uint b[]; }; void main() { b[gl_GlobalInvocationID.x]++; }",
    ),
];

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (number, (stage, text)) in RECORDED.iter().enumerate() {
        let module =
            glsl(stage, &format!("#version 460\n{text}")).context("glslangValidator is missing")?;
        fs::write(folder.path().join(number.to_string()), bytemuck::cast_slice(&module))?;
    }
    let corpus = shared("corpus").context("no ../shared")?;
    let listed = fs::read_to_string(corpus.join("pipelines.txt"))?;
    let pairs = listed
        .lines()
        .filter_map(|line| line.split_once('+'))
        .filter(|it| !it.1.contains('+') && it.1.ends_with(".frag.spv"));
    let pairs = pairs.map(|(vertex, fragment)| {
        Ok([fs::read(corpus.join(vertex))?, fs::read(corpus.join(fragment))?])
    });
    let mut pairs = pairs.step_by(SAMPLE).collect::<Result<Vec<_>>>()?;
    // Some need what Vega10 lacks.
    pairs.retain(|[vertex, fragment]| {
        spirv_compile::compile_pair(
            &Source::new(vertex),
            Some(&Source::new(fragment)),
            &Default::default(),
        )
        .is_ok()
    });
    for (number, modules) in pairs.into_iter().enumerate() {
        for (module, copy) in modules.into_iter().zip(pair(folder.path(), number)) {
            fs::write(copy, module)?;
        }
    }
    for target in [Target::GFX900, Target::GFX1100] {
        let (program, mut least) = (env::current_exe()?, [[f64::MAX; FIGURES.len()]; 2]);
        for _ in 0..TURNS {
            let drivers = [on_radv(&target, &program)?, on_vermilion(&target, &program)?];
            for (mut copy, least) in drivers.into_iter().zip(&mut least) {
                let text =
                    output_of(copy.env(SHADERS, folder.path()).env("RADV_DEBUG", "nocache"))?;
                for (least, line) in least.iter_mut().zip(text.lines()) {
                    *least = least.min(line.parse()?);
                }
            }
        }
        println!("{:<40}{:>12}{:>12}{:>15}", target.name, "RADV µs", "our µs", "times as fast");
        for (name, (radv, ours)) in FIGURES.iter().zip(least[0].iter().zip(least[1])) {
            println!("{name:<40}{radv:>12.3}{ours:>12.3}{:>15.2}", radv / ours);
        }
    }
    Ok(())
}

/// Prints each of the figures, in microseconds.
pub fn measure_here(shaders: &Path) -> Result<()> {
    let options =
        Options { driver: Driver::Environment, debug: "", newer: true, ..Options::default() };
    let gpu = Gpu::open_with(options).context("no driver")?;
    let mut made = Vec::new();
    for [vertex, fragment] in
        (0..).map(|number| pair(shaders, number)).take_while(|it| it[0].exists())
    {
        made.extend(make(&gpu, &words(&vertex)?, &words(&fragment)?)?);
    }
    for figure in 0..3 {
        println!("{}", geometric_mean(made.iter().map(|times: &[f64; 3]| times[figure])));
    }
    let modules = (0..RECORDED.len()).map(|number| words(&shaders.join(number.to_string())));
    record(&gpu, &modules.collect::<Result<Vec<_>>>()?)
}

fn pair(folder: &Path, number: usize) -> [PathBuf; 2] {
    ["vert", "frag"].map(|stage| folder.join(format!("{number}.{stage}")))
}

fn words(path: &Path) -> Result<Vec<u32>> {
    Ok(fs::read(path)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

/// The least time of a few, without that of destroying what is made, and the last of those.
fn timed<T>(mut make: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let (mut least, mut last) = (f64::MAX, None);
    for _ in 0..ROUNDS {
        drop(last.take());
        let start = Instant::now();
        last = Some(make()?);
        least = least.min(start.elapsed().as_secs_f64() * 1e6);
    }
    Ok((least, last.context("there are no rounds")?))
}

/// Set layouts for what the shaders use. `None` unless each has one entry point called `main`, and
/// they use each binding in one way and no input attachment.
fn set_layouts<'g>(
    gpu: &'g Gpu,
    modules: [&[u32]; 2],
) -> Result<Option<Vec<Owned<'g, vk::DescriptorSetLayout>>>> {
    use vk::DescriptorType as Type;
    let mut bindings = BTreeMap::new();
    for module in modules {
        let mut source = Source::new(bytemuck::cast_slice(module));
        source.entry = Some("main");
        let Ok(reflection) = spirv_compile::reflect(&source) else {
            return Ok(None);
        };
        for used in reflection.descriptors {
            let ty = match used.ty {
                DescriptorType::Sampler => Type::SAMPLER,
                DescriptorType::CombinedImageSampler => Type::COMBINED_IMAGE_SAMPLER,
                DescriptorType::SampledImage => Type::SAMPLED_IMAGE,
                DescriptorType::StorageImage => Type::STORAGE_IMAGE,
                DescriptorType::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
                DescriptorType::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
                DescriptorType::UniformBuffer => Type::UNIFORM_BUFFER,
                DescriptorType::StorageBuffer => Type::STORAGE_BUFFER,
                _ => return Ok(None),
            };
            let declared = (ty, used.count.unwrap_or(1024));
            if *bindings.entry((used.set, used.binding)).or_insert(declared) != declared {
                return Ok(None);
            }
        }
    }
    let layout = |set| {
        let own = bindings.range((set, 0)..(set + 1, 0)).map(|(&(_, binding), &(ty, count))| {
            let binding =
                vk::DescriptorSetLayoutBinding::default().binding(binding).stage_flags(Stage::ALL);
            binding.descriptor_type(ty).descriptor_count(count)
        });
        let own = Vec::from_iter(own);
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&own);
        // SAFETY: the bindings outlive the call.
        Ok(gpu.own(unsafe { gpu.device.create_descriptor_set_layout(&info, None)? }))
    };
    let sets = bindings.last_key_value().map_or(0, |((set, _), _)| set + 1);
    (0..sets).map(layout).collect::<Result<_>>().map(Some)
}

/// The first three figures.
fn make(gpu: &Gpu, vertex: &[u32], fragment: &[u32]) -> Result<Option<[f64; 3]>> {
    let Some(sets) = set_layouts(gpu, [vertex, fragment])? else { return Ok(None) };
    let handles = Vec::from_iter(sets.iter().map(|it| **it));
    let push = [vk::PushConstantRange::default().stage_flags(Stage::ALL).size(256)];
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&handles).push_constant_ranges(&push);
    // SAFETY: the arrays outlive the call.
    let layout = gpu.own(unsafe { gpu.device.create_pipeline_layout(&info, None)? });
    let draw = Draw {
        vertex,
        fragment,
        format: vk::Format::R8G8B8A8_UNORM,
        dynamic: &[vk::DynamicState::VERTEX_INPUT_EXT],
        ..Draw::default()
    };
    let (creating, libraries) = gpu.with_pipeline_info(&draw, *layout, |info| {
        timed(|| {
            LIBRARY_PARTS
                .into_iter()
                .map(|part| gpu.library(info, part))
                .collect::<Result<Vec<_>>>()
        })
    })?;
    let parts = Vec::from_iter(libraries.iter().map(|it| **it));
    let (linking, _) = timed(|| gpu.link(&parts, *layout, vk::PipelineCreateFlags::empty()))?;
    let common =
        vk::ShaderCreateInfoEXT::default().set_layouts(&handles).push_constant_ranges(&push);
    let functions = gpu.shader_object_functions();
    let (objects, _) = timed(|| objects_of(&functions, &draw, common))?;
    Ok(Some([creating, linking, objects]))
}

fn objects_of(
    functions: &ash::ext::shader_object::Device,
    draw: &Draw,
    common: vk::ShaderCreateInfoEXT,
) -> Result<ShaderObjects> {
    let code =
        Vec::from_iter(draw.stages().map(|(stage, words)| (stage, bytemuck::cast_slice(words))));
    Ok(ShaderObjects::new(
        functions.clone(),
        &code,
        common.code_type(vk::ShaderCodeTypeEXT::SPIRV),
    )?)
}

/// Prints the other figures. Nothing that is recorded is submitted.
fn record(gpu: &Gpu, modules: &[Vec<u32>]) -> Result<()> {
    let (device, buffer) = (&gpu.device, gpu.buffer(&[0; 64])?);
    let bindings = gpu.bindings(&[Resource::Uniform(&buffer)])?;
    let first = Draw {
        vertex: &modules[0],
        fragment: &modules[1],
        buffers: &[vk::VertexInputBindingDescription::default().stride(16)],
        attributes: &[
            vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32A32_SFLOAT)
        ],
        format: vk::Format::R8G8B8A8_UNORM,
        ..Draw::default()
    };
    let draws =
        [first, Draw { fragment: &modules[2], blend: first.blend.blend_enable(true), ..first }];
    let pipelines = draws
        .iter()
        .map(|draw| gpu.graphics_pipeline(draw, *bindings.layout))
        .collect::<Result<Vec<_>>>()?;
    let (sets, functions) = ([*bindings.set_layout], gpu.shader_object_functions());
    let objects = draws.iter().map(|draw| {
        objects_of(&functions, draw, vk::ShaderCreateInfoEXT::default().set_layouts(&sets))
    });
    let objects = objects.collect::<Result<Vec<_>>>()?;
    let resources = &[Resource::Storage(&buffer)];
    let compute =
        gpu.compute_pipeline(&Compute { spirv: &modules[3], resources, ..Compute::default() })?;
    let colour =
        gpu.image(ImageInfo::new(first.format, first.size, vk::ImageUsageFlags::COLOR_ATTACHMENT))?;
    let depth = gpu.image(ImageInfo::new(
        vk::Format::D32_SFLOAT,
        first.size,
        vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
    ))?;
    let [colour, depth] = [&colour, &depth].map(|image| {
        [vk::RenderingAttachmentInfo::default()
            .image_view(*image.view)
            .image_layout(vk::ImageLayout::GENERAL)]
    });
    let rendering = vk::RenderingInfo::default().render_area(first.area()).layer_count(1);
    let rendering = rendering.color_attachments(&colour).depth_attachment(&depth[0]);
    let range = [vk::DescriptorBufferInfo::default().buffer(*buffer.handle).range(64)];
    let write = vk::WriteDescriptorSet::default()
        .dst_set(bindings.set)
        .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER);
    let (pool, commands) = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY)?;

    // SAFETY: each structure outlives the call that reads it, and the command buffer is being recorded.
    unsafe {
        let draw = |number: usize| device.cmd_draw(commands, 3, 1, number as u32, 0);
        // Ending the command buffer counts too, since a driver may leave work until then.
        let measure = |draws: bool, command: &dyn Fn(usize)| -> Result<()> {
            let mut least = f64::MAX;
            for _ in 0..3 * ROUNDS {
                device.reset_command_pool(*pool, vk::CommandPoolResetFlags::empty())?;
                device.begin_command_buffer(commands, &Default::default())?;
                compute.bind(commands, &[]);
                if draws {
                    device.cmd_begin_rendering(commands, &rendering);
                    device.cmd_bind_pipeline(commands, GRAPHICS, *pipelines[0]);
                    objects[0].set_state(commands, &first);
                    bindings.bind(commands, GRAPHICS, &[]);
                    device.cmd_bind_vertex_buffers(commands, 0, &[*buffer.handle], &[0]);
                }
                let start = Instant::now();
                (0..COMMANDS).for_each(command);
                draws.then(|| device.cmd_end_rendering(commands));
                device.end_command_buffer(commands)?;
                least = least.min(start.elapsed().as_secs_f64() * 1e6 / COMMANDS as f64);
            }
            println!("{least}");
            Ok(())
        };
        measure(true, &|number| {
            objects[number % 2].bind(commands);
            draw(number);
        })?;
        measure(true, &draw)?;
        measure(false, &|number| device.cmd_dispatch(commands, 1 + number as u32, 1, 1))?;
        measure(false, &|_| device.update_descriptor_sets(&[write.buffer_info(&range)], &[]))?;
        measure(true, &|number| {
            device.cmd_bind_pipeline(commands, GRAPHICS, *pipelines[number % 2]);
            draw(number);
        })
    }
}
