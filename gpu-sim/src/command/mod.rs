//! The command processor, which runs a submission's packets in order.
//!
//! A dispatch or a copy is over when its packet is. Draws are collected in a [`Batch`], which is
//! drawn when a packet could see its results or change its inputs. The two rings of a gang take turns,
//! each for as long as it need not wait.

mod compute_ring;
mod counters;
mod dispatch;
mod draws;
mod engine;
mod errata;
mod events;
mod meshes;
mod omission;
mod report;
mod stage_errata;
mod state;
mod transfer;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use amdgpu::pm4::{self, Compare, Packet, Ring};
use amdgpu::registers::{RegisterMap, Space};
use amdgpu::{Generation, Target};

use crate::draw::Batch;
use crate::memory::Memory;
use crate::queue::{Queue, Work};
use crate::shader::{ComputeUnit, Programs};
use crate::share::GlobalShare;
use crate::workers::{Machine, Workers};
use crate::{Fault, IndirectBuffer, Result};
use engine::Engine;
use errata::History;
pub use omission::Omission;
use state::State;

/// A submitted buffer may call another, which may not.
const MAX_NESTING: usize = 2;
/// A chain of buffers that is longer than this must be a loop.
const MAX_CHAIN_LENGTH: u32 = 1 << 16;
const POLL_INTERVAL: Duration = Duration::from_micros(100);

pub(crate) struct Processor<'q> {
    queue: &'q Queue,
    programs: Programs,
    share: Arc<Mutex<GlobalShare>>,
    workers: Workers,
    /// That of the ring whose turn it is, and of the other if it has had one.
    state: State,
    resting_state: Option<State>,
    history: History,
}

/// A buffer that is being run.
struct Frame {
    address: u64,
    words: Vec<u32>,
    next: usize,
    chain_length: u32,
}

impl Frame {
    fn fetch(memory: &Memory, buffer: IndirectBuffer, chain_length: u32) -> Result<Self> {
        if buffer.dwords > pm4::MAX_BUFFER_DWORDS || !buffer.address.is_multiple_of(4) {
            return Err(Fault::invalid(format_args!("{buffer:x?}")));
        }
        if chain_length > MAX_CHAIN_LENGTH {
            return Err(Fault::hang("command buffers are chained in a loop"));
        }
        let mut words = vec![0; buffer.dwords as usize];
        let read = memory.read(buffer.address, bytemuck::cast_slice_mut(&mut words));
        read.map_err(|fault| fault.at("a command buffer"))?;
        Ok(Self { address: buffer.address, words, next: 0, chain_length })
    }
}

/// What follows a packet.
enum Flow {
    Next,
    Skip(u32),
    Call(IndirectBuffer),
    Chain(IndirectBuffer),
    Wait(Condition),
    /// The packet has not ended, and is run again after the wait.
    Retry(Condition),
}

/// How far one ring has got in a submission.
struct Cursor<'a> {
    ring: Ring,
    buffers: std::slice::Iter<'a, IndirectBuffer>,
    frames: Vec<Frame>,
    awaited: Option<Condition>,
}

#[derive(Clone, Copy, Debug)]
struct Condition {
    address: u64,
    compare: Compare,
    reference: u32,
    mask: u32,
}

impl Condition {
    fn holds(self, memory: &Memory) -> Result<bool> {
        let word = memory.span_from(self.address)?.atomic_u32(0)?;
        let value = word.load(std::sync::atomic::Ordering::Acquire);
        Ok(self.holds_for(value))
    }

    fn holds_for(self, value: u32) -> bool {
        self.compare.holds(value & self.mask, self.reference)
    }
}

impl<'q> Processor<'q> {
    pub fn new(queue: &'q Queue) -> Result<Self> {
        let share = Arc::default();
        let mut workers = Workers::new(&queue.options, &share)?;
        if queue.profiler.get().is_some() {
            workers.units().for_each(ComputeUnit::start_profile);
        }
        Ok(Self {
            queue,
            programs: Programs::default(),
            share,
            workers,
            state: State::new(queue.options.target.generation, Ring::Graphics),
            resting_state: None,
            history: History::default(),
        })
    }

    fn turn_to(&mut self, ring: Ring) {
        if self.state.ring != ring {
            self.state.keep_statistics(self.workers.take_statistics());
            let generation = self.queue.options.target.generation;
            let resting = self.resting_state.get_or_insert_with(|| State::new(generation, ring));
            std::mem::swap(&mut self.state, resting);
        }
    }

    pub fn run(&mut self, submission: u64, work: &Work) -> Result<()> {
        self.history = History::default();
        let mut cursors = Vec::from_iter(work.iter().map(|(ring, buffers)| Cursor {
            ring: *ring,
            buffers: buffers.iter(),
            frames: Vec::new(),
            awaited: None,
        }));
        while !cursors.is_empty() {
            let ready = self.wait_for_any(&cursors)?;
            if self.advance(&mut cursors[ready])? {
                cursors.remove(ready);
            }
        }
        self.history.stages.check_nothing_is_owed()?;
        self.workers.ledger().map_or(Ok(()), |mut ledger| ledger.end_submission())?;
        // The kernel's fence does this. It leaves the scalar and instruction caches to the driver.
        self.workers.units().for_each(ComputeUnit::invalidate_l1);
        if self.queue.options.counts {
            report::counts(submission, &mut self.workers);
        }
        if let Some(profiler) = self.queue.profiler.get() {
            profiler(&Vec::from_iter(self.workers.units().flat_map(ComputeUnit::take_profile)));
        }
        Ok(())
    }

    /// Runs a ring until it must wait. Gives whether it has ended.
    fn advance(&mut self, cursor: &mut Cursor) -> Result<bool> {
        self.turn_to(cursor.ring);
        loop {
            // The host may map memory while we wait for it, so each stretch takes a new snapshot.
            let memory = self.queue.memory();
            if cursor.frames.is_empty() {
                let Some(&buffer) = cursor.buffers.next() else { return Ok(true) };
                cursor.frames.push(Frame::fetch(&memory, buffer, 0)?);
            }
            cursor.awaited = self.run_stretch(&memory, &mut cursor.frames)?;
            if cursor.awaited.is_some() {
                return Ok(false);
            }
        }
    }

    /// Runs packets up to the end, or to a wait that is not yet over.
    fn run_stretch(
        &mut self,
        memory: &Memory,
        frames: &mut Vec<Frame>,
    ) -> Result<Option<Condition>> {
        let machine =
            Machine { memory, programs: &self.programs, queue: self.queue, share: &self.share };
        let (workers, state, history) = (&mut self.workers, &mut self.state, &mut self.history);
        let mut engine = Engine { machine, workers, state, history, batch: Batch::new(machine) };
        while let depth = frames.len()
            && let Some(frame) = frames.last_mut()
        {
            let Some(words) = frame.words.get(frame.next..).filter(|words| !words.is_empty())
            else {
                frames.pop();
                continue;
            };
            let address = frame.address.wrapping_add(4 * frame.next as u64);
            let located = |fault: Fault| fault.at(format_args!("the packet at {address:#x}"));
            let parsed = pm4::parse(words).map_err(|error| located(Fault::unsupported(error)))?;
            frame.next += parsed.dwords;
            // Nothing sets a compute ring's predicate, so the marks that RADV leaves there skip nothing.
            if parsed.predicated && !engine.state.predicate {
                continue;
            }
            log::trace!("{:x?}", parsed.packet);
            match engine.execute(parsed.packet).map_err(located)? {
                Flow::Next => {}
                Flow::Skip(dwords) => frame.next += dwords as usize,
                Flow::Chain(buffer) => {
                    *frame = Frame::fetch(memory, buffer, frame.chain_length + 1)?
                }
                Flow::Call(_) if depth == MAX_NESTING => {
                    return Err(located(Fault::invalid("a called command buffer calls another")));
                }
                Flow::Call(buffer) => frames.push(Frame::fetch(memory, buffer, 0)?),
                Flow::Wait(condition) => return Ok(Some(condition)),
                Flow::Retry(condition) => {
                    frame.next -= parsed.dwords;
                    return Ok(Some(condition));
                }
            }
        }
        engine.finish_draws()?;
        Ok(None)
    }

    /// Gives the first ring that can go on.
    fn wait_for_any(&self, cursors: &[Cursor]) -> Result<usize> {
        let (mut waited, timeout) = (Duration::ZERO, self.queue.options.hang_timeout);
        loop {
            for (index, cursor) in cursors.iter().enumerate() {
                let Some(condition) = cursor.awaited else { return Ok(index) };
                if condition.holds(&self.queue.memory())? {
                    if let Some(mut ledger) = self.workers.ledger() {
                        ledger.wait(condition.address, |value| condition.holds_for(value));
                    }
                    return Ok(index);
                }
            }
            self.queue.check_open()?;
            if waited > timeout {
                let awaited = Vec::from_iter(cursors.iter().filter_map(|it| it.awaited));
                let what = format_args!("WAIT_REG_MEM for {awaited:x?} has not ended");
                return Err(Fault::timeout(what, timeout));
            }
            let start = Instant::now();
            std::thread::sleep(POLL_INTERVAL);
            // Any more is time in which the process did not run, and so could not write the word.
            waited += start.elapsed().min(2 * POLL_INTERVAL);
        }
    }
}

/// Whether a chip has a packet in this form.
fn belongs(packet: &Packet, target: &Target, ring: Ring) -> bool {
    use Packet::*;
    // After gfx8's shorter count comes a bit that does not matter, and then byte swaps.
    if matches!(*packet, DmaData { bytes, .. } if bytes / 2 > target.max_dma_bytes) {
        return false;
    }
    let is_gfx8 = matches!(target.generation, Generation::Gfx8);
    let map = RegisterMap::of(target.generation);
    match packet {
        DispatchIndirectAt { .. } => ring == Ring::Compute,
        DispatchTasks { .. } | DispatchTasksIndirect { .. } => {
            ring == Ring::Compute && target.has_mesh_shaders
        }
        TaskRing { .. } | DrawMeshesIndirect { .. } | DrawTasks { .. } => target.has_mesh_shaders,
        DrawMeshes { .. } => target.launches_mesh_grids,
        SetWordPredication { .. } => {
            map >= RegisterMap::Gfx10 && !matches!(target.generation, Generation::Gfx10_1)
        }
        EndOfPipe { .. } => is_gfx8,
        ReleaseMem { .. } => !is_gfx8,
        AcquireMem { .. } => map == RegisterMap::Gfx9,
        AcquireCaches { .. } => map >= RegisterMap::Gfx10,
        ReleasePws { .. } | AcquirePws { .. } | DumpOcclusionCounters { .. } => {
            map >= RegisterMap::Gfx11
        }
        SetRegisterPairs(pairs) if pairs.packed => map == RegisterMap::Gfx11,
        SetRegisterPairs(pairs) if pairs.space == Space::UserConfig => map == RegisterMap::Gfx12,
        SetRegisterPairs(_) => map >= RegisterMap::Gfx11,
        ClearState | CopyData { source: pm4::CopySource::Gds(_), .. } => map < RegisterMap::Gfx12,
        StreamoutUpdate { .. } => map < RegisterMap::Gfx11,
        _ => true,
    }
}

impl Engine<'_> {
    fn execute(&mut self, packet: Packet) -> Result<Flow> {
        let (omission, has_gl1) =
            (self.machine.queue.options.omission, self.machine.target().has_gl1);
        let packet = omission.map_or(packet, |omission| omission.apply(packet, has_gl1));
        let memory = self.machine.memory;
        let target = self.machine.target();
        let ring = self.state.ring;
        if ring == Ring::Compute && !compute_ring::takes(&packet, self.state.registers().map()) {
            return Err(Fault::invalid(format_args!("{packet:x?} on the compute ring")));
        }
        if !belongs(&packet, target, ring) {
            return Err(Fault::invalid(format_args!(
                "{packet:x?} on {}",
                self.machine.target().name
            )));
        }
        // The errata of packets are all the graphics ring's.
        if self.machine.is_strict() && ring == Ring::Graphics {
            self.history.check_packet(&packet, target.generation)?;
            self.history.stages.check_packet(&packet, self.state.registers())?;
        }
        match packet {
            Packet::Nop | Packet::ContextControl | Packet::PfpSyncMe => {}
            Packet::ClearState => self.state.clear_context(),
            Packet::SetRegisters { first, values } | Packet::WriteRegisters { first, values } => {
                self.state.set_many(first, values)?
            }
            Packet::WaitRegister { register, compare, reference, mask } => {
                self.wait_for_register(register, compare, reference, mask)?;
            }
            Packet::StreamoutUpdate { buffer, store, offset } => {
                self.update_streamout(buffer as usize, store, offset)?;
            }
            Packet::SetRegisterPairs(pairs) => {
                pairs.iter().try_for_each(|(register, value)| self.state.set(register, value))?;
            }
            Packet::LoadRegisters { first, count, address } => {
                for index in 0..count {
                    let value = self.fetch(address.wrapping_add(4 * u64::from(index)))?;
                    self.state.set(first.plus(index), value)?;
                }
            }
            Packet::ModifyRegister { register, mask, value } => {
                let kept = self.state.registers().get(register) & !mask;
                self.state.set(register, kept | value & mask)?;
            }

            Packet::IndirectBuffer { address, dwords, chain } => {
                let buffer = IndirectBuffer { address, dwords };
                return Ok(if chain { Flow::Chain(buffer) } else { Flow::Call(buffer) });
            }
            Packet::ConditionalExecute { address, dwords } => {
                return Ok(if self.fetch::<u32>(address)? == 0 {
                    Flow::Skip(dwords)
                } else {
                    Flow::Next
                });
            }
            Packet::SetPredication { address, run_if_set } => {
                let value = address.map(|address| self.fetch::<u64>(address)).transpose()?;
                self.state.predicate = value.is_none_or(|value| (value != 0) == run_if_set);
            }
            Packet::SetWordPredication { address, run_if_set } => {
                self.state.predicate = (self.fetch::<u32>(address)? != 0) == run_if_set;
            }
            Packet::WaitMemory { address, compare, reference, mask } => {
                self.finish_draws()?;
                let condition = Condition { address, compare, reference, mask };
                if let Some(mut ledger) = self.workers.ledger() {
                    ledger.wait(address, |value| condition.holds_for(value));
                }
                return Ok(if condition.holds(memory)? {
                    Flow::Next
                } else {
                    Flow::Wait(condition)
                });
            }

            Packet::SetBase { address, for_dispatches } => {
                self.state.argument_bases[usize::from(for_dispatches)] = address;
            }
            Packet::DispatchDirect { end, initiator } => self.dispatch(end, initiator)?,
            Packet::DispatchIndirect { offset, initiator } => {
                let end = self.fetch(self.state.argument_bases[1].wrapping_add(offset.into()))?;
                self.dispatch(end, initiator)?;
            }

            Packet::DispatchIndirectAt { address, initiator } => {
                let end = self.fetch(address)?;
                self.dispatch(end, initiator)?;
            }
            Packet::IndexBase { address } => self.state.index_base = address,
            Packet::IndexBufferSize { indices } => self.state.index_limit = indices,
            Packet::NumInstances { count } => self.set_instances(count)?,
            Packet::DrawIndexAuto { count, initiator } => self.draw(None, count, initiator)?,
            Packet::DrawIndex2 { address, max_indices, count, initiator } => {
                (self.state.index_base, self.state.index_limit) = (address, max_indices);
                self.draw(Some(0), count, initiator)?;
            }
            Packet::DrawIndexOffset2 { first_index, max_indices, count, initiator } => {
                self.state.index_limit = max_indices;
                self.draw(Some(first_index), count, initiator)?;
            }
            Packet::DrawIndirect(draws) => self.draw_indirect(&draws)?,

            Packet::DrawMeshes { grid, initiator } => {
                self.check_launch_mode(true)?;
                self.draw_meshes(grid, initiator)?;
            }
            Packet::DrawMeshesIndirect { grids, is_grid } => {
                self.check_launch_mode(is_grid)?;
                self.draw_meshes_indirect(&grids)?;
            }
            Packet::DrawTasks { entry, sizes, is_grid, initiator } => {
                self.check_launch_mode(is_grid)?;
                return self.draw_tasks(entry, sizes, initiator);
            }
            Packet::TaskRing { address } => {
                self.state.tasks = Default::default();
                self.state.tasks.control = Some(address);
            }
            Packet::DispatchTasks { grid, entry, initiator } => {
                return self.dispatch_tasks(grid, entry, initiator);
            }
            Packet::DispatchTasksIndirect { grids, entry } => {
                return self.dispatch_tasks_indirect(&grids, entry);
            }
            Packet::WriteData { address, values } => self.write(address, values)?,
            Packet::CopyData { source, destination, wide } => {
                self.copy(source, destination, wide)?
            }
            Packet::DmaData { source, destination, bytes, sync } => {
                // A compute ring always waits for its DMA.
                let sync = sync || ring == Ring::Compute;
                self.dma(source, destination, (bytes & target.max_dma_bytes).into(), sync)?;
            }
            Packet::EventWrite { event, address } => self.event(event, address)?,
            Packet::ReleaseMem { event, cache_actions, address, data }
            | Packet::EndOfPipe { event, cache_actions, address, data } => {
                self.release(event, cache_actions, address, data)?;
            }
            Packet::AcquireMem { control } => self.acquire(control)?,
            Packet::AcquireCaches { control } => self.acquire_caches(control)?,
            Packet::ReleasePws { event, cache_actions } => {
                self.release_pws(event, cache_actions)?
            }
            Packet::AcquirePws { counter, skipped, control } => {
                self.acquire_pws(counter, skipped, control)?;
            }
            Packet::DumpOcclusionCounters { address } => self.dump_occlusion_counters(address)?,
        }
        Ok(Flow::Next)
    }
}
