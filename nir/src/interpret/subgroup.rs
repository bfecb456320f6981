//! A subgroup's state, and the instructions that each lane runs by itself.

use std::collections::BTreeMap;

use super::control::Frame;
use super::doubt::{Operation, precision};
use super::register::{MAX_LANES, Register};
use super::{Datum, Doubt, Fate, GARBAGE, Host, Invocation, Trap, coordinates, lanes};
use crate::analysis::Structure;
use crate::fold::{decode_float, encode_float};
use crate::{Data, Op, Properties, SamplePoint, Shader, Slot, SystemValue, Type, Value, Varying};

/// The roundings between a barycentric pair, an offset from it, and an input of about unit size.
const INTERPOLATION_STEPS: f64 = 8.0;

/// What the subgroups of a shader have in common.
pub(super) struct Program<'a> {
    pub shader: &'a Shader,
    pub structure: Structure,
    pub has_doubts: bool,
    /// For each value, its first register.
    homes: Vec<usize>,
    /// For each variable, the first of the registers that hold its cells, row by row.
    variable_homes: Vec<usize>,
    /// What each register holds at the start, in all lanes.
    registers: Vec<Datum>,
}

impl<'a> Program<'a> {
    pub fn new(shader: &'a Shader, has_doubts: bool) -> Self {
        let mut program = Self {
            shader,
            structure: Structure::analyze(shader),
            has_doubts,
            // What is absent or has no result shares the first register.
            homes: vec![0; shader.value_count()],
            variable_homes: Vec::new(),
            registers: vec![Datum::exact(0)],
        };
        for &value in shader.body.iter().flat_map(|value| shader.args(*value).iter().chain([value]))
        {
            let ty = shader[value].ty;
            if program.homes[value.index()] == 0 && ty.count != 0 {
                let start = shader.constant(value).map_or(Datum::UNDEFINED, Datum::exact);
                program.homes[value.index()] = program.reserve(start, ty, ty.count.into());
            }
        }
        for variable in &shader.variables {
            let cells = variable.rows as usize * usize::from(variable.columns);
            let home = program.reserve(Datum::UNDEFINED, variable.element, cells);
            program.variable_homes.push(home);
        }
        program
    }

    fn reserve(&mut self, start: Datum, ty: Type, count: usize) -> usize {
        self.registers.extend(std::iter::repeat_n(self.settled(start, ty), count));
        self.registers.len() - count
    }

    /// As a register of this type holds it.
    #[inline]
    pub fn settled(&self, Datum { bits, doubt }: Datum, ty: Type) -> Datum {
        Datum { bits: bits & ty.mask(), doubt: if self.has_doubts { doubt } else { Doubt::None } }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Inputs<'a> {
    /// `first` is the local index of lane 0.
    Compute {
        group: [u32; 3],
        groups: [u32; 3],
        first: u32,
    },
    Graphics(&'a [Invocation]),
}

pub(super) struct Subgroup<'a> {
    pub program: &'a Program<'a>,
    pub shader: &'a Shader,
    inputs: Inputs<'a>,
    registers: Vec<Register>,
    /// For each lane.
    pub scratch: Vec<Vec<u8>>,
    outputs: Vec<BTreeMap<Varying, Datum>>,
    pub position: usize,
    pub frames: Vec<Frame>,
    pub active: u64,
    /// The lanes that have not stopped for good.
    pub running: u64,
    pub helpers: u64,
    /// The lanes that have branched on a value in doubt, and for each the construct that it is in.
    pub adrift: u64,
    pub regions: [usize; MAX_LANES],
}

impl<'a> Subgroup<'a> {
    pub fn new(program: &'a Program, inputs: Inputs<'a>, count: u32) -> Self {
        let shader = program.shader;
        let running = u64::MAX >> (MAX_LANES as u32 - count);
        let helpers = match inputs {
            Inputs::Graphics(all) => mask_of(running, |lane| all[lane].helper),
            Inputs::Compute { .. } => 0,
        };
        Self {
            program,
            shader,
            inputs,
            registers: program.registers.iter().map(|&start| Register::new(start)).collect(),
            scratch: vec![vec![GARBAGE as u8; shader.info.scratch_bytes as usize]; count as usize],
            outputs: vec![BTreeMap::new(); count as usize],
            position: 0,
            frames: Vec::new(),
            active: running,
            running,
            helpers,
            adrift: 0,
            regions: [Structure::ROOT; MAX_LANES],
        }
    }

    pub fn into_fates(self) -> Vec<Fate> {
        let live = self.running & !self.helpers;
        let fate = |(lane, outputs)| match (self.adrift >> lane & 1, live >> lane & 1) {
            (1, _) => Fate::Unknown,
            (_, 1) => Fate::Wrote(outputs),
            _ => Fate::Dropped,
        };
        self.outputs.into_iter().enumerate().map(fate).collect()
    }

    #[inline]
    pub fn register(&self, value: Value, component: usize) -> &Register {
        &self.registers[self.program.homes[value.index()] + component]
    }

    #[inline]
    pub fn register_mut(&mut self, value: Value, component: usize) -> &mut Register {
        &mut self.registers[self.program.homes[value.index()] + component]
    }

    /// A scalar in one lane. An absent argument reads zero.
    #[inline]
    pub fn datum(&self, value: Value, lane: usize) -> Datum {
        self.register(value, 0).get(lane)
    }

    #[inline]
    pub fn get(&self, value: Value, lane: usize) -> u64 {
        self.datum(value, lane).bits
    }

    #[inline]
    pub fn set(&mut self, value: Value, component: usize, lane: usize, datum: Datum) {
        self.register_mut(value, component).lanes_mut()[lane] =
            self.program.settled(datum, self.shader[value].ty);
    }

    pub fn fill(&mut self, value: Value, component: usize, datum: Datum) {
        let datum = self.program.settled(datum, self.shader[value].ty);
        self.register_mut(value, component).fill(datum);
    }

    /// The active lanes in which a condition holds.
    pub fn holds(&self, condition: Value) -> u64 {
        self.lanes_where(condition, |datum| datum.bits != 0)
    }

    pub fn lanes_where(&self, value: Value, test: impl Fn(Datum) -> bool) -> u64 {
        let register = self.register(value, 0);
        match register.common() {
            Some(common) => self.active * u64::from(test(common)),
            None => mask_of(self.active, |lane| test(register.get(lane))),
        }
    }

    /// The active lanes that are no helpers.
    pub fn live(&self) -> u64 {
        self.active & !self.helpers
    }

    /// The local index of lane 0.
    pub fn first_invocation(&self) -> u32 {
        if let Inputs::Compute { first, .. } = self.inputs { first } else { 0 }
    }

    /// Defines a component of a value in each active lane.
    #[inline]
    pub fn define_component(
        &mut self,
        value: Value,
        component: usize,
        mut result: impl FnMut(&Self, usize) -> Datum,
    ) {
        let (home, ty) = (self.program.homes[value.index()] + component, self.shader[value].ty);
        for lane in lanes(self.active) {
            let datum = self.program.settled(result(self, lane), ty);
            self.registers[home].lanes_mut()[lane] = datum;
        }
    }

    fn define_vector(
        &mut self,
        value: Value,
        mut result: impl FnMut(&Self, usize, usize) -> Datum,
    ) {
        for component in 0..self.shader[value].ty.count.into() {
            self.define_component(value, component, |this, lane| result(this, lane, component));
        }
    }

    pub fn define(&mut self, value: Value, mut result: impl FnMut(&Self, usize) -> Datum) {
        self.define_vector(value, |this, lane, _| result(this, lane));
    }

    /// Gives a value's register the active lanes of another. No other lane can come to read it.
    fn assign(&mut self, from: usize, to: usize) {
        if let Ok([from, to]) = self.registers.get_disjoint_mut([from, to]) {
            to.assign(from, self.active);
        }
    }

    /// The same for a register that outlives a change of lanes.
    fn merge(&mut self, from: usize, to: usize) {
        if self.active == self.running {
            self.assign(from, to);
        } else if let Ok([from, to]) = self.registers.get_disjoint_mut([from, to]) {
            to.merge(from, self.active);
        }
    }

    /// Runs any instruction but control flow.
    pub fn execute(&mut self, value: Value, host: &mut dyn Host) -> Result<(), Trap> {
        let (shader, homes) = (self.shader, &self.program.homes);
        let (inst, args) = (&shader[value], shader.args(value));
        let is_index = |index: Datum, vector: Value| {
            index.is_exact() && index.bits < shader[vector].ty.count.into()
        };
        match inst.op {
            op if op.is(Properties::ALU) => self.compute(value),
            Op::Nop | Op::Barrier => {}
            Op::Vector => {
                for (component, arg) in args.iter().enumerate() {
                    self.assign(homes[arg.index()], homes[value.index()] + component);
                }
            }
            Op::Extract => self
                .assign(homes[args[0].index()] + inst.data.index() as usize, homes[value.index()]),
            Op::ExtractIndexed => self.define(value, |this, lane| {
                let index = this.datum(args[1], lane);
                let component = index.bits.min(u64::from(shader[args[0]].ty.count) - 1);
                this.register(args[0], component as usize)
                    .get(lane)
                    .only_if(is_index(index, args[0]))
            }),
            Op::InsertIndexed => self.define_vector(value, |this, lane, component| {
                let index = this.datum(args[1], lane);
                let kept = match index.bits == component as u64 {
                    true => this.datum(args[2], lane),
                    false => this.register(args[0], component).get(lane),
                };
                kept.only_if(is_index(index, args[0]))
            }),
            Op::LoadVariable | Op::StoreVariable => self.access_variable(value),
            Op::Descriptor | Op::BufferSize | Op::Load | Op::Store | Op::Atomic => {
                self.access_memory(value, host)?;
            }
            op if op.is(Properties::IMAGE) => self.access_image(value, host)?,
            Op::System | Op::Input | Op::Barycentric | Op::InterpolatedInput => {
                self.read_input(value)?
            }
            Op::Output => {
                for lane in lanes(self.active) {
                    let datum = self.datum(args[0], lane);
                    self.outputs[lane].insert(inst.data.varying(), datum);
                }
            }
            _ => self.cross_lane(value)?,
        }
        Ok(())
    }

    fn compute(&mut self, value: Value) {
        let (shader, program) = (self.shader, self.program);
        let (inst, args) = (&shader[value], shader.args(value));
        let operation = Operation { inst, source: shader[args[0]].ty, info: &shader.info };
        let [a, b, c] =
            [0, 1, 2].map(|slot| args.get(slot).map_or(0, |arg| program.homes[arg.index()]));
        let is_test_for_nan = matches!(inst.op, Op::FEq | Op::FNe) && a == b;
        let apply = |mut args: [Datum; 3]| {
            if !program.has_doubts {
                return Datum::exact(operation.bits([args[0].bits, args[1].bits, args[2].bits]));
            }
            if is_test_for_nan && args[0].doubt != Doubt::Total {
                (args[0].doubt, args[1].doubt) = (Doubt::None, Doubt::None);
            }
            operation.apply(args)
        };
        let home = program.homes[value.index()];
        let mut result =
            std::mem::replace(&mut self.registers[home], Register::new(Datum::UNDEFINED));
        let (a, b, c) = (&self.registers[a], &self.registers[b], &self.registers[c]);
        if let (Some(a), Some(b), Some(c)) = (a.common(), b.common(), c.common()) {
            result.fill(apply([a, b, c]));
        } else {
            let results = result.lanes_mut();
            for lane in lanes(self.active) {
                results[lane] = apply([a.get(lane), b.get(lane), c.get(lane)]);
            }
        }
        self.registers[home] = result;
    }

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

    fn access_variable(&mut self, value: Value) {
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

    fn read_input(&mut self, value: Value) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        match (inst.op, inst.data) {
            (
                _,
                Data::System(
                    system @ (SystemValue::WorkgroupId | SystemValue::NumWorkgroups),
                    axis,
                ),
            ) => self.fill(value, 0, Datum::exact(self.system(system, axis, 0).into())),
            (_, Data::System(system, component)) => self.define(value, |this, lane| {
                Datum::exact(this.system(system, component, lane).into())
            }),
            (Op::Input, Data::Varying(varying)) => {
                self.define(value, |this, lane| Datum::exact(this.input(varying, lane)))
            }
            // With one sample, a barycentric pair can stand for its offset from the pixel's centre.
            (_, Data::Barycentric(barycentric)) => self.define_vector(value, |this, lane, axis| {
                let is_moved = barycentric.at == SamplePoint::Offset;
                if is_moved { this.datum(args[axis], lane) } else { Datum::exact(0) }
            }),
            (_, Data::Varying(varying)) => self.define(value, |this, lane| {
                let offsets = [0, 1].map(|axis| this.register(args[0], axis).get(lane));
                if offsets == [Datum::exact(0); 2] {
                    return Datum::exact(this.input(varying, lane));
                }
                let bits = inst.ty.bits;
                let at = |lane| decode_float(this.input(varying, lane), bits);
                let (mut moved, mut spread, mut size) = (at(lane), 0.0, 1.0);
                for (axis, offset) in offsets.into_iter().enumerate() {
                    let slope = at(lane | 1 << axis) - at(lane & !(1 << axis));
                    moved += decode_float(offset.bits, 32) * slope;
                    spread += offset.doubt.spread() * slope.abs();
                    size += decode_float(offset.bits, 32).abs() + at(lane).abs();
                }
                let doubt = Doubt::within(spread + INTERPOLATION_STEPS * precision(bits).0 * size);
                Datum { bits: encode_float(moved, bits), doubt }
            }),
            (op, _) => return Err(Trap::Unsupported(op)),
        }
        Ok(())
    }

    pub fn input(&self, varying: Varying, lane: usize) -> u64 {
        let Inputs::Graphics(all) = self.inputs else { return 0 };
        all.get(lane)
            .and_then(|invocation| invocation.inputs.get(&varying))
            .map_or(0, |&bits| bits.into())
    }

    pub fn system(&self, system: SystemValue, component: u8, lane: usize) -> u32 {
        let (info, axis) = (&self.shader.info, usize::from(component));
        match (system, self.inputs) {
            (SystemValue::SubgroupInvocation, _) => lane as u32,
            (_, Inputs::Graphics(all)) => {
                all[lane].system.get(&(system, component)).copied().unwrap_or(0)
            }
            (_, Inputs::Compute { group, groups, first }) => match system {
                SystemValue::LocalInvocationIndex => first + lane as u32,
                SystemValue::LocalInvocationId => {
                    coordinates(first + lane as u32, info.workgroup_size)[axis]
                }
                SystemValue::WorkgroupId => group[axis],
                SystemValue::NumWorkgroups => groups[axis],
                SystemValue::SubgroupId => first / info.subgroup_size,
                _ => 0,
            },
        }
    }
}

/// The lanes of `among` that pass a test.
pub(super) fn mask_of(among: u64, test: impl Fn(usize) -> bool) -> u64 {
    lanes(among).filter(|&lane| test(lane)).fold(0, |mask, lane| mask | 1 << lane)
}
