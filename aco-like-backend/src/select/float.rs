//! Float arithmetic, with source and output modifiers, multiply-adds and medians.

use amdgpu::isa::{self, Opcode, Opcode::*, OpcodeFlags, OperandType, OutputModifier};
use nir::{Denormals, Flags, Op, Properties, Value};

use super::{Input, Place, Selector, Source, Valu, mode};
use crate::ir::{Bank, Operand};

/// The negative and positive denormals, as `v_cmp_class_*` numbers its classes.
const DENORMAL_CLASSES: u32 = 1 << 4 | 1 << 7;

/// Of an operation's 16-, 32- and 64-bit forms, the one of this size.
pub fn sized<T: Copy>(bits: u8, forms: [T; 3]) -> T {
    forms[usize::from(bits / 32)]
}

pub fn float_constant(bits: u8, number: f64) -> Source {
    let half = half::f16::from_f64(number).to_bits().into();
    Source::new(Input::Constant(sized(
        bits,
        [half, (number as f32).to_bits().into(), number.to_bits()],
    )))
}

fn unary_opcode(op: Op, bits: u8) -> Option<Opcode> {
    let forms = match op {
        Op::FFloor => [v_floor_f16, v_floor_f32, v_floor_f64],
        Op::FCeil => [v_ceil_f16, v_ceil_f32, v_ceil_f64],
        Op::FTrunc => [v_trunc_f16, v_trunc_f32, v_trunc_f64],
        Op::FRoundEven => [v_rndne_f16, v_rndne_f32, v_rndne_f64],
        Op::FFract => [v_fract_f16, v_fract_f32, v_fract_f64],
        Op::FRcp => [v_rcp_f16, v_rcp_f32, v_rcp_f64],
        Op::FRsq => [v_rsq_f16, v_rsq_f32, v_rsq_f64],
        Op::FSqrt => [v_sqrt_f16, v_sqrt_f32, v_sqrt_f64],
        Op::FMantissa => [v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64],
        _ if bits == 64 => return None,
        Op::FExp2 => [v_exp_f16, v_exp_f32, v_nop],
        Op::FLog2 => [v_log_f16, v_log_f32, v_nop],
        Op::FSinTurns => [v_sin_f16, v_sin_f32, v_nop],
        Op::FCosTurns => [v_cos_f16, v_cos_f32, v_nop],
        _ => return None,
    };
    Some(sized(bits, forms))
}

impl Selector<'_> {
    pub(super) fn float(&mut self, value: Value) -> Place {
        if let Some(place) = self.already_narrowed(value) {
            return place;
        }
        if let Some(valu) = self.float_instruction(value) {
            let result = self.emit(valu);
            return match self.leaves_denormals(value) {
                true => {
                    let bits = self.bits(value);
                    self.emit(self.product(float_constant(bits, 1.0), result.into(), bits))
                }
                false => result,
            }
            .into();
        }
        let (op, bits, args) = (self.op(value), self.bits(value), self.args(value));
        let x = self.float_source(args[0]);
        match op {
            Op::FNeg => self.change_sign(value, x.negated()),
            Op::FAbs => self.change_sign(value, x.absolute()),
            Op::FSign => self.sign(x, bits),
            Op::FLdexp => {
                // The 16-bit opcode reads only the low half of the exponent.
                let wide = self.valu(v_cvt_f32_f16, (x,));
                let scaled = self.valu(v_ldexp_f32, (wide, args[1]));
                self.valu(v_cvt_f16_f32, (scaled,))
            }
            Op::FRcp | Op::FRsq | Op::FSqrt | Op::FLog2 if bits == 32 => self.of_denormal(op, x),
            _ => match unary_opcode(op, 32) {
                // Vulkan asks no more of doubles than of floats.
                Some(opcode) => {
                    let narrow = self.valu(v_cvt_f32_f64, (x,));
                    let result = self.valu(opcode, (narrow,));
                    self.valu(v_cvt_f64_f32, (result,))
                }
                None => self.convert(value),
            },
        }
        .into()
    }

    /// The one instruction that computes a float operation and what it absorbs, if there is one.
    fn float_instruction(&self, value: Value) -> Option<Valu> {
        let (op, bits, args) = (self.op(value), self.bits(value), self.args(value));
        let arg = |index: usize| self.float_source(args[index]);
        let of_three = |opcode| Valu::new(opcode, (arg(0), arg(1), arg(2)));
        Some(match op {
            Op::FAdd => self.sum(value, arg(0), arg(1)),
            Op::FMul => self.scaled(value).unwrap_or_else(|| self.product(arg(0), arg(1), bits)),
            Op::Fma => self.mixed(of_three(sized(bits, [v_fma_f16, v_fma_f32, v_fma_f64]))),
            Op::FMin | Op::FMax => self.min_max(value),
            Op::FSaturate => self.saturated(args[0]),
            // The two differ only in the sign of a zero.
            Op::FNeg
                if let Some(&[a, b]) = self.pending(args[0], Op::FAdd)
                    && self.ignores_specials(args[0])
                    && self.ignores_specials(value) =>
            {
                self.sum(args[0], self.float_source(a).negated(), self.float_source(b).negated())
            }
            Op::FNeg => {
                let factors = self.pending(args[0], Op::FMul)?;
                let [a, b] = [0, 1].map(|index| self.float_source(factors[index]));
                self.product(a.negated(), b, bits)
            }
            Op::FLdexp if bits > 16 => {
                Valu::new(if bits == 32 { v_ldexp_f32 } else { v_ldexp_f64 }, (arg(0), args[1]))
            }
            Op::CubeFace => of_three(v_cubeid_f32),
            Op::CubeS => of_three(v_cubesc_f32),
            Op::CubeT => of_three(v_cubetc_f32),
            Op::CubeMajor => of_three(v_cubema_f32),
            Op::FRcp | Op::FRsq | Op::FSqrt | Op::FLog2 if bits == 32 && !self.flushes(32) => {
                return None;
            }
            _ => match unary_opcode(op, bits) {
                Some(opcode) => Valu::new(opcode, (arg(0),)),
                None => return self.conversion(value),
            },
        })
    }

    /// On gfx8 a minimum or a maximum passes a denormal on, even if the shader asks to flush them.
    fn leaves_denormals(&self, value: Value) -> bool {
        !self.program.target.min_max_flush_denormals
            && matches!(self.op(value), Op::FMin | Op::FMax | Op::FSaturate)
            && self.shader.info.float_mode(self.bits(value)).denormals == Denormals::Flush
    }

    pub(super) fn flushes(&self, bits: u8) -> bool {
        !mode::keeps_denormals(&self.shader.info, bits)
    }

    pub(super) fn is_exact(&self, value: Value) -> bool {
        self.shader[value].flags.contains(Flags::EXACT)
    }

    /// Whether the sign of a zero, and what becomes of a NaN, are free.
    fn ignores_specials(&self, value: Value) -> bool {
        !self.is_exact(value) && !self.shader.info.float_mode(self.bits(value)).preserve_specials
    }

    pub(super) fn float_value(&self, value: Value) -> Option<f64> {
        let bits = self.shader.constant(value)?;
        Some(match self.bits(value) {
            16 => half::f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        })
    }

    /// Moves negations to where they need no modifier.
    fn factors(&self, a: Source, b: Source) -> (Source, Source) {
        let is_constant = |source| self.constant_of(source, 32).is_some();
        if a.neg && (b.neg || is_constant(b)) || b.neg && is_constant(a) {
            return (a.negated(), b.negated());
        }
        (a, b)
    }

    fn product(&self, a: Source, b: Source, bits: u8) -> Valu {
        Valu::new(sized(bits, [v_mul_f16, v_mul_f32, v_mul_f64]), self.factors(a, b))
    }

    fn sum(&self, value: Value, a: Source, b: Source) -> Valu {
        let bits = self.bits(value);
        // A product with other users may have to be emitted anyway.
        let uses = |source: Source| source.value().map_or(0, |product| self.uses(product));
        let (first, second) = if uses(a) < uses(b) { (a, b) } else { (b, a) };
        let fused = self.multiply_add(value, first, second);
        if let Some(valu) = fused.or_else(|| self.multiply_add(value, second, first)) {
            return valu;
        }
        let subtract = if bits == 16 { v_sub_f16 } else { v_sub_f32 };
        let is_constant = |source| self.constant_of(source, 32).is_some();
        match (a.neg, b.neg) {
            (false, true) if bits < 64 => Valu::new(subtract, (a, b.negated())),
            (true, _) if bits < 64 && (!b.neg || is_constant(b)) => {
                Valu::new(subtract, (b, a.negated()))
            }
            _ => Valu::new(sized(bits, [v_add_f16, v_add_f32, v_add_f64]), (a, b)),
        }
    }

    /// The factors of a pending product, with its modifiers moved onto them.
    pub(super) fn pending_factors(&self, product: Source) -> Option<(Source, Source)> {
        let args = self.pending(product.value()?, Op::FMul)?;
        let [mut a, mut b] = [0, 1].map(|index| self.float_source(args[index]));
        if product.abs {
            (a, b) = (a.absolute(), b.absolute());
        }
        Some(self.factors(if product.neg { a.negated() } else { a }, b))
    }

    /// `v_mad_f32` rounds the product, so it is exact, but it always flushes denormals.
    fn multiply_add(&self, sum: Value, product: Source, addend: Source) -> Option<Valu> {
        let (a, b) = self.pending_factors(product)?;
        let bits = self.bits(sum);
        let target = &self.program.target;
        let may_fuse = !self.is_exact(sum)
            && !self.is_exact(product.value()?)
            && (bits != 32 || target.has_fast_fma);
        let fused = Valu::new(sized(bits, [v_fma_f16, v_fma_f32, v_fma_f64]), (a, b, addend));
        let fused = may_fuse.then(|| self.mixed(fused));
        if bits != 32
            || !target.has_mad
            || !self.flushes(32)
            || fused.is_some_and(|it| it.opcode == v_fma_mix_f32)
        {
            return fused;
        }
        let mad = Valu::new(v_mad_f32, (a, b, addend));
        self.beats_two_instructions(&mad).then_some(mad)
    }

    /// Where a literal would need a move of its own, a multiply and an add are as many, and shorter.
    fn beats_two_instructions(&self, mad: &Valu) -> bool {
        let constant = |source: &Source| self.constant_of(*source, 32);
        let is_literal = |source: &&Source| {
            constant(source)
                .is_some_and(|bits| isa::Operand::inline(bits, OperandType::F32).is_none())
        };
        let Some(literal) = mad.sources.iter().find(is_literal) else {
            return true;
        };
        let has_modifiers =
            mad.sources.iter().any(|it| it.has_modifiers() && constant(it).is_none());
        let inline_addend = constant(&mad.sources[2]).is_some() && !is_literal(&&mad.sources[2]);
        !(has_modifiers || inline_addend)
            || literal.value().is_some_and(|shared| self.uses(shared) > 1)
            || self.overhead(mad) == 0
    }

    /// A 32-bit fused multiply-add that reads 16-bit floats without converting them first.
    fn mixed(&self, mut valu: Valu) -> Valu {
        if valu.opcode != v_fma_f32 || !self.program.target.has_fma_mix {
            return valu;
        }
        for source in &mut valu.sources {
            let widened = source.value().and_then(|value| self.pending(value, Op::FResize));
            if let Some(&[half]) = widened
                && self.bits(half) == 16
                && self.shader.constant(half).is_none()
            {
                source.input = Input::Value(half);
                valu.opcode = v_fma_mix_f32;
            }
        }
        valu
    }

    /// The output modifier that could stand for a multiplication. It is ignored where denormals
    /// are kept, and it loses the sign of zero.
    pub(super) fn output_modifier(&self, product: Value) -> Option<OutputModifier> {
        let modifier = match self.float_value(self.args(product)[1])? {
            2.0 => OutputModifier::Times2,
            4.0 => OutputModifier::Times4,
            0.5 => OutputModifier::Half,
            _ => return None,
        };
        (self.bits(product) == 32 && self.flushes(32) && self.ignores_specials(product))
            .then_some(modifier)
    }

    /// A pending value's instruction, if its result is a float that takes this output modifier.
    fn modifiable(&self, value: Value, modifier: OpcodeFlags) -> Option<Valu> {
        let op = self.op(value);
        let is_float = op.is(Properties::FLOAT) || matches!(op, Op::UToF | Op::SToF);
        if !is_float || !self.is_pending(value) || self.uses(value) > 1 || self.is_narrowed(value) {
            return None;
        }
        let valu = self.float_instruction(value)?;
        (valu.opcode.has(modifier) && valu.opcode.info().defs[0].is_float()).then_some(valu)
    }

    fn scaled(&self, product: Value) -> Option<Valu> {
        let omod = self.output_modifier(product)?;
        let valu = self.modifiable(self.args(product)[0], OpcodeFlags::OMOD)?;
        (!valu.clamp && valu.omod == OutputModifier::None && self.overhead(&valu) == 0)
            .then_some(Valu { omod, ..valu })
    }

    fn saturated(&self, value: Value) -> Valu {
        let valu = self.modifiable(value, OpcodeFlags::CLAMP).unwrap_or_else(|| {
            let x = self.float_source(value);
            Valu::new(sized(self.bits(value), [v_max_f16, v_max_f32, v_max_f64]), (x, x))
        });
        Valu { clamp: true, ..valu }
    }

    fn has_median(&self, bits: u8) -> bool {
        bits == 32 || (bits == 16 && v_med3_f16.available(&self.program.target))
    }

    fn min_max(&self, value: Value) -> Valu {
        let (op, bits, args) = (self.op(value), self.bits(value), self.args(value));
        let (of_two, of_three) = match op {
            Op::FMin => ([v_min_f16, v_min_f32, v_min_f64], [v_min3_f16, v_min3_f32]),
            _ => ([v_max_f16, v_max_f32, v_max_f64], [v_max3_f16, v_max3_f32]),
        };
        if let Some(clamp) = self.clamp(value) {
            return clamp;
        }
        let source = |value| self.float_source(value);
        if let Some([a, b, c]) = self.median_of_three(value)
            && self.has_median(bits)
            && self.combine
            && self.ignores_specials(value)
        {
            let opcode = if bits == 16 { v_med3_f16 } else { v_med3_f32 };
            return Valu::new(opcode, (source(a), source(b), source(c)));
        }
        for (inner, other) in [(args[0], args[1]), (args[1], args[0])] {
            if let Some(&[a, b]) = self.pending(inner, op).filter(|_| bits < 64) {
                let opcode = of_three[usize::from(bits / 32)];
                let valu = Valu::new(opcode, (source(a), source(b), source(other)));
                if self.overhead(&valu) == 0 {
                    return valu;
                }
            }
        }
        Valu::new(sized(bits, of_two), (source(args[0]), source(args[1])))
    }

    /// A minimum and a maximum with constants. The median turns a NaN into the
    /// lower bound, as the two do only if the maximum comes first.
    fn clamp(&self, value: Value) -> Option<Valu> {
        let (&[inner, outer_bound], bits) = (self.args(value), self.bits(value)) else {
            return None;
        };
        let (x, low, high) = if self.op(value) == Op::FMin {
            let args = self.pending(inner, Op::FMax)?;
            (args[0], args[1], outer_bound)
        } else {
            let args = self.pending(inner, Op::FMin).filter(|_| self.ignores_specials(value))?;
            (args[0], outer_bound, args[1])
        };
        let bounds = (self.float_value(low)?, self.float_value(high)?);

        let opcode = if bits == 16 { v_med3_f16 } else { v_med3_f32 };
        let median = Valu::new(opcode, (self.float_source(x), low, high));
        let shared = u32::from(self.uses(low) > 1 || self.uses(high) > 1);
        (self.has_median(bits) && bounds.0 < bounds.1 && self.overhead(&median) <= shared)
            .then_some(median)
    }

    /// Applies modifiers that no user absorbed.
    fn change_sign(&mut self, value: Value, x: Source) -> Operand {
        let (bits, bank) = (self.bits(value), self.bank(value));
        let plain = x.value().expect("a float source is a value");
        let sign = 1u32 << (bits.min(32) - 1);
        let (op, mask) = match (x.neg, x.abs) {
            (false, false) => return self.operand(plain),
            // A multiplication needs no literal, and has no denormal to flush after arithmetic.
            (true, false)
                if bits == 32
                    && matches!(self.op(plain), Op::FAdd | Op::FMul)
                    && self.ignores_specials(value) =>
            {
                return self.valu(v_mul_f32, (float_constant(32, -1.0), plain));
            }
            (true, false) => (Op::Xor, sign),
            (false, true) => (Op::And, sign - 1),
            (true, true) => (Op::Or, sign),
        };
        if bits < 64 {
            return self.binary(op, bank, plain.into(), mask.into());
        }
        let [low, high] = self.halves(plain);
        let halves = [self.read_dword(low), self.binary(op, bank, high, mask.into())];
        self.tuple(&halves, bank)
    }

    /// Scales every number but zero to 1 or beyond, and clamps it.
    fn sign(&mut self, x: Source, bits: u8) -> Operand {
        const SMALLEST_F16_EXPONENT: u32 = 24;
        const SMALLEST_F64_EXPONENT: u32 = 1074;
        let [low, high] = [-1.0, 1.0].map(|bound| float_constant(bits, bound));
        let large = match bits {
            16 => self.valu(v_ldexp_f16, (x, SMALLEST_F16_EXPONENT)),
            32 => self.valu(v_mul_legacy_f32, (f32::INFINITY.to_bits(), x)),
            _ => self.valu(v_ldexp_f64, (x, SMALLEST_F64_EXPONENT)),
        };
        if self.has_median(bits) {
            return self.valu(if bits == 16 { v_med3_f16 } else { v_med3_f32 }, (large, low, high));
        }
        let raised = self.valu(if bits == 16 { v_max_f16 } else { v_max_f64 }, (large, low));
        self.valu(if bits == 16 { v_min_f16 } else { v_min_f64 }, (raised, high))
    }

    /// The transcendental unit flushes whatever the mode, so a denormal is scaled up for it.
    fn of_denormal(&mut self, op: Op, x: Source) -> Operand {
        const SCALE: i32 = 24;
        let opcode = unary_opcode(op, 32).expect("the operation has a 32-bit opcode");
        let is_denormal = self.valu(v_cmp_class_f32, (x, DENORMAL_CLASSES));
        let exponent =
            |this: &mut Self, bits: u32| this.valu(v_cndmask_b32, (0, bits, is_denormal));
        let up = exponent(self, SCALE as u32);
        let scaled = self.valu(v_ldexp_f32, (x, up));
        let result = self.valu(opcode, (scaled,));
        let (undo, amount) = match op {
            Op::FRcp => (v_ldexp_f32, SCALE as u32),
            Op::FRsq => (v_ldexp_f32, (SCALE / 2) as u32),
            Op::FSqrt => (v_ldexp_f32, (-SCALE / 2) as u32),
            _ => (v_sub_f32, (SCALE as f32).to_bits()),
        };
        let amount = exponent(self, amount);
        self.valu(undo, (result, amount))
    }

    /// Whether the instruction that computes a value leaves a well-formed float.
    pub(super) fn is_float_result(&self, value: Value) -> bool {
        self.op(value).is(Properties::FLOAT)
            && !matches!(self.op(value), Op::FNeg | Op::FAbs | Op::FToU | Op::FToS)
            && self.bank(value) == Bank::Vector
    }
}
