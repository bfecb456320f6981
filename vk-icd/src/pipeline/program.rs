//! A compiled shader that is ready to run: its code in GPU memory, and scratch memory if it needs any.

use std::sync::{Arc, Weak};

use amdgpu::registers::RegisterMap;
use parking_lot::Mutex;
use spirv_compile::{HardwareStage, Shader, Stage};

use crate::Result;
use crate::device::Device;
use crate::gpu::{Block, Memory, Placement};
use crate::registers::UserRegisters;

/// A ring has room for as many waves as fit these bytes, within the bounds below.
const PREFERRED_RING_BYTES: u32 = 64 << 20;
/// The largest workgroup, in the narrowest waves.
const MIN_RING_WAVES: u32 = 32;
/// Thirty-two for each of a Vega10's compute units.
const MAX_RING_WAVES: u32 = 2048;

/// Those that were compiled together, in the order that they run.
pub type Programs = Arc<[Program]>;

pub struct Program {
    /// Its code has moved to the GPU.
    pub shader: Shader,
    /// With its length in words. A chain of parts has none of its own.
    code: Option<(Block, usize)>,
    pub address: u64,
    /// In such a chain, where a prolog jumps to, and where that part does.
    pub jumps: [u64; 2],
    pub scratch: Option<Arc<ScratchRing>>,
    pub user_data: UserRegisters,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindPoint {
    Graphics,
    Compute,
    /// It has the graphics pipeline's descriptors, and runs on another ring.
    Task,
}

impl BindPoint {
    pub fn of(shader: &Shader) -> Self {
        match shader.hardware_stage {
            HardwareStage::Compute if shader.stage == Stage::Task => Self::Task,
            HardwareStage::Compute => Self::Compute,
            _ => Self::Graphics,
        }
    }
}

impl Program {
    /// The stages of a pipeline share a ring, since they share the register that describes it.
    pub fn load(device: &Device, shaders: Vec<Shader>) -> Result<Arc<[Self]>> {
        let mut wave_bytes = [0; BindPoint::Task as usize + 1];
        for shader in &shaders {
            let most = &mut wave_bytes[BindPoint::of(shader) as usize];
            *most = shader.statistics.scratch_bytes.max(*most);
        }
        let load = |mut shader: Shader| {
            let point = BindPoint::of(&shader);
            let scratch = device.scratch.get(device, point, wave_bytes[point as usize])?;
            let words = std::mem::take(&mut shader.code);
            let code = device.heap.upload(&words)?;
            if let Some(profile) = &device.profile {
                profile.lock().load(code.address(), &words, shader.listings.findings.take());
            }
            let launch = Self::of_parts(device, shader, code.address(), [0; 2], scratch);
            Ok(Self { code: Some((code, words.len())), ..launch })
        };
        shaders.into_iter().map(load).collect()
    }

    /// Undoes [`Self::load`].
    pub fn unload(programs: &[Self]) -> Vec<Shader> {
        let with_code = |program: &Self| {
            let mut shader = program.shader.clone();
            shader.code =
                program.code.as_ref().map_or(Vec::new(), |(block, words)| block.read(0, *words));
            shader
        };
        programs.iter().map(with_code).collect()
    }

    pub fn of_parts(
        device: &Device,
        shader: Shader,
        address: u64,
        jumps: [u64; 2],
        scratch: Option<Arc<ScratchRing>>,
    ) -> Self {
        let user_data =
            UserRegisters::of(shader.hardware_stage, RegisterMap::of(device.generation()));
        Self { shader, code: None, address, jumps, scratch, user_data }
    }
}

/// The chip gives each running wave one slot of this.
pub struct ScratchRing {
    pub memory: Arc<dyn Memory>,
    pub wave_bytes: u32,
    /// From gfx11, of each shader engine.
    pub waves: u32,
}

/// The largest rings in use. Each [`BindPoint`] counts its waves' slots apart, and so must have its own.
#[derive(Default)]
pub struct ScratchRings([Mutex<Weak<ScratchRing>>; BindPoint::Task as usize + 1]);

impl ScratchRings {
    pub(super) fn get(
        &self,
        device: &Device,
        point: BindPoint,
        wave_bytes: u32,
    ) -> Result<Option<Arc<ScratchRing>>> {
        if wave_bytes == 0 {
            return Ok(None);
        }
        let mut largest = self.0[point as usize].lock();
        if let Some(ring) = largest.upgrade().filter(|ring| ring.wave_bytes >= wave_bytes) {
            return Ok(Some(ring));
        }
        let chip = &device.physical.chip;
        let parts = if chip.target.starts_with_scratch_base { chip.shader_engines } else { 1 };
        let waves = (PREFERRED_RING_BYTES / wave_bytes / parts)
            .clamp(MIN_RING_WAVES, MAX_RING_WAVES / parts);
        let bytes = u64::from(parts * waves) * u64::from(wave_bytes);
        let memory = device.gpu.allocate(bytes, Placement::Device)?;
        let ring = Arc::new(ScratchRing { memory, wave_bytes, waves });
        *largest = Arc::downgrade(&ring);
        Ok(Some(ring))
    }
}
