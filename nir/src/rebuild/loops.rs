//! Where the walk goes at a loop and its jumps.
//!
//! A loop that is unrolled sends the walk back to its header at `continue`. One that runs once, as
//! written or after unrolling, needs no brackets if its breaks can be told as ifs: the code after
//! an `if` that breaks becomes its other arm, and the paths meet at the loop's end.

use super::{Frame, Rebuilder, Step};
use crate::{Op, Properties, Value, Values};

/// Each break of an inlined loop nests the rest one deeper, and each level costs a saved mask.
const MAX_INLINED_BREAKS: usize = 12;
/// How many instructions are searched, and how many copied, to give an `if` a `break` of its own.
const TAIL_REACH: usize = 32;
const MAX_TAIL_COST: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoopMode {
    Kept,
    /// Unrolled, within a loop that runs once.
    Wrapped,
    /// Without brackets.
    Inlined,
}

/// The slots that need phis at a loop's header or exit, and their values on each edge so far.
#[derive(Default)]
struct Join {
    /// Each with the position until which it matters.
    slots: Vec<(u32, usize)>,
    values: Vec<Value>,
}

impl Join {
    fn inputs(&self, index: usize) -> Values {
        self.values.iter().skip(index).step_by(self.slots.len()).copied().collect()
    }
}

pub(super) struct OpenLoop {
    end: usize,
    mark: usize,
    header: Join,
    header_phis: Vec<Value>,
    exit: Join,
}

impl Rebuilder<'_> {
    pub(super) fn enter_loop(&mut self, value: Value) -> Step {
        let index = self.structure.owner(value);
        let start = self.structure[index].start;
        self.assign_phis(start, 0, 0);

        let construct = &self.structure[index];
        let breaks = construct.breaks.len();
        let (unrolled, branching_breaks) = if construct.continues.is_empty() {
            (false, Some(breaks))
        } else {
            let trips = self.trips_to_unroll(index);
            (trips.is_some(), trips.map(|trips| (trips + 1) * (breaks - 1)))
        };
        self.modes[index] = match branching_breaks {
            Some(..=MAX_INLINED_BREAKS) if breaks > 0 && self.breaks_are_ifs(index) => {
                LoopMode::Inlined
            }
            _ if unrolled => LoopMode::Wrapped,
            _ => LoopMode::Kept,
        };
        if self.modes[index] != LoopMode::Inlined {
            self.open_loop(index);
        }
        Step::At(start + 1)
    }

    /// An `if` with a `break` inside and two arms that fall through would need what follows it
    /// twice. That is borne only if a `break` follows almost at once.
    fn breaks_are_ifs(&self, index: usize) -> bool {
        self.structure[index].breaks.iter().all(|&position| {
            let mut around = self.structure.owner(self.old.body[position]);
            for _ in 0..MAX_INLINED_BREAKS {
                if around == index {
                    return true;
                }
                let construct = &self.structure[around];
                if construct.falls == [true; 2] && !self.soon_breaks(construct.end) {
                    break;
                }
                around = construct.parent;
            }
            false
        })
    }

    fn soon_breaks(&self, mut position: usize) -> bool {
        let mut cost = 0;
        for _ in 0..TAIL_REACH {
            let value = self.old.body[position];
            match self.old[value].op {
                _ if !self.liveness.is_live(value) => {}
                Op::Break => return true,
                Op::Else => position = self.structure[self.structure.owner(value)].end,
                Op::EndIf | Op::Phi | Op::Extract => {}
                _ if self.promotion.slot_of(value).is_some() => {}
                op if op.is(Properties::ALU) && cost < MAX_TAIL_COST => cost += 1,
                _ => break,
            }
            position += 1;
        }
        false
    }

    fn open_loop(&mut self, index: usize) {
        let old = self.old;
        let construct = &self.structure[index];
        let (start, end) = (construct.start, construct.end);
        let live_phis =
            |position| old.phis_after(position).iter().filter(|&&phi| self.liveness.is_live(phi));

        let mut header = Join::default();
        if self.modes[index] == LoopMode::Kept && !construct.continues.is_empty() {
            let varies = |&&phi: &&Value| {
                old.args(phi).iter().any(|&arg| arg != phi && arg != old.args(phi)[0])
            };
            header.slots.extend(live_phis(start).filter(varies).map(|phi| (phi.0, 0)));
            header.slots.extend(self.promotion.carried(index, start));
        }
        let mut exit = Join::default();
        exit.slots.extend(live_phis(end).map(|phi| (phi.0, end + 1)));
        exit.slots.extend(self.promotion.carried(index, end));

        header.values.reserve(header.slots.len() * 2);
        exit.values.reserve(exit.slots.len() * construct.breaks.len().min(2));
        self.copy_control(start);
        let mark = self.slots.mark();
        let mut header_phis = Vec::with_capacity(header.slots.len());
        for &(slot, _) in &header.slots {
            self.offer_slot(slot);
            let phi = self.builder.typed(Op::Phi, self.promotion.slot_type(old, slot), &[]);
            header.values.push(self.slots.get(slot));
            header_phis.push(phi);
            self.slots.assign(slot, phi, 0);
        }
        self.frames.push(Frame::Loop(Box::new(OpenLoop { end, mark, header, header_phis, exit })));
        self.open_loops.push(self.frames.len() - 1);
    }

    pub(super) fn jump(&mut self, value: Value, position: usize) -> Step {
        let op = self.old[value].op;
        let index = self.structure[self.structure.owner(value)].nearest_loop;
        let (construct, mode) = (&self.structure[index], self.modes[index]);
        let (start, end) = (construct.start, construct.end);
        if op == Op::Break {
            self.assign_phis(end, construct.break_edge(position), end + 1);
            if mode == LoopMode::Inlined {
                return Step::Arrive(end);
            }
        } else {
            self.assign_phis(start, construct.continue_edge(position), 0);
            if mode != LoopMode::Kept {
                return Step::At(start + 1);
            }
        }

        if let Some(Frame::Loop(open)) = self.open_loops.last().map(|&at| &mut self.frames[at]) {
            let join = if op == Op::Break { &mut open.exit } else { &mut open.header };
            join.values.extend(join.slots.iter().map(|&(slot, _)| self.slots.get(slot)));
            let slots = join.slots.len();
            self.charge_edge(slots);
        }
        self.copy_control(position);
        Step::Jumped
    }

    pub(super) fn close_loop(&mut self, open: OpenLoop) -> Step {
        self.open_loops.pop();
        self.slots.undo(open.mark);
        self.copy_control(open.end);
        for (index, &phi) in open.header_phis.iter().enumerate() {
            let mut inputs = open.header.inputs(index);
            self.fill_undefined(&mut inputs, self.builder.ty(phi));
            self.builder.shader_mut().set_args(phi, &inputs);
        }
        for (index, &(slot, until)) in open.exit.slots.iter().enumerate() {
            let merged = self.phi(slot, &mut open.exit.inputs(index));
            self.slots.assign(slot, merged, until);
        }
        Step::Arrive(open.end)
    }
}
