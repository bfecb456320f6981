//! The context registers, decoded once for all the draws that share them.

use amdgpu::registers::*;

use super::attributes::Attributes;
use super::clip::Clipper;
use super::inputs::Inputs;
use super::multisample::Multisample;
use super::output::Output;
use super::polygon::Rect;
use super::rates::Combiners;
use super::rules::Rules;
use super::shaded::Exports;
use crate::workers::Machine;
use crate::{Result, modelled};

const VIEWPORTS: u32 = 16;

pub(super) struct Context<'m> {
    pub exports: Exports,
    /// Absent if primitives are discarded.
    pub raster: Option<Raster<'m>>,
}

/// All that follows the vertex shader.
pub(super) struct Raster<'m> {
    pub clipper: Clipper,
    /// Just one unless vertices can choose.
    pub viewports: Vec<Viewport>,
    pub rules: Rules,
    pub multisample: Multisample,
    pub rates: Combiners<'m>,
    pub attributes: Attributes,
    /// Absent if the pixel shader's results could not matter.
    pub inputs: Option<Inputs>,
    pub output: Output<'m>,
}

pub(super) struct Viewport {
    pub scale: [f32; 3],
    pub offset: [f32; 3],
    pub scissor: Rect,
    /// What depth is clamped to.
    pub depth_range: [f32; 2],
}

impl<'m> Context<'m> {
    pub fn new(registers: &RegisterFile, machine: Machine<'m>) -> Result<Self> {
        modelled::require(registers, modelled::VERTEX_CONTEXT)?;
        let discards = registers.flag(PA_CL_CLIP_CNTL::DX_RASTERIZATION_KILL);
        Ok(Self {
            exports: Exports::new(registers, machine.is_strict())?,
            raster: (!discards).then(|| Raster::new(registers, machine)).transpose()?,
        })
    }
}

impl<'m> Raster<'m> {
    fn new(registers: &RegisterFile, machine: Machine<'m>) -> Result<Self> {
        modelled::require(registers, modelled::RASTER_CONTEXT)?;
        let output = Output::new(registers, machine)?;
        let (strict, shades) = (machine.is_strict(), output.needs_shader());
        let chosen = registers.flag(PA_CL_VS_OUT_CNTL::USE_VTX_VIEWPORT_INDX);
        let viewports = 0..if chosen { VIEWPORTS } else { 1 };
        let multisample = Multisample::new(registers)?;
        Ok(Self {
            clipper: Clipper::new(registers),
            viewports: viewports.map(|index| Viewport::new(registers, index)).collect(),
            rules: Rules::new(registers)?,
            rates: Combiners::new(registers, machine, multisample.samples)?,
            multisample,
            attributes: if shades {
                Attributes::new(registers, strict)?
            } else {
                Attributes::default()
            },
            inputs: shades.then(|| Inputs::new(registers, strict)).transpose()?,
            output,
        })
    }
}

impl Viewport {
    fn new(registers: &RegisterFile, index: u32) -> Self {
        // The enable bits are in the order of the registers: the scale and offset of each axis.
        let term = |place: u32, otherwise: f32| {
            let enabled = registers.get(PA_CL_VTE_CNTL) >> place & 1 != 0;
            if enabled {
                registers.float(PA_CL_VPORT_XSCALE.nth(index).plus(place))
            } else {
                otherwise
            }
        };
        let own = (registers.flag(PA_SC_MODE_CNTL_0::VPORT_SCISSOR_ENABLE))
            .then(|| PA_SC_VPORT_SCISSOR_0_TL.nth(index));
        let scissors = [PA_SC_SCREEN_SCISSOR_TL, PA_SC_WINDOW_SCISSOR_TL, PA_SC_GENERIC_SCISSOR_TL];
        let scissors = scissors.into_iter().chain(own).map(|first| scissor(registers, first));
        let edge = if registers.map() == RegisterMap::Gfx12 { 1 << 15 } else { 1 << 14 };
        let screen = Rect { left: 0, top: 0, right: edge, bottom: edge };
        Self {
            scale: [0, 2, 4].map(|place| term(place, 1.0)),
            offset: [1, 3, 5].map(|place| term(place, 0.0)),
            scissor: scissors.fold(screen, Rect::intersection),
            depth_range: if registers.flag(moved::DISABLE_VIEWPORT_CLAMP) {
                [f32::NEG_INFINITY, f32::INFINITY]
            } else {
                [PA_SC_VPORT_ZMIN_0, PA_SC_VPORT_ZMAX_0].map(|end| registers.float(end.nth(index)))
            },
        }
    }
}

/// The rectangle in a pair of registers. All scissors hold their corners alike.
fn scissor(registers: &RegisterFile, top_left: Register) -> Rect {
    use PA_SC_GENERIC_SCISSOR_TL::{TL_X, TL_Y};
    let map = registers.map();
    let corner = |word| (TL_X.get(map, word) as i32, TL_Y.get(map, word) as i32);
    let (left, top) = corner(registers.get(top_left));
    let (right, bottom) = corner(registers.get(top_left.plus(1)));
    // Gfx12 gives the last pixel inside, and not the first outside.
    let beyond = i32::from(map == RegisterMap::Gfx12);
    Rect { left, top, right: right + beyond, bottom: bottom + beyond }
}
