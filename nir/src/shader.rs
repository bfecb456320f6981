//! Instructions, and the shader that holds them.

use std::ops::Index;

use crate::builder::Tables;
use crate::{Assumption, Data, Info, Op, Properties};

/// The most instructions and constants that a shader may have at any stage.
pub const MAX_INSTRUCTIONS: usize = 1 << 21;

/// An instruction, and the value that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    /// Stands for an absent argument. It is a real instruction, so passes need no case for it.
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// `None` for [`Value::NONE`].
    #[inline]
    pub fn present(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// A size in bits and a number of components. Whether bits are a float is up to the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub bits: u8,
    pub count: u8,
}

impl Type {
    pub const VOID: Self = Self { bits: 0, count: 0 };
    pub const BOOL: Self = Self::scalar(1);
    pub const B16: Self = Self::scalar(16);
    pub const B32: Self = Self::scalar(32);
    pub const B64: Self = Self::scalar(64);

    pub const fn scalar(bits: u8) -> Self {
        Self { bits, count: 1 }
    }

    pub const fn vector(bits: u8, count: u8) -> Self {
        Self { bits, count }
    }

    pub const fn component(self) -> Self {
        Self::scalar(self.bits)
    }

    pub const fn bytes(self) -> u32 {
        (self.bits as u32 * self.count as u32).div_ceil(8)
    }

    /// The bits of one component, all set.
    pub const fn mask(self) -> u64 {
        if self.bits == 0 { 0 } else { u64::MAX >> (64 - self.bits) }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// No inexact rule or contraction may touch this float operation.
        const EXACT = 1;
        /// The sum, product or shift does not wrap as an unsigned number.
        const NO_WRAP = 2;
        /// This descriptor may differ between lanes.
        const NON_UNIFORM = 4;
        /// On `if` and `loop`: the source asks for no branch (flatten, unroll).
        const FLATTEN = 8;
        /// On `if` and `loop`: the source asks to keep the branch.
        const KEEP_BRANCH = 16;
        /// On `shuffle` and `ballot`: each lane reads only its own quad, helpers included.
        const ON_QUADS = 32;
        /// On `lane_argument`: it is the same in all lanes of a quad.
        const PER_PRIMITIVE = 64;
    }
}

/// An index into [`Shader::locations`], counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line(pub u32);

impl Line {
    pub const UNKNOWN: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceLocation {
    /// An index into [`Shader::files`].
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub line: Line,
    pub data: Data,
    /// The arguments if they fit, and then [`Value::NONE`]. Else the first says where they are in
    /// the shader's pool.
    inline_args: [Value; INLINE_ARGS],
    arg_count: u32,
}

const INLINE_ARGS: usize = 3;

#[inline(always)]
fn padded(args: &[Value]) -> [Value; INLINE_ARGS] {
    std::array::from_fn(|index| args.get(index).copied().unwrap_or(Value::NONE))
}

impl Inst {
    pub const fn new(op: Op, ty: Type, data: Data) -> Self {
        Self {
            op,
            ty,
            flags: Flags::empty(),
            line: Line::UNKNOWN,
            data,
            inline_args: [Value::NONE; INLINE_ARGS],
            arg_count: 0,
        }
    }

    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    #[inline]
    pub(crate) fn mobility(&self, args: &[Value]) -> Mobility {
        if self.op.is(Properties::PURE) {
            Mobility::Free
        } else if self.op.is(Properties::EFFECT) {
            Mobility::Fixed
        } else if self.op.is(Properties::CONVERGENT) {
            Mobility::SameLanes
        } else if !self.data.access().is_invariant() {
            Mobility::Fixed
        } else if self.has_implicit_lod(args) {
            Mobility::SameLanes
        } else {
            Mobility::Free
        }
    }
}

/// Where else an instruction would give the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mobility {
    /// Wherever its arguments are visible, though a load may fault where it did not run before.
    Free,
    /// Wherever the same lanes are active.
    SameLanes,
    Fixed,
}

/// Private storage: a table of scalars. An access names a constant column and any row. It starts
/// undefined; a row out of range reads any value, and writes nothing outside the variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub element: Type,
    pub rows: u32,
    pub columns: u8,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub info: Info,
    /// The instructions that run, in order.
    pub body: Vec<Value>,
    pub variables: Vec<Variable>,
    /// What loads from [`Space::Constant`](crate::Space::Constant) read.
    pub constant_data: Vec<u8>,
    pub files: Vec<String>,
    pub locations: Vec<SourceLocation>,
    pub(crate) assumptions: Vec<Assumption>,
    pub(crate) tables: Option<Tables>,
    /// Nothing in the body is dead.
    pub(crate) is_pruned: bool,
    insts: Vec<Inst>,
    long_args: Vec<Value>,
    /// How many ifs and loops were made, though some may since have left the body.
    constructs: usize,
    is_abandoned: bool,
}

impl Shader {
    pub fn new(info: Info) -> Self {
        Self::with_capacity(info, 0)
    }

    pub(crate) fn with_capacity(info: Info, values: usize) -> Self {
        let mut insts = Vec::with_capacity(values);
        insts.push(Inst::new(Op::None, Type::VOID, Data::None));
        Self::with_arena(info, insts, Vec::with_capacity(values / 2))
    }

    /// A shader with the same instructions, room for this many, and no body.
    pub(crate) fn copy_arena(&self, values: usize) -> Self {
        let mut insts = Vec::with_capacity(values);
        insts.extend_from_slice(&self.insts);
        let mut long_args = Vec::with_capacity(self.long_args.len() + values / 2);
        long_args.extend_from_slice(&self.long_args);
        Self::with_arena(self.info.clone(), insts, long_args)
    }

    fn with_arena(info: Info, insts: Vec<Inst>, long_args: Vec<Value>) -> Self {
        Self {
            info,
            body: Vec::with_capacity(insts.capacity()),
            variables: Vec::new(),
            constant_data: Vec::new(),
            files: Vec::new(),
            locations: Vec::new(),
            assumptions: Vec::new(),
            tables: None,
            is_pruned: false,
            insts,
            long_args,
            constructs: 0,
            is_abandoned: false,
        }
    }

    /// Takes all of another shader but its instructions and variables.
    pub(crate) fn inherit(&mut self, other: &mut Self) {
        self.constant_data = std::mem::take(&mut other.constant_data);
        self.files = std::mem::take(&mut other.files);
        self.locations = std::mem::take(&mut other.locations);
        self.assumptions = std::mem::take(&mut other.assumptions);
        self.is_abandoned = other.is_abandoned;
    }

    /// Whether it is past [`MAX_INSTRUCTIONS`], or has no body because a rebuild would have been.
    pub fn is_too_large(&self) -> bool {
        self.is_abandoned || self.value_count() > MAX_INSTRUCTIONS
    }

    pub(crate) fn abandon(&mut self) {
        self.body.clear();
        self.is_abandoned = true;
    }

    /// Whether any `if` or `loop` was made, though it may since have left the body.
    pub fn has_control_flow(&self) -> bool {
        self.constructs != 0
    }

    /// At least as many as the body has ifs and loops.
    pub fn construct_count(&self) -> usize {
        self.constructs
    }

    /// Keeps only some instructions in the body. What fed the others is left as dead code.
    pub fn retain(&mut self, mut keep: impl FnMut(Value, &Inst) -> bool) {
        let length = self.body.len();
        self.body.retain(|&value| keep(value, &self.insts[value.index()]));
        self.is_pruned &= self.body.len() == length;
    }

    /// The phis that follow the bracket at this position of the body.
    #[inline]
    pub(crate) fn phis_after(&self, position: usize) -> &[Value] {
        let rest = &self.body[position + 1..];
        &rest[..rest.iter().take_while(|&&value| self[value].op == Op::Phi).count()]
    }

    /// The length of a table indexed by [`Value`].
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// Adds an instruction to the arena, but not to the body.
    #[inline(always)]
    pub fn create(&mut self, inst: Inst, args: &[Value]) -> Value {
        let inst = self.admit(inst, args);
        self.insts.push(inst);
        Value(self.insts.len() as u32 - 1)
    }

    /// Gives the number of an instruction that is not in the body to a new one.
    #[inline(always)]
    pub(crate) fn replace(&mut self, value: Value, inst: Inst, args: &[Value]) {
        self.insts[value.index()] = self.admit(inst, args);
    }

    #[inline(always)]
    fn admit(&mut self, inst: Inst, args: &[Value]) -> Inst {
        self.constructs += usize::from(matches!(inst.op, Op::If | Op::Loop));
        Inst { inline_args: self.store_args(args), arg_count: args.len() as u32, ..inst }
    }

    #[inline(always)]
    fn store_args(&mut self, args: &[Value]) -> [Value; INLINE_ARGS] {
        if args.len() <= INLINE_ARGS {
            return padded(args);
        }
        self.long_args.extend_from_slice(args);
        padded(&[Value((self.long_args.len() - args.len()) as u32)])
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self[value];
        match inst.arg_count as usize {
            count @ ..=INLINE_ARGS => &inst.inline_args[..count],
            count => &self.long_args[inst.inline_args[0].index()..][..count],
        }
    }

    /// Visits each argument, and [`Value::NONE`] any number of times. The count of arguments is
    /// hard to predict, so this is much faster than a loop over them.
    #[inline(always)]
    pub fn for_each_arg(&self, value: Value, mut visit: impl FnMut(Value)) {
        let inst = &self[value];
        match inst.arg_count as usize {
            ..=INLINE_ARGS => inst.inline_args.into_iter().for_each(visit),
            _ => self.args(value).iter().for_each(|&arg| visit(arg)),
        }
    }

    #[inline(always)]
    pub(crate) fn has_args(&self, value: Value, args: &[Value]) -> bool {
        let inst = &self[value];
        match args.len() {
            ..=INLINE_ARGS => {
                (inst.arg_count as usize == args.len()) & (inst.inline_args == padded(args))
            }
            _ => self.args(value) == args,
        }
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value.index()];
        match inst.arg_count as usize {
            count @ ..=INLINE_ARGS => &mut inst.inline_args[..count],
            count => &mut self.long_args[inst.inline_args[0].index()..][..count],
        }
    }

    /// Gives an instruction other arguments, in any number.
    pub(crate) fn set_args(&mut self, value: Value, args: &[Value]) {
        let inline_args = self.store_args(args);
        let inst = &mut self.insts[value.index()];
        (inst.inline_args, inst.arg_count) = (inline_args, args.len() as u32);
    }

    pub fn inst_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].data {
            Data::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Index<Value> for Shader {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}
