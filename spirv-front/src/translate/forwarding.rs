//! Hands what is stored in a variable straight to the loads after it.
//!
//! A store to a known row waits until control flow, or an access to an unknown row, needs it in
//! place. A load takes the stored value if that is visible and no loop has begun since. So most
//! loads cost nothing, and a shader without branches comes out in SSA form.

use std::ops::Range;

use nir::{Data, Op, Slot, Type, Value, Variable};

use super::Translator;
use super::offset::Offset;
use super::scopes::Scope;

/// Larger variables are seldom indexed by constants alone.
const MAX_SCALARS: u32 = 64;

/// The last store to one scalar of a variable.
#[derive(Clone, Copy)]
struct Cell {
    value: Value,
    scope: Scope,
    innermost_loop: Option<Value>,
    is_waiting: bool,
}

const UNKNOWN: Cell =
    Cell { value: Value::NONE, scope: Scope::SHADER, innermost_loop: None, is_waiting: false };

pub struct Forwarding {
    /// By variable: its cells, row after row.
    tables: Vec<Table>,
    cells: Vec<Cell>,
    /// The stores that are not built yet, each with its row and its cell.
    waiting: Vec<(Slot, u32, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Table {
    first_cell: u32,
    rows: u8,
    columns: u8,
}

impl Forwarding {
    /// With room for the variables of a small shader.
    pub fn new() -> Self {
        Self {
            tables: Vec::with_capacity(32),
            cells: Vec::with_capacity(96),
            waiting: Vec::with_capacity(32),
        }
    }

    pub fn declare(&mut self, index: u32, Variable { rows, columns, .. }: Variable) {
        let scalars = rows.saturating_mul(columns.into());
        self.tables.resize(index as usize + 1, Table::default());
        if scalars <= MAX_SCALARS {
            let first_cell = self.cells.len() as u32;
            self.tables[index as usize] = Table { first_cell, rows: rows as u8, columns };
            self.cells.resize((first_cell + scalars) as usize, UNKNOWN);
        }
    }

    fn cell(&self, slot: Slot, row: Offset) -> Option<usize> {
        let Table { first_cell, rows, columns } = self.tables[slot.variable as usize];
        let row = row.known().filter(|&row| row < rows.into())?;
        Some((first_cell + row * u32::from(columns) + u32::from(slot.column)) as usize)
    }

    fn cells_of(&self, variable: u32) -> Range<usize> {
        let Table { first_cell, rows, columns } = self.tables[variable as usize];
        first_cell as usize..first_cell as usize + usize::from(rows * columns)
    }
}

impl Translator<'_> {
    pub(super) fn load_column(&mut self, slot: Slot, row: Offset, ty: Type) -> Value {
        match self.forwarding.cell(slot, row).map(|cell| self.forwarding.cells[cell]) {
            Some(Cell { value, scope, innermost_loop, .. }) => {
                let holds = self.scopes.is_open(scope) && innermost_loop == self.innermost_loop;
                if holds && value != Value::NONE {
                    return value;
                }
            }
            None => self.build_waiting_stores(),
        }
        self.code.with_data(Op::LoadVariable, ty, Data::Slot(slot), &[self.row(row)])
    }

    pub(super) fn store_column(&mut self, slot: Slot, row: Offset, value: Value) {
        let Some(cell) = self.forwarding.cell(slot, row) else {
            self.build_waiting_stores();
            let cells = self.forwarding.cells_of(slot.variable);
            self.forwarding.cells[cells].fill(UNKNOWN);
            return self.build_store(slot, row, value);
        };
        let (scope, innermost_loop) = (self.scopes.current(), self.innermost_loop);
        let stored = Cell { value, scope, innermost_loop, is_waiting: true };
        if !std::mem::replace(&mut self.forwarding.cells[cell], stored).is_waiting {
            self.forwarding.waiting.push((slot, row.constant, cell));
        }
    }

    pub(super) fn build_waiting_stores(&mut self) {
        for &(slot, row, cell) in &self.forwarding.waiting {
            self.forwarding.cells[cell].is_waiting = false;
            self.build_store(slot, Offset::constant(row), self.forwarding.cells[cell].value);
        }
        self.forwarding.waiting.clear();
    }

    fn build_store(&self, slot: Slot, row: Offset, value: Value) {
        let args = [self.row(row), value];
        self.code.with_data(Op::StoreVariable, Type::VOID, Data::Slot(slot), &args);
    }

    fn row(&self, row: Offset) -> Value {
        match row.known() {
            Some(0) => self.zero,
            _ => row.value(self.code, nir::Flags::NO_WRAP),
        }
    }
}
