//! The error type of all engine code.
//!
//! Entry points: [`fail!`] raises an error, and [`ErrorContext`] adds to one on its way up. The members of an error are
//! those of [`Failure`]; the runner adds the step and the row.

use std::fmt::Display;

use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::value::ValueError;

pub type StepResult<T = ()> = Result<T, StepError>;

/// One pointer wide, so that a [`StepResult`] stays small on the hot path.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// The run was cancelled or another step failed. This step has no error.
    #[error("stopped")]
    Stopped,
    /// The message names the setting or field, the value, and the remedy.
    #[error("{0}")]
    Failed(Box<Failure>),
}

const _: () = assert!(size_of::<StepError>() == size_of::<usize>());

impl StepError {
    /// Creates an unclassified error from the text of `message`. To retain the members of another error, use `into`.
    pub fn new(message: impl Display) -> Self {
        Self::from_code(ErrorCode::Unclassified, message)
    }

    pub fn from_code(code: ErrorCode, message: impl Display) -> Self {
        Failure::new(code, message).into()
    }

    /// Applies `update` unless this is [`Self::Stopped`].
    #[cold]
    pub fn map_failure(self, update: impl FnOnce(Failure) -> Failure) -> Self {
        match self {
            Self::Stopped => Self::Stopped,
            Self::Failed(failure) => update(*failure).into(),
        }
    }
}

/// Returns early with [`StepError::Failed`]. The arguments are a variant of [`ErrorCode`], which is optional, and those
/// of `format!`: `fail!(InvalidSetting, "the limit {limit} is negative")`.
#[macro_export]
macro_rules! fail {
    ($code:ident, $($message:tt)+) => {
        return Err($crate::error::format_error(::samovar_shared::error::ErrorCode::$code, format_args!($($message)+)))
    };
    ($($message:tt)+) => {
        $crate::fail!(Unclassified, $($message)+)
    };
}
pub use fail;

/// The implementation of [`fail!`].
#[cold]
#[doc(hidden)]
pub fn format_error(code: ErrorCode, message: std::fmt::Arguments) -> StepError {
    Failure::from(message).with_code(code).into()
}

/// Adds to the error of a result. Members that a method does not name are retained, and a stop stays a stop.
pub trait ErrorContext<T>: Sized {
    /// Applies `update`, which calls builder methods of [`Failure`].
    fn map_failure(self, update: impl FnOnce(Failure) -> Failure) -> StepResult<T>;

    /// Prefixes the message with the operation that failed.
    fn with_context<D: Display>(self, get_context: impl FnOnce() -> D) -> StepResult<T> {
        self.map_failure(|failure| failure.with_context(get_context()))
    }

    /// Sets `code` unless the source of the error has set one.
    fn with_default_code(self, code: ErrorCode) -> StepResult<T> {
        self.map_failure(|failure| failure.with_default_code(code))
    }

    /// Sets the field, and prefixes the message with it.
    fn in_field(self, field: &str) -> StepResult<T> {
        self.map_failure(|failure| failure.in_field(field))
    }

    /// Sets the path, and prefixes the message with it.
    fn in_file(self, path: impl Display) -> StepResult<T> {
        self.map_failure(|failure| failure.in_file(path))
    }
}

impl<T, E: Into<StepError>> ErrorContext<T> for Result<T, E> {
    #[inline]
    fn map_failure(self, update: impl FnOnce(Failure) -> Failure) -> StepResult<T> {
        self.map_err(|error| error.into().map_failure(update))
    }
}

macro_rules! impl_from_error {
    ($($source:ty),+) => {$(
        impl From<$source> for StepError {
            #[cold]
            fn from(error: $source) -> Self {
                Self::Failed(Box::new(error.into()))
            }
        }
    )+};
}
impl_from_error!(Failure, Box<Failure>, String, ValueError);

impl From<std::io::Error> for StepError {
    /// A `StepError` that passed through `Read` or `Write` as `io::Error::other(error)` is restored, so a stop stays one.
    #[cold]
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Failed(Box::new(error.into())))
    }
}

impl From<arrow_schema::ArrowError> for StepError {
    fn from(error: arrow_schema::ArrowError) -> Self {
        Self::new(error)
    }
}

impl From<tokio::task::JoinError> for StepError {
    fn from(_: tokio::task::JoinError) -> Self {
        Failure::new_internal().into()
    }
}

impl From<StepError> for Failure {
    fn from(error: StepError) -> Self {
        match error {
            StepError::Stopped => error.to_string().into(),
            StepError::Failed(failure) => *failure,
        }
    }
}
