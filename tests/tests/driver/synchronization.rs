//! Fences, semaphores, events and barriers.

use anyhow::Result;
use ash::vk;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Owned, Resource};

use crate::{glsl, on_every_chip};

const MOMENT_NS: u64 = 20_000_000;

fn semaphore(gpu: &Gpu, kind: vk::SemaphoreType) -> Result<Owned<'_, vk::Semaphore>> {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    // SAFETY: `info` outlives the call.
    Ok(gpu.own(unsafe { gpu.device.create_semaphore(&info, None)? }))
}

#[test]
fn a_submission_waits_for_a_timeline_that_is_signalled_later() {
    on_every_chip(|gpu| {
        let timeline = semaphore(gpu, vk::SemaphoreType::TIMELINE)?;
        let binary = semaphore(gpu, vk::SemaphoreType::BINARY)?;
        let at = |semaphore, value| {
            [vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value)]
        };
        let (start, link, end) = (at(*timeline, 3), at(*binary, 0), at(*timeline, 8));
        let submit = vk::SubmitInfo2::default();
        let submits = [
            submit.wait_semaphore_infos(&start).signal_semaphore_infos(&link),
            submit.wait_semaphore_infos(&link).signal_semaphore_infos(&end),
        ];
        let (device, timelines) = (&gpu.device, [*timeline]);
        let signal = vk::SemaphoreSignalInfo::default().semaphore(*timeline);
        // SAFETY: the objects outlive the submission.
        unsafe {
            let fence = gpu.own(device.create_fence(&Default::default(), None)?);
            device.queue_submit2(*gpu.queue.lock().unwrap(), &submits, *fence)?;
            device.signal_semaphore(&signal.value(2))?;
            assert_eq!(
                device.wait_for_fences(&[*fence], true, MOMENT_NS),
                Err(vk::Result::TIMEOUT)
            );
            device.signal_semaphore(&signal.value(5))?;
            let wait = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&[8]);
            device.wait_semaphores(&wait, u64::MAX)?;
            assert_eq!(device.get_semaphore_counter_value(*timeline)?, 8);
            device.wait_for_fences(&[*fence], true, u64::MAX)?;
            device.reset_fences(&[*fence])?;
            assert!(!device.get_fence_status(*fence)?);
        }
        Ok(())
    });
}

#[test]
fn waiting_for_any_fence_needs_only_one() {
    on_every_chip(|gpu| {
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        // SAFETY: the fences outlive the waits.
        unsafe {
            let fences = [Default::default(), signalled]
                .map(|info| gpu.own(gpu.device.create_fence(&info, None).unwrap()));
            let wait = |all| gpu.device.wait_for_fences(&[*fences[0], *fences[1]], all, 0);
            assert_eq!([wait(false), wait(true)], [Ok(()), Err(vk::Result::TIMEOUT)]);
        }
        Ok(())
    });
}

#[test]
fn events_pass_both_ways_between_the_host_and_the_queue() {
    on_every_chip(|gpu| {
        use vk::PipelineStageFlags as Stage;
        let device = &gpu.device;
        // SAFETY: the events outlive the submission.
        unsafe {
            let [question, answer] =
                [(); 2].map(|()| gpu.own(device.create_event(&Default::default(), None).unwrap()));
            device.set_event(*question)?;
            assert!(!device.get_event_status(*answer)?);
            gpu.submit(|_, commands| {
                device.cmd_wait_events(
                    commands,
                    &[*question],
                    Stage::HOST,
                    Stage::ALL_COMMANDS,
                    &[],
                    &[],
                    &[],
                );
                device.cmd_set_event(commands, *answer, Stage::ALL_COMMANDS);
                device.cmd_reset_event(commands, *question, Stage::ALL_COMMANDS);
            })?;
            assert_eq!(
                [device.get_event_status(*question)?, device.get_event_status(*answer)?],
                [false, true]
            );
        }
        Ok(())
    });
}

#[test]
fn a_barrier_waits_only_for_the_stages_that_it_names() {
    use vk::PipelineStageFlags as Stage;
    for (first, is_enough) in [(Stage::COMPUTE_SHADER, true), (Stage::VERTEX_SHADER, false)] {
        let (Some(gpu), Some(_)) =
            (Gpu::open(Driver::Vermilion), vermilion_tests::environment::tool("glslangValidator"))
        else {
            return;
        };
        let word = gpu.buffer(&[1]).unwrap();
        let spirv =
            &glsl("comp", "layout(binding = 0) buffer B { uint w; }; void main() { w *= 3; }");
        let resources = &[Resource::Storage(&word)];
        let triple =
            gpu.compute_pipeline(&Compute { spirv, resources, ..Compute::default() }).unwrap();
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::SHADER_READ | vk::AccessFlags::SHADER_WRITE)];
        // SAFETY: a pipeline and its buffer are bound.
        let outcome = gpu.submit(|device, commands| unsafe {
            triple.bind(commands, &[]);
            device.cmd_dispatch(commands, 1, 1, 1);
            device.cmd_pipeline_barrier(
                commands,
                first,
                Stage::COMPUTE_SHADER,
                Default::default(),
                &memory,
                &[],
                &[],
            );
            device.cmd_dispatch(commands, 1, 1, 1);
        });
        // Strict mode loses the device for the missing wait.
        assert_eq!(outcome.ok().map(|()| word.words()), is_enough.then(|| vec![9]));
    }
}
