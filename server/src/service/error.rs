//! The error type of the services.

use std::io;

use samovar_shared::error::INTERNAL_ERROR_MESSAGE;
use serde::{Deserialize, Serialize};
use tokio::task::JoinError;

pub type ServiceResult<T> = Result<T, ServiceError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    InvalidInput,
    /// A login failed.
    Unauthenticated,
    /// The path is outside the workspace, or the sender's role does not permit the operation.
    Forbidden,
    NotFound,
    /// The file on disk is not in the state that the operation requires.
    Conflict,
    TooLarge,
    Throttled,
    /// The operation may succeed later.
    Unavailable,
    Internal,
}

/// The category of a failure, and a message for the user.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct ServiceError {
    pub kind: ErrorKind,
    pub message: String,
}

impl ServiceError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The message includes the causes of an `anyhow::Error`.
    pub fn invalid_input(message: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, format!("{message:#}"))
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    /// Converts a file system error, with a message such as "Cannot save a.ktr: Permission denied".
    pub fn from_io_error(action: &str, path: &str, error: io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::NotFound { ErrorKind::NotFound } else { ErrorKind::Internal };
        Self::new(kind, format!("Cannot {action} {path}: {error}"))
    }
}

impl From<anyhow::Error> for ServiceError {
    fn from(error: anyhow::Error) -> Self {
        Self::new(ErrorKind::Internal, format!("{error:#}"))
    }
}

impl From<sqlx::Error> for ServiceError {
    fn from(error: sqlx::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<JoinError> for ServiceError {
    /// Omits the panic's message, which may contain data. The panic hook has written it to standard error.
    fn from(_: JoinError) -> Self {
        Self::new(ErrorKind::Internal, INTERNAL_ERROR_MESSAGE)
    }
}
