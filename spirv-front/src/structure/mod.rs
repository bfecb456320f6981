//! Orders a function's blocks into the ifs and loops that nir has.
//!
//! The merge instructions divide a function into nested *regions*, each with one block at which
//! control goes on: a selection, a switch case, a loop, a loop's body (whose end is the continue
//! target), and the function itself (whose end is the return). Every branch either goes on to a
//! block not seen before or leaves some region, so breaks, continues and returns are one problem.
//!
//! Leaving a loop is nir's `break`. No other exit is a jump: the lanes that took it just run none
//! of the code up to the region's end. The planner keeps a [`Tail`], the place that exactly the
//! remaining lanes reach, and appends there. After `if (c) return;` that place is the `else` arm,
//! so most exits cost nothing. Where there is no such place, the region gets a flag that its exits
//! set, and the rest goes under a guard on that flag. An exit through several loops sets the flag
//! too, and breaks again after each. Each construct adds at most one guard, so the plan is linear
//! in size, and lanes reconverge exactly at the merge blocks.

mod constructs;
mod switch;

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use nir::Flags;
use smallvec::SmallVec;
use spirv::Op;

use crate::Module;
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result, invalid, require};
use crate::index::{Block, Function};

/// How deep early exits may nest what follows them, before a guard starts afresh. Each level
/// holds an exec mask, and a ladder of exits may have thousands of steps.
const MAX_TAIL_DEPTH: u32 = 12;

/// Positions in the module's blocks, and in a plan's lists and regions.
pub type BlockIndex = u32;
pub type List = u32;
pub type Region = u32;

#[derive(Clone, Copy, Debug)]
pub enum Step<'b> {
    Block(BlockIndex),
    If {
        condition: Condition<'b>,
        arms: [List; 2],
        flags: Flags,
    },
    Loop {
        header: BlockIndex,
        body: List,
        flags: Flags,
    },
    /// Clears the region's flag, if it has one.
    Enter(Region),
    /// Sets the flags of the regions from one out to the other, both included.
    Leave {
        from: Region,
        to: Region,
    },
    /// Runs the list unless the region's flag is set.
    Guard(Region, List),
    BreakIfLeft(Region),
    Break,
    Continue,
}

#[derive(Clone, Copy, Debug)]
pub enum Condition<'b> {
    /// That of the block's conditional branch.
    Branch(BlockIndex),
    /// The selector of the block's switch is one of the literals (none, if `negated`), or the flag
    /// is set that says that another case fell through.
    Case { header: BlockIndex, literals: &'b [u64], negated: bool, fallen: Option<Region> },
}

#[derive(Clone, Copy)]
pub struct RegionInfo {
    pub parent: Region,
    pub has_flag: bool,
    /// How many loops are around its end.
    loops: u32,
    /// Some branch goes to its end.
    reached: bool,
}

pub struct Plan<'b> {
    /// The function's body is the first.
    pub lists: BumpVec<'b, BumpVec<'b, Step<'b>>>,
    pub regions: BumpVec<'b, RegionInfo>,
    /// There are paths through the plan that no lane takes, on which a value may seem undefined.
    pub has_false_paths: bool,
}

/// What a branch to a block means.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Fresh,
    Visited,
    End(Region),
    /// The header of the loop at this depth.
    Header(u32),
    /// A case of the switch being planned, with the flag that falling into it sets.
    Case(Region),
}

/// Where the code goes that comes next.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    /// At the end of the list, which the lanes that have left a region do not reach.
    Open(List),
    /// Under a new guard at the end of the list.
    Mixed(List),
    /// Nowhere: every lane has left.
    Closed,
}

/// A list being planned.
struct Sequence {
    list: List,
    tail: Tail,
    /// How far below `list` the tail is.
    depth: u32,
    /// The regions, still open, that the code so far may leave. The innermost is last.
    exits: Exits,
    /// The region whose end comes right after the list, so that a branch there is no exit.
    end: Option<Region>,
}

type Exits = SmallVec<[Region; 4]>;

/// A region being planned, with the state of its sequence before it.
struct OpenRegion {
    region: Region,
    list: List,
    depth: u32,
    earlier_exits: Exits,
}

impl Sequence {
    fn add_exit(&mut self, region: Region) {
        if let Err(position) = self.exits.binary_search(&region) {
            self.exits.insert(position, region);
        }
    }

    fn add_exits(&mut self, exits: &[Region]) {
        exits.iter().for_each(|&region| self.add_exit(region));
    }
}

/// Tells the planner how many words the literals of a switch on this selector have.
pub type LiteralWords<'x> = &'x mut dyn FnMut(Id) -> usize;

struct Planner<'b, 'x> {
    module: &'b Module<'b>,
    function: &'b Function,
    arena: &'b Bump,
    literal_words: LiteralWords<'x>,
    plan: Plan<'b>,
    roles: &'b mut [Role],
    /// The innermost open region.
    region: Region,
    /// The flag of the case that the current one falls into.
    falls_into: Option<Region>,
    loops: u32,
    nesting: u32,
    max_nesting: u32,
}

const FUNCTION: Region = 0;

pub fn plan<'b>(
    module: &'b Module<'b>,
    function: &'b Function,
    arena: &'b Bump,
    max_nesting: u32,
    literal_words: LiteralWords,
) -> Result<Plan<'b>> {
    require!(!function.blocks.is_empty(), "function %{} has no body", function.id);
    let (lists, regions) = (BumpVec::new_in(arena), BumpVec::new_in(arena));
    let mut planner = Planner {
        module,
        function,
        arena,
        literal_words,
        plan: Plan { lists, regions, has_false_paths: false },
        roles: arena.alloc_slice_fill_copy(function.blocks.len(), Role::Fresh),
        region: FUNCTION,
        falls_into: None,
        loops: 0,
        nesting: 0,
        max_nesting,
    };
    let mut body = planner.sequence();
    body.end = Some(planner.enter_region(&mut body).region);
    planner.follow(&mut body, function.blocks.start)?;
    Ok(planner.plan)
}

impl<'b> Planner<'b, '_> {
    fn sequence(&mut self) -> Sequence {
        let list = self.plan.lists.len() as List;
        self.plan.lists.push(BumpVec::with_capacity_in(4, self.arena));
        Sequence { list, tail: Tail::Open(list), depth: 0, exits: Exits::new(), end: None }
    }

    fn role(&mut self, block: BlockIndex) -> &mut Role {
        &mut self.roles[(block - self.function.blocks.start) as usize]
    }

    fn target(&self, inst: Instruction, operand: usize) -> Result<BlockIndex> {
        let block = inst.word(operand).and_then(|label| self.module.block(self.function, label));
        block.map_err(|error| error.within(inst))
    }

    fn info(&mut self, region: Region) -> &mut RegionInfo {
        &mut self.plan.regions[region as usize]
    }

    fn new_region(&mut self) -> Region {
        let (parent, loops) = (self.region, self.loops);
        self.plan.regions.push(RegionInfo { parent, loops, has_flag: false, reached: false });
        self.plan.regions.len() as Region - 1
    }

    fn enter_region(&mut self, sequence: &mut Sequence) -> OpenRegion {
        let list = self.open_tail(sequence);
        let region = self.new_region();
        self.region = region;
        self.push(list, Step::Enter(region));
        let earlier_exits = std::mem::take(&mut sequence.exits);
        OpenRegion { region, list, depth: sequence.depth, earlier_exits }
    }

    /// Says whether any branch goes to the region's end.
    fn close_region(&mut self, sequence: &mut Sequence, open: OpenRegion) -> bool {
        self.region = self.info(open.region).parent;
        if sequence.exits.last() == Some(&open.region) {
            // The lanes that left early are back, but only after all of the region's code.
            sequence.exits.pop();
            (sequence.tail, sequence.depth) = (self.tail_after(sequence, open.list), open.depth);
        }
        sequence.add_exits(&open.earlier_exits);
        self.info(open.region).reached
    }

    /// The tail at the end of a list that holds all of the sequence's exits.
    fn tail_after(&self, sequence: &Sequence, list: List) -> Tail {
        match self.innermost_skipping_exit(sequence) {
            Some(_) => Tail::Mixed(list),
            None => Tail::Open(list),
        }
    }

    /// The innermost region that is left without a `break`.
    fn innermost_skipping_exit(&self, sequence: &Sequence) -> Option<Region> {
        let last = sequence.exits.last().copied();
        last.filter(|&region| self.plan.regions[region as usize].loops == self.loops)
    }

    /// The list to append to, which may take a new guard.
    fn open_tail(&mut self, sequence: &mut Sequence) -> List {
        let list = match sequence.tail {
            Tail::Open(list) => return list,
            Tail::Mixed(list) => list,
            Tail::Closed => return self.sequence().list,
        };
        let inner = match self.innermost_skipping_exit(sequence) {
            Some(region) => {
                let inner = self.sequence().list;
                self.info(region).has_flag = true;
                self.plan.has_false_paths = true;
                self.push(list, Step::Guard(region, inner));
                sequence.depth += 1;
                inner
            }
            None => list,
        };
        sequence.tail = Tail::Open(inner);
        inner
    }

    fn push(&mut self, list: List, step: Step<'b>) {
        self.plan.lists[list as usize].push(step);
    }

    fn append(&mut self, sequence: &mut Sequence, step: Step<'b>) {
        let list = self.open_tail(sequence);
        self.push(list, step);
    }

    /// Plans from a branch to `block` until the innermost region ends or every lane has left.
    fn follow(&mut self, sequence: &mut Sequence, block: BlockIndex) -> Result<()> {
        let next = self.branch(sequence, block)?;
        self.chain(sequence, next)
    }

    /// As [`Self::follow`], from a block that is to be planned whatever its role.
    fn chain(&mut self, sequence: &mut Sequence, mut next: Option<BlockIndex>) -> Result<()> {
        if next.is_none() {
            return Ok(());
        }
        self.nesting += 1;
        if self.nesting > self.max_nesting {
            return Err(Error::too_deep(self.max_nesting));
        }
        let start = (self.open_tail(sequence), sequence.depth);
        while let Some(block) = next {
            if sequence.depth > start.1 + MAX_TAIL_DEPTH && sequence.tail != Tail::Closed {
                (sequence.tail, sequence.depth) = (Tail::Mixed(start.0), start.1);
            }
            let target = match self.merge_of(block)? {
                Some(merge) if merge.op == Op::LoopMerge => {
                    self.plan_loop(sequence, block, merge)?
                }
                merge => self.plan_block(sequence, block, merge)?,
            };
            next = match target {
                Some(target) => self.branch(sequence, target)?,
                None => None,
            };
        }
        self.nesting -= 1;
        Ok(())
    }

    fn block(&self, block: BlockIndex) -> Block {
        self.module.index.blocks[block as usize]
    }

    fn merge_of(&self, block: BlockIndex) -> Result<Option<Instruction<'b>>> {
        let offset = self.block(block).merge;
        (offset != 0).then(|| self.module.at(offset)).transpose()
    }

    /// Plans a branch, and gives the block back if it is one to go on with.
    fn branch(&mut self, sequence: &mut Sequence, block: BlockIndex) -> Result<Option<BlockIndex>> {
        let role = *self.role(block);
        match role {
            Role::Fresh => {
                *self.role(block) = Role::Visited;
                return Ok(Some(block));
            }
            Role::End(region) => self.leave(sequence, region),
            Role::Header(loops) if loops == self.loops => {
                self.append(sequence, Step::Continue);
                sequence.tail = Tail::Closed;
            }
            Role::Case(flag) => self.fall_through(sequence, flag)?,
            Role::Header(_) | Role::Visited => {
                let label = self.block(block).label;
                return Err(invalid!("control flow is not structured at block %{label}"));
            }
        }
        Ok(None)
    }

    fn leave(&mut self, sequence: &mut Sequence, region: Region) {
        self.info(region).reached = true;
        if sequence.end == Some(region) {
            return;
        }
        let breaks = self.info(region).loops < self.loops;
        self.append(sequence, Step::Leave { from: self.region, to: region });
        if breaks {
            self.append(sequence, Step::Break);
        }
        sequence.add_exit(region);
        sequence.tail = Tail::Closed;
    }

    /// Plans a block with the construct that it heads, and gives the block that it goes on to.
    fn plan_block(
        &mut self,
        sequence: &mut Sequence,
        block: BlockIndex,
        merge: Option<Instruction<'b>>,
    ) -> Result<Option<BlockIndex>> {
        self.append(sequence, Step::Block(block));
        let terminator = self.module.at(self.block(block).terminator)?;
        match (terminator.op, merge) {
            (Op::BranchConditional | Op::Switch, Some(merge)) => {
                return self.plan_selection(sequence, block, merge, terminator);
            }
            (Op::Branch, _) => return self.target(terminator, 0).map(Some),
            (Op::BranchConditional, None) => {
                return self.plan_exit_test(sequence, block, terminator);
            }
            (Op::Switch, None) => return Err(invalid!("a switch has no merge").within(terminator)),
            (Op::Return | Op::ReturnValue, _)
            | (Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT, _) => {
                self.leave(sequence, FUNCTION)
            }
            // Killed lanes may go on as helpers, so they stay with the others.
            (Op::Kill | Op::TerminateInvocation, _) => self.plan.has_false_paths = true,
            _ => (sequence.tail, self.plan.has_false_paths) = (Tail::Closed, true),
        }
        Ok(None)
    }
}
