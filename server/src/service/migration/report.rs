//! Groups the findings of a project by cause.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use samovar_core::executor::get_runtime;
use samovar_io::environment::build_document_variables;
use samovar_shared::api::migration::{Cause, CauseGroup, CauseItem, Location, MigrationReport};
use samovar_shared::variables::Variables;

use super::databases::check_databases;
use super::differences::list_differences;
use super::{FileFindings, Finding, analyze_files};
use crate::service::documents::{open_document, to_absolute_path};
use crate::service::inputs::{find_files, map_parallel};
use crate::service::project_file::load_variables;

/// The files of one `samovar migrate`.
pub struct Migration {
    /// The absolute directory that locations are relative to, and in which the project file is created.
    pub(super) directory: PathBuf,
    pub(super) files: Vec<PathBuf>,
    environment: Option<String>,
}

impl Migration {
    /// `path` is a directory or one Kettle file.
    pub fn new(path: &Path, environment: Option<&str>) -> Result<Self> {
        let files = find_files(&[path.to_owned()])?.iter().map(|file| to_absolute_path(file)).collect();
        let mut directory = to_absolute_path(path);
        if !directory.is_dir() {
            directory.pop();
        }
        Ok(Self { directory, files, environment: environment.map(str::to_owned) })
    }

    pub(super) fn load_variables(&self, path: &Path) -> Result<Variables> {
        load_variables(path, self.environment.as_deref())
    }

    /// With `should_connect`, also checks logins, tables and columns. It blocks, and must not be called from async code.
    pub fn build_report(&self, should_connect: bool) -> Result<MigrationReport> {
        let project = self.load_variables(&self.directory)?.project().clone();
        let files = analyze_files(&self.files, None, &|path| self.load_variables(path))?;
        let paths = Vec::from_iter(files.iter().flat_map(FileFindings::iter_paths).cloned().collect::<BTreeSet<_>>());
        let mut added_findings = map_parallel(&paths, |path| self.list_differences(path).unwrap_or_default()).concat();
        if should_connect {
            let inputs = paths.iter().map(|path| Ok((path.clone(), self.load_variables(path)?)));
            let mut database_findings = get_runtime().block_on(check_databases(inputs.collect::<Result<_>>()?));
            let missing_drivers =
                files.iter().flat_map(|file| &file.findings).filter(|finding| finding.cause == Cause::MissingDriver);
            let missing_drivers: HashSet<_> = missing_drivers.map(|finding| (&finding.path, &finding.step)).collect();
            database_findings.retain(|finding| !missing_drivers.contains(&(&finding.path, &finding.step)));
            added_findings.extend(database_findings);
        }
        let blockers = added_findings.iter().filter(|finding| finding.cause.is_blocking());
        let blocked_paths: HashSet<_> = blockers.map(|finding| &finding.path).collect();
        let is_blocked = |file: &&FileFindings| {
            file.iter_blockers().next().is_some() || file.iter_paths().any(|path| blocked_paths.contains(path))
        };
        Ok(MigrationReport {
            project_file: project.path.as_ref().map(|path| path.display().to_string()),
            environment: project.environment.clone(),
            file_count: files.len(),
            blocked_file_count: files.iter().filter(is_blocked).count(),
            causes: self.group_findings(files.iter().flat_map(|file| &file.findings).chain(&added_findings)),
        })
    }

    fn list_differences(&self, path: &Path) -> Result<Vec<Finding>> {
        let document = open_document(path)?;
        let variables = build_document_variables(&self.load_variables(path)?, &document, Some(path), &[]);
        Ok(list_differences(path, &document, variables))
    }

    /// A finding in a file that several others call is listed once.
    fn group_findings<'a>(&self, findings: impl Iterator<Item = &'a Finding>) -> Vec<CauseGroup> {
        let mut locations: BTreeMap<Cause, BTreeMap<&str, BTreeSet<Location>>> = BTreeMap::new();
        for finding in findings {
            let path = finding.path.strip_prefix(&self.directory).unwrap_or(&finding.path);
            locations.entry(finding.cause).or_default().entry(&finding.subject).or_default().insert(Location {
                path: path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
                line: finding.line,
                step: finding.step.clone(),
                message: finding.message.clone(),
            });
        }
        // A variable that must be set anyway needs no second entry.
        let undefined_subjects =
            locations.get(&Cause::UndefinedVariable).map(|items| Vec::from_iter(items.keys().copied()));
        if let Some(items) = locations.get_mut(&Cause::UnverifiedVariable) {
            items.retain(|subject, _| !undefined_subjects.iter().flatten().any(|undefined| undefined == subject));
        }
        locations
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(cause, items)| build_group(cause, items))
            .collect()
    }
}

fn build_group(cause: Cause, locations_by_subject: BTreeMap<&str, BTreeSet<Location>>) -> CauseGroup {
    let to_item = |(subject, locations): (&str, _)| CauseItem {
        subject: subject.to_owned(),
        locations: Vec::from_iter(locations),
    };
    let mut items: Vec<CauseItem> = locations_by_subject.into_iter().map(to_item).collect();
    items.sort_by_key(|item| std::cmp::Reverse(item.locations.len()));
    let paths: Vec<&str> =
        items.iter().flat_map(|item| &item.locations).map(|location| location.path.as_str()).collect();
    CauseGroup {
        cause,
        is_blocking: cause.is_blocking(),
        title: cause.get_title().to_owned(),
        remedy: cause.get_remedy().to_owned(),
        location_count: paths.len(),
        file_count: paths.into_iter().collect::<HashSet<_>>().len(),
        items,
    }
}
