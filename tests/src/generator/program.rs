//! The tree of a generated program.
//!
//! Three rules keep a program well defined, and still hold when any part is removed or replaced
//! by one of its own parts:
//! - Every expression is defined for all operands: divisors, shift counts and indices are masked.
//! - Every float is a whole number from -32 to 32, and every step between is exact even in half
//!   precision. So results do not depend on contraction, reassociation or rounding.
//! - An invocation writes only its own cell of memory, except with commuting atomics and between
//!   barriers. Barriers and derivatives stand only where the [`Spread`] of control flow allows.

use spirv::{ExecutionMode, GlslStd450Op as Glsl, GroupOperation, Op};

pub const FLOAT_LIMIT: f64 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    Compute,
    /// A vertex and a fragment shader.
    Graphics,
    /// Those, with tessellation or a geometry shader or both between them. They draw points.
    Primitives,
}

/// What the stages of such a pipeline agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The patches or the primitives that are drawn, and the vertices of each.
    pub primitives: u32,
    pub vertices: u32,
    /// The domain, and the vertices that the control shader gives. Each corner becomes a point.
    pub tessellation: Option<(ExecutionMode, u32)>,
    /// The invocations for a primitive, and the points that each may emit.
    pub geometry: Option<[u32; 2]>,
    /// Chooses the vertex that each varying is read from.
    pub salt: u32,
}

/// The shaders of one pipeline, and the seed of their input.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub shaders: Vec<Program>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute { workgroup: [u32; 2], groups: u32 },
    Vertex,
    Control,
    Evaluation,
    Geometry,
    Fragment { writes_depth: bool },
}

#[derive(Clone, Debug)]
pub struct Program {
    pub stage: Stage,
    /// In a pipeline of [`Pipeline::Primitives`]. An invocation may run more than once there, so none
    /// writes to a buffer.
    pub shape: Option<Shape>,
    /// It bounds the lanes that shuffles name, and the size of clusters.
    pub subgroup_size: u32,
    /// The output buffer is reached by its address, and not through its descriptor.
    pub uses_address: bool,
    /// Each function has its own variables of these kinds. The first two are its parameters.
    pub variables: Vec<Variable>,
    /// Each calls only those before it. The last is the entry point.
    pub functions: Vec<Vec<Statement>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Int(u8),
    Float(u8),
}

pub const WORD: Ty = Ty::Int(32);

/// Among which invocations a value, or the way through the program, may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// The same in a whole workgroup or draw.
    Uniform,
    /// The same in the four invocations of a quad.
    Quads,
    Divergent,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: Ty,
    pub spread: Spread,
    /// It is an `OpVariable`. Otherwise it is ids and phis.
    pub in_memory: bool,
}

/// Where a cell is: a structure with an array of each size of integer, and one of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// A buffer of cells that nothing writes.
    Input,
    Output,
    Shared,
    Private,
}

/// Names a construct, for the jumps out of it and the reads of its counter.
pub type Label = u32;

#[derive(Clone, Debug)]
pub struct Expression {
    pub ty: Ty,
    pub form: Form,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Constant(u64),
    Variable(usize),
    Counter(Label),
    Invocation,
    /// The number of the invocation's quad.
    Quad,
    Workgroup,
    Push(u32),
    /// An input: one of the flat varyings, or the interpolated one.
    Varying(u32),
    /// `index`: from a uniform buffer, or from a constant array.
    UniformLoad,
    Table,
    /// `index, cell`. The cell counts only for the input.
    Load(Memory),
    /// `index, cell, component`: a vector is loaded whole.
    VectorLoad(Memory),
    /// `x, y`, read in one of the ways to read an image.
    Texel(Op),

    /// An instruction that is defined for all operands.
    Plain(Op),
    Extended(Glsl),
    Shift(Op),
    Divide(Op),
    BitField(Op),
    /// The second member of an instruction that gives two.
    High(Op),
    /// `low, high`, and the reverse for the high half.
    Pack,
    Unpack,
    /// To the expression's type, as a signed number or not.
    Convert {
        signed: bool,
    },
    Float(FloatRecipe),
    /// `a, b, c, d, index`: a component of `(a, b) op (c, d)`.
    Vector(Op),

    Vote(Op),
    /// The two halves of a ballot, combined; or the number of its bits below this lane.
    Ballot {
        counts: bool,
    },
    Elect,
    First,
    /// `value, lane`. An inactive lane reads as the own one.
    Shuffle(Op),
    Reduce(Op, GroupOperation, u32),
    Derivative(Op),
    IsHelper,
}

/// Computations on `a, b, c` that leave the whole numbers only on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FloatRecipe {
    Add,
    Subtract,
    MultiplyAdd { precise: bool },
    Fma,
    Round(Glsl),
    Fract,
    Saturate,
    Mix,
    Dot,
    Ldexp,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub operands: Vec<Expression>,
    pub bodies: Vec<Vec<Statement>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Assign(usize),
    Swap(usize, usize),
    /// Mixes the operand into the invocation's digest.
    Observe,
    /// `index, value`.
    Store(Memory),
    /// `index, value`: the value and three that follow from it.
    VectorStore(Memory),
    /// `index, value` on the own cell. The old value is observed.
    Atomic(Memory, Op),
    /// `value` on a counter that all invocations share.
    Count(Op),
    /// `value, invocation`: observes the value of another invocation, by way of workgroup memory or
    /// of a patch.
    Exchange,
    /// `seed`: keeps this many values alive through the body.
    Hold(u32),
    /// `argument`. The function also gets a pointer to the first variable. The result is observed.
    Call(usize),
    /// `condition`, with two bodies.
    If(Label),
    /// `trips`, with the body and the continue construct.
    Loop(Label, LoopTest),
    /// `selector`, with a body for each case. A case whose bit is set falls into the next.
    Switch {
        label: Label,
        default: usize,
        falls: u8,
    },
    /// With a condition as its operand, a conditional branch that has no merge.
    Jump(Jump),
    Demote,
    /// A point with the results so far. Like RADV, we drop those past the shader's limit.
    Emit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopTest {
    InHeader,
    AfterHeader,
    AtEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Jump {
    /// To the merge of a loop, a switch or a selection.
    Break(Label),
    Continue(Label),
    Return,
    Stop(Op),
}

impl Stage {
    /// The usual file extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute { .. } => "comp",
            Self::Vertex => "vert",
            Self::Control => "tesc",
            Self::Evaluation => "tese",
            Self::Geometry => "geom",
            Self::Fragment { .. } => "frag",
        }
    }

    pub fn workgroup_invocations(self) -> u32 {
        match self {
            Self::Compute { workgroup: [width, height], .. } => width * height,
            _ => 1,
        }
    }
}

impl Expression {
    pub fn leaf(ty: Ty, form: Form) -> Self {
        Self { ty, form, operands: Vec::new() }
    }

    fn any(&self, test: &impl Fn(Form) -> bool) -> bool {
        test(self.form) || self.operands.iter().any(|operand| operand.any(test))
    }
}

fn any_statement(list: &[Statement], test: &impl Fn(&Statement) -> bool) -> bool {
    list.iter().any(|it| test(it) || it.bodies.iter().any(|body| any_statement(body, test)))
}

impl Program {
    pub fn has_action(&self, test: impl Fn(Action) -> bool) -> bool {
        self.functions.iter().any(|body| any_statement(body, &|statement| test(statement.action)))
    }

    pub fn has_form(&self, test: impl Fn(Form) -> bool) -> bool {
        let in_operands = |statement: &Statement| statement.operands.iter().any(|it| it.any(&test));
        self.functions.iter().any(|body| any_statement(body, &in_operands))
    }

    pub fn uses(&self, memory: Memory) -> bool {
        use Action::{Atomic, Store, VectorStore};
        self.has_form(|form| matches!(form, Form::Load(it) | Form::VectorLoad(it) if it == memory))
            || self.has_action(|action| matches!(action, Store(it) | VectorStore(it) | Atomic(it, _) if it == memory))
    }
}

impl Case {
    /// Whether every driver must give the same result. Subgroups differ in size, and a coarse
    /// derivative may come from either row.
    pub fn is_portable(&self) -> bool {
        let varies = |form| match form {
            Form::Vote(_) | Form::Ballot { .. } | Form::Elect | Form::First => true,
            Form::Shuffle(_) | Form::Reduce(..) => true,
            Form::Derivative(op) => matches!(op, Op::DPdxCoarse | Op::DPdyCoarse),
            _ => false,
        };
        !self.shaders.iter().any(|shader| shader.has_form(varies))
    }
}

/// The atomics whose order does not matter. Each has its own counter.
pub const ATOMICS: [Op; 8] = [
    Op::AtomicIAdd,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicSMin,
    Op::AtomicSMax,
];

pub const PUSH_WORDS: u32 = 8;
/// The flat varyings, which are followed by the interpolated one.
pub const FLAT_VARYINGS: u32 = 5;
