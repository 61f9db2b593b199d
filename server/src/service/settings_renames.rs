//! The part of a project-wide rename that depends on `samovar.toml`, `kettle.properties` and `shared.xml`. Entry point:
//! [`SettingsRenamer`].
//!
//! Invariants: every environment is considered; a settings file outside the renamed directories is never changed, since
//! other projects may use it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use samovar_api::settings_files::SettingsFileKind;
use samovar_database::{Definitions, get_shared_objects_path};
use samovar_io::environment::{KETTLE_PROPERTIES, find_settings_file};
use samovar_io::properties::parse_properties;
use samovar_shared::api::index::{ProjectRename, RenameKind};
use samovar_shared::diff::{Change, ChangeKind, Diff};
use samovar_shared::document::Document;
use samovar_shared::names::is_same_connection;
use samovar_shared::project_settings::PROJECT_FILE_NAME;
use samovar_shared::refactor::{self, Rewrite};
use samovar_shared::variables::Variables;
use samovar_shared::xml::{Element, Tree};
use toml_edit::{DocumentMut, Item, Key, TableLike};

use super::bulk_edit::FileChange;
use super::documents::{read_file, to_absolute_path};
use super::project_file::{ProjectFile, load_variables};
use super::settings_files::edit_settings_text;

pub struct SettingsRenamer<'a> {
    rename: &'a ProjectRename,
    /// The canonical paths of the directories all of whose Kettle files are renamed.
    directories: Vec<PathBuf>,
    /// The outcome for the canonical path of each settings file that was examined.
    outcomes: Mutex<BTreeMap<PathBuf, Outcome>>,
}

enum Outcome {
    Unaffected,
    Changed(FileChange),
    /// The file needs a change that cannot be made.
    RetainsOldName,
}

impl<'a> SettingsRenamer<'a> {
    /// `paths` are the files and directories to which `rename` applies.
    pub fn new(rename: &'a ProjectRename, paths: &[PathBuf]) -> Self {
        let directories = paths.iter().filter(|path| path.is_dir()).filter_map(|path| path.canonicalize().ok());
        Self { rename, directories: directories.collect(), outcomes: Mutex::default() }
    }

    /// Plans the changes to the settings files of `file`, which is at `path` on disk. `rewrite` is the rename of `file`,
    /// and gets a warning for each settings file that retains the old name. Returns the edits to the calls that resolve
    /// through the project file.
    pub fn plan_file(&self, file: refactor::ProjectFile<'_>, path: &Path, rewrite: &mut Rewrite) -> Result<Rewrite> {
        let ProjectRename { kind, from, to, .. } = self.rename;
        if *kind == RenameKind::Table || *kind != RenameKind::File && rewrite.edits.is_empty() {
            return Ok(Rewrite::default());
        }
        let project = ProjectFile::find(path)?;
        let environments = match &project {
            Some(project) => project.build_all_variables(),
            None => vec![load_variables(path, None)?],
        };
        if *kind == RenameKind::File {
            let mut rewrites =
                environments.iter().map(|variables| file.update_mapped_calls(from, to, variables.project()));
            if let Some(project) = project.filter(|_| file.path == from) {
                rewrite.warnings.extend(list_schedule_warnings(&project, path));
            }
            return Ok(rewrites.find(|rewrite| *rewrite != Rewrite::default()).unwrap_or_default());
        }
        let mut settings_files = Vec::from_iter(project.map(|project| (SettingsFileKind::ProjectFile, project.path)));
        for variables in &environments {
            settings_files.push((SettingsFileKind::SharedXml, get_shared_objects_path(Some(file.document), variables)));
            if *kind == RenameKind::Variable {
                let paths = variables.project().kettle_properties.clone().into_iter();
                let paths = paths.chain([find_settings_file(KETTLE_PROPERTIES)]);
                settings_files.extend(paths.map(|path| (SettingsFileKind::KettleProperties, path)));
            }
        }
        let retaining_files = settings_files.iter().filter(|(kind, path)| !self.plan_settings_file(*kind, path));
        let file_names: BTreeSet<_> = retaining_files.map(|(kind, _)| kind.get_file_name()).collect();
        let is_external = |variables| self.is_external_connection(file.document, variables);
        if *kind == RenameKind::Connection && environments.iter().any(is_external) {
            // Its only warning is that the definition is outside the file.
            rewrite.warnings.clear();
        }
        rewrite.warnings.extend(file_names.into_iter().map(|file_name| format_warning(from, file_name)));
        Ok(Rewrite::default())
    }

    /// Returns the planned changes to settings files, each with its canonical path.
    pub fn take_changes(&self) -> Vec<FileChange> {
        let outcomes = std::mem::take(&mut *self.outcomes.lock()).into_values();
        outcomes
            .filter_map(|outcome| if let Outcome::Changed(change) = outcome { Some(change) } else { None })
            .collect()
    }

    /// Whether only a settings file defines the old name, and nothing defines the new one.
    fn is_external_connection(&self, document: &Document, variables: &Variables) -> bool {
        let ProjectRename { from, to, .. } = self.rename;
        !document.connections().any(|connection| is_connection(connection, from))
            && Definitions::read(document, variables)
                .is_ok_and(|definitions| definitions.find(from).is_some() && definitions.find(to).is_none())
    }

    /// Returns whether the file at `path` is consistent with the rename, once its planned change is made.
    fn plan_settings_file(&self, kind: SettingsFileKind, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return true };
        let mut outcomes = self.outcomes.lock();
        !matches!(
            outcomes.entry(path).or_insert_with_key(|path| self.plan_outcome(kind, path)),
            Outcome::RetainsOldName
        )
    }

    fn plan_outcome(&self, kind: SettingsFileKind, path: &Path) -> Outcome {
        let Ok(before) = read_file(path) else { return Outcome::Unaffected };
        let is_editable = self.directories.iter().any(|directory| path.starts_with(directory))
            && path.metadata().is_ok_and(|metadata| !metadata.permissions().readonly());
        let result = match kind {
            SettingsFileKind::ProjectFile => edit_settings_text(kind, path, &before, |text| self.rename_in_toml(text)),
            SettingsFileKind::KettleProperties => {
                edit_settings_text(kind, path, &before, |text| self.rename_in_properties(text))
            }
            SettingsFileKind::SharedXml => self.rename_in_shared_xml(&before),
        };
        match result {
            Ok(after) if after == before => Outcome::Unaffected,
            Ok(after) if is_editable => Outcome::Changed(FileChange::new(path, self.build_diff(), before, after)),
            Err(_) if kind == SettingsFileKind::SharedXml => Outcome::Unaffected,
            _ => Outcome::RetainsOldName,
        }
    }

    /// A line diff would show the values, which may be passwords.
    fn build_diff(&self) -> Diff {
        let (kind, label) = match self.rename.kind {
            RenameKind::Connection => (ChangeKind::ConnectionChanged, "Connection name"),
            _ => (ChangeKind::PropertyChanged, "Variable name"),
        };
        let change = Change {
            kind,
            step: None,
            setting: Some(label.to_owned()),
            before: Some(self.rename.from.clone()),
            after: Some(self.rename.to.clone()),
            step_pair: None,
            hop_pair: None,
            path: String::new(),
            lines: Vec::new(),
        };
        Diff { changes: vec![change], ..Diff::default() }
    }

    /// Renames the references to the variable in `text`, if the rename is that of a variable.
    fn replace_references(&self, text: &str) -> String {
        let ProjectRename { kind, from, to, .. } = self.rename;
        let delimiters = [("${", "}"), ("%%", "%%")].into_iter().filter(|_| *kind == RenameKind::Variable);
        delimiters.fold(text.to_owned(), |text, (start, end)| {
            text.replace(&[start, from, end].concat(), &[start, to, end].concat())
        })
    }

    /// A table that defines both names keeps both.
    fn rename_in_toml(&self, text: &str) -> Result<String> {
        let ProjectRename { kind, from, to, .. } = self.rename;
        let is_variable = *kind == RenameKind::Variable;
        let is_same = |first: &str, second: &str| first == second || !is_variable && is_same_connection(first, second);
        let text = self.replace_references(text);
        let mut toml: DocumentMut = text.parse()?;
        let mut is_changed = false;
        let mut rename_in_scope = |scope: &mut Item, key: &str| {
            let table = scope.as_table_like_mut().and_then(|scope| scope.get_mut(key));
            let Some(table) = table.and_then(Item::as_table_like_mut) else { return };
            let old_name = table.iter().map(|(name, _)| name.to_owned()).find(|name| is_same(name, from));
            let has_new_name = table.iter().any(|(name, _)| is_same(name, to) && !is_same(name, from));
            if let Some(old_name) = old_name.filter(|_| !has_new_name) {
                rename_key(table, &old_name, to);
                is_changed = true;
            }
        };
        let key = if is_variable { "variables" } else { "connections" };
        rename_in_scope(toml.as_item_mut(), key);
        let schedule_keys = is_variable.then_some(("schedules", "parameters"));
        for (parent_key, key) in [("environments", key)].into_iter().chain(schedule_keys) {
            let scopes = toml.get_mut(parent_key).and_then(Item::as_table_like_mut);
            for (_, scope) in scopes.into_iter().flat_map(|table| table.iter_mut()) {
                rename_in_scope(scope, key);
            }
        }
        Ok(if is_changed { toml.to_string() } else { text })
    }

    /// A file that defines both names keeps both. Fails if a name is written with escapes, or needs them.
    fn rename_in_properties(&self, text: &str) -> Result<String> {
        let ProjectRename { from, to, .. } = self.rename;
        // The variables were loaded, so a file that cannot be parsed is not in use.
        let Ok(properties) = parse_properties(text.as_bytes()) else { return Ok(text.to_owned()) };
        let new_name = if properties.iter().any(|(name, _)| name == to) { from } else { to };
        let rename_line = |line: &str| {
            let (indentation, content) = line.split_at(line.len() - line.trim_start().len());
            let rest = content.strip_prefix(from.as_str());
            let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(['=', ':', ' ', '\t', '\n']));
            rest.map_or_else(|| line.to_owned(), |rest| [indentation, new_name, rest].concat())
        };
        let new_text = self.replace_references(&text.split_inclusive('\n').map(rename_line).collect::<String>());
        let expected = properties
            .iter()
            .map(|(name, value)| (if name == from { new_name } else { name }.clone(), self.replace_references(value)));
        ensure!(
            parse_properties(new_text.as_bytes())?.into_iter().eq(expected),
            format_warning(from, KETTLE_PROPERTIES)
        );
        Ok(new_text)
    }

    /// A file that defines both connections keeps both. Fails only if `bytes` are not XML.
    fn rename_in_shared_xml(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let ProjectRename { kind, from, to, .. } = self.rename;
        let mut tree = Tree::parse(bytes)?;
        let mut new_values = Vec::new();
        tree.root.visit_leaves(&|leaf| leaf.get_text().contains(from.as_str()), &mut |path, leaf| {
            let value = self.replace_references(&leaf.get_text());
            new_values.extend((value != leaf.get_text()).then(|| (path.to_owned(), value)));
        });
        let list_connections = || tree.root.find_all("connection");
        let has_new_name =
            list_connections().any(|element| is_connection(element, to) && !is_connection(element, from));
        if *kind == RenameKind::Connection && !has_new_name {
            let connections = list_connections().enumerate().filter(|(_, element)| is_connection(element, from));
            new_values.extend(connections.map(|(index, _)| (format!("connection[{index}]/name"), to.clone())));
        }
        if new_values.is_empty() {
            return Ok(bytes.to_vec());
        }
        let layout = tree.layout().clone();
        for (path, value) in new_values {
            tree.root.set(&path, &value, &layout);
        }
        Ok(tree.to_bytes())
    }
}

fn format_warning(old_name: &str, file_name: &str) -> String {
    format!("\"{old_name}\" also occurs in {file_name}, where it is not renamed")
}

fn list_schedule_warnings(project: &ProjectFile, renamed_path: &Path) -> Vec<String> {
    let set = project.read_schedules();
    let renamed_path = to_absolute_path(renamed_path);
    let schedules = set.iter_valid_schedules();
    let schedules = schedules.filter(|(_, schedule)| set.resolve_file(&schedule.settings) == renamed_path);
    schedules.map(|(name, _)| format!("the schedule \"{name}\" of {PROJECT_FILE_NAME} keeps the old path")).collect()
}

fn is_connection(element: &Element, name: &str) -> bool {
    is_same_connection(&element.get_string("name"), name)
}

/// Keeps the order of the keys and their comments. The library has no rename, so every entry is inserted again.
fn rename_key(table: &mut dyn TableLike, old_name: &str, new_name: &str) {
    let keys: Vec<Key> = table.iter().filter_map(|(name, _)| Some(table.get_key_value(name)?.0.clone())).collect();
    for mut key in keys {
        let Some(item) = table.remove(key.get()) else { continue };
        if key.get() == old_name {
            key = Key::new(new_name)
                .with_leaf_decor(key.leaf_decor().clone())
                .with_dotted_decor(key.dotted_decor().clone());
        }
        table.entry_format(&key).or_insert(item);
    }
}
