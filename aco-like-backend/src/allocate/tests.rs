//! Random programs of tuples through the spiller, the allocator and the checker.

use amdgpu::Target;
use amdgpu::isa::{Opcode, Reg};
use rand::prelude::*;

use super::check;
use crate::ir::{self, *};
use crate::liveness::{Demand, Liveness};
use crate::{spill, tuples};

struct Generator {
    program: Program,
    random: SmallRng,
    visible: Vec<Operand>,
}

impl Generator {
    fn program(seed: u64) -> Program {
        let (program, random) = (Program::new(Target::GFX900), SmallRng::seed_from_u64(seed));
        let mut generator = Self { program, random, visible: Vec::new() };
        for class in [Class::S1, Class::V1] {
            let value = generator.program.emit(Op::Copy, class, &[Operand::ZERO]);
            generator.visible.push(value);
        }
        generator.region(3);
        generator.program
    }

    /// One dword of some visible temporary.
    fn dword(&mut self, bank: Bank) -> Operand {
        let of_bank = self.visible.iter().filter(|value| value.bank() == bank);
        let value = *of_bank.choose(&mut self.random).unwrap();
        value.part(self.random.random_range(0..value.dwords()), 1)
    }

    fn region(&mut self, depth: u32) {
        for _ in 0..self.random.random_range(3..14) {
            match self.random.random_range(0..12) {
                0 if depth > 0 => self.divergent_if(depth - 1),
                1 if depth > 0 => self.repeat(depth - 1),
                _ => self.instruction(),
            }
        }
    }

    fn instruction(&mut self) {
        let bank = *Bank::BOTH.choose(&mut self.random).unwrap();
        let class = Class::new(bank, *[1, 1, 2, 4, 8].choose(&mut self.random).unwrap());
        let whole =
            *self.visible.iter().filter(|v| v.bank() == bank).choose(&mut self.random).unwrap();
        let opcode = if bank == Bank::Scalar { Opcode::s_add_u32 } else { Opcode::v_add_u32 };
        let value = match self.random.random_range(0..4) {
            0 => {
                let parts: Vec<_> = (0..class.dwords).map(|_| self.dword(bank)).collect();
                self.program.emit(Op::Vector, class, &parts)
            }
            1 => {
                let (def, other) =
                    (self.program.temp(Class::new(bank, whole.dwords())), self.dword(bank));
                self.program.push(Inst::new(opcode, &[def], &[other, whole])).tied = Some(1);
                def
            }
            kind => {
                let (def, other) = (self.program.temp(class), self.dword(bank));
                self.program.push(Inst::new(opcode, &[def], &[whole, other])).late_sources =
                    if kind == 2 { self.random.random_range(1..4) } else { 0 };
                def
            }
        };
        self.visible.push(value);
    }

    fn block(&mut self, linear: &[BlockId], logical: &[BlockId]) -> BlockId {
        let (linear_preds, logical_preds) = (linear.into(), logical.into());
        self.program.blocks.push(Block { linear_preds, logical_preds, ..Block::default() });
        let id = self.program.current();
        logical.iter().for_each(|&pred| self.program.block_mut(pred).logical_succs.push(id));
        id
    }

    fn branch(&mut self, from: BlockId, taken: BlockId, otherwise: BlockId) {
        self.program.block_mut(from).exit =
            Exit::Branch { when: Condition::ExecEmpty, taken, otherwise };
    }

    /// Gives its last block, and three values for phis.
    fn arm(&mut self, depth: u32) -> (BlockId, [Operand; 3]) {
        let outer = self.visible.len();
        self.region(depth);
        let values = [(); 3].map(|()| self.dword(Bank::Vector));
        self.visible.truncate(outer);
        (self.program.current(), values)
    }

    fn divergent_if(&mut self, depth: u32) {
        let fork = self.program.current();
        self.block(&[fork], &[fork]);
        let (first, first_values) = self.arm(depth);
        let flip = self.block(&[fork, first], &[fork]);
        self.branch(fork, flip, fork + 1);
        self.program.block_mut(first).exit = Exit::Jump(flip);
        let (second, second_values) = self.arm(depth);
        let merge = self.block(&[second], &[first, second]);
        self.program.block_mut(second).exit = Exit::Jump(merge);
        for (a, b) in first_values.into_iter().zip(second_values) {
            let def = self.program.temp(Class::V1);
            self.program.block_mut(merge).phis.push(Phi { def, srcs: [a, b].into() });
            self.visible.push(def);
        }
    }

    fn repeat(&mut self, depth: u32) {
        let before = self.program.current();
        let header = self.block(&[before], &[before]);
        self.program.block_mut(before).exit = Exit::Jump(header);
        let banks = [Bank::Scalar, Bank::Scalar, Bank::Vector, Bank::Vector, Bank::Vector];
        for initial in banks.map(|bank| self.dword(bank)) {
            let def = self.program.temp(Class::new(initial.bank(), 1));
            self.program.block_mut(header).phis.push(Phi { def, srcs: [initial][..].into() });
            self.visible.push(def);
        }
        self.region(depth);
        let test = self.program.current();
        let latch = self.block(&[test], &[test]);
        for (index, next) in banks.map(|bank| self.dword(bank)).into_iter().enumerate() {
            self.program.block_mut(header).phis[index].srcs.push(next);
        }
        self.program.block_mut(latch).exit = Exit::Jump(header);
        self.program.block_mut(latch).logical_succs.push(header);
        self.program.block_mut(header).linear_preds.push(latch);
        self.program.block_mut(header).logical_preds.push(latch);
        let exit = self.block(&[test], &[test]);
        self.branch(test, exit, latch);
    }
}

/// Allocates within just what is demanded, so that temporaries must be moved.
fn allocated(seed: u64, spill_limit: i32) -> Program {
    let mut program = Generator::program(seed);
    tuples::split(&mut program);
    for bank in Bank::BOTH {
        let liveness = Liveness::compute(&mut program);
        spill::run(&mut program, &liveness, bank, spill_limit);
    }
    ir::validate(&program).unwrap_or_else(|faults| panic!("seed {seed}: {faults}"));
    let liveness = Liveness::compute(&mut program);
    let most = liveness.max_demand;
    assert!(!most.exceeds(Demand::new(4, 4) + Demand::new(spill_limit as u32, spill_limit as u32)));
    super::run(&mut program, &liveness, most, Demand::new(100, 256)).unwrap();
    program
}

fn insts(program: &mut Program) -> impl Iterator<Item = &mut Inst> {
    program.blocks.iter_mut().flat_map(|block| &mut block.insts)
}

#[test]
fn random_programs_keep_their_values() {
    let mut moves = 0;
    for seed in 0..400 {
        let mut program = allocated(seed, if seed % 2 == 0 { 90 } else { 26 });
        check(&program).unwrap_or_else(|faults| panic!("seed {seed}: {faults}\n{program}"));
        moves += insts(&mut program).filter(|inst| inst.op == Op::Move).count();
    }
    assert!(moves > 400, "the programs are too easy");
}

#[test]
fn the_checker_notices_a_wrong_source() {
    for seed in 0..40 {
        let mut program = allocated(seed, 90);
        let reads_vgpr = |inst: &&mut Inst| inst.is(Opcode::v_add_u32) && inst.srcs[0].is_vgpr();
        let Some(inst) = insts(&mut program).filter(reads_vgpr).last() else { continue };
        inst.srcs[0] = inst.srcs[0].with_reg(inst.srcs[0].reg().plus(1));
        assert!(check(&program).unwrap_err().contains("does not find"), "seed {seed}");
    }
}

#[test]
fn the_checker_notices_lost_moves_and_misaligned_tuples() {
    let mut program = (0..).map(|seed| allocated(seed, 90)).find(|p| p.blocks.len() > 8).unwrap();
    let mut misaligned = program.clone();
    program.blocks.iter_mut().for_each(|block| block.insts.retain(|inst| inst.op != Op::Move));
    assert!(check(&program).is_err());

    let mut defs = insts(&mut misaligned).flat_map(|inst| &mut inst.defs);
    let tuple = defs.find(|def| def.is_sgpr() && def.dwords() > 1).unwrap();
    *tuple = tuple.with_reg(Reg::sgpr(1));
    drop(defs);
    assert!(check(&misaligned).unwrap_err().contains("misaligned"));
}
