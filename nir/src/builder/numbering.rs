//! Finds an earlier instruction that computes the same.
//!
//! An instruction is filed under its newest argument, which has room for a few. That takes no
//! hashing, and stays in the cache however large the shader is. The rest go into a hash table, as do
//! those that differ by their data: loads and the like come in dozens on the same arguments.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::{Data, Inst, Shader, Value};

const USERS: usize = 4;
/// For how many values room is cleared at a time.
const USERS_AHEAD: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u32,
    value: Value,
}

const VACANT: Entry = Entry { hash: 0, value: Value::NONE };

/// Holds the newest value of each computation. Entries outlive their scopes; the builder checks
/// that what it finds is visible.
#[derive(Clone, Debug)]
pub(super) struct Numbering {
    /// By value: the first computations of which it is the newest argument.
    users: Vec<[Value; USERS]>,
    /// Open-addressed.
    entries: Vec<Entry>,
    occupied: usize,
}

/// Where a computation is, or would go.
#[derive(Clone, Copy)]
pub(super) enum Bucket {
    User { of: Value, index: usize },
    Entry { index: usize, hash: u32 },
}

impl Numbering {
    pub fn with_capacity(values: usize) -> Self {
        Self {
            users: Vec::with_capacity(values + USERS_AHEAD),
            entries: vec![VACANT; (values / 4).next_power_of_two().clamp(64, 4096)],
            occupied: 0,
        }
    }

    /// The bucket of a computation, and the value there or else [`Value::NONE`].
    #[inline(always)]
    pub fn find(&self, shader: &Shader, inst: &Inst, args: &[Value]) -> (Bucket, Value) {
        const FEW: u32 = USERS as u32;
        if let (Data::None | Data::Index(..FEW), Some(&newest)) = (inst.data, args.iter().max()) {
            let users = self.users.get(newest.index()).unwrap_or(&[Value::NONE; USERS]);
            for (index, &user) in users.iter().enumerate() {
                if user == Value::NONE || computes(shader, user, inst, args) {
                    return (Bucket::User { of: newest, index }, user);
                }
            }
        }
        let (hash, mask) = (hash(inst, args), self.entries.len() - 1);
        let mut index = hash as usize & mask;
        loop {
            let entry = self.entries[index];
            if entry.value == Value::NONE
                || entry.hash == hash && computes(shader, entry.value, inst, args)
            {
                return (Bucket::Entry { index, hash }, entry.value);
            }
            index = (index + 1) & mask;
        }
    }

    #[inline(always)]
    pub fn record(&mut self, bucket: Bucket, value: Value) {
        match bucket {
            Bucket::User { of, index } => {
                if of.index() >= self.users.len() {
                    self.users.resize(of.index() + USERS_AHEAD, [Value::NONE; USERS]);
                }
                self.users[of.index()][index] = value;
            }
            Bucket::Entry { index, hash } => {
                self.occupied += usize::from(self.entries[index].value == Value::NONE);
                self.entries[index] = Entry { hash, value };
                if self.occupied * 2 > self.entries.len() {
                    self.grow();
                }
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        let mut larger = vec![VACANT; self.entries.len() * 4];
        let mask = larger.len() - 1;
        for &entry in self.entries.iter().filter(|entry| entry.value != Value::NONE) {
            let mut index = entry.hash as usize & mask;
            while larger[index].value != Value::NONE {
                index = (index + 1) & mask;
            }
            larger[index] = entry;
        }
        self.entries = larger;
    }
}

#[inline(always)]
fn computes(shader: &Shader, value: Value, inst: &Inst, args: &[Value]) -> bool {
    let other = &shader[value];
    (other.op, other.ty, other.flags) == (inst.op, inst.ty, inst.flags)
        && match (inst.data, other.data) {
            (Data::None, Data::None) => true,
            (Data::Constant(bits), Data::Constant(others)) => bits == others,
            (Data::Index(index), Data::Index(others)) => index == others,
            (Data::Memory(memory), Data::Memory(others)) => memory == others,
            (data, others) => data == others,
        }
        && shader.has_args(value, args)
}

#[inline(always)]
fn hash(inst: &Inst, args: &[Value]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write_u32(inst.op as u32 | u32::from(inst.ty.bits) << 8);
    match inst.data {
        Data::None => {}
        Data::Constant(bits) => hasher.write_u64(bits),
        Data::Index(index) => hasher.write_u32(index),
        Data::Memory(memory) => hasher.write_u32(memory.offset),
        data => data.hash(&mut hasher),
    }
    args.iter().for_each(|arg| hasher.write_u32(arg.0));
    hasher.finish() as u32
}
