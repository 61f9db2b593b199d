//! Changes each setting of a connection in the definition that a run would use: the project file's, else that of
//! `shared.xml`, else the Kettle file's own. Entry point: [`ConnectionEditor`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use samovar_database::Definitions;
use samovar_shared::document::Document;
use samovar_shared::names::is_same_connection;
use samovar_shared::password;
use samovar_shared::refactor::{self, ConnectionChanges, Rewrite};
use samovar_shared::variables::Variables;
use samovar_shared::xml::Tree;
use toml_edit::{DocumentMut, Item};

pub struct ConnectionEditor<'a> {
    name: &'a str,
    changes: &'a ConnectionChanges,
    /// The new content of each project file and `shared.xml` that changes.
    settings_files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

impl<'a> ConnectionEditor<'a> {
    pub fn new(name: &'a str, changes: &'a ConnectionChanges) -> Self {
        Self { name, changes, settings_files: Mutex::default() }
    }

    /// Returns the edits to `document`, or `None` if no such connection is defined for it. It writes nothing.
    pub fn plan_change(&self, document: &Document, variables: &Variables) -> Result<Option<Rewrite>> {
        let definitions = Definitions::read(document, variables)?;
        let Some(definition) = definitions.find(self.name) else { return Ok(None) };
        let project = variables.project();
        let mut changes = self.changes.clone();
        let is_defined_by_project = definition.shared_file.is_some() && definition.shared_file == project.path;
        if let Some(path) = project.path.as_ref().filter(|_| project.find_connection(self.name).is_some()) {
            self.edit_file(path, |bytes| {
                self.update_project_file(bytes, &mut changes, is_defined_by_project, variables)
            })?;
        }
        match &definition.shared_file {
            None => return Ok(Some(refactor::update_connection(document, self.name, &changes, variables))),
            Some(_) if is_defined_by_project => {}
            Some(path) => self.edit_file(path, |bytes| {
                let mut tree = Tree::parse(bytes)?;
                refactor::update_shared_connection(&mut tree, self.name, &changes, variables);
                Ok(tree.to_bytes())
            })?,
        }
        Ok(Some(Rewrite::default()))
    }

    /// Returns the new content of the project files and `shared.xml` files that the planned changes affect.
    pub fn into_settings_files(self) -> BTreeMap<PathBuf, Vec<u8>> {
        self.settings_files.into_inner()
    }

    fn edit_file(&self, path: &Path, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
        let old_bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let new_bytes = edit(&old_bytes).with_context(|| format!("cannot change {}", path.display()))?;
        if new_bytes != old_bytes {
            ensure!(!std::fs::metadata(path)?.permissions().readonly(), "{} is read-only", path.display());
            self.settings_files.lock().insert(path.to_owned(), new_bytes);
        }
        Ok(())
    }

    /// Applies each of `changes` whose key the project file sets, or all if `takes_all`, and removes it from `changes`.
    fn update_project_file(
        &self,
        bytes: &[u8],
        changes: &mut ConnectionChanges,
        takes_all: bool,
        variables: &Variables,
    ) -> Result<Vec<u8>> {
        let text = str::from_utf8(bytes)?;
        let mut toml: DocumentMut = text.parse()?;
        let environment = variables.project().environment.as_deref();
        let scopes = environment.map(Some).into_iter().chain([None]);
        let scopes: Vec<_> = scopes.filter(|scope| self.find_table(&mut toml, *scope).is_some()).collect();
        let settings = [
            ("host", &mut changes.host),
            ("port", &mut changes.port),
            ("database", &mut changes.database),
            ("user", &mut changes.user),
            ("password", &mut changes.password),
            ("type", &mut changes.database_type),
        ];
        for (key, change) in settings {
            let has_key =
                |scope: &Option<&str>| self.find_table(&mut toml, *scope).is_some_and(|table| table.get(key).is_some());
            let scope = scopes.iter().copied().find(has_key).or(scopes.first().copied().filter(|_| takes_all));
            let Some(table) = scope.and_then(|scope| self.find_table(&mut toml, scope)) else { continue };
            let Some(value) = change.take() else { continue };
            let item = &mut table[key];
            ensure!(!item.is_table_like(), "the {key} of {} is a secret; change it where it is stored", self.name);
            let mut value =
                toml_edit::Value::from(if key == "password" { password::encode(&value, variables) } else { value });
            if let Some(old_value) = item.as_value() {
                value.decor_mut().clone_from(old_value.decor());
            }
            *item = Item::Value(value);
        }
        // The library writes LF.
        let new_text = toml.to_string().replace("\r\n", "\n");
        Ok(if text.contains("\r\n") { new_text.replace('\n', "\r\n") } else { new_text }.into_bytes())
    }

    /// Returns the connection's table in `environment`, or at the top level if that is `None`.
    fn find_table<'t>(&self, toml: &'t mut DocumentMut, environment: Option<&str>) -> Option<&'t mut Item> {
        let keys = environment.into_iter().flat_map(|name| ["environments", name]).chain(["connections"]);
        let mut item = toml.as_item_mut();
        for key in keys {
            item = item.as_table_like_mut()?.get_mut(key)?;
        }
        let mut connections = item.as_table_like_mut()?.iter_mut();
        connections.find(|(name, _)| is_same_connection(name.get(), self.name)).map(|(_, table)| table)
    }
}
