//! The chips, and every difference between them.
//!
//! Whether a chip has an opcode, and in which encodings, is [`Opcode::on`](crate::isa::Opcode::on).

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::Facts;
use crate::surface::Tiling;

/// An instruction set generation.
///
/// It cannot be compared, so that a new one fails to build wherever a decision is needed: code
/// asks for one of the [`Facts`], or names every generation in a `match`.
#[derive(Clone, Copy, Debug)]
pub enum Generation {
    /// Polaris.
    Gfx8,
    /// Vega.
    Gfx9,
    /// RDNA 1.
    Gfx10_1,
    /// RDNA 2.
    Gfx10_3,
    /// RDNA 3.
    Gfx11,
    /// RDNA 3.5.
    Gfx11_5,
    /// RDNA 4.
    Gfx12,
}

impl Generation {
    pub(crate) const ALL: [Self; 7] = {
        use Generation::*;
        [Gfx8, Gfx9, Gfx10_1, Gfx10_3, Gfx11, Gfx11_5, Gfx12]
    };

    /// The number after `gfx`, which is the version of the instruction set.
    pub const fn major(self) -> u8 {
        match self {
            Self::Gfx8 => 8,
            Self::Gfx9 => 9,
            Self::Gfx10_1 | Self::Gfx10_3 => 10,
            Self::Gfx11 | Self::Gfx11_5 => 11,
            Self::Gfx12 => 12,
        }
    }
}

/// A chip, and the wave size that it runs.
#[derive(Clone, Copy)]
// `spirv-compile` exports this type, so what its users may not rely on is hidden from the docs.
pub struct Target {
    /// LLVM's name for the processor.
    pub name: &'static str,
    /// Code names and products, in lower case.
    pub aliases: &'static [&'static str],
    pub wave_size: u32,
    /// For constant functions, which cannot dereference a target.
    pub(crate) facts: &'static Facts,
}

const POLARIS: Facts = Facts::of(Generation::Gfx8);
const VEGA10: Facts = Facts::of(Generation::Gfx9);
const VEGA20: Facts = Facts {
    elf_machine: 0x2f,
    has_dot_products: true,
    has_fma_mix: true,
    flushes_on_binning_transition: true,
    misplaces_hull_vertex_ids: false,
    ..VEGA10
};
const NAVI10: Facts = Facts::of(Generation::Gfx10_1);
const NAVI12: Facts =
    Facts { elf_machine: 0x34, has_dot_products: true, tiling: Tiling::Navi12, ..NAVI10 };
const NAVI14: Facts = Facts { elf_machine: 0x35, ..NAVI12 };
const NAVI21: Facts = Facts::of(Generation::Gfx10_3);
const NAVI22: Facts = Facts { elf_machine: 0x37, ..NAVI21 };
const NAVI23: Facts = Facts { elf_machine: 0x38, misplaces_coarse_depth: false, ..NAVI21 };
const VAN_GOGH: Facts = Facts { elf_machine: 0x39, ..NAVI21 };
const NAVI24: Facts = Facts { elf_machine: 0x3e, ..NAVI23 };
const REMBRANDT: Facts = Facts { elf_machine: 0x3d, ..NAVI23 };
const RAPHAEL: Facts = Facts { elf_machine: 0x45, ..NAVI23 };
const NAVI31: Facts = Facts::of(Generation::Gfx11);
const NAVI32: Facts = Facts { elf_machine: 0x46, ..NAVI31 };
const NAVI33: Facts =
    Facts { elf_machine: 0x47, wave64_vgpr_pool: 512, wave64_vgpr_granule: 8, ..NAVI31 };
const PHOENIX: Facts = Facts { elf_machine: 0x44, ..NAVI33 };
const STRIX_POINT: Facts = Facts::of(Generation::Gfx11_5);
const STRIX_HALO: Facts =
    Facts { elf_machine: 0x4a, wave64_vgpr_pool: 768, wave64_vgpr_granule: 12, ..STRIX_POINT };
const NAVI44: Facts = Facts::of(Generation::Gfx12);
const NAVI48: Facts = Facts { elf_machine: 0x4e, ..NAVI44 };

#[rustfmt::skip]
const POLARIS_NAMES: &[&str] = &[
    "polaris10", "polaris11", "polaris12", "vegam",
    "rx460", "rx470", "rx480", "rx550", "rx560", "rx570", "rx580", "rx590",
];

impl Target {
    /// What a step of `RSRC2.LDS_SIZE` counts.
    #[doc(hidden)]
    pub const LDS_ENCODING_GRANULE: u32 = 512;
    #[doc(hidden)]
    pub const CODE_LINE_BYTES: u32 = 64;

    pub const GFX803: Self = Self::new("gfx803", POLARIS_NAMES, &POLARIS);
    pub const GFX900: Self =
        Self::new("gfx900", &["vega10", "vega56", "vega64", "rx-vega56", "rx-vega64"], &VEGA10);
    pub const GFX906: Self = Self::new("gfx906", &["vega20", "radeon-vii"], &VEGA20);
    pub const GFX1010: Self = Self::new("gfx1010", &["navi10", "rx5600", "rx5700"], &NAVI10);
    pub const GFX1012: Self = Self::new("gfx1012", &["navi14", "rx5300", "rx5500"], &NAVI14);
    pub const GFX1030: Self =
        Self::new("gfx1030", &["navi21", "rx6800", "rx6900", "rx6950"], &NAVI21);
    pub const GFX1030_WAVE32: Self = Self::GFX1030.with_wave_size(32).unwrap();
    pub const GFX1100: Self = Self::new("gfx1100", &["navi31", "rx7900"], &NAVI31);
    pub const GFX1151: Self = Self::new("gfx1151", &["strix-halo", "8050s", "8060s"], &STRIX_HALO);
    pub const GFX1201: Self = Self::new("gfx1201", &["navi48", "rx9070"], &NAVI48);

    #[doc(hidden)]
    pub const ALL: [Self; 21] = [
        Self::GFX803,
        Self::GFX900,
        Self::GFX906,
        Self::GFX1010,
        Self::new("gfx1011", &["navi12"], &NAVI12),
        Self::GFX1012,
        Self::GFX1030,
        Self::new("gfx1031", &["navi22", "rx6700", "rx6750"], &NAVI22),
        Self::new("gfx1032", &["navi23", "rx6600", "rx6650"], &NAVI23),
        Self::new("gfx1033", &["vangogh", "steam-deck"], &VAN_GOGH),
        Self::new("gfx1034", &["navi24", "rx6400", "rx6500"], &NAVI24),
        Self::new("gfx1035", &["rembrandt", "660m", "680m"], &REMBRANDT),
        Self::new("gfx1036", &["raphael"], &RAPHAEL),
        Self::GFX1100,
        Self::new("gfx1101", &["navi32", "rx7700", "rx7800"], &NAVI32),
        Self::new("gfx1102", &["navi33", "rx7600", "rx7650"], &NAVI33),
        Self::new("gfx1103", &["phoenix", "740m", "760m", "780m"], &PHOENIX),
        Self::new("gfx1150", &["strix-point", "880m", "890m"], &STRIX_POINT),
        Self::GFX1151,
        Self::new("gfx1200", &["navi44", "rx9060"], &NAVI44),
        Self::GFX1201,
    ];

    /// One for each instruction set and wave size: every other target runs code as one of these does.
    #[doc(hidden)]
    pub const DISTINCT: [Self; 15] = {
        const fn narrow(target: Target) -> Target {
            target.with_wave_size(32).unwrap()
        }
        [
            Self::GFX803,
            Self::GFX900,
            Self::GFX906,
            Self::GFX1010,
            narrow(Self::GFX1010),
            Self::GFX1012,
            narrow(Self::GFX1012),
            Self::GFX1030,
            narrow(Self::GFX1030),
            Self::GFX1100,
            narrow(Self::GFX1100),
            Self::GFX1151,
            narrow(Self::GFX1151),
            Self::GFX1201,
            narrow(Self::GFX1201),
        ]
    };

    const fn new(
        name: &'static str,
        aliases: &'static [&'static str],
        facts: &'static Facts,
    ) -> Self {
        Self { name, aliases, wave_size: 64, facts }
    }

    /// Every chip, in wave64.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter()
    }

    /// The chip with this name or alias, in wave64. Letter case, spaces and hyphens do not matter,
    /// and a product may be written in full: `AMD Radeon RX 7900 XTX`.
    pub fn by_name(name: &str) -> Option<Self> {
        let wanted = plain_name(name);
        let matches = |known: &&str| plain_name(known) == wanted;
        Self::all().find(|target| matches(&target.name) || target.aliases.iter().any(matches))
    }

    /// The same chip with waves of this many lanes, if it runs those.
    pub const fn with_wave_size(self, wave_size: u32) -> Option<Self> {
        let runs = wave_size == 64 || wave_size == self.facts.native_wave_size;
        if runs { Some(Self { wave_size, ..self }) } else { None }
    }

    /// Whether a vector instruction runs as two passes, one for each half of the wave.
    #[inline]
    #[doc(hidden)]
    pub const fn runs_in_halves(&self) -> bool {
        self.wave_size > self.facts.native_wave_size
    }

    /// SGPRs in a mask with a bit for each lane.
    #[inline]
    #[doc(hidden)]
    pub const fn lane_mask_dwords(&self) -> u32 {
        self.wave_size / 32
    }

    /// The VGPRs that the waves of a SIMD share.
    #[inline]
    #[doc(hidden)]
    pub fn vgpr_pool(&self) -> u32 {
        self.in_own_vgprs(self.wave64_vgpr_pool)
    }

    #[inline]
    #[doc(hidden)]
    pub fn vgpr_granule(&self) -> u32 {
        self.in_own_vgprs(self.wave64_vgpr_granule)
    }

    /// What a step of `RSRC1.VGPRS` counts.
    #[inline]
    #[doc(hidden)]
    pub fn vgpr_encoding_granule(&self) -> u32 {
        self.in_own_vgprs(self.wave64_vgpr_encoding_granule)
    }

    /// A narrower wave takes less of the same register file.
    #[inline]
    fn in_own_vgprs(&self, wave64_vgprs: u32) -> u32 {
        if self.wave_size == 32 { wave64_vgprs * 2 } else { wave64_vgprs }
    }
}

/// Without the brand, and without the suffixes that only tell one chip's products apart. Those of
/// laptops stay, since the same number is then often another chip.
fn plain_name(name: &str) -> String {
    let name = name.replace([' ', '-', '_'], "").to_ascii_lowercase();
    let unbranded = name.trim_start_matches("amd").trim_start_matches("radeon");
    let is_product = unbranded.starts_with("rx");
    let mut bare = ["xtx", "xt", "gre"].iter().filter_map(|suffix| unbranded.strip_suffix(suffix));
    bare.next().filter(|_| is_product).unwrap_or(unbranded).into()
}

#[doc(hidden)]
impl Deref for Target {
    type Target = Facts;

    #[inline]
    fn deref(&self) -> &Facts {
        self.facts
    }
}

// The name decides the facts.
impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.wave_size) == (other.name, other.wave_size)
    }
}

impl Eq for Target {}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, self.wave_size).hash(state);
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, wave_size, .. } = self;
        f.debug_struct("Target").field("name", name).field("wave_size", wave_size).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_chip_in_any_case() {
        for target in Target::ALL {
            for name in target.aliases.iter().chain([&target.name]) {
                assert_eq!(Target::by_name(&name.to_uppercase()), Some(target));
            }
        }
    }

    #[test]
    fn names_are_taken_as_people_write_them() {
        for (name, chip) in [
            ("RX 7900 XTX", Some("gfx1100")),
            ("AMD Radeon RX 9070 XT", Some("gfx1201")),
            ("rx6800xt", Some("gfx1030")),
            ("rx480", Some("gfx803")),
            ("SteamDeck", Some("gfx1033")),
            ("Radeon 780M", Some("gfx1103")),
            ("Navi-31", Some("gfx1100")),
            ("RX 6800M", None),
            ("gfx1100xt", None),
            ("gfx1300", None),
            ("radeon", None),
        ] {
            assert_eq!(Target::by_name(name).map(|target| target.name), chip, "{name}");
        }
    }

    #[test]
    fn only_rdna_runs_wave32_and_with_twice_the_registers() {
        assert_eq!(Target::GFX900.with_wave_size(32), None);
        assert_eq!(Target::GFX1030.with_wave_size(16), None);
        let narrow = Target::GFX1030_WAVE32;
        assert_eq!((narrow.vgpr_pool(), narrow.vgpr_granule()), (1024, 16));
        assert_eq!(narrow.with_wave_size(64), Some(Target::GFX1030));
    }
}
