//! The regression cases in `../shared/cases`: compute shaders with the words that they must give.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;

use crate::vulkan::{Compute, Gpu, Resource};
use crate::{environment, shaders};

const BUFFER_WORDS: usize = 1024;

#[derive(Deserialize)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub spirv: Vec<u32>,
    pub groups: u32,
    pub input: Vec<u32>,
    #[serde(default)]
    pub push: Vec<u32>,
    pub expected: Vec<u32>,
}

impl Case {
    /// Every case, by name, or nothing if the test is to be skipped.
    pub fn all() -> Option<Vec<Self>> {
        let entries = fs::read_dir(environment::shared("cases")?).expect("the folder is readable");
        let mut sources: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        sources.retain(|path| path.extension().is_some_and(|e| e == "comp" || e == "spvasm"));
        sources.sort();
        assert!(!sources.is_empty(), "there are no cases");
        sources.iter().map(|source| Self::load(source)).collect()
    }

    fn load(source: &Path) -> Option<Self> {
        let json = fs::read(source.with_extension("json")).expect("each case has its data");
        let mut case: Self = serde_json::from_slice(&json).expect("the data is well formed");
        case.name = source.file_stem()?.to_string_lossy().into();
        case.spirv = shaders::build(source)?;
        case.input.resize(BUFFER_WORDS, 0);
        case.expected.resize(BUFFER_WORDS, 0);
        Some(case)
    }

    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        let (input, output) = (gpu.buffer(&self.input)?, gpu.buffer(&[0; BUFFER_WORDS])?);
        gpu.run(&Compute {
            spirv: &self.spirv,
            resources: &[Resource::Storage(&input), Resource::Storage(&output)],
            push: &self.push,
            groups: [self.groups, 1, 1],
            ..Compute::default()
        })?;
        let words = output.words();
        match (0..BUFFER_WORDS).find(|&at| words[at] != self.expected[at]) {
            Some(at) => bail!("word {at} is {:#x}, not {:#x}", words[at], self.expected[at]),
            None => Ok(()),
        }
    }
}

/// Runs every case, and panics with a list of those that fail. A failure may lose the device, so
/// `open` gives a new one after each.
pub fn assert_all_pass(open: impl Fn() -> Option<Gpu>) {
    let (Some(cases), Some(mut gpu)) = (Case::all(), open()) else { return };
    let mut failures = Vec::new();
    for case in cases {
        if let Err(error) = case.check(&gpu) {
            failures.push(format!("{}: {error:#}", case.name));
            gpu = open().expect("the device opened before");
        }
    }
    assert!(failures.is_empty(), "on {}:\n{}", gpu.name(), failures.join("\n"));
}
