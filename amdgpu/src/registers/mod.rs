//! The registers of each generation, their fields and the values of those, under AMD's names.
//!
//! A name is both a [`Register`] and a module of its fields. An enum is a module of constants.
//! Registers that repeat go by the first one's name, and [`Register::nth`].
//!
//! A register knows its address in each [`RegisterMap`], and a command stream refuses one that its
//! chip lacks. A field that has the same bits wherever its register exists is a [`Field`]. Any other
//! is a [`MovingField`], which cannot be used without a map. [`moved`] has those that have changed
//! their register.
//!
//! ```
//! use amdgpu::registers::{CB_COLOR0_INFO, ColorFormat, RegisterFile, RegisterMap};
//!
//! let map = RegisterMap::Gfx11;
//! let word = CB_COLOR0_INFO::FORMAT.of(map, ColorFormat::COLOR_8_8_8_8)
//!     | CB_COLOR0_INFO::BLEND_CLAMP.of(true);
//! let mut file = RegisterFile::new(map);
//! file.set(CB_COLOR0_INFO, word);
//! assert_eq!(file.field(CB_COLOR0_INFO::FORMAT), ColorFormat::COLOR_8_8_8_8);
//! ```

use std::fmt;

use crate::Generation;

macro_rules! registers {
    ($($name:ident [$($address:literal)*] [$($stride:literal)*] $count:literal
        { $($field:ident : $mask:literal),* }
        { $($moving:ident : [$($masks:literal)*]),* })*) => {
        $(
            pub const $name: super::Register =
                super::Register { addresses: [$($address),*], strides: [$($stride),*] };
            pub mod $name {
                $(pub const $field: crate::registers::Field =
                    super::$name.field(stringify!($field), $mask);)*
                $(pub const $moving: crate::registers::MovingField =
                    super::$name.moving_field(stringify!($moving), [$($masks),*]);)*
            }
        )*
        /// Each register, its name, and how often it repeats.
        pub(super) static NAMES: &[(super::Register, &str, u32)] =
            &[$(($name, stringify!($name), $count)),*];
    };
}

macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:literal),* }
        { $($moving:ident = [$($values:literal)*]),* })*) => {$(
        pub mod $name {
            $(pub const $variant: u32 = $value;)*
            $(pub const $moving: crate::registers::MovingValue =
                crate::registers::MovingValue([$($values),*]);)*

            /// The name of a value, for messages.
            pub fn name(value: u32) -> String {
                crate::registers::value_name(&[$(($value, stringify!($variant))),*], value)
            }
        }
    )*};
}

mod bits;
mod field;
mod file;
pub mod moved;
#[allow(non_snake_case, non_upper_case_globals)]
#[rustfmt::skip]
mod table;

pub use bits::Bits;
pub use field::{Field, MovingField};
pub use file::RegisterFile;
pub use table::*;

const MAPS: usize = RegisterMap::ALL.len();

/// Which registers a chip has, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RegisterMap {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl RegisterMap {
    pub const ALL: [Self; 4] = [Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12];

    /// Gfx8 and gfx10.1 have no maps of their own. They only dispatch here, and do so with the
    /// registers of the generation after.
    pub const fn of(generation: Generation) -> Self {
        match generation {
            Generation::Gfx8 | Generation::Gfx9 => Self::Gfx9,
            Generation::Gfx10_1 | Generation::Gfx10_3 => Self::Gfx10,
            Generation::Gfx11 | Generation::Gfx11_5 => Self::Gfx11,
            Generation::Gfx12 => Self::Gfx12,
        }
    }
}

/// A constant of an enum that has been renumbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MovingValue([u32; MAPS]);

impl MovingValue {
    pub const fn on(self, map: RegisterMap) -> u32 {
        self.0[map as usize]
    }
}

fn value_name(names: &[(u32, &str)], value: u32) -> String {
    let known = names.iter().find(|(known, _)| *known == value);
    known.map_or_else(|| value.to_string(), |(_, name)| (*name).to_owned())
}

#[derive(Clone, Copy, Eq)]
pub struct Register {
    /// In bytes, and zero where it does not exist.
    addresses: [u32; MAPS],
    /// Bytes to the next one, if it repeats.
    strides: [u8; MAPS],
}

impl Register {
    /// Whichever register a chip has at a byte address.
    pub const fn at(address: u32) -> Self {
        Self { addresses: [address; MAPS], strides: [4; MAPS] }
    }

    #[inline]
    pub const fn address(self, map: RegisterMap) -> Option<u32> {
        match self.addresses[map as usize] {
            0 => None,
            address => Some(address),
        }
    }

    pub const fn exists(self, map: RegisterMap) -> bool {
        self.address(map).is_some()
    }

    /// The same register on one map alone, which gives one from a packet its name.
    pub const fn on(self, map: RegisterMap) -> Self {
        let mut addresses = [0; MAPS];
        addresses[map as usize] = self.addresses[map as usize];
        Self { addresses, ..self }
    }

    /// This register of colour target, viewport or input `index`, or that word of user data.
    #[inline]
    pub const fn nth(mut self, index: u32) -> Self {
        let mut map = 0;
        while map < MAPS {
            if self.addresses[map] != 0 {
                self.addresses[map] += index * self.strides[map] as u32;
            }
            map += 1;
        }
        self
    }

    /// The register `dwords` further on.
    #[inline]
    pub const fn plus(self, dwords: u32) -> Self {
        Self { strides: [4; MAPS], ..self }.nth(dwords)
    }

    #[inline]
    pub fn space(self, map: RegisterMap) -> Option<Space> {
        Space::of(self.address(map)?)
    }

    /// Every register of a map that has a name, repeats included.
    pub fn all(map: RegisterMap) -> impl Iterator<Item = Self> {
        let present = NAMES.iter().filter(move |(first, ..)| first.exists(map));
        present.flat_map(|&(first, _, count)| (0..count).map(move |index| first.nth(index)))
    }

    const fn field(self, name: &'static str, mask: u32) -> Field {
        Field { register: self, name, bits: Bits::of_mask(mask) }
    }

    const fn moving_field(self, name: &'static str, masks: [u32; MAPS]) -> MovingField {
        MovingField { register: self, name, masks }
    }

    /// Whether `other` has this one's address wherever this one exists.
    fn is_named_by(self, other: Self) -> bool {
        self.addresses.iter().zip(other.addresses).all(|(&own, other)| own == 0 || own == other)
    }
}

impl PartialEq for Register {
    fn eq(&self, other: &Self) -> bool {
        self.addresses == other.addresses
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let find = |is_it: &dyn Fn(Self) -> bool| {
            NAMES.iter().find_map(|&(first, name, count)| {
                Some((name, (0..count).find(|&index| is_it(first.nth(index)))?))
            })
        };
        let address = self.addresses.into_iter().max().unwrap_or(0);
        match find(&|named| named == *self).or_else(|| find(&|named| self.is_named_by(named))) {
            Some((name, 0)) if address != 0 => f.write_str(name),
            Some((name, index)) if address != 0 => write!(f, "{name}[{index}]"),
            _ => write!(f, "register {address:#x}"),
        }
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

    #[inline]
    pub fn of(address: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|space| (space.start()..space.end()).contains(&address))
    }

    pub const fn start(self) -> u32 {
        match self {
            Self::Shader => 0xb000,
            Self::Context => 0x2_8000,
            Self::UserConfig => 0x3_0000,
        }
    }

    /// One past the last address that is used for state.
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
    use RegisterMap::*;

    use super::*;

    #[test]
    fn repeated_registers_have_their_strides_and_names() {
        assert_eq!(CB_COLOR0_INFO.nth(1).address(Gfx9), Some(0x28cac));
        assert_eq!(CB_COLOR0_INFO.nth(1).address(Gfx12), Some(0x28ec4));
        assert_eq!(PA_CL_VPORT_XSCALE.nth(1).address(Gfx9), Some(0x28454));
        assert_eq!(CB_COLOR0_INFO::COMP_SWAP.nth(2).to_string(), "CB_COLOR0_INFO[2].COMP_SWAP");
        assert_eq!(Register::at(4).to_string(), "register 0x4");
    }

    #[test]
    fn an_address_means_another_register_on_each_map() {
        let names = [Gfx9, Gfx10].map(|map| Register::at(0x28040).on(map).to_string());
        assert_eq!(names, ["DB_Z_READ_BASE", "DB_Z_INFO"]);
        assert_eq!(SPI_SHADER_PGM_LO_VS.plus(1).address(Gfx11), None);
        assert_eq!(VGT_MAX_VTX_INDX.address(Gfx10), Some(0x30964));
    }

    #[test]
    fn a_moved_field_is_found_by_its_map() {
        let place = |map| {
            let field = moved::COLOR_SW_MODE.nth(1).on(map).unwrap();
            (field.to_string(), field.mask())
        };
        assert_eq!(place(Gfx9), ("CB_COLOR0_ATTRIB[1].COLOR_SW_MODE".into(), 0x1f << 18));
        assert_eq!(place(Gfx12), ("CB_COLOR0_ATTRIB3[1].COLOR_SW_MODE".into(), 7 << 15));
        assert_eq!([Gfx10, Gfx11].map(|map| BlendOp::BLEND_CONSTANT_COLOR.on(map)), [13, 11]);
    }

    #[test]
    #[should_panic(expected = "Gfx12 has no COMPUTE_PGM_RSRC1.DX10_CLAMP")]
    fn a_field_that_a_chip_lacks_cannot_be_set() {
        assert_eq!(COMPUTE_PGM_RSRC1::DX10_CLAMP.of(Gfx12, false), 0);
        COMPUTE_PGM_RSRC1::DX10_CLAMP.of(Gfx12, true);
    }
}
