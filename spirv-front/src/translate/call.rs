//! Inlines a call: binds its parameters, plans its function, and collects what it returns.

use nir::Value;

use super::Translator;
use super::control::{BlockState, Body};
use super::ids::{Entry, Fill};
use super::scopes::Temporary;
use super::types::{Shape, Ty};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, require};
use crate::index::Function;
use crate::structure::{self, Plan};

/// The state of the call being inlined.
#[derive(Clone, Copy, Default)]
pub struct Frame<'b> {
    returned: Option<Returned<'b>>,
    pub has_false_paths: bool,
    is_entry_point: bool,
    /// The innermost loop around the call.
    pub callers_loop: Option<Value>,
    /// The function's own.
    pub words: &'b [u32],
}

#[derive(Clone, Copy)]
enum Returned<'b> {
    /// By the function's only `OpReturnValue`.
    Id(Id),
    Variables(Temporary<'b>),
}

impl<'b> Translator<'b> {
    pub(super) fn call(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, callee] = inst.words()?;
        let line = self.code.builder().line;
        let result =
            self.inline(self.module.function(callee)?, inst.rest(3), Some(self.ty(ty)?))?;
        self.code.builder().line = line;
        result.map_or(Ok(()), |entry| self.define_copy(id, entry))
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
        let (is_entry_point, callers_loop) = (result.is_none(), self.innermost_loop);
        let words =
            &self.module.words()[function.words.start as usize..function.words.end as usize];
        let frame = Frame { words, returned: None, has_false_paths, is_entry_point, callers_loop };
        let caller = std::mem::replace(&mut self.frame, frame);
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

    /// For a terminator that ends the shader. It is planned as a return, which the entry point's does.
    pub(super) fn end_shader(&self) {
        if !self.frame.is_entry_point {
            self.code.op(nir::Op::Terminate, &[self.code.bool(true).value]);
        }
    }

    pub(super) fn return_value(&mut self, id: Id) -> Result<()> {
        if let Some(Returned::Variables(temporary)) = self.frame.returned {
            return self.store_temporary(temporary, id);
        }
        self.frame.returned = Some(Returned::Id(id));
        Ok(())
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
        let instructions = self.module.instructions(function.words.clone());
        for inst in instructions.take_while(|inst| inst.op != spirv::Op::Label) {
            if inst.op == spirv::Op::FunctionParameter {
                let argument =
                    arguments.next().ok_or_else(|| invalid!("an argument is missing"))?;
                let entry = self.entry(*argument)?;
                self.define_copy(inst.word(1)?, entry)?;
            }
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
                _ => wide
                    .get_or_insert_with(|| self.wide_results(function))
                    .binary_search(&selector)
                    .is_ok(),
            };
            1 + usize::from(is_wide)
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
    fn wide_results(&self, function: &Function) -> Vec<Id> {
        const WIDE: Shape = Shape { bits: 64, ..Shape::I32 };
        let is_wide = |ty| matches!(self.find(ty), Some(Entry::Type(ty)) if ty.shape == Some(WIDE));
        let wide_result = |inst: Instruction| match (inst.op, inst.operands) {
            // The others start with a result type, or with an id that is no type.
            (spirv::Op::Line | spirv::Op::NoLine, _) => None,
            (_, &[ty, id, ..]) if is_wide(ty) => Some(id),
            _ => None,
        };
        let instructions = self.module.instructions(function.words.clone());
        let mut ids: Vec<_> = instructions.filter_map(wide_result).collect();
        ids.sort_unstable();
        ids
    }
}
