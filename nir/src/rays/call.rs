//! How the shaders of a ray tracing pipeline call each other. Offsets are in bytes.
//!
//! Each lane has a stack, on which each running shader has a *frame*. The caller writes the frame's
//! [`header`], which points to what else the two share. Tracing a ray is a call to the traversal
//! shader, which calls any-hit and intersection shaders, and ends as the closest-hit or miss shader.

use super::{Instance, Ray, Vector};
use crate::{Access, Code, Data, Int, Op, Pointer, Space, SystemValue, Type};

pub mod header {
    pub const BYTES: u32 = 32;
    pub const RETURN_ADDRESS: u32 = 0;
    /// The call's number in the caller, with the size of the caller's frame above it.
    pub const RETURN_SITE: u32 = 8;
    pub const SITE_BITS: u32 = 14;
    /// The payload or the callable data.
    pub const DATA: u32 = 12;
    /// The address of the shader's entry in its binding table.
    pub const RECORD: u32 = 16;
    /// A [`ray`](super::ray) and a [`hit`](super::hit).
    pub const RAY: u32 = 24;
    pub const HIT: u32 = 28;
}

/// In the frame of the shader that traces it.
pub mod ray {
    pub const BYTES: u32 = COMMITTED + super::hit::BYTES;
    pub const ORIGIN: u32 = 0;
    pub const T_MIN: u32 = 12;
    pub const DIRECTION: u32 = 16;
    pub const FLAGS: u32 = 28;
    pub const TREE: u32 = 32;
    pub const MASK: u32 = 40;
    pub const TABLE_OFFSET: u32 = 44;
    pub const TABLE_STRIDE: u32 = 48;
    pub const MISS_INDEX: u32 = 52;
    /// What an intersection shader has made of its box: a [`verdict`](super::verdict).
    pub const OUTCOME: u32 = 56;
    /// The nearest hit so far. Its distance starts as the ray's end.
    pub const COMMITTED: u32 = 60;
}

pub mod hit {
    pub const BYTES: u32 = VERDICT + 4;
    pub const T: u32 = 0;
    pub const KIND: u32 = 4;
    pub const PRIMITIVE: u32 = 8;
    pub const GEOMETRY: u32 = 12;
    /// The ids of two nodes.
    pub const INSTANCE: u32 = 16;
    pub const LEAF: u32 = 20;
    pub const ATTRIBUTES: u32 = 24;
    pub const ATTRIBUTE_BYTES: u32 = 32;
    /// Only a procedural hit has this.
    pub const IS_OPAQUE: u32 = ATTRIBUTES + ATTRIBUTE_BYTES;
    /// What an any-hit shader has made of it.
    pub const VERDICT: u32 = IS_OPAQUE + 4;

    /// The kind of a triangle's back. Its front is one less.
    pub const BACK_FACE: u32 = 0xff;
}

pub mod verdict {
    pub const IGNORE: u32 = 0;
    pub const ACCEPT: u32 = 1;
    /// Accept, and look no further.
    pub const TERMINATE: u32 = 2;
}

/// What an entry of a binding table starts with: the addresses of shaders, or zeros.
pub mod handle {
    pub const BYTES: u32 = 32;
    /// Any but the next two.
    pub const MAIN: u32 = 0;
    pub const ANY_HIT: u32 = 8;
    pub const INTERSECTION: u32 = 16;
}

/// The components of [`SystemValue::RayPipeline`].
pub mod pipeline {
    pub const TRAVERSAL: u8 = 0;
    /// A shader that ends the wave.
    pub const EXIT: u8 = 2;
    /// The first frame. What lies below is for the registers that a shader spills.
    pub const STACK: u8 = 4;
    /// Added to every ray's.
    pub const FLAGS: u8 = 5;
    pub const DWORDS: usize = 6;
}

/// By its first component in [`SystemValue::BindingTables`], which are laid out as
/// `VkTraceRaysIndirectCommand2KHR`.
#[derive(Clone, Copy)]
pub enum Table {
    Generation = 0,
    Miss = 4,
    Hit = 10,
    Callable = 16,
}

impl Table {
    pub fn start(self, code: &Code) -> Int<'_> {
        code.system_address(SystemValue::BindingTables, self as u8)
    }

    /// The address of an entry.
    pub fn record(self, index: Int<'_>) -> Int<'_> {
        let stride = index.code.system(SystemValue::BindingTables, self as u8 + 4);
        self.start(index.code) + index.resize(64, false) * stride.resize(64, false)
    }
}

/// What a shader is called with.
#[derive(Clone, Copy)]
pub struct Arguments<'c> {
    pub data: Int<'c>,
    pub record: Int<'c>,
    pub ray: Pointer<'c>,
    pub hit: Pointer<'c>,
}

impl<'c> Arguments<'c> {
    /// Those of this shader.
    pub fn given(code: &'c Code) -> Self {
        let word = |at: u32| code.system(SystemValue::CallHeader, (at / 4) as u8);
        Self {
            data: word(header::DATA),
            record: word(header::RECORD).pack(word(header::RECORD + 4)),
            ray: Pointer::within(Space::Stack, word(header::RAY)),
            hit: Pointer::within(Space::Stack, word(header::HIT)),
        }
    }

    /// With nothing but data.
    pub fn of(data: Int<'c>) -> Self {
        let undefined = |ty| data.code.int(data.code.undef(ty));
        let nowhere = Pointer::within(Space::Stack, undefined(Type::B32));
        Self { data, record: undefined(Type::B64), ray: nowhere, hit: nowhere }
    }

    /// One of the addresses in the record's [`handle`].
    pub fn shader(self, at: Int<'c>) -> Int<'c> {
        Pointer::global(self.record, Access::READ_ONLY).at(at).qword(0)
    }

    /// Calls the shader at an address. After a tail call this one does not go on.
    pub fn call(self, address: Int, is_tail: bool) {
        let args = [address, self.data, self.record, self.ray.offset(), self.hit.offset()];
        let data = Data::Index(is_tail.into());
        address.code.with_data(Op::Call, Type::VOID, data, &args.map(|it| it.value));
    }

    /// Calls a shader of the record's handle, if it has that one.
    pub fn call_recorded(self, at: Int<'c>, is_tail: bool) {
        let address = self.shader(at);
        address.code.when(address.ne(0), || self.call(address, is_tail));
    }

    /// The origin and the direction.
    pub fn world_ray(self) -> [Vector<'c>; 2] {
        [ray::ORIGIN, ray::DIRECTION].map(|at| self.ray.load(at).map(Int::as_float))
    }

    pub fn read_ray(self) -> Ray<'c> {
        let [origin, direction] = self.world_ray();
        Ray {
            tree: self.ray.qword(ray::TREE),
            flags: self.ray.dword(ray::FLAGS),
            mask: self.ray.dword(ray::MASK),
            origin,
            t_min: self.ray.dword(ray::T_MIN).as_float(),
            direction,
            t_max: self.ray.dword(ray::COMMITTED + hit::T).as_float(),
        }
    }

    pub fn write_ray(self, given: Ray) {
        for (at, [x, y, z], last) in [
            (ray::ORIGIN, given.origin, given.t_min.as_int()),
            (ray::DIRECTION, given.direction, given.flags),
        ] {
            self.ray.store(at, &[x.as_int(), y.as_int(), z.as_int(), last]);
        }
        let [low, high] = given.tree.halves();
        self.ray.store(ray::TREE, &[low, high, given.mask]);
        self.ray.store(ray::COMMITTED + hit::T, &[given.t_max.as_int()]);
    }

    pub fn instance(self) -> Instance<'c> {
        Instance::new(self.ray.qword(ray::TREE), self.hit.dword(hit::INSTANCE))
    }
}

/// A place in this shader's scratch memory, as other shaders find it.
pub fn on_stack(code: &Code, offset: u32) -> Pointer<'_> {
    Pointer::within(Space::Stack, code.system(SystemValue::Frame, 0)).plus(offset)
}
