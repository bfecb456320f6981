//! Why a shader was not compiled.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is not valid SPIR-V for Vulkan, or does not fit the layout or the state.
    Invalid,
    /// It needs what the compiler or the chip lacks.
    Unsupported,
    /// It is past a limit of the compiler or the chip.
    TooLarge,
    /// A fault in the compiler.
    Internal,
}

/// Displays as one line that names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format_args!("unsupported: {what}"))
    }

    pub(crate) fn too_large(what: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::TooLarge, format_args!("too large: {what}"))
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<spirv_front::Error> for Error {
    fn from(error: spirv_front::Error) -> Self {
        let kind = match error.kind() {
            spirv_front::ErrorKind::Invalid => ErrorKind::Invalid,
            spirv_front::ErrorKind::Unsupported => ErrorKind::Unsupported,
            spirv_front::ErrorKind::TooLarge => ErrorKind::TooLarge,
        };
        Self::new(kind, error)
    }
}

impl From<aco_like_backend::Error> for Error {
    fn from(error: aco_like_backend::Error) -> Self {
        let kind = match error {
            aco_like_backend::Error::Unsupported(_) => ErrorKind::Unsupported,
            aco_like_backend::Error::Limit(what) => return Self::too_large(what),
            aco_like_backend::Error::Internal { .. } => ErrorKind::Internal,
        };
        Self::new(kind, error)
    }
}

impl From<nir::Error> for Error {
    fn from(error: nir::Error) -> Self {
        match error {
            nir::Error::Invalid(invalid) => invalid.into(),
            nir::Error::TooLarge { .. } => Self::too_large(error),
        }
    }
}

impl From<nir::Invalid> for Error {
    fn from(nir::Invalid { pass, message }: nir::Invalid) -> Self {
        Self::new(ErrorKind::Internal, format_args!("internal error after {pass}: {message}"))
    }
}
