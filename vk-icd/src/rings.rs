//! The rings in memory through which vertices pass from stage to stage, and from gfx11 to the
//! rasteriser.

use std::sync::Arc;

use amdgpu::registers::{GE_POS_RING_BASE, RegisterMap};

use ash::vk;
use parking_lot::Mutex;
use spirv_compile::{HullInterface, MeshInterface, UserData};

use crate::Result;
use crate::gpu::{Chip, Gpu, Memory, Placement};

/// What a ring's base is a multiple of.
pub const RING_ALIGNMENT: u32 = 64 << 10;
/// These are AMD's sizes for gfx12, for each pair of shader engines.
const POSITION_BYTES: u32 = 16384 * 16;
const PRIMITIVE_BYTES: u32 = 16368 * 4;

#[derive(Clone, Copy, Default)]
pub struct Ring {
    pub address: u64,
    pub bytes: u32,
    /// What its register says: the bytes of each shader engine, or of each pair.
    pub share: u32,
}

/// For each shader engine: the hull workgroups whose patches may wait to be evaluated, which is as
/// many as Vega10 can count, and the bytes of their levels and of emitted vertices.
pub const PATCH_BLOCKS: u32 = 127;
pub const LEVEL_BYTES: u32 = 48 << 10;
pub const EMITTED_BYTES: u32 = 4 << 20;

/// Each is there if a feature that needs it is on.
#[derive(Default)]
pub struct StageRings {
    pub patches: Option<Arc<dyn Memory>>,
    pub levels: Option<Arc<dyn Memory>>,
    pub emitted: Option<Arc<dyn Memory>>,
    /// It is large, and few mesh shaders need it.
    meshes: Mutex<Option<Arc<dyn Memory>>>,
}

impl StageRings {
    pub fn new(gpu: &dyn Gpu, chip: &Chip, features: &vk::PhysicalDeviceFeatures) -> Result<Self> {
        let ring = |is_needed: bool, share: u32| {
            is_needed
                .then(|| gpu.allocate((share * chip.shader_engines).into(), Placement::Device))
                .transpose()
        };
        let tessellates = chip.draws() && features.tessellation_shader != vk::FALSE;
        let copies =
            chip.draws() && features.geometry_shader != vk::FALSE && !chip.target.has_ngg_feedback;
        Ok(Self {
            patches: ring(tessellates, PATCH_BLOCKS * HullInterface::PATCH_RING_BLOCK)?,
            levels: ring(tessellates, LEVEL_BYTES)?,
            emitted: ring(copies, EMITTED_BYTES)?,
            meshes: Mutex::default(),
        })
    }

    /// The address of the ring for the outputs of mesh shaders.
    pub fn meshes(&self, gpu: &dyn Gpu) -> Result<u64> {
        match &mut *self.meshes.lock() {
            Some(ring) => Ok(ring.address()),
            place => Ok(place
                .insert(gpu.allocate(MeshInterface::RING_BYTES.into(), Placement::Device)?)
                .address()),
        }
    }

    /// `Some` for the user data that is the address of one of them.
    pub fn of(&self, data: UserData) -> Option<&Option<Arc<dyn Memory>>> {
        match data {
            UserData::PatchRing => Some(&self.patches),
            UserData::LevelRing => Some(&self.levels),
            UserData::GeometryRing => Some(&self.emitted),
            _ => None,
        }
    }
}

pub struct GeometryRings {
    pub attributes: Ring,
    /// These two are empty before gfx12.
    pub positions: Ring,
    pub primitives: Ring,
    _memory: Arc<dyn Memory>,
}

impl GeometryRings {
    /// `None` on a chip whose parameters are exported.
    pub fn new(gpu: &dyn Gpu, chip: &Chip) -> Result<Option<Self>> {
        if !chip.target.has_attribute_ring {
            return Ok(None);
        }
        let engines = chip.shader_engines;
        let has_all = GE_POS_RING_BASE.exists(RegisterMap::of(chip.target.generation));
        let pairs = if has_all { engines * engines } else { 0 };
        // The ring should stay in the last cache, which in most integrated chips is small.
        let attribute_bytes = if chip.product.l3_mib > 0 { 1408 << 10 } else { 768 << 10 };
        let mut end = 0;
        let rings = [(attribute_bytes, engines), (POSITION_BYTES, pairs), (PRIMITIVE_BYTES, pairs)]
            .map(|(share, count)| {
                let ring = Ring { address: end, bytes: share * count, share };
                end += u64::from(ring.bytes.next_multiple_of(RING_ALIGNMENT));
                ring
            });
        let memory = gpu.allocate(end + u64::from(RING_ALIGNMENT), Placement::Device)?;
        let start = memory.address().next_multiple_of(RING_ALIGNMENT.into());
        let [attributes, positions, primitives] =
            rings.map(|ring| Ring { address: start + ring.address, ..ring });
        Ok(Some(Self { attributes, positions, primitives, _memory: memory }))
    }
}
