//! The graphics state of a command buffer, and the writing of what is dirty in it.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv_compile::Primitive;
use spirv_compile::parts::Assembly;

use super::vertex_input::VertexInput;
use super::{Bindings, Recorder};
use crate::pipeline::{
    BoundShaders, Executable, GraphicsPipeline, LinkKey, ShaderObject, TargetFormats,
};
use crate::registers::{self, Draw};
use crate::state::{DrawState, Exports, Groups};

/// What an executable is linked for.
const LINKED: Groups = Exports::GROUPS
    .union(Groups::SHADERS)
    .union(Groups::TARGETS)
    .union(Groups::VERTEX_LAYOUT)
    .union(Groups::PATCH_VERTICES)
    .union(Groups::DOMAIN_ORIGIN);
/// What user SGPRs may hold.
const IN_USER_DATA: Groups = Groups::EXECUTABLE
    .union(Groups::VERTEX_LAYOUT)
    .union(Groups::STRIDES)
    .union(Groups::RASTERIZED)
    .union(Groups::PROVOKING_VERTEX)
    .union(Groups::SAMPLES)
    .union(Groups::MOVES_SAMPLES)
    .union(Groups::SAMPLE_LOCATIONS);

#[derive(Clone)]
pub struct GraphicsState {
    pub targets: TargetFormats,
    pub(super) state: DrawState,
    /// What the next draw must write.
    dirty: Groups,
    shaders: BoundShaders,
    /// These two are those of the last draw.
    executable: Option<Arc<Executable>>,
    pub(super) assembly: Assembly,
    counts_samples: bool,
    pub(super) bindings: Bindings,
    pub(super) input: VertexInput,
    /// The last draw's base vertex, base instance, index and instances, while the chip still has them.
    pub(super) arguments: Option<[u32; 4]>,
}

/// The executables that a command buffer's draws have linked. They keep their keys' addresses taken.
pub(super) type Links = FxHashMap<LinkKey, Arc<Executable>>;

impl Default for GraphicsState {
    fn default() -> Self {
        Self {
            targets: TargetFormats::default(),
            state: DrawState::default(),
            dirty: Groups::all(),
            shaders: BoundShaders::Objects(Default::default()),
            executable: None,
            assembly: Assembly {
                rasterized: Primitive::Triangle,
                last_vertex_provokes: false,
                tessellation: None,
            },
            counts_samples: false,
            bindings: Bindings::default(),
            input: VertexInput::default(),
            arguments: None,
        }
    }
}

impl GraphicsState {
    pub(super) fn bind(&mut self, pipeline: &Arc<GraphicsPipeline>) {
        self.dirty |= self.state.adopt(&pipeline.description.state) | Groups::SHADERS;
        self.shaders = BoundShaders::Pipeline(pipeline.clone());
    }

    /// `index` counts the graphics stages in the order that they run.
    pub(super) fn bind_object(&mut self, index: usize, object: Option<Arc<ShaderObject>>) {
        if let BoundShaders::Pipeline(_) = self.shaders {
            self.change(Groups::READS_DEPTH_STENCIL).reads_depth_stencil = false;
            self.change(Groups::SHADES_SAMPLES).shades_samples = false;
            self.shaders = BoundShaders::Objects(Default::default());
        }
        if let BoundShaders::Objects(objects) = &mut self.shaders {
            objects[index] = object;
        }
        self.dirty |= Groups::SHADERS;
    }

    pub(super) fn mark_changed(&mut self) {
        self.dirty = Groups::all();
        self.input.forget_indices();
    }

    pub fn change(&mut self, groups: Groups) -> &mut DrawState {
        self.dirty |= groups;
        self.state.set |= groups;
        &mut self.state
    }

    pub(super) fn executable(&self) -> &Arc<Executable> {
        self.executable.as_ref().expect("a draw has linked the shaders")
    }
}

impl Recorder {
    pub fn count_samples(&mut self, counts: bool) {
        self.graphics.counts_samples = counts;
        self.graphics.dirty |= Groups::COUNTS_SAMPLES;
    }

    /// Writes the state that has changed. `None` if the command buffer has failed.
    #[inline(always)]
    pub(super) fn prepare_draw(&mut self) -> Option<()> {
        if !self.graphics.dirty.is_empty() {
            // Draws come in without this, since most compute no float.
            host_floats::with_default_mode(|| self.write_dirty_state())?;
        }
        if !self.graphics.bindings.is_written {
            self.write_bindings()?;
        }
        self.running.draws = true;
        Some(())
    }

    #[inline(never)]
    fn write_bindings(&mut self) -> Option<()> {
        let executable = self.graphics.executable.take()?;
        executable.programs.iter().for_each(|program| self.write_user_data(program));
        let graphics = &mut self.graphics;
        (graphics.executable, graphics.arguments) = (Some(executable), None);
        graphics.bindings.is_written = true;
        Some(())
    }

    fn write_dirty_state(&mut self) -> Option<()> {
        if self.graphics.dirty.intersects(LINKED) {
            self.link()?;
        }
        let (graphics, stream) = (&mut self.graphics, &mut self.stream);
        let (mut dirty, state) = (std::mem::take(&mut graphics.dirty), &graphics.state);
        let executable = graphics.executable.as_ref()?;
        let rasterized = executable.front.primitive.unwrap_or_else(|| state.assembled());
        if graphics.assembly.rasterized != rasterized {
            dirty |= Groups::RASTERIZED;
        }
        graphics.assembly = Assembly {
            rasterized,
            last_vertex_provokes: state.last_vertex_provokes(),
            tessellation: executable.front.tessellation,
        };
        if dirty.intersects(Groups::VERTEX_LAYOUT | Groups::STRIDES) {
            graphics.input.table = None;
        }
        graphics.bindings.is_written &= !dirty.intersects(IN_USER_DATA);
        if dirty.contains(Groups::EXECUTABLE) {
            stream.set_ngg(executable.front.uses_ngg);
            stream.set_prebuilt(&executable.registers);
        }
        if dirty.contains(Groups::FRONT_END) {
            self.feedback.write_enables(stream, &executable.front, self.queries);
        }
        let draw = Draw {
            state,
            targets: &graphics.targets,
            executable,
            rasterized,
            counts_samples: graphics.counts_samples,
            device: &self.device,
        };
        registers::draw_state(&draw, dirty, &mut self.settings, stream);
        Some(())
    }

    fn link(&mut self) -> Option<()> {
        let GraphicsState { shaders, state, targets, executable, dirty, .. } = &mut self.graphics;
        let linked = match shaders.whole() {
            Some(whole) => whole,
            None => {
                let key = shaders.key(state, targets);
                match self.links.entry(key) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => {
                        match shaders.executable(&self.device, place.key(), state) {
                            Ok(linked) => place.insert(linked),
                            Err(error) => return self.attempt(Err(error)),
                        }
                    }
                }
            }
        };
        if !executable.as_ref().is_some_and(|old| Arc::ptr_eq(old, linked)) {
            *dirty |= Groups::EXECUTABLE;
            // Without an old one, everything is dirty.
            if let Some(old) = executable {
                *dirty |= linked.pixel.changes_from(&old.pixel);
                *dirty |=
                    if old.front == linked.front { Groups::empty() } else { Groups::FRONT_END };
            }
            *executable = Some(linked.clone());
        }
        Some(())
    }
}
