//! Which variables become SSA values, and where they need phis.
//!
//! A variable whose rows are all constant is split into cells, each a slot of the rebuild. To keep
//! phis few, each cell gets one interval of the body outside which it is dead: from the earliest
//! store that dominates a load, to the last load or the end of a loop that carries the value to it.

use rustc_hash::FxHashMap;

use super::Rebuilder;
use crate::analysis::{Liveness, Structure};
use crate::{Data, MAX_INSTRUCTIONS, Op, Shader, Slot, Type, Value, Variable};

#[derive(Clone, Copy)]
struct Cell {
    ty: Type,
    from: usize,
    until: usize,
    /// A store that dominates what follows it, up to `anchor_end`.
    anchor: usize,
    anchor_end: usize,
    /// The last store that was entered into the loops around it.
    entered: usize,
}

#[derive(Default)]
pub(super) struct Promotion {
    first_slot: u32,
    cells: Vec<Cell>,
    /// By old value: the slot that a load or store of a promoted variable names, or else 0.
    slots: Vec<u32>,
    /// By old variable: its index in the new shader, if it stays.
    kept: Vec<Option<u32>>,
    /// Loops, and the slots that are stored within them and live at their start or end. Sorted.
    stored: Vec<(usize, u32)>,
}

/// The live loads and stores of variables, each with its position.
type Accesses = Vec<(usize, Value, Slot)>;

impl Promotion {
    /// Adds the variables that cannot be promoted to `remaining`.
    pub fn plan(
        old: &Shader,
        structure: &Structure,
        liveness: &Liveness,
        remaining: &mut Vec<Variable>,
    ) -> Self {
        if old.variables.is_empty() {
            return Self::default();
        }
        let mut accesses = Accesses::with_capacity(old.body.len());
        let mut indexed = vec![false; old.variables.len()];
        let mut loaded = indexed.clone();
        for (position, &value) in old.body.iter().enumerate() {
            if let Data::Slot(slot) = old[value].data
                && liveness.is_live(value)
            {
                accesses.push((position, value, slot));
                let variable = slot.variable as usize;
                indexed[variable] |=
                    old.variables[variable].rows > 1 && old.constant(old.args(value)[0]).is_none();
                loaded[variable] |= old[value].op == Op::LoadVariable;
            }
        }
        let keep = |(index, &variable): (usize, &Variable)| {
            (indexed[index] && loaded[index]).then(|| {
                remaining.push(variable);
                remaining.len() as u32 - 1
            })
        };
        let mut promotion = Self {
            first_slot: old.value_count() as u32,
            slots: vec![0; old.value_count()],
            kept: old.variables.iter().enumerate().map(keep).collect(),
            ..Self::default()
        };
        accesses.retain(|(_, _, slot)| promotion.kept[slot.variable as usize].is_none());
        promotion.number_cells(old, &accesses);
        promotion.find_intervals(old, structure, &accesses);
        promotion.find_loop_stores(old, structure, &accesses);
        promotion
    }

    fn number_cells(&mut self, old: &Shader, accesses: &Accesses) {
        // Row 0, which most variables never leave, is found without hashing.
        let mut first_rows = vec![0; old.variables.len()];
        let mut other_rows = FxHashMap::default();
        for &(_, value, slot) in accesses {
            let variable = old.variables[slot.variable as usize];
            let row = match old.constant(old.args(value)[0]) {
                None | Some(0) => &mut first_rows[slot.variable as usize],
                Some(row) => other_rows.entry((slot.variable, row)).or_insert(0),
            };
            if *row == 0 {
                *row = self.first_slot + self.cells.len() as u32;
                let ty = variable.element;
                let cell =
                    Cell { ty, from: usize::MAX, until: 0, anchor: 0, anchor_end: 0, entered: 0 };
                self.cells.extend(std::iter::repeat_n(cell, variable.columns.into()));
            }
            self.slots[value.index()] = *row + u32::from(slot.column);
        }
    }

    fn find_intervals(&mut self, old: &Shader, structure: &Structure, accesses: &Accesses) {
        let mut upcoming =
            structure.constructs.iter().filter(|it| !it.continues.is_empty()).peekable();
        // The starts and ends of the repeating loops around the access, outermost first.
        let mut loops: Vec<(usize, usize)> = Vec::new();
        for &(position, value, _) in accesses {
            while loops.pop_if(|(_, end)| *end < position).is_some() {}
            while let Some(next) = upcoming.next_if(|next| next.start < position) {
                loops.extend((position < next.end).then_some((next.start, next.end)));
            }
            let cell = &mut self.cells[(self.slots[value.index()] - self.first_slot) as usize];
            let anchored = position < cell.anchor_end;
            if old[value].op == Op::StoreVariable {
                let scope_end = structure[structure.owner(value)].scope_end(position);
                if !anchored || scope_end == cell.anchor_end {
                    (cell.anchor, cell.anchor_end) = (position, scope_end);
                }
            } else {
                let since = if anchored { cell.anchor } else { 0 };
                let carrier = loops.get(loops.partition_point(|&(start, _)| start < since));
                cell.from = cell.from.min(since);
                cell.until = cell.until.max(carrier.map_or(position, |&(_, end)| end));
            }
        }
    }

    fn find_loop_stores(&mut self, old: &Shader, structure: &Structure, accesses: &Accesses) {
        for &(position, value, _) in accesses.iter().filter(|it| old[it.1].op == Op::StoreVariable)
        {
            let slot = self.slots[value.index()];
            let cell = &mut self.cells[(slot - self.first_slot) as usize];
            let mut around = structure[structure.owner(value)].nearest_loop;
            while around != Structure::ROOT && self.stored.len() < MAX_INSTRUCTIONS {
                let construct = &structure[around];
                let is_local = construct.start < cell.from && cell.until < construct.end;
                if is_local || cell.until == 0 || construct.start < cell.entered {
                    break;
                }
                self.stored.push((around, slot));
                around = structure[construct.parent].nearest_loop;
            }
            cell.entered = position;
        }
        self.stored.sort_unstable();
    }

    /// How many cells the loops store, summed over the loops. The count stops at [`MAX_INSTRUCTIONS`].
    pub fn loop_stores(&self) -> usize {
        self.stored.len()
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The slot that an access of a promoted variable names.
    #[inline]
    pub fn slot_of(&self, access: Value) -> Option<u32> {
        self.slots.get(access.index()).copied().filter(|&slot| slot != 0)
    }

    fn cell_of(&self, slot: u32) -> &Cell {
        &self.cells[(slot - self.first_slot) as usize]
    }

    pub fn slot_type(&self, old: &Shader, slot: u32) -> Type {
        if (slot as usize) < old.value_count() {
            old[Value(slot)].ty
        } else {
            self.cell_of(slot).ty
        }
    }

    pub fn renumbered(&self, slot: Slot) -> Slot {
        Slot { variable: self.kept[slot.variable as usize].expect("the variable stays"), ..slot }
    }

    /// The slots that a loop stores and that are live at `position`, each with where it dies.
    pub fn carried(&self, index: usize, position: usize) -> impl Iterator<Item = (u32, usize)> {
        let first = self.stored.partition_point(|&(construct, _)| construct < index);
        let stored = self.stored[first..].iter().take_while(move |it| it.0 == index);
        stored.filter_map(move |&(_, slot)| {
            let cell = self.cell_of(slot);
            (cell.from..cell.until).contains(&position).then_some((slot, cell.until))
        })
    }
}

impl Rebuilder<'_> {
    /// Performs a load or store on its slot, if its variable is promoted.
    #[inline]
    pub(super) fn promote(&mut self, access: Value) -> bool {
        let Some(slot) = self.promotion.slot_of(access) else { return false };
        if self.old[access].op == Op::StoreVariable {
            let value = self.arg(access, 1);
            self.slots.assign(slot, value, self.promotion.cell_of(slot).until);
        } else {
            self.slots.define(access, self.slots.get(slot));
        }
        true
    }
}
