//! Runs a shader that has not been lowered, to tell what compiled code should compute.
//!
//! A subgroup runs in lockstep under a mask of active lanes, and comes together again at the end of
//! each `if` and `loop`. The subgroups of a workgroup take turns from barrier to barrier.
//!
//! [`dispatch`] and [`shade`] are for programs that have only one right result. For any other, an
//! [`Interpreter`] keeps with each value a [`Doubt`]: how far from it compiled code may be.

mod adrift;
mod control;
mod cross_lane;
mod doubt;
mod execute;
mod host;
mod image;
mod inputs;
mod intersect;
mod matrix;
mod memory;
mod primitives;
mod program;
mod register;
mod resources;
mod sampler;
mod subgroup;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::{BTreeMap, HashMap};

use self::control::Stop;
pub use self::doubt::{Datum, Doubt};
pub use self::host::{Address, Host, ImageShape, Sampler, Site, Texel};
use self::inputs::Inputs;
pub use self::primitives::{Emitted, Patch, control, emit};
use self::program::Program;
pub use self::resources::{Buffer, Outputs, Place, Resources, Texture, dispatch, shade};
use self::subgroup::Subgroup;
use crate::{Op, Shader, SystemValue, Varying};

/// What undefined values hold, so that a use of one shows.
const GARBAGE: u64 = 0xcdcd_cdcd_cdcd_cdcd;

/// The inputs of an invocation of a graphics stage. What is missing reads zero.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub helper: bool,
    /// By value and component.
    pub system: HashMap<(SystemValue, u8), u32>,
    /// At the pixel's centre, for a fragment.
    pub inputs: BTreeMap<Varying, u32>,
    /// What a tessellation or a geometry shader reads.
    pub patch: Patch,
}

/// How a vertex or a fragment ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Wrote(BTreeMap<Varying, Datum>),
    /// It was a helper, or was killed.
    Dropped,
    /// Whether it was killed hangs on a value in doubt.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Trap {
    #[error("the shader ran past the step limit")]
    StepLimit,
    #[error("only some subgroups of a workgroup reached a barrier")]
    PartialBarrier,
    #[error("an access lies outside its memory")]
    OutOfRange,
    #[error("an access is not aligned as it claims")]
    Misaligned,
    #[error("a descriptor names nothing of its kind")]
    Unbound,
    #[error("an address hangs on a value in doubt")]
    DoubtfulAddress,
    #[error("whether memory is written hangs on a value in doubt")]
    DoubtfulBranch,
    #[error("the lanes disagree on a cooperative matrix")]
    DivergentMatrix,
    #[error("the interpreter cannot run this {}", .0.info().name)]
    Unsupported(Op),
}

pub struct Interpreter<'a>(Program<'a>);

impl<'a> Interpreter<'a> {
    pub fn with_doubts(shader: &'a Shader) -> Self {
        Self(Program::new(shader, true))
    }

    fn without_doubts(shader: &'a Shader) -> Self {
        Self(Program::new(shader, false))
    }

    /// Runs one workgroup of a dispatch.
    pub fn workgroup(
        &self,
        host: &mut dyn Host,
        group: [u32; 3],
        groups: [u32; 3],
    ) -> Result<(), Trap> {
        let info = &self.0.shader.info;
        let (invocations, lanes) = (info.workgroup_invocations(), info.subgroup_size);
        let start = |first: u32| {
            let inputs = Inputs::Compute { group, groups, first };
            Subgroup::new(&self.0, inputs, lanes.min(invocations - first))
        };
        let mut subgroups: Vec<_> = (0..invocations).step_by(lanes as usize).map(start).collect();
        host.start_workgroup(info.shared_bytes);
        loop {
            let mut waiting = 0;
            for subgroup in &mut subgroups {
                waiting += usize::from(subgroup.run(host)? == Stop::Barrier);
            }
            match waiting {
                0 => return Ok(()),
                some if some < subgroups.len() => return Err(Trap::PartialBarrier),
                _ => host.pass_barrier(),
            }
        }
    }

    /// Runs one subgroup of vertices or fragments. Fragments come in quads: top left, top right,
    /// bottom left, bottom right.
    pub fn subgroup(&self, host: &mut dyn Host, lanes: &[Invocation]) -> Result<Vec<Fate>, Trap> {
        self.run_to_end(host, lanes).map(Subgroup::into_fates)
    }

    fn run_to_end<'s>(
        &'s self,
        host: &mut dyn Host,
        lanes: &'s [Invocation],
    ) -> Result<Subgroup<'s>, Trap> {
        let mut subgroup = Subgroup::new(&self.0, Inputs::Graphics(lanes), lanes.len() as u32);
        while subgroup.run(host)? != Stop::End {}
        Ok(subgroup)
    }
}

/// The place of the `index`th cell in a grid, x counting fastest.
pub fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

/// The lanes in a mask, lowest first.
#[inline]
fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The lanes of `among` that pass a test.
fn mask_of(among: u64, test: impl Fn(usize) -> bool) -> u64 {
    lanes(among).filter(|&lane| test(lane)).fold(0, |mask, lane| mask | 1 << lane)
}
