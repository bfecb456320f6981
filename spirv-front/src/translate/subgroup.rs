//! Subgroup and quad operations.

use nir::{Data, Flags, Inst, Int, Op, Reduction, Scope, Value};
use spirv::{GroupOperation, Op as Spv};

use super::Translator;
use super::integer::highest_bit;
use super::types::{Class, Shape};
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, invalid, require, unsupported};

/// The patterns of `quad_swizzle` that exchange lanes across, down and diagonally.
const QUAD_SWAPS: [u32; 3] = [0b10_11_00_01, 0b01_00_11_10, 0b00_01_10_11];
/// Times a lane of a quad, the pattern with which all four read that lane.
const QUAD_BROADCAST: u32 = 0b01_01_01_01;

pub fn is_subgroup_operation(op: Spv) -> bool {
    (Spv::GroupNonUniformElect as u32..=Spv::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || op == Spv::GroupNonUniformRotateKHR
        || is_scopeless(op)
}

/// The subgroup operations that take no scope operand.
fn is_scopeless(op: Spv) -> bool {
    use Spv::*;
    matches!(op, SubgroupBallotKHR | SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR)
        || matches!(op, SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR)
        || matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR)
}

fn reduction(op: Spv) -> Option<(Class, Op)> {
    Some(match op {
        Spv::GroupNonUniformIAdd => (Class::Int, Op::IAdd),
        Spv::GroupNonUniformIMul => (Class::Int, Op::IMul),
        Spv::GroupNonUniformSMin => (Class::Int, Op::SMin),
        Spv::GroupNonUniformUMin => (Class::Int, Op::UMin),
        Spv::GroupNonUniformSMax => (Class::Int, Op::SMax),
        Spv::GroupNonUniformUMax => (Class::Int, Op::UMax),
        Spv::GroupNonUniformBitwiseAnd => (Class::Int, Op::And),
        Spv::GroupNonUniformBitwiseOr => (Class::Int, Op::Or),
        Spv::GroupNonUniformBitwiseXor => (Class::Int, Op::Xor),
        Spv::GroupNonUniformFAdd => (Class::Float, Op::FAdd),
        Spv::GroupNonUniformFMul => (Class::Float, Op::FMul),
        Spv::GroupNonUniformFMin => (Class::Float, Op::FMin),
        Spv::GroupNonUniformFMax => (Class::Float, Op::FMax),
        Spv::GroupNonUniformLogicalAnd => (Class::Bool, Op::And),
        Spv::GroupNonUniformLogicalOr => (Class::Bool, Op::Or),
        Spv::GroupNonUniformLogicalXor => (Class::Bool, Op::Xor),
        _ => return None,
    })
}

fn ballot(condition: Int) -> Int {
    condition.code.int(condition.code.typed(Op::Ballot, nir::Type::B64, &[condition.value]))
}

/// The four bits of a ballot that stand for the quad of `lane`.
fn quad_ballot<'c>(condition: Int<'c>, lane: Int<'c>) -> Int<'c> {
    let ballot = Inst::new(Op::Ballot, nir::Type::B64, Data::None).with_flags(Flags::ON_QUADS);
    let mask = condition.code.int(condition.code.push(ballot, &[condition.value]));
    mask.shifted(Op::UShr, lane & !3).resize(32, false) & 0b1111
}

fn any(condition: Int) -> Int {
    ballot(condition).ne(0)
}

fn count_below(mask: Int) -> Int {
    mask.code.int(mask.code.op(Op::CountBelow, &[mask.value]))
}

/// Applies an operation that moves data between lanes, which a boolean does as an integer.
fn across_lanes<'c>(value: Int<'c>, mut inst: Inst, lane: Option<Int>) -> Int<'c> {
    if value.ty() == nir::Type::BOOL {
        return across_lanes(value.resize(32, false), inst, lane).ne(0);
    }
    inst.ty = value.ty();
    let args = [value.value, lane.map_or(Value::NONE, |lane| lane.value)];
    value.code.int(value.code.push(inst, &args[..1 + usize::from(lane.is_some())]))
}

/// For [`across_lanes`], which gives it its type.
const fn untyped(op: Op, data: Data) -> Inst {
    Inst::new(op, nir::Type::VOID, data)
}

fn read_first(value: Int) -> Int {
    across_lanes(value, untyped(Op::ReadFirst, Data::None), None)
}

/// A boolean reduction or scan, from the number of lanes that decide it.
fn count_votes<'c>(value: Int<'c>, combine: Op, kind: Op) -> Int<'c> {
    let deciding = if combine == Op::And { !value } else { value };
    let votes = match kind {
        Op::Reduce if combine != Op::Xor => ballot(deciding),
        Op::Reduce => ballot(deciding).count_ones(),
        Op::InclusiveScan => count_below(ballot(deciding)) + deciding.resize(32, false),
        _ => count_below(ballot(deciding)),
    };
    match combine {
        Op::And => votes.eq(0),
        Op::Or => votes.ne(0),
        _ => (votes & 1).ne(0),
    }
}

impl<'b> Translator<'b> {
    pub(super) fn subgroup(&mut self, inst: Instruction) -> Result<()> {
        let code = self.code;
        let has_scope = !is_scopeless(inst.op);
        let first = 2 + usize::from(has_scope);
        if has_scope && self.scope(inst.word(2)?)? != Scope::Subgroup {
            return Err(unsupported!("a group operation on more than a subgroup"));
        }
        if let Some((class, combine)) = reduction(inst.op) {
            return self.reduce(inst, class, combine);
        }
        let mut condition = || Result::Ok(code.int(self.scalar(inst.word(first)?, Class::Bool)?));
        let result = match inst.op {
            Spv::GroupNonUniformElect => code.int(code.op(Op::Elect, &[])),
            Spv::GroupNonUniformAny | Spv::SubgroupAnyKHR => any(condition()?),
            Spv::GroupNonUniformAll | Spv::SubgroupAllKHR => !any(!condition()?),
            Spv::GroupNonUniformAllEqual | Spv::SubgroupAllEqualKHR => {
                self.all_equal(inst.word(first)?)?
            }
            Spv::GroupNonUniformQuadAnyKHR | Spv::GroupNonUniformQuadAllKHR => {
                let (value, all) = (condition()?, inst.op == Spv::GroupNonUniformQuadAllKHR);
                let quad = quad_ballot(if all { !value } else { value }, self.lane());
                if all { quad.eq(0) } else { quad.ne(0) }
            }
            Spv::GroupNonUniformBallot | Spv::SubgroupBallotKHR => {
                let [low, high] = ballot(condition()?).halves();
                return self.result_from(inst, [low.value, high.value, self.zero, self.zero]);
            }
            Spv::GroupNonUniformInverseBallot => {
                code.int(code.op(Op::InverseBallot, &[self.mask(inst.word(first)?)?.value]))
            }
            Spv::GroupNonUniformBallotBitExtract => {
                let (mask, lane) =
                    (self.mask(inst.word(first)?)?, self.index(inst.word(first + 1)?)?);
                (mask.shifted(Op::UShr, code.int(lane)).resize(32, false) & 1).ne(0)
            }
            Spv::GroupNonUniformBallotBitCount
            | Spv::GroupNonUniformBallotFindLSB
            | Spv::GroupNonUniformBallotFindMSB => {
                let bits = self.result_type(inst)?.shape_of(Class::Int)?.bits;
                self.search_mask(inst, first)?.resize(bits, false)
            }
            _ => return self.move_between_lanes(inst, first),
        };
        self.result_from(inst, [result.value])
    }

    /// The bits of a ballot's result that stand for lanes.
    fn mask(&mut self, id: Id) -> Result<Int<'b>> {
        let dwords = self.shaped(id, Shape::I32.times(4))?;
        let high = if self.options.subgroup_size > 32 { dwords[1] } else { self.zero };
        Ok(self.code.int(dwords[0]).pack(self.code.int(high)))
    }

    fn search_mask(&mut self, inst: Instruction, first: usize) -> Result<Int<'b>> {
        match inst.op {
            Spv::GroupNonUniformBallotFindLSB => {
                return Ok(self.mask(inst.word(first)?)?.trailing_zeros());
            }
            Spv::GroupNonUniformBallotFindMSB => {
                return Ok(highest_bit(self.mask(inst.word(first)?)?));
            }
            _ => {}
        }
        let mask = self.mask(inst.word(first + 1)?)?;
        match enumerant!(GroupOperation, inst.word(first)?)? {
            GroupOperation::Reduce => Ok(mask.count_ones()),
            GroupOperation::ExclusiveScan => Ok(count_below(mask)),
            GroupOperation::InclusiveScan => {
                Ok(count_below(mask) + (mask.shifted(Op::UShr, self.lane()).resize(32, false) & 1))
            }
            other => Err(invalid!("bits cannot be counted with {other:?}")),
        }
    }

    fn all_equal(&mut self, id: Id) -> Result<Int<'b>> {
        let (code, value) = (self.code, self.operand(id)?);
        let class = value.ty.shape()?.class;
        let differs = value.scalars.iter().fold(code.bool(false), |differs, &scalar| {
            let (own, first) = (code.int(scalar), read_first(code.int(scalar)));
            differs
                | match class {
                    Class::Bool => own ^ first,
                    Class::Int | Class::Narrow(_) => own.ne(first),

                    Class::Float => code.exactly(|| own.as_float().ne(first.as_float())),
                }
        });
        Ok(!any(differs))
    }

    fn move_between_lanes(&mut self, inst: Instruction, first: usize) -> Result<()> {
        let (code, size) = (self.code, self.options.subgroup_size);
        let class = self.result_type(inst)?.shape()?.class;
        if matches!(inst.op, Spv::GroupNonUniformBroadcastFirst | Spv::SubgroupFirstInvocationKHR) {
            return self.map(inst, first, class, |[value]| read_first(code.int(value)).value);
        }
        let operand = code.int(self.index(inst.word(first + 1)?)?);
        let shuffle = |lane| (untyped(Op::Shuffle, Data::None), Some(lane));
        let swizzle = |pattern| (untyped(Op::QuadSwizzle, Data::Index(pattern)), None);
        let (movement, lane) = match (inst.op, code.known(operand.value)) {
            (Spv::GroupNonUniformBroadcast | Spv::SubgroupReadInvocationKHR, _) => {
                (untyped(Op::ReadLane, Data::None), Some(operand))
            }
            (Spv::GroupNonUniformShuffle, _) => shuffle(operand),
            (Spv::GroupNonUniformShuffleXor, _) => shuffle(self.lane() ^ operand),
            (Spv::GroupNonUniformShuffleUp, _) => shuffle(self.lane() - operand),
            (Spv::GroupNonUniformShuffleDown, _) => shuffle(self.lane() + operand),
            (Spv::GroupNonUniformRotateKHR, _) => {
                let within =
                    u64::from(self.cluster_size(inst.operands.get(first + 2).copied())?) - 1;
                shuffle(
                    (self.lane() + operand) & within
                        | self.lane() & (u64::from(size - 1) & !within),
                )
            }
            (Spv::GroupNonUniformQuadBroadcast, Some(lane)) => {
                swizzle(QUAD_BROADCAST * (lane as u32 & 3))
            }
            (Spv::GroupNonUniformQuadBroadcast, None) => {
                let (movement, lane) = shuffle(self.lane() & !3 | operand & 3);
                (movement.with_flags(Flags::ON_QUADS), lane)
            }
            (Spv::GroupNonUniformQuadSwap, Some(direction @ 0..3)) => {
                swizzle(QUAD_SWAPS[direction as usize])
            }
            _ => return Err(invalid!("the direction is not 0, 1 or 2")),
        };
        self.map(inst, first, class, |[value]| across_lanes(code.int(value), movement, lane).value)
    }

    fn cluster_size(&mut self, id: Option<Id>) -> Result<u32> {
        let size = id.map_or(Ok(self.options.subgroup_size), |id| self.literal(id))?;
        require!(size.is_power_of_two(), about id, "a cluster's size is a power of two");
        Ok(size.min(self.options.subgroup_size))
    }

    fn reduce(&mut self, inst: Instruction, class: Class, combine: Op) -> Result<()> {
        let (kind, cluster) = match enumerant!(GroupOperation, inst.word(3)?)? {
            GroupOperation::Reduce => (Op::Reduce, None),
            GroupOperation::ClusteredReduce => (Op::Reduce, Some(inst.word(5)?)),
            GroupOperation::InclusiveScan => (Op::InclusiveScan, None),
            GroupOperation::ExclusiveScan => (Op::ExclusiveScan, None),
            other => return Err(unsupported!("group operation {other:?}")),
        };
        let (code, cluster) = (self.code, self.cluster_size(cluster)?);
        let whole = cluster == self.options.subgroup_size;
        let data = Data::Reduction(Reduction { op: combine, cluster: cluster as u8 });
        self.map(inst, 4, class, |[value]| match class {
            _ if cluster == 1 => value,
            Class::Bool if whole => count_votes(code.int(value), combine, kind).value,
            _ => across_lanes(code.int(value), untyped(kind, data), None).value,
        })
    }
}
