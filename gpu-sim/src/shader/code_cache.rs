//! The caches that keep decoded code.

use std::collections::hash_map;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use amdgpu::Target;
use amdgpu::isa::{Format, Opcode, OpcodeFlags};
use rustc_hash::FxHashMap;

use super::declared::{Shader, TargetKind};
use super::entry::Entry;
use super::program::{Exit, Program};
use super::translate::translate;
use crate::Result;
use crate::memory::Memory;

/// The shared cache starts afresh once it holds this many instructions.
const CACHED_INSTRUCTIONS: usize = 1 << 19;

/// A device's decoded code.
#[derive(Default)]
pub struct Programs {
    /// Counts invalidations.
    epoch: AtomicU64,
    shared: Mutex<Shared>,
}

#[derive(Default)]
struct Shared {
    /// Each with the last epoch in which it matched memory.
    programs: FxHashMap<Entry, (Arc<Program>, u64)>,
    instructions: usize,
}

impl Programs {
    /// Code in memory may have changed. It is compared before its next use, not decoded again.
    pub fn invalidate(&self) {
        self.epoch.fetch_add(1, Ordering::AcqRel);
    }

    /// Whether a shader may write memory, or load an image as it would an input attachment.
    pub(crate) fn stores_or_loads_images(
        &self,
        shader: &Shader,
        target: &Target,
        memory: &Memory,
    ) -> Result<bool> {
        let entry = Entry::of(shader, true, TargetKind::of(target));
        let program = self.get(entry, memory, self.epoch.load(Ordering::Acquire))?;
        let does = |opcode: Opcode| match opcode.format() {
            Format::Scratch | Format::Ds => false,
            Format::Mimg => {
                !opcode.has(OpcodeFlags::SAMPLER) && opcode != Opcode::image_get_resinfo
            }
            _ => opcode.has(OpcodeFlags::STORE) || opcode.has(OpcodeFlags::ATOMIC),
        };
        Ok(program.blocks.iter().any(|block| {
            matches!(block.exit, Exit::Jump(_) | Exit::SetMode { .. })
                || block.instructions.iter().any(|located| does(located.inst.opcode))
        }))
    }

    fn get(&self, entry: Entry, memory: &Memory, epoch: u64) -> Result<Arc<Program>> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((program, checked)) = shared.programs.get_mut(&entry)
            && (*checked == epoch || program.matches(memory))
        {
            *checked = epoch;
            return Ok(program.clone());
        }
        if shared.instructions > CACHED_INSTRUCTIONS {
            *shared = Shared::default();
        }
        let program = Arc::new(translate(entry, memory)?);
        shared.instructions += program.instructions();
        if let Some((stale, _)) = shared.programs.insert(entry, (program.clone(), epoch)) {
            shared.instructions -= stale.instructions();
        }
        Ok(program)
    }
}

/// The programs that one compute unit has used since the last invalidation. They need no lock.
#[derive(Default)]
pub struct InstructionCache {
    epoch: u64,
    programs: FxHashMap<Entry, Arc<Program>>,
}

impl InstructionCache {
    pub fn get(
        &mut self,
        entry: Entry,
        memory: &Memory,
        shared: &Programs,
    ) -> Result<&Arc<Program>> {
        let epoch = shared.epoch.load(Ordering::Acquire);
        if std::mem::replace(&mut self.epoch, epoch) != epoch {
            self.programs.clear();
        }
        Ok(match self.programs.entry(entry) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(place) => place.insert(shared.get(entry, memory, epoch)?),
        })
    }
}
