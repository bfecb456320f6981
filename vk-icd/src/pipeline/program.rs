//! A compiled shader that is ready to run: its code in GPU memory, and scratch memory if it needs any.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use spirv_compile::{Shader, Stage};

use crate::Result;
use crate::device::Device;
use crate::gpu::{Block, Memory, Placement};

/// A ring has room for as many waves as fit these bytes, within the bounds below.
const PREFERRED_RING_BYTES: u32 = 64 << 20;
/// The largest workgroup, in the narrowest waves.
const MIN_RING_WAVES: u32 = 32;
/// Thirty-two for each of a Vega10's compute units.
const MAX_RING_WAVES: u32 = 2048;

pub struct Program {
    /// Its code has moved to the GPU.
    pub shader: Shader,
    pub code: Block,
    pub scratch: Option<Arc<ScratchRing>>,
}

impl Program {
    /// The stages of a pipeline share a ring, since they share the register that describes it.
    pub fn load<const N: usize>(device: &Device, shaders: [Shader; N]) -> Result<[Self; N]> {
        let wave_bytes = shaders.iter().map(|s| s.statistics.scratch_bytes).max().unwrap_or(0);
        let scratch = device.scratch.get(device, shaders[0].stage, wave_bytes)?;
        let load = |mut shader: Shader| {
            let code = device.heap.upload(&std::mem::take(&mut shader.code))?;
            Ok(Self { shader, code, scratch: scratch.clone() })
        };
        let programs: Vec<_> = shaders.into_iter().map(load).collect::<Result<_>>()?;
        Ok(programs.try_into().ok().expect("there is a program for each shader"))
    }
}

/// The chip gives each running wave one slot of this.
pub struct ScratchRing {
    pub memory: Arc<dyn Memory>,
    pub wave_bytes: u32,
    pub waves: u32,
}

/// The largest rings in use. Compute and graphics waves count their slots apart, and so must not
/// share one.
#[derive(Default)]
pub struct ScratchRings {
    compute: Mutex<Weak<ScratchRing>>,
    graphics: Mutex<Weak<ScratchRing>>,
}

impl ScratchRings {
    fn get(
        &self,
        device: &Device,
        stage: Stage,
        wave_bytes: u32,
    ) -> Result<Option<Arc<ScratchRing>>> {
        if wave_bytes == 0 {
            return Ok(None);
        }
        let mut largest =
            if stage == Stage::Compute { &self.compute } else { &self.graphics }.lock();
        if let Some(ring) = largest.upgrade().filter(|ring| ring.wave_bytes >= wave_bytes) {
            return Ok(Some(ring));
        }
        let waves = (PREFERRED_RING_BYTES / wave_bytes).clamp(MIN_RING_WAVES, MAX_RING_WAVES);
        let memory =
            device.gpu.allocate(u64::from(waves) * u64::from(wave_bytes), Placement::Device)?;
        let ring = Arc::new(ScratchRing { memory, wave_bytes, waves });
        *largest = Arc::downgrade(&ring);
        Ok(Some(ring))
    }
}
