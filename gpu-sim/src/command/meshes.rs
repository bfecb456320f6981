//! Mesh draws, and the ring by which a compute ring's task shaders hand the graphics ring theirs.
//!
//! Each task workgroup has an entry, and the firmware adds one that ends their packet. Both sides keep
//! their counts in the ring's control buffer. A packet that must wait for the other is run again.

use amdgpu::mesh::{DRAW_ENTRY_BYTES, READY_OFFSET, control};
use amdgpu::pm4::{Compare, Grids};
use amdgpu::registers::*;

use super::dispatch::Dispatch;
use super::engine::Engine;
use super::{Condition, Flow};
use crate::draw::launches_grid;
use crate::ordering::{Actions, Agent};
use crate::{Fault, Result};

/// In an entry's last word.
const READY: u32 = 1;
const ENDS_PACKET: u32 = 2;

/// What a ring's processor keeps of tasks.
#[derive(Default)]
pub(super) struct Tasks {
    pub control: Option<u64>,
    /// How far the packet that has had to wait has got: its dispatch, and the workgroups of that.
    dispatch: u32,
    groups: u64,
    /// The count of released entries that it last saw.
    released: u64,
}

struct TaskRing {
    control: u64,
    entries: u64,
    draws: u64,
}

impl TaskRing {
    fn entry(&self, number: u64) -> u64 {
        self.draws + number % self.entries * u64::from(DRAW_ENTRY_BYTES)
    }

    fn ready_bit(&self, number: u64) -> u32 {
        (number / self.entries % 2) as u32 * READY
    }

    /// Until one of its counts is no longer this.
    fn wait(&self, count: u64, seen: u64) -> Flow {
        let (address, compare) = (self.control + count, Compare::NotEqual);
        Flow::Retry(Condition { address, compare, reference: seen as u32, mask: u32::MAX })
    }
}

impl Engine<'_> {
    pub(super) fn draw_meshes(&mut self, grid @ [x, y, z]: [u32; 3], initiator: u32) -> Result<()> {
        let count = grid.into_iter().try_fold(1, u32::checked_mul);
        let count = count.ok_or_else(|| Fault::hang("a draw of over 2^32 mesh workgroups"))?;
        if count == 0 {
            return Ok(());
        }
        if launches_grid(self.state.registers())? {
            if grid.iter().any(|&size| size > u16::MAX.into()) {
                return Err(Fault::invalid(format_args!("a grid of {grid:?} mesh workgroups")));
            }
            self.state.set_many(GE_GS_FAST_LAUNCH_WG_DIM, &[x | y << u16::BITS, z])?;
        }
        self.set_instances(1)?;
        self.draw_checked(None, count, initiator)
    }

    /// The firmware is told the mode of launch, and must agree with the registers.
    pub(super) fn check_launch_mode(&self, is_grid: bool) -> Result<()> {
        let registers = self.state.registers();
        match launches_grid(registers)? == (is_grid && registers.map() >= RegisterMap::Gfx11) {
            true => Ok(()),
            false => Err(Fault::hang("a mesh packet and GS_FAST_LAUNCH name different modes")),
        }
    }

    fn grid_count(&self, grids: &Grids) -> Result<u32> {
        let count = grids.count_address.map_or(Ok(grids.count), |address| self.fetch(address))?;
        Ok(count.min(grids.count))
    }

    /// Reads one grid, and gives the shader its sizes and its index.
    fn load_grid(&mut self, base: u64, grids: &Grids, index: u32) -> Result<[u32; 3]> {
        self.machine.queue.check_open()?;
        let offset = grids.address.wrapping_add(u64::from(index) * u64::from(grids.stride));
        let grid: [u32; 3] = self.fetch(base.wrapping_add(offset))?;
        grids.sizes.map_or(Ok(()), |first| self.state.set_many(first, &grid))?;
        grids.index.map_or(Ok(()), |register| self.state.set(register, index))?;
        Ok(grid)
    }

    pub(super) fn draw_meshes_indirect(&mut self, grids: &Grids) -> Result<()> {
        (0..self.grid_count(grids)?).try_for_each(|index| {
            let grid = self.load_grid(self.state.argument_bases[0], grids, index)?;
            self.draw_meshes(grid, grids.initiator)
        })
    }

    fn task_ring(&self) -> Result<TaskRing> {
        let control = self.state.tasks.control;
        let control = control.ok_or_else(|| Fault::hang("no packet has named the task ring"))?;
        let entries: u32 = self.machine.memory.load(control + control::ENTRIES)?;
        let draws: u64 = self.machine.memory.load(control + control::DRAW_RING)?;
        if !entries.is_power_of_two() || !(control | draws).is_multiple_of(control::ALIGNMENT) {
            return Err(Fault::invalid(format_args!("a task ring of {entries} at {draws:#x}")));
        }
        Ok(TaskRing { control, entries: entries.into(), draws })
    }

    fn ring_counts(&self, ring: &TaskRing) -> Result<[u64; 3]> {
        self.machine.memory.load(ring.control + control::WRITTEN)
    }

    pub(super) fn dispatch_tasks(
        &mut self,
        grid: [u32; 3],
        entry: Register,
        initiator: u32,
    ) -> Result<Flow> {
        self.run_tasks(grid, entry, initiator)?.map_or_else(|| self.end_tasks(), Ok)
    }

    pub(super) fn dispatch_tasks_indirect(
        &mut self,
        grids: &Grids,
        entry: Register,
    ) -> Result<Flow> {
        let count = self.grid_count(grids)?;
        if count == 0
            && self.machine.is_strict()
            && self.state.registers().map() == RegisterMap::Gfx10
        {
            return Err(Fault::rule("no-tasks", "older firmware hangs on a count of zero"));
        }
        while self.state.tasks.dispatch < count {
            let grid = self.load_grid(0, grids, self.state.tasks.dispatch)?;
            if let Some(wait) = self.run_tasks(grid, entry, grids.initiator)? {
                return Ok(wait);
            }
            (self.state.tasks.dispatch, self.state.tasks.groups) =
                (self.state.tasks.dispatch + 1, 0);
        }
        self.end_tasks()
    }

    /// The number of the next entry and how many are free, or else what to wait for.
    fn free_entries(&mut self, ring: &TaskRing) -> Result<std::result::Result<[u64; 2], Flow>> {
        let [written, _, released] = self.ring_counts(ring)?;
        let seen = std::mem::replace(&mut self.state.tasks.released, released);
        if seen != released && seen != 0 {
            // An entry is released when its mesh workgroups have ended.
            self.act(Actions::wait_for(&[Agent::Vertex]))?;
        }
        Ok(match ring.entries.saturating_sub(written.wrapping_sub(released)) {
            0 => Err(ring.wait(control::RELEASED, released)),
            free => Ok([written, free]),
        })
    }

    /// Runs as many of the workgroups that are left as the ring has room for.
    fn run_tasks(
        &mut self,
        grid: [u32; 3],
        entry: Register,
        initiator: u32,
    ) -> Result<Option<Flow>> {
        let ring = self.task_ring()?;
        let all = grid.into_iter().map(u64::from).try_fold(1, u64::checked_mul);
        let all = all.ok_or_else(|| Fault::hang("a dispatch of over 2^64 workgroups"))?;
        while let done = self.state.tasks.groups
            && done < all
        {
            let [written, free] = match self.free_entries(&ring)? {
                Ok(room) => room,
                Err(wait) => return Ok(Some(wait)),
            };
            self.state.set(entry, written.wrapping_sub(done) as u32)?;
            let (dispatch, count): (Dispatch, _) =
                (self.start_dispatch(grid, initiator)?, free.min(all - done));
            self.run_groups(&dispatch, done..done + count)?;
            self.workers.end_tasks()?;
            self.signal(ring.control + control::WRITTEN, written.wrapping_add(count))?;
            self.state.tasks.groups += count;
        }
        Ok(None)
    }

    fn end_tasks(&mut self) -> Result<Flow> {
        let ring = self.task_ring()?;
        let [written, _] = match self.free_entries(&ring)? {
            Ok(room) => room,
            Err(wait) => return Ok(wait),
        };
        let mark = ring.entry(written) + u64::from(READY_OFFSET);
        self.signal(mark, ring.ready_bit(written) | ENDS_PACKET)?;
        self.signal(ring.control + control::WRITTEN, written.wrapping_add(1))?;
        (self.state.tasks.dispatch, self.state.tasks.groups) = (0, 0);
        Ok(Flow::Next)
    }

    /// Draws what the task workgroups of one packet ask for.
    pub(super) fn draw_tasks(
        &mut self,
        entry: Register,
        sizes: Option<Register>,
        initiator: u32,
    ) -> Result<Flow> {
        let ring = self.task_ring()?;
        let [written, mut read, _] = self.ring_counts(&ring)?;
        self.act(Actions::wait_for(&[Agent::Task]))?;
        let mut flow = ring.wait(control::WRITTEN, written);
        while read != written && !matches!(flow, Flow::Next) {
            let [x, y, z, mark]: [u32; 4] = self.machine.memory.load(ring.entry(read))?;
            if mark & READY != ring.ready_bit(read) {
                return Err(Fault::hang("a task workgroup has ended, and its entry is not ready"));
            } else if mark & ENDS_PACKET != 0 {
                flow = Flow::Next;
            } else {
                self.state.set(entry, read as u32)?;
                sizes.map_or(Ok(()), |first| self.state.set_many(first, &[x, y, z]))?;
                self.draw_meshes([x, y, z], initiator)?;
            }
            read = read.wrapping_add(1);
        }
        self.finish_draws()?;
        self.signal(ring.control + control::READ, read)?;
        self.signal(ring.control + control::RELEASED, read)?;
        Ok(flow)
    }
}
