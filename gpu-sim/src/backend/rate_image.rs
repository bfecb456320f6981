//! From gfx11, the image that has a shading rate for each 8 by 8 pixels.

use amdgpu::registers::{PA_SC_VRS_RATE_SIZE_XY::*, *};
use amdgpu::surface::{SurfaceShape, SwizzleMode};

use super::Quads;
use super::attachment::{Attachment, Description, Pixels, swizzle_mode};
use crate::elements::NO_RAW;
use crate::lanes::has_lane;
use crate::ordering::{Agent, Journal};
use crate::workers::Machine;
use crate::{Fault, Result};

pub struct RateImage<'m>(Attachment<'m>);

impl<'m> RateImage<'m> {
    pub fn new(registers: &RegisterFile, machine: Machine<'m>) -> Result<Self> {
        let mode = match registers.map() {
            RegisterMap::Gfx12 => swizzle_mode(registers, PA_SC_VRS_INFO::RATE_SW_MODE.moving())?,
            _ => SwizzleMode::Render64KXor,
        };
        if mode == SwizzleMode::Linear {
            return Err(Fault::invalid("an image of shading rates is linear"));
        }
        let description = Description {
            // It is read through L2, as indices are.
            agent: Agent::Vertex,
            address: registers.address(PA_SC_VRS_RATE_BASE, PA_SC_VRS_RATE_BASE_EXT),
            tiling: machine.target().tiling,
            shape: SurfaceShape {
                width: registers.field(X_MAX) + 1,
                height: registers.field(Y_MAX) + 1,
                slices: 1,
                levels: 1,
                samples: 1,
                element_bytes: 1,
                block_edge: 1,
                is_volume: false,
            },
            mode,
            pitch: 0,
            level: 0,
            slices: [0, 0],
        };
        Attachment::new(description, machine.memory, machine.is_strict()).map(Self)
    }

    /// A `VRSrate`. Outside the image it is one pixel.
    pub fn texel(&self, [x, y]: [u16; 2], journal: &mut Journal) -> Result<u32> {
        let quad = Quads { count: 1, x: [x & !1; _], y: [y & !1; _], layer: 0 };
        let (located, lane) = (self.0.locate(Pixels::Quads(&quad)), usize::from(y % 2 * 2 + x % 2));
        let mut raw = NO_RAW;
        located.note(journal, 0, 1 << lane, 0);
        located.load(0, &mut raw)?;
        Ok(if has_lane(located.inside, lane) { raw[0][lane] & 0xf } else { 0 })
    }
}
