//! The two shaders of every ray tracing pipeline: that which starts a wave, and that which traces a ray.

use nir::rays::call::{Arguments, Table, handle, header, hit, on_stack, pipeline, ray, verdict};
use nir::rays::{Found, Hit, Query, flag, has};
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
    code.repeat(|| {
        code.break_if(!query.proceed());
        judge_candidate(query, Arguments { hit: on_stack(code, CANDIDATE), ..given });
    });

    let committed = Arguments { hit: given.ray.plus(ray::COMMITTED), ..given };
    let kind = query.hit(Found::Committed, Hit::Kind);
    // An intersection shader has written its own hit.
    code.when(kind.eq(u64::from(Hit::TRIANGLE)), || write_hit(query, Found::Committed, committed));
    let (record, is_missed) = (code.local(given.record), kind.eq(u64::from(Hit::NOTHING)));
    code.when(is_missed | !has(query.flags(), flag::SKIP_CLOSEST_HIT), || {
        code.either(
            is_missed,
            || record.set(Table::Miss.record(given.ray.dword(ray::MISS_INDEX))),
            || record.set(hit_group(query, Found::Committed, given)),
        );
        Arguments { record: record.get(), ..committed }.call_recorded(code.u32(handle::MAIN), true);
    });
}

/// Calls a triangle's any-hit shader, or a box's intersection shader.
fn judge_candidate<'c>(query: Query<'c>, given: Arguments<'c>) {
    let code = given.data.code;
    let is_triangle = || query.hit(Found::Candidate, Hit::Kind).eq(u64::from(Hit::TRIANGLE));
    write_hit(query, Found::Candidate, given);
    given.hit.store(hit::VERDICT, &[code.u32(verdict::ACCEPT)]);
    let so_far = [code.u32(verdict::IGNORE), query.hit(Found::Committed, Hit::T)];
    const _: () = assert!(ray::OUTCOME + 4 == ray::COMMITTED + hit::T);
    given.ray.store(ray::OUTCOME, &so_far);
    let shader = code.u32(handle::INTERSECTION).unless(is_triangle(), u64::from(handle::ANY_HIT));
    Arguments { record: hit_group(query, Found::Candidate, given), ..given }
        .call_recorded(shader, false);

    let [outcome, t] = given.ray.load(ray::OUTCOME);
    let outcome = outcome.unless(is_triangle(), given.hit.dword(hit::VERDICT));
    code.when(outcome.ne(u64::from(verdict::IGNORE)), || {
        code.either(is_triangle(), || query.confirm(), || query.generate(t.as_float()));
        query.terminate_if(outcome.eq(u64::from(verdict::TERMINATE)));
    });
}

/// The address of a hit's entry in the binding table.
fn hit_group<'c>(query: Query<'c>, found: Found, given: Arguments<'c>) -> Int<'c> {
    let [offset, stride] = given.ray.load(ray::TABLE_OFFSET);
    let of_geometry = query.hit(found, Hit::Geometry) * stride + offset;
    Table::Hit.record(query.instance(found).table_offset() + of_geometry)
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
