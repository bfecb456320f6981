//! The address of an image instruction: its dwords, their sizes, and the registers that hold them.

use amdgpu::isa::{Opcode, OpcodeFlags};
use nir::{Op, Value, image_arg as arg};
use smallvec::SmallVec;

use super::float::float_constant;
use super::tuples::{Dwords, is_in_place};
use super::{Selector, Source};
use crate::ir::{Bank, Kind, Operand};

/// The arguments that come before the coordinates, in their order.
pub const LEADING: [(usize, OpcodeFlags); 5] = [
    (arg::OFFSET, OpcodeFlags::OFFSET),
    (arg::BIAS, OpcodeFlags::BIAS),
    (arg::REFERENCE, OpcodeFlags::COMPARE),
    (arg::DDX, OpcodeFlags::GRADIENTS),
    (arg::DDY, OpcodeFlags::GRADIENTS),
];

type HalfFloats = SmallVec<[Source; 4]>;

pub struct ImageAddress {
    /// All of it, as a tuple, unless there is a rest.
    pub first: Operand,
    /// The further dwords of a non-sequential address, which need no copies into a tuple. Those
    /// for which the chip has no slot are in one with the last.
    pub rest: Dwords,
    /// Its coordinates have 16 bits.
    pub a16: bool,
}

impl Selector<'_> {
    pub(super) fn image_address(&mut self, value: Value, opcode: Opcode) -> ImageAddress {
        let args = self.args(value);
        let coordinates = args[arg::COORDINATES];
        let last = if opcode.has(OpcodeFlags::LOD_CLAMP) {
            args[arg::MIN_LOD].present()
        } else {
            let is_multisampled = || self.shader[value].data.image().multisampled;
            args[arg::LOD].present().filter(|_| opcode.has(OpcodeFlags::LOD) || is_multisampled())
        };
        let mut dwords = Dwords::new();
        for (index, flag) in LEADING.into_iter().filter(|&(_, flag)| opcode.has(flag)) {
            let is_narrow = flag == OpcodeFlags::GRADIENTS && opcode.has(OpcodeFlags::G16);
            match is_narrow.then(|| self.as_halves(args[index], None)).flatten() {
                Some(halves) => self.push_halves(&halves, &mut dwords),
                None => self.push_dwords(args[index], &mut dwords),
            }
        }
        if self.op(coordinates) == Op::KeepForQuad {
            let first = self.around_kept_coordinates(&dwords, coordinates, last);
            return ImageAddress { first, rest: Dwords::new(), a16: false };
        }
        let halves = self
            .takes_half_coordinates(opcode)
            .then(|| self.as_halves(coordinates, last))
            .flatten();
        let (a16, has_nsa) = (halves.is_some(), self.program.target.has_nsa);
        match halves {
            Some(halves) => self.push_halves(&halves, &mut dwords),
            None if dwords.is_empty() && last.is_none() && !has_nsa => {
                return ImageAddress { first: self.vgprs(coordinates), rest: dwords, a16 };
            }
            None => [coordinates]
                .into_iter()
                .chain(last)
                .for_each(|part| self.push_dwords(part, &mut dwords)),
        }
        let (slots, is_partial) =
            (self.program.target.address_slots, self.program.target.has_partial_nsa);
        if (dwords.len() > slots && !is_partial) || is_in_place(&dwords, Bank::Vector) {
            return ImageAddress {
                first: self.tuple(&dwords, Bank::Vector),
                rest: Dwords::new(),
                a16,
            };
        }
        if dwords.len() > slots {
            dwords[slots - 1] = self.tuple(&dwords[slots - 1..], Bank::Vector);
            dwords.truncate(slots);
        }
        dwords.iter_mut().for_each(|dword| *dword = self.copy_to(*dword, Bank::Vector));
        ImageAddress { first: dwords.remove(0), rest: dwords, a16 }
    }

    /// Copies coordinates to the wave VGPRs, which no temporary shares.
    pub(super) fn keep_for_quad(&mut self, value: Value) -> Operand {
        let first = self.shader[value].data.index() as u8;
        let coordinates = self.dwords_of(self.args(value)[0]);
        self.write_wave_vgprs(first, &coordinates);
        Operand::wave_vgpr(first, coordinates.len() as u8)
    }

    /// Completes an address whose coordinates are in place. No neighbour reads the rest.
    fn around_kept_coordinates(
        &mut self,
        leading: &[Operand],
        coordinates: Value,
        last: Option<Value>,
    ) -> Operand {
        let kept = self.shader[coordinates].data.index() as u8;
        let (first, after) = (kept - leading.len() as u8, kept + self.ty(coordinates).count);
        let trailing = last.map_or_else(Dwords::new, |last| self.dwords_of(last));
        self.write_wave_vgprs(first, leading);
        self.write_wave_vgprs(after, &trailing);
        Operand::wave_vgpr(first, after - first + trailing.len() as u8)
    }

    fn write_wave_vgprs(&mut self, first: u8, dwords: &[Operand]) {
        for (index, &dword) in (first..).zip(dwords).filter(|it| it.1.kind() != Kind::Undefined) {
            self.write(Opcode::v_mov_b32, Operand::wave_vgpr(index, 1), &[dword]);
        }
    }

    pub(super) fn has_half_gradients(&self, value: Value) -> bool {
        let is_narrow = |index: usize| self.as_halves(self.args(value)[index], None).is_some();
        self.combine && self.program.target.has_g16 && is_narrow(arg::DDX) && is_narrow(arg::DDY)
    }

    /// A bias would have to be narrow too, and so on gfx9 would gradients.
    fn takes_half_coordinates(&self, opcode: Opcode) -> bool {
        let target = &self.program.target;
        self.combine
            && target.has_a16
            && opcode.has(OpcodeFlags::SAMPLER)
            && !opcode.has(OpcodeFlags::BIAS)
            && (target.has_g16 || !opcode.has(OpcodeFlags::GRADIENTS))
    }

    /// A vector's components and one value more, as the 16-bit floats that they were widened from.
    fn as_halves(&self, vector: Value, last: Option<Value>) -> Option<HalfFloats> {
        let narrow = |component: Value| match (self.float_value(component), self.args(component)) {
            (Some(number), _) => {
                let half = half::f16::from_f64(number);
                (half.to_f64() == number && (half.is_normal() || number == 0.0))
                    .then(|| float_constant(16, number))
            }
            (_, &[half]) if self.op(component) == Op::FResize && self.bits(half) == 16 => {
                Some(half.into())
            }
            _ => None,
        };
        let components = (self.op(vector) == Op::Vector).then(|| self.args(vector))?;
        components.iter().copied().chain(last).map(narrow).collect()
    }

    fn push_halves(&mut self, halves: &[Source], dwords: &mut Dwords) {
        dwords.extend(halves.chunks(2).map(|pair| match *pair {
            [low, high] => self.join(low, high, 2, Bank::Vector),
            _ => self.read_dword(pair[0]),
        }));
    }
}
