//! The layout of a workgroup with a geometry shader.
//!
//! LDS holds the vertices that come in. Under NGG it then has a *slot* for each vertex that an
//! invocation may emit, with a part for each stream. Without NGG those go to a ring.

use std::collections::BTreeMap;

use nir::{Bounds, Location, Op, Shader, Type, Value, Varying};
use spirv_front::limits::{SHARED_BYTES, STREAMS};

use super::{PREFERRED_LDS_BYTES, check_lds, lds_stride};
use crate::error::Result;
use crate::link::{Components, Record, Written};
use crate::pipeline::Unit;
use crate::{Amplification, PrimitiveGroup};

/// The most threads in an NGG workgroup.
const NGG_THREADS: u32 = 256;
/// Without NGG: the most vertices in a workgroup, and the invocations that fill its one geometry wave.
const RING_GROUP_VERTICES: u32 = 255;
const RING_GROUP_INVOCATIONS: u32 = 64;
/// Kept free for what transform feedback passes between the waves.
const FEEDBACK_LDS_BYTES: u32 = 256;

pub(crate) struct GeometryPlan {
    pub amplification: Amplification,
    /// In a workgroup, before they are multiplied by their invocations.
    pub primitives: u32,
    pub inputs: Record,
    /// `None` for one that nothing looks at.
    pub streams: [Option<StreamPlan>; STREAMS],
    /// From one slot to the next. Zero without NGG.
    pub slot_stride: u32,
}

#[derive(Default)]
pub(crate) struct StreamPlan {
    pub stored: Record,
    /// The outputs that are the same in every vertex, and so are not stored.
    pub constants: Vec<(Varying, u32)>,
    /// Its part of a slot, in bytes. The word that says what primitive the vertex ends follows it.
    pub start: u32,
    /// The vertices that an invocation is sure to emit.
    pub fewest_vertices: u32,
}

impl StreamPlan {
    pub fn primitive_offset(&self) -> u32 {
        self.start + self.stored.vertex_bytes()
    }

    /// The chip is not known to take items of no size.
    pub fn ring_dwords(&self) -> u32 {
        self.stored.of_vertex.len().max(1) as u32
    }
}

impl GeometryPlan {
    pub(super) fn new(
        unit: &Unit,
        shader: &Shader,
        uses_ngg: bool,
        is_unlinked: bool,
    ) -> Result<Self> {
        let (modes, feedback) = (unit.reflection.geometry, &unit.reflection.feedback);
        let emissions = Emissions::of(shader);
        let mut end = 0;
        let streams = std::array::from_fn(|stream| {
            let captured = |varying: Option<&Varying>| {
                let captures = feedback
                    .captures
                    .iter()
                    .filter(|it| varying.is_none_or(|&own| own == it.varying));
                captures
                    .map(|it| feedback.buffers[it.buffer].stream)
                    .any(|it| it as usize == stream)
            };
            let is_counted =
                emissions.is_used[stream] && (unit.state.counts_primitives || !uses_ngg);
            (stream == 0 || is_counted || captured(None)).then(|| {
                let outputs = emissions.outputs[stream]
                    .iter()
                    .filter(|(it, _)| stream == 0 || captured(Some(it)));
                let constant = |(&varying, &written)| match written {
                    Written::Constant(bits) => Some((varying, bits)),
                    _ => None,
                };
                let plan = StreamPlan {
                    stored: Record::new(
                        outputs.clone().filter(|it| *it.1 == Written::Varies).map(|it| *it.0),
                    ),
                    constants: outputs.filter_map(constant).collect(),
                    start: end,
                    fewest_vertices: emissions.fewest[stream],
                };
                end = plan.primitive_offset() + 4;
                plan
            })
        });
        let inputs = Components::reached(shader, |value| shader[value].op == Op::LoadInput);
        let mut plan = Self {
            amplification: Amplification {
                input_vertices: modes.input_vertices,
                invocations: modes.invocations,
                max_vertices: emissions.most.min(modes.max_vertices).max(1),
                splits_invocations: false,
            },
            primitives: 1,
            inputs: if is_unlinked { inputs.in_whole_slots() } else { inputs }.record(),
            streams,
            slot_stride: if uses_ngg { lds_stride(end) } else { 0 },
        };
        let most = match uses_ngg {
            true => {
                plan.amplification.splits_invocations = plan.slots() > NGG_THREADS
                    || plan.lds_bytes() + FEEDBACK_LDS_BYTES > SHARED_BYTES;
                NGG_THREADS / plan.slots().max(modes.input_vertices)
            }
            false => (RING_GROUP_INVOCATIONS / modes.invocations)
                .min(RING_GROUP_VERTICES / modes.input_vertices),
        };
        check_lds(plan.lds_bytes() + FEEDBACK_LDS_BYTES)?;
        if !plan.amplification.splits_invocations {
            plan.primitives = most.min(PREFERRED_LDS_BYTES / plan.lds_bytes().max(1)).max(1);
        }
        Ok(plan)
    }

    /// It has room for every vertex of every primitive, so it does not count on their reuse.
    pub fn group(&self) -> PrimitiveGroup {
        PrimitiveGroup {
            vertices: self.primitives * self.amplification.input_vertices,
            primitives: self.primitives,
            last_input: 0,
            passes_through: false,
            amplification: Some(self.amplification),
        }
    }

    /// Of a workgroup.
    pub fn invocations(&self) -> u32 {
        let Amplification { invocations, splits_invocations, .. } = self.amplification;
        if splits_invocations { 1 } else { self.primitives * invocations }
    }

    pub fn slots(&self) -> u32 {
        self.invocations() * self.amplification.max_vertices
    }

    pub fn input_stride(&self) -> u32 {
        lds_stride(self.inputs.vertex_bytes())
    }

    pub fn slots_start(&self) -> u32 {
        self.group().vertices * self.input_stride()
    }

    pub fn lds_bytes(&self) -> u32 {
        self.slots_start() + self.slots() * self.slot_stride
    }

    pub fn used_streams(&self) -> impl Iterator<Item = (u32, &StreamPlan)> + Clone {
        (0..).zip(&self.streams).filter_map(|(index, stream)| Some((index, stream.as_ref()?)))
    }
}

/// What a geometry shader's code says of the vertices that it emits. The arrays are by stream.
#[derive(Default)]
struct Emissions {
    is_used: [bool; STREAMS],
    outputs: [BTreeMap<Varying, Written>; STREAMS],
    fewest: [u32; STREAMS],
    /// In any stream.
    most: u32,
}

impl Emissions {
    fn of(shader: &Shader) -> Self {
        let (mut all, bounds) = (Self::default(), Bounds::analyze(shader));
        let (mut outputs, mut depth, mut may_lack_size) = (Vec::new(), 0, false);
        let size = Varying::new(Location::PointSize, 0);
        for &value in &shader.body {
            let (inst, args) = (&shader[value], shader.args(value));
            match inst.op {
                Op::If | Op::Loop => depth += 1,
                Op::EndIf | Op::EndLoop => depth -= 1,
                Op::Output => outputs.push((inst.data.varying(), args[0])),
                Op::EmitVertex => {
                    let stream = inst.data.index() as usize;
                    let count = (bounds.of(args[0]).max as u32).saturating_add(1);
                    (all.is_used[stream], all.most) = (true, all.most.max(count));
                    if depth == 0 && shader.constant(args[0]).is_some() {
                        all.fewest[stream] = count;
                    }
                    let is_size =
                        |&(it, value): &(_, Value)| it == size && shader[value].op != Op::Undef;
                    may_lack_size |= stream == 0 && !outputs.iter().any(is_size);
                    for (varying, value) in outputs.drain(..) {
                        let written = all.outputs[stream].entry(varying).or_insert(Written::Never);
                        written.add(shader, value);
                        // What is stored has been widened, which a constant's bits do not show.
                        if shader[value].ty != Type::B32 && *written != Written::Never {
                            *written = Written::Varies;
                        }
                    }
                }
                _ => {}
            }
        }
        // A point without a size has the size 1, which may differ from the others'.
        if let Some(written) = all.outputs[0].get_mut(&size).filter(|_| may_lack_size) {
            *written = Written::Varies;
        }
        all
    }
}
