//! Builds a function's control flow from its plan, inlining every call.

use nir::{Data, Flags, Inst, Op, Value};

use super::Translator;
use super::ids::{Entry, Fill};
use super::scopes::Temporary;
use super::types::{Class, Shape, Ty};
use crate::binary::{Id, Instruction, wide_literal};
use crate::error::{Result, invalid, limit, require};
use crate::module::Function;
use crate::structure::{self, BlockIndex, Condition, List, Plan, Region, Step};

#[derive(Clone, Copy)]
pub struct BlockState {
    /// A block that was built can branch here. Any other block is left out.
    reached: bool,
    /// The `nop` that ends it, in a function with phis.
    pub marker: Value,
}

impl BlockState {
    pub const UNREACHED: Self = Self { reached: false, marker: Value::NONE };
}

/// The state of the call being inlined.
#[derive(Clone, Copy, Default)]
pub struct Frame<'b> {
    returned: Option<Returned<'b>>,
    pub has_false_paths: bool,
}

#[derive(Clone, Copy)]
enum Returned<'b> {
    /// By the function's only `OpReturnValue`.
    Id(Id),
    Variables(Temporary<'b>),
}

/// One inlined copy of a function.
struct Body<'b> {
    function: &'b Function,
    plan: &'b Plan<'b>,
    /// By region: the variable that is its flag.
    flags: &'b [Option<u32>],
}

/// Whether code may follow in the same nir scope.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    FallsThrough,
    Jumps,
}

/// The kills that become demotes if a derivative can follow them.
#[derive(Default)]
pub struct Kills {
    pending: Vec<Value>,
    derivatives: u32,
}

impl<'b> Translator<'b> {
    pub(super) fn call(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, callee] = inst.words()?;
        let line = self.code.builder().line;
        let result =
            self.inline(self.module.function(callee)?, inst.rest(3), Some(self.ty(ty)?))?;
        self.code.builder().line = line;
        result.map_or(Ok(()), |entry| self.define(id, entry))
    }

    pub(super) fn inline(
        &mut self,
        position: usize,
        arguments: &[Id],
        result: Option<Ty<'b>>,
    ) -> Result<Option<Entry<'b>>> {
        let function = &self.module.index.functions[position];
        let body = self.prepare(position, arguments)?;
        let has_false_paths = body.plan.has_false_paths;
        let caller = std::mem::replace(&mut self.frame, Frame { returned: None, has_false_paths });
        if let Some(ty) = result.filter(|_| function.value_returns > 1) {
            let temporary = self.temporary(ty)?;
            if self.innermost_loop.is_some() {
                self.forget_temporary(temporary);
            }
            self.frame.returned = Some(Returned::Variables(temporary));
        }

        let first_phi = self.phis.len();
        self.build_list(&body, 0)?;
        self.store_phi_sources(function, first_phi)?;

        let result = match self.frame.returned {
            Some(Returned::Id(id)) => Some(self.entry(id)?),
            Some(Returned::Variables(temporary)) => {
                Some(Entry::Value(self.load_temporary(temporary)))
            }
            None => result.map(|ty| Entry::Filled(ty, Fill::Undefined)),
        };
        self.frame = caller;
        Ok(result)
    }

    /// Binds the parameters, and makes the state of a fresh copy of the function.
    #[inline(never)]
    fn prepare(&mut self, position: usize, arguments: &[Id]) -> Result<Body<'b>> {
        let function = &self.module.index.functions[position];
        let plan = match self.plans[position] {
            Some(plan) => plan,
            None => self.plan(function)?,
        };
        self.plans[position] = Some(plan);

        let mut arguments = arguments.iter();
        let mut inst = self.module.at(function.words.start)?;
        while inst.op != spirv::Op::Label {
            if inst.op == spirv::Op::FunctionParameter {
                let argument =
                    arguments.next().ok_or_else(|| invalid!("an argument is missing"))?;
                let entry = self.entry(*argument)?;
                self.define(inst.word(1)?, entry)?;
            }
            inst = self.module.at(inst.end())?;
        }
        require!(arguments.len() == 0, "a call has too many arguments");

        let blocks = &mut self.blocks[function.blocks.start as usize..function.blocks.end as usize];
        blocks.fill(BlockState::UNREACHED);
        blocks[0].reached = true;
        let flags = plan.regions.iter();
        let flags =
            flags.map(|region| region.has_flag.then(|| self.scalar_variable(nir::Type::BOOL)));
        Ok(Body { function, plan, flags: self.arena.alloc_slice_fill_iter(flags) })
    }

    fn plan(&self, function: &'b Function) -> Result<&'b Plan<'b>> {
        let mut wide = None;
        let mut literal_words = |selector: Id| {
            let is_wide = match self.find(selector) {
                _ if !self.has_64_bit_integers => false,
                Some(Entry::Value(value)) => value.ty.size == 8,
                Some(Entry::Filled(ty, _)) => ty.size == 8,
                _ => match &wide {
                    Some(wide) => wide,
                    None => wide.insert(self.wide_results(function)?),
                }
                .binary_search(&selector)
                .is_ok(),
            };
            Ok(1 + usize::from(is_wide))
        };
        let plan = structure::plan(
            self.module,
            function,
            self.arena,
            self.max_nesting,
            &mut literal_words,
        )?;
        Ok(self.arena.alloc(plan))
    }

    /// The 64-bit integers that a function defines, in order. Only the selector's type tells how
    /// long the literals of a switch are.
    fn wide_results(&self, function: &Function) -> Result<Vec<Id>> {
        const WIDE: Shape = Shape { bits: 64, ..Shape::I32 };
        let (mut offset, mut ids) = (function.words.start, Vec::new());
        while offset < function.words.end {
            let inst = self.module.at(offset)?;
            offset = inst.end();
            // The others start with a result type, or with an id that is no type.
            let starts_with_id = !matches!(inst.op, spirv::Op::Line | spirv::Op::NoLine);
            if let [ty, id, ..] = *inst.operands
                && starts_with_id
                && matches!(self.find(ty), Some(Entry::Type(ty)) if ty.shape == Some(WIDE))
            {
                ids.push(id);
            }
        }
        ids.sort_unstable();
        Ok(ids)
    }

    fn control(&mut self, op: Op, flags: Flags, args: &[Value]) -> Value {
        self.build_waiting_stores();
        self.code.push(Inst::new(op, nir::Type::VOID, Data::None).with_flags(flags), args)
    }

    fn jump(&mut self, op: Op) -> Flow {
        self.control(op, Flags::empty(), &[]);
        Flow::Jumps
    }

    fn close_scope(&mut self, bracket: Op) {
        let end = self.control(bracket, Flags::empty(), &[]);
        self.scopes.leave(end);
    }

    fn build_list(&mut self, body: &Body<'b>, list: List) -> Result<Flow> {
        self.nesting += 1;
        limit!(self.nesting, self.max_nesting, "levels of control flow and calls");
        let mut flow = Flow::FallsThrough;
        for step in &body.plan.lists[list as usize] {
            flow = self.build_step(body, step)?;
            if flow == Flow::Jumps {
                break;
            }
        }
        self.nesting -= 1;
        Ok(flow)
    }

    fn build_step(&mut self, body: &Body<'b>, step: &Step) -> Result<Flow> {
        match *step {
            Step::Block(block) if self.is_reached(block) => {
                self.build_block(body.function, block)?
            }
            Step::Loop { header, body: list, flags } if self.is_reached(header) => {
                self.build_loop(flags, |this| this.build_list(body, list))?;
            }
            Step::Block(_) | Step::Loop { .. } => {}
            Step::If { ref condition, arms, flags } => {
                if let Some(condition) = self.condition(body, condition)? {
                    return self
                        .build_if(condition, flags, |this, arm| this.build_list(body, arms[arm]));
                }
            }
            Step::Guard(region, list) => {
                let remains = !self.code.int(self.flag(body, region));
                self.build_if(remains.value, Flags::empty(), |this, arm| match arm {
                    0 => this.build_list(body, list),
                    _ => Ok(Flow::FallsThrough),
                })?;
            }
            Step::BreakIfLeft(region) => self.break_if(self.flag(body, region))?,
            Step::Enter(region) => self.set_flag(body, region, false),
            Step::Leave { from: mut region, to } => {
                self.set_flag(body, region, true);
                while region > to {
                    region = body.plan.regions[region as usize].parent;
                    self.set_flag(body, region, true);
                }
            }
            Step::Break => return Ok(self.jump(Op::Break)),
            Step::Continue => return Ok(self.jump(Op::Continue)),
        }
        Ok(Flow::FallsThrough)
    }

    fn is_reached(&self, block: BlockIndex) -> bool {
        self.blocks[block as usize].reached
    }

    fn flag(&self, body: &Body, region: Region) -> Value {
        self.load_scalar(body.flags[region as usize].expect("a region that is tested has a flag"))
    }

    fn set_flag(&self, body: &Body, region: Region, value: bool) {
        if let Some(flag) = body.flags[region as usize] {
            self.store_scalar(flag, self.code.bool(value).value);
        }
    }

    fn build_if(
        &mut self,
        condition: Value,
        flags: Flags,
        mut build_arm: impl FnMut(&mut Self, usize) -> Result<Flow>,
    ) -> Result<Flow> {
        if let Some(known) = self.code.known(condition) {
            return build_arm(self, usize::from(known == 0));
        }
        self.control(Op::If, flags, &[condition]);
        let mut flow = Flow::Jumps;
        for (arm, end) in [Op::Else, Op::EndIf].into_iter().enumerate() {
            self.scopes.enter();
            if build_arm(self, arm)? == Flow::FallsThrough {
                flow = Flow::FallsThrough;
            }
            self.close_scope(end);
        }
        Ok(flow)
    }

    fn break_if(&mut self, condition: Value) -> Result<()> {
        let arms = |this: &mut Self, arm| {
            Ok(if arm == 0 { this.jump(Op::Break) } else { Flow::FallsThrough })
        };
        self.build_if(condition, Flags::empty(), arms).map(drop)
    }

    fn build_loop(
        &mut self,
        flags: Flags,
        body: impl FnOnce(&mut Self) -> Result<Flow>,
    ) -> Result<()> {
        let start = self.control(Op::Loop, flags, &[]);
        let outer = self.innermost_loop.replace(start);
        let derivatives = self.kills.derivatives;
        self.scopes.enter();
        // Only lanes that were killed, or none at all, get to the end of the body.
        if body(self)? == Flow::FallsThrough {
            self.jump(Op::Break);
        }
        self.close_scope(Op::EndLoop);
        if self.kills.derivatives != derivatives {
            self.needs_helpers();
        }
        self.innermost_loop = outer;
        Ok(())
    }

    /// Builds `for (i = start; i < end; i += step) body(i)`.
    pub(super) fn counted_loop(
        &mut self,
        start: Value,
        end: u32,
        step: u32,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let counter = self.scalar_variable(nir::Type::B32);
        self.store_scalar(counter, start);
        self.build_loop(Flags::empty(), |this| {
            let index = this.code.int(this.load_scalar(counter));
            this.break_if((!index.ult(u64::from(end))).value)?;
            body(this, index.value)?;
            this.store_scalar(counter, (index + u64::from(step)).value);
            Ok(this.jump(Op::Continue))
        })
    }

    fn terminator(&self, block: BlockIndex) -> Result<Instruction<'b>> {
        self.module.at(self.module.index.blocks[block as usize].terminator)
    }

    /// `None` if the block that branches was left out.
    #[inline(never)]
    fn condition(&mut self, body: &Body, condition: &Condition) -> Result<Option<Value>> {
        let (Condition::Branch(header) | Condition::Case { header, .. }) = *condition;
        if !self.is_reached(header) {
            return Ok(None);
        }
        let id = self.terminator(header)?.word(0)?;
        let Condition::Case { literals, negated, fallen, .. } = *condition else {
            return self.scalar(id, Class::Bool).map(Some);
        };
        let selector = self.code.int(self.scalar(id, Class::Int)?);
        let matches =
            literals.iter().fold(self.code.bool(false), |any, &literal| any | selector.eq(literal));
        let matches = if negated { !matches } else { matches };
        let fallen = fallen.map(|region| self.code.int(self.flag(body, region)));
        Ok(Some(fallen.map_or(matches, |fallen| matches | fallen).value))
    }

    fn build_block(&mut self, function: &Function, index: BlockIndex) -> Result<()> {
        let block = &self.module.index.blocks[index as usize];
        let mut offset = block.start;
        while offset < block.terminator {
            let inst = self.module.at(offset)?;
            offset = inst.end();
            match inst.op {
                spirv::Op::FunctionCall => self.call(inst),
                spirv::Op::Phi => self.phi(inst, self.heads_loop(index)),
                _ => self.instruction(inst),
            }
            .map_err(|error| error.within(inst))?;
        }
        if function.has_phis {
            self.blocks[index as usize].marker = self.code.op(Op::Nop, &[]);
        }
        let terminator = self.module.at(block.terminator)?;
        self.end_block(function, terminator).map_err(|error| error.within(terminator))
    }

    fn heads_loop(&self, block: BlockIndex) -> bool {
        let merge = self.module.index.blocks[block as usize].merge;
        merge != 0 && self.module.at(merge).is_ok_and(|merge| merge.op == spirv::Op::LoopMerge)
    }

    /// Does what a terminator does besides branching, and notes which blocks it can reach.
    #[inline(never)]
    fn end_block(&mut self, function: &Function, inst: Instruction) -> Result<()> {
        let reach = |this: &mut Self, label: Id| {
            this.blocks[this.module.block(function, label)? as usize].reached = true;
            Ok(())
        };
        match inst.op {
            spirv::Op::Branch => reach(self, inst.word(0)?),
            spirv::Op::BranchConditional => {
                let [condition, on_true, on_false] = inst.words()?;
                match self.code.known(self.scalar(condition, Class::Bool)?) {
                    Some(known) => reach(self, if known != 0 { on_true } else { on_false }),
                    None => reach(self, on_true).and_then(|()| reach(self, on_false)),
                }
            }
            spirv::Op::Switch => {
                let selector = self.scalar(inst.word(0)?, Class::Int)?;
                let (ty, known) = (self.code.ty(selector), self.code.known(selector));
                let mut matched = false;
                for case in inst.rest(2).chunks_exact(ty.bytes().div_ceil(4) as usize + 1) {
                    let (literal, label) = case.split_at(case.len() - 1);
                    if known.is_none_or(|known| known == wide_literal(literal) & ty.mask()) {
                        matched = known.is_some();
                        reach(self, label[0])?;
                    }
                }
                if matched { Ok(()) } else { reach(self, inst.word(1)?) }
            }
            spirv::Op::ReturnValue => match self.frame.returned {
                Some(Returned::Variables(temporary)) => {
                    self.store_temporary(temporary, inst.word(0)?)
                }
                _ => {
                    self.frame.returned = Some(Returned::Id(inst.word(0)?));
                    Ok(())
                }
            },
            spirv::Op::Kill | spirv::Op::TerminateInvocation => {
                let kill = self.stop_lanes(Op::Terminate)?;
                if inst.op == spirv::Op::Kill {
                    self.kills.pending.push(kill);
                }
                Ok(())
            }
            spirv::Op::Return | spirv::Op::Unreachable => Ok(()),
            _ => Err(invalid!("the instruction belongs to another stage")),
        }
    }

    pub(super) fn stop_lanes(&self, op: Op) -> Result<Value> {
        self.require_fragment_stage()?;
        Ok(self.code.op(op, &[self.code.bool(true).value]))
    }

    /// Notes an operation that reads the other lanes of its quad, which earlier kills must spare.
    pub(super) fn needs_helpers(&mut self) {
        self.kills.derivatives += 1;
        for kill in self.kills.pending.drain(..) {
            self.code.shader_mut().inst_mut(kill).op = Op::Demote;
        }
    }
}
