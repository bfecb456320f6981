//! Sends each instruction to the code for its family, and runs arithmetic and moves itself.

use super::doubt::Operation;
use super::register::Register;
use super::subgroup::Subgroup;
use super::{Datum, Doubt, Host, Trap, lanes};
use crate::{Data, Inst, Op, Properties, Type, Value};

impl Subgroup<'_> {
    /// Runs any instruction but control flow.
    pub fn execute(&mut self, value: Value, host: &mut dyn Host) -> Result<(), Trap> {
        let (shader, homes) = (self.shader, &self.program.homes);
        let (inst, args) = (&shader[value], shader.args(value));
        let is_index = |index: Datum, vector: Value| {
            index.is_exact() && index.bits < shader[vector].ty.count.into()
        };
        match inst.op {
            op if op.is(Properties::ALU) => self.compute(value),
            Op::Nop | Op::Barrier | Op::EndPrimitive => {}
            Op::LoadInput | Op::LoadOutput | Op::StoreOutput => self.access_patch(value),
            Op::EmitVertex => self.emit_vertex(value),
            Op::MatrixProduct => self.multiply_matrices(value)?,
            Op::IntersectRay => self.intersect_ray(value, host)?,
            Op::ReadClock => self.define(value, |_, _| Datum::UNDEFINED),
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

    /// Arithmetic that is part of another operation.
    pub fn apply(&self, op: Op, ty: Type, a: Datum, b: Datum) -> Datum {
        let (inst, info) = (&Inst::new(op, ty, Data::None), &self.shader.info);
        let result = Operation { inst, source: ty, info }.apply([a, b, Datum::exact(0)]);
        self.program.settled(result, ty)
    }
}
