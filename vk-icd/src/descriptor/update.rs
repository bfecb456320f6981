//! Writes, copies and update templates.

use ash::vk::{self, DescriptorType as Type};

use super::DescriptorSet;
use super::layout::elements;
use super::set::Value;
use crate::Result;
use crate::ffi::{Given, Untyped};

/// The structure in which the application gives a type of descriptor.
enum Form {
    Image,
    Buffer,
    BufferView,
    Inline,
}

impl Form {
    fn of(kind: Type) -> Self {
        match kind {
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => Self::Buffer,
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::BufferView,
            Type::INLINE_UNIFORM_BLOCK => Self::Inline,
            _ => Self::Image,
        }
    }
}

pub fn update(writes: &[Given<vk::WriteDescriptorSet>], copies: &[Given<vk::CopyDescriptorSet>]) {
    writes.iter().for_each(|write| apply_write(write.set(), write));
    copies.iter().for_each(apply_copy);
}

#[inline(never)]
fn apply_copy(copy: &Given<vk::CopyDescriptorSet>) {
    let (source, target) = (copy.source(), copy.target());
    let mut from = source.layout.elements_from(copy.src_binding, copy.src_array_element).peekable();
    let to = target.layout.elements_from(copy.dst_binding, copy.dst_array_element);
    let count = from.peek().map_or(0, |(first, _)| elements(first.kind, copy.descriptor_count));
    to.zip(from).take(count as usize).for_each(|(to, from)| target.copy(to, source, from));
}

#[inline(always)]
pub fn apply_write(set: &DescriptorSet, write: &Given<vk::WriteDescriptorSet>) {
    let (kind, start) = (write.descriptor_type, (write.dst_binding, write.dst_array_element));
    match Form::of(kind) {
        Form::Image => {
            write_all(set, start, write.images().iter().map(|&it| Value::Image(kind, it)))
        }
        Form::Buffer => write_all(set, start, write.buffers().iter().map(|&it| Value::Buffer(it))),
        Form::BufferView => {
            write_all(set, start, write.buffer_views().iter().map(|&it| Value::BufferView(it)))
        }
        Form::Inline => {
            let block = write.next::<vk::WriteDescriptorSetInlineUniformBlock>();
            let dwords = block.map_or(&[][..], |block| block.bytes().as_chunks().0);
            write_all(set, start, dwords.iter().map(|&it| Value::Inline(it)));
        }
    }
}

/// Each form of value gets a loop of its own.
#[inline]
fn write_all(
    set: &DescriptorSet,
    (binding, first): (u32, u32),
    values: impl Iterator<Item = Value>,
) {
    for (value, element) in values.zip(set.layout.elements_from(binding, first)) {
        set.write(element, value);
    }
}

pub struct UpdateTemplate {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where it pushes descriptors, if it does.
    pub bind_point: vk::PipelineBindPoint,
}

impl UpdateTemplate {
    pub fn new(info: &Given<vk::DescriptorUpdateTemplateCreateInfo>) -> Result<Self> {
        Ok(Self { entries: info.entries().to_vec(), bind_point: info.pipeline_bind_point })
    }
}

pub fn apply_template(set: &DescriptorSet, template: &UpdateTemplate, data: Untyped) {
    for entry in &template.entries {
        let count = elements(entry.descriptor_type, entry.descriptor_count) as usize;
        let (kind, start) = (entry.descriptor_type, (entry.dst_binding, entry.dst_array_element));
        let offsets = |stride: usize| (0..count).map(move |index| entry.offset + index * stride);
        let places = offsets(entry.stride);
        match Form::of(kind) {
            Form::Image => write_all(set, start, places.map(|it| Value::Image(kind, data.at(it)))),
            Form::Buffer => write_all(set, start, places.map(|it| Value::Buffer(data.at(it)))),
            Form::BufferView => {
                write_all(set, start, places.map(|it| Value::BufferView(data.at(it))))
            }
            Form::Inline => write_all(
                set,
                start,
                offsets(size_of::<u32>()).map(|it| Value::Inline(*data.at(it))),
            ),
        }
    }
}
