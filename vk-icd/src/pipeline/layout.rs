//! Pipeline layouts.

use std::sync::Arc;

use ash::vk;
use spirv_compile::{Binding, Layout};

use crate::Result;
use crate::descriptor::SetLayout;
use crate::ffi::Given;

pub struct PipelineLayout {
    pub sets: Vec<Arc<SetLayout>>,
    pub for_compiler: Layout,
}

impl PipelineLayout {
    pub fn new(info: &Given<vk::PipelineLayoutCreateInfo>) -> Result<Self> {
        let mut layout = Self { sets: info.sets(), for_compiler: Layout::default() };
        let bindings = (0..).zip(&layout.sets).flat_map(|(set, contents)| {
            let first_dynamic = layout.first_dynamic_buffer(set) as u32;
            let bindings = contents.bindings.iter();
            bindings.map(move |b| Binding::new(set, b.number, b.place(first_dynamic)))
        });
        layout.for_compiler = Layout::new(bindings);
        Ok(layout)
    }

    /// The sets' dynamic buffers share one table.
    pub fn first_dynamic_buffer(&self, set: u32) -> usize {
        self.sets[..set as usize].iter().map(|set| set.dynamic_buffers as usize).sum()
    }
}
