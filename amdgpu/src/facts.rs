//! What differs between chips, as a table with a column for each generation.

use crate::Generation;
use crate::pm4::MAX_DMA_BYTES;
use crate::surface::Tiling::{self, *};

/// The byte offsets that an instruction can hold, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offsets {
    pub min: i32,
    pub max: i32,
}

impl Offsets {
    #[inline]
    pub fn contains(self, offset: impl Into<i64>) -> bool {
        (self.min.into()..=self.max.into()).contains(&offset.into())
    }
}

const fn unsigned(bits: u32) -> Offsets {
    Offsets { min: 0, max: (1 << bits) - 1 }
}

const fn signed(bits: u32) -> Offsets {
    Offsets { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 }
}

macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = $row:expr;)*) => {
        /// What is known of one chip. A [`Target`](crate::Target) dereferences to it.
        pub struct Facts {
            pub generation: Generation,
            $($(#[$doc])* pub $name: $ty,)*
        }

        impl Facts {
            /// Those of the generation's first chip.
            pub(crate) const fn of(generation: Generation) -> Self {
                $(let $name: [$ty; Generation::ALL.len()] = $row;)*
                Self { generation, $($name: $name[generation as usize],)* }
            }
        }
    };
}

// The columns are gfx803, gfx900, gfx1010, gfx1030, gfx1100, gfx1150 and gfx1200.
facts! {
    /// `EF_AMDGPU_MACH` in an ELF header.
    elf_machine: u32 = [0x2a, 0x2c, 0x33, 0x36, 0x41, 0x43, 0x48];
    /// The lanes that a SIMD runs as one pass, which make the narrowest wave.
    native_wave_size: u32 = [64, 64, 32, 32, 32, 32, 32];

    max_waves_per_simd: u32 = [8, 10, 20, 16, 16, 16, 16];
    simds_per_cu: u32 = [4, 4, 2, 2, 2, 2, 2];
    /// The compute units that a workgroup can spread over, with their SIMDs and LDS. Two is RDNA's
    /// WGP mode, in which a group's waves do not share their first vector cache.
    cus_per_workgroup: u32 = [1, 1, 2, 2, 2, 2, 2];
    /// The most workgroups of several waves that a compute unit holds.
    workgroups_per_cu: u32 = [16, 16, 16, 16, 16, 16, 16];
    wave64_vgpr_pool: u32 = [256, 256, 512, 512, 768, 512, 768];
    wave64_vgpr_granule: u32 = [4, 4, 4, 8, 12, 8, 12];
    wave64_vgpr_encoding_granule: u32 = [4, 4, 4, 4, 4, 4, 4];
    addressable_vgprs: u32 = [256, 256, 256, 256, 256, 256, 256];
    sgpr_pool: u32 = [800, 800, 20 * 128, 16 * 128, 16 * 128, 16 * 128, 16 * 128];
    /// A wave asks for its SGPRs in `RSRC1.SGPRS`. Otherwise each gets one granule, which is all.
    declares_sgprs: bool = [true, true, false, false, false, false, false];
    sgpr_granule: u32 = [16, 16, 128, 128, 128, 128, 128];
    addressable_sgprs: u32 = [102, 102, 106, 106, 106, 106, 106];
    /// SGPRs that a wave is charged for VCC.
    extra_sgprs: u32 = [2, 2, 2, 2, 2, 2, 2];
    lds_bytes_per_cu: u32 = [64 * 1024; _];
    /// LDS is allocated in these steps, and declared in steps of 512 bytes.
    lds_granule: u32 = [512, 512, 512, 1024, 1024, 1024, 1024];
    /// The bytes of a wave's scratch that a step of `TMPRING_SIZE.WAVESIZE` counts.
    scratch_granule: u32 = [1024, 1024, 1024, 1024, 256, 256, 256];

    /// Distinct SGPRs and literals that one vector instruction may read, but see
    /// [`Opcode::constant_bus_limit`](crate::isa::Opcode::constant_bus_limit).
    constant_bus_reads: u32 = [1, 1, 2, 2, 2, 2, 2];
    /// VOP3 and VOP3P take a literal.
    has_vop3_literals: bool = [false, false, true, true, true, true, true];
    /// SDWA takes SGPRs, inline constants and an output modifier, and compares into any SGPRs.
    has_scalar_sdwa: bool = [false, true, true, true, false, false, false];
    /// In place of SDWA, any 16-bit operand can be either half of its register: see
    /// [`Form::halves`](crate::isa::Form::halves).
    has_true16: bool = [false, false, false, false, true, true, true];
    /// VOP3 and comparisons take DPP.
    has_long_dpp: bool = [false, false, false, false, true, true, true];
    /// The second source of VOP3 with DPP may be an SGPR or an inline constant.
    has_scalar_dpp_source: bool = [false, false, false, false, false, true, true];
    /// VOPD, in wave32: see [`Inst::dual`](crate::isa::Inst::dual).
    has_dual_issue: bool = [false, false, false, false, true, true, true];
    /// Two moves in VOPD may read VGPRs of one bank.
    shares_dual_sources: bool = [false, false, false, false, false, false, true];
    /// The first half of VOPD may not overwrite a source of the second.
    orders_dual_parts: bool = [false, false, false, false, false, false, true];
    /// Float arithmetic on SGPRs.
    has_scalar_floats: bool = [false, false, false, false, false, true, true];
    /// Each 16 lanes hold all of a WMMA's A and B, and a 16-bit sum takes a whole VGPR.
    repeats_matrix_factors: bool = [false, false, false, false, true, true, false];
        has_matrix_products: bool = [false, false, false, false, true, true, true];
    /// Those take floats of 8 bits too.
    has_float8: bool = [false, false, false, false, false, false, true];
    /// `image_bvh64_intersect_ray`.
    has_ray_intersection: bool = [false, false, false, true, true, true, true];
    /// Flags in the upper bits of a node's pointer cull triangles and turn them over.
    has_node_pointer_flags: bool = [false, false, false, false, true, true, true];
    has_mesh_shaders: bool = [false, false, false, true, true, true, true];
    /// Mesh workgroups are launched as a grid, with ids in three dimensions, and may export more rows
    /// than they have waves (fast launch mode 2). Otherwise each is a point of a draw.
    launches_mesh_grids: bool = [false, false, false, false, true, true, true];
    /// `IEEE_MODE` and `DX10_CLAMP`. Without them `clamp` turns a NaN into zero, and a minimum or
    /// a maximum passes no signalling NaN on.
    has_ieee_mode: bool = [true, true, true, true, true, true, false];
    /// `v_mad_f32`, `v_mac_f32`, `v_madak_f32`, `v_madmk_f32`. Before gfx10, those of halves too.
    has_mad: bool = [true, true, true, false, false, false, false];
    /// `v_fma_f32` runs at full rate.
    has_fast_fma: bool = [false, true, true, true, true, true, true];
    /// `v_fma_mix_*` in place of `v_mad_mix_*`, and `v_fmac_f32`.
    has_fma_mix: bool = [false, false, true, true, true, true, true];
    /// VOP3P, `op_sel`, and opcodes that write half a register.
    has_packed_math: bool = [false, true, true, true, true, true, true];
    has_dot_products: bool = [false, false, false, true, true, true, true];
    /// `v_cmpx_*` writes EXEC and no other lane mask.
    cmpx_writes_exec_alone: bool = [false, false, true, true, true, true, true];
    /// `v_add_u32` and `v_sub_u32`. Without them every addition writes a carry.
    has_carryless_add: bool = [false, true, true, true, true, true, true];
    /// DPP's `wave_*` and `row_bcast`.
    has_wave_dpp: bool = [true, true, false, false, false, false, false];
    /// `v_permlane16_b32` and `v_permlanex16_b32`, DPP8, and DPP's `row_share`, `row_xmask` and `fi`.
    has_permlane: bool = [false, false, true, true, true, true, true];
    /// The lanes among which `ds_permute_b32` and `ds_bpermute_b32` reach.
    permute_lanes: u32 = [64, 64, 32, 32, 32, 32, 64];
    /// The halves of a wave64 can share VGPRs. Later chips have `v_permlane64_b32`.
    has_shared_vgprs: bool = [false, false, true, true, false, false, false];
    /// `v_movrels_b32` and `v_movreld_b32`.
    has_movrel: bool = [true, false, true, true, true, true, true];
    /// `s_set_gpr_idx_on` and `s_set_gpr_idx_off`.
    has_gpr_indexing: bool = [true, true, false, false, false, false, false];
    /// The chip does not interlock some pairs of instructions, so code must hold `s_nop`s.
    needs_wait_states: bool = [true, true, false, false, false, false, false];
    /// Interpolation is one of those, after a write of M0.
    interpolation_waits_for_m0: bool = [false, true, false, false, false, false, false];
    /// An image instruction with a long scattered address can hang the chip directly after a scalar
    /// write of EXEC.
    long_addresses_wait_for_exec: bool = [false, false, true, true, false, false, false];
    /// Registers that memory instructions have yet to read can be overwritten, LDS and memory lose
    /// their order across a branch, and scattered addresses are unsafe in some places.
    has_rdna1_hazards: bool = [false, false, true, false, false, false, false];
    /// A branch with the offset `0x3f` goes wrong.
    misses_branches_by_63: bool = [false, false, true, false, false, false, false];
    /// `v_permlane*` needs a vector instruction between it and a `v_cmpx_*`.
    permlane_waits_for_cmpx: bool = [false, false, true, false, true, true, true];
    /// A transcendental's result can be read too soon.
    has_transcendental_hazard: bool = [false, false, false, false, true, false, false];
    /// In wave64, VGPRs can be forwarded in part across a scalar write of EXEC, and an SGPR that was
    /// read as a lane mask can be read too soon after it is overwritten.
    has_wave64_forwarding_hazards: bool = [false, false, false, false, true, true, false];
    /// An SGPR that a vector instruction has ever read can be read too soon after each write.
    has_sgpr_read_hazard: bool = [false, false, false, false, false, false, true];
    /// Dependent arithmetic stalls the whole SIMD unless `s_delay_alu` announces it.
    has_alu_delays: bool = [false, false, false, false, true, true, true];
    /// Minimum and maximum follow the denormal mode. Otherwise they pass denormals on.
    min_max_flush_denormals: bool = [false, true, true, true, true, true, true];
    /// A sine or a cosine is right beyond 256 turns.
    takes_any_angle: bool = [false, true, true, true, true, true, true];

    /// `global_*` and `scratch_*`. Without them `flat_*` reaches memory and buffers hold scratch.
    has_global_memory: bool = [false, true, true, true, true, true, true];
    /// The scratch base is an SGPR pair. Otherwise `s_setreg_b32` sets it: see `isa::hwreg`.
    has_flat_scratch_sgprs: bool = [true, true, false, false, false, false, false];
    /// A wave starts with the base of its own scratch set, and is given no offset.
    starts_with_scratch_base: bool = [false, false, false, false, true, true, true];
    /// A scratch address may be the offset alone.
    has_constant_scratch_address: bool = [false, false, false, true, true, true, true];
    /// A scratch address may add an SGPR and a VGPR.
    has_scratch_address_sum: bool = [false, false, false, false, true, true, true];
    /// For buffer instructions.
    buffer_offsets: Offsets = [
        unsigned(12), unsigned(12), unsigned(12), unsigned(12),
        unsigned(12), unsigned(12), unsigned(23),
    ];
    flat_offsets: Offsets = [
        unsigned(0), unsigned(12), unsigned(0), unsigned(11),
        unsigned(12), unsigned(12), signed(24),
    ];
    /// `flat_*` completes in order with the other accesses on each of its two counters.
    keeps_flat_in_order: bool = [false, false, true, true, true, true, true];
    /// A negative offset of `scratch_*` misbehaves beside an SGPR address.
    mishandles_negative_scratch_offsets: bool = [false, true, false, false, false, false, false];
    /// For `global_*` and `scratch_*`.
    global_offsets: Offsets =
        [unsigned(0), signed(13), signed(12), signed(12), signed(13), signed(13), signed(24)];
    /// For `s_load_*`. `s_buffer_load_*` takes no negative ones.
    scalar_offsets: Offsets =
        [unsigned(20), signed(21), signed(21), signed(21), signed(21), signed(21), signed(24)];
    /// A scalar load can add both an SGPR and a constant.
    has_scalar_offset_sum: bool = [false, true, true, true, true, true, true];
    /// A scalar load that is partly out of its buffer's range hangs the chip if that part is unmapped.
    hangs_on_scalar_overshoot: bool = [false, true, false, false, false, false, false];
    /// LDS addresses are checked against M0, which must be set: all ones will do.
    lds_needs_m0: bool = [true, false, false, false, false, false, false];
    /// Stores, and atomics without a result, count on `vscnt` in place of `vmcnt`.
    has_store_counter: bool = [false, false, true, true, true, true, true];
    /// Samples and scalar loads have counters of their own, and each counter has its own wait.
    /// Loads of one kind count in order, but write their registers in any.
    has_split_counters: bool = [false, false, false, false, false, false, true];
    /// Until a load ends, the lanes of its result that it leaves alone are unsafe too.
    loads_disturb_inactive_lanes: bool = [false, false, false, false, true, true, true];
    /// Accesses have a scope and a temporal hint, `global_inv` invalidates, and vector memory
    /// instructions take three dwords.
    has_cache_scopes: bool = [false, false, false, false, false, false, true];
    /// `s_barrier_signal` and `s_barrier_wait` in place of `s_barrier`.
    has_split_barrier: bool = [false, false, false, false, false, false, true];
    /// A second vector cache, GL1, which `dlc` loads pass by. `buffer_gl0_inv` and
    /// `buffer_gl1_inv` stand in for `buffer_wbinvl1`.
    has_gl1: bool = [false, false, true, true, true, true, false];
    /// `s_clause`.
    has_clauses: bool = [false, false, true, true, true, true, true];
    /// Later chips misbehave in longer ones, though the immediate has room.
    longest_clause: usize = [0, 0, 63, 63, 32, 32, 32];
    /// `NUM_RECORDS` counts bytes even where the buffer has a stride.
    records_count_bytes: bool = [true, false, false, false, false, false, false];
    /// The most bytes that one `DMA_DATA` packet moves.
    max_dma_bytes: u32 =
        [(1 << 21) - 1, MAX_DMA_BYTES, MAX_DMA_BYTES, MAX_DMA_BYTES, 0x7fff, 0x7fff, 0x7fff];

    /// Loads and stores of half a register, and 16-bit texels two to a register.
    has_d16: bool = [false, true, true, true, true, true, true];
    /// 16-bit image addresses. Without `has_g16` the bit narrows gradients too.
    has_a16: bool = [false, true, true, true, true, true, true];
    /// Opcodes for 16-bit gradients.
    has_g16: bool = [false, false, true, true, true, true, true];
    /// Non-sequential image addresses: see [`Scattered`](crate::isa::Scattered).
    has_nsa: bool = [false, false, true, true, true, true, true];
    /// The most separate registers in the address of a sample.
    address_slots: usize = [1, 1, 5, 13, 5, 5, 4];
    /// The last of those starts a tuple that holds the rest.
    has_partial_nsa: bool = [false, false, false, false, true, true, true];
    /// A plain sample may take the way of loads, and so keeps no order with either.
    accelerates_point_samples: bool = [false, false, false, false, false, true, false];
    /// An image store fills the channels outside `dmask` with its first, and not with zero.
    stores_repeat_first_channel: bool = [false, false, false, false, false, false, true];
    /// Image instructions state the image's type in `dim`, in place of `da`.
    has_image_dim: bool = [false, false, true, true, true, true, true];
    /// How images lie in memory.
    tiling: Tiling = [Polaris10, Vega10, Navi10, Navi21, Navi31, Navi31, Navi48];
    /// Drivers lay 1D images out as 2D ones, so their addresses need a y.
    stores_1d_as_2d: bool = [false, true, false, false, false, false, false];
    /// A gather from an integer image is half a texel off.
    shifts_integer_gathers: bool = [true, false, false, false, false, false, false];
    /// A gather of 16-bit texels is skipped unless the wave has a VGPR for each of the four.
    miscounts_half_gathers: bool = [false, true, false, false, false, false, false];
    /// A cube array's layer is clamped together with its face, so a negative one picks the wrong face.
    clamps_cube_slices: bool = [true, false, false, false, false, false, false];
    /// A fetch takes the two bits of alpha in a signed format as unsigned.
    fetches_alpha_unsigned: bool = [true, false, false, false, false, false, false];
    /// A typed fetch may hang the chip unless its address is a multiple of its whole size.
    needs_aligned_fetches: bool = [false, false, true, true, true, true, true];
    /// A 32-bit export of red and alpha has alpha in its second channel, and not its fourth.
    exports_alpha_beside_red: bool = [false, false, true, true, true, true, true];
    position_export_targets: u8 = [4, 4, 5, 5, 5, 5, 5];
    /// The user data registers of a vertex or fragment shader.
    graphics_user_sgprs: u32 = [16, 32, 32, 32, 32, 32, 32];
    /// The viewport index is exported in the upper half of the layer's channel, and not after it.
    packs_viewport_with_layer: bool = [false, true, true, true, true, true, true];
    /// Where `TG_SIZE` holds the wave's index in its workgroup: the first bit, and how many.
    wave_index_bits: (u32, u32) = [(6, 6), (6, 6), (6, 6), (20, 5), (20, 5), (20, 5), (25, 5)];
    /// The local ids share v0, with ten bits each.
    packs_local_ids: bool = [false, false, false, false, true, true, true];
    /// The workgroup's x is in `ttmp9`, its y and z are the halves of `ttmp7`, and `ttmp8` stands in
    /// for `TG_SIZE`.
    has_ids_in_trap_registers: bool = [false, false, false, false, false, false, true];

    /// Vertex shaders run as primitive shaders, which export primitives too.
    has_ngg: bool = [false, false, true, true, true, true, true];
        /// They write transform feedback too, and count its primitives. On earlier chips that takes the
    /// hardware's vertex stage.
    has_ngg_feedback: bool = [false, false, false, false, true, true, true];
    /// The offsets of its buffers are registers, which workgroups move in turn. Otherwise they are in
    /// memory, and moved by an ordered atomic.
    has_feedback_registers: bool = [false, false, false, false, true, true, false];
    /// The statistics count what a geometry shader emits under NGG.
    counts_emitted_ngg_primitives: bool = [false, false, false, false, true, true, true];
    /// Each invocation of a geometry shader can have an NGG workgroup to itself, even after
    /// tessellation. Earlier chips may hang then.
    splits_tessellated_invocations: bool = [false, false, false, false, true, true, true];
    /// A primitive names its vertices in 9 bits each, in place of 10. A geometry shader gets them so too.
    packs_corners_tightly: bool = [false, false, false, false, false, false, true];
    /// A hull wave with no control lanes gets its vertex ids from v0 on.
    misplaces_hull_vertex_ids: bool = [false, true, false, false, false, false, false];
    /// A primitive shader must export a primitive even if it culls all, and needs a barrier before
    /// it asks for room.
    hangs_on_empty_ngg_group: bool = [false, false, true, false, false, false, false];
    /// One that passes its primitives on need not ask for room (`PRIMGEN_PASSTHRU_NO_MSG`). The
    /// later chips of gfx10.3 could do without too.
    grants_ngg_room_unasked: bool = [false, false, false, false, true, true, true];
    /// Parameters are stored to a ring and not exported, and pixel waves read them with
    /// `lds_param_load`. Exports have no `compr`, no `vm` and no null target.
    has_attribute_ring: bool = [false, false, false, false, true, true, true];
    /// Those stores must be done before the last export.
    attributes_precede_exports: bool = [false, false, false, false, true, true, false];
    /// Primitive and pixel shaders must raise their priority, and drop it after exports.
    needs_export_priority: bool = [false, false, false, false, false, true, false];
    /// Blending with one sample can hang when exports of one pixel meet.
    has_export_conflicts: bool = [false, false, false, false, true, false, false];
    /// A pixel wave must export even if it writes nothing and kills nothing.
    always_needs_pixel_export: bool = [true, true, false, false, false, false, false];
    /// A pixel wave can take its coverage from after the depth test.
    has_post_depth_coverage: bool = [false, false, true, true, true, true, true];
    /// A fragment may cover several pixels.
    has_shading_rates: bool = [false, false, false, true, true, true, true];
    /// A fragment two pixels wide is given a depth that is short by a sixteenth of its step in x.
    misplaces_coarse_depth: bool = [false, false, false, true, false, false, false];
    /// A pixel wave is told each primitive's provoking vertex, and can read all three vertices.
    has_barycentrics: bool = [false, false, false, true, true, true, true];
    /// Pixel waves that overlap can wait for each other, through the `POPS_PACKER` register.
    has_pixel_packers: bool = [false, false, true, true, false, false, false];
    /// They can by `s_wait_event`, and their last export ends the ordered section.
    has_export_ready_event: bool = [false, false, false, false, true, true, true];
    /// Turning primitive binning on or off needs `FLUSH_ON_BINNING_TRANSITION`.
    flushes_on_binning_transition: bool = [false, false, true, true, true, true, true];
    /// Instruction fetch runs ahead, so code is padded with `s_code_end` to the end of its
    /// cache line and for this many lines more.
    prefetched_code_lines: u32 = [0, 0, 3, 3, 3, 3, 3];
    /// That padding ends at a multiple of this many bytes.
    code_alignment: u32 = [4, 4, 64, 64, 128, 128, 128];
}
