//! A module: its words, and what can be looked up in them.

use std::borrow::Cow;
use std::iter::successors;
use std::ops::Range;

use spirv::{AddressingModel, ExecutionModel};

use crate::binary::{self, Id, Instruction, enumerant};
use crate::error::{Result, invalid, require, unsupported};
use crate::index::{Function, Index};
use crate::{Options, Translation, call_graph, capabilities, translate};

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub model: ExecutionModel,
    pub(crate) function: Id,
    /// Where the ids of its interface are among the module's words.
    pub(crate) interface: Range<usize>,
}

impl EntryPoint {
    /// `None` for a stage that is not supported. Translating it gives an error that names it.
    pub fn stage(&self) -> Option<nir::Stage> {
        capabilities::stage_of(self.model).ok()
    }
}

pub struct Module<'a> {
    words: Cow<'a, [u32]>,
    pub(crate) index: Index,
}

impl<'a> Module<'a> {
    /// Takes either byte order.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::new(binary::words_of(bytes)?)
    }

    pub fn from_words(words: &'a [u32]) -> Result<Self> {
        Self::new(Cow::Borrowed(words))
    }

    fn new(words: Cow<'a, [u32]>) -> Result<Self> {
        let (words, bound) = binary::read_header(words)?;
        let index = Index::new(&words, bound)?;
        let module = Self { words, index };
        if module.entry_points().is_empty() {
            module.check_capabilities()?;
            return Err(invalid!("the module has no entry point, or is cut short"));
        }
        for entry in module.entry_points() {
            let defined = module.function(entry.function).is_ok();
            require!(defined, "the function of {:?} is not defined, or is cut short", entry.name);
        }
        Ok(module)
    }

    /// In the host's byte order.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Never empty.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.index.entry_points
    }

    /// `entry` is one of this module's.
    pub fn translate(&self, entry: &EntryPoint, options: &Options) -> Result<Translation> {
        let stage = capabilities::stage_of(entry.model)?;
        self.check_capabilities()?;
        call_graph::check(self, self.function(entry.function)?)?;
        log::debug!("translating {:?}, {stage:?}, from {} words", entry.name, self.words.len());
        translate::translate(self, entry, stage, options)
    }

    fn check_capabilities(&self) -> Result<()> {
        for &capability in &self.index.capabilities {
            capabilities::check(enumerant!(Capability, capability)?)?;
        }
        match self.index.memory_model.map(|word| enumerant!(AddressingModel, word)).transpose()? {
            Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64) => Ok(()),
            Some(model) => Err(unsupported!("OpenCL kernels (addressing model {model:?})")),
            None => Err(invalid!("the module has no OpMemoryModel, or is cut short")),
        }
    }

    /// Major and minor.
    pub(crate) fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words[1].to_be_bytes();
        (major, minor)
    }

    pub(crate) fn bound(&self) -> usize {
        self.index.positions.len()
    }

    #[inline]
    pub(crate) fn at(&self, offset: u32) -> Result<Instruction<'_>> {
        Instruction::read(&self.words, offset)
    }

    /// The instructions between two offsets. The index has read them once, so none can fail.
    pub(crate) fn instructions(&self, words: Range<u32>) -> impl Iterator<Item = Instruction<'_>> {
        let read = move |offset| (offset < words.end).then(|| self.at(offset).ok()).flatten();
        successors(read(words.start), move |previous| read(previous.end()))
    }

    /// The position of a function in the index.
    pub(crate) fn function(&self, id: Id) -> Result<usize> {
        let position = self.index.positions.get(id as usize).map(|&position| position as usize);
        position
            .filter(|&position| self.index.functions.get(position).is_some_and(|f| f.id == id))
            .ok_or_else(|| invalid!("%{id} is not defined as a function"))
    }

    /// The position in the index of one of a function's blocks.
    #[inline]
    pub(crate) fn block(&self, function: &Function, label: Id) -> Result<u32> {
        let position = self.index.positions.get(label as usize).copied();
        position
            .filter(|block| function.blocks.contains(block))
            .filter(|&block| self.index.blocks[block as usize].label == label)
            .ok_or_else(|| invalid!("%{label} is not defined as a block of this function"))
    }
}
