//! Sequentialises parallel copies (Boissinot et al., "Revisiting Out-of-SSA Translation for
//! Correctness, Code Quality, and Efficiency", 2009), with swaps in place of a free register.
//!
//! A move may go once nothing else needs what it overwrites. When none may, what is left are
//! cycles, and a swap shortens one. Nothing here touches SCC, which may be live.

use amdgpu::isa::{Opcode, Reg};
use smallvec::SmallVec;

use super::Lowering;
use crate::ir::{Kind, Operand};

#[derive(Clone, Copy)]
struct Move {
    to: Operand,
    from: Operand,
}

impl Lowering {
    pub(super) fn copy(&mut self, pairs: impl Iterator<Item = (Operand, Operand)>) {
        let mut moves: SmallVec<[Move; 8]> = SmallVec::new();
        for (to, from) in pairs.filter(|(_, from)| from.kind() != Kind::Undefined) {
            if from.is_constant() || to.reg() != from.reg() {
                moves.extend(
                    (0..to.dwords()).map(|n| Move { to: to.part(n, 1), from: from.part(n, 1) }),
                );
            }
        }
        let is_read = |moves: &[Move], reg: Reg| {
            moves.iter().any(|other| other.from.is_register() && other.from.reg() == reg)
        };
        while !moves.is_empty() {
            let Some(ready) = moves.iter().position(|next| !is_read(&moves, next.to.reg())) else {
                // Every destination is read, so no source is a constant or in the other bank.
                let Move { to, from } = moves.remove(0);
                self.swap(to, from);
                moves
                    .iter_mut()
                    .filter(|other| other.from.reg() == to.reg())
                    .for_each(|other| other.from = from);
                moves.retain(|other| other.to.reg() != other.from.reg());
                continue;
            };
            let low = moves.remove(ready);
            let high = moves.get(ready).filter(|high| !is_read(&moves, high.to.reg()));
            match high.and_then(|&high| as_pair(low, high)) {
                Some(pair) => {
                    moves.remove(ready);
                    self.push(Opcode::s_mov_b64, &[pair.to], &[pair.from]);
                }
                None => self.move_dword(low.to, low.from),
            }
        }
    }

    fn move_dword(&mut self, to: Operand, from: Operand) {
        self.push(if to.is_vgpr() { Opcode::v_mov_b32 } else { Opcode::s_mov_b32 }, &[to], &[from]);
    }

    fn swap(&mut self, a: Operand, b: Operand) {
        if a.is_vgpr() && Opcode::v_swap_b32.available(&self.target) {
            return self.push(Opcode::v_swap_b32, &[a, b], &[b, a]);
        }
        // Gfx8 has no `v_swap_b32`.
        if a.is_vgpr() {
            return [a, b, a]
                .into_iter()
                .for_each(|to| self.push(Opcode::v_xor_b32, &[to], &[a, b]));
        }
        let spare = self.spare.sgprs.part(0, 1);
        for (to, from) in [(spare, a), (a, b), (b, spare)] {
            self.move_dword(to, from);
        }
    }
}

/// Two moves as one of an SGPR pair.
fn as_pair(low: Move, high: Move) -> Option<Move> {
    let pair = |low: Operand, high: Operand| {
        let aligned = low.is_sgpr() && high.is_sgpr() && low.reg().0.is_multiple_of(2);
        (aligned && high.reg() == low.reg().plus(1)).then(|| Operand::fixed(low.reg(), 2))
    };
    let from = match (low.from.constant_bits(), high.from.constant_bits()) {
        (Some(low), Some(high)) => match (u64::from(high) << 32 | u64::from(low)) as i64 {
            value @ -16..=64 => Operand::integer(value as i8, 2),
            _ => return None,
        },
        _ => pair(low.from, high.from)?,
    };
    Some(Move { to: pair(low.to, high.to)?, from })
}

#[cfg(test)]
mod tests {
    use amdgpu::Target;
    use rand::prelude::*;

    use super::*;
    use crate::ir::Program;
    use crate::lower::{Legalizer, Spare, SpillLayout};

    #[test]
    fn random_copies_act_at_once() {
        let mut random = SmallRng::seed_from_u64(1);
        let registers: Vec<Reg> = (0..6).flat_map(|n| [Reg::sgpr(n), Reg::vgpr(n)]).collect();
        for _ in 0..2000 {
            let mut pairs = Vec::new();
            for &to in &registers {
                let readable = registers.iter().filter(|from| to.is_vgpr() || !from.is_vgpr());
                let from = Operand::fixed(*readable.choose(&mut random).unwrap(), 1);
                let from = if random.random_ratio(1, 8) { Operand::ZERO } else { from };
                pairs.push((Operand::fixed(to, 1), from));
            }
            let spare = Spare {
                sgprs: Operand::fixed(Reg::sgpr(8), 2),
                scratch_descriptor: None,
                first_wave_vgpr: Reg::vgpr(8),
                first_shared_vgpr: Reg::vgpr(8),
            };
            let program = Program::new(Target::GFX900);
            let legalizer = Legalizer { group_is_one_wave: true, orders_memory: true };
            let mut lowering = Lowering::new(&program, spare, SpillLayout::default(), legalizer);
            lowering.copy(pairs.iter().copied());

            let read = |file: &[u32], from: Operand| {
                from.constant_bits().unwrap_or(file[from.reg().index()])
            };
            let start: Vec<u32> = (1000..).take(Reg::COUNT).collect();
            let mut file = start.clone();
            for inst in &lowering.code {
                assert!(!inst.writes_scc());
                let before = file.clone();
                for (to, from) in inst.defs.iter().zip(&inst.srcs) {
                    (0..to.dwords()).for_each(|n| {
                        file[to.part(n, 1).reg().index()] = read(&before, from.part(n, 1))
                    });
                }
            }
            for (to, from) in pairs {
                assert_eq!(file[to.reg().index()], read(&start, from), "{to} = {from}");
            }
        }
    }
}
