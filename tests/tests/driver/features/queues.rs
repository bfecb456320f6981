//! The queues beside the first, and the clock that they all read.

use ash::{khr, vk};
use vermilion_tests::vulkan::{Compute, Resource};

use super::{DRAWING_CHIPS, glsl, on_drawing_chips};
use crate::{on_newer, on_newer_chip};

#[test]
fn work_passes_from_the_transfer_queue_to_a_compute_queue_and_on_to_graphics() {
    for target in DRAWING_CHIPS {
        on_newer_chip(target, |gpu| {
            let (device, words, groups) = (&gpu.device, gpu.buffer(&[0; 2])?, gpu.buffer(&[0; 3])?);
            let spirv = &glsl(
                "comp",
                "layout(binding = 0) buffer B { uint w[]; }; void main() { atomicAdd(w[0], 1); }",
            );
            let resources = &[Resource::Storage(&words)];
            let count =
                gpu.compute_pipeline(&Compute { spirv, resources, ..Compute::default() })?;
            let mut timeline =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            // SAFETY: each structure outlives the call that reads it, and each object the submissions.
            unsafe {
                let families =
                    gpu.instance.get_physical_device_queue_family_properties(gpu.physical);
                let has =
                    |flag| Vec::from_iter(families.iter().map(|it| it.queue_flags.contains(flag)));
                assert_eq!(has(vk::QueueFlags::GRAPHICS), [true, false, false]);
                assert_eq!(has(vk::QueueFlags::COMPUTE), [true, true, false]);
                let turn = gpu.own(device.create_semaphore(
                    &vk::SemaphoreCreateInfo::default().push_next(&mut timeline),
                    None,
                )?);
                let mut pools = Vec::new();
                // The last step is submitted first, so each queue must wait by itself.
                for (family, step) in (0..3).zip([2, 1, 0]) {
                    let (pool, commands) =
                        gpu.command_buffer_of(family, vk::CommandBufferLevel::PRIMARY)?;
                    pools.push(pool);
                    device.begin_command_buffer(commands, &Default::default())?;
                    match step {
                        0 => device.cmd_fill_buffer(commands, *groups.handle, 0, 12, 2),
                        1 => {
                            count.bind(commands, &[]);
                            device.cmd_dispatch_indirect(commands, *groups.handle, 0);
                        }
                        _ => {
                            let region = vk::BufferCopy { src_offset: 0, dst_offset: 4, size: 4 };
                            device.cmd_copy_buffer(
                                commands,
                                *words.handle,
                                *words.handle,
                                &[region],
                            );
                        }
                    }
                    gpu.barrier(commands);
                    device.end_command_buffer(commands)?;
                    let point = vk::SemaphoreSubmitInfo::default()
                        .semaphore(*turn)
                        .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
                    let (waits, signals) = ([point.value(step)], [point.value(step + 1)]);
                    let commands =
                        [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
                    let info = vk::SubmitInfo2::default()
                        .wait_semaphore_infos(&waits)
                        .command_buffer_infos(&commands)
                        .signal_semaphore_infos(&signals);
                    device.queue_submit2(
                        device.get_device_queue(family, 0),
                        &[info],
                        vk::Fence::null(),
                    )?;
                }
                device.device_wait_idle()?;
            }
            assert_eq!(words.words(), [8, 8]);
            Ok(())
        });
    }
}

#[test]
fn a_query_s_timestamp_lies_between_two_calibrated_ones() {
    on_newer(|gpu| {
        let clocks = khr::calibrated_timestamps::Device::new(&gpu.instance, &gpu.device);
        let domains = [vk::TimeDomainKHR::DEVICE, vk::TimeDomainKHR::CLOCK_MONOTONIC];
        let domains = domains.map(|it| vk::CalibratedTimestampInfoKHR::default().time_domain(it));
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
        let mut written = [0u64];
        // SAFETY: each structure outlives the call that reads it, and the pool the submission.
        let [(before, early_error), (after, late_error)] = unsafe {
            let pool = gpu.own(gpu.device.create_query_pool(&info, None)?);
            let before = clocks.get_calibrated_timestamps(&domains)?;
            gpu.submit(|device, commands| {
                device.cmd_reset_query_pool(commands, *pool, 0, 1);
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    *pool,
                    0,
                );
            })?;
            gpu.device.get_query_pool_results(
                *pool,
                0,
                &mut written,
                vk::QueryResultFlags::TYPE_64,
            )?;
            [before, clocks.get_calibrated_timestamps(&domains)?]
        };
        assert!((before[0]..=after[0]).contains(&written[0]));
        let on_device = (after[0] - before[0]) * gpu.properties().limits.timestamp_period as u64;
        assert!(on_device.abs_diff(after[1] - before[1]) <= early_error + late_error);
        Ok(())
    });
}

#[test]
fn a_compute_queue_heeds_conditions_in_secondary_buffers_and_counts_invocations() {
    use vk::{CommandBufferLevel as Level, ConditionalRenderingFlagsEXT as Flags};
    const FAMILY: u32 = 1;
    on_drawing_chips(|gpu| {
        let conditions = ash::ext::conditional_rendering::Device::new(&gpu.instance, &gpu.device);
        let (device, sum, predicates) = (&gpu.device, gpu.buffer(&[0])?, gpu.buffer(&[0, 9])?);
        let source =
            "layout(binding = 0) buffer B { uint sum; }; void main() { atomicAdd(sum, 1); }";
        let (spirv, resources) = (&glsl("comp", source), &[Resource::Storage(&sum)]);
        let count = gpu.compute_pipeline(&Compute { spirv, resources, ..Compute::default() })?;
        let (_pool, primary) = gpu.command_buffer_of(FAMILY, Level::PRIMARY)?;
        let (_pool, secondary) = gpu.command_buffer_of(FAMILY, Level::SECONDARY)?;
        let statistic = vk::QueryPipelineStatisticFlags::COMPUTE_SHADER_INVOCATIONS;
        let mut inherits = vk::CommandBufferInheritanceConditionalRenderingInfoEXT::default()
            .conditional_rendering_enable(true);
        let inheritance = vk::CommandBufferInheritanceInfo::default()
            .pipeline_statistics(statistic)
            .push_next(&mut inherits);
        let queries = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::PIPELINE_STATISTICS)
            .pipeline_statistics(statistic)
            .query_count(1);
        let mut invocations = [0u32];
        // SAFETY: each structure outlives the call that reads it, and each object the submission.
        unsafe {
            let queries = gpu.own(device.create_query_pool(&queries, None)?);
            let reusable = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
            device.begin_command_buffer(secondary, &reusable.inheritance_info(&inheritance))?;
            count.bind(secondary, &[]);
            device.cmd_dispatch(secondary, 100, 1, 1);
            device.end_command_buffer(secondary)?;

            device.begin_command_buffer(primary, &Default::default())?;
            device.cmd_reset_query_pool(primary, *queries, 0, 1);
            device.cmd_begin_query(primary, *queries, 0, Default::default());
            for (offset, flags, groups) in [
                (0, Flags::empty(), 1),
                (4, Flags::empty(), 2),
                (0, Flags::INVERTED, 4),
                (4, Flags::INVERTED, 8),
            ] {
                let condition = vk::ConditionalRenderingBeginInfoEXT::default()
                    .buffer(*predicates.handle)
                    .offset(offset)
                    .flags(flags);
                (conditions.fp().cmd_begin_conditional_rendering_ext)(primary, &condition);
                count.bind(primary, &[]);
                device.cmd_dispatch(primary, groups, 1, 1);
                device.cmd_execute_commands(primary, &[secondary]);
                (conditions.fp().cmd_end_conditional_rendering_ext)(primary);
            }
            device.cmd_end_query(primary, *queries, 0);
            gpu.barrier(primary);
            device.end_command_buffer(primary)?;
            let (queue, commands) = (device.get_device_queue(FAMILY, 0), [primary]);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(queue)?;
            device.get_query_pool_results(*queries, 0, &mut invocations, Default::default())?;
        }
        assert_eq!((sum.words(), invocations), (vec![206], [206]));
        Ok(())
    });
}
