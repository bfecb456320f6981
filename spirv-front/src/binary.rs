//! Words and instructions, read in place.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use spirv::{MAGIC_NUMBER, Op};

use crate::error::{Result, invalid, limit, require, unsupported};
use crate::limits;

pub type Id = u32;

pub const HEADER_WORDS: usize = 5;
const NEWEST_MINOR_VERSION: u8 = 6;

/// `Op::from_u32` compares with each range of numbers in turn.
static CORE_OPCODES: LazyLock<[Option<Op>; 512]> =
    LazyLock::new(|| std::array::from_fn(|number| Op::from_u32(number as u32)));

/// The words of a file, borrowed if they are aligned.
pub fn words_of(bytes: &[u8]) -> Result<Cow<'_, [u32]>> {
    require!(!bytes.is_empty(), "the input is empty");
    let magic = [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()];
    if !magic.iter().any(|magic| magic.starts_with(&bytes[..bytes.len().min(4)])) {
        return Err(invalid!("{}", foreign_format(bytes)));
    }
    limit!(bytes.len(), limits::MODULE_BYTES, "bytes");
    let (whole, padding) = bytes.as_chunks();
    require!(
        padding.iter().all(|&byte| byte == 0),
        "the module is cut short: {} bytes are not whole words",
        bytes.len()
    );
    Ok(match bytemuck::try_cast_slice(whole.as_flattened()) {
        Ok(words) => Cow::Borrowed(words),
        Err(_) => whole.iter().map(|&word| u32::from_ne_bytes(word)).collect(),
    })
}

/// Says what a file without the magic number seems to be.
fn foreign_format(bytes: &[u8]) -> &'static str {
    let start = &bytes[..bytes.len().min(4096)];
    let text = String::from_utf8_lossy(start);
    if start.contains(&0) {
        "the input does not start with the magic number"
    } else if text.contains("OpCapability") || text.contains("; SPIR-V") {
        "the input is assembly text; assemble it first, with spirv-as"
    } else if text.contains("#version") || text.contains("void main") {
        "the input is GLSL text; compile it first, with glslangValidator -V"
    } else {
        "the input is text, and does not start with the magic number"
    }
}

/// Checks the header, and gives the words in the host's byte order and the id bound.
pub fn read_header(mut words: Cow<'_, [u32]>) -> Result<(Cow<'_, [u32]>, usize)> {
    require!(!words.is_empty(), "the module is cut short in its header");
    if words[0] == MAGIC_NUMBER.swap_bytes() {
        words = words.iter().map(|word| word.swap_bytes()).collect();
    }
    require!(words[0] == MAGIC_NUMBER, "{}", foreign_format(bytemuck::cast_slice(&words)));
    let Some(&[_, version, _, bound, _]) = words.first_chunk::<HEADER_WORDS>() else {
        return Err(invalid!("the module is cut short in its header"));
    };
    let [_, major, minor, _] = version.to_be_bytes();
    if major != 1 || minor > NEWEST_MINOR_VERSION {
        return Err(unsupported!("SPIR-V version {major}.{minor}"));
    }
    limit!(bound, limits::ID_BOUND, "ids");
    limit!(words.len() * 4, limits::MODULE_BYTES, "bytes");
    Ok((words, bound as usize))
}

#[cold]
fn wrong_length(length: usize, offset: u32) -> crate::Error {
    match length {
        0 => invalid!("the instruction at word {offset} has no length"),
        _ => invalid!("the module is cut short in the instruction at word {offset}"),
    }
}

#[cold]
fn extension_opcode(opcode: u32, offset: u32) -> Result<Op> {
    Op::from_u32(opcode).ok_or_else(|| unsupported!("the unknown opcode {opcode} at word {offset}"))
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// In words from the start of the module.
    pub offset: u32,
    /// Every word but the first, so with the result's type and id.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    #[inline(always)]
    pub fn read(words: &'a [u32], offset: u32) -> Result<Self> {
        let first = words[offset as usize];
        let (length, opcode) = (first as usize >> 16, first & 0xffff);
        let Some(operands) = words.get(offset as usize + 1..offset as usize + length) else {
            return Err(wrong_length(length, offset));
        };
        let op = match CORE_OPCODES.get(opcode as usize) {
            Some(&Some(op)) => op,
            _ => extension_opcode(opcode, offset)?,
        };
        Ok(Self { op, offset, operands })
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(self) -> u32 {
        self.offset + 1 + self.operands.len() as u32
    }

    #[inline]
    pub fn word(self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(missing_operand)
    }

    /// The first `N` operands.
    #[inline]
    pub fn words<const N: usize>(self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(missing_operand)
    }

    /// The operands from `index` on, if any.
    #[inline]
    pub fn rest(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The string that starts at `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, &'a [u32])> {
        let bytes = Vec::from_iter(string_bytes(self.rest(index)));
        require!(bytes.len() < self.rest(index).len() * 4, "a string has no end");
        Ok((String::from_utf8_lossy(&bytes).into_owned(), self.rest(index + bytes.len() / 4 + 1)))
    }
}

/// A literal string, without the zero that ends it.
pub fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

#[cold]
pub fn missing_operand() -> crate::Error {
    invalid!("an operand is missing")
}

/// A literal of one or two words, the low one first.
pub fn wide_literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |value, &word| value << 32 | u64::from(word))
}

/// Reads an operand as a member of one of the grammar's enumerations.
macro_rules! enumerant {
    ($kind:ident, $word:expr) => {{
        let word = $word;
        spirv::$kind::from_u32(word)
            .ok_or_else(|| $crate::error::unsupported!("the unknown {} {word}", stringify!($kind)))
    }};
}
pub(crate) use enumerant;

/// As the assembler writes it, but with numbers for enumerants, and only the first operands.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use OperandKind::*;
        const SHOWN: usize = 8;
        let grammar = INSTRUCTION_TABLE.lookup_opcode(self.op as u32);
        let grammar = grammar.map_or(&[][..], |instruction| instruction.operands);
        let repeated =
            grammar.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let kinds = grammar.iter().chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
        let kinds = kinds.chain(std::iter::repeat(LiteralInteger));
        let operands: Vec<_> = kinds.zip(self.operands).take(SHOWN).collect();

        write!(f, "`")?;
        if let Some((_, id)) = operands.iter().find(|(kind, _)| *kind == IdResult) {
            write!(f, "%{id} = ")?;
        }
        write!(f, "Op{:?}", self.op)?;
        let mut complete = operands.len() == self.operands.len();
        for (kind, word) in operands {
            match kind {
                IdResult => {}
                IdResultType | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => {
                    write!(f, " %{word}")?;
                }
                LiteralString => {
                    complete = false;
                    break;
                }
                _ => write!(f, " {word}")?,
            }
        }
        write!(f, "{}` at word {}", if complete { "" } else { " ..." }, self.offset)
    }
}
