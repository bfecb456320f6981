//! The hits that a lane has found and no shader has judged yet: a ring on its stack, oldest first.

use nir::rays::call::hit;
use nir::{Float, Int, Local, Pointer};

const CAPACITY: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Candidates<'c> {
    ring: Pointer<'c>,
    /// The bytes of all that were ever added, and of all that were taken.
    added: Local<'c>,
    taken: Local<'c>,
}

impl<'c> Candidates<'c> {
    pub const BYTES: u32 = CAPACITY * hit::BYTES;

    pub fn new(ring: Pointer<'c>) -> Self {
        let code = ring.offset().code;
        Self { ring, added: code.local(code.u32(0)), taken: code.local(code.u32(0)) }
    }

    pub fn is_empty(self) -> Int<'c> {
        self.added.get().eq(self.taken.get())
    }

    pub fn is_full(self) -> Int<'c> {
        (self.added.get() - self.taken.get()).eq(u64::from(Self::BYTES))
    }

    /// Where the next one is written, before it is [added](Self::add).
    pub fn vacant(self) -> Pointer<'c> {
        self.place(self.added)
    }

    pub fn add(self) {
        self.added.set(self.added.get() + u64::from(hit::BYTES));
    }

    pub fn take(self) -> Pointer<'c> {
        let oldest = self.place(self.taken);
        self.taken.set(self.taken.get() + u64::from(hit::BYTES));
        oldest
    }

    /// Takes the oldest away until one is nearer than this.
    pub fn drop_beyond(self, end: Float<'c>) {
        end.code.repeat(|| {
            end.code.break_if(self.is_empty());
            end.code.break_if(self.place(self.taken).dword(hit::T).as_float().lt(end));
            self.take();
        });
    }

    pub fn clear_if(self, condition: Int<'c>) {
        self.added.set(self.added.get().unless(condition, self.taken.get()));
    }

    fn place(self, count: Local<'c>) -> Pointer<'c> {
        const _: () = assert!(Candidates::BYTES.is_power_of_two());
        self.ring.at(count.get() & u64::from(Self::BYTES - 1))
    }
}
