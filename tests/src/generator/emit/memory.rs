//! Buffers, cells, push constants and the texture.

use spirv::{
    Decoration, Dim, ImageOperands, MemoryAccess, MemorySemantics, Op, Scope, StorageClass,
};

use self::layout::*;
use super::Emitter;
use super::assembler::{Assembler, Id};
use crate::generator::program::*;

/// What the host must provide. The resources are in set 0, in the order of these bindings.
pub mod layout {
    pub const INPUT: u32 = 0;
    pub const OUTPUT: u32 = 1;
    pub const UNIFORM: u32 = 2;
    pub const TEXTURE: u32 = 3;

    pub const CELL_BYTES: u32 = 128;
    pub const INPUT_CELLS: u32 = 64;
    /// One for each invocation, and the last for the counters.
    pub const OUTPUT_CELLS: u32 = 257;
    pub const UNIFORM_VECTORS: u32 = 8;
    pub const TEXTURE_SIDE: u32 = 4;
}

/// The arrays of a cell, as the bits of an element and the length. The last holds vectors.
const ARRAYS: [(u8, u32); 5] = [(8, 16), (16, 8), (32, 8), (64, 2), (128, 2)];
const VECTOR_BITS: u8 = 128;
/// The member after the arrays.
const DIGEST: u32 = ARRAYS.len() as u32;
const TABLE_LENGTH: u32 = 16;

pub struct Resources {
    /// The types of a cell, with an explicit layout and without.
    buffer_cell: Id,
    plain_cell: Id,
    output_block: Id,
    input: Id,
    output: Id,
    uniform: Id,
    push: Id,
    shared: Option<Id>,
    private: Option<Id>,
    mailboxes: Option<Id>,
    table: Id,
    texture: Id,
    image_type: Id,
}

fn element_type(asm: &mut Assembler, bits: u8) -> Id {
    if bits == VECTOR_BITS { asm.vector(WORD, 4) } else { asm.ty(Ty::Int(bits)) }
}

fn cell_type(asm: &mut Assembler, explicit: bool) -> Id {
    let mut array = |(bits, length)| {
        let element = element_type(asm, bits);
        asm.array(element, length, explicit.then_some(u32::from(bits) / 8))
    };
    let mut members = ARRAYS.map(&mut array).to_vec();
    members.push(asm.ty(WORD));
    let cell = asm.fresh_type(Op::TypeStruct, &members);
    for member in (0..=DIGEST).filter(|_| explicit) {
        let before =
            ARRAYS[..member as usize].iter().map(|&(bits, length)| u32::from(bits) / 8 * length);
        asm.offset_member(cell, member, before.sum());
    }
    cell
}

fn block(asm: &mut Assembler, members: &[(Id, u32)]) -> Id {
    let block =
        asm.fresh_type(Op::TypeStruct, &members.iter().map(|member| member.0).collect::<Vec<_>>());
    (0..).zip(members).for_each(|(member, &(_, offset))| asm.offset_member(block, member, offset));
    asm.decorate(block, Decoration::Block, &[])
}

fn bound(asm: &mut Assembler, class: StorageClass, ty: Id, binding: u32) -> Id {
    let variable = asm.global(class, ty, None);
    asm.decorate(variable, Decoration::DescriptorSet, &[0]);
    asm.decorate(variable, Decoration::Binding, &[binding])
}

impl Resources {
    pub fn declare(asm: &mut Assembler, program: &Program) -> Self {
        let (word, address, vector) = (asm.ty(WORD), asm.ty(Ty::Int(64)), asm.vector(WORD, 4));
        let (buffer_cell, plain_cell) = (cell_type(asm, true), cell_type(asm, false));
        let arrays = [
            (buffer_cell, INPUT_CELLS, CELL_BYTES),
            (buffer_cell, OUTPUT_CELLS, CELL_BYTES),
            (vector, UNIFORM_VECTORS, 16),
        ];
        let [input, output_block, uniform] = arrays.map(|(element, length, stride)| {
            let array = asm.array(element, length, Some(stride));
            block(asm, &[(array, 0)])
        });
        let input = bound(asm, StorageClass::StorageBuffer, input, INPUT);
        let words = asm.array(word, PUSH_WORDS, Some(4));
        let push = block(asm, &[(words, 0), (address, 4 * PUSH_WORDS)]);

        let entries: Vec<_> =
            (1..=TABLE_LENGTH).map(|at| asm.word(at.wrapping_mul(0x9e37_79b9) >> at)).collect();
        let table = asm.array(word, TABLE_LENGTH, None);
        let contents = asm.constant_of(Op::ConstantComposite, table, &entries);
        let image_type = asm.shared_type(Op::TypeImage, &[word, Dim::Dim2D as u32, 0, 0, 0, 1, 0]);
        let sampled = asm.shared_type(Op::TypeSampledImage, &[image_type]);
        let mut for_each_invocation = |element| {
            let array = asm.array(element, program.stage.workgroup_invocations(), None);
            asm.global(StorageClass::Workgroup, array, None)
        };
        Self {
            shared: program.uses(Memory::Shared).then(|| for_each_invocation(plain_cell)),
            mailboxes: program
                .has_action(|action| action == Action::Exchange && program.stage != Stage::Control)
                .then(|| for_each_invocation(word)),
            private: program
                .uses(Memory::Private)
                .then(|| asm.global(StorageClass::Private, plain_cell, None)),
            input: asm.decorate(input, Decoration::NonWritable, &[]),
            output: bound(asm, StorageClass::StorageBuffer, output_block, OUTPUT),
            uniform: bound(asm, StorageClass::Uniform, uniform, UNIFORM),
            texture: bound(asm, StorageClass::UniformConstant, sampled, TEXTURE),
            push: asm.global(StorageClass::PushConstant, push, None),
            table: asm.global(StorageClass::Private, table, Some(contents)),
            buffer_cell,
            plain_cell,
            output_block,
            image_type,
        }
    }
}

/// A variable, and the indices so far of an access chain into it.
struct Path {
    class: StorageClass,
    ids: Vec<Id>,
}

/// A pointer, with the memory operands that an access through it needs.
struct Pointer {
    id: Id,
    pointee: Id,
    operands: Vec<u32>,
}

impl Emitter<'_> {
    fn follow(&mut self, mut path: Path, indices: &[Id], pointee: Id, align: u32) -> Pointer {
        path.ids.extend(indices);
        let ty = self.asm.pointer(path.class, pointee);
        let physical = path.class == StorageClass::PhysicalStorageBuffer;
        let operands =
            if physical { vec![MemoryAccess::ALIGNED.bits(), align] } else { Vec::new() };
        Pointer { id: self.asm.typed(Op::AccessChain, ty, &path.ids), pointee, operands }
    }

    fn read(&mut self, pointer: &Pointer) -> Id {
        self.asm.typed(Op::Load, pointer.pointee, &[&[pointer.id], &pointer.operands[..]].concat())
    }

    fn write(&mut self, pointer: &Pointer, value: Id) {
        self.asm.effect(Op::Store, &[&[pointer.id, value], &pointer.operands[..]].concat());
    }

    fn word_at(&mut self, class: StorageClass, ids: Vec<Id>) -> Pointer {
        let word = self.asm.ty(WORD);
        self.follow(Path { class, ids }, &[], word, 4)
    }

    pub(super) fn read_word(&mut self, class: StorageClass, ids: Vec<Id>) -> Id {
        let pointer = self.word_at(class, ids);
        self.read(&pointer)
    }

    fn output_cell(&mut self, cell: Id) -> Path {
        let zero = self.asm.word(0);
        if !self.program.uses_address {
            return Path {
                class: StorageClass::StorageBuffer,
                ids: vec![self.resources.output, zero, cell],
            };
        }
        let (member, ty) = (self.asm.word(1), self.asm.ty(Ty::Int(64)));
        let address = self.follow(
            Path { class: StorageClass::PushConstant, ids: vec![self.resources.push] },
            &[member],
            ty,
            8,
        );
        let (address, class) = (self.read(&address), StorageClass::PhysicalStorageBuffer);
        let ty = self.asm.pointer(class, self.resources.output_block);
        Path { class, ids: vec![self.asm.typed(Op::ConvertUToPtr, ty, &[address]), zero, cell] }
    }

    /// A cell of the input, or else the invocation's own.
    fn cell(&mut self, memory: Memory, input_cell: Id) -> Path {
        let declared = "the memory is declared, since it is used";
        match memory {
            Memory::Input => {
                let cell =
                    self.asm.with(Op::BitwiseAnd, WORD, input_cell, u64::from(INPUT_CELLS) - 1);
                Path {
                    class: StorageClass::StorageBuffer,
                    ids: vec![self.resources.input, self.asm.word(0), cell],
                }
            }
            Memory::Output => {
                let own = self.invocation();
                self.output_cell(own)
            }
            Memory::Shared => Path {
                class: StorageClass::Workgroup,
                ids: vec![self.resources.shared.expect(declared), self.local_index()],
            },
            Memory::Private => Path {
                class: StorageClass::Private,
                ids: vec![self.resources.private.expect(declared)],
            },
        }
    }

    fn element(&mut self, cell: Path, bits: u8, index: Id) -> Pointer {
        let member =
            ARRAYS.iter().position(|array| array.0 == bits).expect("a cell has such an array");
        let index = self.asm.with(Op::BitwiseAnd, WORD, index, u64::from(ARRAYS[member].1) - 1);
        let (member, element) = (self.asm.word(member as u32), element_type(&mut self.asm, bits));
        self.follow(cell, &[member, index], element, u32::from(bits) / 8)
    }

    fn locate(&mut self, memory: Memory, ty: Option<Ty>, index: Id, input_cell: Id) -> Pointer {
        let cell = self.cell(memory, input_cell);
        self.element(cell, if let Some(Ty::Int(bits)) = ty { bits } else { VECTOR_BITS }, index)
    }

    /// Private and workgroup cells start as a copy of an input cell.
    pub(super) fn fill_own_cells(&mut self) {
        for memory in
            [Memory::Shared, Memory::Private].into_iter().filter(|&it| self.program.uses(it))
        {
            let own = self.invocation();
            let (source, target) = (self.cell(Memory::Input, own), self.cell(memory, own));
            let source = self.follow(source, &[], self.resources.buffer_cell, 0);
            let target = self.follow(target, &[], self.resources.plain_cell, 0);
            let contents = self.read(&source);
            let contents = self.asm.typed(Op::CopyLogical, target.pointee, &[contents]);
            self.write(&target, contents);
        }
    }

    pub(super) fn load(&mut self, memory: Memory, ty: Ty, index: Id, cell: Id) -> Id {
        let pointer = self.locate(memory, Some(ty), index, cell);
        self.read(&pointer)
    }

    pub(super) fn load_vector(&mut self, memory: Memory, index: Id, cell: Id) -> Id {
        let pointer = self.locate(memory, None, index, cell);
        self.read(&pointer)
    }

    pub(super) fn store(&mut self, memory: Memory, ty: Ty, index: Id, value: Id) {
        let pointer = self.locate(memory, Some(ty), index, 0);
        self.write(&pointer, value);
    }

    pub(super) fn store_vector(&mut self, memory: Memory, index: Id, value: Id) {
        let components = [value, self.asm.with(Op::IAdd, WORD, value, 1), index, value];
        let (vector, pointer) =
            (self.asm.construct(WORD, &components), self.locate(memory, None, index, 0));
        self.write(&pointer, vector);
    }

    pub(super) fn store_digest(&mut self, digest: Id) {
        let (cell, member, word) =
            (self.cell(Memory::Output, 0), self.asm.word(DIGEST), self.asm.ty(WORD));
        let pointer = self.follow(cell, &[member], word, 4);
        self.write(&pointer, digest);
    }

    fn relaxed(&mut self, op: Op, pointer: &Pointer, value: Id) -> Id {
        let (scope, relaxed) = (self.asm.word(Scope::Device as u32), self.asm.word(0));
        if op != Op::AtomicCompareExchange {
            return self.asm.op(op, WORD, &[pointer.id, scope, relaxed, value]);
        }
        // It matches about half of the time.
        let (old, bit) = (self.read(pointer), self.asm.with(Op::BitwiseAnd, WORD, value, 1));
        let comparand = self.asm.op(Op::BitwiseXor, WORD, &[old, bit]);
        self.asm.op(op, WORD, &[pointer.id, scope, relaxed, relaxed, value, comparand])
    }

    pub(super) fn atomic(&mut self, memory: Memory, op: Op, index: Id, value: Id) -> Id {
        let pointer = self.locate(memory, Some(WORD), index, 0);
        self.relaxed(op, &pointer, value)
    }

    pub(super) fn count(&mut self, op: Op, value: Id) {
        let counter = ATOMICS.iter().position(|&it| it == op).expect("the atomic commutes");
        let (last, counter) = (self.asm.word(OUTPUT_CELLS - 1), self.asm.word(counter as u32));
        let cell = self.output_cell(last);
        let pointer = self.element(cell, 32, counter);
        self.relaxed(op, &pointer, value);
    }

    pub(super) fn exchange(&mut self, value: Id, other: Id) -> Id {
        let mailboxes = self.resources.mailboxes.expect("the mailboxes are declared");
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let barrier = [Scope::Workgroup as u32, Scope::Workgroup as u32, semantics.bits()]
            .map(|it| self.asm.word(it));
        let other =
            self.asm.with(Op::UMod, WORD, other, self.program.stage.workgroup_invocations().into());
        let own = self.local_index();
        let own = self.word_at(StorageClass::Workgroup, vec![mailboxes, own]);
        self.write(&own, value);
        self.asm.effect(Op::ControlBarrier, &barrier);
        let received = self.read_word(StorageClass::Workgroup, vec![mailboxes, other]);
        self.asm.effect(Op::ControlBarrier, &barrier);
        received
    }

    pub(super) fn push_constant(&mut self, index: u32) -> Id {
        let ids = vec![self.resources.push, self.asm.word(0), self.asm.word(index)];
        self.read_word(StorageClass::PushConstant, ids)
    }

    pub(super) fn load_uniform(&mut self, index: Id) -> Id {
        let vector = self.asm.with(Op::BitwiseAnd, WORD, index, u64::from(UNIFORM_VECTORS) - 1);
        let ids = vec![self.resources.uniform, self.asm.word(0), vector, self.asm.word(index % 4)];
        self.read_word(StorageClass::Uniform, ids)
    }

    pub(super) fn load_table(&mut self, index: Id) -> Id {
        let index = self.asm.with(Op::BitwiseAnd, WORD, index, u64::from(TABLE_LENGTH) - 1);
        self.read_word(StorageClass::Private, vec![self.resources.table, index])
    }

    pub(super) fn texel(&mut self, op: Op, x: Id, y: Id) -> Id {
        let (asm, float) = (&mut self.asm, Ty::Float(32));
        let position =
            [x, y].map(|it| asm.with(Op::BitwiseAnd, WORD, it, u64::from(TEXTURE_SIDE) - 1));
        let (sampled, vector) = (
            asm.shared_type(Op::TypeSampledImage, &[self.resources.image_type]),
            asm.vector(WORD, 4),
        );
        let sampled = asm.typed(Op::Load, sampled, &[self.resources.texture]);
        let texel = if op == Op::ImageFetch {
            let image = asm.typed(Op::Image, self.resources.image_type, &[sampled]);
            let operands =
                [image, asm.construct(WORD, &position), ImageOperands::LOD.bits(), asm.word(0)];
            asm.typed(op, vector, &operands)
        } else {
            let [scale, centre] =
                [1.0, 0.5].map(|it| asm.float(float, it / f64::from(TEXTURE_SIDE)));
            let position = position.map(|it| {
                let it = asm.op(Op::ConvertUToF, float, &[it]);
                asm.glsl(spirv::GlslStd450Op::Fma, float, &[it, scale, centre])
            });
            let mut operands = vec![sampled, asm.construct(float, &position)];
            if op == Op::ImageSampleExplicitLod {
                operands.extend([ImageOperands::LOD.bits(), asm.float(float, 0.0)]);
            }
            asm.typed(op, vector, &operands)
        };
        let channels =
            [x % 4, y % 4].map(|channel| asm.op(Op::CompositeExtract, WORD, &[texel, channel]));
        asm.op(Op::IAdd, WORD, &channels)
    }
}
