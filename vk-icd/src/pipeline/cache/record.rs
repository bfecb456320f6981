//! One entry of a saved cache: a checksum of the rest of the record, the length of the data, the
//! key, and the data. The `pipeline_cache` fuzz target shares this file.

use std::sync::Arc;

use spirv_compile::Shader;
use xxhash_rust::xxh3::xxh3_64;

pub fn data_of(shaders: &[Shader]) -> Option<Arc<[u8]>> {
    postcard::to_allocvec(shaders).ok().map(Arc::from)
}

pub fn shaders_of(data: &[u8]) -> Option<Vec<Shader>> {
    postcard::from_bytes(data).ok()
}

pub fn write(key: u128, data: &[u8]) -> Vec<u8> {
    let checked = [&(data.len() as u32).to_le_bytes()[..], &key.to_le_bytes(), data].concat();
    [&xxh3_64(&checked).to_le_bytes()[..], &checked].concat()
}

/// Takes the first record off, unless it is damaged.
pub fn read(records: &mut &[u8]) -> Option<(u128, Arc<[u8]>)> {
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
        let whole = write(7, b"code");
        assert_eq!(read(&mut &whole[..]), Some((7, b"code"[..].into())));
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            assert_eq!(read(&mut &changed[..]), None);
            assert_eq!(read(&mut &whole[..at]), None);
        }
    }
}
