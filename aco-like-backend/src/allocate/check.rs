//! Checks an allocation by running it on symbols. Shares nothing with the allocator or liveness.
//! The method is that of Rideau and Leroy ("Validating Register Allocation and Spilling", 2010),
//! run forwards as regalloc2's checker is.
//!
//! Each register holds a symbol: a dword of a temporary, a constant, or nothing known. An
//! instruction requires that each source's registers hold that source, and then writes its results'
//! symbols, wiping out older copies of them. The allocator's moves only carry symbols along. On an
//! edge, each phi's registers must hold its source for that edge, and then hold the phi. Where
//! paths meet, a register keeps its symbol only if all agree. SGPRs flow along the linear graph and
//! VGPRs along the logical one. Registers only ever lose knowledge, so this settles; a last round
//! reports.

use amdgpu::isa::Reg;

use crate::ir::{Bank, BlockId, Inst, Kind, Op, Operand, Program, Temp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Symbol {
    Unknown,
    Dword(Temp, u8),
    Constant(u32),
}

/// One bank's registers.
type State = Vec<Symbol>;

pub fn check(program: &Program) -> Result<(), String> {
    Bank::BOTH.into_iter().try_for_each(|bank| Checker { program, bank }.run())
}

struct Checker<'a> {
    program: &'a Program,
    bank: Bank,
}

impl Checker<'_> {
    fn run(&self) -> Result<(), String> {
        let mut entries: Vec<Option<State>> = vec![None; self.program.blocks.len()];
        entries[0] = Some(vec![Symbol::Unknown; Reg::COUNT / 2]);
        let mut pending = std::collections::BTreeSet::from([0]);
        while let Some(id) = pending.pop_first() {
            let entry = entries[id as usize].clone().expect("a pending block has been reached");
            self.block(id, entry, &mut |_| {}, &mut |succ, state| {
                if meet(&mut entries[succ as usize], state) {
                    pending.insert(succ);
                }
            });
        }
        let mut faults = Vec::new();
        for (id, entry) in (0..).zip(entries) {
            let mut report = |fault: String| faults.push(format!("block {id}: {fault}"));
            entry.into_iter().for_each(|entry| self.block(id, entry, &mut report, &mut |_, _| {}));
        }
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    }

    fn block(
        &self,
        id: BlockId,
        mut state: State,
        report: &mut dyn FnMut(String),
        leave: &mut dyn FnMut(BlockId, State),
    ) {
        let block = self.program.block(id);
        block.insts.iter().for_each(|inst| self.instruction(inst, &mut state, report));
        for succ in block.succs(self.bank) {
            let mut entry = state.clone();
            for (def, src) in self.program.block(succ).phi_sources(self.bank, id) {
                if src.kind() != Kind::Undefined && !holds(&state, def, src) {
                    report(format!("the phi {def} of block {succ} does not get {src}"));
                }
                self.define(def, &mut entry, report);
            }
            leave(succ, entry);
        }
    }

    fn instruction(&self, inst: &Inst, state: &mut State, report: &mut dyn FnMut(String)) {
        let ours = |operand: &&Operand| operand.temp().is_some() && operand.bank() == self.bank;
        if inst.op == Op::Move {
            let before = state.clone();
            for (def, src) in inst.defs.iter().zip(&inst.srcs).filter(|(def, _)| ours(def)) {
                for dword in 0..def.dwords() {
                    state[slot(*def, dword)] = match src.is_constant() {
                        true => symbol(*src, dword),
                        false => before[slot(*src, dword)],
                    };
                }
            }
            return;
        }
        for &src in inst.srcs.iter().filter(ours).filter(|&&src| !holds(state, src, src)) {
            report(format!("`{inst:#}` does not find {src} in its registers"));
        }
        for (index, &def) in inst.defs.iter().enumerate().filter(|(_, def)| ours(def)) {
            let mut others = inst.defs[..index].to_vec();
            others.extend(
                inst.srcs.iter().filter(|src| src.temp().is_some_and(|it| inst.reads_late(it))),
            );
            if others.iter().filter(ours).any(|&other| overlap(def, other)) {
                report(format!("in `{inst:#}`, {def} shares a register that it must not"));
            }
            if index == 0
                && inst.tied.is_some_and(|tied| inst.srcs[usize::from(tied)].reg() != def.reg())
            {
                report(format!("`{inst:#}` is not tied"));
            }
            self.define(def, state, report);
        }
    }

    fn define(&self, def: Operand, state: &mut State, report: &mut dyn FnMut(String)) {
        let target = &self.program.target;
        let (first, end) = (slot(def, 0) as u32, slot(def, def.dwords()) as u32);
        let exists = match self.bank {
            Bank::Vector => def.reg().is_vgpr() && end <= target.addressable_vgprs,
            Bank::Scalar => {
                let alignment = u32::from(def.dwords()).next_power_of_two().min(4);
                let in_file =
                    end <= target.addressable_sgprs || (def.reg() == Reg::VCC && def.dwords() <= 2);
                !def.reg().is_vgpr() && in_file && first % alignment == 0
            }
        };
        if !exists {
            return report(format!("{def} is misaligned, or not in its register file"));
        }
        for held in state.iter_mut() {
            if matches!(*held, Symbol::Dword(temp, _) if Some(temp) == def.temp()) {
                *held = Symbol::Unknown;
            }
        }
        (0..def.dwords()).for_each(|dword| state[slot(def, dword)] = symbol(def, dword));
    }
}

fn slot(operand: Operand, dword: u8) -> usize {
    operand.reg().index() % 256 + usize::from(dword)
}

fn symbol(operand: Operand, dword: u8) -> Symbol {
    match operand.temp() {
        Some(temp) => Symbol::Dword(temp, operand.offset() + dword),
        None => operand.part(dword, 1).constant_bits().map_or(Symbol::Unknown, Symbol::Constant),
    }
}

/// Whether the registers of `place` hold `value`.
fn holds(state: &State, place: Operand, value: Operand) -> bool {
    (0..place.dwords()).all(|dword| state[slot(place, dword)] == symbol(value, dword))
}

fn overlap(a: Operand, b: Operand) -> bool {
    a.registers().any(|register| b.registers().contains(&register))
}

/// Whether the entry changed.
fn meet(entry: &mut Option<State>, arriving: State) -> bool {
    let Some(known) = entry else {
        *entry = Some(arriving);
        return true;
    };
    let mut changed = false;
    for (held, other) in known.iter_mut().zip(arriving) {
        if *held != other && *held != Symbol::Unknown {
            (*held, changed) = (Symbol::Unknown, true);
        }
    }
    changed
}
