use super::*;
use crate::registers::*;

/// A register as a packet names it.
fn by_address(register: Register) -> Register {
    Register::at(register.address(RegisterMap::Gfx9).unwrap())
}

fn words(packet: Packet) -> Vec<u32> {
    let mut stream = CommandStream::new(RegisterMap::Gfx9);
    stream.push(packet);
    stream.words().to_vec()
}

#[test]
fn every_packet_parses_back() {
    let address = 0x1234_5678_9ab0;
    let packets = [
        Packet::Nop,
        Packet::ClearState,
        Packet::ContextControl,
        Packet::PfpSyncMe,
        Packet::SetRegisters { first: COMPUTE_PGM_LO, values: &[1, 2] },
        Packet::SetRegisters { first: by_address(CB_COLOR0_INFO.nth(3)), values: &[3] },
        Packet::SetRegisters { first: VGT_INDEX_TYPE, values: &[1] },
        Packet::LoadRegisters { first: by_address(DB_STENCIL_CLEAR), count: 2, address },
        Packet::ModifyRegister { register: by_address(DB_Z_INFO), mask: 3, value: 1 },
        Packet::IndirectBuffer { address, dwords: 64, chain: true },
        Packet::ConditionalExecute { address, dwords: 5 },
        Packet::SetPredication { address: Some(address), run_if_set: true },
        Packet::SetBase { address, for_dispatches: false },
        Packet::SetBase { address, for_dispatches: true },
        Packet::DispatchDirect { end: [1, 2, 3], initiator: 5 },
        Packet::DispatchIndirect { offset: 16, initiator: 1 },
        Packet::DispatchIndirectAt { address, initiator: 1 },
        Packet::IndexBase { address },
        Packet::IndexBufferSize { indices: 9 },
        Packet::NumInstances { count: 2 },
        Packet::DrawIndexAuto { count: 3, initiator: 2 },
        Packet::DrawIndex2 { address, max_indices: 9, count: 6, initiator: 0 },
        Packet::DrawIndexOffset2 { first_index: 3, max_indices: 9, count: 6, initiator: 0 },
        Packet::DrawIndirect(DrawIndirect {
            indexed: true,
            offset: 4,
            stride: 20,
            count: 7,
            count_address: Some(address),
            base_vertex: Some(by_address(SPI_SHADER_USER_DATA_VS_0.nth(2))),
            start_instance: None,
            draw_index: Some(by_address(SPI_SHADER_USER_DATA_VS_0.nth(3))),
            initiator: 0,
        }),
        Packet::WriteData { address, values: &[7, 8] },
        Packet::CopyData {
            source: CopySource::Timestamp,
            destination: CopyDestination::Memory(address),
            wide: true,
        },
        Packet::CopyData {
            source: CopySource::Memory(address),
            destination: CopyDestination::Register(COMPUTE_USER_DATA_0),
            wide: false,
        },
        Packet::DmaData {
            source: DmaSource::Fill(9),
            destination: Some(address),
            bytes: MAX_DMA_BYTES,
            sync: true,
        },
        Packet::WaitMemory { address, compare: Compare::NotEqual, reference: 1, mask: 3 },
        Packet::WriteRegisters { first: by_address(CP_STRMOUT_CNTL), values: &[0] },
        Packet::WaitRegister {
            register: by_address(CP_STRMOUT_CNTL),
            compare: Compare::Equal,
            reference: 1,
            mask: 1,
        },
        Packet::StreamoutUpdate { buffer: 3, store: Some(address), offset: None },
        Packet::StreamoutUpdate { buffer: 1, store: None, offset: Some(StreamoutOffset::Bytes(8)) },
        Packet::StreamoutUpdate {
            buffer: 0,
            store: None,
            offset: Some(StreamoutOffset::Memory(address)),
        },
        Packet::CopyData {
            source: CopySource::Gds(4),
            destination: CopyDestination::Memory(address),
            wide: false,
        },
        Packet::EventWrite { event: VGT_EVENT_TYPE::ZPASS_DONE, address: Some(address) },
        Packet::ReleaseMem {
            event: VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS,
            cache_actions: release::TCL1_ACTION,
            address,
            data: ReleaseData::DoubleWord(1 << 40),
        },
        Packet::EndOfPipe {
            event: VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS,
            cache_actions: release::TCL1_ACTION,
            address: 0x8765_4321_0000,
            data: ReleaseData::Word(7),
        },
        Packet::AcquireCaches { control: gcr::acquire::GL1_INV },
        Packet::ReleasePws { event: VGT_EVENT_TYPE::PS_DONE, cache_actions: gcr::release::GLK_INV },
        Packet::AcquirePws { counter: PwsCounter::PixelsDone, skipped: 2, control: 1 },
        Packet::DumpOcclusionCounters { address },
        Packet::SetRegisterPairs(RegisterPairs {
            space: Space::Shader,
            packed: false,
            words: &[1, 2],
        }),
        Packet::SetRegisterPairs(RegisterPairs {
            space: Space::Context,
            packed: true,
            words: &[1, 2, 3],
        }),
        Packet::AcquireMem { control: CP_COHER_CNTL::TCL1_ACTION_ENA.mask() },
    ];
    for packet in packets {
        let words = words(packet);
        assert_eq!(parse(&words), Ok(Parsed { packet, predicated: false, dwords: words.len() }));
        assert_eq!(parse(&words[..words.len() - 1]), Err(ParseError::Truncated));
    }
}

#[test]
fn words_are_those_of_the_chip() {
    let flush = Packet::EventWrite { event: VGT_EVENT_TYPE::CS_PARTIAL_FLUSH, address: None };
    assert_eq!(words(flush), [0xc000_4600, 0x407]);
    let topology = Packet::SetRegisters { first: VGT_PRIMITIVE_TYPE, values: &[4] };
    assert_eq!(words(topology), [0xc001_7a00, 0x1000_0242, 4]);
}

#[test]
fn packed_pairs_share_a_word_of_offsets() {
    let parsed = parse(&[0xc003_b900, 2, 0x0005_0002, 7, 8]).unwrap();
    let Packet::SetRegisterPairs(pairs) = parsed.packet else { panic!("{parsed:?}") };
    let expected = [(Register::at(0x28008), 7), (Register::at(0x28014), 8)];
    assert_eq!(Vec::from_iter(pairs.iter()), expected);
}

#[test]
#[should_panic(expected = "Gfx11 has no SPI_SHADER_PGM_LO_VS")]
fn a_register_that_a_chip_lacks_cannot_be_set() {
    CommandStream::new(RegisterMap::Gfx11).set(SPI_SHADER_PGM_LO_VS, 0);
}

#[test]
fn errors_name_the_packet() {
    assert_eq!(parse(&[0xc000_ee00, 0]), Err(ParseError::Unknown(0xc000_ee00)));
    let error = parse(&[0xc000_3400, 0]).unwrap_err();
    assert!(error.to_string().contains("STRMOUT_BUFFER_UPDATE"), "{error}");
}

#[test]
fn the_packets_of_meshes_and_tasks_are_read_back() {
    use crate::registers::{COMPUTE_USER_DATA_0 as FIRST, RegisterMap};
    // A parsed register is known only by its address.
    let register = |index| {
        crate::registers::Register::at(FIRST.nth(index).address(RegisterMap::Gfx11).unwrap())
    };
    let (entry, sizes, index, initiator) = (register(0), Some(register(1)), Some(register(4)), 2);
    let grids = super::Grids {
        address: 64,
        stride: 12,
        count: 3,
        count_address: Some(1 << 40),
        sizes,
        index,
        initiator,
    };
    let bare = super::Grids { count_address: None, sizes: None, index: None, ..grids };
    for packet in [
        Packet::DrawMeshes { grid: [1, 2, 3], initiator },
        Packet::DrawMeshesIndirect { grids, is_grid: true },
        Packet::DrawMeshesIndirect { grids: bare, is_grid: false },
        Packet::TaskRing { address: 1 << 40 },
        Packet::DispatchTasks { grid: [1, 2, 3], entry, initiator },
        Packet::DispatchTasksIndirect { grids, entry },
        Packet::DispatchTasksIndirect { grids: bare, entry },
        Packet::DrawTasks { entry, sizes, is_grid: false, initiator },
        Packet::SetWordPredication { address: 1 << 40, run_if_set: true },
    ] {
        let mut stream = CommandStream::new(RegisterMap::Gfx11);
        stream.push(packet);
        assert_eq!(parse(stream.words()).unwrap().packet, packet);
    }
}
