//! When each indexed variable is alive, and where one is copied whole to another.
//!
//! A large array that is passed by value is such a copy. If neither changes while the copy is read,
//! the copy is only another name for its source.

use std::ops::RangeInclusive;

use crate::analysis::Structure;
use crate::{Data, Op, Properties, Shader, Slot, Value};

/// Loads of every cell of one variable, each stored to the same cell of another.
#[derive(Clone, Copy)]
pub(super) struct WholeCopy {
    pub source: u32,
    /// These two are positions.
    first_load: usize,
    last_store: usize,
    cells: u64,
}

#[derive(Clone, Default)]
struct Life {
    /// Its first and its last access.
    span: Option<(usize, usize)>,
    stores: Vec<usize>,
    copies: Vec<WholeCopy>,
    /// The copy to it that is under way.
    copying: Option<WholeCopy>,
}

/// What a store is to a whole copy.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Alone,
    /// These two name the source.
    Within(u32),
    Ends(u32),
}

pub(super) struct Lives {
    lives: Vec<Life>,
    positions: Vec<u32>,
    /// By variable: the one whose storage it has, and for one with its own, when that is in use.
    owners: Vec<u32>,
    spans: Vec<RangeInclusive<usize>>,
}

impl Lives {
    pub fn analyze(shader: &Shader) -> Self {
        let count = shader.variables.len();
        let mut this = Self {
            lives: vec![Life::default(); count],
            positions: vec![0; shader.value_count()],
            owners: (0..count as u32).collect(),
            spans: Vec::new(),
        };
        let mut straight_from = 0;
        for (position, &value) in shader.body.iter().enumerate() {
            this.positions[value.index()] = position as u32;
            match shader[value].data {
                Data::Slot(slot) => this.note_access(shader, value, slot, straight_from),
                _ if shader[value].op.is(Properties::CONTROL) => straight_from = position,
                _ => {}
            }
        }
        let structure = Structure::analyze(shader);
        this.find_owners(shader, &structure);
        this
    }

    fn note_access(&mut self, shader: &Shader, access: Value, slot: Slot, straight_from: usize) {
        let position = self.positions[access.index()] as usize;
        let copy = self.continued_copy(shader, access, slot, straight_from);
        let (life, variable) =
            (&mut self.lives[slot.variable as usize], shader.variables[slot.variable as usize]);
        life.span = Some((life.span.map_or(position, |it| it.0), position));
        life.stores.extend((shader[access].op == Op::StoreVariable).then_some(position));
        life.copying = copy;
        let cells = u64::from(variable.rows) * u64::from(variable.columns);
        if let Some(whole) = life.copying.take_if(|it| it.cells == cells) {
            life.copies.push(whole);
            // The source may be read as late as this.
            let span = &mut self.lives[whole.source as usize].span;
            *span = span.map(|(first, _)| (first, position));
        }
    }

    /// The copy that a store starts, or is the next cell of.
    fn continued_copy(
        &self,
        shader: &Shader,
        store: Value,
        slot: Slot,
        straight_from: usize,
    ) -> Option<WholeCopy> {
        let &[row, load] = shader.args(store) else { return None };
        let (Op::LoadVariable, Data::Slot(from)) = (shader[load].op, shader[load].data) else {
            return None;
        };
        let [variable, source] = [slot, from].map(|it| shader.variables[it.variable as usize]);
        let (row, loaded) = (shader.constant(row)?, self.positions[load.index()] as usize);
        let cell = row.checked_mul(variable.columns.into())? + u64::from(slot.column);
        let so_far = self.lives[slot.variable as usize].copying;
        let so_far = so_far.filter(|it| (it.source, it.cells) == (from.variable, cell));
        let first_load = so_far.map_or(loaded, |it| it.first_load.min(loaded));
        let is_current =
            self.lives[from.variable as usize].stores.last().is_none_or(|&it| it < first_load);
        let is_same_cell = (variable, slot.column, Some(row))
            == (source, from.column, shader.constant(shader.args(load)[0]));
        (is_same_cell
            && is_current
            && straight_from <= first_load
            && from.variable != slot.variable
            && (cell == 0 || so_far.is_some()))
        .then(|| WholeCopy {
            source: from.variable,
            first_load,
            last_store: self.positions[store.index()] as usize,
            cells: cell + 1,
        })
    }

    fn find_owners(&mut self, shader: &Shader, structure: &Structure) {
        let mut copied =
            Vec::from_iter((0..self.lives.len()).filter(|&it| self.lives[it].copies.len() == 1));
        // A copy of a copy comes later.
        copied.sort_by_key(|&it| self.lives[it].copies[0].last_store);
        let mut spans = Vec::from_iter(self.lives.iter().map(|it| it.span.unwrap_or_default()));
        for variable in copied {
            let (life, copy) = (&self.lives[variable], self.lives[variable].copies[0]);
            let owner = self.owners[copy.source as usize];
            let (first, last) = spans[variable];
            let store = shader.body[copy.last_store];
            let scope = &structure[structure.owner(store)];
            let dominates = life.stores[0] == first && last < scope.scope_end(copy.last_store);
            let last = past_loops(shader, structure, last, copy.first_load).1;
            let stores = &self.lives[owner as usize].stores;
            let next_store = stores.get(stores.partition_point(|&it| it < copy.first_load));
            if dominates
                && life.stores.len() as u64 == copy.cells
                && next_store.is_none_or(|&it| it > last)
            {
                self.owners[variable] = owner;
                spans[owner as usize].1 = spans[owner as usize].1.max(last);
            }
        }
        // What one trip of a loop leaves, the next may read.
        let widen = |position| past_loops(shader, structure, position, 0);
        self.spans =
            spans.into_iter().map(|(first, last)| widen(first).0..=widen(last).1).collect();
    }

    /// The variable itself, unless it is only a name for another.
    pub fn owner(&self, variable: u32) -> u32 {
        self.owners[variable as usize]
    }

    pub fn are_apart(&self, a: u32, b: u32) -> bool {
        let [a, b] = [a, b].map(|it| &self.spans[it as usize]);
        a.end() < b.start() || b.end() < a.start()
    }

    pub fn role(&self, store: Value, variable: u32) -> Role {
        let (life, position) =
            (&self.lives[variable as usize], self.positions[store.index()] as usize);
        let Some(copy) =
            life.copies.get(life.copies.partition_point(|it| it.last_store < position))
        else {
            return Role::Alone;
        };
        let rank = |position: usize| life.stores.partition_point(|&it| it < position) as u64;
        match rank(copy.last_store) - rank(position) {
            0 => Role::Ends(copy.source),
            later if later < copy.cells => Role::Within(copy.source),
            _ => Role::Alone,
        }
    }
}

/// The start and the end of the outermost loop around a position that starts at `from` or later.
fn past_loops(
    shader: &Shader,
    structure: &Structure,
    position: usize,
    from: usize,
) -> (usize, usize) {
    let Some(&value) = shader.body.get(position) else { return (position, position) };
    let (mut span, mut around) =
        ((position, position), structure[structure.owner(value)].nearest_loop);
    while around != Structure::ROOT && structure[around].start >= from {
        span = (structure[around].start, structure[around].end);
        around = structure[structure[around].parent].nearest_loop;
    }
    span
}
