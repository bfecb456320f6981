//! Shaded vertices: what the last stage before the rasteriser exports.

use std::array;
use std::ops::Range;

use amdgpu::isa::Export;
use amdgpu::registers::*;

use super::rates::Rate;
use crate::lanes::{LANES, Lanes};
use crate::shader::Wave;
use crate::{Fault, Result};

const POSITION_EXPORTS: u8 = 4;
const PARAMETER_EXPORTS: u8 = 32;
/// What strict mode puts in a channel that is not exported.
pub(super) const GARBAGE: u32 = 0xdead_beef;
/// In the third channel of the export that holds the point size, above the layer.
const VIEWPORT: Bits = Bits::new(16, 19);
/// In its second channel.
const RATE: Bits = Bits::new(2, 5);

/// Which position export holds what. They are numbered without gaps.
pub(super) struct Exports {
    positions: u8,
    /// There is always room for one.
    parameters: u8,
    /// Those that a primitive has of its own.
    of_primitives: Range<u8>,
    /// Those of both kinds that may come by an export.
    exported_parameters: u8,
    layer: Bits,
    map: RegisterMap,
    strict: bool,
    misc: Option<usize>,
    distances: [Option<usize>; 2],
    /// `PA_CL_VS_OUT_CNTL`.
    control: u32,
}

impl Exports {
    pub fn new(registers: &RegisterFile, strict: bool) -> Result<Self> {
        use {PA_CL_VS_OUT_CNTL::*, SPI_SHADER_POS_FORMAT::*};
        let mut positions = 1;
        let mut place = |enable| {
            positions += u8::from(registers.flag(enable));
            registers.flag(enable).then_some(usize::from(positions) - 1)
        };
        let misc = place(VS_OUT_MISC_VEC_ENA);
        let distances = [place(VS_OUT_CCDIST0_VEC_ENA), place(VS_OUT_CCDIST1_VEC_ENA)];

        let formats =
            [POS0_EXPORT_FORMAT, POS1_EXPORT_FORMAT, POS2_EXPORT_FORMAT, POS3_EXPORT_FORMAT];
        for (index, field) in (0..).zip(formats) {
            match registers.field(field) {
                SPI_SHADER_FORMAT::SPI_SHADER_4COMP if index < positions => {}
                SPI_SHADER_FORMAT::SPI_SHADER_NONE if index >= positions => {}
                SPI_SHADER_FORMAT::SPI_SHADER_4COMP | SPI_SHADER_FORMAT::SPI_SHADER_NONE
                    if !strict => {}
                SPI_SHADER_FORMAT::SPI_SHADER_4COMP | SPI_SHADER_FORMAT::SPI_SHADER_NONE => {
                    let detail = format!("{field} disagrees with {PA_CL_VS_OUT_CNTL}");
                    return Err(Fault::rule("position-count", detail));
                }
                other => {
                    return Err(Fault::unsupported_value(field, SPI_SHADER_FORMAT::name(other)));
                }
            }
        }
        let parameters = registers.field(moved::VS_EXPORT_COUNT) as u8 + 1;
        let of_primitives = primitive_parameters(registers);
        let all = parameters.max(of_primitives.end).min(PARAMETER_EXPORTS);
        let (are_exported, layer_bits) = match registers.map() {
            RegisterMap::Gfx9 => (true, 11),
            RegisterMap::Gfx10 => (!registers.flag(moved::NO_PC_EXPORT), 13),
            RegisterMap::Gfx11 => (false, 13),
            RegisterMap::Gfx12 => (false, 14),
        };
        Ok(Self {
            positions,
            parameters,
            of_primitives,
            exported_parameters: if are_exported { all } else { 0 },
            layer: Bits::new(0, layer_bits - 1),
            map: registers.map(),
            strict,
            misc,
            distances,
            control: registers.get(PA_CL_VS_OUT_CNTL),
        })
    }

    /// Those of vertices and of primitives together.
    pub fn parameters(&self) -> usize {
        self.parameters.max(self.of_primitives.end).into()
    }

    fn places(&self) -> usize {
        (self.positions + self.parameters).into()
    }

    fn targets(&self) -> impl Iterator<Item = u8> {
        let positions = Export::POS0..Export::POS0 + self.positions;
        positions.chain(Export::PARAM0..Export::PARAM0 + self.parameters)
    }

    /// The chip waits for exactly the positions that it was told of, and has no room for more
    /// parameters.
    fn check(&self, wave: &Wave) -> Result<()> {
        let exported = |target| wave.export(target).is_some();
        let wrong = |&index: &u8| exported(Export::POS0 + index) != (index < self.positions);
        if let Some(index) = (0..POSITION_EXPORTS).find(wrong) {
            let detail = format!("pos{index} disagrees with the {} declared", self.positions);
            return Err(Fault::rule("position-count", detail));
        }
        let room = self.exported_parameters;
        match (room..PARAMETER_EXPORTS).find(|index| exported(Export::PARAM0 + index)) {
            Some(index) => {
                let detail = format_args!("param{index} is exported, with room for {room}");
                Err(Fault::rule("parameter-count", detail))
            }
            None => Ok(()),
        }
    }
}

/// They follow those of the vertices. Gfx10.3 starts them at the first if vertices have none, which
/// its registers do not tell from one.
pub(super) fn primitive_parameters(registers: &RegisterFile) -> Range<u8> {
    let first = registers.field(moved::VS_EXPORT_COUNT) as u8 + 1;
    match registers.field(moved::PRIM_EXPORT_COUNT) as u8 {
        0 => 0..0,
        count if first == 1 && registers.map() == RegisterMap::Gfx10 => 0..1 + count,
        count => first..first + count,
    }
}

/// The shaded vertices of a run of primitives.
pub(super) struct Shaded<'a> {
    layout: &'a Exports,
    /// For each 64 vertices, each export.
    exports: Vec<[Lanes; 4]>,
    pub vertex_count: usize,
    /// Vertices by their number here.
    pub primitives: Vec<[u32; 3]>,
    /// For each of those, its own parameters.
    primitive_parameters: Vec<[u32; 4]>,
}

impl<'a> Shaded<'a> {
    pub fn new(layout: &'a Exports) -> Self {
        Self {
            layout,
            exports: Vec::new(),
            vertex_count: 0,
            primitives: Vec::new(),
            primitive_parameters: Vec::new(),
        }
    }

    pub fn reserve(&mut self, vertices: usize) {
        self.exports.reserve(vertices.div_ceil(LANES) * self.layout.places());
    }

    /// Adds the vertices of a wave's first lanes.
    pub fn append(&mut self, wave: &Wave, count: usize) -> Result<()> {
        let (layout, first) = (self.layout, self.vertex_count);
        if layout.strict {
            layout.check(wave)?;
        }
        self.vertex_count += count;
        let absent = if layout.strict { GARBAGE } else { 0 };
        let places = layout.places();
        self.exports.resize(self.vertex_count.div_ceil(LANES) * places, [[absent; LANES]; 4]);
        // The lanes may lie on both sides of a multiple of 64.
        let (row, start) = (first / LANES * places, first % LANES);
        let before = count.min(LANES - start);
        for (place, target) in layout.targets().enumerate() {
            let Some(export) = wave.export(target) else { continue };
            if export.compressed {
                return Err(Fault::unsupported("a compressed export from a vertex wave"));
            }
            for channel in (0..4).filter(|channel| export.enable >> channel & 1 != 0) {
                let (head, tail) = export.channels[channel][..count].split_at(before);
                self.exports[row + place][channel][start..][..before].copy_from_slice(head);
                if !tail.is_empty() {
                    self.exports[row + places + place][channel][..tail.len()].copy_from_slice(tail);
                }
            }
        }
        Ok(())
    }

    /// `read` gives a parameter by its index.
    pub fn set_parameters(
        &mut self,
        vertex: usize,
        read: impl Fn(u8) -> Result<[u32; 4]>,
    ) -> Result<()> {
        let first = vertex / LANES * self.layout.places() + usize::from(self.layout.positions);
        for (index, channels) in (0..self.layout.parameters).zip(&mut self.exports[first..]) {
            let words = channels.iter_mut().zip(read(index)?);
            words.for_each(|(lanes, word)| lanes[vertex % LANES] = word);
        }
        Ok(())
    }

    /// Adds a primitive that may have parameters of its own, which `read` gives likewise.
    #[inline]
    pub fn add_primitive(
        &mut self,
        corners: [u32; 3],
        read: impl Fn(u8) -> Result<[u32; 4]>,
    ) -> Result<()> {
        self.primitives.push(corners);
        for index in self.layout.of_primitives.clone() {
            self.primitive_parameters.push(read(index)?);
        }
        Ok(())
    }

    /// Zero for one that primitives do not have.
    pub fn primitive_parameter(&self, primitive: usize, index: u8) -> [u32; 4] {
        let own = &self.layout.of_primitives;
        let place = own.clone().position(|own| own == index);
        place.map_or([0; 4], |place| self.primitive_parameters[primitive * own.len() + place])
    }

    #[inline]
    fn export(&self, vertex: usize, place: usize) -> [u32; 4] {
        let channels = &self.exports[vertex / LANES * self.layout.places() + place];
        array::from_fn(|channel| channels[channel][vertex % LANES])
    }

    #[inline]
    pub fn position(&self, vertex: usize) -> [f32; 4] {
        self.export(vertex, 0).map(f32::from_bits)
    }

    /// A parameter that there is no room for reads as the last one.
    #[inline]
    pub fn parameter(&self, vertex: usize, index: u8) -> [u32; 4] {
        let index = index.min(self.layout.parameters - 1);
        self.export(vertex, usize::from(self.layout.positions + index))
    }

    /// A clip or cull distance.
    pub fn distance(&self, vertex: usize, index: usize) -> f32 {
        let place = self.layout.distances[index / 4];
        place.map_or(0.0, |place| f32::from_bits(self.export(vertex, place)[index % 4]))
    }

    fn misc(&self, vertex: usize, enable: Field) -> Option<[u32; 4]> {
        let place = self.layout.misc.filter(|_| enable.is_set(self.layout.control))?;
        Some(self.export(vertex, place))
    }

    pub fn point_size(&self, vertex: usize) -> Option<f32> {
        Some(f32::from_bits(self.misc(vertex, PA_CL_VS_OUT_CNTL::USE_VTX_POINT_SIZE)?[0]))
    }

    pub fn layer(&self, vertex: usize) -> u32 {
        let export = self.misc(vertex, PA_CL_VS_OUT_CNTL::USE_VTX_RENDER_TARGET_INDX);
        export.map_or(0, |export| self.layout.layer.get(export[2]))
    }

    pub fn rate(&self, vertex: usize) -> Rate {
        let export = PA_CL_VS_OUT_CNTL::USE_VTX_VRS_RATE
            .on(self.layout.map)
            .and_then(|it| self.misc(vertex, it));
        export.map_or(Rate::FINE, |export| Rate::exported(RATE.get(export[1]), self.layout.map))
    }

    pub fn viewport(&self, vertex: usize) -> usize {
        let export = self.misc(vertex, PA_CL_VS_OUT_CNTL::USE_VTX_VIEWPORT_INDX);
        export.map_or(0, |export| VIEWPORT.get(export[2]) as usize)
    }
}
