use serde::{Deserialize, Serialize};

use super::Choice;

/// Kettle's log levels, in order of increasing verbosity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Choice)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Nothing,
    Error,
    Minimal,
    #[default]
    #[choice(unknown)]
    Basic,
    Detailed,
    Debug,
    #[choice(code = "Rowlevel")]
    RowLevel,
}

impl LogLevel {
    /// Parses `code` as Kettle's command-line tools do: case-sensitively, with `Basic` for an unknown code.
    pub fn from_code(code: &str) -> Self {
        let levels =
            [Self::Nothing, Self::Error, Self::Minimal, Self::Basic, Self::Detailed, Self::Debug, Self::RowLevel];
        levels.into_iter().find(|level| level.code() == code).unwrap_or_default()
    }
}
