//! Strict mode's rules on packets and state: faults of the chips that a driver must work around.

use amdgpu::pm4::Packet;
use amdgpu::product::Product;
use amdgpu::registers::VGT_EVENT_TYPE::{SQ_NON_EVENT, VGT_FLUSH, ZPASS_DONE};
use amdgpu::registers::*;
use amdgpu::{Generation, Target};

use super::stage_errata::StageHistory;
use super::state::State;
use crate::{Fault, Result};

/// What the rules remember of a submission. Another process may have drawn before it.
#[derive(Default)]
pub(super) struct History {
    /// The last packet was a `ZPASS_DONE`.
    just_dumped_counters: bool,
    /// The last packet was the first of two `EVENT_WRITE_EOP`s.
    awaits_second_event: bool,
    /// That of the last draw.
    binning_mode: Option<u32>,
    /// Whether the last draw had restarts on, unless an `SQ_NON_EVENT` has followed it.
    restarts: Option<bool>,
    /// An NGG draw has not been followed by a `VGT_FLUSH`.
    has_unflushed_ngg: bool,
    /// The last packet drew with rates from its vertices, on gfx12.
    has_exported_rates: bool,
    /// A draw without indices has overwritten their type.
    has_lost_index_type: bool,
    pub stages: StageHistory,
}

impl History {
    pub fn check_packet(&mut self, packet: &Packet, generation: Generation) -> Result<()> {
        match packet {
            Packet::EventWrite { event: SQ_NON_EVENT, .. } => self.restarts = None,
            Packet::EventWrite { event: VGT_FLUSH, .. } => self.has_unflushed_ngg = false,
            _ => {}
        }
        // Gfx12 can hang after such a draw.
        if std::mem::take(&mut self.has_exported_rates)
            && !matches!(packet, Packet::ReleaseMem { .. })
        {
            return Err(Fault::rule(
                "rate-export",
                "no RELEASE_MEM follows a draw that exports shading rates",
            ));
        }
        match generation {
            Generation::Gfx8 => self.check_events_are_paired(packet),
            Generation::Gfx9 => self.check_events_follow_dumps(packet),
            Generation::Gfx10_1
            | Generation::Gfx10_3
            | Generation::Gfx11
            | Generation::Gfx11_5
            | Generation::Gfx12 => Ok(()),
        }
    }

    /// Gfx8 can write the data of a single event before every engine is idle.
    fn check_events_are_paired(&mut self, packet: &Packet) -> Result<()> {
        match (packet, self.awaits_second_event) {
            (Packet::EndOfPipe { .. }, is_second) => self.awaits_second_event = !is_second,
            (_, true) => {
                return Err(Fault::rule("timestamp-event", "an EVENT_WRITE_EOP is not one of two"));
            }
            (_, false) => {}
        }
        Ok(())
    }

    /// Gfx9's graphics ring can hang on a timestamp event that does not directly follow a `ZPASS_DONE`.
    fn check_events_follow_dumps(&mut self, packet: &Packet) -> Result<()> {
        let dumps = matches!(packet, Packet::EventWrite { event: ZPASS_DONE, .. });
        let follows_dump = std::mem::replace(&mut self.just_dumped_counters, dumps);
        if matches!(packet, Packet::ReleaseMem { .. }) && !follows_dump {
            return Err(Fault::rule("timestamp-event", "RELEASE_MEM does not follow a ZPASS_DONE"));
        }
        Ok(())
    }

    pub fn check_draw(&mut self, state: &State, target: &Target, is_indexed: bool) -> Result<()> {
        let registers = state.registers();
        match registers.map() {
            RegisterMap::Gfx9 => {
                check_primitive_groups(registers, is_indexed)?;
                check_scissors(state)?;
            }
            RegisterMap::Gfx10 => {
                self.check_restarts(state)?;
                self.check_stages(registers, target)?;
                check_order_of_primitives(registers)?;
                check_side_bus(registers)?;
            }
            RegisterMap::Gfx11 => {
                check_order_of_primitives(registers)?;
                check_side_bus(registers)?;
                check_depth_samples(registers)?;
                check_export_conflicts(registers, target)?;
            }
            RegisterMap::Gfx12 => {
                check_side_bus(registers)?;
                check_depth_samples(registers)?;
                check_stencil_validity(registers)?;
                self.has_exported_rates = registers.flag(PA_CL_VS_OUT_CNTL::USE_VTX_VRS_RATE);
            }
        }
        // On gfx10.3 RADV counts on the type's staying, so the chip must keep it.
        if registers.map() != RegisterMap::Gfx10 {
            self.check_index_type(state, is_indexed)?;
        }
        self.check_binning(registers, target)?;
        check_guard_band(state)
    }

    fn check_index_type(&mut self, state: &State, is_indexed: bool) -> Result<()> {
        let was_lost = std::mem::replace(&mut self.has_lost_index_type, !is_indexed);
        if is_indexed && was_lost && !state.is_fresh(VGT_INDEX_TYPE) {
            return Err(Fault::rule(
                "index-type",
                "a draw without indices has overwritten VGT_INDEX_TYPE",
            ));
        }
        Ok(())
    }

    /// From Vega20 on, the chip must be told to flush when binning is turned on or off.
    fn check_binning(&mut self, registers: &RegisterFile, target: &Target) -> Result<()> {
        use PA_SC_BINNER_CNTL_0::*;
        let mode = Some(registers.field(BINNING_MODE));
        let changes = std::mem::replace(&mut self.binning_mode, mode) != mode;
        let why = (changes && target.flushes_on_binning_transition).then_some("a new binning mode");
        require("binning-transition", registers, FLUSH_ON_BINNING_TRANSITION, why)
    }

    /// Gfx10 can give a draw the restarts of its neighbour, unless something delays it.
    fn check_restarts(&mut self, state: &State) -> Result<()> {
        let restarts = state.registers().flag(VGT_MULTI_PRIM_IB_RESET_EN::RESET_EN);
        if self.restarts.replace(restarts) == Some(!restarts) && !state.context_changed {
            let detail = "primitive restart changes with no SQ_NON_EVENT and no new context";
            return Err(Fault::rule("restart-change", detail));
        }
        Ok(())
    }

    /// Navi21 can hang on going from NGG to the older stages.
    fn check_stages(&mut self, registers: &RegisterFile, target: &Target) -> Result<()> {
        let is_ngg = registers.flag(VGT_SHADER_STAGES_EN::PRIMGEN_EN);
        if std::mem::replace(&mut self.has_unflushed_ngg, is_ngg)
            && !is_ngg
            && Product::of(target) == Product::of(&Target::GFX1030)
        {
            return Err(Fault::rule("stage-change", "NGG is turned off with no VGT_FLUSH"));
        }
        Ok(())
    }
}

/// Breaks `rule` if there is a reason for the field to be set, and it is not.
pub(super) fn require(
    rule: &'static str,
    registers: &RegisterFile,
    field: impl Into<MovingField>,
    reason: Option<&str>,
) -> Result<()> {
    let field = field.into();
    match reason.filter(|_| !registers.flag(field)) {
        Some(reason) => Err(Fault::rule(rule, format_args!("{reason} needs {field}"))),
        None => Ok(()),
    }
}

/// Gfx9 hangs on a restarted strip unless a vertex wave may end with its group of primitives. It
/// cannot share a fan or a strip with adjacency between input assemblers.
fn check_primitive_groups(registers: &RegisterFile, is_indexed: bool) -> Result<()> {
    use {IA_MULTI_VGT_PARAM::*, VGT_DI_PRIM_TYPE::*};
    let topology = registers.field(VGT_PRIMITIVE_TYPE::PRIM_TYPE);
    let restarts = is_indexed && registers.flag(VGT_MULTI_PRIM_IB_RESET_EN::RESET_EN);
    let is_strip = matches!(
        topology,
        DI_PT_LINESTRIP | DI_PT_TRISTRIP | DI_PT_LINESTRIP_ADJ | DI_PT_TRISTRIP_ADJ
    );
    let why = (restarts && is_strip).then_some("a strip with restarts");
    require("primitive-groups", registers, PARTIAL_VS_WAVE_ON, why)?;
    let is_whole = matches!(topology, DI_PT_TRIFAN | DI_PT_TRISTRIP_ADJ);
    let why = is_whole.then_some("a fan, or a strip with adjacency,");
    require("primitive-groups", registers, WD_SWITCH_ON_EOP, why)
}

/// Vega10 can lose the viewport scissors when it starts a new context.
fn check_scissors(state: &State) -> Result<()> {
    if state.context_changed
        && state.registers().flag(PA_SC_MODE_CNTL_0::VPORT_SCISSOR_ENABLE)
        && !state.registers().flag(PA_CL_CLIP_CNTL::DX_RASTERIZATION_KILL)
        && (0..2).any(|word| !state.is_fresh(PA_SC_VPORT_SCISSOR_0_TL.plus(word)))
    {
        let detail = "a context register has changed, and the scissors are not written again";
        return Err(Fault::rule("scissor-rewrite", detail));
    }
    Ok(())
}

fn check_guard_band(state: &State) -> Result<()> {
    let guard_band = [0, 1, 2, 3].map(|word| state.is_fresh(PA_CL_GB_VERT_CLIP_ADJ.plus(word)));
    if guard_band.contains(&true) && guard_band.contains(&false) {
        return Err(Fault::rule("guard-band", "only some of the four registers are written"));
    }
    Ok(())
}

/// Gfx10 and gfx11 can reorder the pieces that they make of one primitive.
fn check_order_of_primitives(registers: &RegisterFile) -> Result<()> {
    let is_split = registers.flag(PA_SU_SC_MODE_CNTL::POLY_MODE)
        || registers.flag(PA_SC_LINE_CNTL::PERPENDICULAR_ENDCAP_ENA);
    let why = is_split.then_some("a fill mode, or a rectangular line,");
    require("keep-together", registers, PA_SU_SC_MODE_CNTL::KEEP_TOGETHER_ENABLE, why)
}

/// From gfx10.3 the positions after the first all go by the side bus.
fn check_side_bus(registers: &RegisterFile) -> Result<()> {
    let why = (registers.flag(SPI_SHADER_POS_FORMAT::POS1_EXPORT_FORMAT))
        .then_some("a second position export");
    require("side-bus", registers, PA_CL_VS_OUT_CNTL::VS_OUT_MISC_SIDE_BUS_ENA, why)
}

/// From gfx11 the depth surface's samples limit those that are counted, even if there is none.
fn check_depth_samples(registers: &RegisterFile) -> Result<()> {
    let (depth, exposed) = (DB_Z_INFO::NUM_SAMPLES, PA_SC_AA_CONFIG::MSAA_EXPOSED_SAMPLES);
    if registers.field(depth) < registers.field(exposed) {
        return Err(Fault::rule("depth-samples", format_args!("{depth} is below {exposed}")));
    }
    Ok(())
}

/// Gfx11.0 can hang on blending with one sample, when exports of one pixel meet.
fn check_export_conflicts(registers: &RegisterFile, target: &Target) -> Result<()> {
    let blends = |slot: u32| {
        registers.flag(CB_BLEND0_CONTROL::ENABLE.nth(slot))
            && registers.get(CB_TARGET_MASK) >> (4 * slot) & 0xf != 0
    };
    let conflicts = target.has_export_conflicts
        && !registers.flag(PA_SC_AA_CONFIG::MSAA_NUM_SAMPLES)
        && (0..8).any(blends);
    let why = conflicts.then_some("blending with one sample");
    require("export-conflict", registers, DB_SHADER_CONTROL::OVERRIDE_INTRINSIC_RATE_ENABLE, why)
}

/// Gfx12 corrupts a multisampled stencil surface whose update depends on the depth test.
fn check_stencil_validity(registers: &RegisterFile) -> Result<()> {
    use DB_STENCIL_CONTROL::*;
    let differ = |(pass, fail): (Field, Field)| registers.field(pass) != registers.field(fail);
    let depends = registers.flag(DB_DEPTH_CONTROL::STENCIL_ENABLE)
        && registers.flag(DB_STENCIL_INFO::FORMAT)
        && registers.flag(DB_Z_INFO::NUM_SAMPLES)
        && [(STENCILZPASS, STENCILZFAIL), (STENCILZPASS_BF, STENCILZFAIL_BF)]
            .into_iter()
            .any(differ);
    let why = depends.then_some("multisampled stencil that depends on depth");
    require("stencil-valid", registers, DB_RENDER_OVERRIDE::FORCE_STENCIL_VALID, why)
}
