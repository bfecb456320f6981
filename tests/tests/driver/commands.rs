//! Transfers, secondary command buffers, queries, and recording on many threads.

use ash::vk::{self, QueryResultFlags as Flag};
use vermilion_tests::vulkan::{Compute, Resource};

use crate::{glsl, on_all, on_every_chip};

const ADD_PUSHED: &str = "layout(push_constant) uniform Push { uint addend; };
    layout(binding = 0) buffer Sum { uint sum; };
    void main() { atomicAdd(sum, addend); }";

#[test]
fn buffers_are_filled_updated_and_copied_to_the_byte() {
    on_all(|gpu| {
        let (source, target) = (gpu.buffer(&[0; 4])?, gpu.buffer(&[0; 4])?);
        let region = vk::BufferCopy { src_offset: 3, dst_offset: 5, size: 6 };
        // SAFETY: the buffers outlive the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_fill_buffer(commands, *source.handle, 8, vk::WHOLE_SIZE, 0xaabb_ccdd);
            device.cmd_update_buffer(commands, *source.handle, 0, &[1, 2, 3, 4, 5, 6, 7, 8]);
            gpu.barrier(commands);
            device.cmd_copy_buffer(commands, *source.handle, *target.handle, &[region]);
        })?;
        assert_eq!(source.words(), [0x0403_0201, 0x0807_0605, 0xaabb_ccdd, 0xaabb_ccdd]);
        assert_eq!(target.words(), [0, 0x0605_0400, 0x00dd_0807, 0]);
        Ok(())
    });
}

#[test]
fn secondaries_recorded_on_many_threads_run_from_one_primary() {
    on_every_chip(|gpu| {
        let (spirv, sum) = (glsl("comp", ADD_PUSHED), gpu.buffer(&[0])?);
        let resources = &[Resource::Storage(&sum)];
        let pipeline =
            gpu.compute_pipeline(&Compute { spirv: &spirv, resources, ..Compute::default() })?;
        let record = |addend: u32| -> anyhow::Result<_> {
            let (pool, commands) = gpu.command_buffer(vk::CommandBufferLevel::SECONDARY)?;
            let inheritance = vk::CommandBufferInheritanceInfo::default();
            let info = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
            // SAFETY: this thread alone uses the pool.
            unsafe {
                gpu.device.begin_command_buffer(commands, &info)?;
                for _ in 0..100 {
                    pipeline.bind(commands, &[addend]);
                    gpu.device.cmd_dispatch(commands, 1, 1, 1);
                }
                gpu.device.end_command_buffer(commands)?;
            }
            Ok((pool, commands))
        };
        let recorded = std::thread::scope(|scope| {
            let threads = [1, 2, 3, 4].map(|addend| scope.spawn(move || record(addend).unwrap()));
            threads.map(|thread| thread.join().unwrap())
        });
        // SAFETY: the objects outlive the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_execute_commands(commands, &recorded.each_ref().map(|r| r.1));
            pipeline.bind(commands, &[7]);
            device.cmd_dispatch(commands, 1, 1, 1);
        })?;
        assert_eq!(sum.words(), [1007]);
        Ok(())
    });
}

#[test]
fn a_command_buffer_may_outgrow_an_indirect_buffer() {
    use vermilion_tests::vulkan::{Driver, Gpu};
    const WORDS: u32 = 200_000;
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let buffer = gpu.buffer(&vec![0; WORDS as usize]).unwrap();
    let fill = |device: &ash::Device, commands| {
        for word in 0..WORDS {
            // SAFETY: the buffer outlives the submission.
            unsafe {
                device.cmd_fill_buffer(commands, *buffer.handle, 4 * u64::from(word), 4, word)
            };
        }
    };
    gpu.submit(fill).unwrap();
    assert!(buffer.words().into_iter().eq(0..WORDS));
}

#[test]
fn timestamps_are_copied_without_disturbing_what_is_bound() {
    on_every_chip(|gpu| {
        let (spirv, sum) = (glsl("comp", ADD_PUSHED), gpu.buffer(&[0])?);
        let resources = &[Resource::Storage(&sum)];
        let pipeline =
            gpu.compute_pipeline(&Compute { spirv: &spirv, resources, ..Compute::default() })?;
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(3);
        let (copied, flags) = (gpu.buffer(&[9; 12])?, Flag::TYPE_64 | Flag::WITH_AVAILABILITY);
        let mut results = [[9u64; 2]; 3];
        // SAFETY: the objects outlive the submission.
        unsafe {
            let pool = gpu.own(gpu.device.create_query_pool(&info, None)?);
            gpu.submit(|device, commands| {
                device.cmd_reset_query_pool(commands, *pool, 0, 3);
                pipeline.bind(commands, &[5]);
                for query in 0..2 {
                    device.cmd_write_timestamp(
                        commands,
                        vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                        *pool,
                        query,
                    );
                    device.cmd_dispatch(commands, 1, 1, 1);
                }
                device.cmd_copy_query_pool_results(
                    commands,
                    *pool,
                    0,
                    3,
                    *copied.handle,
                    0,
                    16,
                    flags,
                );
                device.cmd_dispatch(commands, 1, 1, 1);
            })?;
            let outcome = gpu.device.get_query_pool_results(*pool, 0, &mut results, flags);
            assert_eq!(outcome, Err(vk::Result::NOT_READY));
        }
        let [[start, 1], [end, 1], [9, 0]] = results else { panic!("{results:?}") };
        assert!(0 < start && start < end);
        let halves = |value: u64| [value as u32, (value >> 32) as u32];
        assert_eq!(
            copied.words(),
            [halves(start), [1, 0], halves(end), [1, 0], [9, 9], [0, 0]].concat()
        );
        assert_eq!(sum.words(), [15]);
        Ok(())
    });
}
