//! Appends instructions to a shader, simplifying them on the way.
//!
//! An instruction is folded if its arguments are constant, rewritten if a rule matches, and
//! replaced by an earlier one that computes the same if that is visible. The builder follows the
//! brackets that pass through it to know what is.

mod numbering;
mod reuse;
mod simplify;

use smallvec::SmallVec;

use self::numbering::Numbering;
pub(crate) use self::reuse::Tables;
use crate::{
    Access, Assumption, Bound, Data, Flags, Info, Inst, Line, Mobility, Op, Properties, ResultType,
    Shader, Space, Type, Value, Variable, fold,
};

/// The arguments of an instruction, or the components of a vector.
pub type Values = SmallVec<[Value; 16]>;

/// The scope of what is visible everywhere, and one that is never open.
const EVERYWHERE: u32 = 0;
const NOWHERE: u32 = 1;

#[derive(Clone, Copy, Debug)]
struct Facts {
    /// The two parts of its [`Bound`], which pack better apart.
    max: u64,
    trailing_zeros: u8,
    /// It is pure, no rule applies to it, and nothing else is known to compute the same.
    is_settled: bool,
    /// It has the number of an old instruction, and its users may find more in it than in that.
    has_changed: bool,
    scope: u32,
    /// In the body, when it was appended.
    position: u32,
}

impl Facts {
    fn unknown(inst: &Inst) -> Self {
        Self {
            max: if inst.op == Op::None { u64::MAX } else { inst.ty.mask() },
            trailing_zeros: 0,
            is_settled: false,
            has_changed: false,
            scope: if inst.op == Op::None { EVERYWHERE } else { NOWHERE },
            position: 0,
        }
    }

    #[inline]
    fn bound(&self) -> Bound {
        Bound { max: self.max, trailing_zeros: self.trailing_zeros.into() }
    }
}

impl Tables {
    pub(crate) fn bound(&self, value: Value) -> Option<Bound> {
        self.facts.get(value.index()).map(Facts::bound)
    }
}

/// 1 for shared memory and 0 for any other. Accesses of different kinds never alias.
fn memory_kind(inst: &Inst) -> usize {
    usize::from(matches!(inst.data, Data::Memory(memory) if memory.space == Space::Shared))
}

/// How things stood where an open construct began.
#[derive(Clone, Copy)]
struct Outer {
    scope: u32,
    position: u32,
    lanes_changed: u32,
}

pub struct Builder {
    shader: Shader,
    /// Given to each new instruction.
    pub line: Line,
    /// Given to each new ALU instruction.
    pub flags: Flags,
    /// The sizes of float in which a new sum is fused with its first term that is a product.
    pub fused_sizes: &'static [u8],
    tables: Tables,
    scope: u32,
    root_scope: u32,
    outer_scopes: SmallVec<[Outer; 8]>,
    /// The position after the last instruction that may have changed which lanes are active.
    lanes_changed: u32,
    /// The same for the last jump or kill, whose lanes do not come back at the end of an `if`.
    lanes_left: u32,
    /// By [`memory_kind`]: the same for the last that may have changed what a load reads.
    written: [u32; 2],
    /// The last bracket opened a loop.
    is_at_header: bool,
    /// See [`Builder::offer_number`].
    offered: Value,
    rule_depth: u8,
    is_detached: bool,
}

impl Builder {
    /// Starts a shader, with room for this many values.
    pub fn new(info: Info, values: usize) -> Self {
        let shader = Shader::with_capacity(info, values);
        let mut facts = Vec::with_capacity(values);
        facts.push(Facts::unknown(&shader[Value::NONE]));
        let mut is_open = Vec::with_capacity(values / 4);
        is_open.extend([true, false]);
        Self::with_tables(
            shader,
            Tables { facts, numbering: Numbering::with_capacity(values), is_open },
        )
    }

    fn with_tables(shader: Shader, mut tables: Tables) -> Self {
        let root_scope = tables.is_open.len() as u32;
        tables.is_open.push(true);
        Self {
            shader,
            line: Line::UNKNOWN,
            flags: Flags::empty(),
            fused_sizes: &[],
            tables,
            scope: root_scope,
            root_scope,
            outer_scopes: SmallVec::new(),
            lanes_changed: 0,
            lanes_left: 0,
            written: [0; 2],
            is_at_header: false,
            offered: Value::NONE,
            rule_depth: 0,
            is_detached: false,
        }
    }

    pub fn finish(mut self) -> Shader {
        self.tables.is_open[self.root_scope as usize..].fill(false);
        self.shader.tables = Some(self.tables);
        self.shader
    }

    #[inline]
    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// For changes to what is there. New instructions must go through the builder.
    pub fn shader_mut(&mut self) -> &mut Shader {
        &mut self.shader
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.shader[value].ty
    }

    #[inline]
    pub fn bound(&self, value: Value) -> Bound {
        self.tables.facts[value.index()].bound()
    }

    /// Whether the next instruction may use this value.
    #[inline]
    pub fn is_visible(&self, value: Value) -> bool {
        self.tables.is_open[self.tables.facts[value.index()].scope as usize]
    }

    /// Promises that an argument or a system value never exceeds `max`.
    pub fn assume_at_most(&mut self, value: Value, max: u64) {
        let Inst { op, data, .. } = self.shader[value];
        let facts = &mut self.tables.facts[value.index()];
        if max < facts.max {
            (facts.max, facts.has_changed) = (max, true);
            self.shader.assumptions.push(Assumption { op, data, max });
        }
    }

    /// Appends any instruction, control flow included. What comes back may be an older or a
    /// simpler value that means the same.
    #[inline]
    pub fn push(&mut self, inst: Inst, args: &[Value]) -> Value {
        let Inst { op, ty, flags, .. } = inst;
        match *args {
            [a] if op.is(Properties::ALU) => self.push_alu(op, ty, flags, [a]),
            [a, b] if op.is(Properties::ALU) => self.push_alu(op, ty, flags, [a, b]),
            [a, b, c] if op.is(Properties::ALU) => self.push_alu(op, ty, flags, [a, b, c]),
            [vector] if op == Op::Extract => self.extract(vector, inst.data.index()),
            _ => self.push_other(inst, args),
        }
    }

    fn push_other(&mut self, inst: Inst, args: &[Value]) -> Value {
        if let Some(simpler) = self.shortcut(&inst, args) {
            return simpler;
        }
        let unchanged_since = match inst.mobility(args) {
            Mobility::Free => 0,
            // An earlier derivative had all the lanes of the quad that this one has.
            Mobility::SameLanes if inst.op.is_derivative() || inst.has_implicit_lod(args) => 0,
            Mobility::SameLanes => self.lanes_changed,
            Mobility::Fixed
                if inst.op == Op::Load
                    && !inst.data.access().intersects(Access::VOLATILE | Access::COHERENT) =>
            {
                self.written[memory_kind(&inst)]
            }
            Mobility::Fixed => {
                let value = self.append(inst, args, self.bound_of(&inst, args));
                if inst.op.changes_lanes() {
                    self.follow_control(inst.op);
                }
                self.follow_writes(&inst);
                return value;
            }
        };
        self.number(inst, args, unchanged_since)
    }

    /// Appends a bracket or a jump.
    pub(crate) fn control(&mut self, op: Op, flags: Flags, args: &[Value]) {
        let inst = Inst::new(op, Type::VOID, Data::None).with_flags(flags);
        self.append(inst, args, Bound::at_most(0));
        self.follow_control(op);
        self.follow_writes(&inst);
    }

    /// Detached code is to be moved elsewhere in the body, so it reuses no instruction, and none
    /// that follows reuses it. Gives the setting before.
    pub fn set_detached(&mut self, detached: bool) -> bool {
        std::mem::replace(&mut self.is_detached, detached)
    }

    /// A visible value that computes the same and stands at `since` or later, or else a new one.
    #[inline(always)]
    fn number(&mut self, inst: Inst, args: &[Value], since: u32) -> Value {
        let (bucket, twin) = self.tables.numbering.find(&self.shader, &inst, args);
        if twin != Value::NONE
            && !self.is_detached
            && self.is_visible(twin)
            && self.tables.facts[twin.index()].position >= since
        {
            return twin;
        }
        let bound = self.bound_of(&inst, args);
        if bound.max == 0 && inst.ty.count == 1 {
            return self.constant(inst.ty, 0);
        }
        // Control flow may yet change so that one of the two can stand for the other.
        let has_twin = twin != Value::NONE && self.is_placed(twin);
        self.tables.facts[twin.index()].is_settled = false;
        let value = self.append(inst, args, bound);
        if !self.is_detached {
            self.tables.numbering.record(bucket, value);
            self.tables.facts[value.index()].is_settled =
                !has_twin && inst.op.is(Properties::PURE) && inst.op != Op::Vector;
        }
        value
    }

    #[inline(always)]
    fn bound_of(&self, inst: &Inst, args: &[Value]) -> Bound {
        // A header phi's later arguments are not known yet.
        if inst.op == Op::Phi && self.is_at_header {
            return Bound::at_most(inst.ty.mask());
        }
        Bound::of(&self.shader, inst, args, |arg| self.bound(arg))
    }

    #[inline(always)]
    fn append(&mut self, mut inst: Inst, args: &[Value], bound: Bound) -> Value {
        inst.line = self.line;
        let mut facts = Facts {
            max: bound.max,
            trailing_zeros: bound.trailing_zeros as u8,
            is_settled: false,
            has_changed: false,
            scope: self.scope,
            position: self.shader.body.len() as u32,
        };
        let value = match self.take_offer(inst.op) {
            Some(value) => {
                facts.has_changed = self.bound(value) != bound
                    || inst.op.is(Properties::ALU) && self.shows_more(value, &inst, args);
                self.tables.facts[value.index()] = facts;
                self.shader.replace(value, inst, args);
                value
            }
            None => {
                self.tables.facts.push(facts);
                self.shader.create(inst, args)
            }
        };
        self.shader.body.push(value);
        value
    }

    /// Whether a rule that looks into a new instruction may find more than in the one it replaces.
    #[inline]
    fn shows_more(&self, old: Value, inst: &Inst, args: &[Value]) -> bool {
        let old_args = self.shader.args(old);
        inst.flags != self.shader[old].flags
            || args.iter().any(|arg| !old_args.contains(arg) && !self.is_opaque(*arg))
    }

    #[inline]
    fn follow_writes(&mut self, inst: &Inst) {
        let here = self.shader.body.len() as u32;
        match inst.op {
            // A loop may write later on, and then come around.
            Op::Loop | Op::Barrier => self.written = [here; 2],
            op if op.is(Properties::WRITES_MEMORY) => self.written[memory_kind(inst)] = here,
            _ => {}
        }
    }

    /// For an operation that changes lanes.
    #[inline]
    fn follow_control(&mut self, op: Op) {
        let position = self.shader.body.len() as u32;
        let mut outer = Outer { scope: self.scope, position, lanes_changed: self.lanes_changed };
        self.lanes_changed = position;
        self.is_at_header = op == Op::Loop;
        let is_open = &mut self.tables.is_open;
        if matches!(op, Op::Else | Op::EndIf | Op::EndLoop)
            && let Some(closed) = self.outer_scopes.pop()
        {
            is_open[self.scope as usize] = false;
            (self.scope, outer) = (closed.scope, closed);
            if op == Op::EndIf && self.lanes_left < closed.position {
                self.lanes_changed = closed.lanes_changed;
            }
        } else if !matches!(op, Op::If | Op::Loop) {
            self.lanes_left = position;
        }
        if matches!(op, Op::If | Op::Else | Op::Loop) {
            self.outer_scopes.push(outer);
            self.scope = is_open.len() as u32;
            is_open.push(true);
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        self.everywhere(Inst::new(Op::Const, ty, Data::Constant(bits)), Bound::of_ones(bits))
    }

    /// The one value for a constant or an `undef`. It is in no body.
    #[inline(always)]
    fn everywhere(&mut self, inst: Inst, Bound { max, trailing_zeros }: Bound) -> Value {
        let (bucket, known) = self.tables.numbering.find(&self.shader, &inst, &[]);
        known.present().unwrap_or_else(|| {
            let (trailing_zeros, scope) = (trailing_zeros as u8, EVERYWHERE);
            self.tables.facts.push(Facts { max, trailing_zeros, scope, ..Facts::unknown(&inst) });
            let value = self.shader.create(inst, &[]);
            self.tables.numbering.record(bucket, value);
            value
        })
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::B32, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, value.into())
    }

    /// `value`, rounded to a float of this type.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, fold::encode_float(value, ty.bits))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.everywhere(Inst::new(Op::Undef, ty, Data::None), Bound::at_most(ty.mask()))
    }

    /// An operation without data, whose type follows from its arguments.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = match op.info().result {
            ResultType::Void => Type::VOID,
            ResultType::Bool => Type::BOOL,
            ResultType::B32 => Type::B32,
            ResultType::Arg(index) => self.ty(args[usize::from(index)]),
            ResultType::Given => panic!("{op:?} needs a type"),
        };
        self.typed(op, ty, args)
    }

    /// An operation without data that gives this type.
    pub fn typed(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let flags = if op.is(Properties::ALU) { self.flags } else { Flags::empty() };
        self.push(Inst::new(op, ty, Data::None).with_flags(flags), args)
    }

    /// An operation on a value and a constant of its type, or of 32 bits for a shift.
    pub fn op_imm(&mut self, op: Op, value: Value, constant: u64) -> Value {
        let ty = if op.takes_count() { Type::B32 } else { self.ty(value) };
        let constant = self.constant(ty, constant);
        self.op(op, &[value, constant])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, &[condition, if_true, if_false])
    }

    /// Zero-extends or truncates, if need be.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        self.typed(Op::UResize, ty, &[value])
    }

    pub fn components(&mut self, vector: Value) -> Values {
        (0..self.ty(vector).count).map(|index| self.extract(vector, index.into())).collect()
    }

    /// A vector of the components, or the only one.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        match components {
            [only] => *only,
            _ => {
                let ty = Type::vector(self.ty(components[0]).bits, components.len() as u8);
                self.typed(Op::Vector, ty, components)
            }
        }
    }

    /// A component of a vector. A scalar is its own component 0.
    #[inline]
    pub fn extract(&mut self, vector: Value, index: u32) -> Value {
        let Inst { op, ty, .. } = self.shader[vector];
        match op {
            _ if ty.count == 1 => vector,
            Op::Vector => self.shader.args(vector)[index as usize],
            Op::Undef => self.undef(ty.component()),
            _ => self.push_extract(vector, ty.component(), index),
        }
    }

    #[inline(never)]
    fn push_extract(&mut self, vector: Value, ty: Type, index: u32) -> Value {
        self.number(Inst::new(Op::Extract, ty, Data::Index(index)), &[vector], 0)
    }

    pub fn variable(&mut self, variable: Variable) -> u32 {
        self.shader.variables.push(variable);
        self.shader.variables.len() as u32 - 1
    }
}
