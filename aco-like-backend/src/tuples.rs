//! Splits tuples that are only read in parts, so that each part's registers are free when it dies.

use std::num::NonZero;

use crate::ir::{Class, Inst, Op, Operand, Program};

pub fn split(program: &mut Program) {
    let joined = joined_dwords(program);
    let mut pieces = Pieces {
        first: vec![None; program.temp_count()],
        of_dword: Vec::with_capacity(program.temp_count()),
    };
    let mut splits = Vec::new();
    for block in 0..program.blocks.len() {
        let mut insts = std::mem::take(&mut program.blocks[block].insts);
        for (at, inst) in insts.iter_mut().enumerate() {
            inst.srcs.iter_mut().for_each(|src| pieces.redirect(src));
            for &def in inst.defs.iter().filter(|def| def.dwords() > 1) {
                let Some(temp) = def.temp() else { continue };
                let class = program.class(temp);
                let Some(ends) = part_ends(class, joined[temp.index()]) else { continue };
                pieces.first[temp.index()] = Some(pieces.of_dword.len() as u32);
                let mut split = Inst { line: inst.line, ..Inst::new(Op::Split, &[], &[def]) };
                split.defs.reserve_exact(ends.count_ones() as usize);
                for (start, dwords) in parts(ends) {
                    let piece = program.temp(Class::new(class.bank, dwords));
                    pieces.of_dword.extend((0..dwords).map(|_| (piece, start)));
                    split.defs.push(piece);
                }
                splits.push((at + 1, split));
            }
        }
        crate::ir::insert_all(&mut insts, &mut splits);
        program.blocks[block].insts = insts;
    }
    // Only a phi can stand before the definition of what it reads.
    if !pieces.of_dword.is_empty() {
        let phis = program.blocks.iter_mut().flat_map(|block| &mut block.phis);
        phis.flat_map(|phi| &mut phi.srcs).for_each(|src| pieces.redirect(src));
    }
}

struct Pieces {
    /// By temporary: where its dwords start in `of_dword`, if it is split.
    first: Vec<Option<u32>>,
    /// The piece that holds a dword, and where in the tuple that starts.
    of_dword: Vec<(Operand, u8)>,
}

impl Pieces {
    #[inline]
    fn redirect(&self, src: &mut Operand) {
        if let Some(temp) = src.temp()
            && let Some(first) = self.first[temp.index()]
        {
            let (piece, start) = self.of_dword[first as usize + usize::from(src.offset())];
            *src = piece.part(src.offset() - start, src.dwords());
        }
    }
}

/// For each temporary, bit `n` says that something reads dwords `n - 1` and `n` together.
fn joined_dwords(program: &Program) -> Vec<u64> {
    let mut joined = vec![0u64; program.temp_count()];
    program.sources().for_each(|src| {
        if let Some(temp) = src.temp() {
            joined[temp.index()] |= ((1 << (src.dwords() - 1)) - 1) << (src.offset() + 1);
        }
    });
    joined
}

/// A bit for the last dword of each part, if there are several and each can stay where it is.
fn part_ends(class: Class, joined: u64) -> Option<u64> {
    let ends = !(joined >> 1) & u64::MAX >> (u64::BITS - u32::from(class.dwords));
    let is_aligned = |(start, dwords): (u8, u8)| {
        u32::from(start).is_multiple_of(Class::new(class.bank, dwords).alignment())
    };
    (!class.is_lane_mask && !ends.is_power_of_two() && parts(ends).all(is_aligned)).then_some(ends)
}

/// The start and size of each.
fn parts(mut ends: u64) -> impl Iterator<Item = (u8, u8)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = std::mem::replace(&mut end, NonZero::new(ends)?.trailing_zeros() as u8 + 1);
        ends &= ends - 1;
        Some((start, end - start))
    })
}
