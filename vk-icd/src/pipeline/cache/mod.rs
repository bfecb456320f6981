//! The pipeline cache.
//!
//! Saved, it is Vulkan's header and then records. Loading stops at the first that is damaged.

pub(super) mod record;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ash::vk;
use parking_lot::RwLock;
use spirv_compile::Shader;

use super::Program;
use crate::device::Device;
use crate::ffi::{Given, List};
use crate::physical::VENDOR_ID;
use crate::{Result, host_memory};

pub struct PipelineCache {
    header: Vec<u8>,
    entries: RwLock<BTreeMap<u128, Entry>>,
}

#[derive(Clone)]
struct Entry {
    data: Arc<[u8]>,
    /// Pipelines with the same key share their code in the GPU's memory.
    loaded: OnceLock<Arc<[Program]>>,
}

impl Entry {
    fn new(data: Arc<[u8]>) -> Self {
        Self { data, loaded: OnceLock::new() }
    }

    fn load(&self, device: &Device, shaders: Vec<Shader>) -> Result<Arc<[Program]>> {
        let programs = Program::load(device, shaders)?;
        // A scratch ring is large, and should go with the last pipeline that needs it.
        if programs.iter().all(|program| program.scratch.is_none()) {
            self.loaded.get_or_init(|| programs.clone());
        }
        Ok(programs)
    }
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
        let cache = Self { header, entries: RwLock::default() };
        let records = std::iter::from_fn(|| record::read(&mut records));
        cache.extend(records.map(|(key, data)| (key, Entry::new(data))))?;
        Ok(cache)
    }

    fn extend(&self, more: impl IntoIterator<Item = (u128, Entry)>) -> Result {
        let mut entries = self.entries.write();
        for (key, entry) in more {
            host_memory::check()?;
            entries.insert(key, entry);
        }
        Ok(())
    }

    pub fn get(&self, device: &Device, key: u128) -> Option<Result<Arc<[Program]>>> {
        let entries = self.entries.read();
        let entry = entries.get(&key)?;
        Some(match entry.loaded.get() {
            Some(programs) => Ok(programs.clone()),
            None => entry.load(device, record::shaders_of(&entry.data)?),
        })
    }

    /// Loads the shaders too.
    pub fn insert(
        &self,
        device: &Device,
        key: u128,
        shaders: Vec<Shader>,
    ) -> Result<Arc<[Program]>> {
        let entry = Entry::new(record::data_of(&shaders).ok_or(vk::Result::ERROR_UNKNOWN)?);
        let programs = entry.load(device, shaders)?;
        self.entries.write().insert(key, entry);
        Ok(programs)
    }

    pub fn merge(&self, sources: Vec<&Self>) -> Result {
        for source in sources {
            // The copy saves holding both locks.
            let entries = source.entries.read();
            let copy = host_memory::collect(entries.iter().map(|(key, it)| (*key, it.clone())));
            drop(entries);
            self.extend(copy?)?;
        }
        Ok(())
    }

    /// Writes as many whole records as there is room for, with no copy of them all.
    pub fn save(&self, bytes: List<u8, usize>) -> Result {
        let mut room = Some(bytes.room().unwrap_or(usize::MAX));
        let entries = self.entries.read();
        let records = entries.iter().map(|(key, entry)| record::write(*key, &entry.data));
        let parts = std::iter::once(self.header.clone()).chain(records).take_while(|part| {
            room = room.and_then(|room| room.checked_sub(part.len()));
            room.is_some()
        });
        bytes.fill(parts.flatten())?;
        room.map(drop).ok_or(vk::Result::INCOMPLETE)
    }
}
