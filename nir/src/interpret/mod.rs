//! Runs a shader that has not been lowered, to tell what compiled code should compute.
//!
//! A subgroup runs in lockstep under a mask of active lanes, and comes together again at the end of
//! each `if` and `loop`. The subgroups of a workgroup take turns from barrier to barrier.

mod control;
mod cross_lane;
mod image;
mod memory;
mod subgroup;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use self::control::Stop;
use self::subgroup::{Inputs, Program, Subgroup};
use crate::{Op, Shader, SystemValue, Varying};

/// What undefined values hold, so that a use of one shows.
const GARBAGE: u64 = 0xcdcd_cdcd_cdcd_cdcd;

/// A set, a binding, and an element of its array.
pub type Place = (u32, u32, u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub binding: Place,
    pub bytes: Vec<u8>,
}

/// A 2D image, or a texel buffer of one row. A sample takes the nearest texel of the nearest level,
/// and repeats at the edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    pub binding: Place,
    pub width: u32,
    pub height: u32,
    /// The texels of each level, row by row, as a shader sees them.
    pub levels: Vec<Vec<[u32; 4]>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resources {
    pub buffers: Vec<Buffer>,
    pub textures: Vec<Texture>,
    pub push_constants: Vec<u8>,
    /// How many instructions a subgroup may run.
    pub step_limit: u64,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            buffers: Vec::new(),
            textures: Vec::new(),
            push_constants: Vec::new(),
            step_limit: 10_000_000,
        }
    }
}

impl Resources {
    /// The device address of the buffer at this index.
    pub fn address(index: usize) -> u64 {
        (index as u64 + 1) << 32
    }
}

/// The inputs of a vertex or a fragment. What is missing reads zero.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub helper: bool,
    /// By value and component.
    pub system: HashMap<(SystemValue, u8), u32>,
    /// At the pixel's centre, for a fragment.
    pub inputs: BTreeMap<Varying, u32>,
}

pub type Outputs = BTreeMap<Varying, u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    #[error("the shader ran past the step limit")]
    StepLimit,
    #[error("only some subgroups of a workgroup reached a barrier")]
    PartialBarrier,
    #[error("a write lies outside its memory")]
    OutOfRange,
    #[error("a descriptor names nothing")]
    Unbound,
    #[error("the interpreter cannot run this {}", .0.info().name)]
    Unsupported(Op),
}

/// Runs a compute shader's workgroups, one after another.
pub fn dispatch(shader: &Shader, groups: [u32; 3], resources: &mut Resources) -> Result<(), Trap> {
    let program = Program::new(shader);
    let (invocations, lanes) = (shader.info.workgroup_invocations(), shader.info.subgroup_size);
    for index in 0..groups.iter().product() {
        let group = coordinates(index, groups);
        let start = |first: u32| {
            Subgroup::new(
                &program,
                Inputs::Compute { group, groups, first },
                lanes.min(invocations - first),
            )
        };
        let mut subgroups: Vec<_> = (0..invocations).step_by(lanes as usize).map(start).collect();
        let mut shared = vec![GARBAGE as u8; shader.info.shared_bytes as usize];
        loop {
            let mut waiting = 0;
            for subgroup in &mut subgroups {
                waiting += usize::from(subgroup.run(resources, &mut shared)? == Stop::Barrier);
            }
            match waiting {
                0 => break,
                some if some < subgroups.len() => return Err(Trap::PartialBarrier),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Runs a vertex or a fragment shader. Fragments come in quads: top left, top right, bottom left,
/// bottom right. A helper, or a fragment that was killed, has no outputs.
pub fn shade(
    shader: &Shader,
    invocations: &[Invocation],
    resources: &mut Resources,
) -> Result<Vec<Option<Outputs>>, Trap> {
    let program = Program::new(shader);
    let mut outputs = Vec::new();
    for lanes in invocations.chunks(shader.info.subgroup_size as usize) {
        let mut subgroup = Subgroup::new(&program, Inputs::Graphics(lanes), lanes.len() as u32);
        while subgroup.run(resources, &mut [])? != Stop::End {}
        outputs.extend(subgroup.into_outputs());
    }
    Ok(outputs)
}

/// The place of the `index`th cell in a grid, x counting fastest.
fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

/// The lanes in a mask, lowest first.
fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
