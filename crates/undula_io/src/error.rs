use std::fmt::Display;
use std::path::Path;

/// What went wrong, and in which file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    /// The file, with a line number where there is one; or the option.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

impl Error {
    /// An error in the file at `path`.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Error::at(path.display(), cause)
    }

    /// An error at any place that a user can find.
    pub fn at(place: impl Display, cause: impl Display) -> Self {
        Error { place: place.to_string(), cause: cause.to_string() }
    }
}

/// A cause that does not know its file yet.
pub(crate) type Fault = Box<dyn std::error::Error + Send + Sync>;
