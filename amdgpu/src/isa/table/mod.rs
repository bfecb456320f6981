//! The opcode table. Each family adds its rows and hands them on to the next, and `define` makes
//! the enum and the table from them all. Under its format, a row is:
//!
//! ```text
//! gfx8 gfx9 gfx10 mnemonic [results] [sources] (data moved) FLAGS;
//! ```
//!
//! It starts with its number on each generation, or `_` where it is absent. A VOP2 row with a number
//! beyond VOP2's is VOP3 on that generation, and the other way round. Ray tracing, address
//! translation probes, stores from LDS and `global_*_addtid` are left out.

#[macro_use]
mod buffer;
#[macro_use]
mod compare;
#[macro_use]
mod flat;
#[macro_use]
mod image;
#[macro_use]
mod lds;
#[macro_use]
mod scalar;
#[macro_use]
mod scalar_memory;
#[macro_use]
mod vector;
#[macro_use]
mod vector3;

use super::AtomicOp::*;
use super::form::ABSENT;
use super::{Data, Format, OpcodeFlags, OpcodeInfo, OperandType};

macro_rules! data {
    () => { Data::None };
    ($($data:tt)+) => { Data::$($data)+ };
}

macro_rules! number {
    (_) => {
        ABSENT
    };
    ($number:literal) => {
        $number
    };
}

macro_rules! define {
    ([] $($format:ident {
        $($gfx8:tt $gfx9:tt $gfx10:tt $name:ident [$($def:ident)*] [$($src:ident)*]
            $(($($data:tt)+))? $($flag:ident)*;)*
    })*) => {
        /// An operation, named by LLVM's mnemonic without an encoding suffix: gfx9's, if gfx9 has it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Opcode {
            $($($name,)*)*
        }

        impl Opcode {
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
            pub const COUNT: usize = Self::ALL.len();
        }

        pub(super) static TABLE: [OpcodeInfo; Opcode::COUNT] = [$($(OpcodeInfo {
            name: stringify!($name),
            format: Format::$format,
            numbers: [number!($gfx8), number!($gfx9), number!($gfx10)],
            defs: &[$(OperandType::$def),*],
            srcs: &[$(OperandType::$src),*],
            data: data!($($($data)+)?),
            flags: OpcodeFlags::from_bits_retain(0 $(| OpcodeFlags::$flag.bits())*),
        },)*)*];
    };
}

scalar! { [scalar_memory vector compare vector3 lds buffer flat image define] }
