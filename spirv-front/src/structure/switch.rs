//! Plans switches.
//!
//! A few cases that do not fall through become a chain of `else if`. Any others become a row of
//! `if`s, each before the one that it falls into, which also tests a flag that the fall sets.

use std::mem::replace;

use bumpalo::collections::Vec as BumpVec;
use nir::Flags;

use super::{BlockIndex, Condition, List, Planner, Region, Role, Sequence, Step, Tail};
use crate::binary::{Instruction, wide_literal};
use crate::error::{Result, require};

/// Up to this many cases nest as `else if`. More follow one another, to hold one exec mask.
const MAX_NESTED_CASES: usize = 6;

struct Case<'b> {
    block: BlockIndex,
    /// `None` for the default, which needs no literals of its own.
    literals: Option<&'b [u64]>,
    /// Its flag is set by a fall into this case.
    fallen: Region,
    /// The position of the case that this one falls into.
    falls_into: Option<usize>,
    body: Sequence,
}

/// A switch's targets, without those that go where the default does.
struct Targets<'b> {
    /// With the default last.
    cases: Vec<Case<'b>>,
    /// All that do not lead to the default.
    literals: &'b [u64],
}

impl<'b> Planner<'b, '_> {
    /// A fall into another case sets that case's flag and leaves this one.
    pub(super) fn fall_through(&mut self, sequence: &mut Sequence, flag: Region) -> Result<()> {
        let earlier = self.falls_into.replace(flag);
        require!(earlier.is_none_or(|earlier| earlier == flag), "a case falls into two others");
        self.info(flag).has_flag = true;
        self.append(sequence, Step::Leave { from: flag, to: flag });
        let switch = self.info(flag).parent;
        self.leave(sequence, switch);
        Ok(())
    }

    fn switch_targets(&mut self, switch: Instruction) -> Result<Targets<'b>> {
        let default = self.target(switch, 1)?;
        let width = (self.literal_words)(switch.word(0)?);
        let mut pairs = Vec::new();
        for first in (2..switch.operands.len()).step_by(width + 1) {
            let block = self.target(switch, first + width)?;
            pairs.push((block, wide_literal(&switch.operands[first..][..width])));
        }
        pairs.retain(|&(block, _)| block != default);
        pairs.sort_unstable();
        let literals = BumpVec::from_iter_in(pairs.iter().map(|pair| pair.1), self.arena);
        let literals = literals.into_bump_slice();

        let mut rest = literals;
        let groups = pairs.chunk_by(|a, b| a.0 == b.0);
        let groups = groups.map(|group| (group[0].0, rest.split_off(..group.len())));
        let cases = groups.chain([(default, None)]).map(|(block, literals)| Case {
            block,
            literals,
            fallen: self.new_region(),
            falls_into: None,
            body: Sequence { end: Some(self.region), ..self.sequence() },
        });
        Ok(Targets { cases: cases.collect(), literals })
    }

    fn plan_cases(&mut self, cases: &mut [Case<'b>]) -> Result<()> {
        let first_flag = cases[0].fallen;
        for case in &*cases {
            if *self.role(case.block) == Role::Fresh {
                *self.role(case.block) = Role::Case(case.fallen);
            }
        }
        let outer = self.falls_into.take();
        for position in 0..cases.len() {
            let case = &mut cases[position];
            // A lane that falls in from another case has left the switch's region once already.
            self.append(&mut case.body, Step::Enter(self.region));
            match *self.role(case.block) == Role::Case(case.fallen) {
                true => {
                    let own = replace(self.role(case.block), Role::Visited);
                    self.chain(&mut case.body, Some(case.block))?;
                    *self.role(case.block) = own;
                }
                false => self.follow(&mut case.body, case.block)?,
            }
            if let Some(flag) = self.falls_into.take() {
                let into = flag.wrapping_sub(first_flag) as usize;
                require!(into < cases.len(), "a case falls into another switch");
                cases[position].falls_into = Some(into);
            }
        }
        self.falls_into = outer;
        for case in &*cases {
            if *self.role(case.block) == Role::Case(case.fallen) {
                *self.role(case.block) = Role::Visited;
            }
        }
        Ok(())
    }

    pub(super) fn plan_switch(
        &mut self,
        sequence: &mut Sequence,
        header: BlockIndex,
        switch: Instruction,
        flags: Flags,
    ) -> Result<()> {
        let Targets { mut cases, literals: all } = self.switch_targets(switch)?;
        self.plan_cases(&mut cases)?;
        let condition = |case: &Case<'b>, fallen: bool| Condition::Case {
            header,
            literals: case.literals.unwrap_or(all),
            negated: case.literals.is_none(),
            fallen: fallen.then_some(case.fallen),
        };
        let list = self.open_tail(sequence);

        if cases.len() <= MAX_NESTED_CASES && cases.iter().all(|case| case.falls_into.is_none()) {
            let mut rest = cases.pop().expect("every switch has a default").body;
            for case in cases.into_iter().rev() {
                let mut outer = self.sequence();
                self.join(&mut outer, condition(&case, false), [case.body, rest], flags);
                rest = outer;
            }
            self.splice(sequence, list, rest);
            return Ok(());
        }

        self.plan.has_false_paths = true;
        cases.iter().for_each(|case| self.push(list, Step::Enter(case.fallen)));
        let nothing = self.sequence().list;
        for position in fall_order(&cases)? {
            let case = &cases[position];
            let condition = condition(case, self.info(case.fallen).has_flag);
            self.push(list, Step::If { condition, arms: [case.body.list, nothing], flags });
            sequence.add_exits(&case.body.exits);
        }
        sequence.tail = self.tail_after(sequence, list);
        Ok(())
    }

    /// Moves the steps of `inner` to the end of `list`, which is the sequence's tail.
    fn splice(&mut self, sequence: &mut Sequence, list: List, inner: Sequence) {
        let steps = replace(&mut self.plan.lists[inner.list as usize], BumpVec::new_in(self.arena));
        self.plan.lists[list as usize].extend_from_slice(&steps);
        sequence.tail = match inner.tail {
            Tail::Open(tail) if tail == inner.list => Tail::Open(list),
            Tail::Mixed(tail) if tail == inner.list => Tail::Mixed(list),
            tail => tail,
        };
        sequence.depth += inner.depth;
        sequence.add_exits(&inner.exits);
    }
}

/// The cases' positions, each before the one that it falls into.
fn fall_order(cases: &[Case]) -> Result<Vec<usize>> {
    let mut waiting = vec![0u32; cases.len()];
    cases.iter().filter_map(|case| case.falls_into).for_each(|into| waiting[into] += 1);
    let starts: Vec<_> = (0..cases.len()).filter(|&position| waiting[position] == 0).collect();
    let mut order = Vec::with_capacity(cases.len());
    for start in starts {
        let mut next = Some(start);
        while let Some(position) = next {
            order.push(position);
            next = cases[position].falls_into.filter(|&into| {
                waiting[into] -= 1;
                waiting[into] == 0
            });
        }
    }
    require!(order.len() == cases.len(), "cases fall into one another in a circle");
    Ok(order)
}
