//! The report of what a project needs in order to run on this machine.

use serde::{Deserialize, Serialize};

/// In the order of the report: a cause precedes those that it can hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    UnmappedPath,
    LetterCase,
    MissingCalledFile,
    UndefinedConnection,
    UndefinedVariable,
    Encoding,
    MissingDriver,
    FailedLogin,
    MissingTable,
    MissingColumn,
    FailedQuery,
    Unsupported,
    InvalidFile,
    UnverifiedPath,
    UnverifiedVariable,
    UnverifiedEncoding,
    Difference,
}

impl Cause {
    /// Whether a run fails, or reads or writes the wrong data. Any other cause only needs a review.
    pub fn is_blocking(self) -> bool {
        self <= Self::InvalidFile
    }

    /// Whether the user can supply what is missing, without changing a Kettle file.
    pub fn is_setup(self) -> bool {
        !matches!(self, Self::Unsupported | Self::InvalidFile)
    }

    pub fn get_title(self) -> &'static str {
        match self {
            Self::UnmappedPath => "Paths of another machine",
            Self::LetterCase => "File names in another letter case",
            Self::MissingCalledFile => "Missing called files",
            Self::UndefinedConnection => "Undefined connections",
            Self::UndefinedVariable => "Undefined variables",
            Self::Encoding => "Files in another encoding",
            Self::MissingDriver => "Missing drivers and Java libraries",
            Self::FailedLogin => "Connections that fail",
            Self::MissingTable => "Missing tables",
            Self::MissingColumn => "Missing columns",
            Self::FailedQuery => "Queries that the database rejects",
            Self::Unsupported => "Unsupported steps and settings",
            Self::InvalidFile => "Files that cannot start, in Kettle either",
            Self::UnverifiedPath => "Paths that may need a mapping",
            Self::UnverifiedVariable => "Variables that may be unset",
            Self::UnverifiedEncoding => "UTF-8 files that are read in another encoding",
            Self::Difference => "Results that can differ from Kettle's",
        }
    }

    pub fn get_remedy(self) -> &'static str {
        match self {
            Self::UnmappedPath => "Map each prefix to a local directory, under [paths] in samovar.toml.",
            Self::LetterCase => "Set ignore_case = true in samovar.toml, or rename the files.",
            Self::MissingCalledFile => {
                "Restore each file, or map its directory under [paths] in samovar.toml. For a call by name, set repository."
            }
            Self::UndefinedConnection => {
                "Set shared_xml in samovar.toml to your shared.xml, or define each one under [connections.NAME]."
            }
            Self::UndefinedVariable => {
                "Set each one under [variables] in samovar.toml, or in kettle.properties. An unset variable stays as \
                 written, so in an output path it creates a directory of that name."
            }
            Self::Encoding => "Set encoding in samovar.toml. If the step names an encoding, correct it there.",
            Self::MissingDriver => "Add each jar, or Kettle's lib directory, to class_path in samovar.toml.",
            Self::FailedLogin => "Correct the server or the credentials under [connections.NAME] in samovar.toml.",
            Self::MissingTable => "Create each table, or select the environment whose database has it.",
            Self::MissingColumn => "Add each column, or correct its name in the step.",
            Self::FailedQuery => "Create what each query reads, or correct its SQL.",
            Self::Unsupported => "Replace each one, or keep running these files in Kettle.",
            Self::InvalidFile => "Correct each file, or delete it if it is no longer used.",
            Self::UnverifiedPath => {
                "If a run reads one of these, create it, or map its directory under [paths] in samovar.toml."
            }
            Self::UnverifiedVariable => {
                "Unless a script, a properties file or a caller sets them, set them under [variables] in samovar.toml."
            }
            Self::UnverifiedEncoding => "Set Encoding to UTF-8 in each step, or its accented letters are garbled.",
            Self::Difference => "Samovar does not reproduce these defects of Kettle. Compare the results of both.",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct MigrationRequest {
    /// An environment of the project file.
    pub environment: Option<String>,
    /// Also check logins, tables and columns, in read-only sessions.
    pub should_connect: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigrationReport {
    /// The path of `samovar.toml`, if one applies.
    pub project_file: Option<String>,
    pub environment: Option<String>,
    pub file_count: usize,
    /// Includes the files that call a blocked file.
    pub blocked_file_count: usize,
    pub causes: Vec<CauseGroup>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CauseGroup {
    pub cause: Cause,
    pub is_blocking: bool,
    pub title: String,
    pub remedy: String,
    pub location_count: usize,
    pub file_count: usize,
    /// The most frequent first.
    pub items: Vec<CauseItem>,
}

/// One path prefix, variable, step type or similar, and where it occurs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CauseItem {
    pub subject: String,
    pub locations: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Location {
    /// Relative to the analyzed directory, unless it is outside of it.
    pub path: String,
    pub line: usize,
    /// Empty for the file itself.
    pub step: String,
    pub message: String,
}
