//! Tests through the text form: of each pass, and of the form itself.

mod passes;
mod text;

use amdgpu::Target;
use amdgpu::isa::Reg;

use crate::{HardwareStage, Launch};

/// A wave that starts with a descriptor, one more SGPR and two VGPRs.
pub fn launch(target: Target, stage: HardwareStage) -> Launch {
    Launch {
        target,
        stage,
        arguments: [Reg::sgpr(0), Reg::sgpr(4), Reg::vgpr(0), Reg::vgpr(1)].map(Some).to_vec(),
        scratch_base: Reg::sgpr(6),
        scratch_wave_offset: Reg::sgpr(8),
        initial_sgprs: 9,
        initial_vgprs: 2,
        interpolants: 0,
        seams: Default::default(),
    }
}
