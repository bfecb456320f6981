//! Formats. None is supported yet.

use amdgpu::format::{DataFormat, NumberFormat, Swizzle};
use ash::vk;
use spirv_compile::{ColorTarget, ExportFormat};

pub fn vertex(_: vk::Format) -> Option<(DataFormat, NumberFormat, Swizzle)> {
    None
}

pub fn color_target(_: vk::Format, _blends: bool, _needs_alpha: bool) -> ColorTarget {
    ColorTarget::new(ExportFormat::Abgr32)
}

pub fn aspects(_: vk::Format) -> vk::ImageAspectFlags {
    vk::ImageAspectFlags::COLOR
}

pub fn number_format(_: vk::Format) -> NumberFormat {
    NumberFormat::Float
}
