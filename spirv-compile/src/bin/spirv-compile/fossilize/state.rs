//! A recorded pipeline's fixed-function state, as the compiler takes it.

use std::io::{Read, Seek};

use anyhow::{Context, Result, ensure};
use ash::vk::{
    self, BlendFactor as Factor, DynamicState, GraphicsPipelineLibraryFlagsEXT as Parts,
    PrimitiveTopology as Topology, ShaderStageFlags, StructureType,
};
use spirv_compile::state_file::StateFile;
use spirv_compile::{
    Blending, ColorTarget, Format, InputRate, Options, Primitive, Source, State, VertexAttribute,
};

use super::archive::tag;
use super::schema::{BlendTarget, Hash, Pipeline, RenderPass, VertexInput};
use super::{Databases, Unsupported, own_parts};

/// Far more than any device has.
const MOST_ATTRIBUTES: usize = 256;

pub struct GraphicsState {
    known: State,
    /// Unless they are dynamic, or left to another library.
    has_attributes: bool,
    has_colors: bool,
    has_samples: bool,
    pub(super) discards: bool,
}

impl GraphicsState {
    /// With the default pipeline's in place of what is left to the draw.
    pub fn complete(&self, sources: &[Source], options: &Options) -> Result<State> {
        let mut state = self.known.clone();
        if self.has_attributes && (self.discards || self.has_colors && self.has_samples) {
            return Ok(state);
        }
        let (_, default) = StateFile::default().pipeline(sources, options)?;
        if !self.has_attributes {
            state.attributes = default.attributes;
        }
        if !self.has_colors {
            (state.color_targets, state.dual_source) = (default.color_targets, default.dual_source);
        }
        if !self.has_samples {
            state.samples = default.samples;
        }
        Ok(state)
    }
}

/// A pipeline and its libraries.
#[derive(Clone, Copy)]
struct Pieces<'a>(&'a [Pipeline]);

impl<'a> Pieces<'a> {
    fn find<T>(self, state: impl Fn(&'a Pipeline) -> &'a Option<T>) -> Option<&'a T> {
        self.0.iter().find_map(|piece| state(piece).as_ref())
    }

    fn is_fixed(self, state: DynamicState) -> bool {
        !self.0.iter().any(|piece| piece.dynamic_state.dynamic_state.contains(&state.as_raw()))
    }

    fn has_stage(self, flags: ShaderStageFlags) -> bool {
        self.0.iter().flat_map(|piece| &piece.stages).any(|it| it.stage & flags.as_raw() != 0)
    }
}

impl<R: Read + Seek> Databases<R> {
    pub(super) fn graphics_state(&self, pieces: &[Pipeline]) -> Result<GraphicsState> {
        let (pieces, mut known) = (Pieces(pieces), State::default());
        let input = pieces.find(|it| &it.vertex_input_state);
        let input = input.filter(|_| pieces.is_fixed(DynamicState::VERTEX_INPUT_EXT));
        known.attributes = input.map(attributes).transpose()?.unwrap_or_default();
        read_assembly(pieces, &mut known);
        let has_samples = read_multisample(pieces, &mut known)?;
        known.coarse_shading = may_shade_coarsely(pieces);

        let mut has_colors = false;
        for piece in pieces.0 {
            let (formats, view_mask) = self.targets(piece)?;
            known.multiview |= view_mask != 0;
            if own_parts(piece).contains(Parts::FRAGMENT_OUTPUT_INTERFACE) {
                read_colors(pieces, piece, &formats, &mut known)?;
                has_colors = true;
            }
        }
        let raster = pieces.find(|it| &it.rasterization_state);
        let discards = raster.is_some_and(|it| it.rasterizer_discard_enable != 0)
            && pieces.is_fixed(DynamicState::RASTERIZER_DISCARD_ENABLE);
        Ok(GraphicsState {
            known,
            has_attributes: input.is_some(),
            has_colors,
            has_samples,
            discards,
        })
    }

    /// The formats of its colour targets, and its mask of views.
    fn targets(&self, piece: &Pipeline) -> Result<(Vec<i32>, u32)> {
        if piece.render_pass == Hash(0) {
            let given = piece.p_next.find(StructureType::PIPELINE_RENDERING_CREATE_INFO);
            let given = given.map(|it| (it.color_attachment_formats.clone(), it.view_mask));
            return Ok(given.unwrap_or_default());
        }
        let pass: RenderPass = self.object(tag::RENDER_PASS, piece.render_pass, "render pass")?;
        let subpass =
            pass.subpasses.get(piece.subpass).context("its render pass lacks its subpass")?;
        let attachments = subpass.color_attachments.iter().map(|it| it.attachment as usize);
        let formats =
            attachments.map(|index| pass.attachments.get(index).map_or(0, |it| it.format));
        let views = pass.p_next.find(StructureType::RENDER_PASS_MULTIVIEW_CREATE_INFO);
        let view_mask = views.and_then(|it| it.view_masks.get(piece.subpass));
        Ok((formats.collect(), *view_mask.unwrap_or(&subpass.view_mask)))
    }
}

fn format(format: vk::Format) -> Result<Format, Unsupported> {
    let name = format!("{format:?}");
    name.parse().map_err(|_| Unsupported(format!("the format {name}, which the chips lack")))
}

/// What is fetched for each location of an attribute. 64-bit channels come as pairs of words.
fn fetched(attribute: vk::Format) -> Vec<vk::Format> {
    let (two, four) = (vk::Format::R32G32_UINT, vk::Format::R32G32B32A32_UINT);
    let name = format!("{attribute:?}");
    let channels = name.matches("64").count();
    match name.starts_with("R64") {
        true => [vec![four; channels / 2], vec![two; channels % 2]].concat(),
        false => vec![attribute],
    }
}

fn attributes(input: &VertexInput) -> Result<Vec<VertexAttribute>> {
    let given = input.attributes.len().max(input.bindings.len());
    ensure!(given <= MOST_ATTRIBUTES, "it has over {MOST_ATTRIBUTES} vertex attributes or buffers");
    let divisors =
        input.p_next.find(StructureType::PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT);
    let divisors = divisors.map_or(&[][..], |it| &it.vertex_binding_divisors);
    let mut attributes = Vec::new();
    for given in &input.attributes {
        let buffer = input.bindings.iter().find(|it| it.binding == given.binding);
        let divisor =
            divisors.iter().find(|it| it.binding == given.binding).map_or(1, |it| it.divisor);
        let rate = match buffer.map(|it| vk::VertexInputRate::from_raw(it.input_rate)) {
            Some(vk::VertexInputRate::INSTANCE) => InputRate::Instance { divisor },
            _ => InputRate::Vertex,
        };
        for (index, part) in (0..).zip(fetched(vk::Format::from_raw(given.format))) {
            let location = given.location.saturating_add(index);
            let offset = given.offset.saturating_add(16 * index);
            attributes
                .push_mut(VertexAttribute::new(location, given.binding, offset, format(part)?))
                .rate = rate;
        }
    }
    Ok(attributes)
}

/// A dynamic topology stays in the class of the one that is given.
fn read_assembly(pieces: Pieces, state: &mut State) {
    let is_remade = pieces.has_stage(
        ShaderStageFlags::GEOMETRY
            | ShaderStageFlags::TESSELLATION_EVALUATION
            | ShaderStageFlags::MESH_EXT,
    );
    let topology =
        pieces.find(|it| &it.input_assembly_state).map(|it| Topology::from_raw(it.topology));
    state.primitive = match topology.filter(|_| !is_remade) {
        Some(Topology::POINT_LIST) => Primitive::Point,
        Some(
            Topology::LINE_LIST
            | Topology::LINE_STRIP
            | Topology::LINE_LIST_WITH_ADJACENCY
            | Topology::LINE_STRIP_WITH_ADJACENCY,
        ) => Primitive::Line,
        _ => Primitive::Triangle,
    };
    let raster = pieces.find(|it| &it.rasterization_state);
    state.points = state.primitive == Primitive::Point
        || topology.is_none() && !is_remade
        || !pieces.is_fixed(DynamicState::POLYGON_MODE_EXT)
        || raster.is_some_and(|it| it.polygon_mode == vk::PolygonMode::POINT.as_raw());
    let provoking = StructureType::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT;
    state.last_vertex_provokes =
        (raster.and_then(|it| it.p_next.find(provoking))).is_some_and(|it| {
            it.provoking_vertex_mode == vk::ProvokingVertexModeEXT::LAST_VERTEX.as_raw()
        });
    state.patch_vertices = (pieces.find(|it| &it.tessellation_state))
        .filter(|_| pieces.is_fixed(DynamicState::PATCH_CONTROL_POINTS_EXT))
        .map(|it| it.patch_control_points);
}

fn may_shade_coarsely(pieces: Pieces) -> bool {
    let kind = StructureType::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR;
    let keep = vk::FragmentShadingRateCombinerOpKHR::KEEP.as_raw();
    !pieces.is_fixed(DynamicState::FRAGMENT_SHADING_RATE_KHR)
        || pieces.0.iter().filter_map(|piece| piece.p_next.find(kind)).any(|rate| {
            rate.fragment_size.width.max(rate.fragment_size.height) > 1
                || rate.combiner_ops.iter().any(|&op| op != keep)
        })
}

/// Says whether the number of samples is known.
fn read_multisample(pieces: Pieces, state: &mut State) -> Result<bool> {
    let Some(given) = pieces.find(|it| &it.multisample_state) else { return Ok(false) };
    state.alpha_to_coverage = given.alpha_to_coverage_enable != 0;
    state.alpha_to_one = given.alpha_to_one_enable != 0;
    if !pieces.is_fixed(DynamicState::RASTERIZATION_SAMPLES_EXT) {
        return Ok(false);
    }
    state.samples = given.rasterization_samples;
    ensure!(
        matches!(state.samples, 1 | 2 | 4 | 8),
        Unsupported(format!("{} samples", state.samples))
    );
    let shaded = given.min_sample_shading.unwrap_or(1.0) * state.samples as f32;
    state.sample_shading = given.sample_shading_enable != 0 && shaded > 1.0;
    Ok(true)
}

/// Dynamic blending is taken to be off, and a dynamic mask to write all.
fn read_colors(pieces: Pieces, piece: &Pipeline, formats: &[i32], state: &mut State) -> Result<()> {
    let blend = piece.color_blend_state.clone().unwrap_or_default();
    let may_blend = blend.logic_op_enable == 0
        && pieces.is_fixed(DynamicState::COLOR_BLEND_ENABLE_EXT)
        && pieces.is_fixed(DynamicState::COLOR_BLEND_EQUATION_EXT);
    let has_masks = pieces.is_fixed(DynamicState::COLOR_WRITE_MASK_EXT);
    let locations = piece.p_next.find(StructureType::RENDERING_ATTACHMENT_LOCATION_INFO_KHR);
    let locations = locations.map_or(&[][..], |it| &it.color_attachment_locations);
    for (slot, (target, &number)) in state.color_targets.iter_mut().zip(formats).enumerate() {
        let given = blend.attachments.get(slot).cloned().unwrap_or_default();
        let mask = if has_masks { given.color_write_mask & 0xf } else { 0xf };
        let output = locations.get(slot).copied().filter(|&it| it != slot as u32);
        let named = vk::Format::from_raw(number);
        if named == vk::Format::UNDEFINED || mask == 0 || output == Some(vk::ATTACHMENT_UNUSED) {
            continue;
        }
        let blends = may_blend && given.blend_enable != 0 && !format!("{named:?}").contains("INT");
        *target = ColorTarget::for_format(
            format(named)?,
            if blends { blending(&given) } else { Blending::Off },
            mask,
        );
        target.output = output.and_then(|location| location.try_into().ok());
        state.dual_source |= slot == 0 && blends && has_second_source(&given);
    }
    Ok(())
}

fn blending(given: &BlendTarget) -> Blending {
    let reads_alpha = |factor| {
        matches!(
            Factor::from_raw(factor),
            Factor::SRC_ALPHA
                | Factor::ONE_MINUS_SRC_ALPHA
                | Factor::SRC_ALPHA_SATURATE
                | Factor::SRC1_ALPHA
                | Factor::ONE_MINUS_SRC1_ALPHA
        )
    };
    match reads_alpha(given.src_color_blend_factor) || reads_alpha(given.dst_color_blend_factor) {
        true => Blending::WithAlpha,
        false => Blending::WithoutAlpha,
    }
}

fn has_second_source(given: &BlendTarget) -> bool {
    let second = Factor::SRC1_COLOR.as_raw()..=Factor::ONE_MINUS_SRC1_ALPHA.as_raw();
    let colors = [given.src_color_blend_factor, given.dst_color_blend_factor];
    let alphas = [given.src_alpha_blend_factor, given.dst_alpha_blend_factor];
    colors.iter().chain(&alphas).any(|factor| second.contains(factor))
}
