//! Bit fields of hardware words, and the enumerations that they hold.

/// A run of bits in one word of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordField {
    pub word: usize,
    pub shift: u32,
    pub width: u32,
}

impl WordField {
    /// Bits `first` to `last`, inclusive, of word `word`.
    pub(crate) const fn new(word: usize, first: u32, last: u32) -> Self {
        Self { word, shift: first, width: last - first + 1 }
    }

    /// The largest value that the field holds.
    pub const fn max(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    pub const fn get(self, words: &[u32]) -> u32 {
        words[self.word] >> self.shift & self.max()
    }

    pub const fn is_set(self, words: &[u32]) -> bool {
        self.get(words) != 0
    }

    /// Stores the low bits of `value`.
    pub const fn set(self, words: &mut [u32], value: u32) {
        words[self.word] &= !(self.max() << self.shift);
        words[self.word] |= (value & self.max()) << self.shift;
    }
}

/// Declares an enumeration with the hardware's numbers, and conversions both ways.
macro_rules! hardware_enum {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $value:literal),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $value),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// `None` for a value that is reserved or not supported.
            pub const fn from_bits(bits: u32) -> Option<Self> {
                match bits {
                    $($value => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub const fn bits(self) -> u32 {
                self as u32
            }
        }
    };
}
pub(crate) use hardware_enum;
