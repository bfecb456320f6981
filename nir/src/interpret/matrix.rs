//! Products of cooperative matrices.

use super::doubt::precision;
use super::subgroup::Subgroup;
use super::{Datum, Doubt, Trap};
use crate::fold::{decode_float, encode_float, sign_extend};
use crate::{Element, Spread, Value};

const SIDE: usize = Spread::SIDE as usize;

/// By line, and then by place in it.
type Lines = [[Datum; SIDE]; SIDE];

impl Subgroup<'_> {
    pub fn multiply_matrices(&mut self, value: Value) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let (product, lanes) = (inst.data.product(), self.shader.info.subgroup_size);
        let repeats = u32::from(self.shader[args[0]].ty.count) == Spread::SIDE;
        let [factors, sums] = [false, true].map(|is_sum| Spread::new(lanes, repeats, is_sum));
        let (a, b) = (self.gather(args[0], factors)?, self.gather(args[1], factors)?);
        let (c, pitch) = (self.gather(args[2], sums)?, u32::from(inst.ty.count) / sums.count);
        let is_whole = self.active.count_ones() == lanes && self.adrift == 0;

        self.define_vector(value, |this, lane, component| {
            let row = sums.place(lane as u32, component as u32 / pitch) as usize;
            let (factors, addend) = (a[row].iter().zip(&b[lane % SIDE]), c[lane % SIDE][row]);
            let is_sure = factors.clone().all(|(a, b)| a.is_exact() && b.is_exact());
            let terms = factors.map(|(a, b)| number(product.a, a.bits) * number(product.b, b.bits));
            let terms = terms.chain([number(product.sum, addend.bits)]);
            let (sum, size): (f64, f64) = (terms.clone().sum(), terms.map(f64::abs).sum());
            let (bits, precision) = match product.sum {
                Element::I32 if product.saturates => (u64::from(sum as i32 as u32), 0.0),
                Element::I32 => (u64::from(sum as i64 as u32), 0.0),
                Element::BF16 => (rounded_to_upper_half(encode_float(sum, 32)), f64::INFINITY),
                _ => (encode_float(sum, inst.ty.bits), precision(inst.ty.bits).0),
            };
            // The chip may round after each term.
            let doubt = Doubt::within(addend.doubt.spread() + precision * size * SIDE as f64);
            this.program.settled(Datum { bits, doubt }.only_if(is_sure && is_whole), inst.ty)
        });
        Ok(())
    }

    /// The copies of an element differ if the shader has loaded from addresses that are not uniform.
    fn gather(&self, matrix: Value, spread: Spread) -> Result<Lines, Trap> {
        let pitch = u32::from(self.shader[matrix].ty.count) / spread.count;
        let mut lines = [[None::<Datum>; SIDE]; SIDE];
        for lane in super::lanes(self.active) {
            for index in 0..spread.count {
                let held = self.component(matrix, (index * pitch) as usize, lane);
                let element = &mut lines[lane % SIDE][spread.place(lane as u32, index) as usize];
                if element.replace(held).is_some_and(|copy| copy.bits != held.bits) {
                    return Err(Trap::DivergentMatrix);
                }
            }
        }
        Ok(lines.map(|line| line.map(|it| it.unwrap_or(Datum::UNDEFINED))))
    }
}

fn number(element: Element, bits: u64) -> f64 {
    match element {
        Element::F16 | Element::F32 => decode_float(bits, element.bits()),
        Element::BF16 => decode_float(bits << 16, 32),
        Element::E5M2 => decode_float(bits << 8, 16),
        Element::E4M3 if bits & 0x7f == 0x7f => f64::NAN,
        Element::E4M3 => decode_float((bits & 0x80) << 8 | (bits & 0x7f) << 7, 16) * 256.0,
        Element::U8 => bits as f64,
        Element::S8 | Element::I32 => sign_extend(bits, element.bits()) as f64,
    }
}

fn rounded_to_upper_half(bits: u64) -> u64 {
    (bits + 0x7fff + (bits >> 16 & 1)) >> 16 & 0xffff
}
