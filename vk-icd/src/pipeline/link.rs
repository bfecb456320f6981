//! From the shaders that are bound to what a draw runs. Nothing is compiled here but prologs and
//! epilogs, which the device keeps.

use std::sync::{Arc, OnceLock};

use amdgpu::registers::Register;
use arrayvec::ArrayVec;
use ash::vk;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use spirv_compile::parts::{self, Handover};
use spirv_compile::{HardwareStage, Shader, StageInterface, State, UserData};

use super::compile::run_compiler;
use super::{
    BindPoint, FrontEnd, GraphicsPipeline, Program, Programs, ShaderObject, TargetFormats,
};
use crate::device::Device;
use crate::digest::digest;
use crate::registers::{self, PixelTraits, Prebuilt};
use crate::state::{DrawState, Exports};
use crate::{Result, host_memory};

pub const GRAPHICS_STAGES: usize = 7;
/// They keep the code of shaders that may have been destroyed.
const MOST_RECENT_LINKS: usize = 64;

#[derive(Clone)]
pub enum BoundShaders {
    Pipeline(Arc<GraphicsPipeline>),
    /// In the order that they run.
    Objects([Option<Arc<ShaderObject>>; GRAPHICS_STAGES]),
}

/// A program for each hardware stage, and the registers that no other state changes.
pub struct Executable {
    /// In the order that they run. The last is the pixel shader.
    pub programs: Programs,
    pub front: FrontEnd,
    pub pixel: PixelTraits,
    pub registers: Prebuilt,
    /// The compute ring's, if the first program is a task shader.
    pub task: Option<Box<Prebuilt>>,
    /// Those of a draw's base vertex, base instance and index.
    pub arguments: [Option<Register>; 3],
    pub view_registers: ArrayVec<Register, GRAPHICS_STAGES>,
    /// A draw of one view is a single packet.
    pub has_plain_draws: bool,
    /// The owners of the code.
    _parts: Vec<Programs>,
}

/// All that an executable depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LinkKey {
    /// The addresses of the programs.
    programs: ArrayVec<usize, GRAPHICS_STAGES>,
    vertex_layout: u128,
    exports: Option<Exports>,
    patch_vertices: u32,
    domain_origin: vk::TessellationDomainOrigin,
}

/// The executables that a pipeline or a vertex shader's object has been linked into, for later command
/// buffers.
#[derive(Default)]
pub struct RecentLinks(RwLock<FxHashMap<LinkKey, Arc<Executable>>>);

/// The device's prologs and epilogs.
#[derive(Default)]
pub struct Glue {
    by_digest: RwLock<FxHashMap<u128, Programs>>,
    empty_pixel_shader: OnceLock<Programs>,
}

impl BoundShaders {
    /// The executable of a pipeline that has left nothing open.
    pub fn whole(&self) -> Option<&Arc<Executable>> {
        if let Self::Pipeline(pipeline) = self { pipeline.executable.as_ref() } else { None }
    }

    fn programs(&self) -> ArrayVec<&Programs, GRAPHICS_STAGES> {
        match self {
            Self::Pipeline(pipeline) => pipeline.sides.iter().flatten().collect(),
            Self::Objects(objects) => {
                let bound = || objects.iter().flatten();
                let next = bound().skip(1).map(|it| Some(it.stage)).chain([None]);
                bound().zip(next).filter_map(|(object, next)| object.before(next)).collect()
            }
        }
    }

    pub fn key(&self, state: &DrawState, targets: &TargetFormats) -> LinkKey {
        let groups = self.programs();
        let interfaces = || groups.iter().flat_map(|it| it.iter()).map(|it| &it.shader.interface);
        let has_prolog = interfaces().any(|it| it.needs.prolog.is_some());
        let tessellates = interfaces().any(|it| it.stage.hull().is_some());
        LinkKey {
            programs: groups.iter().map(|it| it.as_ptr().addr()).collect(),
            vertex_layout: state
                .vertex_layout
                .as_ref()
                .filter(|_| has_prolog)
                .map_or(0, |it| it.digest),
            exports: interfaces()
                .any(|it| it.needs.epilog.is_some())
                .then(|| Exports::new(state, targets)),
            patch_vertices: if tessellates { state.patch_vertices } else { 0 },
            domain_origin: if tessellates { state.domain_origin } else { Default::default() },
        }
    }

    pub fn executable(
        &self,
        device: &Device,
        key: &LinkKey,
        state: &DrawState,
    ) -> Result<Arc<Executable>> {
        let RecentLinks(recent) = match self {
            Self::Pipeline(pipeline) => &pipeline.links,
            Self::Objects(objects) => {
                &objects.iter().flatten().next().ok_or_else(|| refuse("no shader is bound"))?.links
            }
        };
        if let Some(known) = recent.read().get(key) {
            return Ok(known.clone());
        }
        let (linked, mut recent) = (Arc::new(self.link(device, key, state)?), recent.write());
        if recent.len() == MOST_RECENT_LINKS {
            recent.clear();
        }
        recent.insert(key.clone(), linked.clone());
        Ok(linked)
    }

    fn link(&self, device: &Device, key: &LinkKey, state: &DrawState) -> Result<Executable> {
        host_memory::check()?;
        let mut groups = Vec::from_iter(self.programs().into_iter().cloned());
        let last =
            groups.last().and_then(|it| it.last()).ok_or_else(|| refuse("no shader is bound"))?;
        if last.shader.hardware_stage != HardwareStage::Pixel {
            groups.push(device.glue.empty_pixel_shader(device)?);
        }
        let (mut glue, mut shaders, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let mut parts = groups.iter().flat_map(|it| it.iter());
        let [scratch, task_scratch] = [BindPoint::Graphics, BindPoint::Task].map(|point| {
            let own = parts.clone().filter(|it| BindPoint::of(&it.shader) == point);
            own.filter_map(|it| it.scratch.as_ref()).max_by_key(|it| it.wave_bytes)
        });
        while let Some(first) = parts.next() {
            let is_half =
                |it: &Program| matches!(it.shader.interface.stage, StageInterface::Merged { .. });
            let second = if is_half(first) { parts.next() } else { None };
            let main = second.unwrap_or(first);
            if is_half(main) || second.is_some() != main.shader.interface.needs.is_second_half {
                return Err(refuse("a shader is bound before a stage that its nextStage lacks"));
            }
            let prolog = first.shader.interface.needs.prolog.as_ref().map(|handover| {
                device.glue.get(device, handover, key.vertex_layout, |known| {
                    known
                        .attributes
                        .extend(state.vertex_layout.iter().flat_map(|it| &it.attributes))
                })
            });
            let epilog = main.shader.interface.needs.epilog.as_ref().zip(key.exports);
            let epilog = epilog.map(|(handover, exports)| {
                device.glue.get(device, handover, exports, |known| exports.tell(known))
            });
            let (prolog, epilog) = (prolog.transpose()?, epilog.transpose()?);
            let [before, after] = [&prolog, &epilog].map(|it| it.as_ref().map(|it| &it[0]));
            let chain = [before, Some(first), second, after].into_iter().flatten();
            shaders.push(parts::join(
                &ArrayVec::<&Shader, 4>::from_iter(chain.map(|it| &it.shader)),
                &main.shader,
            ));
            let next = second.or(after).map_or(0, |it| it.address);
            places.push((before.unwrap_or(first).address, [first.address, next]));
            glue.extend(prolog.into_iter().chain(epilog));
        }
        parts::connect(&mut shaders, key.patch_vertices).map_err(refuse)?;
        let programs = shaders.into_iter().zip(places).map(|(shader, (address, jumps))| {
            let scratch =
                if BindPoint::of(&shader) == BindPoint::Task { task_scratch } else { scratch };
            Program::of_parts(device, shader, address, jumps, scratch.cloned())
        });
        let executable = Executable::new(device, programs.collect(), key.domain_origin)?;
        glue.append(&mut groups);
        Ok(Executable { _parts: glue, ..executable })
    }
}

fn refuse(cause: impl std::fmt::Display) -> vk::Result {
    log::error!("cannot draw: {cause}");
    vk::Result::ERROR_UNKNOWN
}

impl Executable {
    pub fn new(
        device: &Device,
        programs: Programs,
        origin: vk::TessellationDomainOrigin,
    ) -> Result<Self> {
        let task = programs.first().filter(|it| BindPoint::of(&it.shader) == BindPoint::Task);
        let drawn = &programs[usize::from(task.is_some())..];
        let [first, .., last] = drawn else {
            return Err(refuse("no vertex or mesh shader is bound"));
        };
        let pixel = last.shader.interface.stage.fragment().ok_or(vk::Result::ERROR_UNKNOWN)?;
        let front = FrontEnd::of(&programs);
        let arguments = [UserData::BaseVertex, UserData::BaseInstance, UserData::DrawIndex];
        let view_registers =
            ArrayVec::from_iter(drawn.iter().filter_map(|it| it.register_of(UserData::ViewIndex)));
        Ok(Self {
            pixel: PixelTraits::of(pixel, device.target()),
            registers: registers::executable(drawn, &front, origin, device.target())?,
            task: task.map(|it| Box::new(registers::compute_pipeline(it, device.target()))),
            arguments: arguments.map(|it| first.register_of(it)),
            has_plain_draws: view_registers.is_empty() && !front.exports_rates,
            view_registers,
            front,
            programs,
            _parts: Vec::new(),
        })
    }
}

impl Glue {
    /// `key` stands for what `tell` puts in the compiler's state.
    fn get(
        &self,
        device: &Device,
        handover: &Handover,
        key: impl std::hash::Hash,
        tell: impl FnOnce(&mut State),
    ) -> Result<Programs> {
        let key = digest(&(handover, key));
        if let Some(known) = self.by_digest.read().get(&key) {
            return Ok(known.clone());
        }
        let (mut state, mut options) = (State::default(), device.compiler);
        tell(&mut state);
        options.state = Some(&state);
        let shader = run_compiler(|| parts::compile_glue(handover, &options))?;
        let programs = Program::load(device, vec![shader])?;
        Ok(self.by_digest.write().entry(key).or_insert(programs).clone())
    }

    /// It is no more than an epilog.
    fn empty_pixel_shader(&self, device: &Device) -> Result<Programs> {
        if let Some(known) = self.empty_pixel_shader.get() {
            return Ok(known.clone());
        }
        let programs =
            Program::load(device, run_compiler(|| parts::compile_side(&[], &device.compiler))?)?;
        Ok(self.empty_pixel_shader.get_or_init(|| programs).clone())
    }
}
