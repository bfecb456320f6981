//! Transform feedback's stores, and all of it for the hardware's vertex stage. There the chip gives a
//! wave the vertices of whole primitives in order, and says where they go and how many fit.

use nir::{Builder, Op, Value};

use super::arguments::Argument;
use super::descriptors::{BUFFER, BUFFER_BYTES};
use super::place::Place;
use super::workgroup::only_if;
use super::{Lowering, bit_field};
use crate::UserData;

/// In [`Argument::FeedbackCounts`], as a shift and a width.
const FITTING_VERTICES: (u32, u32) = (16, 7);

impl Lowering<'_> {
    pub(super) fn capture_vertex(&mut self, b: &mut Builder, stream: u32) {
        if self.context.buffers_of(stream).next().is_none() {
            return;
        }
        let (counts, lane) = (self.arguments.read(b, Argument::FeedbackCounts), self.lane(b));
        let fitting = bit_field(b, counts, FITTING_VERTICES.0, FITTING_VERTICES.1);
        let fits = b.op(Op::ULt, &[lane, fitting]);
        only_if(b, fits, |b| {
            let first = self.arguments.read(b, Argument::FeedbackIndex);
            let index = b.op(Op::IAdd, &[first, lane]);
            for (buffer, stride) in self.context.buffers_of(stream) {
                let dwords = self.arguments.read(b, Argument::FeedbackOffset(buffer as u8));
                let (descriptor, start) =
                    (self.feedback_buffer(b, buffer), b.op_imm(Op::Shl, dwords, 2));
                let vertex = Place::in_buffer(descriptor, start).element(b, index, stride);
                self.write_captures(b, buffer, vertex);
            }
        });
    }

    pub(super) fn feedback_buffer(&mut self, b: &mut Builder, buffer: usize) -> Value {
        self.table_entry(b, UserData::FeedbackBuffers, BUFFER, buffer as u32 * BUFFER_BYTES)
    }

    /// Writes the outputs that a buffer takes.
    pub(super) fn write_captures(&self, b: &mut Builder, buffer: usize, vertex: Place) {
        for capture in self.context.feedback().captures.iter().filter(|it| it.buffer == buffer) {
            if let Some(value) =
                self.wide_output(b, capture.varying.location, capture.varying.component)
            {
                vertex.plus(capture.offset).store(b, value);
            }
        }
    }
}
