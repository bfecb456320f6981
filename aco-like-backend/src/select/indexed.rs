//! Registers chosen by a uniform index.

use amdgpu::isa::Opcode;
use nir::{Op, Value};

use super::Selector;
use crate::Error;
use crate::ir::{self, Bank, Class, Inst, Operand};

impl Selector<'_> {
    pub(super) fn indexed(&mut self, value: Value) -> Result<Operand, Error> {
        let args = self.args(value);
        if self.bits(args[0]) != 32 {
            return Err(self.unsupported(value, "of components that are not 32 bits"));
        }
        let tuple = self.vgprs(args[0]);
        // An index out of range would reach the registers of other values.
        let count = u32::from(tuple.dwords());
        let index = match self.fits(args[1], count.ilog2()) {
            true => self.sgprs(args[1]),
            false => self.salu(Opcode::s_min_u32, (args[1], count - 1)),
        };
        let result = if self.op(value) == Op::ExtractIndexed {
            self.program.emit(ir::Op::ExtractIndexed, Class::V1, &[tuple, index])
        } else {
            let component = self.vgprs(args[2]);
            let result = self.program.temp(Class::new(Bank::Vector, tuple.dwords()));
            let inst = Inst::new(ir::Op::InsertIndexed, &[result], &[tuple, index, component]);
            self.program.push(inst).tied = Some(0);
            result
        };
        self.set_m0();
        Ok(result)
    }
}
