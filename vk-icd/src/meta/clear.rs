//! Clears of the current targets.

use std::ops::Range;

use amdgpu::format::NumberFormat;
use ash::vk::{self, ImageAspectFlags as Aspect};

use super::builder::{Builder, Scalar};
use super::rectangle::Rectangle;
use super::{Internal, InternalShader};
use crate::command::Recorder;
use crate::ffi::Given;
use crate::format;

/// Writes the first four push constants to a colour target.
#[derive(Hash)]
struct ClearColor {
    slot: u32,
    scalar: Scalar,
}

impl InternalShader for ClearColor {
    fn build(&self) -> Vec<u32> {
        let mut b = Builder::fragment();
        let channels = [0, 1, 2, 3].map(|dword| b.push_constant(dword, self.scalar));
        let color = b.vector(&channels);
        b.color_output(self.slot, color);
        b.finish()
    }
}

impl Recorder {
    pub fn clear_attachments(
        &mut self,
        attachments: &[Given<vk::ClearAttachment>],
        rectangles: &[vk::ClearRect],
    ) {
        let targets = self.graphics.targets;
        for rectangle in rectangles {
            let first = rectangle.base_array_layer;
            let layers = match targets.view_mask {
                0 => Vec::from_iter(Some(first..first + rectangle.layer_count)),
                _ => targets.views().map(|view| view..view + 1).collect(),
            };
            for (attachment, layers) in
                attachments.iter().flat_map(|a| layers.iter().map(move |l| (a, l)))
            {
                let (slot, value) = (attachment.color_attachment, attachment.clear().words());
                let rectangle = Rectangle {
                    area: rectangle.rect,
                    layers: layers.clone(),
                    is_conditional: self.stream.is_conditional,
                    ..Rectangle::default()
                };
                self.clear_rectangle(attachment.aspect_mask, slot, value, rectangle);
            }
        }
    }

    /// `value` is a `VkClearValue`. A target that is absent is left alone.
    pub fn clear_target(
        &mut self,
        aspects: Aspect,
        slot: u32,
        value: [u32; 4],
        area: vk::Rect2D,
        layers: Range<u32>,
    ) {
        let rectangle = Rectangle { area, layers, ..Rectangle::default() };
        self.clear_rectangle(aspects, slot, value, rectangle);
    }

    fn clear_rectangle(
        &mut self,
        aspects: Aspect,
        slot: u32,
        value: [u32; 4],
        mut rectangle: Rectangle,
    ) {
        if !aspects.contains(Aspect::COLOR) {
            rectangle.depth = aspects.contains(Aspect::DEPTH).then_some(f32::from_bits(value[0]));
            rectangle.stencil = aspects.contains(Aspect::STENCIL).then_some(value[1]);
            return self.draw_rectangle::<ClearColor>(&rectangle, None);
        }
        let format = self.graphics.targets.colors.get(slot as usize).copied().unwrap_or_default();
        if format != vk::Format::UNDEFINED {
            let scalar = match format::number_format(format) {
                NumberFormat::Uint => Scalar::Uint,
                NumberFormat::Sint => Scalar::Sint,
                _ => Scalar::Float,
            };
            rectangle.color = Some(slot);
            let shader = ClearColor { slot, scalar };
            self.draw_rectangle(
                &rectangle,
                Some(&Internal { shader, descriptors: &[], push: &value }),
            );
        }
    }
}
