//! A ray query: a [`Walk`] that stops at each hit that the shader must judge.
//!
//! The state is one row of a variable, and what a shader never asks for is dead code.

use super::{Instance, Leaf, Ray, TriangleHit, Vector, Walk, flag, has};
use crate::{Float, Int, Local, Op, Pointer, Slot, Type};

/// The first columns of the two hits.
const CANDIDATE: u8 = Walk::COLUMNS;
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
    pub walk: Walk<'c>,
}

impl<'c> Query<'c> {
    /// A query is this many dwords of a variable, and this much scratch memory.
    pub const COLUMNS: u8 = COMMITTED + Hit::ALL.len() as u8;
    pub const STACK_BYTES: u32 = Walk::STACK_BYTES;

    /// The query in a row of a variable. The stacks of its rows follow each other from `stacks` on.
    pub fn new(variable: u32, row: Int<'c>, stacks: Pointer<'c>) -> Self {
        let state = Local { code: row.code, slot: Slot { variable, column: 0 }, row: row.value };
        let stack = stacks.at(row * u64::from(Self::STACK_BYTES));
        let end = column_of(state, Found::Committed, Hit::T);
        let instance = column_of(state, Found::Candidate, Hit::Instance);
        Self { walk: Walk { state, stack, end, instance } }
    }

    pub fn initialize(self, ray: Ray<'c>) {
        self.walk.follow(ray);
        self.walk.start(ray.tree);
        self.set_hit(Found::Committed, Hit::Kind, ray.tree.code.u32(Hit::NOTHING));
        self.set_hit(Found::Committed, Hit::T, ray.t_max.as_int());
    }

    /// Goes on to the next candidate, and gives whether there is one.
    pub fn proceed(self) -> Int<'c> {
        let (walk, code) = (self.walk, self.walk.state.code);
        let has_candidate = code.local(code.bool(false));
        let stop = || {
            has_candidate.set(code.bool(true));
            code.op(Op::Break, &[]);
        };
        code.exactly(|| {
            code.repeat(|| {
                // Or the last candidate would be kept through the whole loop.
                for field in Hit::ALL.into_iter().filter(|&it| it != Hit::Instance) {
                    self.set_hit(Found::Candidate, field, code.int(code.undef(Type::B32)));
                }
                walk.visit_boxes_and_triangles(|| code.bool(true), |hit| self.take_triangle(hit));
                code.when(walk.is_paused(), || {
                    walk.pop();
                    self.set_hit(Found::Candidate, Hit::Kind, code.u32(Hit::TRIANGLE));
                    self.set_hit(Found::Candidate, Hit::IsOpaque, code.u32(0));
                    stop();
                });
                walk.leave_instance(|| {});
                let node = walk.node();
                code.break_if(walk.has_ended());
                walk.visit_other(node, |leaf| {
                    self.set_hit(Found::Candidate, Hit::Kind, code.u32(Hit::PROCEDURAL));
                    self.set_hit(Found::Candidate, Hit::IsOpaque, leaf.is_opaque.resize(32, false));
                    self.set_ids(Found::Candidate, leaf);
                    stop();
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
        self.walk.terminate_if(has(self.walk.flags(), flag::TERMINATE_ON_FIRST_HIT));
    }

    /// Commits a procedural candidate at this distance, if the ray reaches that.
    pub fn generate(self, t: Float<'c>) {
        let end = self.hit(Found::Committed, Hit::T).as_float();
        t.code.when(t.ge(self.walk.t_min().as_float()) & end.ge(t), || {
            self.set_hit(Found::Candidate, Hit::T, t.as_int());
            self.confirm();
        });
    }

    pub fn object_ray(self, found: Found) -> [Vector<'c>; 2] {
        match found {
            Found::Candidate => self.walk.current_ray(),
            Found::Committed => self.instance(found).to_object(self.walk.world_ray()),
        }
    }

    pub fn hit(self, found: Found, field: Hit) -> Int<'c> {
        column_of(self.walk.state, found, field).get()
    }

    pub fn instance(self, found: Found) -> Instance<'c> {
        Instance::new(self.walk.top(), self.hit(found, Hit::Instance))
    }

    fn take_triangle(self, hit: TriangleHit<'c>) {
        let (code, [u, v]) = (hit.t.code, hit.weights.map(Float::as_int));
        let describe = |found| {
            let measures = [hit.t.as_int(), u, v, hit.is_front.resize(32, false)];
            for (field, value) in [Hit::T, Hit::U, Hit::V, Hit::IsFront].into_iter().zip(measures) {
                self.set_hit(found, field, value);
            }
            self.set_ids(found, hit.leaf);
        };
        let commit = || {
            describe(Found::Committed);
            self.set_hit(Found::Committed, Hit::Kind, code.u32(Hit::TRIANGLE));
            self.set_hit(Found::Committed, Hit::Instance, self.walk.instance.get());
            self.walk.terminate_if(hit.ends_ray);
        };
        code.either(hit.leaf.is_opaque, commit, || {
            describe(Found::Candidate);
            self.walk.pause();
        });
    }

    fn set_ids(self, found: Found, leaf: Leaf<'c>) {
        for (field, id) in [Hit::Leaf, Hit::Primitive, Hit::Geometry].into_iter().zip(leaf.ids()) {
            self.set_hit(found, field, id);
        }
    }

    fn set_hit(self, found: Found, field: Hit, value: Int) {
        column_of(self.walk.state, found, field).set(value);
    }
}

fn column_of(state: Local<'_>, found: Found, field: Hit) -> Local<'_> {
    let column = field as u8 + if found == Found::Committed { COMMITTED } else { CANDIDATE };
    Local { slot: Slot { column, ..state.slot }, ..state }
}
