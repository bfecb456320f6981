//! The driver's heap is mimalloc's, which serves the compiler's many small allocations faster than
//! the C library does.

use std::alloc::{GlobalAlloc, Layout};

use libmimalloc_sys::*;

/// Every block has this alignment. The `mimalloc` crate always asks for one, which takes a slower path.
const WORD: usize = size_of::<usize>();

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: Each call gives a block of the size and alignment, or null, and none unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, align) = (layout.size(), layout.align());
        // SAFETY: A layout's alignment is a power of two.
        unsafe { if align <= WORD { mi_malloc(size) } else { mi_malloc_aligned(size, align) } }
            .cast()
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let (size, align) = (layout.size(), layout.align());
        // SAFETY: A layout's alignment is a power of two.
        unsafe { if align <= WORD { mi_zalloc(size) } else { mi_zalloc_aligned(size, align) } }
            .cast()
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller got the block from this allocator, with this alignment.
        unsafe { mi_realloc_aligned(block.cast(), size, layout.align()) }.cast()
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: The caller got the block from this allocator.
        unsafe { mi_free(block.cast()) }
    }
}
