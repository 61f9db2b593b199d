//! The index of one file. It does not retain the document.

use std::collections::HashSet;

use super::step::IndexedStep;
use crate::api::index::{Access, MatchKind, Resource, ResourceType};
use crate::document::{Document, Kind, Target};
use crate::graph::StepGraph;
use crate::names::fold_name;
use crate::refactor::ProjectFile;
use crate::secrets::{Secrets, is_literal_secret, redact_text};
use crate::variables::{Variables, list_variable_names};
use crate::xml::Element;

pub struct FileIndex {
    pub(super) path: String,
    pub(super) kind: Kind,
    /// The file's directory and the defaults of its parameters, with secrets masked.
    pub(super) variables: Variables,
    pub(super) graph: StepGraph,
    pub(super) steps: Vec<IndexedStep>,
    /// The parameters, connections and notes.
    pub(super) settings: Vec<IndexedSetting>,
}

/// A setting, with the names that it references.
pub(super) struct IndexedSetting {
    pub label: String,
    pub path: String,
    pub terms: Vec<Term>,
}

/// A searchable name or text, without secrets.
pub(super) struct Term {
    pub kind: MatchKind,
    pub access: Option<Access>,
    pub text: String,
    pub folded_text: String,
    /// The connection of a table or a column.
    pub connection: String,
}

impl IndexedSetting {
    pub fn new(label: impl Into<String>, path: impl Into<String>) -> Self {
        Self { label: label.into(), path: path.into(), terms: Vec::new() }
    }

    pub fn add_text(&mut self, kind: MatchKind, text: &str) {
        let term =
            Term { kind, access: None, text: text.into(), folded_text: fold_name(text), connection: String::new() };
        self.terms.extend((!text.is_empty()).then_some(term));
    }

    pub fn add_name(&mut self, kind: MatchKind, access: Access, name: &str, connection: &str) {
        let folded_text = fold_name(name);
        let is_same = |term: &Term| (term.kind, term.access, &term.folded_text) == (kind, Some(access), &folded_text);
        if !name.is_empty() && !self.terms.iter().any(is_same) {
            let connection = connection.to_owned();
            self.terms.push(Term { kind, access: Some(access), text: name.into(), folded_text, connection });
        }
    }

    pub fn add_variables(&mut self, text: &str) {
        for name in list_variable_names(text) {
            self.add_name(MatchKind::Variable, Access::Read, &name, "");
        }
    }
}

/// Decides what of a document's text may be indexed.
pub(super) struct Redactor {
    secret_leaf_ids: HashSet<usize>,
}

impl Redactor {
    /// Returns `text`, the content of `leaf`, without its secrets. It is empty if all of it is a secret.
    pub fn redact(&self, leaf: &Element, text: &str, is_password: bool) -> String {
        let is_secret = is_password || self.secret_leaf_ids.contains(&leaf.get_pointer_id());
        if is_secret && is_literal_secret(text) { String::new() } else { redact_text(text) }
    }
}

impl FileIndex {
    pub fn new(file: ProjectFile<'_>) -> Self {
        let document = file.document;
        let secrets = Secrets::from_documents(&[document]);
        let secret_leaf_ids = secrets.find_leaves(document.root()).into_iter().map(Element::get_pointer_id).collect();
        let redactor = Redactor { secret_leaf_ids };
        let lines = document.list_step_lines().into_iter().enumerate();
        Self {
            path: file.path.to_owned(),
            kind: document.kind(),
            variables: secrets.redact_variables(&file.build_variables()),
            graph: StepGraph::from_document(document),
            steps: lines.map(|(index, line)| IndexedStep::new(file, index, line, &redactor)).collect(),
            settings: index_file_settings(document, &redactor),
        }
    }

    pub(super) fn to_resource(&self) -> Resource {
        Resource { kind: get_resource_type(self.kind), name: self.path.clone(), connection: String::new() }
    }
}

pub(super) fn get_resource_type(kind: Kind) -> ResourceType {
    if kind == Kind::Job { ResourceType::Job } else { ResourceType::Transformation }
}

fn index_file_settings(document: &Document, redactor: &Redactor) -> Vec<IndexedSetting> {
    let read_leaf = |parent: &Element, tag: &str| {
        parent.find(tag).map(|leaf| redactor.redact(leaf, &leaf.get_text(), false)).unwrap_or_default()
    };
    let mut settings = Vec::new();
    for parameter in document.root().find_all(document.kind().parameter_path()) {
        let setting = settings.push_mut(IndexedSetting::new("Parameter", ""));
        let default = read_leaf(parameter, "default_value");
        setting.add_name(MatchKind::Variable, Access::Define, &parameter.get_string("name"), "");
        setting.add_variables(&default);
        setting.add_text(MatchKind::Setting, &default);
    }
    for connection in document.connections() {
        let name = read_leaf(connection, "name");
        let setting = settings.push_mut(IndexedSetting::new(format!("Connection {name}"), ""));
        setting.add_name(MatchKind::Connection, Access::Define, name.trim(), "");
        connection.visit_leaves(&|leaf| leaf.get_text().contains(['$', '%']), &mut |_, leaf| {
            setting.add_variables(&redactor.redact(leaf, &leaf.get_text(), false));
        });
        for tag in ["server", "database"] {
            setting.add_text(MatchKind::Setting, &read_leaf(connection, tag));
        }
    }
    let info = document.find_element(Target::Info).map_or(&[][..], Element::children);
    let logs = info
        .iter()
        .flat_map(|child| if child.has_name("log") { child.children() } else { std::slice::from_ref(child) });
    for log in logs.filter(|log| log.name().ends_with("-log-table") && log.find_text("table").is_some()) {
        let setting = settings.push_mut(IndexedSetting::new("Log table", ""));
        let connection = read_leaf(log, "connection");
        setting.add_name(MatchKind::Connection, Access::Write, &connection, "");
        setting.add_name(MatchKind::Table, Access::Write, &read_leaf(log, "table"), &connection);
    }
    for note in document.notes() {
        settings
            .push_mut(IndexedSetting::new("Note", ""))
            .add_text(MatchKind::Setting, &read_leaf(&note.element, "note"));
    }
    settings
}
