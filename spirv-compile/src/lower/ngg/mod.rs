//! NGG without culling: a primitive shader does the work that fixed function did for the last stage
//! before the rasteriser.
//!
//! The first wave of a workgroup asks for room for all its vertices and primitives, unless the chip
//! knows them. Without a [`geometry`] shader, each wave exports its primitives as they came, and runs
//! the shader on the lanes that have a vertex. From gfx11 their parameters go to the attribute ring.

mod feedback;
mod geometry;
mod mesh;
mod mesh_outputs;

use amdgpu::isa::{Export, message};
use nir::{Builder, Code, Data, Op, Rebuilder, Storage, Type, Value};

use self::feedback::Captured;
pub(super) use self::mesh::Mesh;
use super::arguments::Argument;
use super::outputs::Channels;
use super::place::Place;
use super::workgroup::{Lanes, close_if, declare_workgroup, meet, only_if, send_message};
use super::{Lowering, bit_field};
use crate::error::Result;
use crate::link::Record;
use crate::plan::{StreamPlan, lds_stride};
use crate::{PrimitiveGroup, UserData, VertexInterface, VertexSource};

/// The vertices, and the primitives, of a workgroup without a geometry shader.
const GROUP_THREADS: u32 = 128;
/// The most LDS that such a workgroup takes for what it captures.
const CAPTURED_LDS_BYTES: u32 = 32 << 10;

/// In [`Argument::GroupCounts`], as a shift and a width.
const GROUP_VERTICES: (u32, u32) = (12, 9);
const GROUP_PRIMITIVES: (u32, u32) = (22, 9);
const ORDERED_ID: (u32, u32) = (0, 12);

/// Where a request counts the primitives. The vertices are below.
const REQUESTED_PRIMITIVES: u32 = 12;

const NULL_PRIMITIVE: u32 = 1 << 31;
/// The bits of a vertex's thread in a primitive's word.
const CORNER_BITS: u32 = 8;

/// The width of the offset in [`Argument::AttributeRingOffset`], and the logarithm of the bytes that it counts.
const RING_OFFSET_BITS: u32 = 15;
const RING_OFFSET_SHIFT: u32 = 9;

impl Lowering<'_> {
    pub(super) fn primitive_shader(&mut self, r: &mut Rebuilder) -> Result<VertexInterface> {
        let (interface, group) = match self.context.plan.geometry {
            Some(_) => self.amplifying_shader(r)?,
            None if self.stage == crate::Stage::Mesh => self.mesh_shader(r)?,
            None => self.passing_shader(r)?,
        };
        Ok(VertexInterface { group: Some(group), ..interface })
    }

    fn passing_shader(&mut self, r: &mut Rebuilder) -> Result<(VertexInterface, PrimitiveGroup)> {
        // LDS has a dword for each thread's primitive id, and then what its vertex captures.
        let passes_id =
            self.context.vertex_source() == VertexSource::Assembler && self.exports_primitive_id();
        let captures = self.context.feedback().captures.iter().map(|capture| capture.varying);
        let stream = StreamPlan { stored: Record::new(captures), ..StreamPlan::default() };
        let stride = lds_stride(stream.stored.vertex_bytes());
        let threads = if stride * GROUP_THREADS > CAPTURED_LDS_BYTES {
            GROUP_THREADS / 2
        } else {
            GROUP_THREADS
        };
        let start = if passes_id { 4 * threads } else { 0 };
        if passes_id || stride != 0 {
            declare_workgroup(r, threads, start + threads * stride);
        }

        // Gfx10.1 can hang if room is asked for before all waves of the workgroup have started.
        if self.target().hangs_on_empty_ngg_group {
            meet(r, Storage::empty());
        }
        if passes_id || !self.target().grants_ngg_room_unasked {
            self.request_room(r, |this, b| {
                [GROUP_VERTICES, GROUP_PRIMITIVES].map(|it| this.group_field(b, it))
            });
        }
        let word = if passes_id {
            self.packed_corners(r)
        } else {
            self.arguments.read(r, Argument::Corners(0))
        };
        self.open_for(r, Lanes::Primitives);
        export_primitive(r, word);
        if passes_id {
            self.give_id_to_provoking_vertex(r);
        }
        close_if(r);
        if passes_id {
            meet(r, Storage::SHARED);
        }
        if self.context.state.counts_primitives {
            let count = self.lane_count(r, Lanes::Primitives);
            self.count_generated(r, 0, count);
        }

        self.open_for(r, Lanes::Vertices);
        self.last_part(r);
        let first = Place::in_lds(r, start);
        if stride != 0 {
            let thread = self.thread(r);
            let own = first.element(r, thread, stride);
            self.store_emitted(r, &stream, |offset| own.plus(offset));
        }
        let interface = self.export_vertex(r)?;
        close_if(r);

        if stride != 0 {
            let (rank, total) = (self.thread(r), self.group_field(r, GROUP_PRIMITIVES));
            let is_primitive = self.is_among(r, Lanes::Primitives);
            let captured = Captured { number: 0, stream: &stream, word, is_primitive, rank, total };
            self.capture_primitives(r, &[captured], first, stride);
        }
        let group = PrimitiveGroup {
            vertices: threads,
            primitives: threads,
            last_input: 0,
            passes_through: !passes_id,
            amplification: None,
        };
        Ok((interface, group))
    }

    fn group_field(&mut self, b: &mut Builder, (shift, width): (u32, u32)) -> Value {
        let counts = self.arguments.read(b, Argument::GroupCounts);
        bit_field(b, counts, shift, width)
    }

    /// Exactly one wave of the workgroup must ask, before any exports. The counts are of vertices and
    /// of primitives.
    fn request_room(
        &mut self,
        b: &mut Builder,
        counts: impl FnOnce(&mut Self, &mut Builder) -> [Value; 2],
    ) {
        let wave = self.wave_index(b);
        let is_first = b.op_imm(Op::IEq, wave, 0);
        only_if(b, is_first, |b| {
            let counts = counts(self, b);
            send_request(b, counts);
        });
    }

    /// How far apart a primitive's word has its corners.
    fn corner_step(&self) -> u32 {
        if self.target().packs_corners_tightly { 9 } else { 10 }
    }

    /// The word of a primitive that did not come as one.
    fn packed_corners(&mut self, b: &mut Builder) -> Value {
        let corners = self.corners(b);
        (0..self.context.primitive().corners()).fold(b.u32(0), |word, corner| {
            let args =
                [b.op_imm(Op::UGe, corners, (corner + 1).into()), self.corner(b, corner), b.u32(0)];
            let thread = b.op(Op::Select, &args);
            let field = b.op_imm(Op::Shl, thread, (corner * self.corner_step()).into());
            b.op(Op::Or, &[word, field])
        })
    }

    /// No other primitive shares that vertex.
    fn give_id_to_provoking_vertex(&mut self, b: &mut Builder) {
        let (corners, is_last) = (self.corners(b), self.last_vertex_provokes(b));
        let args = [is_last, b.op_imm(Op::ISub, corners, 1), b.u32(0)];
        let provoking = b.op(Op::Select, &args);
        let thread = self.any_corner(b, provoking, self.context.primitive().corners());
        let id = self.arguments.read(b, Argument::PrimitiveId);
        Place::in_lds(b, 0).element(b, thread, 4).store(b, id);
    }

    pub(super) fn given_primitive_id(&mut self, b: &mut Builder) -> Value {
        let thread = self.thread(b);
        Place::in_lds(b, 0).element(b, thread, 4).load(b, Type::B32)
    }

    /// Whole parameters are written, since the cache would have to read the rest of a part.
    pub(super) fn store_parameter(
        &mut self,
        b: &mut Builder,
        number: u32,
        values: [Option<Value>; 4],
    ) {
        let ring = self.arguments.user(b, UserData::AttributeRing);
        let (offset, vertex) =
            (self.arguments.read(b, Argument::AttributeRingOffset), self.thread(b));
        let channels = values.map(|value| value.unwrap_or_else(|| b.undef(Type::B32)));
        let code = Code::new(b);
        let offset = code.int(offset).bit_field(0, RING_OFFSET_BITS) << RING_OFFSET_SHIFT;
        let args = [ring, vertex, offset.value, code.vector(&channels)];
        code.with_data(Op::StoreParameter, Type::VOID, Data::Index(number), &args);
    }
}

fn send_request(b: &mut Builder, [vertices, primitives]: [Value; 2]) {
    let primitives = b.op_imm(Op::Shl, primitives, REQUESTED_PRIMITIVES.into());
    let request = b.op(Op::Or, &[vertices, primitives]);
    send_message(b, message::GS_ALLOC_REQ, request);
}

fn export_primitive(b: &mut Builder, word: Value) {
    Channels::new(Export::PRIMITIVE, [Some(word), None, None, None]).emit(b, true, false);
}
