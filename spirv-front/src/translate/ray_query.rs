//! Ray queries. Each is a private variable, which holds the state of its traversal.

use nir::rays::{Found, Hit, Query, Ray, Vector};
use nir::{Flags, Float, Int, Pointer, Space};
use spirv::Op::{self, *};

use super::Translator;
use super::pointer::Place;
use super::types::{Kind, Shape};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, require, unsupported};

pub fn is_on_ray_query(op: Op) -> bool {
    let between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    between(RayQueryInitializeKHR, RayQueryGetIntersectionTypeKHR)
        || between(RayQueryGetRayTMinKHR, RayQueryGetIntersectionWorldToObjectKHR)
        || op == RayQueryGetIntersectionTriangleVertexPositionsKHR
}

impl<'b> Translator<'b> {
    /// From the ids of its structure, flags, mask, origin, start, direction and end.
    pub(super) fn ray(&mut self, ids: [Id; 7]) -> Result<Ray<'b>> {
        let [tree, flags, mask, origin, t_min, direction, t_max] = ids;
        let (code, tree) = (self.code, self.operand(tree)?);
        require!(matches!(tree.ty.kind, Kind::AccelerationStructure), "a ray needs a structure");
        Ok(Ray {
            tree: code.int(tree.scalars[0]),
            flags: code.int(self.index(flags)?),
            mask: code.int(self.index(mask)?) & 0xff,
            origin: self.floats(origin)?,
            t_min: self.floats::<1>(t_min)?[0],
            direction: self.floats(direction)?,
            t_max: self.floats::<1>(t_max)?[0],
        })
    }

    pub(super) fn floats<const N: usize>(&mut self, id: Id) -> Result<[Float<'b>; N]> {
        let scalars = self.shaped(id, Shape::F32.times(N as u8))?;
        Ok(std::array::from_fn(|at| self.code.float(scalars[at])))
    }

    fn query(&mut self, id: Id) -> Result<Query<'b>> {
        let pointer = self.pointer(id)?;
        let (Place::Private(place), Kind::RayQuery) = (pointer.place, pointer.pointee.kind) else {
            return Err(invalid!("%{id} does not point to a ray query"));
        };
        // The traversal reads and writes the variable by itself.
        self.build_waiting_stores();
        let rows = self.code.shader().variables[place.variable as usize].rows;
        let stacks = match self.rays.stacks.get(&place.variable) {
            Some(&known) => known,
            None => {
                let bytes = rows.saturating_mul(Query::STACK_BYTES);
                let total = self.code.shader().info.stack_bytes.saturating_add(bytes);
                self.code.shader_mut().info.stack_bytes = total;
                self.scratch(bytes)
            }
        };
        self.rays.stacks.insert(place.variable, stacks);
        let row = self.code.int(place.row.value(self.code, Flags::NO_WRAP));
        let stacks = Pointer::within(Space::Scratch, self.code.u32(0)).plus(stacks);
        Ok(Query::new(place.variable, row.umin(u64::from(rows - 1)), stacks))
    }

    pub(super) fn ray_query(&mut self, inst: Instruction) -> Result<()> {
        match inst.op {
            RayQueryInitializeKHR => {
                let [query, ray @ ..] = inst.words::<8>()?;
                let ray = self.ray(ray)?;
                self.query(query)?.initialize(ray);
            }
            RayQueryTerminateKHR => {
                self.query(inst.word(0)?)?.walk.terminate_if(self.code.bool(true))
            }
            RayQueryConfirmIntersectionKHR => self.query(inst.word(0)?)?.confirm(),
            RayQueryGenerateIntersectionKHR => {
                let [t] = self.floats(inst.word(1)?)?;
                self.query(inst.word(0)?)?.generate(t);
            }
            _ => {
                let answer = self.ask_query(inst)?;
                let scalars = self.arena.alloc_slice_fill_iter(answer.iter().map(|it| it.value));
                let mut fits = true;
                let bits = answer[0].ty().bits;
                self.result_type(inst)?.for_each_leaf(&mut |leaf| fits &= leaf.bits == bits);
                require!(fits, "the result has the wrong type");
                return self.result(inst, scalars);
            }
        }
        Ok(())
    }

    fn ask_query(&mut self, inst: Instruction) -> Result<Vec<Int<'b>>> {
        self.charge(self.result_type(inst)?)?;
        let query = self.query(inst.word(2)?)?;
        let found = match inst.operands.get(3).map(|&id| self.literal(id)).transpose()? {
            Some(1..) => Found::Committed,
            _ => Found::Candidate,
        };
        let (hit, instance) = (|field| query.hit(found, field), || query.instance(found));
        let vector = |vector: Vector<'b>| vector.map(Float::as_int).to_vec();
        let matrix = |to_object| (0..12).map(|at| instance().transform(to_object, at)).collect();
        Ok(match inst.op {
            RayQueryProceedKHR => vec![query.proceed()],
            RayQueryGetRayTMinKHR => vec![query.walk.t_min()],
            RayQueryGetRayFlagsKHR => vec![query.walk.flags()],
            RayQueryGetWorldRayOriginKHR => vector(query.walk.world_ray()[0]),
            RayQueryGetWorldRayDirectionKHR => vector(query.walk.world_ray()[1]),
            // Candidates are numbered from zero, since there is always one.
            RayQueryGetIntersectionTypeKHR => {
                vec![hit(Hit::Kind) - u64::from(found == Found::Candidate)]
            }
            RayQueryGetIntersectionTKHR => vec![hit(Hit::T)],
            RayQueryGetIntersectionBarycentricsKHR => vec![hit(Hit::U), hit(Hit::V)],
            RayQueryGetIntersectionFrontFaceKHR => vec![hit(Hit::IsFront).ne(0)],
            RayQueryGetIntersectionCandidateAABBOpaqueKHR => vec![hit(Hit::IsOpaque).ne(0)],
            RayQueryGetIntersectionPrimitiveIndexKHR => vec![hit(Hit::Primitive)],
            RayQueryGetIntersectionGeometryIndexKHR => vec![hit(Hit::Geometry)],
            RayQueryGetIntersectionInstanceIdKHR => vec![instance().index()],
            RayQueryGetIntersectionInstanceCustomIndexKHR => vec![instance().custom_index()],
            RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
                vec![instance().table_offset()]
            }
            RayQueryGetIntersectionObjectRayOriginKHR => vector(query.object_ray(found)[0]),
            RayQueryGetIntersectionObjectRayDirectionKHR => vector(query.object_ray(found)[1]),
            RayQueryGetIntersectionObjectToWorldKHR => matrix(false),
            RayQueryGetIntersectionWorldToObjectKHR => matrix(true),
            RayQueryGetIntersectionTriangleVertexPositionsKHR => {
                (0..9).map(|at| instance().position(hit(Hit::Leaf), at)).collect()
            }
            op => return Err(unsupported!("Op{op:?}")),
        })
    }
}
