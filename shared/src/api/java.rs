//! The result of compiling the classes of a User defined Java class step.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CompileError {
    pub class_name: String,
    /// Starts at 1. `None` if the error concerns the class as a whole.
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let location = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        write!(f, "class {}{location}: {}", self.class_name, self.message)
    }
}
