//! The two shaders of every ray tracing pipeline: that which starts a wave, and that which traces a ray.
//!
//! Hits are written at once to where shaders look for them. Across a call the traversal keeps only its
//! place in the trees, and it reads the ray again if it has further to go.

use nir::rays::call::{Arguments, Table, handle, header, hit, on_stack, pipeline, ray, verdict};
use nir::rays::tree::{self, NO_NODE};
use nir::rays::{Instance, Leaf, Ray, TriangleHit, Walk, flag, has};
use nir::{Code, Int, Local, Op, Pointer, Slot, SystemValue, Type, Variable};

use super::candidates::Candidates;

/// Where the traversal's frame has its stack of nodes, and its candidates.
const NODES: u32 = header::BYTES;
const CANDIDATES: u32 = NODES + Walk::STACK_BYTES;

/// The parts of a triangle's hit, of four dwords each.
const TRIANGLE_PARTS: [u32; 2] = [hit::T, hit::INSTANCE];

/// Calls the ray generation shader, which then returns to the shader that ends the wave.
pub fn launch(code: &Code) {
    let [low, high] = code.system_address(SystemValue::RayPipeline, pipeline::EXIT).halves();
    on_stack(code, 0).store(header::RETURN_ADDRESS, &[low, high, code.u32(0)]);
    let arguments =
        Arguments { record: Table::Generation.start(code), ..Arguments::of(code.u32(0)) };
    arguments.call(arguments.shader(code.u32(handle::MAIN)), true);
}

pub fn traverse(code: &Code, judges_hits: bool) {
    let held_bytes = if judges_hits { Candidates::BYTES } else { 0 };
    code.shader_mut().info.scratch_bytes = CANDIDATES + held_bytes;
    let trace = Trace::start(code);
    if judges_hits {
        trace.walk_and_judge(Candidates::new(on_stack(code, CANDIDATES)));
    } else {
        trace.walk_to_the_end();
    }
    trace.call_closest_hit_or_miss();
}

#[derive(Clone, Copy)]
struct Trace<'c> {
    code: &'c Code,
    walk: Walk<'c>,
    /// The traversal's own, with the committed hit. Until there is one, its instance is no node.
    given: Arguments<'c>,
}

impl<'c> Trace<'c> {
    fn start(code: &'c Code) -> Self {
        let state = Variable { element: Type::B32, rows: 1, columns: Walk::COLUMNS };
        let slot = Slot { variable: code.builder().variable(state), column: 0 };
        let walk = Walk {
            state: Local { code, slot, row: code.u32(0).value },
            stack: on_stack(code, NODES),
            end: code.local(code.u32(0)),
            instance: code.local(code.u32(NO_NODE)),
        };
        let given = Arguments::given(code);
        let given = Arguments { hit: given.ray.plus(ray::COMMITTED), ..given };
        walk.start(given.ray.qword(ray::TREE));
        given.hit.store(hit::INSTANCE, &[code.u32(NO_NODE)]);
        Self { code, walk, given }
    }

    fn follow_ray(self) {
        let traced = self.given.read_ray();
        let flags = traced.flags | self.code.system(SystemValue::RayPipeline, pipeline::FLAGS);
        self.walk.follow(Ray { flags, ..traced });
        self.walk.end.set(traced.t_max.as_int());
        self.walk.return_to_instance();
    }

    /// With no shader to ask, every triangle counts and no procedural box does.
    fn walk_to_the_end(self) {
        let Self { code, walk, given } = self;
        self.follow_ray();
        code.repeat(|| {
            let commit = |found| {
                self.write_triangle(found, given.hit);
                self.end_at(found);
            };
            walk.visit_boxes_and_triangles(|| code.bool(true), commit);
            walk.leave_instance(|| {});
            code.break_if(walk.has_ended());
            walk.visit_other(walk.node(), |_| {});
        });
    }

    fn walk_and_judge(self, held: Candidates<'c>) {
        let Self { code, walk, given } = self;
        code.repeat(|| {
            held.drop_beyond(given.hit.dword(hit::T).as_float());
            let has_further_to_go = !walk.has_ended();
            let is_needed = in_any_lane(has_further_to_go & held.is_empty());
            code.when(has_further_to_go & is_needed, || self.gather(held));
            code.break_if(held.is_empty());
            self.judge_first(held);
        });
    }

    /// Walks until each lane has a candidate or has ended. A lane that has one would only wait for the
    /// others, so it walks on with them for as long as it has room for more.
    fn gather(self, held: Candidates<'c>) {
        let Self { code, walk, given } = self;
        let hold = || {
            held.add();
            code.when(held.is_full(), || walk.pause());
        };
        let take_triangle = |found: TriangleHit<'c>| {
            let place = held.vacant().offset().unless(found.leaf.is_opaque, given.hit.offset());
            self.write_triangle(found, given.hit.moved_to(place));
            let commit = || {
                self.end_at(found);
                held.clear_if(found.ends_ray);
            };
            code.either(found.leaf.is_opaque, commit, hold);
        };
        self.follow_ray();
        code.when(walk.is_paused(), || walk.pop());
        code.repeat(|| {
            walk.visit_boxes_and_triangles(|| in_any_lane(held.is_empty()), take_triangle);
            walk.leave_instance(|| walk.instance.set(code.u32(NO_NODE)));
            let stops = walk.has_ended() | walk.is_paused();
            code.break_if(stops | !in_any_lane(!stops & held.is_empty()));
            walk.visit_other(walk.node(), |leaf| {
                self.write_procedural(leaf, held.vacant());
                hold();
            });
        });
    }

    fn end_at(self, found: TriangleHit<'c>) {
        self.walk.end.set(found.t.as_int());
        self.walk.terminate_if(found.ends_ray);
    }

    fn write_triangle(self, found: TriangleHit<'c>, to: Pointer<'c>) {
        let ([leaf, primitive, geometry], [u, v]) = (found.leaf.ids(), found.weights);
        let kind = self.code.u32(hit::BACK_FACE) - found.is_front.resize(32, false);
        to.store(hit::T, &[found.t.as_int(), kind, primitive, geometry]);
        to.store(hit::INSTANCE, &[self.walk.instance.get(), leaf, u.as_int(), v.as_int()]);
    }

    /// Its distance is not known yet, so it is given one that is never too far.
    fn write_procedural(self, found: Leaf<'c>, to: Pointer<'c>) {
        let [leaf, primitive, geometry] = found.ids();
        to.store(hit::T, &[self.code.u32(f32::MIN.to_bits())]);
        to.store(hit::PRIMITIVE, &[primitive, geometry, self.walk.instance.get(), leaf]);
        to.store(hit::IS_OPAQUE, &[found.is_opaque.resize(32, false)]);
    }

    /// Calls a triangle's any-hit shader, or a box's intersection shader.
    fn judge_first(self, held: Candidates<'c>) {
        let (Self { code, walk, given }, candidate) = (self, held.take());
        let [geometry, instance, leaf] = candidate.load(hit::GEOMETRY);
        let is_triangle = tree::has_type(leaf, tree::TRIANGLE);
        // An opaque hit may have come before it since.
        let is_near = candidate.dword(hit::T).as_float().lt(given.hit.dword(hit::T).as_float());
        let unjudged = code.u32(verdict::IGNORE).unless(is_near, u64::from(verdict::ACCEPT));
        candidate.store(hit::VERDICT, &[unjudged]);
        given.ray.store(ray::OUTCOME, &[code.u32(verdict::IGNORE)]);
        let callee =
            Arguments { record: self.hit_group(instance, geometry), hit: candidate, ..given };
        let place = code.u32(handle::INTERSECTION).unless(is_triangle, u64::from(handle::ANY_HIT));
        let shader = callee.shader(place);
        code.when(is_near & shader.ne(0), || callee.call(shader, false));

        let parts = TRIANGLE_PARTS.map(|at| (at, candidate.load::<4>(at)));
        let is_triangle = tree::has_type(candidate.dword(hit::LEAF), tree::TRIANGLE);
        let outcome =
            given.ray.dword(ray::OUTCOME).unless(is_triangle, candidate.dword(hit::VERDICT));
        let is_accepted = outcome.ne(u64::from(verdict::IGNORE));
        let ends = is_accepted & has(given.ray.dword(ray::FLAGS), flag::TERMINATE_ON_FIRST_HIT)
            | outcome.eq(u64::from(verdict::TERMINATE));
        // An intersection shader has committed its own hit.
        code.when(is_accepted & is_triangle, || {
            parts.iter().for_each(|(at, part)| given.hit.store(*at, part));
        });
        walk.terminate_if(ends);
        held.clear_if(ends);
    }

    fn call_closest_hit_or_miss(self) {
        let Self { code, given, .. } = self;
        let [geometry, instance] = given.hit.load(hit::GEOMETRY);
        let is_missed = instance.eq(u64::from(NO_NODE));
        let skips = has(given.ray.dword(ray::FLAGS), flag::SKIP_CLOSEST_HIT);
        let record = code.local(Table::Miss.record(given.ray.dword(ray::MISS_INDEX)));
        let shader = code.local(record.get().like(0));
        code.when(is_missed | !skips, || {
            code.when(!is_missed, || record.set(self.hit_group(instance, geometry)));
            shader.set(Arguments { record: record.get(), ..given }.shader(code.u32(handle::MAIN)));
        });
        let callee = Arguments { record: record.get(), ..given };
        code.when(shader.get().ne(0), || callee.call(shader.get(), true));
    }

    /// The address of a hit's entry in the binding table.
    fn hit_group(self, instance: Int<'c>, geometry: Int<'c>) -> Int<'c> {
        let [offset, stride] = self.given.ray.load(ray::TABLE_OFFSET);
        let instance = Instance::new(self.given.ray.qword(ray::TREE), instance);
        Table::Hit.record(instance.table_offset() + (geometry * stride + offset))
    }
}

fn in_any_lane(condition: Int<'_>) -> Int<'_> {
    let code = condition.code;
    code.int(code.typed(Op::Ballot, Type::B64, &[condition.value])).ne(0)
}
