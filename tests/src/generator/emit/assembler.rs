//! Collects the words of a SPIR-V module.

use std::collections::HashMap;

use spirv::{Decoration, GlslStd450Op as Glsl, Op, StorageClass};

use crate::generator::program::{Ty, WORD};

pub type Id = u32;

const VERSION_1_5: u32 = 0x1_0500;
pub const GLSL: Id = 1;

#[derive(Default)]
pub struct Assembler {
    last_id: Id,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
    declared: HashMap<(Op, Vec<u32>), Id>,
    pub globals: Vec<Id>,
    pub code: Vec<u32>,
}

pub fn encode(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend_from_slice(operands);
}

pub fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

impl Assembler {
    pub fn id(&mut self) -> Id {
        self.last_id = self.last_id.max(GLSL) + 1;
        self.last_id
    }

    /// `head` is all that comes before the decorations.
    pub fn finish(self, head: Vec<u32>) -> Vec<u32> {
        let header = vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.last_id + 1, 0];
        [header, head, self.decorations, self.declarations, self.code].concat()
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) -> Id {
        encode(&mut self.decorations, Op::Decorate, &[&[id, decoration as u32], operands].concat());
        id
    }

    pub fn offset_member(&mut self, id: Id, member: u32, offset: u32) {
        encode(
            &mut self.decorations,
            Op::MemberDecorate,
            &[id, member, Decoration::Offset as u32, offset],
        );
    }

    /// A type that is distinct from any other, so that it can have decorations of its own.
    pub fn fresh_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        encode(&mut self.declarations, op, &[&[id], operands].concat());
        id
    }

    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> Id {
        self.once(op, operands, |this| this.fresh_type(op, operands))
    }

    fn once(&mut self, op: Op, operands: &[u32], declare: impl FnOnce(&mut Self) -> Id) -> Id {
        let key = (op, operands.to_vec());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = declare(self);
        self.declared.insert(key, id);
        id
    }

    fn declare(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        encode(&mut self.declarations, op, &[&[ty, id], operands].concat());
        id
    }

    pub fn constant_of(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.once(op, &[&[ty], operands].concat(), |this| this.declare(op, ty, operands))
    }

    pub fn ty(&mut self, ty: Ty) -> Id {
        match ty {
            Ty::Bool => self.shared_type(Op::TypeBool, &[]),
            Ty::Int(bits) => self.shared_type(Op::TypeInt, &[bits.into(), 0]),
            Ty::Float(bits) => self.shared_type(Op::TypeFloat, &[bits.into()]),
        }
    }

    pub fn vector(&mut self, component: Ty, count: u32) -> Id {
        let component = self.ty(component);
        self.shared_type(Op::TypeVector, &[component, count])
    }

    /// With a stride, it has an explicit layout.
    pub fn array(&mut self, element: Id, length: u32, stride: Option<u32>) -> Id {
        let length = self.word(length);
        let array = self.fresh_type(Op::TypeArray, &[element, length]);
        stride.map_or(array, |stride| self.decorate(array, Decoration::ArrayStride, &[stride]))
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.shared_type(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn global(&mut self, class: StorageClass, pointee: Id, initializer: Option<Id>) -> Id {
        let ty = self.pointer(class, pointee);
        let id =
            self.declare(Op::Variable, ty, &[&[class as u32], initializer.as_slice()].concat());
        self.globals.push(id);
        id
    }

    /// A constant with the low bits of `bits`.
    pub fn bits(&mut self, ty: Ty, bits: u64) -> Id {
        let id = self.ty(ty);
        match ty {
            Ty::Bool => self.constant_of(
                if bits & 1 == 1 { Op::ConstantTrue } else { Op::ConstantFalse },
                id,
                &[],
            ),
            Ty::Int(size) | Ty::Float(size) => {
                self.constant_of(Op::Constant, id, &literal(size, bits))
            }
        }
    }

    pub fn word(&mut self, value: u32) -> Id {
        self.bits(WORD, value.into())
    }

    pub fn float(&mut self, ty: Ty, value: f64) -> Id {
        let bits = match ty {
            Ty::Float(16) => half::f16::from_f64(value).to_bits().into(),
            Ty::Float(32) => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.bits(ty, bits)
    }

    /// An instruction without a result.
    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.code, op, operands);
    }

    pub fn typed(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.effect(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn op(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Id {
        let ty = self.ty(ty);
        self.typed(op, ty, operands)
    }

    /// An operation on an integer and a constant.
    pub fn with(&mut self, op: Op, ty: Ty, value: Id, constant: u64) -> Id {
        let constant = self.bits(ty, constant);
        self.op(op, ty, &[value, constant])
    }

    pub fn glsl(&mut self, op: Glsl, ty: Ty, operands: &[Id]) -> Id {
        self.op(Op::ExtInst, ty, &[&[GLSL, op as u32], operands].concat())
    }

    pub fn construct(&mut self, component: Ty, components: &[Id]) -> Id {
        let ty = self.vector(component, components.len() as u32);
        self.typed(Op::CompositeConstruct, ty, components)
    }
}

/// The words of a literal of this many bits.
pub fn literal(size: u8, bits: u64) -> Vec<u32> {
    let bits = bits & u64::MAX >> (64 - size);
    [bits as u32, (bits >> 32) as u32][..usize::from(size.div_ceil(32))].to_vec()
}
