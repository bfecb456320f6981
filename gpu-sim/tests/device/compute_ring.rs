//! The compute ring's packets.

use amdgpu::pm4::{Packet, ReleaseData, Ring};
use amdgpu::registers::DB_STENCIL_CLEAR;
use amdgpu::registers::VGT_EVENT_TYPE::{BOTTOM_OF_PIPE_TS, PS_PARTIAL_FLUSH};

use crate::{Rig, words};

fn compute_rig() -> Rig {
    Rig { ring: Ring::Compute, ..Rig::new() }
}

#[test]
fn an_event_needs_no_dump_of_occlusion_counters() {
    let mut rig = compute_rig();
    let word = rig.buffer(&[0]);
    let (address, data) = (word.address(), ReleaseData::Word(7));
    rig.stream.push(Packet::ReleaseMem {
        event: BOTTOM_OF_PIPE_TS,
        cache_actions: 0,
        address,
        data,
    });
    rig.run().unwrap();
    assert_eq!(words(&word), [7]);
}

#[test]
fn each_ring_refuses_the_packets_of_the_other() {
    let address = 1 << 32;
    for packet in [
        Packet::PfpSyncMe,
        Packet::SetRegisters { first: DB_STENCIL_CLEAR, values: &[1] },
        Packet::IndirectBuffer { address, dwords: 8, chain: false },
        Packet::SetPredication { address: None, run_if_set: false },
        Packet::DispatchIndirect { offset: 0, initiator: 1 },
        Packet::EventWrite { event: PS_PARTIAL_FLUSH, address: None },
    ] {
        let mut rig = compute_rig();
        rig.stream.push(packet);
        rig.assert_fault("the compute ring");
    }

    let mut rig = Rig::new();
    rig.stream.push(Packet::DispatchIndirectAt { address, initiator: 1 });
    rig.assert_fault("DispatchIndirectAt");
}
