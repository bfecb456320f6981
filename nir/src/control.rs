//! Branches, loops, variables and memory for [`Code`], so that a whole routine is written as one.

use crate::{
    Access, AtomicOp, Code, Data, Flags, Int, Memory, Op, Slot, Space, Type, Value, Variable,
};

/// One scalar of a variable.
#[derive(Clone, Copy)]
pub struct Local<'c> {
    pub code: &'c Code,
    pub slot: Slot,
    pub row: Value,
}

impl<'c> Local<'c> {
    pub fn get(self) -> Int<'c> {
        let ty = self.code.shader().variables[self.slot.variable as usize].element;
        self.code.int(self.code.with_data(Op::LoadVariable, ty, Data::Slot(self.slot), &[self.row]))
    }

    pub fn set(self, value: Int) {
        let args = [self.row, value.value];
        self.code.with_data(Op::StoreVariable, Type::VOID, Data::Slot(self.slot), &args);
    }
}

impl Code {
    /// A variable that starts with this value.
    pub fn local<'c>(&'c self, first: Int) -> Local<'c> {
        let declared = Variable { element: first.ty(), rows: 1, columns: 1 };
        let slot = Slot { variable: self.builder().variable(declared), column: 0 };
        let local = Local { code: self, slot, row: self.u32(0).value };
        local.set(first);
        local
    }

    pub fn either(&self, condition: Int, if_true: impl FnOnce(), if_false: impl FnOnce()) {
        self.op(Op::If, &[condition.value]);
        if_true();
        self.op(Op::Else, &[]);
        if_false();
        self.op(Op::EndIf, &[]);
    }

    pub fn when(&self, condition: Int, body: impl FnOnce()) {
        self.either(condition, body, || {});
    }

    /// Runs the body until it [breaks](Self::break_if).
    pub fn repeat(&self, body: impl FnOnce()) {
        self.op(Op::Loop, &[]);
        body();
        self.op(Op::Continue, &[]);
        self.op(Op::EndLoop, &[]);
    }

    pub fn break_if(&self, condition: Int) {
        self.when(condition, || _ = self.op(Op::Break, &[]));
    }

    /// Two system values from this component on, as the halves of an address.
    pub fn system_address(&self, value: crate::SystemValue, first: u8) -> Int<'_> {
        self.system(value, first).pack(self.system(value, first + 1))
    }
}

/// A place in memory, at a multiple of four bytes.
#[derive(Clone, Copy)]
pub struct Pointer<'c> {
    memory: Memory,
    base: Value,
    offset: Int<'c>,
}

impl<'c> Pointer<'c> {
    /// In a space that has no base.
    pub fn within(space: Space, offset: Int<'c>) -> Self {
        let access = if space == Space::Push { Access::READ_ONLY } else { Access::empty() };
        Self { memory: Memory::new(space, access, 4), base: Value::NONE, offset }
    }

    pub fn global(address: Int<'c>, access: Access) -> Self {
        let memory = Memory::new(Space::Global, access, 4);
        Self { memory, base: address.value, offset: address.code.u32(0) }
    }

    pub fn plus(mut self, bytes: u32) -> Self {
        self.memory.offset = self.memory.offset.saturating_add(bytes);
        self
    }

    /// Further on by a number of bytes that does not make the offset wrap.
    pub fn at(self, bytes: Int<'c>) -> Self {
        let code = bytes.code;
        let sum = code.flagged(Op::IAdd, Flags::NO_WRAP, [self.offset.value, bytes.value]);
        Self { offset: code.int(sum), ..self }
    }

    /// Another [offset](Self::offset) in the same space.
    pub fn moved_to(self, offset: Int<'c>) -> Self {
        Self { memory: Memory { offset: 0, ..self.memory }, offset, ..self }
    }

    /// Its offset in its space.
    pub fn offset(self) -> Int<'c> {
        self.offset + u64::from(self.memory.offset)
    }

    /// A scalar or a vector, aligned as its components are.
    pub fn read(self, ty: Type) -> Value {
        let memory = Memory { align: (ty.bits / 8).min(4), ..self.memory };
        self.offset.code.with_data(Op::Load, ty, Data::Memory(memory), &self.address())
    }

    pub fn load<const N: usize>(self, at: u32) -> [Int<'c>; N] {
        let (code, dwords) = (self.offset.code, self.plus(at).read(Type::vector(32, N as u8)));
        std::array::from_fn(|index| code.int(code.extract(dwords, index as u32)))
    }

    pub fn dword(self, at: u32) -> Int<'c> {
        self.load::<1>(at)[0]
    }

    pub fn qword(self, at: u32) -> Int<'c> {
        let [low, high] = self.load(at);
        low.pack(high)
    }

    /// The values have one size.
    pub fn store(self, at: u32, values: &[Int]) {
        let (code, [base, offset]) = (self.offset.code, self.address());
        let data = code.vector(&Vec::from_iter(values.iter().map(|it| it.value)));
        let memory = Data::Memory(self.plus(at).memory);
        code.with_data(Op::Store, Type::VOID, memory, &[base, offset, data]);
    }

    /// Gives the old value.
    pub fn atomic(self, at: u32, atomic: AtomicOp, value: Int) -> Int<'c> {
        let (code, [base, offset]) = (self.offset.code, self.address());
        let memory = Data::Memory(Memory { atomic, ..self.plus(at).memory });
        let args = [base, offset, value.value, Value::NONE];
        code.int(code.with_data(Op::Atomic, value.ty(), memory, &args))
    }

    fn address(self) -> [Value; 2] {
        [self.base, self.offset.value]
    }
}
