//! The formats of what is drawn to.

use ash::vk;

use crate::ffi::Given;
use crate::physical::limits::MAX_COLOR_TARGETS;

/// What a pipeline or a secondary command buffer knows of its targets. An absent one is `UNDEFINED`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetFormats {
    pub colors: [vk::Format; MAX_COLOR_TARGETS],
    /// The location of the shader's output that each takes, unless that is its own index.
    pub outputs: [Option<u32>; MAX_COLOR_TARGETS],
    pub depth: vk::Format,
    pub stencil: vk::Format,
    pub samples: u32,
    pub view_mask: u32,
}

impl TargetFormats {
    pub fn new(
        colors: &[vk::Format],
        depth: vk::Format,
        stencil: vk::Format,
        view_mask: u32,
    ) -> Self {
        let colors = std::array::from_fn(|slot| colors.get(slot).copied().unwrap_or_default());
        Self { colors, outputs: [None; _], depth, stencil, samples: 1, view_mask }
    }

    pub fn remap(&mut self, info: Option<&Given<vk::RenderingAttachmentLocationInfoKHR>>) {
        let locations = info.map_or(&[][..], |it| it.locations());
        self.outputs = std::array::from_fn(|slot| {
            locations.get(slot).copied().filter(|&it| it != slot as u32)
        });
    }

    pub fn has_depth(&self) -> bool {
        self.depth != vk::Format::UNDEFINED
    }

    pub fn has_stencil(&self) -> bool {
        self.stencil != vk::Format::UNDEFINED
    }

    /// The indices of the views; without multiview, just 0.
    pub fn views(&self) -> impl Iterator<Item = u32> + use<> {
        let mask = self.view_mask.max(1);
        (0..=mask.ilog2()).filter(move |view| mask >> view & 1 != 0)
    }
}
