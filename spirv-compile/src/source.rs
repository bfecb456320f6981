//! What to compile.

use spirv_front::{Module, Translation};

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
}

impl<'a> Source<'a> {
    pub fn new(spirv: &'a [u8]) -> Self {
        Self { spirv, entry: None, stage: None, specialization: &[] }
    }

    /// The entry point's name, and its code as the front end gives it.
    pub(crate) fn translate(&self, options: &Options) -> Result<(String, Translation)> {
        let module = Module::from_bytes(self.spirv)?;
        let entry = self.pick(module.entry_points())?;
        let options = spirv_front::Options {
            specialization: self.specialization,
            subgroup_size: options.target.wave_size,
            robust_buffers: options.robust_buffers,
        };
        Ok((entry.name.clone(), module.translate(entry, &options)?))
    }

    fn pick<'m>(&self, all: &'m [spirv_front::EntryPoint]) -> Result<&'m spirv_front::EntryPoint> {
        let mut matching = all.iter().filter(|entry| {
            self.entry.is_none_or(|name| name == entry.name)
                && self.stage.is_none_or(|stage| Some(stage) == entry.stage().map(Stage::of))
        });
        let problem = match (matching.next(), matching.next(), self.entry) {
            (Some(only), None, _) => return Ok(only),
            (Some(_), Some(_), _) => "several entry points match".to_owned(),
            (None, _, Some(name)) => format!("no entry point matches {name:?}"),
            (None, _, None) => "no entry point is of that stage".to_owned(),
        };
        let names: Vec<_> = all.iter().map(|e| format!("{:?} ({:?})", e.name, e.model)).collect();
        Err(Error::new(ErrorKind::Invalid, format!("{problem}; there are {}", names.join(", "))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    pub name: String,
    /// `None` for a stage that is not supported.
    pub stage: Option<Stage>,
}

/// The entry points of a module: at least one.
pub fn entry_points(spirv: &[u8]) -> Result<Vec<EntryPoint>> {
    let describe = |entry: &spirv_front::EntryPoint| EntryPoint {
        name: entry.name.clone(),
        stage: entry.stage().map(Stage::of),
    };
    Ok(Module::from_bytes(spirv)?.entry_points().iter().map(describe).collect())
}
