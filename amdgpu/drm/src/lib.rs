//! Internal to Vermilion: the kernel's interface, from `drm.h`, `amdgpu_drm.h` and `sync_file.h`.
//!
//! Where the kernel has a union of input and output, the struct here is the input. The shim serves
//! libdrm through these same types, so RADV is a witness to what our driver sends.

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $(pub $field: $type),* }
    )*};
}

/// Flags, tiling, a length and 64 words, which the kernel only keeps.
pub type Metadata = [u32; 70];

structs! {
    Text { length: u64, pointer: u64 }
    Version { number: [i32; 3], pad: u32, name: Text, date: Text, description: Text }
    Client { index: i32, authenticated: i32, rest: [u64; 4] }
    Capability { capability: u64, value: u64 }
    Handle { handle: u32, flags: u32 }

    SyncFd { handle: u32, flags: u32, fd: i32, pad: u32 }
    SyncTransfer { source: u32, target: u32, source_point: u64, target_point: u64, flags: u32, pad: u32 }
    SyncWait { handles: u64, deadline: i64, count: u32, flags: u32, first_signaled: u32, pad: u32 }
    TimelineWait {
        handles: u64, points: u64, deadline: i64, count: u32, flags: u32, first_signaled: u32, pad: u32,
    }
    SyncArray { handles: u64, count: u32, pad: u32 }
    TimelineArray { handles: u64, points: u64, count: u32, flags: u32 }
    SyncMerge { name: [u8; 32], other: i32, merged: i32, flags: u32, pad: u32 }

    GemCreate { size: u64, alignment: u64, domains: u64, flags: u64 }
    GemMetadata { handle: u32, operation: u32, data: Metadata }
    GemWaitIdle { handle: u32, flags: u32, deadline: u64 }
    GemVa { handle: u32, pad: u32, operation: u32, flags: u32, address: u64, offset: u64, size: u64 }
    Context { operation: u32, flags: u32, id: u32, priority: i32 }
    Submission { context: u32, buffer_list: u32, chunk_count: u32, flags: u32, chunks: u64 }
    Chunk { id: u32, dwords: u32, data: u64 }
    IbChunk { pad: u32, flags: u32, address: u64, bytes: u32, engine: u32, instance: u32, ring: u32 }
        BufferList { operation: u32, list: u32, count: u32, entry_bytes: u32, entries: u64 }
    ListedBuffer { handle: u32, priority: u32 }
    FenceChunk { handle: u32, offset: u32 }
    TimelineChunk { handle: u32, flags: u32, point: u64 }
    WaitSubmission { submission: u64, deadline: u64, engine: u32, instance: u32, ring: u32, context: u32 }

    Info { pointer: u64, size: u32, query: u32, arguments: [u32; 4] }
    EngineInfo {
        version: [u32; 2], capabilities: u64, ib_start_alignment: u32, ib_size_alignment: u32,
        available_rings: u32, discovery_version: u32,
    }
    HeapInfo { total: u64, usable: u64, usage: u64, max_allocation: u64 }
    DeviceInfo {
        device_id: u32, chip_rev: u32, external_rev: u32, pci_rev: u32, family: u32,
        num_shader_engines: u32, num_shader_arrays_per_engine: u32, gpu_counter_freq: u32,
        max_engine_clock: u64, max_memory_clock: u64, cu_active_number: u32, cu_ao_mask: u32,
        cu_bitmap: [[u32; 4]; 4], enabled_rb_pipes_mask: u32, num_rb_pipes: u32,
        num_hw_gfx_contexts: u32, pcie_gen: u32, ids_flags: u64, virtual_address_offset: u64,
        virtual_address_max: u64, virtual_address_alignment: u32, pte_fragment_size: u32,
        gart_page_size: u32, ce_ram_size: u32, vram_type: u32, vram_bit_width: u32,
        vce_harvest_config: u32, gc_double_offchip_lds_buf: u32, ngg_addresses: [u64; 4],
        ngg_sizes: [u32; 4], wave_front_size: u32, num_shader_visible_vgprs: u32, num_cu_per_sh: u32,
        num_tcc_blocks: u32, gs_vgt_table_depth: u32, gs_prim_buffer_depth: u32,
        max_gs_waves_per_vgt: u32, pcie_num_lanes: u32, cu_ao_bitmap: [[u32; 4]; 4],
        high_va_offset: u64, high_va_max: u64, pa_sc_tile_steering_override: u32, pad: u32,
        tcc_disabled_mask: u64, min_engine_clock: u64, min_memory_clock: u64, tcp_cache_size: u32,
        num_sqc_per_wgp: u32, sqc_data_cache_size: u32, sqc_inst_cache_size: u32,
        gl1c_cache_size: u32, gl2c_cache_size: u32, mall_size: u64,
    }
}

/// The numbers of ioctls of type `d`.
pub mod ioctl {
    pub const VERSION: u8 = 0x00;
    pub const GET_CLIENT: u8 = 0x05;
    pub const GEM_CLOSE: u8 = 0x09;
    pub const GET_CAP: u8 = 0x0c;
    pub const GEM_CREATE: u8 = 0x40;
    pub const GEM_MMAP: u8 = 0x41;
    pub const CTX: u8 = 0x42;
    pub const CS: u8 = 0x44;
    pub const INFO: u8 = 0x45;
    pub const GEM_METADATA: u8 = 0x46;
    pub const GEM_WAIT_IDLE: u8 = 0x47;
    pub const GEM_VA: u8 = 0x48;
    pub const WAIT_CS: u8 = 0x49;
    pub const SYNCOBJ_CREATE: u8 = 0xbf;
    pub const SYNCOBJ_DESTROY: u8 = 0xc0;
    pub const SYNCOBJ_HANDLE_TO_FD: u8 = 0xc1;
    pub const SYNCOBJ_FD_TO_HANDLE: u8 = 0xc2;
    pub const SYNCOBJ_WAIT: u8 = 0xc3;
    pub const SYNCOBJ_RESET: u8 = 0xc4;
    pub const SYNCOBJ_SIGNAL: u8 = 0xc5;
    pub const SYNCOBJ_TIMELINE_WAIT: u8 = 0xca;
    pub const SYNCOBJ_QUERY: u8 = 0xcb;
    pub const SYNCOBJ_TRANSFER: u8 = 0xcc;
    pub const SYNCOBJ_TIMELINE_SIGNAL: u8 = 0xcd;
}

/// An ioctl that both reads and writes a `T`. The kernel takes the number alone to choose what to
/// do, and copies in each direction only if its own table says so too.
pub const fn request<T>(number: u8) -> u32 {
    let (read_and_write, size) = (3 << 30, size_of::<T>() as u32);
    read_and_write | size << IOCTL_SIZE_SHIFT | u16::from_le_bytes([number, DRM_IOCTL_TYPE]) as u32
}

pub const IOCTL_SIZE_SHIFT: u32 = 16;
pub const IOCTL_SIZE_MASK: usize = 0x3fff;
pub const DRM_IOCTL_TYPE: u8 = b'd';
pub const SYNC_IOC_MERGE: u32 = 0xc030_3e03;

pub const CAP_PRIME: u64 = 0x05;
pub const CAP_ADDFB2_MODIFIERS: u64 = 0x10;
pub const CAP_SYNCOBJ: u64 = 0x13;
pub const CAP_SYNCOBJ_TIMELINE: u64 = 0x14;

pub const SYNC_CREATE_SIGNALED: u32 = 1;
pub const SYNC_AS_FILE: u32 = 1;
pub const SYNC_QUERY_LAST_SUBMITTED: u32 = 1;
pub const SYNC_WAIT_ALL: u32 = 1;
pub const SYNC_WAIT_FOR_SUBMIT: u32 = 2;
pub const SYNC_WAIT_AVAILABLE: u32 = 4;

pub const DOMAIN_CPU: u64 = 1;
pub const DOMAIN_GTT: u64 = 2;
pub const DOMAIN_VRAM: u64 = 4;
/// The global data share, and its counters for ordered appends.
pub const DOMAIN_GDS: u64 = 0x8;
pub const DOMAIN_OA: u64 = 0x20;
/// The others are on the chip.
pub const MEMORY_DOMAINS: u64 = DOMAIN_CPU | DOMAIN_GTT | DOMAIN_VRAM;
pub const CREATE_CPU_ACCESS_REQUIRED: u64 = 1;
pub const CREATE_NO_CPU_ACCESS: u64 = 1 << 1;
pub const CREATE_VRAM_CLEARED: u64 = 1 << 3;
pub const CREATE_VM_ALWAYS_VALID: u64 = 1 << 6;
pub const CREATE_EXPLICIT_SYNC: u64 = 1 << 7;
pub const METADATA_SET: u32 = 1;
pub const METADATA_GET: u32 = 2;
pub const VA_MAP: u32 = 1;
pub const VA_UNMAP: u32 = 2;
pub const VA_CLEAR: u32 = 3;
pub const VA_REPLACE: u32 = 4;
pub const VA_READABLE: u32 = 1 << 1;
pub const VA_WRITEABLE: u32 = 1 << 2;
pub const VA_EXECUTABLE: u32 = 1 << 3;
pub const VA_PARTIALLY_RESIDENT: u32 = 1 << 4;
pub const VA_UNCACHED: u32 = 4 << 5;

pub const CONTEXT_ALLOCATE: u32 = 1;
pub const CONTEXT_FREE: u32 = 2;
pub const CONTEXT_QUERY_STATE2: u32 = 4;
pub const CONTEXT_RESET: u32 = 1;
pub const CONTEXT_VRAM_LOST: u32 = 2;
pub const CONTEXT_GUILTY: u32 = 4;

/// The chip shares the host's memory.
pub const IDS_FUSION: u64 = 1;
pub const VRAM_GDDR5: u32 = 5;
pub const VRAM_HBM: u32 = 6;
pub const VRAM_GDDR6: u32 = 9;
pub const VRAM_LPDDR5: u32 = 12;
/// The most indirect buffers that gfx9's graphics ring has room for in one submission.
pub const MAX_IBS_IN_SUBMISSION: usize = 192;

pub const ENGINE_GFX: u32 = 0;
pub const ENGINE_COMPUTE: u32 = 1;
pub const ENGINE_KINDS: usize = 9;
pub const IB_CONSTANT_ENGINE: u32 = 1;

/// What `READ_MMR_REG` may read, by addresses in words.
pub mod register {
    pub const MC_ARB_RAMCFG: u32 = 0x09d8;
    pub const CC_RB_BACKEND_DISABLE: u32 = 0x263d;
    pub const GB_ADDR_CONFIG: u32 = 0x263e;
    pub const GB_TILE_MODE0: u32 = 0x2644;
    pub const GB_MACROTILE_MODE0: u32 = 0x2664;
    pub const PA_SC_RASTER_CONFIG: u32 = 0xa0d4;
    pub const PA_SC_RASTER_CONFIG_1: u32 = 0xa0d5;
}

pub mod chunk {
    pub const IB: u32 = 1;
    pub const FENCE: u32 = 2;
    pub const DEPENDENCIES: u32 = 3;
    pub const SYNCOBJ_IN: u32 = 4;
    pub const SYNCOBJ_OUT: u32 = 5;
    pub const BO_HANDLES: u32 = 6;
    pub const SCHEDULED_DEPENDENCIES: u32 = 7;
    pub const TIMELINE_WAIT: u32 = 8;
    pub const TIMELINE_SIGNAL: u32 = 9;
}

pub mod query {
    pub const ACCEL_WORKING: u32 = 0x00;
    pub const HW_IP_INFO: u32 = 0x02;
    pub const HW_IP_COUNT: u32 = 0x03;
    pub const TIMESTAMP: u32 = 0x05;
    pub const FW_VERSION: u32 = 0x0e;
    pub const VRAM_USAGE: u32 = 0x10;
    pub const GTT_USAGE: u32 = 0x11;
    pub const VRAM_GTT: u32 = 0x14;
    pub const READ_MMR_REG: u32 = 0x15;
    pub const DEV_INFO: u32 = 0x16;
    pub const VIS_VRAM_USAGE: u32 = 0x17;
    pub const MEMORY: u32 = 0x19;
    pub const VIDEO_CAPS: u32 = 0x21;
    pub const MAX_IBS: u32 = 0x22;

    pub const FW_ME: u32 = 4;
    pub const FW_PFP: u32 = 5;
    pub const FW_MEC: u32 = 8;
}
