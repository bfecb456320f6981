//! Appends instructions to a shader, simplifying them on the way.

use crate::{Data, Flags, Inst, Line, Op, ResultType, Shader, Type, Value, Variable};

pub struct Builder {
    shader: Shader,
    /// Given to each new instruction.
    pub line: Line,
    /// Given to each new ALU instruction.
    pub flags: Flags,
}

impl Builder {
    pub fn new(shader: Shader) -> Self {
        Self { shader, line: Line::UNKNOWN, flags: Flags::empty() }
    }

    pub fn finish(self) -> Shader {
        self.shader
    }

    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    pub fn shader_mut(&mut self) -> &mut Shader {
        &mut self.shader
    }

    pub fn ty(&self, value: Value) -> Type {
        self.shader[value].ty
    }

    /// Appends any instruction, control flow included. What comes back may be an older or a
    /// simpler value that means the same.
    pub fn push(&mut self, mut inst: Inst, args: &[Value]) -> Value {
        inst.line = self.line;
        let value = self.shader.create(inst, args);
        self.shader.body.push(value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.shader.create(Inst::new(Op::Const, ty, Data::Constant(bits & ty.mask())), &[])
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::B32, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, value.into())
    }

    /// `value`, rounded to a float of this type.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match ty.bits {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.constant(ty, bits)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.shader.create(Inst::new(Op::Undef, ty, Data::None), &[])
    }

    /// An operation without data, whose type follows from its arguments.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = match op.info().result {
            ResultType::Void => Type::VOID,
            ResultType::Bool => Type::BOOL,
            ResultType::B32 => Type::B32,
            ResultType::Arg(index) => self.ty(args[usize::from(index)]),
            ResultType::Given => panic!("{op:?} needs a type"),
        };
        self.typed(op, ty, args)
    }

    /// An operation without data that gives this type.
    pub fn typed(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let flags = if op.is(crate::Properties::ALU) { self.flags } else { Flags::empty() };
        self.push(Inst::new(op, ty, Data::None).with_flags(flags), args)
    }

    /// A vector of the components, or the only one.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        match components {
            [only] => *only,
            _ => {
                let ty = Type::vector(self.ty(components[0]).bits, components.len() as u8);
                self.typed(Op::Vector, ty, components)
            }
        }
    }

    /// A component of a vector. A scalar is its own component 0.
    pub fn extract(&mut self, vector: Value, index: u32) -> Value {
        match self.ty(vector) {
            Type { count: 1, .. } => vector,
            ty => self.push(Inst::new(Op::Extract, ty.component(), Data::Index(index)), &[vector]),
        }
    }

    pub fn variable(&mut self, variable: Variable) -> u32 {
        self.shader.variables.push(variable);
        self.shader.variables.len() as u32 - 1
    }
}
