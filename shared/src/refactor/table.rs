//! Renames a table, in settings and in SQL.

use super::{Rewrite, find_word_ranges, replace_ranges};
use crate::document::{Document, Edit, Target};
use crate::names::is_same_name;
use crate::registry::get_step_type;
use crate::settings::SemanticType;
use crate::sql::{TokenKind, find_table_references, tokenize};
use crate::xml::Element;

/// Renames `old_name`, which may have a schema, to `new_name` in the same schema. If `connection` is set, only its uses
/// are renamed.
pub fn rename_table(document: &Document, old_name: &str, new_name: &str, connection: Option<&str>) -> Rewrite {
    let mut rewrite = Rewrite::default();
    let (schema, table) = old_name.rsplit_once('.').map_or((None, old_name), |(schema, table)| (Some(schema), table));
    let rename_in_sql = |sql: &str, name: &str| {
        replace_ranges(
            sql,
            find_table_references(sql, name).into_iter().map(|token| (token.range, new_name.to_owned())),
        )
    };
    // A table setting may hold quotes and a schema, or have its schema in a setting of its own.
    let rename_in_setting = |text: &str, schema_setting: &str| {
        let name = if schema.is_some_and(|schema| is_same_name(schema, schema_setting)) { table } else { old_name };
        if is_same_name(text, name) && name == table {
            new_name.to_owned()
        } else {
            rename_in_sql(&format!("from {text}"), name)["from ".len()..].to_owned()
        }
    };
    let uses_connection = |element: &Element| {
        connection.is_none_or(|connection_name| is_same_name(&element.get_string("connection"), connection_name))
    };

    for (index, step) in document.steps().iter().enumerate().filter(|(_, step)| uses_connection(&step.element)) {
        let mut add_edit = |path: &str, text: &str, renamed: String, is_sql: bool| {
            let is_in_string = is_sql
                && tokenize(&renamed)
                    .iter()
                    .any(|token| token.kind == TokenKind::StringLiteral && is_same_name(token.text, table));
            if is_in_string {
                rewrite
                    .warnings
                    .push(format!("the SQL of \"{}\" has '{table}' as a string, which was left as it is", step.name));
            }
            rewrite.edits.extend((renamed != text).then(|| Edit::set(index, path, renamed)));
        };
        let mut scripts = Vec::new();
        if let Some(step_type) = get_step_type(document, index) {
            let scope = step_type.create_scope(&step.element);
            let schema_setting = scope
                .find_by_semantic_type(SemanticType::Schema)
                .first()
                .map(|setting_ref| setting_ref.get_text().into_owned())
                .unwrap_or_default();
            scope.walk(&mut |setting_ref| match (setting_ref.setting.get_semantic_type(), setting_ref.get_text()) {
                (Some(SemanticType::Table), text) => {
                    add_edit(&setting_ref.get_path(), &text, rename_in_setting(&text, &schema_setting), false)
                }
                (Some(SemanticType::Code), text) if setting_ref.setting.language == "sql" => {
                    add_edit(&setting_ref.get_path(), &text, rename_in_sql(&text, old_name), true)
                }
                (Some(SemanticType::Code), text) => scripts.push(text.into_owned()),
                _ => {}
            });
        } else {
            step.element.visit_leaves(
                &|leaf| !find_word_ranges(&leaf.get_text(), table).is_empty(),
                &mut |path, leaf| {
                    let parent_element = step
                        .element
                        .find(path.rsplit_once('/').map_or("", |(parent_path, _)| parent_path))
                        .unwrap_or(&step.element);
                    let schema_setting = ["schema", "schemaname", "schema_name"]
                        .iter()
                        .find_map(|tag| parent_element.find_text(tag))
                        .unwrap_or_default();
                    match (leaf.name().to_ascii_lowercase().as_str(), leaf.get_text()) {
                        ("table" | "tablename" | "table_name", text) => {
                            add_edit(path, &text, rename_in_setting(&text, &schema_setting), false)
                        }
                        ("sql" | "custom_sql" | "customsql" | "query", text) => {
                            add_edit(path, &text, rename_in_sql(&text, old_name), true)
                        }
                        (_, text) => scripts.push(text.into_owned()),
                    }
                },
            );
        }
        // A script builds its SQL in strings.
        if scripts.iter().any(|script| !find_table_references(&script.replace(['"', '\''], " "), old_name).is_empty()) {
            rewrite
                .warnings
                .push(format!("a script in \"{}\" seems to name the table, and was left as it is", step.name));
        }
    }

    let info = document.find_element(Target::Info).map_or(&[][..], Element::children);
    let logs = info.iter().flat_map(|child| {
        if child.has_name("log") {
            child.children().iter().map(|log| ("log/", log)).collect()
        } else {
            vec![("", child)]
        }
    });
    for (parent, log) in logs.filter(|(_, log)| log.name().ends_with("-log-table") && uses_connection(log)) {
        let text = log.get_string("table");
        let path = format!("{parent}{}/table", log.name());
        let value = rename_in_setting(&text, &log.get_string("schema"));
        rewrite.edits.extend((value != text).then_some(Edit::Set { target: Target::Info, path, value }));
    }
    rewrite
}
