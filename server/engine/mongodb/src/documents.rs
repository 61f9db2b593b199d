//! Converts a row to a document, a filter or a modifier update. Entry point: [`DocumentLayout`].

use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Bson, DateTime, Document};
use samovar_core::batch::Batch;
use samovar_core::binding::find_column_index;
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::common::mongodb::{PathSegment, parse_path};
use samovar_shared::steps::output::mongodb_output::{ModifierPolicy, MongoDbOutput, MongoOutputField};
use samovar_shared::value::{Fields, FormatSettings, TextFormat, Value, split_timestamp};
use samovar_shared::variables::Variables;

use crate::json::{Parser, Position};

/// Writes one field to one position.
struct Assignment {
    column_index: usize,
    format: TextFormat,
    /// Empty if the value is the whole document.
    path: Vec<PathSegment>,
    settings: MongoOutputField,
}

pub(crate) struct DocumentLayout {
    /// Empty for an insert.
    filter: Vec<Assignment>,
    /// The document to insert, the replacement, or the modifiers.
    body: Vec<Assignment>,
    /// The body depends on whether a document matches the filter.
    pub needs_lookup: bool,
}

impl DocumentLayout {
    pub fn new(
        step: &MongoDbOutput,
        input: &Fields,
        variables: &Variables,
        format_settings: &FormatSettings,
    ) -> StepResult<Self> {
        if let Some(message) = step.find_field_list_error() {
            fail!(InvalidSetting, "{message}");
        }
        let has_modifiers = step.is_update() && step.modifier_update;
        let mut layout = Self { filter: Vec::new(), body: Vec::new(), needs_lookup: false };
        for settings in &step.fields {
            let name = settings.field.resolve(variables);
            let column_index = find_column_index(input, &name)?;
            // `$[]` is an operator of MongoDB, and not a hexadecimal escape.
            let parent_path = variables.substitute_names(&settings.path);
            let path = match (settings.append_name, parent_path.is_empty()) {
                (true, true) => name.clone(),
                (true, false) => format!("{parent_path}.{name}"),
                (false, true) if !settings.is_json => {
                    fail!(InvalidSetting, "the field {name:?} needs a path, or \"Use field name\"")
                }
                (false, _) => parent_path.clone(),
            };
            let create_assignment = |path: Vec<PathSegment>| Assignment {
                column_index,
                format: TextFormat::new(&input[column_index], format_settings),
                path,
                settings: settings.clone(),
            };
            if step.is_update() && settings.is_match {
                let key = (!path.is_empty()).then(|| PathSegment::Key(to_dot_notation(&path)));
                layout.filter.push(create_assignment(key.into_iter().collect()));
            }
            let operation = settings.operation.resolve(variables);
            if !has_modifiers {
                let mut segments = parse_write_path(&parent_path)?;
                segments.extend(settings.append_name.then_some(PathSegment::Key(name)));
                // A match field that is a whole filter is not also the replacement.
                let is_whole_filter = segments.is_empty() && step.is_update() && settings.is_match;
                layout.body.extend((!is_whole_filter || step.fields.len() == 1).then(|| create_assignment(segments)));
            } else if !settings.is_match && !matches!(operation.trim(), "" | "N/A") {
                layout.needs_lookup |= settings.policy != ModifierPolicy::Always;
                layout.body.push(create_assignment(build_modifier_path(operation.trim(), &path)?));
            }
        }
        if layout.body.iter().any(|assignment| assignment.path.is_empty()) {
            if layout.body.iter().filter(|assignment| !assignment.settings.is_match).count() > 1 {
                fail!(
                    InvalidSetting,
                    "a JSON field without a path is the whole document, so other fields must be match fields"
                );
            }
            layout.body.retain(|assignment| assignment.path.is_empty());
        }
        Ok(layout)
    }

    pub fn is_update(&self) -> bool {
        !self.filter.is_empty()
    }

    /// `None` if every match field is null.
    pub fn build_filter(&self, rows: &Batch, row: usize) -> StepResult<Option<Document>> {
        build_document(self.filter.iter(), rows, row)
    }

    /// `None` if every field is null. `excluded_policy` selects the modifiers to omit.
    pub fn build_body(
        &self,
        rows: &Batch,
        row: usize,
        excluded_policy: Option<ModifierPolicy>,
    ) -> StepResult<Option<Document>> {
        build_document(
            self.body.iter().filter(|assignment| Some(assignment.settings.policy) != excluded_policy),
            rows,
            row,
        )
    }
}

fn parse_write_path(path: &str) -> StepResult<Vec<PathSegment>> {
    let segments = parse_path(path).with_default_code(ErrorCode::InvalidSetting)?;
    if segments.contains(&PathSegment::Wildcard) {
        fail!(InvalidSetting, "the path {path:?} has [*], which only MongoDB input accepts");
    }
    Ok(segments)
}

/// Converts `items[0].name` to `items.0.name`.
pub(crate) fn to_dot_notation(path: &str) -> String {
    let parts: Vec<_> = path.split("$[]").map(|part| part.replace('[', ".").replace(']', "")).collect();
    parts.join("$[]")
}

/// Returns the position of a value in the update document. With an index, `$set` builds the whole array, and `$push`
/// builds one element.
fn build_modifier_path(operation: &str, path: &str) -> StepResult<Vec<PathSegment>> {
    if !operation.starts_with('$') {
        fail!(InvalidSetting, "the modifier operation {operation:?} does not start with $");
    }
    let mut segments = vec![PathSegment::Key(operation.to_owned())];
    match path.find('[').filter(|_| matches!(operation, "$set" | "$push") && !path.contains("$[]")) {
        Some(offset) => {
            segments.push(PathSegment::Key(path[..offset].to_owned()));
            segments.extend(parse_write_path(&path[offset..])?.into_iter().skip(usize::from(operation == "$push")));
        }
        None => segments.extend((!path.is_empty()).then(|| PathSegment::Key(to_dot_notation(path)))),
    }
    Ok(segments)
}

fn build_document<'a>(
    assignments: impl Iterator<Item = &'a Assignment>,
    rows: &Batch,
    row: usize,
) -> StepResult<Option<Document>> {
    let mut root = Bson::Null;
    for Assignment { column_index, format, path, settings } in assignments {
        let value = rows.column(*column_index).get(row);
        let name = &format.field().name;
        let is_null = format.format_settings().is_null(&value);
        let member = match value.as_str() {
            _ if is_null && (!settings.write_null || path.is_empty()) => continue,
            _ if is_null => Bson::Null,
            Some(text) if settings.is_json => {
                Parser::new(text, None).parse_single_value(Position::Data).in_field(name)?
            }
            _ => convert_to_bson(&value, format),
        };
        if !set_value(&mut root, path, member) {
            fail!(InvalidSetting, "the path of the field {name:?} conflicts with the value of an earlier field");
        }
    }
    match root {
        Bson::Null => Ok(None),
        Bson::Document(document) => Ok(Some(document)),
        _ => fail!(InvalidValue, "the top level of a document must be a JSON object"),
    }
}

/// Creates the missing parents. Returns false if a parent has another type.
fn set_value(target: &mut Bson, path: &[PathSegment], value: Bson) -> bool {
    let Some((segment, rest)) = path.split_first() else {
        *target = value;
        return true;
    };
    if *target == Bson::Null {
        *target = if matches!(segment, PathSegment::Key(_)) { Document::new().into() } else { Bson::Array(Vec::new()) };
    }
    match (target, segment) {
        (Bson::Document(document), PathSegment::Key(name)) => {
            set_value(document.entry(name.clone()).or_insert(Bson::Null), rest, value)
        }
        (Bson::Array(elements), PathSegment::Index(index)) => {
            elements.resize(elements.len().max(index + 1), Bson::Null);
            set_value(&mut elements[*index], rest, value)
        }
        _ => false,
    }
}

/// A BigNumber becomes text, as in Kettle.
pub(crate) fn convert_to_bson(value: &Value, format: &TextFormat) -> Bson {
    match value {
        Value::Null => Bson::Null,
        Value::String(_) | Value::BigNumber(_) => format.format(value).map_or(Bson::Null, Bson::String),
        Value::Integer(number) => Bson::Int64(*number),
        Value::Number(number) => Bson::Double(*number),
        Value::Date(millis) => DateTime::from_millis(*millis).into(),
        Value::Timestamp(nanos) => DateTime::from_millis(split_timestamp(*nanos).0).into(),
        Value::Boolean(flag) => Bson::Boolean(*flag),
        Value::Binary(bytes) => Binary { subtype: BinarySubtype::Generic, bytes: bytes.to_vec() }.into(),
    }
}
