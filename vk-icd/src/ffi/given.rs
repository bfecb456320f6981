//! What the application passes in.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use ash::vk;

use super::convert::FromC;

/// A value that came from the application, so that its pointers and handles are valid. Only this
/// module makes one. [`super::structures`] lists the methods that follow them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Given<T>(T);

impl<T> Deref for Given<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: vk::TaggedStructure> Given<T> {
    /// The structure of type `S` in the chain that this one starts.
    pub fn next<S: vk::TaggedStructure>(&self) -> Option<&Given<S>> {
        // SAFETY: a tagged structure starts with the base, and the chain is valid.
        unsafe { find::<S>(std::ptr::from_ref(self).cast_mut().cast()).cast::<Given<S>>().as_ref() }
    }
}

impl<H: vk::Handle + Copy> Given<H> {
    pub fn object<'a, T>(&'a self) -> Option<&'a T>
    where
        Option<&'a T>: FromC<H>,
    {
        // SAFETY: the handle is the application's.
        unsafe { FromC::from_c(self.0) }
    }

    /// The same, for an object that is kept.
    pub fn shared<T>(&self) -> Option<Arc<T>>
    where
        Option<Arc<T>>: FromC<H>,
    {
        // SAFETY: the handle is the application's.
        unsafe { FromC::from_c(self.0) }
    }
}

/// The first structure of type `S` in a chain, or null.
///
/// # Safety
/// `link` starts a valid chain.
pub(super) unsafe fn find<S: vk::TaggedStructure>(mut link: *mut vk::BaseOutStructure) -> *mut S {
    // SAFETY: the caller's promise.
    unsafe {
        while !link.is_null() && (*link).s_type != S::STRUCTURE_TYPE {
            link = (*link).p_next;
        }
    }
    link.cast()
}

/// The data of a descriptor update template, whose entries say what lies where, or an array that has
/// a stride.
#[derive(Clone, Copy)]
pub struct Untyped<'a>(*const c_void, PhantomData<&'a [u8]>);

impl Untyped<'_> {
    pub(super) fn new(data: *const c_void) -> Self {
        Self(data, PhantomData)
    }

    /// `offset` and `T` must be as the application has described them.
    pub fn at<T: Copy>(self, offset: usize) -> Given<T> {
        // SAFETY: the application lays the data out as it has said.
        Given(unsafe { self.0.byte_add(offset).cast::<T>().read_unaligned() })
    }
}
