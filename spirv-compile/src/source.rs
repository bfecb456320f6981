//! What to compile.

use spirv_front::{Module, Reflection, Translation};

use crate::error::Result;
use crate::{Error, ErrorKind, Options, Stage};

/// An entry point of a module.
#[derive(Clone, Copy, Debug, Hash)]
#[non_exhaustive]
pub struct Source<'a> {
    /// In either byte order.
    pub spirv: &'a [u8],
    /// The name and the stage may be left out while what remains picks one entry point.
    pub entry: Option<&'a str>,
    pub stage: Option<Stage>,
    /// Specialization ids and their bits. Any value but 0 is a true boolean.
    pub specialization: &'a [(u32, u64)],
    /// `ViewIndex` reads the device's index, which is zero.
    #[doc(hidden)]
    pub view_is_device: bool,
}

impl<'a> Source<'a> {
    pub fn new(spirv: &'a [u8]) -> Self {
        Self { spirv, entry: None, stage: None, specialization: &[], view_is_device: false }
    }

    /// The entry point's names, and its code as the front end gives it.
    pub(crate) fn translate(&self, options: &Options) -> Result<(Names, Translation)> {
        let module = Module::from_bytes(self.spirv)?;
        let matching = self.matching(module.entry_points())?;
        // Of several that match, one that is not supported cannot be told apart by its stage.
        let entry = match (&matching[..], matching.iter().find(|entry| entry.stage().is_none())) {
            ([only], _) => only,
            (_, Some(unsupported)) if self.entry.is_some() => unsupported,
            _ => return Err(no_choice("several entry points match", module.entry_points())),
        };
        let options = spirv_front::Options {
            specialization: self.specialization,
            subgroup_size: options.target.wave_size,
            robust_buffers: options.robust_buffers,
            has_unfused_multiply_add: options.target.has_mad,
            repeats_matrix_factors: options.target.repeats_matrix_factors,
        };
        let names =
            Names { entry: entry.name.clone(), symbol: symbol(entry, module.entry_points()) };
        // Reflection comes this way too, and folds specialization constants.
        Ok((names, host_floats::with_default_mode(|| module.translate(entry, &options))?))
    }

    /// The entry points that have this name and stage, where those are given: at least one.
    pub fn entry_points(&self) -> Result<Vec<EntryPoint>> {
        let module = Module::from_bytes(self.spirv)?;
        let describe = |entry: &spirv_front::EntryPoint| EntryPoint {
            name: entry.name.clone(),
            stage: entry.stage().map(Stage::of),
        };
        Ok(self.matching(module.entry_points())?.into_iter().map(describe).collect())
    }

    fn matching<'m>(
        &self,
        all: &'m [spirv_front::EntryPoint],
    ) -> Result<Vec<&'m spirv_front::EntryPoint>> {
        let matching = Vec::from_iter(all.iter().filter(|entry| {
            self.entry.is_none_or(|name| name == entry.name)
                && self.stage.is_none_or(|stage| Some(stage) == entry.stage().map(Stage::of))
        }));
        if !matching.is_empty() {
            return Ok(matching);
        }
        let stage = self.stage.map_or(String::new(), |stage| format!("{} ", stage.name()));
        let name = self.entry.map_or(String::new(), |name| format!(" named {name:?}"));
        Err(no_choice(&format!("there is no {stage}entry point{name}"), all))
    }
}

fn no_choice(problem: &str, all: &[spirv_front::EntryPoint]) -> Error {
    const SHOWN: usize = 16;
    let describe =
        |entry: &spirv_front::EntryPoint| format!("{:?} ({:?})", entry.name, entry.model);
    let mut names = Vec::from_iter(all.iter().take(SHOWN).map(describe));
    names.extend((all.len() > SHOWN).then(|| format!("and {} more", all.len() - SHOWN)));
    Error::new(ErrorKind::Invalid, format!("{problem}; the module has {}", names.join(", ")))
}

#[derive(Clone, Default)]
pub(crate) struct Names {
    pub entry: String,
    pub symbol: String,
}

/// A name that an assembler takes. Where two would be equal, each gets its number in the module.
fn symbol(entry: &spirv_front::EntryPoint, all: &[spirv_front::EntryPoint]) -> String {
    let symbol: String = plain(&entry.name).collect();
    let (mut alike, mut number) = (0, 0);
    for (index, other) in all.iter().enumerate() {
        alike += usize::from(plain(&other.name).eq(symbol.chars()));
        number = if std::ptr::eq(other, entry) { index } else { number };
    }
    if alike > 1 { format!("{symbol}.{number}") } else { symbol }
}

fn plain(name: &str) -> impl Iterator<Item = char> {
    let prefix = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "_" };
    prefix.chars().chain(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }))
}

/// What an entry point declares, without compiling it.
pub fn reflect(source: &Source) -> Result<Reflection> {
    Ok(source.translate(&Options::default())?.1.reflection)
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    pub name: String,
    /// `None` for a stage that is not supported.
    pub stage: Option<Stage>,
}
