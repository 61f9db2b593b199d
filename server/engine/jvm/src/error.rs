//! Errors of the sidecar.

use std::fmt;

use samovar_core::error::StepError;
use samovar_shared::error::ErrorCode;

use crate::MissingDependency;

pub type JavaResult<T = ()> = Result<T, JavaError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum JavaError {
    /// The request threw. The channel is still usable.
    #[error("{0}")]
    Exception(Box<JavaException>),
    #[error(transparent)]
    Missing(#[from] MissingDependency),
    /// The JVM could not start, or has died. The message gives the cause.
    #[error("{0}")]
    Terminated(String),
    #[error("invalid message from the JVM: {0}")]
    Protocol(&'static str),
    /// [`Jvm::shut_down`](crate::Jvm::shut_down) was called.
    #[error("stopped")]
    Stopped,
}

impl From<JavaError> for StepError {
    fn from(error: JavaError) -> Self {
        let code = match error {
            JavaError::Stopped => return Self::Stopped,
            JavaError::Exception(_) => ErrorCode::Script,
            JavaError::Missing(_) => ErrorCode::Unsupported,
            JavaError::Terminated(_) => ErrorCode::Process,
            JavaError::Protocol(_) => ErrorCode::Internal,
        };
        Self::from_code(code, error)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JavaException {
    pub class_name: String,
    /// Includes the messages of its causes.
    pub message: String,
    /// Of the first `SQLException` among the exception and its causes, or empty.
    pub sql_state: String,
    pub vendor_code: i32,
    pub stack_trace: String,
}

impl fmt::Display for JavaException {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_from_database = !self.sql_state.is_empty() || self.vendor_code != 0;
        match self.message.as_str() {
            "" => f.write_str(&self.class_name),
            message if is_from_database => f.write_str(message),
            message => write!(f, "{}: {message}", self.class_name),
        }
    }
}
