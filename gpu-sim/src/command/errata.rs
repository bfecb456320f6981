//! Strict mode's rules on the order of packets: faults of the chip that a driver must work around.

use amdgpu::pm4::Packet;
use amdgpu::registers::VGT_EVENT_TYPE::ZPASS_DONE;
use amdgpu::registers::*;

use super::state::State;
use crate::{Fault, Result};

/// Gfx9's graphics ring can hang on a timestamp event that does not directly follow a `ZPASS_DONE`.
pub(super) fn check_packet(state: &mut State, packet: &Packet) -> Result<()> {
    let dumps = matches!(packet, Packet::EventWrite { event: ZPASS_DONE, .. });
    let follows_dump = std::mem::replace(&mut state.just_dumped_counters, dumps);
    if matches!(packet, Packet::ReleaseMem { .. }) && !follows_dump {
        return Err(Fault::rule("timestamp-event", "RELEASE_MEM does not follow a ZPASS_DONE"));
    }
    Ok(())
}

pub(super) fn check_draw(state: &State) -> Result<()> {
    // Vega10 can lose the viewport scissors when it starts a new context.
    if state.context_changed
        && state.registers().flag(PA_SC_MODE_CNTL_0::VPORT_SCISSOR_ENABLE)
        && (0..2).any(|word| !state.is_fresh(PA_SC_VPORT_SCISSOR_0_TL.plus(word)))
    {
        let detail = "a context register has changed, and the scissors are not written again";
        return Err(Fault::rule("scissor-rewrite", detail));
    }
    let guard_band = [0, 1, 2, 3].map(|word| state.is_fresh(PA_CL_GB_VERT_CLIP_ADJ.plus(word)));
    if guard_band.contains(&true) && guard_band.contains(&false) {
        return Err(Fault::rule("guard-band", "only some of the four registers are written"));
    }
    Ok(())
}
