//! Finding, reading and writing files.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

const MAX_INPUT_BYTES: u64 = spirv_front::limits::MODULE_BYTES as u64;

pub struct Input {
    pub path: PathBuf,
    /// Why a folder could not be searched.
    problem: Option<String>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The paths in their order, each folder replaced by its modules in order of name.
pub fn find_inputs(paths: &[PathBuf]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        if is_standard_stream(path) || !path.is_dir() {
            inputs.push(Input { path: path.clone(), problem: None });
            continue;
        }
        let before = inputs.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            match entry {
                Ok(entry) if is_module(entry.path()) => {
                    inputs.push(Input { path: entry.into_path(), problem: None })
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(path).to_owned();
                    inputs.push(Input { path, problem: Some(error.to_string()) });
                }
            }
        }
        if inputs.len() == before {
            inputs.push(Input {
                path: path.clone(),
                problem: Some("the folder holds no .spv file".into()),
            });
        }
    }
    inputs
}

/// A broken link counts, to be reported. A pipe does not, since reading it might never end.
fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"))
        && fs::metadata(path).map_or(true, |metadata| metadata.is_file())
}

impl Input {
    pub fn name(&self) -> String {
        name(&self.path)
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match &self.problem {
            Some(problem) => bail!("{problem}"),
            None => read(&self.path),
        }
    }
}

/// Bytes that are not UTF-8 become `\xNN`, so that different files keep different names.
pub fn name(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// Without the byte order mark that some editors add.
pub fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(read(path)?).ok().context("it is not UTF-8 text")?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = match is_standard_stream(path) {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).context("cannot open it")?),
    };
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).context("cannot read it")?;
    ensure!(bytes.len() as u64 <= MAX_INPUT_BYTES, "too large: over {} MiB", MAX_INPUT_BYTES >> 20);
    Ok(bytes)
}

/// Writes to a file, which appears whole or not at all, or else to standard output.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    let Some(path) = path else {
        let mut out = io::stdout().lock();
        return match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        };
    };
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let as_any_new_file = Permissions::from_mode(0o666);
    let mut draft = tempfile::Builder::new()
        .permissions(as_any_new_file)
        .tempfile_in(path.parent().unwrap_or(&path))
        // The message would name the temporary file, which means nothing to the user.
        .map_err(|error| io::Error::from(error.kind()))?;
    draft.as_file_mut().write_all(bytes)?;
    old.map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
    // Some file systems report a full disk only now.
    draft.as_file().sync_data()?;
    draft.persist(&path)?;
    Ok(())
}
