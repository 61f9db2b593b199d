//! Statically resolves the files that a file calls.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use samovar_io::environment::build_document_variables;
use samovar_io::{FileUrl, IoContext};
use samovar_shared::document::{Document, Kind, Step};
use samovar_shared::graph::StepGraph;
use samovar_shared::names::is_same_name;
use samovar_shared::registry::get_step_type;
use samovar_shared::steps::Callee;
use samovar_shared::support::CalledFileProblem;
use samovar_shared::variables::{Origin, Variables, has_variable, list_variable_names};
use samovar_shared::xml::Element;

use crate::analysis::loader::DocumentLoader;
use crate::graph::find_reachable_entries;

/// A file of the tree, with its initial variables.
pub(crate) struct FileNode {
    pub document: Document,
    /// The steps or entries that can run.
    pub steps: Vec<usize>,
    pub variables: Variables,
    directory: PathBuf,
    /// `None` for the root. Otherwise the root file's step that leads to this file, and this file's path.
    pub origin: Option<(String, PathBuf)>,
    /// Metadata injection changes its settings before it runs.
    pub is_template: bool,
    /// The variables to which a caller may pass a value.
    passed_names: HashSet<String>,
}

impl FileNode {
    pub fn new_root(document: &Document, steps: Vec<usize>, variables: &Variables, directory: &Path) -> Self {
        Self {
            document: document.clone(),
            steps,
            variables: variables.clone(),
            directory: directory.to_owned(),
            origin: None,
            is_template: false,
            passed_names: HashSet::new(),
        }
    }
}

/// A call whose file could not be loaded.
pub(crate) struct FailedCall {
    /// The index of the calling file in [`CallTree::files`].
    pub file_index: usize,
    pub step_index: usize,
    pub callee: Callee,
    /// `None` if resolving the file needs run-time values, a repository or a path mapping.
    pub problem: Option<CalledFileProblem>,
}

pub(crate) struct CallTree {
    /// The root first. Each called file is listed once.
    pub files: Vec<FileNode>,
    pub failed_calls: Vec<FailedCall>,
    /// The variables that a step or an entry of the tree sets. None if any variable may be set.
    assigned_names: Option<HashSet<String>>,
}

impl CallTree {
    /// Follows the calls for which `should_follow` is true, using the initial values of variables.
    pub fn load(root: FileNode, loader: &DocumentLoader, should_follow: fn(&Callee) -> bool) -> Self {
        let mut tree = Self { files: vec![root], failed_calls: Vec::new(), assigned_names: Some(HashSet::new()) };
        let mut visited_paths = HashSet::new();
        let mut file_index = 0;
        while let Some(caller) = tree.files.get(file_index) {
            let io = IoContext::for_analysis(&caller.directory, &caller.variables);
            let mut callees = Vec::new();
            for &step_index in &caller.steps {
                let step = &caller.document.steps()[step_index];
                tree.assigned_names = tree.assigned_names.take().and_then(|names| add_assigned_names(names, step));
                let step_type = get_step_type(&caller.document, step_index);
                let Some(callee) = step_type.and_then(|step_type| step_type.read(&step.element).get_callee()) else {
                    continue;
                };
                if !callee.is_static() {
                    // At run time the path may resolve to another file, which may set any variable.
                    tree.assigned_names = None;
                }
                if !should_follow(&callee) {
                    continue;
                }
                match load_callee(caller, step, &callee, loader, &io) {
                    Ok(node) if visited_paths.insert((node.origin.clone().map(|(_, path)| path), node.is_template)) => {
                        callees.push(node);
                    }
                    Ok(_) => {}
                    Err(problem) => tree.failed_calls.push(FailedCall { file_index, step_index, callee, problem }),
                }
            }
            tree.files.extend(callees);
            file_index += 1;
        }
        tree
    }

    /// Records the variables that `document` may set, for a tree whose root includes only some of its steps.
    pub fn add_assignments(&mut self, document: &Document) {
        let names = self.assigned_names.take();
        self.assigned_names = names.and_then(|names| document.steps().iter().try_fold(names, add_assigned_names));
    }

    /// Returns the variables of `file` that nothing in the run can set.
    pub fn get_fixed_variables(&self, file: &FileNode) -> Variables {
        let Some(assigned_names) = &self.assigned_names else { return retain_internal_variables(&file.variables) };
        let mut variables = file.variables.clone();
        assigned_names.iter().chain(&file.passed_names).for_each(|name| variables.remove(name));
        variables
    }
}

pub(crate) fn retain_internal_variables(variables: &Variables) -> Variables {
    let mut internal_variables = Variables::new();
    for (name, value, origin) in variables.iter().filter(|(.., origin)| *origin == Origin::Internal) {
        internal_variables.set(name, value, origin);
    }
    internal_variables
}

/// Returns the indexes of the steps or entries of `document` that can run.
pub fn list_running_steps(document: &Document) -> Vec<usize> {
    match document.kind() {
        Kind::Job => find_reachable_entries(document, None),
        Kind::Transformation => StepGraph::from_document(document).list_active_steps(),
    }
}

/// Adds the variables that `step` sets to `names`. None if it may set any.
fn add_assigned_names(mut names: HashSet<String>, step: &Step) -> Option<HashSet<String>> {
    let element = &step.element;
    let has_type = |ids: &[&str]| ids.iter().any(|id| id.eq_ignore_ascii_case(&step.type_id));
    if has_type(&["SET_VARIABLES", "SetVariable"]) {
        if element.find_text("filename").is_some() {
            return None;
        }
        for name in element.find_all("fields/field").map(|row| row.get_string("variable_name")) {
            names.insert(Some(name).filter(|name| !has_variable(name))?);
        }
    } else if has_type(&["EVAL", "ScriptValueMod"]) {
        let script = element.to_xml();
        if ["setVariable", "setEnvironmentVar", "setProperty"].iter().any(|function| script.contains(function)) {
            return None;
        }
    }
    Some(names)
}

fn load_callee(
    caller: &FileNode,
    step: &Step,
    callee: &Callee,
    loader: &DocumentLoader,
    io: &IoContext,
) -> Result<FileNode, Option<CalledFileProblem>> {
    let name = caller.variables.substitute(&callee.path);
    // Accessing a UNC path authenticates to its host.
    let is_remote = cfg!(windows) && name.replace('\\', "/").starts_with("//");
    let path = loader.find_path(callee, &caller.variables, io).ok().filter(|_| !is_remote).ok_or(None)?;
    if !FileUrl::from_local_path(&path).is_file() {
        let needs_repository = callee.is_in_repository() && loader.get_repository(&caller.variables).is_none();
        let has_unset_variable =
            list_variable_names(&callee.path).iter().any(|name| caller.variables.get(name).is_none_or(str::is_empty));
        let is_decidable = !needs_repository && !has_unset_variable && !has_variable(&name);
        return Err(is_decidable.then(|| explain_missing_file(&path, callee.get_extension(), io)));
    }
    let file = loader
        .load(callee, &caller.variables, io)
        .map_err(|error| Some(CalledFileProblem::Unreadable(error.to_string())))?;

    // The calling step names each variable that it passes, and may fill a parameter from a variable of that name.
    let mut passed_names = caller.passed_names.clone();
    let is_name = |leaf: &Element| leaf.has_name("name") || leaf.has_name("variable");
    step.element.visit_leaves(&is_name, &mut |_, leaf| _ = passed_names.insert(leaf.get_text().into_owned()));
    let parameter_names = file.document.parameters().into_iter().map(|parameter| parameter.name);
    let copies_results =
        step.element.get_flag("params_from_previous", false) || step.element.get_flag("exec_per_row", false);
    passed_names.extend(parameter_names.filter(|name| copies_results || caller.variables.get(name).is_some()));

    let root_step = caller.origin.as_ref().map_or(&step.name, |(root_step, _)| root_step);
    Ok(FileNode {
        steps: list_running_steps(&file.document),
        variables: build_document_variables(&caller.variables, &file.document, Some(&file.path), &[]),
        directory: file.path.parent().unwrap_or(&caller.directory).to_owned(),
        origin: Some((root_step.clone(), file.path)),
        is_template: step.type_id.eq_ignore_ascii_case("MetaInject"),
        passed_names,
        document: file.document,
    })
}

/// Distinguishes a missing file from one whose path differs only in letter case, which Windows would find.
fn explain_missing_file(path: &Path, extension: &str, io: &IoContext) -> CalledFileProblem {
    let mut actual_path = PathBuf::new();
    let mut differences = Vec::new();
    for component in path.components() {
        let requested = component.as_os_str().to_string_lossy();
        if !matches!(component, Component::Normal(_)) || FileUrl::from_local_path(actual_path.join(component)).exists()
        {
            actual_path.push(component);
            continue;
        }
        let with_extension = format!("{requested}{extension}");
        let entries = io.files().list_directory(&FileUrl::from_local_path(&actual_path)).unwrap_or_default();
        let mut names = entries.iter().map(FileUrl::get_file_name);
        let Some(actual) = names.find(|name| is_same_name(name, &requested) || is_same_name(name, &with_extension))
        else {
            return CalledFileProblem::Missing;
        };
        actual_path.push(&actual);
        if actual != with_extension {
            differences.push((requested.into_owned(), actual));
        }
    }
    if FileUrl::from_local_path(actual_path).is_file() {
        CalledFileProblem::CaseMismatch(differences)
    } else {
        CalledFileProblem::Missing
    }
}
