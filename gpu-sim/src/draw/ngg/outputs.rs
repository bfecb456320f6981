//! What an NGG workgroup has asked room for, and has exported.
//!
//! The chip waits for the request, and then for every export that it announces. So whatever is
//! missing is a hang, in either mode.

use amdgpu::isa::Export;
use amdgpu::registers::*;

use super::ring::Slot;
use crate::draw::assembly::Kind;
use crate::draw::shaded::{GARBAGE, Shaded, routes_primitives};
use crate::draw::subgroup::corner_bits;
use crate::lanes::{first_lanes, has_lane};
use crate::shader::{Wave, WaveExports};
use crate::{Fault, Result, modelled};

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
    /// A primitive has a second word.
    is_routed: bool,
    strict: bool,
}

fn exported_parameter(wave: &WaveExports, lane: usize, index: u8) -> [u32; 4] {
    let export = wave.get(Export::PARAM0 + index).filter(|it| has_lane(it.exec, lane));
    std::array::from_fn(|channel| {
        let enabled = export.filter(|export| export.enable >> channel & 1 != 0);
        enabled.map_or(GARBAGE, |export| export.channels[channel][lane])
    })
}

impl Outputs {
    pub fn new(registers: &RegisterFile, kind: Kind, strict: bool) -> Result<Self> {
        use SPI_SHADER_FORMAT::{SPI_SHADER_1COMP, SPI_SHADER_2COMP};
        let is_routed = routes_primitives(registers);
        let format = if is_routed { SPI_SHADER_2COMP } else { SPI_SHADER_1COMP };
        modelled::require(registers, &[(SPI_SHADER_IDX_FORMAT::IDX0_EXPORT_FORMAT, format)])?;
        Ok(Self {
            kind,
            is_routed,
            corner_bits: corner_bits(registers.map()),
            is_unasked: registers.flag(VGT_SHADER_STAGES_EN::PRIMGEN_PASSTHRU_NO_MSG),
            max_vertices: registers.field(GE_MAX_OUTPUT_PER_SUBGROUP::MAX_VERTS_PER_SUBGROUP)
                as usize,
            amplification: registers.field(GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR) as usize,
            strict,
        })
    }

    /// `given` counts the vertices and the primitives that came in.
    pub fn collect(
        &self,
        given: [usize; 2],
        waves: &[Wave],
        lanes: usize,
        slot: Option<&Slot>,
        shaded: &mut Shaded,
    ) -> Result<()> {
        let [vertices, primitives] = self.room(given, waves)?;
        let first = shaded.vertex_count;
        for index in 0..waves.len().max(vertices.max(primitives).div_ceil(lanes)) {
            let row = waves.iter().find_map(|wave| wave.exports().row(index));
            let Some(wave) = row.or(waves.get(index).map(Wave::exports)) else {
                return Err(Fault::hang("room is asked for more exports than there are threads"));
            };
            let share = |count: usize| count.saturating_sub(index * lanes).min(lanes);
            self.check_lanes(wave, Export::POS0, share(vertices), "vertices")?;
            self.check_lanes(wave, Export::PRIMITIVE, share(primitives), "primitives")?;
            if share(vertices) != 0 {
                shaded.append(wave, share(vertices))?;
            }
            let Some(export) = wave.get(Export::PRIMITIVE) else { continue };
            for (lane, &word) in export.channels[0][..share(primitives)].iter().enumerate() {
                let Some(corners) = self.corners(word, vertices)? else { continue };
                let corners = corners.map(|corner| (first + corner) as u32);
                let route = if export.enable & 2 != 0 { export.channels[1][lane] } else { GARBAGE };
                shaded.add_primitive(corners, self.is_routed.then_some(route), |parameter| {
                    match slot {
                        Some(slot) => slot.parameter(index * lanes + lane, parameter),
                        None => Ok(exported_parameter(wave, lane, parameter)),
                    }
                })?;
            }
        }
        if let Some(slot) = slot {
            for thread in 0..vertices {
                shaded.set_parameters(first + thread, |index| slot.parameter(thread, index))?;
            }
        }
        Ok(())
    }

    /// The vertices and primitives that the chip has made room for.
    fn room(&self, given: [usize; 2], waves: &[Wave]) -> Result<[usize; 2]> {
        let requests: u32 = waves.iter().map(|wave| wave.requests().count).sum();
        let first = waves[0].requests();
        let [vertices, primitives] = match (self.is_unasked, requests, first.count) {
            (true, 0, _) => given,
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
        } else if primitives > given[1] * self.amplification {
            format!("is beyond {}", GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR)
        } else {
            return Ok([vertices, primitives]);
        };
        Err(Fault::hang(format_args!(
            "the request for {vertices} vertices and {primitives} primitives {broken}"
        )))
    }

    fn check_lanes(&self, wave: &WaveExports, target: u8, count: usize, what: &str) -> Result<()> {
        let (exported, expected) = (
            wave.get(target).map_or(0, |it| it.exec),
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
