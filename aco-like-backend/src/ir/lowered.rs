//! The program once it is the chip's own instructions: no phis, and only the path of the wave.

use amdgpu::Target;
use amdgpu::isa::Reg;

use super::{Exit, Inst, Operand};

#[derive(Default)]
pub struct LinearBlock {
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

pub struct Lowered {
    pub target: Target,
    /// In the order of the code.
    pub blocks: Vec<LinearBlock>,
    /// As [`Program::is_ordered`](super::Program::is_ordered).
    pub is_ordered: bool,
    pub has_dpp: bool,
    /// Some instruction [has one](Inst::has_long_address).
    pub has_long_address: bool,
    /// It has an `lds_param_load`.
    pub loads_parameters: bool,
    /// The wave comes from other code.
    pub has_code_before: bool,
}

impl Lowered {
    pub fn exec(&self) -> Operand {
        Operand::fixed(Reg::EXEC, self.target.lane_mask_dwords() as u8)
    }
}
