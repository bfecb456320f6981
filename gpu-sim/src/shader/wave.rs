//! A wave: its registers, where it is, and what it has exported.

use amdgpu::isa::Reg;

use super::declared::{Shader, TargetKind};
use super::entry::Entry;
use super::exported::{Exported, Exports, Requests};
use super::messages::Messages;
use super::port::lds;
use super::registers::{Registers, Slot, VGPRS};
use super::strict::{Checker, fill_with_garbage};
use super::watchdog::Watchdog;
use crate::lanes::{Lanes, first_lanes};

/// A pixel wave's place in the order of those that overlap, on gfx10.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderedWave {
    pub packer: u32,
    pub id: u32,
    /// The wave that it waits for.
    pub overlapped: u32,
}

/// Large, and meant to be used again: [`ComputeUnit::start`](super::ComputeUnit::start) resets it.
pub struct Wave {
    pub(super) registers: Box<Registers>,
    pub(super) state: State,
}

/// All of a wave but its registers.
#[derive(Default)]
pub struct State {
    pub shader: Shader,
    /// The program that it runs, and the next block of that.
    pub entry: Entry,
    pub block: usize,
    pub ended: bool,
    /// At a barrier.
    pub waiting: bool,
    /// At its block's [`Exit::Halfway`](super::program::Exit::Halfway).
    pub halfway: bool,
    pub blocks_run: u64,
    pub watchdog: Watchdog,
    pub initial_exec: u64,
    pub scratch_offset: u32,
    pub ordered: Option<OrderedWave>,
    pub exports: Exports,
    pub messages: Messages,
    pub checker: Checker,
}

impl State {
    #[inline]
    pub fn target(&self) -> &'static amdgpu::Target {
        self.entry.target.get()
    }
}

impl Default for Wave {
    fn default() -> Self {
        Self { registers: Box::new(Registers::ZEROED), state: State::default() }
    }
}

impl Wave {
    pub(super) fn reset(&mut self, shader: &Shader, strict: bool, kind: TargetKind) {
        let (state, target) = (&mut self.state, kind.get());
        state.shader = *shader;
        state.entry = Entry::of(shader, strict, kind);
        state.block = 0;
        state.ended = false;
        state.waiting = false;
        state.halfway = false;
        state.blocks_run = 0;
        state.watchdog = Watchdog::default();
        state.scratch_offset = 0;
        state.ordered = None;
        state.exports.reset();
        state.messages.reset();
        if strict {
            state.checker.reset(target);
            let vgprs = VGPRS.min((shader.vgprs + shader.shared_vgprs) as usize);
            fill_with_garbage(self.registers.rows[..vgprs].as_flattened_mut());
            fill_with_garbage(&mut self.registers.scalars[..Slot::EXEC.0.into()]);
            self.registers.set_scc(true);
            if target.lds_needs_m0 {
                // Garbage would be a limit that lets nearly everything through.
                self.registers[Slot::M0] &= !lds::LIMIT_MASK;
            }
            self.registers.set_pair(Slot::SCRATCH_BASE, self.registers.pair(Slot(0)));
        }
        self.set_exec(u64::MAX);
    }

    pub fn sgprs_mut(&mut self) -> &mut [u32] {
        &mut self.registers.scalars[..self.state.target().addressable_sgprs as usize]
    }

    pub fn m0(&self) -> u32 {
        self.registers.m0()
    }

    pub fn sgprs(&self) -> &[u32] {
        &self.registers.scalars[..self.state.target().addressable_sgprs as usize]
    }

    #[inline]
    pub fn vgpr_mut(&mut self, index: usize) -> &mut Lanes {
        &mut self.registers.rows[..VGPRS][index]
    }

    /// Sets the first lanes, and leaves the others as they are.
    #[inline]
    pub fn load_vgpr(&mut self, index: usize, values: impl Iterator<Item = u32>) {
        self.vgpr_mut(index).iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
    }

    pub fn vgpr(&self, index: usize) -> &Lanes {
        &self.registers.rows[..VGPRS][index]
    }

    /// The lanes that it starts with: all, unless this is called.
    pub fn set_exec(&mut self, mask: u64) {
        let mask = mask & first_lanes(self.state.target().wave_size as usize);
        self.registers.set_pair(Slot::EXEC, mask);
        self.state.initial_exec = mask;
    }

    /// Where its part of the scratch ring starts.
    pub fn set_scratch_offset(&mut self, bytes: u32) {
        self.state.scratch_offset = bytes;
    }

    /// The overlapped wave seems not to leave its section until this one has joined their packer.
    pub fn set_ordered(&mut self, wave: OrderedWave) {
        self.state.ordered = Some(wave);
        self.registers[Slot::EXITING_WAVE] = wave.overlapped;
    }

    pub fn requests(&self) -> Requests {
        self.state.exports.requests
    }

    pub fn messages(&self) -> &Messages {
        &self.state.messages
    }

    pub fn excuse_from_exports(&mut self) {
        self.state.shader.may_export_nothing = true;
    }

    pub fn has_exported(&self) -> bool {
        !self.state.exports.is_empty()
    }

    /// From gfx11: the address of its part of the scratch ring.
    pub fn set_scratch_base(&mut self, address: u64) {
        self.registers.set_pair(Slot::SCRATCH_BASE, address);
    }

    /// Gfx12 gives these in trap registers.
    pub fn set_workgroup(&mut self, [x, y, z]: [u32; 3], wave_index: u32) {
        let (first_bit, _) = self.state.target().wave_index_bits;
        for (index, value) in [(7, y & 0xffff | z << 16), (8, wave_index << first_bit), (9, x)] {
            self.registers.scalars[Reg::trap_temporary(index).index()] = value;
        }
    }

    #[inline]
    pub fn export(&self, target: u8) -> Option<&Exported> {
        self.state.exports.get(target)
    }

    pub(crate) fn exports(&self) -> &super::WaveExports {
        &self.state.exports
    }

    /// Gives each lane the exports of another.
    pub fn spread_exports(&mut self, sources: &Lanes<usize>) {
        let spread = |mask: u64| crate::lanes::mask_of(|lane| mask >> sources[lane] & 1 != 0);
        let masks = [Some(&mut self.state.initial_exec), self.state.exports.valid_mask.as_mut()];
        masks.into_iter().flatten().for_each(|mask| *mask = spread(*mask));
        self.state.exports.spread(sources);
    }

    /// The pixels that were not killed. Without export memory the chip ignores kills.
    pub fn valid_mask(&self) -> u64 {
        let exported =
            self.state.exports.valid_mask.filter(|_| self.state.shader.has_export_memory);
        exported.unwrap_or(self.state.initial_exec)
    }
}
