//! Why a module cannot be translated.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is not valid SPIR-V for Vulkan.
    Invalid,
    /// It is valid, but needs what the compiler or the chip lacks.
    Unsupported,
    /// It is past one of the [`limits`](crate::limits).
    TooLarge,
}

/// Boxed, so that a `Result` costs nothing on the way that succeeds.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    cause: String,
    instruction: Option<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: fmt::Arguments) -> Self {
        Self(Box::new(Details { kind, cause: cause.to_string(), instruction: None }))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match self.kind {
            ErrorKind::Invalid => "invalid SPIR-V",
            ErrorKind::Unsupported => "unsupported",
            ErrorKind::TooLarge => "too large",
        };
        write!(f, "{prefix}: {}", self.cause)?;
        self.instruction.iter().try_for_each(|instruction| write!(f, ", in {instruction}"))
    }
}
