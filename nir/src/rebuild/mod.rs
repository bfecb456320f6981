//! Sends a shader through a builder again, which is how nearly every pass works.
//!
//! The walk follows paths through the old body, and writes only the control flow that it finds it
//! needs. Phis and promoted variables are both *slots*, assigned as the walk goes; where paths
//! meet, a slot on which they disagree gets a new phi. Since no old phi is tied to a place in the
//! new code, one mechanism builds SSA, drops dead arms, turns one-trip loops into ifs, threads
//! flags, unrolls loops and flattens ifs. `branches` and `loops` decide where the walk goes next.
//!
//! The slots are also the forwarding table from old values to new ones. The builder mostly works in
//! the old shader's arena, and then only appends an unchanged instruction to the new body.

mod branches;
pub(crate) mod flatten;
mod loops;
mod slots;
mod threading;
pub(crate) mod unroll;
mod variables;

use std::ops::{Deref, DerefMut, Range};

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
const USUAL_DEPTH: usize = 8;

/// Copies `old`, less its dead code and nops, with its variables in SSA form where their rows are
/// constant. `hook` is as in [`Rebuilder::run`]. The copy may be [too large](Shader::is_too_large).
/// Nothing but dropping it should be done with `old` afterwards.
pub fn rebuild(
    old: &mut Shader,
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
    /// The builder has the old shader's arena.
    shares_arena: bool,
    /// False and true, if there is control flow.
    booleans: [Value; 2],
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
    Loop(Box<OpenLoop>),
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
    /// Takes all from `old` but its instructions, its variables and its info.
    pub fn new(old: &'a mut Shader) -> Self {
        let structure = Structure::analyze(old);
        let liveness = Liveness::analyze(old, &structure);
        Self::with_analyses(old, structure, liveness)
    }

    pub(crate) fn with_analyses(
        old: &'a mut Shader,
        structure: Structure,
        liveness: Liveness,
    ) -> Self {
        let values = old.value_count() + old.body.len() / 2 + SPARE_VALUES;
        let shared = Builder::in_arena_of(old, values);
        let shares_arena = shared.is_some();
        let mut builder = shared.unwrap_or_else(|| Builder::new(old.info.clone(), values));
        let booleans = [false, true]
            .map(|it| if old.has_control_flow() { builder.bool(it) } else { Value::NONE });
        let shader = builder.shader_mut();
        shader.inherit(old);
        let old = &*old;
        let promotion = Promotion::plan(old, &structure, &liveness, &mut shader.variables);
        Self {
            old,
            builder,
            shares_arena,
            booleans,
            slots: Slots::new(old.value_count() + promotion.cell_count(), old.has_control_flow()),
            frames: Vec::with_capacity(old.construct_count().min(USUAL_DEPTH)),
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

    /// Makes the walk turn these ifs into selects, and unroll loops until the shader has `longest`
    /// instructions. Its hook must leave ALU instructions alone.
    pub(crate) fn reshape(&mut self, flattened: Vec<bool>, longest: usize) {
        self.flattened = flattened;
        self.unroll_budget = longest.saturating_sub(self.old.body.len());
    }

    /// Walks the old body. `hook` sees each live instruction but control flow, phis and promoted
    /// variables, and gives its replacement, or `None` to have it copied. It may build balanced
    /// control flow of its own.
    pub fn run(&mut self, hook: impl FnMut(&mut Self, Value) -> Option<Value>) {
        self.run_part(0..self.old.body.len(), hook);
    }

    /// The same between two positions that are outside all control flow.
    pub fn run_part(
        &mut self,
        part: Range<usize>,
        mut hook: impl FnMut(&mut Self, Value) -> Option<Value>,
    ) {
        let mut step = Step::At(part.start);
        loop {
            step = match step {
                Step::At(position) => match self.run_straight(position..part.end, &mut hook) {
                    Some(step) => step,
                    None => break,
                },
                Step::Arrive(end) => self.arrive(end),
                Step::Jumped => self.after_jump(),
            };
        }
        self.builder.flags = Flags::empty();
        self.builder.offer_number(Value::NONE);
    }

    /// Walks up to the next control flow. `None` at the end of the positions, or of room.
    #[inline(always)]
    fn run_straight(
        &mut self,
        positions: Range<usize>,
        hook: &mut impl FnMut(&mut Self, Value) -> Option<Value>,
    ) -> Option<Step> {
        let old = self.old;
        for (position, &value) in (positions.start..).zip(old.body.get(positions)?) {
            let inst = &old[value];
            if !self.liveness.is_live(value) || inst.op == Op::Phi {
                continue;
            }
            if !self.has_room() {
                return None;
            }
            self.builder.line = inst.line;
            self.builder.flags = inst.flags & Flags::EXACT;
            if inst.op.is(Properties::CONTROL) {
                match inst.op {
                    Op::If => return Some(self.enter_if(value)),
                    Op::Else | Op::EndIf => return Some(self.leave_arm(value)),
                    Op::Loop => return Some(self.enter_loop(value)),
                    Op::Break | Op::Continue => return Some(self.jump(value, position)),
                    _ => unreachable!("a loop's body never falls through"),
                }
            }
            if matches!(inst.op, Op::LoadVariable | Op::StoreVariable) && self.promote(value) {
                continue;
            }
            self.offer_number(value);
            let new = hook(self, value).unwrap_or_else(|| self.copy(value));
            self.slots.define(value, new);
            if inst.op == Op::Terminate && self.ends_arm(value) {
                return Some(Step::Jumped);
            }
        }
        None
    }

    /// Lets the next new instruction like this old one have its number.
    #[inline]
    pub(crate) fn offer_number(&mut self, old: Value) {
        self.builder.offer_number(if self.shares_arena { old } else { Value::NONE });
    }

    /// The same for a slot, which may be a cell of a variable.
    fn offer_slot(&mut self, slot: u32) {
        let is_value = (slot as usize) < self.old.value_count();
        self.offer_number(if is_value { Value(slot) } else { Value::NONE });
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
            Data::Constant(_) if self.shares_arena && self.builder.is_visible(old) => old,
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
        let mut args = Values::new();
        self.old.args(old).iter().for_each(|&arg| args.push(self.get(arg)));
        args
    }

    /// Builds an old instruction again, on the new values of its arguments.
    #[inline(always)]
    pub fn copy(&mut self, old: Value) -> Value {
        if self.shares_arena && self.old[old].op.is(Properties::PURE) {
            let mut is_same = true;
            self.old.for_each_arg(old, |arg| {
                is_same &= self.builder.is_unchanged(arg, self.slots.get(arg.0))
            });
            if is_same && self.builder.try_place(old) {
                return old;
            }
        }
        self.build_again(old)
    }

    fn build_again(&mut self, old: Value) -> Value {
        let inst = &self.old[old];
        match *self.old.args(old) {
            _ if !inst.op.is(Properties::PURE) => self.copy_other(old),
            [] => self.copy_pure(old, []),
            [a] => self.copy_pure(old, [a]),
            [a, b] => self.copy_pure(old, [a, b]),
            [a, b, c] => self.copy_pure(old, [a, b, c]),
            _ => self.copy_other(old),
        }
    }

    #[inline(never)]
    fn copy_pure<const N: usize>(&mut self, old: Value, old_args: [Value; N]) -> Value {
        let (inst, mut args) = (&self.old[old], old_args);
        args.iter_mut().for_each(|arg| *arg = self.get(*arg));
        match self.shares_arena {
            true => self.builder.push_again((old, inst), old_args, args),
            false => self.builder.push(*inst, &args),
        }
    }

    #[inline(never)]
    fn copy_other(&mut self, old: Value) -> Value {
        let (mut inst, mut args) = (self.old[old], self.args(old));
        if let Data::Slot(slot) = &mut inst.data {
            *slot = self.promotion.renumbered(*slot);
        } else if inst.op.is(Properties::KILL) {
            args[0] = self.under_flattened_ifs(args[0]);
        }
        self.builder.push(inst, &args)
    }

    /// Writes the bracket or the jump at this old position, which has no argument.
    fn copy_control(&mut self, position: usize) {
        let value = self.old.body[position];
        self.offer_number(value);
        self.builder.control(self.old[value].op, self.old[value].flags, &[]);
    }

    /// Assigns the phis after the old bracket at `position` their arguments for one edge, all at
    /// once. They matter to the merges before `until`.
    fn assign_phis(&mut self, position: usize, edge: usize, until: usize) {
        let phis = self.old.phis_after(position);
        if phis.is_empty() {
            return;
        }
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
            Frame::Loop(open) => self.close_loop(*open),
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

    /// A slot's value, which is one of these by the edge taken. `Value::NONE` stands for undefined.
    fn phi(&mut self, slot: u32, values: &mut [Value]) -> Value {
        self.agreed(values).unwrap_or_else(|| {
            self.offer_slot(slot);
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
