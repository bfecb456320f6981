//! The blocks that a thread has just freed, so that a compile works in the memory of the one before.
//!
//! mimalloc goes through all the free blocks of a page before it gives one out again, by which time
//! that one has left the processor's cache. Here the last block in is the first out.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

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

/// Free blocks of one class. Each starts with the address of the next, or with null.
struct Stack {
    top: Cell<*mut u8>,
    len: Cell<usize>,
}

impl Stack {
    #[inline]
    fn push(&self, block: FreeBlock) {
        let block = ManuallyDrop::new(block).0;
        // SAFETY: Nothing uses the block, and every class has the size and alignment for an address.
        unsafe { block.cast::<*mut u8>().write(self.top.replace(block)) };
        self.len.update(|len| len + 1);
    }

    #[inline]
    fn pop(&self) -> Option<FreeBlock> {
        let block = NonNull::new(self.top.get())?;
        // SAFETY: `push` wrote it, and has owned the block since.
        self.top.set(unsafe { block.cast().read() });
        self.len.update(|len| len - 1);
        Some(FreeBlock(block.as_ptr()))
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}

struct Recent {
    stacks: [Stack; CLASSES],
    is_keeping: Cell<bool>,
}

thread_local! {
    static RECENT: Recent = const {
        let stacks = [const { Stack { top: Cell::new(ptr::null_mut()), len: Cell::new(0) } }; CLASSES];
        Recent { stacks, is_keeping: Cell::new(false) }
    };
}

/// Only what is freed during `work` is kept. The blocks of other objects would pin pages all over the heap.
pub fn keeping_blocks<T>(work: impl FnOnce() -> T) -> T {
    let set = |is_keeping| RECENT.try_with(|recent| recent.is_keeping.replace(is_keeping));
    let before = set(true);
    let result = work();
    _ = before.map(set);
    result
}

#[inline]
pub(super) fn take(class: SizeClass) -> Option<FreeBlock> {
    RECENT.try_with(|recent| recent.stacks[class.0].pop()).ok()?
}

/// Drops the block if there is no room for it, no compile is running, or the thread is ending.
#[inline]
pub(super) fn keep(class: SizeClass, block: FreeBlock) {
    _ = RECENT.try_with(|Recent { stacks, is_keeping }| {
        if is_keeping.get() && stacks[class.0].len.get() < LIMITS[class.0] {
            stacks[class.0].push(block);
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
        keeping_blocks(|| drop((first, second)));
        let again = [vec![0u8; 2049], vec![0u8; 4096]];
        assert_eq!(again.each_ref().map(|block| block.as_ptr()), addresses);
        assert!(again.iter().flatten().all(|&byte| byte == 0));
    }

    #[test]
    fn every_class_has_the_alignment_that_is_counted_on() {
        let blocks = (0..1000).map(|it| Vec::<u128>::with_capacity(1 + it % 9 + (it % 7) * 500));
        assert!(Vec::from_iter(blocks).iter().all(|it| it.as_ptr().addr().is_multiple_of(16)));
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
