//! Creating and destroying leaves nothing behind, on either of the driver's devices.
//!
//! Each test runs again in a process of its own, where nothing else allocates.

use std::{fs, thread};

use anyhow::Result;
use ash::{ext, khr, vk};
use vermilion_tests::shim::Client;
use vermilion_tests::vulkan::{Compute, Draw, Gpu, ImageInfo, Resource};

use crate::alone::{self, own_kib};
use crate::swapchain::Swapchain;
use crate::{FULL_SCREEN, glsl};

/// Without these, the C library and the driver's allocator keep what has been freed.
const NO_CACHES: [(&str, &str); 3] = [
    ("GLIBC_TUNABLES", "glibc.malloc.arena_max=1:glibc.pthread.stack_cache_size=0"),
    ("MIMALLOC_PURGE_DELAY", "0"),
    ("MIMALLOC_ALLOW_THP", "0"),
];
const STRETCHES: usize = 5;
/// Half of what 16 bytes in each of 2,000 rounds come to.
const SLACK_KIB: usize = 16;
/// The C library grows its heap in steps of 128 KiB. A page in each of 160 rounds is more than this.
const MAPPED_SLACK_KIB: usize = 512;

/// What the process holds.
#[derive(Debug)]
struct Holdings {
    resident_kib: usize,
    /// This shows the GPU's memory too, whether or not it has been touched.
    mapped_kib: usize,
    threads: usize,
    files: usize,
}

impl Holdings {
    fn at_rest() -> Self {
        // A thread lingers for a moment after it is joined, and the GPU after it is done.
        thread::sleep(std::time::Duration::from_millis(200));
        let count = |folder| fs::read_dir(folder).unwrap().count();
        Self {
            threads: count("/proc/self/task"),
            files: count("/proc/self/fd"),
            resident_kib: own_kib("smaps_rollup", "Anonymous:"),
            mapped_kib: own_kib("status", "VmSize:"),
        }
    }
}

/// `rare` is how many rounds pass between those that do the slowest work.
fn assert_nothing_leaks(rounds: usize, rare: usize, round: impl Fn(bool) -> Result<()>) {
    let run = |count| (0..count).for_each(|number| round(number % rare == 0).unwrap());
    // These fill what is made on first use and then kept, and end as the measured rounds do.
    run(10 * rare);
    let before = Holdings::at_rest();
    let ends = [(); STRETCHES].map(|()| {
        run(rounds / STRETCHES);
        Holdings::at_rest()
    });
    let resident = Vec::from_iter([&before].into_iter().chain(&ends).map(|end| end.resident_kib));
    let after = &ends[STRETCHES - 1];
    println!("{before:?}, and after {rounds} rounds {after:?}, by way of {resident:?} KiB");
    // Now and then an allocator takes or gives back a batch of pages. A leak grows all the time.
    let pauses = resident.windows(2).any(|pair| pair[1] < pair[0] + SLACK_KIB);
    assert!(pauses, "the resident memory keeps growing");
    // One small block at the top of the C library's heap keeps all below it mapped, until the next round.
    let mapped_kib = after.mapped_kib.min(ends[STRETCHES - 2].mapped_kib);
    assert!(mapped_kib < before.mapped_kib + MAPPED_SLACK_KIB, "the mapped memory has grown");
    assert_eq!((after.threads, after.files), (before.threads, before.files));
}

fn alone(test: impl FnOnce()) {
    alone::alone(&[Client::Vermilion], &NO_CACHES, test);
}

fn open() -> Gpu {
    // With one thread for shaders, its buffers are full grown after the first rounds.
    alone::open("threads=1")
}

struct Shaders {
    compute: Vec<u32>,
    vertex: Vec<u32>,
    fragment: Vec<u32>,
}

impl Shaders {
    fn new() -> Self {
        let with_scratch = "layout(binding = 0) buffer Out { uint words[]; };
            void main() { uint own[300]; own[words[0]] = 7; words[2] = own[words[1]]; }";
        let white = "layout(location = 0) out uvec4 colour; void main() { colour = uvec4(1); }";
        Self {
            compute: glsl("comp", with_scratch),
            vertex: glsl("vert", FULL_SCREEN),
            fragment: glsl("frag", white),
        }
    }

    /// Compiles, dispatches, draws and copies.
    fn run(&self, gpu: &Gpu) -> Result<()> {
        let words = gpu.buffer(&[5, 5, 0])?;
        let resources = &[Resource::Storage(&words)];
        gpu.run(&Compute { spirv: &self.compute, resources, ..Compute::default() })?;
        let draw = Draw { vertex: &self.vertex, fragment: &self.fragment, ..Draw::default() };
        assert_eq!((words.words()[2], gpu.draw(&draw)?.colours[0]), (7, [1; 4]));
        Ok(())
    }
}

/// Each object below is destroyed at the end of its statement or function.
fn small_objects(gpu: &Gpu) -> Result<()> {
    let device = &gpu.device;
    let queries =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(2);
    // SAFETY: each structure outlives the call that reads it.
    unsafe {
        let slot = gpu.own(device.create_private_data_slot(&Default::default(), None)?);
        let fence = gpu.own(device.create_fence(&Default::default(), None)?);
        device.set_private_data(*fence, *slot, 1)?;
        gpu.own(device.create_semaphore(&Default::default(), None)?);
        gpu.own(device.create_event(&Default::default(), None)?);
        gpu.own(device.create_query_pool(&queries, None)?);
        gpu.own(device.create_pipeline_cache(&Default::default(), None)?);
    }
    gpu.sampler(vk::Filter::LINEAR).map(drop)
}

fn resources(gpu: &Gpu, pass: vk::RenderPass) -> Result<()> {
    let (device, format) = (&gpu.device, vk::Format::R32_UINT);
    let buffer = gpu.buffer(&[0; 4])?;
    let texels = vk::BufferViewCreateInfo::default().format(format).range(vk::WHOLE_SIZE);
    let info = ImageInfo::new(format, [8, 8], vk::ImageUsageFlags::COLOR_ATTACHMENT);
    let view = vk::ImageViewCreateInfo::default()
        .view_type(info.view_type)
        .format(format)
        .subresource_range(info.range());
    let framebuffer =
        vk::FramebufferCreateInfo::default().render_pass(pass).width(8).height(8).layers(1);
    // SAFETY: each structure outlives the call that reads it, and the memory suits the image.
    unsafe {
        gpu.own(device.create_buffer_view(&texels.buffer(*buffer.handle), None)?);
        let image = gpu.own(device.create_image(&info.create_info(), None)?);
        let memory =
            gpu.allocate(device.get_image_memory_requirements(*image), Default::default())?;
        device.bind_image_memory(*image, *memory, 0)?;
        let view = gpu.own(device.create_image_view(&view.image(*image), None)?);
        gpu.own(device.create_framebuffer(&framebuffer.attachments(&[*view]), None)?);
    }
    Ok(())
}

fn pipelines_and_commands(
    gpu: &Gpu,
    shaders: &Shaders,
    cache: vk::PipelineCache,
    pass: vk::RenderPass,
) -> Result<()> {
    let (device, buffer) = (&gpu.device, gpu.buffer(&[0; 4])?);
    let bindings = gpu.bindings(&[Resource::Storage(&buffer)])?;
    let modules = [gpu.shader(&shaders.compute)?, gpu.shader(&shaders.vertex)?];
    let main = vk::PipelineShaderStageCreateInfo::default().name(c"main");
    let compute = vk::ComputePipelineCreateInfo::default()
        .stage(main.stage(vk::ShaderStageFlags::COMPUTE).module(*modules[0]))
        .layout(*bindings.layout);
    let stages = [main.stage(vk::ShaderStageFlags::VERTEX).module(*modules[1])];
    let (inputs, assembly) = Default::default();
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(true)
        .line_width(1.0);
    let graphics = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&inputs)
        .input_assembly_state(&assembly)
        .rasterization_state(&raster)
        .layout(*bindings.layout)
        .render_pass(pass);
    let entries = [vk::DescriptorUpdateTemplateEntry::default().descriptor_count(1)];
    let (_pool, commands) = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY)?;
    let point = vk::PipelineBindPoint::COMPUTE;
    // SAFETY: each structure outlives the call that reads it, and the commands never run.
    unsafe {
        let sampler = [vk::DescriptorSetLayoutBinding::default().descriptor_count(1)];
        let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&sampler);
        let set = gpu.own(device.create_descriptor_set_layout(&set, None)?);
        let template = vk::DescriptorUpdateTemplateCreateInfo::default()
            .descriptor_update_entries(&entries)
            .descriptor_set_layout(*set);
        gpu.own(device.create_descriptor_update_template(&template, None)?);
        gpu.own(device.create_graphics_pipelines(cache, &[graphics], None).map_err(|e| e.1)?[0]);
        let made = device.create_compute_pipelines(cache, &[compute], None);
        let pipeline = gpu.own(made.map_err(|e| e.1)?[0]);
        device.begin_command_buffer(commands, &Default::default())?;
        device.cmd_bind_pipeline(commands, point, *pipeline);
        bindings.bind(commands, point, &[1]);
        device.cmd_dispatch(commands, 1, 1, 1);
        gpu.barrier(commands);
        Ok(device.end_command_buffer(commands)?)
    }
}

fn swapchain(gpu: &Gpu, presents: bool) -> Result<()> {
    let headless = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
    // SAFETY: the surface outlives its swapchain.
    unsafe {
        let surface = headless.create_headless_surface(&Default::default(), None)?;
        let swapchain = Swapchain::new(gpu, surface, 16)?;
        presents.then(|| swapchain.show([0.0; 4])).transpose()?;
        drop(swapchain);
        khr::surface::Instance::new(&gpu.entry, &gpu.instance).destroy_surface(surface, None);
    }
    Ok(())
}

fn every_object(gpu: &Gpu, shaders: &Shaders, cache: vk::PipelineCache, runs: bool) -> Result<()> {
    let general = vk::ImageLayout::GENERAL;
    let attachments = [vk::AttachmentDescription::default()
        .format(vk::Format::R32_UINT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .initial_layout(general)
        .final_layout(general)];
    let subpasses = [vk::SubpassDescription::default()];
    let pass = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: `pass` outlives the call.
    let pass = gpu.own(unsafe { gpu.device.create_render_pass(&pass, None)? });
    small_objects(gpu)?;
    resources(gpu, *pass)?;
    pipelines_and_commands(gpu, shaders, cache, *pass)?;
    swapchain(gpu, runs)?;
    if runs { shaders.run(gpu) } else { Ok(()) }
}

#[test]
fn ten_thousand_rounds_of_every_object_leave_nothing() {
    alone(|| {
        let (gpu, shaders) = (open(), Shaders::new());
        // SAFETY: the structure outlives the call.
        let cache = unsafe { gpu.device.create_pipeline_cache(&Default::default(), None) };
        let cache = gpu.own(cache.unwrap());
        assert_nothing_leaks(10_000, 100, |runs| every_object(&gpu, &shaders, *cache, runs));
    });
}

/// Each round has a thread of its own, so the one that loads the driver ends before the others start.
#[test]
fn instances_and_devices_leave_nothing() {
    alone(|| {
        let shaders = Shaders::new();
        assert_nothing_leaks(200, 10, |runs| {
            let round = || every_object(&open(), &shaders, vk::PipelineCache::null(), runs);
            thread::scope(|scope| scope.spawn(round).join().unwrap())
        });
    });
}
