//! Registers and constants as text.

use std::fmt::{self, Display};

use crate::Generation;
use crate::isa::operand::FIRST_FLOAT;
use crate::isa::{Operand, OperandType};

impl Operand {
    /// Its text as a source of this type, where the chip is not known: gfx9's.
    pub fn display(self, ty: OperandType) -> impl Display {
        self.display_on(ty, Generation::Gfx9)
    }

    pub(super) fn display_on(self, ty: OperandType, generation: Generation) -> impl Display {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        fmt::from_fn(move |f| match self {
            Self::None => f.write_str("off"),
            Self::Reg(reg, dwords) => reg.display_on(dwords.into(), generation).fmt(f),
            Self::Inline(field @ FIRST_FLOAT..) => {
                let inverse_tau =
                    if ty.bits() == 64 { "0.15915494309189532" } else { "0.15915494" };
                f.write_str(FLOATS.get(usize::from(field - FIRST_FLOAT)).unwrap_or(&inverse_tau))
            }
            Self::Inline(_) => {
                write!(f, "{}", self.constant_bits(OperandType::I32).unwrap_or_default() as i32)
            }
            Self::Literal(value) => {
                // Without `lit` the assembler would take an inline constant.
                let inlines = |bits| Self::inline(bits, ty).is_some();
                if inlines(value.into()) || self.constant_bits(ty).is_some_and(inlines) {
                    write!(f, "lit({value:#x})")
                } else {
                    write!(f, "{value:#x}")
                }
            }
        })
    }
}
