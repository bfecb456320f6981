//! The application's allocation callbacks.

use std::alloc::Layout;
use std::ptr::NonNull;

use ash::vk;

use super::convert::FromC;
use crate::Result;

/// With none, memory comes from the driver's heap.
#[derive(Clone, Copy, Default)]
pub struct Callbacks(Option<vk::AllocationCallbacks<'static>>);

// SAFETY: Vulkan lets a command call them on whichever thread has called it.
unsafe impl Send for Callbacks {}
// SAFETY: as above.
unsafe impl Sync for Callbacks {}

impl FromC<*const vk::AllocationCallbacks<'_>> for Callbacks {
    unsafe fn from_c(raw: *const vk::AllocationCallbacks) -> Self {
        // SAFETY: the caller's promise. They stay valid as long as the object that they are given for.
        Self(unsafe { raw.cast::<vk::AllocationCallbacks<'static>>().as_ref() }.copied())
    }
}

/// An object, and what will free it.
#[repr(C)]
struct Placed<T> {
    object: T,
    callbacks: Callbacks,
}

impl Callbacks {
    /// An object that is given none has those of its parent.
    pub fn or(self, parents: Self) -> Self {
        Self(self.0.or(parents.0))
    }

    /// Moves an object to memory of its own, until [`remove`].
    pub(super) fn place<T>(self, object: T, scope: vk::SystemAllocationScope) -> Result<*const T> {
        let placed = Placed { object, callbacks: self };
        let Some(given) = self.0 else { return Ok(Box::into_raw(Box::new(placed)).cast()) };
        let (layout, allocate) = (Layout::new::<Placed<T>>(), given.pfn_allocation);
        // SAFETY: the application's function takes its own data, and any size and alignment.
        let block = allocate
            .map(|it| unsafe { it(given.p_user_data, layout.size(), layout.align(), scope) });
        let block = block.and_then(NonNull::new).ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        // SAFETY: the block has that size and alignment.
        unsafe { block.cast().write(placed) };
        Ok(block.as_ptr().cast())
    }
}

/// # Safety
/// [`Callbacks::place`] gave the pointer, which is not used again.
pub(super) unsafe fn remove<T>(object: *const T) {
    let placed = object.cast::<Placed<T>>().cast_mut();
    // SAFETY: the object is the first member, and its block goes back to whatever gave it.
    unsafe {
        let Some(given) = (*placed).callbacks.0 else { return drop(Box::from_raw(placed)) };
        placed.drop_in_place();
        given.pfn_free.inspect(|free| free(given.p_user_data, placed.cast()));
    }
}
