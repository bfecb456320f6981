//! Packets to words.

use super::layout::{opcode::*, *};
use super::{
    CopyDestination, CopySource, DmaSource, DrawIndirect, PADDING, Packet, RegisterPairs,
    ReleaseData, StreamoutOffset,
};
use crate::registers::{
    IA_MULTI_VGT_PARAM, Register, RegisterMap, Space, VGT_INDEX_TYPE, VGT_LS_HS_CONFIG,
    VGT_PRIMITIVE_TYPE,
};

/// A command buffer being written. It panics on a register that its chip lacks.
#[derive(Clone, Debug)]
pub struct CommandStream {
    map: RegisterMap,
    words: Vec<u32>,
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

impl CommandStream {
    pub fn new(map: RegisterMap) -> Self {
        Self { map, words: Vec::new() }
    }

    pub fn map(&self) -> RegisterMap {
        self.map
    }

    /// A register's space, and its offset there in words.
    fn locate(&self, register: Register) -> (Space, u32) {
        let Some(space) = register.space(self.map) else {
            panic!("no packet sets {register} on {:?}", self.map)
        };
        (space, self.dword_address(register) - space.start() / 4)
    }

    #[inline]
    pub fn address_of(&self, register: Register) -> u32 {
        #[cold]
        fn lacks(map: RegisterMap, register: Register) -> ! {
            panic!("{map:?} has no {register}")
        }
        register.address(self.map).unwrap_or_else(|| lacks(self.map, register))
    }

    fn dword_address(&self, register: Register) -> u32 {
        self.address_of(register) / 4
    }

    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    /// Pads to a multiple of `dwords`.
    pub fn align(&mut self, dwords: usize) {
        self.words.resize(self.words.len().next_multiple_of(dwords), PADDING);
    }

    #[inline]
    pub fn set(&mut self, register: Register, value: u32) {
        self.set_many(register, &[value]);
    }

    /// Sets consecutive registers.
    #[inline]
    pub fn set_many(&mut self, first: Register, values: &[u32]) {
        if !values.is_empty() {
            self.set_at(self.address_of(first), values);
        }
    }

    /// The same, from a byte address on. There is at least one value.
    #[inline(always)]
    pub fn set_at(&mut self, address: u32, values: &[u32]) {
        let offset = |space: Space| (address - space.start()) / 4;
        match Space::of(address) {
            Some(Space::Shader) => self.emit(SET_SH_REG, &[&[offset(Space::Shader)], values]),
            Some(Space::Context) if VGT_LS_HS_CONFIG.address(self.map) != Some(address) => {
                self.emit(SET_CONTEXT_REG, &[&[offset(Space::Context)], values]);
            }
            _ => self.set_with_index(address, values),
        }
    }

    fn set_with_index(&mut self, address: u32, values: &[u32]) {
        let (space, offset) = self.locate(Register::at(address));
        // The firmware keeps copies of these, and is told which one this is.
        let copied = [
            (VGT_PRIMITIVE_TYPE, 1),
            (VGT_INDEX_TYPE, 2),
            (IA_MULTI_VGT_PARAM, 4),
            (VGT_LS_HS_CONFIG, 2),
        ];
        let copy = copied.iter().find(|copy| copy.0.address(self.map) == Some(address));
        let index: u32 = copy.map_or(0, |copy| copy.1);
        let opcode = match space {
            Space::Shader => SET_SH_REG,
            Space::Context => SET_CONTEXT_REG,
            Space::UserConfig if index == 0 => SET_UCONFIG_REG,
            Space::UserConfig => SET_UCONFIG_REG_INDEX,
        };
        self.emit(opcode, &[&[offset | set_register::INDEX.of(index)], values]);
    }

    /// A packet that runs only if [`Packet::SetPredication`] lets it.
    pub fn push_predicated(&mut self, packet: Packet) {
        let start = self.words.len();
        self.push(packet);
        self.words[start] |= header::PREDICATED.of(true);
    }

    /// A packet that is marked as meant for compute shaders.
    pub fn push_for_compute(&mut self, packet: Packet) {
        let start = self.words.len();
        self.push(packet);
        self.words[start] |= header::COMPUTE.of(true);
    }

    /// Whole packets of another stream.
    pub fn append(&mut self, words: &[u32]) {
        self.words.extend_from_slice(words);
    }

    pub fn push(&mut self, packet: Packet) {
        self.push_inline(packet);
    }

    /// For a packet whose kind the caller fixes, which then takes a few stores.
    #[inline(always)]
    pub fn push_inline(&mut self, packet: Packet) {
        match packet {
            Packet::Nop => self.words.push(PADDING),
            Packet::ClearState => self.emit(CLEAR_STATE, &[&[0]]),
            Packet::ContextControl => {
                self.emit(CONTEXT_CONTROL, &[&[context_control::UPDATE_ENABLES; 2]]);
            }
            Packet::PfpSyncMe => self.emit(PFP_SYNC_ME, &[&[0]]),
            Packet::SetRegisters { first, values } => self.set_many(first, values),
            Packet::SetRegisterPairs(pairs) => self.pairs(pairs),
            Packet::LoadRegisters { first, count, address } => {
                let (space, offset) = self.locate(first);
                let opcode =
                    if space == Space::Shader { LOAD_SH_REG_INDEX } else { LOAD_CONTEXT_REG_INDEX };
                self.emit(opcode, &[&halves(address), &[offset, count]]);
            }
            Packet::ModifyRegister { register, mask, value } => {
                self.emit(CONTEXT_REG_RMW, &[&[self.locate(register).1, mask, value]]);
            }
            Packet::IndirectBuffer { address, dwords, chain } => {
                use indirect_buffer::*;
                let control = SIZE.of(dwords) | CHAIN.of(chain) | VALID.of(true);
                self.emit(INDIRECT_BUFFER, &[&halves(address), &[control]]);
            }
            Packet::ConditionalExecute { address, dwords } => {
                self.emit(COND_EXEC, &[&halves(address), &[0, dwords]]);
            }
            Packet::SetPredication { address, run_if_set } => {
                use predication::*;
                let operation = OPERATION.of(address.map_or(CLEAR, |_| BOOL64));
                let control = operation | DRAW_VISIBLE.of(run_if_set);
                self.emit(SET_PREDICATION, &[&[control], &halves(address.unwrap_or(0))]);
            }
            Packet::SetBase { address, for_dispatches } => {
                let start = self.words.len();
                self.emit(SET_BASE, &[&[set_base::INDIRECT_ARGUMENTS], &halves(address)]);
                self.words[start] |= header::COMPUTE.of(for_dispatches);
            }
            Packet::DispatchDirect { end, initiator } => {
                self.emit(DISPATCH_DIRECT, &[&end, &[initiator]]);
            }
            Packet::DispatchIndirect { offset, initiator } => {
                self.emit(DISPATCH_INDIRECT, &[&[offset, initiator]]);
            }
            Packet::DispatchIndirectAt { address, initiator } => {
                self.emit(DISPATCH_INDIRECT, &[&halves(address), &[initiator]]);
            }
            Packet::IndexBase { address } => self.emit(INDEX_BASE, &[&halves(address)]),
            Packet::IndexBufferSize { indices } => self.emit(INDEX_BUFFER_SIZE, &[&[indices]]),
            Packet::NumInstances { count } => self.emit(NUM_INSTANCES, &[&[count]]),
            Packet::DrawIndexAuto { count, initiator } => {
                self.emit(DRAW_INDEX_AUTO, &[&[count, initiator]]);
            }
            Packet::DrawIndex2 { address, max_indices, count, initiator } => {
                self.emit(DRAW_INDEX_2, &[&[max_indices], &halves(address), &[count, initiator]]);
            }
            Packet::DrawIndexOffset2 { first_index, max_indices, count, initiator } => {
                self.emit(DRAW_INDEX_OFFSET_2, &[&[max_indices, first_index, count, initiator]]);
            }
            Packet::DrawIndirect(draw) => self.draw_indirect(&draw),
            Packet::WriteData { address, values } => {
                let control = data::DESTINATION.of(data::TO_MEMORY) | data::CONFIRM.of(true);
                self.emit(WRITE_DATA, &[&[control], &halves(address), values]);
            }
            Packet::WriteRegisters { first, values } => {
                let control = data::DESTINATION.of(data::REGISTER);
                self.emit(WRITE_DATA, &[&[control, self.dword_address(first), 0], values]);
            }
            Packet::CopyData { source, destination, wide } => self.copy(source, destination, wide),
            Packet::DmaData { source, destination, bytes, sync } => {
                self.dma(source, destination, bytes, sync);
            }
            Packet::WaitMemory { address, compare, reference, mask } => {
                use wait::*;
                let control = FUNCTION.of(compare as u32) | SPACE.of(MEMORY);
                let condition = [reference, mask, POLL_INTERVAL];
                self.emit(WAIT_REG_MEM, &[&[control], &halves(address), &condition]);
            }
            Packet::WaitRegister { register, compare, reference, mask } => {
                use wait::*;
                let control = FUNCTION.of(compare as u32) | SPACE.of(REGISTER);
                let place = [control, self.dword_address(register), 0];
                self.emit(WAIT_REG_MEM, &[&place, &[reference, mask, POLL_INTERVAL]]);
            }
            Packet::StreamoutUpdate { buffer, store, offset } => {
                self.update_streamout(buffer, store, offset);
            }
            Packet::EventWrite { event, address: None } => {
                self.emit(EVENT_WRITE, &[&[event_word(event)]]);
            }
            Packet::EventWrite { event, address: Some(address) } => {
                self.emit(EVENT_WRITE, &[&[event_word(event)], &halves(address)]);
            }
            Packet::ReleaseMem { event, cache_actions, address, data } => {
                let (control, value) = release_data(data);
                let control = [event_word(event) | cache_actions, control];
                self.emit(RELEASE_MEM, &[&control, &halves(address), &halves(value), &[0]]);
            }
            Packet::EndOfPipe { event, cache_actions, address, data } => {
                let ((control, value), [low, high]) = (release_data(data), halves(address));
                let head =
                    [event_word(event) | cache_actions, low, event::ADDRESS_HI.of(high) | control];
                self.emit(EVENT_WRITE_EOP, &[&head, &halves(value)]);
            }
            Packet::AcquireCaches { control } => {
                use acquire::*;
                self.emit(ACQUIRE_MEM, &[&[0], &EVERYTHING, &[POLL_INTERVAL, control]]);
            }
            Packet::AcquireMem { control } => {
                use acquire::*;
                self.emit(ACQUIRE_MEM, &[&[control], &EVERYTHING, &[POLL_INTERVAL]]);
            }
            Packet::ReleasePws { event, cache_actions } => {
                let word = event_word(event) | cache_actions | event::PWS_ENABLE.of(true);
                self.emit(RELEASE_MEM, &[&[word], &[0; 6]]);
            }
            Packet::AcquirePws { counter, skipped, control } => {
                use pws::*;
                let wait = STAGE.of(STAGE_PFP)
                    | COUNTER.of(counter as u32)
                    | ENABLE2.of(true)
                    | COUNT.of(skipped);
                self.emit(ACQUIRE_MEM, &[&[wait], &EVERYTHING, &[ENABLE, control]]);
            }
            Packet::DumpOcclusionCounters { address } => {
                self.emit(EVENT_WRITE_ZPASS, &[&halves(address)]);
            }
        }
    }

    fn pairs(&mut self, RegisterPairs { space, packed, words }: RegisterPairs) {
        let opcode = match (space, packed) {
            (Space::Shader, false) => SET_SH_REG_PAIRS,
            (Space::Shader, true) => SET_SH_REG_PAIRS_PACKED,
            (Space::Context, false) => SET_CONTEXT_REG_PAIRS,
            (Space::Context, true) => SET_CONTEXT_REG_PAIRS_PACKED,
            (Space::UserConfig, false) => SET_UCONFIG_REG_PAIRS,
            (Space::UserConfig, true) => panic!("no packet has packed pairs of {space:?}"),
        };
        let count = packed.then_some(words.len() as u32 / 3 * 2);
        self.emit(opcode, &[count.as_slice(), words]);
    }

    fn draw_indirect(&mut self, draw: &DrawIndirect) {
        use draw_indirect::*;
        let place =
            |register: Option<Register>| register.map_or(0, |register| self.locate(register).1);
        let (base_vertex, start_instance) = (place(draw.base_vertex), place(draw.start_instance));
        let control = place(draw.draw_index)
            | DRAW_INDEX.of(draw.draw_index.is_some())
            | COUNT_INDIRECT.of(draw.count_address.is_some());
        self.emit(
            if draw.indexed { DRAW_INDEX_INDIRECT_MULTI } else { DRAW_INDIRECT_MULTI },
            &[
                &[draw.offset, base_vertex, start_instance],
                &[control, draw.count],
                &halves(draw.count_address.unwrap_or(0)),
                &[draw.stride, draw.initiator],
            ],
        );
    }

    fn copy(&mut self, source: CopySource, destination: CopyDestination, wide: bool) {
        use data::*;
        let (from, source) = match source {
            CopySource::Memory(address) => (MEMORY, address),
            CopySource::Register(register) => (REGISTER, self.dword_address(register).into()),
            CopySource::Immediate(value) => (FROM_IMMEDIATE, value),
            CopySource::Timestamp => (FROM_TIMESTAMP, 0),
            CopySource::Gds(offset) => (GDS, offset.into()),
        };
        let (to, destination) = match destination {
            CopyDestination::Memory(address) => (TO_MEMORY, address),
            CopyDestination::Register(register) => (REGISTER, self.dword_address(register).into()),
        };
        let control = SOURCE.of(from) | DESTINATION.of(to) | COPY_WIDE.of(wide) | CONFIRM.of(true);
        self.emit(COPY_DATA, &[&[control], &halves(source), &halves(destination)]);
    }

    fn update_streamout(
        &mut self,
        buffer: u32,
        store: Option<u64>,
        offset: Option<StreamoutOffset>,
    ) {
        use streamout::*;
        let (from, source) = match offset {
            None => (UNCHANGED, 0),
            Some(StreamoutOffset::Bytes(bytes)) => (FROM_PACKET, u64::from(bytes / 4)),
            Some(StreamoutOffset::Memory(address)) => (FROM_MEMORY, address),
        };
        let control = BUFFER.of(buffer)
            | IN_BYTES.of(true)
            | SOURCE.of(from)
            | STORE_FILLED_SIZE.of(store.is_some());
        self.emit(
            STRMOUT_BUFFER_UPDATE,
            &[&[control], &halves(store.unwrap_or(0)), &halves(source)],
        );
    }

    fn dma(&mut self, source: DmaSource, destination: Option<u64>, bytes: u32, sync: bool) {
        use dma_data::*;
        let (from, source) = match source {
            DmaSource::Memory(address) => (L2, address),
            DmaSource::Fill(word) => (FROM_DATA, u64::from(word)),
        };
        let to = destination.map_or(TO_NOWHERE, |_| L2);
        let control = SOURCE.of(from) | DESTINATION.of(to) | SYNC.of(sync);
        let command = BYTE_COUNT.of(bytes) | WAIT_FOR_WRITES.of(true);
        let destination = halves(destination.unwrap_or(source));
        self.emit(DMA_DATA, &[&[control], &halves(source), &destination, &[command]]);
    }

    /// Inlined, most packets are a few stores.
    #[inline(always)]
    fn emit(&mut self, opcode: u32, body: &[&[u32]]) {
        use header::*;
        let count = body.iter().map(|part| part.len()).sum::<usize>() - 1;
        assert!(count < COUNT.max() as usize, "a packet is too long");
        let compute = COMPUTE.of(matches!(opcode, DISPATCH_DIRECT | DISPATCH_INDIRECT));
        self.words.reserve(count + 2);
        self.words
            .push(TYPE.of(TYPE_COMMAND) | OPCODE.of(opcode) | COUNT.of(count as u32) | compute);
        for part in body {
            self.words.extend_from_slice(part);
        }
    }
}

/// The bits that say what to write, and the value.
fn release_data(data: ReleaseData) -> (u32, u64) {
    use event::*;
    let (kind, value) = match data {
        ReleaseData::None => (DATA_NONE, 0),
        ReleaseData::Word(value) => (DATA_WORD, u64::from(value)),
        ReleaseData::DoubleWord(value) => (DATA_DOUBLE_WORD, value),
        ReleaseData::Timestamp => (DATA_TIMESTAMP, 0),
    };
    let confirm = if kind == DATA_NONE { 0 } else { INTERRUPT.of(AFTER_WRITE_CONFIRM) };
    (DATA.of(kind) | confirm, value)
}

fn event_word(event: u32) -> u32 {
    event::TYPE.of(event) | event::INDEX.of(event::index(event))
}
