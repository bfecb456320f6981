//! From vertex parameters to the attributes that a pixel wave finds in LDS.
//!
//! Each channel is three words: its value at the first vertex, P0, and the steps from there to the
//! second and third, P10 and P20.

use std::ops::Range;

use amdgpu::registers::*;
use half::f16;

use super::shaded::{Shaded, primitive_parameters};
use crate::{Fault, Result, modelled};

/// The words of one attribute of one primitive.
pub(super) const ATTRIBUTE_WORDS: usize = 12;
const MAX_ATTRIBUTES: u32 = 32;
/// In `OFFSET`, this asks for a default, or for the vertices' own values if the input is flat.
const NO_PARAMETER: u32 = 0x20;

type Attribute = [[u32; 3]; 4];

#[derive(Clone, Copy)]
enum Source {
    Constant([f32; 4]),
    Smooth(u8),
    /// Each word holds two half floats.
    SmoothHalves(u8),
    Flat(u8),
    PerVertex(u8),
    PerPrimitive(u8),
}

#[derive(Default)]
pub(super) struct Attributes {
    /// Each with whether a point has its sprite's coordinates there instead.
    sources: Vec<(Source, bool)>,
    sprite: Attribute,
}

impl Attributes {
    pub fn new(registers: &RegisterFile, strict: bool) -> Result<Self> {
        // Gfx10.3 counts the attributes of primitives apart. Later chips mark each one.
        if registers.map() != RegisterMap::Gfx10 {
            modelled::require_off(registers, [SPI_PS_IN_CONTROL::NUM_PRIM_INTERP])?;
        }
        let count = registers.field(moved::NUM_INTERP)
            + registers.field(SPI_PS_IN_CONTROL::NUM_PRIM_INTERP);
        if count > MAX_ATTRIBUTES {
            return Err(Fault::invalid(format_args!("{count} interpolants")));
        }
        let sources = (0..count).map(|index| {
            let is_sprite = registers.flag(SPI_PS_INPUT_CNTL_0::PT_SPRITE_TEX.nth(index))
                && registers.flag(SPI_INTERP_CONTROL_0::PNT_SPRITE_ENA);
            Ok((source(registers, index, strict)?, is_sprite))
        });
        Ok(Self { sources: sources.collect::<Result<_>>()?, sprite: sprite(registers) })
    }

    /// Appends the attributes of a primitive, and returns where they are.
    pub fn write(
        &self,
        shaded: &Shaded,
        primitive: usize,
        vertices: [usize; 3],
        provoking: usize,
        is_point: bool,
        words: &mut Vec<u32>,
    ) -> Range<usize> {
        let start = words.len();
        let per_vertex = |parameter| -> Attribute {
            let [a, b, c] = vertices.map(|vertex| shaded.parameter(vertex, parameter));
            std::array::from_fn(|channel| [a[channel], b[channel], c[channel]])
        };
        for &(source, is_sprite) in &self.sources {
            let attribute = match source {
                _ if is_sprite && is_point => self.sprite,
                Source::Constant(value) => value.map(|channel| [channel.to_bits(), 0, 0]),
                Source::Flat(parameter) => {
                    shaded.parameter(provoking, parameter).map(|word| [word, 0, 0])
                }
                Source::PerPrimitive(parameter) => {
                    shaded.primitive_parameter(primitive, parameter).map(|word| [word, 0, 0])
                }
                Source::PerVertex(parameter) => per_vertex(parameter),
                Source::Smooth(parameter) => {
                    per_vertex(parameter).map(|[a, b, c]| [a, step(a, b), step(a, c)])
                }
                Source::SmoothHalves(parameter) => {
                    per_vertex(parameter).map(|[a, b, c]| [a, half_steps(a, b), half_steps(a, c)])
                }
            };
            words.extend_from_slice(attribute.as_flattened());
        }
        start..words.len()
    }
}

fn step(from: u32, to: u32) -> u32 {
    (f32::from_bits(to) - f32::from_bits(from)).to_bits()
}

fn half_steps(from: u32, to: u32) -> u32 {
    let half = |shift: u32| {
        let [from, to] = [from, to].map(|word| f16::from_bits((word >> shift) as u16));
        u32::from((to - from).to_bits()) << shift
    };
    half(0) | half(16)
}

fn source(registers: &RegisterFile, index: u32, strict: bool) -> Result<Source> {
    use SPI_PS_INPUT_CNTL_0::*;
    let word = registers.get(SPI_PS_INPUT_CNTL_0.nth(index));
    let unmodelled = [CYL_WRAP, DUP.moving(), USE_DEFAULT_ATTR1.moving()];
    modelled::require_off(registers, unmodelled.map(|field| field.nth(index)))?;
    // `ROTATE_PC_PTR` asks for the vertices in the API's order, which they never leave here.
    let parameter = (OFFSET.get(word) & !NO_PARAMETER) as u8;
    let is_flat = FLAT_SHADE.is_set(word) && registers.flag(SPI_INTERP_CONTROL_0::FLAT_SHADE_ENA);
    let is_of_primitive =
        registers.flag(PRIM_ATTR.nth(index)) || index >= registers.field(moved::NUM_INTERP);
    let source = match (OFFSET.get(word) & NO_PARAMETER != 0, is_flat) {
        (true, false) => {
            let [colour, alpha] = [2, 1].map(|bit| f32::from(DEFAULT_VAL.get(word) & bit != 0));
            return Ok(Source::Constant([colour, colour, colour, alpha]));
        }
        _ if is_of_primitive => Source::PerPrimitive(parameter),
        (true, true) => Source::PerVertex(parameter),
        (false, true) => Source::Flat(parameter),
        (false, false) if FP16_INTERP_MODE.is_set(word) => Source::SmoothHalves(parameter),
        (false, false) => Source::Smooth(parameter),
    };
    let parameters = match registers.flag(moved::NO_PC_EXPORT) {
        true => 0..0,
        false if is_of_primitive => primitive_parameters(registers),
        false => 0..registers.field(moved::VS_EXPORT_COUNT) as u8 + 1,
    };
    if strict && !parameters.contains(&parameter) {
        let detail = format_args!("{} is not among parameters {parameters:?}", OFFSET.nth(index));
        return Err(Fault::rule("parameter-count", detail));
    }
    Ok(source)
}

/// The attribute that gives a point's coordinates, whose weights run right and down.
fn sprite(registers: &RegisterFile) -> Attribute {
    use {SPI_INTERP_CONTROL_0::*, SPI_PNT_SPRITE_OVERRIDE::*};
    [PNT_SPRITE_OVRD_X, PNT_SPRITE_OVRD_Y, PNT_SPRITE_OVRD_Z, PNT_SPRITE_OVRD_W].map(|channel| {
        match registers.field(channel) {
            SPI_PNT_SPRITE_SEL_1 => [1.0, 0.0, 0.0],
            SPI_PNT_SPRITE_SEL_S => [0.0, 1.0, 0.0],
            SPI_PNT_SPRITE_SEL_T if registers.flag(PNT_SPRITE_TOP_1) => [1.0, 0.0, -1.0],
            SPI_PNT_SPRITE_SEL_T => [0.0, 0.0, 1.0],
            _ => [0.0; 3],
        }
        .map(f32::to_bits)
    })
}
