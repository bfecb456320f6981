//! A compute unit's vector L1 and scalar cache, as strict mode models them.
//!
//! Neither sees what other units or the host write. Both are larger than the chip's, so that stale
//! data is seldom saved by being evicted.

use std::ops::Range;

use crate::Result;
use crate::memory::{ADDRESS_MASK, Memory};

const LINE_BYTES: usize = 64;
const LINES: usize = 4096;

#[derive(Default)]
pub struct Caches {
    pub vector: Cache,
    pub scalar: Cache,
}

#[derive(Clone, Copy)]
struct Line {
    address: u64,
    /// It is valid in this epoch alone.
    epoch: u64,
    bytes: [u8; LINE_BYTES],
}

/// Direct mapped, and written through.
pub struct Cache {
    lines: Vec<Line>,
    epoch: u64,
}

impl Default for Cache {
    fn default() -> Self {
        Self { lines: vec![Line { address: 0, epoch: 0, bytes: [0; LINE_BYTES] }; LINES], epoch: 1 }
    }
}

/// Cuts an access at the ends of lines: each line's address, the place in it, and the bytes of the
/// access that are there.
#[inline(always)]
fn pieces(address: u64, size: usize) -> impl Iterator<Item = (u64, usize, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let next = address.wrapping_add(done as u64) & ADDRESS_MASK;
        let place = next as usize % LINE_BYTES;
        let part = done..size.min(done + LINE_BYTES - place);
        done = part.end;
        (!part.is_empty()).then_some((next - place as u64, place, part))
    })
}

impl Cache {
    pub fn invalidate(&mut self) {
        self.epoch += 1;
    }

    /// Where the line with this address goes, and whether it is there.
    #[inline(always)]
    fn look_up(&mut self, address: u64) -> (&mut Line, bool) {
        // Buffers start at large powers of two, and should not all compete for the first lines.
        let number = address as usize / LINE_BYTES;
        let scattered = number.wrapping_add((number / LINES).wrapping_mul(0x9e37));
        let line = &mut self.lines[scattered % LINES];
        let present = line.address == address && line.epoch == self.epoch;
        (line, present)
    }

    /// The dword at an address, if one line that is present holds it.
    #[inline(always)]
    pub fn cached_dword(&mut self, address: u64) -> Option<&[u8; 4]> {
        let place = address as usize % LINE_BYTES;
        let (line, present) = self.look_up((address & ADDRESS_MASK) - place as u64);
        line.bytes[place..].first_chunk().filter(|_| present)
    }

    pub fn read(&mut self, memory: &Memory, address: u64, bytes: &mut [u8]) -> Result<()> {
        let epoch = self.epoch;
        for (address, place, part) in pieces(address, bytes.len()) {
            let (line, present) = self.look_up(address);
            if !present {
                *line = Line { address, epoch, bytes: memory.span_from(address)?.load(0)? };
            }
            bytes[part.clone()].copy_from_slice(&line.bytes[place..][..part.len()]);
        }
        Ok(())
    }

    /// Follows the unit's own store.
    #[inline(always)]
    pub fn update(&mut self, address: u64, bytes: &[u8]) {
        for (address, place, part) in pieces(address, bytes.len()) {
            if let (line, true) = self.look_up(address) {
                line.bytes[place..][..part.len()].copy_from_slice(&bytes[part]);
            }
        }
    }

    pub fn evict(&mut self, address: u64, size: usize) {
        for (address, ..) in pieces(address, size) {
            if let (line, true) = self.look_up(address) {
                line.epoch = 0;
            }
        }
    }
}
