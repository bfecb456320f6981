//! Descriptors, loads, stores and atomics.

use super::subgroup::Subgroup;
use super::{Address, Datum, Host, Site, Trap, lanes};
use crate::{AtomicOp, DescriptorKind, Flags, Op, Space, Type, Value};

/// Where a scalar lies.
enum Target {
    Host(Address),
    Constant(usize),
    Scratch(usize),
}

impl Subgroup<'_> {
    pub fn access_memory(&mut self, value: Value, host: &mut dyn Host) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        match inst.op {
            Op::Descriptor if inst.data.binding().kind == DescriptorKind::AccelerationStructure => {
                for lane in lanes(self.active) {
                    let element = self.datum(args[0], lane);
                    let address = host.tree_address(inst.data.binding(), element.bits as u32);
                    for (half, bits) in [address as u32, (address >> 32) as u32].iter().enumerate()
                    {
                        let bits = Datum::exact((*bits).into());
                        self.set(value, half, lane, bits.only_if(element.is_exact()));
                    }
                }
            }
            Op::Descriptor => {
                let first = self.datum(args[0], self.active.trailing_zeros() as usize);
                if self.lanes_where(args[0], |index| !index.is_exact()) != 0 {
                    return Err(Trap::DoubtfulAddress);
                }
                let mut find = |element: u64| {
                    Datum::exact(host.descriptor(inst.data.binding(), element as u32))
                };
                // Only the first word is ever looked at. Where lanes differ without saying so, any
                // of their descriptors may serve all.
                if self.lanes_where(args[0], |index| index != first) == 0 {
                    self.fill(value, 0, find(first.bits));
                } else {
                    let is_sure = inst.flags.contains(Flags::NON_UNIFORM);
                    self.define_component(value, 0, |this, lane| {
                        find(this.bits(args[0], lane)).only_if(is_sure)
                    });
                }
            }
            Op::BufferSize => {
                for lane in lanes(self.active) {
                    let descriptor = self.datum(args[0], lane);
                    let size = Datum::exact(host.buffer_size(descriptor.bits)?.into());
                    self.set(value, 0, lane, size.only_if(descriptor.is_exact()));
                }
            }
            Op::Load => {
                let is_common = inst.data.memory().space != Space::Scratch
                    && args.iter().all(|&arg| self.register(arg, 0).common().is_some());
                for component in 0..inst.ty.count.into() {
                    for lane in lanes(self.active) {
                        let loaded = self.load(value, lane, inst.ty, component, host)?;
                        if is_common {
                            self.fill(value, component, loaded);
                            break;
                        }
                        self.set(value, component, lane, loaded);
                    }
                }
            }
            _ => {
                let is_private = inst.data.memory().space == Space::Scratch;
                self.define(value, |_, _| Datum::UNDEFINED);
                for lane in lanes(if is_private { self.active } else { self.live() }) {
                    self.write(value, lane, host)?;
                }
            }
        }
        Ok(())
    }

    pub fn site(&self, instruction: Value, lane: usize, component: usize) -> Site {
        Site { instruction, invocation: self.first_invocation() + lane as u32, component }
    }

    /// A component's place, and whether that is sure.
    fn locate(
        &self,
        access: Value,
        lane: usize,
        ty: Type,
        component: usize,
    ) -> Result<(Target, bool), Trap> {
        let (memory, args) = (self.shader[access].data.memory(), self.shader.args(access));
        let (base, dynamic) = (self.datum(args[0], lane), self.datum(args[1], lane));
        let is_sure = base.is_exact() && dynamic.is_exact();
        // Only a buffer's range is checked, so that a read of it is harmless anywhere.
        if !is_sure && (memory.space, self.shader[access].op) != (Space::Buffer, Op::Load) {
            return Err(Trap::DoubtfulAddress);
        }
        let mut start = dynamic.bits + u64::from(memory.offset);
        if memory.space == Space::Global {
            start = start.wrapping_add(base.bits);
        }
        if is_sure && self.program.has_doubts && start % u64::from(memory.align.max(1)) != 0 {
            return Err(Trap::Misaligned);
        }
        let offset = start.wrapping_add(component as u64 * u64::from(ty.component().bytes()));
        let target = match memory.space {
            Space::Buffer => Target::Host(Address::Buffer { descriptor: base.bits, offset }),
            Space::Global => Target::Host(Address::Global(offset)),
            Space::Shared => Target::Host(Address::Shared(offset as u32)),
            Space::Push => Target::Host(Address::Push(offset)),
            Space::Constant => Target::Constant(offset as usize),
            Space::Scratch => Target::Scratch(offset as usize),
            Space::Stack => return Err(Trap::Unsupported(Op::Call)),
        };
        Ok((target, is_sure))
    }

    fn load(
        &self,
        access: Value,
        lane: usize,
        ty: Type,
        component: usize,
        host: &mut dyn Host,
    ) -> Result<Datum, Trap> {
        let size = ty.component().bytes() as usize;
        let (bytes, start) = match self.locate(access, lane, ty, component)? {
            (_, false) => return Ok(Datum::UNDEFINED),
            (Target::Host(address), _) => {
                return host.load(self.site(access, lane, component), address, size);
            }
            (Target::Constant(start), _) => (&self.shader.constant_data, start),
            (Target::Scratch(start), _) => (&self.scratch[lane], start),
        };
        match bytes.get(start..start + size) {
            Some(bytes) => Ok(Datum::from_bytes(bytes)),
            None if self.program.has_doubts => Err(Trap::OutOfRange),
            None => Ok(Datum::exact(0)),
        }
    }

    /// One lane's store or atomic.
    fn write(&mut self, value: Value, lane: usize, host: &mut dyn Host) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let ty = self.shader[args[2]].ty;
        let size = ty.component().bytes() as usize;
        for component in 0..ty.count.into() {
            let mut data = self.register(args[2], component).get(lane);
            if inst.op == Op::Atomic {
                let old = self.load(value, lane, ty, component, host)?;
                let operands = [old, data, self.datum(args[3], lane)];
                data = self.atomic_result(inst.data.memory().atomic, ty, operands);
                self.set(value, 0, lane, old);
            }
            match self.locate(value, lane, ty, component)?.0 {
                Target::Host(address) => {
                    host.store(self.site(value, lane, component), address, size, data)?
                }
                // Scratch memory keeps no doubts. The front end keeps only nodes there.
                Target::Scratch(start) if data.is_exact() => {
                    if let Some(place) = self.scratch[lane].get_mut(start..start + size) {
                        place.copy_from_slice(&data.bits.to_le_bytes()[..size]);
                    }
                }
                _ => return Err(Trap::Unsupported(inst.op)),
            }
        }
        Ok(())
    }

    /// What an atomic leaves in memory.
    pub fn atomic_result(
        &self,
        atomic: AtomicOp,
        ty: Type,
        [old, data, comparand]: [Datum; 3],
    ) -> Datum {
        match atomic.operation() {
            Some(op) => self.apply(op, ty, old, data),
            None if atomic == AtomicOp::Exchange => data,
            None => {
                let left = if old.bits == comparand.bits { data } else { old };
                left.only_if(old.is_exact() && comparand.is_exact())
            }
        }
    }
}
