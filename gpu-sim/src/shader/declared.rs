//! What is settled before a wave starts: its stage, what its shader declares, and its chip.

use amdgpu::Target;

/// The hardware stage, which decides what a wave must export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Compute,
    /// LS and HS, which export nothing.
    Hull,
    /// ES and GS before NGG, likewise.
    Geometry,
    Vertex,
    Pixel,
}

impl Stage {
    pub fn exports(self) -> bool {
        matches!(self, Self::Vertex | Self::Pixel)
    }
}

/// What the registers of a stage declare about its code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shader {
    pub stage: Stage,
    /// A vertex wave of NGG, whose workgroup answers for what is exported, or of a stream that is
    /// not rasterised.
    pub may_export_nothing: bool,
    pub address: u64,
    pub vgprs: u32,
    /// Those that hold VCC and the flat scratch base count too. Gfx10 gives every wave all.
    pub sgprs: u32,
    pub float_mode: u8,
    pub dx10_clamp: bool,
    pub ieee_mode: bool,
    /// For each wave.
    pub scratch_bytes: u32,
    /// Whether a pixel shader has any colour or depth export format.
    pub has_export_memory: bool,
    /// The address of the table of border colours.
    pub border_table: u64,
    /// On gfx10, in place of the wave size of the unit's target.
    pub wave_size: Option<u32>,
    /// On gfx10: a workgroup's waves take turns between two compute units.
    pub wgp_mode: bool,
    /// On gfx10: samples and other loads keep no order between them.
    pub unordered_samples: bool,
    /// On gfx10 in wave64: those after `vgprs` whose 32 lanes both halves of the wave see.
    pub shared_vgprs: u32,
}

/// One of [`Target::DISTINCT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetKind(u8);

impl TargetKind {
    pub fn of(target: &Target) -> Self {
        let traits = |target: &Target| {
            (target.generation as u8, target.wave_size, target.has_fma_mix, target.has_dot_products)
        };
        let index = Target::DISTINCT.iter().position(|known| traits(known) == traits(target));
        Self(index.expect("every kind of target is listed") as u8)
    }

    #[inline]
    pub fn get(self) -> &'static Target {
        static TARGETS: [Target; Target::DISTINCT.len()] = Target::DISTINCT;
        &TARGETS[usize::from(self.0)]
    }
}
