//! Descriptors, loads, stores and atomics.
//!
//! A descriptor's words all hold the index of its buffer or texture.

use super::subgroup::Subgroup;
use super::{Resources, Trap, lanes};
use crate::{AtomicOp, DescriptorKind, Op, Space, Type, Value};

const UNBOUND: u64 = u32::MAX as u64;

impl Subgroup<'_> {
    pub fn access_memory(
        &mut self,
        value: Value,
        resources: &mut Resources,
        shared: &mut [u8],
    ) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        match inst.op {
            Op::Descriptor => self.define_vector(value, |this, lane, _| {
                let binding = inst.data.binding();
                let place = (binding.set.into(), binding.binding, this.get(args[0], lane) as u32);
                let index = match binding.kind {
                    DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => {
                        resources.buffers.iter().position(|buffer| buffer.binding == place)
                    }
                    _ => resources.textures.iter().position(|texture| texture.binding == place),
                };
                index.map_or(UNBOUND, |index| index as u64)
            }),
            Op::BufferSize => self.define(value, |this, lane| {
                let buffer = resources.buffers.get(this.get(args[0], lane) as usize);
                buffer.map_or(0, |buffer| buffer.bytes.len() as u64)
            }),
            // A load may have been moved to where its address is wild, so it never traps.
            Op::Load => self.define_vector(value, |this, lane, component| {
                let (buffer, start) = this.locate(value, lane, inst.ty, component);
                let bytes = match inst.data.memory().space {
                    Space::Buffer | Space::Global => {
                        resources.buffers.get(buffer).map_or(&[][..], |b| &b.bytes)
                    }
                    Space::Shared => shared,
                    Space::Push => &resources.push_constants,
                    Space::Constant => &this.shader.constant_data,
                    Space::Scratch => &this.scratch[lane],
                };
                bytes.get(start..start + inst.ty.component().bytes() as usize).map_or(0, read)
            }),
            _ => {
                let is_private = inst.data.memory().space == Space::Scratch;
                for lane in lanes(if is_private { self.active } else { self.live() }) {
                    self.write(value, lane, resources, shared)?;
                }
            }
        }
        Ok(())
    }

    /// The buffer, if the space has several, and the first byte of a component.
    fn locate(&self, access: Value, lane: usize, ty: Type, component: usize) -> (usize, usize) {
        let (memory, args) = (self.shader[access].data.memory(), self.shader.args(access));
        let base = self.get(args[0], lane);
        let offset = self.get(args[1], lane)
            + u64::from(memory.offset)
            + component as u64 * u64::from(ty.component().bytes());
        match memory.space {
            Space::Global => {
                let address = base.wrapping_add(offset).wrapping_sub(Resources::address(0));
                ((address >> 32) as usize, address as u32 as usize)
            }
            Space::Shared => (0, offset as u32 as usize),
            _ => (base as usize, offset as usize),
        }
    }

    /// One lane's store or atomic.
    fn write(
        &mut self,
        value: Value,
        lane: usize,
        resources: &mut Resources,
        shared: &mut [u8],
    ) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let (memory, ty) = (inst.data.memory(), self.shader[args[2]].ty);
        let size = ty.component().bytes() as usize;
        let mut scratch = std::mem::take(&mut self.scratch[lane]);
        for component in 0..ty.count.into() {
            let (buffer, start) = self.locate(value, lane, ty, component);
            let bytes = match memory.space {
                Space::Buffer | Space::Global => {
                    &mut resources.buffers.get_mut(buffer).ok_or(Trap::Unbound)?.bytes
                }
                Space::Shared => &mut *shared,
                Space::Scratch => &mut scratch[..],
                Space::Push | Space::Constant => &mut [],
            };
            let place = match bytes.get_mut(start..start + size) {
                Some(place) => place,
                None if matches!(memory.space, Space::Buffer | Space::Scratch) => {
                    &mut [0; 8][..size]
                }
                None => return Err(Trap::OutOfRange),
            };
            let mut data = self.register(args[2], component)[lane];
            if inst.op == Op::Atomic {
                let old = read(place);
                data = self.atomic_result(memory.atomic, ty, [old, data, self.get(args[3], lane)]);
                self.register_mut(value, 0)[lane] = old;
            }
            place.copy_from_slice(&data.to_le_bytes()[..size]);
        }
        self.scratch[lane] = scratch;
        Ok(())
    }

    /// What an atomic leaves in memory.
    pub fn atomic_result(
        &self,
        atomic: AtomicOp,
        ty: Type,
        [old, data, comparand]: [u64; 3],
    ) -> u64 {
        match atomic.operation() {
            Some(op) => self.apply(op, ty, &[old, data]),
            None if atomic == AtomicOp::CompareExchange && old != comparand => old,
            None => data,
        }
    }
}

fn read(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
