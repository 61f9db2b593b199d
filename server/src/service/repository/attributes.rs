//! Writes the stored attributes of a step, a job entry or a file to their tags.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samovar_shared::settings::{SettingKind, VALUE_TYPES};
use samovar_shared::value::ValueType;
use samovar_shared::xml::Element;

use super::catalog::Catalog;
use super::mapping::{Conversion, Mapping, Rule};
use super::node::Node;
use super::tables::Row;

/// The prefix of the codes of Kettle's attribute groups. A separator follows it, and another follows the group's name.
const GROUP_PREFIX: &str = "_ATTR_";
/// The attribute group that retains the attributes that have no known tag.
pub const UNMAPPED_GROUP: &str = "unmapped_repository_attributes";

/// Sets the tags of `node` from `attributes`. Returns the codes of those that went to [`UNMAPPED_GROUP`] instead.
pub fn apply_attributes(node: &mut Node, attributes: &[Row], mapping: &Mapping, catalog: &Catalog) -> Vec<String> {
    let mut groups: BTreeMap<&str, Vec<(String, &str)>> = BTreeMap::new();
    let mut unmapped_codes = BTreeSet::new();
    let mut attributes: Vec<_> = attributes.iter().map(|row| (row, mapping.find_rule(row.get_text("code")))).collect();
    // A job entry stores its connection by name and by id. The id is applied last, since it survives a rename.
    attributes.sort_by_key(|(_, rule)| rule.is_some_and(|(rule, _)| rule.conversion == Conversion::Connection));
    // Every row of a grid has an attribute, so a greater index is damage, and would only allocate empty rows.
    let max_index = attributes.len();
    for (row, rule) in attributes {
        let code = row.get_text("code");
        if let Some((group, key)) = parse_group_code(code) {
            groups.entry(group).or_default().push((key.to_owned(), row.get_text("value_str")));
            continue;
        }
        let is_mapped = rule.is_some_and(|(rule, code_number)| {
            rule.path.is_empty()
                || resolve_path(&rule.path, row, code_number, max_index)
                    .and_then(|path| write_value(node, &path, rule, row, catalog))
                    .is_some()
        });
        if !is_mapped {
            let text = Some(row.get_text("value_str")).filter(|text| !text.is_empty());
            let key = format!("{code}[{}]", row.get_integer("nr"));
            groups.entry(UNMAPPED_GROUP).or_default().push((key, text.unwrap_or(row.get_number_text("value_num"))));
            unmapped_codes.insert(code.to_owned());
        }
    }
    for (name, values) in groups {
        let group = node.push("attributes/group", Node::default()).set("name", name);
        for (key, value) in values {
            group.push("attribute", Node::default()).set("key", key).set("value", value);
        }
    }
    unmapped_codes.into_iter().collect()
}

/// Returns the group and the key, if `code` belongs to an attribute group.
fn parse_group_code(code: &str) -> Option<(&str, &str)> {
    let mut characters = code.strip_prefix(GROUP_PREFIX)?.chars();
    let separator = characters.next()?;
    characters.as_str().split_once(separator)
}

/// Replaces the placeholders of `path`. `None` if it has none for the attribute's row number, or an index is invalid.
fn resolve_path(path: &str, row: &Row, code_number: Option<usize>, max_index: usize) -> Option<String> {
    let row_index = usize::try_from(row.get_integer("nr")).ok()?;
    let number = code_number.unwrap_or(row_index);
    let uses_row_index = path.contains("[]") || code_number.is_none() && path.contains('#');
    if row_index.max(number) > max_index || row_index > 0 && !uses_row_index {
        return None;
    }
    let path =
        if path.contains("#-1") { path.replace("#-1", &number.checked_sub(1)?.to_string()) } else { path.into() };
    Some(path.replace("[]", &format!("[{row_index}]")).replace('#', &number.to_string()))
}

/// `None` if the value is invalid for the rule.
fn write_value(node: &mut Node, path: &str, rule: &Rule, row: &Row, catalog: &Catalog) -> Option<()> {
    let stored_text = row.get_text("value_str");
    let number = row.get_integer("value_num");
    let text = match &rule.conversion {
        Conversion::Constant(text) => text.clone(),
        Conversion::Declared => convert_declared_value(rule, row),
        Conversion::Number => row.get_number_text("value_num").to_owned(),
        Conversion::Connection => catalog.get_connection_name(number).to_owned(),
        Conversion::Base64 | Conversion::Xml if stored_text.is_empty() => String::new(),
        Conversion::Base64 => format!("Base64: {}", BASE64_STANDARD.encode(stored_text)),
        Conversion::Xml => {
            node.get_or_insert(path).xml = Some(Element::parse(stored_text).ok()?.to_xml());
            return Some(());
        }
        Conversion::Condition => {
            let element = catalog.conditions.build_condition(number)?.to_element();
            node.get_or_insert(path).xml = Some(element.to_indented_xml());
            return Some(());
        }
    };
    let leaf = node.get_or_insert(path);
    if !text.is_empty() && (leaf.text.is_empty() || rule.conversion == Conversion::Connection) {
        leaf.text = text;
    }
    Some(())
}

/// A null text and the number 0 are stored alike, so only the declaration tells them apart.
fn convert_declared_value(rule: &Rule, row: &Row) -> String {
    let number_text = row.get_number_text("value_num");
    match (row.get_text("value_str"), rule.setting.map(|setting| setting.kind)) {
        ("Y", Some(SettingKind::Flag { yes, .. })) => yes,
        ("N", Some(SettingKind::Flag { no, .. })) => no,
        ("", Some(SettingKind::Integer | SettingKind::Decimal)) => number_text,
        ("", Some(SettingKind::Choice(choices))) if choices.find(number_text).is_some() => number_text,
        ("", _) if number_text == "0" => "",
        ("", Some(SettingKind::Choice(choices))) if std::ptr::eq(choices, &raw const VALUE_TYPES) => {
            ValueType::from_id(row.get_integer("value_num")).name()
        }
        ("", _) => number_text,
        (text, Some(SettingKind::Integer | SettingKind::Decimal)) => text.trim(),
        (text, _) => text,
    }
    .to_owned()
}
