//! Builds a function's control flow from its plan.

use nir::{Data, Flags, Inst, Op, Value};

use super::Translator;
use super::types::Class;
use crate::binary::{Id, Instruction, wide_literal};
use crate::error::{Error, Result, invalid};
use crate::index::Function;
use crate::structure::{BlockIndex, Condition, List, Plan, Region, Step};

#[derive(Clone, Copy)]
pub struct BlockState {
    /// A block that was built can branch here. Any other block is left out.
    pub reached: bool,
    /// The `nop` that ends it, in a function with phis.
    pub marker: Value,
}

impl BlockState {
    pub const UNREACHED: Self = Self { reached: false, marker: Value::NONE };
}

/// One inlined copy of a function.
pub struct Body<'b> {
    pub function: &'b Function,
    pub plan: &'b Plan<'b>,
    /// By region: the variable that is its flag.
    pub flags: &'b [Option<u32>],
}

/// Whether code may follow in the same nir scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    FallsThrough,
    Jumps,
}

impl<'b> Translator<'b> {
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

    pub(super) fn build_list(&mut self, body: &Body<'b>, list: List) -> Result<Flow> {
        self.nesting += 1;
        if self.nesting > self.max_nesting {
            return Err(Error::too_deep(self.max_nesting));
        }
        let mut flow = Flow::FallsThrough;
        for step in &body.plan.lists[list as usize] {
            flow = self.build_step(body, step)?;
            self.check_size()?;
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
        self.scopes.enter();
        // Only lanes that were killed, or none at all, get to the end of the body.
        if body(self)? == Flow::FallsThrough {
            self.jump(Op::Break);
        }
        self.close_scope(Op::EndLoop);
        self.innermost_loop = outer;
        Ok(())
    }

    /// Builds `for (i = start; i < end; i += step) body(i)`.
    pub(super) fn counted_loop(
        &mut self,
        start: Value,
        end: Value,
        step: u32,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let counter = self.scalar_variable(nir::Type::B32);
        self.store_scalar(counter, start);
        self.build_loop(Flags::empty(), |this| {
            let index = this.code.int(this.load_scalar(counter));
            this.break_if((!index.ult(this.code.int(end))).value)?;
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
            let start = std::mem::replace(&mut offset, inst.end());
            let built = match inst.op {
                spirv::Op::FunctionCall => self.call(inst),
                spirv::Op::Phi => self.phi(inst, self.heads_loop(index)),
                _ => self.instruction(inst),
            };
            if let Err(error) = built {
                return Err(error.within(self.module.at(start)?));
            }
            self.check_size()?;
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
            spirv::Op::ReturnValue => self.return_value(inst.word(0)?),
            spirv::Op::Kill | spirv::Op::TerminateInvocation => self.kill(inst.op),
            spirv::Op::Return | spirv::Op::Unreachable => Ok(()),
            spirv::Op::IgnoreIntersectionKHR | spirv::Op::TerminateRayKHR => {
                self.judge_hit(inst.op)
            }
            spirv::Op::EmitMeshTasksEXT => self.launch_meshes(inst),
            _ => Err(invalid!("the instruction belongs to another stage")),
        }
    }
}
