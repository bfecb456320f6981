//! A subgroup size for each compute pipeline.

use amdgpu::Target;
use ash::vk;
use vermilion_tests::vulkan::{Driver, Resource};

use super::glsl;
use crate::{GFX1201_WAVE32, on};

#[test]
fn a_compute_shader_runs_in_the_waves_that_it_asks_for() {
    for target in [Target::GFX1030, GFX1201_WAVE32] {
        on(Driver::Vermilion, target, |gpu| {
            let output = gpu.buffer(&[0; 2])?;
            let bindings = gpu.bindings(&[Resource::Storage(&output)])?;
            let module = gpu.shader(&glsl(
                "comp",
                "#extension GL_KHR_shader_subgroup_arithmetic : require
                layout(local_size_x = 128) in;
                layout(binding = 0) buffer B { uvec2 lanes; };
                void main() { uint active_lanes = subgroupAdd(1); if (gl_LocalInvocationIndex == 127) lanes = uvec2(gl_SubgroupSize, active_lanes); }",
            ))?;
            for lanes in [32, 64] {
                let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                    .required_subgroup_size(lanes);
                let stage = vk::PipelineShaderStageCreateInfo::default()
                    .stage(vk::ShaderStageFlags::COMPUTE)
                    .module(*module)
                    .name(c"main")
                    .push_next(&mut size);
                let info =
                    vk::ComputePipelineCreateInfo::default().stage(stage).layout(*bindings.layout);
                // SAFETY: all that `info` points to outlives the call, and the pipeline the submission.
                unsafe {
                    let made =
                        gpu.device.create_compute_pipelines(Default::default(), &[info], None);
                    let pipeline = gpu.own(made.map_err(|(_, error)| error)?[0]);
                    gpu.submit(|device, commands| {
                        device.cmd_bind_pipeline(
                            commands,
                            vk::PipelineBindPoint::COMPUTE,
                            *pipeline,
                        );
                        bindings.bind(commands, vk::PipelineBindPoint::COMPUTE, &[]);
                        device.cmd_dispatch(commands, 1, 1, 1);
                    })?;
                }
                assert_eq!(output.words(), [lanes; 2]);
            }
            Ok(())
        });
    }
}
