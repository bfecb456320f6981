//! Keys for caches, and UUIDs.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3;

/// A hash that is wide enough to stand for the value.
pub fn digest(value: &impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest128()
}
