//! Shaders that are compiled before their neighbours or their state are known.
//!
//! A hardware shader is then a chain of *parts*, each of which jumps to the next: a *prolog* that
//! fetches vertex attributes, the first of two merged stages, the last stage, and an *epilog* that
//! exports colours. Only a prolog and an epilog depend on state. The rest of it comes in user SGPRs.

use host_floats::with_default_mode;
use serde::{Deserialize, Serialize};
use spirv_front::{Domain, TessellationModes};

use crate::error::Result;
pub use crate::lower::Handover;
use crate::pipeline::{Placement, Unit};
use crate::plan::{Extent, Plan, Role, tessellation};
use crate::stages::compile_chain;
use crate::{
    HardwareStage, Interface, Options, Shader, Source, Stage, StageInterface, Statistics,
    Tessellation, link::Linkage,
};

/// The parts of a [`State`](crate::State) that are not known until the draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dynamic {
    /// A prolog fetches them.
    pub attributes: bool,
    /// An epilog exports to them, and minds the second source and what becomes of alpha.
    pub color_targets: bool,
    /// They are in [`UserData::SampleLocations`](crate::UserData). `samples` is then the most.
    pub sample_locations: bool,
    /// These three are in the [`Assembly`].
    pub primitive: bool,
    pub provoking_vertex: bool,
    pub patch_vertices: bool,
}

/// What [`UserData::Assembly`](crate::UserData) holds.
#[derive(Clone, Copy)]
pub struct Assembly {
    pub rasterized: crate::Primitive,
    pub last_vertex_provokes: bool,
    pub tessellation: Option<Tessellation>,
}

impl Assembly {
    /// Each is a shift and a width.
    pub(crate) const CORNERS: (u32, u32) = (0, 2);
    pub(crate) const LAST_VERTEX_PROVOKES: (u32, u32) = (2, 1);
    pub(crate) const INNER_LEVELS: (u32, u32) = (3, 2);
    pub(crate) const INPUT_VERTICES: (u32, u32) = (8, 6);
    pub(crate) const OUTPUT_VERTICES: (u32, u32) = (16, 6);

    pub fn to_word(self) -> u32 {
        let patch = self.tessellation.map_or(0, |it| {
            inner_levels(it.domain) << Self::INNER_LEVELS.0
                | it.input_vertices << Self::INPUT_VERTICES.0
                | it.output_vertices << Self::OUTPUT_VERTICES.0
        });
        self.rasterized.corners() << Self::CORNERS.0
            | u32::from(self.last_vertex_provokes) << Self::LAST_VERTEX_PROVOKES.0
            | patch
    }
}

/// A domain has two outer levels more than these.
pub(crate) fn inner_levels(domain: Domain) -> u32 {
    match domain {
        Domain::Isolines => 0,
        Domain::Triangles => 1,
        Domain::Quads => 2,
    }
}

/// What a shader needs of the parts around it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    pub prolog: Option<Handover>,
    pub epilog: Option<Handover>,
    pub is_second_half: bool,
    /// What the first of two merged stages is given as [`UserData::ReadSlots`](crate::UserData).
    pub read_slots: u64,
    /// What a tessellation stage declares, if the other is not known.
    pub(crate) tessellation: Option<TessellationModes>,
}

/// Compiles one side of the rasteriser: all the stages before it, or the fragment shader. With no
/// source it gives a pixel shader that does nothing.
pub fn compile_side(sources: &[Source], options: &Options) -> Result<Vec<Shader>> {
    with_default_mode(|| compile_chain(sources, options, Extent::Side))
}

/// Compiles one stage, to run with any others. `next` is a control or a geometry shader that it is
/// merged with.
pub fn compile_unlinked(
    source: &Source,
    next: Option<Stage>,
    options: &Options,
) -> Result<Vec<Shader>> {
    let mut options = *options;
    // A geometry shader without NGG runs in wave64, and neither half knows what the other needs.
    let is_geometry = [source.stage, next].contains(&Some(Stage::Geometry));
    if is_geometry && !options.target.has_ngg_feedback {
        options.target = options.target.with_wave_size(64).expect("every chip runs wave64");
    }
    with_default_mode(|| compile_chain(&[*source], &options, Extent::Unlinked { next }))
}

/// Compiles a prolog for the attributes of the options' state, or an epilog for its targets.
pub fn compile_glue(handover: &Handover, options: &Options) -> Result<Shader> {
    let target = options.target.with_wave_size(handover.wave_size).unwrap_or(options.target);
    let options = &Options { target, ..*options };
    let (stage, role) = match handover.stage {
        HardwareStage::Pixel => (nir::Stage::Fragment, Role::Epilog),
        _ => (nir::Stage::Vertex, Role::Prolog),
    };
    let (unit, shader) = Unit::empty(stage, options);
    let placement = Placement {
        hardware_stage: handover.stage,
        merged: None,
        plan: &Plan::of_glue(role),
        linkage: &Linkage::Separate,
        handover: Some(handover),
    };
    with_default_mode(|| unit.generate(shader, placement))
}

/// How to launch a chain of parts, of which `main` is the last with code of the API's. It has no code.
pub fn join(parts: &[&Shader], main: &Shader) -> Shader {
    let (mut statistics, mut interface) = (main.statistics, launch_of(&main.interface));
    let mut has_scratch = false;
    for part in parts {
        let Statistics { sgprs, vgprs, scratch_bytes, .. } = part.statistics;
        statistics.sgprs = statistics.sgprs.max(sgprs);
        statistics.vgprs = statistics.vgprs.max(vgprs);
        statistics.scratch_bytes = statistics.scratch_bytes.max(scratch_bytes);
        has_scratch |= scratch_bytes != 0;
        if !std::ptr::eq(*part, main) {
            add_part(&mut interface, part);
        }
    }
    if has_scratch && parts.len() > 1 {
        // The scratch base lies after the SGPRs of whichever part has most.
        const GRANULE: u32 = 16;
        statistics.sgprs = (statistics.sgprs + GRANULE).min(main.statistics.sgprs.max(7 * GRANULE));
    }
    Shader {
        entry: String::new(),
        symbol: String::new(),
        stage: main.stage,
        stages: Vec::new(),
        hardware_stage: main.hardware_stage,
        workgroup_waves: main.workgroup_waves,
        code: Vec::new(),
        statistics,
        interface,
        reflection: Default::default(),
        listings: Default::default(),
    }
}

fn launch_of(interface: &Interface) -> Interface {
    let Needs { read_slots, tessellation, .. } = interface.needs;
    Interface {
        user_data: interface.user_data.clone(),
        stage: interface.stage.clone(),
        dynamic_sets: interface.dynamic_sets.clone(),
        needs: Needs { read_slots, tessellation, ..Needs::default() },
        ..*interface
    }
}

fn add_part(whole: &mut Interface, part: &Shader) {
    let added = &part.interface;
    whole.shared_vgprs = whole.shared_vgprs.max(added.shared_vgprs);
    if let (StageInterface::Fragment(whole), Some(exports)) =
        (&mut whole.stage, added.stage.fragment())
    {
        whole.color_formats = exports.color_formats;
        whole.color_channels = exports.color_channels;
        whole.depth_format = exports.depth_format;
        whole.writes_depth = exports.writes_depth;
        whole.writes_stencil = exports.writes_stencil;
        whole.writes_sample_mask = exports.writes_sample_mask;
    }
    if part.stage.traces_rays() {
        add_missing(&mut whole.dynamic_sets, &added.dynamic_sets);
    }
    // A prolog reads what the part after it has asked for.
    let StageInterface::Merged { source, last_input } = added.stage else { return };
    whole.float_mode = added.float_mode;
    add_missing(&mut whole.user_data, &added.user_data);
    add_missing(&mut whole.dynamic_sets, &added.dynamic_sets);
    whole.needs.tessellation = whole.needs.tessellation.or(added.needs.tessellation);
    match &mut whole.stage {
        StageInterface::Hull(hull) => hull.last_input = last_input,
        StageInterface::Geometry(it) => (it.source, it.last_input) = (source, last_input),
        StageInterface::Vertex(it) => (it.source, it.last_input) = (source, last_input),
        _ => {}
    }
}

fn add_missing<T: Copy + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(*item);
        }
    }
}

/// Settles what the [joined](join) hardware shaders of a draw have left open about each other.
pub fn connect(shaders: &mut [Shader], patch_vertices: u32) -> Result<()> {
    if let [hull, next, ..] = shaders
        && let StageInterface::Hull(interface) = &mut hull.interface.stage
    {
        if let modes @ [Some(_), _] =
            [&hull.interface.needs, &next.interface.needs].map(|it| it.tessellation)
        {
            interface.tessellation = tessellation(modes, Some(patch_vertices), true)?;
            if let (Stage::TessEvaluation, StageInterface::Vertex(vertex)) =
                (next.stage, &mut next.interface.stage)
            {
                vertex.primitive = Some(interface.tessellation.primitive);
            }
        }
        interface.tessellation.input_vertices = patch_vertices;
        interface.patches = interface.patches.min(interface.input_lanes / patch_vertices.max(1));
    }
    // Passing the primitive's id costs the reuse of vertices.
    if let [.., producer, pixel] = shaders
        && let (StageInterface::Vertex(vertex), Some(fragment)) =
            (&mut producer.interface.stage, pixel.interface.stage.fragment())
    {
        let mut read = fragment.interpolants.iter();
        vertex.primitive_id &= read.any(|it| it.varying == crate::Varying::PrimitiveId);
    }
    Ok(())
}
