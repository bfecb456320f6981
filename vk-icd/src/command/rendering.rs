//! Dynamic rendering, on which render passes are built.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect};

use super::Recorder;
use crate::ffi::Given;
use crate::image::{self, ImageView};
use crate::physical::limits::MAX_COLOR_TARGETS;
use crate::pipeline::TargetFormats;
use crate::registers;

pub struct Rendering {
    pub area: vk::Rect2D,
    /// Not used if there is a view mask.
    pub layers: u32,
    pub view_mask: u32,
    pub colors: [Option<Attachment>; MAX_COLOR_TARGETS],
    pub depth: Option<Attachment>,
    pub stencil: Option<Attachment>,
    pub rates: Option<Arc<ImageView>>,
    /// Another rendering goes on from this one, and will resolve.
    pub suspends: bool,
}

pub struct Attachment {
    pub view: Arc<ImageView>,
    /// The words of a clear value, and the views to clear (bit 0 if there is no view mask).
    pub clear: Option<([u32; 4], u32)>,
    pub resolve: Option<(Arc<ImageView>, vk::ResolveModeFlags)>,
}

impl Rendering {
    fn new(info: &Given<vk::RenderingInfo>) -> Self {
        let attachment = |given: Option<&Given<vk::RenderingAttachmentInfo>>| {
            let given = given?;
            let clears = given.load_op == vk::AttachmentLoadOp::CLEAR
                && !info.flags.contains(vk::RenderingFlags::RESUMING);
            let mode = Some(given.resolve_mode).filter(|mode| !mode.is_empty());
            Some(Attachment {
                view: given.view()?,
                clear: clears.then(|| (given.clear().words(), u32::MAX)),
                resolve: mode.and_then(|mode| Some((given.resolve_view()?, mode))),
            })
        };
        Self {
            area: info.render_area,
            layers: info.layer_count,
            view_mask: info.view_mask,
            colors: std::array::from_fn(|slot| attachment(info.colors().get(slot))),
            depth: attachment(info.depth()),
            stencil: attachment(info.stencil()),
            rates: info
                .next::<vk::RenderingFragmentShadingRateAttachmentInfoKHR>()
                .and_then(|it| it.view()),
            suspends: info.flags.contains(vk::RenderingFlags::SUSPENDING),
        }
    }

    /// Each with its aspect, and its slot if it is a colour attachment.
    fn attachments(&self) -> impl Iterator<Item = (Aspect, u32, &Attachment)> {
        let colors = (0..).zip(&self.colors).map(|(slot, color)| (Aspect::COLOR, slot, color));
        let others = [(Aspect::DEPTH, 0, &self.depth), (Aspect::STENCIL, 0, &self.stencil)];
        colors.chain(others).filter_map(|(aspect, slot, a)| Some((aspect, slot, a.as_ref()?)))
    }

    fn formats(&self) -> TargetFormats {
        let format = |a: &Option<Attachment>| a.as_ref().map(|a| a.view.format).unwrap_or_default();
        TargetFormats {
            colors: self.colors.each_ref().map(format),
            outputs: [None; _],
            depth: format(&self.depth),
            stencil: format(&self.stencil),
            samples: self.attachments().next().map_or(1, |(.., first)| first.view.samples),
            view_mask: self.view_mask,
        }
    }

    /// The layers of the given views.
    fn layers_of(&self, views: u32) -> Vec<Range<u32>> {
        match self.view_mask {
            0 => Vec::from_iter((views & 1 != 0).then_some(0..self.layers)),
            _ => self.formats().views().filter(|v| views >> v & 1 != 0).map(|v| v..v + 1).collect(),
        }
    }
}

impl Recorder {
    pub fn begin_rendering(&mut self, info: &Given<vk::RenderingInfo>) {
        self.begin(Rendering::new(info));
    }

    pub fn begin(&mut self, rendering: Rendering) {
        self.set_targets(&rendering);
        for (aspect, slot, attachment) in rendering.attachments() {
            let Some((value, views)) = attachment.clear else { continue };
            for layers in rendering.layers_of(views) {
                self.clear_target(aspect, slot, value, rendering.area, layers);
            }
        }
        self.rendering = Some(rendering);
    }

    fn set_targets(&mut self, rendering: &Rendering) {
        self.set_rate_image(rendering.rates.as_deref());
        self.graphics.targets = rendering.formats();
        self.graphics.mark_changed();
        let map = self.stream.map();
        self.stream.set_all(registers::render_area(rendering.area, map));
        for (slot, color) in (0..).zip(&rendering.colors) {
            let view = color.as_ref().map(|color| &*color.view);
            self.stream.set_all(image::color_registers(view, slot, map));
        }
        let view = rendering.depth.as_ref().or(rendering.stencil.as_ref()).map(|it| &*it.view);
        self.stream.set_all(image::depth_stencil_registers(view, map));
    }

    pub fn remap_outputs(&mut self, info: &Given<vk::RenderingAttachmentLocationInfoKHR>) {
        self.graphics.targets.remap(Some(info));
        self.graphics.change(crate::state::Groups::TARGETS);
    }

    pub fn end_rendering(&mut self) {
        self.graphics.targets = TargetFormats::default();
        let Some(rendering) = self.rendering.take().filter(|r| !r.suspends) else { return };
        let resolves = rendering.attachments().any(|(.., attachment)| attachment.resolve.is_some());
        if resolves {
            self.barrier();
        }
        for (aspect, _, attachment) in rendering.attachments() {
            let Some((target, mode)) = &attachment.resolve else { continue };
            for layers in rendering.layers_of(u32::MAX) {
                self.resolve_view(&attachment.view, target, aspect, *mode, rendering.area, layers);
            }
        }
        // A resolve is a dispatch, which draws to the same targets would otherwise overtake.
        if resolves && self.pass.is_none() {
            self.barrier();
        }
    }
}
