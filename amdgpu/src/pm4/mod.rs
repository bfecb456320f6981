//! PM4, the packets that the command processor reads: as values, with a builder and a parser.

mod build;
mod layout;
mod mesh;
mod parse;
#[cfg(test)]
mod tests;

pub use build::CommandStream;
pub use mesh::Grids;
pub use parse::{ParseError, Parsed, parse};

use crate::registers::{Register, Space};

/// A one-word packet that does nothing, for padding.
pub const PADDING: u32 = 0xffff_1000;
/// The most that the count of a [`Packet::DmaData`] holds. A chip may take less of it.
pub(crate) const MAX_DMA_BYTES: u32 = layout::dma_data::BYTE_COUNT.max();
/// The most words in one [`Packet::IndirectBuffer`].
pub const MAX_BUFFER_DWORDS: u32 = layout::indirect_buffer::SIZE.max();

/// Where packets are submitted. A compute ring takes only those that dispatches and copies need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ring {
    #[default]
    Graphics,
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packet<'a> {
    Nop,
    /// Resets the context registers.
    ClearState,
    /// Turns the loading and shadowing of registers off.
    ContextControl,
    /// Holds the prefetcher until the packets before it have run.
    PfpSyncMe,
    /// Sets consecutive registers.
    SetRegisters {
        first: Register,
        values: &'a [u32],
    },
    /// From gfx11: sets registers of one space, in any order.
    SetRegisterPairs(RegisterPairs<'a>),
    /// Sets consecutive shader or context registers from memory.
    LoadRegisters {
        first: Register,
        count: u32,
        address: u64,
    },
    /// Changes the bits of a context register that `mask` has.
    ModifyRegister {
        register: Register,
        mask: u32,
        value: u32,
    },
    /// Runs another buffer, and returns unless `chain` is set.
    IndirectBuffer {
        address: u64,
        dwords: u32,
        chain: bool,
    },
    /// Skips `dwords` words if the word at `address` is zero.
    ConditionalExecute {
        address: u64,
        dwords: u32,
    },
    /// Decides whether packets marked as predicated run: if the 64 bits at the address being
    /// other than zero equals `run_if_set`. With no address, they all do.
    SetPredication {
        address: Option<u64>,
        run_if_set: bool,
    },

    /// From gfx10.3, the same for 32 bits.
    SetWordPredication {
        address: u64,
        run_if_set: bool,
    },
    /// The address that indirect draws add their offsets to. Dispatches have their own.
    SetBase {
        address: u64,
        for_dispatches: bool,
    },
    /// `initiator` is a `COMPUTE_DISPATCH_INITIATOR`. `end` is one past the last group's id.
    DispatchDirect {
        end: [u32; 3],
        initiator: u32,
    },
    DispatchIndirect {
        offset: u32,
        initiator: u32,
    },

    /// The compute ring's form of that, which has no base.
    DispatchIndirectAt {
        address: u64,
        initiator: u32,
    },
    IndexBase {
        address: u64,
    },
    /// The number of indices at the index base. Those past it read as zero.
    IndexBufferSize {
        indices: u32,
    },
    NumInstances {
        count: u32,
    },
    /// `initiator` is a `VGT_DRAW_INITIATOR`, here and below.
    DrawIndexAuto {
        count: u32,
        initiator: u32,
    },
    /// Indices past `max_indices` read as zero.
    DrawIndex2 {
        address: u64,
        max_indices: u32,
        count: u32,
        initiator: u32,
    },
    DrawIndexOffset2 {
        first_index: u32,
        max_indices: u32,
        count: u32,
        initiator: u32,
    },
    DrawIndirect(DrawIndirect),
    /// From gfx11. Gfx10.3 draws a point for each mesh workgroup.
    DrawMeshes {
        grid: [u32; 3],
        initiator: u32,
    },
    /// `is_grid` says which way they are launched, on a chip that has two.
    DrawMeshesIndirect {
        grids: Grids,
        is_grid: bool,
    },
    /// Names the [control buffer](crate::mesh::control) of task shaders, to either ring.
    TaskRing {
        address: u64,
    },
    /// On a compute ring. `entry` takes the number of the first workgroup's entry in the task ring.
    DispatchTasks {
        grid: [u32; 3],
        entry: Register,
        initiator: u32,
    },
    DispatchTasksIndirect {
        grids: Grids,
        entry: Register,
    },
    /// The graphics ring's side of one of those two: it draws what each entry asks for.
    DrawTasks {
        entry: Register,
        sizes: Option<Register>,
        is_grid: bool,
        initiator: u32,
    },

    WriteData {
        address: u64,
        values: &'a [u32],
    },
    /// Sets consecutive registers with `WRITE_DATA`, which the firmware does not filter. It is for
    /// those that the chip changes too.
    WriteRegisters {
        first: Register,
        values: &'a [u32],
    },
    /// Copies 32 bits, or 64 if `wide`.
    CopyData {
        source: CopySource,
        destination: CopyDestination,
        wide: bool,
    },
    /// With no destination, this prefetches. With `sync`, later packets wait for it.
    DmaData {
        source: DmaSource,
        destination: Option<u64>,
        bytes: u32,
        sync: bool,
    },
    /// Waits until the word at `address`, masked, compares to `reference`.
    WaitMemory {
        address: u64,
        compare: Compare,
        reference: u32,
        mask: u32,
    },
    /// The same for a register.
    WaitRegister {
        register: Register,
        compare: Compare,
        reference: u32,
        mask: u32,
    },
    /// Before gfx11: writes how many bytes a stream output buffer holds to `store`, and then sets
    /// the place at which it goes on.
    StreamoutUpdate {
        buffer: u32,
        store: Option<u64>,
        offset: Option<StreamoutOffset>,
    },
    /// `event` is a `VGT_EVENT_TYPE`. Those that write counters take an address: see [`statistics`].
    EventWrite {
        event: u32,
        address: Option<u64>,
    },
    /// When all earlier work is done, acts on caches (see [`release`]) and writes `data`.
    ReleaseMem {
        event: u32,
        cache_actions: u32,
        address: u64,
        data: ReleaseData,
    },
    /// What gfx8 has for [`Packet::ReleaseMem`]: `EVENT_WRITE_EOP`.
    EndOfPipe {
        event: u32,
        cache_actions: u32,
        address: u64,
        data: ReleaseData,
    },
    /// Acts on caches, for all addresses, before gfx10. `control` is a `CP_COHER_CNTL`.
    AcquireMem {
        control: u32,
    },
    /// The longer form of that, from gfx10. See [`gcr::acquire`].
    AcquireCaches {
        control: u32,
    },
    /// From gfx11: a [`Packet::ReleaseMem`] that advances the event's counter, and writes nothing.
    ReleasePws {
        event: u32,
        cache_actions: u32,
    },
    /// Waits for the counter's events, all but the latest `skipped`, and then does as
    /// [`Packet::AcquireCaches`].
    AcquirePws {
        counter: PwsCounter,
        skipped: u32,
        control: u32,
    },
    /// From gfx11, in place of the event `ZPASS_DONE`: writes each back end's occlusion counter.
    DumpOcclusionCounters {
        address: u64,
    },
}

/// The body of one of the `SET_*_REG_PAIRS` packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterPairs<'a> {
    pub space: Space,
    /// Two offsets share a word, and their values follow it. Otherwise each offset has its own.
    pub packed: bool,
    pub words: &'a [u32],
}

impl RegisterPairs<'_> {
    pub fn iter(self) -> impl Iterator<Item = (Register, u32)> {
        let groups = self.words.chunks_exact(if self.packed { 3 } else { 2 });
        groups.flat_map(move |group| {
            let register = move |shift: u32| parse::register_in(self.space, group[0] >> shift);
            [0, 16].map(register).into_iter().zip(group[1..].iter().copied())
        })
    }
}

/// The counters of pixel wait sync (PWS), in the order of their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PwsCounter {
    Timestamps,
    PixelsDone,
    ComputeDone,
}

impl PwsCounter {
    const ALL: [Self; 3] = [Self::Timestamps, Self::PixelsDone, Self::ComputeDone];

    pub fn of_event(event: u32) -> Self {
        use crate::registers::VGT_EVENT_TYPE::{CS_DONE, PS_DONE};
        match event {
            PS_DONE => Self::PixelsDone,
            CS_DONE => Self::ComputeDone,
            _ => Self::Timestamps,
        }
    }
}

/// What the event `PIXEL_PIPE_STAT_CONTROL` has in place of an address, so that each of these back
/// ends dumps its occlusion counter 16 bytes after the one before.
pub const fn occlusion_layout(render_backends: u32) -> u64 {
    let (stride_of_16_bytes, backends) = (2 << 9, (1 << render_backends) - 1);
    stride_of_16_bytes | backends << 11
}

/// Draws whose arguments are in memory, laid out as Vulkan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawIndirect {
    pub indexed: bool,
    /// From the address of [`Packet::SetBase`].
    pub offset: u32,
    pub stride: u32,
    pub count: u32,
    /// Holds a count, which `count` then limits.
    pub count_address: Option<u64>,
    /// User data registers that take each draw's first vertex, first instance and index.
    pub base_vertex: Option<Register>,
    pub start_instance: Option<Register>,
    pub draw_index: Option<Register>,
    pub initiator: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopySource {
    Memory(u64),
    Register(Register),
    Immediate(u64),
    Timestamp,
    /// A byte offset in the global data share, before gfx12.
    Gds(u16),
}

/// Where stream output goes on, in bytes from the buffer's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamoutOffset {
    /// A multiple of four: the packet counts dwords.
    Bytes(u32),
    /// The address of a word that holds it.
    Memory(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyDestination {
    Memory(u64),
    Register(Register),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DmaSource {
    Memory(u64),
    /// A word to repeat.
    Fill(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseData {
    None,
    Word(u32),
    DoubleWord(u64),
    Timestamp,
}

/// In the order of their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Always,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

impl Compare {
    const ALL: [Self; 7] = [
        Self::Always,
        Self::Less,
        Self::LessOrEqual,
        Self::Equal,
        Self::NotEqual,
        Self::GreaterOrEqual,
        Self::Greater,
    ];

    pub fn holds(self, value: u32, reference: u32) -> bool {
        match self {
            Self::Always => true,
            Self::Less => value < reference,
            Self::LessOrEqual => value <= reference,
            Self::Equal => value == reference,
            Self::NotEqual => value != reference,
            Self::GreaterOrEqual => value >= reference,
            Self::Greater => value > reference,
        }
    }
}

/// What the events that sample statistics write: counters of 64 bits.
pub mod statistics {
    use crate::registers::RegisterMap;
    use crate::registers::VGT_EVENT_TYPE::*;

    /// The counters of `SAMPLE_PIPELINESTAT`, in the order in which it writes them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Counter {
        PixelInvocations,
        ClipperPrimitives,
        ClipperInvocations,
        VertexInvocations,
        GeometryInvocations,
        GeometryPrimitives,
        InputPrimitives,
        InputVertices,
        HullPatches,
        DomainInvocations,
        ComputeInvocations,
    }

    /// How many counters that event writes. From gfx11, three for meshes and tasks follow those.
    pub const fn counters(map: RegisterMap) -> usize {
        match map {
            RegisterMap::Gfx9 | RegisterMap::Gfx10 => 11,
            RegisterMap::Gfx11 | RegisterMap::Gfx12 => 14,
        }
    }

    /// Before gfx11, each stream's event. It writes the primitives that needed room, and then those
    /// that were written, each with [`WRITTEN`].
    pub const STREAM_EVENTS: [u32; 4] = [
        SAMPLE_STREAMOUTSTATS,
        SAMPLE_STREAMOUTSTATS1,
        SAMPLE_STREAMOUTSTATS2,
        SAMPLE_STREAMOUTSTATS3,
    ];

    /// Set in each counter of a stream, or of occlusion, that the chip has written.
    pub const WRITTEN: u64 = 1 << 63;
}

/// The cache actions of [`Packet::ReleaseMem`] before gfx10.
pub mod release {
    /// Writes L2 back.
    pub const TC_WB_ACTION: u32 = 1 << 15;
    /// Invalidates the vector L1 caches.
    pub const TCL1_ACTION: u32 = 1 << 16;
    /// Invalidates L2, and with [`TC_WB_ACTION`] the vector L1 caches too.
    pub const TC_ACTION: u32 = 1 << 17;
}

/// The cache actions from gfx10: the global cache request.
pub mod gcr {
    /// `GCR_CNTL`, for [`Packet::AcquireCaches`](crate::pm4::Packet::AcquireCaches).
    pub mod acquire {
        /// Instructions.
        pub const GLI_INV: u32 = 1 << 0;
        /// Scalar data.
        pub const GLK_INV: u32 = 1 << 7;
        /// The compute units' vector caches.
        pub const GLV_INV: u32 = 1 << 8;
        /// The cache between those three and L2.
        pub const GL1_INV: u32 = 1 << 9;
        pub const GL2_INV: u32 = 1 << 14;
        pub const GL2_WB: u32 = 1 << 15;
    }

    /// For [`Packet::ReleaseMem`](crate::pm4::Packet::ReleaseMem).
    pub mod release {
        pub const GLV_INV: u32 = 1 << 14;
        pub const GL1_INV: u32 = 1 << 15;
        pub const GL2_INV: u32 = 1 << 20;
        pub const GL2_WB: u32 = 1 << 21;
        /// From gfx11.
        pub const GLK_INV: u32 = 1 << 30;
    }
}
