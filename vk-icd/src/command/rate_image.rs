//! The attachment that gives shading rates.

use std::sync::Arc;

use amdgpu::Target;
use amdgpu::registers::{PA_SC_VRS_RATE_SIZE_XY::*, *};
use amdgpu::surface::{Surface, SurfaceShape, SwizzleMode, Usage};
use ash::vk;

use super::Recorder;
use crate::Result;
use crate::gpu::{Gpu, Memory, Placement};
use crate::image::{ImageView, Subimage};
use crate::registers::Settings;

/// An image of one texel, whose rate is one pixel as is that outside it. It stands in for an absent
/// attachment, since a secondary command buffer is not told whether there is one.
pub struct FineRates {
    memory: Arc<dyn Memory>,
    surface: Surface,
}

fn surface_of([width, height]: [u32; 2], target: &Target) -> Result<Surface> {
    let shape = SurfaceShape {
        width,
        height,
        slices: 1,
        levels: 1,
        samples: 1,
        element_bytes: 1,
        block_edge: 1,
        is_volume: false,
    };
    Surface::preferred(target.tiling, shape, Usage::ShadingRates).or(Err(vk::Result::ERROR_UNKNOWN))
}

impl FineRates {
    pub fn new(gpu: &dyn Gpu, target: &Target) -> Result<Self> {
        let surface = surface_of([1, 1], target)?;
        Ok(Self { memory: gpu.allocate(surface.size(), Placement::Device)?, surface })
    }
}

fn rate_registers(address: u64, surface: &Surface, map: RegisterMap) -> Settings {
    let mut out = Settings::new(map);
    out.set(PA_SC_VRS_RATE_BASE, (address >> 8) as u32);
    out.put(PA_SC_VRS_RATE_BASE_EXT::BASE_256B, (address >> 40) as u32);
    out.put(X_MAX, (surface.shape.width - 1).min(X_MAX.get(map, u32::MAX)));
    out.put(Y_MAX, (surface.shape.height - 1).min(Y_MAX.get(map, u32::MAX)));
    out.put_if_present(PA_SC_VRS_INFO::RATE_SW_MODE, surface.mode.field());
    out.put(PA_SC_VRS_OVERRIDE_CNTL::VRS_SURFACE_ENABLE, true);
    out
}

impl Recorder {
    pub(super) fn set_rate_image(&mut self, view: Option<&ImageView>) {
        let (map, Some(fine)) = (self.stream.map(), &self.device.fine_rates) else { return };
        let mut settings = match view.and_then(|it| it.part(vk::ImageAspectFlags::COLOR)) {
            None => rate_registers(fine.memory.address(), &fine.surface, map),
            Some(part) => {
                let Some(plain) = self.plain_rates(part) else { return };
                rate_registers(plain.address, &plain.surface, map)
            }
        };
        settings.write(&mut self.stream);
    }

    /// The chip knows of no levels or layers here, and of few layouts. Other views are copied.
    fn plain_rates(&mut self, part: &Subimage) -> Option<Subimage> {
        let [width, height, _] = part.surface.shape.elements(part.levels.start);
        // The registers can give no longer rows, and no target has as many texels.
        let most = X_MAX.get(self.stream.map(), u32::MAX) + 1;
        let size = [width.min(most), height.min(most)];
        let surface = self.attempt(surface_of(size, self.device.target()))?;
        let is_tiled_alike =
            part.surface.mode == surface.mode && surface.mode != SwizzleMode::Linear;
        if is_tiled_alike && part.surface.shape == surface.shape {
            return Some(part.clone());
        }
        let room = self.reserve(surface.size() + surface.alignment())?;
        let address = room.address().next_multiple_of(surface.alignment());
        let copy = Subimage { address, surface, size, levels: 0..1, slices: 0..1, ..*part };
        self.copy_subimage(part, &copy);
        self.barrier();
        Some(copy)
    }
}
