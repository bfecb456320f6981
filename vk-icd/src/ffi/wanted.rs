//! What the application asks to have filled in.

use std::ffi::c_char;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use ash::vk;

use super::convert::{FromC, Length};
use super::given::find;
use super::newer::{PipelineBinaryHandlesInfoKHR, PipelineBinaryKHR};
use crate::Result;

/// A structure of the application's, with a chain of others, for the driver to fill.
#[repr(transparent)]
pub struct Wanted<T>(T);

impl<T> Deref for Wanted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Wanted<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: vk::TaggedStructure> Wanted<T> {
    /// The structure of type `S` in the chain, for one whose members the application has set.
    pub fn part<S: vk::TaggedStructure>(&mut self) -> Option<&mut Wanted<S>> {
        // SAFETY: a tagged structure starts with the base, and the chain is valid.
        unsafe { find::<S>(std::ptr::from_mut(self).cast()).cast::<Wanted<S>>().as_mut() }
    }

    /// Overwrites the structure of type `S`, if this is one or has one in its chain.
    pub fn fill<S: vk::TaggedStructure>(&mut self, value: impl FnOnce() -> S) {
        // SAFETY: a tagged structure starts with the base. The chain is valid, and stays linked.
        unsafe {
            let found = find::<S>(std::ptr::from_mut(self).cast());
            if !found.is_null() {
                let base = found.cast::<vk::BaseOutStructure>();
                let next = (*base).p_next;
                found.write(value());
                (*base).p_next = next;
            }
        }
    }
}

impl Wanted<vk::PipelineExecutableInternalRepresentationKHR<'_>> {
    pub fn data(&mut self) -> List<'_, u8, usize> {
        // SAFETY: the application's pointer is null, or has room for that size.
        unsafe { FromC::from_c((self.0.p_data, &raw mut self.0.data_size)) }
    }
}

macro_rules! host_copy_layouts {
    ($($structure:ty),*) => {$(
        impl Wanted<$structure> {
            /// Those that the host copies from, and to.
            pub fn layouts(&mut self) -> [List<'_, vk::ImageLayout>; 2] {
                let source = (self.0.p_copy_src_layouts, &raw mut self.0.copy_src_layout_count);
                let target = (self.0.p_copy_dst_layouts, &raw mut self.0.copy_dst_layout_count);
                // SAFETY: each of the application's pointers is null, or has room for that count.
                [source, target].map(|list| unsafe { FromC::from_c(list) })
            }
        }
    )*};
}
host_copy_layouts!(
    vk::PhysicalDeviceHostImageCopyPropertiesEXT<'_>,
    super::newer::PhysicalDeviceVulkan14Properties
);

impl Wanted<PipelineBinaryHandlesInfoKHR> {
    pub fn handles(&mut self) -> List<'_, PipelineBinaryKHR> {
        // SAFETY: the application's pointer is null, or has room for that many.
        unsafe {
            FromC::from_c((self.0.p_pipeline_binaries, &raw mut self.0.pipeline_binary_count))
        }
    }
}

/// An enumeration: the application asks for its length, or gives room for some of its items.
pub struct List<'a, T, N = u32> {
    first: *mut T,
    len: *mut N,
    lifetime: PhantomData<&'a mut T>,
}

impl<T, N: Length + TryFrom<usize>> List<'_, T, N> {
    /// # Safety
    /// `len` can be written. Unless `first` is null, `len` holds the number of items there.
    pub(super) unsafe fn new(first: *mut T, len: *mut N) -> Self {
        Self { first, len, lifetime: PhantomData }
    }

    /// How many items fit, unless only the length is asked for.
    pub fn room(&self) -> Option<usize> {
        // SAFETY: see `new`.
        (!self.first.is_null()).then(|| unsafe { *self.len }.of(self.first))
    }

    pub fn fill(self, items: impl IntoIterator<Item = T>) -> Result {
        // SAFETY: each place is inside the array.
        self.fill_places(items, |place, item| unsafe { place.write(item) })
    }

    /// Gives a length, and no items.
    pub fn ask_for(self, len: usize) -> Result {
        Self { first: std::ptr::null_mut(), ..self }.fill_places(0..len, |_, _| {})
    }

    /// For items that have chains of their own.
    pub fn fill_with<I>(
        self,
        items: impl IntoIterator<Item = I>,
        mut write: impl FnMut(&mut Wanted<T>, I),
    ) -> Result {
        // SAFETY: each place is inside the array, where the application has put a structure.
        self.fill_places(items, |place, item| write(unsafe { FromC::from_c(place) }, item))
    }

    fn fill_places<I>(
        self,
        items: impl IntoIterator<Item = I>,
        mut write: impl FnMut(*mut T, I),
    ) -> Result {
        let mut items = items.into_iter();
        let len = match self.room() {
            None => items.by_ref().count(),
            Some(room) => (0..room).zip(items.by_ref()).fold(0, |len, (index, item)| {
                write(self.first.wrapping_add(index), item);
                len + 1
            }),
        };
        let len = N::try_from(len).map_err(|_| vk::Result::ERROR_UNKNOWN)?;
        // SAFETY: see `new`.
        unsafe { self.len.write(len) };
        items.next().map_or(Ok(()), |_| Err(vk::Result::INCOMPLETE))
    }
}

/// Room for the objects that are allocated from a pool, whose number is in the allocate info.
pub struct Handles<'a, H>(*mut H, PhantomData<&'a mut H>);

impl<'a, H: Default> Handles<'a, H> {
    pub(super) fn new(first: *mut H) -> Self {
        Self(first, PhantomData)
    }

    /// Gives the handles, all null. `count` must be as many as the allocate info asks for.
    pub fn cleared(self, count: u32) -> &'a mut [H] {
        // SAFETY: the application gives room for all that it asks for, and each is written first.
        unsafe {
            let places: &mut [MaybeUninit<H>] = FromC::from_c((self.0, count));
            places.fill_with(|| MaybeUninit::new(H::default()));
            places.assume_init_mut()
        }
    }
}

/// A name in one of Vulkan's fixed arrays, cut to fit.
pub fn c_string<const N: usize>(text: &str) -> [c_char; N] {
    let mut array = [0; N];
    array[..N - 1].iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    array
}
