//! Updates calls between files when a called file, or a step in it, is renamed.

use super::Rewrite;
use super::paths::{format_relative_path, split_directory_variable};
use crate::api::files::FileReference;
use crate::connection::Connection;
use crate::document::{Document, Edit, Kind, Target};
use crate::names::{fold_name, is_same_name};
use crate::project_settings::ProjectSettings;
use crate::registry::get_step_type;
use crate::settings::{SemanticType, SettingScope, Settings};
use crate::steps::{Callee, split_path_segments};
use crate::variables::{Origin, Variables, has_variable};

/// A document and its location.
#[derive(Clone, Copy)]
pub struct ProjectFile<'a> {
    pub document: &'a Document,
    /// The absolute path of the project's directory.
    pub root: &'a str,
    /// Relative to `root`, with `/` between its segments.
    pub path: &'a str,
}

struct Call {
    step_index: usize,
    callee: Callee,
    scope: SettingScope,
}

impl Call {
    /// Whether the path ends in `file_name`, in any letter case, and has a variable that `variables` does not define.
    fn may_resolve_to(&self, file_name: &str, variables: &Variables) -> bool {
        has_variable(&variables.substitute(&self.callee.path))
            && split_path_segments(&self.callee.get_file_name())
                .last()
                .is_some_and(|last| is_same_name(last, file_name))
    }
}

impl ProjectFile<'_> {
    /// The file's own directory and its parameters' defaults.
    pub(crate) fn build_variables(self) -> Variables {
        let mut variables = Variables::new();
        let directory = format!("{}/{}/..", self.root, self.path);
        variables.set_directory_variables(self.document.kind(), &directory);
        for parameter in self.document.parameters().into_iter().filter(|parameter| !parameter.default.is_empty()) {
            variables.set(parameter.name, parameter.default, Origin::Default);
        }
        variables
    }

    fn list_calls(self) -> Vec<Call> {
        let read_call = |step_index: usize| {
            let step_type = get_step_type(self.document, step_index)?;
            let element = &self.document.steps()[step_index].element;
            Some(Call {
                step_index,
                callee: step_type.read(element).get_callee()?,
                scope: step_type.create_scope(element),
            })
        };
        (0..self.document.steps().len()).filter_map(read_call).collect()
    }

    fn is_calling(self, call: &Call, target: &str, variables: &Variables) -> bool {
        call.callee.find_in_files(&[target.to_owned()], self.root, self.path, variables).is_some()
    }

    /// Whether a step or an entry runs the file at `target`.
    pub fn calls_file(self, target: &str) -> bool {
        let variables = self.build_variables();
        self.list_calls().iter().any(|call| self.is_calling(call, target, &variables))
    }

    /// Returns how this file references the file at `target`, or `None` if it does not.
    pub fn find_reference(self, target: &str) -> Option<FileReference> {
        let variables = self.build_variables();
        let file_name = split_path_segments(target).pop().unwrap_or_default();
        let calls = self.list_calls();
        let mut is_caller = false;
        let mut warnings = Vec::new();
        for call in &calls {
            let path = &call.callee.path;
            let depends_on_variable = if self.is_calling(call, target, &variables) {
                is_caller = true;
                has_variable(split_directory_variable(path).map_or(path, |(_, rest)| rest))
            } else {
                call.may_resolve_to(file_name, &variables)
            };
            warnings.extend(depends_on_variable.then(|| self.describe_variable_call(call)));
        }
        warnings.extend(self.describe_mentions(file_name, &calls));
        (is_caller || !warnings.is_empty()).then(|| FileReference { path: self.path.to_owned(), is_caller, warnings })
    }

    fn describe_variable_call(self, call: &Call) -> String {
        let step_name = &self.document.steps()[call.step_index].name;
        format!("\"{step_name}\" may call it as {}, which depends on a variable", call.callee.path)
    }

    /// Returns a warning for each step that is not one of `calls` and has `file_name` in a setting.
    fn describe_mentions(self, file_name: &str, calls: &[Call]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (index, step) in self.document.steps().iter().enumerate() {
            let mut is_mentioned = false;
            step.element.visit_leaves(&|leaf| leaf.get_text().contains(file_name), &mut |path, _| {
                is_mentioned |= !["name", "description"].contains(&path);
            });
            if is_mentioned && calls.iter().all(|call| call.step_index != index) {
                warnings.push(format!("\"{}\" mentions {file_name}", step.name));
            }
        }
        warnings
    }

    /// Renames a step of the transformation at `callee_path` in the settings that name it here.
    pub fn rename_called_step(self, callee_path: &str, old_name: &str, new_name: &str) -> Rewrite {
        let variables = self.build_variables();
        let mut rewrite = Rewrite::default();
        for call in self.list_calls().iter().filter(|call| self.is_calling(call, callee_path, &variables)) {
            call.scope.walk(&mut |setting_ref| {
                if setting_ref.setting.callee_step && is_same_name(&setting_ref.get_text(), old_name) {
                    rewrite.edits.push(setting_ref.set(call.step_index, new_name));
                }
            });
        }
        rewrite
    }

    /// The edits that keep this file working after the file at `from`, which may be this one, moves to `to`.
    pub fn update_paths_after_rename(self, from: &str, to: &str) -> Rewrite {
        let variables = self.build_variables();
        let new_path = if self.path == from { to } else { self.path };
        let file_name = split_path_segments(from).pop().unwrap_or_default();
        let mut rewrite = Rewrite::default();
        let calls = self.list_calls();
        for call in &calls {
            let old_text = &call.callee.path;
            let new_text = if self.is_calling(call, from, &variables) {
                rewrite_call_path(&call.callee, new_path, from, to)
            } else if call.may_resolve_to(file_name, &variables) {
                None
            } else {
                self.rebase_path(old_text, new_path).or_else(|| Some(old_text.clone()))
            };
            match new_text {
                Some(text) if text == *old_text => {}
                Some(text) => rewrite.edits.extend(set_call_path(call, &text)),
                None => rewrite.warnings.push(self.describe_variable_call(call)),
            }
        }
        for (index, step) in self.document.steps().iter().enumerate() {
            let is_call = calls.iter().any(|call| call.step_index == index);
            let scope = get_step_type(self.document, index).map(|step_type| step_type.create_scope(&step.element));
            for setting_ref in scope.iter().flat_map(|scope| scope.find_by_semantic_type(SemanticType::FilePath)) {
                let text = self
                    .rebase_path(&setting_ref.get_text(), new_path)
                    .filter(|_| !is_call || setting_ref.setting.name != "file");
                rewrite.edits.extend(text.map(|text| setting_ref.set(index, &text)));
            }
        }
        rewrite.warnings.extend(self.describe_mentions(file_name, &calls));
        for (index, element) in self.document.connections().enumerate() {
            let connection = Connection::from_element(element);
            let is_file = connection.get_type_code() == "SQLITE" && !connection.is_jndi();
            let value = self.rebase_path(&connection.database, new_path).filter(|_| is_file);
            let set_database = |value| Edit::Set { target: Target::Connection(index), path: "database".into(), value };
            rewrite.edits.extend(value.map(set_database));
        }
        rewrite
    }

    /// Supplements [`Self::update_paths_after_rename`] with the calls that resolve to `from` only through the path
    /// mappings, `ignore_case` or repository root of `project`.
    pub fn update_mapped_calls(self, from: &str, to: &str, project: &ProjectSettings) -> Rewrite {
        let variables = self.build_variables();
        let new_path = if self.path == from { to } else { self.path };
        let mut rewrite = Rewrite::default();
        for call in self.list_calls() {
            let kind = call.callee.kind;
            if self.is_calling(&call, from, &variables)
                || !self.resolves_in_project(kind, &call.callee.path, from, project)
            {
                continue;
            }
            let new_text = rewrite_call_path(&call.callee, new_path, from, to)
                .filter(|text| ProjectFile { path: new_path, ..self }.resolves_in_project(kind, text, to, project));
            match new_text {
                Some(text) => rewrite.edits.extend(set_call_path(&call, &text)),
                None => rewrite.warnings.push(format!(
                    "\"{}\" calls it as {}, and samovar.toml does not map the new path",
                    self.document.steps()[call.step_index].name,
                    call.callee.path
                )),
            }
        }
        rewrite
    }

    /// Whether a call of `call_path` from this file names the file at `target` under the settings of `project`.
    fn resolves_in_project(self, kind: Kind, call_path: &str, target: &str, project: &ProjectSettings) -> bool {
        let name = Callee::new(kind, &self.build_variables().substitute(call_path), "", "").get_file_name();
        let mapped_name = project.path_mappings.map_path(&name);
        let ignores_case = project.ignores_case || mapped_name.is_some();
        let normalize_case = |text: &str| if ignores_case { fold_name(text) } else { text.to_owned() };
        let repository = project.repository.as_ref().filter(|_| name.starts_with('/'));
        let repository_name = repository.map(|directory| format!("{}{name}", directory.display()));
        let targets = [normalize_case(target)];
        let [root, caller] = [self.root, self.path].map(normalize_case);
        [mapped_name.unwrap_or(name)].into_iter().chain(repository_name).any(|path| {
            let path = normalize_case(path.strip_prefix("file:").unwrap_or(&path));
            Callee::new(kind, &path, "", "").find_in_files(&targets, &root, &caller, &Variables::new()).is_some()
        })
    }

    /// Returns `text` relative to `new_path`, if it is relative to this file's directory and that directory changes.
    fn rebase_path(self, text: &str, new_path: &str) -> Option<String> {
        let get_directory = |path: &'_ str| path.rsplit_once('/').map_or("", |(directory, _)| directory).to_owned();
        let (variable, rest) =
            split_directory_variable(text).filter(|_| get_directory(self.path) != get_directory(new_path))?;
        let target = format!("{}/{}/../{rest}", self.root, self.path);
        let path = format_relative_path(variable, &format!("{}/{new_path}", self.root), &target);
        Some(if text.ends_with(['/', '\\']) { path + "/" } else { path })
    }
}

/// The path of `callee`, which names `from`, changed to name `to` in the same style. `None` if a variable holds the
/// part that changes.
fn rewrite_call_path(callee: &Callee, caller_path: &str, from: &str, to: &str) -> Option<String> {
    let full_path = callee.get_file_name();
    let path = match split_directory_variable(&full_path) {
        Some((variable, rest)) if !has_variable(rest) => format_relative_path(variable, caller_path, to),
        _ => {
            let [from, to] = [from, to].map(split_path_segments);
            let common_count =
                from.iter().zip(&to).take_while(|(from_segment, to_segment)| from_segment == to_segment).count();
            let normalized = full_path.replace('\\', "/");
            let old_suffix = from[common_count..].join("/");
            let (prefix, _) = normalized
                .split_at_checked(normalized.len().checked_sub(old_suffix.len())?)
                .filter(|(prefix, suffix)| prefix.ends_with('/') && is_same_name(suffix, &old_suffix))?;
            format!("{}{}", &full_path[..prefix.len()], to[common_count..].join("/"))
        }
    };
    let omits_extension = full_path != callee.path;
    Some(path.strip_suffix(callee.get_extension()).filter(|_| omits_extension).unwrap_or(&path).to_owned())
}

/// Stores `path` as the call's file, or as its directory and name in a repository if it has no file.
fn set_call_path(call: &Call, path: &str) -> Vec<Edit> {
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
    let values = match call.scope.find("file").is_some_and(|file| file.is_on()) {
        true => vec![("file", path)],
        false => vec![("directory", if directory.is_empty() { "/" } else { directory }), ("repository_name", name)],
    };
    values
        .into_iter()
        .filter_map(|(setting, text)| Some(call.scope.find(setting)?.set(call.step_index, text)))
        .collect()
}
