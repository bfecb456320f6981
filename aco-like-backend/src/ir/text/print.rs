//! Writes the text form. An operand or an instruction by itself shows its registers under `{:#}`.

use std::fmt::{self, Display, Formatter, Result};

use amdgpu::Target;
use amdgpu::isa::Fields;
use nir::Line;

use super::words::{Word, with_argument};
use super::{Form, Header, operands};
use crate::ir::{Block, Exit, Inst, Lowered, MemoryUse, Op, Operand, Phi, Program};

#[derive(Clone, Copy, Default)]
struct Printer<'a> {
    program: Option<&'a Program>,
    is_allocated: bool,
}

impl<'a> Printer<'a> {
    fn of(program: &'a Program) -> Self {
        Self { program: Some(program), is_allocated: program.is_allocated }
    }

    fn operands(self, f: &mut Formatter, list: &[Operand]) -> Result {
        list.iter().enumerate().try_for_each(|(index, &operand)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            operands::write(f, operand, self.program, self.is_allocated)
        })
    }

    fn operation(
        self,
        f: &mut Formatter,
        defs: &[Operand],
        name: &str,
        srcs: &[Operand],
    ) -> Result {
        self.operands(f, defs)?;
        let (equals, gap) =
            (if defs.is_empty() { "" } else { " = " }, if srcs.is_empty() { "" } else { " " });
        write!(f, "{equals}{name}{gap}")?;
        self.operands(f, srcs)
    }

    fn instruction(mut self, f: &mut Formatter, inst: &Inst) -> Result {
        let Inst { op, ref defs, ref srcs, fields, memory, tied, late_sources, exact, line } =
            *inst;
        let late = (0..u8::BITS).filter(|slot| late_sources >> slot & 1 != 0);
        let name = match op {
            Op::Machine(opcode) => opcode.write(),
            pseudo => format!("p_{}", pseudo.write()),
        };
        self.is_allocated |= op == Op::Arguments;
        self.operation(f, defs, &name, srcs)?;
        let attributes = [
            (fields != Fields::None).then(|| fields.write()),
            (memory != MemoryUse::default()).then(|| with_argument("memory", memory)),
            tied.map(|slot| with_argument("tied", slot)),
            (late_sources != 0).then(|| with_argument("late", Vec::from_iter(late))),
            exact.then(|| "exact".into()),
            (line != Line::UNKNOWN).then(|| with_argument("line", line.0)),
        ];
        attributes.into_iter().flatten().try_for_each(|attribute| write!(f, " {attribute}"))
    }

    fn block(self, f: &mut Formatter, phis: &[Phi], insts: &[Inst], exit: Exit) -> Result {
        for phi in phis {
            f.write_str("    ")?;
            self.operation(f, &[phi.def], "phi ", &[])?;
            // The moves on the edges have put the sources in the phi's registers.
            Self { is_allocated: false, ..self }.operands(f, &phi.srcs)?;
            writeln!(f)?;
        }
        for inst in insts {
            writeln!(f, "    {}", fmt::from_fn(|f| self.instruction(f, inst)))?;
        }
        match exit {
            Exit::End => writeln!(f, "    end"),
            Exit::Jump(target) => writeln!(f, "    jump block{target}"),
            Exit::Branch { when, taken, otherwise } => {
                writeln!(f, "    branch {} block{taken}, else block{otherwise}", when.write())
            }
        }
    }
}

fn header(f: &mut Formatter, target: &Target, facts: Header) -> Result {
    let facts = Header { wave_size: target.wave_size, ..facts }.write();
    writeln!(f, "{}", format!("program {} {facts}", target.name).trim_end())
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        operands::write(f, *self, None, f.alternate())
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> Result {
        Printer { is_allocated: f.alternate(), ..Printer::default() }.instruction(f, self)
    }
}

impl Program {
    /// The code of one of its blocks, without the label.
    pub fn display_block(&self, block: &Block) -> impl Display {
        fmt::from_fn(|f| Printer::of(self).block(f, &block.phis, &block.insts, block.exit))
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self { wave_vgprs, has_shared_vgprs, is_ordered, .. } = *self;
        let form = if self.is_allocated { Form::Allocated } else { Form::Ssa };
        header(
            f,
            &self.target,
            Header { form, wave_vgprs, has_shared_vgprs, is_ordered, ..Header::BLANK },
        )?;
        for (id, block) in self.blocks.iter().enumerate() {
            write!(f, "block{id}:")?;
            for (graph, preds) in
                [("linear", &block.linear_preds), ("logical", &block.logical_preds)]
            {
                if !preds.is_empty() {
                    write!(f, " {}", with_argument(graph, preds.to_vec()))?;
                }
            }
            if block.loop_depth > 0 {
                write!(f, " {}", with_argument("loop_depth", block.loop_depth))?;
            }
            write!(f, "\n{}", self.display_block(block))?;
        }
        Ok(())
    }
}

impl Display for Lowered {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self {
            ref target,
            ref blocks,
            is_ordered,
            has_dpp,
            has_long_address,
            loads_parameters,
            has_code_before,
        } = *self;
        header(
            f,
            target,
            Header {
                form: Form::Lowered,
                is_ordered,
                has_dpp,
                has_long_address,
                loads_parameters,
                has_code_before,
                ..Header::BLANK
            },
        )?;
        let printer = Printer { program: None, is_allocated: true };
        blocks.iter().enumerate().try_for_each(|(id, block)| {
            writeln!(f, "block{id}:")?;
            printer.block(f, &[], &block.insts, block.exit)
        })
    }
}
