//! Refuses what cannot be lowered, so that lowering an instruction need not fail.

use amdgpu::format::{NumberFormat, UnifiedFormats};
use nir::SystemValue;

use super::Context;
use super::usage::{MAX_ATTRIBUTES, ShaderUsage};
use crate::error::Result;
use crate::{Error, ErrorKind, Place, Stage};

const MAX_SETS: u32 = 32;
const MAX_VERTEX_BUFFERS: u32 = 32;

pub(super) fn refuse_unsupported(usage: &ShaderUsage, context: &Context) -> Result<()> {
    check_features(usage, context)?;
    for &nir::Binding { set, binding, kind, .. } in &usage.bindings {
        if u32::from(set) >= MAX_SETS {
            return Err(Error::too_large(format!("set {set}, where the limit is {MAX_SETS} sets")));
        }
        let message = match (context.layout.place(set.into(), binding), kind) {
            (None, _) => format!("the layout has no binding {binding} in set {set}"),
            (
                Some(Place::Dynamic { .. } | Place::Inline { .. }),
                nir::DescriptorKind::Image
                | nir::DescriptorKind::Sampler
                | nir::DescriptorKind::TexelBuffer
                | nir::DescriptorKind::AccelerationStructure,
            ) => format!("binding {binding} in set {set} is no buffer, as the layout has it"),
            _ => continue,
        };
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    for attribute in &context.state.attributes {
        if attribute.binding >= MAX_VERTEX_BUFFERS || attribute.location >= MAX_ATTRIBUTES as u32 {
            let limit = "vertex attributes and their bindings must be below 32";
            return Err(Error::too_large(limit));
        }
        let (data, number) = (attribute.data_format, attribute.number_format);
        let is_fetched = data.is_buffer_format() && number != NumberFormat::Srgb;
        // Chips that keep the two apart fetch the same pairs as gfx10.
        let formats = UnifiedFormats::of(context.options.target.generation);
        if !is_fetched || formats.unwrap_or(UnifiedFormats::GFX10).number(data, number).is_none() {
            return Err(Error::unsupported(format!("vertex format {}", attribute.format())));
        }
    }
    if !matches!(context.state.samples, 1 | 2 | 4 | 8) {
        return Err(Error::unsupported(format!("{} samples", context.state.samples)));
    }
    if usage.narrow_atomics {
        return Err(Error::unsupported("an atomic of under 32 bits"));
    }
    Ok(())
}

/// Refuses what only other chips can do.
fn check_features(usage: &ShaderUsage, context: &Context) -> Result<()> {
    let (target, modes) = (&context.options.target, &context.last.reflection.fragment);
    let orders_pixels = target.has_pixel_packers || target.has_export_ready_event;
    let stage = context.last.stage;
    let has_matrices =
        context.first().reflection.has_matrices || context.last.reflection.has_matrices;
    let features = [
        (
            matches!(stage, Stage::Task | Stage::Mesh),
            target.has_mesh_shaders,
            "mesh and task shaders",
        ),
        (stage.traces_rays(), target.has_ray_intersection, "ray tracing shaders"),
        (usage.intersects_rays, target.has_ray_intersection, "ray queries"),
        (has_matrices, target.has_matrix_products, "cooperative matrices"),
        (usage.multiplies_float8, target.has_float8, "products of matrices of 8-bit floats"),
        (modes.post_depth_coverage, target.has_post_depth_coverage, "post-depth coverage"),
        (modes.interlock.is_some(), orders_pixels, "fragment shader interlock"),
        (usage.reads(SystemValue::ShadingRate), target.has_shading_rates, "fragment shading rates"),
        (usage.reads_vertices, target.has_barycentrics, "fragment barycentrics"),
    ];
    match features.into_iter().find(|&(is_needed, is_there, _)| is_needed && !is_there) {
        Some((.., name)) => Err(Error::unsupported(format_args!("{name} on {}", target.name))),
        None => Ok(()),
    }
}
