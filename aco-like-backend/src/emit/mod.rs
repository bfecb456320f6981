//! Encoding: blocks and bundles to words. Nothing is moved or removed here, so that the wait states
//! hold. A branch starts short; if one does not reach, it is made long and everything encoded
//! again. Aligning a loop takes another round too.
//!
//! Waits, cache scopes and special registers get the chip's own form only here.

mod branches;
mod bundles;
mod placement;

use amdgpu::isa::{self, Export, Fields, Format, Opcode, Reg, Scattered};
use nir::{Access, Line};

use self::branches::{Jump, RelativeAddress, Unlinked};
use crate::ir::{BlockId, Inst, Lowered, Op, Operand};
use crate::liveness::Demand;
use crate::lower::Spare;
use crate::{Error, Listed};

#[derive(Default)]
pub struct Code {
    pub words: Vec<u32>,
    /// How many of the words come before the padding.
    pub code_words: u32,
    pub instructions: u32,
    /// One past the highest register of each bank.
    pub named: Demand,
    pub listing: Vec<Listed>,
}

pub fn run(program: &Lowered, spare: Spare, keeps_listing: bool) -> Result<Code, Error> {
    let size: usize = program.blocks.iter().map(|block| block.insts.len() + 1).sum();
    let (mut long_jumps, mut padded_jumps, mut loop_padding) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let words = Vec::with_capacity(size * 2);
        let mut emitter = Emitter {
            program,
            spare,
            keeps_listing,
            long_jumps: &long_jumps,
            padded_jumps: &padded_jumps,
            loop_padding: &loop_padding,
            code: Code { words, ..Code::default() },
            line: Line::UNKNOWN,
            block_starts: Vec::with_capacity(program.blocks.len() + 1),
            jumps: Vec::new(),
            constant_addresses: Vec::new(),
        };
        emitter
            .all_blocks()
            .map_err(|error| Error::Internal { pass: "encoding", message: error.to_string() })?;
        if loop_padding.is_empty()
            && let padding @ [_, ..] = &emitter.padding_for_loops()[..]
        {
            loop_padding = padding.to_vec();
            continue;
        }
        let Unlinked { too_far, unsafe_offsets } = emitter.link();
        if too_far.is_empty() && unsafe_offsets.is_empty() {
            return Ok(emitter.code);
        }
        long_jumps.extend(too_far);
        long_jumps.sort_unstable();
        padded_jumps.extend(unsafe_offsets);
    }
}

type Encoded = Result<(), isa::EncodeError>;

/// An instruction whose offset is filled in later.
#[derive(Clone, Copy)]
struct Site {
    word: usize,
    /// Its index in the listing.
    number: usize,
}

struct Emitter<'a> {
    program: &'a Lowered,
    spare: Spare,
    keeps_listing: bool,
    /// Indices into `jumps`, sorted.
    long_jumps: &'a [usize],
    /// Those that an `s_nop` follows.
    padded_jumps: &'a [usize],
    /// The blocks that `s_nop`s go before, sorted, each with how many.
    loop_padding: &'a [(BlockId, usize)],
    code: Code,
    line: Line,
    /// The last is that of the early-exit block.
    block_starts: Vec<usize>,
    jumps: Vec<Jump>,
    constant_addresses: Vec<RelativeAddress>,
}

impl Emitter<'_> {
    fn all_blocks(&mut self) -> Encoded {
        for (id, block) in (0..).zip(&self.program.blocks) {
            self.pad_before(id)?;
            self.block_starts.push(self.code.words.len());
            block.insts.iter().try_for_each(|inst| self.instruction(inst))?;
            self.exit(block.exit, id + 1)?;
        }
        self.block_starts.push(self.code.words.len());
        if self.jumps.iter().any(|jump| jump.target == self.early_exit()) {
            self.line = Line::UNKNOWN;
            self.early_exit_block()?;
        }
        self.code.code_words = self.code.words.len() as u32;
        self.pad_end()
    }

    fn early_exit(&self) -> BlockId {
        self.program.blocks.len() as BlockId
    }

    fn instruction(&mut self, inst: &Inst) -> Encoded {
        self.line = inst.line;
        let Op::Machine(opcode) = inst.op else { return self.bundle(inst) };
        // Beyond the opcode's own slots are operands that only say what else it touches.
        let info = opcode.info();
        let srcs = if opcode.format() == Format::Exp { 4 } else { info.srcs.len() };
        let mut machine = isa::Inst {
            opcode,
            defs: self.slots(&inst.defs, info.defs.len()),
            srcs: self.slots(&inst.srcs, srcs),
            fields: inst.fields,
            scattered: Scattered::default(),
        };
        if info.format.is_vmem() {
            self.finish_access(inst, &mut machine);
        } else if let Fields::Export(export) = &mut machine.fields {
            self.finish_export(export);
        }
        self.put_counted(&machine)
    }

    /// The first `used` of the operands, as the encoder takes them. All are counted.
    #[inline(always)]
    fn slots<const N: usize>(&mut self, operands: &[Operand], used: usize) -> [isa::Operand; N] {
        let mut slots = [isa::Operand::None; N];
        for (slot, operand) in operands.iter().enumerate() {
            self.count_registers(operand.registers().end);
            if slot < used.min(N) {
                slots[slot] = operand.to_isa();
            }
        }
        slots
    }

    /// Adds the cache bits, and the rest of a non-sequential address.
    fn finish_access(&mut self, inst: &Inst, machine: &mut isa::Inst) {
        let streams = inst.memory.access.contains(Access::NON_TEMPORAL);
        machine.set_cache_bits(inst.memory.scope, streams, &self.program.target);
        if let (Fields::Image(_), Some(rest)) = (inst.fields, inst.srcs.get(Inst::DATA + 1..)) {
            // The first part is a tuple too, if it is the pointer to a node.
            let parts = inst.srcs[1..2].iter().filter(|_| !rest.is_empty()).chain(rest);
            let registers =
                parts.flat_map(|src| (0..src.dwords()).map(|n| src.reg().plus(n.into()))).skip(1);
            if !rest.is_empty() {
                machine.srcs[1] = inst.srcs[1].part(0, 1).to_isa();
            }
            machine.scattered =
                Scattered::new(registers).expect("an address is short, and in VGPRs");
        }
    }

    /// From gfx11 a register's format says whether it holds two channels, `done` gives the live
    /// pixels, and an empty export must go to a target that has a format.
    fn finish_export(&self, export: &mut Export) {
        if !self.program.target.has_attribute_ring {
            return;
        }
        if std::mem::take(&mut export.compressed) {
            export.enable = export.enable & 1 | export.enable >> 1 & 2;
        }
        export.valid_mask = false;
        if export.target == Export::NULL {
            let insts = self.program.blocks.iter().flat_map(|block| &block.insts);
            let last = insts.rev().find(|inst| inst.format() == Some(Format::Exp));
            export.target = match last.map(|inst| inst.fields) {
                Some(Fields::Export(Export { target: Export::MRTZ, .. })) => Export::MRTZ,
                _ => Export::MRT0,
            };
        }
    }

    fn push(&mut self, opcode: Opcode, defs: &[isa::Operand], srcs: &[isa::Operand]) -> Encoded {
        self.put(&isa::Inst::new(opcode, defs, srcs, Fields::None))
    }

    /// An instruction that has only an immediate.
    fn control(&mut self, opcode: Opcode, imm: u16) -> Encoded {
        self.put(&isa::Inst::new(opcode, &[], &[], Fields::Imm(imm)))
    }

    fn put(&mut self, inst: &isa::Inst) -> Encoded {
        inst.defs.iter().chain(&inst.srcs).for_each(|it| self.count_registers(it.registers().end));
        self.put_counted(inst)
    }

    /// For an instruction whose registers have been counted.
    #[inline(always)]
    fn put_counted(&mut self, inst: &isa::Inst) -> Encoded {
        if self.keeps_listing {
            self.code.listing.push(Listed {
                word: self.code.words.len() as u32,
                inst: *inst,
                line: self.line,
            });
        }
        self.code.instructions += 1;
        isa::encode(inst, &self.program.target, &mut self.code.words)
    }

    /// Notes an operand whose registers end at this index.
    #[inline]
    fn count_registers(&mut self, end: usize) {
        let (end, first_vgpr) = (end as u32, u32::from(Reg::vgpr(0).0));
        let is_numbered = end <= self.program.target.addressable_sgprs;
        let named = Demand::new(end * u32::from(is_numbered), end.saturating_sub(first_vgpr));
        self.code.named = self.code.named.max(named);
    }

    /// Where the next instruction will be.
    fn site(&self) -> Site {
        Site { word: self.code.words.len(), number: self.code.instructions as usize }
    }
}
