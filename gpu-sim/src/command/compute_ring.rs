//! What a compute ring takes. It has no prefetcher, no context registers and no way to draw.

use amdgpu::pm4::Packet;
use amdgpu::registers::VGT_EVENT_TYPE::*;
use amdgpu::registers::{RegisterMap, Space};

pub(super) fn takes(packet: &Packet, map: RegisterMap) -> bool {
    use Packet::*;
    match *packet {
        SetRegisters { first, .. } | LoadRegisters { first, .. } => {
            first.space(map) != Some(Space::Context)
        }
        SetRegisterPairs(pairs) => pairs.space != Space::Context,
        // A buffer can go on to another, but not call one.
        IndirectBuffer { chain, .. } => chain,
        EventWrite { event, .. } => matches!(event, CS_PARTIAL_FLUSH | SAMPLE_PIPELINESTAT),
        ReleaseMem { event, .. } => matches!(event, BOTTOM_OF_PIPE_TS | CS_DONE),
        Nop
        | ConditionalExecute { .. }
        | DispatchDirect { .. }
        | DispatchIndirectAt { .. }
        | TaskRing { .. }
        | DispatchTasks { .. }
        | DispatchTasksIndirect { .. }
        | WriteData { .. }
        | WriteRegisters { .. }
        | CopyData { .. }
        | DmaData { .. }
        | WaitMemory { .. }
        | WaitRegister { .. }
        | AcquireMem { .. }
        | AcquireCaches { .. } => true,
        _ => false,
    }
}
