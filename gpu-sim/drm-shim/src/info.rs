//! What the kernel says about the chip, whose numbers are its [`Product`]'s.

use std::ops::Range;

use amdgpu::Target;
use amdgpu::product::{POLARIS_MACROTILE_MODES, POLARIS_TILE_MODES, Product, family};
use bytemuck::{Zeroable, bytes_of};
use gpu_sim::memory::PAGE_SIZE;
use gpu_sim::{ADDRESS32_HIGH, TIMESTAMP_FREQUENCY};

use crate::abi::{self, query::*, register};
use crate::node::Node;
use crate::system::Caller;
use crate::{Errno, Result};

/// Each heap is this large, and no buffer is larger.
pub const HEAP_SIZE: u64 = 4 << 30;

/// No mapping may lie in so many bytes at either end of the address space.
const RESERVED_BYTES: u64 = 2 << 20;
/// Addresses are 48 bits, extended by their sign. The hole lies between these halves.
pub const ADDRESS_RANGES: [Range<u64>; 2] =
    [RESERVED_BYTES..1 << 47, (ADDRESS32_HIGH as u64) << 32..RESERVED_BYTES.wrapping_neg()];
/// Of both the address and the size of an indirect buffer.
pub const IB_ALIGNMENT: u32 = 32;
/// The most that one query reads.
const MAX_REGISTERS: u32 = 128;

impl Node {
    pub fn info(&self, caller: Caller, request: abi::Info) -> Result<()> {
        let reply = |bytes: &[u8]| {
            caller.write(request.pointer, &bytes[..bytes.len().min(request.size as usize)])
        };
        let usage = self.state().buffers.bytes;
        let target = &self.device.options().target;
        let product = Product::of(target);
        let ([me, pfp, mec], features) = firmware(product);
        match (request.query, request.arguments) {
            (ACCEL_WORKING, _) => reply(bytes_of(&1_u32)),
            (DEV_INFO, _) => reply(bytes_of(&device(target, product)?)),
            (HW_IP_INFO, [kind, ..]) if self.ring_of(kind).is_some() => {
                reply(bytes_of(&engine(product)))
            }
            (HW_IP_INFO, _) => reply(bytes_of(&abi::EngineInfo::zeroed())),
            (HW_IP_COUNT, [kind, ..]) => reply(bytes_of(&u32::from(self.ring_of(kind).is_some()))),
            (FW_VERSION, [FW_ME, ..]) => reply(bytes_of(&[me, features])),
            (FW_VERSION, [FW_PFP, ..]) => reply(bytes_of(&[pfp, features])),
            (FW_VERSION, [FW_MEC, ..]) => reply(bytes_of(&[mec, features])),
            (TIMESTAMP, _) => reply(bytes_of(&self.device.timestamp())),
            (READ_MMR_REG, [first, count @ ..=MAX_REGISTERS, ..]) => {
                let read = |index| read_register(target, first.wrapping_add(index));
                reply(bytemuck::cast_slice(&(0..count).map(read).collect::<Result<Vec<_>>>()?))
            }
            (VRAM_USAGE | VIS_VRAM_USAGE | GTT_USAGE, _) => reply(bytes_of(&usage)),
            (VRAM_GTT, _) => reply(bytes_of(&[HEAP_SIZE; 3])),
            (MEMORY, _) => {
                let size = HEAP_SIZE;
                let heap = abi::HeapInfo { total: size, usable: size, usage, max_allocation: size };
                reply(bytes_of(&[heap; 3]))
            }
            (MAX_IBS, _) => {
                let limit = |kind| {
                    self.ring_of(kind as u32).map_or(0, |_| abi::MAX_IBS_IN_SUBMISSION as u32)
                };
                let limits: [u32; abi::ENGINE_KINDS] = std::array::from_fn(limit);
                reply(bytes_of(&limits))
            }
            // There is no video engine.
            (VIDEO_CAPS, _) => Err(Errno::INVALID),
            (query, arguments) => {
                Err(Errno::unsupported(format_args!("AMDGPU_INFO query {query:#x} {arguments:x?}")))
            }
        }
    }
}

/// The versions of ME, PFP and MEC, and the level of their features.
fn firmware(product: &Product) -> ([u32; 3], u32) {
    match product.engine_version >> 8 {
        ..0x0900 => ([167, 254, 730], 49),
        0x0900..0x0a00 => ([166, 194, 468], 53),
        0x0a00..0x0a03 => ([100, 155, 146], 34),
        0x0a03..0x0b00 => ([64, 95, 104], 42),
        0x0b00..0x0c00 => ([2390, 2530, 2600], 29),
        0x0c00.. => ([2590, 2630, 2800], 29),
    }
}

/// By its address in words. Only before gfx9 does the kernel show more than one.
fn read_register(target: &Target, address: u32) -> Result<u32> {
    let of_table =
        |first: u32, table: &[u32]| table.get(address.wrapping_sub(first) as usize).copied();
    let value = match address {
        register::GB_ADDR_CONFIG => Some(target.tiling.address_config()),
        _ if Product::of(target).family != family::VI => None,
        register::MC_ARB_RAMCFG => Some(0x60a2),
        register::CC_RB_BACKEND_DISABLE => Some(0),
        register::PA_SC_RASTER_CONFIG => Some(0x1600_0012),
        register::PA_SC_RASTER_CONFIG_1 => Some(0x2a),
        _ => of_table(register::GB_TILE_MODE0, &POLARIS_TILE_MODES)
            .or(of_table(register::GB_MACROTILE_MODE0, &POLARIS_MACROTILE_MODES)),
    };
    value.ok_or_else(|| Errno::unsupported(format_args!("a read of register {address:#x}")))
}

fn engine(product: &Product) -> abi::EngineInfo {
    abi::EngineInfo {
        version: [product.engine_version >> 16, 0],
        capabilities: 0,
        ib_start_alignment: IB_ALIGNMENT,
        ib_size_alignment: IB_ALIGNMENT,
        available_rings: 1,
        discovery_version: product.engine_version,
    }
}

/// The family, revision and PCI id. Another chip's may be claimed, to see what a driver makes of it.
fn identity(product: &Product) -> Result<[u32; 3]> {
    let Ok(claimed) = std::env::var("VERMILION_SHIM_CHIP") else {
        return Ok([product.family, product.revisions.start, product.pci_id]);
    };
    let numbers: Option<Vec<_>> =
        claimed.split(':').map(|part| u32::from_str_radix(part, 16).ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| {
        log::error!("VERMILION_SHIM_CHIP must be FAMILY:REVISION:PCI_ID, in hexadecimal");
        Errno::INVALID
    })
}

/// A mask for each shader array. Engines after the fourth take the later columns.
fn compute_unit_masks(product: &Product) -> [[u32; 4]; 4] {
    let mut masks = [[0; 4]; 4];
    for engine in 0..product.shader_engines as usize {
        let arrays = &mut masks[engine % 4][engine / 4 * 2..][..product.arrays_per_engine as usize];
        arrays.fill((1 << product.cus_per_array) - 1);
    }
    masks
}

fn device(target: &Target, product: &Product) -> Result<abi::DeviceInfo> {
    let [low, high] = ADDRESS_RANGES;
    let [family, external_rev, device_id] = identity(product)?;
    let is_gfx11_or_later = product.engine_version >> 16 >= 11;
    let since_gfx11 = |value: u32| if is_gfx11_or_later { value } else { 0 };
    let narrowest = target.with_wave_size(target.native_wave_size).unwrap_or(*target);
    let (vram_type, vram_bit_width) = match product.family {
        family::VI => (abi::VRAM_GDDR5, 256),
        family::AI => (abi::VRAM_HBM, 2048),
        _ if product.is_integrated => (abi::VRAM_LPDDR5, 128),
        _ => (abi::VRAM_GDDR6, 256),
    };
    Ok(abi::DeviceInfo {
        device_id,
        chip_rev: 1,
        external_rev,
        pci_rev: 0xc1,
        family,
        num_shader_engines: product.shader_engines,
        num_shader_arrays_per_engine: product.arrays_per_engine,
        gpu_counter_freq: (TIMESTAMP_FREQUENCY / 1000) as u32,
        max_engine_clock: 1_630_000,
        max_memory_clock: 945_000,
        cu_active_number: product.compute_units(),
        cu_ao_mask: u32::MAX,
        cu_bitmap: compute_unit_masks(product),
        cu_ao_bitmap: compute_unit_masks(product),
        enabled_rb_pipes_mask: (1 << product.render_backends) - 1,
        num_rb_pipes: product.render_backends,
        num_hw_gfx_contexts: 8,
        ids_flags: if product.is_integrated { abi::IDS_FUSION } else { 0 },
        virtual_address_offset: low.start,
        virtual_address_max: low.end,
        high_va_offset: high.start,
        high_va_max: high.end,
        virtual_address_alignment: PAGE_SIZE as u32,
        pte_fragment_size: 2 << 20,
        gart_page_size: PAGE_SIZE as u32,
        vram_type,
        vram_bit_width,
        gc_double_offchip_lds_buf: 1,
        wave_front_size: narrowest.wave_size,
        // Drivers work out from this how much scratch to allocate.
        num_shader_visible_vgprs: narrowest.vgpr_pool(),
        num_cu_per_sh: product.cus_per_array,
        num_tcc_blocks: product.l2_channels,
        gs_vgt_table_depth: 32,
        gs_prim_buffer_depth: 1792,
        max_gs_waves_per_vgt: 32,
        tcp_cache_size: since_gfx11(32),
        gl1c_cache_size: since_gfx11(256),
        gl2c_cache_size: since_gfx11(product.l2_kib),
        mall_size: u64::from(product.l3_mib) << 20,
        ..Zeroable::zeroed()
    })
}
