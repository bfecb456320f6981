//! Which values may differ between the lanes of a subgroup, or of a quad.
//!
//! Divergence spreads along the edges of a graph: from arguments to results, from a condition to
//! the phis after its `if` and to the jumps within it, and from jumps to their loop's phis. One
//! sweep settles everything outside loops. Within them an instruction that is uniform so far
//! leaves edges behind, which are followed if a back edge makes their source divergent later.

use smallvec::SmallVec;

use crate::{Data, Dim, Flags, Inst, Op, Properties, Shader, Space, SystemValue, Value};

pub struct Divergence {
    divergent: Vec<bool>,
}

impl Divergence {
    pub fn analyze(shader: &Shader) -> Self {
        Self::among(shader, Lanes::Subgroup)
    }

    /// A quad has one primitive, so more is uniform in it.
    pub fn within_quads(shader: &Shader) -> Self {
        Self::among(shader, Lanes::Quad)
    }

    fn among(shader: &Shader, lanes: Lanes) -> Self {
        let mut graph = Graph::new(shader);
        // The node that is divergent if an `if` between here and the nearest loop is.
        let mut guard = Value::NONE;
        let mut ifs = SmallVec::<[(Value, Value); 16]>::new();
        let mut loops = SmallVec::<[OpenLoop; 4]>::new();
        // The node that makes the phis after the last bracket divergent.
        let mut merge = Value::NONE;
        for &value in &shader.body {
            let inst = &shader[value];
            if inst.op.is(Properties::ALU) || inst.op == Op::Extract {
                graph.depend_on_args(shader, value);
                continue;
            }
            let args = shader.args(value);
            match inst.op {
                Op::If => {
                    graph.depend(value, args);
                    ifs.push((value, guard));
                    guard = graph.any_of(&[guard, value]);
                }
                Op::EndIf => (merge, guard) = ifs.pop().expect("brackets are balanced"),
                Op::Loop => {
                    graph.enter_loop();
                    let [header, exit, guarded_continue] = [(); 3].map(|()| graph.any_of(&[]));
                    let outer_guard = std::mem::replace(&mut guard, Value::NONE);
                    loops.push(OpenLoop {
                        value,
                        header,
                        exit,
                        guarded_continue,
                        outer_guard,
                        last_jump: Value::NONE,
                        continues: 0,
                    });
                    merge = header;
                }
                Op::Break | Op::Continue => {
                    let open = loops.last_mut().expect("a jump is in a loop");
                    graph.depend(value, &[guard, open.last_jump]);
                    graph.depend(open.value, &[value]);
                    open.last_jump = value;
                    if inst.op == Op::Break {
                        graph.depend(open.exit, &[value]);
                    } else {
                        graph.depend(open.guarded_continue, &[guard]);
                        open.continues += 1;
                    }
                }
                Op::EndLoop => {
                    let open = loops.pop().expect("brackets are balanced");
                    if open.continues > 1 {
                        graph.depend(open.header, &[open.guarded_continue]);
                    }
                    (merge, guard) = (open.exit, open.outer_guard);
                    graph.in_loop = !loops.is_empty();
                }
                Op::Phi => {
                    graph.depend(value, &[merge]);
                    graph.depend(value, args);
                }
                _ => match rule(shader, inst, lanes) {
                    Rule::Uniform => {}
                    Rule::Divergent => graph.mark(value),
                    Rule::LikeArguments => graph.depend(value, args),
                    Rule::LikeFirstArgument => graph.depend(value, &args[..1]),
                },
            }
        }
        Self { divergent: graph.divergent }
    }

    /// For a value: whether the active lanes may disagree on it. For `if`: whether they may take
    /// both arms. For `break` and `continue`: whether some lanes that began this iteration may
    /// take it while others do not. For `loop`: whether that is so of any of its jumps.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }
}

struct OpenLoop {
    value: Value,
    /// Divergent if lanes may come around by different `continue`s.
    header: Value,
    /// Divergent if lanes may leave at different times or places.
    exit: Value,
    guarded_continue: Value,
    outer_guard: Value,
    last_jump: Value,
    continues: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Subgroup,
    Quad,
}

enum Rule {
    Uniform,
    Divergent,
    LikeArguments,
    LikeFirstArgument,
}

#[inline]
fn rule(shader: &Shader, inst: &Inst, lanes: Lanes) -> Rule {
    use SystemValue::*;
    let in_quad = lanes == Lanes::Quad;
    match (inst.op, inst.data) {
        (Op::InterpolateFlat | Op::InterpolateVertex | Op::Shuffle, _) if in_quad => {
            Rule::LikeArguments
        }
        (Op::LaneArgument, _) if in_quad && inst.flags.contains(Flags::PER_PRIMITIVE) => {
            Rule::Uniform
        }
        (Op::Ballot | Op::ReadFirst | Op::ReadLane, _) => Rule::Uniform,
        (Op::Descriptor, _) if !inst.flags.contains(Flags::NON_UNIFORM) => Rule::Uniform,
        (Op::Reduce, Data::Reduction(reduction))
            if u32::from(reduction.cluster) >= shader.info.subgroup_size =>
        {
            Rule::Uniform
        }
        (
            _,
            Data::System(
                BaseVertex | BaseInstance | DrawIndex | ViewIndex | WorkgroupId | NumWorkgroups
                | SubgroupId | PatchVertices | TaskPayload | LaunchSize | BindingTables
                | RayPipeline | OwnAddress,
                _,
            ),
        ) => Rule::Uniform,
        (Op::Shuffle, _) => Rule::LikeFirstArgument,
        (_, Data::Memory(memory)) if matches!(memory.space, Space::Scratch | Space::Stack) => {
            Rule::Divergent
        }
        (Op::MatrixProduct | Op::IntersectRay, _) => Rule::Divergent,
        (_, Data::Image(image)) if image.dim == Dim::Subpass => Rule::Divergent,
        (_, Data::System(..) | Data::Varying(_) | Data::Barycentric(_) | Data::Reduction(_))
        | (Op::LaneArgument | Op::LoadVariable | Op::Atomic | Op::ImageAtomic, _)
        | (Op::InverseBallot | Op::CountBelow | Op::Elect | Op::FirstLanes, _)
        | (Op::IsHelper | Op::KeepForQuad | Op::AdvanceFeedback | Op::RewindFeedback, _) => {
            Rule::Divergent
        }
        _ => Rule::LikeArguments,
    }
}

/// Nodes are the shader's values, and after them those of [`Graph::any_of`].
struct Graph {
    divergent: Vec<bool>,
    in_loop: bool,
    /// For each node the head of a list in `edges`, counted from 1. Only loops need them.
    heads: Vec<u32>,
    edges: Vec<(Value, u32)>,
    pending: Vec<Value>,
    nodes: u32,
}

impl Graph {
    fn new(shader: &Shader) -> Self {
        // A construct adds at most three nodes.
        let nodes = shader.value_count() + 3 * shader.construct_count();
        Self {
            divergent: vec![false; nodes],
            in_loop: false,
            heads: Vec::new(),
            edges: Vec::new(),
            pending: Vec::new(),
            nodes: shader.value_count() as u32,
        }
    }

    fn enter_loop(&mut self) {
        self.in_loop = true;
        if self.heads.is_empty() {
            self.heads = vec![0; self.divergent.len()];
            self.edges.reserve(self.divergent.len());
        }
    }

    fn any_of(&mut self, sources: &[Value]) -> Value {
        let node = Value(self.nodes);
        self.nodes += 1;
        self.depend(node, sources);
        node
    }

    #[inline(always)]
    fn depend_on_args(&mut self, shader: &Shader, value: Value) {
        let mut is_divergent = false;
        shader.for_each_arg(value, |arg| is_divergent |= self.divergent[arg.index()]);
        if !self.in_loop {
            self.divergent[value.index()] = is_divergent;
        } else if is_divergent {
            self.mark(value);
        } else {
            self.leave_edges(value, shader.args(value));
        }
    }

    #[inline(always)]
    fn depend(&mut self, node: Value, sources: &[Value]) {
        if sources.iter().any(|source| self.divergent[source.index()]) {
            self.mark(node);
        } else if self.in_loop {
            self.leave_edges(node, sources);
        }
    }

    fn leave_edges(&mut self, node: Value, sources: &[Value]) {
        for source in sources {
            let head = &mut self.heads[source.index()];
            self.edges.push((node, *head));
            *head = self.edges.len() as u32;
        }
    }

    #[inline(always)]
    fn mark(&mut self, node: Value) {
        self.divergent[node.index()] = true;
        if self.heads.get(node.index()).is_some_and(|&head| head != 0) {
            self.follow_edges(node);
        }
    }

    fn follow_edges(&mut self, first: Value) {
        let mut next = Some(first);
        while let Some(node) = next {
            self.divergent[node.index()] = true;
            let mut edge = std::mem::take(&mut self.heads[node.index()]);
            while edge != 0 {
                let (user, rest) = self.edges[edge as usize - 1];
                self.pending.push(user);
                edge = rest;
            }
            next = self.pending.pop();
        }
    }
}
