//! `VERMILION_DUMP`: saves an application's pipelines, for `spirv-compile` to compile again.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Once};

use spirv_compile::state_file::StateFile;
use spirv_compile::{Options, Source, Stage};
use xxhash_rust::xxh3::xxh3_64;

const VARIABLE: &str = "VERMILION_DUMP";

/// Absolute, since a game may change its working directory.
static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::path::absolute(std::env::var_os(VARIABLE)?).ok());

pub fn save(stages: &[Source], options: &Options) {
    static WARNING: Once = Once::new();
    let Some(folder) = &*FOLDER else { return };
    // A file holds one shader of each stage. Those that trace rays are compiled alone anyway.
    let mut files = stages.chunk_by(|_, next| !next.stage.is_some_and(Stage::traces_rays));
    if let Err(error) = files.try_for_each(|stages| save_in(folder, stages, options)) {
        let (folder, cause) = (folder.display(), error.kind());
        WARNING.call_once(|| log::warn!("{VARIABLE}: cannot write to {folder}: {cause}"));
    }
}

/// The state file comes last, so that whoever finds it finds its modules.
fn save_in(folder: &Path, stages: &[Source], options: &Options) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let saved = stages.iter().map(|&source| Ok((write(folder, source.spirv, "spv")?, source)));
    let state = StateFile::describe(&saved.collect::<io::Result<Vec<_>>>()?, options);
    write(folder, state.to_text().as_bytes(), "toml").map(drop)
}

/// Gives the file's name, which is a hash of its contents: threads and runs can share a folder.
fn write(folder: &Path, bytes: &[u8], extension: &str) -> io::Result<String> {
    let name = format!("{:016x}.{extension}", xxh3_64(bytes));
    let path = folder.join(&name);
    if !path.exists() {
        let as_any_new_file = Permissions::from_mode(0o666);
        let mut draft =
            tempfile::Builder::new().permissions(as_any_new_file).tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.persist(path)?;
    }
    Ok(name)
}
