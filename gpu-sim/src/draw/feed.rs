//! What a stage is fed: primitives, and the VGPRs that tell a shader which vertex it has.

use std::ops::Range;

use super::assembly::Primitive;
use super::reuse::Vertex;
use crate::shader::Wave;
use crate::statistics::Counter;

/// A vertex that the tessellator has made.
#[derive(Clone, Copy)]
pub(super) struct DomainPoint {
    pub coordinates: [f32; 2],
    /// Its patch's place in the hull workgroup, and that patch's id.
    pub patch: u32,
    pub patch_id: u32,
}

/// What a hull workgroup's patches have been divided into.
pub(super) struct Domain {
    pub points: Vec<DomainPoint>,
    /// Of the workgroup's block in the off-chip ring, in bytes.
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Feed<'a> {
    pub primitives: &'a [Primitive],
    /// Every vertex of each patch or primitive with adjacency, if a shader sees them.
    pub wide: &'a [u32],
    /// After tessellation, indices are those of its points.
    pub domain: Option<&'a Domain>,
}

impl<'a> Feed<'a> {
    pub fn of(primitives: &'a [Primitive]) -> Self {
        Self { primitives, wide: &[], domain: None }
    }

    /// How many of [`Self::wide`] each primitive has.
    pub fn width(&self) -> usize {
        self.wide.len().checked_div(self.primitives.len()).unwrap_or(0)
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        let wide = &self.wide[range.start * self.width()..range.end * self.width()];
        Self { primitives: &self.primitives[range], wide, ..self }
    }

    pub fn chunks(self, size: usize) -> impl Iterator<Item = Self> {
        let count = self.primitives.len();
        (0..count).step_by(size).map(move |start| self.slice(start..count.min(start + size)))
    }

    pub fn off_chip_offset(&self) -> u32 {
        self.domain.map_or(0, |domain| domain.offset)
    }

    /// What counts the shading of its vertices.
    pub fn counter(&self) -> Counter {
        if self.domain.is_some() { Counter::DomainInvocations } else { Counter::VertexInvocations }
    }
}

/// Where a vertex or evaluation shader finds its inputs.
#[derive(Clone, Copy)]
pub(super) struct VertexInputs {
    pub first: usize,
    /// The stage's `VGPR_COMP_CNT`: how many are loaded after the first.
    pub more: usize,
    /// Those after the first that hold the instance.
    pub instance: &'static [usize],
}

impl VertexInputs {
    pub fn instance_vgprs(&self) -> impl Iterator<Item = usize> {
        self.instance.iter().filter(|&&place| place <= self.more).map(|place| self.first + place)
    }

    #[inline]
    pub fn load(&self, wave: &mut Wave, vertices: &[Vertex], domain: Option<&Domain>) {
        let Some(domain) = domain else {
            wave.load_vgpr(self.first, vertices.iter().map(|vertex| vertex.index));
            for vgpr in self.instance_vgprs() {
                wave.load_vgpr(vgpr, vertices.iter().map(|vertex| vertex.instance));
            }
            return;
        };
        for place in 0..=self.more {
            let inputs = vertices.iter().map(|vertex| {
                let DomainPoint { coordinates: [u, v], patch, patch_id } =
                    domain.points[vertex.index as usize];
                [u.to_bits(), v.to_bits(), patch, patch_id][place]
            });
            wave.load_vgpr(self.first + place, inputs);
        }
    }
}
