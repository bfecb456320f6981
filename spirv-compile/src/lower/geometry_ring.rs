//! A geometry shader without NGG, and its copy shader.
//!
//! An invocation writes each vertex to the GSVS ring and tells the chip with a message. The chip makes
//! primitives of them, and runs the copy shader as a vertex shader, with where each lies. So the
//! layout is the chip's. A wave's part of the ring has stream after stream, and in each, 16 lanes at a
//! time. Those have component after component, and in each, vertex after vertex: a dword for each lane.

use amdgpu::isa::message;
use nir::{Access, Builder, Op, Rebuilder, Value};

use super::arguments::{Argument, VertexId};
use super::outputs::release_stores;
use super::place::Place;
use super::workgroup::{Lanes, close_if, declare_workgroup, only_if, send_message};
use super::{Lowering, bit_field};
use crate::error::Result;
use crate::{GeometryInterface, Primitive, UserData, VertexInterface};

const INTERLEAVED_LANES: u32 = 16;
const VERTEX_BYTES: u32 = 4 * INTERLEAVED_LANES;

/// In [`Argument::FeedbackCounts`], as a shift and a width.
const STREAM: (u32, u32) = (24, 2);

impl Lowering<'_> {
    pub(super) fn ring_geometry_shader(&mut self, r: &mut Rebuilder) -> GeometryInterface {
        let (plan, group) = (self.geometry(), self.geometry().group());
        declare_workgroup(r, group.vertices.max(plan.invocations()), plan.lds_bytes());
        self.shade_geometry_inputs(r);

        // A wave with no invocation has no part of the ring, and sends nothing.
        self.open_for(r, Lanes::Primitives);
        self.last_part(r);
        release_stores(r);
        let wave = self.wave_id(r);
        send_message(r, message::GS_DONE, wave);
        close_if(r);
        let ring_dwords =
            plan.streams.each_ref().map(|it| it.as_ref().map_or(0, |it| it.ring_dwords()));
        GeometryInterface {
            source: self.context.vertex_source(),
            last_input: 0,
            group,
            ring_dwords,
        }
    }

    /// From one component of a vertex to the next.
    fn ring_stride(&self) -> u32 {
        self.geometry().amplification.max_vertices * VERTEX_BYTES
    }

    pub(super) fn emit_to_ring(&mut self, b: &mut Builder, number: u32, index: Value) {
        let (plan, stride) = (self.geometry(), self.ring_stride());
        let Some(stream) = &plan.streams[number as usize] else { return };
        let earlier =
            plan.used_streams().take_while(|it| it.0 < number).map(|it| it.1.ring_dwords());
        let start = earlier.sum::<u32>() * stride * (self.target().wave_size / INTERLEAVED_LANES);

        let ring = self.arguments.user(b, UserData::GeometryRing);
        let (wave, lane) = (self.arguments.read(b, Argument::GeometryRingOffset), self.lane(b));
        let row = b.op_imm(Op::UShr, lane, INTERLEAVED_LANES.ilog2().into());
        let column = b.op_imm(Op::And, lane, (INTERLEAVED_LANES - 1).into());
        let first = Place::in_ring(ring, wave, Access::NON_TEMPORAL).plus(start);
        let first = first.element(b, row, stream.ring_dwords() * stride).element(b, column, 4);
        self.if_in_range(b, index, |this, b| {
            let vertex = first.element(b, index, VERTEX_BYTES);
            this.store_emitted(b, stream, |offset| vertex.plus(offset / 4 * stride));
            this.tell_of_stream(b, message::GS_EMIT, number);
        });
    }

    pub(super) fn cut_strip(&mut self, b: &mut Builder, stream: u32) {
        if self.context.primitive() != Primitive::Point
            && self.geometry().streams[stream as usize].is_some()
        {
            self.tell_of_stream(b, message::GS_CUT, stream);
        }
    }

    fn tell_of_stream(&mut self, b: &mut Builder, event: u16, stream: u32) {
        let wave = self.wave_id(b);
        send_message(b, message::GS | event | (stream as u16) << message::GS_STREAM_SHIFT, wave);
    }

    /// A wave has vertices of one stream. Those of the first are rasterised, and the chip runs the
    /// others only for transform feedback.
    pub(super) fn copy_shader(&mut self, b: &mut Builder) -> Result<VertexInterface> {
        let (plan, stride) = (self.geometry(), self.ring_stride());
        let ring = self.arguments.user(b, UserData::GeometryRing);
        let dwords = self.arguments.read(b, Argument::Vertex(VertexId::Index));
        let offset = b.op_imm(Op::Shl, dwords, 2);
        let vertex = Place::in_ring(ring, offset, Access::READ_ONLY | Access::NON_TEMPORAL);
        let has_others = self.context.feedback().buffers.iter().any(|buffer| buffer.stream != 0);
        let mut interface = Ok(VertexInterface::default());
        for (number, stream) in plan.used_streams().take(if has_others { usize::MAX } else { 1 }) {
            let mut is_own = b.bool(true);
            if has_others {
                let counts = self.arguments.read(b, Argument::FeedbackCounts);
                let given = bit_field(b, counts, STREAM.0, STREAM.1);
                is_own = b.op_imm(Op::IEq, given, number.into());
            }
            only_if(b, is_own, |b| {
                self.load_emitted(b, stream, |offset| vertex.plus(offset / 4 * stride));
                self.capture_vertex(b, number);
                if number == 0 {
                    interface = self.export_vertex(b);
                }
            });
        }
        interface
    }
}
