//! Makes a program from a seed. Each program draws on its own small set of features, which finds
//! more faults than a little of everything would.

mod expression;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use spirv::{ExecutionMode, Op};

use super::points;

use super::program::*;

const MAX_NESTING: usize = 5;
const MAX_LOOPS: usize = 3;
const SPREADS: [Spread; 3] = [Spread::Uniform, Spread::Quads, Spread::Divergent];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    If,
    Loop,
    Switch,
    /// No jump leaves a continue construct.
    Continuing,
}

#[derive(Clone, Copy)]
struct Construct {
    kind: Kind,
    label: Label,
    /// The spread of control flow in it, which no jump out of it may exceed.
    flow: Spread,
}

struct Generator {
    rng: SmallRng,
    stage: Stage,
    shape: Option<Shape>,
    types: Vec<Ty>,
    memories: Vec<Memory>,
    subgroups: bool,
    derivatives: bool,
    textures: bool,
    /// For the index that neighbouring accesses have in common.
    index_mask: u64,
    variables: Vec<Variable>,
    /// The spread of control flow that each function so far allows of its callers.
    callees: Vec<Spread>,
    function_flow: Spread,
    open: Vec<Construct>,
    labels: Label,
    /// The statements still to be made.
    budget: u32,
}

impl Case {
    pub fn generate(pipeline: Pipeline, seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let shape = (pipeline == Pipeline::Primitives).then(|| any_shape(&mut rng));
        let stages = match pipeline {
            Pipeline::Compute => {
                let sizes = [[64, 1], [64, 1], [16, 4], [32, 1], [8, 3], [96, 1], [16, 8]];
                let workgroup = sizes[rng.random_range(0..sizes.len())];
                vec![Stage::Compute { workgroup, groups: 1 + u32::from(rng.random_ratio(1, 8)) }]
            }
            Pipeline::Graphics => {
                vec![Stage::Vertex, Stage::Fragment { writes_depth: rng.random_ratio(1, 4) }]
            }
            Pipeline::Primitives => {
                let tessellation = shape
                    .and_then(|it| it.tessellation)
                    .map(|_| [Stage::Control, Stage::Evaluation]);
                let between = tessellation
                    .into_iter()
                    .flatten()
                    .chain(shape.and_then(|it| it.geometry).map(|_| Stage::Geometry));
                [Stage::Vertex]
                    .into_iter()
                    .chain(between)
                    .chain([Stage::Fragment { writes_depth: false }])
                    .collect()
            }
        };
        let generate = |stage| Generator::new(SmallRng::from_rng(&mut rng), stage, shape).program();
        Self { seed, shaders: stages.into_iter().map(generate).collect() }
    }

    pub fn with_subgroup_size(mut self, lanes: u32) -> Self {
        self.shaders.iter_mut().for_each(|shader| shader.subgroup_size = lanes);
        self
    }
}

/// It draws enough for several workgroups, and no more points than there are pixels.
fn any_shape(rng: &mut SmallRng) -> Shape {
    let mut pick = |choices: &[u32]| *choices.choose(rng).expect("there is a choice");
    let (tessellates, output_vertices) = (pick(&[0, 1, 1]) == 1, pick(&[1, 2, 3, 4, 7, 16, 32]));
    let domain = [ExecutionMode::Isolines, ExecutionMode::Triangles, ExecutionMode::Quads]
        [pick(&[0, 1, 2]) as usize];
    let geometry = (!tessellates || pick(&[0, 1]) == 1)
        .then(|| [pick(&[1, 1, 2, 3, 5]), pick(&[1, 2, 3, 4, 9])]);
    let vertices = match tessellates {
        true => pick(&[output_vertices, output_vertices, 1, 3, 5, 32]),
        false => pick(&[1, 2, 3, 4, 6]),
    };
    let points = geometry.unwrap_or([1, 1]).iter().product::<u32>()
        * if tessellates { points::CORNERS } else { 1 };
    Shape {
        primitives: rng
            .random_range(1..=(points::PIXELS / points).min(points::PIXELS / vertices).min(100)),
        vertices,
        tessellation: tessellates.then_some((domain, output_vertices)),
        geometry,
        salt: rng.random(),
    }
}

impl Generator {
    fn new(mut rng: SmallRng, stage: Stage, shape: Option<Shape>) -> Self {
        let computes = matches!(stage, Stage::Compute { .. });
        let rare =
            [Ty::Int(8), Ty::Int(16), Ty::Int(64), Ty::Float(16), Ty::Float(32), Ty::Float(64)];
        let mut types = vec![WORD, WORD, Ty::Bool];
        types.extend(rare.into_iter().filter(|_| rng.random_ratio(1, 3)));
        let mut memories = vec![if shape.is_some() { Memory::Private } else { Memory::Output }];
        memories.extend(rng.random_ratio(1, 4).then_some(Memory::Private));
        memories.extend((computes && rng.random_ratio(1, 4)).then_some(Memory::Shared));
        Self {
            stage,
            shape,
            types,
            memories,
            subgroups: computes && rng.random_ratio(1, 3),
            derivatives: matches!(stage, Stage::Fragment { .. })
                && shape.is_none()
                && rng.random_ratio(3, 4),
            textures: rng.random_ratio(1, if computes { 8 } else { 2 }),
            index_mask: rng.random_range(0..4),
            variables: Vec::new(),
            callees: Vec::new(),
            function_flow: Spread::Uniform,
            open: Vec::new(),
            labels: 0,
            budget: 0,
            rng,
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("there is a choice")
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    fn any_type(&mut self) -> Ty {
        *self.types.choose(&mut self.rng).expect("there are types")
    }

    fn int_type(&mut self) -> Ty {
        Some(self.any_type()).filter(|ty| matches!(ty, Ty::Int(_))).unwrap_or(WORD)
    }

    fn is_fragment(&self) -> bool {
        matches!(self.stage, Stage::Fragment { .. })
    }

    fn any_spread(&mut self) -> Spread {
        // Derivatives need control flow that keeps quads together.
        if self.derivatives && self.one_in(2) { Spread::Quads } else { self.pick(&SPREADS) }
    }

    fn flow(&self) -> Spread {
        self.open.last().map_or(self.function_flow, |construct| construct.flow)
    }

    fn program(mut self) -> Program {
        let parameter = |in_memory| Variable { ty: WORD, spread: Spread::Divergent, in_memory };
        self.variables = vec![parameter(true), parameter(false)];
        for _ in 0..self.rng.random_range(2..8) {
            let variable = Variable {
                ty: self.any_type(),
                spread: self.any_spread(),
                in_memory: self.one_in(3),
            };
            self.variables.extend([variable; 2].iter().take(self.rng.random_range(1..=2)));
        }
        let size = if self.stage == Stage::Vertex || self.shape.is_some() && self.is_fragment() {
            self.pick(&[2, 8])
        } else {
            self.pick(&[4, 8, 12, 16, 28])
        };
        let mut functions = Vec::new();
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            functions.push(self.function(size / 3 + 1));
            self.callees.push(self.function_flow);
        }
        functions.push(self.function(size));
        let uses_address = self.one_in(6);
        Program {
            stage: self.stage,
            shape: self.shape,
            subgroup_size: 64,
            uses_address,
            variables: self.variables,
            functions,
        }
    }

    fn function(&mut self, size: u32) -> Vec<Statement> {
        (self.budget, self.function_flow) = (size, self.any_spread());
        let mut body = Vec::new();
        while self.budget > 0 {
            body.push(self.statement());
            if self.one_in(12) {
                let (memory, spread) = (self.pick(&self.memories.clone()), self.any_spread());
                body.extend(self.accesses(memory, spread));
            }
        }
        let used = self.variables.iter().enumerate().filter(|_| self.rng.random_ratio(2, 3));
        body.extend(used.map(|(index, it)| {
            simple(Action::Observe, [Expression::leaf(it.ty, Form::Variable(index))])
        }));
        body
    }

    /// The body of a construct, which may end in a jump.
    fn body(&mut self, construct: Construct, most: u32) -> Vec<Statement> {
        self.open.push(construct);
        let count = self.rng.random_range(0..=most).max(u32::from(construct.kind == Kind::Loop));
        let mut body: Vec<_> = (0..count).map(|_| self.statement()).collect();
        if self.one_in(if construct.kind == Kind::Loop { 12 } else { 3 }) {
            body.extend(self.jump(self.flow()).map(|jump| simple(Action::Jump(jump), [])));
        }
        self.open.pop();
        body
    }

    /// A construct whose own condition has this spread. Its jumps may spread further.
    fn construct(&mut self, kind: Kind, condition: Spread) -> Construct {
        self.labels += 1;
        let jumps = if kind == Kind::If { Spread::Uniform } else { self.any_spread() };
        Construct { kind, label: self.labels, flow: self.flow().max(condition).max(jumps) }
    }

    /// A jump that invocations of this spread may take from here.
    fn jump(&mut self, spread: Spread) -> Option<Jump> {
        let innermost = |kinds: &[Kind]| {
            self.open
                .iter()
                .rev()
                .find(|it| kinds.contains(&it.kind) || it.kind == Kind::Continuing)
        };
        let allows = |it: &&Construct| spread <= it.flow && it.kind != Kind::Continuing;
        let mut jumps = Vec::new();
        if let Some(it) = innermost(&[Kind::Loop]).filter(allows) {
            jumps.extend([Jump::Break(it.label), Jump::Continue(it.label)].repeat(2));
        }
        let merges = [innermost(&[Kind::Loop, Kind::Switch]), self.open.last()];
        jumps.extend(merges.into_iter().flatten().filter(allows).map(|it| Jump::Break(it.label)));
        if innermost(&[]).is_none() {
            jumps.extend((spread <= self.function_flow).then_some(Jump::Return));
            if self.is_fragment() && (spread <= Spread::Quads || !self.derivatives) {
                jumps.push(Jump::Stop(self.pick(&[Op::Kill, Op::TerminateInvocation])));
            }
        }
        jumps.choose(&mut self.rng).copied()
    }

    fn statement(&mut self) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && self.open.len() < MAX_NESTING;
        loop {
            let made =
                if nests && self.rng.random_ratio(2, 5) { self.compound() } else { self.plain() };
            if let Some(statement) = made {
                return statement;
            }
        }
    }

    fn compound(&mut self) -> Option<Statement> {
        let spread = self.any_spread();
        let (action, operand, bodies) = match self.rng.random_range(0..64) {
            0..30 => {
                let (condition, construct) =
                    (self.condition(spread), self.construct(Kind::If, spread));
                let other = if self.one_in(2) { self.body(construct, 2) } else { Vec::new() };
                (Action::If(construct.label), condition, vec![self.body(construct, 3), other])
            }
            30..52 if self.open.iter().filter(|it| it.kind == Kind::Loop).count() < MAX_LOOPS => {
                let (trips, construct) =
                    (self.operand(WORD, spread), self.construct(Kind::Loop, spread));
                let body = self.body(construct, 4);
                let continuing = if self.one_in(4) {
                    self.body(Construct { kind: Kind::Continuing, ..construct }, 2)
                } else {
                    Vec::new()
                };
                let test = self.pick(&[LoopTest::InHeader, LoopTest::AfterHeader, LoopTest::AtEnd]);
                (Action::Loop(construct.label, test), trips, vec![body, continuing])
            }
            52..63 => {
                let ty = self.int_type();
                let (selector, construct) =
                    (self.operand(ty, spread), self.construct(Kind::Switch, spread));
                let cases = self.pick(&[1, 2, 3, 3, 4, 8]);
                let falls = if self.one_in(2) { self.rng.random() } else { 0 };
                let action = Action::Switch {
                    label: construct.label,
                    default: self.rng.random_range(0..=cases),
                    falls,
                };
                (
                    action,
                    selector,
                    (0..cases)
                        .map(|_| self.body(construct, if cases > 4 { 1 } else { 2 }))
                        .collect(),
                )
            }
            63 if self.open.is_empty() => {
                // More than there are scalar registers, or vector registers.
                let most = if spread == Spread::Uniform { 128 } else { 288 };
                let action = Action::Hold(self.pick(&[12, 24, 48, most]));
                (action, self.operand(WORD, spread), vec![vec![self.statement(), self.statement()]])
            }
            _ => return None,
        };
        Some(Statement { action, operands: vec![operand], bodies })
    }

    fn plain(&mut self) -> Option<Statement> {
        let (spread, memory) = (self.any_spread(), *self.memories.choose(&mut self.rng)?);
        let index = self.rng.random_range(0..self.variables.len());
        let variable = self.variables[index];
        Some(match self.rng.random_range(0..32) {
            0..12 if variable.spread >= self.flow() => simple(
                Action::Assign(index),
                [self.operand(variable.ty, spread.min(variable.spread))],
            ),
            12..14 if variable.spread >= self.flow() => {
                let alike =
                    |other: &Variable| (other.ty, other.spread) == (variable.ty, variable.spread);
                let other =
                    self.variables.iter().position(alike).filter(|&other| other != index)?;
                simple(Action::Swap(index, other), [])
            }
            14..19 => {
                let ty = self.any_type();
                simple(Action::Observe, [self.operand(ty, spread)])
            }
            19..22 => {
                let ty = self.int_type();
                simple(
                    Action::Store(memory),
                    [self.index(Spread::Divergent), self.operand(ty, spread)],
                )
            }
            22 => simple(
                Action::VectorStore(memory),
                [self.index(spread), self.operand(WORD, spread)],
            ),
            // What an atomic gives a helper invocation is undefined.
            23 if memory != Memory::Private && !self.is_fragment() => {
                let op = self.pick(
                    &[
                        ATOMICS.as_slice(),
                        &[Op::AtomicISub, Op::AtomicExchange, Op::AtomicCompareExchange],
                    ]
                    .concat(),
                );
                simple(Action::Atomic(memory, op), [self.index(spread), self.operand(WORD, spread)])
            }
            24 if self.shape.is_none() && self.one_in(2) => {
                simple(Action::Count(self.pick(&ATOMICS)), [self.operand(WORD, spread)])
            }
            25..27
                if self.flow() == Spread::Uniform
                    && matches!(self.stage, Stage::Compute { .. } | Stage::Control) =>
            {
                simple(
                    Action::Exchange,
                    [self.operand(WORD, Spread::Divergent), self.operand(WORD, spread)],
                )
            }
            22..27 if self.stage == Stage::Geometry => simple(Action::Emit, []),
            25..27 if self.is_fragment() => {
                let (condition, label) =
                    (self.condition(spread), self.construct(Kind::If, spread).label);
                Statement {
                    action: Action::If(label),
                    operands: vec![condition],
                    bodies: vec![vec![simple(Action::Demote, [])], Vec::new()],
                }
            }
            27..30 => {
                let callee = self.rng.random_range(0..self.callees.len().max(1));
                self.callees.get(callee).filter(|&&allowed| self.flow() <= allowed)?;
                simple(Action::Call(callee), [self.operand(WORD, spread)])
            }
            30..32 => {
                let jump = self.jump(spread.max(self.flow()))?;
                simple(Action::Jump(jump), [self.condition(spread)])
            }
            _ => return None,
        })
    }
}

fn simple<const N: usize>(action: Action, operands: [Expression; N]) -> Statement {
    Statement { action, operands: operands.into(), bodies: Vec::new() }
}
