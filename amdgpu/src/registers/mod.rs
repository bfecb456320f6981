//! The registers of gfx9, their fields and the values of those, under AMD's names. Compute work
//! uses the same ones on gfx8, and on gfx10 those of [`gfx10`] besides.
//!
//! A name is both a [`Register`] and a module of its [`Field`]s. An enum is a module of constants.
//! Registers that repeat go by the first one's name, and [`Register::nth`].
//!
//! ```
//! use amdgpu::registers::{CompareFrag, DB_DEPTH_CONTROL, RegisterFile};
//!
//! let word = DB_DEPTH_CONTROL::Z_ENABLE.of(true)
//!     | DB_DEPTH_CONTROL::ZFUNC.of(CompareFrag::FRAG_LESS);
//! let mut file = RegisterFile::default();
//! file.set(DB_DEPTH_CONTROL, word);
//! assert_eq!(file.field(DB_DEPTH_CONTROL::ZFUNC), CompareFrag::FRAG_LESS);
//! ```

use std::fmt;

macro_rules! registers {
    ($($name:ident $address:literal [$count:literal; $stride:literal]
        { $($field:ident : $low:literal ..= $high:literal),* })*) => {
        $(
            pub const $name: super::Register =
                super::Register { address: $address, stride: $stride };
            pub mod $name {
                $(pub const $field: crate::registers::Field =
                    super::$name.field(stringify!($field), $low, $high);)*
            }
        )*
        /// Each register, its name, and how often it repeats.
        pub(super) static NAMES: &[(super::Register, &str, u32)] =
            &[$(($name, stringify!($name), $count)),*];
    };
}

macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:literal),* })*) => {$(
        pub mod $name {
            $(pub const $variant: u32 = $value;)*

            /// The name of a value, for messages.
            pub fn name(value: u32) -> String {
                crate::registers::value_name(&[$(($value, stringify!($variant))),*], value)
            }
        }
    )*};
}

mod bits;
mod file;
pub mod gfx10;
#[allow(non_snake_case, non_upper_case_globals)]
#[rustfmt::skip]
mod gfx9;

pub use bits::{Bits, Field};
pub use file::RegisterFile;
pub use gfx9::*;

fn value_name(names: &[(u32, &str)], value: u32) -> String {
    let known = names.iter().find(|(known, _)| *known == value);
    known.map_or_else(|| value.to_string(), |(_, name)| (*name).to_owned())
}

/// A register, or one word of a descriptor.
#[derive(Clone, Copy, Eq)]
pub struct Register {
    address: u32,
    /// Bytes to the next one, if it repeats.
    stride: u32,
}

impl Register {
    /// The register at a byte address.
    pub const fn at(address: u32) -> Self {
        Self { address, stride: 4 }
    }

    pub const fn address(self) -> u32 {
        self.address
    }

    /// This register of colour target, viewport or input `index`, or that word of user data.
    pub const fn nth(self, index: u32) -> Self {
        Self { address: self.address + index * self.stride, ..self }
    }

    /// The register `dwords` further on.
    pub const fn plus(self, dwords: u32) -> Self {
        Self::at(self.address + dwords * 4)
    }

    pub fn space(self) -> Option<Space> {
        Space::ALL.into_iter().find(|space| (space.start()..space.end()).contains(&self.address))
    }

    /// Every register that has a name, repeats included.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().flat_map(|&(first, _, count)| (0..count).map(move |index| first.nth(index)))
    }

    const fn field(self, name: &'static str, low: u32, high: u32) -> Field {
        Field { register: self, name, bits: Bits::new(low, high) }
    }
}

impl PartialEq for Register {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &(first, name, count) in NAMES {
            match (0..count).find(|&index| first.nth(index) == *self) {
                Some(0) => return f.write_str(name),
                Some(index) => return write!(f, "{name}[{index}]"),
                None => {}
            }
        }
        write!(f, "register {:#x}", self.address)
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A range of registers that one packet can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Shader,
    Context,
    UserConfig,
}

impl Space {
    pub const ALL: [Self; 3] = [Self::Shader, Self::Context, Self::UserConfig];

    pub const fn start(self) -> u32 {
        match self {
            Self::Shader => 0xb000,
            Self::Context => 0x2_8000,
            Self::UserConfig => 0x3_0000,
        }
    }

    /// One past the last address that gfx9 uses for state.
    pub const fn end(self) -> u32 {
        match self {
            Self::Shader => 0xc000,
            Self::Context => 0x2_9000,
            Self::UserConfig => 0x3_2000,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_registers_have_their_strides_and_names() {
        assert_eq!(CB_COLOR0_INFO.nth(1).address(), 0x28cac);
        assert_eq!(PA_CL_VPORT_XSCALE.nth(1).address(), 0x28454);
        assert_eq!(CB_COLOR0_INFO::FORMAT.nth(2).to_string(), "CB_COLOR0_INFO[2].FORMAT");
        assert_eq!(Register::at(4).to_string(), "register 0x4");
    }
}
