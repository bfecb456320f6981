//! A compute unit's vector L1 and scalar cache, as strict mode models them.
//!
//! Neither sees what other units or the host write. Both are larger than the chip's, so that stale
//! data is seldom saved by being evicted.
//!
//! On gfx10 a unit is a workgroup processor. It has two vector caches, which AMD calls L0 there, and
//! behind those and the scalar cache its own GL1, which its stores and atomics evict from.

use std::ops::Range;

use amdgpu::Generation::*;
use amdgpu::Target;
use amdgpu::isa::{CacheBits, Inst, OpcodeFlags};
use rustc_hash::FxHashSet;

use super::access::{Access, Size};
use super::stores::UnfinishedStores;
use crate::Result;
use crate::lanes::lanes_of;
use crate::memory::{ADDRESS_MASK, Memory};

const LINE_BYTES: usize = 64;
const LINES: usize = 4096;

/// The caches that a load passes by. A store that passes the first by is coherent.
#[derive(Clone, Copy, Default)]
pub struct Bypass {
    pub first: bool,
    pub gl1: bool,
}

impl Bypass {
    pub fn of(inst: &Inst, target: &Target) -> Self {
        let cache = inst.fields.cache_bits();
        let both = |passes| Self { first: passes, gl1: passes };
        match target.generation {
            Gfx8 | Gfx9 | Gfx10_1 | Gfx10_3 => {
                Self { first: cache.glc(), gl1: cache.contains(CacheBits::DLC) }
            }
            Gfx11 | Gfx11_5 => both(cache.glc() || !inst.opcode.has(OpcodeFlags::LOAD)),
            // Its GL1 keeps nothing.
            Gfx12 => Self { first: cache.scope() > 0, gl1: true },
        }
    }
}

#[derive(Clone, Copy)]
pub enum Path {
    Vector,
    Scalar,
}

pub struct Caches {
    /// That of the running wave.
    pub vector: Cache,
    pub scalar: Cache,
    processor: Option<Box<Processor>>,
}

/// What gfx10 has besides.
#[derive(Default)]
struct Processor {
    other_vector: Cache,
    gl1: Cache,
    /// The waves of the workgroup take turns between the two vector caches.
    is_spread: bool,
    wave: usize,
    stores: UnfinishedStores,
    /// The texels that a spread workgroup has written since its last barrier.
    fresh_texels: FxHashSet<u64>,
}

impl Caches {
    pub fn new(target: &Target) -> Self {
        let processor = (target.cus_per_workgroup > 1).then(Box::default);
        Self { vector: Cache::default(), scalar: Cache::default(), processor }
    }

    pub fn invalidate_both_vector_caches(&mut self) {
        self.vector.invalidate();
        self.processor.iter_mut().for_each(|processor| processor.other_vector.invalidate());
    }

    pub fn invalidate_gl1(&mut self) {
        self.processor.iter_mut().for_each(|processor| processor.gl1.invalidate());
    }

    pub fn start_group(&mut self, is_spread: bool) {
        if let Some(processor) = &mut self.processor {
            processor.is_spread = is_spread;
            processor.stores = UnfinishedStores::default();
            processor.fresh_texels.clear();
        }
    }

    fn spread(&mut self) -> Option<&mut Processor> {
        self.processor.as_deref_mut().filter(|processor| processor.is_spread)
    }

    /// Gives a wave of the workgroup its vector cache, until [`Self::leave_wave`].
    pub fn enter_wave(&mut self, index: usize) {
        self.spread().into_iter().for_each(|processor| processor.wave = index);
        self.swap_for_odd_wave();
    }

    pub fn leave_wave(&mut self, ended: bool) {
        self.swap_for_odd_wave();
        if ended {
            self.wait_for_stores(0);
        }
    }

    fn swap_for_odd_wave(&mut self) {
        if let Some(processor) = &mut self.processor
            && processor.is_spread
            && processor.wave % 2 == 1
        {
            std::mem::swap(&mut self.vector, &mut processor.other_vector);
        }
    }

    pub fn wait_for_stores(&mut self, allowed: u8) {
        self.spread()
            .into_iter()
            .for_each(|processor| processor.stores.wait(processor.wave, allowed));
    }

    pub fn pass_barrier(&mut self) {
        if let Some(processor) = self.spread() {
            processor.stores.pass_barrier();
            processor.fresh_texels.clear();
        }
    }

    pub(super) fn before_load(&mut self, access: &Access, size: Size) -> Result<()> {
        let Some(Processor { stores, wave, .. }) = self.spread() else { return Ok(()) };
        stores.check_load(*wave, bytes_of(access, size))
    }

    pub(super) fn before_store(&mut self, access: &Access, size: Size) {
        let Some(processor) = &mut self.processor else { return };
        bytes_of(access, size).for_each(|(address, bytes)| processor.gl1.evict(address, bytes));
        if processor.is_spread {
            processor.stores.note(processor.wave, bytes_of(access, size));
        }
    }

    pub(super) fn follow_image_store(&mut self, address: u64, bytes: &[u8]) {
        self.vector.update(address, bytes);
        self.processor.iter_mut().for_each(|processor| processor.gl1.evict(address, bytes.len()));
    }

    pub(super) fn note_texel_write(&mut self, address: u64) {
        if let Some(processor) = self.spread() {
            processor.fresh_texels.insert(address);
        }
    }

    pub(super) fn is_texel_raced_on(&mut self, address: u64) -> bool {
        self.spread().is_some_and(|processor| processor.fresh_texels.contains(&address))
    }

    pub(super) fn has_gl1(&self) -> bool {
        self.processor.is_some()
    }

    /// Atomics are done beyond the caches.
    pub(super) fn before_atomic(&mut self, address: u64, size: usize) {
        self.vector.evict(address, size);
        self.processor.iter_mut().for_each(|processor| processor.gl1.evict(address, size));
    }

    pub(super) fn first(&mut self, path: Path) -> &mut Cache {
        match path {
            Path::Vector => &mut self.vector,
            Path::Scalar => &mut self.scalar,
        }
    }

    pub(super) fn read(
        &mut self,
        path: Path,
        bypass: Bypass,
        memory: &Memory,
        address: u64,
        bytes: &mut [u8],
    ) -> Result<()> {
        let first = match path {
            Path::Vector => &mut self.vector,
            Path::Scalar => &mut self.scalar,
        };
        let from_memory = |address: u64, bytes: &mut [u8]| memory.read(address, bytes);
        first.read(bypass.first, address, bytes, |address, bytes| match &mut self.processor {
            Some(processor) => processor.gl1.read(bypass.gl1, address, bytes, from_memory),
            None => from_memory(address, bytes),
        })
    }
}

/// The address and size of each piece that an access moves.
fn bytes_of(access: &Access, size: Size) -> impl Iterator<Item = (u64, usize)> {
    (0..size.dwords).flat_map(move |dword| {
        lanes_of(access.in_range[dword]).map(move |lane| (access.address(lane, dword), size.bytes))
    })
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

    /// `behind` reads from the next level. A read that passes the cache by evicts what it held.
    fn read(
        &mut self,
        passes_by: bool,
        address: u64,
        bytes: &mut [u8],
        mut behind: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        if passes_by {
            self.evict(address, bytes.len());
            return behind(address, bytes);
        }
        let epoch = self.epoch;
        for (address, place, part) in pieces(address, bytes.len()) {
            let (line, present) = self.look_up(address);
            if !present {
                let mut bytes = [0; LINE_BYTES];
                behind(address, &mut bytes)?;
                *line = Line { address, epoch, bytes };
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
