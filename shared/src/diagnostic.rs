//! Structured diagnostics, shared by the canvas, the form and the command line.

use serde::{Deserialize, Serialize};

use crate::document::Edit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The run would fail once rows arrive.
    Error,
    /// The file runs, but probably not as its author intended.
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        if self == Self::Error { "error" } else { "warning" }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Stable, such as `unknown-field`.
    pub code: String,
    pub step: Option<String>,
    #[serde(skip)]
    pub step_index: Option<usize>,
    /// The path of the invalid tag, relative to the step if there is one, or else to the root. May be empty.
    pub path: String,
    /// The form label of that tag, such as "Sort by, row 2, Field". May be empty.
    pub setting: String,
    pub line: usize,
    pub message: String,
    pub fix: Option<Fix>,
}

/// An ordinary edit that corrects a problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    /// The fix is heuristic, so the user must confirm it.
    pub changes_results: bool,
    /// Omitted from reports: it may move XML that contains a password.
    #[serde(skip, default = "create_empty_edit")]
    pub edit: Edit,
}

fn create_empty_edit() -> Edit {
    Edit::Batch(Vec::new())
}

impl Diagnostic {
    /// `step`, `setting` and `line` are filled in later.
    pub(crate) fn new(severity: Severity, code: &str, step_index: Option<usize>, path: &str, message: String) -> Self {
        Self {
            severity,
            code: code.into(),
            step: None,
            step_index,
            path: path.into(),
            setting: String::new(),
            line: 0,
            message,
            fix: None,
        }
    }

    /// The only diagnostic of a file that cannot be parsed.
    pub fn from_open_error(line: usize, message: String) -> Self {
        Self { line, ..Self::new(Severity::Error, "unreadable-file", None, "", message) }
    }

    /// Formats the step name and the setting label. Returns `None` if both are absent.
    pub fn format_location(&self) -> Option<String> {
        let parts = self.step.iter().map(|step| format!("step \"{step}\"")).chain(Some(self.setting.clone()));
        Some(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" > "))
            .filter(|location| !location.is_empty())
    }

    /// Attaches a fix that changes the run's results.
    pub fn suggest_fix(&mut self, title: impl Into<String>, edit: Edit) {
        self.fix = Some(Fix { title: title.into(), changes_results: true, edit });
    }

    /// Attaches a fix that preserves the run's results.
    pub fn set_safe_fix(&mut self, title: impl Into<String>, edit: Edit) {
        self.fix = Some(Fix { title: title.into(), changes_results: false, edit });
    }
}
