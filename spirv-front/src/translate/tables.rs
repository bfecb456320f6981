//! Finds the variables that only ever hold one constant array, which then goes beside the code.
//!
//! Compilers write `table[i]` as a copy of the whole constant into a local variable, and a load
//! from that. A read before the copy would be undefined, so where it stands does not matter.

use nir::{Access, Space};
use spirv::Op;

use super::Translator;
use super::layout::{BUFFER_ALIGN, MemoryPlace, stored_bytes};
use super::pointer::{Place, Pointer};
use super::types::{Kind, Ty};
use super::variable::INITIALIZER;
use crate::Module;
use crate::binary::{Id, Instruction};
use crate::error::Result;

/// Choosing among fewer takes less than a load.
const MIN_SCALARS: u32 = 9;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Unwritten,
    /// A pointer into this variable.
    Into(Id),
    Holds(Id),
    Varies,
    /// A constant that is large enough, and its offset once it is in the data.
    Constant(Option<u32>),
}

#[derive(Default)]
pub struct Tables {
    constants: Vec<Id>,
    /// By id. Empty until a variable might be a table.
    uses: Vec<Use>,
}

fn is_large_array(ty: Ty) -> bool {
    matches!(ty.kind, Kind::Array { .. }) && ty.scalars >= MIN_SCALARS
}

impl Tables {
    pub fn note_constant(&mut self, id: Id, ty: Ty) {
        if is_large_array(ty) {
            self.constants.push(id);
        }
    }

    fn get(&self, id: Id) -> Use {
        self.uses.get(id as usize).copied().unwrap_or(Use::Varies)
    }

    fn set(&mut self, id: Id, new: Use) {
        if let Some(slot) = self.uses.get_mut(id as usize) {
            *slot = new;
        }
    }

    fn root(&self, pointer: Id) -> Id {
        if let Use::Into(root) = self.get(pointer) { root } else { pointer }
    }

    fn may_write(&mut self, pointer: Id) {
        let root = self.root(pointer);
        if !matches!(self.get(root), Use::Constant(_)) {
            self.set(root, Use::Varies);
        }
    }

    fn store(&mut self, pointer: Id, value: Id) {
        let first = self.get(pointer) == Use::Unwritten || self.get(pointer) == Use::Holds(value);
        match self.get(value) {
            Use::Constant(_) if first => self.set(pointer, Use::Holds(value)),
            _ => self.may_write(pointer),
        }
    }

    fn scan(&mut self, module: &Module) {
        self.uses = vec![Use::Unwritten; module.bound()];
        self.constants.iter().for_each(|&id| self.uses[id as usize] = Use::Constant(None));
        for function in &module.index.functions {
            module.instructions(function.words.clone()).for_each(|inst| self.note(inst));
        }
    }

    fn note(&mut self, inst: Instruction) {
        use Op::*;
        match (inst.op, inst.operands) {
            (Store, &[pointer, value, ..]) => self.store(pointer, value),
            (
                AccessChain | InBoundsAccessChain | PtrAccessChain | CopyObject,
                &[_, id, base, ..],
            ) => self.set(id, Use::Into(self.root(base))),
            (CopyMemory | ReturnValue, &[pointer, ..]) | (ExtInst, &[.., pointer]) => {
                self.may_write(pointer)
            }
            (FunctionCall, _) => inst.rest(3).iter().for_each(|&argument| self.may_write(argument)),
            _ => {}
        }
    }
}

impl<'b> Translator<'b> {
    /// The place of the variable's contents, if it is a table.
    pub(super) fn constant_table(
        &mut self,
        variable: Instruction,
        ty: Ty<'b>,
    ) -> Result<Option<MemoryPlace>> {
        if self.tables.constants.is_empty() || !is_large_array(ty) {
            return Ok(None);
        }
        if self.tables.uses.is_empty() {
            self.tables.scan(self.module);
        }
        let id = variable.word(1)?;
        if let Some(&initializer) = variable.operands.get(INITIALIZER) {
            self.tables.store(id, initializer);
        }
        let Use::Holds(constant) = self.tables.get(id) else { return Ok(None) };

        let place = |offset| {
            let mut place = MemoryPlace::new(Space::Constant, offset, BUFFER_ALIGN, false);
            place.access = Access::READ_ONLY;
            place
        };
        let mut scalars = self.typed(constant, ty)?.iter();
        if let Use::Constant(Some(offset)) = self.tables.get(constant) {
            return Ok(Some(place(offset)));
        }
        self.charge(ty)?;
        let offset = (self.code.shader().constant_data.len() as u32)
            .next_multiple_of(ty.align.max(BUFFER_ALIGN));
        let mut bytes = vec![0; ty.size.next_multiple_of(BUFFER_ALIGN) as usize];
        self.for_each_leaf(
            &Pointer { pointee: ty, place: Place::Memory(place(0)) },
            &mut |this, place, leaf| {
                let Place::Memory(place) = place else { return Ok(()) };
                let size = stored_bytes(leaf.bits) as usize;
                let components = bytes[place.offset.constant as usize..].chunks_exact_mut(size);
                for (component, &scalar) in components.take(leaf.count.into()).zip(&mut scalars) {
                    component.copy_from_slice(
                        &this.code.known(scalar).unwrap_or(0).to_le_bytes()[..size],
                    );
                }
                Ok(())
            },
        )?;
        let data = &mut self.code.shader_mut().constant_data;
        data.resize(offset as usize, 0);
        data.extend(bytes);
        self.tables.set(constant, Use::Constant(Some(offset)));
        Ok(Some(place(offset)))
    }
}
