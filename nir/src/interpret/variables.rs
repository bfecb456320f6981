//! Variables, which have a register for each cell.

use super::subgroup::Subgroup;
use super::{Datum, lanes};
use crate::{Op, Slot, Value};

impl Subgroup<'_> {
    /// The register of a variable's cell, if it has such a row.
    fn cell(&self, slot: Slot, row: u64) -> Option<usize> {
        let variable = &self.shader.variables[slot.variable as usize];
        let first = self.program.variable_homes[slot.variable as usize] + usize::from(slot.column);
        (row < variable.rows.into()).then(|| first + row as usize * usize::from(variable.columns))
    }

    /// Puts a column of a variable in doubt, in one row or in all.
    pub fn doubt_variable(&mut self, slot: Slot, row: Option<u64>, doubtful: u64) {
        let rows = u64::from(self.shader.variables[slot.variable as usize].rows);
        for row in row.map_or(0..rows, |row| row..row + 1) {
            if let Some(cell) = self.cell(slot, row) {
                self.registers[cell].put_in_doubt(doubtful);
            }
        }
    }

    pub fn access_variable(&mut self, value: Value) {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let (slot, homes) = (inst.data.slot(), &self.program.homes);
        let common = self.register(args[0], 0).common().filter(|row| row.is_exact());
        let fixed = common.and_then(|row| self.cell(slot, row.bits));
        let cell = |this: &Self, lane| {
            let row = this.datum(args[0], lane);
            this.cell(slot, row.bits).filter(|_| row.is_exact())
        };
        match (inst.op, fixed) {
            (Op::LoadVariable, Some(cell)) => self.assign(cell, homes[value.index()]),
            (Op::LoadVariable, None) => self.define(value, |this, lane| {
                cell(this, lane).map_or(Datum::UNDEFINED, |cell| this.registers[cell].get(lane))
            }),
            (_, Some(cell)) => self.merge(homes[args[1].index()], cell),
            (_, None) => {
                let mut stray = 0;
                for lane in lanes(self.active) {
                    match cell(self, lane) {
                        Some(cell) => {
                            self.registers[cell].lanes_mut()[lane] = self.datum(args[1], lane)
                        }
                        None => stray |= 1 << lane,
                    }
                }
                if stray != 0 && self.program.has_doubts {
                    for column in 0..self.shader.variables[slot.variable as usize].columns {
                        self.doubt_variable(Slot { column, ..slot }, None, stray);
                    }
                }
            }
        }
    }
}
