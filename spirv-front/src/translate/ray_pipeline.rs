//! The stages of a ray tracing pipeline: their variables, their built-ins, and their
//! [calls](nir::rays::call).

use nir::rays::call::{Arguments, Table, handle, header, hit, on_stack, pipeline, ray, verdict};
use nir::rays::{flag, has};
use nir::{Access, Int, Op, Space, Stage, SystemValue, Value};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, StorageClass};

use super::Translator;
use super::layout::{BUFFER_ALIGN, MemoryPlace};
use super::offset::Offset;
use super::types::Ty;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, limit, require, unsupported};

#[derive(Default)]
pub struct Rays {
    /// By the variable of some ray queries: where their stacks start in scratch memory.
    pub stacks: FxHashMap<u32, u32>,
    /// Where the ray lies that this shader traces. It has one at a time.
    traced: Option<u32>,
    /// What its variables lie at: the incoming data, the record, and the hit's attributes.
    bases: Option<[Value; 3]>,
}

impl<'b> Translator<'b> {
    pub(super) fn begin_called_stage(&mut self) {
        if self.stage.is_called() {
            self.scratch(header::BYTES);
            let given = Arguments::given(self.code);
            self.rays.bases =
                Some([given.data, given.record, given.hit.offset()].map(|it| it.value));
        }
    }

    /// Gives where the bytes start. The total is checked once spills are known.
    pub(super) fn scratch(&self, bytes: u32) -> u32 {
        let used = &mut self.code.shader_mut().info.scratch_bytes;
        std::mem::replace(used, used.saturating_add(bytes).saturating_add(3) & !3)
    }

    pub(super) fn declare_ray_variable(
        &mut self,
        class: StorageClass,
        ty: Ty,
    ) -> Result<MemoryPlace> {
        use StorageClass::*;
        let unknown = || unsupported!("a global variable of storage class {class:?}");
        let [data, record, hit] = self.rays.bases.ok_or_else(unknown)?;
        let at = |space, dynamic, constant| {
            let mut place = MemoryPlace::new(space, 0, BUFFER_ALIGN, false);
            place.offset = Offset { dynamic, constant };
            place
        };
        Ok(match class {
            RayPayloadKHR | CallableDataKHR => {
                at(Space::Scratch, Value::NONE, self.scratch(ty.size))
            }
            IncomingRayPayloadKHR | IncomingCallableDataKHR => at(Space::Stack, data, 0),
            HitAttributeKHR => {
                limit!(ty.size, hit::ATTRIBUTE_BYTES, "bytes of hit attributes", about[ty.id]);
                at(Space::Stack, hit, hit::ATTRIBUTES)
            }
            ShaderRecordBufferKHR => {
                let mut place = MemoryPlace::new(Space::Global, handle::BYTES, BUFFER_ALIGN, true);
                (place.base, place.access) = (record, Access::READ_ONLY);
                place
            }
            _ => return Err(unknown()),
        })
    }

    /// The scalar at this position in a built-in input, if this stage has that.
    pub(super) fn ray_built_in(&self, built_in: BuiltIn, position: u32) -> Option<Int<'b>> {
        use {BuiltIn::*, Stage::*};
        let (code, given) = (self.code, Arguments::given(self.code));
        let has_hit = matches!(self.stage, Intersection | AnyHit | ClosestHit);
        let has_ray = has_hit || self.stage == Miss;
        let object_ray = || given.instance().to_object(given.world_ray());
        Some(match (built_in, position) {
            (LaunchIdKHR, 0..3) => code.system(SystemValue::LaunchId, position as u8),
            (LaunchSizeKHR, 0..3) => code.system(SystemValue::LaunchSize, position as u8),
            _ if !has_ray => return None,
            (WorldRayOriginKHR, 0..3) => given.ray.dword(ray::ORIGIN + 4 * position),
            (WorldRayDirectionKHR, 0..3) => given.ray.dword(ray::DIRECTION + 4 * position),
            (RayTminKHR, 0) => given.ray.dword(ray::T_MIN),
            (RayTmaxKHR, 0) if self.stage == AnyHit => given.hit.dword(hit::T),
            (RayTmaxKHR, 0) => given.ray.dword(ray::COMMITTED + hit::T),
            (IncomingRayFlagsKHR, 0) => given.ray.dword(ray::FLAGS),
            (CullMaskKHR, 0) => given.ray.dword(ray::MASK),
            _ if !has_hit => return None,
            (HitKindKHR, 0) => given.hit.dword(hit::KIND),
            (PrimitiveId, 0) => given.hit.dword(hit::PRIMITIVE),
            (RayGeometryIndexKHR, 0) => given.hit.dword(hit::GEOMETRY),
            (InstanceId, 0) => given.instance().index(),
            (InstanceCustomIndexKHR, 0) => given.instance().custom_index(),
            (ObjectRayOriginKHR, 0..3) => object_ray()[0][position as usize].as_int(),
            (ObjectRayDirectionKHR, 0..3) => object_ray()[1][position as usize].as_int(),
            (ObjectToWorldKHR, 0..12) => given.instance().transform(false, position),
            (WorldToObjectKHR, 0..12) => given.instance().transform(true, position),
            (HitTriangleVertexPositionsKHR, 0..9) => {
                given.instance().position(given.hit.dword(hit::LEAF), position)
            }
            _ => return None,
        })
    }

    /// Where a payload or callable data lies on the stack.
    fn passed_data(&mut self, id: Id) -> Result<Int<'b>> {
        let (code, mut pointer) = (self.code, *self.pointer(id)?);
        let place = pointer.memory_place()?;
        let offset = code.int(place.offset.value(code, place.offset_flags()));
        match place.space {
            Space::Scratch => Ok(on_stack(code, 0).at(offset).offset()),
            Space::Stack => Ok(offset),
            _ => Err(invalid!("%{id} is neither a payload nor callable data")),
        }
    }

    pub(super) fn trace_ray(&mut self, inst: Instruction) -> Result<()> {
        let may_trace =
            matches!(self.stage, Stage::RayGeneration | Stage::ClosestHit | Stage::Miss);
        require!(may_trace, "only a ray generation, closest-hit or miss shader can do this");
        let [tree, flags, mask, offset, stride, miss, origin, t_min, direction, t_max, payload] =
            inst.words()?;
        let code = self.code;
        let traced = self.ray([tree, flags, mask, origin, t_min, direction, t_max])?;
        let start = self.rays.traced.unwrap_or_else(|| self.scratch(ray::BYTES));
        self.rays.traced = Some(start);

        let arguments =
            Arguments { ray: on_stack(code, start), ..Arguments::of(self.passed_data(payload)?) };
        arguments.write_ray(traced);
        // Vulkan uses only the low bits of these.
        let [offset, stride, miss] = [self.index(offset)?, self.index(stride)?, self.index(miss)?];
        let selectors = [code.int(offset) & 0xf, code.int(stride) & 0xf, code.int(miss) & 0xffff];
        arguments.ray.store(ray::TABLE_OFFSET, &selectors);
        arguments.call(code.system_address(SystemValue::RayPipeline, pipeline::TRAVERSAL), false);
        Ok(())
    }

    pub(super) fn execute_callable(&mut self, inst: Instruction) -> Result<()> {
        let is_in_traversal = matches!(self.stage, Stage::Intersection | Stage::AnyHit);
        require!(self.stage.is_called() && !is_in_traversal, "this stage cannot call a shader");
        let record = Table::Callable.record(self.code.int(self.index(inst.word(0)?)?));
        let arguments = Arguments { record, ..Arguments::of(self.passed_data(inst.word(1)?)?) };
        arguments.call_recorded(self.code.u32(handle::MAIN), false);
        Ok(())
    }

    /// The attributes are in the candidate already, which is committed unless an any-hit shader objects.
    pub(super) fn report_intersection(&mut self, inst: Instruction) -> Result<()> {
        require!(self.stage == Stage::Intersection, "only an intersection shader can do this");
        let (code, given) = (self.code, Arguments::given(self.code));
        let ([t], kind) = (self.floats(inst.word(2)?)?, code.int(self.index(inst.word(3)?)?));
        let is_accepted = code.local(code.bool(false));
        let traced = given.read_ray();
        code.when(t.ge(traced.t_min) & traced.t_max.ge(t), || {
            given.hit.store(hit::T, &[t.as_int(), kind]);
            given.hit.store(hit::VERDICT, &[code.u32(verdict::ACCEPT)]);
            let is_judged = given.hit.dword(hit::IS_OPAQUE).eq(0);
            code.when(is_judged, || given.call_recorded(code.u32(handle::ANY_HIT), false));
            let judged = given.hit.dword(hit::VERDICT);
            code.when(judged.ne(u64::from(verdict::IGNORE)), || {
                for at in (0..hit::BYTES).step_by(16) {
                    given.ray.store(ray::COMMITTED + at, &given.hit.load::<4>(at));
                }
                given.ray.store(ray::OUTCOME, &[judged]);
                is_accepted.set(code.bool(true));
                let ends = has(given.ray.dword(ray::FLAGS), flag::TERMINATE_ON_FIRST_HIT)
                    | judged.eq(u64::from(verdict::TERMINATE));
                code.op(Op::Terminate, &[ends.value]);
            });
        });
        self.result_from(inst, [is_accepted.get().value])
    }

    pub(super) fn judge_hit(&mut self, op: spirv::Op) -> Result<()> {
        require!(self.stage == Stage::AnyHit, "only an any-hit shader can do this");
        let ignores = op == spirv::Op::IgnoreIntersectionKHR;
        let judged = self.code.u32(if ignores { verdict::IGNORE } else { verdict::TERMINATE });
        Arguments::given(self.code).hit.store(hit::VERDICT, &[judged]);
        self.end_shader();
        Ok(())
    }
}
