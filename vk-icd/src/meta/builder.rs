//! Writes the SPIR-V of the driver's own shaders, with typed values on top of `rspirv`.

use rspirv::binary::Assemble;
use rspirv::dr::{self, InsertPoint, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, Op, SelectionControl, StorageClass, Word,
};

use crate::physical::limits::MAX_PUSH_CONSTANT_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Uint,
    Sint,
    Float,
    Uint64,
}

/// A scalar, or a vector of so many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type(pub Scalar, pub u32);

pub const BOOL: Type = Type(Scalar::Bool, 1);
pub const UINT: Type = Type(Scalar::Uint, 1);
pub const FLOAT: Type = Type(Scalar::Float, 1);

#[derive(Clone, Copy)]
pub struct Value {
    pub id: Word,
    pub ty: Type,
}

/// A storage buffer or the push constants, as an array of dwords.
#[derive(Clone, Copy)]
pub struct Dwords(Word, StorageClass);

/// A module with one function, `main`.
pub struct Builder {
    pub module: dr::Builder,
    model: ExecutionModel,
    main: Word,
    globals: Vec<Word>,
    push_constants: Option<Dwords>,
}

impl Builder {
    pub fn vertex() -> Self {
        Self::new(ExecutionModel::Vertex)
    }

    pub fn fragment() -> Self {
        let mut builder = Self::new(ExecutionModel::Fragment);
        builder.mode(ExecutionMode::OriginUpperLeft, &[]);
        builder
    }

    pub fn compute(workgroup_size: [u32; 3]) -> Self {
        let mut builder = Self::new(ExecutionModel::GLCompute);
        builder.mode(ExecutionMode::LocalSize, &workgroup_size);
        builder
    }

    fn new(model: ExecutionModel) -> Self {
        let mut module = dr::Builder::new();
        module.set_version(1, 5);
        module.capability(Capability::Shader);
        module.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let void = module.type_void();
        let signature = module.type_function(void, []);
        let main = module.begin_function(void, None, FunctionControl::NONE, signature);
        let main = main.expect("no function is open");
        module.begin_block(None).expect("no block is open");
        Self { module, model, main, globals: Vec::new(), push_constants: None }
    }

    pub fn finish(mut self) -> Vec<u32> {
        self.module.ret().and(self.module.end_function()).expect("a block is open");
        self.module.entry_point(self.model, self.main, "main", &self.globals);
        self.module.module().assemble()
    }

    pub fn mode(&mut self, mode: ExecutionMode, arguments: &[u32]) {
        self.module.execution_mode(self.main, mode, arguments);
    }

    pub fn type_id(&mut self, Type(scalar, count): Type) -> Word {
        let scalar = match scalar {
            Scalar::Bool => self.module.type_bool(),
            Scalar::Uint => self.module.type_int(32, 0),
            Scalar::Sint => self.module.type_int(32, 1),
            Scalar::Float => self.module.type_float(32, None),
            Scalar::Uint64 => self.module.type_int(64, 0),
        };
        if count == 1 { scalar } else { self.module.type_vector(scalar, count) }
    }

    pub fn uint(&mut self, value: u32) -> Value {
        self.constant(UINT, value)
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.constant(FLOAT, value.to_bits())
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Value {
        let type_id = self.type_id(ty);
        Value { id: self.module.constant_bit32(type_id, bits), ty }
    }

    /// Any instruction, with a result if it is given a type.
    pub fn emit(&mut self, op: Op, type_id: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.module.id();
        let instruction = Instruction::new(op, type_id, type_id.map(|_| id), operands);
        self.module.insert_into_block(InsertPoint::End, instruction).expect("a block is open");
        id
    }

    pub fn op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let type_id = self.type_id(ty);
        let operands = operands.iter().map(|value| Operand::IdRef(value.id)).collect();
        Value { id: self.emit(op, Some(type_id), operands), ty }
    }

    /// An operation whose result has the type of `left`.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, left.ty, &[left, right])
    }

    /// `left` and a constant.
    pub fn with_uint(&mut self, op: Op, left: Value, right: u32) -> Value {
        let right = self.uint(right);
        self.binary(op, left, right)
    }

    /// A conversion or a bit cast of each component.
    pub fn convert(&mut self, op: Op, to: Scalar, value: Value) -> Value {
        if value.ty.0 == to { value } else { self.op(op, Type(to, value.ty.1), &[value]) }
    }

    pub fn vector(&mut self, components: &[Value]) -> Value {
        self.op(
            Op::CompositeConstruct,
            Type(components[0].ty.0, components.len() as u32),
            components,
        )
    }

    pub fn component(&mut self, vector: Value, index: u32) -> Value {
        let ty = Type(vector.ty.0, 1);
        let type_id = self.type_id(ty);
        let operands = vec![Operand::IdRef(vector.id), Operand::LiteralBit32(index)];
        Value { id: self.emit(Op::CompositeExtract, Some(type_id), operands), ty }
    }

    pub fn only_if(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (then, merge) = (self.module.id(), self.module.id());
        let module = &mut self.module;
        module
            .selection_merge(merge, SelectionControl::NONE)
            .and(module.branch_conditional(condition.id, then, merge, []))
            .and(module.begin_block(Some(then)))
            .expect("a block is open");
        body(self);
        self.module
            .branch(merge)
            .and(self.module.begin_block(Some(merge)))
            .expect("a block is open");
    }

    pub fn global(&mut self, class: StorageClass, type_id: Word) -> Word {
        let (pointer, id) = (self.module.type_pointer(None, class, type_id), self.module.id());
        let variable = Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class.into()]);
        self.module.module_mut().types_global_values.push(variable);
        self.globals.push(id);
        id
    }

    /// Puts a variable at a binding of set 0.
    pub fn bind(&mut self, variable: Word, binding: u32) {
        self.module.decorate(variable, Decoration::DescriptorSet, [0u32.into()]);
        self.module.decorate(variable, Decoration::Binding, [binding.into()]);
    }

    pub fn input(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        let type_id = self.type_id(ty);
        let variable = self.global(StorageClass::Input, type_id);
        self.module.decorate(variable, Decoration::BuiltIn, [built_in.into()]);
        self.op(Op::Load, ty, &[Value { id: variable, ty }])
    }

    pub fn output(&mut self, built_in: BuiltIn, value: Value) {
        self.decorated_output(Decoration::BuiltIn, built_in.into(), value);
    }

    pub fn color_output(&mut self, slot: u32, value: Value) {
        self.decorated_output(Decoration::Location, slot.into(), value);
    }

    fn decorated_output(&mut self, decoration: Decoration, argument: Operand, value: Value) {
        let type_id = self.type_id(value.ty);
        let variable = self.global(StorageClass::Output, type_id);
        self.module.decorate(variable, decoration, [argument]);
        self.emit(Op::Store, None, vec![Operand::IdRef(variable), Operand::IdRef(value.id)]);
    }

    pub fn buffer(&mut self, binding: u32) -> Dwords {
        let (dword, array) = (self.type_id(UINT), self.module.id());
        self.module.type_runtime_array_id(Some(array), dword);
        let buffer = self.block(StorageClass::StorageBuffer, array);
        self.bind(buffer.0, binding);
        buffer
    }

    /// One dword of the push constants.
    pub fn push_constant(&mut self, index: u32, scalar: Scalar) -> Value {
        let all = self.push_constants.unwrap_or_else(|| {
            let length = self.uint(MAX_PUSH_CONSTANT_BYTES as u32 / 4);
            let (dword, array) = (self.type_id(UINT), self.module.id());
            self.module.type_array_id(Some(array), dword, length.id);
            self.block(StorageClass::PushConstant, array)
        });
        self.push_constants = Some(all);
        let index = self.uint(index);
        let bits = self.load(all, index);
        self.convert(Op::Bitcast, scalar, bits)
    }

    fn block(&mut self, class: StorageClass, array: Word) -> Dwords {
        let block = self.module.id();
        self.module.type_struct_id(Some(block), [array]);
        self.module.decorate(array, Decoration::ArrayStride, [4u32.into()]);
        self.module.decorate(block, Decoration::Block, []);
        self.module.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
        Dwords(self.global(class, block), class)
    }

    pub fn load(&mut self, from: Dwords, index: Value) -> Value {
        let id = self.pointer(from, index);
        self.op(Op::Load, UINT, &[Value { id, ty: UINT }])
    }

    pub fn store(&mut self, to: Dwords, index: Value, value: Value) {
        let pointer = self.pointer(to, index);
        self.emit(Op::Store, None, vec![Operand::IdRef(pointer), Operand::IdRef(value.id)]);
    }

    fn pointer(&mut self, Dwords(variable, class): Dwords, index: Value) -> Word {
        let (dword, member) = (self.type_id(UINT), self.uint(0));
        let pointer = self.module.type_pointer(None, class, dword);
        let chain = [variable, member.id, index.id].map(Operand::IdRef);
        self.emit(Op::AccessChain, Some(pointer), chain.into())
    }
}
