//! ALU operations, biased toward the shapes that selection combines.

use nir::fold::{decode_float, encode_float, evaluate};
use nir::{Data, Op, Properties, Type, Value};
use rand::Rng;

use crate::program::{Kind, Program};

const WORD: Kind = Kind::Integer(32);

impl Program {
    pub fn alu(&mut self, op: Op, bits: u8, args: &[Value]) -> Value {
        let (ty, source) = (Type::scalar(bits), self.shader[args[0]].ty);
        let inputs: Vec<_> = args.iter().map(|&arg| self.lanes(arg)).collect();
        let lanes = std::array::from_fn(|lane| {
            if op == Op::Select {
                return inputs[if inputs[0][lane]? != 0 { 1 } else { 2 }][lane];
            }
            let args: Vec<u64> = inputs.iter().map(|input| input[lane]).collect::<Option<_>>()?;
            let result = evaluate(op, ty, source, &args, &self.shader.info);
            (!self.is_open(op, bits, source.bits, &args, result)).then_some(result)
        });
        self.push(op, ty, Data::None, args, lanes)
    }

    /// Whether a float operation may give something other than the folder's result.
    fn is_open(&self, op: Op, bits: u8, source: u8, args: &[u64], result: u64) -> bool {
        if !op.is(Properties::FLOAT) || bits == 1 {
            return false;
        }
        let [a, b] = [0, args.len() - 1].map(|index| decode_float(args[index], source));
        match op {
            Op::FToU => return !(0.0..2f64.powi(bits.into())).contains(&a),
            Op::FToS => return !(0.0..2f64.powi(i32::from(bits) - 1)).contains(&a.abs()),
            Op::FExponent => return !a.is_finite(),
            Op::PackHalfTowardZero => return a.is_nan() || b.is_nan(),
            _ => {}
        }
        let number = decode_float(result, bits);
        let zero_has_any_sign =
            !self.exact || matches!(op, Op::FMin | Op::FMax | Op::FSign | Op::FSaturate);
        let contractible = op == Op::FMul && a.mul_add(b, -number) != 0.0;
        let has_nan = a.is_nan() || (op != Op::FLdexp && b.is_nan());
        number.is_nan()
            || (number == 0.0
                && zero_has_any_sign
                && (a.is_sign_negative() || b.is_sign_negative()))
            || (op == Op::FSign && has_nan)
            || (op == Op::FLdexp && number.is_infinite())
            || (!self.exact && (contractible || has_nan || number.is_infinite()))
            || (!self.exact && op == Op::FMul && number != 0.0 && number.abs() < 1e-30)
    }

    /// A second argument, which is often a constant.
    fn side(&mut self, kind: Kind, depth: u32) -> Value {
        if self.rng.random_bool(0.35) {
            self.random_constant(kind)
        } else {
            self.tree(kind, depth / 2)
        }
    }

    fn of_trees(&mut self, op: Op, bits: u8, kinds: &[Kind], depth: u32) -> Value {
        let mut args = vec![self.tree(kinds[0], depth)];
        args.extend(kinds[1..].iter().map(|&kind| self.side(kind, depth)));
        if op.is(Properties::COMMUTATIVE)
            && self.shader.constant(args[1]).is_none()
            && self.rng.random()
        {
            args.swap(0, 1);
        }
        self.alu(op, bits, &args)
    }

    fn median(&mut self, kind: Kind, [min, max]: [Op; 2], depth: u32) -> Value {
        let [a, b, c] = [0; 3].map(|_| self.tree(kind, depth / 2));
        let [lower, upper] = [min, max].map(|op| self.alu(op, kind.bits(), &[a, b]));
        let rest = self.alu(min, kind.bits(), &[upper, c]);
        self.alu(max, kind.bits(), &[lower, rest])
    }

    pub fn operation(&mut self, kind: Kind, depth: u32) -> Value {
        match kind {
            Kind::Float(_) if self.rng.random_bool(0.02) => {
                self.median(kind, [Op::FMin, Op::FMax], depth)
            }
            WORD if self.rng.random_bool(0.02) => {
                let ops = self.pick(&[[Op::SMin, Op::SMax], [Op::UMin, Op::UMax]]);
                self.median(kind, ops, depth)
            }
            _ if self.rng.random_bool(0.1) && depth > 0 => {
                self.of_trees(Op::Select, kind.bits(), &[Kind::Bool, kind, kind], depth)
            }
            Kind::Integer(bits) => self.integer(bits, depth),
            Kind::Float(bits) => self.float(bits, depth),
            Kind::Bool => self.boolean(depth),
        }
    }

    fn boolean(&mut self, depth: u32) -> Value {
        use Op::*;
        let (op, kind) = match self.rng.random_range(0..if depth == 0 { 2 } else { 5 }) {
            0 => (self.pick(&[IEq, INe, SLt, SGe, ULt, UGe]), self.integer_kind()),
            1 => (self.pick(&[FEq, FNe, FLt, FGe]), self.float_kind()),
            2 => return self.of_trees(Not, 1, &[Kind::Bool], depth),
            _ => {
                let args = [self.tree(Kind::Bool, depth), self.tree(Kind::Bool, depth)];
                let op = self.pick(&[And, Or, Xor]);
                return self.alu(op, 1, &args);
            }
        };
        self.of_trees(op, 1, &[kind, kind], depth)
    }

    fn integer(&mut self, bits: u8, depth: u32) -> Value {
        use Op::*;
        let own = Kind::Integer(bits);
        let (op, kinds): (_, &[Kind]) = match (self.rng.random_range(0..24), bits) {
            (0..2, _) => (self.pick(&[SMin, SMax, UMin, UMax]), &[own, own]),
            (2, 32) => (self.pick(&[UMulHigh, SMulHigh]), &[own, own]),
            (3..7, _) => (self.pick(&[Shl, Shl, UShr, UShr, SShr]), &[own, WORD]),
            (7, _) => (self.pick(&[Not, IAbs]), &[own]),
            (8..10, _) => (self.pick(&[UResize, SResize]), &[self.integer_kind()]),
            (10, _) => (UResize, &[Kind::Bool]),
            (11, ..=32) => (self.pick(&[FToU, FToS]), &[self.float_kind()]),
            (12, 16..) => (Pack, &[Kind::Integer(bits / 2); 2]),
            (13, ..=32) => (HighHalf, &[Kind::Integer(bits * 2)]),
            (14, 32) => {
                (self.pick(&[UBitField, SBitField, BitSelect, PackUint, PackSint]), &[WORD; 3])
            }
            (15, 32) => {
                let source = Kind::Integer(self.pick(&[32, 64]));
                (self.pick(&[BitCount, TrailingZeros, LeadingZeros]), &[source])
            }
            (16, 32) => match self.rng.random_range(0..5) {
                0 => (BitReverse, &[WORD]),
                1 => (FExponent, &[self.float_kind()]),
                2 => return self.moved_bytes(depth),
                3 => return self.dot_product(depth),
                _ => (PackHalfTowardZero, &[Kind::Float(32); 2]),
            },
            _ => (
                self.pick(&[IAdd, IAdd, IAdd, ISub, IMul, And, And, Or, Or, Xor, Xor]),
                &[own, own],
            ),
        };
        let arity = op.info().arity.map_or(0, usize::from);
        self.of_trees(op, bits, &kinds[..arity], depth)
    }

    fn with_number(&mut self, op: Op, value: Value, number: u64) -> Value {
        let number = self.constant(32, number);
        self.alu(op, 32, &[value, number])
    }

    fn moved_bytes(&mut self, depth: u32) -> Value {
        let sources = [self.tree(WORD, depth), self.tree(WORD, depth)];
        let mut result = None;
        for to in (0..32).step_by(8) {
            let (source, from) = (self.pick(&sources), self.pick(&[0, 8, 16, 24]));
            let low = self.with_number(Op::UShr, source, from);
            let byte = self.with_number(Op::And, low, 0xff);
            let placed = self.with_number(Op::Shl, byte, to);
            result = Some(result.map_or(placed, |others| self.alu(Op::Or, 32, &[others, placed])));
        }
        result.expect("a word has bytes")
    }

    fn dot_product(&mut self, depth: u32) -> Value {
        let [a, b, mut sum] = [0; 3].map(|_| self.tree(WORD, depth / 2));
        let (field, bits) = (self.pick(&[Op::UBitField, Op::SBitField]), self.pick(&[8, 16]));
        for offset in (0..32).step_by(bits) {
            let [offset, count] = [offset, bits as u64].map(|number| self.constant(32, number));
            let factors = [a, b].map(|whole| self.alu(field, 32, &[whole, offset, count]));
            let product = self.alu(Op::IMul, 32, &factors);
            sum = self.alu(Op::IAdd, 32, &[sum, product]);
        }
        sum
    }

    fn float(&mut self, bits: u8, depth: u32) -> Value {
        use Op::*;
        let own = Kind::Float(bits);
        let (op, kinds): (_, &[Kind]) = match self.rng.random_range(0..22) {
            0..3 => (self.pick(&[FMin, FMax]), &[own, own]),
            3..7 => (self.pick(&[FNeg, FNeg, FAbs, FSaturate]), &[own]),
            7 => (self.pick(&[FSign, FFloor, FCeil, FTrunc, FRoundEven, FMantissa]), &[own]),
            8 => (Fma, &[own; 3]),
            9 => (FLdexp, &[own, WORD]),
            10 => (self.pick(&[UToF, SToF]), &[Kind::Integer(self.pick(&[8, 16, 32]))]),
            11..13 => {
                let others: Vec<u8> =
                    [16, 32, 64].into_iter().filter(|&other| other != bits).collect();
                let op = self.pick(&[FResize, FResize, FResizeNearestEven, FResizeTowardZero]);
                (op, &[Kind::Float(self.pick(&others))])
            }
            13 => {
                let mut steps =
                    [(FMax, self.pick(&[0.0, -2.0, 7.5])), (FMin, self.pick(&[1.0, 4.0]))];
                steps.rotate_left(self.rng.random_range(0..2));
                let x = self.tree(own, depth);
                return steps.into_iter().fold(x, |x, (op, bound)| {
                    let bound = self.constant(bits, encode_float(bound, bits));
                    self.alu(op, bits, &[x, bound])
                });
            }
            _ => (self.pick(&[FAdd, FMul]), &[own, own]),
        };
        self.of_trees(op, bits, kinds, depth)
    }

    /// The same operations on each component of some vectors, as packed instructions need them.
    pub fn componentwise(&mut self, kind: Kind, count: u8, depth: u32) -> Vec<Value> {
        if depth == 0 {
            return match self.rng.random_range(0..5) {
                0 => (0..count).map(|_| self.random_constant(kind)).collect(),
                1 => vec![self.tree(kind, 0); count.into()],
                _ => self.load(kind, count),
            };
        }
        let op =
            self.pick(&[Op::FAdd, Op::FMul, Op::FMin, Op::FMax, Op::Fma, Op::FNeg, Op::FSaturate]);
        let arity = op.info().arity.map_or(0, u32::from);
        let vectors: Vec<_> =
            (0..arity).map(|arg| self.componentwise(kind, count, (depth - 1) >> arg)).collect();
        let args =
            |component: usize| vectors.iter().map(|vector| vector[component]).collect::<Vec<_>>();
        (0..count.into()).map(|component| self.alu(op, kind.bits(), &args(component))).collect()
    }
}
