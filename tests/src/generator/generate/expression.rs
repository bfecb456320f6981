//! Random expressions of a given type, which differ no more between invocations than is allowed.

use rand::Rng;
use rand::seq::IndexedRandom;
use spirv::{GlslStd450Op as Glsl, GroupOperation, Op};

use super::{Generator, Kind, SPREADS, simple};
use crate::generator::program::*;

/// A form, with the types of its operands.
type Choice = (Form, Vec<Ty>);

impl Generator {
    pub(super) fn operand(&mut self, ty: Ty, spread: Spread) -> Expression {
        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        self.expression(ty, spread, depth)
    }

    /// Half are a few elements past one common index, so that accesses merge and overlap.
    pub(super) fn index(&mut self, spread: Spread) -> Expression {
        let (spread, depth) = (self.pick(&SPREADS).min(spread), self.pick(&[0, 0, 1]));
        if self.one_in(2) {
            return self.expression(WORD, spread, depth);
        }
        let with = |op, left, right| {
            let operands = vec![left, Expression::leaf(WORD, Form::Constant(right))];
            Expression { ty: WORD, form: Form::Plain(op), operands }
        };
        let common = if spread == Spread::Divergent { Form::Invocation } else { Form::Push(0) };
        let common = with(Op::BitwiseAnd, Expression::leaf(WORD, common), self.index_mask);
        with(Op::IAdd, common, self.rng.random_range(0..=4))
    }

    /// Loads and stores of one size in a row.
    pub(super) fn accesses(&mut self, memory: Memory, spread: Spread) -> Vec<Statement> {
        let ty = self.int_type();
        let source =
            if memory == Memory::Output && self.is_fragment() { Memory::Input } else { memory };
        let access = |_| match self.rng.random_range(0..4) {
            0 | 1 => simple(Action::Store(memory), [self.index(spread), self.leaf(ty, spread)]),
            kind => {
                let cell = Expression::leaf(
                    WORD,
                    if spread == Spread::Divergent { Form::Invocation } else { Form::Workgroup },
                );
                let form = Form::Load(if kind == 2 { source } else { Memory::Input });
                simple(
                    Action::Observe,
                    [Expression { ty, form, operands: vec![self.index(spread), cell] }],
                )
            }
        };
        (0..6).map(access).collect()
    }

    pub(super) fn condition(&mut self, spread: Spread) -> Expression {
        let depth = self.pick(&[1, 1, 2, 3]);
        self.expression(Ty::Bool, spread, depth)
    }

    fn expression(&mut self, ty: Ty, spread: Spread, depth: u32) -> Expression {
        if depth == 0 {
            return self.leaf(ty, spread);
        }
        let (form, types) = loop {
            let choice = match (self.rng.random_range(0..12), ty) {
                (0, _) => Some((Form::Plain(Op::Select), vec![Ty::Bool, ty, ty])),
                (1 | 2, _) if spread == Spread::Divergent => self.across_lanes(ty),
                (_, Ty::Bool) => self.boolean(),
                (3 | 4, Ty::Int(bits)) => self.read(bits, spread),
                (_, Ty::Int(bits)) => self.integer(bits),
                (_, Ty::Float(bits)) => Some(self.float(bits)),
            };
            if let Some(choice) = choice {
                break choice;
            }
        };
        let operand = |(position, ty)| {
            // The first operand keeps the full spread and depth, so that the result tends to.
            let lesser = position > 0 && self.one_in(2);
            let spread = if lesser { self.pick(&SPREADS).min(spread) } else { spread };
            let depth = if position > 0 { self.rng.random_range(0..depth) } else { depth - 1 };
            if lesser && self.one_in(2) {
                self.constant(ty)
            } else {
                self.expression(ty, spread, depth)
            }
        };
        Expression { ty, form, operands: types.into_iter().enumerate().map(operand).collect() }
    }

    fn constant(&mut self, ty: Ty) -> Expression {
        let bit = 1u64 << self.rng.random_range(0..if let Ty::Int(bits) = ty { bits } else { 5 });
        let (small, any) = (self.rng.random_range(0..70u64), self.rng.random());
        let edges = [0, 1, u64::MAX, 0xff, 0xffff, 0xff_ffff, 0x8000_0000, 0xffff_ffff, 8, 16, 24];
        let edge = self.pick(&edges);
        let value = self.pick(&[
            small,
            small & 7,
            small.wrapping_neg(),
            bit,
            bit - 1,
            !(bit - 1),
            edge,
            edge,
            any,
        ]);
        Expression::leaf(ty, Form::Constant(value))
    }

    fn leaf(&mut self, ty: Ty, spread: Spread) -> Expression {
        let fits = |index: &usize| {
            self.variables[*index].ty == ty && self.variables[*index].spread <= spread
        };
        let variables: Vec<_> = (0..self.variables.len()).filter(fits).collect();
        if self.rng.random_ratio(3, 5)
            && let Some(&index) = variables.choose(&mut self.rng)
        {
            return Expression::leaf(ty, Form::Variable(index));
        }
        if self.one_in(8) {
            return self.constant(ty);
        }
        if ty != WORD {
            let operands = vec![self.leaf(WORD, spread)];
            return Expression { ty, form: Form::Convert { signed: self.one_in(2) }, operands };
        }
        let loops = self.open.iter().filter(|it| it.kind == Kind::Loop && it.flow <= spread);
        let mut forms: Vec<_> = loops.map(|it| Form::Counter(it.label)).collect();
        let (word, varying) =
            (self.rng.random_range(0..PUSH_WORDS), self.rng.random_range(0..FLAT_VARYINGS));
        match spread {
            Spread::Uniform => forms.extend([Form::Push(word), Form::Push(word), Form::Workgroup]),
            Spread::Quads => forms.extend([Form::Quad; 2]),
            Spread::Divergent => forms.extend([Form::Invocation; 2]),
        }
        let sees_primitive =
            matches!(self.stage, Stage::Control | Stage::Evaluation | Stage::Geometry);
        if sees_primitive && spread == Spread::Divergent {
            forms.extend([Form::Varying(self.rng.random_range(0..=FLAT_VARYINGS)); 4]);
        } else if self.is_fragment() {
            forms.push(Form::Varying(if spread == Spread::Divergent {
                FLAT_VARYINGS
            } else {
                varying
            }));
        }
        Expression::leaf(ty, self.pick(&forms))
    }

    fn read(&mut self, bits: u8, spread: Spread) -> Option<Choice> {
        let own = *self.memories.choose(&mut self.rng)?;
        // A helper invocation's stores have no effect, which a compiler need not know.
        let readable =
            spread == Spread::Divergent && !(own == Memory::Output && self.is_fragment());
        let memory = if readable && !self.one_in(3) { own } else { Memory::Input };
        Some(match self.rng.random_range(0..8) {
            0 if bits == 32 => (Form::UniformLoad, vec![WORD]),
            1 if bits == 32 => (Form::Table, vec![WORD]),
            2 if bits == 32 => (Form::VectorLoad(memory), vec![WORD; 3]),
            3..6 if bits == 32 && self.textures => {
                let implicit = self.derivatives && self.flow() <= Spread::Quads;
                let explicit = self.pick(&[Op::ImageFetch, Op::ImageSampleExplicitLod]);
                (
                    Form::Texel(if implicit { Op::ImageSampleImplicitLod } else { explicit }),
                    vec![WORD; 2],
                )
            }
            _ => (Form::Load(memory), vec![WORD; 2]),
        })
    }

    fn boolean(&mut self) -> Option<Choice> {
        use Op::*;
        let ty = self.any_type();
        let op = match ty {
            Ty::Bool if self.one_in(3) => return Some((Form::Plain(LogicalNot), vec![ty])),
            Ty::Bool => self.pick(&[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual]),
            // One bit of a value is as often set as not, which few comparisons are.
            Ty::Int(_) if self.one_in(2) => {
                return Some((Form::Convert { signed: false }, vec![ty]));
            }
            Ty::Int(_) => self.pick(&[
                IEqual,
                INotEqual,
                ULessThan,
                ULessThanEqual,
                UGreaterThan,
                UGreaterThanEqual,
                SLessThan,
                SLessThanEqual,
                SGreaterThan,
                SGreaterThanEqual,
            ]),
            Ty::Float(_) => self.pick(&[
                FOrdEqual,
                FOrdNotEqual,
                FOrdLessThan,
                FOrdLessThanEqual,
                FOrdGreaterThan,
                FOrdGreaterThanEqual,
                FUnordEqual,
                FUnordNotEqual,
                FUnordLessThan,
                FUnordGreaterThanEqual,
            ]),
        };
        Some((Form::Plain(op), vec![ty; 2]))
    }

    fn integer(&mut self, bits: u8) -> Option<Choice> {
        use Op::*;
        let ty = Ty::Int(bits);
        Some(match self.rng.random_range(0..32) {
            0..12 => (
                Form::Plain(
                    self.pick(&[IAdd, IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor]),
                ),
                vec![ty; 2],
            ),
            12 => (Form::Plain(self.pick(&[Not, SNegate])), vec![ty]),
            13..17 => (
                Form::Shift(self.pick(&[
                    ShiftLeftLogical,
                    ShiftRightLogical,
                    ShiftRightArithmetic,
                ])),
                vec![ty, WORD],
            ),
            17 if bits < 64 || self.one_in(4) => {
                (Form::Divide(self.pick(&[UDiv, UMod, SDiv, SRem, SMod])), vec![ty; 2])
            }
            18 | 19 => (
                Form::Extended(self.pick(&[Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax])),
                vec![ty; 2],
            ),
            20 => (Form::Extended(self.pick(&[Glsl::SAbs, Glsl::SSign])), vec![ty]),
            21 if bits == 32 => (
                Form::Extended(self.pick(&[Glsl::FindILsb, Glsl::FindUMsb, Glsl::FindSMsb])),
                vec![ty],
            ),
            22 if bits == 32 => (Form::Plain(self.pick(&[BitCount, BitReverse])), vec![ty]),
            23 if bits == 32 => (
                Form::BitField(self.pick(&[BitFieldUExtract, BitFieldSExtract, BitFieldInsert])),
                vec![ty; 4],
            ),
            24 => (
                Form::High(self.pick(&[UMulExtended, SMulExtended, IAddCarry, ISubBorrow])),
                vec![ty; 2],
            ),
            25 if self.types.contains(&Ty::Int(bits / 2)) => {
                (Form::Pack, vec![Ty::Int(bits / 2); 2])
            }
            26 if self.types.contains(&Ty::Int(bits * 2)) => {
                (Form::Unpack, vec![Ty::Int(bits * 2)])
            }
            27 => (Form::Vector(self.pick(&[IAdd, ISub, IMul])), vec![ty, ty, ty, ty, WORD]),
            28.. => (
                Form::Convert { signed: self.one_in(2) },
                vec![Some(self.any_type()).filter(|&from| from != ty)?],
            ),
            _ => return None,
        })
    }

    fn float(&mut self, bits: u8) -> Choice {
        use FloatRecipe::*;
        let ty = Ty::Float(bits);
        let rounding = self.pick(&[Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::RoundEven]);
        let (precise, from) = (self.one_in(3), self.any_type());
        match self.rng.random_range(0..16) {
            0 => (Form::Plain(Op::FNegate), vec![ty]),
            1 => (Form::Extended(self.pick(&[Glsl::FAbs, Glsl::FSign])), vec![ty]),
            2..5 => (
                Form::Extended(self.pick(&[Glsl::FMin, Glsl::FMax, Glsl::NMin, Glsl::Step])),
                vec![ty; 2],
            ),
            5 => (Form::Vector(self.pick(&[Op::FAdd, Op::FMul])), vec![ty, ty, ty, ty, WORD]),
            6 | 7 if from != ty => (Form::Convert { signed: self.one_in(2) }, vec![from]),
            _ => {
                let recipes = [
                    Add,
                    Subtract,
                    MultiplyAdd { precise },
                    Fma,
                    Round(rounding),
                    Fract,
                    Saturate,
                    Mix,
                    Dot,
                    Ldexp,
                ];
                (Form::Float(self.pick(&recipes)), vec![ty; 3])
            }
        }
    }

    fn across_lanes(&mut self, ty: Ty) -> Option<Choice> {
        use Op::*;
        if self.is_fragment() && ty == Ty::Bool && self.one_in(4) {
            return Some((Form::IsHelper, Vec::new()));
        }
        if self.derivatives && self.flow() <= Spread::Quads && ty != Ty::Bool {
            return Some((
                Form::Derivative(self.pick(&[
                    DPdxFine, DPdyFine, FwidthFine, DPdxFine, DPdyFine, DPdxCoarse, DPdyCoarse,
                ])),
                vec![ty],
            ));
        }
        if !self.subgroups {
            return None;
        }
        let reduce = match ty {
            Ty::Bool => self.pick(&[
                GroupNonUniformLogicalAnd,
                GroupNonUniformLogicalOr,
                GroupNonUniformLogicalXor,
            ]),
            Ty::Int(_) => self.pick(&[
                GroupNonUniformIAdd,
                GroupNonUniformIMul,
                GroupNonUniformUMin,
                GroupNonUniformSMin,
                GroupNonUniformUMax,
                GroupNonUniformSMax,
                GroupNonUniformBitwiseAnd,
                GroupNonUniformBitwiseOr,
                GroupNonUniformBitwiseXor,
            ]),
            Ty::Float(_) => {
                self.pick(&[GroupNonUniformFAdd, GroupNonUniformFMin, GroupNonUniformFMax])
            }
        };
        Some(match (self.rng.random_range(0..8), ty) {
            (0, Ty::Bool) => (Form::Elect, Vec::new()),
            (1, Ty::Bool) => {
                (Form::Vote(self.pick(&[GroupNonUniformAny, GroupNonUniformAll])), vec![ty])
            }
            (2, Ty::Bool) => (Form::Vote(GroupNonUniformAllEqual), vec![self.any_type()]),
            (0..2, WORD) => (Form::Ballot { counts: self.one_in(2) }, vec![Ty::Bool]),
            (3, _) => (Form::First, vec![ty]),
            (4, _) => {
                let ops = [
                    GroupNonUniformShuffle,
                    GroupNonUniformShuffleXor,
                    GroupNonUniformBroadcast,
                    GroupNonUniformQuadSwap,
                ];
                (Form::Shuffle(self.pick(&ops)), vec![ty, WORD])
            }
            _ => {
                use GroupOperation::*;
                let kind = self.pick(&[Reduce, InclusiveScan, ExclusiveScan, ClusteredReduce]);
                (Form::Reduce(reduce, kind, 1 << self.rng.random_range(0..7)), vec![ty])
            }
        })
    }
}
