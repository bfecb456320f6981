//! The IR as text. `%7:v2` is temporary 7, of two VGPRs; `%7[1]` is its second dword; `!` marks a
//! last use. The alternate form, `{:#}`, adds the registers after allocation.

use std::fmt::{Display, Formatter, Result};

use amdgpu::isa::{Fields, Reg};

use super::{Bank, Bits, Block, Exit, Inst, Kind, Op, Operand, Program};

fn register(f: &mut Formatter, reg: Reg) -> Result {
    match reg {
        Reg::VCC => write!(f, "vcc"),
        Reg::M0 => write!(f, "m0"),
        Reg::EXEC => write!(f, "exec"),
        _ if reg.is_vgpr() => write!(f, "v{}", reg.0 - Reg::vgpr(0).0),
        _ => write!(f, "s{}", reg.0),
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.kind {
            Kind::None => write!(f, "off"),
            Kind::Undefined => write!(f, "undef"),
            Kind::Literal(Bits(bits)) => write!(f, "{bits:#x}"),
            Kind::Inline(_) => match self.constant_bits().unwrap_or(0) as i32 {
                integer @ -16..=64 => write!(f, "{integer}"),
                bits => write!(f, "{:?}", f32::from_bits(bits as u32)),
            },
            Kind::Fixed => register(f, self.reg),
            Kind::WaveVgpr(index) => write!(f, "wave{index}"),
            Kind::SharedVgpr(index) => write!(f, "shared{index}"),
            Kind::Temp(temp) => {
                write!(f, "%{}", temp.index())?;
                if self.offset > 0 {
                    write!(f, "[{}]", self.offset)?;
                }
                write!(f, ":{}{}", if self.bank == Bank::Scalar { 's' } else { 'v' }, self.dwords)?;
                if f.alternate() {
                    write!(f, "@")?;
                    register(f, self.reg)?;
                }
                f.write_str(if self.dies { "!" } else { "" })
            }
        }
    }
}

fn list(f: &mut Formatter, operands: &[Operand]) -> Result {
    operands.iter().enumerate().try_for_each(|(index, operand)| {
        f.write_str(if index == 0 { "" } else { ", " })?;
        operand.fmt(f)
    })
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> Result {
        list(f, &self.defs)?;
        f.write_str(if self.defs.is_empty() { "" } else { " = " })?;
        match self.op {
            Op::Machine(opcode) => write!(f, "{opcode}")?,
            pseudo => write!(f, "{pseudo:?}")?,
        }
        f.write_str(if self.srcs.is_empty() { "" } else { " " })?;
        list(f, &self.srcs)?;
        fields(f, self.fields)?;
        f.write_str(if self.exact { " exact" } else { "" })
    }
}

/// Those that are set, from their debug form: `Flat(Flat { offset: 4, glc: false })` gives
/// `offset:4`.
fn fields(f: &mut Formatter, fields: Fields) -> Result {
    if let Fields::Imm(imm) = fields {
        return write!(f, " {imm:#x}");
    }
    let text = format!("{fields:?}");
    let inner =
        text.split_once("{ ").map_or("", |(_, rest)| rest.trim_end_matches([' ', '}', ')']));
    inner.split(", ").try_for_each(|field| match field.split_once(": ") {
        Some((_, "0" | "false" | "None")) => Ok(()),
        Some((name, "true")) => write!(f, " {name}"),
        Some((name, value)) => write!(f, " {name}:{value}"),
        None if field.is_empty() => Ok(()),
        None => write!(f, ",{field}"),
    })
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for phi in &self.phis {
            f.write_str("    ")?;
            phi.def.fmt(f)?;
            f.write_str(" = phi ")?;
            list(f, &phi.srcs)?;
            writeln!(f)?;
        }
        for inst in &self.insts {
            f.write_str("    ")?;
            inst.fmt(f)?;
            writeln!(f)?;
        }
        match self.exit {
            Exit::End => writeln!(f, "    end"),
            Exit::Jump(target) => writeln!(f, "    jump block{target}"),
            Exit::Branch { when, taken, otherwise } => {
                writeln!(f, "    branch {when:?} block{taken}, else block{otherwise}")
            }
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.blocks.iter().enumerate().try_for_each(|(id, block)| {
            write!(f, "block{id}:")?;
            if id > 0 {
                write!(f, " linear {:?} logical {:?}", block.linear_preds, block.logical_preds)?;
            }
            writeln!(f)?;
            block.fmt(f)
        })
    }
}
