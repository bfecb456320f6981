//! Building tuples of registers, and taking them apart.

use nir::{Op, Value};
use smallvec::SmallVec;

use super::copies::Key;
use super::{Selector, Source, ValueRegs};
use crate::ir::{self, Bank, Class, Kind, Operand};

pub type Dwords = SmallVec<[Operand; 8]>;

/// What each `Op::Vector` was made of, so that reading a part of one needs no tuple.
#[derive(Default)]
pub struct Tuples {
    /// By temporary: where its dwords start in `dwords`.
    starts: Vec<Option<u32>>,
    dwords: Vec<Operand>,
}

/// Whether single dwords are consecutive parts of one temporary, and so a tuple already.
pub fn is_in_place(dwords: &[Operand], bank: Bank) -> bool {
    let first = dwords[0];
    first.temp().is_some()
        && first.bank() == bank
        && u32::from(first.offset())
            .is_multiple_of(Class::new(bank, dwords.len() as u8).alignment())
        && (first.offset()..).zip(dwords).all(|(at, d)| d.has_kind_of(first) && d.offset() == at)
}

impl Selector<'_> {
    /// One dword of an operand, which may turn out to be a constant or in the other bank.
    pub(super) fn dword(&self, operand: Operand, index: u8) -> Operand {
        if operand.kind() == Kind::Undefined {
            return Operand::undefined(Class::S1);
        }
        match operand.temp().and_then(|temp| *self.tuples.starts.get(temp.index())?) {
            Some(start) => {
                self.tuples.dwords[start as usize + usize::from(operand.offset() + index)]
            }
            None => operand.part(index, 1),
        }
    }

    pub(super) fn split(&self, operand: Operand) -> Dwords {
        (0..operand.dwords()).map(|index| self.dword(operand, index)).collect()
    }

    /// Single dwords, as consecutive registers of a bank.
    pub(super) fn tuple(&mut self, dwords: &[Operand], bank: Bank) -> Operand {
        let (first, class) = (dwords[0], Class::new(bank, dwords.len() as u8));
        if dwords.len() == 1 {
            return self.copy_to(first, bank);
        }
        if is_in_place(dwords, bank) {
            return first.with_dwords(class.dwords);
        }
        let mut key = [Operand::NONE; 4];
        if dwords.len() > key.len() {
            return self.new_tuple(dwords, bank);
        }
        key.iter_mut().zip(dwords).for_each(|(part, dword)| *part = *dword);
        self.reuse_or(Key::Tuple(key, bank), |this| this.new_tuple(dwords, bank))
    }

    fn new_tuple(&mut self, dwords: &[Operand], bank: Bank) -> Operand {
        let class = Class::new(bank, dwords.len() as u8);
        let mut sources = Dwords::from_slice(dwords);
        if bank == Bank::Scalar {
            for source in sources.iter_mut().filter(|source| source.is_vgpr()) {
                *source = self.copy_to(*source, Bank::Scalar);
            }
        }
        let tuple = self.program.emit(ir::Op::Vector, class, &sources);
        self.tuples.starts.resize(self.program.temp_count() - 1, None);
        self.tuples.starts.push(Some(self.tuples.dwords.len() as u32));
        self.tuples.dwords.extend_from_slice(&sources);
        tuple
    }

    /// Appends the dwords of any value but a boolean, without building it if it is a pending
    /// vector.
    pub(super) fn push_dwords(&mut self, value: Value, dwords: &mut Dwords) {
        if let Some(bits) = self.shader.constant(value).filter(|_| self.bits(value) == 64) {
            return dwords.extend([bits as u32, (bits >> 32) as u32].map(Operand::constant));
        }
        let Some(components) = self.pending(value, Op::Vector) else {
            let operand = self.operand(value);
            return dwords.extend((0..operand.dwords()).map(|index| self.dword(operand, index)));
        };
        let bank = self.bank(value);
        match self.bits(value) {
            32.. => components.iter().for_each(|&component| self.push_dwords(component, dwords)),
            16 => dwords.extend(components.chunks(2).map(|pair| self.join_values(pair, bank))),
            _ => dwords.extend(components.chunks(4).map(|bytes| {
                let low = self.join_values(&bytes[..bytes.len().min(2)], bank);
                match bytes.get(2..) {
                    None | Some([]) => low,
                    Some(upper) => {
                        let high = self.join_values(upper, bank);
                        self.join(low.into(), high.into(), 2, bank)
                    }
                }
            })),
        }
    }

    pub(super) fn dwords_of(&mut self, value: Value) -> Dwords {
        let mut dwords = Dwords::new();
        self.push_dwords(value, &mut dwords);
        dwords
    }

    /// The low and high dwords of a 64-bit value.
    pub(super) fn halves(&mut self, value: Value) -> [Source; 2] {
        let dwords = self.dwords_of(value);
        [dwords[0].into(), dwords[1].into()]
    }

    pub(super) fn vector(&mut self, value: Value, bank: Bank) -> Operand {
        match &self.dwords_of(value)[..] {
            [only] => *only,
            dwords => self.tuple(dwords, bank),
        }
    }

    pub(super) fn extract(&mut self, value: Value) -> ValueRegs {
        let (vector, index) = (self.args(value)[0], self.shader[value].data.index());
        if self.op(vector) == Op::Vector {
            return self.value_regs(self.args(vector)[index as usize]);
        }
        let bytes = if self.returns_halves(vector) { 2 } else { self.ty(value).bytes() };
        let whole = self.operand(vector);
        let (dword, byte) = ((index * bytes / 4) as u8, (index * bytes % 4) as u8);
        if bytes == 8 {
            let halves = [self.dword(whole, dword), self.dword(whole, dword + 1)];
            return self.tuple(&halves, whole.bank()).into();
        }
        ValueRegs { byte, ..self.dword(whole, dword).into() }
    }
}
