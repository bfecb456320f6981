//! Writing the result: whole or not at all, and never over an input.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

use crate::files::{self, identity, is_standard_stream};

/// What `-o` names, or `None` for standard output.
pub fn file(given: Option<&Path>) -> Option<&Path> {
    given.filter(|path| !is_standard_stream(path) && *path != Path::new("/dev/stdout"))
}

/// Fails if writing there, or else to standard output, would harm an input under any of its names.
pub fn check_spares(path: Option<&Path>, inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let old = path.map_or_else(|| stream_metadata(io::stdout().as_fd()), fs::metadata);
    let Some(old) = old.ok().filter(Metadata::is_file) else { return Ok(()) };
    let output = path.map_or("standard output".into(), files::name);
    for input in inputs {
        let (metadata, name) = match is_standard_stream(&input) {
            true => (stream_metadata(io::stdin().as_fd()), "on standard input".into()),
            false => (fs::metadata(&input), files::name(&input)),
        };
        if metadata.is_ok_and(|it| identity(&it) == identity(&old)) {
            bail!("writing to {output} would overwrite the input {name}");
        }
    }
    // A state file with a mistake in it cannot tell which modules are its own.
    ensure!(!path.is_some_and(holds_spirv), "writing to {output} would overwrite a SPIR-V module");
    Ok(())
}

fn stream_metadata(stream: BorrowedFd) -> io::Result<Metadata> {
    File::from(stream.try_clone_to_owned()?).metadata()
}

fn holds_spirv(path: &Path) -> bool {
    let mut word = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut word)).is_ok()
        && files::is_spirv(&word)
}

/// Writes to a file, or else to standard output.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    let Some(path) = path else {
        let mut out = io::stdout().lock();
        return match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        };
    };
    let written = match fs::metadata(path).ok() {
        Some(old) if !old.is_file() => fs::write(path, bytes).map_err(Into::into),
        old => without_interruption(|| replace(path, old, bytes)),
    };
    written.with_context(|| format!("cannot write {}", files::name(path)))
}

/// What ends the process from outside. While a file is written, every thread must block them.
pub fn interruptions() -> SigSet {
    use Signal::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
    SigSet::from_iter([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU, SIGXFSZ])
}

/// A signal that comes meanwhile takes effect afterwards, when no temporary file is left.
fn without_interruption(run: impl FnOnce() -> Result<()>) -> Result<()> {
    let before = interruptions().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let result = run();
    before.thread_set_mask()?;
    result
}

fn replace(path: &Path, old: Option<Metadata>, bytes: &[u8]) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // The errors of `tempfile_in` name the temporary file, which means nothing to the user.
    let mut draft = tempfile::Builder::new()
        .make_in(folder, |path| File::create_new(path))
        .with_context(|| format!("cannot create a file in {}", files::name(folder)))?;
    old.map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
    draft.as_file_mut().write_all(bytes)?;
    // Some file systems report a full disk only now.
    draft.as_file().sync_data()?;
    draft.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
