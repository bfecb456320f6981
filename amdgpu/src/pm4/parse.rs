//! Words to packets.

use super::layout::{opcode::*, *};
use super::{
    Compare, CopyDestination, CopySource, DmaSource, DrawIndirect, PADDING, Packet, PwsCounter,
    RegisterPairs, ReleaseData, StreamoutOffset,
};
use crate::registers::{Register, Space};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("a packet runs past the end of its buffer")]
    Truncated,
    #[error("unknown packet with header {0:#010x}")]
    Unknown(u32),
    #[error("packet {name} with the words {body:x?} is not modelled")]
    Unsupported { name: &'static str, body: Vec<u32> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parsed<'a> {
    pub packet: Packet<'a>,
    /// [`Packet::SetPredication`] decides whether it runs.
    pub predicated: bool,
    /// Its length, with the header.
    pub dwords: usize,
}

/// Reads the packet that `words` starts with.
pub fn parse(words: &[u32]) -> Result<Parsed<'_>, ParseError> {
    let (&first, rest) = words.split_first().ok_or(ParseError::Truncated)?;
    if first == PADDING || header::TYPE.get(first) == header::TYPE_FILLER {
        return Ok(Parsed { packet: Packet::Nop, predicated: false, dwords: 1 });
    }
    let opcode = header::OPCODE.get(first);
    let name = opcode::name(opcode)
        .filter(|_| header::TYPE.get(first) == header::TYPE_COMMAND)
        .ok_or(ParseError::Unknown(first))?;
    let body = rest.get(..=header::COUNT.get(first) as usize).ok_or(ParseError::Truncated)?;
    let packet = parse_body(first, body)
        .ok_or_else(|| ParseError::Unsupported { name, body: body[..body.len().min(9)].into() })?;
    Ok(Parsed { packet, predicated: header::PREDICATED.is_set(first), dwords: body.len() + 1 })
}

pub(super) fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub(super) fn register_in(space: Space, word: u32) -> Register {
    Register::at(space.start()).plus(set_register::OFFSET.get(word))
}

/// A register that a packet names by its address in words.
fn absolute_register(dword: u64) -> Option<Register> {
    Some(Register::at(u32::from(u16::try_from(dword).ok()?) * 4))
}

fn parse_body(first: u32, body: &[u32]) -> Option<Packet<'_>> {
    let opcode = header::OPCODE.get(first);
    let set =
        |space| Packet::SetRegisters { first: register_in(space, body[0]), values: &body[1..] };
    Some(match (opcode, body) {
        (NOP, _) => Packet::Nop,
        (CLEAR_STATE, [0]) => Packet::ClearState,
        (CONTEXT_CONTROL, [context_control::UPDATE_ENABLES, context_control::UPDATE_ENABLES]) => {
            Packet::ContextControl
        }
        (PFP_SYNC_ME, [_]) => Packet::PfpSyncMe,
        (SET_SH_REG | SET_SH_REG_INDEX, _) => set(Space::Shader),
        (SET_CONTEXT_REG, _) => set(Space::Context),
        (SET_UCONFIG_REG | SET_UCONFIG_REG_INDEX, _) => set(Space::UserConfig),
        (SET_SH_REG_PAIRS, _) => pairs(Space::Shader, body)?,
        (SET_CONTEXT_REG_PAIRS, _) => pairs(Space::Context, body)?,
        (SET_UCONFIG_REG_PAIRS, _) => pairs(Space::UserConfig, body)?,
        (SET_SH_REG_PAIRS_PACKED | SET_SH_REG_PAIRS_PACKED_N, _) => {
            packed_pairs(Space::Shader, body)?
        }
        (SET_CONTEXT_REG_PAIRS_PACKED, _) => packed_pairs(Space::Context, body)?,
        (LOAD_SH_REG_INDEX | LOAD_CONTEXT_REG_INDEX, &[low, high, offset, count])
            if low % 4 == 0 && offset <= set_register::OFFSET.max() =>
        {
            let space = if opcode == LOAD_SH_REG_INDEX { Space::Shader } else { Space::Context };
            let first = register_in(space, offset);
            Packet::LoadRegisters { first, count, address: join(low, high) }
        }
        (CONTEXT_REG_RMW, &[offset, mask, value]) => {
            Packet::ModifyRegister { register: register_in(Space::Context, offset), mask, value }
        }
        (INDIRECT_BUFFER, &[low, high, control]) => Packet::IndirectBuffer {
            address: join(low, high),
            dwords: indirect_buffer::SIZE.get(control),
            chain: indirect_buffer::CHAIN.is_set(control),
        },
        (COND_EXEC, &[low, high, _, dwords]) => {
            Packet::ConditionalExecute { address: join(low, high), dwords }
        }
        (SET_PREDICATION, &[control, low, high])
            if predication::OPERATION.get(control) == predication::BOOL32 =>
        {
            Packet::SetWordPredication {
                address: join(low, high),
                run_if_set: predication::DRAW_VISIBLE.is_set(control),
            }
        }
        (SET_PREDICATION, &[control, low, high]) => Packet::SetPredication {
            address: match predication::OPERATION.get(control) {
                predication::CLEAR => None,
                predication::BOOL64 => Some(join(low, high)),
                _ => return None,
            },
            run_if_set: predication::DRAW_VISIBLE.is_set(control),
        },
        (SET_BASE, &[set_base::INDIRECT_ARGUMENTS, low, high]) => Packet::SetBase {
            address: join(low, high),
            for_dispatches: header::COMPUTE.is_set(first),
        },
        (DISPATCH_DIRECT, &[x, y, z, initiator]) => {
            Packet::DispatchDirect { end: [x, y, z], initiator }
        }
        (DISPATCH_INDIRECT, &[offset, initiator]) => Packet::DispatchIndirect { offset, initiator },
        (DISPATCH_INDIRECT, &[low, high, initiator]) => {
            Packet::DispatchIndirectAt { address: join(low, high), initiator }
        }
        (INDEX_BASE, &[low, high]) => Packet::IndexBase { address: join(low, high) },
        (INDEX_BUFFER_SIZE, &[indices]) => Packet::IndexBufferSize { indices },
        (NUM_INSTANCES, &[count]) => Packet::NumInstances { count },
        (DRAW_INDEX_AUTO, &[count, initiator]) => Packet::DrawIndexAuto { count, initiator },
        (DRAW_INDEX_2, &[max_indices, low, high, count, initiator]) => {
            Packet::DrawIndex2 { address: join(low, high), max_indices, count, initiator }
        }
        (DRAW_INDEX_OFFSET_2, &[max_indices, first_index, count, initiator]) => {
            Packet::DrawIndexOffset2 { first_index, max_indices, count, initiator }
        }
        (DRAW_INDIRECT | DRAW_INDEX_INDIRECT, &[offset, vertex, instance, initiator]) => {
            let as_multi = [offset, vertex, instance, 0, 1, 0, 0, 0, initiator];
            indirect_draw(opcode == DRAW_INDEX_INDIRECT, as_multi)
        }
        (DRAW_INDIRECT_MULTI | DRAW_INDEX_INDIRECT_MULTI, _) => {
            indirect_draw(opcode == DRAW_INDEX_INDIRECT_MULTI, body.try_into().ok()?)
        }
        (WRITE_DATA, &[control, low, high, ref values @ ..]) => {
            write_data(control, join(low, high), values)?
        }
        (COPY_DATA, &[control, from_low, from_high, to_low, to_high]) => {
            copy_data(control, join(from_low, from_high), join(to_low, to_high))?
        }
        (DMA_DATA, &[control, from_low, from_high, to_low, to_high, command]) => {
            dma(control, join(from_low, from_high), join(to_low, to_high), command)?
        }
        (WAIT_REG_MEM, &[control, low, high, reference, mask, _]) => {
            let compare = *Compare::ALL.get(wait::FUNCTION.get(control) as usize)?;
            let address = join(low, high);
            match wait::SPACE.get(control) {
                wait::MEMORY => Packet::WaitMemory { address, compare, reference, mask },
                wait::REGISTER => {
                    let register = absolute_register(address)?;
                    Packet::WaitRegister { register, compare, reference, mask }
                }
                _ => return None,
            }
        }
        (STRMOUT_BUFFER_UPDATE, &[control, to_low, to_high, from_low, from_high]) => {
            streamout_update(control, join(to_low, to_high), join(from_low, from_high))?
        }
        (EVENT_WRITE, &[word]) => {
            Packet::EventWrite { event: event::TYPE.get(word), address: None }
        }
        (EVENT_WRITE, &[word, low, high]) => {
            Packet::EventWrite { event: event::TYPE.get(word), address: Some(join(low, high)) }
        }
        (EVENT_WRITE_ZPASS, &[low, high]) => {
            Packet::DumpOcclusionCounters { address: join(low, high) }
        }
        (RELEASE_MEM, &[word, 0, _, _, _, _, _]) if event::PWS_ENABLE.is_set(word) => {
            let cache_actions = word & event::CACHE_ACTIONS;
            Packet::ReleasePws { event: event::TYPE.get(word), cache_actions }
        }
        (RELEASE_MEM, &[word, control, low, high, value_low, value_high, _])
            if !event::PWS_ENABLE.is_set(word) =>
        {
            Packet::ReleaseMem {
                event: event::TYPE.get(word),
                cache_actions: word & event::CACHE_ACTIONS,
                address: join(low, high),
                data: release_data(control, value_low, value_high)?,
            }
        }
        (EVENT_WRITE_EOP, &[word, low, control, value_low, value_high]) => Packet::EndOfPipe {
            event: event::TYPE.get(word),
            cache_actions: word & event::CACHE_ACTIONS,
            address: join(low, event::ADDRESS_HI.get(control)),
            data: release_data(control, value_low, value_high)?,
        },
        (SURFACE_SYNC, &[control, u32::MAX, 0, _]) => Packet::AcquireMem { control },
        // A wait further down the pipe lets earlier stages run on, which is not modelled.
        (ACQUIRE_MEM, &[word, u32::MAX, _, 0, 0, pws::ENABLE, control])
            if pws::ENABLE2.is_set(word)
                && matches!(pws::STAGE.get(word), pws::STAGE_PFP | pws::STAGE_ME) =>
        {
            let counter = *PwsCounter::ALL.get(pws::COUNTER.get(word) as usize)?;
            Packet::AcquirePws { counter, skipped: pws::COUNT.get(word), control }
        }
        (ACQUIRE_MEM, &[0 | acquire::ON_ME, u32::MAX, _, 0, 0, ..pws::ENABLE, control]) => {
            Packet::AcquireCaches { control }
        }
        (ACQUIRE_MEM, &[control, u32::MAX, _, 0, 0, _]) => Packet::AcquireMem { control },
        _ => super::mesh::parse(opcode, body)?,
    })
}

fn pairs(space: Space, words: &[u32]) -> Option<Packet<'_>> {
    let pairs = RegisterPairs { space, packed: false, words };
    words.len().is_multiple_of(2).then_some(Packet::SetRegisterPairs(pairs))
}

fn packed_pairs(space: Space, body: &[u32]) -> Option<Packet<'_>> {
    let (&count, words) = body.split_first()?;
    let pairs = RegisterPairs { space, packed: true, words };
    let is_whole = words.len().is_multiple_of(3) && words.len() / 3 * 2 == count as usize;
    is_whole.then_some(Packet::SetRegisterPairs(pairs))
}

fn release_data(control: u32, low: u32, high: u32) -> Option<ReleaseData> {
    Some(match event::DATA.get(control) {
        event::DATA_NONE => ReleaseData::None,
        event::DATA_WORD => ReleaseData::Word(low),
        event::DATA_DOUBLE_WORD => ReleaseData::DoubleWord(join(low, high)),
        event::DATA_TIMESTAMP => ReleaseData::Timestamp,
        _ => return None,
    })
}

fn indirect_draw(indexed: bool, body: [u32; 9]) -> Packet<'static> {
    use draw_indirect::*;
    let [offset, vertex, instance, control, count, low, high, stride, initiator] = body;
    let user_data = |word| REGISTER.is_set(word).then(|| register_in(Space::Shader, word));
    Packet::DrawIndirect(DrawIndirect {
        indexed,
        offset,
        stride,
        count,
        count_address: COUNT_INDIRECT.is_set(control).then(|| join(low, high)),
        base_vertex: user_data(vertex),
        start_instance: user_data(instance),
        draw_index: user_data(control).filter(|_| DRAW_INDEX.is_set(control)),
        initiator,
    })
}

fn write_data(control: u32, address: u64, values: &[u32]) -> Option<Packet<'_>> {
    use data::*;
    match DESTINATION.get(control) {
        _ if WRITE_ONE_ADDRESS.is_set(control) => None,
        REGISTER => Some(Packet::WriteRegisters { first: absolute_register(address)?, values }),
        MEMORY | L2 | TO_MEMORY => Some(Packet::WriteData { address, values }),
        _ => None,
    }
}

fn copy_data(control: u32, source: u64, destination: u64) -> Option<Packet<'static>> {
    use data::*;
    Some(Packet::CopyData {
        source: match SOURCE.get(control) {
            REGISTER => CopySource::Register(absolute_register(source)?),
            MEMORY | L2 => CopySource::Memory(source),
            FROM_IMMEDIATE => CopySource::Immediate(source),
            FROM_TIMESTAMP => CopySource::Timestamp,
            GDS => CopySource::Gds(source.try_into().ok()?),
            _ => return None,
        },
        destination: match DESTINATION.get(control) {
            REGISTER => CopyDestination::Register(absolute_register(destination)?),
            MEMORY | L2 | TO_MEMORY => CopyDestination::Memory(destination),
            _ => return None,
        },
        wide: COPY_WIDE.is_set(control),
    })
}

fn streamout_update(control: u32, destination: u64, source: u64) -> Option<Packet<'static>> {
    use streamout::*;
    let offset = match SOURCE.get(control) {
        FROM_PACKET => Some(StreamoutOffset::Bytes(u32::try_from(source).ok()?.checked_mul(4)?)),
        FROM_MEMORY => Some(StreamoutOffset::Memory(source)),
        UNCHANGED => None,
        _ => return None,
    };
    let store = STORE_FILLED_SIZE.is_set(control).then_some(destination);
    let packet = Packet::StreamoutUpdate { buffer: BUFFER.get(control), store, offset };
    IN_BYTES.is_set(control).then_some(packet)
}

fn dma(control: u32, source: u64, destination: u64, command: u32) -> Option<Packet<'static>> {
    use dma_data::*;
    if ADDRESS_MODES.is_set(command) {
        return None;
    }
    Some(Packet::DmaData {
        source: match SOURCE.get(control) {
            MEMORY | L2 => DmaSource::Memory(source),
            FROM_DATA => DmaSource::Fill(source as u32),
            _ => return None,
        },
        destination: match DESTINATION.get(control) {
            MEMORY | L2 => Some(destination),
            TO_NOWHERE => None,
            _ => return None,
        },
        bytes: BYTE_COUNT.get(command),
        sync: SYNC.is_set(control),
    })
}
