//! The index of one step or job entry: its searchable settings, and the resources that it accesses.

use super::file::{IndexedSetting, Redactor};
use super::flow::StepFlow;
use super::resources::{complete_path, get_path_access, get_table_access, is_dimension, parse_table_setting};
use crate::api::index::{Access, MatchKind, Resource, ResourceType};
use crate::document::ErrorHandling;
use crate::names::is_same_connection;
use crate::preview::resources::{ResourceKind, classify_tag};
use crate::refactor::{ProjectFile, find_formula_fields, find_script_variables, is_variable_declaration};
use crate::registry::get_step_type;
use crate::secrets::redact_text;
use crate::settings::{SemanticType, SettingRef};
use crate::sql::{Resolution, STAR, SqlUsage};
use crate::steps::{COMMON_TAGS, Callee, StepType};
use crate::xml::Element;

pub(super) struct IndexedStep {
    pub name: String,
    pub line: usize,
    pub callee: Option<Callee>,
    /// The first holds the step's name and type.
    pub settings: Vec<IndexedSetting>,
    /// The tables and data files.
    pub resources: Vec<(Resource, Access)>,
    pub connection: String,
    pub sql: Option<SqlUsage>,
    pub error_handling: Option<ErrorHandling>,
    /// `None` for a type that has no declaration.
    pub flow: Option<StepFlow>,
}

/// A text setting that is in effect, with its redacted text.
pub(super) struct ActiveSetting {
    pub setting_ref: SettingRef,
    pub semantic_type: SemanticType,
    pub text: String,
    pub path: String,
}

impl IndexedStep {
    pub fn new(file: ProjectFile<'_>, index: usize, line: usize, redactor: &Redactor) -> Self {
        let source = &file.document.steps()[index];
        let step_type = get_step_type(file.document, index);
        let mut step = Self {
            name: redact_text(&source.name),
            line,
            callee: None,
            settings: Vec::new(),
            resources: Vec::new(),
            connection: String::new(),
            sql: None,
            error_handling: file.document.find_error_handling(&source.name).cloned(),
            flow: None,
        };
        let type_name = step_type.map_or(source.type_id.as_str(), |step_type| step_type.name);
        let title = step.settings.push_mut(IndexedSetting::new(type_name, ""));
        [&step.name, type_name, &source.type_id].into_iter().for_each(|text| title.add_text(MatchKind::Step, text));
        match step_type {
            Some(step_type) => step.index_declared_settings(file, step_type, &source.element, redactor),
            None => step.index_undeclared_settings(file, &source.element, redactor),
        }
        step
    }

    fn index_declared_settings(
        &mut self,
        file: ProjectFile<'_>,
        step_type: &'static StepType,
        element: &Element,
        redactor: &Redactor,
    ) {
        let logic = step_type.read(element);
        self.callee = logic.get_callee().filter(|callee| !callee.path.is_empty());
        let mut active_settings = Vec::new();
        step_type.create_scope(element).walk(&mut |setting_ref| {
            let Some(semantic_type) = setting_ref.setting.get_semantic_type() else { return };
            let Some(leaf) = setting_ref.find_element() else { return };
            let text = leaf.get_text();
            if !text.is_empty() && setting_ref.is_active() {
                let text = redactor.redact(leaf, &text, semantic_type == SemanticType::Password);
                let path = setting_ref.get_path();
                active_settings.push(ActiveSetting { setting_ref: setting_ref.clone(), semantic_type, text, path });
            }
        });
        let find_text = |semantic_type| {
            let setting = active_settings.iter().find(|setting| setting.semantic_type == semantic_type);
            setting.map_or("", |setting| setting.text.trim())
        };
        self.connection = find_text(SemanticType::Connection).to_owned();
        let table = parse_table_setting(find_text(SemanticType::Table), find_text(SemanticType::Schema)).to_string();
        for setting in active_settings.iter().filter(|setting| !setting.text.is_empty()) {
            let indexed_setting = self.index_setting(file, step_type, setting, &table);
            self.settings.push(indexed_setting);
        }
        if let Some(callee) = &self.callee {
            let path = active_settings.iter().find(|setting| setting.text == callee.path).map(|setting| &*setting.path);
            let setting = self.settings.push_mut(IndexedSetting::new("Called file", path.unwrap_or_default()));
            let name = Resource::from_path(&redact_text(&callee.get_file_name()), file).name;
            setting.add_name(MatchKind::File, Access::Call, &name, "");
        }
        self.flow = Some(StepFlow::new(step_type, logic, element, &active_settings));
    }

    /// `table` is the step's table, which has the columns that its settings name.
    fn index_setting(
        &mut self,
        file: ProjectFile<'_>,
        step_type: &StepType,
        setting: &ActiveSetting,
        table: &str,
    ) -> IndexedSetting {
        let ActiveSetting { setting_ref, text, path, .. } = setting;
        let mut indexed = IndexedSetting::new(setting_ref.describe_location(), path);
        match setting.semantic_type {
            SemanticType::InputField => indexed.add_name(MatchKind::Field, Access::Read, text, ""),
            SemanticType::NewField => indexed.add_name(MatchKind::Field, Access::Write, text, ""),
            SemanticType::Connection => indexed.add_name(MatchKind::Connection, Access::Use, text.trim(), ""),
            SemanticType::Table => {
                let schema = setting_ref.resolve_name("schema").map(|schema| redact_text(&schema.get_text()));
                let table = parse_table_setting(text, &schema.unwrap_or_default());
                let resource = Resource::from_table(&table, &self.connection);
                self.add_resource(&mut indexed, resource, get_table_access(step_type, setting_ref));
            }
            SemanticType::Column => {
                let access = if is_key_setting(step_type, setting) {
                    Access::Read
                } else {
                    get_table_access(step_type, setting_ref)
                };
                let name = if table.is_empty() { text.clone() } else { format!("{table}.{text}") };
                indexed.add_name(MatchKind::Column, access, &name, &self.connection);
            }
            SemanticType::FilePath if self.callee.as_ref().is_some_and(|callee| callee.path == *text) => {}
            SemanticType::FilePath if let Some(access) = get_path_access(step_type, setting_ref) => {
                self.add_resource(
                    &mut indexed,
                    Resource::from_path(&complete_path(text, setting_ref, access), file),
                    access,
                );
            }
            SemanticType::Code if setting_ref.setting.language == "sql" => self.index_sql(file, &mut indexed, text),
            SemanticType::Code if setting_ref.setting.language == "formula" => {
                for range in find_formula_fields(text) {
                    indexed.add_name(MatchKind::Field, Access::Read, &text[range], "");
                }
            }
            SemanticType::Code => {
                for (range, is_setter) in find_script_variables(text) {
                    let access = if is_setter { Access::Write } else { Access::Read };
                    indexed.add_name(MatchKind::Variable, access, &text[range], "");
                }
            }
            _ if is_variable_declaration(path, self.callee.is_some()) => {
                indexed.add_name(MatchKind::Variable, Access::Write, text, "");
            }
            _ if step_type.id() == "ScriptValueMod" && setting_ref.setting.name == "variable" => {
                indexed.add_name(MatchKind::Field, Access::Write, text, "");
            }
            _ => {}
        }
        indexed.add_variables(text);
        let is_sql = setting_ref.setting.language == "sql";
        if indexed.terms.iter().all(|term| term.text != *text) {
            indexed.add_text(if is_sql { MatchKind::Sql } else { MatchKind::Setting }, text);
        }
        indexed
    }

    /// Without a declaration, only the tags tell what a setting names.
    fn index_undeclared_settings(&mut self, file: ProjectFile<'_>, element: &Element, redactor: &Redactor) {
        self.connection = redact_text(element.get_string("connection").trim());
        element.visit_leaves(&|leaf| !matches!(&*leaf.get_text(), "" | "Y" | "N"), &mut |path, leaf| {
            if COMMON_TAGS.contains(&path.split('/').next().unwrap_or(path)) {
                return;
            }
            let text = redactor.redact(leaf, &leaf.get_text(), false);
            let mut indexed = IndexedSetting::new(path, path);
            let mut kind = MatchKind::Setting;
            match (leaf.name().to_ascii_lowercase().as_str(), classify_tag(leaf.name(), &text)) {
                _ if text.is_empty() => return,
                ("table" | "tablename" | "table_name", _) => {
                    let table = parse_table_setting(&text, &element.get_string("schema"));
                    self.add_resource(&mut indexed, Resource::from_table(&table, &self.connection), Access::Use);
                }
                ("sql" | "custom_sql" | "customsql", _) => {
                    kind = MatchKind::Sql;
                    self.index_sql(file, &mut indexed, &text);
                }
                ("filename", _) => self.add_resource(&mut indexed, Resource::from_path(&text, file), Access::Use),
                (_, Some(ResourceKind::Database)) => {
                    indexed.add_name(MatchKind::Connection, Access::Use, text.trim(), "")
                }
                _ => {}
            }
            indexed.add_variables(&text);
            indexed.add_text(kind, &text);
            self.settings.push(indexed);
        });
    }

    fn index_sql(&mut self, file: ProjectFile<'_>, indexed: &mut IndexedSetting, sql: &str) {
        let is_mysql = file.document.connections().any(|connection| {
            is_same_connection(&connection.get_string("name"), &self.connection)
                && ["MYSQL", "MARIADB"].contains(&connection.get_string("type").as_str())
        });
        let usage = SqlUsage::from_sql(sql, is_mysql);
        for table in &usage.read_tables {
            self.add_resource(indexed, Resource::from_table(table, &self.connection), Access::Read);
        }
        for (table, columns) in &usage.written_tables {
            self.add_resource(indexed, Resource::from_table(table, &self.connection), Access::Write);
            for column in columns.iter().filter(|column| column.name != STAR) {
                indexed.add_name(
                    MatchKind::Column,
                    Access::Write,
                    &format!("{table}.{}", column.name),
                    &self.connection,
                );
            }
        }
        for source in usage.read_columns.iter().filter(|source| source.column != STAR) {
            // The column may be in any of the tables, unless it is resolved.
            let access = if source.resolution == Resolution::Exact { Access::Read } else { Access::Use };
            for table in &source.tables {
                indexed.add_name(MatchKind::Column, access, &format!("{table}.{}", source.column), &self.connection);
            }
        }
        for column in
            usage.result_columns.iter().filter(|column| column.name != STAR && usage.written_tables.is_empty())
        {
            indexed.add_name(MatchKind::Field, Access::Write, &column.name, "");
        }
        self.sql = Some(usage);
    }

    fn add_resource(&mut self, indexed: &mut IndexedSetting, resource: Resource, access: Access) {
        let is_table = resource.kind == ResourceType::Table;
        indexed.add_name(
            if is_table { MatchKind::Table } else { MatchKind::File },
            access,
            &resource.name,
            &resource.connection,
        );
        let entry = (resource, access);
        if !self.resources.contains(&entry) {
            self.resources.push(entry);
        }
    }
}

/// Whether `setting` is in a condition that selects the rows of the step's table, and so is not written.
pub(super) fn is_key_setting(step_type: &StepType, setting: &ActiveSetting) -> bool {
    !is_dimension(step_type) && setting.setting_ref.resolve_name("comparator").is_some()
}
