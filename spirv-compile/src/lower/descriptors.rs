//! Descriptors, loaded from the tables that the layout puts them in.

use amdgpu::descriptor::{BufferDescriptor, ImageDescriptor};
use nir::{
    Access, Binding, Builder, Data, DescriptorKind, Flags, Inst, Memory, Op, Space, Type, Value,
};

use super::Lowering;

use crate::{Conversion, Place, Target, UserData};

pub(super) const BUFFER_BYTES: u32 = BufferDescriptor::BYTES as u32;
pub(super) const BUFFER: Type = Type::vector(32, (BUFFER_BYTES / 4) as u8);
const IMAGE: Type = Type::vector(32, (ImageDescriptor::BYTES / 4) as u8);

/// Loads from `address + index + offset`, in memory that the driver has filled.
fn load_table(b: &mut Builder, ty: Type, address: Value, index: Value, offset: u32) -> Value {
    let mut access = Access::READ_ONLY | Access::RESTRICT;
    // An index, even a constant, may be out of range on a path that does not use it.
    access.set(Access::SPECULATABLE, b.shader().constant(index) == Some(0));
    let memory = Memory { offset, ..Memory::new(Space::Global, access, 4) };
    b.push(Inst::new(Op::Load, ty, Data::Memory(memory)), &[address, index])
}

impl Lowering<'_> {
    /// An entry at a constant offset in the table whose address is user data.
    pub(super) fn table_entry(
        &mut self,
        b: &mut Builder,
        table: UserData,
        ty: Type,
        offset: u32,
    ) -> Value {
        let (address, zero) = (self.arguments.user(b, table), b.u32(0));
        load_table(b, ty, address, zero, offset)
    }

    pub(super) fn descriptor(&mut self, b: &mut Builder, binding: Binding, index: Value) -> Value {
        let place = self.context.layout.place(binding.set.into(), binding.binding);
        let (address, offset, stride) = match place.expect("the layout has been checked") {
            Place::Set { offset, stride, sampler_offset } => {
                let within =
                    if binding.kind == DescriptorKind::Sampler { sampler_offset } else { 0 };
                (self.set_address(b, binding.set), offset.saturating_add(within), stride)
            }
            Place::Dynamic { first } => {
                let table = self.arguments.user(b, UserData::DynamicBuffers);
                (table, first.saturating_mul(BUFFER_BYTES), BUFFER_BYTES)
            }
            Place::Inline { offset, bytes } => {
                let set = self.set_address(b, binding.set);
                let address = b.op_imm(Op::IAdd, set, offset.into());
                return raw_buffer(b, address, bytes, self.target());
            }
        };
        let ty = match binding.kind {
            DescriptorKind::Image => IMAGE,
            DescriptorKind::AccelerationStructure => Type::vector(32, 2),
            _ => BUFFER,
        };
        if let Some(index) = b.shader().constant(index) {
            let element = b.u32(stride.saturating_mul(index as u32));
            return load_table(b, ty, address, element, offset);
        }
        let args = [index, b.u32(stride)];
        let element =
            b.push(Inst::new(Op::IMul, Type::B32, Data::None).with_flags(Flags::NO_WRAP), &args);
        load_table(b, ty, address, element, offset)
    }

    /// That of a later plane of a Y′CbCr image.
    pub(super) fn plane_descriptor(
        &mut self,
        b: &mut Builder,
        binding: Binding,
        element: u32,
        plane: u32,
    ) -> Value {
        let place = self.context.layout.place(binding.set.into(), binding.binding);
        let Some(Place::Set { offset, stride, .. }) = place else {
            unreachable!("the layout has been checked");
        };
        let within =
            stride.saturating_mul(element).saturating_add(plane * Conversion::PLANE_STRIDE);
        let (address, within) = (self.set_address(b, binding.set), b.u32(within));
        load_table(b, IMAGE, address, within, offset)
    }

    fn set_address(&mut self, b: &mut Builder, set: u8) -> Value {
        match self.plan.inline_sets {
            true => self.arguments.user(b, UserData::Set(set)),
            false => {
                self.table_entry(b, UserData::Sets, Type::B64, u32::from(set) * Type::B64.bytes())
            }
        }
    }
}

/// A descriptor of untyped memory.
fn raw_buffer(b: &mut Builder, address: Value, bytes: u32, target: &Target) -> Value {
    let [_, _, records, format] = BufferDescriptor::raw(0, bytes).to_words(target.generation);
    let high = b.typed(Op::HighHalf, Type::B32, &[address]);
    let words = [
        b.resize(address, Type::B32),
        b.op_imm(Op::And, high, BufferDescriptor::BASE_ADDRESS_HI.max().into()),
        b.u32(records),
        b.u32(format),
    ];
    b.vector(&words)
}
