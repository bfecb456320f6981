//! The pipeline cache, executable properties, and shaders that do not compile.

use anyhow::Result;
use ash::khr;
use ash::vk::{self, PipelineCreateFlags as Flag};
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Owned, Resource, default_target};

use crate::{glsl, on_ours};

const STORE_ANSWER: &str =
    "layout(binding = 0) buffer Out { uint word; }; void main() { word = 42; }";

/// Makes a pipeline, and checks that it runs.
fn create<'g>(
    gpu: &'g Gpu,
    spirv: &[u32],
    cache: vk::PipelineCache,
    flags: Flag,
) -> Result<Owned<'g, vk::Pipeline>> {
    let (module, output) = (gpu.shader(spirv)?, gpu.buffer(&[0])?);
    let bindings = gpu.bindings(&[Resource::Storage(&output)])?;
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(*module)
        .name(c"main");
    let info =
        vk::ComputePipelineCreateInfo::default().flags(flags).stage(stage).layout(*bindings.layout);
    // SAFETY: the objects outlive the submission.
    unsafe {
        let made = gpu.device.create_compute_pipelines(cache, &[info], None);
        let pipeline = gpu.own(made.map_err(|(_, error)| error)?[0]);
        gpu.submit(|device, commands| {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *pipeline);
            bindings.bind(commands, vk::PipelineBindPoint::COMPUTE, &[]);
            device.cmd_dispatch(commands, 1, 1, 1);
        })?;
        assert_eq!(output.words(), [42]);
        Ok(pipeline)
    }
}

fn cache<'g>(gpu: &'g Gpu, data: &[u8]) -> Result<Owned<'g, vk::PipelineCache>> {
    let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
    // SAFETY: `info` outlives the call.
    Ok(gpu.own(unsafe { gpu.device.create_pipeline_cache(&info, None)? }))
}

#[test]
fn a_saved_cache_serves_another_device_unless_it_is_damaged() {
    let (mut spirv, mut saved) = (Vec::new(), Vec::new());
    on_ours(|gpu| {
        let (filled, merged) = (cache(gpu, &[])?, cache(gpu, &[])?);
        spirv = glsl("comp", STORE_ANSWER);
        create(gpu, &spirv, *filled, Flag::empty())?;
        // SAFETY: the caches are the device's.
        unsafe {
            gpu.device.merge_pipeline_caches(*merged, &[*filled])?;
            saved = gpu.device.get_pipeline_cache_data(*merged)?;
        }
        Ok(())
    });
    on_ours(|gpu| {
        let from = |data: &[u8]| {
            create(gpu, &spirv, *cache(gpu, data)?, Flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED)
                .map(drop)
        };
        from(&saved)?;
        for at in (0..saved.len()).step_by(7) {
            let mut changed = saved.clone();
            changed[at] ^= 0x10;
            for damaged in [&changed, &saved[..at]] {
                assert_eq!(
                    from(damaged).unwrap_err().downcast_ref(),
                    Some(&vk::Result::PIPELINE_COMPILE_REQUIRED)
                );
            }
        }
        Ok(())
    });
}

/// Commit 63dc9ef saved it, after it had compiled `STORE_ANSWER`.
#[test]
fn a_cache_from_an_earlier_build_is_accepted_and_refilled() {
    on_ours(|gpu| {
        let spirv = &glsl("comp", STORE_ANSWER);
        let from = |cache| create(gpu, spirv, cache, Flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let old = cache(gpu, include_bytes!("saved/63dc9ef.cache"))?;
        let stale = from(*old).map(drop).unwrap_err();
        assert_eq!(stale.downcast_ref(), Some(&vk::Result::PIPELINE_COMPILE_REQUIRED));
        create(gpu, spirv, *old, Flag::empty())?;
        // SAFETY: the cache is the device's.
        let refilled = unsafe { gpu.device.get_pipeline_cache_data(*old)? };
        from(*cache(gpu, &refilled)?).map(drop)
    });
}

#[test]
fn statistics_and_listings_have_radvs_names() {
    on_ours(|gpu| {
        let flags = Flag::CAPTURE_STATISTICS_KHR | Flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let pipeline = create(gpu, &glsl("comp", STORE_ANSWER), Default::default(), flags)?;
        let api = khr::pipeline_executable_properties::Device::new(&gpu.instance, &gpu.device);
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(*pipeline);
        // SAFETY: the pipeline is alive, its statistics are 64-bit, and `text` has the size given.
        unsafe {
            let statistics = api.get_pipeline_executable_statistics(&info)?;
            let value = |name| {
                statistics.iter().find(|s| s.name_as_c_str() == Ok(name)).map(|s| s.value.u64)
            };
            let target = default_target();
            let fewest_and_most = [target.vgpr_granule(), target.max_waves_per_simd];
            let expected = fewest_and_most.map(|it| Some(it.into()));
            assert_eq!([c"VGPRs", c"Subgroups per SIMD"].map(value), expected);
            assert!(target != amdgpu::Target::GFX900 || fewest_and_most == [4, 10]);

            let mut listings = api.get_pipeline_executable_internal_representations(&info)?;
            let names: Vec<_> = listings.iter().flat_map(|l| l.name_as_c_str()).collect();
            assert_eq!(names, [c"NIR Shader(s)", c"ACO IR", c"Assembly"]);
            assert!(listings.iter().all(|listing| listing.data_size > 1));
            let mut text = vec![0u8; listings[2].data_size];
            listings[2].p_data = text.as_mut_ptr().cast();
            let fill = api.fp().get_pipeline_executable_internal_representations_khr;
            fill(api.device(), &info, &mut 3, listings.as_mut_ptr()).result()?;
            assert!(std::ffi::CStr::from_bytes_with_nul(&text)?.to_str()?.contains("s_endpgm"));
        }
        Ok(())
    });
}

#[test]
fn a_module_that_is_cut_short_is_an_error() {
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let spirv = &[0x0723_0203, 0x0001_0000, 0, 10, 0, 0x0002_0011];
    let error = gpu.run(&Compute { spirv, ..Compute::default() }).unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&vk::Result::ERROR_UNKNOWN));
    gpu.submit(|_, _| ()).unwrap();
}
