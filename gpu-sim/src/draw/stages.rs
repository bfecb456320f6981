//! Which stages come before the rasteriser.

use amdgpu::registers::*;

use crate::{Fault, Result, modelled};

#[derive(Clone, Copy)]
pub(crate) struct Stages {
    pub tessellates: bool,
    pub has_geometry: bool,
    pub is_ngg: bool,
    pub is_mesh: bool,
}

impl Stages {
    pub fn of(registers: &RegisterFile) -> Self {
        use VGT_SHADER_STAGES_EN::*;
        let is_ngg = match registers.map() {
            RegisterMap::Gfx9 => false,
            RegisterMap::Gfx10 | RegisterMap::Gfx11 => registers.flag(PRIMGEN_EN),
            RegisterMap::Gfx12 => true,
        };
        Self {
            tessellates: registers.flag(HS_EN),
            has_geometry: registers.flag(GS_EN),
            is_ngg,
            is_mesh: registers.flag(GS_FAST_LAUNCH),
        }
    }

    /// Before gfx12, three more fields say what each hardware stage runs. They must agree.
    pub(super) fn check(self, registers: &RegisterFile) -> Result<()> {
        use {VGT_SHADER_STAGES_EN::*, VGT_STAGES_ES_EN::*, VGT_STAGES_VS_EN::*};
        if self.is_mesh && !(self.is_ngg && self.has_geometry && !self.tessellates) {
            return Err(Fault::invalid(format_args!(
                "{GS_FAST_LAUNCH} needs NGG's geometry stage alone"
            )));
        }
        if LS_EN.on(registers.map()).is_none() {
            return Ok(());
        }
        if !self.is_ngg && !SPI_SHADER_PGM_LO_VS.exists(registers.map()) {
            return Err(Fault::invalid("NGG is off, and the chip has no other vertex stage"));
        }
        let export = if self.tessellates { ES_STAGE_DS } else { ES_STAGE_REAL };
        let (export, vertex) = match self {
            Self { is_mesh: true, .. } => (ES_STAGE_OFF, VS_STAGE_REAL),
            Self { is_ngg: true, .. } => (export, VS_STAGE_REAL),
            Self { has_geometry: true, .. } => (export, VS_STAGE_COPY_SHADER),
            Self { tessellates: true, .. } => (ES_STAGE_OFF, VS_STAGE_DS),
            Self { .. } => (ES_STAGE_OFF, VS_STAGE_REAL),
        };
        modelled::require(
            registers,
            &[
                (PRIMGEN_EN, self.is_ngg.into()),
                (LS_EN, self.tessellates.into()),
                (ES_EN, export),
                (VS_EN, vertex),
            ],
        )
    }
}
