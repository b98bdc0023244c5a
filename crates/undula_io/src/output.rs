use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::Error;

/// A file being written. It takes its name only when finished, so a failure leaves an older file untouched.
pub struct Output {
    path: PathBuf,
    draft: BufWriter<NamedTempFile>,
}

impl Output {
    /// Starts a file beside `path`, and makes any folders that are missing.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // The plain way to create a file gives it the usual permissions, which a temporary file lacks.
        let draft = std::fs::create_dir_all(folder).and_then(|()| {
            tempfile::Builder::new().prefix(".undula-").make_in(folder, |path| std::fs::File::create_new(path))
        });
        Ok(Output { path: path.to_owned(), draft: BufWriter::new(draft.map_err(|error| Error::in_file(path, error))?) })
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
        Ok(Draft { path: self.path, file: file.into_temp_path() })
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
    file: TempPath,
}

impl Draft {
    /// Where it is meanwhile, for another program to write to.
    pub fn path(&self) -> &Path {
        &self.file
    }

    /// Gives the file its name.
    pub fn publish(self) -> Result<(), Error> {
        self.file.persist(&self.path).map_err(|error| Error::in_file(&self.path, error.error))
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
