//! From machine code to blocks of steps.
//!
//! A block starts at an address in a mode, and runs to the next branch or barrier. Its successors
//! join a work list, so only code that can be reached is decoded, and never the data after it. An
//! instruction that cannot be run ends its block with a fault, which matters only if a wave gets
//! there.

use amdgpu::Target;
use amdgpu::isa::{
    self, DecodeError, Fields, Format, Inst, Opcode, OpcodeFlags, Operand, OperandType, Reg,
};
use rustc_hash::FxHashMap;

use super::mode::{HardwareField, Mode};
use super::program::{Block, Entry, Exit, Located, Program};
use super::registers::{Scalar, Slot};
use super::steps::Steps;
use super::{Counts, TARGET, export, memory, scalar, strict, vector};
use crate::memory::Memory;
use crate::{Fault, Result};

/// Zeroed memory decodes without end.
const MAX_INSTRUCTIONS: usize = 1 << 21;

pub fn translate(entry: Entry, memory: &Memory) -> Result<Program> {
    let mut translator = Translator {
        memory,
        strict: entry.strict,
        target: &Target::DISTINCT[usize::from(entry.target)],
        starts: Vec::new(),
        numbers: FxHashMap::default(),
        instructions: 0,
    };
    translator.block_at(entry.address, entry.mode);
    let mut blocks = Vec::new();
    while let Some(&(address, mode)) = translator.starts.get(blocks.len()) {
        blocks.push(translator.block(address, mode)?);
    }
    Ok(Program { blocks })
}

/// Names an instruction in a fault.
pub fn locate(fault: Fault, inst: &Inst, address: u64) -> Fault {
    fault.at(format_args!("`{}` ({address:#x})", inst.display(TARGET)))
}

struct Translator<'a> {
    memory: &'a Memory,
    strict: bool,
    target: &'a Target,
    starts: Vec<(u64, Mode)>,
    numbers: FxHashMap<(u64, Mode), usize>,
    instructions: usize,
}

impl Translator<'_> {
    /// The number of the block that starts here.
    fn block_at(&mut self, address: u64, mode: Mode) -> usize {
        *self.numbers.entry((address, mode)).or_insert_with(|| {
            self.starts.push((address, mode));
            self.starts.len() - 1
        })
    }

    fn block(&mut self, start: u64, mode: Mode) -> Result<Block> {
        let mut steps = Steps::new(mode, self.strict);
        let (mut words, mut instructions) = (Vec::new(), Vec::new());
        let mut counts = Counts::default();
        let mut address = start;
        let exit = loop {
            self.instructions += 1;
            if self.instructions > MAX_INSTRUCTIONS {
                let limit = format_args!("a shader of over {MAX_INSTRUCTIONS} instructions");
                return Err(Fault::unsupported(limit));
            }
            let inst = match self.fetch(address, &mut words) {
                Ok(inst) => inst,
                Err(fault) => {
                    break Exit::Fault(fault.at(format_args!("the code at {address:#x}")));
                }
            };
            instructions.push(Located { inst, address, first_step: steps.list.len() });
            counts.count(inst.opcode);
            let next = address.wrapping_add(4 * inst.dwords() as u64);
            match self.instruction(&mut steps, &inst, next) {
                Ok(None) => address = next,
                Ok(Some(exit)) => break exit,
                Err(fault) => break Exit::Fault(locate(fault, &inst, address)),
            }
            if let Some(&known) = self.numbers.get(&(address, steps.mode)) {
                break Exit::Goto(known);
            }
        };
        Ok(Block { address: start, words, steps: steps.list, instructions, counts, exit })
    }

    fn fetch(&self, address: u64, words: &mut Vec<u32>) -> Result<Inst> {
        let mut fetched = [self.memory.load(address)?, 0];
        let mut decoded = isa::decode(&fetched[..1], self.target);
        // A modifier or operand in a dword that is not there yet may look invalid too.
        if matches!(decoded, Err(DecodeError::Truncated | DecodeError::Invalid(..))) {
            fetched[1] = self.memory.load(address.wrapping_add(4))?;
            decoded = isa::decode(&fetched, self.target);
        }
        let (inst, dwords) = decoded.map_err(Fault::invalid)?;
        words.extend(&fetched[..dwords]);
        Ok(inst)
    }

    /// Adds an instruction's steps. If it ends the block, gives the exit.
    fn instruction(&mut self, steps: &mut Steps, inst: &Inst, next: u64) -> Result<Option<Exit>> {
        if steps.mode.has(Mode::FP16_OVERFLOW) {
            return Err(Fault::unsupported("MODE.FP16_OVFL"));
        }
        steps.start_instruction();
        let format = inst.opcode.format();
        if steps.strict {
            strict::check_before(steps, inst)?;
        }
        if steps.mode.has(Mode::VSKIP) && !format.is_scalar() {
            return Ok(None);
        }
        derive_zero_flags(steps, inst);
        let control =
            OpcodeFlags::BRANCH | OpcodeFlags::JUMP | OpcodeFlags::ENDS | OpcodeFlags::CONTROL;
        match inst.fields {
            Fields::Export(fields) => export::translate(steps, inst, fields),
            _ if format.is_valu() => vector::translate(steps, inst)?,
            _ if format != Format::Sopp && !format.is_salu() => memory::translate(steps, inst)?,
            _ if inst.opcode.has(control) => return self.control(steps, inst, next),
            _ => scalar::translate(steps, inst, next)?,
        }
        Ok(None)
    }

    fn control(&mut self, steps: &mut Steps, inst: &Inst, next: u64) -> Result<Option<Exit>> {
        use Opcode::*;
        let mode = steps.mode;
        let imm = if let Fields::Imm(imm) = inst.fields { imm } else { 0 };
        let target = next.wrapping_add_signed(4 * i64::from(imm as i16));
        let mut branch = |tested, dwords, taken_if_zero| {
            let (taken, not_taken) = (self.block_at(target, mode), self.block_at(next, mode));
            let (zero, nonzero) =
                if taken_if_zero { (taken, not_taken) } else { (not_taken, taken) };
            Exit::Branch { tested, dwords, zero, nonzero }
        };
        let link = Slot::of(inst.defs[0]);
        let field = HardwareField::new(imm);
        let sets_mode = field.register == Mode::HARDWARE_REGISTER;
        Ok(Some(match (inst.opcode, inst.srcs[0]) {
            (s_endpgm, _) => Exit::End,
            (s_barrier, _) => Exit::Barrier(self.block_at(next, mode)),
            (s_cbranch_scc0 | s_cbranch_scc1, _) => {
                branch(Slot::SCC, 1, inst.opcode == s_cbranch_scc0)
            }
            (s_cbranch_vccz | s_cbranch_vccnz, _) => {
                branch(Slot::VCC, 2, inst.opcode == s_cbranch_vccz)
            }
            (s_cbranch_execz | s_cbranch_execnz, _) => {
                branch(Slot::EXEC, 2, inst.opcode == s_cbranch_execz)
            }
            (s_branch, _) => Exit::Goto(self.block_at(target, mode)),
            (s_call_b64, _) => {
                steps.update(move |registers| registers.set_pair(link, next));
                Exit::Goto(self.block_at(target, mode))
            }
            (s_setpc_b64 | s_swappc_b64, address) => {
                // The return address may overwrite the target.
                let address = Scalar::halves(address, OperandType::I64);
                steps.update(move |registers| {
                    let target = scalar::read_pair(address, registers);
                    registers.set_pair(link, next);
                    registers.set_pair(Slot::JUMP_TARGET, target);
                });
                Exit::Jump(mode)
            }
            (s_setreg_imm32_b32, Operand::Literal(value)) if sets_mode => {
                steps.mode = Mode(field.set(mode.0, value));
                return Ok(None);
            }
            (s_setreg_b32, value) if sets_mode => {
                Exit::SetMode { field, value: Scalar::of(value), mode, next }
            }
            (s_setvskip, bits) => {
                let (bits, index) = (Scalar::of(bits), Scalar::of(inst.srcs[1]));
                steps.update(move |registers| {
                    registers[Slot::DISCARDED] =
                        bits.read(registers) >> (index.read(registers) & 31) & 1;
                });
                let [zero, nonzero] =
                    [false, true].map(|skip| self.block_at(next, mode.with(Mode::VSKIP, skip)));
                Exit::Branch { tested: Slot::DISCARDED, dwords: 1, zero, nonzero }
            }
            _ => return scalar::translate_control(steps, inst, imm).map(|()| None),
        }))
    }
}

/// VCCZ and EXECZ are worked out only for an instruction that names them.
fn derive_zero_flags(steps: &mut Steps, inst: &Inst) {
    if inst.srcs.iter().any(|src| matches!(src, Operand::Reg(Reg::VCCZ | Reg::EXECZ, _))) {
        steps.update(|registers| {
            registers[Slot::VCCZ] = (registers.pair(Slot::VCC) == 0).into();
            registers[Slot::EXECZ] = (registers.exec() == 0).into();
        });
    }
}
