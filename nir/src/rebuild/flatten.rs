//! Chooses the ifs that become selects: those whose arms are cheap, and harmless in any lane.

use rustc_hash::FxHashSet;

use crate::analysis::{Liveness, Structure};
use crate::{Access, Flags, MAX_PUSH_BYTES, Mobility, Op, Properties, Shader, Space, Value};

/// What both arms together may cost, in instructions. A branch takes about six of its own.
const MAX_COST: u32 = 8;
/// The same where the source asks for no branch.
const MAX_COST_ON_REQUEST: u32 = 256;
const NEVER: u32 = u32::MAX;

/// By construct.
pub(crate) fn choose_ifs(old: &Shader, structure: &Structure, liveness: &Liveness) -> Vec<bool> {
    let mut costs = vec![0u32; structure.constructs.len()];
    let (mut flattened, mut reads) = (vec![false; costs.len()], Reads::default());
    for &value in old.body.iter().filter(|&&value| liveness.is_live(value)) {
        let mut owner = structure.owner(value);
        let construct = &structure[owner];
        let cost = match old[value].op {
            Op::If | Op::Else => 0,
            Op::EndIf | Op::EndLoop => {
                let flags = old[old.body[construct.start]].flags;
                let limit =
                    if flags.contains(Flags::FLATTEN) { MAX_COST_ON_REQUEST } else { MAX_COST };
                let inner = costs[owner];
                let flatten = inner <= limit && (inner == 0 || !flags.contains(Flags::KEEP_BRANCH));
                flattened[owner] = flatten;
                owner = construct.parent;
                if flatten { inner } else { NEVER }
            }
            Op::Phi => {
                owner = construct.parent;
                old[value].ty.count.into()
            }
            Op::Load if reads.cannot_fault(old, structure, value) => 1,
            _ if costs[owner] > MAX_COST_ON_REQUEST || owner == Structure::ROOT => continue,
            _ => cost(old, value),
        };
        costs[owner] = costs[owner].saturating_add(cost);
    }
    flattened
}

/// The descriptors that have been read through in the scope where they stand.
#[derive(Default)]
struct Reads(FxHashSet<Value>);

impl Reads {
    /// Whether a load reads a uniform through such a descriptor, further in. Those reads are
    /// range-checked, so none faults if one has not.
    fn cannot_fault(&mut self, shader: &Shader, structure: &Structure, load: Value) -> bool {
        let (inst, args) = (&shader[load], shader.args(load));
        if inst.data.memory().space != Space::Buffer || inst.mobility(args) != Mobility::Free {
            return false;
        }
        if structure.owner(args[0]) == structure.owner(load) {
            self.0.insert(args[0]);
            return false;
        }
        shader.constant(args[1]).is_some() && self.0.contains(&args[0])
    }
}

fn cost(shader: &Shader, value: Value) -> u32 {
    let (inst, args) = (&shader[value], shader.args(value));
    match inst.op {
        Op::Terminate | Op::Demote | Op::Vector | Op::Extract | Op::FNeg | Op::FAbs => 0,
        Op::System | Op::UniformArgument | Op::LaneArgument | Op::Barycentric => 0,
        Op::Input | Op::InterpolatedInput | Op::Interpolate | Op::InterpolateFlat => 1,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => MAX_COST,
        Op::Load if inst.mobility(args) == Mobility::Free => {
            let memory = inst.data.memory();
            match memory.space {
                // They are read through an address, so the branch may be what keeps an index in range.
                Space::Push => match shader.constant(args[1]) {
                    Some(offset)
                        if offset + u64::from(memory.offset) < u64::from(MAX_PUSH_BYTES) =>
                    {
                        1
                    }
                    _ => NEVER,
                },
                _ if memory.access.contains(Access::SPECULATABLE) => MAX_COST / 2,

                _ => NEVER,
            }
        }
        op if op.is(Properties::ALU) => 1,
        _ => NEVER,
    }
}
