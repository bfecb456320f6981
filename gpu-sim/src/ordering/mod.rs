//! Strict mode's check that work is ordered: that a packet has waited for earlier work, and acted on
//! the caches in between, before later work touches the same bytes.
//!
//! The simulator runs each *job* (a dispatch, a batch of draws, or a packet's own access) to its end
//! and straight on memory, so it has to work out what the chip would still have in flight. This is
//! race detection with vector clocks, after Flanagan and Freund, "FastTrack" (PLDI 2009). Each thread
//! notes the bytes that it touches in a [`Journal`]. When the job ends, the [`Ledger`] holds them
//! against those of earlier jobs, and files them with the time. [`Progress`] has the clocks: for
//! each [`Agent`], the time up to which its work is known to have got how far. Waits and cache
//! actions only move clocks. Nothing is checked within a job.

mod footprint;
mod journal;
mod ledger;
mod progress;

pub(crate) use journal::Journal;
pub(crate) use ledger::{Ledger, SharedLedger, Signal};
pub(crate) use progress::Actions;
use progress::Progress;

/// A part of the chip that runs beside the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Agent {
    #[default]
    Compute,
    /// Its work is known to be done when the graphics ring has taken its entries.
    Task,
    /// With the fetch of indices.
    Vertex,
    Pixel,
    Color,
    Depth,
    Dma,
    /// The command processor itself, whose accesses are over when their packet is.
    Packet,
}

impl Agent {
    pub const ALL: [Self; 8] = [
        Self::Compute,
        Self::Task,
        Self::Vertex,
        Self::Pixel,
        Self::Color,
        Self::Depth,
        Self::Dma,
        Self::Packet,
    ];
    /// What an event at the end of the pipe waits for.
    pub const PIPE: &[Self] = &[Self::Compute, Self::Vertex, Self::Pixel, Self::Color, Self::Depth];
    pub const GRAPHICS: &[Self] = &[Self::Vertex, Self::Pixel, Self::Color, Self::Depth];
    pub const BACK_ENDS: &[Self] = &[Self::Color, Self::Depth];

    pub fn does(self, kind: Kind) -> Use {
        Use { agent: self, kind }
    }

    fn is_back_end(self) -> bool {
        matches!(self, Self::Color | Self::Depth)
    }

    fn keeps_own_order(self) -> bool {
        !matches!(self, Self::Compute | Self::Task | Self::Vertex | Self::Pixel)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Compute => "a dispatch",
            Self::Task => "a task shader",
            Self::Vertex => "a draw's vertex stage",
            Self::Pixel => "a pixel shader",
            Self::Color => "the colour back end",
            Self::Depth => "the depth back end",
            Self::Dma => "DMA",
            Self::Packet => "a packet",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Read,
    Write,
    /// A read by the texture unit, through the L1.
    ImageRead,
    /// Atomics and accesses with `glc`, which may race with each other.
    CoherentRead,
    CoherentWrite,
    /// A back end's accesses to stencil and multisampled surfaces, whose lines gfx9's L2 keeps apart
    /// from those of shaders.
    ApartRead,
    ApartWrite,
}

impl Kind {
    pub fn of_load(glc: bool) -> Self {
        if glc { Self::CoherentRead } else { Self::Read }
    }

    pub fn of_store(glc: bool) -> Self {
        if glc { Self::CoherentWrite } else { Self::Write }
    }

    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::CoherentWrite | Self::ApartWrite)
    }

    fn is_coherent(self) -> bool {
        matches!(self, Self::CoherentRead | Self::CoherentWrite)
    }

    fn is_apart(self) -> bool {
        matches!(self, Self::ApartRead | Self::ApartWrite)
    }
}

/// Who touches some bytes, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Use {
    agent: Agent,
    kind: Kind,
}
