//! From C's arguments to safe values, and from results back to C's.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;

use ash::vk;

use super::{Given, Handles, List, Untyped, Wanted};
use crate::Result;

/// A safe view of an argument, or of a member of a structure. An array comes as its pointer and its
/// length, and is empty if the pointer is null.
pub trait FromC<Raw> {
    /// # Safety
    /// `raw` is valid as Vulkan demands, for as long as the result lives.
    unsafe fn from_c(raw: Raw) -> Self;
}

/// The types in which Vulkan gives the length of an array.
pub trait Length: Copy + TryInto<usize> {
    fn of<T>(self, first: *const T) -> usize {
        if first.is_null() { 0 } else { self.try_into().unwrap_or(0) }
    }
}

impl Length for u32 {}
impl Length for u64 {}
impl Length for usize {}

macro_rules! conversions {
    ($([$($generics:tt)*] |$raw:tt: $from:ty| -> $to:ty = $value:expr;)*) => {$(
        impl<$($generics)*> FromC<$from> for $to {
            unsafe fn from_c($raw: $from) -> Self {
                #[allow(unused_unsafe)]
                // SAFETY: the caller's promise. `Given` and `Wanted` are transparent.
                unsafe { $value }
            }
        }
    )*};
}

conversions! {
    [T] |raw: T| -> T = raw;
    [] |raw: vk::Bool32| -> bool = raw != vk::FALSE;
    [] |raw: *const c_char| -> &str =
        if raw.is_null() { "" } else { CStr::from_ptr(raw).to_str().unwrap_or_default() };
    [T] |raw: *const T| -> Untyped<'_> = Untyped::new(raw.cast());
    [T] |raw: *const T| -> Option<&Given<T>> = raw.cast::<Given<T>>().as_ref();
    [T] |raw: *const T| -> &Given<T> = raw.cast::<Given<T>>().as_ref().expect("a pointer is null");
    [T] |raw: *mut T| -> &mut Wanted<T> = raw.cast::<Wanted<T>>().as_mut().expect("a pointer is null");

    [T, N: Length] |(first, len): (*const T, N)| -> &[T] = match len.of(first) {
        0 => &[],
        len => slice::from_raw_parts(first, len),
    };
    [T, N: Length] |(first, len): (*const T, N)| -> &[Given<T>] =
        FromC::from_c((first.cast::<Given<T>>(), len));
    [N: Length] |(first, len): (*const c_void, N)| -> &[u8] = FromC::from_c((first.cast::<u8>(), len));
    [Raw: Copy, T: FromC<Raw>, N: Length] |raw: (*const Raw, N)| -> Vec<T> =
        <&[Raw]>::from_c(raw).iter().map(|&item| T::from_c(item)).collect();

    [T, N: Length] |(first, len): (*mut T, N)| -> &mut [MaybeUninit<T>] = match len.of(first) {
        0 => &mut [],
        len => slice::from_raw_parts_mut(first.cast(), len),
    };
    [N: Length] |(first, len): (*mut c_void, N)| -> &mut [MaybeUninit<u8>] =
        FromC::from_c((first.cast::<u8>(), len));
    [T: Default] |raw: *mut T| -> Handles<'_, T> = Handles::new(raw);
    [T] |(first, len): (*mut T, *mut u32)| -> List<'_, T> = List::new(first, len);
    [] |(first, len): (*mut c_void, *mut usize)| -> List<'_, u8, usize> = List::new(first.cast(), len);
}

/// A function's result, as the entry point's.
pub trait ToC<Raw> {
    fn to_c(self) -> Raw;
}

impl<T> ToC<T> for T {
    fn to_c(self) -> T {
        self
    }
}

impl ToC<vk::Result> for () {
    fn to_c(self) -> vk::Result {
        vk::Result::SUCCESS
    }
}

impl ToC<vk::Result> for Result {
    fn to_c(self) -> vk::Result {
        self.err().unwrap_or(vk::Result::SUCCESS)
    }
}

/// For an enumeration that has no way to say that it is incomplete.
impl ToC<()> for Result {
    fn to_c(self) {}
}

/// A function's result that C takes through a pointer to `Place`, the entry point returning `Raw`.
pub trait Answer<Place, Raw>: Sized {
    /// # Safety
    /// `place` can be written.
    unsafe fn answer(function: impl FnOnce() -> Self, place: *mut Place) -> Raw;
}

impl<T> Answer<T, ()> for T {
    unsafe fn answer(function: impl FnOnce() -> Self, place: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { place.write(function()) }
    }
}

impl<T> Answer<T, vk::Result> for Result<T> {
    unsafe fn answer(function: impl FnOnce() -> Self, place: *mut T) -> vk::Result {
        // SAFETY: the caller's promise.
        function().map(|value| unsafe { place.write(value) }).to_c()
    }
}

/// What an entry point returns when its function panics.
pub trait Failure {
    const FAILURE: Self;
}

impl Failure for () {
    const FAILURE: Self = ();
}

impl Failure for u32 {
    const FAILURE: Self = 0;
}

impl Failure for u64 {
    const FAILURE: Self = 0;
}

impl Failure for vk::Result {
    const FAILURE: Self = Self::ERROR_UNKNOWN;
}

impl Failure for vk::PFN_vkVoidFunction {
    const FAILURE: Self = None;
}
