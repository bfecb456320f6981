//! The packing functions of GLSL.std.450.

use nir::Op;
use spirv::GlslStd450Op as Glsl;

use super::Translator;
use super::extended::OPERANDS;
use super::types::{Class, Shape};
use crate::binary::Instruction;
use crate::error::{Result, unsupported};

/// A fixed-point format that fills a dword.
#[derive(Clone, Copy)]
struct Normalized {
    count: u8,
    signed: bool,
}

impl Normalized {
    fn bits(self) -> u32 {
        32 / u32::from(self.count)
    }

    /// The integer that stands for 1.
    fn scale(self) -> f64 {
        f64::from((1u32 << (self.bits() - u32::from(self.signed))) - 1)
    }
}

impl<'b> Translator<'b> {
    pub(super) fn pack_or_unpack(&mut self, inst: Instruction, op: Glsl) -> Result<()> {
        let (code, operand) = (self.code, inst.word(OPERANDS)?);
        let format = |count, signed| Normalized { count, signed };
        match op {
            Glsl::PackSnorm4x8 => self.pack_bytes(inst, format(4, true)),
            Glsl::PackUnorm4x8 => self.pack_bytes(inst, format(4, false)),
            Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                let op = if op == Glsl::PackSnorm2x16 { Op::PackSnorm } else { Op::PackUnorm };
                let packed = code.op(op, self.shaped(operand, Shape::F32.times(2))?);
                self.result_from(inst, [packed])
            }
            Glsl::UnpackSnorm4x8 => self.unpack(inst, format(4, true)),
            Glsl::UnpackUnorm4x8 => self.unpack(inst, format(4, false)),
            Glsl::UnpackSnorm2x16 => self.unpack(inst, format(2, true)),
            Glsl::UnpackUnorm2x16 => self.unpack(inst, format(2, false)),
            Glsl::PackHalf2x16 => {
                let pair = self.shaped(operand, Shape::F32.times(2))?;
                let [low, high] = [0, 1].map(|at| code.float(pair[at]).resize(16).as_int());
                self.result_from(inst, [low.pack(high).value])
            }
            Glsl::UnpackHalf2x16 => {
                let halves = code.int(self.shaped(operand, Shape::I32)?[0]).halves();
                self.result_from(inst, halves.map(|half| half.as_float().resize(32).value))
            }
            Glsl::PackDouble2x32 => {
                let dwords = self.shaped(operand, Shape::I32.times(2))?;
                self.result_from(inst, self.regroup(dwords, 64))
            }
            Glsl::UnpackDouble2x32 => {
                let double =
                    self.shaped(operand, Shape { class: Class::Float, bits: 64, count: 1 })?;
                self.result_from(inst, self.regroup(double, 32))
            }
            _ => Err(unsupported!("GLSL.std.450 {op:?}")),
        }
    }

    fn pack_bytes(&mut self, inst: Instruction, format: Normalized) -> Result<()> {
        let code = self.code;
        let components = self.shaped(inst.word(OPERANDS)?, Shape::F32.times(format.count))?;
        let packed = components.iter().zip(0..).fold(code.u32(0), |packed, (&component, at)| {
            let x = code.float(component);
            let (clamped, convert) = if format.signed {
                (x.max(-1.0).min(1.0), Op::FToS)
            } else {
                (x.saturate(), Op::FToU)
            };
            let field = code.int(code.typed(
                convert,
                nir::Type::B32,
                &[(clamped * format.scale()).round_even().value],
            ));
            let has_sign_bits_to_clear = format.signed && at + 1 < u32::from(format.count);
            packed
                | (if has_sign_bits_to_clear { field & 0xff } else { field })
                    << (at * format.bits())
        });
        self.result_from(inst, [packed.value])
    }

    fn unpack(&mut self, inst: Instruction, format: Normalized) -> Result<()> {
        let (code, packed) = (self.code, self.shaped(inst.word(OPERANDS)?, Shape::I32)?[0]);
        let extract = if format.signed { Op::SBitField } else { Op::UBitField };
        let component = |at: u32| {
            let field = code.op(
                extract,
                &[packed, code.u32(at * format.bits()).value, code.u32(format.bits()).value],
            );
            let x = code.int(field).to_f32(format.signed) * format.scale().recip();
            if format.signed { x.max(-1.0).value } else { x.value }
        };
        self.result_from(inst, (0..format.count.into()).map(component))
    }
}
