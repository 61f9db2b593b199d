//! Finds what a project needs in order to run on this machine. Entry point: [`analyze_files`], which `support`, `migrate`
//! and the web UI share.
//!
//! Invariants: no Kettle file is changed; only `databases` reads a secret or opens a connection; no message contains a
//! secret.

mod assignments;
mod databases;
mod differences;
mod encodings;
mod finding;
mod path_inference;
mod paths;
mod proposal;
mod report;
mod test_cases;
mod variables;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use finding::Finding;
pub use proposal::WriteOutcome;
pub use report::Migration;
use samovar_runtime::CallTreeAnalyzer;
use samovar_shared::api::migration::Cause;
use samovar_shared::variables::Variables;

use self::assignments::Assignments;
use self::finding::SourceFile;
use super::documents::{open_document, to_absolute_path};
use super::inputs::{find_files, map_parallel};
use super::project_file::find_project_path;

/// Returns the variables and project settings that a run of the file at a path inherits.
pub type VariableLoader<'a> = dyn Fn(&Path) -> Result<Variables> + Sync + 'a;

/// What was found in one file and in the files that it calls.
pub struct FileFindings {
    /// Absolute.
    pub path: PathBuf,
    pub findings: Vec<Finding>,
    /// The absolute paths of the files that it calls, directly or not.
    called_files: Vec<PathBuf>,
    /// The absolute paths of the templates into which it injects metadata, directly or not.
    template_files: Vec<PathBuf>,
    /// The called files that could not be read, as the calling steps name them.
    pub unreadable_files: Vec<String>,
}

/// Returns the findings of each of `paths`, in order. It reads the start of text input files, and connects to nothing.
pub fn analyze_files(
    paths: &[PathBuf],
    repository: Option<PathBuf>,
    load_variables: &VariableLoader<'_>,
) -> Result<Vec<FileFindings>> {
    let load_variables =
        |path: &Path| load_variables(path).map(|variables| test_cases::add_case_variables(path, variables));
    let analyzer = CallTreeAnalyzer::new(repository);
    let files =
        map_parallel(paths, |path| Ok(analyze_call_tree(&analyzer, to_absolute_path(path), &load_variables(path)?)));
    let mut files = files.into_iter().collect::<Result<Vec<_>>>()?;
    let template_paths: BTreeSet<_> = files.iter().flat_map(|file| &file.template_files).cloned().collect();
    for file in files.iter_mut().filter(|file| template_paths.contains(&file.path)) {
        file.findings.retain(|finding| !finding.is_injectable || finding.path != file.path);
    }

    let reached_paths: BTreeSet<_> = files.iter().flat_map(FileFindings::iter_paths).cloned().collect();
    let reached_paths = Vec::from_iter(reached_paths);
    let open_file = |path: &Path| Some(SourceFile::new(path, open_document(path).ok()?, &load_variables(path).ok()?));
    let assignments: Assignments = map_parallel(&add_project_files(&reached_paths), |path| {
        open_file(path).map(|file| Assignments::from_file(&file)).unwrap_or_default()
    })
    .into_iter()
    .collect();
    let setting_findings = map_parallel(&reached_paths, |path| {
        open_file(path).map(|file| check_settings(&file, &assignments)).unwrap_or_default()
    });
    let setting_findings: HashMap<_, _> = reached_paths.iter().zip(setting_findings).collect();
    for file in &mut files {
        let added_findings: Vec<Finding> = file
            .iter_paths()
            .flat_map(|path| &setting_findings[path])
            .filter(|finding| !finding.uses_default || finding.path == file.path)
            .cloned()
            .collect();
        file.findings.retain(|finding| !added_findings.iter().any(|added| added.supersedes(finding)));
        file.findings.extend(added_findings);
    }
    Ok(files)
}

impl FileFindings {
    /// Yields its own path, and those of the files that it calls.
    fn iter_paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.called_files)
    }

    pub fn iter_blockers(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.cause.is_blocking())
    }
}

fn analyze_call_tree(analyzer: &CallTreeAnalyzer, path: PathBuf, variables: &Variables) -> FileFindings {
    match open_document(&path) {
        Ok(document) => {
            let report = analyzer.analyze_support(&document, &path, variables);
            let findings = report.blockers.into_iter().map(|blocker| Finding::from_blocker(&path, blocker)).collect();
            FileFindings {
                path,
                findings,
                called_files: report.called_files,
                template_files: report.template_files,
                unreadable_files: report.unreadable_files,
            }
        }
        Err(error) => {
            let reason = format!("cannot open the file: {}", error.root_cause());
            let findings = vec![Finding::new(Cause::InvalidFile, &path, &reason, &reason)];
            FileFindings {
                path,
                findings,
                called_files: Vec::new(),
                template_files: Vec::new(),
                unreadable_files: Vec::new(),
            }
        }
    }
}

/// Returns `paths` and all other files of their projects, since any of those may set a variable.
fn add_project_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let directories: BTreeSet<_> = paths.iter().filter_map(|path| path.parent()).collect();
    let project_paths = directories.into_iter().filter_map(find_project_path);
    let project_directories: BTreeSet<_> = project_paths.filter_map(|path| Some(path.parent()?.to_owned())).collect();
    let project_files =
        project_directories.into_iter().flat_map(|directory| find_files(&[directory]).unwrap_or_default());
    Vec::from_iter(project_files.chain(paths.iter().cloned()).collect::<BTreeSet<_>>())
}

fn check_settings(file: &SourceFile, assignments: &Assignments) -> Vec<Finding> {
    let variables = assignments.add_constant_values(&file.variables);
    [
        paths::check_paths(file, &variables),
        variables::check_variables(file, assignments),
        encodings::check_encodings(file, &variables),
    ]
    .concat()
}
