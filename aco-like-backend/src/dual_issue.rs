//! Pairs independent vector instructions as VOPD, which a wave32 issues in one cycle from gfx11.
//!
//! Whether two fit depends on their registers, so this follows allocation. Each candidate looks a
//! short way down for the first partner that can come up to it, or that it can go down to.

use amdgpu::Target;
use amdgpu::isa::{self, Fields, Opcode};

use crate::ir::{Inst, Lowered, Operand, remove_all};

/// How many instructions down a partner may be. Further moves would undo the schedule.
const REACH: usize = 12;

/// The [footprints](Operand::footprint) of some instructions' operands.
#[derive(Clone, Copy, Default)]
struct Touched {
    read: u64,
    written: u64,
}

impl Touched {
    fn by(inst: &Inst) -> Self {
        let all = |operands: &[Operand]| operands.iter().fold(0, |all, it| all | it.footprint());
        Self { read: all(&inst.srcs), written: all(&inst.defs) }
    }

    /// Whether the two cannot change places.
    fn meets(self, other: Self) -> bool {
        self.written & (other.read | other.written) | self.read & other.written != 0
    }
}

pub fn run(program: &mut Lowered) {
    let (mut touched, mut absorbed) = (Vec::new(), Vec::new());
    for block in &mut program.blocks {
        let insts = &mut block.insts;
        touched.clear();
        touched.extend(insts.iter().map(Touched::by));
        for first in 0..insts.len() {
            if let Some((stays, goes, pair)) = find_partner(insts, &touched, first, &program.target)
            {
                (touched[stays], touched[goes]) = (Touched::by(&pair), Touched::default());
                (insts[stays], insts[goes].op) = (pair, Opcode::v_nop.into());
                absorbed.push(goes);
            }
        }
        absorbed.sort_unstable_by(|a, b| b.cmp(a));
        remove_all(insts, &mut absorbed);
    }
}

fn is_candidate(inst: &Inst) -> bool {
    inst.opcode().is_some_and(Opcode::can_be_dual_y) && inst.fields == Fields::None
}

/// Gives the place of the pair, that of the instruction which has moved there, and the pair.
fn find_partner(
    insts: &[Inst],
    touched: &[Touched],
    first: usize,
    target: &Target,
) -> Option<(usize, usize, Inst)> {
    let (own, inst) = (touched[first], Some(&insts[first]).filter(|it| is_candidate(it))?);
    let mut between = Touched::default();
    for (second, other) in (first + 1..).zip(&insts[first + 1..]).take(REACH) {
        let theirs = touched[second];
        // The second may overwrite a source of the first, since both read before either writes.
        if is_candidate(other)
            && (inst.defs[0].reg().0 ^ other.defs[0].reg().0) & 1 != 0
            && own.written & theirs.read == 0
            && !(between.meets(theirs) && between.meets(own))
            && let Some(pair) = paired(inst, other, target)
        {
            return Some(if between.meets(theirs) {
                (second, first, pair)
            } else {
                (first, second, pair)
            });
        }
        if other.opcode().is_none() || other.writes_exec() || other.has(isa::OpcodeFlags::CONTROL) {
            break;
        }
        (between.read, between.written) =
            (between.read | theirs.read, between.written | theirs.written);
    }
    None
}

/// As it stands, and with its sources exchanged if both are VGPRs, which puts them in other banks.
fn spellings(inst: &Inst) -> impl Iterator<Item = isa::Inst> + Clone {
    let opcode = inst.opcode().expect("a candidate is the chip's own");
    let srcs =
        [0, 1, 2].map(|slot| inst.srcs.get(slot).map_or(isa::Operand::None, |src| src.to_isa()));
    let spelled = |opcode, srcs: [_; 3]| {
        isa::Inst::new(opcode, &[inst.defs[0].to_isa()], &srcs, Fields::None)
    };
    let swapped = opcode.swapped().filter(|_| srcs[0].is_vgpr() && srcs[1].is_vgpr());
    let swapped =
        swapped.filter(|it| it.can_be_dual_y()).map(|it| spelled(it, [srcs[1], srcs[0], srcs[2]]));
    [spelled(opcode, srcs)].into_iter().chain(swapped)
}

fn paired(first: &Inst, second: &Inst, target: &Target) -> Option<Inst> {
    let seconds = spellings(second);
    let dual = spellings(first).find_map(|a| {
        let in_order = |x: &isa::Inst, y: &isa::Inst| {
            x.opcode.can_be_dual_x().then(|| isa::Inst::dual(x, y, target).ok())?
        };
        seconds.clone().find_map(|b| in_order(&a, &b).or_else(|| in_order(&b, &a)))
    })?;
    let mut pair = Inst::new(
        Opcode::v_dual,
        &dual.defs.map(Operand::from_isa),
        &dual.srcs.map(Operand::from_isa),
    );
    // Accumulators and VCC have no slots of their own.
    let implied = [first, second].into_iter().filter_map(|part| part.srcs.get(2));
    pair.srcs.extend(
        implied.copied().filter(|src| src.is_register() && !dual.srcs.contains(&src.to_isa())),
    );
    Some(Inst { fields: dual.fields, line: first.line, ..pair })
}
