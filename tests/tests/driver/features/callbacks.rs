//! Objects lie in memory from the application's allocation callbacks.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ffi::c_void;

use ash::vk::{self, Handle};

use crate::on_newer;

#[derive(Default)]
struct Ledger {
    blocks: BTreeMap<usize, Layout>,
    refuses: bool,
}

unsafe extern "system" fn allocate(
    ledger: *mut c_void,
    size: usize,
    alignment: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    let layout = Layout::from_size_align(size, alignment).unwrap();
    // SAFETY: the test gave this pointer, and uses it on one thread.
    let ledger = unsafe { &mut *ledger.cast::<Ledger>() };
    if ledger.refuses {
        return std::ptr::null_mut();
    }
    // SAFETY: no object is empty.
    let block = unsafe { alloc::alloc(layout) };
    ledger.blocks.insert(block.addr(), layout);
    block.cast()
}

unsafe extern "system" fn free(ledger: *mut c_void, block: *mut c_void) {
    // SAFETY: as above, and the block was allocated with the layout that the ledger has.
    unsafe {
        let layout = (*ledger.cast::<Ledger>()).blocks.remove(&block.addr()).unwrap();
        alloc::dealloc(block.cast(), layout);
    }
}

#[test]
fn an_object_is_allocated_and_freed_by_its_callbacks_and_fails_with_them() {
    on_newer(|gpu| {
        let mut ledger = Ledger::default();
        let ledger = &raw mut ledger;
        let callbacks = vk::AllocationCallbacks::default()
            .user_data(ledger.cast())
            .pfn_allocation(Some(allocate))
            .pfn_free(Some(free));
        let info =
            vk::BufferCreateInfo::default().size(64).usage(vk::BufferUsageFlags::TRANSFER_SRC);
        // SAFETY: each structure outlives the call that reads it, and the ledger the objects.
        unsafe {
            let buffer = gpu.device.create_buffer(&info, Some(&callbacks))?;
            assert_eq!(
                Vec::from_iter((*ledger).blocks.keys().copied()),
                [buffer.as_raw() as usize]
            );
            (*ledger).refuses = true;
            let refused = gpu.device.create_event(&Default::default(), Some(&callbacks));
            assert_eq!(refused, Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY));
            gpu.device.destroy_buffer(buffer, Some(&callbacks));
            assert_eq!((*ledger).blocks.len(), 0);
        }
        Ok(())
    });
}
