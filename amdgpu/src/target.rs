//! Every difference between chips, in one value.

/// An instruction set generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx9,
}

/// A chip, and the wave size that it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// LLVM's name for the processor.
    pub name: &'static str,
    pub generation: Generation,
    /// `EF_AMDGPU_MACH` in an ELF header.
    pub elf_machine: u32,
    pub wave_size: u32,
    /// Distinct SGPRs and literals that one vector instruction may read.
    pub constant_bus_reads: u32,
    pub has_dot_products: bool,
    /// `v_fma_mix_*` in place of `v_mad_mix_*`, and `v_fmac_f32`.
    pub has_fma_mix: bool,
    pub max_waves_per_simd: u32,
    pub simds_per_cu: u32,
    pub vgpr_pool: u32,
    pub vgpr_granule: u32,
    pub addressable_vgprs: u32,
    pub sgpr_pool: u32,
    pub sgpr_granule: u32,
    pub addressable_sgprs: u32,
    /// SGPRs that a wave is charged for VCC.
    pub extra_sgprs: u32,
    pub lds_bytes_per_cu: u32,
    pub lds_granule: u32,
}

impl Target {
    pub const GFX900: Self = Self {
        name: "gfx900",
        generation: Generation::Gfx9,
        elf_machine: 0x2c,
        wave_size: 64,
        constant_bus_reads: 1,
        has_dot_products: false,
        has_fma_mix: false,
        max_waves_per_simd: 10,
        simds_per_cu: 4,
        vgpr_pool: 256,
        vgpr_granule: 4,
        addressable_vgprs: 256,
        sgpr_pool: 800,
        sgpr_granule: 16,
        addressable_sgprs: 102,
        extra_sgprs: 2,
        lds_bytes_per_cu: 64 * 1024,
        lds_granule: 512,
    };

    pub const GFX906: Self = Self {
        name: "gfx906",
        elf_machine: 0x2f,
        has_dot_products: true,
        has_fma_mix: true,
        ..Self::GFX900
    };

    pub const ALL: [Self; 2] = [Self::GFX900, Self::GFX906];

    pub fn by_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|target| target.name.eq_ignore_ascii_case(name))
    }

    /// SGPRs in a mask with a bit for each lane.
    pub fn lane_mask_dwords(&self) -> u32 {
        self.wave_size / 32
    }
}
