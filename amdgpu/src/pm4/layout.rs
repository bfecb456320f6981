//! Opcodes, and the fields of packets' words.

pub mod opcode {
    macro_rules! opcodes {
        ($($name:ident = $value:literal,)*) => {
            $(pub const $name: u32 = $value;)*

            pub fn name(opcode: u32) -> Option<&'static str> {
                match opcode {
                    $($name => Some(stringify!($name)),)*
                    _ => None,
                }
            }
        };
    }

    opcodes! {
        NOP = 0x10,
        SET_BASE = 0x11,
        CLEAR_STATE = 0x12,
        INDEX_BUFFER_SIZE = 0x13,
        DISPATCH_DIRECT = 0x15,
        DISPATCH_INDIRECT = 0x16,
        ATOMIC_MEM = 0x1e,
        OCCLUSION_QUERY = 0x1f,
        SET_PREDICATION = 0x20,
        COND_EXEC = 0x22,
        DRAW_INDIRECT = 0x24,
        DRAW_INDEX_INDIRECT = 0x25,
        INDEX_BASE = 0x26,
        DRAW_INDEX_2 = 0x27,
        CONTEXT_CONTROL = 0x28,
        DRAW_INDIRECT_MULTI = 0x2c,
        DRAW_INDEX_AUTO = 0x2d,
        NUM_INSTANCES = 0x2f,
        STRMOUT_BUFFER_UPDATE = 0x34,
        DRAW_INDEX_OFFSET_2 = 0x35,
        WRITE_DATA = 0x37,
        DRAW_INDEX_INDIRECT_MULTI = 0x38,
        WAIT_REG_MEM = 0x3c,
        INDIRECT_BUFFER = 0x3f,
        COPY_DATA = 0x40,
        PFP_SYNC_ME = 0x42,
        SURFACE_SYNC = 0x43,
        EVENT_WRITE = 0x46,
        EVENT_WRITE_EOP = 0x47,
        RELEASE_MEM = 0x49,
        DISPATCH_MESH_INDIRECT_MULTI = 0x4c,
        DISPATCH_TASKMESH_GFX = 0x4d,
        DISPATCH_MESH_DIRECT = 0x4e,
        DMA_DATA = 0x50,
        CONTEXT_REG_RMW = 0x51,
        ACQUIRE_MEM = 0x58,
        LOAD_SH_REG_INDEX = 0x63,
        SET_CONFIG_REG = 0x68,
        SET_CONTEXT_REG = 0x69,
        SET_SH_REG = 0x76,
        SET_UCONFIG_REG = 0x79,
        SET_UCONFIG_REG_INDEX = 0x7a,
        SET_SH_REG_INDEX = 0x9b,
        LOAD_CONTEXT_REG_INDEX = 0x9f,
        DISPATCH_TASK_STATE_INIT = 0xa9,
        DISPATCH_TASKMESH_DIRECT_ACE = 0xaa,
        DISPATCH_TASKMESH_INDIRECT_MULTI_ACE = 0xad,
        EVENT_WRITE_ZPASS = 0xb1,
        SET_CONTEXT_REG_PAIRS = 0xb8,
        SET_CONTEXT_REG_PAIRS_PACKED = 0xb9,
        SET_SH_REG_PAIRS = 0xba,
        SET_SH_REG_PAIRS_PACKED = 0xbb,
        SET_SH_REG_PAIRS_PACKED_N = 0xbd,
        SET_UCONFIG_REG_PAIRS = 0xbe,
    }
}

pub mod header {
    use crate::registers::Bits;
    pub const PREDICATED: Bits = Bits::bit(0);
    pub const COMPUTE: Bits = Bits::bit(1);
    /// The firmware forgets which registers it has set, since this packet changes some.
    pub const RESET_FILTER: Bits = Bits::bit(2);
    pub const OPCODE: Bits = Bits::new(8, 15);
    /// The words after the header, less one.
    pub const COUNT: Bits = Bits::new(16, 29);
    pub const TYPE: Bits = Bits::new(30, 31);
    pub const TYPE_FILLER: u32 = 2;
    pub const TYPE_COMMAND: u32 = 3;
}

pub mod set_register {
    use crate::registers::Bits;
    pub const OFFSET: Bits = Bits::new(0, 15);
    pub const INDEX: Bits = Bits::new(28, 31);
}

pub mod context_control {
    /// Alone in both words, this turns everything off.
    pub const UPDATE_ENABLES: u32 = 1 << 31;
}

pub mod set_base {
    pub const INDIRECT_ARGUMENTS: u32 = 1;
}

pub mod indirect_buffer {
    use crate::registers::Bits;
    pub const SIZE: Bits = Bits::new(0, 19);
    pub const CHAIN: Bits = Bits::bit(20);
    pub const VALID: Bits = Bits::bit(23);
}

pub mod predication {
    use crate::registers::Bits;
    pub const DRAW_VISIBLE: Bits = Bits::bit(8);
    pub const OPERATION: Bits = Bits::new(16, 18);
    pub const CLEAR: u32 = 0;
    pub const BOOL64: u32 = 3;
    pub const BOOL32: u32 = 4;
}

pub mod draw_indirect {
    use crate::registers::Bits;
    pub const REGISTER: Bits = Bits::new(0, 15);
    pub const COUNT_INDIRECT: Bits = Bits::bit(30);
    pub const DRAW_INDEX: Bits = Bits::bit(31);
}

/// WRITE_DATA and COPY_DATA.
pub mod data {
    use crate::registers::Bits;
    pub const SOURCE: Bits = Bits::new(0, 3);
    pub const DESTINATION: Bits = Bits::new(8, 11);
    pub const COPY_WIDE: Bits = Bits::bit(16);
    pub const WRITE_ONE_ADDRESS: Bits = Bits::bit(16);
    pub const CONFIRM: Bits = Bits::bit(20);
    pub const REGISTER: u32 = 0;
    pub const MEMORY: u32 = 1;
    pub const L2: u32 = 2;
    pub const GDS: u32 = 3;
    pub const FROM_IMMEDIATE: u32 = 5;
    pub const FROM_TIMESTAMP: u32 = 9;
    pub const TO_MEMORY: u32 = 5;
}

pub mod dma_data {
    use crate::registers::Bits;
    pub const DESTINATION: Bits = Bits::new(20, 21);
    pub const SOURCE: Bits = Bits::new(29, 30);
    pub const SYNC: Bits = Bits::bit(31);
    pub const MEMORY: u32 = 0;
    pub const FROM_DATA: u32 = 2;
    pub const TO_NOWHERE: u32 = 2;
    pub const L2: u32 = 3;

    pub const BYTE_COUNT: Bits = Bits::new(0, 25);
    /// Registers in place of memory, and addresses that do not advance.
    pub const ADDRESS_MODES: Bits = Bits::new(26, 29);
    pub const WAIT_FOR_WRITES: Bits = Bits::bit(30);
}

pub mod wait {
    use crate::registers::Bits;
    pub const FUNCTION: Bits = Bits::new(0, 2);
    pub const SPACE: Bits = Bits::new(4, 5);
    pub const REGISTER: u32 = 0;
    pub const MEMORY: u32 = 1;
    pub const POLL_INTERVAL: u32 = 4;
}

/// STRMOUT_BUFFER_UPDATE.
pub mod streamout {
    use crate::registers::Bits;
    pub const STORE_FILLED_SIZE: Bits = Bits::bit(0);
    pub const SOURCE: Bits = Bits::new(1, 2);
    pub const FROM_PACKET: u32 = 0;
    pub const FROM_MEMORY: u32 = 2;
    pub const UNCHANGED: u32 = 3;
    /// What is in memory counts bytes, and not dwords.
    pub const IN_BYTES: Bits = Bits::bit(7);
    pub const BUFFER: Bits = Bits::new(8, 9);
}

/// EVENT_WRITE and RELEASE_MEM.
pub mod event {
    use crate::registers::{Bits, VGT_EVENT_TYPE::*};
    pub const TYPE: Bits = Bits::new(0, 5);
    pub const INDEX: Bits = Bits::new(8, 11);
    /// Gfx11 adds the last two, for the scalar cache.
    pub const CACHE_ACTIONS: u32 = Bits::new(12, 23).mask() | 1 << 24 | 1 << 30;
    pub const PWS_ENABLE: Bits = Bits::bit(31);
    /// Gfx8 keeps the address's high bits in the word of the next two.
    pub const ADDRESS_HI: Bits = Bits::new(0, 15);

    pub const INTERRUPT: Bits = Bits::new(24, 26);
    pub const AFTER_WRITE_CONFIRM: u32 = 3;
    pub const DATA: Bits = Bits::new(29, 31);
    pub const DATA_NONE: u32 = 0;
    pub const DATA_WORD: u32 = 1;
    pub const DATA_DOUBLE_WORD: u32 = 2;
    pub const DATA_TIMESTAMP: u32 = 3;

    /// The class of an event, which its packet must state too.
    pub fn index(event: u32) -> u32 {
        match event {
            ZPASS_DONE | PIXEL_PIPE_STAT_CONTROL | PIXEL_PIPE_STAT_DUMP => 1,
            SAMPLE_PIPELINESTAT => 2,
            SAMPLE_STREAMOUTSTATS
            | SAMPLE_STREAMOUTSTATS1
            | SAMPLE_STREAMOUTSTATS2
            | SAMPLE_STREAMOUTSTATS3 => 3,
            CS_PARTIAL_FLUSH | VS_PARTIAL_FLUSH | PS_PARTIAL_FLUSH => 4,
            BOTTOM_OF_PIPE_TS
            | CACHE_FLUSH_TS
            | CACHE_FLUSH_AND_INV_TS_EVENT
            | FLUSH_AND_INV_CB_DATA_TS
            | FLUSH_AND_INV_DB_DATA_TS => 5,
            CS_DONE | PS_DONE => 6,
            _ => 0,
        }
    }
}

pub mod acquire {
    /// The size, low and high, and the base that together mean all addresses.
    pub const EVERYTHING: [u32; 4] = [u32::MAX, 0xff_ffff, 0, 0];
    pub const POLL_INTERVAL: u32 = 10;
    /// From gfx10, in the first word: the micro engine acts, and the prefetcher runs on.
    pub const ON_ME: u32 = 1 << 31;
}

/// `ACQUIRE_MEM` as a pixel wait sync.
pub mod pws {
    use crate::registers::Bits;
    pub const STAGE: Bits = Bits::new(11, 13);
    pub const STAGE_PFP: u32 = 4;
    pub const STAGE_ME: u32 = 5;
    pub const COUNTER: Bits = Bits::new(14, 15);
    pub const ENABLE2: Bits = Bits::bit(17);
    pub const COUNT: Bits = Bits::new(18, 23);
    /// In place of the poll interval.
    pub const ENABLE: u32 = 1 << 31;
    pub const EVERYTHING: [u32; 4] = [u32::MAX, 0x1ff_ffff, 0, 0];
}
