//! The layout of a hull workgroup, and of the patches that it passes to evaluation.
//!
//! A workgroup is one wave, so its barriers cost nothing. LDS holds the vertex shader's outputs, and
//! then those of the control shader that are read back. The off-chip ring holds patch after patch:
//! the vertices of each, and then what is its own.

use nir::{Data, Op, Shader, SystemValue, Value};

use spirv_front::{TessellationModes, limits};

use super::{LDS_ACCESS_BYTES, PREFERRED_LDS_BYTES, check_lds, find, lds_stride};
use crate::error::Result;
use crate::link::{Components, Record};
use crate::stages::Chain;
use crate::{Domain, Error, HullInterface, Stage, Target, Tessellation};

pub(crate) struct HullPlan {
    /// Where it is not `known`, it has the most.
    pub tessellation: Tessellation,
    pub known: Known,
    pub patches: u32,
    /// The vertices that LDS has room for.
    pub input_lanes: u32,
    /// A lane runs both stages for the same vertex, and keeps that one's inputs in its registers.
    pub keeps_own_vertex: bool,
    pub inputs: Record,
    pub read_back: Record,
    pub evaluated: Record,
}

/// What need not wait for the draw.
#[derive(Clone, Copy)]
pub(crate) struct Known {
    pub input_vertices: Option<u32>,
    pub output_vertices: Option<u32>,
    pub domain: Option<Domain>,
}

/// Whether an input of a control shader is one component of its invocation's own vertex.
pub(crate) fn reads_own_vertex(shader: &Shader, input: Value) -> bool {
    let args = shader.args(input);
    matches!(shader[args[0]].data, Data::System(SystemValue::InvocationId, _))
        && shader.constant(args[1]).is_some()
}

impl HullPlan {
    pub(super) fn new(
        mut tessellation: Tessellation,
        unlinked: Option<TessellationModes>,
        chain: &Chain,
        target: &Target,
    ) -> Result<Self> {
        let [vertex, control, evaluation] =
            [Stage::Vertex, Stage::TessControl, Stage::TessEvaluation]
                .map(|stage| find(chain, stage).map(|it| &it.1));
        let known = Known {
            input_vertices: Some(tessellation.input_vertices)
                .filter(|_| !chain[0].0.state.dynamic.patch_vertices),
            // A control shader's own count comes first.
            output_vertices: unlinked.map_or(Some(tessellation.output_vertices), |it| {
                it.output_vertices.filter(|_| control.is_some())
            }),
            domain: unlinked.map_or(Some(tessellation.domain), |it| it.domain),
        };
        tessellation.input_vertices = known.input_vertices.unwrap_or(limits::PATCH_VERTICES);
        tessellation.output_vertices = known.output_vertices.unwrap_or(limits::PATCH_VERTICES);
        let keeps_own_vertex =
            vertex.is_some() && known.input_vertices == Some(tessellation.output_vertices);
        let reached =
            |shader: &Shader, op| Components::reached(shader, |value| shader[value].op == op);
        let mut plan = Self {
            tessellation,
            known,
            patches: 1,
            input_lanes: tessellation.input_vertices,
            keeps_own_vertex,
            inputs: Record::default(),
            read_back: Record::default(),
            evaluated: Record::default(),
        };
        let mut evaluated = evaluation.map(|shader| reached(shader, Op::LoadInput));
        if let Some(control) = control {
            let is_in_lds = |it| {
                control[it].op == Op::LoadInput
                    && !(keeps_own_vertex && reads_own_vertex(control, it))
            };
            let inputs = Components::reached(control, is_in_lds);
            plan.inputs =
                if unlinked.is_some() { inputs.in_whole_slots() } else { inputs }.record();
            plan.read_back = reached(control, Op::LoadOutput).with_whole_stores(control).record();
            let all = || {
                Components::reached(control, |it| {
                    control[it].op == Op::StoreOutput && !control[it].data.varying().is_level()
                })
            };
            evaluated = Some(evaluated.unwrap_or_else(all).with_whole_stores(control));
        }
        if unlinked.is_some() {
            // Each component then has a place of its own, on which both stages can count.
            evaluated = Some(Components::ALL.in_whole_slots());
        }
        plan.evaluated = evaluated.map_or_else(Record::default, |it| it.record());

        let (lds_bytes, ring_bytes) = (plan.lds_bytes(), plan.ring_stride());
        check_lds(lds_bytes)?;
        if ring_bytes > HullInterface::PATCH_RING_BLOCK {
            return Err(Error::too_large(format_args!(
                "{ring_bytes} bytes in a patch, where the chip has {}",
                HullInterface::PATCH_RING_BLOCK
            )));
        }
        let (lanes, patch_lds) = match known.input_vertices {
            Some(vertices) => (vertices.max(tessellation.output_vertices), lds_bytes),
            None => (tessellation.output_vertices, plan.read_back_strides()[1]),
        };
        plan.patches = (target.wave_size / lanes)
            .min(HullInterface::PATCH_RING_BLOCK / ring_bytes.max(1))
            .min(PREFERRED_LDS_BYTES / patch_lds.max(1))
            .max(1);
        plan.input_lanes = match known.input_vertices {
            Some(vertices) => plan.patches * vertices,
            None => (PREFERRED_LDS_BYTES / plan.input_stride().max(1))
                .clamp(limits::PATCH_VERTICES, target.wave_size),
        };
        Ok(plan)
    }

    /// From one vertex of the inputs to the next.
    pub fn input_stride(&self) -> u32 {
        lds_stride(self.inputs.vertex_bytes())
    }

    pub fn read_back_start(&self) -> u32 {
        self.input_lanes * self.input_stride()
    }

    /// From one vertex of what is read back to the next, and from one patch to the next.
    pub fn read_back_strides(&self) -> [u32; 2] {
        let vertex = lds_stride(self.read_back.vertex_bytes());
        let own = self.read_back.patch_bytes().next_multiple_of(LDS_ACCESS_BYTES);
        [vertex, vertex * self.tessellation.output_vertices + own]
    }

    pub fn lds_bytes(&self) -> u32 {
        self.read_back_start() + self.patches * self.read_back_strides()[1]
    }

    /// From one patch in the ring to the next.
    pub fn ring_stride(&self) -> u32 {
        self.evaluated.vertex_bytes() * self.tessellation.output_vertices
            + self.evaluated.patch_bytes()
    }
}
