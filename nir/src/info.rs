//! Facts about a shader as a whole.

use crate::{Op, Properties};

/// The API's stage, which need not be the hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    /// Whether its invocations come in workgroups, which have shared memory.
    #[inline]
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// Whether it is a stage of a ray tracing pipeline.
    #[inline]
    pub fn is_called(self) -> bool {
        use Stage::*;
        matches!(self, RayGeneration | Intersection | AnyHit | ClosestHit | Miss | Callable)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Info {
    pub stage: Stage,
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    pub shared_bytes: u32,
    pub scratch_bytes: u32,
    /// What a lane's stacks take: those of its ray queries, or all the frame of a shader that is called.
    pub stack_bytes: u32,
    /// For 16, 32 and 64 bits.
    pub float_modes: [FloatMode; 3],
    /// No pass may change any result, so that another shader gets the same from the same code.
    pub is_invariant: bool,
    /// Helper lanes take part in every operation across lanes, and not only in those on quads.
    pub needs_full_quads: bool,
    /// Some `demote`s stand for kills, so the source does not promise that helpers ever finish.
    pub demotes_kills: bool,
    /// How many registers [`Op::KeepForQuad`] needs that nothing else writes, in any lane.
    pub quad_slots: u32,
}

impl Info {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            workgroup_size: [1; 3],
            subgroup_size: 64,
            shared_bytes: 0,
            scratch_bytes: 0,
            stack_bytes: 0,
            float_modes: [FloatMode::default(); 3],
            is_invariant: false,
            needs_full_quads: false,
            demotes_kills: false,
            quad_slots: 0,
        }
    }

    /// Whether an expression of this size may be replaced by one that is equal only in real numbers.
    #[inline]
    pub fn allows_inexact(&self, bits: u8) -> bool {
        !self.is_invariant && self.float_mode(bits).is_free()
    }

    /// Whether an operation on constants may be evaluated. In an invariant shader that could
    /// depend on whether a loop was unrolled, so it must give just what the chip would.
    #[inline]
    pub(crate) fn allows_folding(&self, op: Op) -> bool {
        !(self.is_invariant && op.is(Properties::APPROXIMATE))
    }

    pub fn float_mode(&self, bits: u8) -> FloatMode {
        self.float_modes[usize::from(bits / 32)]
    }

    pub fn workgroup_invocations(&self) -> u32 {
        self.workgroup_size.iter().fold(1, |product, &size| product.saturating_mul(size))
    }
}

/// Push constants end here at the latest, and that much memory lies behind their address.
pub const MAX_PUSH_BYTES: u32 = 256;

/// What the shader demands of floats of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub denormals: Denormals,
    pub rounding: Rounding,
    /// Signed zeros, infinities and NaNs must come out right, so no inexact rule applies.
    pub preserve_specials: bool,
}

impl FloatMode {
    /// Whether it demands nothing that an inexact rule could break.
    pub fn is_free(self) -> bool {
        !self.preserve_specials
            && self.denormals != Denormals::Flush
            && self.rounding == Rounding::Any
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    #[default]
    Any,
    Preserve,
    Flush,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    Any,
    NearestEven,
    TowardZero,
}
