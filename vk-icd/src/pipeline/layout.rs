//! Pipeline layouts.

use std::sync::Arc;

use ash::vk;
use spirv_compile::set_layout::Packer;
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
        let (sets, mut packer) = (info.sets(), Packer::default());
        let bindings =
            (0..).zip(&sets).flat_map(|(set, it)| it.bindings.iter().map(move |b| (set, b)));
        let mut for_compiler = Layout::new(
            bindings
                .clone()
                .map(|(set, b)| Binding::new(set, b.number, packer.place(set, b.contents()))),
        );
        for (set, binding) in bindings {
            for &(element, conversion) in &binding.conversions {
                for_compiler.add_conversion(set, binding.number, element, conversion);
            }
        }
        Ok(Self { sets, for_compiler })
    }

    /// The sets' dynamic buffers share one table.
    pub fn first_dynamic_buffer(&self, set: u32) -> usize {
        self.sets[..set as usize].iter().map(|set| set.dynamic_buffers as usize).sum()
    }
}
