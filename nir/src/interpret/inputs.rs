//! System values, attributes and varyings.

use super::doubt::precision;
use super::subgroup::Subgroup;
use super::{Datum, Doubt, Invocation, Trap, coordinates};
use crate::fold::{decode_float, encode_float};
use crate::{Data, Op, SamplePoint, SystemValue, Value, Varying};

/// The roundings between a barycentric pair, an offset from it, and an input of about unit size.
const INTERPOLATION_STEPS: f64 = 8.0;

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

impl Subgroup<'_> {
    /// The local index of lane 0.
    pub fn first_invocation(&self) -> u32 {
        if let Inputs::Compute { first, .. } = self.inputs { first } else { 0 }
    }

    pub fn read_input(&mut self, value: Value) -> Result<(), Trap> {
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
