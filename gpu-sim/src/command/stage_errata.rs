//! Strict mode's rules on the packets and state of tessellation, geometry shaders and stream output.

use amdgpu::pm4::{CopySource, Packet};
use amdgpu::registers::VGT_EVENT_TYPE::*;
use amdgpu::registers::*;

use super::errata::require;
use crate::draw::Stages;
use crate::{Fault, Result};

/// How many `SQ_NON_EVENT`s follow a draw from a byte count on gfx12.
const EVENTS_AFTER_OPAQUE_DRAW: u32 = 3;
/// The deepest reuse of vertices that gfx9 has with fractional odd spacing.
const ODD_SPACING_REUSE_DEPTH: u32 = 14;
/// The `VGPR_COMP_CNT` at which an evaluation shader is given its patch's id.
const WITH_PATCH_ID: u32 = 3;

/// How far the offsets of stream output are known to have got.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Offsets {
    #[default]
    Settled,
    Moving,
    Flushing,
}

/// What these rules remember of a submission.
#[derive(Default)]
pub(super) struct StageHistory {
    offsets: Offsets,
    /// No packet has waited for the last draw.
    is_drawing: bool,
    owed_events: u32,
}

impl StageHistory {
    pub fn check_packet(&mut self, packet: &Packet, registers: &RegisterFile) -> Result<()> {
        match *packet {
            Packet::EventWrite { event: SQ_NON_EVENT, .. } => {
                self.owed_events = self.owed_events.saturating_sub(1);
            }
            Packet::EventWrite { event: VS_PARTIAL_FLUSH | PS_PARTIAL_FLUSH, .. }
            | Packet::WaitMemory { .. }
            | Packet::AcquirePws { .. } => self.is_drawing = false,
            // Unless the bit has been cleared, a wait for it ends at once.
            Packet::EventWrite { event: SO_VGTSTREAMOUT_FLUSH, .. }
                if self.offsets == Offsets::Moving
                    && !registers.flag(CP_STRMOUT_CNTL::OFFSET_UPDATE_DONE) =>
            {
                self.offsets = Offsets::Flushing;
            }
            Packet::WaitRegister { .. } if self.offsets == Offsets::Flushing => {
                self.offsets = Offsets::Settled;
            }
            Packet::StreamoutUpdate { .. } if self.offsets != Offsets::Settled => {
                let detail = "clear CP_STRMOUT_CNTL, send SO_VGTSTREAMOUT_FLUSH, and wait for it";
                return Err(Fault::rule("streamout-flush", detail));
            }
            _ if self.is_drawing && needs_idle_geometry(packet, registers.map()) => {
                let detail = "a draw may still use this counter: send VS_PARTIAL_FLUSH";
                return Err(Fault::rule("counter-wait", detail));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn check_draw(&mut self, registers: &RegisterFile, is_opaque: bool) -> Result<()> {
        self.is_drawing = true;
        if registers.get(VGT_STRMOUT_CONFIG) != 0 && registers.get(VGT_STRMOUT_BUFFER_CONFIG) != 0 {
            self.offsets = Offsets::Moving;
        }
        match (registers.map(), is_opaque) {
            (RegisterMap::Gfx9, true) => {
                let why = Some("a draw from a byte count");
                require("primitive-groups", registers, IA_MULTI_VGT_PARAM::WD_SWITCH_ON_EOP, why)?;
            }
            (RegisterMap::Gfx12, true) => self.owed_events = EVENTS_AFTER_OPAQUE_DRAW,
            (RegisterMap::Gfx12, false) => self.check_nothing_is_owed()?,
            (RegisterMap::Gfx9, false) | (RegisterMap::Gfx10 | RegisterMap::Gfx11, _) => {}
        }
        let stages = Stages::of(registers);
        if !stages.tessellates {
            return Ok(());
        }
        check_patch_ids(registers, stages)?;
        match registers.map() {
            RegisterMap::Gfx9 => check_gfx9_tessellation(registers, stages),
            RegisterMap::Gfx10 => check_gfx10_tessellation(registers, stages),
            RegisterMap::Gfx11 | RegisterMap::Gfx12 => Ok(()),
        }
    }

    pub fn check_nothing_is_owed(&self) -> Result<()> {
        if self.owed_events != 0 {
            let detail = "three SQ_NON_EVENTs must follow a draw from a byte count";
            return Err(Fault::rule("opaque-draw", detail));
        }
        Ok(())
    }
}

/// Whether it reads a counter that shaders change, or sets gfx12's next ordered id.
fn needs_idle_geometry(packet: &Packet, map: RegisterMap) -> bool {
    let is_among = |register: Register, first: Register, count: usize| {
        let addresses = register.address(map).zip(first.address(map));
        addresses.is_some_and(|(own, first)| (own.wrapping_sub(first) as usize) < 4 * count)
    };
    match *packet {
        Packet::CopyData { source: CopySource::Gds(_), .. } => true,
        Packet::CopyData { source: CopySource::Register(register), .. } => {
            is_among(register, GDS_STRMOUT_DWORDS_WRITTEN_0, crate::share::GEOMETRY_REGISTERS)
        }
        Packet::SetRegisters { first, values } | Packet::WriteRegisters { first, values } => {
            is_among(GE_GS_ORDERED_ID_BASE, first, values.len())
        }
        Packet::SetRegisterPairs(pairs) if pairs.space == Space::UserConfig => {
            pairs.iter().any(|(register, _)| is_among(GE_GS_ORDERED_ID_BASE, register, 1))
        }
        _ => false,
    }
}

/// Patch ids start again at an instance only if its patches start a group. The registers do not
/// show whether the control shader reads its id.
fn check_patch_ids(registers: &RegisterFile, stages: Stages) -> Result<()> {
    let inputs = match stages.is_ngg || stages.has_geometry {
        true => SPI_SHADER_PGM_RSRC2_GS::ES_VGPR_COMP_CNT,
        false => SPI_SHADER_PGM_RSRC1_VS::VGPR_COMP_CNT,
    };
    let breaks = match registers.map() {
        RegisterMap::Gfx9 => IA_MULTI_VGT_PARAM::SWITCH_ON_EOI.moving(),
        RegisterMap::Gfx10 => GE_CNTL::BREAK_WAVE_AT_EOI,
        RegisterMap::Gfx11 | RegisterMap::Gfx12 => GE_CNTL::BREAK_PRIMGRP_AT_EOI,
    };
    let matters = registers.field(inputs) == WITH_PATCH_ID && registers.get(VGT_NUM_INSTANCES) > 1;
    require("patch-ids", registers, breaks, matters.then_some("an instanced draw with patch ids"))
}

/// A hull workgroup cannot take patches from two groups of primitives.
fn check_patch_groups(registers: &RegisterFile, group: u32) -> Result<()> {
    let field = VGT_LS_HS_CONFIG::NUM_PATCHES;
    if !group.is_multiple_of(registers.field(field)) {
        let detail = format_args!("groups of {group} primitives are no multiple of {field}");
        return Err(Fault::rule("primitive-groups", detail));
    }
    Ok(())
}

fn check_gfx9_tessellation(registers: &RegisterFile, stages: Stages) -> Result<()> {
    check_patch_groups(registers, registers.field(IA_MULTI_VGT_PARAM::PRIMGROUP_SIZE) + 1)?;
    let is_distributed = registers.flag(VGT_TF_PARAM::DISTRIBUTION_MODE) && !stages.has_geometry;
    let why = is_distributed.then_some("distributed tessellation");
    require("primitive-groups", registers, IA_MULTI_VGT_PARAM::PARTIAL_VS_WAVE_ON, why)?;

    let depth = VGT_VERTEX_REUSE_BLOCK_CNTL::VTX_REUSE_DEPTH;
    if registers.field(VGT_TF_PARAM::PARTITIONING) == VGT_TESS_PARTITION::PART_FRAC_ODD
        && registers.field(depth) > ODD_SPACING_REUSE_DEPTH
    {
        let detail = format_args!("odd spacing needs {depth} <= {ODD_SPACING_REUSE_DEPTH}");
        return Err(Fault::rule("vertex-reuse", detail));
    }
    Ok(())
}

/// Gfx10.3 can hang on tessellation before a geometry shader: without NGG if it reuses vertices,
/// and with NGG if each invocation has a subgroup of its own.
fn check_gfx10_tessellation(registers: &RegisterFile, stages: Stages) -> Result<()> {
    if stages.is_ngg {
        let field = VGT_GS_INSTANCE_CNT::EN_MAX_VERT_OUT_PER_GS_INSTANCE;
        return match registers.flag(field) {
            true => {
                Err(Fault::rule("split-invocations", format_args!("{field} with tessellation")))
            }
            false => Ok(()),
        };
    }
    check_patch_groups(registers, registers.field(GE_CNTL::PRIM_GRP_SIZE))?;
    let why = stages.has_geometry.then_some("tessellation before a geometry shader, without NGG,");
    require("vertex-reuse", registers, VGT_REUSE_OFF::REUSE_OFF, why)
}
