//! Selects the diagnostics of `check` that name a difference from Kettle.

use std::path::Path;

use samovar_shared::api::migration::Cause;
use samovar_shared::check::{Analysis, Environment, find_difference_subject};
use samovar_shared::document::Document;
use samovar_shared::variables::Variables;

use super::finding::Finding;

/// `variables` are those of `document`.
pub(super) fn list_differences(path: &Path, document: &Document, variables: Variables) -> Vec<Finding> {
    let analysis = Analysis::new(document, &Environment { variables, ..Environment::default() }, None);
    let diagnostics = analysis.list_redacted_diagnostics().into_iter();
    diagnostics
        .filter_map(|diagnostic| {
            let subject = find_difference_subject(&diagnostic, document)?;
            let finding = Finding::new(Cause::Difference, path, subject, &diagnostic.message);
            Some(Finding { line: diagnostic.line, step: diagnostic.step.clone().unwrap_or_default(), ..finding })
        })
        .collect()
}
