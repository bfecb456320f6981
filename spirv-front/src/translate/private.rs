//! Function, private and output variables, as nir's tables of scalars.
//!
//! Each scalar or vector in the type, however deep in structures, is one nir variable. The arrays
//! and matrices around it give its rows, and its components are the columns.

use bumpalo::collections::Vec as BumpVec;
use nir::{Slot, Value, Variable};
use smallvec::SmallVec;

use super::Translator;
use super::offset::Offset;
use super::types::{Kind, Ty};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct PrivatePlace {
    /// That of the pointee's first leaf.
    pub variable: u32,
    pub row: Offset,
    /// The component of a vector, or absent for the whole leaf.
    pub component: Value,
    is_output: bool,
}

impl<'b> Translator<'b> {
    pub(super) fn private_storage(&mut self, ty: Ty<'b>, is_output: bool) -> Result<PrivatePlace> {
        self.charge(ty)?;
        let variable = self.code.shader().variables.len() as u32;
        self.add_variables(ty, 1);
        Ok(PrivatePlace { variable, row: Offset::ZERO, component: Value::NONE, is_output })
    }

    fn add_variables(&mut self, ty: Ty, rows: u32) {
        match (ty.leaf, ty.kind, ty.elements()) {
            (Some(leaf), ..) => {
                let variable = Variable { element: leaf.component(), rows, columns: leaf.count };
                self.forwarding.declare(self.code.builder().variable(variable), variable);
            }
            (_, Kind::Struct(members), _) => {
                members.iter().for_each(|member| self.add_variables(member.ty, rows))
            }
            (.., Some((element, length))) => self.add_variables(element, rows * length.max(1)),
            _ => {}
        }
    }

    fn read_column(&mut self, place: &PrivatePlace, column: u8, ty: nir::Type) -> Value {
        self.load_column(Slot { variable: place.variable, column }, place.row, ty)
    }

    fn write_column(&mut self, place: &PrivatePlace, column: u8, value: Value) {
        let slot = Slot { variable: place.variable, column };
        if place.is_output {
            let rows = self.code.shader().variables[place.variable as usize].rows;
            // All rows out of range count as one.
            self.outputs.note_store(slot, place.row.known().map(|row| row.min(rows)));
        }
        self.store_column(slot, place.row, value);
    }

    /// The columns that the place's component may be.
    fn columns(&self, place: &PrivatePlace) -> std::ops::Range<u8> {
        let count = self.code.shader().variables[place.variable as usize].columns;
        match self.code.known(place.component).filter(|&column| column < count.into()) {
            Some(column) => column as u8..column as u8 + 1,
            None => 0..count,
        }
    }

    pub(super) fn read_private(
        &mut self,
        place: &PrivatePlace,
        leaf: nir::Type,
        scalars: &mut BumpVec<Value>,
    ) {
        let ty = leaf.component();
        if place.component == Value::NONE {
            return (0..leaf.count)
                .for_each(|column| scalars.push(self.read_column(place, column, ty)));
        }
        let candidates: SmallVec<[Value; 4]> =
            self.columns(place).map(|column| self.read_column(place, column, ty)).collect();
        scalars.push(self.code.pick(place.component, &candidates));
    }

    pub(super) fn write_private(&mut self, place: &PrivatePlace, scalars: &[Value]) {
        if place.component == Value::NONE {
            return (0..)
                .zip(scalars)
                .for_each(|(column, &value)| self.write_column(place, column, value));
        }
        let columns = self.columns(place);
        for column in columns.clone() {
            let mut value = scalars[0];
            if columns.len() > 1 {
                let old = self.read_column(place, column, self.code.ty(value));
                value = self.code.int(place.component).eq(u64::from(column)).choose(value, old);
            }
            self.write_column(place, column, value);
        }
    }
}
