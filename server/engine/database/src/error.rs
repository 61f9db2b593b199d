//! Classifies database errors as statement-level (recoverable) or fatal.

use std::io;

use samovar_core::error::StepError;
use samovar_shared::error::ErrorCode;

pub type DbResult<T = ()> = Result<T, DbError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum DbError {
    /// The statement or a value was rejected. Earlier statements are unaffected.
    #[error("{0}")]
    Statement(String),
    /// The connection or its transaction is unusable. Never attributed to a single row.
    #[error("{0}")]
    Fatal(String),
    /// The connection was lost, so the server may or may not have executed the last request.
    #[error("the connection to the database was lost: {0}")]
    ConnectionLost(String),
    /// The server's statement timeout expired. Earlier statements are unaffected, and one for fewer rows may succeed.
    #[error("{0}")]
    StatementTimeout(String),
    #[error("stopped")]
    Stopped,
    /// Another step on the same SQLite connection has failed, and its rollback undid this step's writes too.
    #[error("stopped")]
    RolledBack,
}

impl DbError {
    /// Returns the message of a `Statement` error, for a rejected row. Any other error is propagated and ends the step.
    pub fn into_statement_message(self) -> DbResult<String> {
        if let Self::Statement(message) = self { Ok(message) } else { Err(self) }
    }

    /// Whether no response was received, so the server may have committed.
    pub fn is_commit_state_unknown(&self) -> bool {
        matches!(self, Self::ConnectionLost(_) | Self::Stopped)
    }

    pub(super) fn into_fatal(self) -> Self {
        if let Self::Statement(message) = self { Self::Fatal(message) } else { self }
    }
}

impl From<DbError> for StepError {
    fn from(error: DbError) -> Self {
        let code = match error {
            DbError::Stopped | DbError::RolledBack => return Self::Stopped,
            DbError::Statement(_) | DbError::Fatal(_) => ErrorCode::Sql,
            DbError::ConnectionLost(_) => ErrorCode::Connection,
            DbError::StatementTimeout(_) => ErrorCode::Timeout,
        };
        Self::from_code(code, error)
    }
}

impl From<StepError> for DbError {
    fn from(error: StepError) -> Self {
        if error == StepError::Stopped { Self::Stopped } else { Self::Fatal(error.to_string()) }
    }
}

impl From<io::Error> for DbError {
    fn from(error: io::Error) -> Self {
        Self::ConnectionLost(error.to_string())
    }
}

/// An error response from a database server.
#[derive(Debug)]
pub struct ServerError {
    pub sql_state: String,
    /// The vendor's error number, or 0.
    pub code: i32,
    pub message: String,
}

/// Why a session could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Io(io::Error),
    #[error("{0}")]
    Tls(String),
    /// The peer does not implement this database's protocol.
    #[error("{0}")]
    Protocol(String),
    #[error("{}", .0.message)]
    Server(ServerError),
    #[error("{0}")]
    Other(String),
}

impl From<io::Error> for ConnectError {
    fn from(error: io::Error) -> Self {
        // rustls reports its errors with this kind.
        if error.kind() == io::ErrorKind::InvalidData { Self::Tls(error.to_string()) } else { Self::Io(error) }
    }
}

impl From<DbError> for ConnectError {
    fn from(error: DbError) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<StepError> for ConnectError {
    fn from(error: StepError) -> Self {
        Self::Other(error.to_string())
    }
}
