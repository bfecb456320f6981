//! Expressions, with the masks and clamps that keep them well defined.

use spirv::{Decoration, GlslStd450Op as Glsl, GroupOperation, Op, Scope};

use super::Emitter;
use super::assembler::Id;
use crate::generator::program::*;

const F32: Ty = Ty::Float(32);

fn bits(ty: Ty) -> u8 {
    match ty {
        Ty::Bool => 1,
        Ty::Int(bits) | Ty::Float(bits) => bits,
    }
}

impl Emitter<'_> {
    pub(super) fn expression(&mut self, expression: &Expression) -> Id {
        let values: Vec<_> = expression.operands.iter().map(|it| self.expression(it)).collect();
        let ty = expression.ty;
        let source = expression.operands.first().map_or(ty, |first| first.ty);
        let asm = &mut self.asm;
        match expression.form {
            Form::Constant(value) => match ty {
                Ty::Float(_) => asm.float(ty, (value as i64 % FLOAT_LIMIT as i64) as f64),
                _ => asm.bits(ty, value),
            },
            Form::Variable(index) => self.variable(index),
            Form::Counter(label) => self.flow.counter(label).unwrap_or_else(|| asm.word(0)),
            Form::Invocation => self.invocation(),
            Form::Quad => self.quad(),
            Form::Workgroup => self.workgroup(),
            Form::Varying(index) => self.varying(index),
            Form::Push(index) => self.push_constant(index),
            Form::UniformLoad => self.load_uniform(values[0]),
            Form::Table => self.load_table(values[0]),
            Form::Load(memory) => self.load(memory, ty, values[0], values[1]),
            Form::VectorLoad(memory) => {
                let vector = self.load_vector(memory, values[0], values[1]);
                let component = self.asm.with(Op::BitwiseAnd, WORD, values[2], 3);
                self.asm.op(Op::VectorExtractDynamic, ty, &[vector, component])
            }
            Form::Texel(op) => self.texel(op, values[0], values[1]),

            Form::Plain(op) => asm.op(op, ty, &values),
            Form::Extended(op) => asm.glsl(op, ty, &values),
            Form::Shift(op) => {
                let count = asm.with(Op::BitwiseAnd, WORD, values[1], u64::from(bits(ty)) - 1);
                asm.op(op, ty, &[values[0], count])
            }
            Form::Divide(op) => self.divide(op, ty, values[0], values[1]),
            Form::BitField(op) => self.bit_field(op, &values),
            Form::High(op) => {
                let member = asm.ty(ty);
                let pair = asm.shared_type(Op::TypeStruct, &[member; 2]);
                let pair = asm.typed(op, pair, &values);
                asm.op(Op::CompositeExtract, ty, &[pair, 1])
            }
            Form::Pack => {
                let halves = asm.construct(source, &values);
                asm.op(Op::Bitcast, ty, &[halves])
            }
            Form::Unpack => {
                let halves = asm.vector(ty, 2);
                let halves = asm.typed(Op::Bitcast, halves, &values);
                asm.op(Op::CompositeExtract, ty, &[halves, 1])
            }
            Form::Convert { signed } => self.convert(values[0], source, ty, signed),
            Form::Float(recipe) => self.float_recipe(recipe, ty, [values[0], values[1], values[2]]),
            Form::Vector(op) => {
                let (pair, sides) =
                    (asm.vector(ty, 2), [0, 2].map(|at| asm.construct(ty, &values[at..at + 2])));
                let (vector, index) =
                    (asm.typed(op, pair, &sides), asm.with(Op::BitwiseAnd, WORD, values[4], 1));
                let component = asm.op(Op::VectorExtractDynamic, ty, &[vector, index]);
                self.limit(component, ty)
            }

            Form::IsHelper => asm.op(Op::IsHelperInvocationEXT, ty, &[]),
            Form::Derivative(op) => {
                let value = self.convert(values[0], ty, F32, true);
                let slope = self.asm.op(op, F32, &[value]);
                let slope = self.limit(slope, F32);
                self.convert(slope, F32, ty, true)
            }
            form => self.subgroup(form, ty, &values),
        }
    }

    /// Brings a float back into the range.
    fn limit(&mut self, value: Id, ty: Ty) -> Id {
        let Ty::Float(_) = ty else { return value };
        let [low, high] = [-FLOAT_LIMIT, FLOAT_LIMIT].map(|bound| self.asm.float(ty, bound));
        self.asm.glsl(Glsl::FClamp, ty, &[value, low, high])
    }

    pub(super) fn convert(&mut self, value: Id, from: Ty, to: Ty, signed: bool) -> Id {
        let asm = &mut self.asm;
        match (from, to) {
            _ if from == to => value,
            (Ty::Bool, _) => {
                let choices = [1, 0].map(|number| match to {
                    Ty::Float(_) => asm.float(to, f64::from(number)),
                    _ => asm.bits(to, if signed { -number } else { number } as u64),
                });
                asm.op(Op::Select, to, &[value, choices[0], choices[1]])
            }
            (Ty::Int(_), Ty::Bool) => {
                let (bit, zero) = (
                    asm.with(Op::BitwiseAnd, from, value, 1 << u8::from(signed)),
                    asm.bits(from, 0),
                );
                asm.op(Op::INotEqual, to, &[bit, zero])
            }
            (Ty::Int(_), Ty::Int(_)) => {
                asm.op(if signed { Op::SConvert } else { Op::UConvert }, to, &[value])
            }
            (Ty::Int(_), Ty::Float(_)) => {
                let limit = FLOAT_LIMIT as u64;
                let small = asm.with(Op::BitwiseAnd, from, value, (limit << u8::from(signed)) - 1);
                let small = if signed { asm.with(Op::ISub, from, small, limit) } else { small };
                asm.op(if signed { Op::ConvertSToF } else { Op::ConvertUToF }, to, &[small])
            }
            (Ty::Float(_), Ty::Float(_)) => asm.op(Op::FConvert, to, &[value]),
            (Ty::Float(_), _) if signed || to == WORD => asm.op(Op::ConvertFToS, to, &[value]),
            (Ty::Float(_), _) => {
                let magnitude = asm.glsl(Glsl::FAbs, from, &[value]);
                asm.op(Op::ConvertFToU, to, &[magnitude])
            }
        }
    }

    fn divide(&mut self, op: Op, ty: Ty, mut dividend: Id, mut divisor: Id) -> Id {
        let asm = &mut self.asm;
        // Vulkan leaves a signed remainder undefined if either operand is negative.
        if matches!(op, Op::SRem | Op::SMod) {
            let largest = u64::MAX >> (65 - bits(ty));
            [dividend, divisor] =
                [dividend, divisor].map(|it| asm.with(Op::BitwiseAnd, ty, it, largest));
        }
        // Neither 0 nor -1 will do.
        let (next, one, seven) =
            (asm.with(Op::IAdd, ty, divisor, 1), asm.bits(ty, 1), asm.bits(ty, 7));
        let is_usable = asm.op(Op::UGreaterThan, Ty::Bool, &[next, one]);
        let divisor = asm.op(Op::Select, ty, &[is_usable, divisor, seven]);
        asm.op(op, ty, &[dividend, divisor])
    }

    fn bit_field(&mut self, op: Op, values: &[Id]) -> Id {
        let asm = &mut self.asm;
        let (offset, all) = (asm.with(Op::BitwiseAnd, WORD, values[1], 31), asm.word(32));
        let (room, wanted) =
            (asm.op(Op::ISub, WORD, &[all, offset]), asm.with(Op::BitwiseAnd, WORD, values[2], 63));
        // RADV 25.0, which can be a witness too, drops an unsigned minimum here.
        let count = asm.glsl(Glsl::SMin, WORD, &[wanted, room]);
        match op {
            Op::BitFieldInsert => asm.op(op, WORD, &[values[0], values[3], offset, count]),
            _ => asm.op(op, WORD, &[values[0], offset, count]),
        }
    }

    fn times(&mut self, ty: Ty, value: Id, factor: f64) -> Id {
        let factor = self.asm.float(ty, factor);
        self.asm.op(Op::FMul, ty, &[value, factor])
    }

    fn float_recipe(&mut self, recipe: FloatRecipe, ty: Ty, [a, b, c]: [Id; 3]) -> Id {
        let (eighth, [zero, one]) =
            (self.times(ty, a, 0.125), [0.0, 1.0].map(|it| self.asm.float(ty, it)));
        let asm = &mut self.asm;
        let result = match recipe {
            FloatRecipe::Add => asm.op(Op::FAdd, ty, &[a, b]),
            FloatRecipe::Subtract => asm.op(Op::FSub, ty, &[a, b]),
            FloatRecipe::MultiplyAdd { precise } => {
                let product = asm.op(Op::FMul, ty, &[a, b]);
                let sum = asm.op(Op::FAdd, ty, &[product, c]);
                if precise { asm.decorate(sum, Decoration::NoContraction, &[]) } else { sum }
            }
            FloatRecipe::Fma => asm.glsl(Glsl::Fma, ty, &[a, b, c]),
            FloatRecipe::Round(op) => {
                let sum = asm.op(Op::FAdd, ty, &[eighth, b]);
                return self.round_and_limit(op, ty, sum);
            }
            FloatRecipe::Fract | FloatRecipe::Saturate => {
                let part = match recipe {
                    FloatRecipe::Fract => asm.glsl(Glsl::Fract, ty, &[eighth]),
                    _ => asm.glsl(Glsl::FClamp, ty, &[eighth, zero, one]),
                };
                return self.times(ty, part, 8.0);
            }
            FloatRecipe::Mix => {
                let weight = asm.glsl(Glsl::Fract, ty, &[eighth]);
                let mixed = asm.glsl(Glsl::FMix, ty, &[b, c, weight]);
                return self.round_and_limit(Glsl::Floor, ty, mixed);
            }
            FloatRecipe::Dot => {
                let sides = [asm.construct(ty, &[a, b]), asm.construct(ty, &[b, c])];
                asm.op(Op::Dot, ty, &sides)
            }
            FloatRecipe::Ldexp => {
                let exponent = asm.op(Op::ConvertFToS, WORD, &[b]);
                let exponent = asm.with(Op::BitwiseAnd, WORD, exponent, 3);
                asm.glsl(Glsl::Ldexp, ty, &[a, exponent])
            }
        };
        self.limit(result, ty)
    }

    fn round_and_limit(&mut self, op: Glsl, ty: Ty, value: Id) -> Id {
        let whole = self.asm.glsl(op, ty, &[value]);
        self.limit(whole, ty)
    }

    fn ballot(&mut self, condition: Id) -> Id {
        let (ty, scope) = (self.asm.vector(WORD, 4), self.asm.word(Scope::Subgroup as u32));
        self.asm.typed(Op::GroupNonUniformBallot, ty, &[scope, condition])
    }

    fn subgroup(&mut self, form: Form, ty: Ty, values: &[Id]) -> Id {
        let scope = self.asm.word(Scope::Subgroup as u32);
        match form {
            Form::Elect => self.asm.op(Op::GroupNonUniformElect, ty, &[scope]),
            Form::Vote(op) => self.asm.op(op, ty, &[scope, values[0]]),
            Form::First => self.asm.op(Op::GroupNonUniformBroadcastFirst, ty, &[scope, values[0]]),
            Form::Ballot { counts: true } => {
                let operands =
                    [scope, GroupOperation::ExclusiveScan as u32, self.ballot(values[0])];
                self.asm.op(Op::GroupNonUniformBallotBitCount, ty, &operands)
            }
            Form::Ballot { counts: false } => {
                let mask = self.ballot(values[0]);
                let halves =
                    [0, 1].map(|half| self.asm.op(Op::CompositeExtract, ty, &[mask, half]));
                self.asm.op(Op::ISub, ty, &halves)
            }
            Form::Reduce(op, kind, cluster) => {
                let cluster = cluster.min(self.program.subgroup_size);
                let mut operands = vec![scope, kind as u32, values[0]];
                operands.extend(
                    (kind == GroupOperation::ClusteredReduce).then(|| self.asm.word(cluster)),
                );
                let result = self.asm.op(op, ty, &operands);
                // The first lane of an exclusive scan gets an infinity, which only an exact clamp must handle.
                let limited = self.limit(result, ty);
                if limited != result {
                    self.asm.decorate(limited, Decoration::NoContraction, &[])
                } else {
                    result
                }
            }
            Form::Shuffle(op) => self.shuffle(op, ty, values[0], values[1]),
            _ => unreachable!("{form:?} is no subgroup operation"),
        }
    }

    fn shuffle(&mut self, op: Op, ty: Ty, value: Id, lane: Id) -> Id {
        let (own, always) = (self.lane(), self.asm.bits(Ty::Bool, 1));
        let last = u64::from(self.program.subgroup_size - 1);
        let (active, asm) = (self.ballot(always), &mut self.asm);
        let (scope, lane) =
            (asm.word(Scope::Subgroup as u32), asm.with(Op::BitwiseAnd, WORD, lane, last));
        let (operand, source) = match op {
            Op::GroupNonUniformShuffleXor => (lane, asm.op(Op::BitwiseXor, WORD, &[own, lane])),
            Op::GroupNonUniformQuadSwap => {
                (asm.word(value % 3), asm.with(Op::BitwiseXor, WORD, own, u64::from(value % 3 + 1)))
            }
            Op::GroupNonUniformBroadcast => {
                [asm.op(Op::GroupNonUniformBroadcastFirst, WORD, &[scope, lane]); 2].into()
            }
            _ => (lane, lane),
        };
        let moved = asm.op(op, ty, &[scope, value, operand]);
        let is_active =
            asm.op(Op::GroupNonUniformBallotBitExtract, Ty::Bool, &[scope, active, source]);
        asm.op(Op::Select, ty, &[is_active, moved, value])
    }
}
