//! Where strict mode ends a batch, so that one draw can be checked against another.
//!
//! Draws that share their targets, and that neither store nor read input attachments, need no waits
//! between them. They stay one job, and so keep every thread busy.

use std::collections::hash_map::Entry;

use amdgpu::registers::*;
use rustc_hash::FxHashMap;

use super::state::Draw;
use crate::Result;
use crate::workers::Machine;

const COLOR_TARGETS: usize = 8;
/// Those that tell one target from another. Of a target's address, the low bits will do.
const COLOR_REGISTERS: [Register; 3] = [CB_COLOR0_BASE, CB_COLOR0_VIEW, CB_COLOR0_VIEW2];
const DEPTH_REGISTERS: [Register; 4] =
    [DB_Z_WRITE_BASE, DB_STENCIL_WRITE_BASE, DB_DEPTH_VIEW, DB_DEPTH_VIEW1];

#[derive(Default)]
pub(super) struct Separation {
    /// Of the last draw.
    targets: ([[u32; COLOR_TARGETS]; COLOR_REGISTERS.len()], [u32; DEPTH_REGISTERS.len()], u32),
    is_alone: bool,
    /// By their addresses, whether the batch's shaders make a draw a job of its own.
    shaders: FxHashMap<u64, bool>,
}

impl Separation {
    pub fn starts_job(
        &mut self,
        machine: Machine,
        registers: &RegisterFile,
        draw: &Draw,
    ) -> Result<bool> {
        self.is_alone = false;
        for launch in draw.pixel.iter().map(|pixel| &pixel.launch).chain(draw.front.launches()) {
            let (shader, Machine { programs, memory, .. }) = (&launch.shader, machine);
            self.is_alone |= match self.shaders.entry(shader.address) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => *place.insert(programs.stores_or_loads_images(
                    shader,
                    &launch.target,
                    memory,
                )?),
            };
        }
        let of_each =
            |first: Register| std::array::from_fn(|slot| registers.get(first.nth(slot as u32)));
        // A target that is turned off keeps its address, and may then be sampled.
        let colors = (0..COLOR_TARGETS as u32).map(|slot| CB_COLOR0_INFO::FORMAT.nth(slot));
        let formats = colors.chain([DB_Z_INFO::FORMAT.moving(), DB_STENCIL_INFO::FORMAT.moving()]);
        let bound = formats.fold(0, |bound, format| bound << 1 | u32::from(registers.flag(format)));
        let targets =
            (COLOR_REGISTERS.map(of_each), DEPTH_REGISTERS.map(|it| registers.get(it)), bound);
        Ok(std::mem::replace(&mut self.targets, targets) != targets || self.is_alone)
    }

    pub fn ends_job(&self) -> bool {
        self.is_alone
    }

    /// Code may change between jobs.
    pub fn forget_shaders(&mut self) {
        self.shaders.clear();
    }
}
