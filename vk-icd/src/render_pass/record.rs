//! The commands that begin, advance and end a render pass.

use std::array::from_fn;
use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect, ResolveModeFlags as Resolve};

use super::RenderPass;
use crate::command::{Attachment, Recorder, Rendering};
use crate::ffi::Given;
use crate::format;
use crate::image::ImageView;
use crate::physical::limits::MAX_COLOR_TARGETS;

pub struct PassState {
    pass: Arc<RenderPass>,
    next_subpass: usize,
    area: vk::Rect2D,
    layers: u32,
    views: Vec<Arc<ImageView>>,
    clear_values: Vec<[u32; 4]>,
    /// For each attachment, the views that a subpass has written; bit 0 without multiview.
    loaded_views: Vec<u32>,
}

impl PassState {
    /// A rendering that only clears the next subpass's depth and stencil resolve target, of which
    /// the resolve may leave an aspect alone.
    fn resolve_target_clear(&self) -> Option<Rendering> {
        let subpass = &self.pass.subpasses[self.next_subpass];
        let [depth, stencil] = [Aspect::DEPTH, Aspect::STENCIL].map(|aspect| {
            let target = subpass.depth_stencil_resolve;
            self.attachment(target, aspect, vk::ATTACHMENT_UNUSED, Resolve::NONE)
                .filter(|target| target.clear.is_some())
        });
        (depth.is_some() || stencil.is_some())
            .then(|| self.rendering(from_fn(|_| None), depth, stencil))
    }

    fn rendering(
        &self,
        colors: [Option<Attachment>; MAX_COLOR_TARGETS],
        depth: Option<Attachment>,
        stencil: Option<Attachment>,
    ) -> Rendering {
        let super::Subpass { view_mask, rates, .. } = self.pass.subpasses[self.next_subpass];
        let rates = self.views.get(rates as usize).cloned();
        let (area, layers) = (self.area, self.layers);
        Rendering { area, layers, view_mask, colors, depth, stencil, rates, suspends: false }
    }

    fn advance(&mut self) -> Rendering {
        let subpass = &self.pass.subpasses[self.next_subpass];
        let color = |slot: usize| {
            let index = *subpass.colors.get(slot)?;
            let is_integer =
                format::number_format(self.views.get(index as usize)?.format).is_integer();
            let mode = if is_integer { Resolve::SAMPLE_ZERO } else { Resolve::AVERAGE };
            let target = subpass.resolves.get(slot).copied().unwrap_or(vk::ATTACHMENT_UNUSED);
            self.attachment(index, Aspect::COLOR, target, mode)
        };
        let (index, target) = (subpass.depth_stencil, subpass.depth_stencil_resolve);
        let rendering = self.rendering(
            from_fn(color),
            self.attachment(index, Aspect::DEPTH, target, subpass.depth_resolve_mode),
            self.attachment(index, Aspect::STENCIL, target, subpass.stencil_resolve_mode),
        );
        for &used in subpass.colors.iter().chain(&subpass.resolves).chain([&index, &target]) {
            if let Some(loaded) = self.loaded_views.get_mut(used as usize) {
                *loaded |= subpass.view_mask.max(1);
            }
        }
        self.next_subpass += 1;
        rendering
    }

    fn attachment(
        &self,
        index: u32,
        aspect: Aspect,
        resolve_to: u32,
        mode: Resolve,
    ) -> Option<Attachment> {
        let clears = self.pass.attachment(index, aspect)?.cleared.contains(aspect);
        let resolves = !mode.is_empty() && self.pass.attachment(resolve_to, aspect).is_some();
        let index = index as usize;
        Some(Attachment {
            view: self.views[index].clone(),
            clear: clears.then(|| (self.clear_values[index], !self.loaded_views[index])),
            resolve: resolves.then(|| (self.views[resolve_to as usize].clone(), mode)),
        })
    }
}

impl Recorder {
    pub fn begin_render_pass(&mut self, info: &Given<vk::RenderPassBeginInfo>) {
        let views = match info.next::<vk::RenderPassAttachmentBeginInfo>() {
            Some(imageless) if imageless.attachment_count != 0 => imageless.views(),
            _ => info.targets().views.clone(),
        };
        let pass = info.pass();
        let clear_value =
            |(index, attachment): (usize, &super::Description)| match attachment.cleared.is_empty()
            {
                true => [0; 4],
                false => info.clears().get(index).map_or([0; 4], |value| value.words()),
            };
        self.pass = Some(PassState {
            next_subpass: 0,
            area: info.render_area,
            layers: info.targets().layers,
            clear_values: pass.attachments.iter().enumerate().map(clear_value).collect(),
            loaded_views: vec![0; views.len()],
            views,
            pass,
        });
        self.next_subpass();
    }

    pub fn next_subpass(&mut self) {
        self.end_rendering();
        self.barrier();
        let pass = self.pass.as_mut().expect("no render pass has begun");
        let (clear, rendering) = (pass.resolve_target_clear(), pass.advance());
        clear.into_iter().chain([rendering]).for_each(|rendering| self.begin(rendering));
    }

    pub fn end_render_pass(&mut self) {
        self.end_rendering();
        self.barrier();
        self.pass = None;
    }
}
