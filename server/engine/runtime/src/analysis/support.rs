//! Applies the support check of `samovar_shared::support` to a file and the files that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_core::error::StepResult;
use samovar_database::{Definition, Definitions};
use samovar_io::environment::build_document_variables;
use samovar_jvm::{JavaInstallation, Library};
use samovar_shared::api::migration::Cause;
use samovar_shared::check::{Analysis, Environment, MISSING_SETTING, STARTUP_ERROR_CODES};
use samovar_shared::diagnostic::Severity;
use samovar_shared::document::{Document, Kind};
use samovar_shared::registry::get_step_type;
use samovar_shared::support;
use samovar_shared::support::{
    BlockerKind, CalledFile, CalledFileProblem, ConnectionSupport, HostInfo, StepRequirements, SupportAnalyzer,
};
use samovar_shared::variables::{Origin, Variables, list_variable_names};

use crate::analysis::call_tree::{CallTree, FailedCall, FileNode, list_running_steps};
use crate::analysis::loader::DocumentLoader;

/// A step or an entry that Samovar cannot run as Kettle would.
pub struct Blocker {
    pub cause: Cause,
    /// The line of the step in its file.
    pub line: usize,
    /// Empty for a blocker of the whole file.
    pub step: String,
    pub type_id: String,
    /// The same for every occurrence.
    pub reason: String,
    /// The reason, with the value and the remedy for this occurrence.
    pub message: String,
    /// For a step of a called file: the root file's step that leads to it, and the called file's path.
    pub call_origin: Option<(String, PathBuf)>,
    /// The element of [`SupportReport::unreadable_files`] that is the cause, if one is.
    pub unreadable_file: Option<String>,
    /// The cause is an empty setting, which metadata injection can fill in.
    pub is_injectable: bool,
}

impl Blocker {
    fn new(cause: Cause, document: &Document, step_index: Option<usize>, reason: &str, message: String) -> Self {
        let step = step_index.map(|index| &document.steps()[index]);
        Self {
            cause,
            line: step_index.map_or(1, |index| document.list_step_lines()[index]),
            step: step.map(|step| step.name.clone()).unwrap_or_default(),
            type_id: step.map(|step| step.type_id.clone()).unwrap_or_default(),
            reason: reason.to_owned(),
            message,
            call_origin: None,
            unreadable_file: None,
            is_injectable: false,
        }
    }

    fn from_support(document: &Document, step_index: Option<usize>, blocker: &support::Blocker) -> Self {
        let cause = match blocker.kind {
            BlockerKind::WindowsPath => Cause::UnmappedPath,
            BlockerKind::Driver | BlockerKind::JavaLibrary => Cause::MissingDriver,
            BlockerKind::StepType | BlockerKind::Setting | BlockerKind::Connection => Cause::Unsupported,
        };
        Self::new(cause, document, step_index, &blocker.reason, blocker.format_message())
    }

    fn with_origin(self, file: &FileNode) -> Self {
        Self { call_origin: file.origin.clone(), ..self }
    }
}

#[derive(Default)]
pub struct SupportReport {
    pub blockers: Vec<Blocker>,
    /// The called files that could not be found or read, as named in the calling steps.
    pub unreadable_files: Vec<String>,
    /// The absolute paths of the files that were read, apart from the root and templates for metadata injection.
    pub called_files: Vec<PathBuf>,
    /// The absolute paths of the templates for metadata injection.
    pub template_files: Vec<PathBuf>,
}

/// Statically analyzes files and the files that they call.
pub struct CallTreeAnalyzer(DocumentLoader);

impl CallTreeAnalyzer {
    pub fn new(repository: Option<PathBuf>) -> Self {
        Self(DocumentLoader::new(repository))
    }

    /// Reports the unsupported features and the errors that would fail a run on any data. `path` is absolute. Unlike a
    /// run's check, this also follows file names that contain variables, using their initial values.
    pub fn analyze_support(&self, document: &Document, path: &Path, variables: &Variables) -> SupportReport {
        let variables = build_document_variables(variables, document, Some(path), &[]);
        let tree = self.load_call_tree(document, list_running_steps(document), path, &variables);
        let mut report = SupportReport::default();
        for file in &tree.files {
            report.blockers.extend(list_file_blockers(&tree, file, &file.steps));
            report.blockers.extend(list_startup_errors(&tree, file));
            let called_path = file.origin.as_ref().map(|(_, called_path)| called_path);
            let paths = if file.is_template { &mut report.template_files } else { &mut report.called_files };
            paths.extend(called_path.filter(|called_path| *called_path != path).cloned());
        }
        for call in &tree.failed_calls {
            let file = &tree.files[call.file_index];
            report.blockers.extend(find_call_blocker(&tree, call).map(|blocker| blocker.with_origin(file)));
            if !report.unreadable_files.contains(&call.callee.path) {
                report.unreadable_files.push(call.callee.path.clone());
            }
        }
        report.blockers.retain(|blocker| blocker.call_origin.as_ref().is_none_or(|(_, file)| file != path));
        report
    }

    /// Collects the information about this host that the checks need. `path` is absolute, and `variables` are the document's.
    pub fn collect_host_info(&self, document: &Document, path: &Path, variables: &Variables) -> StepResult<HostInfo> {
        let mut host = read_host_info(document, variables)?;
        let mut java_classes = BTreeSet::new();
        for (index, step) in document.steps().iter().enumerate() {
            let Some(step) = get_step_type(document, index).map(|step_type| step_type.read(&step.element)) else {
                continue;
            };
            java_classes.extend(step.list_java_classes());
            if let Some(callee) = step.get_callee() {
                let problem = self.find_callee_problem(document, index, path, variables);
                host.called_files.extend(problem.map(|problem| CalledFile { callee, problem }));
            }
        }
        host.missing_java_classes = find_missing_java_classes(java_classes, variables);
        Ok(host)
    }

    /// Returns `document` and the files that it calls with the initial values of `variables`. `path` is absolute.
    pub fn list_documents(&self, document: &Document, path: &Path, variables: &Variables) -> Vec<Document> {
        let tree = self.load_call_tree(document, list_running_steps(document), path, variables);
        tree.files.into_iter().map(|file| file.document).collect()
    }

    fn load_call_tree(&self, document: &Document, steps: Vec<usize>, path: &Path, variables: &Variables) -> CallTree {
        let root = FileNode::new_root(document, steps, variables, path.parent().unwrap_or(path));
        CallTree::load(root, &self.0, |_| true)
    }

    /// Returns the problem, if any, of the file that the step at `index` calls.
    fn find_callee_problem(
        &self,
        document: &Document,
        index: usize,
        path: &Path,
        variables: &Variables,
    ) -> Option<CalledFileProblem> {
        let mut tree = self.load_call_tree(document, vec![index], path, variables);
        if let Some(call) = tree.failed_calls.iter().find(|call| call.file_index == 0) {
            return call.problem.clone();
        }
        tree.add_assignments(document);
        let blocker = tree.files[1..].iter().find_map(|file| list_file_blockers(&tree, file, &file.steps).next())?;
        let file_name = blocker.call_origin.as_ref()?.1.file_name()?.to_string_lossy();
        let step_text = if blocker.step.is_empty() { String::new() } else { format!("\"{}\" in ", blocker.step) };
        Some(CalledFileProblem::Unsupported(format!("{step_text}{file_name}: {}", blocker.message)))
    }
}

/// Returns the blocker of a call that fails whatever the run's data.
fn find_call_blocker(tree: &CallTree, call: &FailedCall) -> Option<Blocker> {
    let file = &tree.files[call.file_index];
    let callee = &call.callee;
    // A parameter may get another value than its default.
    let fixed_variables = tree.get_fixed_variables(file);
    let is_fixed = |name: &String| fixed_variables.get_origin(name).is_some_and(|origin| origin != Origin::Default);
    if !callee.is_static() && !list_variable_names(&callee.path).iter().all(is_fixed) {
        return None;
    }
    let is_call_by_name = callee.is_static() && callee.is_in_repository() && callee.path.starts_with('/');
    let problem = call.problem.clone().or(is_call_by_name.then_some(CalledFileProblem::Missing))?;
    let cause = match problem {
        // A job may call an optional file and continue without it, as in Kettle.
        CalledFileProblem::Missing if support::ignores_failure(&file.document, call.step_index) => return None,
        CalledFileProblem::Missing => Cause::MissingCalledFile,
        CalledFileProblem::CaseMismatch(_) => Cause::LetterCase,
        CalledFileProblem::Unreadable(_) | CalledFileProblem::Unsupported(_) => Cause::InvalidFile,
    };
    let reason = problem.get_reason();
    let message = CalledFile { callee: callee.clone(), problem }.format_message();
    let blocker = Blocker::new(cause, &file.document, Some(call.step_index), reason, message);
    Some(Blocker { unreadable_file: Some(callee.path.clone()), ..blocker })
}

/// Reads the parts of [`HostInfo`] that do not depend on called files.
fn read_host_info(document: &Document, variables: &Variables) -> StepResult<HostInfo> {
    let mut host = build_platform_info(variables);
    let definitions = Definitions::read(document, variables)?;
    let is_overridden = |name: &str| variables.project().find_connection(name).is_some();
    let is_external =
        |definition: &&Definition| definition.shared_file.is_some() || is_overridden(&definition.connection.name);
    for definition in definitions.0.iter().filter(is_external) {
        let connection = ConnectionSupport::new(&definition.connection, variables, &host);
        host.shared_connections.push(connection);
    }
    host.missing_drivers = definitions.list_missing_drivers(variables);
    Ok(host)
}

fn find_missing_java_classes(class_names: BTreeSet<String>, variables: &Variables) -> BTreeMap<String, String> {
    let installation = std::cell::LazyCell::new(|| JavaInstallation::discover(variables));
    let find_problem = |class_name: String| {
        let problem = installation.require(&[Library::from_class_name(&class_name)]).err()?;
        Some((class_name, problem.to_string()))
    };
    class_names.into_iter().filter_map(find_problem).collect()
}

fn build_platform_info(variables: &Variables) -> HostInfo {
    /// The steps and entries that need the Cargo feature `sftp`.
    const SSH_TYPE_IDS: [&str; 3] = ["SFTP", "SFTPPUT", "SSH"];
    let omitted_types = if samovar_io::HAS_SSH { Vec::new() } else { SSH_TYPE_IDS.map(String::from).into() };
    let path_mappings = variables.project().path_mappings.clone();
    HostInfo { rejects_windows_paths: !cfg!(windows), path_mappings, omitted_types, ..HostInfo::default() }
}

/// `variables` locate `shared.xml`. Of those, only `fixed_variables` are guaranteed to keep their values.
pub(crate) fn list_step_blockers(
    document: &Document,
    steps: &[(usize, StepRequirements)],
    variables: &Variables,
    fixed_variables: &Variables,
) -> Vec<Blocker> {
    let uses_connection = steps.iter().any(|(_, requirements)| requirements.uses_connection());
    // An unreadable `shared.xml` fails the step that needs it.
    let host = uses_connection.then(|| read_host_info(document, variables).ok()).flatten();
    let mut host = host.unwrap_or_else(|| build_platform_info(variables));
    let java_classes = steps.iter().flat_map(|(_, requirements)| requirements.java_classes.clone());
    host.missing_java_classes = find_missing_java_classes(java_classes.collect(), variables);
    let analyzer = SupportAnalyzer::new(document, fixed_variables, &host);
    let list_blockers = |(index, requirements): &(usize, StepRequirements)| {
        let blockers = analyzer.list_step_blockers(*index, requirements);
        blockers.iter().map(|blocker| Blocker::from_support(document, Some(*index), blocker)).collect::<Vec<_>>()
    };
    steps.iter().flat_map(list_blockers).collect()
}

/// Returns the blockers of `file`'s log tables and of its `steps`.
pub(crate) fn list_file_blockers<'a>(
    tree: &CallTree,
    file: &'a FileNode,
    steps: &[usize],
) -> impl Iterator<Item = Blocker> + use<'a> {
    let document = &file.document;
    let read_requirements = |&index: &usize| {
        let requirements = StepRequirements::from_step(&document.steps()[index], document.kind());
        (index, if file.is_template { requirements.without_injectable_values() } else { requirements })
    };
    let requirements: Vec<_> = steps.iter().map(read_requirements).collect();
    // A transformation that is run by itself starts all its steps with the variables that it is given.
    let is_root_transformation = file.origin.is_none() && document.kind() == Kind::Transformation;
    let fixed_variables = if is_root_transformation { file.variables.clone() } else { tree.get_fixed_variables(file) };
    let mut blockers = list_step_blockers(document, &requirements, &file.variables, &fixed_variables);
    if let Ok(host) = read_host_info(document, &file.variables) {
        let log_table_blockers = SupportAnalyzer::new(document, &fixed_variables, &host).list_file_blockers();
        blockers.extend(log_table_blockers.iter().map(|blocker| Blocker::from_support(document, None, blocker)));
    }
    blockers.into_iter().map(|blocker| blocker.with_origin(file))
}

/// Returns the `check` errors that fail `file` on any data, in Kettle too. A run raises them at the same point as
/// Kettle.
fn list_startup_errors(tree: &CallTree, file: &FileNode) -> Vec<Blocker> {
    let Some(host) = read_host_info(&file.document, &file.variables).ok().filter(|_| !file.is_template) else {
        return Vec::new();
    };
    let environment = Environment::from_host(tree.get_fixed_variables(file), Arc::new(host));
    let analysis = Analysis::new(&file.document, &environment, None);
    let is_job = file.document.kind() == Kind::Job;
    let errors = analysis.diagnostics().iter().filter(|diagnostic| {
        let is_reached = match diagnostic.step_index {
            Some(index) => file.steps.contains(&index),
            // A job ignores a hop to a missing entry.
            None => !(is_job && diagnostic.code == "dangling-hop"),
        };
        // Every step of a transformation starts, whereas a job may skip an entry or handle its failure.
        let is_fatal =
            STARTUP_ERROR_CODES.contains(&&*diagnostic.code) || !is_job && diagnostic.code == MISSING_SETTING;
        is_reached && diagnostic.severity == Severity::Error && is_fatal
    });
    errors
        .map(|error| {
            let cause =
                if error.code == "undefined-connection" { Cause::UndefinedConnection } else { Cause::InvalidFile };
            let blocker = Blocker::new(cause, &file.document, error.step_index, &error.message, error.message.clone());
            Blocker { is_injectable: error.code == MISSING_SETTING, ..blocker }.with_origin(file)
        })
        .collect()
}
