//! A subgroup's state, and the instructions that each lane runs by itself.

use smallvec::SmallVec;

use super::control::Frame;
use super::{GARBAGE, Invocation, Outputs, Resources, Trap, coordinates, lanes};
use crate::analysis::Structure;
use crate::fold::{self, decode_float, encode_float};
use crate::{Data, Op, Properties, SamplePoint, Shader, SystemValue, Value, Varying};

pub(super) const MAX_LANES: usize = 64;

/// One component of a value, in every lane.
pub(super) type Register = [u64; MAX_LANES];

/// What the subgroups of a shader have in common.
pub(super) struct Program<'a> {
    pub shader: &'a Shader,
    pub structure: Structure,
    /// For each value, its first register.
    homes: Vec<usize>,
    /// The registers at the start, with the constants in them.
    registers: Vec<Register>,
}

impl<'a> Program<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        // What is absent or has no result shares the first register.
        let mut registers = vec![[0; MAX_LANES]];
        let mut homes = vec![0; shader.value_count()];
        for &value in shader.body.iter().flat_map(|value| shader.args(*value).iter().chain([value]))
        {
            let ty = shader[value].ty;
            if homes[value.index()] == 0 && ty.count != 0 {
                homes[value.index()] = registers.len();
                let bits = shader.constant(value).unwrap_or(GARBAGE & ty.mask());
                registers.extend(std::iter::repeat_n([bits; MAX_LANES], ty.count.into()));
            }
        }
        Self { shader, structure: Structure::analyze(shader), homes, registers }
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
    /// The cells of each variable, row by row.
    variables: Vec<Vec<Register>>,
    /// For each lane.
    pub scratch: Vec<Vec<u8>>,
    outputs: Vec<Outputs>,
    pub position: usize,
    pub frames: Vec<Frame>,
    pub steps: u64,
    pub active: u64,
    /// The lanes that have not stopped for good.
    pub running: u64,
    pub helpers: u64,
}

impl<'a> Subgroup<'a> {
    pub fn new(program: &'a Program, inputs: Inputs<'a>, count: u32) -> Self {
        let shader = program.shader;
        let running = u64::MAX >> (MAX_LANES as u32 - count);
        let helpers = match inputs {
            Inputs::Graphics(all) => mask_of(running, |lane| all[lane].helper),
            Inputs::Compute { .. } => 0,
        };
        let cells = |variable: &crate::Variable| {
            let count = variable.rows as usize * usize::from(variable.columns);
            vec![[GARBAGE & variable.element.mask(); MAX_LANES]; count]
        };
        Self {
            program,
            shader,
            inputs,
            registers: program.registers.clone(),
            variables: shader.variables.iter().map(cells).collect(),
            scratch: vec![vec![GARBAGE as u8; shader.info.scratch_bytes as usize]; count as usize],
            outputs: vec![Outputs::new(); count as usize],
            position: 0,
            frames: Vec::new(),
            steps: 0,
            active: running,
            running,
            helpers,
        }
    }

    pub fn into_outputs(self) -> impl Iterator<Item = Option<Outputs>> {
        let live = self.running & !self.helpers;
        (0..)
            .zip(self.outputs)
            .map(move |(lane, outputs)| (live >> lane & 1 != 0).then_some(outputs))
    }

    pub fn register(&self, value: Value, component: usize) -> &Register {
        &self.registers[self.program.homes[value.index()] + component]
    }

    pub fn register_mut(&mut self, value: Value, component: usize) -> &mut Register {
        &mut self.registers[self.program.homes[value.index()] + component]
    }

    /// A scalar in one lane. An absent argument reads zero.
    pub fn get(&self, value: Value, lane: usize) -> u64 {
        self.register(value, 0)[lane]
    }

    /// The active lanes in which a condition holds.
    pub fn holds(&self, condition: Value) -> u64 {
        mask_of(self.active, |lane| self.get(condition, lane) != 0)
    }

    /// The active lanes that are no helpers.
    pub fn live(&self) -> u64 {
        self.active & !self.helpers
    }

    /// Defines each component of a value in each active lane.
    pub fn define_vector(
        &mut self,
        value: Value,
        mut result: impl FnMut(&Self, usize, usize) -> u64,
    ) {
        let ty = self.shader[value].ty;
        for component in 0..ty.count.into() {
            for lane in lanes(self.active) {
                self.register_mut(value, component)[lane] =
                    result(self, lane, component) & ty.mask();
            }
        }
    }

    pub fn define(&mut self, value: Value, mut result: impl FnMut(&Self, usize) -> u64) {
        self.define_vector(value, |this, lane, _| result(this, lane));
    }

    /// Runs any instruction but control flow.
    pub fn execute(
        &mut self,
        value: Value,
        resources: &mut Resources,
        shared: &mut [u8],
    ) -> Result<(), Trap> {
        let shader = self.shader;
        let (inst, args) = (&shader[value], shader.args(value));
        let last_component = |vector: Value| u64::from(shader[vector].ty.count) - 1;
        match inst.op {
            op if op.is(Properties::ALU) => self.define(value, |this, lane| {
                let bits: SmallVec<[u64; 3]> =
                    args.iter().map(|&arg| this.get(arg, lane)).collect();
                fold::evaluate(op, inst.ty, shader[args[0]].ty, &bits, &shader.info)
            }),
            Op::Nop | Op::Barrier => {}
            Op::Vector => {
                self.define_vector(value, |this, lane, component| this.get(args[component], lane))
            }
            Op::Extract => {
                self.define(value, |this, lane| {
                    this.register(args[0], inst.data.index() as usize)[lane]
                });
            }
            Op::ExtractIndexed => self.define(value, |this, lane| {
                let index = this.get(args[1], lane).min(last_component(args[0]));
                this.register(args[0], index as usize)[lane]
            }),
            Op::InsertIndexed => self.define_vector(value, |this, lane, component| {
                match this.get(args[1], lane) == component as u64 {
                    true => this.get(args[2], lane),
                    false => this.register(args[0], component)[lane],
                }
            }),
            Op::LoadVariable | Op::StoreVariable => self.access_variable(value),
            Op::Descriptor | Op::BufferSize | Op::Load | Op::Store | Op::Atomic => {
                self.access_memory(value, resources, shared)?;
            }
            op if op.is(Properties::IMAGE) => self.access_image(value, resources)?,
            Op::System | Op::Input | Op::Barycentric | Op::InterpolatedInput => {
                self.read_input(value)?
            }
            Op::Output => {
                for lane in lanes(self.active) {
                    let bits = self.get(args[0], lane) as u32;
                    self.outputs[lane].insert(inst.data.varying(), bits);
                }
            }
            _ => self.cross_lane(value)?,
        }
        Ok(())
    }

    fn access_variable(&mut self, value: Value) {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let slot = inst.data.slot();
        let variable = slot.variable as usize;
        let columns = usize::from(self.shader.variables[variable].columns);
        let cell = |this: &Self, lane| {
            this.get(args[0], lane) as usize * columns + usize::from(slot.column)
        };
        if inst.op == Op::LoadVariable {
            return self.define(value, |this, lane| {
                this.variables[variable].get(cell(this, lane)).map_or(GARBAGE, |cell| cell[lane])
            });
        }
        for lane in lanes(self.active) {
            let (index, bits) = (cell(self, lane), self.get(args[1], lane));
            if let Some(cell) = self.variables[variable].get_mut(index) {
                cell[lane] = bits;
            }
        }
    }

    fn read_input(&mut self, value: Value) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        match (inst.op, inst.data) {
            (_, Data::System(system, component)) => {
                self.define(value, |this, lane| this.system(system, component, lane).into());
            }
            (Op::Input, Data::Varying(varying)) => {
                self.define(value, |this, lane| this.input(varying, lane))
            }
            // With one sample, a barycentric pair can stand for its offset from the pixel's centre.
            (_, Data::Barycentric(barycentric)) => self.define_vector(value, |this, lane, axis| {
                if barycentric.at == SamplePoint::Offset { this.get(args[axis], lane) } else { 0 }
            }),
            (_, Data::Varying(varying)) => self.define(value, |this, lane| {
                let bits = inst.ty.bits;
                let at = |lane| decode_float(this.input(varying, lane), bits);
                let offsets =
                    [0, 1].map(|axis| decode_float(this.register(args[0], axis)[lane], 32));
                let step =
                    |axis: usize| offsets[axis] * (at(lane | 1 << axis) - at(lane & !(1 << axis)));
                match offsets {
                    [0.0, 0.0] => this.input(varying, lane),
                    _ => encode_float(at(lane) + step(0) + step(1), bits),
                }
            }),
            (op, _) => return Err(Trap::Unsupported(op)),
        }
        Ok(())
    }

    fn input(&self, varying: Varying, lane: usize) -> u64 {
        let Inputs::Graphics(all) = self.inputs else { return 0 };
        all.get(lane)
            .and_then(|invocation| invocation.inputs.get(&varying))
            .map_or(0, |&bits| bits.into())
    }

    fn system(&self, system: SystemValue, component: u8, lane: usize) -> u32 {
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
