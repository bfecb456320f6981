//! Cooperative matrices. A value is the elements that one lane holds of it.

use bumpalo::collections::Vec as BumpVec;
use nir::{Data, Element, Flags, Int, Op, Product, Spread, Value, Values};
use spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands, CooperativeMatrixUse, Op as Spv};

use super::Translator;
use super::access::MemoryOperands;
use super::ids::Entry;
use super::layout::{MAX_ALIGN, MemoryPlace};
use super::offset::Offset;
use super::types::{Class, Kind, Shape, Ty, Type};
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, invalid, require, unsupported};

#[derive(Clone, Copy)]
struct Matrix {
    /// Of a lane's elements.
    shape: Shape,
    usage: CooperativeMatrixUse,
}

impl Matrix {
    fn of(ty: Ty) -> Result<Self> {
        match ty.kind {
            Kind::Cooperative { component, count, usage } => {
                Ok(Self { shape: component.shape()?.times(count as u8), usage })
            }
            _ => Err(invalid!("%{} is not a cooperative matrix type", ty.id)),
        }
    }

    fn element(self, is_signed: bool) -> Option<Element> {
        Some(match (self.shape.class, self.shape.bits) {
            (Class::Narrow(element), _) => element,
            (Class::Float, 16) => Element::F16,
            (Class::Float, 32) => Element::F32,
            (Class::Int, 8) if is_signed => Element::S8,
            (Class::Int, 8) => Element::U8,
            (Class::Int, 32) => Element::I32,
            _ => return None,
        })
    }
}

/// Elements that follow each other in memory.
type Piece = (MemoryPlace, u8);

impl<'b> Translator<'b> {
    fn spread(&self, usage: CooperativeMatrixUse) -> Spread {
        let is_sum = usage == CooperativeMatrixUse::MatrixAccumulatorKHR;
        Spread::new(self.options.subgroup_size, self.options.repeats_matrix_factors, is_sum)
    }

    pub(super) fn cooperative_type(&mut self, inst: Instruction) -> Result<Type<'b>> {
        let [id, component, scope, rows, columns, usage] = inst.words()?;
        let component = self.ty(component)?;
        let shape = component.shape()?;
        require!(shape.count == 1 && shape.class != Class::Bool, "a matrix holds numbers");
        if self.literal(scope)? != spirv::Scope::Subgroup as u32 {
            return Err(unsupported!("cooperative matrices of any scope but the subgroup's"));
        }
        let size = [self.literal(rows)?, self.literal(columns)?];
        if size != [Spread::SIDE; 2] {
            let what = unsupported!("a cooperative matrix of {} by {}", size[0], size[1]);
            return Err(what.about([rows, columns]));
        }
        let usage = enumerant!(CooperativeMatrixUse, self.literal(usage)?)?;
        let count = self.spread(usage).count;
        self.reflection.has_matrices = true;
        let leaf = nir::Type::vector(shape.bits, count as u8);
        Ok(Type::leaf(id, Kind::Cooperative { component, count, usage }, leaf))
    }

    pub(super) fn is_on_matrices(&self, inst: Instruction) -> bool {
        let result = inst.operands.first().and_then(|&id| self.find(id));
        match inst.op {
            Spv::CooperativeMatrixStoreKHR | Spv::CooperativeMatrixLengthKHR => true,
            Spv::Select | Spv::Bitcast => false,
            _ => matches!(result, Some(Entry::Type(Type { kind: Kind::Cooperative { .. }, .. }))),
        }
    }

    pub(super) fn matrix_operation(&mut self, inst: Instruction<'b>) -> Result<()> {
        let code = self.code;
        match inst.op {
            Spv::CooperativeMatrixLengthKHR => {
                let count = Matrix::of(self.ty(inst.word(2)?)?)?.shape.count;
                self.result_from(inst, [code.u32(count.into()).value])
            }
            Spv::CooperativeMatrixLoadKHR => self.load_matrix(inst),
            Spv::CooperativeMatrixStoreKHR => self.store_matrix(inst),
            Spv::CooperativeMatrixMulAddKHR => self.multiply_matrices(inst),
            Spv::ConvertFToU
            | Spv::ConvertFToS
            | Spv::ConvertSToF
            | Spv::ConvertUToF
            | Spv::UConvert
            | Spv::SConvert
            | Spv::FConvert => {
                let result = Matrix::of(self.result_type(inst)?)?;
                let (source, scalars) = self.cooperative(inst.word(2)?, result.usage)?;
                let convert = self.conversion(inst, source.shape, result.shape)?;
                self.result_from(inst, scalars.iter().map(|&value| convert(value)))
            }
            _ => self.elementwise(inst),
        }
    }

    fn cooperative(
        &mut self,
        id: Id,
        usage: CooperativeMatrixUse,
    ) -> Result<(Matrix, &'b [Value])> {
        let operand = self.operand(id)?;
        let matrix = Matrix::of(operand.ty)?;
        require!(matrix.usage == usage, "%{id} is not a matrix for use as {usage:?}");
        Ok((matrix, operand.scalars))
    }

    fn elementwise(&mut self, inst: Instruction) -> Result<()> {
        let (ty, code) = (self.result_type(inst)?, self.code);
        let shape = Matrix::of(ty)?.shape;
        let left = self.typed(inst.word(2)?, ty)?;
        let right = match inst.op {
            Spv::FNegate | Spv::SNegate => left,
            Spv::MatrixTimesScalar => self.shaped(inst.word(3)?, shape.times(1))?,
            _ => self.typed(inst.word(3)?, ty)?,
        };
        let apply = |(&a, &b): (&Value, &Value)| {
            let ([x, y], [i, j]) = ([a, b].map(|it| code.float(it)), [a, b].map(|it| code.int(it)));
            Ok(match (inst.op, shape.class) {
                (Spv::FNegate, Class::Float) => (-x).flushed().value,
                (Spv::FAdd, Class::Float) => (x + y).value,
                (Spv::FSub, Class::Float) => (x - y).value,
                (Spv::FMul | Spv::MatrixTimesScalar, Class::Float) => (x * y).value,
                (Spv::FDiv, Class::Float) => (x / y).value,
                (Spv::SNegate, Class::Int) => (i.like(0) - i).value,
                (Spv::IAdd, Class::Int) => (i + j).value,
                (Spv::ISub, Class::Int) => (i - j).value,
                (Spv::IMul | Spv::MatrixTimesScalar, Class::Int) => (i * j).value,
                (Spv::UDiv, Class::Int) => i.udiv(j).value,
                (Spv::SDiv, Class::Int) => code.op(Op::SDiv, &[a, b]),
                (op, _) => return Err(unsupported!("Op{op:?} on a cooperative matrix of {shape}")),
            })
        };
        let scalars: Values =
            left.iter().zip(right.iter().cycle()).map(apply).collect::<Result<_>>()?;
        self.result_from(inst, scalars)
    }

    fn multiply_matrices(&mut self, inst: Instruction) -> Result<()> {
        use {CooperativeMatrixOperands as Operands, CooperativeMatrixUse::*, Element::*};
        let [ty, _, a, b, c] = inst.words()?;
        let (a, b) = (self.cooperative(a, MatrixAKHR)?, self.cooperative(b, MatrixBKHR)?);
        let (sum, addends) = self.cooperative(c, MatrixAccumulatorKHR)?;
        let result = Matrix::of(self.ty(ty)?)?;
        let operands = Operands::from_bits_retain(inst.rest(5).first().copied().unwrap_or(0));
        let saturates = operands.contains(Operands::SATURATING_ACCUMULATION_KHR);
        let product = match [
            a.0.element(operands.contains(Operands::MATRIX_A_SIGNED_COMPONENTS_KHR)),
            b.0.element(operands.contains(Operands::MATRIX_B_SIGNED_COMPONENTS_KHR)),
            sum.element(true).filter(|_| result.shape == sum.shape),
        ] {
            [Some(a), Some(b), Some(sum)] => Some(Product { a, b, sum, saturates }),
            _ => None,
        };
        let is_signed = operands.contains(Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
        let Some(product) = product.filter(|it| match (it.a, it.b, it.sum) {
            (S8 | U8, S8 | U8, I32) => is_signed || !saturates,
            (F16, F16, F16 | F32) | (BF16, BF16, BF16 | F32) => !saturates,
            (E4M3 | E5M2, E4M3 | E5M2, F32) => !saturates,
            _ => false,
        }) else {
            return Err(unsupported!("a product of cooperative matrices of these types"));
        };

        // Where factors repeat, a sum of 16 bits takes a whole dword.
        let pitch = if self.options.repeats_matrix_factors { 32 / sum.shape.bits } else { 1 };
        let (code, pitch) = (self.code, usize::from(pitch));
        let gap = code.undef(code.ty(addends[0]));
        let padded = addends.iter().flat_map(|&it| [it, gap].into_iter().take(pitch));
        let args = [code.vector(a.1), code.vector(b.1), code.vector(&Values::from_iter(padded))];
        let sums =
            code.with_data(Op::MatrixProduct, code.ty(args[2]), Data::Product(product), &args);
        self.result_from(inst, (0..addends.len()).map(|at| code.extract(sums, (at * pitch) as u32)))
    }

    fn load_matrix(&mut self, inst: Instruction) -> Result<()> {
        let matrix = Matrix::of(self.result_type(inst)?)?;
        let (pieces, operands) = self.pieces(matrix, inst.word(2)?, inst.rest(3))?;
        let mut scalars = BumpVec::new_in(self.arena);
        for (place, count) in pieces {
            let leaf = nir::Type::vector(matrix.shape.bits, count);
            self.read_memory(&place, leaf, operands, &mut scalars);
        }
        self.result(inst, scalars.into_bump_slice())
    }

    fn store_matrix(&mut self, inst: Instruction) -> Result<()> {
        let stored = self.operand(inst.word(1)?)?;
        let (pieces, operands) =
            self.pieces(Matrix::of(stored.ty)?, inst.word(0)?, inst.rest(2))?;
        let parts = stored.scalars.chunks(pieces[0].1.into());
        parts
            .zip(pieces)
            .try_for_each(|(part, (place, _))| self.write_memory(&place, part, operands))
    }

    /// Where a lane's elements lie. The `words` are the layout, the stride and memory operands.
    fn pieces(
        &mut self,
        matrix: Matrix,
        pointer: Id,
        words: &[u32],
    ) -> Result<(Vec<Piece>, MemoryOperands)> {
        let &[layout, stride, ref rest @ ..] = words else {
            return Err(invalid!("a cooperative matrix needs a layout and a stride"));
        };
        let is_row_major = match enumerant!(CooperativeMatrixLayout, self.literal(layout)?)? {
            CooperativeMatrixLayout::RowMajorKHR => true,
            CooperativeMatrixLayout::ColumnMajorKHR => false,
            layout => return Err(unsupported!("layout {layout:?}")),
        };
        let (code, operands) = (self.code, self.memory_operands(&mut &*rest)?);
        let pointer = self.pointer(pointer)?;
        // The stride counts pointees, and of an untyped pointer bytes.
        let unit = pointer.pointee.size.max(1);
        let stride = code.int(self.index(stride)?) * u64::from(unit);
        let bytes = u32::from(matrix.shape.bits / 8);
        // Vulkan has every row or column start as aligned as this.
        let mut start =
            self.retyped(pointer, pointer.pointee).memory_place()?.aligned_to(MAX_ALIGN);
        start.strided = false;
        let at = |place: MemoryPlace, index: Int, distance: Int, align: u32| {
            let dynamic = code.flagged(Op::IMul, Flags::NO_WRAP, [index.value, distance.value]);
            place.at(code, Offset { dynamic, constant: 0 }, align)
        };

        let (spread, lane) = (self.spread(matrix.usage), self.lane());
        let (line, group) = (lane & u64::from(Spread::SIDE - 1), lane >> Spread::SIDE.ilog2());
        let [odd, upper] = spread.starts.map(u64::from);
        let first = match upper == 2 * odd {
            true => group * odd,
            false => (group & 1) * odd + (group >> 1) * upper,
        };
        let (count, step) = (spread.count, spread.step);
        let pieces = if is_row_major == (matrix.usage == CooperativeMatrixUse::MatrixAKHR) {
            let run = if step == 1 { count } else { 1 };
            let place = at(at(start, line, stride, MAX_ALIGN), first, code.u32(bytes), run * bytes);
            Vec::from_iter((0..count / run).map(|it| (place.skip(it * step * bytes), run as u8)))
        } else {
            let place = at(at(start, first, stride, MAX_ALIGN), line, code.u32(bytes), bytes);
            Vec::from_iter((0..count).map(|it| (at(place, code.u32(it * step), stride, bytes), 1)))
        };
        Ok((pieces, operands))
    }
}
