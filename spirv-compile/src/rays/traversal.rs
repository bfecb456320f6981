//! The two shaders of every ray tracing pipeline: that which starts a wave, and that which traces a ray.

use nir::rays::call::{Arguments, Table, handle, header, hit, on_stack, pipeline, ray, verdict};
use nir::rays::{Found, Hit, Instance, Query, flag, has};
use nir::{Code, Int, SystemValue, Type, Variable};

/// Where the traversal's frame has the candidate, and its stack of nodes.
const CANDIDATE: u32 = header::BYTES;
const NODES: u32 = CANDIDATE + hit::BYTES;

/// Calls the ray generation shader, which then returns to the shader that ends the wave.
pub fn launch(code: &Code) {
    let [low, high] = code.system_address(SystemValue::RayPipeline, pipeline::EXIT).halves();
    on_stack(code, 0).store(header::RETURN_ADDRESS, &[low, high, code.u32(0)]);
    let arguments =
        Arguments { record: Table::Generation.start(code), ..Arguments::of(code.u32(0)) };
    arguments.call(arguments.shader(code.u32(handle::MAIN)), true);
}

pub fn traverse(code: &Code) {
    code.shader_mut().info.scratch_bytes = NODES + Query::STACK_BYTES;
    let state = Variable { element: Type::B32, rows: 1, columns: Query::COLUMNS };
    let state = code.builder().variable(state);
    let (query, given) =
        (Query::new(state, code.u32(0), on_stack(code, NODES)), Arguments::given(code));
    let mut traced = given.read_ray();
    traced.flags = traced.flags | code.system(SystemValue::RayPipeline, pipeline::FLAGS);
    query.initialize(traced);
    let committed = Arguments { hit: given.ray.plus(ray::COMMITTED), ..given };
    let is_hit = code.local(code.bool(false));
    code.repeat(|| {
        let has_candidate = query.proceed();
        // The nearest hit waits in the ray, where shaders look for it, so no call has to save it.
        code.when(query.hit(Found::Committed, Hit::Kind).ne(u64::from(Hit::NOTHING)), || {
            write_hit(query, Found::Committed, committed);
            is_hit.set(code.bool(true));
        });
        code.break_if(!has_candidate);
        let candidate = Arguments { hit: on_stack(code, CANDIDATE), ..given };
        let is_accepted = judge_candidate(query, candidate, committed);
        is_hit.set(is_hit.get() | is_accepted);
    });

    let (record, is_missed) = (code.local(given.record), !is_hit.get());
    code.when(is_missed | !has(query.flags(), flag::SKIP_CLOSEST_HIT), || {
        code.either(
            is_missed,
            || record.set(Table::Miss.record(given.ray.dword(ray::MISS_INDEX))),
            || {
                record.set(hit_group(
                    committed.instance(),
                    committed.hit.dword(hit::GEOMETRY),
                    given,
                ))
            },
        );
        Arguments { record: record.get(), ..committed }.call_recorded(code.u32(handle::MAIN), true);
    });
}

/// Calls a triangle's any-hit shader, or a box's intersection shader. Gives whether the hit is accepted.
fn judge_candidate<'c>(
    query: Query<'c>,
    given: Arguments<'c>,
    committed: Arguments<'c>,
) -> Int<'c> {
    let (code, field) = (given.data.code, |field| query.hit(Found::Candidate, field));
    let is_triangle = field(Hit::Kind).eq(u64::from(Hit::TRIANGLE));
    write_hit(query, Found::Candidate, given);
    given.hit.store(hit::VERDICT, &[code.u32(verdict::ACCEPT)]);
    given.ray.store(ray::OUTCOME, &[code.u32(verdict::IGNORE)]);
    let shader = code.u32(handle::INTERSECTION).unless(is_triangle, u64::from(handle::ANY_HIT));
    let record = hit_group(query.instance(Found::Candidate), field(Hit::Geometry), given);
    Arguments { record, ..given }.call_recorded(shader, false);

    let outcome = given.ray.dword(ray::OUTCOME).unless(is_triangle, given.hit.dword(hit::VERDICT));
    let is_accepted = outcome.ne(u64::from(verdict::IGNORE));
    // An intersection shader has committed its own hit.
    code.when(is_accepted & is_triangle, || {
        committed.hit.store(hit::T, &given.hit.load::<4>(hit::T));
        for at in [hit::INSTANCE, hit::ATTRIBUTES] {
            committed.hit.store(at, &given.hit.load::<2>(at));
        }
    });
    query.forget_committed(committed.hit.dword(hit::T).as_float());
    query.terminate_if(
        is_accepted & has(query.flags(), flag::TERMINATE_ON_FIRST_HIT)
            | outcome.eq(u64::from(verdict::TERMINATE)),
    );
    is_accepted
}

/// The address of a hit's entry in the binding table.
fn hit_group<'c>(instance: Instance<'c>, geometry: Int<'c>, given: Arguments<'c>) -> Int<'c> {
    let [offset, stride] = given.ray.load(ray::TABLE_OFFSET);
    Table::Hit.record(instance.table_offset() + (geometry * stride + offset))
}

fn write_hit(query: Query, found: Found, to: Arguments) {
    let field = |field| query.hit(found, field);
    let kind = field(Hit::IsFront).like(u64::from(hit::BACK_FACE)) - field(Hit::IsFront);
    to.hit.store(hit::T, &[field(Hit::T), kind, field(Hit::Primitive), field(Hit::Geometry)]);
    to.hit.store(hit::INSTANCE, &[Hit::Instance, Hit::Leaf].map(field));
    if found == Found::Candidate {
        to.hit.store(hit::IS_OPAQUE, &[field(Hit::IsOpaque)]);
    }
    to.hit.store(hit::ATTRIBUTES, &[Hit::U, Hit::V].map(field));
}
