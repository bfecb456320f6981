use super::*;
use crate::registers::*;

fn words(packet: Packet) -> Vec<u32> {
    let mut stream = CommandStream::default();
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
        Packet::SetRegisters { first: CB_COLOR0_INFO.nth(3), values: &[3] },
        Packet::SetRegisters { first: VGT_INDEX_TYPE, values: &[1] },
        Packet::LoadRegisters { first: DB_STENCIL_CLEAR, count: 2, address },
        Packet::ModifyRegister { register: DB_Z_INFO, mask: 3, value: 1 },
        Packet::IndirectBuffer { address, dwords: 64, chain: true },
        Packet::ConditionalExecute { address, dwords: 5 },
        Packet::SetPredication { address: Some(address), run_if_set: true },
        Packet::SetBase { address, for_dispatches: false },
        Packet::SetBase { address, for_dispatches: true },
        Packet::DispatchDirect { end: [1, 2, 3], initiator: 5 },
        Packet::DispatchIndirect { offset: 16, initiator: 1 },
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
            base_vertex: Some(SPI_SHADER_USER_DATA_VS_0.nth(2)),
            start_instance: None,
            draw_index: Some(SPI_SHADER_USER_DATA_VS_0.nth(3)),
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
        Packet::AcquireCaches { control: gfx10::acquire::GL1_INV },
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
fn errors_name_the_packet() {
    assert_eq!(parse(&[0xc000_ee00, 0]), Err(ParseError::Unknown(0xc000_ee00)));
    let error = parse(&[0xc000_3400, 0]).unwrap_err();
    assert!(error.to_string().contains("STRMOUT_BUFFER_UPDATE"), "{error}");
}
