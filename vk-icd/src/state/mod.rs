//! The one graphics state, which pipelines, libraries and commands all set parts of.

mod blend;
mod create_info;
mod vertex_layout;

use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Parts};
pub use blend::{BlendEquation, Exports};
pub use create_info::Description;
use spirv_compile::Primitive;
pub use vertex_layout::{VertexLayout, VertexSlot};

use crate::physical::limits::{MAX_COLOR_TARGETS, MAX_SAMPLES, MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};

/// Each line is a group: its bit, its field, and the dynamic states that leave it to commands.
macro_rules! groups {
    ($($part:ident {
        $($(#[$doc:meta])* $group:ident $field:ident: $type:ty = [$($dynamic:ident)*],)*
    })* ; others { $($other:ident,)* }) => {
        #[derive(Clone, Default)]
        pub struct DrawState {
            /// The groups that have been given values.
            pub set: Groups,
            $($($(#[$doc])* pub $field: $type,)*)*
        }

        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($($group,)*)* $($other,)* }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Default, PartialEq, Eq)]
            pub struct Groups: u64 {
                $($(const $group = 1 << Bit::$group as u64;)*)*
                $(const $other = 1 << Bit::$other as u64;)*
            }
        }

        impl Groups {
            fn of_parts(parts: Parts) -> Self {
                let mut all = Self::empty();
                $(all.set($(Self::$group)|*, parts.contains(Parts::$part));)*
                all
            }

            fn left_to_commands(states: &[Dynamic]) -> Self {
                let mut all = Self::empty();
                for &state in states {
                    $($($(if state == Dynamic::$dynamic { all |= Self::$group })*)*)*
                }
                all
            }
        }

        impl DrawState {
            /// Takes the groups that another has set, and gives those that changed.
            pub fn adopt(&mut self, other: &Self) -> Groups {
                let mut changed = Groups::empty();
                                $(if other.set.intersects($(Groups::$group)|*) {
                    $(if other.set.contains(Groups::$group) && self.$field != other.$field {
                        self.$field.clone_from(&other.$field);
                        changed |= Groups::$group;
                    })*
                })*
                self.set |= other.set;
                changed
            }
        }
    };
}

// What is in pairs is for front and then back faces.
groups! {
    VERTEX_INPUT_INTERFACE {
        VERTEX_LAYOUT vertex_layout: Option<Arc<VertexLayout>> = [VERTEX_INPUT_EXT],
        STRIDES strides: [u32; MAX_VERTEX_BUFFERS] = [VERTEX_INPUT_EXT VERTEX_INPUT_BINDING_STRIDE],
        TOPOLOGY topology: vk::PrimitiveTopology = [PRIMITIVE_TOPOLOGY],
        PRIMITIVE_RESTART primitive_restart: bool = [PRIMITIVE_RESTART_ENABLE],
    }
    PRE_RASTERIZATION_SHADERS {
        PATCH_VERTICES patch_vertices: u32 = [PATCH_CONTROL_POINTS_EXT],
        DOMAIN_ORIGIN domain_origin: vk::TessellationDomainOrigin = [TESSELLATION_DOMAIN_ORIGIN_EXT],
        /// Scissors are as many.
        VIEWPORT_COUNT viewport_count: usize = [VIEWPORT_WITH_COUNT],
        VIEWPORTS viewports: ArrayVec<Viewport, MAX_VIEWPORTS> = [VIEWPORT VIEWPORT_WITH_COUNT],
        SCISSORS scissors: ArrayVec<vk::Rect2D, MAX_VIEWPORTS> = [SCISSOR SCISSOR_WITH_COUNT],
        /// The near plane is at z = -w, as in OpenGL.
        DEPTH_FROM_MINUS_ONE depth_from_minus_one: bool = [DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT],
        DEPTH_CLAMP depth_clamp: bool = [DEPTH_CLAMP_ENABLE_EXT],
        /// Unless it is given, what is not clamped is clipped.
        DEPTH_CLIP depth_clip: Option<bool> = [DEPTH_CLIP_ENABLE_EXT],
        RASTERIZER_DISCARD rasterizer_discard: bool = [RASTERIZER_DISCARD_ENABLE],
        POLYGON_MODE polygon_mode: vk::PolygonMode = [POLYGON_MODE_EXT],
        CULL_MODE cull_mode: vk::CullModeFlags = [CULL_MODE],
        FRONT_FACE front_face: vk::FrontFace = [FRONT_FACE],
        LINE_WIDTH line_width: f32 = [LINE_WIDTH],
        LINE_MODE line_mode: vk::LineRasterizationModeKHR = [LINE_RASTERIZATION_MODE_EXT],
        PROVOKING_VERTEX provoking_vertex: vk::ProvokingVertexModeEXT = [PROVOKING_VERTEX_MODE_EXT],
        DEPTH_BIAS_ENABLE depth_bias_enable: bool = [DEPTH_BIAS_ENABLE],
        DEPTH_BIAS depth_bias: DepthBias = [DEPTH_BIAS],
        SHADING_RATE shading_rate: ShadingRate = [FRAGMENT_SHADING_RATE_KHR],
    }
    FRAGMENT_SHADER {
        DEPTH_TEST depth_test: bool = [DEPTH_TEST_ENABLE],
        DEPTH_WRITE depth_write: bool = [DEPTH_WRITE_ENABLE],
        DEPTH_COMPARE depth_compare: vk::CompareOp = [DEPTH_COMPARE_OP],
        DEPTH_BOUNDS_TEST depth_bounds_test: bool = [DEPTH_BOUNDS_TEST_ENABLE],
        /// The least and the greatest.
        DEPTH_BOUNDS depth_bounds: [f32; 2] = [DEPTH_BOUNDS],
        STENCIL_TEST stencil_test: bool = [STENCIL_TEST_ENABLE],
        STENCIL_OPS stencil_ops: [Stencil; 2] = [STENCIL_OP],
        STENCIL_COMPARE_MASK stencil_compare_mask: [u32; 2] = [STENCIL_COMPARE_MASK],
        STENCIL_WRITE_MASK stencil_write_mask: [u32; 2] = [STENCIL_WRITE_MASK],
        STENCIL_REFERENCE stencil_reference: [u32; 2] = [STENCIL_REFERENCE],
        /// The subpass has the depth and stencil target as an input attachment too.
        READS_DEPTH_STENCIL reads_depth_stencil: bool = [],
        /// The pipeline turns sample shading on, for whatever share of the samples.
        SHADES_SAMPLES shades_samples: bool = [],
    }
    FRAGMENT_OUTPUT_INTERFACE {
        SAMPLES samples: vk::SampleCountFlags = [RASTERIZATION_SAMPLES_EXT],
        SAMPLE_MASK sample_mask: u32 = [SAMPLE_MASK_EXT],
        MOVES_SAMPLES moves_samples: bool = [SAMPLE_LOCATIONS_ENABLE_EXT],
        /// In sixteenths of a pixel from its centre.
        SAMPLE_LOCATIONS sample_locations: [[i32; 2]; MAX_SAMPLES] = [SAMPLE_LOCATIONS_EXT],
        ALPHA_TO_COVERAGE alpha_to_coverage: bool = [ALPHA_TO_COVERAGE_ENABLE_EXT],
        ALPHA_TO_ONE alpha_to_one: bool = [ALPHA_TO_ONE_ENABLE_EXT],
        LOGIC_OP_ENABLE logic_op_enable: bool = [LOGIC_OP_ENABLE_EXT],
        LOGIC_OP logic_op: vk::LogicOp = [LOGIC_OP_EXT],
        BLEND_ENABLES blend_enables: [bool; MAX_COLOR_TARGETS] = [COLOR_BLEND_ENABLE_EXT],
        BLEND_EQUATIONS blend_equations: [BlendEquation; MAX_COLOR_TARGETS] = [COLOR_BLEND_EQUATION_EXT],
        WRITE_MASKS write_masks: [u8; MAX_COLOR_TARGETS] = [COLOR_WRITE_MASK_EXT],
        WRITE_DISABLES write_disables: [bool; MAX_COLOR_TARGETS] = [COLOR_WRITE_ENABLE_EXT],
        BLEND_CONSTANTS blend_constants: [f32; 4] = [BLEND_CONSTANTS],
        /// The aspects of targets that shaders may sample meanwhile.
        FEEDBACK_LOOPS feedback_loops: vk::ImageAspectFlags = [ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT],
    }
    ;
    others {
        // These are only ever dirty, in a command buffer.
        TARGETS,
        COUNTS_SAMPLES,
        // What is bound, and what that has been linked to.
        SHADERS,
        EXECUTABLE,
        // Those of its traits that other registers depend on.
        RASTERIZED,
        FRONT_END,
        COLOR_CHANNELS,
        SAMPLE_SHADING,
        PIXEL_TRAITS,
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Viewport {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    pub min_depth: f32,
    pub max_depth: f32,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct DepthBias {
    pub constant: f32,
    pub clamp: f32,
    pub slope: f32,
    pub unit: vk::DepthBiasRepresentationEXT,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ShadingRate {
    /// Whether a fragment has two pixels along x, and along y.
    pub is_coarse: [bool; 2],
    /// For the primitive's rate, and for the attachment's.
    pub ops: [vk::FragmentShadingRateCombinerOpKHR; 2],
}

impl ShadingRate {
    pub fn new(size: vk::Extent2D, ops: [vk::FragmentShadingRateCombinerOpKHR; 2]) -> Self {
        Self { is_coarse: [size.width > 1, size.height > 1], ops }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stencil {
    pub fail: vk::StencilOp,
    pub pass: vk::StencilOp,
    pub depth_fail: vk::StencilOp,
    pub compare: vk::CompareOp,
}

/// Lists are only as long as has been set, so that they are quick to compare.
fn places<T: Default>(list: &mut ArrayVec<T, MAX_VIEWPORTS>, first: u32, count: usize) -> &mut [T] {
    let end = first as usize + count;
    list.extend((list.len()..end).map(|_| T::default()));
    &mut list[first as usize..end]
}

impl DrawState {
    pub fn set_scissors(&mut self, first: u32, given: &[vk::Rect2D]) {
        places(&mut self.scissors, first, given.len()).copy_from_slice(given);
    }

    pub fn set_viewports(&mut self, first: u32, given: &[vk::Viewport]) {
        for (place, given) in places(&mut self.viewports, first, given.len()).iter_mut().zip(given)
        {
            let &vk::Viewport { x, y, width, height, min_depth, max_depth } = given;
            *place = Viewport { x, y, width, height, min_depth, max_depth };
        }
    }

    pub fn set_sample_locations(&mut self, given: &[vk::SampleLocationEXT]) {
        for (place, given) in self.sample_locations.iter_mut().zip(given) {
            *place = [given.x, given.y].map(|at| ((at * 16.0) as i32).clamp(0, 15) - 8);
        }
    }

    pub fn sample_count(&self) -> u32 {
        self.samples.as_raw().max(1)
    }

    /// Those that are in effect.
    pub fn locations(&self) -> &[[i32; 2]] {
        match self.moves_samples {
            true => &self.sample_locations[..self.sample_count() as usize],
            false => amdgpu::samples::standard_locations(self.sample_count()),
        }
    }

    pub fn clips_depth(&self) -> bool {
        self.depth_clip.unwrap_or(!self.depth_clamp)
    }

    pub fn last_vertex_provokes(&self) -> bool {
        self.provoking_vertex == vk::ProvokingVertexModeEXT::LAST_VERTEX
    }

    /// What the topology makes.
    pub fn assembled(&self) -> Primitive {
        use vk::PrimitiveTopology as Topology;
        match self.topology {
            Topology::POINT_LIST => Primitive::Point,
            Topology::LINE_LIST
            | Topology::LINE_STRIP
            | Topology::LINE_LIST_WITH_ADJACENCY
            | Topology::LINE_STRIP_WITH_ADJACENCY => Primitive::Line,
            _ => Primitive::Triangle,
        }
    }

    /// How lines are drawn, or the default if the rasteriser gets none.
    pub fn lines(&self, rasterized: Primitive) -> vk::LineRasterizationModeKHR {
        let has_lines = match rasterized {
            Primitive::Triangle => self.polygon_mode == vk::PolygonMode::LINE,
            other => other == Primitive::Line,
        };
        if has_lines { self.line_mode } else { vk::LineRasterizationModeKHR::DEFAULT }
    }
}
