//! Products of vectors and matrices, determinants and inverses.

use nir::Value;
use smallvec::SmallVec;
use spirv::Op;

use super::Translator;
use super::code::{Code, Float};
use super::types::{Class, Kind, Ty};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, require};

/// Its scalars are in columns. A vector is one column.
#[derive(Clone, Copy)]
struct Matrix<'b> {
    code: &'b Code,
    scalars: &'b [Value],
    rows: usize,
    columns: usize,
    bits: u8,
}

/// The last products of two matrices. One that only transforms a vector need not be computed.
#[derive(Default)]
pub struct Products<'b>([Option<Product<'b>>; 4]);

#[derive(Clone, Copy)]
struct Product<'b> {
    scalars: &'b [Value],
    factors: [Matrix<'b>; 2],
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
    (1..count).fold(product(0), |sum, at| product(at) + sum)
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
        Ok(Matrix { code: self.code, scalars: operand.scalars, rows, columns, bits })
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
        let (left, right) = (self.matrix(inst, inst.word(2)?)?, self.matrix(inst, inst.word(3)?)?);
        let (left, right) = match inst.op {
            Op::Dot | Op::VectorTimesMatrix => (left.as_row(), right),
            Op::OuterProduct => (left, right.as_row()),
            _ => (left, right),
        };
        require!(left.columns == right.rows, "the sizes of the factors do not match");
        let product = self.multiply(left, right);
        if inst.op == Op::MatrixTimesMatrix && self.may_reassociate(left.bits) {
            let Products(products) = &mut self.products;
            products.rotate_right(1);
            let (factors, in_loop) = ([left, right], self.innermost_loop);
            products[0] = Some(Product { scalars: product.scalars, factors, in_loop });
        }
        self.result(inst, product.scalars)
    }

    /// Takes `(AB)v` as `A(Bv)`, and `v(AB)` as `(vA)B`.
    fn multiply(&self, left: Matrix<'b>, right: Matrix<'b>) -> Matrix<'b> {
        let factors_of = |matrix: Matrix| {
            let is_it = |it: &&Product| {
                std::ptr::eq(it.scalars, matrix.scalars) && it.in_loop == self.innermost_loop
            };
            self.products
                .0
                .iter()
                .flatten()
                .find(is_it)
                .filter(|_| self.may_reassociate(matrix.bits))
                .map(|it| it.factors)
        };
        if right.columns == 1
            && let Some([a, b]) = factors_of(left)
        {
            return self.multiply(a, self.multiply(b, right));
        }
        if left.rows == 1
            && let Some([a, b]) = factors_of(right)
        {
            return self.multiply(self.multiply(left, a), b);
        }
        let scalars = self.arena.alloc_slice_fill_with(left.rows * right.columns, |index| {
            let (row, column) = (index % left.rows, index / left.rows);
            sum_of_products(left.columns, |at| left.at(row, at) * right.at(at, column)).value
        });
        Matrix { scalars, columns: right.columns, ..left }
    }

    /// In 16 bits, another order could overflow where this one does not.
    fn may_reassociate(&self, bits: u8) -> bool {
        bits > 16 && !self.code.is_exact() && self.code.shader().info.float_mode(bits).is_free()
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
