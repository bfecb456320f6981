//! Shading rates: how many pixels a fragment has.
//!
//! The draw's rate goes through a chain of combiners, which join it with the provoking vertex's, with
//! an image's, with that of sample shading, and with one that overrides them all.

use amdgpu::registers::{PA_CL_VRS_CNTL::*, VRSCombinerModeSC::*, *};

use super::polygon::Rect;
use super::raster::BLOCK;
use crate::backend::RateImage;
use crate::ordering::Journal;
use crate::workers::Machine;
use crate::{Fault, Result};

/// The most samples with which every chip shades coarsely.
const MOST_SAMPLES: usize = 4;

/// The logarithms of a fragment's width and height. Neither is over 1.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Rate(pub [u8; 2]);

impl Rate {
    pub const FINE: Self = Self([0; 2]);

    fn clamped(logarithms: [u32; 2]) -> Self {
        Self(logarithms.map(|it| it.min(1) as u8))
    }

    fn of_code(code: u32) -> Self {
        Self::clamped([code >> 2 & 3, code & 3])
    }

    /// From four bits of an export. Gfx10.3 has the width in the lower two.
    pub fn exported(bits: u32, map: RegisterMap) -> Self {
        let Self([high, low]) = Self::of_code(bits);
        Self(if map == RegisterMap::Gfx10 { [low, high] } else { [high, low] })
    }

    pub fn of_draw(registers: &RegisterFile) -> Self {
        Self::clamped([GE_VRS_RATE::RATE_X, GE_VRS_RATE::RATE_Y].map(|it| registers.field(it)))
    }

    fn combine(self, mode: u32, other: Self) -> Self {
        Self(std::array::from_fn(|axis| match (mode, self.0[axis], other.0[axis]) {
            (SC_VRS_COMB_MODE_PASSTHRU, own, _) => own,
            (SC_VRS_COMB_MODE_OVERRIDE, _, other) => other,
            (SC_VRS_COMB_MODE_MIN, own, other) => own.min(other),
            // A sum that saturates at 1 is the greater too.
            (_, own, other) => own.max(other),
        }))
    }
}

pub(super) struct Combiners<'m> {
    vertex_mode: u32,
    image: Option<(u32, RateImage<'m>)>,
    /// The last two, each with its rate.
    fixed: [(u32, Rate); 2],
    /// Why no fragment may have several pixels.
    forbidden: Option<Forbidden>,
}

#[derive(Clone, Copy)]
enum Forbidden {
    /// The chip keeps fragments to one pixel by itself.
    Clamped,
    Rule(&'static str),
    Unsupported(&'static str),
}

impl<'m> Combiners<'m> {
    pub fn new(registers: &RegisterFile, machine: Machine<'m>, samples: usize) -> Result<Self> {
        let mode = |field: MovingField| match registers.field(field) {
            known @ ..=SC_VRS_COMB_MODE_SATURATE => Ok(known),
            other => Err(Fault::unsupported_value(field, other)),
        };
        let has_image = registers.flag(PA_SC_VRS_OVERRIDE_CNTL::VRS_SURFACE_ENABLE);
        let image = || {
            Ok::<_, Fault>((
                mode(HTILE_RATE_COMBINER_MODE.moving())?,
                RateImage::new(registers, machine)?,
            ))
        };
        let sample_mode = match registers.flag(PA_SC_MODE_CNTL_1::PS_ITER_SAMPLE) {
            true => mode(SAMPLE_ITER_COMBINER_MODE.moving())?,
            false => SC_VRS_COMB_MODE_PASSTHRU,
        };
        let overriding = match registers.map() {
            RegisterMap::Gfx9 | RegisterMap::Gfx10 => Rate::clamped(
                [
                    DB_VRS_OVERRIDE_CNTL::VRS_OVERRIDE_RATE_X,
                    DB_VRS_OVERRIDE_CNTL::VRS_OVERRIDE_RATE_Y,
                ]
                .map(|it| registers.field(it)),
            ),
            RegisterMap::Gfx11 | RegisterMap::Gfx12 => {
                Rate::of_code(registers.field(PA_SC_VRS_OVERRIDE_CNTL::VRS_RATE))
            }
        };
        Ok(Self {
            // A mesh's rates come with its primitives.
            vertex_mode: match registers.flag(VGT_SHADER_STAGES_EN::GS_FAST_LAUNCH) {
                true if registers.flag(PA_CL_VS_OUT_CNTL::BYPASS_PRIM_RATE_COMBINER) => {
                    SC_VRS_COMB_MODE_PASSTHRU
                }
                true => mode(PRIMITIVE_RATE_COMBINER_MODE.moving())?,
                false => mode(VERTEX_RATE_COMBINER_MODE.moving())?,
            },
            image: has_image.then(image).transpose()?,
            fixed: [
                (sample_mode, Rate::FINE),
                (mode(moved::VRS_OVERRIDE_RATE_COMBINER_MODE)?, overriding),
            ],
            forbidden: forbidden(registers, machine, samples),
        })
    }

    /// Whether a draw whose own rate is one pixel stays at that.
    pub fn keep_fine(&self) -> bool {
        let has_image = self.image.as_ref().is_some_and(|it| it.0 != SC_VRS_COMB_MODE_PASSTHRU);
        self.vertex_mode == SC_VRS_COMB_MODE_PASSTHRU && !has_image && self.fixed[1].1 == Rate::FINE
    }

    pub fn rate(
        &self,
        draw: Rate,
        vertex: Rate,
        block: Rect,
        journal: &mut Journal,
    ) -> Result<Rate> {
        let mut rate = draw.combine(self.vertex_mode, vertex);
        if let Some((mode, image)) = &self.image {
            let texel =
                image.texel([block.left, block.top].map(|at| (at / BLOCK) as u16), journal)?;
            rate = rate.combine(*mode, Rate::of_code(texel));
        }
        rate = self.fixed.iter().fold(rate, |rate, &(mode, other)| rate.combine(mode, other));
        match self.forbidden.filter(|_| rate != Rate::FINE) {
            None => Ok(rate),
            Some(Forbidden::Clamped) => Ok(Rate::FINE),
            Some(Forbidden::Rule(what)) => {
                Err(Fault::rule("coarse-shading", format_args!("a coarse fragment {what}")))
            }
            Some(Forbidden::Unsupported(what)) => {
                Err(Fault::unsupported(format_args!("a coarse fragment that {what}")))
            }
        }
    }
}

fn forbidden(registers: &RegisterFile, machine: Machine, samples: usize) -> Option<Forbidden> {
    use {DB_SHADER_CONTROL::*, Forbidden::*};
    let (map, strict) = (registers.map(), machine.is_strict());
    let exports_depth =
        registers.flag(Z_EXPORT_ENABLE) || registers.flag(STENCIL_TEST_VAL_EXPORT_ENABLE);
    let causes = [
        (registers.flag(MASK_EXPORT_ENABLE), Clamped),
        (samples > MOST_SAMPLES && map == RegisterMap::Gfx12, Clamped),
        (exports_depth && machine.target().misplaces_coarse_depth, Clamped),
        // It can hang the chip.
        (strict && samples > MOST_SAMPLES && map == RegisterMap::Gfx11, Rule("has 8 samples")),
        (registers.flag(SPI_PS_INPUT_ENA::SAMPLE_COVERAGE_ENA), Unsupported("reads its coverage")),
        (registers.flag(PA_SC_MODE_CNTL_1::PS_ITER_SAMPLE), Unsupported("is shaded by sample")),
    ];
    causes.into_iter().find_map(|(holds, cause)| holds.then_some(cause))
}
