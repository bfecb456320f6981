//! Plans selections and loops.

use std::mem::replace;

use nir::Flags;
use spirv::{LoopControl, Op, SelectionControl};

use super::{BlockIndex, Condition, Planner, Region, Role, Sequence, Step, Tail};
use crate::binary::Instruction;
use crate::error::{Result, require};

impl<'b> Planner<'b, '_> {
    fn arm(&mut self, block: BlockIndex, end: Option<Region>) -> Result<Sequence> {
        let mut arm = Sequence { end, ..self.sequence() };
        self.follow(&mut arm, block)?;
        Ok(arm)
    }

    /// Appends an `if`, and finds the tail after it.
    pub(super) fn join(
        &mut self,
        sequence: &mut Sequence,
        condition: Condition<'b>,
        arms: [Sequence; 2],
        flags: Flags,
    ) {
        let list = self.open_tail(sequence);
        self.push(list, Step::If { condition, arms: [arms[0].list, arms[1].list], flags });
        let skips = arms.iter().any(|arm| self.innermost_skipping_exit(arm).is_some());
        match (&arms, arms[0].tail == Tail::Closed, arms[1].tail == Tail::Closed) {
            (_, true, true) => sequence.tail = Tail::Closed,
            _ if !skips => {}
            ([_, open], true, _) | ([open, _], _, true) => {
                (sequence.tail, sequence.depth) = (open.tail, sequence.depth + 1 + open.depth);
            }
            _ => sequence.tail = Tail::Mixed(list),
        }
        arms.iter().for_each(|arm| sequence.add_exits(&arm.exits));
    }

    /// A conditional branch without a merge: one side leaves, and the plan goes on with the other.
    pub(super) fn plan_exit_test(
        &mut self,
        sequence: &mut Sequence,
        block: BlockIndex,
        branch: Instruction,
    ) -> Result<Option<BlockIndex>> {
        let targets = [self.target(branch, 1)?, self.target(branch, 2)?];
        if targets[0] == targets[1] {
            return Ok(Some(targets[0]));
        }
        // The plan goes on with the side that ranks higher.
        let [on_true, on_false] = targets.map(|target| match *self.role(target) {
            Role::Fresh => 3,
            Role::End(region) if sequence.end == Some(region) => 2,
            Role::Header(_) => 1,
            _ => 0,
        });
        let staying = usize::from(on_false >= on_true);
        let mut arms = [self.sequence(), self.arm(targets[1 - staying], None)?];
        arms.swap(0, staying);
        self.join(sequence, Condition::Branch(block), arms, Flags::empty());
        Ok(Some(targets[staying]))
    }

    pub(super) fn plan_selection(
        &mut self,
        sequence: &mut Sequence,
        header: BlockIndex,
        merge: Instruction,
        branch: Instruction,
    ) -> Result<Option<BlockIndex>> {
        let end = self.target(merge, 0)?;
        let control = SelectionControl::from_bits_retain(merge.word(1)?);
        let mut flags = Flags::empty();
        flags.set(Flags::FLATTEN, control.contains(SelectionControl::FLATTEN));
        flags.set(Flags::KEEP_BRANCH, control.contains(SelectionControl::DONT_FLATTEN));

        let open = self.enter_region(sequence);
        let outer_role = replace(self.role(end), Role::End(open.region));
        if branch.op == Op::Switch {
            self.plan_switch(sequence, header, branch, flags)?;
        } else {
            let targets = [self.target(branch, 1)?, self.target(branch, 2)?];
            if targets[0] == targets[1] {
                let outer_end = sequence.end.replace(open.region);
                self.follow(sequence, targets[0])?;
                sequence.end = outer_end;
            } else {
                let end = Some(open.region);
                let arms = [self.arm(targets[0], end)?, self.arm(targets[1], end)?];
                self.join(sequence, Condition::Branch(header), arms, flags);
            }
        }
        *self.role(end) = outer_role;
        Ok(self.close_region(sequence, open).then_some(end))
    }

    pub(super) fn plan_loop(
        &mut self,
        sequence: &mut Sequence,
        header: BlockIndex,
        merge: Instruction,
    ) -> Result<Option<BlockIndex>> {
        let (end, continue_target) = (self.target(merge, 0)?, self.target(merge, 1)?);
        let control = LoopControl::from_bits_retain(merge.word(2)?);
        let mut flags = Flags::empty();
        flags.set(Flags::FLATTEN, control.contains(LoopControl::UNROLL));
        flags.set(Flags::KEEP_BRANCH, control.contains(LoopControl::DONT_UNROLL));

        let open = self.enter_region(sequence);
        let outer_roles = (replace(self.role(end), Role::End(open.region)), *self.role(header));
        self.loops += 1;
        let body = self.plan_iteration(header, continue_target)?;
        self.loops -= 1;
        (*self.role(end), *self.role(header)) = outer_roles;

        self.push(open.list, Step::Loop { header, body: body.list, flags });
        let further =
            body.exits.iter().rfind(|&&r| self.plan.regions[r as usize].loops < self.loops);
        if let Some(&region) = further {
            self.info(region).has_flag = true;
            self.plan.has_false_paths = true;
            self.push(open.list, Step::BreakIfLeft(region));
        }
        (sequence.tail, sequence.exits) = (Tail::Closed, body.exits);
        Ok(self.close_region(sequence, open).then_some(end))
    }

    fn plan_iteration(
        &mut self,
        header: BlockIndex,
        continue_target: BlockIndex,
    ) -> Result<Sequence> {
        let label = self.block(continue_target).label;
        let unclaimed = continue_target == header || *self.role(continue_target) == Role::Fresh;
        require!(unclaimed, "continue target %{label} belongs to another construct");

        let mut body = self.sequence();
        let open = self.enter_region(&mut body);
        body.end = Some(open.region);
        *self.role(header) = Role::Header(self.loops);
        *self.role(continue_target) = Role::End(open.region);
        if let Some(first) = self.plan_block(&mut body, header, None)? {
            self.follow(&mut body, first)?;
        }
        body.end = None;
        *self.role(continue_target) = Role::Fresh;
        *self.role(header) = Role::Header(self.loops);
        if self.close_region(&mut body, open) {
            self.follow(&mut body, continue_target)?;
        }
        Ok(body)
    }
}
