//! The stages before the rasteriser in a pipeline that [draws points](crate::generator::points).
//!
//! Each passes on the usual varyings, an array, and its invocation's number. The last one's number
//! gives the pixel.

use spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, MemorySemantics, Op, Scope, StorageClass::*,
};

use super::Emitter;
use super::assembler::{Assembler, Id};
use super::stage::{F32, built_in, varyings};
use crate::generator::points::{CORNERS, HEIGHT, WIDTH};
use crate::generator::program::*;

/// The array's length. Its first element is the number, and a control shader exchanges values
/// through its last.
const ELEMENTS: u32 = 4;
const ARRAY_LOCATION: u32 = 8;
const PATCH_LOCATION: u32 = 12;
/// The patch has an array too, with an element for each of at most this many vertices.
const PATCH_ELEMENTS: u32 = 16;

#[derive(Default)]
pub struct Links {
    /// The varyings, and then the array.
    inputs: Vec<Id>,
    outputs: Vec<Id>,
    input_vertices: u32,
    patch: Id,
    /// Which of the two ids that number an invocation come first depends on the stage.
    major: Id,
    minor: Id,
    levels: [Id; 2],
    position: Id,
    point_size: Id,
    /// A private variable that counts the points emitted.
    emitted: Id,
}

fn interface(asm: &mut Assembler, class: spirv::StorageClass, vertices: Option<u32>) -> Vec<Id> {
    let word = asm.ty(WORD);
    let array = asm.array(word, ELEMENTS, None);
    let ty = vertices.map_or(array, |count| asm.array(array, count, None));
    let variable = asm.global(class, ty, None);
    asm.decorate(variable, Decoration::Location, &[ARRAY_LOCATION]);
    [varyings(asm, class, vertices), vec![variable]].concat()
}

fn patch_array(
    asm: &mut Assembler,
    class: spirv::StorageClass,
    element: Ty,
    length: u32,
    name: (Decoration, u32),
) -> Id {
    let element = asm.ty(element);
    let ty = asm.array(element, length, None);
    let variable = asm.global(class, ty, None);
    asm.decorate(variable, name.0, &[name.1]);
    asm.decorate(variable, Decoration::Patch, &[])
}

impl Links {
    pub fn declare(asm: &mut Assembler, program: &Program) -> Self {
        let (mut links, stage) = (Self::default(), program.stage);
        let Some(shape) = program.shape.filter(|_| !matches!(stage, Stage::Fragment { .. })) else {
            return links;
        };
        let (word, float, zero) = (asm.ty(WORD), asm.ty(F32), asm.word(0));
        let controlled = shape.tessellation.map(|(_, vertices)| vertices);
        links.input_vertices = match stage {
            Stage::Evaluation => controlled.unwrap_or(0),
            Stage::Geometry if controlled.is_some() => 1,
            _ => shape.vertices,
        };
        links.outputs = interface(asm, Output, controlled.filter(|_| stage == Stage::Control));
        if stage == Stage::Vertex {
            links.major = built_in(asm, Input, word, BuiltIn::VertexIndex);
            return links;
        }
        links.inputs = interface(asm, Input, Some(links.input_vertices));
        links.major = built_in(asm, Input, word, BuiltIn::PrimitiveId);
        links.minor = match (stage, asm.vector(F32, 3)) {
            (Stage::Evaluation, triple) => built_in(asm, Input, triple, BuiltIn::TessCoord),
            _ => built_in(asm, Input, word, BuiltIn::InvocationId),
        };
        if stage != Stage::Geometry {
            let class = if stage == Stage::Control { Output } else { Input };
            links.patch = patch_array(
                asm,
                class,
                WORD,
                PATCH_ELEMENTS,
                (Decoration::Location, PATCH_LOCATION),
            );
        }
        if stage == Stage::Control {
            links.levels = [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)].map(
                |(level, length)| {
                    patch_array(asm, Output, F32, length, (Decoration::BuiltIn, level as u32))
                },
            );
        } else {
            let position = asm.vector(F32, 4);
            links.position = built_in(asm, Output, position, BuiltIn::Position);
            links.point_size = built_in(asm, Output, float, BuiltIn::PointSize);
            links.emitted = asm.global(Private, word, Some(zero));
        }
        links
    }
}

impl Emitter<'_> {
    fn shape(&self) -> Shape {
        self.program.shape.expect("the stage has a shape")
    }

    /// Of a patch, after the control shader.
    fn controlled(&self) -> u32 {
        self.shape().tessellation.map_or(0, |(_, vertices)| vertices)
    }

    pub(super) fn primitive_modes(&self) -> Vec<Vec<u32>> {
        let plain = |modes: &[Mode]| Vec::from_iter(modes.iter().map(|&mode| vec![mode as u32]));
        match (self.program.stage, self.shape().tessellation, self.shape().geometry) {
            (Stage::Evaluation, Some((domain, _)), _) => {
                plain(&[domain, Mode::PointMode, Mode::SpacingEqual, Mode::VertexOrderCw])
            }
            (Stage::Geometry, _, Some([invocations, points])) => {
                let input = match self.links.input_vertices {
                    1 => Mode::InputPoints,
                    2 => Mode::InputLines,
                    3 => Mode::Triangles,
                    4 => Mode::InputLinesAdjacency,
                    _ => Mode::InputTrianglesAdjacency,
                };
                let counts = vec![
                    vec![Mode::Invocations as u32, invocations],
                    vec![Mode::OutputVertices as u32, points],
                ];
                [plain(&[input, Mode::OutputPoints]), counts].concat()
            }
            _ => vec![vec![Mode::OutputVertices as u32, self.controlled()]],
        }
    }

    /// Gives the number twice: for the invocation, and for its quad.
    pub(super) fn number_invocation(&mut self) -> (Id, Id) {
        let (shape, zero) = (self.shape(), self.asm.word(0));
        let mut major = self.asm.op(Op::Load, WORD, &[self.links.major]);
        let (count, minor) = match (self.program.stage, shape.geometry) {
            (Stage::Vertex, _) => (1, zero),
            (Stage::Evaluation, _) => {
                let [u, v] = [0, 1].map(|axis| {
                    let axis = self.asm.word(axis);
                    let coordinate = self.read_at(Input, F32, &[self.links.minor, axis]);
                    self.asm.op(Op::ConvertFToU, WORD, &[coordinate])
                });
                (CORNERS, self.scaled_sum(v, 2, u))
            }
            (Stage::Geometry, Some([invocations, _])) => {
                // The order of the tessellator's points is open.
                if shape.tessellation.is_some() {
                    major = self.read_at(
                        Input,
                        WORD,
                        &[self.links.inputs[FLAT_VARYINGS as usize + 1], zero, zero],
                    );
                }
                (invocations, self.invocation_id())
            }
            _ => (self.controlled(), self.invocation_id()),
        };
        let number = self.scaled_sum(major, count, minor);
        (number, number)
    }

    fn invocation_id(&mut self) -> Id {
        self.asm.op(Op::Load, WORD, &[self.links.minor])
    }

    fn scaled_sum(&mut self, major: Id, count: u32, minor: Id) -> Id {
        let first = self.asm.with(Op::IMul, WORD, major, count.into());
        self.asm.op(Op::IAdd, WORD, &[first, minor])
    }

    fn chain(&mut self, class: spirv::StorageClass, ty: Ty, path: &[Id]) -> Id {
        let pointee = self.asm.ty(ty);
        let pointer = self.asm.pointer(class, pointee);
        self.asm.typed(Op::AccessChain, pointer, path)
    }

    fn read_at(&mut self, class: spirv::StorageClass, ty: Ty, path: &[Id]) -> Id {
        let pointer = self.chain(class, ty, path);
        self.asm.op(Op::Load, ty, &[pointer])
    }

    fn write_at(&mut self, ty: Ty, path: &[Id], value: Id) {
        let pointer = self.chain(Output, ty, path);
        self.asm.effect(Op::Store, &[pointer, value]);
    }

    /// An index below `count` that depends on all that has been observed.
    fn any_index(&mut self, count: u32) -> Id {
        let digest = self.asm.op(Op::Load, WORD, &[self.digest]);
        self.asm.with(Op::UMod, WORD, digest, count.into())
    }

    /// The salt decides whether it is of the own vertex, of a constant or of any one, and what stands
    /// in for it.
    pub(super) fn varying_of_primitive(&mut self, index: u32) -> Id {
        let (stage, vertices) = (self.program.stage, self.links.input_vertices);
        let choice = self.shape().salt >> (5 * index);
        let vertex = match choice & 3 {
            0 | 1 if stage == Stage::Control && self.controlled() <= vertices => {
                self.invocation_id()
            }
            0 | 2 => self.asm.word(choice % vertices),
            _ => self.any_index(vertices),
        };
        let (variable, array) =
            (self.links.inputs[index as usize], self.links.inputs[FLAT_VARYINGS as usize + 1]);
        match choice >> 2 & 7 {
            0 => {
                let element = self.any_index(ELEMENTS - 1);
                self.read_at(Input, WORD, &[array, vertex, element])
            }
            1 if stage == Stage::Evaluation => {
                let element = self.any_index(vertices.min(PATCH_ELEMENTS));
                self.read_at(Input, WORD, &[self.links.patch, element])
            }
            _ if index < FLAT_VARYINGS => self.read_at(Input, WORD, &[variable, vertex]),
            _ => {
                let whole = self.read_at(Input, F32, &[variable, vertex]);
                self.asm.op(Op::ConvertFToS, WORD, &[whole])
            }
        }
    }

    pub(super) fn exchange_in_patch(&mut self, value: Id, other: Id) -> Id {
        let (array, last) =
            (self.links.outputs[FLAT_VARYINGS as usize + 1], self.asm.word(ELEMENTS - 1));
        let operands =
            [Scope::Workgroup as u32, Scope::Invocation as u32, MemorySemantics::empty().bits()];
        let (barrier, own) = (operands.map(|it| self.asm.word(it)), self.invocation_id());
        self.write_at(WORD, &[array, own, last], value);
        self.asm.effect(Op::ControlBarrier, &barrier);
        let other = self.asm.with(Op::UMod, WORD, other, self.controlled().into());
        let theirs = self.read_at(Output, WORD, &[array, other, last]);
        self.asm.effect(Op::ControlBarrier, &barrier);
        theirs
    }

    pub(super) fn write_vertex(&mut self, values: [Id; FLAT_VARYINGS as usize + 1]) {
        let (stage, number) = (self.program.stage, self.invocation());
        let own = (stage == Stage::Control).then(|| self.invocation_id());
        let path = |variable: Id, element: Option<Id>| {
            Vec::from_iter([variable].into_iter().chain(own).chain(element))
        };
        let outputs = self.links.outputs.clone();
        for (index, value) in (0..).zip(values) {
            self.write_at(
                if index < FLAT_VARYINGS { WORD } else { F32 },
                &path(outputs[index as usize], None),
                value,
            );
        }
        // Two elements are written by a dynamic index, in either order.
        let (zero, flipped) = (self.asm.word(0), self.any_index(2));
        let second = self.asm.with(Op::IAdd, WORD, flipped, 1);
        let third = self.asm.with(Op::BitwiseXor, WORD, second, 3);
        for (element, value) in [(zero, number), (second, values[1]), (third, values[3])] {
            self.write_at(WORD, &path(outputs[values.len()], Some(element)), value);
        }
        match (stage, own) {
            (Stage::Vertex, _) => {}
            (_, Some(own)) => self.write_patch(own, values[0]),
            _ => self.write_point(number),
        }
    }

    fn write_patch(&mut self, own: Id, value: Id) {
        // Invocations that share an element write the same to it.
        let element = self.asm.with(Op::UMod, WORD, own, PATCH_ELEMENTS.into());
        let value = if self.controlled() > PATCH_ELEMENTS { element } else { value };
        self.write_at(WORD, &[self.links.patch, element], value);
        let one = self.asm.float(F32, 1.0);
        for (levels, count) in self.links.levels.into_iter().zip([4, 2]) {
            for index in 0..count {
                let index = self.asm.word(index);
                self.write_at(F32, &[levels, index], one);
            }
        }
    }

    fn write_point(&mut self, mut pixel: Id) {
        let points = self.shape().geometry.filter(|_| self.program.stage == Stage::Geometry);
        if let Some([_, points]) = points {
            let emitted = self.asm.op(Op::Load, WORD, &[self.links.emitted]);
            let next = self.asm.with(Op::IAdd, WORD, emitted, 1);
            self.asm.effect(Op::Store, &[self.links.emitted, next]);
            pixel = self.scaled_sum(pixel, points, emitted);
        }
        let asm = &mut self.asm;
        let [x, y] = [(Op::UMod, WIDTH), (Op::UDiv, HEIGHT)].map(|(op, size)| {
            let whole = asm.with(op, WORD, pixel, WIDTH.into());
            let (whole, step) = (asm.op(Op::ConvertUToF, F32, &[whole]), 2.0 / f64::from(size));
            let (scale, first) = (asm.float(F32, step), asm.float(F32, step / 2.0 - 1.0));
            let scaled = asm.op(Op::FMul, F32, &[whole, scale]);
            asm.op(Op::FAdd, F32, &[scaled, first])
        });
        let [depth, one] = [0.5, 1.0].map(|it| asm.float(F32, it));
        let position = asm.construct(F32, &[x, y, depth, one]);
        asm.effect(Op::Store, &[self.links.position, position]);
        asm.effect(Op::Store, &[self.links.point_size, one]);
        points.inspect(|_| asm.effect(Op::EmitVertex, &[]));
    }
}
