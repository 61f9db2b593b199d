//! Lists what a file would access if it ran, so that a user can approve a file from elsewhere.
//!
//! Invariant: a step is left out only if it is known to access nothing. One of an undeclared type is always listed.

use serde::{Deserialize, Serialize};

use super::resources::ResourceKind::*;
use crate::connection::{CONNECT_SQL, CUSTOM_URL, Connection};
use crate::document::{Document, Kind, is_kettle_file};
use crate::registry::get_step_type;
use crate::secrets::redact_text;
use crate::settings::{SemanticType, SettingRef};
use crate::steps::StepType;
use crate::variables::Variables;
use crate::xml::Element;

/// Longer code is truncated in the list.
const MAX_NAME_CHARACTERS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ResourceKind {
    Program,
    Script,
    UnknownStep,
    Database,
    Sql,
    Table,
    Host,
    Recipient,
    KettleFile,
    File,
    Variable,
}

impl ResourceKind {
    pub fn get_label(self) -> &'static str {
        match self {
            Program => tr_key!("Program"),
            Script => tr_key!("Script"),
            UnknownStep => tr_key!("Unknown step type"),
            Database => tr_key!("Connection"),
            Sql => "SQL",
            Table => tr_key!("Table"),
            Host => tr_key!("Host or URL"),
            Recipient => tr_key!("Mail to"),
            KettleFile => tr_key!("Kettle file"),
            File => tr_key!("File"),
            Variable => tr_key!("Sets variable"),
        }
    }
}

/// Something outside a file that it accesses, or code that it runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExternalResource {
    pub kind: ResourceKind,
    /// With variables substituted and secrets redacted.
    pub name: String,
    /// Empty for a setting of the file itself, such as a log table.
    pub step: String,
}

/// A connection as a run resolves its name.
pub struct ResolvedConnection {
    pub connection: Connection,
    /// Details that are not in the definition: the shared file that contains it, and the target of a JNDI name.
    pub notes: Vec<String>,
}

/// Declared settings, by their Rust names, that name a resource although their type does not say so.
const RESOURCE_SETTINGS: [(ResourceKind, &[&str]); 6] = [
    (Program, &["command_field"]),
    (Sql, &["sql_field", "procedure"]),
    (Table, &["table_field", "reference_table_field", "compare_table_field", "sequence"]),
    (Host, &["url", "url_field", "hosts", "server", "server_field", "remote_server", "proxy_host", "socks_host"]),
    (Recipient, &["to", "cc", "bcc"]),
    (
        File,
        &[
            "name_field",
            "names_field",
            "filename_field",
            "file_field",
            "upload_field",
            "zip_name",
            "zip_name_field",
            "remote_directory",
            "remote_directory_field",
            "move_to",
            "temporary_directory",
            "pipe",
        ],
    ),
];
/// The same for setting names that mean something else in other types.
const FILE_SETTINGS_BY_TYPE: [(&str, &str); 11] = [
    ("GetRepositoryNames", "directory"),
    ("SFTPPut", "source_field"),
    ("SFTPPut", "destination_field"),
    ("ChangeFileEncoding", "target_field"),
    ("ZipFile", "move_to_field"),
    ("ProcessFiles", "source_field"),
    ("ProcessFiles", "target_field"),
    ("Mail", "source_field"),
    ("XMLInputStream", "source_field"),
    ("FilesToResult", "field"),
    ("HTTP", "target_field"),
];
/// Flags that take names from rows at run time, with the kind of those names.
const DYNAMIC_FLAGS: [(&str, ResourceKind); 5] = [
    ("from_rows", File),
    ("from_result", File),
    ("field_is_file", File),
    ("field_is_url", Host),
    ("url_in_field", Host),
];
/// Job entries that act on the files of the previous entry's result.
const RESULT_FILE_ENTRIES: [&str; 2] = ["COPY_MOVE_RESULT_FILENAMES", "EVAL_FILES_METRICS"];

/// Lists the resources that `document` references, in step order. `variables` must have their secrets redacted.
pub fn list_external_resources(
    document: &Document,
    variables: &Variables,
    resolve_connection: &dyn Fn(&str) -> Option<ResolvedConnection>,
) -> Vec<ExternalResource> {
    let mut resources = Vec::new();
    let mut add_step = |step: &str, templates: Vec<(ResourceKind, String)>| {
        let mut step_resources = std::collections::HashSet::new();
        for (kind, template) in templates {
            let templates = match kind {
                Database => describe_connection(&template, resolve_connection(&template)),
                _ => vec![(kind, template)],
            };
            for (kind, template) in templates {
                let name = truncate_name(redact_text(variables.substitute(&template).trim()));
                let resource = ExternalResource { kind, name, step: step.to_owned() };
                resources.extend(step_resources.insert(resource.clone()).then_some(resource));
            }
        }
    };
    add_step("", list_file_templates(document));
    for (index, step) in document.steps().iter().enumerate() {
        let templates = match get_step_type(document, index) {
            Some(step_type) => list_declared_templates(step_type, &step.element),
            None => list_undeclared_templates(&step.element),
        };
        add_step(&step.name, templates);
    }
    resources
}

fn truncate_name(name: String) -> String {
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    match name.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((end, _)) => format!("{}… ({} more characters)", &name[..end], name[end..].chars().count()),
        None => name,
    }
}

/// The log tables, the date range's table and the file of shared connections.
fn list_file_templates(document: &Document) -> Vec<(ResourceKind, String)> {
    let root = document.root();
    let info = root.find(document.kind().info_path()).unwrap_or(root);
    let log_tables = info.find("log").into_iter().flat_map(Element::children);
    let mut templates = Vec::new();
    for table_element in info
        .children()
        .iter()
        .chain(log_tables)
        .filter(|table_element| !table_element.has_name("step") && !table_element.has_name("entry"))
    {
        if let Some((connection, table)) = table_element.find_text("connection").zip(table_element.find_text("table")) {
            templates.extend([(Database, connection.into()), (Table, table.into())]);
        }
    }
    if let Some((connection, table)) = root.find_text("logconnection").zip(root.find_text("logtable")) {
        templates.extend([(Database, connection.into()), (Table, table.into())]);
    }
    templates.extend(info.find_text("shared_objects_file").map(|path| (File, path.into())));
    templates
}

fn list_declared_templates(step_type: &StepType, step: &Element) -> Vec<(ResourceKind, String)> {
    let mut templates = Vec::new();
    let callee = step_type.read(step).get_callee().map(|callee| callee.path);
    let is_shell = step_type.id() == "SHELL";
    step_type.create_scope(step).walk(&mut |setting_ref| {
        if !setting_ref.setting.is_value() || !setting_ref.is_on() || !setting_ref.is_active() {
            return;
        }
        if let Some((_, kind)) = DYNAMIC_FLAGS.iter().find(|(name, _)| *name == setting_ref.setting.name) {
            let kind = if step_type.id() == "TRUNCATE_TABLES" { Table } else { *kind };
            templates.push((kind, "(any that the incoming rows name)".to_owned()));
        }
        let Some(kind) =
            classify_setting(step_type, setting_ref).filter(|_| callee.as_deref() != Some(&setting_ref.get_text()))
        else {
            return;
        };
        let is_field = setting_ref.setting.get_semantic_type() == Some(SemanticType::InputField)
            || setting_ref.setting.name.ends_with("_field");
        let text = if is_field {
            format!("(any that the field \"{}\" holds)", setting_ref.get_text())
        } else {
            setting_ref.get_text().into()
        };
        templates.push(match setting_ref.setting.name {
            "file" | "script" if is_shell => {
                let arguments =
                    setting_ref.resolve_name("arguments").filter(SettingRef::is_active).map(|grid| grid.list_rows());
                let arguments = arguments.iter().flatten().map(|argument| format!(" {}", argument.get_text()));
                (Program, std::iter::once(text).chain(arguments).collect())
            }
            _ => (kind, text),
        });
    });
    templates.extend(callee.filter(|path| !path.is_empty()).map(|path| (KettleFile, path)));
    if RESULT_FILE_ENTRIES.contains(&step_type.id()) {
        templates.push((File, "(any in the previous entry's result)".to_owned()));
    }
    if step_type.id() == "RssInput" {
        templates.extend(step.find_all("urls/url").map(|url| (Host, url.get_text().into())));
    }
    // A variable that is set during the run replaces the value that the list shows elsewhere.
    if ["SET_VARIABLES", "SetVariable"].contains(&step_type.id()) {
        templates.extend(step.find_all("fields/field").map(|field| {
            let value = field.find_text("variable_value").unwrap_or("(a value from the incoming row)".into());
            (Variable, format!("{}=\"{value}\"", field.get_string("variable_name")))
        }));
    }
    templates
}

fn classify_setting(step_type: &StepType, setting_ref: &SettingRef) -> Option<ResourceKind> {
    let name = setting_ref.setting.name;
    match setting_ref.setting.get_semantic_type()? {
        SemanticType::Connection => Some(Database),
        SemanticType::FilePath => Some(File),
        SemanticType::Table => Some(Table),
        SemanticType::Code if setting_ref.setting.language == "sql" => Some(Sql),
        SemanticType::Code if setting_ref.setting.is_script() || name == "script" => Some(Script),
        SemanticType::NewField => None,
        _ if FILE_SETTINGS_BY_TYPE.contains(&(step_type.id(), name)) => Some(File),
        _ => {
            let (kind, _) = RESOURCE_SETTINGS.iter().find(|(_, names)| names.contains(&name))?;
            // Strings cut has a `to` as well.
            let is_mail = step_type.id() == if step_type.kind == Kind::Job { "MAIL" } else { "Mail" };
            (*kind != Recipient || is_mail).then_some(*kind)
        }
    }
}

fn list_undeclared_templates(step: &Element) -> Vec<(ResourceKind, String)> {
    let mut templates = vec![(UnknownStep, step.get_string("type"))];
    step.visit_leaves(&|_| true, &mut |_, leaf| {
        let text = leaf.get_text();
        templates.extend(classify_tag(leaf.name(), &text).filter(|_| text != "Y").map(|kind| (kind, text.into())));
    });
    templates
}

/// The kind of resource that `text` in the tag `tag` names, for a step of any type.
pub(crate) fn classify_tag(tag: &str, text: &str) -> Option<ResourceKind> {
    if matches!(text, "" | "N") {
        return None;
    }
    let tag = tag.to_ascii_lowercase();
    let contains_any = |words: &[&str]| words.iter().any(|word| tag.contains(word));
    match () {
        () if tag.ends_with("connection") || tag == "connectionname" => Some(Database),
        () if contains_any(&["url", "host", "server"]) => Some(Host),
        () if tag == "specification_method" || is_kettle_file(text) => Some(KettleFile),
        () if text != "Y" && contains_any(&["filename", "foldername", "filefolder", "directory"]) => Some(File),
        () => None,
    }
}

/// Describes the target of the connection `name`, and the SQL that it runs after connecting.
fn describe_connection(name: &str, resolved: Option<ResolvedConnection>) -> Vec<(ResourceKind, String)> {
    let Some(ResolvedConnection { connection, notes }) = resolved else {
        return vec![(Database, format!("{name} (not defined)"))];
    };
    let target = match connection.get_type_code() {
        _ if connection.is_jndi() => format!("JNDI name {}", connection.database),
        "GENERIC" => connection.get_attribute(CUSTOM_URL).to_owned(),
        "SQLITE" => connection.database.to_string(),
        _ => format!("{}:{}/{}", connection.host, connection.get_port(), connection.database),
    };
    let details: Vec<String> = std::iter::once(target).chain(notes).collect();
    let connect_sql = Some(connection.get_attribute(CONNECT_SQL)).filter(|sql| !sql.trim().is_empty());
    let description = (Database, format!("{name}: {}", details.join(" · ")));
    std::iter::once(description).chain(connect_sql.map(|sql| (Sql, sql.to_owned()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::{assert_declared, list_all_settings};

    #[test]
    fn tables_name_declared_settings() {
        let settings = list_all_settings();
        let names =
            RESOURCE_SETTINGS.iter().flat_map(|(_, names)| *names).chain(DYNAMIC_FLAGS.iter().map(|(name, _)| name));
        let undeclared: Vec<_> =
            names.filter(|name| !settings.iter().any(|(_, setting)| setting.name == **name)).collect();
        assert!(undeclared.is_empty(), "{undeclared:?}");
        FILE_SETTINGS_BY_TYPE.iter().for_each(|(type_id, name)| assert_declared(&[type_id], &[name]));
        assert_declared(&RESULT_FILE_ENTRIES, &[]);
    }
}
