//! The pipeline cache.
//!
//! Saved, it is Vulkan's header and then records: a checksum of the rest of the record, the length
//! of the data, the key, and the data. Loading stops at the first record that is damaged.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::RwLock;
use spirv_compile::Shader;
use xxhash_rust::xxh3::xxh3_64;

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
        let entries = std::iter::from_fn(|| read_record(&mut records)).collect();
        Ok(Self { header, entries: RwLock::new(entries) })
    }

    pub fn get(&self, key: u128) -> Option<Vec<Shader>> {
        postcard::from_bytes(self.entries.read().get(&key)?).ok()
    }

    pub fn insert(&self, key: u128, shaders: &[Shader]) {
        if let Ok(data) = postcard::to_allocvec(shaders) {
            self.entries.write().insert(key, data.into());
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
        let records = entries.iter().map(|(key, data)| record(*key, data));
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

fn record(key: u128, data: &[u8]) -> Vec<u8> {
    let checked = [&(data.len() as u32).to_le_bytes()[..], &key.to_le_bytes(), data].concat();
    [&xxh3_64(&checked).to_le_bytes()[..], &checked].concat()
}

fn read_record(records: &mut &[u8]) -> Option<(u128, Arc<[u8]>)> {
    let (checksum, checked) = records.split_first_chunk()?;
    let (len, rest) = checked.split_first_chunk()?;
    let (key, rest) = rest.split_first_chunk()?;
    let (data, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    *records = rest;
    let is_whole = xxh3_64(&checked[..checked.len() - rest.len()]) == u64::from_le_bytes(*checksum);
    is_whole.then(|| (u128::from_le_bytes(*key), data.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_is_cut_or_changed_anywhere_is_refused() {
        let whole = record(7, b"code");
        assert_eq!(read_record(&mut &whole[..]), Some((7, b"code"[..].into())));
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            assert_eq!(read_record(&mut &changed[..]), None);
            assert_eq!(read_record(&mut &whole[..at]), None);
        }
    }
}
