//! The traversal of a ray through two levels of trees, which stops at each hit that a shader must judge.
//!
//! It goes depth first, nearest child first. A box's other children wait on a stack in scratch memory,
//! which [`MAX_LEVELS`] bounds, so no node needs to know its parent. Entering an instance marks the
//! stack's *floor*, and the ray returns to the world's space when it pops below that.
//!
//! The state is one row of a variable, and what a shader never asks for is dead code.

use super::tree::{self, MAX_LEVELS, NO_NODE, instance, primitive};
use super::{Instance, Ray, Vector, flag, has};
use crate::{Code, Float, Int, Local, Op, Pointer, Slot, Space, Type, Value};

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
/// What to visit before the stack, or `NO_NODE`.
const NODE: u8 = 22;
/// In bytes.
const DEPTH: u8 = 23;
const FLOOR: u8 = 24;
const INSTANCE_FLAGS: u8 = 25;
const CANDIDATE: u8 = 26;
const COMMITTED: u8 = CANDIDATE + Hit::ALL.len() as u8;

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

#[derive(Clone, Copy)]
pub struct Query<'c> {
    state: Local<'c>,
    stack: Pointer<'c>,
}

impl<'c> Query<'c> {
    /// A query is this many dwords of a variable, and this much scratch memory. A box leaves at most
    /// three children waiting.
    pub const COLUMNS: u8 = COMMITTED + Hit::ALL.len() as u8;
    pub const STACK_BYTES: u32 = 4 * 3 * 2 * MAX_LEVELS;

    /// The query in a row of a variable. The stacks of its rows follow each other from `stacks` on.
    pub fn new(code: &'c Code, variable: u32, row: Value, stacks: u32) -> Self {
        let stack = Pointer::within(Space::Scratch, code.int(row) * u64::from(Self::STACK_BYTES));
        let state = Local { code, slot: Slot { variable, column: 0 }, row };
        Self { state, stack: stack.plus(stacks) }
    }

    pub fn initialize(self, ray: Ray<'c>) {
        let code = self.state.code;
        self.set_all(TOP, ray.tree.halves());
        self.set_all(FLAGS, [ray.flags, ray.mask, ray.t_min.as_int()]);
        self.set_ray(WORLD, [ray.origin, ray.direction]);
        self.enter_world();
        self.set(NODE, code.u32(tree::ROOT).unless(ray.tree.eq(0), u64::from(NO_NODE)));
        self.set(DEPTH, code.u32(0));
        self.set_hit(Found::Committed, Hit::Kind, code.u32(Hit::NOTHING));
        self.set_hit(Found::Committed, Hit::T, ray.t_max.as_int());
    }

    /// Goes on to the next candidate, and gives whether there is one.
    pub fn proceed(self) -> Int<'c> {
        let code = self.state.code;
        let has_candidate = code.local(code.bool(false));
        code.exactly(|| {
            code.repeat(|| {
                code.when(self.get(NODE).eq(u64::from(NO_NODE)), || self.pop(has_candidate));
                let node = self.get(NODE);
                let result = self.intersect(node);
                let ty = node & ((1 << tree::TYPE_BITS) - 1);
                let visit_leaf = || {
                    self.set(NODE, code.u32(NO_NODE));
                    code.either(
                        ty.eq(u64::from(tree::INSTANCE)),
                        || self.visit_instance(node),
                        || self.visit_primitive(node, ty, result, has_candidate),
                    );
                };
                code.either(ty.eq(u64::from(tree::BOX)), || self.visit_box(result), visit_leaf);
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

    /// Leaves nothing to visit.
    pub fn terminate_if(self, condition: Int<'c>) {
        for (column, end) in [(NODE, NO_NODE), (DEPTH, 0), (FLOOR, 0)] {
            self.set(column, self.get(column).unless(condition, u64::from(end)));
        }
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

    fn pop(self, has_candidate: Local) {
        let (code, depth) = (self.state.code, self.get(DEPTH));
        code.when(depth.eq(self.get(FLOOR)), || {
            // Or the last candidate would be kept through the whole loop.
            for field in Hit::ALL.into_iter().filter(|&it| it != Hit::Instance) {
                self.set_hit(Found::Candidate, field, code.int(code.undef(Type::B32)));
            }
            has_candidate.set(code.bool(false));
            code.break_if(depth.eq(0));
            self.enter_world();
        });
        self.set(DEPTH, depth - 4);
        self.set(NODE, self.stack.at(depth - 4).dword(0));
    }

    fn intersect(self, node: Int<'c>) -> [Int<'c>; 4] {
        let code = self.state.code;
        let vector = |first| code.vector(&self.vector(first).map(|it| it.value));
        let args = [
            Value::NONE,
            (self.address(BASE) + node.resize(64, false)).value,
            self.hit(Found::Committed, Hit::T).value,
            vector(CURRENT),
            vector(CURRENT + 3),
            vector(INVERSE_DIRECTION),
        ];
        let result = code.typed(Op::IntersectRay, Type::vector(32, 4), &args);
        [0, 1, 2, 3].map(|index| code.int(code.extract(result, index)))
    }

    fn visit_box(self, [nearest, second, third, fourth]: [Int<'c>; 4]) {
        let code = self.state.code;
        self.set(NODE, nearest);
        code.when(second.ne(u64::from(NO_NODE)), || {
            // A child that is missed is stored too, and overwritten by the next.
            let mut depth = self.get(DEPTH);
            for child in [fourth, third] {
                self.stack.at(depth).store(0, &[child]);
                depth = depth + code.u32(4).unless(child.eq(u64::from(NO_NODE)), 0);
            }
            self.stack.at(depth).store(0, &[second]);
            self.set(DEPTH, depth + 4);
        });
    }

    fn visit_instance(self, node: Int<'c>) {
        let (code, entered) = (self.state.code, Instance::new(self.address(TOP), node));
        let [low, high, index_and_mask, flags] = entered.0.load(instance::BASE);
        code.when((index_and_mask >> 24 & self.get(MASK)).ne(0), || {
            self.enter(low.pack(high), entered.to_object(self.world_ray()), self.get(DEPTH));
            self.set(INSTANCE_FLAGS, flags);
            self.set_hit(Found::Candidate, Hit::Instance, node);
            self.set(NODE, code.u32(tree::ROOT));
        });
    }

    fn visit_primitive(self, node: Int<'c>, ty: Int<'c>, result: [Int<'c>; 4], found: Local) {
        let (code, flags, of_instance) = (self.state.code, self.flags(), self.get(INSTANCE_FLAGS));
        let is_triangle = ty.eq(u64::from(tree::TRIANGLE));
        let [t, divisor, u, v] = result.map(Int::as_float);
        let [t, u, v] = [t, u, v].map(|it| it / divisor);
        let is_front = code.f32(0.0).lt(divisor) ^ has(of_instance, instance::FLIPS_FACING.into());
        let is_culled = (is_front & has(flags, flag::CULL_FRONT)
            | !is_front & has(flags, flag::CULL_BACK))
            & !has(of_instance, instance::NEVER_CULLED.into());
        let is_near =
            self.t_min().as_float().lt(t) & t.lt(self.hit(Found::Committed, Hit::T).as_float());
        let is_hit = is_triangle & is_near & !is_culled & !has(flags, flag::SKIP_TRIANGLES)
            | !is_triangle & !has(flags, flag::SKIP_BOXES);

        code.when(is_hit, || {
            let [index, geometry] = tree::node(self.address(BASE), node).load(primitive::IDS);
            const _: () = assert!(instance::FORCE_NOT_OPAQUE >> 1 == primitive::OPAQUE);
            let as_built = geometry & !(of_instance >> 1) | of_instance;
            let is_opaque = has(flags, flag::OPAQUE)
                | has(as_built, primitive::OPAQUE.into()) & !has(flags, flag::NOT_OPAQUE);
            let is_culled = is_opaque & has(flags, flag::CULL_OPAQUE)
                | !is_opaque & has(flags, flag::CULL_NOT_OPAQUE);
            code.when(!is_culled, || {
                let kind = code.u32(Hit::PROCEDURAL).unless(is_triangle, u64::from(Hit::TRIANGLE));
                let [is_front, opacity] = [is_front, is_opaque].map(|it| it.resize(32, false));
                let measures = [kind, t.as_int(), u.as_int(), v.as_int(), is_front, opacity];
                self.set_all(column_of(Found::Candidate, Hit::Kind), measures);
                let ids = [node, index, geometry & tree::INDEX_MASK];
                self.set_all(column_of(Found::Candidate, Hit::Leaf), ids);
                found.set(code.bool(true));
                code.break_if(!(is_triangle & is_opaque));
                self.set_hit(Found::Candidate, Hit::Kind, code.u32(Hit::TRIANGLE));
                self.confirm();
            });
        });
    }

    fn enter_world(self) {
        self.enter(tree::base_of(self.address(TOP)), self.world_ray(), self.state.code.u32(0));
    }

    fn enter(self, base: Int<'c>, ray: [Vector<'c>; 2], floor: Int<'c>) {
        self.set_all(BASE, base.halves());
        self.set_ray(CURRENT, ray);
        self.set_all(INVERSE_DIRECTION, ray[1].map(|it| it.rcp().as_int()));
        self.set(FLOOR, floor);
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
