//! `VERMILION_PROFILE`: saves the shaders that run, and how often each of their instructions does.
//!
//! The counts on disk are brought up to date after every submission, since a game may end without
//! destroying its device, or be killed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use gpu_sim::shader::Stretch;
use parking_lot::Mutex;
use spirv_compile::findings::Findings;
use spirv_compile::profile::{self, COUNTS_EXTENSION, COUNTS_MAGIC, Count, Recorded};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::gpu::Gpu;

const VARIABLE: &str = "VERMILION_PROFILE";

/// Of one device.
pub struct Profile {
    /// Absolute, since a game may change its working directory.
    folder: PathBuf,
    /// By address. Code stays until other code takes its place.
    loaded: BTreeMap<u64, Code>,
    /// By the shader's id. Pipelines that have the same shader share its counts.
    tallies: BTreeMap<u64, Tally>,
    /// From when the first shader runs.
    counts: Option<File>,
    counts_bytes: u64,
}

struct Code {
    end: u64,
    /// Of each instruction.
    addresses: Vec<u64>,
    /// Until it first runs and is saved, which gives it its id.
    unsaved: Option<Recorded>,
    id: u64,
}

struct Tally {
    /// In the file of counts.
    offset: u64,
    counts: Vec<Count>,
}

impl Profile {
    /// If one is asked for.
    pub fn start(gpu: &dyn Gpu) -> Option<Arc<Mutex<Self>>> {
        let profile = Arc::new(Mutex::new(Self {
            folder: std::path::absolute(std::env::var_os(VARIABLE)?).ok()?,
            loaded: BTreeMap::new(),
            tallies: BTreeMap::new(),
            counts: None,
            counts_bytes: COUNTS_MAGIC.len() as u64,
        }));
        let shared = profile.clone();
        if !gpu.profile(Box::new(move |stretches| shared.lock().record(stretches))) {
            log::warn!("{VARIABLE}: only the simulated device counts instructions");
            return None;
        }
        Some(profile)
    }

    /// Code without findings is not recorded: the driver's own, and that from a binary.
    pub fn load(&mut self, address: u64, words: &[u32], findings: Option<Box<Findings>>) {
        let end = address + size_of_val(words) as u64;
        while let Some((&start, _)) =
            self.loaded.range(..end).next_back().filter(|(_, freed)| freed.end > address)
        {
            self.loaded.remove(&start);
        }
        let Some(findings) = findings else { return };
        let addresses =
            findings.listing.iter().map(|it| address + 4 * u64::from(it.word)).collect();
        let unsaved = Some(Recorded::new(*findings));
        self.loaded.insert(address, Code { end, addresses, unsaved, id: 0 });
    }

    fn record(&mut self, stretches: &[Stretch]) {
        static WARNING: Once = Once::new();
        if let Err(error) = self.add(stretches).and_then(|changed| self.save_counts(changed)) {
            let (folder, cause) = (self.folder.display(), error.kind());
            WARNING.call_once(|| log::warn!("{VARIABLE}: cannot write to {folder}: {cause}"));
        }
    }

    /// Gives the ids of the shaders that ran.
    fn add(&mut self, stretches: &[Stretch]) -> io::Result<BTreeSet<u64>> {
        let mut changed = BTreeSet::new();
        for Stretch { addresses, runs, lanes, .. } in stretches {
            let before = self.loaded.range_mut(..=addresses.start).next_back();
            let Some((_, code)) = before.filter(|(_, code)| addresses.start < code.end) else {
                continue;
            };
            if let Some(shader) = &code.unsaved {
                (code.id, code.unsaved) = (save_shader(&self.folder, shader)?, None);
            }
            let tally = self.tallies.entry(code.id).or_insert_with(|| {
                let (offset, counts) = (self.counts_bytes, vec![[0; 2]; code.addresses.len()]);
                self.counts_bytes += profile::write_counts(code.id, &counts).len() as u64;
                Tally { offset, counts }
            });
            let [first, end] = [addresses.start, addresses.end]
                .map(|address| code.addresses.partition_point(|&it| it < address));
            for count in &mut tally.counts[first..end] {
                *count = [count[0] + runs, count[1] + lanes];
            }
            changed.insert(code.id);
        }
        Ok(changed)
    }

    /// From the start of the file on, so that being killed leaves no hole in it.
    fn save_counts(&mut self, changed: BTreeSet<u64>) -> io::Result<()> {
        let by_offset = BTreeMap::from_iter(changed.iter().map(|id| (self.tallies[id].offset, id)));
        for (offset, id) in by_offset {
            let file = match &self.counts {
                Some(file) => file,
                None => self.counts.insert(new_counts(&self.folder)?),
            };
            file.write_all_at(&profile::write_counts(*id, &self.tallies[id].counts), offset)?;
        }
        Ok(())
    }
}

/// Gives its id, which is a hash of its contents: devices and runs can share a folder.
fn save_shader(folder: &Path, shader: &Recorded) -> io::Result<u64> {
    let json = shader.to_json();
    let id = xxh3_64(&json);
    draft(folder, &json)?.persist(folder.join(profile::shader_file(id)))?;
    Ok(id)
}

fn new_counts(folder: &Path) -> io::Result<File> {
    let draft = draft(folder, &COUNTS_MAGIC)?;
    let path = draft.path().with_added_extension(COUNTS_EXTENSION);
    Ok(draft.persist_noclobber(path)?)
}

fn draft(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    let mut file =
        builder.prefix("run-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes).map(|()| file)
}
