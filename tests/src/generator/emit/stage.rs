//! What differs between the stages: the entry point, the built-ins and the outputs.

use spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op as Glsl, Op, StorageClass,
};

use self::picture::*;
use super::Emitter;
use super::assembler::{Assembler, Id, encode, string};
use crate::generator::program::*;

/// A draw covers the upper left half of the target with its first triangle, whose long edge cuts
/// quads but no pixel's centre. The other vertices only run.
pub mod picture {
    pub const WIDTH: u32 = 16;
    pub const HEIGHT: u32 = 8;
    pub const VERTICES: u32 = 69;
}

pub const F32: Ty = Ty::Float(32);
/// The interpolated varying is a whole number at each vertex, so at each pixel a multiple of one over this.
const STEPS: f64 = 2.0 * WIDTH as f64;

#[derive(Default)]
pub struct Interface {
    /// Private variables with the invocation's number, and its quad's.
    invocation: Id,
    quad: Id,
    local_index: Id,
    local_id: Id,
    workgroup: Id,
    lane: Id,
    vertex_index: Id,
    /// Of the vertex, or of the fragment.
    position: Id,
    varyings: Vec<Id>,
    colour: Id,
    depth: Option<Id>,
}

pub fn built_in(asm: &mut Assembler, class: StorageClass, ty: Id, built_in: BuiltIn) -> Id {
    let variable = asm.global(class, ty, None);
    asm.decorate(variable, Decoration::BuiltIn, &[built_in as u32])
}

/// With a count of vertices, each is an array.
pub fn varyings(asm: &mut Assembler, class: StorageClass, vertices: Option<u32>) -> Vec<Id> {
    let declare = |index| {
        let flat = index < FLAT_VARYINGS;
        let ty = asm.ty(if flat { WORD } else { F32 });
        let ty = vertices.map_or(ty, |count| asm.array(ty, count, None));
        let variable = asm.global(class, ty, None);
        // The flat ones share locations, two to each.
        asm.decorate(variable, Decoration::Location, &[if flat { index / 2 } else { index }]);
        asm.decorate(variable, Decoration::Component, &[index % 2 * 2]);
        if flat { asm.decorate(variable, Decoration::Flat, &[]) } else { variable }
    };
    (0..=FLAT_VARYINGS).map(declare).collect()
}

impl Interface {
    pub fn declare(asm: &mut Assembler, program: &Program) -> Self {
        use StorageClass::{Input, Output, Private};
        let (word, float, position) = (asm.ty(WORD), asm.ty(F32), asm.vector(F32, 4));
        let [invocation, quad] = [(); 2].map(|()| asm.global(Private, word, None));
        let mut interface = Self { invocation, quad, ..Self::default() };
        match program.stage {
            Stage::Vertex | Stage::Control | Stage::Evaluation | Stage::Geometry
                if program.shape.is_some() => {}
            Stage::Control | Stage::Evaluation | Stage::Geometry => {
                unreachable!("they have a shape")
            }
            Stage::Compute { .. } => {
                let triple = asm.vector(WORD, 3);
                interface.local_index = built_in(asm, Input, word, BuiltIn::LocalInvocationIndex);
                interface.local_id = built_in(asm, Input, triple, BuiltIn::LocalInvocationId);
                interface.workgroup = built_in(asm, Input, triple, BuiltIn::WorkgroupId);
                interface.lane = built_in(asm, Input, word, BuiltIn::SubgroupLocalInvocationId);
            }
            Stage::Vertex => {
                interface.vertex_index = built_in(asm, Input, word, BuiltIn::VertexIndex);
                interface.position = built_in(asm, Output, position, BuiltIn::Position);
                interface.varyings = varyings(asm, Output, None);
            }
            Stage::Fragment { writes_depth } => {
                interface.position = built_in(asm, Input, position, BuiltIn::FragCoord);
                interface.varyings = varyings(asm, Input, None);
                interface.depth =
                    writes_depth.then(|| built_in(asm, Output, float, BuiltIn::FragDepth));
                let colour = asm.vector(WORD, 4);
                interface.colour = asm.global(Output, colour, None);
                asm.decorate(interface.colour, Decoration::Location, &[0]);
            }
        }
        interface
    }
}

impl Emitter<'_> {
    pub(super) fn entry_point(&self, head: &mut Vec<u32>, main: Id) {
        let (model, modes) = match self.program.stage {
            Stage::Compute { workgroup: [x, y], .. } => {
                (ExecutionModel::GLCompute, vec![vec![ExecutionMode::LocalSize as u32, x, y, 1]])
            }
            Stage::Vertex => (ExecutionModel::Vertex, Vec::new()),
            Stage::Control => (ExecutionModel::TessellationControl, self.primitive_modes()),
            Stage::Evaluation => (ExecutionModel::TessellationEvaluation, self.primitive_modes()),
            Stage::Geometry => (ExecutionModel::Geometry, self.primitive_modes()),
            Stage::Fragment { writes_depth } => {
                let modes = [ExecutionMode::OriginUpperLeft, ExecutionMode::DepthReplacing];
                (
                    ExecutionModel::Fragment,
                    modes[..1 + usize::from(writes_depth)]
                        .iter()
                        .map(|&mode| vec![mode as u32])
                        .collect(),
                )
            }
        };
        encode(
            head,
            Op::EntryPoint,
            &[vec![model as u32, main], string("main"), self.asm.globals.clone()].concat(),
        );
        modes
            .into_iter()
            .for_each(|mode| encode(head, Op::ExecutionMode, &[vec![main], mode].concat()));
    }

    /// Numbers the invocations of a pipeline from 0, the vertices after the fragments.
    pub(super) fn identify_invocation(&mut self) {
        let (invocation, quad) = match self.program.stage {
            stage @ Stage::Compute { workgroup: [width, _], .. } => {
                let [x, y] = [0, 1].map(|axis| {
                    let ids = vec![self.interface.local_id, self.asm.word(axis)];
                    self.read_word(StorageClass::Input, ids)
                });
                let row = self.asm.with(Op::IMul, WORD, y, width.into());
                let (group, local) = (self.workgroup(), self.asm.op(Op::IAdd, WORD, &[row, x]));
                let first =
                    self.asm.with(Op::IMul, WORD, group, stage.workgroup_invocations().into());
                let own = self.asm.op(Op::IAdd, WORD, &[first, local]);
                (own, self.asm.with(Op::ShiftRightLogical, WORD, own, 2))
            }
            Stage::Control | Stage::Evaluation | Stage::Geometry => self.number_invocation(),
            Stage::Vertex if self.program.shape.is_some() => self.number_invocation(),
            Stage::Vertex => {
                let index = self.asm.op(Op::Load, WORD, &[self.interface.vertex_index]);
                (self.asm.with(Op::IAdd, WORD, index, (WIDTH * HEIGHT).into()), index)
            }
            Stage::Fragment { .. } => {
                let (ty, asm) = (self.asm.vector(F32, 4), &mut self.asm);
                let position = asm.typed(Op::Load, ty, &[self.interface.position]);
                let [x, y] = [0, 1].map(|axis| {
                    let coordinate = asm.op(Op::CompositeExtract, F32, &[position, axis]);
                    asm.op(Op::ConvertFToU, WORD, &[coordinate])
                });
                let row = asm.with(Op::IMul, WORD, y, WIDTH.into());
                let own = asm.op(Op::IAdd, WORD, &[row, x]);
                let corner = asm.with(Op::BitwiseAnd, WORD, own, !u64::from(WIDTH | 1));
                (own, asm.with(Op::ShiftRightLogical, WORD, corner, 1))
            }
        };
        self.asm.effect(Op::Store, &[self.interface.invocation, invocation]);
        self.asm.effect(Op::Store, &[self.interface.quad, quad]);
    }

    pub(super) fn invocation(&mut self) -> Id {
        self.asm.op(Op::Load, WORD, &[self.interface.invocation])
    }

    pub(super) fn quad(&mut self) -> Id {
        self.asm.op(Op::Load, WORD, &[self.interface.quad])
    }

    pub(super) fn local_index(&mut self) -> Id {
        self.asm.op(Op::Load, WORD, &[self.interface.local_index])
    }

    pub(super) fn lane(&mut self) -> Id {
        self.asm.op(Op::Load, WORD, &[self.interface.lane])
    }

    pub(super) fn workgroup(&mut self) -> Id {
        let zero = self.asm.word(0);
        match self.program.stage {
            Stage::Compute { .. } => {
                self.read_word(StorageClass::Input, vec![self.interface.workgroup, zero])
            }
            _ => zero,
        }
    }

    pub(super) fn varying(&mut self, index: u32) -> Id {
        if !matches!(self.program.stage, Stage::Fragment { .. }) {
            return self.varying_of_primitive(index);
        }
        let (variable, asm) = (self.interface.varyings[index as usize], &mut self.asm);
        if index < FLAT_VARYINGS {
            return asm.op(Op::Load, WORD, &[variable]);
        }
        let factors = [asm.op(Op::Load, F32, &[variable]), asm.float(F32, STEPS)];
        let steps = asm.op(Op::FMul, F32, &factors);
        let steps = asm.glsl(Glsl::RoundEven, F32, &[steps]);
        asm.op(Op::ConvertFToS, WORD, &[steps])
    }

    /// What the entry point does before each return.
    pub(super) fn write_results(&mut self) {
        let digest = self.asm.op(Op::Load, WORD, &[self.digest]);
        let (first, second) = (self.variable(0), self.variable(1));
        match self.program.stage {
            Stage::Compute { .. } => self.store_digest(digest),
            Stage::Vertex | Stage::Control | Stage::Evaluation | Stage::Geometry => {
                // Linking treats a constant and a repeated value specially.
                let values = [
                    digest,
                    first,
                    self.asm.word(1),
                    second,
                    digest,
                    self.convert(first, WORD, F32, true),
                ];
                if self.program.shape.is_some() {
                    return self.write_vertex(values);
                }
                self.store_digest(digest);
                self.write_position();
                for (&varying, value) in self.interface.varyings.iter().zip(values) {
                    self.asm.effect(Op::Store, &[varying, value]);
                }
            }
            Stage::Fragment { .. } => {
                let own = self.invocation();
                let colour = self.asm.construct(WORD, &[digest, first, second, own]);
                self.asm.effect(Op::Store, &[self.interface.colour, colour]);
                if let Some(depth) = self.interface.depth {
                    let factors = [
                        self.convert(digest, WORD, F32, false),
                        self.asm.float(F32, FLOAT_LIMIT.recip()),
                    ];
                    let value = self.asm.op(Op::FMul, F32, &factors);
                    self.asm.effect(Op::Store, &[depth, value]);
                }
            }
        }
    }

    fn write_position(&mut self) {
        let asm = &mut self.asm;
        let index = asm.op(Op::Load, WORD, &[self.interface.vertex_index]);
        let [near, far, depth] = [-1.0, 1.0, 0.5].map(|it| asm.float(F32, it));
        let [x, y] = [1, 2].map(|vertex| {
            let vertex = asm.word(vertex);
            let is_far = asm.op(Op::IEqual, Ty::Bool, &[index, vertex]);
            asm.op(Op::Select, F32, &[is_far, far, near])
        });
        let position = asm.construct(F32, &[x, y, depth, far]);
        asm.effect(Op::Store, &[self.interface.position, position]);
    }
}
