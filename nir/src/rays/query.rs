//! The traversal of a ray through two levels of trees, which stops at each hit that a shader must judge.
//!
//! It goes depth first, nearest child first. A box's other children wait on a stack in scratch memory,
//! which [`MAX_LEVELS`] bounds, so no node needs to know its parent. Marks on the stack say where an
//! instance ends, and where the ray does.
//!
//! There are two loops, as in Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs"
//! (2009). The inner one visits what the chip tests, boxes and triangles, and in it the ray never changes.
//! The outer one takes the rest: instances, procedural boxes and marks.
//!
//! The state is one row of a variable, and what a shader never asks for is dead code.

use super::tree::{self, MAX_LEVELS, NO_NODE, instance, primitive};
use super::{Instance, Ray, Vector, flag, has};
use crate::{Access, Float, Int, Local, Op, Pointer, Slot, Type, Value};

/// The columns of the state. An address takes two, and a vector three.
const TOP: u8 = 0;
const FLAGS: u8 = 2;
const MASK: u8 = 3;
const T_MIN: u8 = 4;
/// An origin and a direction, as they were given and in the space of the current tree.
const WORLD: u8 = 5;
const CURRENT: u8 = 11;
const INVERSE_DIRECTION: u8 = 17;
const BASE: u8 = 20;
/// What to visit next, and the offset of the stack's last entry, which comes after that.
const NODE: u8 = 22;
const LAST: u8 = 23;
const INSTANCE_FLAGS: u8 = 24;
const CANDIDATE: u8 = 25;
const COMMITTED: u8 = CANDIDATE + Hit::ALL.len() as u8;

/// The marks. Their types make the inner loop stop at them.
const END_OF_RAY: u32 = NO_NODE;
const END_OF_INSTANCE: u32 = NO_NODE - 1;
/// This one is never on the stack. It costs the inner loop less than a second exit would.
const AT_CANDIDATE: u32 = NO_NODE - 8;
/// The unused bytes below the stack, which keep the offsets of a push from being negative.
const SLACK: u32 = 8;

const CULLS_TRIANGLES: u64 = flag::CULL_FRONT | flag::CULL_BACK | flag::SKIP_TRIANGLES;

/// Which of its two hits a query is asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Candidate,
    Committed,
}

/// What is known of a hit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hit {
    /// One of the three constants.
    Kind,
    /// Before anything is committed, the ray's end.
    T,
    U,
    V,
    /// These two are 0 or 1.
    IsFront,
    IsOpaque,
    /// The ids of two nodes.
    Instance,
    Leaf,
    Primitive,
    Geometry,
}

impl Hit {
    pub const NOTHING: u32 = 0;
    pub const TRIANGLE: u32 = 1;
    pub const PROCEDURAL: u32 = 2;

    const ALL: [Self; 10] = {
        use Hit::*;
        [Kind, T, U, V, IsFront, IsOpaque, Instance, Leaf, Primitive, Geometry]
    };
}

/// What the flags of a ray and of its instance ask for. It is worked out ahead of the inner loop.
#[derive(Clone, Copy)]
struct Rules<'c> {
    all_are_opaque: Int<'c>,
    /// Those that were built so.
    some_are_opaque: Int<'c>,
    flips_facing: Int<'c>,
    /// Whether any flag culls triangles.
    culls: Int<'c>,
    ends_at_first_hit: Int<'c>,
}

impl<'c> Rules<'c> {
    fn is_opaque(self, geometry: Int<'c>) -> Int<'c> {
        self.all_are_opaque | self.some_are_opaque & has(geometry, primitive::OPAQUE.into())
    }
}

#[derive(Clone, Copy)]
pub struct Query<'c> {
    state: Local<'c>,
    stack: Pointer<'c>,
}

impl<'c> Query<'c> {
    /// A query is this many dwords of a variable, and this much scratch memory. A box leaves at most
    /// three children waiting, and each of the two trees a mark.
    pub const COLUMNS: u8 = COMMITTED + Hit::ALL.len() as u8;
    pub const STACK_BYTES: u32 = SLACK + 4 * 2 * (1 + 3 * MAX_LEVELS);

    /// The query in a row of a variable. The stacks of its rows follow each other from `stacks` on.
    pub fn new(variable: u32, row: Int<'c>, stacks: Pointer<'c>) -> Self {
        let state = Local { code: row.code, slot: Slot { variable, column: 0 }, row: row.value };
        Self { state, stack: stacks.at(row * u64::from(Self::STACK_BYTES)) }
    }

    pub fn initialize(self, ray: Ray<'c>) {
        let code = self.state.code;
        self.set_all(TOP, ray.tree.halves());
        self.set_all(FLAGS, [ray.flags, ray.mask, ray.t_min.as_int()]);
        self.set_ray(WORLD, [ray.origin, ray.direction]);
        self.enter_world();
        self.set(NODE, code.u32(tree::ROOT).unless(ray.tree.eq(0), u64::from(END_OF_RAY)));
        self.stack.store(SLACK, &[code.u32(END_OF_RAY)]);
        self.set(LAST, self.stack.plus(SLACK).offset());
        self.set_hit(Found::Committed, Hit::Kind, code.u32(Hit::NOTHING));
        self.set_hit(Found::Committed, Hit::T, ray.t_max.as_int());
    }

    /// Goes on to the next candidate, and gives whether there is one.
    pub fn proceed(self) -> Int<'c> {
        let code = self.state.code;
        let has_candidate = code.local(code.bool(false));
        code.exactly(|| {
            code.repeat(|| {
                // Or the last candidate would be kept through the whole loop.
                for field in Hit::ALL.into_iter().filter(|&it| it != Hit::Instance) {
                    self.set_hit(Found::Candidate, field, code.int(code.undef(Type::B32)));
                }
                self.visit_boxes_and_triangles();
                code.when(self.get(NODE).eq(u64::from(AT_CANDIDATE)), || {
                    self.pop();
                    self.set_hit(Found::Candidate, Hit::Kind, code.u32(Hit::TRIANGLE));
                    self.set_hit(Found::Candidate, Hit::IsOpaque, code.u32(0));
                    has_candidate.set(code.bool(true));
                    code.op(Op::Break, &[]);
                });
                code.when(self.get(NODE).eq(u64::from(END_OF_INSTANCE)), || {
                    self.enter_world();
                    self.pop();
                });
                let node = self.get(NODE);
                code.break_if(node.eq(u64::from(END_OF_RAY)));
                code.when(type_of(node).eq(u64::from(tree::PROCEDURAL)), || {
                    self.pop();
                    self.visit_procedural(node, has_candidate);
                });
                code.when(type_of(node).eq(u64::from(tree::INSTANCE)), || {
                    self.visit_instance(node)
                });
            })
        });
        has_candidate.get()
    }

    /// Commits the candidate.
    pub fn confirm(self) {
        for field in Hit::ALL {
            self.set_hit(Found::Committed, field, self.hit(Found::Candidate, field));
        }
        self.terminate_if(has(self.flags(), flag::TERMINATE_ON_FIRST_HIT));
    }

    /// Commits a procedural candidate at this distance, if the ray reaches that.
    pub fn generate(self, t: Float<'c>) {
        let end = self.hit(Found::Committed, Hit::T).as_float();
        t.code.when(t.ge(self.t_min().as_float()) & end.ge(t), || {
            self.set_hit(Found::Candidate, Hit::T, t.as_int());
            self.confirm();
        });
    }

    /// For a caller that keeps the committed hit elsewhere: drops it, and ends the ray at this distance.
    pub fn forget_committed(self, t_max: Float<'c>) {
        let code = self.state.code;
        for field in Hit::ALL {
            self.set_hit(Found::Committed, field, code.int(code.undef(Type::B32)));
        }
        self.set_hit(Found::Committed, Hit::Kind, code.u32(Hit::NOTHING));
        self.set_hit(Found::Committed, Hit::T, t_max.as_int());
    }

    /// Leaves nothing to visit.
    pub fn terminate_if(self, condition: Int<'c>) {
        self.set(NODE, self.get(NODE).unless(condition, u64::from(END_OF_RAY)));
    }

    pub fn flags(self) -> Int<'c> {
        self.get(FLAGS)
    }

    pub fn t_min(self) -> Int<'c> {
        self.get(T_MIN)
    }

    /// The origin and the direction.
    pub fn world_ray(self) -> [Vector<'c>; 2] {
        self.ray(WORLD)
    }

    pub fn object_ray(self, found: Found) -> [Vector<'c>; 2] {
        match found {
            Found::Candidate => self.ray(CURRENT),
            Found::Committed => self.instance(found).to_object(self.world_ray()),
        }
    }

    pub fn hit(self, found: Found, field: Hit) -> Int<'c> {
        self.get(column_of(found, field))
    }

    pub fn instance(self, found: Found) -> Instance<'c> {
        Instance::new(self.address(TOP), self.hit(found, Hit::Instance))
    }

    fn last_entry(self) -> Pointer<'c> {
        self.stack.moved_to(self.get(LAST))
    }

    fn pop(self) {
        self.set(NODE, self.last_entry().dword(0));
        self.set(LAST, self.get(LAST) - 4);
    }

    /// Until the next node is neither, or a triangle is a candidate.
    fn visit_boxes_and_triangles(self) {
        let (code, rules) = (self.state.code, self.rules());
        let [origin, direction, inverse] = [CURRENT, CURRENT + 3, INVERSE_DIRECTION]
            .map(|first| code.vector(&self.vector(first).map(|it| it.value)));
        let base = self.address(BASE);
        code.repeat(|| {
            let (node, end) = (self.get(NODE), self.hit(Found::Committed, Hit::T));
            code.break_if(!type_of(node).ult(u64::from(tree::INSTANCE)));
            // It is read whether it is needed or not, since the wait for the test hides that.
            self.set(NODE, self.last_entry().dword(0));
            let pointer = base + node.resize(64, false);
            let args = [Value::NONE, pointer.value, end.value, origin, direction, inverse];
            let result = code.typed(Op::IntersectRay, Type::vector(32, 4), &args);
            let result = [0, 1, 2, 3].map(|index| code.int(code.extract(result, index)));

            let is_box = type_of(node).eq(u64::from(tree::BOX));
            // Most triangles are missed, and this tells so without a division.
            let measures @ [t, divisor, ..] = result.map(Int::as_float);
            let is_within_reach = t.abs().lt(divisor.abs() * end.as_float());
            code.when(!is_box & is_within_reach, || {
                self.visit_triangle(node, pointer, measures, rules)
            });

            let [nearest, second, third, fourth] = result;
            let descends = is_box & nearest.ne(u64::from(NO_NODE));
            self.set(NODE, self.get(NODE).unless(descends, nearest));
            self.set(LAST, self.get(LAST) - code.u32(4).unless(descends, 0));
            code.when(is_box & second.ne(u64::from(NO_NODE)), || {
                self.push([fourth, third], second)
            });
        });
    }

    /// A child that is missed is stored too, and overwritten by the next. Only its id is negative, since
    /// no buffer has 16 GiB.
    fn push(self, farther: [Int<'c>; 2], nearer: Int<'c>) {
        let mut last = self.get(LAST);
        for (child, at) in farther.into_iter().zip([4, 8]) {
            self.stack.moved_to(last).store(at, &[child]);
            last = last + (child.shifted(Op::SShr, child.code.u32(31)) << 2);
        }
        self.stack.moved_to(last).store(12, &[nearer]);
        self.set(LAST, last + 12);
    }

    fn visit_instance(self, node: Int<'c>) {
        let (code, entered) = (self.state.code, Instance(tree::node(self.address(BASE), node)));
        let [low, high, index_and_mask, flags] = entered.0.load(instance::BASE);
        let enter = || {
            self.enter(low.pack(high), entered.to_object(self.world_ray()));
            self.last_entry().store(4, &[code.u32(END_OF_INSTANCE)]);
            self.set(LAST, self.get(LAST) + 4);
            self.set(INSTANCE_FLAGS, flags);
            self.set_hit(Found::Candidate, Hit::Instance, node);
            self.set(NODE, code.u32(tree::ROOT));
        };
        code.either((index_and_mask >> 24 & self.get(MASK)).ne(0), enter, || self.pop());
    }

    /// The stack's last entry is about to be popped.
    fn visit_triangle(
        self,
        node: Int<'c>,
        pointer: Int<'c>,
        measures: [Float<'c>; 4],
        rules: Rules<'c>,
    ) {
        let (code, [t, divisor, u, v]) = (self.state.code, measures);
        let [t, u, v] = [t, u, v].map(|it| it / divisor);
        let is_front = code.f32(0.0).lt(divisor) ^ rules.flips_facing;
        const _: () = assert!(tree::TRIANGLE == 0);
        let [index, geometry] =
            Pointer::global(tree::address_of(pointer), Access::READ_ONLY).load(primitive::IDS);
        let is_opaque = rules.is_opaque(geometry);
        let is_near =
            self.t_min().as_float().lt(t) & t.lt(self.hit(Found::Committed, Hit::T).as_float());
        let counts = code.local(is_near);
        code.when(rules.culls, || counts.set(is_near & !self.culls_triangle(is_front, is_opaque)));
        code.when(counts.get(), || {
            let describe = |found| {
                let measures = [t.as_int(), u.as_int(), v.as_int(), is_front.resize(32, false)];
                self.set_all(column_of(found, Hit::T), measures);
                self.set_ids(found, node, [index, geometry]);
            };
            let commit = || {
                describe(Found::Committed);
                self.set_hit(Found::Committed, Hit::Kind, code.u32(Hit::TRIANGLE));
                let instance = self.hit(Found::Candidate, Hit::Instance);
                self.set_hit(Found::Committed, Hit::Instance, instance);
                self.terminate_if(rules.ends_at_first_hit);
            };
            code.either(is_opaque, commit, || {
                describe(Found::Candidate);
                self.set(NODE, code.u32(AT_CANDIDATE));
                self.set(LAST, self.get(LAST) + 4);
            });
        });
    }

    fn visit_procedural(self, node: Int<'c>, found: Local) {
        let (code, ids) =
            (self.state.code, tree::node(self.address(BASE), node).load(primitive::IDS));
        let is_opaque = self.rules().is_opaque(ids[1]);
        code.when(
            !(has(self.flags(), flag::SKIP_BOXES) | self.culls_by_opacity(is_opaque)),
            || {
                self.set_hit(Found::Candidate, Hit::Kind, code.u32(Hit::PROCEDURAL));
                self.set_hit(Found::Candidate, Hit::IsOpaque, is_opaque.resize(32, false));
                self.set_ids(Found::Candidate, node, ids);
                found.set(code.bool(true));
                code.op(Op::Break, &[]);
            },
        );
    }

    fn rules(self) -> Rules<'c> {
        let (of_ray, of_instance) = (self.flags(), self.get(INSTANCE_FLAGS));
        let unless_overruled = |is_opaque: Int<'c>| {
            has(of_ray, flag::OPAQUE) | is_opaque & !has(of_ray, flag::NOT_OPAQUE)
        };
        Rules {
            all_are_opaque: unless_overruled(has(of_instance, instance::FORCE_OPAQUE.into())),
            some_are_opaque: unless_overruled(!has(of_instance, instance::FORCE_NOT_OPAQUE.into())),
            flips_facing: has(of_instance, instance::FLIPS_FACING.into()),
            culls: has(of_ray, CULLS_TRIANGLES | flag::CULL_OPAQUE | flag::CULL_NOT_OPAQUE),
            ends_at_first_hit: has(of_ray, flag::TERMINATE_ON_FIRST_HIT),
        }
    }

    fn culls_triangle(self, is_front: Int<'c>, is_opaque: Int<'c>) -> Int<'c> {
        let by_facing = is_front & has(self.flags(), flag::CULL_FRONT)
            | !is_front & has(self.flags(), flag::CULL_BACK);
        by_facing & !has(self.get(INSTANCE_FLAGS), instance::NEVER_CULLED.into())
            | has(self.flags(), flag::SKIP_TRIANGLES)
            | self.culls_by_opacity(is_opaque)
    }

    fn culls_by_opacity(self, is_opaque: Int<'c>) -> Int<'c> {
        is_opaque & has(self.flags(), flag::CULL_OPAQUE)
            | !is_opaque & has(self.flags(), flag::CULL_NOT_OPAQUE)
    }

    fn set_ids(self, found: Found, leaf: Int<'c>, [index, geometry]: [Int<'c>; 2]) {
        self.set_all(column_of(found, Hit::Leaf), [leaf, index, geometry & tree::INDEX_MASK]);
    }

    fn enter_world(self) {
        self.enter(tree::base_of(self.address(TOP)), self.world_ray());
    }

    fn enter(self, base: Int<'c>, ray: [Vector<'c>; 2]) {
        self.set_all(BASE, base.halves());
        self.set_ray(CURRENT, ray);
        self.set_all(INVERSE_DIRECTION, ray[1].map(|it| it.rcp().as_int()));
    }

    fn column(self, column: u8) -> Local<'c> {
        Local { slot: Slot { column, ..self.state.slot }, ..self.state }
    }

    fn get(self, column: u8) -> Int<'c> {
        self.column(column).get()
    }

    fn address(self, first: u8) -> Int<'c> {
        self.get(first).pack(self.get(first + 1))
    }

    fn vector(self, first: u8) -> Vector<'c> {
        [0, 1, 2].map(|axis| self.get(first + axis).as_float())
    }

    fn ray(self, first: u8) -> [Vector<'c>; 2] {
        [self.vector(first), self.vector(first + 3)]
    }

    fn set(self, column: u8, value: Int) {
        self.column(column).set(value);
    }

    fn set_all(self, first: u8, values: impl IntoIterator<Item = Int<'c>>) {
        (first..).zip(values).for_each(|(column, value)| self.set(column, value));
    }

    fn set_ray(self, first: u8, ray: [Vector<'c>; 2]) {
        self.set_all(first, ray.into_iter().flatten().map(Float::as_int));
    }

    fn set_hit(self, found: Found, field: Hit, value: Int) {
        self.set(column_of(found, field), value);
    }
}

fn column_of(found: Found, field: Hit) -> u8 {
    field as u8 + if found == Found::Committed { COMMITTED } else { CANDIDATE }
}

fn type_of(node: Int<'_>) -> Int<'_> {
    node & ((1 << tree::TYPE_BITS) - 1)
}
