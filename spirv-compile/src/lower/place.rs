//! Places in LDS and in the rings, through which stages pass their components.

use nir::{Access, Builder, Code, Data, Inst, Memory, Op, Space, Type, Value};

/// The alignment of a record in LDS.
const LDS_ALIGNMENT: u32 = 16;
const DWORD: u32 = 4;

/// The constant part is kept apart, so that neighbouring accesses merge.
#[derive(Clone, Copy)]
pub(super) struct Place {
    space: Space,
    access: Access,
    base: Value,
    offset: Value,
    /// Of that offset.
    align: u32,
    constant: u32,
}

impl Place {
    pub fn in_lds(b: &mut Builder, constant: u32) -> Self {
        let (space, access) = (Space::Shared, Access::empty());
        Self { space, access, base: Value::NONE, offset: b.u32(0), align: LDS_ALIGNMENT, constant }
    }

    /// Waves on other compute units are at the ring's other end.
    pub fn in_ring(address: Value, offset: Value, access: Access) -> Self {
        let access = access | Access::COHERENT | Access::RESTRICT;
        Self { space: Space::Global, access, base: address, offset, align: DWORD, constant: 0 }
    }

    /// Nothing reads it until the draw is over.
    pub fn in_buffer(descriptor: Value, offset: Value) -> Self {
        let (space, access) = (Space::Buffer, Access::NON_TEMPORAL);
        Self { space, access, base: descriptor, offset, align: DWORD, constant: 0 }
    }

    pub fn is_visible(self, b: &Builder) -> bool {
        b.is_visible(self.offset) && self.base.present().is_none_or(|base| b.is_visible(base))
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { constant: self.constant + bytes, ..self }
    }

    /// An element of the array that starts here.
    pub fn element(self, b: &mut Builder, index: Value, stride: u32) -> Self {
        let code = Code::new(b);
        let distance = code.int(index) * u64::from(stride);
        match code.known(distance.value) {
            Some(bytes) => self.plus(bytes as u32),
            None => Self {
                offset: (distance + code.int(self.offset)).value,
                align: 1 << (self.align | stride).trailing_zeros(),
                ..self
            },
        }
    }

    /// The start of a row, in an array whose rows have `length` elements.
    pub fn row(self, b: &mut Builder, index: Value, length: Value, stride: u32) -> Self {
        match b.shader().constant(length) {
            Some(length) => self.element(b, index, length as u32 * stride),
            None => {
                let first = b.op(Op::IMul, &[index, length]);
                self.element(b, first, stride)
            }
        }
    }

    /// A component takes a dword, whatever its size.
    pub fn load(self, b: &mut Builder, ty: Type) -> Value {
        let dword = b.push(Inst::new(Op::Load, Type::B32, self.data()), &[self.base, self.offset]);
        b.resize(dword, ty)
    }

    pub fn store(self, b: &mut Builder, value: Value) {
        let args = [self.base, self.offset, b.resize(value, Type::B32)];
        b.push(Inst::new(Op::Store, Type::VOID, self.data()), &args);
    }

    fn data(self) -> Data {
        let align = 1 << (self.align | self.constant).trailing_zeros();
        Data::Memory(Memory {
            offset: self.constant,
            ..Memory::new(self.space, self.access, align)
        })
    }
}
