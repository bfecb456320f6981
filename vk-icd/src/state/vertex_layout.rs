//! Vertex attributes, and the buffer descriptors through which they are fetched.

use ash::vk;
use spirv_compile::{InputRate, VertexAttribute};

use crate::device::Device;
use crate::digest::digest;
use crate::ffi::Given;
use crate::{Result, format};

#[derive(Clone, Default)]
pub struct VertexLayout {
    /// The `binding` of each is an index into `slots`.
    pub attributes: Vec<VertexAttribute>,
    pub slots: Vec<VertexSlot>,
    /// Of the attributes.
    pub digest: u128,
}

impl PartialEq for VertexLayout {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.slots == other.slots
    }
}

/// One descriptor of a vertex buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VertexSlot {
    pub binding: u32,
    /// The end, within an element, of the last attribute that is fetched through it.
    pub element_bytes: u32,
}

impl VertexLayout {
    pub fn of_pipeline(
        device: &Device,
        input: &Given<vk::PipelineVertexInputStateCreateInfo>,
    ) -> Result<Self> {
        Self::new(device, input.attributes().iter().copied(), |binding| rate(input, binding))
    }

    pub fn of_command(
        device: &Device,
        bindings: &[vk::VertexInputBindingDescription2EXT],
        attributes: &[vk::VertexInputAttributeDescription2EXT],
    ) -> Result<Self> {
        let attributes = attributes.iter().map(|it| vk::VertexInputAttributeDescription {
            location: it.location,
            binding: it.binding,
            format: it.format,
            offset: it.offset,
        });
        Self::new(device, attributes, |binding| {
            match bindings.iter().find(|it| it.binding == binding) {
                Some(it) if it.input_rate == vk::VertexInputRate::INSTANCE => {
                    InputRate::Instance { divisor: it.divisor }
                }
                _ => InputRate::Vertex,
            }
        })
    }

    /// The chip checks only an element's index. So if each attribute must be in or out of bounds
    /// by itself, those that end at different places need different descriptors.
    fn new(
        device: &Device,
        attributes: impl Iterator<Item = vk::VertexInputAttributeDescription>,
        rate: impl Fn(u32) -> InputRate,
    ) -> Result<Self> {
        let mut layout = Self::default();
        for vk::VertexInputAttributeDescription { location, binding, format, offset } in attributes
        {
            let Some(parts) = format::vertex(format) else {
                log::error!("{format:?} is not supported for vertex attributes");
                return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
            };
            let (first, mut end) = (layout.attributes.len(), offset);
            for (location, part) in (location..).zip(parts) {
                let attribute = VertexAttribute::new(location, binding, end, part);
                end += attribute.data_format.bytes();
                layout.attributes.push(attribute);
            }
            let needed = VertexSlot { binding, element_bytes: end };
            let slot = match device.checks_each_attribute {
                true => layout.exact_slot(needed),
                false => layout.shared_slot(needed),
            };
            for attribute in &mut layout.attributes[first..] {
                (attribute.binding, attribute.rate) = (slot, rate(binding));
            }
        }
        layout.digest = digest(&layout.attributes);
        Ok(layout)
    }

    fn exact_slot(&mut self, needed: VertexSlot) -> u32 {
        let known = self.slots.iter().position(|&slot| slot == needed);
        known.unwrap_or_else(|| {
            self.slots.push(needed);
            self.slots.len() - 1
        }) as u32
    }

    /// The slot that has the binding's own number.
    fn shared_slot(&mut self, needed: VertexSlot) -> u32 {
        let missing = self.slots.len() as u32..=needed.binding;
        self.slots.extend(missing.map(|binding| VertexSlot { binding, element_bytes: 0 }));
        let slot = &mut self.slots[needed.binding as usize];
        slot.element_bytes = slot.element_bytes.max(needed.element_bytes);
        needed.binding
    }
}

fn rate(input: &Given<vk::PipelineVertexInputStateCreateInfo>, binding: u32) -> InputRate {
    let divisors = input.next::<vk::PipelineVertexInputDivisorStateCreateInfoEXT>();
    let divisors = divisors.map_or(&[][..], |given| given.divisors());
    let divisor = divisors.iter().find(|d| d.binding == binding).map_or(1, |d| d.divisor);
    let buffer = input.bindings().iter().find(|buffer| buffer.binding == binding);
    match buffer.map(|buffer| buffer.input_rate) {
        Some(vk::VertexInputRate::INSTANCE) => InputRate::Instance { divisor },
        _ => InputRate::Vertex,
    }
}
