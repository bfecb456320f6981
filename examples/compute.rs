//! Sums a million numbers with a compute shader, on whichever Vulkan driver the loader gives.
//!
//! `scripts/with-vermilion cargo run --example compute`
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use ash::{Device, Entry, Instance, vk};

const SHADER: &[u8] = include_bytes!("shaders/reduce.comp.spv");
const WORKGROUP_SIZE: u32 = 256;
const COUNT: u32 = 1_000_000;
/// One buffer holds the total, and from this offset on the numbers.
const NUMBERS_OFFSET: u64 = 256;
const BUFFER_BYTES: u64 = NUMBERS_OFFSET + 4 * COUNT as u64;

fn main() -> Result<()> {
    // SAFETY: here and below, each object is destroyed after its last use, and each structure
    // outlives the call that reads it.
    unsafe {
        let entry = Entry::load()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&info, None)?;
        let gpu = *instance.enumerate_physical_devices()?.first().context("no device")?;
        let properties = instance.get_physical_device_properties(gpu);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(gpu, &info, None)?;

        let (buffer, memory) = create_buffer(&instance, gpu, &device)?;
        let mapped = device.map_memory(memory, 0, BUFFER_BYTES, Default::default())?;
        let numbers: Vec<u32> = (0..COUNT).map(|i| i % 1000).collect();
        mapped.cast::<u32>().write(0);
        mapped
            .byte_add(NUMBERS_OFFSET as usize)
            .cast::<u32>()
            .copy_from(numbers.as_ptr(), numbers.len());
        sum(&device, buffer)?;
        let total = mapped.cast::<u32>().read();

        device.destroy_buffer(buffer, None);
        device.free_memory(memory, None);
        device.destroy_device(None);
        instance.destroy_instance(None);
        println!(
            "{} says that the sum is {total}",
            properties.device_name_as_c_str()?.to_string_lossy()
        );
        ensure!(total == numbers.iter().sum::<u32>(), "that is wrong");
        Ok(())
    }
}

fn create_buffer(
    instance: &Instance,
    gpu: vk::PhysicalDevice,
    device: &Device,
) -> Result<(vk::Buffer, vk::DeviceMemory)> {
    // SAFETY: see `main`.
    unsafe {
        let info = vk::BufferCreateInfo::default()
            .size(BUFFER_BYTES)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let buffer = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let types = instance.get_physical_device_memory_properties(gpu).memory_types;
        let coherent = vk::MemoryPropertyFlags::HOST_COHERENT;
        let (index, _) = (0..)
            .zip(types)
            .find(|(i, kind)| {
                needs.memory_type_bits >> i & 1 != 0 && kind.property_flags.contains(coherent)
            })
            .context("no memory that the host can see")?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let memory = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        Ok((buffer, memory))
    }
}

fn sum(device: &Device, buffer: vk::Buffer) -> Result<()> {
    let (stage, kind) = (vk::ShaderStageFlags::COMPUTE, vk::DescriptorType::STORAGE_BUFFER);
    // SAFETY: see `main`.
    unsafe {
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(stage);
        let bindings = [binding.binding(0), binding.binding(1)];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts = [device.create_descriptor_set_layout(&info, None)?];
        let push = [vk::PushConstantRange::default().stage_flags(stage).size(4)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(&push);
        let layout = device.create_pipeline_layout(&info, None)?;

        let code = ash::util::read_spv(&mut Cursor::new(SHADER))?;
        let module = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
        let shader =
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
        let pipeline = device
            .create_compute_pipelines(Default::default(), &[info], None)
            .map_err(|(_, error)| error)?[0];

        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 2 }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = device.create_descriptor_pool(&info, None)?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&set_layouts);
        let sets = device.allocate_descriptor_sets(&info)?;
        let ranges = [
            vk::DescriptorBufferInfo { buffer, offset: NUMBERS_OFFSET, range: vk::WHOLE_SIZE },
            vk::DescriptorBufferInfo { buffer, offset: 0, range: 4 },
        ];
        let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(kind);
        device.update_descriptor_sets(&[write.buffer_info(&ranges)], &[]);

        run(device, |commands| {
            let point = vk::PipelineBindPoint::COMPUTE;
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, layout, stage, 0, &COUNT.to_ne_bytes());
            device.cmd_dispatch(commands, COUNT.div_ceil(WORKGROUP_SIZE), 1, 1);
        })?;

        device.destroy_descriptor_pool(pool, None);
        device.destroy_pipeline(pipeline, None);
        device.destroy_shader_module(module, None);
        device.destroy_pipeline_layout(layout, None);
        device.destroy_descriptor_set_layout(set_layouts[0], None);
        Ok(())
    }
}

/// Runs commands, and waits until the host can read what their shaders wrote.
fn run(device: &Device, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
    // SAFETY: see `main`.
    unsafe {
        let pool = device.create_command_pool(&Default::default(), None)?;
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info)?;
        device.begin_command_buffer(commands[0], &Default::default())?;
        record(commands[0]);
        let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        device.cmd_pipeline_barrier(
            commands[0],
            from,
            to,
            Default::default(),
            &[barrier],
            &[],
            &[],
        );
        device.end_command_buffer(commands[0])?;
        let queue = device.get_device_queue(0, 0);
        device.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&commands)],
            vk::Fence::null(),
        )?;
        device.queue_wait_idle(queue)?;
        device.destroy_command_pool(pool, None);
        Ok(())
    }
}
