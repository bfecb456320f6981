//! Pipeline layouts.

use std::sync::Arc;

use ash::vk;
use spirv_compile::set_layout::Packer;
use spirv_compile::{Binding, Layout};

use crate::Result;
use crate::descriptor::SetLayout;
use crate::ffi::Given;

pub struct PipelineLayout {
    /// A library may leave out those that its stages do not use.
    pub sets: Vec<Option<Arc<SetLayout>>>,
    pub for_compiler: Layout,
}

impl PipelineLayout {
    pub fn new(info: &Given<vk::PipelineLayoutCreateInfo>) -> Result<Self> {
        Ok(Self::of_sets(info.sets()))
    }

    pub fn of_sets(sets: Vec<Option<Arc<SetLayout>>>) -> Self {
        let mut packer = Packer::default();
        let present = (0..).zip(&sets).filter_map(|(set, it)| Some((set, it.as_ref()?)));
        let bindings = present.flat_map(|(set, it)| it.bindings.iter().map(move |b| (set, b)));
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
        Self { sets, for_compiler }
    }

    /// With each set that any of them has.
    pub fn union(layouts: &[Arc<Self>]) -> Arc<Self> {
        if let [first, others @ ..] = layouts
            && others.iter().all(|other| Arc::ptr_eq(first, other))
        {
            return first.clone();
        }
        let count = layouts.iter().map(|it| it.sets.len()).max().unwrap_or(0);
        let fullest = |set: usize| {
            let given = layouts.iter().filter_map(|it| it.sets.get(set)?.as_ref());
            given.max_by_key(|it| it.bindings.len()).cloned()
        };
        Arc::new(Self::of_sets((0..count).map(fullest).collect()))
    }
}
