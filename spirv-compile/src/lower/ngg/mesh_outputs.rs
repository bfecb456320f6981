//! Where a mesh shader's outputs wait to be exported.
//!
//! Thread `n` exports vertex `n` and primitive `n`. So a component that each invocation writes only at
//! its own index stays in a register, and one that is always the same constant is nowhere. The rest
//! make a record for each vertex and one for each primitive, in LDS or, where that is full, in a ring.

use std::collections::BTreeMap;

use amdgpu::mesh::LDS_BYTES;
use nir::{
    Access, Bounds, Builder, Data, Location, Op, Shader, SystemValue, Type, Value, Variable,
    Varying,
};
use spirv_front::Reflection;

use crate::error::Result;
use crate::link::{self, Written};
use crate::lower::place::Place;
use crate::lower::{local, set_local};
use crate::plan::lds_stride;
use crate::{Error, MeshInterface};

/// Whose an output is. It indexes what there is one of for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Vertex,
    Primitive,
}

#[derive(Clone, Copy)]
enum Home {
    Constant(u32),
    Variable(u32),
    /// At this offset in its record.
    Record(u32),
}

#[derive(Clone, Copy, Default)]
struct Records {
    start: u32,
    stride: u32,
    in_ring: bool,
}

pub(super) struct MeshOutputs {
    components: BTreeMap<Varying, (Owner, Type, Home)>,
    records: [Records; 2],
    /// Where LDS ends.
    pub lds_bytes: u32,
    /// The workgroup's part of the ring: an address and an offset.
    pub ring: [Value; 2],
}

fn owner(varying: Varying, reflection: &Reflection) -> Owner {
    use Location::*;
    match varying.location {
        Layer | ViewportIndex | PrimitiveId | Indices | Culled => Owner::Primitive,
        _ if link::is_among(reflection.per_primitive, varying) => Owner::Primitive,
        _ => Owner::Vertex,
    }
}

fn is_own_index(shader: &Shader, index: Value) -> bool {
    match shader[index].data {
        Data::System(SystemValue::LocalInvocationIndex, _) => true,
        Data::System(SystemValue::LocalInvocationId, 0) => {
            shader.info.workgroup_size[1..] == [1, 1]
        }
        _ => shader.constant(index) == Some(0) && shader.info.workgroup_invocations() == 1,
    }
}

impl MeshOutputs {
    /// The records follow `lds_bytes`.
    pub fn new(
        b: &mut Builder,
        old: &Shader,
        declared: &Reflection,
        lds_bytes: u32,
    ) -> Result<Self> {
        // For each component: its type, its values, and whether other threads may reach it.
        let (mut uses, bounds) = (BTreeMap::new(), Bounds::analyze(old));
        for &access in
            old.body.iter().filter(|&&it| matches!(old[it].op, Op::LoadOutput | Op::StoreOutput))
        {
            let (args, first) = (old.args(access), old[access].data.varying());
            let (known, data) = (old.constant(args[1]), args.get(2).copied());
            let last = bounds.of(args[1]).max.min(spirv_front::limits::VARYING_SCALARS.into());
            for offset in known.unwrap_or(0)..=last {
                let (ty, written, is_shared) = uses.entry(first.plus(offset as u32)).or_insert((
                    Type::B32,
                    Written::Never,
                    false,
                ));
                // An array with gaps may span the components of another variable.
                if known.is_some() || *written == Written::Never {
                    *ty = old[data.unwrap_or(access)].ty;
                }
                *is_shared |= known.is_none() || !is_own_index(old, args[0]);
                match data.filter(|_| known.is_some() && first.location != Location::Culled) {
                    Some(data) => written.add(old, data),
                    None => *written = Written::Varies,
                }
            }
        }
        let mut sizes = [0; 2];
        let mut place = |(varying, (ty, written, is_shared))| {
            let owner = owner(varying, declared);
            let home = match written {
                Written::Constant(bits) => Home::Constant(bits),
                _ if is_shared => {
                    sizes[owner as usize] += 4;
                    Home::Record(sizes[owner as usize] - 4)
                }
                _ => {
                    Home::Variable(b.variable(Variable { element: Type::B32, rows: 1, columns: 1 }))
                }
            };
            (varying, (owner, ty, home))
        };
        let components = uses.into_iter().map(&mut place).collect();

        let counts = [declared.mesh.max_vertices, declared.mesh.max_primitives];
        let mut ends = [lds_bytes, 0];
        let records = [0, 1].map(|owner| {
            let stride = if sizes[owner] <= 16 { sizes[owner] } else { lds_stride(sizes[owner]) };
            let bytes = (stride * counts[owner]).next_multiple_of(16);
            let in_ring = ends[0] + bytes > LDS_BYTES;
            ends[usize::from(in_ring)] += bytes;
            Records { start: ends[usize::from(in_ring)] - bytes, stride, in_ring }
        });
        if ends[0] > LDS_BYTES || ends[1] > MeshInterface::RING_ENTRY_BYTES {
            return Err(Error::too_large(format_args!(
                "{} bytes of workgroup memory and outputs in a mesh shader",
                ends[0] + ends[1]
            )));
        }
        Ok(Self { components, records, lds_bytes: ends[0], ring: [Value::NONE; 2] })
    }

    pub fn uses_ring(&self) -> bool {
        self.records.iter().any(|it| it.in_ring)
    }

    pub fn has_records(&self) -> bool {
        self.records.iter().any(|it| it.stride != 0)
    }

    pub fn is_in_record(&self, varying: Varying) -> bool {
        matches!(self.components.get(&varying), Some((.., Home::Record(_))))
    }

    /// The components of an owner that are written.
    pub fn of(&self, wanted: Owner) -> impl Iterator<Item = Varying> {
        self.components.iter().filter(move |it| it.1.0 == wanted).map(|it| *it.0)
    }

    /// Stores to, or else loads, what lies `offset` components on from a varying of an index.
    pub fn access(
        &self,
        b: &mut Builder,
        mut varying: Varying,
        [index, mut offset]: [Value; 2],
        stored: Option<Value>,
    ) -> Value {
        if let Some(known) = b.shader().constant(offset) {
            (varying, offset) = (varying.plus(known as u32), b.u32(0));
        }
        let Some(&(owner, ty, home)) = self.components.get(&varying) else {
            return b.undef(Type::B32);
        };
        match (home, stored) {
            (Home::Constant(bits), _) => return b.constant(ty, bits.into()),
            (Home::Variable(variable), None) => {
                let dword = local(b, (variable, 0));
                return b.resize(dword, ty);
            }
            (Home::Variable(variable), Some(value)) => {
                let dword = b.resize(value, Type::B32);
                set_local(b, (variable, 0), dword);
            }
            (Home::Record(within), _) => {
                let Records { start, stride, in_ring } = self.records[owner as usize];
                let first = match in_ring {
                    true => Place::in_ring(self.ring[0], self.ring[1], Access::empty()).plus(start),
                    false => Place::in_lds(b, start),
                };
                let place = first.plus(within).element(b, index, stride).element(b, offset, 4);
                match stored {
                    Some(value) => place.store(b, value),
                    None => return place.load(b, ty),
                }
            }
        }
        Value::NONE
    }
}
