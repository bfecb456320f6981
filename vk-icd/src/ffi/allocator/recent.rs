//! The blocks that a thread has just freed, so that a compile works in the memory of the one before.
//!
//! mimalloc goes through all the free blocks of a page before it gives one out again, by which time
//! that one has left the processor's cache. Here the last block in is the first out.

use std::cell::RefCell;

use arrayvec::ArrayVec;

use super::FreeBlock;

const SMALLEST_BYTES: usize = 32;
const CLASSES: usize = 14;
/// The most that a thread keeps of one class. Of all together that is under 4 MiB.
const MOST_BLOCKS: usize = 64;
const MOST_BYTES: usize = 512 << 10;

/// A size that is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeClass(usize);

impl SizeClass {
    /// `None` for a size that is too large to be kept.
    #[inline]
    pub fn holding(bytes: usize) -> Option<Self> {
        let highest = (bytes.wrapping_sub(1) | (SMALLEST_BYTES - 1)).ilog2();
        let doublings = highest + 1 - SMALLEST_BYTES.ilog2();
        Some(Self(doublings as usize)).filter(|class| class.0 < CLASSES)
    }

    #[inline]
    pub fn bytes(self) -> usize {
        SMALLEST_BYTES << self.0
    }
}

/// By class: how many blocks it may keep.
const LIMITS: [usize; CLASSES] = {
    let (mut limits, mut class) = ([0; CLASSES], 0);
    while class < CLASSES {
        let blocks = MOST_BYTES / (SMALLEST_BYTES << class);
        limits[class] = if blocks < MOST_BLOCKS { blocks } else { MOST_BLOCKS };
        class += 1;
    }
    limits
};

thread_local! {
    static RECENT: RefCell<[ArrayVec<FreeBlock, MOST_BLOCKS>; CLASSES]> =
        const { RefCell::new([const { ArrayVec::new_const() }; CLASSES]) };
}

#[inline]
pub(super) fn take(class: SizeClass) -> Option<FreeBlock> {
    RECENT.try_with(|recent| recent.borrow_mut()[class.0].pop()).ok()?
}

/// Drops the block if there is no room for it, or the thread is ending.
#[inline]
pub(super) fn keep(class: SizeClass, block: FreeBlock) {
    _ = RECENT.try_with(|recent| {
        let stack = &mut recent.borrow_mut()[class.0];
        if stack.len() < LIMITS[class.0] {
            _ = stack.try_push(block);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_the_least_that_holds_the_size() {
        let bytes = |size| SizeClass::holding(size).map(SizeClass::bytes);
        assert_eq!([1, 32, 33, 4096, 4097].map(bytes), [32, 32, 64, 4096, 8192].map(Some));
        assert_eq!([256 << 10, (256 << 10) + 1].map(bytes), [Some(256 << 10), None]);
    }

    #[test]
    fn the_last_block_freed_is_the_next_given() {
        let (first, second) = (vec![1u8; 3000], vec![2u8; 3000]);
        let addresses = [second.as_ptr(), first.as_ptr()];
        drop((first, second));
        let again = [vec![0u8; 2049], vec![0u8; 4096]];
        assert_eq!(again.each_ref().map(|block| block.as_ptr()), addresses);
        assert!(again.iter().flatten().all(|&byte| byte == 0));
    }

    #[test]
    fn contents_survive_growing_and_shrinking_through_every_class() {
        let mut words: Vec<u32> = Vec::new();
        (0..200_000).for_each(|word| words.push(word));
        while words.len() > 1 {
            assert!(words.iter().copied().eq(0..words.len() as u32));
            words.truncate(words.len() * 2 / 3);
            words.shrink_to_fit();
        }
    }
}
