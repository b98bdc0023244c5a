//! Writes files so that a failure, a link or a slip of the hand destroys nothing.

mod guard;

use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

pub(crate) use guard::VAT_FORMAT;
pub use guard::{GENERATOR, check_not_input, check_side_file, png_writer, signed};

use crate::Error;

/// A longer chain of links is taken for a loop.
const MAX_LINKS: usize = 40;

/// A file being written. It takes its name only when finished, so a failure leaves an older file untouched.
pub struct Output {
    /// As the user gave it, for messages.
    path: PathBuf,
    target: PathBuf,
    draft: BufWriter<NamedTempFile>,
}

/// The file that writing to `path` reaches, with links followed, even if it or some of its folders do not exist yet.
fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let mut resolved = PathBuf::new();
        let mut steps = path.components();
        let mut link = None;
        for step in steps.by_ref() {
            // With no link so far, `..` means what it seems to.
            if step == Component::ParentDir {
                resolved.pop();
                continue;
            }
            resolved.push(step);
            link = std::fs::read_link(&resolved).ok();
            if link.is_some() {
                break;
            }
        }
        let Some(link) = link else { return Ok(resolved) };
        resolved.pop();
        resolved.push(link);
        resolved.extend(steps);
        path = resolved;
    }
    Err(std::io::Error::other("its links form a loop"))
}

impl Output {
    /// Starts a file beside `path`, or beside what that links to, and makes any folders that are missing.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let failed = |error| Error::in_file(path, error);
        let target = resolve(path).map_err(failed)?;
        let older = std::fs::metadata(&target).ok();
        if older.as_ref().is_some_and(|older| !older.is_file()) {
            return Err(Error::in_file(path, "it exists, and is not a file"));
        }
        if older.as_ref().is_some_and(|older| older.permissions().readonly()) {
            return Err(Error::in_file(path, "it is read-only"));
        }
        let folder = target.parent().unwrap_or(&target);
        std::fs::create_dir_all(folder).map_err(failed)?;
        // The plain way to create a file gives it the usual permissions, which a temporary file lacks.
        let draft = tempfile::Builder::new().prefix(".undula-").make_in(folder, |path| std::fs::File::create_new(path));
        let draft = draft.map_err(failed)?;
        if let Some(older) = older {
            // Some file systems have no permissions to set.
            let _ = draft.as_file().set_permissions(older.permissions());
        }
        Ok(Output { path: path.to_owned(), target, draft: BufWriter::new(draft) })
    }

    /// The folder that it is written in.
    pub(crate) fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    /// Writes a whole file with `write`.
    pub fn write<E: std::fmt::Display>(
        path: &Path,
        write: impl FnOnce(&mut Output) -> Result<(), E>,
    ) -> Result<(), Error> {
        let mut output = Self::create(path)?;
        write(&mut output).map_err(|error| Error::in_file(path, error))?;
        output.close()?.publish()
    }

    /// Names several files, none before all are complete.
    pub fn publish_all(outputs: impl IntoIterator<Item = Output>) -> Result<(), Error> {
        outputs.into_iter().map(Output::close).collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Draft::publish)
    }

    /// Ends the writing, but leaves the file without its name.
    pub fn close(self) -> Result<Draft, Error> {
        let file = self.draft.into_inner().map_err(|error| Error::in_file(&self.path, error.error()))?;
        Ok(Draft { path: self.path, target: self.target, file: file.into_temp_path() })
    }
}

/// The file whose name is that of `output`, with `ending` in place of its extension.
pub(crate) fn beside(output: &Path, ending: &str) -> PathBuf {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push(ending);
    output.with_file_name(name)
}

/// A closed [`Output`]. Dropping it removes the file.
pub struct Draft {
    path: PathBuf,
    target: PathBuf,
    file: TempPath,
}

impl Draft {
    /// Where it is meanwhile, for another program to write to.
    pub fn path(&self) -> &Path {
        &self.file
    }

    /// Gives the file its name.
    pub fn publish(self) -> Result<(), Error> {
        self.file.persist(&self.target).map_err(|error| Error::in_file(&self.path, error.error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.draft.flush()
    }
}
