//! Copies a shader through a fresh builder, which is how nearly every pass works.
//!
//! The walk follows paths through the old body, and writes only the control flow that it finds it
//! needs. Phis and promoted variables are both *slots*, assigned as the walk goes; where paths
//! meet, a slot on which they disagree gets a new phi. Since no old phi is tied to a place in the
//! new code, one mechanism builds SSA, drops dead arms, turns one-trip loops into ifs, threads
//! flags, unrolls loops and flattens ifs. `branches` and `loops` decide where the walk goes next.

mod branches;
mod flatten;
mod loops;
mod slots;
mod threading;
pub(crate) mod unroll;
mod variables;

use std::ops::{Deref, DerefMut};

use self::branches::Fork;
use self::loops::{LoopMode, OpenLoop};
use self::slots::Slots;
use self::variables::Promotion;
use crate::analysis::{Liveness, Structure};
use crate::{Builder, Data, Flags, MAX_INSTRUCTIONS, Op, Properties, Shader, Type, Value, Values};

/// How many of the phis before it a new one is compared with. Equal ones are a vector's components.
const PHI_REACH: usize = 3;
/// Even the smallest shader grows by about this much when it is lowered.
const SPARE_VALUES: usize = 48;

/// Copies `old`, less its dead code and nops, with its variables in SSA form where their rows are
/// constant. `hook` is as in [`Rebuilder::run`]. The copy may be [too large](Shader::is_too_large).
pub fn rebuild(
    old: &Shader,
    hook: impl FnMut(&mut Rebuilder<'_>, Value) -> Option<Value>,
) -> Shader {
    let mut rebuilder = Rebuilder::new(old);
    rebuilder.run(hook);
    rebuilder.finish()
}

/// A [`Builder`] of a new shader that knows what became of the values of an old one.
pub struct Rebuilder<'a> {
    pub old: &'a Shader,
    builder: Builder,
    structure: Structure,
    liveness: Liveness,
    promotion: Promotion,
    slots: Slots,
    frames: Vec<Frame>,
    /// Which of the frames are loops.
    open_loops: Vec<usize>,
    /// By construct: how each loop is being written.
    modes: Vec<LoopMode>,
    /// By construct: the ifs that become selects. Empty if none does.
    flattened: Vec<bool>,
    /// How many more instructions unrolling may add.
    unroll_budget: usize,
    /// How many values the new shader may have. Each slot on each edge of a merge takes one away,
    /// since variables times branches can cost far more than the shader is long.
    room: usize,
}

/// A construct of the new shader that is still open.
enum Frame {
    Fork(Fork),
    Loop(OpenLoop),
}

/// What the walk does next.
#[derive(Clone, Copy)]
enum Step {
    /// Go on at this position.
    At(usize),
    /// The path has come to the closing bracket at this position, and assigned its phis.
    Arrive(usize),
    /// The path has ended in a jump of the new shader.
    Jumped,
}

impl<'a> Rebuilder<'a> {
    pub fn new(old: &'a Shader) -> Self {
        let structure = Structure::analyze(old);
        let liveness = Liveness::analyze(old, &structure);
        let mut builder = Builder::new(old.info.clone(), old.value_count() * 5 / 4 + SPARE_VALUES);
        let shader = builder.shader_mut();
        shader.inherit(old);
        let promotion = Promotion::plan(old, &structure, &liveness, &mut shader.variables);
        Self {
            old,
            builder,
            slots: Slots::new(old.value_count() + promotion.cell_count(), old.has_control_flow()),
            frames: Vec::new(),
            open_loops: Vec::new(),
            modes: vec![LoopMode::Kept; structure.constructs.len()],
            flattened: Vec::new(),
            unroll_budget: 0,
            room: MAX_INSTRUCTIONS.saturating_sub(promotion.loop_stores()),
            structure,
            liveness,
            promotion,
        }
    }

    /// Walks the old body. `hook` sees each live instruction but control flow, phis and promoted
    /// variables, and gives its replacement, or `None` to have it copied. It may build balanced
    /// control flow of its own.
    pub fn run(&mut self, mut hook: impl FnMut(&mut Self, Value) -> Option<Value>) {
        let old = self.old;
        let mut step = Step::At(0);
        loop {
            let position = match step {
                Step::At(position) => position,
                Step::Arrive(end) => {
                    step = self.arrive(end);
                    continue;
                }
                Step::Jumped => {
                    step = self.after_jump();
                    continue;
                }
            };
            let Some(&value) = old.body.get(position).filter(|_| self.has_room()) else { break };
            step = Step::At(position + 1);
            if !self.liveness.is_live(value) {
                continue;
            }
            let inst = &old[value];
            self.builder.line = inst.line;
            self.builder.flags = inst.flags & Flags::EXACT;
            match inst.op {
                Op::Phi => {}
                Op::If => step = self.enter_if(value),
                Op::Else | Op::EndIf => step = self.leave_arm(value),
                Op::Loop => step = self.enter_loop(value),
                Op::Break | Op::Continue => step = self.jump(value, position),
                Op::LoadVariable | Op::StoreVariable if self.promote(value) => {}
                op => {
                    let new = hook(self, value).unwrap_or_else(|| self.copy(value));
                    self.slots.define(value, new);
                    if op == Op::Terminate && self.ends_arm(value) {
                        step = Step::Jumped;
                    }
                }
            }
        }
        self.builder.flags = Flags::empty();
    }

    pub fn finish(mut self) -> Shader {
        if !self.has_room() {
            self.builder.shader_mut().abandon();
        }
        self.builder.finish()
    }

    #[inline]
    fn has_room(&self) -> bool {
        self.builder.shader().value_count() <= self.room
    }

    fn charge_edge(&mut self, slots: usize) {
        self.room = self.room.saturating_sub(slots);
    }

    #[inline]
    pub(crate) fn is_live(&self, old: Value) -> bool {
        self.liveness.is_live(old)
    }

    pub(crate) fn live_body(&self) -> impl Iterator<Item = Value> {
        self.old.body.iter().copied().filter(|&value| self.is_live(value))
    }

    /// What an old value has become.
    #[inline]
    pub fn get(&mut self, old: Value) -> Value {
        self.slots.get(old.0).present().unwrap_or_else(|| self.copy_constant(old))
    }

    fn copy_constant(&mut self, old: Value) -> Value {
        let inst = &self.old[old];
        let new = match inst.data {
            Data::Constant(bits) => self.builder.constant(inst.ty, bits),
            _ if old == Value::NONE => Value::NONE,
            _ => return self.builder.undef(inst.ty),
        };
        self.slots.define(old, new);
        new
    }

    /// What an argument of an old instruction has become.
    pub fn arg(&mut self, old: Value, index: usize) -> Value {
        self.get(self.old.args(old)[index])
    }

    pub fn args(&mut self, old: Value) -> Values {
        self.old.args(old).iter().map(|&arg| self.get(arg)).collect()
    }

    /// Builds an old instruction again, on the new values of its arguments.
    pub fn copy(&mut self, old: Value) -> Value {
        let mut inst = self.old[old];
        match *self.old.args(old) {
            _ if matches!(inst.data, Data::Slot(_)) => {
                inst.data = Data::Slot(self.promotion.renumbered(inst.data.slot()));
                let args = self.args(old);
                self.builder.push(inst, &args)
            }
            [] => self.builder.push(inst, &[]),
            [a] => {
                let mut a = self.get(a);
                if inst.op.is(Properties::KILL) {
                    a = self.under_flattened_ifs(a);
                }
                self.builder.push(inst, &[a])
            }
            [a, b] => {
                let args = [self.get(a), self.get(b)];
                self.builder.push(inst, &args)
            }
            [a, b, c] => {
                let args = [self.get(a), self.get(b), self.get(c)];
                self.builder.push(inst, &args)
            }
            _ => {
                let args = self.args(old);
                self.builder.push(inst, &args)
            }
        }
    }

    /// Writes a bracket or a jump.
    fn control(&mut self, op: Op) {
        self.builder.op(op, &[]);
    }

    /// Assigns the phis after the old bracket at `position` their arguments for one edge, all at
    /// once. They matter to the merges before `until`.
    fn assign_phis(&mut self, position: usize, edge: usize, until: usize) {
        let phis = self.old.phis_after(position);
        let mut values = Values::new();
        for &phi in phis {
            values.push(if self.liveness.is_live(phi) { self.arg(phi, edge) } else { Value::NONE });
        }
        for (phi, value) in phis.iter().zip(values).filter(|(_, value)| *value != Value::NONE) {
            self.slots.assign(phi.0, value, until);
        }
    }

    fn after_jump(&mut self) -> Step {
        match self.frames.pop().expect("a jump is in a loop") {
            Frame::Fork(fork) => self.close_arm(fork, false),
            Frame::Loop(open) => self.close_loop(open),
        }
    }

    /// The one value that these all are, undefined ones aside, if it can be used here.
    fn agreed(&mut self, values: &[Value]) -> Option<Value> {
        let shader = self.builder.shader();
        let mut defined =
            values.iter().filter(|&&it| !matches!(shader[it].op, Op::None | Op::Undef));
        let Some(&first) = defined.next() else { return Some(Value::NONE) };
        (defined.all(|&other| other == first) && self.builder.is_visible(first)).then_some(first)
    }

    /// Puts `undef` for the slots that were never assigned.
    fn fill_undefined(&mut self, values: &mut [Value], ty: Type) {
        for value in values.iter_mut().filter(|value| **value == Value::NONE) {
            *value = self.builder.undef(ty);
        }
    }

    /// The value that is one of these, by the edge taken. `Value::NONE` stands for undefined.
    fn phi(&mut self, values: &mut [Value]) -> Value {
        self.agreed(values).unwrap_or_else(|| {
            let ty = self.builder.ty(values.iter().copied().max().unwrap_or(Value::NONE));
            self.fill_undefined(values, ty);
            let shader = self.builder.shader();
            let neighbours = shader.body.iter().rev().take(PHI_REACH).copied();
            let mut phis = neighbours.take_while(|&earlier| shader[earlier].op == Op::Phi);
            let same = phis.find(|&phi| shader.args(phi) == values);
            same.unwrap_or_else(|| self.builder.typed(Op::Phi, ty, values))
        })
    }
}

impl Deref for Rebuilder<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Rebuilder<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}
