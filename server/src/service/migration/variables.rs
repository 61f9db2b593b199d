//! Finds the variables that a file uses and that nothing sets.

use std::collections::HashSet;

use samovar_shared::api::migration::Cause;
use samovar_shared::settings::{SemanticType, SettingRef};
use samovar_shared::variables::list_variable_names;

use super::assignments::Assignments;
use super::finding::{Finding, RunningStep, SourceFile, remove_sql_comments};

/// The run or the JVM sets the variables with these prefixes.
const RUNTIME_PREFIXES: [&str; 3] = ["Internal.", "java.", "sun."];
/// The plain settings that name a server.
const SERVER_SETTINGS: [&str; 5] = ["url", "server", "host", "port", "user"];

/// A text of a step in which a run substitutes variables.
struct Template {
    text: String,
    tag_path: String,
    /// What the text is, for a message.
    description: String,
    /// The step fails or uses the wrong resource if a variable stays as written.
    needs_value: bool,
}

pub(super) fn check_variables(file: &SourceFile, assignments: &Assignments) -> Vec<Finding> {
    let mut findings = Vec::new();
    for step in &file.steps {
        let mut templates = list_templates(file, step);
        templates.sort_by_key(|template| !template.needs_value);
        let mut reported_names = HashSet::new();
        for template in templates {
            let text = file.variables.substitute_names(&template.text);
            for name in list_variable_names(&text) {
                let is_set = file.variables.get(&name).is_some()
                    || file.variables.is_from_project(&name)
                    || assignments.contains(&name)
                    || RUNTIME_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
                if is_set || !is_variable_reference(&text, &name) || !reported_names.insert(name.clone()) {
                    continue;
                }
                let is_certain = template.needs_value && !assignments.has_unknown_names;
                let cause = if is_certain { Cause::UndefinedVariable } else { Cause::UnverifiedVariable };
                let subject = format!("${{{name}}}");
                let message = format!("the variable {subject} is not set, and {} uses it", template.description);
                let finding = file.create_finding(cause, (step.index, &template.tag_path), &subject, &message);
                findings.push(finding.with_reason("a variable is not set").with_value(&name));
            }
        }
    }
    findings
}

/// Text between `%%` is often part of a pattern, and `${` may start a template of another language.
fn is_variable_reference(text: &str, name: &str) -> bool {
    let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || "_.-".contains(character));
    is_name && (text.contains(&format!("${{{name}}}")) || !name.contains(char::is_lowercase))
}

fn list_templates(file: &SourceFile, step: &RunningStep) -> Vec<Template> {
    let mut templates: Vec<_> =
        step.settings.iter().filter_map(|setting_ref| read_template(step, setting_ref)).collect();
    for setting_ref in step.iter_settings(SemanticType::Connection) {
        templates.push(match file.find_connection(setting_ref) {
            Some(connection) => Template {
                text: if connection.is_jndi() { connection.database.0.clone() } else { connection.join_templates() },
                tag_path: setting_ref.get_path(),
                description: format!("the connection \"{}\"", connection.name),
                needs_value: true,
            },
            None => Template {
                text: setting_ref.get_text().into(),
                tag_path: setting_ref.get_path(),
                description: "the connection's name".to_owned(),
                needs_value: true,
            },
        });
    }
    templates
}

fn read_template(step: &RunningStep, setting_ref: &SettingRef) -> Option<Template> {
    let setting = setting_ref.setting;
    let text = setting_ref.get_text();
    if !text.contains(['$', '%']) || !setting_ref.expands_variables() {
        return None;
    }
    let mut description = format!("the setting \"{}\"", setting.label);
    let (text, needs_value) = match setting.get_semantic_type()? {
        SemanticType::Code if setting.language == "sql" => (remove_sql_comments(&text), true),
        // A shell expands its own variables.
        SemanticType::Code if step.step_type.id() == "SHELL" => return None,
        SemanticType::FilePath => {
            description = format!("the path \"{text}\"");
            (text.into(), true)
        }
        SemanticType::Schema | SemanticType::Table | SemanticType::Password | SemanticType::Encoding => {
            (text.into(), true)
        }
        _ => (text.into(), SERVER_SETTINGS.contains(&setting.name)),
    };
    Some(Template { text, tag_path: setting_ref.get_path(), description, needs_value })
}
