//! The decorations of each id, as linked lists in one array. An id's own come before its members'.

use spirv::{Decoration, FPFastMathMode, Op};

use crate::binary::{Id, Instruction};
use crate::error::{Result, limit, require};
use crate::limits;

bitflags::bitflags! {
    /// The decorations that are asked for often, and so are found without a search.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const EXACT = 1;
        const NON_UNIFORM = 2;
        const NO_UNSIGNED_WRAP = 4;
        const BLOCK = 8;
        const BUFFER_BLOCK = 16;
    }
}

#[derive(Clone, Copy)]
pub struct Decorated {
    target: Id,
    pub kind: Decoration,
    pub member: Option<u32>,
    /// The first operand, or 0.
    pub value: u32,
    /// The id's next record, counted from 1.
    next: u32,
}

pub struct Decorations {
    /// By id: its first record, counted from 1.
    first: Vec<u32>,
    /// By id: its [`Marks`], as bytes so that they are allocated already zeroed.
    marks: Vec<u8>,
    records: Vec<Decorated>,
    has_coherent_memory: bool,
}

/// Whether a fast-math mode allows all that an inexact rule may do.
pub fn allows_inexact_rules(mode: u32) -> bool {
    use FPFastMathMode as Mode;
    let all = Mode::NOT_NAN | Mode::NOT_INF | Mode::NSZ | Mode::ALLOW_TRANSFORM;
    let mode = Mode::from_bits_retain(mode);
    mode.contains(all) || mode.contains(Mode::FAST)
}

impl Decorations {
    pub fn new(bound: usize) -> Self {
        Self {
            first: vec![0; bound],
            marks: vec![0; bound],
            records: Vec::with_capacity(64),
            has_coherent_memory: false,
        }
    }

    pub fn read(&mut self, inst: Instruction) -> Result<()> {
        let target = inst.word(0)?;
        match inst.op {
            Op::Decorate => self.add_words(target, None, inst.word(1)?, inst.rest(2)),
            Op::MemberDecorate => {
                self.add_words(target, Some(inst.word(1)?), inst.word(2)?, inst.rest(3))
            }
            Op::GroupDecorate => {
                inst.rest(1).iter().try_for_each(|&id| self.copy(target, id, None))
            }
            _ => {
                let (pairs, _) = inst.rest(1).as_chunks();
                pairs.iter().try_for_each(|&[id, member]| self.copy(target, id, Some(member)))
            }
        }
    }

    fn add_words(&mut self, id: Id, member: Option<u32>, kind: u32, rest: &[u32]) -> Result<()> {
        // One that matters comes with a capability, which is refused by name.
        let Some(kind) = Decoration::from_u32(kind) else { return Ok(()) };
        let value = rest.first().copied().unwrap_or(0);
        self.add(Decorated { target: id, kind, member, value, next: 0 })
    }

    fn copy(&mut self, group: Id, id: Id, member: Option<u32>) -> Result<()> {
        let records: Vec<_> = self.of(group).collect();
        records
            .into_iter()
            .try_for_each(|record| self.add(Decorated { target: id, member, ..record }))
    }

    fn add(&mut self, record: Decorated) -> Result<()> {
        let id = record.target;
        require!((id as usize) < self.first.len(), "%{id} is past the id bound");
        limit!(self.records.len(), limits::DECORATIONS, "decorations");
        let marks = match record.kind {
            Decoration::RelaxedPrecision => return Ok(()),
            Decoration::NoContraction => Marks::EXACT,
            Decoration::FPFastMathMode if !allows_inexact_rules(record.value) => Marks::EXACT,
            Decoration::NonUniform => Marks::NON_UNIFORM,
            Decoration::NoUnsignedWrap => Marks::NO_UNSIGNED_WRAP,
            Decoration::Block => Marks::BLOCK,
            Decoration::BufferBlock => Marks::BUFFER_BLOCK,
            _ => Marks::empty(),
        };
        self.has_coherent_memory |=
            matches!(record.kind, Decoration::Coherent | Decoration::Volatile);
        self.marks[id as usize] |= marks.bits();
        let (mut link, mut last_own, mut own) = (self.first[id as usize], 0, 1);
        while link != 0 && self.records[link as usize - 1].member.is_none() {
            (last_own, link, own) = (link, self.records[link as usize - 1].next, own + 1);
        }
        limit!(own, limits::DECORATIONS_OF_ONE_ID, "decorations of one id");
        let new = self.records.len() as u32 + 1;
        let before = match record.member {
            Some(_) if last_own != 0 => &mut self.records[last_own as usize - 1].next,
            _ => &mut self.first[id as usize],
        };
        let next = std::mem::replace(before, new);
        self.records.push(Decorated { next, ..record });
        Ok(())
    }

    #[inline]
    pub fn marks(&self, id: Id) -> Marks {
        Marks::from_bits_retain(self.marks.get(id as usize).copied().unwrap_or(0))
    }

    /// Those of the id and of its members.
    pub fn of(&self, id: Id) -> impl Iterator<Item = Decorated> {
        let record = |link: u32| link.checked_sub(1).map(|index| self.records[index as usize]);
        let first = self.first.get(id as usize).copied().unwrap_or(0);
        std::iter::successors(record(first), move |previous| record(previous.next))
    }

    pub fn get(&self, id: Id, kind: Decoration) -> Option<u32> {
        let mut own = self.of(id).take_while(|record| record.member.is_none());
        own.find(|record| record.kind == kind).map(|record| record.value)
    }

    /// The ids that have this decoration with this operand.
    pub fn with(&self, kind: Decoration, value: u32) -> impl Iterator<Item = Id> {
        let records = self.records.iter().filter(|record| record.member.is_none());
        records.filter(move |r| r.kind == kind && r.value == value).map(|record| record.target)
    }

    /// Whether any memory is declared coherent or volatile.
    pub fn has_coherent_memory(&self) -> bool {
        self.has_coherent_memory
    }
}
