//! Writes a program as SPIR-V.

mod assembler;
mod control;
mod expression;
mod memory;
mod primitives;
mod stage;

use spirv::{AddressingModel, Capability, MemoryModel, Op, StorageClass};

use self::assembler::{Assembler, GLSL, Id, encode, string};
use self::control::Flow;
use self::memory::Resources;
pub use self::memory::layout;
use self::primitives::Links;
use self::stage::Interface;
pub use self::stage::picture;
use super::program::*;

struct Emitter<'p> {
    program: &'p Program,
    asm: Assembler,
    resources: Resources,
    interface: Interface,
    links: Links,
    functions: Vec<Id>,
    /// The private variable that sums up what an invocation has observed.
    digest: Id,
    /// By variable of the current function: its `OpVariable`, if it is in memory.
    pointers: Vec<Option<Id>>,
    flow: Flow,
}

pub fn emit(program: &Program) -> Vec<u32> {
    let mut asm = Assembler::default();
    let (word, zero) = (asm.ty(WORD), asm.word(0));
    let digest = asm.global(StorageClass::Private, word, Some(zero));
    let (resources, interface) =
        (Resources::declare(&mut asm, program), Interface::declare(&mut asm, program));
    let links = Links::declare(&mut asm, program);
    let mut emitter = Emitter {
        program,
        asm,
        resources,
        interface,
        links,
        functions: Vec::new(),
        digest,
        pointers: Vec::new(),
        flow: Flow::default(),
    };
    program.functions.iter().for_each(|body| emitter.function(body));
    let head = emitter.head();
    emitter.asm.finish(head)
}

impl Emitter<'_> {
    fn head(&self) -> Vec<u32> {
        use Capability::*;
        let mut capabilities = vec![
            Shader,
            Int8,
            Int16,
            Int64,
            Float16,
            Float64,
            StorageBuffer8BitAccess,
            StorageBuffer16BitAccess,
            PhysicalStorageBufferAddresses,
        ];
        match self.program.stage {
            Stage::Compute { .. } => capabilities.extend([
                GroupNonUniformVote,
                GroupNonUniformBallot,
                GroupNonUniformShuffle,
                GroupNonUniformArithmetic,
                GroupNonUniformQuad,
            ]),
            Stage::Fragment { .. } => {
                capabilities.extend([DerivativeControl, DemoteToHelperInvocation])
            }
            Stage::Control | Stage::Evaluation => {
                capabilities.extend([Tessellation, TessellationPointSize])
            }
            Stage::Geometry => capabilities.extend([Geometry, GeometryPointSize]),
            Stage::Vertex => {}
        }
        if self.program.has_form(|form| matches!(form, Form::Reduce(..))) {
            capabilities.push(GroupNonUniformClustered);
        }
        let mut head = Vec::new();
        capabilities.into_iter().for_each(|it| encode(&mut head, Op::Capability, &[it as u32]));
        for extension in ["SPV_EXT_demote_to_helper_invocation", "SPV_KHR_terminate_invocation"] {
            encode(&mut head, Op::Extension, &string(extension));
        }
        encode(&mut head, Op::ExtInstImport, &[vec![GLSL], string("GLSL.std.450")].concat());
        let models = [AddressingModel::PhysicalStorageBuffer64 as u32, MemoryModel::GLSL450 as u32];
        encode(&mut head, Op::MemoryModel, &models);
        self.entry_point(&mut head, self.functions[self.functions.len() - 1]);
        head
    }

    fn in_entry_point(&self) -> bool {
        self.functions.len() + 1 == self.program.functions.len()
    }

    fn function(&mut self, body: &[Statement]) {
        let (is_entry, asm) = (self.in_entry_point(), &mut self.asm);
        let word = asm.ty(WORD);
        let signature = match is_entry {
            true => vec![asm.shared_type(Op::TypeVoid, &[])],
            false => vec![word, asm.pointer(StorageClass::Function, word), word],
        };
        let ty = asm.shared_type(Op::TypeFunction, &signature);
        let id = asm.typed(Op::Function, signature[0], &[0, ty]);
        let parameters: Vec<_> =
            signature[1..].iter().map(|&ty| asm.typed(Op::FunctionParameter, ty, &[])).collect();
        self.flow = Flow::default();
        let label = asm.id();
        self.start_block(label);

        let asm = &mut self.asm;
        let declare = |variable: &Variable| {
            let pointee = asm.ty(variable.ty);
            let ty = asm.pointer(StorageClass::Function, pointee);
            variable
                .in_memory
                .then(|| asm.typed(Op::Variable, ty, &[StorageClass::Function as u32]))
        };
        self.pointers = self.program.variables.iter().map(declare).collect();
        if is_entry {
            self.identify_invocation();
            self.fill_own_cells();
        }
        self.initialize_variables(&parameters);
        self.statements(body);
        if self.flow.block.is_some() {
            self.leave_function();
        }
        self.asm.effect(Op::FunctionEnd, &[]);
        self.functions.push(id);
    }

    /// Each variable starts as input that differs between invocations as much as it may.
    fn initialize_variables(&mut self, parameters: &[Id]) {
        self.flow.values = vec![0; self.program.variables.len()];
        if let &[pointer, value] = parameters {
            (self.pointers[0], self.flow.values[1]) = (Some(pointer), value);
        }
        for (index, variable) in self.program.variables.iter().enumerate().skip(parameters.len()) {
            let word = |form| Expression::leaf(WORD, form);
            let load = |cell| Expression {
                ty: WORD,
                form: Form::Load(Memory::Input),
                operands: vec![word(Form::Constant(index as u64)), word(cell)],
            };
            let source = match variable.spread {
                Spread::Uniform => word(Form::Push(index as u32 % PUSH_WORDS)),
                Spread::Quads => load(Form::Quad),
                Spread::Divergent => load(Form::Invocation),
            };
            let source = self.expression(&source);
            let value = self.convert(source, WORD, variable.ty, true);
            self.assign(index, value);
        }
    }

    fn leave_function(&mut self) {
        if self.in_entry_point() {
            self.write_results();
            self.asm.effect(Op::Return, &[]);
        } else {
            let result = self.variable(1);
            self.asm.effect(Op::ReturnValue, &[result]);
        }
        self.flow.block = None;
    }

    fn variable(&mut self, index: usize) -> Id {
        match self.pointers[index] {
            Some(pointer) => self.asm.op(Op::Load, self.program.variables[index].ty, &[pointer]),
            None => self.flow.values[index],
        }
    }

    fn assign(&mut self, index: usize, value: Id) {
        match self.pointers[index] {
            Some(pointer) => self.asm.effect(Op::Store, &[pointer, value]),
            None => self.flow.values[index] = value,
        }
    }

    fn observe(&mut self, mut value: Id, ty: Ty) {
        if ty == Ty::Int(64) {
            let high = self.asm.with(Op::ShiftRightLogical, ty, value, 29);
            value = self.asm.op(Op::IAdd, ty, &[value, high]);
            let top = self.asm.with(Op::ShiftRightLogical, ty, value, 32);
            value = self.asm.op(Op::BitwiseXor, ty, &[value, top]);
        }
        let value = self.convert(value, ty, WORD, false);
        let digest = self.asm.op(Op::Load, WORD, &[self.digest]);
        let scaled = self.asm.with(Op::IMul, WORD, digest, 31);
        let digest = self.asm.op(Op::IAdd, WORD, &[scaled, value]);
        self.asm.effect(Op::Store, &[self.digest, digest]);
    }

    fn statements(&mut self, list: &[Statement]) {
        for statement in list {
            if self.flow.block.is_some() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let values: Vec<_> = statement.operands.iter().map(|it| self.expression(it)).collect();
        let (ty, bodies) =
            (statement.operands.last().map_or(WORD, |last| last.ty), &statement.bodies);
        match statement.action {
            Action::Assign(index) => self.assign(index, values[0]),
            Action::Swap(a, b) => {
                let (old_a, old_b) = (self.variable(a), self.variable(b));
                self.assign(a, old_b);
                self.assign(b, old_a);
            }
            Action::Observe => self.observe(values[0], ty),
            Action::Store(memory) => self.store(memory, ty, values[0], values[1]),
            Action::VectorStore(memory) => self.store_vector(memory, values[0], values[1]),
            Action::Atomic(memory, op) => {
                let old = self.atomic(memory, op, values[0], values[1]);
                self.observe(old, WORD);
            }
            Action::Count(op) => self.count(op, values[0]),
            Action::Exchange => {
                let other = match self.program.stage {
                    Stage::Control => self.exchange_in_patch(values[0], values[1]),
                    _ => self.exchange(values[0], values[1]),
                };
                self.observe(other, WORD);
            }
            Action::Hold(count) => self.hold(count, values[0], &bodies[0]),
            Action::Call(callee) => {
                let pointer = self.pointers[0].expect("the first variable is in memory");
                let result = self.asm.op(
                    Op::FunctionCall,
                    WORD,
                    &[self.functions[callee], pointer, values[0]],
                );
                self.observe(result, WORD);
            }
            Action::If(label) => self.selection(label, values[0], bodies),
            Action::Loop(label, test) => self.counted_loop(label, test, values[0], bodies),
            Action::Switch { label, default, falls } => {
                self.switch(label, (values[0], ty), default, falls, bodies)
            }
            Action::Jump(jump) => self.jump(jump, values.first().copied()),
            Action::Emit => self.write_results(),
            Action::Demote => self.asm.effect(Op::DemoteToHelperInvocation, &[]),
        }
    }

    /// Each value comes from the one before, and they are used in the other order.
    fn hold(&mut self, count: u32, seed: Id, body: &[Statement]) {
        let mut values = vec![seed];
        for step in 0..count as usize {
            let op = [Op::IAdd, Op::BitwiseXor, Op::IMul][step % 3];
            values.push(self.asm.op(op, WORD, &[values[step], values[step / 2]]));
            values[step + 1] =
                self.asm.with(Op::BitwiseXor, WORD, values[step + 1], step as u64 % 61 + 1);
        }
        self.statements(body);
        if self.flow.block.is_some() {
            let backwards =
                values.into_iter().rev().zip([Op::IAdd, Op::BitwiseXor].into_iter().cycle());
            let sum = backwards.fold(seed, |sum, (value, op)| self.asm.op(op, WORD, &[sum, value]));
            self.observe(sum, WORD);
        }
    }
}
