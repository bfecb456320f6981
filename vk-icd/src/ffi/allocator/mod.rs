//! The driver's heap is mimalloc's, with each thread's [recent] blocks in front of it. What mimalloc
//! cannot give comes from a reserve: see [`crate::host_memory`].

mod recent;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, UnsafeCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use libmimalloc_sys::*;
use linked_list_allocator::Heap;

use self::recent::SizeClass;
pub use self::recent::keeping_blocks;

/// As from `malloc`, every block of a class has this. The `mimalloc` crate always asks for an alignment,
/// which takes a slower path.
const ALIGNMENT: usize = 16;
pub const RESERVE_BYTES: usize = 64 << 20;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Set whenever the reserve is drawn on.
pub static HAS_RUN_OUT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static MAY_FAIL: Cell<bool> = const { Cell::new(false) };
}

/// Runs code that copes with a failed allocation, and so has no claim on the reserve.
pub fn without_reserve<T>(allocate: impl FnOnce() -> T) -> T {
    let before = MAY_FAIL.replace(true);
    let result = allocate();
    MAY_FAIL.set(before);
    result
}

pub fn free_reserve_bytes() -> usize {
    reserve().free()
}

/// Its pages take no memory until they are used.
struct ReservePages(UnsafeCell<MaybeUninit<[u8; RESERVE_BYTES]>>);

// SAFETY: they are reached only through the locked heap, and the blocks that it gives out.
unsafe impl Sync for ReservePages {}

static RESERVE_PAGES: ReservePages = ReservePages(UnsafeCell::new(MaybeUninit::uninit()));

fn reserve() -> MutexGuard<'static, Heap> {
    // Waiting for `parking_lot`'s lock would allocate.
    static HEAP: Mutex<Heap> = Mutex::new(Heap::empty());
    let mut heap = HEAP.lock().unwrap_or_else(PoisonError::into_inner);
    if heap.size() == 0 {
        // SAFETY: this happens once, and nothing else uses the pages.
        unsafe { heap.init(RESERVE_PAGES.0.get().cast(), RESERVE_BYTES) };
    }
    heap
}

fn is_in_reserve(block: *mut u8) -> bool {
    block.addr().wrapping_sub(RESERVE_PAGES.0.get().addr()) < RESERVE_BYTES
}

#[cold]
fn take_from_reserve(layout: Layout) -> *mut u8 {
    if MAY_FAIL.get() {
        return ptr::null_mut();
    }
    HAS_RUN_OUT.store(true, Relaxed);
    reserve().allocate_first_fit(layout).map_or(ptr::null_mut(), NonNull::as_ptr)
}

/// # Safety
/// The reserve gave the block, with this layout.
#[cold]
unsafe fn give_to_reserve(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's promise.
    unsafe { reserve().deallocate(NonNull::new_unchecked(block), layout) }
}

/// A block of mimalloc's that nothing uses.
struct FreeBlock(*mut u8);

impl Drop for FreeBlock {
    fn drop(&mut self) {
        // SAFETY: It is mimalloc's, and nothing else points to it.
        unsafe { mi_free(self.0.cast()) }
    }
}

/// Unless it is in the reserve, a block that has a class has all the bytes of that class.
#[inline]
fn class_of(layout: Layout) -> Option<SizeClass> {
    SizeClass::holding(layout.size()).filter(|_| layout.align() <= ALIGNMENT)
}

// SAFETY: Each call gives a block of the size and alignment, or null, and none unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = class_of(layout);
        if let Some(block) = class.and_then(recent::take) {
            return ManuallyDrop::new(block).0;
        }
        // SAFETY: A layout's alignment is a power of two.
        let block = unsafe {
            match class {
                Some(class) => mi_malloc(class.bytes()),
                None => mi_malloc_aligned(layout.size(), layout.align()),
            }
        };
        if block.is_null() { take_from_reserve(layout) } else { block.cast() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: A layout's alignment is a power of two, and a new block has its size.
        unsafe {
            // mimalloc knows which pages are fresh, and leaves those untouched.
            if class_of(layout).is_none()
                && let Some(block) = NonNull::new(mi_zalloc_aligned(layout.size(), layout.align()))
            {
                return block.as_ptr().cast();
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller got the block from this allocator, with this layout, and the size
        // suits the alignment. If mimalloc fails it leaves the block as it was.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            let resized = match class_of(wanted) {
                _ if is_in_reserve(block) => ptr::null_mut(),
                None => mi_realloc_aligned(block.cast(), size, layout.align()).cast(),
                class if class == class_of(layout) => block,
                Some(_) => ptr::null_mut(),
            };
            if !resized.is_null() {
                return resized;
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout) {
            // SAFETY: The caller got the block from this allocator, with this layout.
            _ if is_in_reserve(block) => unsafe { give_to_reserve(block, layout) },
            Some(class) => recent::keep(class, FreeBlock(block)),
            None => drop(FreeBlock(block)),
        }
    }
}
