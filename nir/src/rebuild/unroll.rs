//! Chooses the loops to unroll, by running the part of them that decides when they end.
//!
//! The decision is made when the walk reaches the loop, so a bound that comes from an outer loop
//! being unrolled is a constant by then. The builder folds the same operations on the same
//! constants, so the walk leaves the loop in the iteration that was foreseen here.

use smallvec::SmallVec;

use super::Rebuilder;
use crate::analysis::{Construct, Structure};

use crate::{Data, Flags, MAX_INSTRUCTIONS, Op, Properties, Shader, Value, fold};

const MAX_TRIPS: usize = 32;
/// The most trips of a loop that has another inside.
const MAX_OUTER_TRIPS: usize = 2;
/// The most instructions that unrolling may add to a loop.
const MAX_SIZE: usize = MAX_TRIPS * 26;
/// The same where the loads of several trips could then be waited for together.
const MAX_SIZE_TO_OVERLAP: usize = 2 * MAX_SIZE;
/// The same for a search, whose early exits leave most of its trips unused.
const MAX_SIZE_TO_SEARCH: usize = MAX_SIZE / 8;
/// The same where it gives a variable constant rows.
const MAX_SIZE_TO_PROMOTE: usize = 4 * MAX_SIZE;
/// The most trips and instructions where the source asks for unrolling.
const MAX_TRIPS_ON_REQUEST: usize = 256;
const MAX_SIZE_ON_REQUEST: usize = 16 * 1024;
/// The most instructions that unrolling may add to a shader: this many, and some for each that there is.
const MAX_GROWTH: usize = 4 * MAX_SIZE_ON_REQUEST;
const MAX_GROWTH_PER_INSTRUCTION: usize = 4;
/// Unrolling stops here, so that it is not what makes a shader too large.
const MAX_GROWN_SIZE: usize = MAX_INSTRUCTIONS / 2;
/// The most operations that may decide when a loop ends.
const MAX_SLICE: usize = 24;
/// The most exits of one loop that are tried.
const MAX_EXITS: usize = 8;

/// The instructions that compute a condition, in order, each with its present value.
type Slice = SmallVec<[(Value, u64); MAX_SLICE]>;

/// How long a shader may become, over all rounds of unrolling.
pub(crate) fn longest_unrolled(shader: &Shader) -> usize {
    let size = shader.body.len();
    (size + MAX_GROWTH + MAX_GROWTH_PER_INSTRUCTION * size).min(MAX_GROWN_SIZE)
}

/// False if each exit hangs on something that only the running shader knows.
pub(crate) fn may_unroll(old: &Shader, structure: &Structure, construct: &Construct) -> bool {
    let may_be_foreseen = |&position: &usize| {
        let exit = &structure[structure.owner(old.body[position])];
        let mut found = SmallVec::<[Value; MAX_SLICE]>::from(old.args(old.body[exit.start]));
        for at in 0..MAX_SLICE {
            let Some(&value) = found.get(at) else { break };
            let op = old[value].op;
            if !op.is(Properties::ALU) && !matches!(op, Op::Phi | Op::Const | Op::Undef) {
                return false;
            }
            for &arg in old.args(value).iter().take(MAX_SLICE) {
                if !found.contains(&arg) {
                    found.push(arg);
                }
            }
        }
        true
    };
    construct.continues.is_empty() || construct.breaks.iter().take(MAX_EXITS).any(may_be_foreseen)
}

impl Rebuilder<'_> {
    /// How often the loop continues, if it is to be unrolled. Its header phis have been assigned.
    pub(super) fn trips_to_unroll(&mut self, index: usize) -> Option<usize> {
        let (old, construct) = (self.old, &self.structure[index]);
        let flags = old[old.body[construct.start]].flags;
        if self.unroll_budget == 0
            || flags.contains(Flags::KEEP_BRANCH)
            || *construct.continues != [construct.end - 1]
            || construct.end - construct.start > MAX_SIZE_ON_REQUEST
        {
            return None;
        }
        let exits = construct.breaks.iter().take(MAX_EXITS);
        let most = if flags.contains(Flags::FLATTEN) { MAX_TRIPS_ON_REQUEST } else { MAX_TRIPS };
        let trips = exits.filter_map(|&position| self.trips_until(index, position, most)).min()?;

        // Measuring the loop is charged too, or a deep nest would take quadratic time.
        let length = construct.end - construct.start;
        let budget_if_unrolled = self.unroll_budget.checked_sub(length * trips.max(1))?;
        self.unroll_budget -= length;

        let (mut size, mut frees_variable, mut has_loop) = (0, false, false);
        let mut limit = MAX_SIZE;
        for &value in &old.body[construct.start + 1..construct.end] {
            let inst = &old[value];
            match inst.op {
                _ if !self.liveness.is_live(value) => {}
                Op::Loop => {
                    has_loop |= !self.structure[self.structure.owner(value)].continues.is_empty()
                }
                Op::Phi | Op::Extract | Op::Vector | Op::Descriptor => {}
                op if op.is(Properties::CONTROL) => {}
                _ => size += 1,
            }
            if matches!(inst.op, Op::ImageSample | Op::ImageGather | Op::ImageLoad)
                && self.structure.owner(value) == index
            {
                limit = MAX_SIZE_TO_OVERLAP;
            }
            if let Data::Slot(slot) = inst.data {
                let variable = old.variables[slot.variable as usize];
                frees_variable |= variable.rows as usize >= trips
                    && self
                        .slice(index, old.args(value)[0])
                        .is_some_and(|it| it.iter().any(|it| old[it.0].op == Op::Phi));
            }
        }
        let size = size * trips.saturating_sub(1);
        let worthwhile = if flags.contains(Flags::FLATTEN) {
            size <= MAX_SIZE_ON_REQUEST
        } else if frees_variable {
            size <= MAX_SIZE_TO_PROMOTE
        } else if construct.breaks.len() > 1 {
            size <= MAX_SIZE_TO_SEARCH && !has_loop
        } else {
            size <= limit && (!has_loop || trips <= MAX_OUTER_TRIPS)
        };
        worthwhile.then(|| {
            self.unroll_budget = budget_if_unrolled;
            trips
        })
    }

    /// How often the loop continues before it takes the `break` at `position`, at the latest.
    fn trips_until(&self, index: usize, position: usize, most: usize) -> Option<usize> {
        let old = self.old;
        let exit = &self.structure[self.structure.owner(old.body[position])];
        if exit.is_loop || exit.parent != index {
            return None;
        }
        let leaves_on = u64::from(position < exit.middle);
        let condition = old.args(old.body[exit.start])[0];
        let mut slice = self.slice(index, condition)?;
        let read =
            |slice: &Slice, value| slice.iter().find(|it| it.0 == value).map_or(0, |it| it.1);
        for trips in 0..=most {
            for at in 0..slice.len() {
                let (inst, args) = (&old[slice[at].0], old.args(slice[at].0));
                if inst.op.is(Properties::ALU) && self.is_within(index, slice[at].0) {
                    let bits: SmallVec<[u64; 3]> =
                        args.iter().map(|&arg| read(&slice, arg)).collect();
                    slice[at].1 =
                        fold::evaluate(inst.op, inst.ty, old[args[0]].ty, &bits, &old.info);
                }
            }
            if read(&slice, condition) == leaves_on {
                return Some(trips);
            }
            let before = slice.clone();
            for (value, bits) in &mut slice {
                if old[*value].op == Op::Phi && self.is_within(index, *value) {
                    *bits = read(&before, old.args(*value)[1]);
                }
            }
        }
        None
    }

    /// Whether a value that is visible in a loop is defined inside it.
    fn is_within(&self, index: usize, value: Value) -> bool {
        self.structure.owner(value) >= index
    }

    /// All that a value in a loop depends on, if that is arithmetic on constants.
    fn slice(&self, index: usize, root: Value) -> Option<Slice> {
        let mut slice = Slice::new();
        self.add_to_slice(index, root, &mut slice, MAX_SLICE)?;
        // What the phis get from the last iteration. The slice grows meanwhile.
        let mut next = 0;
        while let Some(&(value, _)) = slice.get(next) {
            if self.old[value].op == Op::Phi && self.is_within(index, value) {
                self.add_to_slice(index, self.old.args(value)[1], &mut slice, MAX_SLICE)?;
            }
            next += 1;
        }
        Some(slice)
    }

    /// Adds a value after all that it reads in the same iteration.
    fn add_to_slice(
        &self,
        index: usize,
        value: Value,
        slice: &mut Slice,
        depth: usize,
    ) -> Option<()> {
        let old = self.old;
        if slice.iter().any(|it| it.0 == value) {
            return Some(());
        }
        let present =
            || old.constant(value).or(self.builder.shader().constant(self.slots.get(value.0)));
        let bits = match old[value].op {
            _ if !self.is_within(index, value) => present()?,
            Op::Phi if self.structure.owner(value) == index => present()?,
            op if op.is(Properties::ALU) && old.info.allows_folding(op) => {
                for &arg in old.args(value) {
                    self.add_to_slice(index, arg, slice, depth.checked_sub(1)?)?;
                }
                0
            }
            _ => return None,
        };
        (slice.len() < MAX_SLICE).then(|| slice.push((value, bits)))
    }
}
