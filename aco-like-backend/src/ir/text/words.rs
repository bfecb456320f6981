//! Opcodes, fields and other values as words. One list of names serves both the printer and the
//! parser, and a variant or a field that it lacks fails to build.

use std::sync::LazyLock;

use amdgpu::descriptor::ImageType;
use amdgpu::isa::{Buffer, Dpp, Dpp8, DppControl, Ds, Export, Fields, Flat, Image, Interp, Opcode};
use amdgpu::isa::{CacheBits, Dual, LdsDirect, Shuffled, Vinterp};
use amdgpu::isa::{CacheScope, OutputModifier, Sdwa, Select, Smem, Unused, Vop3, Vop3p, WaitCount};
use nir::{Access, Barrier, Scope, Storage};
use rustc_hash::FxHashMap;

use super::{Form, Header};
use crate::ir::{Condition, MemoryUse, Op};

pub type Parsed<T> = Result<T, String>;

pub trait Word: Sized {
    fn write(self) -> String;
    fn read(text: &str) -> Parsed<Self>;
}

/// Splits at spaces and commas that are not in brackets.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let separates = move |c: char| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    text.split(separates).filter(|word| !word.is_empty())
}

/// Takes `name(argument)` apart. A bare name has an empty argument.
pub fn name_and_argument(word: &str) -> (&str, &str) {
    word.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((word, ""))
}

pub fn with_argument(name: &str, argument: impl Word) -> String {
    match argument.write() {
        argument if argument.is_empty() => name.into(),
        argument => format!("{name}({argument})"),
    }
}

pub fn expected(what: &str, found: &str) -> String {
    format!("expected {what}, found `{found}`")
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

macro_rules! plain {
    ($($ty:ty)*) => {$(
        impl Word for $ty {
            fn write(self) -> String {
                self.to_string()
            }

            fn read(text: &str) -> Parsed<Self> {
                text.parse().map_err(|_| expected(concat!("a value of ", stringify!($ty)), text))
            }
        }
    )*};
}

plain!(bool u8 u16 u32 i32);

macro_rules! flags {
    ($($ty:ty)*) => {$(
        impl Word for $ty {
            fn write(self) -> String {
                Vec::from_iter(self.iter_names().map(|(name, _)| name.to_lowercase())).join("|")
            }

            fn read(text: &str) -> Parsed<Self> {
                bitflags::parser::from_str_strict(&text.to_uppercase())
                    .map_err(|_| expected(concat!("flags of ", stringify!($ty)), text))
            }
        }
    )*};
}

flags!(Access Storage CacheBits);

impl<T: Word> Word for Vec<T> {
    fn write(self) -> String {
        Vec::from_iter(self.into_iter().map(T::write)).join(", ")
    }

    fn read(text: &str) -> Parsed<Self> {
        words(text).map(T::read).collect()
    }
}

impl<T: Word, const N: usize> Word for [T; N] {
    fn write(self) -> String {
        format!("[{}]", Vec::from(self).write())
    }

    fn read(text: &str) -> Parsed<Self> {
        let wrong = || expected(&format!("{N} values in square brackets"), text);
        let inner = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        Vec::read(inner.ok_or_else(wrong)?)?.try_into().map_err(|_| wrong())
    }
}

/// `None` is written by leaving its field out.
impl<T: Word> Word for Option<T> {
    fn write(self) -> String {
        self.map_or_else(String::new, T::write)
    }

    fn read(text: &str) -> Parsed<Self> {
        T::read(text).map(Some)
    }
}

/// A variant is its name in snake case. Those after the comma hold a value.
macro_rules! enums {
    ($($ty:ident: $($bare:ident)* $(, $($holding:ident)*)?;)*) => {$(
        impl Word for $ty {
            fn write(self) -> String {
                match self {
                    $(Self::$bare => snake_case(stringify!($bare)),)*
                    $($(Self::$holding(it) => with_argument(&snake_case(stringify!($holding)), it),)*)?
                }
            }

            fn read(text: &str) -> Parsed<Self> {
                $(if text == snake_case(stringify!($bare)) {
                    return Ok(Self::$bare);
                })*
                $(let (name, argument) = name_and_argument(text);
                $(if name == snake_case(stringify!($holding)) {
                    return Word::read(argument).map(Self::$holding);
                })*)?
                Err(expected(concat!("a value of ", stringify!($ty)), text))
            }
        }
    )*};
}

enums! {
    Form: Ssa Allocated Lowered;
    Condition: SccClear SccSet ExecEmpty ExecNotEmpty;
    Scope: Invocation Subgroup Workgroup Device;
    CacheScope: Wave Workgroup Device System;
    OutputModifier: None Times2 Times4 Half;
    Select: Byte0 Byte1 Byte2 Byte3 Word0 Word1 Dword;
    Unused: Pad SignExtend Preserve;
    ImageType: D1 D2 D3 Cube D1Array D2Array D2Msaa D2MsaaArray;
    DppControl: WaveShl WaveRol WaveShr WaveRor RowMirror RowHalfMirror RowBcast15 RowBcast31,
        QuadPerm RowShl RowShr RowRor RowShare RowXmask;
    Fields: None, Imm Halves Vop3 Vop3p Sdwa Dpp Dpp8 Vop3Dpp Vop3pDpp Dual Interp Vinterp
        LdsDirect Smem Ds Buffer Image Flat Export;
    Op: Arguments Copy Vector Split ExtractIndexed InsertIndexed ConstantAddress AwaitOverlapped
        ExitIfNoneLive Jump Move, Machine Barrier Drain Wait Spill Reload;
}

impl Word for Opcode {
    fn write(self) -> String {
        self.name().into()
    }

    fn read(text: &str) -> Parsed<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Opcode>> =
            LazyLock::new(|| Opcode::ALL.iter().map(|&opcode| (opcode.name(), opcode)).collect());
        BY_NAME.get(text).copied().ok_or_else(|| expected("an opcode", text))
    }
}

/// The shuffle as the 32-bit encoding that does it, and then the modifiers.
impl<M: Word> Word for Shuffled<M> {
    fn write(self) -> String {
        format!("{} {}", self.shuffle.short().write(), self.modifiers.write()).trim_end().into()
    }

    fn read(text: &str) -> Parsed<Self> {
        let first = words(text).next().unwrap_or_default();
        let shuffle = Fields::read(first)?.shuffle().ok_or_else(|| expected("a shuffle", first))?;
        Ok(Self { shuffle, modifiers: M::read(&text.replacen(first, "", 1))? })
    }
}

/// A struct is those of its fields that differ from its blank, as `name=value`, or `name` if true.
macro_rules! structs {
    ($($ty:ident = $blank:expr => $($field:ident)*;)*) => {$(
        impl Word for $ty {
            fn write(self) -> String {
                let (Self { $($field),* }, blank, mut set) = (self, $blank, Vec::new());
                $(if $field != { blank.$field } {
                    set.push(assignment(stringify!($field), $field));
                })*
                set.join(" ")
            }

            fn read(text: &str) -> Parsed<Self> {
                let mut it = $blank;
                for word in words(text) {
                    match word.split_once('=').unwrap_or((word, "true")) {
                        $((stringify!($field), value) => it.$field = Word::read(value)?,)*
                        _ => return Err(expected(concat!("one of" $(, " ", stringify!($field))*), word)),
                    }
                }
                Ok(it)
            }
        }
    )*};
}

fn assignment(name: &str, value: impl Word) -> String {
    match value.write().as_str() {
        "true" => name.into(),
        value => format!("{name}={value}"),
    }
}

/// Every lane reads itself.
const BLANK_DPP: Dpp = Dpp {
    control: DppControl::QuadPerm(0b11_10_01_00),
    row_mask: 0xf,
    bank_mask: 0xf,
    bound_ctrl: false,
    fetch_inactive: false,
    abs: 0,
    neg: 0,
    op_sel: 0,
};
const BLANK_DPP8: Dpp8 = Dpp8 { lanes: [0, 1, 2, 3, 4, 5, 6, 7], fetch_inactive: false, op_sel: 0 };
const BLANK_DUAL: Dual = Dual { x: Opcode::v_nop, y: Opcode::v_nop, constant: 0 };
const BLANK_BARRIER: Barrier = Barrier {
    execution: Scope::Invocation,
    memory: Scope::Invocation,
    storage: Storage::empty(),
    acquire: false,
    release: false,
};

structs! {
    Header = Header::BLANK => form wave_size wave_vgprs has_shared_vgprs is_ordered has_dpp
        has_long_address loads_parameters has_code_before;
    MemoryUse = MemoryUse::default() => storage access scope;
    Barrier = BLANK_BARRIER => execution memory storage acquire release;
    WaitCount = WaitCount::NONE => vm exp lgkm vs sample bvh km;
    Vop3 = Vop3::default() => abs neg op_sel clamp omod;
    Vop3p = Vop3p::default() => op_sel op_sel_hi neg_lo neg_hi clamp;
    Sdwa = Sdwa::default() => src_sel sext abs neg dst_sel dst_unused clamp omod;
    Dpp = BLANK_DPP => control row_mask bank_mask bound_ctrl fetch_inactive abs neg op_sel;
    Dpp8 = BLANK_DPP8 => lanes fetch_inactive op_sel;
    Dual = BLANK_DUAL => x y constant;
    Vinterp = Vinterp::default() => neg op_sel clamp wait_exp;
    LdsDirect = LdsDirect::default() => attribute channel wait_vdst overtakes_memory;
    Interp = Interp::default() => attribute channel parameter high high_result;
    Smem = Smem::default() => offset cache;
    Ds = Ds::default() => offset gds;
    Buffer = Buffer::default() => offset offen idxen cache tfe lds data_format number_format;
    Image = Image::default() => dmask unorm cache da dim a16 d16 tfe lwe;
    Flat = Flat::default() => offset cache;
    Export = Export::default() => target enable compressed done valid_mask row;
}
