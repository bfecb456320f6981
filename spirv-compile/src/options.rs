//! How to compile.

use amdgpu::Target;

use crate::{Layout, State};

/// Equal sources and options give equal code, so their hash can key a cache.
#[derive(Clone, Copy, Debug, Hash)]
#[non_exhaustive]
pub struct Options<'a> {
    pub target: Target,
    /// If absent, [`Layout::reflected`], or for a pair [`Layout::reflected_pair`].
    pub layout: Option<&'a Layout>,
    /// Compute shaders need none. If absent, attributes have 32-bit channels and lie 32 bytes apart
    /// in one buffer, targets are RGBA32, and there are 4 samples if the shader runs for each.
    pub state: Option<&'a State>,
    /// Buffer accesses may be out of range (`robustBufferAccess`).
    pub robust_buffers: bool,
    /// Descriptors may be all zeros, and queries of them give zero (`nullDescriptor`).
    pub null_descriptors: bool,
    pub keep: Keep,
    #[doc(hidden)]
    pub debug: Debug,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            target: Target::GFX900,
            layout: None,
            state: None,
            robust_buffers: false,
            null_descriptors: false,
            keep: Keep::default(),
            debug: Debug::default(),
        }
    }
}

/// Which of the [`Listings`](crate::Listings) to write. Each costs time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Keep {
    pub assembly: bool,
    pub nir: bool,
    pub backend: bool,
    pub cfg: bool,
    /// What the command's statistics and pages are made of.
    #[doc(hidden)]
    pub findings: bool,
}

/// Switches for tests and for finding faults.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Debug {
    pub no_optimization: bool,
    /// `validate` covers `nir` too.
    pub switches: aco_like_backend::Switches,
}

impl Debug {
    pub const NAMES: [&'static str; 9] = [
        "validate",
        "no-opt",
        "no-combining",
        "no-scheduling",
        "force-spills",
        "force-waits",
        "omit-waits",
        "omit-hazards",
        "omit-memory-legalizer",
    ];

    /// Turns on the switch of that name, and says whether there is one.
    pub fn enable(&mut self, name: &str) -> bool {
        let switches = &mut self.switches;
        let flags = [
            &mut switches.validate,
            &mut self.no_optimization,
            &mut switches.no_combining,
            &mut switches.no_scheduling,
            &mut switches.force_spills,
            &mut switches.force_waits,
            &mut switches.omit_waits,
            &mut switches.omit_hazards,
            &mut switches.omit_memory_legalizer,
        ];
        let named = Self::NAMES.into_iter().zip(flags).find(|(known, _)| *known == name);
        named.map(|(_, flag)| *flag = true).is_some()
    }
}
