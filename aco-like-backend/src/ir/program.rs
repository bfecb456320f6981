//! Blocks, and the program that holds them.

use amdgpu::Target;
use amdgpu::isa::{Opcode, Reg};
use nir::Line;
use smallvec::SmallVec;

use super::{Bank, Class, Inst, Op, Operand, Temp};

/// An index into [`Program::blocks`], which are in the order of the code.
pub type BlockId = u32;

pub type Edges = SmallVec<[BlockId; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    SccClear,
    SccSet,
    ExecEmpty,
    ExecNotEmpty,
}

impl Condition {
    pub fn inverted(self) -> Self {
        match self {
            Self::SccClear => Self::SccSet,
            Self::SccSet => Self::SccClear,
            Self::ExecEmpty => Self::ExecNotEmpty,
            Self::ExecNotEmpty => Self::ExecEmpty,
        }
    }
}

/// Where the wave goes after a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    End,
    Jump(BlockId),
    Branch {
        when: Condition,
        taken: BlockId,
        otherwise: BlockId,
    },
}

impl Exit {
    pub fn targets(self) -> impl Iterator<Item = BlockId> {
        match self {
            Self::End => [None, None],
            Self::Jump(target) => [Some(target), None],
            Self::Branch { taken, otherwise, .. } => [Some(taken), Some(otherwise)],
        }
        .into_iter()
        .flatten()
    }

    /// Sends what went to `old` to `new`.
    pub fn retarget(&mut self, old: BlockId, new: BlockId) {
        self.map_targets(|target| if target == old { new } else { target });
    }

    pub fn map_targets(&mut self, mut map: impl FnMut(BlockId) -> BlockId) {
        match self {
            Self::End => {}
            Self::Jump(target) => *target = map(*target),
            Self::Branch { taken, otherwise, .. } => {
                (*taken, *otherwise) = (map(*taken), map(*otherwise));
            }
        }
    }

    pub fn reads_scc(self) -> bool {
        matches!(self, Self::Branch { when: Condition::SccClear | Condition::SccSet, .. })
    }
}

/// Has a source for each of its block's predecessors in the graph of its bank: a constant, or a
/// temporary of that bank.
#[derive(Clone, Debug)]
pub struct Phi {
    pub def: Operand,
    pub srcs: SmallVec<[Operand; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub linear_preds: Edges,
    pub logical_preds: Edges,
    pub logical_succs: Edges,
    pub loop_depth: u32,
}

impl Block {
    /// A guess at how often it runs.
    pub fn weight(&self) -> f32 {
        const LOOP_TRIPS: f32 = 6.0;
        LOOP_TRIPS.powi(self.loop_depth.min(8) as i32)
    }

    pub fn preds(&self, bank: Bank) -> &[BlockId] {
        match bank {
            Bank::Scalar => &self.linear_preds,
            Bank::Vector => &self.logical_preds,
        }
    }

    pub fn succs(&self, bank: Bank) -> Edges {
        match bank {
            Bank::Scalar => self.exit.targets().collect(),
            Bank::Vector => self.logical_succs.clone(),
        }
    }

    /// Each phi of a bank, as its destination and its source from one predecessor.
    pub fn phi_sources(
        &self,
        bank: Bank,
        pred: BlockId,
    ) -> impl Iterator<Item = (Operand, Operand)> {
        let phis = self.phis.iter().filter(move |phi| phi.def.bank() == bank);
        let mut edge = None;
        phis.map(move |phi| (phi.def, phi.srcs[*edge.get_or_insert_with(|| self.edge(bank, pred))]))
    }

    /// Which of the block's predecessors this is.
    pub fn edge(&self, bank: Bank, pred: BlockId) -> usize {
        let preds = self.preds(bank);
        // A loop may have thousands of exits, and they come in order.
        let found =
            preds.binary_search(&pred).ok().or_else(|| preds.iter().position(|&it| it == pred));
        found.expect("it is a predecessor")
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    pub blocks: Vec<Block>,
    /// How many [`Kind::WaveVgpr`](super::Kind::WaveVgpr)s the code names.
    pub wave_vgprs: u32,
    pub has_shared_vgprs: bool,
    /// It has a fragment interlock, whose end every way out must announce.
    pub is_ordered: bool,
    /// Every operand but the sources of phis has its registers.
    pub is_allocated: bool,
    /// Given to each instruction that [`Program::push`] appends.
    pub line: Line,
    classes: Vec<Class>,
    /// By temporary, up to the last that is one.
    accumulators: Vec<bool>,
    pushed: usize,
}

impl Program {
    /// A program of one empty block.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            blocks: vec![Block::default()],
            wave_vgprs: 0,
            has_shared_vgprs: false,
            is_ordered: false,
            is_allocated: false,
            line: Line::UNKNOWN,
            classes: Vec::new(),
            accumulators: Vec::new(),
            pushed: 0,
        }
    }

    /// Makes room for the code of a shader, so that the tables seldom grow.
    pub fn reserve_for(&mut self, shader: &nir::Shader) {
        let size = shader.body.len() + 16;
        self.classes.reserve(size * 2);
        match shader.has_control_flow() {
            true => self.blocks.reserve(size / 8),
            false => self.blocks[0].insts.reserve(size),
        }
    }

    pub fn lane_mask_class(&self) -> Class {
        Class {
            bank: Bank::Scalar,
            dwords: self.target.lane_mask_dwords() as u8,
            is_lane_mask: true,
        }
    }

    pub fn exec(&self) -> Operand {
        Operand::fixed(Reg::EXEC, self.lane_mask_class().dwords)
    }

    /// For a 64-bit scalar opcode, the one for this program's lane masks.
    #[inline]
    pub fn for_masks(&self, wide: Opcode) -> Opcode {
        wide.for_lane_masks(&self.target)
    }

    /// A new temporary, whole.
    #[inline]
    pub fn temp(&mut self, class: Class) -> Operand {
        self.classes.push(class);
        Operand::whole(Temp(self.classes.len() as u32 - 1), class)
    }

    /// A new lane mask that may be defined again.
    pub fn accumulator(&mut self) -> Operand {
        let mask = self.temp(self.lane_mask_class());
        self.accumulators.resize(self.classes.len() - 1, false);
        self.accumulators.push(true);
        mask
    }

    pub fn accumulators(&self) -> impl Iterator<Item = Temp> {
        (0..self.accumulators.len() as u32).map(Temp).filter(|&temp| self.is_accumulator(temp))
    }

    /// Every source of every phi and instruction.
    pub fn sources(&self) -> impl Iterator<Item = &Operand> {
        self.blocks.iter().flat_map(|block| {
            let phis = block.phis.iter().flat_map(|phi| &phi.srcs);
            phis.chain(block.insts.iter().flat_map(|inst| &inst.srcs))
        })
    }

    /// Other than accumulators.
    pub fn has_lane_masks(&self) -> bool {
        self.classes.iter().filter(|it| it.is_lane_mask).count() > self.accumulators().count()
    }

    pub fn is_accumulator(&self, temp: Temp) -> bool {
        self.accumulators.get(temp.index()) == Some(&true)
    }

    #[inline]
    pub fn class(&self, temp: Temp) -> Class {
        self.classes[temp.index()]
    }

    /// The temporary that an operand names, if it names all of it.
    #[inline]
    pub fn whole_temp(&self, operand: Operand) -> Option<Temp> {
        operand.temp().filter(|&temp| self.class(temp).dwords == operand.dwords())
    }

    /// The length of a table indexed by [`Temp`].
    pub fn temp_count(&self) -> usize {
        self.classes.len()
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id as usize]
    }

    pub fn block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id as usize]
    }

    /// The last block, which is the one being filled.
    pub fn current(&self) -> BlockId {
        self.blocks.len() as BlockId - 1
    }

    /// Starts a block. The code of the last moves to memory that fits it, so that blocks lie close
    /// together and in order: in a large shader, passes otherwise wait for memory at each block.
    pub fn start_block(&mut self, loop_depth: u32) -> BlockId {
        let ended = &mut self.block_mut(self.current()).insts;
        let mut fitted = Vec::with_capacity(with_room_to_grow(ended.len()));
        fitted.append(ended);
        let insts = std::mem::replace(ended, fitted);
        self.blocks.push(Block { insts, loop_depth, ..Block::default() });
        self.current()
    }

    /// Appends to the last block.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) -> &mut Inst {
        let (line, current) = (self.line, self.current());
        let runs_in_halves = self.target.runs_in_halves();
        self.pushed += 1;
        let inst = self.block_mut(current).insts.push_mut(inst);
        inst.line = line;
        if runs_in_halves {
            inst.protect_scalar_sources();
        }
        inst
    }

    /// How many instructions [`Program::push`] has appended.
    pub fn pushed(&self) -> usize {
        self.pushed
    }

    /// Appends an instruction with one new result.
    #[inline]
    pub fn emit(&mut self, op: impl Into<Op>, class: Class, srcs: &[Operand]) -> Operand {
        let def = self.temp(class);
        self.push(Inst::new(op, &[def], srcs));
        def
    }
}

/// Moves each of `additions`, which are in order, in front of the instruction at its index.
pub fn insert_all(insts: &mut Vec<Inst>, additions: &mut Vec<(usize, Inst)>) {
    if additions.is_empty() {
        return;
    }
    let (mut unmoved, length) = (insts.len(), insts.len() + additions.len());
    if length > insts.capacity() {
        insts.reserve_exact(with_room_to_grow(length) - unmoved);
    }
    // These places sink through the code, and each is filled where its addition belongs.
    insts.resize_with(length, || Inst::new(Op::Split, &[], &[]));
    for (earlier, (at, inst)) in additions.drain(..).enumerate().rev() {
        (at..unmoved).rev().for_each(|index| insts.swap(index, index + earlier + 1));
        insts[at + earlier] = inst;
        unmoved = at;
    }
}

/// Removes the instructions at these indices, which are in descending order and are used up.
#[inline]
pub fn remove_all(insts: &mut Vec<Inst>, indices: &mut Vec<usize>) {
    if let Some(&first) = indices.last() {
        let mut positions = first..;
        let is_named = |_: &mut Inst| {
            let at = positions.next();
            indices.pop_if(|index| Some(*index) == at).is_some()
        };
        insts.extract_if(first.., is_named).for_each(drop);
    }
}

/// Moves new code into the drained `insts` of one of so many blocks. Several blocks each keep their
/// own memory, which lies in the order of the code.
pub fn refill(insts: &mut Vec<Inst>, code: &mut Vec<Inst>, blocks: usize) {
    match blocks {
        1 => std::mem::swap(insts, code),
        _ => insts.append(code),
    }
}

/// A capacity in which a block's later copies and waits mostly fit.
fn with_room_to_grow(length: usize) -> usize {
    length + length.div_ceil(4)
}
