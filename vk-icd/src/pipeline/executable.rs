//! `VK_KHR_pipeline_executable_properties`. The names are RADV's, which tools already read.

use ash::vk;
use spirv_compile::Shader;

use super::stages::STAGES;
use crate::Result;
use crate::ffi::{Given, List, c_string};

pub fn properties(
    info: &Given<vk::PipelineInfoKHR>,
    list: List<vk::PipelineExecutablePropertiesKHR>,
) -> Result {
    list.fill_with(info.subject().programs(), |wanted, program| {
        let merged = STAGES.iter().filter(|known| program.shader.stages.contains(&known.stage));
        let name = match program.shader.is_copy_shader() {
            true => "GS Copy Shader".into(),
            false => Vec::from_iter(merged.clone().map(|it| it.name)).join(" + ") + " Shader",
        };
        wanted.stages = merged.fold(vk::ShaderStageFlags::empty(), |all, it| all | it.flag);
        wanted.name = c_string(&name);
        wanted.description = c_string(&format!("Vulkan {name}"));
        wanted.subgroup_size = program.shader.statistics.wave_size;
    })
}

fn shader<'a>(info: &'a Given<vk::PipelineExecutableInfoKHR>) -> &'a Shader {
    &info
        .subject()
        .programs()
        .nth(info.executable_index as usize)
        .expect("the index is valid")
        .shader
}

pub fn statistics(
    info: &Given<vk::PipelineExecutableInfoKHR>,
    list: List<vk::PipelineExecutableStatisticKHR>,
) -> Result {
    let counted = &shader(info).statistics;
    let statistics = [
        ("SGPRs", "Scalar registers allocated to a wave", counted.sgprs),
        ("VGPRs", "Vector registers allocated to a wave", counted.vgprs),
        ("Spilled SGPRs", "Scalar registers spilled to lanes", counted.spilled_sgprs),
        ("Spilled VGPRs", "Vector registers spilled to scratch", counted.spilled_vgprs),
        ("Code size", "Bytes of instructions", counted.code_bytes),
        ("LDS size", "Bytes of LDS for a workgroup", counted.lds_bytes),
        ("Scratch size", "Bytes of scratch for a wave", counted.scratch_bytes),
        ("Subgroups per SIMD", "Waves that fit a SIMD at once", counted.waves_per_simd),
        ("Instructions", "Instructions in the code", counted.instructions),
    ];
    list.fill_with(statistics, |wanted, (name, description, value)| {
        wanted.name = c_string(name);
        wanted.description = c_string(description);
        wanted.format = vk::PipelineExecutableStatisticFormatKHR::UINT64;
        wanted.value = vk::PipelineExecutableStatisticValueKHR { u64: value.into() };
    })
}

pub fn listings(
    info: &Given<vk::PipelineExecutableInfoKHR>,
    list: List<vk::PipelineExecutableInternalRepresentationKHR>,
) -> Result {
    let kept = &shader(info).listings;
    let listings = [
        ("NIR Shader(s)", "The optimised IR, as the back end takes it", &kept.nir),
        ("ACO IR", "The back end's IR before register allocation", &kept.backend),
        ("Assembly", "The machine code", &kept.assembly),
    ];
    let mut texts_fit = Ok(());
    list.fill_with(listings, |wanted, (name, description, text)| {
        wanted.name = c_string(name);
        wanted.description = c_string(description);
        wanted.is_text = vk::TRUE;
        // A text that is cut still ends in a zero.
        let data = wanted.data();
        let len = data.room().map_or(text.len(), |room| room.saturating_sub(1));
        let written = data.fill(text.bytes().take(len).chain([0]));
        let whole = if len < text.len() { Err(vk::Result::INCOMPLETE) } else { written };
        texts_fit = texts_fit.and(whole);
    })
    .and(texts_fit)
}
