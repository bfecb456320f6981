//! The opcode table. Each family adds its rows and hands them on to the next, and `define` makes
//! the enum and the table from them all. Under its format, a row is:
//!
//! ```text
//! 8 9 10.1 10.3 11 11.5 12 mnemonic 11:renamed [results] [sources] (data moved) FLAGS;
//! ```
//!
//! It starts with its number on each generation, or `_` where it is absent. A VOP2 row with a number
//! beyond VOP2's is VOP3 on that generation, and the other way round. A new name holds from its
//! version on.
//!
//! Left out are ray tracing with 32-bit pointers or on nodes of eight children, address translation probes, prefetches, stores from LDS,
//! `global_*_addtid`, named barriers, sparse matrices, and bfloat16 and 8-bit floats outside WMMA.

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
mod scalar_float;
#[macro_use]
mod scalar_memory;
#[macro_use]
mod vector;
#[macro_use]
mod vector3;

use super::AtomicOp::*;
use super::form::ABSENT;
use super::{Data, Format, OpcodeFlags, OpcodeInfo, OperandType};
use crate::Generation;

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
        $($gfx8:tt $gfx9:tt $gfx10_1:tt $gfx10_3:tt $gfx11:tt $gfx11_5:tt $gfx12:tt
            $name:ident $($since:literal : $renamed:ident)* [$($def:ident)*] [$($src:ident)*]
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
            defs: &[$(OperandType::$def),*],
            srcs: &[$(OperandType::$src),*],
                        types: 0 $(| 1 << OperandType::$def as u32)* $(| 1 << OperandType::$src as u32)*,
            data: data!($($($data)+)?),
            flags: OpcodeFlags::from_bits_retain(0 $(| OpcodeFlags::$flag.bits())*),
        },)*)*];

        pub(super) static NUMBERS: [[u16; Generation::ALL.len()]; Opcode::COUNT] = [$($([
            number!($gfx8), number!($gfx9), number!($gfx10_1), number!($gfx10_3),
            number!($gfx11), number!($gfx11_5), number!($gfx12),
        ],)*)*];

        /// Each opcode's later names, with the versions that brought them.
        pub(super) static RENAMES: [&[(u8, &str)]; Opcode::COUNT] =
            [$($(&[$(($since, stringify!($renamed))),*],)*)*];
    };
}

scalar! { [scalar_float scalar_memory vector compare vector3 lds buffer flat image define] }
