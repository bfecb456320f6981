//! The way of a ray through two levels of trees. What becomes of its hits is the caller's matter.
//!
//! It goes depth first, nearest child first. A box's other children wait on a stack in scratch memory,
//! which [`MAX_LEVELS`] bounds, so no node needs to know its parent. Marks on the stack say where an
//! instance ends, and where the ray does.
//!
//! There are two loops, as in Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs"
//! (2009). The inner one visits what the chip tests, boxes and triangles, and in it the ray never changes.
//! The outer one is the caller's, and takes the rest: instances, procedural boxes and marks.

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

/// The marks. Their types make the inner loop stop at them.
const END_OF_RAY: u32 = NO_NODE;
const END_OF_INSTANCE: u32 = NO_NODE - 1;
/// This one is never on the stack. It costs the inner loop less than a second exit would.
const PAUSED: u32 = NO_NODE - 8;
/// The unused bytes below the stack, which keep the offsets of a push from being negative.
const SLACK: u32 = 8;

const CULLS_TRIANGLES: u64 = flag::CULL_FRONT | flag::CULL_BACK | flag::SKIP_TRIANGLES;

/// A leaf that the ray meets, and that no flag culls.
#[derive(Clone, Copy)]
pub struct Leaf<'c> {
    node: Int<'c>,
    /// Its [`primitive::IDS`].
    words: [Int<'c>; 2],
    pub is_opaque: Int<'c>,
}

impl<'c> Leaf<'c> {
    /// Its node's id, its index in its geometry, and the geometry's.
    pub fn ids(self) -> [Int<'c>; 3] {
        [self.node, self.words[0], self.words[1] & tree::INDEX_MASK]
    }
}

/// Where the ray meets a triangle, between its start and its end.
#[derive(Clone, Copy)]
pub struct TriangleHit<'c> {
    pub leaf: Leaf<'c>,
    pub t: Float<'c>,
    pub weights: [Float<'c>; 2],
    pub is_front: Int<'c>,
    /// Whether the ray goes no further once this is committed.
    pub ends_ray: Int<'c>,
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
pub struct Walk<'c> {
    /// The first of its columns in a row of a variable.
    pub state: Local<'c>,
    pub stack: Pointer<'c>,
    /// How far the ray reaches.
    pub end: Local<'c>,
    /// The id of the instance that was entered last.
    pub instance: Local<'c>,
}

impl<'c> Walk<'c> {
    pub const COLUMNS: u8 = INSTANCE_FLAGS + 1;
    /// A box leaves at most three children waiting, and each of the two trees a mark.
    pub const STACK_BYTES: u32 = SLACK + 4 * 2 * (1 + 3 * MAX_LEVELS);

    /// Takes all of a ray but its end, in the top tree. The nodes that wait stay as they are.
    pub fn follow(self, ray: Ray<'c>) {
        self.set_all(TOP, ray.tree.halves());
        self.set_all(FLAGS, [ray.flags, ray.mask, ray.t_min.as_int()]);
        self.set_ray(WORLD, [ray.origin, ray.direction]);
        self.enter_world();
    }

    /// Leaves just the root to visit, of the tree at this address.
    pub fn start(self, top: Int<'c>) {
        let code = self.state.code;
        self.set(NODE, code.u32(tree::ROOT).unless(top.eq(0), u64::from(END_OF_RAY)));
        self.stack.store(SLACK, &[code.u32(END_OF_RAY)]);
        self.set(LAST, self.stack.plus(SLACK).offset());
    }

    /// After [`follow`](Self::follow), goes back into [`instance`](Self::instance) unless that is no node.
    pub fn return_to_instance(self) {
        let (code, id) = (self.state.code, self.instance.get());
        self.set(INSTANCE_FLAGS, code.u32(0));
        code.when(id.ne(u64::from(NO_NODE)), || {
            let entered = Instance::new(self.top(), id);
            let [low, high, _, flags] = entered.0.load(instance::BASE);
            self.enter(low.pack(high), entered.to_object(self.world_ray()));
            self.set(INSTANCE_FLAGS, flags);
        });
    }

    /// Stops at the leaf that is being visited, until the next [`pop`](Self::pop).
    pub fn pause(self) {
        self.set(NODE, self.state.code.u32(PAUSED));
        self.set(LAST, self.get(LAST) + 4);
    }

    /// Leaves nothing to visit.
    pub fn terminate_if(self, condition: Int<'c>) {
        self.set(NODE, self.get(NODE).unless(condition, u64::from(END_OF_RAY)));
    }

    pub fn is_paused(self) -> Int<'c> {
        self.node().eq(u64::from(PAUSED))
    }

    pub fn has_ended(self) -> Int<'c> {
        self.node().eq(u64::from(END_OF_RAY))
    }

    /// What is visited next.
    pub fn node(self) -> Int<'c> {
        self.get(NODE)
    }

    /// The address of the top tree.
    pub fn top(self) -> Int<'c> {
        self.address(TOP)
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

    /// In the space of the current tree.
    pub fn current_ray(self) -> [Vector<'c>; 2] {
        self.ray(CURRENT)
    }

    fn last_entry(self) -> Pointer<'c> {
        self.stack.moved_to(self.get(LAST))
    }

    pub fn pop(self) {
        self.set(NODE, self.last_entry().dword(0));
        self.set(LAST, self.get(LAST) - 4);
    }

    /// Until the next node is neither, or a condition fails that is the same in all lanes.
    pub fn visit_boxes_and_triangles(
        self,
        goes_on: impl FnOnce() -> Int<'c>,
        on_hit: impl FnOnce(TriangleHit<'c>),
    ) {
        let (code, rules) = (self.state.code, self.rules());
        let [origin, direction, inverse] = [CURRENT, CURRENT + 3, INVERSE_DIRECTION]
            .map(|first| code.vector(&self.vector(first).map(|it| it.value)));
        let base = self.address(BASE);
        code.repeat(|| {
            let (node, end) = (self.get(NODE), self.end.get());
            let first_left_out = code.u32(0).unless(goes_on(), u64::from(tree::INSTANCE));
            code.break_if(!tree::type_of(node).ult(first_left_out));
            // It is read whether it is needed or not, since the wait for the test hides that.
            self.set(NODE, self.last_entry().dword(0));
            let pointer = base + node.resize(64, false);
            let args = [Value::NONE, pointer.value, end.value, origin, direction, inverse];
            let result = code.typed(Op::IntersectRay, Type::vector(32, 4), &args);
            let result = [0, 1, 2, 3].map(|index| code.int(code.extract(result, index)));

            let is_box = tree::has_type(node, tree::BOX);
            // Most triangles are missed, and this tells so without a division.
            let measures @ [t, divisor, ..] = result.map(Int::as_float);
            let is_within_reach = t.abs().lt(divisor.abs() * end.as_float());
            code.when(!is_box & is_within_reach, || {
                self.visit_triangle(node, pointer, measures, rules, on_hit)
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

    /// If the walk is at the end of an instance, goes on in the top tree.
    pub fn leave_instance(self, on_leaving: impl FnOnce()) {
        self.state.code.when(self.node().eq(u64::from(END_OF_INSTANCE)), || {
            self.enter_world();
            self.pop();
            on_leaving();
        });
    }

    /// Visits a [`node`](Self::node) if it is a procedural box or an instance. The walk must have
    /// neither ended nor paused, since those marks have the type of a procedural box.
    pub fn visit_other(self, node: Int<'c>, on_procedural: impl FnOnce(Leaf<'c>)) {
        let code = self.state.code;
        code.when(tree::has_type(node, tree::PROCEDURAL), || {
            self.pop();
            self.visit_procedural(node, on_procedural);
        });
        code.when(tree::has_type(node, tree::INSTANCE), || self.visit_instance(node));
    }

    fn visit_instance(self, node: Int<'c>) {
        let (code, entered) = (self.state.code, Instance(tree::node(self.address(BASE), node)));
        let [low, high, index_and_mask, flags] = entered.0.load(instance::BASE);
        let enter = || {
            self.enter(low.pack(high), entered.to_object(self.world_ray()));
            self.last_entry().store(4, &[code.u32(END_OF_INSTANCE)]);
            self.set(LAST, self.get(LAST) + 4);
            self.set(INSTANCE_FLAGS, flags);
            self.instance.set(node);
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
        on_hit: impl FnOnce(TriangleHit<'c>),
    ) {
        let (code, [t, divisor, u, v]) = (self.state.code, measures);
        let [t, u, v] = [t, u, v].map(|it| it / divisor);
        let is_front = code.f32(0.0).lt(divisor) ^ rules.flips_facing;
        const _: () = assert!(tree::TRIANGLE == 0);
        let [index, geometry] =
            Pointer::global(tree::address_of(pointer), Access::READ_ONLY).load(primitive::IDS);
        let is_opaque = rules.is_opaque(geometry);
        let is_near = self.t_min().as_float().lt(t) & t.lt(self.end.get().as_float());
        let counts = code.local(is_near);
        code.when(rules.culls, || counts.set(is_near & !self.culls_triangle(is_front, is_opaque)));
        code.when(counts.get(), || {
            let leaf = Leaf { node, words: [index, geometry], is_opaque };
            let ends_ray = rules.ends_at_first_hit;
            on_hit(TriangleHit { leaf, t, weights: [u, v], is_front, ends_ray });
        });
    }

    fn visit_procedural(self, node: Int<'c>, on_meeting: impl FnOnce(Leaf<'c>)) {
        let words = tree::node(self.address(BASE), node).load(primitive::IDS);
        let is_opaque = self.rules().is_opaque(words[1]);
        let is_culled = has(self.flags(), flag::SKIP_BOXES) | self.culls_by_opacity(is_opaque);
        self.state.code.when(!is_culled, || on_meeting(Leaf { node, words, is_opaque }));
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
}
