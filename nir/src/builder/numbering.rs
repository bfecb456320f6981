//! Finds an earlier instruction that computes the same.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::{Data, Inst, Shader, Value};

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    value: Value,
}

const VACANT: Entry = Entry { hash: 0, value: Value::NONE };

/// An open-addressed table with the newest value of each computation. Entries outlive their
/// scopes; the builder checks that what it finds is visible.
pub(super) struct Numbering {
    entries: Vec<Entry>,
    occupied: usize,
}

/// Where a computation is, or would go.
#[derive(Clone, Copy)]
pub(super) struct Place {
    index: usize,
    hash: u32,
}

impl Numbering {
    pub fn with_capacity(values: usize) -> Self {
        Self { entries: vec![VACANT; (values * 2).next_power_of_two().max(64)], occupied: 0 }
    }

    #[inline]
    pub fn find(&self, shader: &Shader, inst: &Inst, args: &[Value]) -> (Place, Option<Value>) {
        let mut hasher = FxHasher::default();
        hasher.write_u32(inst.op as u32 | u32::from(inst.ty.bits) << 8);
        match inst.data {
            Data::None => {}
            Data::Constant(bits) => hasher.write_u64(bits),
            data => data.hash(&mut hasher),
        }
        args.iter().for_each(|arg| hasher.write_u32(arg.0));
        let hash = hasher.finish() as u32;

        let mask = self.entries.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let entry = self.entries[index];
            let Some(value) = entry.value.present() else { return (Place { index, hash }, None) };
            if entry.hash == hash {
                let other = &shader[value];
                if (other.op, other.ty, other.flags) == (inst.op, inst.ty, inst.flags)
                    && shader.args(value).iter().eq(args)
                    && other.data == inst.data
                {
                    return (Place { index, hash }, Some(value));
                }
            }
            index = (index + 1) & mask;
        }
    }

    #[inline]
    pub fn record(&mut self, Place { index, hash }: Place, value: Value) {
        self.occupied += usize::from(self.entries[index].value == Value::NONE);
        self.entries[index] = Entry { hash, value };
        if self.occupied * 2 > self.entries.len() {
            self.grow();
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
