//! Inserts a wait before each instruction that touches a register with an event outstanding.
//!
//! Events of one kind complete in order, except scalar loads. So each outstanding event carries the
//! number of later ones of its kind, and a wait for that count proves it done. Where paths meet,
//! the smaller count holds. A barrier's wait is cut down to what is really outstanding.

use amdgpu::Target;
use amdgpu::isa::{Export, Fields, Opcode, OpcodeFlags, WaitCount};

use super::dataflow::Analysis;
use crate::ir::{Inst, Lowered, Op, Operand, Span};

/// Folds each wait into one that stands just before it. The work between them would have hidden
/// hardly more time than the second wait takes to issue.
fn fold_nearby_waits(insts: &[Inst], waits: &mut Vec<(usize, Inst)>, target: &Target) {
    /// The most instructions between the two, other waits included.
    const FURTHEST: usize = 3;
    // Gfx12 has a wait for each counter.
    let length = |wait: WaitCount, target: &Target| match target.has_split_counters {
        true => wait.instructions(target).count(),
        false => 1,
    };
    let mut open: Option<usize> = None;
    for index in 0..waits.len() {
        let (at, Inst { op: Op::Wait(wait), .. }) = waits[index] else { continue };
        // A wait for stores is an instruction of its own anyway.
        if wait.vs != WaitCount::ANY {
            continue;
        }
        if let Some(first) = open
            && let (start, Inst { op: Op::Wait(earlier), .. }) = &mut waits[first]
            && (at - *start) + (index - first - 1) <= FURTHEST
            && length(earlier.min(wait), target) < length(*earlier, target) + length(wait, target)
            && insts[*start..at].iter().all(|inst| Queue::of(inst, target).is_none())
        {
            *earlier = earlier.min(wait);
            waits[index].1.op = Op::Wait(WaitCount::NONE);
        } else {
            open = Some(index);
        }
    }
    waits.retain(|(_, inst)| inst.op != Op::Wait(WaitCount::NONE));
}

/// Interpolation has a field for its wait on `expcnt`.
fn fold_into_interpolation(insts: &mut [Inst], waits: &mut Vec<(usize, Inst)>) {
    waits.retain_mut(|(at, added)| {
        if let (Fields::Vinterp(fields), Op::Wait(wait)) = (&mut insts[*at].fields, &mut added.op) {
            fields.wait_exp = fields.wait_exp.min(std::mem::replace(&mut wait.exp, WaitCount::ANY));
        }
        added.op != Op::Wait(WaitCount::NONE)
    });
}

/// A kind of event. Several kinds share a counter, and overtake each other on it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    VectorMemory,
    /// These four only where the chip counts them apart.
    Stores,
    Rays,
    Samples,
    ScalarsApart,
    ScalarMemory,
    Lds,
    ParameterLoad,
    PositionExport,
    ParameterExport,
    ColorExport,
}

impl Queue {
    #[inline]
    fn of(inst: &Inst, target: &Target) -> Option<Self> {
        Some(match inst.fields {
            Fields::Smem(_) if target.has_split_counters => Self::ScalarsApart,
            Fields::Smem(_) => Self::ScalarMemory,
            // The answer to a message is counted like a scalar load.
            Fields::Imm(_) if inst.opcode() == Some(Opcode::s_sendmsg_rtn_b64) => {
                if target.has_split_counters { Self::ScalarsApart } else { Self::ScalarMemory }
            }
            Fields::LdsDirect(_) => Self::ParameterLoad,
            Fields::Image(_) if target.has_split_counters && inst.has(OpcodeFlags::SAMPLER) => {
                Self::Samples
            }
            Fields::Image(_) if target.has_split_counters && inst.has(OpcodeFlags::RAY) => {
                Self::Rays
            }
            Fields::Ds(_) => Self::Lds,
            Fields::Export(export) => match export.target {
                ..Export::POS0 => Self::ColorExport,
                Export::PARAM0.. => Self::ParameterExport,
                _ => Self::PositionExport,
            },
            Fields::Buffer(_) | Fields::Image(_) | Fields::Flat(_) if inst.accesses_memory() => {
                let counts_apart = target.has_store_counter && inst.defs.is_empty();
                if counts_apart { Self::Stores } else { Self::VectorMemory }
            }
            _ => return None,
        })
    }

    fn counter(self, wait: &mut WaitCount) -> &mut u8 {
        match self {
            Self::VectorMemory => &mut wait.vm,
            Self::Stores => &mut wait.vs,
            Self::Samples => &mut wait.sample,
            Self::Rays => &mut wait.bvh,
            Self::ScalarsApart => &mut wait.km,
            Self::ScalarMemory | Self::Lds => &mut wait.lgkm,
            _ => &mut wait.exp,
        }
    }

    fn is_ordered(self) -> bool {
        !matches!(self, Self::ScalarMemory | Self::ScalarsApart)
    }

    /// An export reads its registers late, where the others write theirs.
    fn reads_late(self) -> bool {
        matches!(self, Self::PositionExport | Self::ParameterExport | Self::ColorExport)
    }
}

/// The way that a result takes. Those that take the same one write their registers in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    Load,
    Sample,
    Unknown,
}

impl Path {
    fn of(inst: &Inst, queue: Queue, target: &Target) -> Self {
        use Opcode::{image_sample, image_sample_l, image_sample_lz};
        let is_plain_sample =
            matches!(inst.opcode(), Some(image_sample | image_sample_l | image_sample_lz));
        match queue {
            Queue::Lds => Self::Load,
            Queue::VectorMemory if target.has_split_counters || inst.has(OpcodeFlags::RAY) => {
                Self::Unknown
            }
            Queue::VectorMemory if is_plain_sample && target.accelerates_point_samples => {
                Self::Unknown
            }
            Queue::VectorMemory if inst.has(OpcodeFlags::SAMPLER) => Self::Sample,
            Queue::VectorMemory => Self::Load,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Event {
    /// Empty for a store.
    registers: Span,
    footprint: u64,
    queue: Queue,
    path: Path,
    /// How many events of its queue were issued after it.
    later: u8,
}

impl Event {
    fn is_like(&self, other: &Self) -> bool {
        (self.registers, self.queue, self.path) == (other.registers, other.queue, other.path)
    }
}

pub struct Waits {
    target: Target,
    exec: Operand,
    at_once: bool,
}

impl Waits {
    /// `at_once` waits for everything before every instruction.
    pub fn new(program: &Lowered, at_once: bool) -> Self {
        Self { target: program.target, exec: program.exec(), at_once }
    }

    /// The wait that lets every event finish that must precede an instruction.
    fn wait_before(&self, events: &[Event], inst: &Inst, queue: Option<Queue>) -> WaitCount {
        let named = |operands: &[Operand]| operands.iter().fold(0, |all, it| all | it.footprint());
        let named = named(&inst.defs) | named(&inst.srcs);
        // The code after a jump knows of no event.
        let leaves = inst.is(Opcode::s_setpc_b64);
        let minds_others = leaves
            || self.at_once
            || matches!(inst.op, Op::Drain(_))
            || inst.has(OpcodeFlags::WRITES_EXEC);
        let mut wait = WaitCount::NONE;
        for event in events.iter().filter(|event| minds_others || event.footprint & named != 0) {
            // Only a barrier's own `Drain` asks for stores.
            let is_forced = leaves || self.at_once && event.queue != Queue::Stores;
            if is_forced || self.must_precede(event, inst, queue) {
                let count = event.queue.counter(&mut wait);
                *count = event.later.min(*count);
            }
        }
        wait
    }

    fn must_precede(&self, event: &Event, inst: &Inst, queue: Option<Queue>) -> bool {
        let writes = inst.defs.iter().any(|def| def.touches(event.registers));
        if event.queue.reads_late() {
            return writes
                || (inst.has(OpcodeFlags::WRITES_EXEC) && self.exec.touches(event.registers));
        }
        // A write after a write needs no wait if the two results return in order.
        let lands_later = queue == Some(event.queue)
            && event.path != Path::Unknown
            && event.path == Path::of(inst, event.queue, &self.target)
            && !inst.has(OpcodeFlags::PRESERVES);
        let by_request = match inst.op {
            Op::Drain(mut wait) => event.queue.is_ordered() && *event.queue.counter(&mut wait) == 0,
            _ => false,
        };
        (writes && !lands_later)
            || by_request
            || inst.srcs.iter().any(|src| src.touches(event.registers))
    }

    fn record(&self, events: &mut Vec<Event>, inst: &Inst, queue: Queue) {
        if queue.is_ordered() {
            let most = *queue.counter(&mut WaitCount::limits(&self.target)) - 1;
            let earlier = events.iter_mut().filter(|event| event.queue == queue);
            earlier.for_each(|event| event.later = (event.later + 1).min(most));
        }
        let path = Path::of(inst, queue, &self.target);
        let mut add = |operand: &Operand| {
            let (registers, footprint) = (operand.span(), operand.footprint());
            merge(events, Event { registers, footprint, queue, path, later: 0 });
        };
        if queue.reads_late() {
            inst.srcs.iter().filter(|src| src.is_register()).chain([&self.exec]).for_each(add);
        } else {
            add(inst.defs.first().unwrap_or(&Operand::NONE));
        }
    }
}

/// Gives whether the events changed.
fn merge(events: &mut Vec<Event>, event: Event) -> bool {
    match events.iter_mut().find(|known| known.is_like(&event)) {
        Some(known) if known.later <= event.later => return false,
        Some(known) => *known = event,
        None => events.push(event),
    }
    true
}

impl Analysis for Waits {
    type State = Vec<Event>;

    fn join(events: &mut Vec<Event>, others: &Vec<Event>) -> bool {
        others.iter().fold(false, |changed, &event| merge(events, event) | changed)
    }

    #[inline]
    fn step(&self, events: &mut Vec<Event>, inst: &Inst, insert: &mut impl FnMut(Inst)) {
        let queue = Queue::of(inst, &self.target);
        let mut wait =
            if events.is_empty() { WaitCount::NONE } else { self.wait_before(events, inst, queue) };
        if wait != WaitCount::NONE {
            insert(Inst::new(Op::Wait(wait), &[], &[]));
            events.retain(|event| event.later < *event.queue.counter(&mut wait));
        }
        if let Some(queue) = queue {
            self.record(events, inst, queue);
        }
    }

    fn finish(&self, insts: &mut [Inst], waits: &mut Vec<(usize, Inst)>) {
        if self.target.has_attribute_ring {
            fold_into_interpolation(insts, waits);
        }
        if waits.len() > 1 {
            fold_nearby_waits(insts, waits, &self.target);
        }
    }
}
