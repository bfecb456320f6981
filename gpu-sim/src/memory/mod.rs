//! GPU memory: [`Block`]s of host memory, mapped into an address space, [`Memory`].
//!
//! Every access goes through a [`Span`], which checks its bounds, so no GPU address reaches host
//! memory outside a block. Running work holds a snapshot of the address space, which keeps its
//! blocks alive and needs no lock.

mod block;
mod span;

use std::sync::Arc;

use bytemuck::Pod;

pub use block::Block;
pub use span::Span;

use crate::{Fault, Result};

pub const PAGE_SIZE: u64 = 4096;
/// The chip ignores the bits of an address above these.
pub const ADDRESS_MASK: u64 = (1 << 48) - 1;

#[derive(Clone)]
struct Mapping {
    address: u64,
    size: u64,
    block: Arc<Block>,
    offset: u64,
}

impl Mapping {
    fn end(&self) -> u64 {
        self.address + self.size
    }

    /// The part from `start` to `end`, if there is one.
    fn cut(&self, start: u64, end: u64) -> Option<Self> {
        let (address, end) = (start.max(self.address), end.min(self.end()));
        (address < end).then(|| Self {
            address,
            size: end - address,
            block: self.block.clone(),
            offset: self.offset + (address - self.address),
        })
    }
}

/// A GPU address space.
#[derive(Clone, Default)]
pub struct Memory {
    /// In the order of their addresses, and apart.
    mappings: Vec<Mapping>,
}

impl Memory {
    /// Maps `size` bytes from `offset` in a block, in place of whatever was there.
    pub fn map(&mut self, address: u64, block: Arc<Block>, offset: u64, size: u64) -> Result<()> {
        let address = address & ADDRESS_MASK;
        let in_block = offset.checked_add(size).is_some_and(|end| end <= block.size());
        let aligned = (address | offset).is_multiple_of(PAGE_SIZE);
        if size == 0 || !in_block || !aligned || address + size - 1 > ADDRESS_MASK {
            return Err(Fault::invalid(format_args!("a mapping of {size} bytes at {address:#x}")));
        }
        self.unmap(address, size);
        let place = self.mappings.partition_point(|mapping| mapping.address < address);
        self.mappings.insert(place, Mapping { address, size, block, offset });
        Ok(())
    }

    /// Maps a new block that starts with `bytes`, and is otherwise zero to the end of a page.
    pub fn map_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let block = Block::new(bytes.len() as u64).map_err(Fault::invalid)?;
        let size = block.size();
        self.map(address, Arc::new(block), 0, size)?;
        self.write(address, bytes)
    }

    pub fn unmap(&mut self, address: u64, size: u64) {
        let start = address & ADDRESS_MASK;
        let end = start.saturating_add(size);
        let first = self.mappings.partition_point(|mapping| mapping.end() <= start);
        let last = self.mappings.partition_point(|mapping| mapping.address < end);
        let hit = &self.mappings[first..last];
        let below = hit.first().and_then(|mapping| mapping.cut(0, start));
        let above = hit.last().and_then(|mapping| mapping.cut(end, u64::MAX));
        self.mappings.splice(first..last, below.into_iter().chain(above));
    }

    /// Removes every mapping of a block.
    pub fn unmap_block(&mut self, block: &Arc<Block>) {
        self.mappings.retain(|mapping| !Arc::ptr_eq(&mapping.block, block));
    }

    /// The end of the first mapping that has any of these bytes.
    pub fn end_of_overlap(&self, address: u64, size: u64) -> Option<u64> {
        let address = address & ADDRESS_MASK;
        let next = self.mapping_from(address)?;
        (next.address < address.saturating_add(size)).then(|| next.end())
    }

    /// The first mapping that ends after `address`.
    #[inline]
    fn mapping_from(&self, address: u64) -> Option<&Mapping> {
        self.mappings.get(self.mappings.partition_point(|mapping| mapping.end() <= address))
    }

    /// The whole mapping that has `address`.
    #[inline]
    pub fn span_around(&self, address: u64) -> Result<Span<'_>> {
        let address = address & ADDRESS_MASK;
        self.mapping_from(address)
            .filter(|mapping| mapping.address <= address)
            .and_then(|mapping| {
                let span = mapping.block.span().slice(mapping.offset, mapping.size).ok()?;
                Some(span.placed_at(mapping.address))
            })
            .ok_or_else(|| Fault::unmapped(address))
    }

    /// From `address` to the end of its mapping.
    #[inline]
    pub fn span_from(&self, address: u64) -> Result<Span<'_>> {
        let whole = self.span_around(address)?;
        let offset = (address & ADDRESS_MASK) - whole.address();
        whole.slice(offset, whole.size() - offset)
    }

    /// Exactly these bytes, which one mapping must hold.
    #[inline]
    pub fn span(&self, address: u64, size: u64) -> Result<Span<'_>> {
        self.span_from(address)?.slice(0, size)
    }

    /// Visits a range mapping by mapping, with the offset of each piece.
    pub fn for_each_piece(
        &self,
        address: u64,
        size: u64,
        mut visit: impl FnMut(u64, Span) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        while done < size {
            let rest = self.span_from(address.wrapping_add(done))?;
            let piece = rest.slice(0, rest.size().min(size - done))?;
            visit(done, piece)?;
            done += piece.size();
        }
        Ok(())
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.for_each_piece(address, bytes.len() as u64, |at, piece| {
            piece.read(0, &mut bytes[at as usize..][..piece.size() as usize])
        })
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.for_each_piece(address, bytes.len() as u64, |at, piece| {
            piece.write(0, &bytes[at as usize..][..piece.size() as usize])
        })
    }

    pub fn load<T: Pod>(&self, address: u64) -> Result<T> {
        let mut value = T::zeroed();
        self.read(address, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    pub fn store<T: Pod>(&self, address: u64, value: T) -> Result<()> {
        self.write(address, bytemuck::bytes_of(&value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accesses_cross_mappings_but_not_holes() {
        let mut memory = Memory::default();
        memory.map_bytes(0x1000, &[1; 0x1000]).unwrap();
        memory.map_bytes(0x2000, &[2; 0x1000]).unwrap();
        assert_eq!(memory.load::<[u8; 2]>(0x1fff), Ok([1, 2]));
        assert_eq!(memory.load::<u8>(0xffff_0000_0000_1000), Ok(1));
        assert_eq!(memory.load::<u32>(0x2ffe), Err(Fault::unmapped(0x3000)));
        assert_eq!(memory.store(0xfff, 0_u8), Err(Fault::unmapped(0xfff)));
        assert!(memory.span_from(0x1000).unwrap().load::<u64>(u64::MAX - 3).is_err());
    }

    #[test]
    fn unmapping_the_middle_keeps_both_ends() {
        let mut memory = Memory::default();
        memory.map_bytes(0x1000, &[0; 0x3000]).unwrap();
        memory.store(0x3000, 7_u32).unwrap();
        let snapshot = memory.clone();
        memory.unmap(0x2000, 0x1000);
        assert_eq!((memory.load(0x1ffc), memory.load(0x3000)), (Ok(0_u32), Ok(7_u32)));
        assert!(memory.load::<u32>(0x2000).is_err());
        assert_eq!(snapshot.load(0x2000), Ok(0_u32));
    }
}
