//! Products of vectors and matrices, determinants and inverses.

use bumpalo::Bump;
use nir::{Code, Float, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use super::Translator;
use super::types::{Class, Kind, Ty};
use crate::binary::{Id, Instruction};
use crate::decorations::Marks;
use crate::error::{Result, invalid, require};

/// Its scalars are in columns. A vector is one column.
#[derive(Clone, Copy)]
struct Matrix<'b> {
    code: &'b Code,
    scalars: &'b [Value],
    rows: usize,
    columns: usize,
    bits: u8,
    /// In place of the scalars, for a product that has not been computed.
    deferred: Option<&'b Deferred<'b>>,
}

struct Deferred<'b> {
    sides: [Matrix<'b>; 2],
    factors: &'b [Matrix<'b>],
}

/// A product's reader is looked for so many instructions ahead, in a function of up to so many words.
const MAX_LOOKAHEAD: usize = 16;
const MAX_SEARCHED_WORDS: usize = 8192;

/// The most factors that a product of matrices is taken apart into.
const MAX_FACTORS: usize = 8;

/// Products of matrices. One that only transforms a vector need not be computed.
#[derive(Default)]
pub struct Products<'b> {
    /// By their scalars, so that it does not matter which variables they have been through.
    computed: FxHashMap<&'b [Value], Product<'b>>,
    /// Those that wait for their only reader.
    deferred: Vec<(Id, Matrix<'b>)>,
}

#[derive(Clone, Copy)]
struct Product<'b> {
    /// None is a product itself, so it does not matter where the brackets stood either.
    factors: &'b [Matrix<'b>],
    /// Outside this loop, it would be computed less often than the vectors are transformed.
    in_loop: Option<Value>,
}

type Positions = SmallVec<[usize; 4]>;

impl<'b> Matrix<'b> {
    fn at(self, row: usize, column: usize) -> Float<'b> {
        self.code.float(self.scalars[column * self.rows + row])
    }

    fn as_row(self) -> Self {
        Self { rows: 1, columns: self.scalars.len(), ..self }
    }

    fn computed(self, arena: &'b Bump) -> Self {
        self.deferred.map_or(self, |it| it.sides[0].times(it.sides[1], arena))
    }

    fn times(self, right: Self, arena: &'b Bump) -> Self {
        let (left, right) = (self.computed(arena), right.computed(arena));
        let scalars = arena.alloc_slice_fill_with(self.rows * right.columns, |index| {
            let (row, column) = (index % self.rows, index / self.rows);
            sum_of_products(self.columns, |at| left.at(row, at) * right.at(at, column)).value
        });
        Self { scalars, columns: right.columns, ..left }
    }

    /// The determinant of some rows and columns, expanded along the first column. The builder
    /// shares the smaller determinants that repeat.
    fn minor(self, rows: &[usize], columns: &[usize]) -> Float<'b> {
        if let ([row], [column]) = (rows, columns) {
            return self.at(*row, *column);
        }
        let term = |at: usize| {
            let product =
                self.at(rows[at], columns[0]) * self.minor(&without(rows, rows[at]), &columns[1..]);
            if at.is_multiple_of(2) { product } else { -product }
        };
        // Vulkan gives no formula, but Khronos' tests allow only some orders of the sum: for
        // halves this one, and for doubles its reverse.
        let nth = |at: usize| term(if self.bits == 64 { rows.len() - 1 - at } else { at });
        (1..rows.len()).fold(nth(0), |sum, at| sum + nth(at))
    }
}

fn without(positions: &[usize], left_out: usize) -> Positions {
    positions.iter().copied().filter(|&position| position != left_out).collect()
}

pub fn dot<'c>(code: &'c Code, left: &[Value], right: &[Value]) -> Float<'c> {
    sum_of_products(left.len(), |at| code.float(left[at]) * code.float(right[at]))
}

fn sum_of_products<'c>(count: usize, product: impl Fn(usize) -> Float<'c>) -> Float<'c> {
    let first = product(0);
    let code = first.code;
    if !code.is_invariant.get() || !code.allows_inexact(first.ty().bits) {
        return (1..count).fold(first, |sum, at| product(at) + sum);
    }
    // No later pass may reorder the sum. A factor of 1 leaves a term that is no product, and if the
    // sum starts with that, every product has something to fuse with.
    let mut terms = SmallVec::<[Float; 4]>::new();
    let mut others = 0;
    for term in [first].into_iter().chain((1..count).map(product)) {
        if code.builder().fusable_product(term.value).is_some() {
            terms.push(term);
        } else {
            terms.insert(others, term);
            others += 1;
        }
    }
    terms[1..].iter().fold(terms[0], |sum, &term| term + sum)
}

/// The rows, columns and bits of a matrix, vector or scalar of floats.
fn dimensions(ty: Ty) -> Result<(usize, usize, u8)> {
    let (column, columns) = match ty.kind {
        Kind::Matrix { column, count } => (column, count as usize),
        _ => (ty, 1),
    };
    let shape = column.shape_of(Class::Float)?;
    Ok((shape.count.into(), columns, shape.bits))
}

impl<'b> Translator<'b> {
    /// An operand with floats of the result's size.
    fn matrix(&mut self, inst: Instruction, id: Id) -> Result<Matrix<'b>> {
        let operand = self.operand(id)?;
        let (rows, columns, bits) = dimensions(operand.ty)?;
        require!(
            dimensions(self.result_type(inst)?)?.2 == bits,
            "%{id} has floats of another size"
        );
        self.charge(operand.ty)?;
        Ok(Matrix {
            code: self.code,
            scalars: operand.scalars,
            rows,
            columns,
            bits,
            deferred: None,
        })
    }

    /// The same for a product, which may read one that was deferred.
    fn factor(&mut self, inst: Instruction, id: Id) -> Result<Matrix<'b>> {
        let Some(at) = self.products.deferred.iter().rposition(|it| it.0 == id) else {
            return self.matrix(inst, id);
        };
        let (_, matrix) = self.products.deferred.remove(at);
        require!(
            dimensions(self.result_type(inst)?)?.2 == matrix.bits,
            "%{id} has floats of another size"
        );
        Ok(matrix)
    }

    fn result_matrix(
        &mut self,
        inst: Instruction,
        (rows, columns): (usize, usize),
        element: impl Fn(usize, usize) -> Float<'b>,
    ) -> Result<()> {
        self.result_from(inst, (0..rows * columns).map(|at| element(at % rows, at / rows).value))
    }

    pub(super) fn scale(&mut self, inst: Instruction) -> Result<()> {
        let matrix = self.matrix(inst, inst.word(2)?)?;
        let factor = self.code.float(self.scalar(inst.word(3)?, Class::Float)?);
        require!(factor.ty().bits == matrix.bits, "the factor has another size");
        self.result_matrix(inst, (matrix.rows, matrix.columns), |row, column| {
            matrix.at(row, column) * factor
        })
    }

    pub(super) fn matrix_product(&mut self, inst: Instruction) -> Result<()> {
        let (left, right) = (self.factor(inst, inst.word(2)?)?, self.factor(inst, inst.word(3)?)?);
        let (left, right) = match inst.op {
            Op::Dot | Op::VectorTimesMatrix => (left.as_row(), right),
            Op::OuterProduct => (left, right.as_row()),
            _ => (left, right),
        };
        require!(left.columns == right.rows, "the sizes of the factors do not match");
        let is_of_matrices = inst.op == Op::MatrixTimesMatrix && self.may_reassociate(left.bits);
        let factors = is_of_matrices.then(|| self.joined_factors([left, right])).flatten();
        if let Some(factors) = factors
            && self.only_feeds_a_product(inst)
        {
            let size = (left.rows, right.columns, left.bits);
            require!(dimensions(self.result_type(inst)?)? == size, "the result has another size");
            let deferred = Some(&*self.arena.alloc(Deferred { sides: [left, right], factors }));
            let product = Matrix { scalars: &[], columns: right.columns, deferred, ..left };
            self.products.deferred.push((inst.word(1)?, product));
            return Ok(());
        }
        let product = self.multiply(left, right);
        if let Some(factors) = factors {
            let in_loop = self.innermost_loop;
            self.products.computed.insert(product.scalars, Product { factors, in_loop });
        }
        self.result(inst, product.scalars)
    }

    fn joined_factors(&self, sides: [Matrix<'b>; 2]) -> Option<&'b [Matrix<'b>]> {
        let mut factors = SmallVec::<[Matrix; MAX_FACTORS]>::new();
        for side in sides {
            factors.extend_from_slice(self.factors_of(side).unwrap_or(&[side]));
        }
        (factors.len() <= MAX_FACTORS).then(|| &*self.arena.alloc_slice_copy(&factors))
    }

    /// Whether the result's only reader follows in the block, and may take it apart as well. Most
    /// vertex shaders would otherwise spend half of their translation on products that are dead.
    fn only_feeds_a_product(&self, inst: Instruction) -> bool {
        let (id, words) = (inst.operands[1], self.frame.words);
        let rest = inst.end()..self.module.words().len() as u32;
        let mut following = (self.module.instructions(rest).take(MAX_LOOKAHEAD))
            .take_while(|it| !matches!(it.op, Op::Label | Op::FunctionCall | Op::FunctionEnd));
        let takes_apart = |next: Instruction| match (next.op, next.operands) {
            (Op::MatrixTimesVector, &[_, result, matrix, _])
            | (Op::VectorTimesMatrix, &[_, result, _, matrix]) => (matrix == id).then_some(result),
            (Op::MatrixTimesMatrix, &[_, result, a, b]) => (a == id || b == id).then_some(result),
            _ => None,
        };
        words.len() <= MAX_SEARCHED_WORDS
            && following
                .find_map(takes_apart)
                .is_some_and(|it| !self.decorations().marks(it).contains(Marks::EXACT))
            && words.iter().filter(|&&word| word == id).count() == 2
    }

    fn factors_of(&self, matrix: Matrix<'b>) -> Option<&'b [Matrix<'b>]> {
        if let Some(deferred) = matrix.deferred {
            return Some(deferred.factors);
        }
        let Product { factors, in_loop } = *self.products.computed.get(matrix.scalars)?;
        let mut scalars = factors.iter().flat_map(|factor| factor.scalars);
        let is_usable = factors[0].rows == matrix.rows
            && (in_loop == self.innermost_loop || self.code.is_invariant.get())
            && self.may_reassociate(matrix.bits)
            && scalars.all(|&scalar| self.code.builder().is_visible(scalar));
        is_usable.then_some(factors)
    }

    /// Takes `(AB)v` as `A(Bv)`, and `v(AB)` as `(vA)B`.
    fn multiply(&self, left: Matrix<'b>, right: Matrix<'b>) -> Matrix<'b> {
        if right.columns == 1
            && let Some(factors) = self.factors_of(left)
        {
            return factors.iter().rfold(right, |vector, factor| factor.times(vector, self.arena));
        }
        if left.rows == 1
            && let Some(factors) = self.factors_of(right)
        {
            return factors.iter().fold(left, |vector, &factor| vector.times(factor, self.arena));
        }
        left.times(right, self.arena)
    }

    /// In 16 bits, another order could overflow where this one does not.
    fn may_reassociate(&self, bits: u8) -> bool {
        bits > 16 && self.code.allows_inexact(bits)
    }

    pub(super) fn transpose(&mut self, inst: Instruction) -> Result<()> {
        let matrix = self.matrix(inst, inst.word(2)?)?;
        self.result_matrix(inst, (matrix.columns, matrix.rows), |row, column| {
            matrix.at(column, row)
        })
    }

    fn square_matrix(&mut self, inst: Instruction, id: Id) -> Result<(Matrix<'b>, Positions)> {
        match self.matrix(inst, id)? {
            matrix if matrix.rows == matrix.columns && matrix.rows > 1 => {
                Ok((matrix, (0..matrix.rows).collect()))
            }
            _ => Err(invalid!("%{id} is not a square matrix")),
        }
    }

    pub(super) fn determinant(&mut self, inst: Instruction, id: Id) -> Result<()> {
        let (matrix, all) = self.square_matrix(inst, id)?;
        self.result_from(inst, [matrix.minor(&all, &all).value])
    }

    pub(super) fn inverse(&mut self, inst: Instruction, id: Id) -> Result<()> {
        let (matrix, all) = self.square_matrix(inst, id)?;
        let scale = matrix.minor(&all, &all).rcp();
        self.result_matrix(inst, (all.len(), all.len()), |row, column| {
            let minor = matrix.minor(&without(&all, column), &without(&all, row));
            minor * if (row + column) % 2 == 0 { scale } else { -scale }
        })
    }
}
