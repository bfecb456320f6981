//! Branches on a value in doubt.
//!
//! The lane takes the way that the interpreter's own bits say, but is adrift until both ways must
//! have met: at the end of the `if`, or of the loop that the `if` may leave, or never if either way
//! may kill it. There, all that either way may have assigned is in doubt. Memory is not given up so
//! lightly: if either way writes any, the run ends.

use super::subgroup::Subgroup;
use super::{Trap, lanes, mask_of};
use crate::analysis::Structure;
use crate::{Op, Properties, Value};

impl<'a> Subgroup<'a> {
    /// Sets adrift the lanes in which the condition of an `if` or a kill is in doubt.
    pub fn check_condition(&mut self, user: Value) -> Result<(), Trap> {
        let (shader, structure) = (self.shader, &self.program.structure);
        let doubtful = self.lanes_where(shader.args(user)[0], |it| !it.is_exact()) & !self.adrift;
        if doubtful == 0 {
            return Ok(());
        }
        let holds = |construct: usize, test: &dyn Fn(Value, Op) -> bool| {
            self.inside(construct).iter().any(|&value| test(value, shader[value].op))
        };
        let mut region = structure.owner(user);
        let around = structure[region].nearest_loop;
        let leaves = |value, op| {
            matches!(op, Op::Break | Op::Continue)
                && structure[structure.owner(value)].nearest_loop == around
        };
        if holds(region, &leaves) {
            region = around;
        }
        if shader[user].op != Op::If || holds(region, &|_, op| op.is(Properties::KILL)) {
            region = Structure::ROOT;
        }
        if holds(region, &|_, op| op.is(Properties::WRITES_MEMORY)) {
            return Err(Trap::DoubtfulBranch);
        }
        self.adrift |= doubtful;
        lanes(doubtful).for_each(|lane| self.regions[lane] = region);
        Ok(())
    }

    /// At the end of a construct, takes back the lanes that were adrift in it.
    pub fn rejoin(&mut self, construct: usize) {
        let rejoining = mask_of(self.adrift, |lane| self.regions[lane] == construct);
        if rejoining == 0 {
            return;
        }
        self.adrift &= !rejoining;
        let shader = self.shader;
        for &phi in shader.phis_after(self.program.structure[construct].end) {
            for component in 0..shader[phi].ty.count.into() {
                self.register_mut(phi, component).put_in_doubt(rejoining);
            }
        }
        for &value in self.inside(construct) {
            if shader[value].op == Op::StoreVariable {
                let row = shader.constant(shader.args(value)[0]);
                self.doubt_variable(shader[value].data.slot(), row, rejoining);
            }
        }
    }

    fn inside(&self, construct: usize) -> &'a [Value] {
        let construct = &self.program.structure[construct];
        &self.shader.body[construct.start..construct.end]
    }
}
