//! Render passes. Each subpass is one dynamic rendering, with a barrier before and after it.

mod record;

use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect, ResolveModeFlags as Resolve};
pub use record::PassState;

use crate::ffi::Given;
use crate::image::ImageView;
use crate::pipeline::TargetFormats;
use crate::{Result, format};

pub struct RenderPass {
    attachments: Vec<Description>,
    subpasses: Vec<Subpass>,
}

struct Description {
    format: vk::Format,
    samples: u32,
    /// The aspects that are cleared when they are first used.
    cleared: Aspect,
}

/// Attachments are named by their indices, or `ATTACHMENT_UNUSED`, which no lookup finds.
struct Subpass {
    view_mask: u32,
    inputs: Vec<u32>,
    colors: Vec<u32>,
    resolves: Vec<u32>,
    depth_stencil: u32,
    depth_stencil_resolve: u32,
    depth_resolve_mode: Resolve,
    stencil_resolve_mode: Resolve,
    rates: u32,
}

/// Reads what both versions of the create info have under the same names.
macro_rules! read_pass {
    ($info:ident) => {
        RenderPass {
            attachments: Vec::from_iter($info.descriptions().iter().map(|given| {
                Description::new(given.format, given.samples, given.load_op, given.stencil_load_op)
            })),
            subpasses: Vec::from_iter($info.steps().iter().map(|given| Subpass {
                view_mask: 0,
                inputs: given.inputs().iter().map(|used| used.attachment).collect(),
                colors: given.colors().iter().map(|used| used.attachment).collect(),
                resolves: given.resolves().iter().map(|used| used.attachment).collect(),
                depth_stencil:
                    given.depth_stencil().map_or(vk::ATTACHMENT_UNUSED, |d| d.attachment),
                depth_stencil_resolve: vk::ATTACHMENT_UNUSED,
                depth_resolve_mode: Resolve::NONE,
                stencil_resolve_mode: Resolve::NONE,
                rates: vk::ATTACHMENT_UNUSED,
            })),
        }
    };
}

impl RenderPass {
    pub fn new(info: &Given<vk::RenderPassCreateInfo>) -> Result<Self> {
        let mut pass = read_pass!(info);
        let masks = info.next::<vk::RenderPassMultiviewCreateInfo>().map(|views| views.masks());
        for (subpass, &mask) in pass.subpasses.iter_mut().zip(masks.unwrap_or_default()) {
            subpass.view_mask = mask;
        }
        Ok(pass)
    }

    pub fn new2(info: &Given<vk::RenderPassCreateInfo2>) -> Result<Self> {
        let mut pass = read_pass!(info);
        for (subpass, given) in pass.subpasses.iter_mut().zip(info.steps()) {
            subpass.view_mask = given.view_mask;
            let rates =
                given.next::<vk::FragmentShadingRateAttachmentInfoKHR>().and_then(|it| it.source());
            subpass.rates = rates.map_or(vk::ATTACHMENT_UNUSED, |it| it.attachment);
            if let Some(resolve) = given.next::<vk::SubpassDescriptionDepthStencilResolve>()
                && let Some(target) = resolve.target()
            {
                subpass.depth_stencil_resolve = target.attachment;
                subpass.depth_resolve_mode = resolve.depth_resolve_mode;
                subpass.stencil_resolve_mode = resolve.stencil_resolve_mode;
            }
        }
        Ok(pass)
    }

    /// The attachment, if it is used and has this aspect.
    fn attachment(&self, index: u32, aspect: Aspect) -> Option<&Description> {
        self.attachments.get(index as usize).filter(|a| format::aspects(a.format).contains(aspect))
    }

    /// Whether the subpass's depth and stencil attachment is one of its input attachments too.
    pub fn reads_depth_stencil(&self, subpass: u32) -> bool {
        let Subpass { inputs, depth_stencil, .. } = &self.subpasses[subpass as usize];
        *depth_stencil != vk::ATTACHMENT_UNUSED && inputs.contains(depth_stencil)
    }

    pub fn formats(&self, subpass: u32) -> TargetFormats {
        let subpass = &self.subpasses[subpass as usize];
        let format =
            |index, aspect| self.attachment(index, aspect).map(|a| a.format).unwrap_or_default();
        let colors: Vec<_> =
            subpass.colors.iter().map(|&index| format(index, Aspect::COLOR)).collect();
        let [depth, stencil] =
            [Aspect::DEPTH, Aspect::STENCIL].map(|aspect| format(subpass.depth_stencil, aspect));
        let mut used = subpass.colors.iter().chain([&subpass.depth_stencil]);
        let first = used.find_map(|&index| self.attachments.get(index as usize));
        let samples = first.map_or(1, |first| first.samples);
        TargetFormats { samples, ..TargetFormats::new(&colors, depth, stencil, subpass.view_mask) }
    }
}

impl Description {
    fn new(
        format: vk::Format,
        samples: vk::SampleCountFlags,
        load: vk::AttachmentLoadOp,
        stencil_load: vk::AttachmentLoadOp,
    ) -> Self {
        let mut cleared = Aspect::empty();
        for (op, aspects) in
            [(load, Aspect::COLOR | Aspect::DEPTH), (stencil_load, Aspect::STENCIL)]
        {
            if op == vk::AttachmentLoadOp::CLEAR {
                cleared |= aspects;
            }
        }
        Self { format, samples: samples.as_raw(), cleared }
    }
}

pub fn granularity() -> vk::Extent2D {
    vk::Extent2D { width: 1, height: 1 }
}

pub struct Framebuffer {
    /// Empty if they come when the render pass begins.
    views: Vec<Arc<ImageView>>,
    layers: u32,
}

impl Framebuffer {
    pub fn new(info: &Given<vk::FramebufferCreateInfo>) -> Result<Self> {
        let is_imageless = info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
        Ok(Self {
            views: if is_imageless { Vec::new() } else { info.views() },
            layers: info.layers,
        })
    }
}
