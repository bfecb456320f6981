//! Operands as text, in both directions: `%7[1]:v1@v5!` is the second dword of temporary 7, one
//! VGPR, which is in `v5` and dies here.

use std::fmt::{Formatter, Result};

use amdgpu::isa::Reg;

use super::words::{Parsed, Word, expected};
use crate::ir::{Bank, Class, Kind, Operand, Program, Temp};

/// Tables are indexed by temporary, so a wild number would take all memory.
const MOST_TEMPS: u32 = 1 << 24;
const BANK_SIZE: u32 = Reg::COUNT as u32 / 2;

/// The others go by their number, which does not depend on the chip.
const NAMED: [(&str, Operand); 8] = [
    ("vcc", Operand::fixed(Reg::VCC, 2)),
    ("vcc_lo", Operand::fixed(Reg::VCC, 1)),
    ("vcc_hi", Operand::fixed(Reg::VCC.plus(1), 1)),
    ("exec", Operand::fixed(Reg::EXEC, 2)),
    ("exec_lo", Operand::fixed(Reg::EXEC, 1)),
    ("exec_hi", Operand::fixed(Reg::EXEC.plus(1), 1)),
    ("m0", Operand::M0),
    ("null", Operand::fixed(Reg::NULL, 1)),
];

/// What follows the colon, but for the size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Sgprs,
    Vgprs,
    LaneMask,
    Accumulator,
}

impl Sort {
    const ALL: [Self; 4] = [Self::Sgprs, Self::Vgprs, Self::LaneMask, Self::Accumulator];

    fn name(self) -> &'static str {
        match self {
            Self::Sgprs => "s",
            Self::Vgprs => "v",
            Self::LaneMask => "mask",
            Self::Accumulator => "acc",
        }
    }

    fn of(operand: Operand, program: Option<&Program>) -> Self {
        match operand.temp().zip(program) {
            _ if operand.bank() == Bank::Vector => Self::Vgprs,
            Some((temp, program)) if program.is_accumulator(temp) => Self::Accumulator,
            Some((temp, program)) if program.class(temp).is_lane_mask => Self::LaneMask,
            _ => Self::Sgprs,
        }
    }

    pub fn class(self, dwords: u8) -> Class {
        let bank = if self == Self::Vgprs { Bank::Vector } else { Bank::Scalar };
        Class { bank, dwords, is_lane_mask: matches!(self, Self::LaneMask | Self::Accumulator) }
    }
}

/// Only the `program` knows which temporaries are lane masks, and how large each is as a whole.
pub fn write(
    f: &mut Formatter,
    operand: Operand,
    program: Option<&Program>,
    is_allocated: bool,
) -> Result {
    let (kind, dwords, offset) = (operand.kind(), operand.dwords(), operand.offset());
    let (dies, reg) = (operand.dies(), operand.reg());
    let sort = Sort::of(operand, program);
    let is_one = |usual| (sort, dwords) == (usual, 1);
    let (shows_class, shows_registers) = match kind {
        Kind::None | Kind::Fixed => (false, false),
        Kind::Undefined => (true, false),
        Kind::Inline(_) | Kind::Literal(_) => (!is_one(Sort::Sgprs), false),
        // Lowering gives these their registers.
        Kind::WaveVgpr(_) | Kind::SharedVgpr(_) => (!is_one(Sort::Vgprs), reg.is_vgpr()),
        Kind::Temp(_) => (true, is_allocated),
    };
    match kind {
        Kind::None => write!(f, "off"),
        Kind::Undefined => write!(f, "undef"),
        Kind::Literal(bits) => write!(f, "{bits:#x}"),
        Kind::Inline(_) => match operand.constant_bits().unwrap_or(0) as i32 {
            integer @ -16..=64 => write!(f, "{integer}"),
            bits => write!(f, "{:?}", f32::from_bits(bits as u32)),
        },
        Kind::Fixed => write_registers(f, reg, dwords),
        Kind::WaveVgpr(index) => write!(f, "wave{index}"),
        Kind::SharedVgpr(index) => write!(f, "shared{index}"),
        Kind::Temp(temp) => {
            let is_part = offset > 0 || program.is_some_and(|it| it.class(temp).dwords > dwords);
            write!(f, "%{}", temp.index())?;
            if is_part { write!(f, "[{offset}]") } else { Ok(()) }
        }
    }?;
    if shows_class {
        write!(f, ":{}{dwords}", sort.name())?;
    }
    if shows_registers {
        f.write_str("@")?;
        write_registers(f, reg, dwords)?;
    }
    f.write_str(if dies { "!" } else { "" })
}

fn write_registers(f: &mut Formatter, reg: Reg, dwords: u8) -> Result {
    if let Some((name, _)) = NAMED.iter().find(|(_, it)| *it == Operand::fixed(reg, dwords)) {
        return f.write_str(name);
    }
    let (bank, first) = (if reg.is_vgpr() { 'v' } else { 's' }, u32::from(reg.0) % BANK_SIZE);
    match dwords {
        0 | 1 => write!(f, "{bank}{first}"),
        _ => write!(f, "{bank}[{first}:{}]", first + u32::from(dwords) - 1),
    }
}

/// Whether a word is meant as an operand, well formed or not.
pub fn is_operand(word: &str) -> bool {
    word.starts_with(|c: char| matches!(c, '%' | '-' | '0'..='9')) || read(word, false).is_ok()
}

/// If `is_allocated`, a temporary must name its registers, and otherwise it must not.
pub fn read(word: &str, is_allocated: bool) -> Parsed<(Operand, Sort)> {
    let (text, dies) = word.strip_suffix('!').map_or((word, false), |rest| (rest, true));
    if let Some(fixed) = if text == "off" { Some(Operand::NONE) } else { read_registers(text) } {
        return Ok((fixed.with_death(dies), Sort::of(fixed, None)));
    }
    let (text, registers) = split_suffix(text, '@');
    let (name, class) = split_suffix(text, ':');
    let bare = read_name(name)?;
    let (sort, dwords) = match class {
        Some(class) => read_class(class).ok_or_else(|| expected("a class such as v2", class))?,
        None if bare.dwords() > 0 => (Sort::of(bare, None), bare.dwords()),
        None => return Err(format!("`{word}` lacks a class, such as `:v2`")),
    };
    if bare.offset().checked_add(dwords).is_none() {
        return Err(format!("`{word}` is a part of no temporary"));
    }
    if bare.temp().is_some() && registers.is_some() != is_allocated {
        let wanted = if is_allocated { "must" } else { "cannot" };
        return Err(format!("`{word}` {wanted} name its registers here"));
    }
    let mut operand = bare.with_bank(sort.class(dwords).bank).with_dwords(dwords).with_death(dies);
    if let Some(registers) = registers {
        let suits = |it: &Operand| {
            bare.is_register() && (it.bank(), it.dwords()) == (operand.bank(), dwords)
        };
        let fixed = read_registers(registers).filter(suits);
        let fixed = fixed.ok_or_else(|| format!("`{text}` cannot be in `{registers}`"))?;
        operand = operand.with_reg(fixed.reg());
    }
    Ok((operand, sort))
}

fn split_suffix(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(rest, suffix)| (rest, Some(suffix)))
}

/// What comes before the colon. It has no dwords if only its class can tell how many.
fn read_name(name: &str) -> Parsed<Operand> {
    let no_class = Class::new(Bank::Scalar, 0);
    if let Some(temp) = name.strip_prefix('%') {
        let part = temp.strip_suffix(']').and_then(|open| open.split_once('['));
        let (number, offset) = part.unwrap_or((temp, "0"));
        match u32::read(number)? {
            MOST_TEMPS.. => Err(format!("temporaries are numbered below {MOST_TEMPS}")),
            number => Ok(Operand::whole(Temp(number), no_class).with_offset(u8::read(offset)?)),
        }
    } else if name == "undef" {
        Ok(Operand::undefined(no_class))
    } else if let Some(index) = name.strip_prefix("wave") {
        Ok(Operand::wave_vgpr(u8::read(index)?, 1))
    } else if let Some(index) = name.strip_prefix("shared") {
        u8::read(index).map(Operand::shared_vgpr)
    } else if let Some(digits) = name.strip_prefix("0x") {
        u32::from_str_radix(digits, 16).map(Operand::literal).map_err(|_| expected("32 bits", name))
    } else {
        let bits = name.parse().map(i32::cast_unsigned).or_else(|_| name.parse().map(f32::to_bits));
        match bits.map(Operand::constant) {
            Ok(constant) if !constant.is_literal() => Ok(constant),
            Ok(_) => {
                Err(format!("{name} is no inline constant; a literal is written in hexadecimal"))
            }
            Err(_) => Err(expected("an operand", name)),
        }
    }
}

fn read_class(text: &str) -> Option<(Sort, u8)> {
    Sort::ALL.into_iter().find_map(|sort| {
        let dwords = text.strip_prefix(sort.name())?.parse().ok()?;
        (dwords > 0).then_some((sort, dwords))
    })
}

fn read_registers(text: &str) -> Option<Operand> {
    if let Some(&(_, named)) = NAMED.iter().find(|(name, _)| *name == text) {
        return Some(named);
    }
    let (bank, numbers) = match text.split_at_checked(1)? {
        ("s", numbers) => (Reg::sgpr(0), numbers),
        ("v", numbers) => (Reg::vgpr(0), numbers),
        _ => return None,
    };
    let range = numbers.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.split_once(':'));
    let (first, last) = range.unwrap_or((numbers, numbers));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    Some(Operand::fixed(bank.plus(first.into()), last.checked_sub(first)?.checked_add(1)?))
}
