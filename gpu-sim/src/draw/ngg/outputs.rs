//! What an NGG workgroup has asked room for, and has exported.
//!
//! The chip waits for the request, and then for every export that it announces. So whatever is
//! missing is a hang, in either mode.

use amdgpu::isa::Export;
use amdgpu::registers::*;

use crate::draw::assembly::Kind;
use crate::draw::shaded::Shaded;
use crate::draw::subgroup::{Subgroup, corner_bits};
use crate::lanes::first_lanes;
use crate::shader::Wave;
use crate::{Fault, Result};

/// M0 of a `GS_ALLOC_REQ`.
mod request {
    use amdgpu::registers::Bits;
    pub const VERTICES: Bits = Bits::new(0, 10);
    pub const PRIMITIVES: Bits = Bits::new(12, 22);
}

/// In a primitive's word: it is culled.
const NULL_PRIMITIVE: u32 = 1 << 31;

pub(super) struct Outputs {
    kind: Kind,
    corner_bits: (u32, u32),
    /// Room is made for what came in, with no request.
    is_unasked: bool,
    max_vertices: usize,
    /// The most primitives for each that came in.
    amplification: usize,
    strict: bool,
}

impl Outputs {
    pub fn new(registers: &RegisterFile, kind: Kind, strict: bool) -> Self {
        Self {
            kind,
            corner_bits: corner_bits(registers.map()),
            is_unasked: registers.flag(VGT_SHADER_STAGES_EN::PRIMGEN_PASSTHRU_NO_MSG),
            max_vertices: registers.field(GE_MAX_OUTPUT_PER_SUBGROUP::MAX_VERTS_PER_SUBGROUP)
                as usize,
            amplification: registers.field(GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR) as usize,
            strict,
        }
    }

    pub fn collect(
        &self,
        group: &Subgroup,
        waves: &[Wave],
        lanes: usize,
        shaded: &mut Shaded,
    ) -> Result<()> {
        let [vertices, primitives] = self.room(group, waves)?;
        if vertices.max(primitives) > waves.len() * lanes {
            return Err(Fault::hang("room is asked for more exports than there are threads"));
        }
        let first = shaded.vertex_count;
        for (index, wave) in waves.iter().enumerate() {
            let share = |count: usize| count.saturating_sub(index * lanes).min(lanes);
            self.check_lanes(wave, Export::POS0, share(vertices), "vertices")?;
            self.check_lanes(wave, Export::PRIMITIVE, share(primitives), "primitives")?;
            if share(vertices) != 0 {
                shaded.append(wave, share(vertices))?;
            }
            let Some(export) = wave.export(Export::PRIMITIVE) else { continue };
            for &word in &export.channels[0][..share(primitives)] {
                if let Some(corners) = self.corners(word, vertices)? {
                    shaded.primitives.push(corners.map(|corner| (first + corner) as u32));
                }
            }
        }
        Ok(())
    }

    /// The vertices and primitives that the chip has made room for.
    fn room(&self, group: &Subgroup, waves: &[Wave]) -> Result<[usize; 2]> {
        let requests: u32 = waves.iter().map(|wave| wave.requests().count).sum();
        let first = waves[0].requests();
        let [vertices, primitives] = match (self.is_unasked, requests, first.count) {
            (true, 0, _) => [group.vertices.len(), group.threads.len()],
            (true, ..) => return Err(Fault::hang("GS_ALLOC_REQ under PRIMGEN_PASSTHRU_NO_MSG")),
            (false, 1, 1) => {
                [request::VERTICES, request::PRIMITIVES].map(|it| it.get(first.m0) as _)
            }
            (false, ..) => {
                return Err(Fault::hang(format_args!(
                    "the first wave alone must send one GS_ALLOC_REQ, and sends {} of {requests}",
                    first.count
                )));
            }
        };
        let broken = if first.follows_export {
            "comes after an export".into()
        } else if (vertices == 0) != (primitives == 0) {
            "has one count of zero".into()
        } else if vertices > self.max_vertices {
            format!("is beyond {}", GE_MAX_OUTPUT_PER_SUBGROUP::MAX_VERTS_PER_SUBGROUP)
        } else if primitives > group.threads.len() * self.amplification {
            format!("is beyond {}", GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR)
        } else {
            return Ok([vertices, primitives]);
        };
        Err(Fault::hang(format_args!(
            "the request for {vertices} vertices and {primitives} primitives {broken}"
        )))
    }

    fn check_lanes(&self, wave: &Wave, target: u8, count: usize, what: &str) -> Result<()> {
        let (exported, expected) = (
            wave.export(target).map_or(0, |it| it.exec),
            if count == 0 { 0 } else { first_lanes(count) },
        );
        let detail = format_args!("lanes {exported:#x} export {what}, with room for {expected:#x}");
        if expected & !exported != 0 {
            Err(Fault::hang(detail))
        } else if self.strict && exported != expected {
            Err(Fault::rule("export-room", detail))
        } else {
            Ok(())
        }
    }

    /// Nothing for a primitive that is not drawn. The corners that its kind lacks repeat the first.
    fn corners(&self, word: u32, vertices: usize) -> Result<Option<[usize; 3]>> {
        let (bits, step) = self.corner_bits;
        let [a, b, c] = [0, 1, 2].map(|at| (word >> (at * step) & ((1 << bits) - 1)) as usize);
        let corners = match self.kind {
            Kind::Point => [a; 3],
            Kind::Line => [a, b, a],
            Kind::Triangle | Kind::Rectangle => [a, b, c],
        };
        match corners.into_iter().find(|&corner| corner >= vertices) {
            _ if word & NULL_PRIMITIVE != 0 => Ok(None),
            Some(corner) if self.strict => {
                let detail = format_args!("a primitive has vertex {corner} of {vertices}");
                Err(Fault::rule("primitive-vertex", detail))
            }
            beyond => Ok(beyond.is_none().then_some(corners)),
        }
    }
}
