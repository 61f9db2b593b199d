//! The error of a script or of a function that it calls.

use samovar_core::error::StepError;
use samovar_shared::value::ValueError;

pub type ScriptResult<T = ()> = Result<T, ScriptError>;

pub enum ScriptError {
    /// A QuickJS error. An exception stays pending until a script catches it or `Engine::to_step_error` takes it.
    Thrown(rquickjs::Error),
    Failed(StepError),
}

impl From<rquickjs::Error> for ScriptError {
    fn from(error: rquickjs::Error) -> Self {
        Self::Thrown(error)
    }
}

macro_rules! script_error_from {
    ($($source:ty),+) => {$(
        impl From<$source> for ScriptError {
            fn from(error: $source) -> Self {
                Self::Failed(error.into())
            }
        }
    )+};
}
script_error_from!(StepError, String, ValueError, std::io::Error, samovar_jvm::JavaError);
