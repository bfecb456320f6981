//! What a stage's registers say about its waves: the program, its user data and its scratch.

use amdgpu::Target;
use amdgpu::product::Product;
use amdgpu::registers::*;

use crate::shader::{ComputeUnit, Shader, Stage, Wave};
use crate::{Fault, Result};

const MAX_USER_SGPRS: usize = 32;
/// RSRC1 counts SGPRs in these steps, though they are allocated in larger ones.
const SGPR_STEP: u32 = 8;
const SHARED_VGPR_STEP: u32 = 8;
/// A merged stage has this many SGPRs of its own before its user data, and its scratch offset among them.
const MERGED_SYSTEM_SGPRS: usize = 8;
const MERGED_SCRATCH_SGPR: usize = 5;

/// A set of registers that launches waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HardwareStage {
    Compute,
    Vertex,
    /// LS and HS.
    Hull,
    /// ES and GS, before NGG.
    Geometry,
    /// NGG, which has the registers of ES and GS.
    Primitive,
    Pixel,
}

/// Where a stage keeps its program. The first fields of RSRC1 and RSRC2 are alike in all stages.
struct StageRegisters {
    stage: Stage,
    address: [Register; 2],
    resources: Register,
    user_data: Register,
    user_sgprs_high_bit: Option<MovingField>,
    wgp_mode: Option<MovingField>,
    mem_ordered: MovingField,
    shared_vgprs: MovingField,
}

/// Those that the graphics stages have in common, and that compute has for itself.
struct SharedRegisters {
    scratch_ring: Register,
    scratch_base: Register,
    border_table: Register,
}

impl SharedRegisters {
    const COMPUTE: Self = Self {
        scratch_ring: COMPUTE_TMPRING_SIZE,
        scratch_base: COMPUTE_DISPATCH_SCRATCH_BASE_LO,
        border_table: TA_CS_BC_BASE_ADDR,
    };
    const GRAPHICS: Self = Self {
        scratch_ring: SPI_TMPRING_SIZE,
        scratch_base: SPI_GFX_SCRATCH_BASE_LO,
        border_table: TA_BC_BASE_ADDR,
    };

    fn of(stage: HardwareStage) -> Self {
        if stage == HardwareStage::Compute { Self::COMPUTE } else { Self::GRAPHICS }
    }
}

impl StageRegisters {
    fn of(stage: HardwareStage, map: RegisterMap) -> Self {
        // Gfx9 names a merged stage's user data after its first half.
        let merged = |first: Register, second| if first.exists(map) { first } else { second };
        match stage {
            HardwareStage::Compute => Self {
                stage: Stage::Compute,
                address: [COMPUTE_PGM_LO, COMPUTE_PGM_HI],
                resources: COMPUTE_PGM_RSRC1,
                user_data: COMPUTE_USER_DATA_0,
                user_sgprs_high_bit: None,
                wgp_mode: Some(COMPUTE_PGM_RSRC1::WGP_MODE),
                mem_ordered: COMPUTE_PGM_RSRC1::MEM_ORDERED,
                shared_vgprs: COMPUTE_PGM_RSRC3::SHARED_VGPR_CNT.moving(),
            },
            HardwareStage::Vertex => Self {
                stage: Stage::Vertex,
                address: [SPI_SHADER_PGM_LO_VS, SPI_SHADER_PGM_HI_VS],
                resources: SPI_SHADER_PGM_RSRC1_VS,
                user_data: SPI_SHADER_USER_DATA_VS_0,
                user_sgprs_high_bit: Some(SPI_SHADER_PGM_RSRC2_VS::USER_SGPR_MSB),
                wgp_mode: None,
                mem_ordered: SPI_SHADER_PGM_RSRC1_VS::MEM_ORDERED,
                shared_vgprs: SPI_SHADER_PGM_RSRC2_VS::SHARED_VGPR_CNT,
            },
            HardwareStage::Hull => Self {
                stage: Stage::Hull,
                address: [SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_HI_LS],
                resources: SPI_SHADER_PGM_RSRC1_HS,
                user_data: merged(SPI_SHADER_USER_DATA_LS_0, SPI_SHADER_USER_DATA_HS_0),
                user_sgprs_high_bit: Some(SPI_SHADER_PGM_RSRC2_HS::USER_SGPR_MSB),
                wgp_mode: Some(SPI_SHADER_PGM_RSRC1_HS::WGP_MODE),
                mem_ordered: SPI_SHADER_PGM_RSRC1_HS::MEM_ORDERED,
                shared_vgprs: SPI_SHADER_PGM_RSRC2_HS::SHARED_VGPR_CNT,
            },
            HardwareStage::Geometry | HardwareStage::Primitive => Self {
                stage: if stage == HardwareStage::Geometry {
                    Stage::Geometry
                } else {
                    Stage::Vertex
                },
                address: [SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_HI_ES],
                resources: SPI_SHADER_PGM_RSRC1_GS,
                user_data: merged(SPI_SHADER_USER_DATA_ES_0, SPI_SHADER_USER_DATA_GS_0),
                user_sgprs_high_bit: Some(SPI_SHADER_PGM_RSRC2_GS::USER_SGPR_MSB),
                wgp_mode: Some(SPI_SHADER_PGM_RSRC1_GS::WGP_MODE),
                mem_ordered: SPI_SHADER_PGM_RSRC1_GS::MEM_ORDERED,
                shared_vgprs: SPI_SHADER_PGM_RSRC2_GS::SHARED_VGPR_CNT,
            },
            HardwareStage::Pixel => Self {
                stage: Stage::Pixel,
                address: [SPI_SHADER_PGM_LO_PS, SPI_SHADER_PGM_HI_PS],
                resources: SPI_SHADER_PGM_RSRC1_PS,
                user_data: SPI_SHADER_USER_DATA_PS_0,
                user_sgprs_high_bit: Some(SPI_SHADER_PGM_RSRC2_PS::USER_SGPR_MSB),
                wgp_mode: None,
                mem_ordered: SPI_SHADER_PGM_RSRC1_PS::MEM_ORDERED,
                shared_vgprs: SPI_SHADER_PGM_RSRC2_PS::SHARED_VGPR_CNT,
            },
        }
    }
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub shader: Shader,
    /// The chip, with the size of these waves.
    pub target: Target,
    user_data: [u32; MAX_USER_SGPRS],
    user_sgprs: usize,
    is_merged: bool,
    /// The waves that the scratch ring has room for, if the stage has scratch.
    scratch_slots: Option<u32>,
    /// The ring's address, if waves start with their own. Otherwise an SGPR tells each its offset.
    scratch_base: Option<u64>,
}

impl Launch {
    pub fn new(
        registers: &RegisterFile,
        hardware_stage: HardwareStage,
        chip: &Target,
    ) -> Result<Self> {
        use {
            COMPUTE_PGM_RSRC1 as RSRC1, COMPUTE_PGM_RSRC2 as RSRC2, COMPUTE_TMPRING_SIZE as RING,
        };
        let map = registers.map();
        let at = StageRegisters::of(hardware_stage, map);
        let shared = SharedRegisters::of(hardware_stage);
        let is_wave32 = registers.flag(match hardware_stage {
            HardwareStage::Compute => COMPUTE_DISPATCH_INITIATOR::CS_W32_EN,
            HardwareStage::Vertex => VGT_SHADER_STAGES_EN::VS_W32_EN,
            HardwareStage::Hull => VGT_SHADER_STAGES_EN::HS_W32_EN,
            HardwareStage::Geometry | HardwareStage::Primitive => VGT_SHADER_STAGES_EN::GS_W32_EN,
            HardwareStage::Pixel => SPI_PS_IN_CONTROL::PS_W32_EN,
        });
        let target = chip
            .with_wave_size(if is_wave32 { 32 } else { 64 })
            .ok_or_else(|| Fault::invalid(format_args!("wave32 on {}", chip.name)))?;
        let (rsrc1, rsrc2) = (registers.get(at.resources), registers.get(at.resources.plus(1)));
        let ring = registers.get(shared.scratch_ring);
        let has_scratch = RSRC2::SCRATCH_EN.is_set(rsrc2);
        let scratch_bytes =
            if has_scratch { RING::WAVESIZE.get(map, ring) * target.scratch_granule } else { 0 };
        // From gfx11 the ring has a part for each shader engine, and its base is a register.
        let scratch_base = target
            .starts_with_scratch_base
            .then(|| registers.address(shared.scratch_base, shared.scratch_base.plus(1)));
        let rings = if scratch_base.is_some() { Product::of(chip).shader_engines } else { 1 };

        let high_bit = at.user_sgprs_high_bit.map_or(0, |field| registers.field(field));
        let user_sgprs = (RSRC2::USER_SGPR.get(rsrc2) + high_bit * MAX_USER_SGPRS as u32) as usize;
        let most = match at.stage {
            Stage::Compute => MAX_USER_SGPRS / 2,
            Stage::Hull | Stage::Geometry | Stage::Vertex | Stage::Pixel => {
                target.graphics_user_sgprs as usize
            }
        };
        if user_sgprs > most {
            return Err(Fault::invalid(format_args!(
                "{user_sgprs} user SGPRs in a {hardware_stage:?} shader"
            )));
        }
        let shader = Shader {
            stage: at.stage,
            may_export_nothing: hardware_stage == HardwareStage::Primitive,
            address: registers.address(at.address[0], at.address[1]),
            vgprs: (RSRC1::VGPRS.get(rsrc1) + 1) * target.vgpr_encoding_granule(),
            sgprs: ((RSRC1::SGPRS.get(rsrc1) + 1) * SGPR_STEP)
                .next_multiple_of(target.sgpr_granule),
            float_mode: RSRC1::FLOAT_MODE.get(rsrc1) as u8,
            dx10_clamp: RSRC1::DX10_CLAMP.get(map, rsrc1) != 0,
            ieee_mode: RSRC1::IEEE_MODE.get(map, rsrc1) != 0,
            scratch_bytes,
            wave_size: Some(target.wave_size),
            wgp_mode: at.wgp_mode.is_some_and(|field| registers.flag(field)),
            unordered_samples: match map {
                RegisterMap::Gfx9 | RegisterMap::Gfx12 => false,
                RegisterMap::Gfx10 | RegisterMap::Gfx11 => !registers.flag(at.mem_ordered),
            },
            shared_vgprs: if target.runs_in_halves() && target.has_shared_vgprs {
                registers.field(at.shared_vgprs) * SHARED_VGPR_STEP
            } else {
                0
            },
            border_table: registers.address(shared.border_table, shared.border_table.plus(1)),
            has_export_memory: registers.get(SPI_SHADER_COL_FORMAT) != 0
                || registers.get(SPI_SHADER_Z_FORMAT) != 0,
        };
        let mut user_data = [0; MAX_USER_SGPRS];
        for (index, word) in (0..).zip(&mut user_data[..user_sgprs]) {
            *word = registers.get(at.user_data.nth(index));
        }
        let scratch_slots = has_scratch.then(|| RING::WAVES.get(ring) * rings);
        let is_merged = matches!(
            hardware_stage,
            HardwareStage::Hull | HardwareStage::Geometry | HardwareStage::Primitive
        );
        Ok(Self { shader, target, user_data, user_sgprs, is_merged, scratch_slots, scratch_base })
    }

    pub fn lanes(&self) -> usize {
        self.target.wave_size as usize
    }

    /// How many groups of `waves` can run at once, as scratch allows.
    pub fn concurrent_groups(&self, waves: u32) -> Result<u32> {
        match self.scratch_slots.filter(|_| self.shader.scratch_bytes != 0) {
            Some(slots) if slots < waves => {
                Err(Fault::hang(format_args!("the scratch ring holds {slots} waves of {waves}")))
            }
            Some(slots) => Ok(slots / waves),
            None => Ok(u32::MAX),
        }
    }

    /// The same, where each group's scratch starts `stride` waves after that of the one before.
    pub fn concurrent_strided(&self, waves: u32, stride: u32) -> Result<u32> {
        self.concurrent_groups(waves)?;
        Ok(self.concurrent_groups(stride).unwrap_or(1))
    }

    /// Readies a wave, all but its VGPRs. The stage's own SGPRs, `system`, follow the user data, or
    /// in a merged stage come first.
    pub fn start(
        &self,
        unit: &mut ComputeUnit,
        wave: &mut Wave,
        system: &[u32],
        slot: u32,
        exec: u64,
    ) {
        unit.start(wave, &self.shader);
        wave.set_exec(exec);
        let scratch_offset = slot.wrapping_mul(self.shader.scratch_bytes);
        wave.set_scratch_offset(scratch_offset);
        let (first_user, first_system, scratch_sgpr) = if self.is_merged {
            (MERGED_SYSTEM_SGPRS, 0, MERGED_SCRATCH_SGPR)
        } else {
            (0, self.user_sgprs, self.user_sgprs + system.len())
        };
        let sgprs = wave.sgprs_mut();
        sgprs[first_user..][..self.user_sgprs].copy_from_slice(&self.user_data[..self.user_sgprs]);
        sgprs[first_system..][..system.len()].copy_from_slice(system);
        match (self.scratch_slots, self.scratch_base) {
            (None, _) => {}
            (_, None) => sgprs[scratch_sgpr] = scratch_offset,
            (_, Some(base)) => wave.set_scratch_base(base + u64::from(scratch_offset)),
        }
    }
}
