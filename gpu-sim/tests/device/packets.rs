//! Copies, fences, waits, control flow and dispatches.

use std::time::Duration;

use amdgpu::pm4::*;
use amdgpu::registers::{COMPUTE_DISPATCH_INITIATOR::*, *};
use gpu_sim::{ADDRESS32_HIGH, Buffer, IndirectBuffer, Options, Window};

use crate::{Rig, words};

/// Adds each thread's id to its word, in a row of 100 for each group.
#[rustfmt::skip]
const ADD_IDS: &[u32] = &[
    0x2402_0082, // v_lshlrev_b32_e32 v1, 2, v0
    0x9203_ff02, 0x0000_0190, // s_mul_i32 s3, s2, 0x190
    0x6802_0203, // v_add_u32_e32 v1, s3, v1
    0xdd08_8000, 0x0000_0001, // global_atomic_add v1, v0, s[0:1]
    0xbf81_0000, // s_endpgm
];

/// Copies word 0 to word 16, through the scalar cache.
#[rustfmt::skip]
const COPY: &[u32] = &[
    0xc002_0080, 0x0000_0000, // s_load_dword s2, s[0:1], 0x0
    0xbf8c_c07f, // s_waitcnt lgkmcnt(0)
    0x7e00_0280, // v_mov_b32_e32 v0, 0
    0x7e02_0202, // v_mov_b32_e32 v1, s2
    0xdc70_8040, 0x0000_0100, // global_store_dword v0, v1, s[0:1] offset:64
    0xbf81_0000, // s_endpgm
];

#[rustfmt::skip]
const ENDLESS: &[u32] = &[
    0xbf82_ffff, // s_branch -1
];

const START: u32 = COMPUTE_SHADER_EN.mask();
const ONE_GROUP: Packet = Packet::DispatchDirect { end: [1; 3], initiator: START };

impl Rig {
    fn impatient() -> Self {
        Self::with(Options { hang_timeout: Duration::from_millis(20), ..Options::strict() })
    }

    /// The shader gets the address of `data`, and its group's id.
    fn compute(&mut self, code: &[u32], threads: u32, data: &Buffer) {
        self.program(COMPUTE_PGM_LO, code);
        let inputs = COMPUTE_PGM_RSRC2::USER_SGPR.of(2_u32) | COMPUTE_PGM_RSRC2::TGID_X_EN.of(true);
        self.stream.set(COMPUTE_PGM_RSRC2, inputs);
        self.stream.set_many(COMPUTE_NUM_THREAD_X, &[threads, 1, 1]);
        self.stream.set_many(COMPUTE_USER_DATA_0, &bytemuck::cast::<_, [u32; 2]>(data.address()));
    }

    fn write(&mut self, buffer: &Buffer, word: u64, value: u32) {
        self.stream
            .push(Packet::WriteData { address: buffer.address() + 4 * word, values: &[value] });
    }
}

#[test]
fn buffers_are_in_their_window_and_unmapped_when_dropped() {
    let mut rig = Rig::new();
    let buffer = rig.device.allocate(16, Window::Address32).unwrap();
    assert_eq!(buffer.address() >> 32, ADDRESS32_HIGH.into());
    rig.write(&buffer, 0, 1);
    drop(buffer);
    rig.assert_fault("unmapped address");
    assert!(rig.submit().is_err(), "the device stays lost");
}

#[test]
fn data_is_filled_copied_and_stamped() {
    let mut rig = Rig::new();
    let data = rig.buffer(&[0; 10]);
    let at = |word: u64| data.address() + 4 * word;
    let dma = |source, word, bytes| Packet::DmaData {
        source,
        destination: Some(at(word)),
        bytes,
        sync: true,
    };
    let copy = |source, destination| Packet::CopyData { source, destination, wide: false };
    let release = |word, data| Packet::ReleaseMem {
        event: VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS,
        cache_actions: 0,
        address: at(word),
        data,
    };
    let address = Some(rig.keep(&[0; 64]));
    let dump_counters = Packet::EventWrite { event: VGT_EVENT_TYPE::ZPASS_DONE, address };
    for packet in [
        dma(DmaSource::Fill(0x0403_0201), 0, 8),
        dma(DmaSource::Memory(at(0) + 1), 2, 5),
        copy(CopySource::Memory(at(3)), CopyDestination::Register(COMPUTE_USER_DATA_0)),
        copy(CopySource::Register(COMPUTE_USER_DATA_0), CopyDestination::Memory(at(4))),
        dump_counters,
        release(5, ReleaseData::Word(7)),
        dump_counters,
        release(6, ReleaseData::Timestamp),
    ] {
        rig.stream.push(packet);
    }
    let before = rig.device.timestamp();
    rig.run().unwrap();
    assert_eq!(words(&data), [0x0403_0201, 0x0403_0201, 0x0104_0302, 2, 2, 7]);
    assert!((before..=rig.device.timestamp()).contains(&data.map().load(24).unwrap()));
}

#[test]
fn a_timestamp_event_must_follow_a_dump_of_the_counters() {
    let mut rig = Rig::new();
    let (event, data) = (VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS, ReleaseData::None);
    rig.stream.push(Packet::ReleaseMem { event, cache_actions: 0, address: 0, data });
    rig.assert_fault("`timestamp-event`");
}

#[test]
fn gfx8_needs_two_events_at_the_end_of_the_pipe() {
    let (event, data) = (VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS, ReleaseData::None);
    for (events, rule) in [(1, Some("timestamp-event")), (2, None)] {
        let mut rig = Rig::with(Options { target: amdgpu::Target::GFX803, ..Options::strict() });
        (0..events).for_each(|_| {
            rig.stream.push(Packet::EndOfPipe { event, cache_actions: 0, address: 0, data })
        });
        rig.stream.push(Packet::PfpSyncMe);
        assert_eq!(rig.run().err().and_then(|fault| fault.broken_rule()), rule);
    }
}

#[test]
fn a_wait_proves_only_the_work_before_an_event_that_changes_its_word() {
    for (old, dispatches_late, rule) in
        [(0, false, None), (1, false, Some("missing-wait")), (0, true, Some("missing-wait"))]
    {
        let mut rig = Rig::new();
        let (data, address, counters) =
            (rig.buffer(&[7; 17]), rig.keep(&[old]), rig.keep(&[0; 64]));
        rig.compute(COPY, 1, &data);
        let (event, one) = (VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS, ReleaseData::Word(1));
        for packet in [
            ONE_GROUP,
            Packet::EventWrite { event: VGT_EVENT_TYPE::ZPASS_DONE, address: Some(counters) },
            Packet::ReleaseMem { event, cache_actions: 0, address, data: one },
            if dispatches_late { ONE_GROUP } else { Packet::Nop },
            Packet::WaitMemory { address, compare: Compare::Equal, reference: 1, mask: 1 },
        ] {
            rig.stream.push(packet);
        }
        rig.write(&data, 0, 1);
        assert_eq!(rig.run().err().and_then(|fault| fault.broken_rule()), rule);
    }
}

#[test]
fn a_submission_must_outlast_its_dma() {
    let mut rig = Rig::new();
    let destination = Some(rig.keep(&[0]));
    rig.stream.push(Packet::DmaData {
        source: DmaSource::Fill(1),
        destination,
        bytes: 4,
        sync: false,
    });
    rig.assert_fault("ends before its DMA");
}

#[test]
fn buffers_are_called_chained_and_skipped() {
    let mut rig = Rig::new();
    let data = rig.buffer(&[0; 5]);
    let jump = |rig: &mut Rig, chain| {
        let target = rig.take_stream();
        let (address, dwords) = (rig.keep(target.words()), target.words().len() as u32);
        rig.stream.push(Packet::IndirectBuffer { address, dwords, chain });
    };
    rig.write(&data, 0, 1);
    jump(&mut rig, true);
    rig.write(&data, 1, 1);
    jump(&mut rig, false);
    for word in [0, 1] {
        rig.stream
            .push(Packet::ConditionalExecute { address: data.address() + 4 * word, dwords: 5 });
        rig.write(&data, 2 + word, 1);
    }
    rig.write(&data, 4, 1);
    rig.run().unwrap();
    assert_eq!(words(&data), [1, 0, 1, 0, 1]);
}

#[test]
fn a_wait_on_memory_ends_when_the_host_writes() {
    let mut rig = Rig::new();
    let data = rig.buffer(&[0; 2]);
    let wait = Packet::WaitMemory {
        address: data.address(),
        compare: Compare::Equal,
        reference: 1,
        mask: 3,
    };
    rig.stream.push(wait);
    rig.write(&data, 1, 9);
    let submission = rig.submit().unwrap();
    assert_eq!(rig.device.wait(submission, Duration::from_millis(5)), Ok(false));
    data.map().store(0, 5_u32).unwrap();
    assert_eq!(rig.device.wait(submission, Duration::MAX), Ok(true));
    assert_eq!(words(&data), [5, 9]);
}

#[test]
fn what_never_ends_is_a_hang() {
    let mut rig = Rig::impatient();
    let address = rig.keep(&[0]);
    rig.stream.push(Packet::WaitMemory {
        address,
        compare: Compare::NotEqual,
        reference: 0,
        mask: 1,
    });
    rig.assert_fault("hang: WAIT_REG_MEM");

    let mut rig = Rig::impatient();
    let data = rig.buffer(&[0]);
    rig.compute(ENDLESS, 1, &data);
    rig.stream.push(ONE_GROUP);
    rig.assert_fault("hang: a wave has not ended within timeout=0.02,");

    let mut rig = Rig::impatient();
    let ring = rig.buffer(&[0; 4]);
    rig.stream.push(Packet::IndirectBuffer { address: ring.address(), dwords: 4, chain: true });
    ring.map().write(0, bytemuck::cast_slice(rig.stream.words())).unwrap();
    rig.assert_fault("chained in a loop");
}

#[test]
fn what_is_not_modelled_is_named() {
    let mut rig = Rig::new();
    let address = rig.keep(&[0xc000_ee00, 0]);
    let submission = rig.device.submit(rig.ring, &[IndirectBuffer { address, dwords: 2 }]).unwrap();
    let fault = rig.device.wait(submission, Duration::MAX).unwrap_err();
    assert!(fault.to_string().contains("unknown packet with header 0xc000ee00"), "{fault}");

    let mut rig = Rig::new();
    rig.stream.set(Register::at(0x28ffc), 1);
    rig.assert_fault("register 0x28ffc = 0x1");

    let mut rig = Rig::new();
    rig.stream
        .push(Packet::EventWrite { event: VGT_EVENT_TYPE::THREAD_TRACE_START, address: None });
    rig.assert_fault("THREAD_TRACE_START");

    let mut rig = Rig::new();
    rig.stream.set(COMPUTE_PGM_RSRC2, COMPUTE_PGM_RSRC2::TRAP_PRESENT.mask(rig.stream.map()));
    rig.stream.push(ONE_GROUP);
    rig.assert_fault("COMPUTE_PGM_RSRC2.TRAP_PRESENT = 1");
}

#[test]
fn a_workgroup_must_fit_a_compute_unit() {
    let mut rig = Rig::new();
    let data = rig.buffer(&[0]);
    rig.compute(ADD_IDS, 1024, &data);
    rig.stream.set(COMPUTE_PGM_RSRC1, COMPUTE_PGM_RSRC1::VGPRS.of(16_u32));
    rig.stream.push(ONE_GROUP);
    rig.assert_fault("1024 threads with 68 VGPRs");
}

#[test]
fn dispatches_start_late_end_early_and_read_their_size() {
    let mut rig = Rig::new();
    let data = rig.buffer(&[0; 400]);
    let partial = COMPUTE_NUM_THREAD_X::NUM_THREAD_PARTIAL;
    rig.compute(ADD_IDS, 100, &data);
    let sizes = [100 | partial.of(70_u32), 1 | partial.of(1_u32), 1 | partial.of(1_u32)];
    rig.stream.set_many(COMPUTE_NUM_THREAD_X, &sizes);
    rig.stream.set(COMPUTE_START_X, 1);
    rig.stream
        .push(Packet::DispatchDirect { end: [3, 1, 1], initiator: START | PARTIAL_TG_EN.of(true) });
    let address = rig.keep(&[0, 2, 3, 1]);
    rig.stream.push(Packet::SetBase { address, for_dispatches: true });
    rig.stream.push(Packet::SetBase { address: 0, for_dispatches: false });
    rig.stream.push(Packet::DispatchIndirect {
        offset: 4,
        initiator: START | FORCE_START_AT_000.of(true),
    });
    rig.run().unwrap();

    let runs = |word| match word {
        0..100 => 3,
        100..200 => 4,
        200..270 => 1,
        _ => 0,
    };
    assert_eq!(words::<400>(&data), std::array::from_fn(|word| word as u32 % 100 * runs(word)));
}

#[test]
fn strict_mode_reads_stale_data_until_the_cache_is_invalidated() {
    let mut rig = Rig::with(Options { threads: 1.try_into().unwrap(), ..Options::strict() });
    let data = rig.buffer(&[0; 17]);
    for (control, expected) in [(0, 1), (CP_COHER_CNTL::SH_KCACHE_ACTION_ENA.mask(), 2)] {
        rig.compute(COPY, 1, &data);
        for value in [1, 2] {
            rig.write(&data, 0, value);
            rig.stream.push(Packet::AcquireMem { control });
            rig.stream.push(Packet::DispatchDirect { end: [16, 1, 1], initiator: START });
            rig.run().unwrap();
        }
        assert_eq!(data.map().load(64), Ok(expected));
    }
}
