//! Information about a file that only the machine that would run it can supply.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ConnectionSupport;
use crate::project_settings::PathMappings;
use crate::steps::Callee;

/// The default represents an unknown host, and causes no diagnostic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostInfo {
    /// The operating system has no drive letters and no UNC paths.
    pub rejects_windows_paths: bool,
    /// The path mappings of the project file.
    pub path_mappings: PathMappings,
    /// The connections that `shared.xml` or the project file defines or overrides.
    pub shared_connections: Vec<ConnectionSupport>,
    /// The connections whose JDBC driver or JRE is missing: each name, and a message that says what to install.
    pub missing_drivers: Vec<(String, String)>,
    /// The called files that have a problem.
    pub called_files: Vec<CalledFile>,
    /// The Java classes that steps need and that cannot be loaded, each with a message that says what to install.
    pub missing_java_classes: BTreeMap<String, String>,
    /// The IDs of the step and entry types that the host's build omits, in any letter case.
    #[serde(default)]
    pub omitted_types: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CalledFile {
    pub callee: Callee,
    pub problem: CalledFileProblem,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum CalledFileProblem {
    Missing,
    /// The file exists in another letter case. Holds each path component that differs, as requested and as on disk.
    CaseMismatch(Vec<(String, String)>),
    /// Holds the error message.
    Unreadable(String),
    /// A step of the file, or of one that it calls, has a blocker. Holds a message about the first.
    Unsupported(String),
}

impl CalledFileProblem {
    /// The message without the file's name, so that `support` can rank by it.
    pub fn get_reason(&self) -> &'static str {
        match self {
            Self::Missing => "the called file does not exist",
            Self::CaseMismatch(_) => "the called file's name differs in letter case",
            Self::Unreadable(_) => "the called file does not open",
            Self::Unsupported(_) => "the called file is not supported",
        }
    }
}

impl CalledFile {
    pub fn format_message(&self) -> String {
        let subject = format!("{}: \"{}\"", self.problem.get_reason(), self.callee.path);
        match &self.problem {
            CalledFileProblem::Missing => subject,
            CalledFileProblem::CaseMismatch(components) => {
                let differences: Vec<String> = components
                    .iter()
                    .map(|(requested, actual)| format!("\"{requested}\" is \"{actual}\" on disk"))
                    .collect();
                format!("{subject}; {}", differences.join(", "))
            }
            CalledFileProblem::Unreadable(cause) | CalledFileProblem::Unsupported(cause) => {
                format!("{subject}; {cause}")
            }
        }
    }
}
