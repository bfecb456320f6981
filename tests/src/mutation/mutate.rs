//! Changes a module at random. Few changes are blind. Most know the grammar and the types, so that
//! the result often passes the front end and reaches the passes behind it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rand::Rng;
use rand::seq::IndexedRandom;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use spirv::Op;

use super::trial::CHOICE_BYTE;

const HEADER_BYTES: usize = 20;

#[rustfmt::skip]
const EDGES: [u32; 24] = [
    0, 1, 2, 3, 4, 8, 16, 31, 32, 64, 255, 256, 1024, 4096, 0xffff, 0x1_0000, 0x100_0000,
    0x3f80_0000, 0x4000_0000, 0x7f80_0000, 0x7fff_ffff, 0x8000_0000, 0xffff_fffc, 0xffff_ffff,
];

static GRAMMAR: LazyLock<BTreeMap<u32, &grammar::Instruction>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|inst| (inst.opcode as u32, inst)).collect());

/// Makes one to four changes, and picks the target and the options anew.
pub fn mutate(module: &[u8], rng: &mut impl Rng) -> Vec<u8> {
    let changes = 1 + rng.random::<u32>().trailing_zeros().min(3);
    let mut bytes = module.to_vec();
    match parse(module).filter(|_| rng.random_ratio(9, 10)) {
        Some(mut instructions) => {
            (0..changes).for_each(|_| change_instruction(&mut instructions, rng));
            bytes.truncate(HEADER_BYTES);
            bytes.extend(instructions.iter().flat_map(Inst::words).flat_map(u32::to_le_bytes));
        }
        None => (0..changes).for_each(|_| change_bytes(&mut bytes, rng)),
    }
    if let Some(choice) = bytes.get_mut(CHOICE_BYTE) {
        *choice = rng.random();
    }
    bytes
}

fn change_bytes(bytes: &mut Vec<u8>, rng: &mut impl Rng) {
    if bytes.is_empty() {
        return bytes.push(rng.random());
    }
    let at = rng.random_range(0..bytes.len());
    match rng.random_range(0..8) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..bytes.len().min(at + 4))),
        2 => drop(bytes.splice(at..at, rng.random::<[u8; 4]>())),
        3 | 4 => bytes[at] = rng.random(),
        _ => bytes[at] ^= 1 << rng.random_range(0..8),
    }
}

#[derive(Clone)]
struct Inst {
    opcode: u32,
    operands: Vec<u32>,
}

/// `None` if the words do not divide into instructions.
fn parse(module: &[u8]) -> Option<Vec<Inst>> {
    let (words, _) = module.get(HEADER_BYTES..)?.as_chunks();
    let words = Vec::from_iter(words.iter().map(|&word| u32::from_le_bytes(word)));
    let (mut rest, mut instructions) = (&words[..], Vec::new());
    while let Some(&first) = rest.first() {
        let length = first as usize >> 16;
        instructions.push(Inst { opcode: first & 0xffff, operands: rest.get(1..length)?.to_vec() });
        rest = &rest[length..];
    }
    Some(instructions)
}

impl Inst {
    fn new(op: Op, operands: &[u32]) -> Self {
        Self { opcode: op as u32, operands: operands.to_vec() }
    }

    fn words(&self) -> impl Iterator<Item = u32> {
        let first = (self.operands.len() as u32 + 1) << 16 | self.opcode;
        std::iter::once(first).chain(self.operands.iter().copied())
    }

    fn is(&self, op: Op) -> bool {
        self.opcode == op as u32
    }

    fn grammar(&self) -> &'static [grammar::LogicalOperand] {
        GRAMMAR.get(&self.opcode).map_or(&[], |inst| inst.operands)
    }

    fn operand(&self, kind: OperandKind) -> Option<u32> {
        let index = self.grammar().iter().take(2).position(|operand| operand.kind == kind)?;
        self.operands.get(index).copied()
    }

    fn result(&self) -> Option<u32> {
        self.operand(OperandKind::IdResult)
    }

    /// Results of one sort can stand for one another: values of a type, labels, array types.
    fn sort(&self) -> Result<u32, u32> {
        self.operand(OperandKind::IdResultType).ok_or(self.opcode)
    }

    fn is_inert(&self) -> bool {
        [Op::Name, Op::MemberName, Op::Line, Op::Source, Op::String].iter().any(|&op| self.is(op))
    }
}

fn change_instruction(all: &mut Vec<Inst>, rng: &mut impl Rng) {
    if all.is_empty() {
        return;
    }
    let mut at = rng.random_range(0..all.len());
    for _ in 0..3 {
        at = if all[at].is_inert() { rng.random_range(0..all.len()) } else { at };
    }
    let near = rng.random_range(at.saturating_sub(8)..all.len().min(at + 8));
    match rng.random_range(0..20) {
        0 => drop(all.remove(at)),
        1 => all.insert(near, all[at].clone()),
        2 => {
            let moved = all.remove(at);
            all.insert(near, moved);
        }
        3 => all[at].operands.push(rng.random_range(0..64)),
        4 => drop(all[at].operands.pop()),
        5 | 6 => annotate(all, at, rng),
        7..=9 => change_opcode(&mut all[at], rng),
        10 | 11 => change_constant(all, rng),
        _ => change_operand(all, at, rng),
    }
}

/// Adds a decoration or an execution mode.
fn annotate(all: &mut Vec<Inst>, at: usize, rng: &mut impl Rng) {
    let Some(entry) = all.iter().position(|inst| inst.is(Op::EntryPoint)) else { return };
    let [function, id] = [all[entry].operands.get(1).copied(), all[at].result()];
    let (kind, value) = (rng.random_range(0..48), change_literal(1, rng));
    let annotation = match (id, rng.random_range(0..4)) {
        (Some(id), 0) => Inst::new(Op::MemberDecorate, &[id, rng.random_range(0..3), kind, value]),
        (Some(id), 1 | 2) => Inst::new(Op::Decorate, &[id, kind, value]),
        _ => {
            let float_control = rng.random_range(4459..4464);
            let mode = if rng.random() { kind } else { float_control };
            Inst::new(Op::ExecutionMode, &[function.unwrap_or(0), mode, value, 1, 1])
        }
    };
    all.insert(entry + 1, annotation);
}

/// Takes one with the same operands, and most often a neighbour, which tends to want the same types.
fn change_opcode(inst: &mut Inst, rng: &mut impl Rng) {
    if let (true, Some(number)) = (inst.is(Op::ExtInst), inst.operands.get_mut(3)) {
        *number = rng.random_range(1..82);
        return;
    }
    let reach = if rng.random_ratio(2, 3) { 12 } else { 400 };
    let nearby = GRAMMAR.range(inst.opcode.saturating_sub(reach)..inst.opcode + reach);
    let alike = Vec::from_iter(nearby.filter(|(_, other)| other.operands == inst.grammar()));
    inst.opcode = alike.choose(rng).map_or(inst.opcode, |&(&opcode, _)| opcode);
}

fn change_constant(all: &mut [Inst], rng: &mut impl Rng) {
    let is_constant = |inst: &Inst| inst.is(Op::Constant) || inst.is(Op::SpecConstant);
    let constants = Vec::from_iter((0..all.len()).filter(|&at| is_constant(&all[at])));
    if let Some(value) = constants.choose(rng).and_then(|&at| all[at].operands.last_mut()) {
        *value = change_literal(*value, rng);
    }
}

fn change_operand(all: &mut [Inst], at: usize, rng: &mut impl Rng) {
    use OperandKind::*;
    let (grammar, count) = (all[at].grammar(), all[at].operands.len());
    // A new result id or type is nearly always refused at once.
    let results = grammar.iter().filter(|it| matches!(it.kind, IdResult | IdResultType)).count();
    let first = if results < count && rng.random_ratio(7, 8) { results } else { 0 };
    if first == count {
        return;
    }
    let index = rng.random_range(first..count);
    if rng.random_ratio(1, 8) {
        return all[at].operands.swap(index, rng.random_range(first..count));
    }
    let old = all[at].operands[index];
    all[at].operands[index] = match grammar.get(index).or(grammar.last()).map(|it| it.kind) {
        Some(IdResult | IdResultType | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef) => {
            other_id(all, at, old, rng).unwrap_or(old)
        }
        _ => change_literal(old, rng),
    };
}

/// Most often one of the same sort that is defined earlier.
fn other_id(all: &[Inst], at: usize, old: u32, rng: &mut impl Rng) -> Option<u32> {
    let definition = all.iter().position(|inst| inst.result() == Some(old));
    let sort = definition.map(|at| all[at].sort()).filter(|_| rng.random_ratio(5, 6));
    let earlier = definition < Some(at) && rng.random_ratio(7, 8);
    let candidates = if earlier { &all[..at] } else { all }.iter();
    let candidates = candidates.filter(|inst| sort.is_none_or(|sort| sort == inst.sort()));
    Vec::from_iter(candidates.filter_map(Inst::result)).choose(rng).copied()
}

fn change_literal(old: u32, rng: &mut impl Rng) -> u32 {
    match rng.random_range(0..6) {
        0 => old.wrapping_add(1),
        1 => old.wrapping_sub(1),
        2 => old ^ 1 << rng.random_range(0..32),
        3 => rng.random_range(0..48),
        _ => EDGES[rng.random_range(0..EDGES.len())],
    }
}
