//! Commands that the driver carries out with shaders of its own.

mod builder;
mod clear;
mod query;
mod rectangle;
mod transfer;
mod trees;

use std::any::TypeId;
use std::hash::Hash;
use std::sync::LazyLock;

use amdgpu::descriptor::ImageDescriptor;
use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use spirv_compile::{Binding, Layout, Place, Stage};

use crate::Result;
use crate::command::Recorder;
use crate::device::Device;
use crate::digest::digest;
use crate::pipeline::{Compiler, ComputePipeline, Pipeline, StageCode};

const BINDINGS: u32 = 4;
const BINDING_BYTES: u32 = ImageDescriptor::BYTES as u32;

/// Each binding of set 0 has room for one descriptor of any type.
static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    Layout::new((0..BINDINGS).map(|binding| {
        let (offset, stride) = (binding * BINDING_BYTES, BINDING_BYTES);
        Binding::new(0, binding, Place::Set { offset, stride, sampler_offset: 0 })
    }))
});

/// Names one variant of a shader, which is built and compiled when it is first used.
pub trait InternalShader: Hash + 'static {
    fn build(&self) -> Vec<u32>;

    fn key(&self) -> u128 {
        digest(&(TypeId::of::<Self>(), self))
    }
}

/// A shader with its arguments.
pub struct Internal<'a, S> {
    pub shader: S,
    /// The words of each binding in set 0.
    pub descriptors: &'a [&'a [u32]],
    pub push: &'a [u32],
}

#[derive(Default)]
pub struct InternalPipelines(Mutex<FxHashMap<u128, Pipeline>>);

impl Device {
    pub fn internal_pipeline(
        &self,
        key: u128,
        build: impl FnOnce(&mut Compiler) -> Result<Pipeline>,
    ) -> Result<Pipeline> {
        let mut pipelines = self.internal_pipelines.0.lock();
        if let Some(pipeline) = pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let pipeline = build(&mut Compiler::new(self, None, vk::PipelineCreateFlags::empty()))?;
        Ok(pipelines.entry(key).or_insert(pipeline).clone())
    }
}

impl Recorder {
    fn dispatch_internal(&mut self, internal: &Internal<impl InternalShader>, [x, y, z]: [u32; 3]) {
        let pipeline = self.device.internal_pipeline(internal.shader.key(), |compiler| {
            let spirv = internal.shader.build();
            ComputePipeline::build(compiler, StageCode::internal(Stage::Compute, &spirv), &LAYOUT)
        });
        self.with_pipeline(pipeline, internal.descriptors, internal.push, |r| r.dispatch(x, y, z));
    }

    /// Binds a pipeline and its arguments for `run`, and then puts the application's state back.
    fn with_pipeline(
        &mut self,
        pipeline: Result<Pipeline>,
        descriptors: &[&[u32]],
        push: &[u32],
        run: impl FnOnce(&mut Self),
    ) {
        let Some(pipeline) = self.attempt(pipeline) else { return };
        let saved = (self.compute.clone(), self.graphics.clone(), self.push_constants);
        let mut set = [[0; BINDING_BYTES as usize / 4]; BINDINGS as usize];
        for (binding, words) in set.iter_mut().zip(descriptors) {
            binding[..words.len()].copy_from_slice(words);
        }
        let address = self.upload(&set[..descriptors.len()]);
        for point in [vk::PipelineBindPoint::COMPUTE, vk::PipelineBindPoint::GRAPHICS] {
            self.change_bindings(point).sets[0] = address;
        }
        self.push_constants(0, bytemuck::cast_slice(push));
        self.bind_pipeline(&pipeline);
        // Conditional rendering leaves copies, resolves and the clears of a render pass alone.
        let is_conditional = std::mem::take(&mut self.stream.is_conditional);
        self.without_queries(run);
        self.stream.is_conditional = is_conditional;
        (self.compute, self.graphics, self.push_constants) = saved;
        self.mark_all_changed();
    }
}
