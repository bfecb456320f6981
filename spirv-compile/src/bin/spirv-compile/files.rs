//! Finding and reading files.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use spirv_compile::profile::COUNTS_EXTENSION;
use walkdir::{DirEntry, WalkDir};

use crate::sources;

const MAX_INPUT_BYTES: u64 = spirv_front::limits::MODULE_BYTES as u64;
const MAX_PROFILE_BYTES: u64 = 1 << 30;
const SPIRV_MAGIC: u32 = 0x0723_0203;

pub struct Input {
    pub path: PathBuf,
    /// Why it could not be searched or opened.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// Or its source.
    Module,
    State,
    Database,
    /// Those of a profile.
    Counts,
}

impl InputKind {
    pub fn of(path: &Path) -> Self {
        match &*extension(path) {
            "toml" => Self::State,
            "foz" => Self::Database,
            COUNTS_EXTENSION => Self::Counts,
            _ => Self::Module,
        }
    }
}

/// In small letters.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes())
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What all names of one file have in common.
pub fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// The paths in their order, each folder replaced by its inputs in order of name.
pub fn find_inputs(paths: &[PathBuf]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        if is_standard_stream(path) || !path.is_dir() {
            inputs.push(Input { path: path.clone(), problem: None });
            continue;
        }
        let found = inputs_in(path);
        let problem = "the folder holds no .spv file, database, shader source or profile";
        inputs.extend(
            found.is_empty().then(|| Input { path: path.clone(), problem: Some(problem.into()) }),
        );
        inputs.extend(found);
    }
    inputs
}

/// A profile's counts, or else modules and databases, or else source files: those often lie beside
/// what they were compiled to.
fn inputs_in(folder: &Path) -> Vec<Input> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name();
    let paths = entries.into_iter().flatten().map(DirEntry::into_path);
    let counts = paths.filter(|path| InputKind::of(path) == InputKind::Counts && is_file(path));
    let mut found = Vec::from_iter(counts.map(|path| Input { path, problem: None }));
    let is_compiled = |path: &Path| matches!(&*extension(path), "spv" | "foz");
    for is_wanted in [is_compiled, sources::is_shader] {
        if found.is_empty() {
            found = search(folder, is_wanted);
        }
    }
    found
}

/// Each folder is searched once, under the name that takes the fewest links.
fn search(root: &Path, is_wanted: fn(&Path) -> bool) -> Vec<Input> {
    let (mut modules, mut searched) = (Vec::new(), BTreeSet::new());
    let mut pending = VecDeque::from([root.to_owned()]);
    while let Some(folder) = pending.pop_front() {
        let mut is_new =
            |folder: &Path| fs::metadata(folder).map_or(true, |it| searched.insert(identity(&it)));
        if !is_new(&folder) {
            continue;
        }
        let entries = WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| !it.file_type().is_dir() || is_new(it.path())) {
            match entry {
                Ok(entry) if is_wanted(entry.path()) && is_file(entry.path()) => {
                    modules.push(Input { path: entry.into_path(), problem: None })
                }
                Ok(entry) if links_to_other_folder(&entry) => pending.push_back(entry.into_path()),
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(&folder).to_owned();
                    let cause = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    modules
                        .push(Input { path, problem: Some(format!("cannot search it: {cause}")) });
                }
            }
        }
    }
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    modules
}

/// A link to a folder around itself is a loop, and may lead far out of what was asked for.
fn links_to_other_folder(entry: &DirEntry) -> bool {
    let link = entry.path();
    entry.path_is_symlink()
        && link.is_dir()
        && match (link.canonicalize(), link.with_file_name(".").canonicalize()) {
            (Ok(target), Ok(home)) => !home.starts_with(target),
            _ => false,
        }
}

/// A broken link counts, to be reported. A pipe does not, since reading it might never end.
fn is_file(path: &Path) -> bool {
    fs::metadata(path).map_or(true, |metadata| metadata.is_file())
}

impl Input {
    pub fn name(&self) -> String {
        name(&self.path)
    }
}

/// Bytes that are not UTF-8 become `\xNN`, so that different files keep different names.
pub fn name(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// UTF-8, or what a byte order mark says. Spreadsheets and PowerShell write UTF-16.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let line = text.split('\n').take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        bail!("line {line}: it is not {} text", encoding.name());
    }
    Ok(text.into())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, MAX_INPUT_BYTES)
}

pub fn read_of_profile(path: &Path) -> Result<Vec<u8>> {
    let length = fs::metadata(path).map_or(0, |metadata| metadata.len());
    ensure!(length <= MAX_PROFILE_BYTES, "too large: over {} MiB", MAX_PROFILE_BYTES >> 20);
    read_up_to(path, MAX_PROFILE_BYTES)
}

fn read_up_to(path: &Path, most: u64) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = match is_standard_stream(path) {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).context("cannot open it")?),
    };
    let mut bytes = Vec::new();
    source.take(most + 1).read_to_end(&mut bytes).context("cannot read it")?;
    ensure!(bytes.len() as u64 <= most, "too large: over {} MiB", most >> 20);
    Ok(bytes)
}
