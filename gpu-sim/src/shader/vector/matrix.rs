//! WMMA: `A * B + C` on 16 by 16 matrices that are spread over the wave.
//!
//! A lane holds a part of one row of A and of one column of B, C and the result, and its number
//! within its sixteen says which. On gfx11 it holds the whole row, which every sixteen lanes repeat.

use amdgpu::Target;
use amdgpu::isa::{Inst, Opcode, OpcodeFlags, Operand, OperandType, Vop3p};

use super::modifiers::has_bit;
use crate::float::{Precision, Rounding, Width};
use crate::lanes::{LANES, first_lanes};

use crate::shader::registers::{Registers, Row, Scalar};
use crate::shader::steps::Steps;
use crate::{Fault, Result};

const SIDE: usize = 16;

#[derive(Clone, Copy)]
enum Element {
    Byte,
    Word,
    Float(Width),
    /// Four bits of exponent and no infinity.
    Fp8,
    /// The upper byte of a half.
    Bf8,
}

impl Element {
    fn bits(self) -> usize {
        match self {
            Self::Byte | Self::Fp8 | Self::Bf8 => 8,
            Self::Word | Self::Float(Width::SINGLE) => 32,
            Self::Float(_) => 16,
        }
    }

    /// `flag` says that a byte has a sign, or that a float is negated.
    fn value(self, bits: u32, flag: bool) -> f64 {
        let value = match self {
            Self::Byte if flag => return (bits as i8).into(),
            Self::Byte | Self::Word => return bits.cast_signed().into(),
            Self::Float(Width::BFLOAT) => f32::from_bits(bits << 16).into(),
            Self::Float(width) => precision(width).read(bits.into()),
            Self::Bf8 => precision(Width::HALF).read(u64::from(bits) << 8),
            Self::Fp8 if bits & 0x7f == 0x7f => f64::NAN,
            // In a half's fields, only the bias differs.
            Self::Fp8 => {
                256.0
                    * precision(Width::HALF).read(((bits & 0x80) << 8 | (bits & 0x7f) << 7).into())
            }
        };
        if flag { -value } else { value }
    }
}

/// Products round to nearest and keep denormals in any mode.
fn precision(width: Width) -> Precision {
    Precision {
        width,
        rounding: Rounding::NearestEven,
        denormal_inputs: true,
        denormal_results: true,
    }
}

/// Where the elements of an operand lie.
#[derive(Clone, Copy)]
struct Spread {
    operand: Operand,
    bits: usize,
    /// The bits from each element of a lane to its next, and those before its first.
    pitch: usize,
    start: usize,
    /// How many of a row's elements each lane holds.
    held: usize,
    /// Neighbours in a row are sixteen lanes apart.
    alternates: bool,
}

impl Spread {
    fn factors(operand: Operand, bits: usize, target: &Target) -> Self {
        let groups = if target.repeats_matrix_factors { 1 } else { groups(target) };
        Self { operand, bits, pitch: bits, start: 0, held: SIDE / groups, alternates: false }
    }

    fn sums(operand: Operand, bits: usize, upper: bool, target: &Target) -> Self {
        let alternates = target.repeats_matrix_factors;
        let (pitch, start) = if alternates { (32, 16 * usize::from(upper)) } else { (bits, 0) };
        Self { operand, bits, pitch, start, held: SIDE / groups(target), alternates }
    }

    /// The VGPR, the lane and the lowest bit of an element of a row.
    fn place(self, row: usize, element: usize) -> (Row, usize, usize) {
        let groups = SIDE / self.held;
        let (group, index) = match element / self.held {
            _ if self.alternates => (element % groups, element / groups),
            // The upper half of a wave64 takes half of what each lane of a wave32 would hold.
            part if groups == 4 => (part >> 1 | (part & 1) << 1, element % self.held),
            part => (part, element % self.held),
        };
        let bit = self.start + index * self.pitch;
        (Row::of(self.operand).plus(bit / 32), SIDE * group + row, bit % 32)
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    fn read(self, registers: &Registers, row: usize, element: usize) -> u32 {
        let (vgpr, lane, bit) = self.place(row, element);
        registers[vgpr][lane] >> bit & self.mask()
    }

    fn write(self, registers: &mut Registers, row: usize, element: usize, value: u32) {
        let (vgpr, lane, bit) = self.place(row, element);
        let dword = &mut registers[vgpr][lane];
        *dword = *dword & !(self.mask() << bit) | (value & self.mask()) << bit;
    }
}

fn groups(target: &Target) -> usize {
    target.wave_size as usize / SIDE
}

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Vop3p) -> Result<()> {
    let (target, strict) = (steps.target, steps.strict);
    let [half, bfloat, single] = [Width::HALF, Width::BFLOAT, Width::SINGLE].map(Element::Float);
    let (factors, sum) = match inst.opcode {
        Opcode::v_wmma_f32_16x16x16_f16 => ([half; 2], single),
        Opcode::v_wmma_f16_16x16x16_f16 => ([half; 2], half),
        Opcode::v_wmma_f32_16x16x16_bf16 => ([bfloat; 2], single),
        Opcode::v_wmma_bf16_16x16x16_bf16 => ([bfloat; 2], bfloat),
        Opcode::v_wmma_i32_16x16x16_iu8 => ([Element::Byte; 2], Element::Word),
        Opcode::v_wmma_f32_16x16x16_fp8_fp8 => ([Element::Fp8; 2], single),
        Opcode::v_wmma_f32_16x16x16_fp8_bf8 => ([Element::Fp8, Element::Bf8], single),
        Opcode::v_wmma_f32_16x16x16_bf8_fp8 => ([Element::Bf8, Element::Fp8], single),
        Opcode::v_wmma_f32_16x16x16_bf8_bf8 => ([Element::Bf8; 2], single),
        opcode => return Err(Fault::unsupported(opcode)),
    };
    let [a, b] = [0, 1].map(|slot| Spread::factors(inst.srcs[slot], factors[slot].bits(), target));
    if !a.operand.is_vgpr() || !b.operand.is_vgpr() {
        return Err(Fault::invalid("the factors of a matrix product are not in VGPRs"));
    }
    let [c, result] = [inst.srcs[2], inst.defs[0]]
        .map(|operand| Spread::sums(operand, sum.bits(), has_bit(fields.op_sel, 2), target));
    let has_signs = inst.opcode.has(OpcodeFlags::CHOOSES_SIGNS);
    steps.push(move |machine| {
        let registers = &mut *machine.registers;
        if strict {
            check_spread(registers, [a.operand, b.operand], target)?;
        }
        let [rows, columns] = [(0, a), (1, b)].map(|(slot, spread)| {
            each_element(|line, k| {
                let flags = if k % 2 == 0 || has_signs { fields.neg_lo } else { fields.neg_hi };
                factors[slot].value(spread.read(registers, line, k), has_bit(flags, slot))
            })
        });
        let sums = each_element(|column, row| {
            let mut addend = match c.operand.is_vgpr() {
                true => c.read(registers, column, row),
                false => constant(registers, c.operand, sum),
            };
            if has_bit(fields.neg_hi, 2) && !has_signs {
                addend &= c.mask() >> 1;
            }
            let addend = sum.value(addend, has_bit(fields.neg_lo, 2));
            let products: f64 = rows[row].iter().zip(columns[column]).map(|(a, b)| a * b).sum();
            match sum {
                Element::Float(width) => {
                    precision(width).round(precision(width).add(products, addend)) as u32
                }
                _ if fields.clamp => ((products + addend) as i32).cast_unsigned(),
                _ => (products + addend) as i64 as u32,
            }
        });
        for (column, sums) in sums.into_iter().enumerate() {
            (0..SIDE).for_each(|row| result.write(registers, column, row, sums[row]));
        }
        Ok(())
    });
    Ok(())
}

fn each_element<T>(value: impl Fn(usize, usize) -> T) -> [[T; SIDE]; SIDE] {
    std::array::from_fn(|line| std::array::from_fn(|place| value(line, place)))
}

/// Every element of a matrix that is an inline constant.
fn constant(registers: &Registers, operand: Operand, element: Element) -> u32 {
    let read = |ty| Scalar::halves(operand, ty)[0].read(registers);
    match element {
        Element::Float(Width::HALF) => read(OperandType::F16) & 0xffff,
        Element::Float(Width::BFLOAT) => read(OperandType::F32) >> 16,
        _ => read(OperandType::F32),
    }
}

fn check_spread(registers: &Registers, factors: [Operand; 2], target: &Target) -> Result<()> {
    let lanes = LANES.min(target.wave_size as usize);
    if registers.exec() != first_lanes(lanes) {
        return Err(Fault::rule("matrix", "some lanes are not active"));
    }
    let vgprs =
        |operand: Operand| &registers.rows[Row::of(operand).index()..][..operand.registers().len()];
    let mut vgprs = factors.into_iter().flat_map(vgprs);
    if target.repeats_matrix_factors && vgprs.any(|row| row[..lanes - SIDE] != row[SIDE..lanes]) {
        return Err(Fault::rule("matrix", "the copies of A or B differ"));
    }
    Ok(())
}
