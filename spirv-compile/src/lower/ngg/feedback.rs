//! Transform feedback and the counting of primitives, as a primitive shader does them.
//!
//! One thread moves each buffer's offset past all of the workgroup's primitives, in the order of the
//! workgroups. If some do not fit, it moves the offsets back by those: a later workgroup may see them
//! too far on meanwhile, but has no room either way. Each thread with a primitive that fits then copies
//! its vertices from LDS.

use nir::{Access, AtomicOp, Builder, Code, Data, Inst, Memory, Op, Space, Storage, Type, Value};
use spirv_front::limits::FEEDBACK_BUFFERS;

use super::{CORNER_BITS, ORDERED_ID};
use crate::lower::place::Place;
use crate::lower::workgroup::{meet, only_if, value_if};
use crate::lower::{Lowering, bit_field, close_retry_loop, image_query};
use crate::plan::StreamPlan;
use crate::{PrimitiveCounter, UserData};

/// A stream's primitives, as one thread sees them.
pub(super) struct Captured<'a> {
    pub number: u32,
    pub stream: &'a StreamPlan,
    /// The thread's own primitive, if it has one, and how many of the workgroup's come before it.
    pub word: Value,
    pub is_primitive: Value,
    pub rank: Value,
    pub total: Value,
}

/// Takes some more dwords of LDS.
pub(super) fn more_lds(b: &mut Builder, dwords: u32) -> Place {
    let bytes = &mut b.shader_mut().info.shared_bytes;
    let start = std::mem::replace(bytes, *bytes + 4 * dwords);
    Place::in_lds(b, start)
}

fn atomic(b: &mut Builder, atomic: AtomicOp, address: Value, offset: u32, value: Value) -> Value {
    let ty = b.ty(value);
    let memory =
        Memory { atomic, offset, ..Memory::new(Space::Global, Access::COHERENT, ty.bytes() as u8) };
    let args = [address, b.u32(0), value, Value::NONE];
    b.push(Inst::new(Op::Atomic, ty, Data::Memory(memory)), &args)
}

impl Lowering<'_> {
    /// The vertices lie in LDS by thread, from `first` on.
    pub(super) fn capture_primitives(
        &mut self,
        b: &mut Builder,
        streams: &[Captured],
        first: Place,
        stride: u32,
    ) {
        // Where each buffer's part starts, and how many primitives of each stream fit.
        let (starts, fitting) =
            (more_lds(b, FEEDBACK_BUFFERS as u32), more_lds(b, streams.len() as u32));
        let thread = self.thread(b);
        let is_first = b.op_imm(Op::IEq, thread, 0);
        only_if(b, is_first, |b| self.reserve(b, streams, starts, fitting));
        meet(b, Storage::SHARED);

        let corners = self.corners(b);
        for (index, &Captured { number, stream, word, is_primitive, rank, .. }) in
            (0..).zip(streams)
        {
            let fitting = fitting.plus(4 * index).load(b, Type::B32);
            let fits = b.op(Op::ULt, &[rank, fitting]);
            let is_written = b.op(Op::And, &[is_primitive, fits]);
            only_if(b, is_written, |b| {
                for corner in 0..self.context.primitive().corners() {
                    let exists = b.op_imm(Op::UGe, corners, (corner + 1).into());
                    only_if(b, exists, |b| {
                        let thread = bit_field(b, word, corner * self.corner_step(), CORNER_BITS);
                        let vertex = first.element(b, thread, stride).plus(stream.start);
                        self.load_emitted(b, stream, |offset| vertex.plus(offset));
                        for (buffer, stride) in self.context.buffers_of(number) {
                            let start = starts.plus(4 * buffer as u32).load(b, Type::B32);
                            let descriptor = self.feedback_buffer(b, buffer);
                            let primitive =
                                Place::in_buffer(descriptor, start).row(b, rank, corners, stride);
                            self.write_captures(b, buffer, primitive.plus(corner * stride));
                        }
                    });
                }
            });
        }
    }

    fn reserve(&mut self, b: &mut Builder, streams: &[Captured], starts: Place, fitting: Place) {
        let (context, id) = (self.context, self.group_field(b, ORDERED_ID));
        let corners = self.corners(b);
        let primitive_bytes =
            context.feedback().buffers.map(|it| b.op_imm(Op::IMul, corners, it.stride.into()));
        // Each buffer of a stream, with the bytes that a primitive takes.
        let buffers = |it: &Captured| {
            context.buffers_of(it.number).map(move |(buffer, _)| (buffer, primitive_bytes[buffer]))
        };
        let takes_turns = self.target().has_feedback_registers;
        let mut offsets = [Value::NONE; FEEDBACK_BUFFERS];
        takes_turns.then(|| b.op(Op::BeginTurn, &[id]));
        for stream in streams {
            for (buffer, bytes) in buffers(stream) {
                let bytes = b.op(Op::IMul, &[stream.total, bytes]);
                offsets[buffer] = self.advance(b, buffer, id, bytes);
                starts.plus(4 * buffer as u32).store(b, offsets[buffer]);
            }
        }
        takes_turns.then(|| b.op(Op::EndTurn, &[id]));

        for (index, stream) in (0..).zip(streams) {
            let (mut written, mut needed) = (stream.total, b.u32(0));
            for (buffer, bytes) in buffers(stream) {
                let size = self.feedback_size(b, buffer);
                let code = Code::new(&mut *b);
                let (size, start) = (code.int(size), code.int(offsets[buffer]));
                written =
                    code.int(written).umin((size - start.umin(size)).udiv(code.int(bytes))).value;
                needed = size.ne(0).choose(stream.total, needed);
            }
            fitting.plus(4 * index).store(b, written);
            let excess = b.op(Op::ISub, &[needed, written]);
            let overflows = b.op_imm(Op::INe, excess, 0);
            only_if(b, overflows, |b| {
                for (buffer, bytes) in buffers(stream) {
                    let bytes = b.op(Op::IMul, &[excess, bytes]);
                    self.rewind(b, buffer, bytes);
                }
            });
            let counts = [
                (PrimitiveCounter::Written(stream.number), written),
                (PrimitiveCounter::Needed(stream.number), needed),
            ];
            self.add_to_counters(b, &counts);
        }
    }

    fn feedback_size(&mut self, b: &mut Builder, buffer: usize) -> Value {
        let descriptor = self.feedback_buffer(b, buffer);
        image_query::buffer_bytes(b, descriptor)
    }

    /// Gives the old offset.
    fn advance(&mut self, b: &mut Builder, buffer: usize, id: Value, bytes: Value) -> Value {
        if self.target().has_feedback_registers {
            return b.push(
                Inst::new(Op::AdvanceFeedback, Type::B32, Data::Index(buffer as u32)),
                &[bytes],
            );
        }
        // While nothing is captured, the ids in memory are not those of the workgroups.
        let (size, zero) = (self.feedback_size(b, buffer), b.u32(0));
        let (is_bound, table) =
            (b.op_imm(Op::INe, size, 0), self.arguments.user(b, UserData::FeedbackBuffers));
        value_if(b, is_bound, zero, |b| {
            let request = b.typed(Op::Pack, Type::B64, &[id, bytes]);
            b.op(Op::Loop, &[]);
            let old = atomic(b, AtomicOp::OrderedAdd, table, state_offset(buffer), request);
            let [turn, offset] = Code::new(&mut *b).int(old).halves().map(|half| half.value);
            let is_own_turn = b.op(Op::IEq, &[turn, id]);
            b.op(Op::If, &[is_own_turn]);
            close_retry_loop(b);
            b.typed(Op::Phi, Type::B32, &[offset])
        })
    }

    fn rewind(&mut self, b: &mut Builder, buffer: usize, bytes: Value) {
        if self.target().has_feedback_registers {
            b.push(Inst::new(Op::RewindFeedback, Type::B32, Data::Index(buffer as u32)), &[bytes]);
        } else {
            let table = self.arguments.user(b, UserData::FeedbackBuffers);
            atomic(b, AtomicOp::Sub, table, state_offset(buffer) + 4, bytes);
        }
    }

    /// For a whole wave, which has this many primitives.
    pub(super) fn count_generated(&mut self, b: &mut Builder, stream: u32, count: Value) {
        let is_missed =
            self.context.plan.geometry.is_some() && !self.target().counts_emitted_ngg_primitives;
        let counts =
            [(PrimitiveCounter::Generated(stream), count), (PrimitiveCounter::Emitted, count)];
        self.add_to_counters(b, &counts[..1 + usize::from(is_missed)]);
    }

    /// One lane adds, if a query is active.
    pub(super) fn add_to_counters(
        &mut self,
        b: &mut Builder,
        counts: &[(PrimitiveCounter, Value)],
    ) {
        let counters = self.arguments.user(b, UserData::PrimitiveCounters);
        let is_wanted = b.op_imm(Op::INe, counters, 0);
        only_if(b, is_wanted, |b| {
            let is_elected = b.op(Op::Elect, &[]);
            only_if(b, is_elected, |b| {
                for &(counter, count) in counts {
                    let count = b.resize(count, Type::B64);
                    atomic(b, AtomicOp::Add, counters, counter.offset(), count);
                }
            });
        });
    }
}

/// Of a buffer's ordered id in memory. Its offset follows.
fn state_offset(buffer: usize) -> u32 {
    UserData::FEEDBACK_OFFSETS + 8 * buffer as u32
}
