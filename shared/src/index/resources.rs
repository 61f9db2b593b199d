//! The tables and data files that a setting names, and whether its step reads or writes them.

use crate::api::index::{Access, Resource, ResourceType};
use crate::document::Kind;
use crate::names::fold_name;
use crate::refactor::{ProjectFile, split_directory_variable};
use crate::secrets::redact_text;
use crate::settings::SettingRef;
use crate::sql::{QualifiedTable, TokenKind, tokenize};
use crate::steps::{Family, StepType, split_path_segments};
use crate::support::is_written_path;

/// Steps outside the Output family that write their table, including its keys.
const DIMENSION_TYPES: [&str; 2] = ["DimensionLookup", "CombinationLookup"];

impl Resource {
    pub(super) fn from_table(table: &QualifiedTable, connection: &str) -> Self {
        Self { kind: ResourceType::Table, name: table.to_string(), connection: connection.trim().to_owned() }
    }

    /// A path that starts at the directory of `file` becomes relative to the project.
    pub(super) fn from_path(path: &str, file: ProjectFile<'_>) -> Self {
        let path = path.trim().replace('\\', "/");
        let name = match split_directory_variable(&path).filter(|(variable, _)| !variable.is_empty()) {
            Some((_, rest)) => split_path_segments(&format!("{}/../{rest}", file.path)).join("/"),
            None => path.strip_prefix(&format!("{}/", file.root)).unwrap_or(&path).to_owned(),
        };
        Self {
            kind: ResourceType::File,
            name: if name.is_empty() { ".".into() } else { name },
            connection: String::new(),
        }
    }

    /// Returns a value that is equal for all spellings of one resource. Only paths are case-sensitive.
    pub fn to_key(&self) -> Self {
        let name = if self.kind == ResourceType::Table { fold_name(&self.name) } else { self.name.clone() };
        Self { kind: self.kind, name, connection: fold_name(&self.connection) }
    }
}

/// Parses a table setting, which may have quotes and a schema. `schema` is the step's schema setting.
pub(super) fn parse_table_setting(text: &str, schema: &str) -> QualifiedTable {
    let unquote = |name: &str| match &tokenize(name)[..] {
        [token] if token.kind == TokenKind::Quoted => token.text.to_owned(),
        _ => name.trim().to_owned(),
    };
    let dot = tokenize(text).into_iter().rfind(|token| token.is_keyword("."));
    let (schema, name) = dot.map_or((schema, text), |dot| (&text[..dot.range.start], &text[dot.range.end..]));
    QualifiedTable { schema: unquote(schema), name: unquote(name) }
}

pub(super) fn is_dimension(step_type: &StepType) -> bool {
    DIMENSION_TYPES.contains(&step_type.id())
}

/// Returns how the step accesses its table. `setting_ref` is any of its settings.
pub(super) fn get_table_access(step_type: &StepType, setting_ref: &SettingRef) -> Access {
    let is_written = matches!(step_type.family, Family::Output | Family::BulkLoading)
        || step_type.id() == "TRUNCATE_TABLES"
        || is_dimension(step_type) && setting_ref.resolve_name("update").is_none_or(|update| update.is_on());
    if is_written { Access::Write } else { Access::Read }
}

/// Returns how the step accesses the path in `setting_ref`, or `None` for a directory of temporary or error files.
pub(super) fn get_path_access(step_type: &StepType, setting_ref: &SettingRef) -> Option<Access> {
    let name = setting_ref.setting.name;
    let is_written = is_written_path(step_type, name);
    let is_auxiliary =
        step_type.kind == Kind::Transformation && name.ends_with("directory") || name == "working_directory";
    (!is_auxiliary).then_some(if is_written { Access::Write } else { Access::Read })
}

/// Returns `path`, the text of `setting_ref`, with the extension or the wildcard that the step stores separately.
pub(super) fn complete_path(path: &str, setting_ref: &SettingRef, access: Access) -> String {
    let read_sibling = |name: &str| {
        let sibling = setting_ref.resolve_name(name).filter(|sibling| sibling.is_on() && sibling.is_active())?;
        Some(redact_text(&sibling.get_text()))
    };
    match access {
        Access::Write if setting_ref.setting.name == "filename" => {
            let is_timestamped =
                ["add_date", "add_time", "date", "time"].iter().any(|flag| read_sibling(flag).is_some());
            let extension = read_sibling("extension").map(|extension| format!(".{extension}")).unwrap_or_default();
            format!("{path}{}{extension}", if is_timestamped { "_*" } else { "" })
        }
        Access::Read if let Some(wildcard) = read_sibling("wildcard") => {
            format!("{}/{}", path.trim_end_matches(['/', '\\']), wildcard.replace("\\.", "."))
        }
        _ => path.to_owned(),
    }
}
