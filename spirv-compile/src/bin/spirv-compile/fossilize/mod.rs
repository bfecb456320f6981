//! Fossilize databases (`.foz`), in which Steam and Mesa keep the pipelines of games.

mod archive;
mod layout;
mod schema;
mod state;

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Seek};

use anyhow::{Context, Result, ensure};
use ash::vk::{
    self, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Flag, StructureType,
};
use serde::de::DeserializeOwned;
use spirv_compile::{Layout, Stage};

use self::archive::{Archive, Entry, Key, tag};
use self::schema::Hash;
pub use self::state::GraphicsState;

/// A pipeline has four parts, and libraries may be made of libraries.
const MOST_LIBRARIES: usize = 16;
/// Each stage has its own copy of its module, and a pipeline of rays may name one any number of times.
const MOST_SPIRV_BYTES: usize = 256 << 20;

/// With their names in [`Stage::name`].
const STAGES: [(Flag, &str); 14] = [
    (Flag::VERTEX, "vert"),
    (Flag::TESSELLATION_CONTROL, "tesc"),
    (Flag::TESSELLATION_EVALUATION, "tese"),
    (Flag::GEOMETRY, "geom"),
    (Flag::FRAGMENT, "frag"),
    (Flag::COMPUTE, "comp"),
    (Flag::TASK_EXT, "task"),
    (Flag::MESH_EXT, "mesh"),
    (Flag::RAYGEN_KHR, "rgen"),
    (Flag::INTERSECTION_KHR, "rint"),
    (Flag::ANY_HIT_KHR, "rahit"),
    (Flag::CLOSEST_HIT_KHR, "rchit"),
    (Flag::MISS_KHR, "rmiss"),
    (Flag::CALLABLE_KHR, "rcall"),
];

/// What a pipeline needs and the compiler lacks.
#[derive(Debug, thiserror::Error)]
#[error("unsupported: {0}")]
pub struct Unsupported(String);

/// Several files, since a recording leaves out what an earlier one has.
pub struct Databases<R> {
    archives: Vec<(Archive<R>, Robustness)>,
    index: HashMap<Key, (usize, Entry)>,
}

#[derive(Clone, Copy)]
pub struct PipelineId {
    archive: usize,
    key: Key,
}

impl PipelineId {
    pub fn hash(self) -> String {
        format!("{:016x}", self.key.1)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Robustness {
    pub buffers: bool,
    pub null_descriptors: bool,
}

/// Which of the stages are compiled together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// None: each is by itself.
    Alone,
    /// Those on one side of the rasteriser, as in a library.
    Side,
    /// All. A vertex shader with no fragment shader then loses its varyings.
    Whole,
}

pub struct Pipeline {
    /// In the order that they run.
    pub stages: Vec<StageCode>,
    pub extent: Extent,
    pub setting: Setting,
}

/// All that decides a pipeline's code, besides its stages.
pub struct Setting {
    pub layout: Layout,
    pub graphics: Option<GraphicsState>,
    pub robustness: Robustness,
    /// What a compute shader asks for.
    pub wave_size: Option<u32>,
}

pub struct StageCode {
    pub stage: Stage,
    pub spirv: Vec<u8>,
    pub entry: String,
    pub constants: Vec<(u32, u64)>,
}

impl<R> Default for Databases<R> {
    fn default() -> Self {
        Self { archives: Vec::new(), index: HashMap::new() }
    }
}

impl<R: Read + Seek> Databases<R> {
    /// Gives the file's pipelines, and whether it ends within an entry.
    pub fn add(&mut self, file: R) -> Result<(Vec<PipelineId>, bool)> {
        let (archive, number) = (Archive::open(file)?, self.archives.len());
        let (mut pipelines, mut robustness) = (BTreeSet::new(), Robustness::default());
        for entry in &archive.entries {
            match entry.key.0 {
                tag::GRAPHICS | tag::COMPUTE | tag::RAY_TRACING => _ = pipelines.insert(entry.key),
                tag::APPLICATION => {
                    let read = |payload: Vec<u8>| Ok(schema::parse(&payload)?.0);
                    let application = archive.payload(entry).and_then(read);
                    robustness.add(&application.context("the application's features")?);
                }
                _ => {}
            }
        }
        for entry in &archive.entries {
            self.index.entry(entry.key).or_insert((number, *entry));
        }
        let is_cut = archive.is_cut;
        self.archives.push((archive, robustness));
        Ok((pipelines.into_iter().map(|key| PipelineId { archive: number, key }).collect(), is_cut))
    }

    fn read<T: DeserializeOwned, U>(
        &self,
        key: Key,
        what: &str,
        finish: impl FnOnce(T, &[u8]) -> Result<U>,
    ) -> Result<U> {
        let name = || format!("the {what} {:016x}", key.1);
        let (archive, entry) = self.index.get(&key).with_context(|| {
            format!("{} is missing; give all the .foz files of the game together", name())
        })?;
        let payload = self.archives[*archive].0.payload(entry).with_context(name)?;
        schema::parse_object(&payload).and_then(|(it, rest)| finish(it, rest)).with_context(name)
    }

    fn object<T: DeserializeOwned>(&self, tag: u32, Hash(hash): Hash, what: &str) -> Result<T> {
        self.read((tag, hash), what, |object, _| Ok(object))
    }

    pub fn pipeline(&self, id: PipelineId) -> Result<Pipeline> {
        let (kind, hash) = id.key;
        let mut pieces: Vec<schema::Pipeline> = vec![self.object(kind, Hash(hash), "pipeline")?];
        let mut next = 0;
        while let Some(piece) = pieces.get(next) {
            for library in libraries(piece).to_vec() {
                ensure!(pieces.len() <= MOST_LIBRARIES, "it has over {MOST_LIBRARIES} libraries");
                pieces.push(self.object(kind, library, "library")?);
            }
            next += 1;
        }

        let graphics = (kind == tag::GRAPHICS).then(|| self.graphics_state(&pieces)).transpose()?;
        let discards = graphics.as_ref().is_some_and(|state| state.discards);
        let infos = || pieces.iter().flat_map(|piece| piece.stage.iter().chain(&piece.stages));
        let used = infos().filter(|info| !discards || info.stage != Flag::FRAGMENT.as_raw());
        let (mut stages, mut spirv_bytes) = (Vec::new(), 0);
        for info in used {
            let code = self.stage(info)?;
            spirv_bytes += code.spirv.len();
            let mebibytes = MOST_SPIRV_BYTES >> 20;
            ensure!(
                spirv_bytes <= MOST_SPIRV_BYTES,
                "its stages have over {mebibytes} MiB of SPIR-V"
            );
            stages.push(code);
        }
        stages.sort_by_key(|code| Stage::ALL.iter().position(|&stage| stage == code.stage));

        let has = |part| pieces.iter().any(|piece| own_parts(piece).contains(part));
        let is_whole =
            has(Parts::PRE_RASTERIZATION_SHADERS) && (discards || has(Parts::FRAGMENT_SHADER));
        let extent = match kind {
            tag::GRAPHICS if is_whole => Extent::Whole,
            tag::GRAPHICS => Extent::Side,
            _ => Extent::Alone,
        };
        let mut robustness = self.archives[id.archive].1;
        let mut chains = pieces.iter().map(|it| &it.p_next).chain(infos().map(|it| &it.p_next));
        robustness.buffers |= chains.any(asks_for_robustness);
        let wave_size = pieces[0].stage.as_ref().and_then(|stage| {
            let kind = StructureType::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
            Some(stage.p_next.find(kind)?.required_subgroup_size)
        });
        let layout = self.layout(pieces.iter().map(|piece| piece.layout))?;
        Ok(Pipeline {
            stages,
            extent,
            setting: Setting { layout, graphics, robustness, wave_size },
        })
    }

    fn stage(&self, info: &schema::Stage) -> Result<StageCode> {
        let flag = Flag::from_raw(info.stage);
        let name = STAGES.iter().find(|known| known.0 == flag).map(|known| known.1);
        let stage = Stage::ALL.into_iter().find(|stage| Some(stage.name()) == name);
        let stage = stage.ok_or_else(|| Unsupported(format!("the {flag:?} stage")))?;
        ensure!(
            info.module != Hash(0),
            Unsupported("a module that was recorded by its identifier alone".into())
        );
        let unpack = |module: schema::Module, packed: &[u8]| module.spirv(packed);
        Ok(StageCode {
            stage,
            spirv: self.read((tag::MODULE, info.module.0), "module", unpack)?,
            entry: info.name.clone(),
            constants: info.specialization_info.constants()?,
        })
    }
}

impl Robustness {
    fn add(&mut self, application: &schema::Application) {
        let features = &application.physical_device_features;
        let more = features.p_next.find(StructureType::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
        self.buffers |= features.robust_buffer_access != 0;
        self.null_descriptors |= more.is_some_and(|it| it.null_descriptor != 0);
    }
}

fn asks_for_robustness(chain: &schema::Chain) -> bool {
    let least = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS.as_raw();
    let given = chain.find(StructureType::PIPELINE_ROBUSTNESS_CREATE_INFO_EXT);
    given.is_some_and(|it| it.storage_buffers.max(it.uniform_buffers) >= least)
}

fn libraries(pipeline: &schema::Pipeline) -> &[Hash] {
    let given = pipeline.p_next.find(StructureType::PIPELINE_LIBRARY_CREATE_INFO_KHR);
    given.map_or(&[], |it| &it.libraries)
}

/// The parts of a graphics pipeline that it describes by itself.
fn own_parts(pipeline: &schema::Pipeline) -> Parts {
    let flags = |kind| pipeline.p_next.find(kind).map(|it| it.flags);
    let create_flags = flags(StructureType::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    let is_library =
        vk::PipelineCreateFlags::from_raw(create_flags.unwrap_or(pipeline.flags) as u32)
            .contains(vk::PipelineCreateFlags::LIBRARY_KHR);
    match flags(StructureType::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT) {
        Some(parts) => Parts::from_raw(parts as u32),
        None if is_library || !libraries(pipeline).is_empty() => Parts::empty(),
        None => !Parts::empty(),
    }
}
