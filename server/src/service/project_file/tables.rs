//! Reads and edits the tables `[SECTION.NAME]` one at a time, so that an invalid one affects no other.
//!
//! Invariant: an edit changes only the keys whose values differ, and keeps their comments.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use samovar_shared::project_settings::PROJECT_FILE_NAME;
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::find_line_number;

const MAX_NAME_LENGTH: usize = 64;

/// A setting that has the right type, and an invalid value.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct InvalidKey {
    key: &'static str,
    message: String,
}

impl InvalidKey {
    pub(super) fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self { key, message: message.into() }
    }
}

#[derive(Clone, Debug)]
pub struct TableProblem {
    /// `SECTION.NAME`.
    pub table: String,
    pub line_number: usize,
    pub message: String,
}

impl TableProblem {
    pub fn describe(&self) -> String {
        format!("[{}]: {}", self.table, self.message)
    }

    pub fn describe_with_line(&self) -> String {
        format!("{PROJECT_FILE_NAME}:{}: {}", self.line_number, self.describe())
    }
}

/// The validated form of a table.
pub trait Definition: Sized {
    const SECTION: &str;
    type Settings: Clone + Default + PartialEq + Serialize + DeserializeOwned;

    /// Adjusts or rejects `table` before it is deserialized.
    fn prepare_table(table: &mut InlineTable) -> Result<(), InvalidKey>;

    fn from_settings(settings: Self::Settings) -> Result<Self, InvalidKey>;

    fn settings(&self) -> &Self::Settings;
}

/// The tables of a section, by name. An invalid one is `None`.
pub type Definitions<T> = BTreeMap<String, Option<Arc<T>>>;

/// A name is used in messages, URLs and the names of secrets without escaping.
pub fn validate_name(name: &str) -> Result<(), InvalidKey> {
    let is_allowed = |character: char| character.is_alphanumeric() || matches!(character, '-' | '_');
    if (1..=MAX_NAME_LENGTH).contains(&name.chars().count()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    let message = format!("the name {name:?} must have 1 to {MAX_NAME_LENGTH} letters, digits, hyphens or underscores");
    Err(InvalidKey::new("", message))
}

/// Reads the section of `T`, and appends its errors to `problems`. `validate` checks references to other tables.
pub(super) fn read_section<T: Definition>(
    document: &toml_edit::Document<String>,
    validate: impl Fn(&T) -> Result<(), InvalidKey>,
    problems: &mut Vec<TableProblem>,
) -> Definitions<T> {
    let Some(section) = document.get(T::SECTION).and_then(Item::as_table_like) else { return BTreeMap::new() };
    let read_table = |name: &str, item: &Item| {
        let locate = |error: InvalidKey| (item.get(error.key).and_then(Item::span), error.message);
        validate_name(name).map_err(locate)?;
        let Ok(Value::InlineTable(mut table)) = item.clone().into_value() else {
            return Err((None, "expected a table".to_owned()));
        };
        T::prepare_table(&mut table).map_err(locate)?;
        let settings = serde::Deserialize::deserialize(Value::InlineTable(table).into_deserializer())
            .map_err(|error: toml_edit::de::Error| (error.span(), error.message().trim_end().to_owned()))?;
        let definition = T::from_settings(settings).map_err(locate)?;
        validate(&definition).map_err(locate)?;
        Ok(Arc::new(definition))
    };
    let read_entry = |(name, item): (&str, &Item)| {
        let definition = read_table(name, item).map_err(|(span, message)| {
            problems.push(TableProblem {
                table: format!("{}.{name}", T::SECTION),
                line_number: find_line_number(document.raw(), span.or_else(|| section.key(name)?.span())),
                message: samovar_shared::secrets::redact_text(&message),
            });
        });
        (name.to_owned(), definition.ok())
    };
    section.iter().map(read_entry).collect()
}

/// Returns `text` with the table `name` set to `settings`, or without it if that is `None`. Defaults are not added.
pub fn edit_table<T: Definition>(text: &str, name: &str, settings: Option<&T::Settings>) -> Result<String> {
    let mut document: DocumentMut = text.parse().ok().context("the project file is not valid TOML")?;
    let section = document.entry(T::SECTION).or_insert_with(|| {
        let mut section = Table::new();
        section.set_implicit(true);
        Item::Table(section)
    });
    let is_inline = section.is_inline_table();
    let section = section.as_table_like_mut().with_context(|| format!("{} is not a table", T::SECTION))?;
    match settings {
        None => _ = section.remove(name),
        Some(settings) => {
            let empty_table = if is_inline { toml_edit::value(InlineTable::new()) } else { toml_edit::table() };
            let table = section.entry(name).or_insert(empty_table).as_table_like_mut();
            let table = table.with_context(|| format!("{}.{name} is not a table", T::SECTION))?;
            merge_table(table, &serialize_table(settings)?, &serialize_table(&T::Settings::default())?);
        }
    }
    Ok(document.to_string())
}

fn serialize_table(settings: &impl Serialize) -> Result<InlineTable> {
    Ok(toml_edit::ser::to_document(settings)?.into_table().into_inline_table())
}

fn merge_table(table: &mut dyn TableLike, values: &InlineTable, defaults: &InlineTable) {
    let keys: Vec<String> = table.iter().map(|(key, _)| key.to_owned()).collect();
    for key in keys.iter().filter(|key| !values.contains_key(key)) {
        table.remove(key);
    }
    for (key, value) in values {
        let Some(item) = table.get_mut(key) else {
            if !defaults.get(key).is_some_and(|default| is_same_value(default, value)) {
                table.insert(key, Item::Value(value.clone()));
            }
            continue;
        };
        if let (Some(inner_table), Some(inner_values)) = (item.as_table_like_mut(), value.as_inline_table()) {
            merge_table(inner_table, inner_values, &InlineTable::new());
        } else if !item.as_value().is_some_and(|old_value| is_same_value(old_value, value)) {
            let mut value = value.clone();
            if let Some(old_value) = item.as_value() {
                value.decor_mut().clone_from(old_value.decor());
            }
            *item = Item::Value(value);
        }
    }
}

/// An integer equals its digits, since a parameter may be written either way.
fn is_same_value(old_value: &Value, new_value: &Value) -> bool {
    let to_json = |value: &Value| -> Option<serde_json::Value> {
        match value.as_integer() {
            Some(number) => Some(number.to_string().into()),
            None => serde::Deserialize::deserialize(value.clone().into_deserializer()).ok(),
        }
    };
    to_json(old_value) == to_json(new_value)
}
