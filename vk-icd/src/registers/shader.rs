//! The registers that launch shaders, and that pass values between them.

use amdgpu::Target;
use amdgpu::registers::*;
use spirv_compile::{
    ComputeInterface, FragmentInterface, HardwareStage, Interpolant, Varying, VertexInterface,
};

use super::{Draw, Settings};
use crate::physical::shading_rate::writes_coarse_depth;
use crate::pipeline::Program;
use crate::state::Groups;

const SHARED_VGPR_STEP: u32 = 8;
/// A merged stage has this many SGPRs of its own before its user data.
const MERGED_SYSTEM_SGPRS: u32 = 8;
/// The `OFFSET` of an interpolant that no parameter feeds.
const NO_PARAMETER: u32 = 0x20;

/// The registers that fill the SGPRs of a stage.
#[derive(Clone, Copy)]
pub struct UserRegisters {
    /// That of `first_sgpr`. The others follow it.
    pub first: Register,
    pub first_sgpr: u32,
    /// The pair that fills s0 and s1 of a merged stage.
    pub pointer: Option<Register>,
}

impl UserRegisters {
    pub fn of(stage: HardwareStage, map: RegisterMap) -> Self {
        let plain = |first| Self { first, first_sgpr: 0, pointer: None };
        let merged = |first, pointer| Self {
            first,
            first_sgpr: MERGED_SYSTEM_SGPRS,
            pointer: Some(pointer),
        };
        match stage {
            HardwareStage::Vertex => plain(SPI_SHADER_USER_DATA_VS_0),
            HardwareStage::Hull => match map {
                RegisterMap::Gfx9 => {
                    merged(SPI_SHADER_USER_DATA_LS_0, SPI_SHADER_USER_DATA_ADDR_LO_HS)
                }
                RegisterMap::Gfx10 => {
                    merged(SPI_SHADER_USER_DATA_HS_0, SPI_SHADER_USER_DATA_ADDR_LO_HS)
                }
                RegisterMap::Gfx11 | RegisterMap::Gfx12 => {
                    merged(SPI_SHADER_USER_DATA_HS_0, SPI_SHADER_PGM_LO_HS)
                }
            },
            HardwareStage::Geometry | HardwareStage::Primitive => match map {
                RegisterMap::Gfx9 => {
                    merged(SPI_SHADER_USER_DATA_ES_0, SPI_SHADER_USER_DATA_ADDR_LO_GS)
                }
                RegisterMap::Gfx10 => {
                    merged(SPI_SHADER_USER_DATA_GS_0, SPI_SHADER_USER_DATA_ADDR_LO_GS)
                }
                RegisterMap::Gfx11 | RegisterMap::Gfx12 => {
                    merged(SPI_SHADER_USER_DATA_GS_0, SPI_SHADER_PGM_LO_GS)
                }
            },
            HardwareStage::Pixel => plain(SPI_SHADER_USER_DATA_PS_0),
            HardwareStage::Compute => plain(COMPUTE_USER_DATA_0),
        }
    }
}

impl Program {
    /// Its `LDS_SIZE`.
    pub(super) fn lds_steps(&self) -> u32 {
        self.shader.statistics.lds_bytes.div_ceil(Target::LDS_ENCODING_GRANULE)
    }

    /// Its `SHARED_VGPR_CNT`.
    pub(super) fn shared_vgpr_steps(&self) -> u32 {
        self.shader.interface.shared_vgprs.div_ceil(SHARED_VGPR_STEP)
    }
}

/// A stage's address, and the fields of `RSRC1` and `RSRC2` that all stages have in the same places.
pub(super) fn resources(
    out: &mut Settings,
    program: &Program,
    target: &Target,
    [low_address, high_address]: [Register; 2],
    first: Register,
) {
    use {COMPUTE_PGM_RSRC1::*, COMPUTE_PGM_RSRC2::*};
    let (statistics, interface) = (&program.shader.statistics, &program.shader.interface);
    let address = program.address;
    out.set(low_address, (address >> 8) as u32);
    out.set(high_address, COMPUTE_PGM_HI::DATA.of((address >> 40) as u32));
    let sgprs = if target.declares_sgprs { statistics.sgprs } else { 0 };
    // Gfx12 has no mode for that clamp, and always does it.
    let modes = FLOAT_MODE.of(interface.float_mode) | DX10_CLAMP.mask(out.map);
    out.set(
        first,
        VGPRS.of(statistics.vgprs.saturating_sub(1) / target.vgpr_encoding_granule())
            | SGPRS.of(sgprs.saturating_sub(1) / 8)
            | modes,
    );
    let has_scratch = statistics.scratch_bytes != 0;
    out.set(first.plus(1), SCRATCH_EN.of(has_scratch) | USER_SGPR.of(interface.user_sgprs));
}

/// `base` is the first of the two registers that hold the ring's address from gfx11.
pub(super) fn scratch_ring(
    out: &mut Settings,
    program: &Program,
    target: &Target,
    [size, base]: [Register; 2],
) {
    use SPI_TMPRING_SIZE::*;
    let Some(ring) = &program.scratch else { return out.set(size, 0) };
    out.set(
        size,
        WAVES.of(ring.waves) | WAVESIZE.of(out.map, ring.wave_bytes / target.scratch_granule),
    );
    if target.starts_with_scratch_base {
        let address = ring.memory.address();
        out.set_all([(base, (address >> 8) as u32), (base.plus(1), (address >> 40) as u32)]);
    }
}

pub(super) fn compute_shader(
    out: &mut Settings,
    program: &Program,
    compute: &ComputeInterface,
    target: &Target,
) {
    use COMPUTE_PGM_RSRC2::*;
    resources(out, program, target, [COMPUTE_PGM_LO, COMPUTE_PGM_HI], COMPUTE_PGM_RSRC1);
    let [x, y, z] = compute.workgroup_size;
    let waves = program.shader.workgroup_waves;
    let inputs = TGID_X_EN.of(compute.workgroup_id[0])
        | TGID_Y_EN.of(compute.workgroup_id[1])
        | TGID_Z_EN.of(compute.workgroup_id[2])
        | TG_SIZE_EN.of(compute.workgroup_info)
        | TIDIG_COMP_CNT.of(compute.last_local_id)
        | LDS_SIZE.of(program.lds_steps());
    let spread_evenly = COMPUTE_RESOURCE_LIMITS::SIMD_DEST_CNTL
        .of(waves.is_multiple_of(target.simds_per_cu * target.cus_per_workgroup));
    out.set_all([
        (COMPUTE_PGM_RSRC2, inputs),
        (COMPUTE_RESOURCE_LIMITS, spread_evenly),
        (COMPUTE_NUM_THREAD_X, x),
        (COMPUTE_NUM_THREAD_Y, y),
        (COMPUTE_NUM_THREAD_Z, z),
    ]);
    scratch_ring(out, program, target, [COMPUTE_TMPRING_SIZE, COMPUTE_DISPATCH_SCRATCH_BASE_LO]);
    out.put_if_present(COMPUTE_PGM_RSRC1::WGP_MODE, true);
    out.put_if_present(COMPUTE_PGM_RSRC1::MEM_ORDERED, !target.has_split_counters);

    out.put(COMPUTE_PGM_RSRC3::SHARED_VGPR_CNT, program.shared_vgpr_steps());
}

pub(super) fn pixel_shader(
    out: &mut Settings,
    program: &Program,
    fragment: &FragmentInterface,
    target: &Target,
) {
    let address = [SPI_SHADER_PGM_LO_PS, SPI_SHADER_PGM_HI_PS];
    resources(out, program, target, address, SPI_SHADER_PGM_RSRC1_PS);
    let formats = fragment.color_formats.iter().rfold(0, |word, &format| word << 4 | format as u32);
    out.set_all([
        (SPI_PS_INPUT_ENA, fragment.inputs),
        (SPI_PS_INPUT_ADDR, fragment.inputs),
        (SPI_SHADER_Z_FORMAT, fragment.depth_format as u32),
        (SPI_SHADER_COL_FORMAT, formats),
        (CB_SHADER_MASK, fragment.color_channels),
    ]);
    out.put(moved::NUM_INTERP, fragment.interpolants.len() as u32);
    out.put(SPI_PS_IN_CONTROL::PS_W32_EN, target.wave_size == 32);
    out.put_if_present(SPI_SHADER_PGM_RSRC1_PS::MEM_ORDERED, true);

    out.put(SPI_SHADER_PGM_RSRC2_PS::SHARED_VGPR_CNT, program.shared_vgpr_steps());
    out.put(SPI_SHADER_PGM_RSRC1_PS::LOAD_PROVOKING_VTX, fragment.provoking_vertex);
    if target.has_pixel_packers {
        out.put(SPI_SHADER_PGM_RSRC2_PS::LOAD_COLLISION_WAVEID, fragment.ordered);
        out.put(PA_SC_SHADER_CONTROL::LOAD_COLLISION_WAVEID, fragment.ordered);
    }
}

/// What the registers of the graphics state must know of a pixel shader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PixelTraits {
    pub(super) color_channels: u32,
    pub(super) sample_shading: bool,
    /// Each of its fragments must be one pixel.
    pub(super) needs_fine_rate: bool,
    /// Its own bits of `DB_SHADER_CONTROL`.
    control: u32,
    early_tests: bool,
    must_run: bool,
    is_ordered: bool,
    has_post_depth_coverage: bool,
}

impl PixelTraits {
    pub fn changes_from(&self, old: &Self) -> Groups {
        let mut changed = Groups::empty();
        changed.set(Groups::COLOR_CHANNELS, self.color_channels != old.color_channels);
        changed.set(
            Groups::SAMPLE_SHADING,
            (self.sample_shading, self.needs_fine_rate)
                != (old.sample_shading, old.needs_fine_rate),
        );
        changed.set(Groups::PIXEL_TRAITS, self != old);
        changed
    }

    pub fn of(fragment: &FragmentInterface, target: &Target) -> Self {
        use DB_SHADER_CONTROL::*;
        let &FragmentInterface { color_channels, sample_shading, early_tests, .. } = fragment;
        let must_run = fragment.writes_memory && !early_tests;
        let control = Z_EXPORT_ENABLE.of(fragment.writes_depth)
            | STENCIL_TEST_VAL_EXPORT_ENABLE.of(fragment.writes_stencil)
            | MASK_EXPORT_ENABLE.of(fragment.writes_sample_mask)
            | KILL_ENABLE.of(fragment.kills)
            | CONSERVATIVE_Z_EXPORT.of(fragment.conservative_depth)
            | DEPTH_BEFORE_SHADER.of(early_tests)
            | EXEC_ON_HIER_FAIL.of(must_run)
            | EXEC_ON_NOOP.of(fragment.writes_memory)
            // Back ends that take two quads at once need hints about each format. AMD does not allow
            // Vega10's to be used at all.
            | DUAL_QUAD_DISABLE.of(true);
        let (is_ordered, has_post_depth_coverage) =
            (fragment.ordered, fragment.post_depth_coverage);
        // A mask of 16 bits has no room for the samples of several pixels.
        let has_mask = fragment.writes_sample_mask
            || SPI_PS_INPUT_ENA::SAMPLE_COVERAGE_ENA.is_set(fragment.inputs);
        let writes_depth = fragment.writes_depth || fragment.writes_stencil;
        let needs_fine_rate = fragment.asks_for_samples
            || has_mask
            || is_ordered
            || writes_depth && !writes_coarse_depth(target);
        Self {
            color_channels,
            sample_shading,
            needs_fine_rate,
            control,
            early_tests,
            must_run,
            is_ordered,
            has_post_depth_coverage,
        }
    }
}

/// The chip tests early where that changes nothing, but does not know of a shader's stores, nor that
/// it reads the depth or stencil that an early test would already have replaced.
pub(super) fn depth_control(out: &mut Settings, draw: &Draw) {
    use DB_SHADER_CONTROL::*;
    use ash::vk::ImageAspectFlags as Aspect;
    let (state, pixel) = (draw.state, draw.executable.pixel);
    let reads_target = state.reads_depth_stencil
        || state.feedback_loops.intersects(Aspect::DEPTH | Aspect::STENCIL);
    let is_late = pixel.must_run || reads_target && !pixel.early_tests;
    // The colour's alpha is then 1, so coverage comes from the alpha that goes with the depth. From
    // gfx11 it always does.
    let covers_by_depth_export =
        state.alpha_to_coverage && state.alpha_to_one && out.map < RegisterMap::Gfx11;
    let order = Z_ORDER.of(if is_late { ZOrder::LATE_Z } else { ZOrder::EARLY_Z_THEN_LATE_Z });
    out.set(
        DB_SHADER_CONTROL,
        pixel.control | order | COVERAGE_TO_MASK_ENABLE.of(covers_by_depth_export),
    );
    out.put(PRE_SHADER_DEPTH_COVERAGE_ENABLE, pixel.has_post_depth_coverage);
    if pixel.is_ordered {
        // With a rate of one sample whole pixels are ordered, which serves an interlock of samples too.
        out.put(PRIMITIVE_ORDERED_PIXEL_SHADER, true);
        return out.put_if_present(OVERRIDE_INTRINSIC_RATE_ENABLE, true);
    }
    // Gfx11.0 can hang when exports of one pixel meet, unless it orders them as if for four samples.
    let mut targets = state.blend_enables.iter().zip(draw.targets.colors);
    if draw.device.target().has_export_conflicts
        && state.sample_count() == 1
        && targets.any(|(&blends, format)| blends && format != ash::vk::Format::UNDEFINED)
    {
        out.put(OVERRIDE_INTRINSIC_RATE_ENABLE, true);
        out.put(OVERRIDE_INTRINSIC_RATE, 2_u32);
    }
}

pub(super) fn interpolants(
    out: &mut Settings,
    vertex: &VertexInterface,
    fragment: &FragmentInterface,
) {
    use SPI_PS_INPUT_CNTL_0::*;
    let map = out.map;
    let control = |&Interpolant { varying, flat, per_vertex, .. }| match vertex
        .parameters
        .iter()
        .position(|&parameter| parameter == varying)
    {
        // With both bits a flat input keeps each vertex's value, here in the API's order.
        Some(parameter) if per_vertex => {
            OFFSET.of(parameter as u32 | NO_PARAMETER)
                | FLAT_SHADE.of(true)
                | ROTATE_PC_PTR.mask(map)
        }
        Some(parameter) => OFFSET.of(parameter as u32) | FLAT_SHADE.of(flat),
        None => OFFSET.of(NO_PARAMETER) | PT_SPRITE_TEX.of(varying == Varying::PointCoord),
    };
    let registers = (0..).map(|index| SPI_PS_INPUT_CNTL_0.nth(index));
    out.add_all(registers.zip(fragment.interpolants.iter().map(control)));
}
