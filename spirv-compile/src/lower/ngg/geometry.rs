//! A geometry shader under NGG.
//!
//! Each vertex that an invocation may emit has a slot in LDS, and in the end a thread that exports
//! it, with the primitive that it completes. The vertices are not compacted: a slot that stays empty
//! exports a vertex that nothing uses, and a null primitive. So the workgroup can ask for room at once,
//! and needs no scan.
//!
//! Beside a vertex is what turns the word of the primitive whose corners are all that thread into the
//! word of its own primitive. That is a constant wherever its place in the strip is one.

use nir::{Builder, Code, Op, Rebuilder, Storage, Type, Value};

use super::feedback::{Captured, more_lds};
use super::{GROUP_PRIMITIVES, NULL_PRIMITIVE, export_primitive};
use crate::error::Result;
use crate::lower::Lowering;
use crate::lower::outputs::release_stores;
use crate::lower::place::Place;
use crate::lower::workgroup::{Lanes, close_if, declare_workgroup, meet, only_if, value_if};
use crate::plan::StreamPlan;
use crate::{Primitive, PrimitiveGroup, VertexInterface};

impl Lowering<'_> {
    pub(super) fn amplifying_shader(
        &mut self,
        r: &mut Rebuilder,
    ) -> Result<(VertexInterface, PrimitiveGroup)> {
        let (plan, group) = (self.geometry(), self.geometry().group());
        let max_vertices = plan.amplification.max_vertices;
        declare_workgroup(r, group.vertices.max(plan.slots()), plan.lds_bytes());
        let invocations = self.group_field(r, GROUP_PRIMITIVES);
        let (slots, thread) =
            (r.op_imm(Op::IMul, invocations, max_vertices.into()), self.thread(r));
        self.request_room(r, |_, _| [slots; 2]);

        let has_slot = r.op(Op::ULt, &[thread, slots]);
        let first = Place::in_lds(r, plan.slots_start());
        let own = first.element(r, thread, plan.slot_stride);
        let null = r.u32(NULL_PRIMITIVE);
        let may_stay_empty = plan.used_streams().filter(|it| it.1.fewest_vertices < max_vertices);
        if may_stay_empty.clone().next().is_some() {
            only_if(r, has_slot, |b| {
                may_stay_empty.for_each(|it| own.plus(it.1.primitive_offset()).store(b, null))
            });
        }
        self.shade_geometry_inputs(r);

        self.open_for(r, Lanes::Primitives);
        self.last_part(r);
        close_if(r);
        if self.context.writes_memory() {
            // Its stores are by other waves than those that export.
            release_stores(r);
        }
        meet(r, Storage::SHARED);

        let (_, rasterized) = plan.used_streams().next().expect("the first stream is always used");
        r.op(Op::If, &[has_slot]);
        let word = self.primitive_word(r, own, rasterized);
        export_primitive(r, word);
        self.load_emitted(r, rasterized, |offset| own.plus(offset));
        let interface = self.export_vertex(r)?;
        close_if(r);

        if self.context.state.counts_primitives || self.context.captures() {
            self.count_and_capture(r, has_slot, own, first);
        }
        Ok((interface, group))
    }

    pub(in crate::lower) fn emit_to_slot(
        &mut self,
        b: &mut Builder,
        number: u32,
        index: Value,
        strip_index: Value,
    ) {
        let plan = self.geometry();
        let Some(stream) = &plan.streams[number as usize] else { return };
        let thread = self.thread(b);
        let first = Place::in_lds(b, plan.slots_start()).element(
            b,
            thread,
            plan.amplification.max_vertices * plan.slot_stride,
        );
        self.if_in_range(b, index, |this, b| {
            let slot = first.element(b, index, plan.slot_stride);
            this.store_emitted(b, stream, |offset| slot.plus(stream.start + offset));
            let addend = this.primitive_addend(b, strip_index);
            slot.plus(stream.primitive_offset()).store(b, addend);
        });
    }

    /// For the vertex at this index in its strip.
    fn primitive_addend(&mut self, b: &mut Builder, strip_index: Value) -> Value {
        // How many slots back each corner is. Odd triangles are turned over around their provoking vertex.
        let [even, odd, odd_if_last] = match self.context.primitive() {
            Primitive::Point => [[0; 3]; 3],
            Primitive::Line => [[1, 0, 0]; 3],
            Primitive::Triangle => [[2, 1, 0], [2, 0, 1], [1, 2, 0]],
        };
        let is_last = self.last_vertex_provokes(b);
        let [even, odd, odd_if_last] =
            [even, odd, odd_if_last].map(|back| b.u32(self.word_of(back).wrapping_neg()));
        let odd = b.select(is_last, odd_if_last, odd);
        let code = Code::new(b);
        let (even, odd) = (code.int(even), code.int(odd));
        let strip_index = code.int(strip_index);
        let is_too_early = strip_index.ult(u64::from(self.context.primitive().corners() - 1));
        even.unless((strip_index & 1).ne(0), odd)
            .unless(is_too_early, u64::from(NULL_PRIMITIVE))
            .value
    }

    fn word_of(&self, corners: [u32; 3]) -> u32 {
        corners.iter().rfold(0, |word, corner| word << self.corner_step() | corner)
    }

    /// That of the primitive which this thread's vertex completes.
    fn primitive_word(&mut self, b: &mut Builder, own: Place, stream: &StreamPlan) -> Value {
        let (thread, addend) =
            (self.thread(b), own.plus(stream.primitive_offset()).load(b, Type::B32));
        let corners = self.context.primitive().corners();
        let each_corner = self.word_of([0, 1, 2].map(|corner| (corner < corners).into()));
        let code = Code::new(b);
        (code.int(thread) * u64::from(each_corner) + code.int(addend)).value
    }

    /// Counts each stream's primitives, and ranks them across the waves for transform feedback.
    fn count_and_capture(&mut self, b: &mut Builder, has_slot: Value, own: Place, first: Place) {
        let plan = self.geometry();
        let most_waves = b.shader().info.workgroup_invocations().div_ceil(self.target().wave_size);
        let (wave, waves) = (self.wave_index(b), self.wave_count(b));
        let mut captured = Vec::new();
        for (number, stream) in plan.used_streams() {
            let null = b.u32(NULL_PRIMITIVE);
            let word = value_if(b, has_slot, null, |b| self.primitive_word(b, own, stream));
            let is_primitive = b.op_imm(Op::SGe, word, 0);
            let lanes = b.typed(Op::Ballot, Type::B64, &[is_primitive]);
            let count = b.op(Op::BitCount, &[lanes]);
            if self.context.state.counts_primitives {
                self.count_generated(b, number, count);
            }
            if self.context.buffers_of(number).next().is_some() {
                let counts = more_lds(b, most_waves);
                counts.element(b, wave, 4).store(b, count);
                let (rank, total) = (b.op(Op::CountBelow, &[lanes]), b.u32(0));
                captured
                    .push((Captured { number, stream, word, is_primitive, rank, total }, counts));
            }
        }
        if captured.is_empty() {
            return;
        }
        meet(b, Storage::SHARED);
        for (captured, counts) in &mut captured {
            for other in 0..most_waves {
                let count = counts.plus(4 * other).load(b, Type::B32);
                let code = Code::new(&mut *b);
                let below = |limit| {
                    code.u32(0).unless(code.u32(other).ult(code.int(limit)), code.int(count))
                };
                captured.rank = (code.int(captured.rank) + below(wave)).value;
                captured.total = (code.int(captured.total) + below(waves)).value;
            }
        }
        let captured = Vec::from_iter(captured.into_iter().map(|it| it.0));
        self.capture_primitives(b, &captured, first, plan.slot_stride);
    }
}
