//! Inserts `s_waitcnt` before each instruction that touches a register with an event outstanding.
//!
//! Events of one kind complete in order, except scalar loads. So each outstanding event carries the
//! number of later ones of its kind, and a wait for that count proves it done. Where paths meet,
//! the smaller count holds. A barrier's wait is cut down to what is really outstanding.

use amdgpu::Target;
use amdgpu::isa::{Export, Fields, Format, Opcode, OpcodeFlags, Reg, WaitCount};

use super::dataflow::Analysis;
use crate::ir::{Inst, Lowered, Op, Operand, Span};

/// Folds each wait into one that stands just before it. The work between them would have hidden
/// hardly more time than the second wait takes to issue.
fn combine(insts: &mut Vec<Inst>, target: &Target) {
    const FURTHEST: usize = 3;
    let mut open: Option<(usize, WaitCount)> = None;
    let mut any_folded = false;
    for at in 0..insts.len() {
        match (insts[at].opcode(), insts[at].fields, open) {
            (Some(Opcode::s_waitcnt), Fields::Imm(imm), Some((first, wait)))
                if at - first <= FURTHEST + 1 =>
            {
                let both = wait.min(WaitCount::from_imm(imm, target));
                insts[first].fields = Fields::Imm(both.to_imm(target));
                insts[at].op = Op::Drain(WaitCount::NONE);
                (open, any_folded) = (Some((first, both)), true);
            }
            (Some(Opcode::s_waitcnt), Fields::Imm(imm), _) => {
                open = Some((at, WaitCount::from_imm(imm, target)))
            }
            _ if Queue::of(&insts[at], target).is_some() => open = None,
            _ => {}
        }
    }
    if any_folded {
        insts.retain(|inst| !matches!(inst.op, Op::Drain(_)));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    VectorMemory,
    /// Only where the chip counts them apart.
    Stores,
    ScalarMemory,
    Lds,
    PositionExport,
    ParameterExport,
    ColorExport,
}

impl Queue {
    fn of(inst: &Inst, target: &Target) -> Option<Self> {
        Some(match (inst.format()?, inst.fields) {
            (Format::Smem, _) => Self::ScalarMemory,
            (Format::Ds, _) => Self::Lds,
            (_, Fields::Export(export)) => match export.target {
                ..Export::POS0 => Self::ColorExport,
                Export::PARAM0.. => Self::ParameterExport,
                _ => Self::PositionExport,
            },
            (format, _) if format.is_vmem() && inst.accesses_memory() => {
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
            Self::ScalarMemory | Self::Lds => &mut wait.lgkm,
            _ => &mut wait.exp,
        }
    }

    /// An export reads its registers late, where the others write theirs.
    fn reads_late(self) -> bool {
        matches!(self, Self::PositionExport | Self::ParameterExport | Self::ColorExport)
    }
}

#[derive(Clone, Copy)]
pub struct Event {
    /// Empty for a store.
    registers: Span,
    queue: Queue,
    /// A sample and another load may write their registers in either order.
    samples: bool,
    /// How many events of its queue were issued after it.
    later: u8,
}

impl Event {
    fn is_like(&self, other: &Self) -> bool {
        (self.registers, self.queue, self.samples) == (other.registers, other.queue, other.samples)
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

    fn must_precede(&self, event: &Event, inst: &Inst, queue: Option<Queue>) -> bool {
        let writes = inst.defs.iter().any(|def| def.touches(event.registers));
        if event.queue.reads_late() {
            return writes
                || (inst.has(OpcodeFlags::WRITES_EXEC) && self.exec.touches(event.registers));
        }
        let lands_later = queue == Some(event.queue)
            && event.queue != Queue::ScalarMemory
            && event.samples == inst.has(OpcodeFlags::SAMPLER)
            && !inst.has(OpcodeFlags::PRESERVES);
        let by_request = match inst.op {
            Op::Drain(mut wait) => {
                event.queue != Queue::ScalarMemory && *event.queue.counter(&mut wait) == 0
            }
            _ => false,
        };
        (writes && !lands_later)
            || by_request
            || inst.srcs.iter().any(|src| src.touches(event.registers))
    }

    fn record(&self, events: &mut Vec<Event>, inst: &Inst, queue: Queue) {
        if queue != Queue::ScalarMemory {
            let most = *queue.counter(&mut WaitCount::limits(&self.target)) - 1;
            let earlier = events.iter_mut().filter(|event| event.queue == queue);
            earlier.for_each(|event| event.later = (event.later + 1).min(most));
        }
        let mut add = |operand: &Operand| {
            let (registers, samples) = (operand.span(), inst.has(OpcodeFlags::SAMPLER));
            merge(events, Event { registers, queue, samples, later: 0 });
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

    fn step(&self, events: &mut Vec<Event>, inst: &Inst) -> Option<Inst> {
        let queue = Queue::of(inst, &self.target);
        let mut wait = WaitCount::NONE;
        // Stores take an instruction of their own, and only a barrier's own `Drain` asks for them.
        let is_due = |event: &&Event| {
            (self.at_once && event.queue != Queue::Stores) || self.must_precede(event, inst, queue)
        };
        for event in events.iter().filter(is_due) {
            let count = event.queue.counter(&mut wait);
            *count = event.later.min(*count);
        }
        if wait.vs != WaitCount::ANY {
            wait = WaitCount { vs: wait.vs, ..WaitCount::NONE };
        }
        let waits = wait != WaitCount::NONE;
        if waits {
            events.retain(|event| event.later < *event.queue.counter(&mut wait));
        }
        if let Some(queue) = queue {
            self.record(events, inst, queue);
        }
        waits.then(|| match wait.vs {
            WaitCount::ANY => Inst::control(Opcode::s_waitcnt, wait.to_imm(&self.target)),
            stores => Inst::new(Opcode::s_waitcnt_vscnt, &[], &[Operand::fixed(Reg::NULL, 1)])
                .with_fields(Fields::Imm(stores.into())),
        })
    }

    fn finish(&self, insts: &mut Vec<Inst>) {
        combine(insts, &self.target);
    }
}
