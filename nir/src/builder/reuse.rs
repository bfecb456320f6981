//! Builds a shader again in its own arena, so that what does not change costs next to nothing.
//!
//! The builder starts with a copy of the old instructions, and with what it knew when it made them.
//! None is visible until it is *placed* in the new body. An instruction keeps its number even if its
//! arguments have changed, so a change spreads only to the users that may now simplify.

use super::numbering::Numbering;
use super::{Builder, EVERYWHERE, Facts};
use crate::{Inst, MAX_INSTRUCTIONS, Op, Properties, Shader, Value};

/// An arena may hold this many values for each in the body, and some more, before it is compacted.
const MAX_VALUES_PER_INSTRUCTION: usize = 4;
const SPARE_VALUES: usize = 256;

/// What a builder leaves with its shader.
#[derive(Clone, Debug)]
pub(crate) struct Tables {
    /// By value.
    pub(super) facts: Vec<Facts>,
    pub(super) numbering: Numbering,
    /// By scope, over all the builds of this arena. Scope 0 has the constants, and never closes.
    pub(super) is_open: Vec<bool>,
}

impl Builder {
    /// A builder for a new body in the arena of `old`, whose tables it takes. `None` if it has none,
    /// or so much is dead that a fresh arena is better.
    pub(crate) fn in_arena_of(old: &mut Shader, values: usize) -> Option<Self> {
        let most = old.body.len() * MAX_VALUES_PER_INSTRUCTION + SPARE_VALUES;
        let is_dense = old.value_count() <= most.min(MAX_INSTRUCTIONS / 4);
        let mut tables = old.tables.take().filter(|_| is_dense)?;
        // Some instructions were made without a builder.
        let unknown = (tables.facts.len() as u32..old.value_count() as u32).map(Value);
        tables.facts.extend(unknown.map(|value| Facts::unknown(&old[value])));
        Some(Self::with_tables(old.copy_arena(values), tables))
    }

    /// Lets the next new instruction of this one's kind take its number, unless it has been placed.
    #[inline]
    pub(crate) fn offer_number(&mut self, old: Value) {
        self.offered = old;
    }

    /// Whether a value is in the new body, though its scope may have closed.
    #[inline]
    pub(super) fn is_placed(&self, value: Value) -> bool {
        self.tables.facts[value.index()].scope >= self.root_scope
    }

    /// The number that has been offered, if an instruction can have it.
    #[inline]
    pub(super) fn take_offer(&mut self, op: Op) -> Option<Value> {
        let offered = self.offered;
        (self.shader[offered].op == op && !self.is_placed(offered)).then_some(offered)
    }

    /// Whether an argument is as its users knew it. `new` is what it has become, or `Value::NONE` for
    /// a constant that nothing has asked for.
    #[inline(always)]
    pub(crate) fn is_unchanged(&self, old: Value, new: Value) -> bool {
        let facts = &self.tables.facts[old.index()];
        ((new == old) | (facts.scope == EVERYWHERE)) & !facts.has_changed
    }

    /// Lists an instruction whose arguments are unchanged, unless it must be built again for its own sake.
    #[inline(always)]
    pub(crate) fn try_place(&mut self, value: Value) -> bool {
        let stays = self.is_waiting(value);
        if stays {
            let position = self.shader.body.len() as u32;
            let facts = &mut self.tables.facts[value.index()];
            (facts.scope, facts.position, facts.has_changed) = (self.scope, position, false);
            self.shader.body.push(value);
        }
        stays
    }

    #[inline(always)]
    fn is_waiting(&self, value: Value) -> bool {
        self.tables.facts[value.index()].is_settled & !self.is_placed(value)
    }

    /// Builds an instruction of this arena again. Its arguments have become `args`.
    #[inline(always)]
    pub(crate) fn push_again<const N: usize>(
        &mut self,
        (value, inst): (Value, &Inst),
        old_args: [Value; N],
        mut args: [Value; N],
    ) -> Value {
        let shows_nothing_new = |(&new, old): (&Value, Value)| {
            !self.tables.facts[new.index()].has_changed && (new == old || self.is_opaque(new))
        };
        let no_rule_applies = inst.op.is(Properties::ALU)
            && self.is_waiting(value)
            && args.first() != args.get(1)
            && args.iter().zip(old_args).all(shows_nothing_new);
        if no_rule_applies { self.number_alu(*inst, &mut args) } else { self.push(*inst, &args) }
    }

    /// Whether no rule can learn anything from a value.
    #[inline]
    pub(super) fn is_opaque(&self, value: Value) -> bool {
        let Inst { op, ty, .. } = self.shader[value];
        !op.is(Properties::ALU)
            && !matches!(op, Op::Const | Op::Undef)
            && self.bound(value).max == ty.mask()
    }
}
