//! Lowers the variables whose rows are still chosen at run time.
//!
//! Two of the five strategies give variables again, with constant rows, which the next rebuild promotes.
//! Variables in scratch memory share it if they are never alive together.

use std::ops::Range;

use super::variable_lives::{Lives, Role};

use crate::{
    Access, Builder, Data, Divergence, Flags, Inst, Memory, Op, Rebuilder, Shader, Slot, Space,
    Type, Value, Values, Variable,
};

/// The most rows that are chosen between by selects, if the index is uniform and if it is not.
const MAX_UNIFORM_SELECTS: u32 = 4;
const MAX_SELECTS: u32 = 16;
/// The most dwords that a variable may keep in registers.
const MAX_SELECTED_DWORDS: u32 = 64;
const MAX_INDEXED_DWORDS: u32 = 32;
/// A larger table of constants is left in scratch memory, whose size is checked.
const MAX_TABLE_BYTES: u64 = 1 << 20;

/// A copy in scratch memory of more bytes than this is a loop, which moves as many in each trip.
const COPIED_BYTES: u32 = 64;
/// How many variables a new one is held against, to find it room among them.
const MAX_NEIGHBOURS: usize = 256;

#[derive(Clone, Copy)]
enum Strategy {
    /// A variable of the same shape, of which every row is read and selected between.
    Selects(u32),
    /// A variable with a vector for each column.
    Vectors(u32),
    /// At this offset in the constant data.
    Table(u32),
    Scratch(u32),
    /// It is a copy of a patch's or a primitive's inputs, which are read in its place.
    Inputs,
}

/// What the loads and stores of one variable are like.
#[derive(Clone, Default)]
struct Accesses {
    divergent_rows: bool,
    stores_computed_values: bool,
    /// The row, column and value of each store, as long as all are constants.
    constants: Vec<(u64, u8, u64)>,
    stores_other_than_inputs: bool,
    /// The input that each column copies, as long as each row has that of its own vertex.
    inputs: Vec<(u8, CopiedInput)>,
}

/// The data and the offset of a `load_input`.
type CopiedInput = (Data, u64);

impl Accesses {
    fn input_of(&self, column: u8) -> Option<CopiedInput> {
        self.inputs.iter().find(|it| it.0 == column).map(|it| it.1)
    }

    fn note_input(&mut self, column: u8, input: Option<CopiedInput>) {
        match (input, self.input_of(column)) {
            (Some(input), None) => self.inputs.push((column, input)),
            (input, earlier) => {
                self.stores_other_than_inputs |= input.is_none() || input != earlier
            }
        }
    }
}

/// What a stored value is, if that is an input of the vertex with the row's number.
fn copied_input(shader: &Shader, row: Value, stored: Value) -> Option<CopiedInput> {
    let (Op::LoadInput, &[vertex, offset]) = (shader[stored].op, shader.args(stored)) else {
        return None;
    };
    let is_own = shader.constant(row)? == shader.constant(vertex.present()?)?;
    is_own.then_some((shader[stored].data, shader.constant(offset)?))
}

pub fn run(shader: &mut Shader) -> Shader {
    let mut rebuilder = Rebuilder::new(shader);
    let old = rebuilder.old;
    let lives = old.variables.iter().any(|&it| !fits_registers(it)).then(|| Lives::analyze(old));
    let owner = |variable| lives.as_ref().map_or(variable, |it| it.owner(variable));
    let mut accesses = survey(old, owner);
    let mut strategies = vec![None; old.variables.len()];
    let mut scratch = Scratch { start: old.info.scratch_bytes, placed: Vec::new() };
    rebuilder.run(|r, access| {
        let Data::Slot(slot) = old[access].data else { return None };
        let (index, args) = (owner(slot.variable) as usize, r.args(access));
        let (variable, is_store) = (old.variables[index], args.len() > 1);
        if is_store && index != slot.variable as usize {
            return Some(Value::NONE);
        }
        let strategy = *strategies[index].get_or_insert_with(|| {
            choose_strategy(r, variable, &mut accesses[index]).unwrap_or_else(|| {
                let is_apart =
                    |other| lives.as_ref().is_some_and(|it| it.are_apart(index as u32, other));
                Strategy::Scratch(scratch.place(r, index as u32, bytes_of(variable), is_apart))
            })
        });
        if let (Some(lives), Strategy::Scratch(to), true) =
            (&lives, strategy, is_store && bytes_of(variable) > COPIED_BYTES)
            && let Role::Ends(source) | Role::Within(source) = lives.role(access, slot.variable)
            && let Some(Strategy::Scratch(from)) = strategies[owner(source) as usize]
        {
            if matches!(lives.role(access, slot.variable), Role::Ends(_)) {
                copy_scratch(r, [from, to], bytes_of(variable));
            }
            return Some(Value::NONE);
        }
        let access = LoadOrStore {
            variable,
            column: slot.column,
            row: args[0],
            stored: args.get(1).copied(),
        };
        Some(match strategy {
            Strategy::Selects(new) => access.by_selects(r, new),
            Strategy::Vectors(new) => access.in_vector(r, new),
            Strategy::Table(_) | Strategy::Inputs if access.stored.is_some() => Value::NONE,
            Strategy::Inputs => access.of_input(r, accesses[index].input_of(slot.column)),
            Strategy::Table(start) => access.in_memory(r, Space::Constant, start),
            Strategy::Scratch(start) => access.in_memory(r, Space::Scratch, start),
        })
    });
    rebuilder.finish()
}

/// The variables in scratch memory, each with its bytes.
struct Scratch {
    start: u32,
    placed: Vec<(u32, Range<u32>)>,
}

impl Scratch {
    /// The lowest place that no variable has while this one is alive.
    fn place(
        &mut self,
        b: &mut Builder,
        variable: u32,
        bytes: u32,
        is_apart: impl Fn(u32) -> bool,
    ) -> u32 {
        let used = &mut b.shader_mut().info.scratch_bytes;
        let aligned = |offset: u32| {
            offset.checked_next_multiple_of(size_of::<u64>() as u32).unwrap_or(u32::MAX)
        };
        let mut start = aligned(*used);
        if self.placed.len() < MAX_NEIGHBOURS {
            start = aligned(self.start);
            for (_, taken) in self.placed.iter().filter(|it| !is_apart(it.0)) {
                if taken.start < start.saturating_add(bytes) {
                    start = start.max(aligned(taken.end));
                }
            }
            let rank = self.placed.partition_point(|it| it.1.start < start);
            self.placed.insert(rank, (variable, start..start.saturating_add(bytes)));
        }
        *used = start.saturating_add(bytes).max(*used);
        start
    }
}

fn copy_scratch(b: &mut Builder, [from, to]: [u32; 2], bytes: u32) {
    let copy = |b: &mut Builder, offset: Value, bytes: u32| {
        let memory = |start| {
            Data::Memory(Memory {
                offset: start,
                ..Memory::new(Space::Scratch, Access::empty(), 4)
            })
        };
        let data = b.push(
            Inst::new(Op::Load, Type::vector(32, (bytes / 4) as u8), memory(from)),
            &[Value::NONE, offset],
        );
        b.push(Inst::new(Op::Store, Type::VOID, memory(to)), &[Value::NONE, offset, data]);
    };
    let counter = Variable { element: Type::B32, rows: 1, columns: 1 };
    let (zero, whole, variable) = (b.u32(0), bytes - bytes % COPIED_BYTES, b.variable(counter));
    let slot = LoadOrStore { variable: counter, column: 0, row: zero, stored: None };
    slot.store(b, variable, zero, zero);
    b.control(Op::Loop, Flags::KEEP_BRANCH, &[]);
    let offset = slot.load(b, variable, zero);
    let offset = b.op_imm(Op::UMin, offset, (whole - COPIED_BYTES).into());
    copy(b, offset, COPIED_BYTES);
    let next = b.op_imm(Op::IAdd, offset, COPIED_BYTES.into());
    slot.store(b, variable, zero, next);
    let is_done = b.op_imm(Op::IEq, next, whole.into());
    b.op(Op::If, &[is_done]);
    for bracket in [Op::Break, Op::Else, Op::EndIf, Op::Continue, Op::EndLoop] {
        b.op(bracket, &[]);
    }
    if whole < bytes {
        let rest = b.u32(whole);
        copy(b, rest, bytes - whole);
    }
}

/// The accesses of a variable that is only a name for another count as that one's.
fn survey(shader: &Shader, owner: impl Fn(u32) -> u32) -> Vec<Accesses> {
    let divergence = Divergence::analyze(shader);
    let mut by_variable = vec![Accesses::default(); shader.variables.len()];
    for &value in &shader.body {
        let Data::Slot(slot) = shader[value].data else { continue };
        let (accesses, args) =
            (&mut by_variable[owner(slot.variable) as usize], shader.args(value));
        accesses.divergent_rows |= divergence.is_divergent(args[0]);
        if let [row, stored] = *args
            && shader[stored].op != Op::Undef
            && owner(slot.variable) == slot.variable
        {
            accesses.note_input(slot.column, copied_input(shader, row, stored));
            match (shader.constant(row), shader.constant(stored)) {
                (Some(row), Some(bits)) => accesses.constants.push((row, slot.column, bits)),
                _ => accesses.stores_computed_values = true,
            }
        }
    }
    by_variable
}

/// Booleans take a dword in memory.
fn stored_type(variable: Variable) -> Type {
    if variable.element == Type::BOOL { Type::B32 } else { variable.element }
}

/// Whether a variable can stay in registers, however it is indexed.
pub fn fits_registers(Variable { element, rows, columns }: Variable) -> bool {
    rows <= MAX_SELECTS
        && rows * u32::from(columns) * element.bytes().div_ceil(4) <= MAX_SELECTED_DWORDS
}

/// In whole dwords.
fn bytes_of(variable: Variable) -> u32 {
    let cells = u64::from(variable.rows) * u64::from(variable.columns);
    let bytes = cells * u64::from(stored_type(variable).bytes());
    u32::try_from(bytes.next_multiple_of(4)).unwrap_or(u32::MAX)
}

/// `None` if only scratch memory will do.
fn choose_strategy(
    b: &mut Builder,
    variable: Variable,
    accesses: &mut Accesses,
) -> Option<Strategy> {
    let Variable { element, rows, columns } = variable;
    let size = stored_type(variable).bytes();
    let cells = u64::from(rows) * u64::from(columns);
    let (bytes, dwords) = (cells * u64::from(size), cells * u64::from(size.div_ceil(4)));

    // A variable starts undefined, so a cell that only ever gets one value may have it all along.
    accesses.constants.sort_unstable();
    accesses.constants.dedup();
    let is_table = !accesses.stores_computed_values
        && accesses.constants.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1));

    Some(if !accesses.inputs.is_empty() && !accesses.stores_other_than_inputs {
        Strategy::Inputs
    } else if rows <= MAX_UNIFORM_SELECTS && fits_registers(variable) {
        Strategy::Selects(b.variable(variable))
    } else if is_table && bytes <= MAX_TABLE_BYTES {
        let data = &mut b.shader_mut().constant_data;
        let start = data.len().next_multiple_of(16);
        data.resize(start + (bytes as usize).next_multiple_of(4), 0);
        for &(row, column, bits) in accesses.constants.iter().filter(|it| it.0 < rows.into()) {
            let at =
                start + (row as usize * usize::from(columns) + usize::from(column)) * size as usize;
            data[at..][..size as usize].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        }
        Strategy::Table(start as u32)
    } else if !accesses.divergent_rows
        // Lanes that return from different calls may meet with different rows.
        && !b.shader().info.stage.is_called()
        && element == Type::B32
        && dwords <= MAX_INDEXED_DWORDS.into()
    {
        Strategy::Vectors(b.variable(Variable {
            element: Type::vector(32, rows as u8),
            rows: 1,
            columns,
        }))
    } else if fits_registers(variable) {
        Strategy::Selects(b.variable(variable))
    } else {
        return None;
    })
}

struct LoadOrStore {
    variable: Variable,
    column: u8,
    row: Value,
    /// `None` for a load.
    stored: Option<Value>,
}

impl LoadOrStore {
    fn load(&self, b: &mut Builder, variable: u32, row: Value) -> Value {
        let ty = b.shader().variables[variable as usize].element;
        b.push(
            Inst::new(Op::LoadVariable, ty, Data::Slot(Slot { variable, column: self.column })),
            &[row],
        )
    }

    fn store(&self, b: &mut Builder, variable: u32, row: Value, value: Value) -> Value {
        let slot = Data::Slot(Slot { variable, column: self.column });
        b.push(Inst::new(Op::StoreVariable, Type::VOID, slot), &[row, value])
    }

    fn of_input(&self, b: &mut Builder, input: Option<CopiedInput>) -> Value {
        let ty = self.variable.element;
        let Some((data, offset)) = input else { return b.undef(ty) };
        let args = [self.row, b.u32(offset as u32)];
        b.push(Inst::new(Op::LoadInput, ty, data), &args)
    }

    fn by_selects(&self, b: &mut Builder, variable: u32) -> Value {
        let reachable = match b.shader().constant(self.row) {
            Some(row) => row as u32..=row as u32,
            None => 0..=b.bound(self.row).max.min(u64::from(self.variable.rows) - 1) as u32,
        };
        let rows: Values = reachable.map(|row| b.u32(row)).collect();
        let mut result = b.undef(self.variable.element);
        for row in rows {
            let (chosen, present) = (b.op(Op::IEq, &[self.row, row]), self.load(b, variable, row));
            result = match self.stored {
                Some(stored) => {
                    let value = b.select(chosen, stored, present);
                    self.store(b, variable, row, value)
                }
                None => b.select(chosen, present, result),
            };
        }
        result
    }

    fn in_vector(&self, b: &mut Builder, variable: u32) -> Value {
        let only_row = b.u32(0);
        let vector = self.load(b, variable, only_row);
        let Some(stored) = self.stored else {
            return b.typed(Op::ExtractIndexed, Type::B32, &[vector, self.row]);
        };
        let row = self.clamped_row(b);
        let changed = b.op(Op::InsertIndexed, &[vector, row, stored]);
        self.store(b, variable, only_row, changed)
    }

    fn clamped_row(&self, b: &mut Builder) -> Value {
        b.op_imm(Op::UMin, self.row, u64::from(self.variable.rows) - 1)
    }

    fn in_memory(&self, b: &mut Builder, space: Space, start: u32) -> Value {
        let ty = stored_type(self.variable);
        let row = self.clamped_row(b);
        let offset =
            b.op_imm(Op::IMul, row, u64::from(ty.bytes()) * u64::from(self.variable.columns));
        let access = if space == Space::Constant { Access::READ_ONLY } else { Access::empty() };
        let memory = Data::Memory(Memory {
            offset: start.saturating_add(ty.bytes() * u32::from(self.column)),
            ..Memory::new(space, access, ty.bytes() as u8)
        });
        if let Some(stored) = self.stored {
            let stored = b.resize(stored, ty);
            return b
                .push(Inst::new(Op::Store, Type::VOID, memory), &[Value::NONE, offset, stored]);
        }
        let loaded = b.push(Inst::new(Op::Load, ty, memory), &[Value::NONE, offset]);
        if ty == self.variable.element { loaded } else { b.op_imm(Op::INe, loaded, 0) }
    }
}
