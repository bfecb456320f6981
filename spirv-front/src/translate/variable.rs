//! `OpVariable`. A global gets its storage when it is first used.

use nir::{Access, Barrier, Scope, Space, Storage, Value};
use smallvec::SmallVec;
use spirv::StorageClass;

use super::Translator;
use super::access::MemoryOperands;
use super::ids::{Entry, Fill};
use super::layout::{MAX_ALIGN, MemoryPlace, explicit_size};
use super::offset::Offset;
use super::pointer::{Place, Pointer};
use super::types::{MatrixLayout, PointerType, Ty};
use crate::binary::{Id, Instruction, missing_operand};
use crate::decorations::Marks;
use crate::error::{Result, limit, require};
use crate::limits;

/// The operand of `OpVariable` that gives its first value.
pub const INITIALIZER: usize = 3;
/// A local array up to this size is marked as undefined at each call in a loop. A larger one is
/// in memory, where its old contents cost nothing.
const MAX_FORGOTTEN_SCALARS: u32 = 64;

#[derive(Default)]
pub struct Globals<'b> {
    initialized: Vec<Instruction<'b>>,
    /// The module's workgroup variables that are blocks, in no order.
    shared_blocks: Vec<Id>,
    /// The types of the workgroup variables that have been given memory.
    shared_types: SmallVec<[Id; 8]>,
    /// This entry point's workgroup memory is blocks with explicit layouts, all at offset 0.
    pub has_shared_blocks: bool,
    /// The variables that are arrays of storage buffers, each with its type.
    pub buffer_arrays: Vec<(Id, Id)>,
}

/// An untyped variable has the type of its data in between.
fn initializer(variable: Instruction) -> Option<Id> {
    let is_untyped = variable.op == spirv::Op::UntypedVariableKHR;
    variable.operands.get(INITIALIZER + usize::from(is_untyped)).copied()
}

impl<'b> Translator<'b> {
    /// With the type of its data.
    fn variable_type(&self, variable: Instruction) -> Result<(&'b PointerType<'b>, Ty<'b>)> {
        let (pointer, pointee) = self.result_type(variable)?.pointer()?;
        if variable.op != spirv::Op::UntypedVariableKHR {
            return Ok((pointer, pointee));
        }
        use StorageClass::{PushConstant, StorageBuffer, Uniform, Workgroup};
        let has_layout =
            matches!(pointer.class, PushConstant | StorageBuffer | Uniform | Workgroup);
        require!(has_layout, "an untyped variable is of storage class {:?}", pointer.class);
        Ok((pointer, self.ty(variable.word(3)?)?))
    }

    pub(super) fn global_variable(&mut self, inst: Instruction<'b>) -> Result<()> {
        let id = inst.word(1)?;
        self.require_new(id)?;
        let (pointer, pointee) = self.variable_type(inst)?;
        match pointer.class {
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                self.note_resource(id, pointer.class, pointee);
                if pointer.class == StorageClass::StorageBuffer && self.is_buffer_array(pointee) {
                    self.globals.buffer_arrays.push((id, pointee.id));
                }
            }
            StorageClass::Workgroup if self.is_shared_block(pointee) => {
                self.globals.shared_blocks.push(id)
            }
            _ => {}
        }
        if initializer(inst).is_some() {
            self.globals.initialized.push(inst);
        }
        self.define(id, Entry::Unused(inst))
    }

    fn is_shared_block(&self, ty: Ty) -> bool {
        self.module.index.has_explicit_shared_layout
            && self.decorations().marks(ty.id).contains(Marks::BLOCK)
    }

    /// Either all of an entry point's workgroup variables are blocks or none is.
    pub(super) fn settle_shared_layout(&mut self, interface: &[Id]) {
        let lists_all_globals = self.lists_all_globals();
        let blocks = &mut self.globals.shared_blocks;
        blocks.sort_unstable();
        self.globals.has_shared_blocks = !blocks.is_empty()
            && (!lists_all_globals || interface.iter().any(|id| blocks.binary_search(id).is_ok()));
    }

    /// Whether an entry point's interface has more than its inputs and outputs.
    fn lists_all_globals(&self) -> bool {
        self.module.version() >= (1, 4)
    }

    /// Builds no code, so that it can happen anywhere.
    #[inline(never)]
    pub(super) fn declare_variable(&mut self, inst: Instruction<'b>) -> Result<Entry<'b>> {
        let (ty, id) = (self.result_type(inst)?, inst.word(1)?);
        let (pointer, pointee) = self.variable_type(inst)?;
        let place = match pointer.class {
            StorageClass::Private => self.local_storage(inst, pointee)?,
            StorageClass::Input => self.declare_input(id, pointee).map_err(|e| e.about([id]))?,
            StorageClass::Output => self.declare_output(id, pointee).map_err(|e| e.about([id]))?,
            StorageClass::Workgroup => self.declare_shared(pointee)?,
            StorageClass::PushConstant => {
                self.charge(pointee)?;
                let bytes = &mut self.reflection.push_constant_bytes;
                *bytes = explicit_size(pointee, MatrixLayout::default()).max(*bytes);
                let mut place = MemoryPlace::new(Space::Push, 0, MAX_ALIGN, true);
                place.access = Access::READ_ONLY;
                Place::Memory(place)
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                self.declare_resource(id, pointer.class, pointee)?
            }
            StorageClass::TaskPayloadWorkgroupEXT => Place::Memory(self.declare_payload(pointee)?),
            class => Place::Memory(self.declare_ray_variable(class, pointee)?),
        };
        let mut pointer = Pointer { pointee: ty.pointer()?.1, place };
        self.inherit_non_uniform(id, &mut pointer);
        let entry = Entry::Pointer(ty, self.arena.alloc(pointer));
        self.define_global(id, entry)?;
        Ok(entry)
    }

    fn local_storage(&mut self, inst: Instruction, pointee: Ty<'b>) -> Result<Place<'b>> {
        Ok(match self.constant_table(inst, pointee)? {
            Some(table) => Place::Memory(table),
            None => Place::Private(self.private_storage(pointee, false)?),
        })
    }

    fn declare_shared(&mut self, pointee: Ty<'b>) -> Result<Place<'b>> {
        require!(
            self.stage.has_workgroups(),
            "only a compute, task or mesh shader has workgroup memory"
        );
        self.charge(pointee)?;
        let explicit = self.globals.has_shared_blocks;
        require!(
            self.is_shared_block(pointee) == explicit,
            "the workgroup variables of an entry point must be all blocks or none, and all listed"
        );
        self.globals.shared_types.push(pointee.id);
        let used = self.code.shader().info.shared_bytes;
        let (start, size) = match explicit {
            true => (0, explicit_size(pointee, MatrixLayout::default())),
            // The lines of a cooperative matrix count on it.
            false if self.reflection.has_matrices => {
                (used.next_multiple_of(MAX_ALIGN), pointee.size)
            }
            // As well aligned as its size allows, so that accesses can be wide.
            false => (
                used.next_multiple_of(1 << (pointee.size | MAX_ALIGN).trailing_zeros()),
                pointee.size,
            ),
        };
        let end = start.saturating_add(size).max(used);
        let types = self.globals.shared_types.iter().copied();
        limit!(end, limits::SHARED_BYTES, "bytes of workgroup memory", about types);
        self.code.shader_mut().info.shared_bytes = end;
        Ok(Place::Memory(MemoryPlace::new(Space::Shared, start, MAX_ALIGN, explicit)))
    }

    pub(super) fn function_variable(&mut self, inst: Instruction) -> Result<()> {
        let (ty, id) = (self.result_type(inst)?, inst.word(1)?);
        let (_, pointee) = ty.pointer()?;
        let pointer =
            self.arena.alloc(Pointer { pointee, place: self.local_storage(inst, pointee)? });
        self.define(id, Entry::Pointer(ty, pointer))?;
        let contents = match inst.operands.get(INITIALIZER) {
            Some(&initializer) => self.typed(initializer, pointee)?,
            None if self.innermost_loop.is_some() && pointee.scalars <= MAX_FORGOTTEN_SCALARS => {
                self.filled(pointee, Fill::Undefined)?.scalars
            }
            None => return Ok(()),
        };
        self.write(pointer, contents, MemoryOperands::default())
    }

    pub(super) fn initialize_globals(&mut self, interface: &[Id]) -> Result<()> {
        if self.globals.initialized.is_empty() {
            return Ok(());
        }
        let mut interface = interface.to_vec();
        interface.sort_unstable();
        let lists_all_globals = self.lists_all_globals();
        for inst in std::mem::take(&mut self.globals.initialized) {
            let (id, class) = (inst.word(1)?, self.result_type(inst)?.pointer()?.0.class);
            let unused = match class {
                StorageClass::Workgroup if !self.stage.has_workgroups() => true,
                StorageClass::Workgroup | StorageClass::Private if !lists_all_globals => false,
                _ => interface.binary_search(&id).is_err(),
            };
            if !unused {
                self.initialize(inst, class).map_err(|error| error.within(inst))?;
            }
        }
        // Only variables that start as zero have been given workgroup memory so far.
        if self.code.shader().info.shared_bytes != 0 {
            self.zero_shared_memory()?;
        }
        Ok(())
    }

    fn initialize(&mut self, inst: Instruction, class: StorageClass) -> Result<()> {
        let initializer = initializer(inst).ok_or_else(missing_operand)?;
        let pointer = self.pointer(inst.word(1)?)?;
        let pointer = self.seen_as(pointer, self.variable_type(inst)?.1);
        if class == StorageClass::Workgroup {
            let zeros = self
                .typed(initializer, pointer.pointee)?
                .iter()
                .all(|&scalar| self.code.known(scalar) == Some(0));
            require!(zeros, "workgroup memory can only start as zero");
            return Ok(());
        }
        let contents = self.typed(initializer, pointer.pointee)?;
        self.write(pointer, contents, MemoryOperands::default())
    }

    fn zero_shared_memory(&mut self) -> Result<()> {
        let code = self.code;
        let bytes = code.shader().info.shared_bytes.next_multiple_of(MAX_ALIGN);
        code.shader_mut().info.shared_bytes = bytes;
        let step = code.shader().info.workgroup_invocations() * MAX_ALIGN;
        let start = code.system(nir::SystemValue::LocalInvocationIndex, 0) * u64::from(MAX_ALIGN);
        self.counted_loop(start.value, code.u32(bytes).value, step, |this, dynamic: Value| {
            let mut place = MemoryPlace::new(Space::Shared, 0, MAX_ALIGN, false);
            place.offset = Offset { dynamic, constant: 0 };
            this.write_memory(
                &place,
                &[this.zero; MAX_ALIGN as usize / 4],
                MemoryOperands::default(),
            )
        })?;
        let (execution, memory) = (Scope::Workgroup, Scope::Workgroup);
        self.emit_barrier(Barrier {
            execution,
            memory,
            storage: Storage::SHARED,
            acquire: true,
            release: true,
        });
        Ok(())
    }
}
