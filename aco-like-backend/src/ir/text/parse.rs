//! Reads what the printer writes. It checks the syntax, and that every block, temporary and slot
//! that is named exists. The rest is for the validator.

use std::collections::BTreeMap;

use amdgpu::Target;
use amdgpu::isa::Fields;
use nir::Line;

use super::operands::{self, Sort};
use super::words::{Parsed, Word, expected, name_and_argument, words};
use super::{Form, Header, Stage};
use crate::ir::{
    Block, BlockId, Class, Exit, Inst, LinearBlock, Lowered, Op, Operand, Phi, Program, Temp,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

pub fn parse(text: &str) -> Result<Stage, ParseError> {
    let at = |line| move |message| ParseError { line, message };
    let code = text.lines().map(|line| line.split(';').next().unwrap_or(line));
    let mut lines = (1..).zip(code).filter(|(_, code)| words(code).next().is_some());
    let (line, first) = lines.next().unwrap_or((1, ""));
    let mut parser = Parser::new(line, first).map_err(at(line))?;
    for (line, code) in lines {
        parser.line = line;
        parser.statement(&Vec::from_iter(words(code))).map_err(at(line))?;
    }
    parser.check_references()?;
    Ok(parser.finish())
}

struct Parser {
    target: Target,
    header: Header,
    line: usize,
    blocks: Vec<Block>,
    /// The last of `blocks` is yet to get its exit.
    is_in_block: bool,
    /// The class of each temporary, which its first definition gives.
    defined: BTreeMap<Temp, (Sort, u8)>,
    /// What may be defined further down, with the line that names it.
    read_temps: Vec<(usize, Temp)>,
    named_blocks: Vec<(usize, BlockId)>,
}

impl Parser {
    fn new(line: usize, text: &str) -> Parsed<Self> {
        let ["program", chip, facts @ ..] = &Vec::from_iter(words(text))[..] else {
            return Err(expected("`program` and a chip", text));
        };
        let header = Header::read(&facts.join(" "))?;
        let target = Target::by_name(chip).ok_or_else(|| expected("a chip", chip))?;
        let target = (target.with_wave_size(header.wave_size))
            .ok_or_else(|| format!("{chip} has no waves of {} lanes", header.wave_size))?;
        Ok(Self {
            target,
            header,
            line,
            blocks: Vec::new(),
            is_in_block: false,
            defined: BTreeMap::new(),
            read_temps: Vec::new(),
            named_blocks: Vec::new(),
        })
    }

    fn statement(&mut self, words: &[&str]) -> Parsed<()> {
        if !std::mem::replace(&mut self.is_in_block, true) {
            return self.label(words);
        }
        let exit = match *words {
            ["end"] => Exit::End,
            ["jump", target] => Exit::Jump(self.block_id(target)?),
            ["branch", when, taken, "else", otherwise] => Exit::Branch {
                when: Word::read(when)?,
                taken: self.block_id(taken)?,
                otherwise: self.block_id(otherwise)?,
            },
            [def, "=", "phi", ref srcs @ ..] => return self.phi(def, srcs),
            [label, ..] if label.ends_with(':') => return Err(NO_EXIT.into()),
            _ => return self.instruction(words),
        };
        self.block().exit = exit;
        self.is_in_block = false;
        Ok(())
    }

    fn block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("a label has come first")
    }

    fn label(&mut self, words: &[&str]) -> Parsed<()> {
        let label = format!("block{}:", self.blocks.len());
        if words[0] != label {
            return Err(expected(&format!("`{label}`"), words[0]));
        }
        let mut block = Block::default();
        for word in &words[1..] {
            match name_and_argument(word) {
                _ if self.header.form == Form::Lowered => return Err(NOT_LOWERED.into()),
                ("linear", preds) => block.linear_preds = Vec::read(preds)?.into(),
                ("logical", preds) => block.logical_preds = Vec::read(preds)?.into(),
                ("loop_depth", depth) => block.loop_depth = u32::read(depth)?,
                _ => return Err(expected("linear, logical or loop_depth", word)),
            }
        }
        let preds = block.linear_preds.iter().chain(&block.logical_preds);
        self.named_blocks.extend(preds.map(|&pred| (self.line, pred)));
        self.blocks.push(block);
        Ok(())
    }

    fn block_id(&mut self, word: &str) -> Parsed<BlockId> {
        let id = u32::read(word.strip_prefix("block").ok_or_else(|| expected("a block", word))?)?;
        self.named_blocks.push((self.line, id));
        Ok(id)
    }

    fn phi(&mut self, def: &str, srcs: &[&str]) -> Parsed<()> {
        if self.header.form == Form::Lowered {
            return Err(NOT_LOWERED.into());
        }
        let def = self.destination(def, self.header.form == Form::Allocated)?;
        if def.temp().is_none() || !self.block().insts.is_empty() {
            return Err("a phi defines a temporary, at the top of its block".into());
        }
        let srcs = srcs.iter().map(|src| self.source(src, false)).collect::<Parsed<_>>()?;
        self.block().phis.push(Phi { def, srcs });
        Ok(())
    }

    fn instruction(&mut self, words: &[&str]) -> Parsed<()> {
        let (defs, rest) = match words.iter().position(|&word| word == "=") {
            Some(equals) => (&words[..equals], &words[equals + 1..]),
            None => (&[][..], words),
        };
        let (name, rest) = rest.split_first().ok_or("no opcode follows `=`")?;
        let op = match name.strip_prefix("p_") {
            Some(pseudo) => Op::read(pseudo)?,
            None => Op::Machine(Word::read(name)?),
        };
        let (srcs, attributes) =
            rest.split_at(rest.iter().take_while(|it| operands::is_operand(it)).count());
        let is_allocated = self.header.form != Form::Ssa || op == Op::Arguments;
        let defs: Vec<_> =
            defs.iter().map(|def| self.destination(def, is_allocated)).collect::<Parsed<_>>()?;
        let srcs: Vec<_> =
            srcs.iter().map(|src| self.source(src, is_allocated)).collect::<Parsed<_>>()?;
        let mut inst = Inst::new(op, &defs, &srcs);
        for word in attributes {
            match name_and_argument(word) {
                ("memory", memory) => inst.memory = Word::read(memory)?,
                ("tied", slot) => match u8::read(slot)? {
                    slot if usize::from(slot) < srcs.len() && !defs.is_empty() => {
                        inst.tied = Some(slot)
                    }
                    _ => return Err(format!("`{word}` needs a destination and that source")),
                },
                ("late", slots) => {
                    for slot in Vec::<u32>::read(slots)? {
                        let bit = 1u8.checked_shl(slot).filter(|_| (slot as usize) < srcs.len());
                        inst.late_sources |=
                            bit.ok_or_else(|| format!("source {slot} cannot be late"))?;
                    }
                }
                ("exact", "") => inst.exact = true,
                ("line", line) => inst.line = Line(u32::read(line)?),
                _ => inst.fields = Fields::read(word)?,
            }
        }
        self.block().insts.push(inst);
        Ok(())
    }

    fn destination(&mut self, word: &str, is_allocated: bool) -> Parsed<Operand> {
        let (def, sort) = operands::read(word, is_allocated)?;
        if sort == Sort::Accumulator && u32::from(def.dwords()) != self.target.lane_mask_dwords() {
            return Err(format!("`{word}` is not as large as a lane mask"));
        }
        if let Some(temp) = def.temp() {
            self.defined.entry(temp).or_insert((sort, def.dwords()));
        }
        Ok(def)
    }

    fn source(&mut self, word: &str, is_allocated: bool) -> Parsed<Operand> {
        let (src, _) = operands::read(word, is_allocated)?;
        // Lowering drops the definitions that take no code.
        if self.header.form != Form::Lowered {
            self.read_temps.extend(src.temp().map(|temp| (self.line, temp)));
        }
        Ok(src)
    }

    fn check_references(&self) -> Result<(), ParseError> {
        let is_missing = |id: BlockId| id as usize >= self.blocks.len();
        let (line, message) = if self.blocks.is_empty() {
            (self.line, "the program has no block".into())
        } else if self.is_in_block {
            (self.line, NO_EXIT.into())
        } else if let Some(&(line, id)) = self.named_blocks.iter().find(|it| is_missing(it.1)) {
            (line, format!("there is no block{id}"))
        } else if let Some(&(line, temp)) =
            self.read_temps.iter().find(|it| !self.defined.contains_key(&it.1))
        {
            (line, format!("nothing defines %{}", temp.index()))
        } else {
            return Ok(());
        };
        Err(ParseError { line, message })
    }

    fn finish(self) -> Stage {
        let Self { target, mut blocks, defined, .. } = self;
        let Header { form, wave_vgprs, has_shared_vgprs, is_ordered, .. } = self.header;
        if form == Form::Lowered {
            let blocks =
                blocks.into_iter().map(|Block { insts, exit, .. }| LinearBlock { insts, exit });
            let (
                blocks,
                Header { has_dpp, has_long_address, loads_parameters, has_code_before, .. },
            ) = (blocks.collect(), self.header);
            return Stage::Lowered(Lowered {
                has_code_before,
                target,
                blocks,
                is_ordered,
                has_dpp,
                has_long_address,
                loads_parameters,
            });
        }
        for id in 0..blocks.len() {
            for pred in blocks[id].logical_preds.clone() {
                blocks[pred as usize].logical_succs.push(id as BlockId);
            }
        }
        let mut program = Program::new(target);
        (program.blocks, program.is_allocated) = (blocks, form == Form::Allocated);
        (program.wave_vgprs, program.has_shared_vgprs) = (wave_vgprs, has_shared_vgprs);
        program.is_ordered = is_ordered;
        for (temp, (sort, dwords)) in defined {
            // Temporaries keep their numbers, since those break ties in the passes.
            while program.temp_count() < temp.index() {
                program.temp(Class::S1);
            }
            match sort {
                Sort::Accumulator => program.accumulator(),
                _ => program.temp(sort.class(dwords)),
            };
        }
        Stage::Program(program)
    }
}

const NO_EXIT: &str = "the block does not end with `end`, `jump` or `branch`";
const NOT_LOWERED: &str = "a lowered program has neither phis nor facts about its blocks";
