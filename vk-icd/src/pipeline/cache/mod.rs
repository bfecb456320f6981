//! The pipeline cache.
//!
//! Saved, it is Vulkan's header and then records. Loading stops at the first that is damaged.

mod record;

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::RwLock;
use spirv_compile::Shader;

use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, List};
use crate::physical::VENDOR_ID;

pub struct PipelineCache {
    header: Vec<u8>,
    entries: RwLock<BTreeMap<u128, Arc<[u8]>>>,
}

impl PipelineCache {
    pub fn new(device: &Device, info: &Given<vk::PipelineCacheCreateInfo>) -> Result<Self> {
        let words = [
            size_of::<vk::PipelineCacheHeaderVersionOne>() as u32,
            vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32,
            VENDOR_ID,
            device.physical.chip.pci_id,
        ];
        let header =
            [words.map(u32::to_le_bytes).as_flattened(), &device.physical.cache_uuid].concat();
        let mut records = info.bytes().strip_prefix(&header[..]).unwrap_or_default();
        let entries = std::iter::from_fn(|| record::read(&mut records)).collect();
        Ok(Self { header, entries: RwLock::new(entries) })
    }

    pub fn get(&self, key: u128) -> Option<Vec<Shader>> {
        record::shaders_of(self.entries.read().get(&key)?)
    }

    pub fn insert(&self, key: u128, shaders: &[Shader]) {
        if let Some(data) = record::data_of(shaders) {
            self.entries.write().insert(key, data);
        }
    }

    pub fn merge(&self, sources: Vec<&Self>) {
        for source in sources {
            let mut entries = source.entries.read().clone();
            self.entries.write().append(&mut entries);
        }
    }

    /// Writes as many whole records as there is room for.
    pub fn save(&self, bytes: List<u8, usize>) -> Result {
        let room = bytes.room().unwrap_or(usize::MAX);
        let entries = self.entries.read();
        let records = entries.iter().map(|(key, data)| record::write(*key, data));
        let mut saved = Vec::new();
        for part in std::iter::once(self.header.clone()).chain(records) {
            if saved.len() + part.len() > room {
                return bytes.fill(saved).and(Err(vk::Result::INCOMPLETE));
            }
            saved.extend(part);
        }
        bytes.fill(saved)
    }
}
