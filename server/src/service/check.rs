//! Checks a file on disk, as the editor checks an open one.

use std::path::Path;

use samovar_io::environment::build_document_variables;
use samovar_runtime::{CallTreeAnalyzer, RunRequest};
use samovar_shared::check::{Analysis, Environment};
use samovar_shared::diagnostic::{Diagnostic, Severity};
use samovar_shared::document::Document;
use samovar_shared::variables::Variables;

use super::documents;
use super::project_file::{ProjectFile, Schedule, ScheduleSet, load_variables};
use super::run_context::build_run_request;
use super::unused_parameters::describe_unused_parameters;

/// Returns the diagnostics with their secrets redacted. A file that cannot be opened has one.
pub fn check_file(
    path: &Path,
    analyzer: &CallTreeAnalyzer,
    inherited_variables: &Variables,
    parameters: &[(String, String)],
) -> Vec<Diagnostic> {
    let document = match documents::read_file(path).map(|bytes| Document::parse(&bytes)) {
        Ok(Ok(document)) => document,
        Ok(Err(error)) => return vec![Diagnostic::from_open_error(error.line, error.kind.to_string())],
        Err(error) => return vec![Diagnostic::from_open_error(1, format!("the file cannot be read: {error}"))],
    };
    let path = documents::to_absolute_path(path);
    let variables = build_document_variables(inherited_variables, &document, Some(&path), parameters);
    let host_info = match analyzer.collect_host_info(&document, &path, &variables) {
        Ok(host_info) => host_info,
        Err(error) => return vec![Diagnostic::from_open_error(1, error.to_string())],
    };
    let environment = Environment::from_host(variables, host_info.into());
    let mut diagnostics = Analysis::new(&document, &environment, None).diagnostics().to_vec();
    samovar_shared::secrets::redact_diagnostics(&mut diagnostics, &document, &environment.variables);
    diagnostics
}

/// Returns the diagnostics of the schedules and alert targets of `project`, in the order of their lines.
pub fn check_schedules(project: &ProjectFile) -> Vec<Diagnostic> {
    let set = project.read_schedules();
    let unused_parameters = set.iter_valid_schedules().flat_map(|(name, schedule)| {
        let messages = build_schedule_request(&set, schedule).map(|request| describe_unused_parameters(&request));
        messages.into_iter().flatten().map(move |message| (name, message))
    });
    let warnings = project.locate_problems("parameters", unused_parameters);
    let errors = [project.list_missing_files(&set), set.problems].concat();
    let mut diagnostics = Vec::new();
    for (severity, problems) in [(Severity::Error, errors), (Severity::Warning, warnings)] {
        diagnostics.extend(problems.iter().map(|problem| Diagnostic {
            code: "invalid-schedule".to_owned(),
            severity,
            ..Diagnostic::from_open_error(problem.line_number, problem.describe())
        }));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    diagnostics
}

/// Returns `None` if the file of `schedule`, or its variables, cannot be loaded.
fn build_schedule_request(set: &ScheduleSet, schedule: &Schedule) -> Option<RunRequest> {
    let settings = &schedule.settings;
    let path = set.resolve_file(settings);
    let document = documents::open_document(&path).ok()?;
    let variables = load_variables(&path, settings.environment.as_deref()).ok()?;
    Some(build_run_request(document, path, settings.parameters.clone().into_iter().collect(), variables))
}
