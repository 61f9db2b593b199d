//! Converts documents to rows.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use mongodb::bson::Bson;
use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::common::mongodb::{PathSegment, parse_path};
use samovar_shared::steps::input::mongodb_input::MongoDbInput;
use samovar_shared::value::{Decimal, Field, Fields, FormatSettings, TextFormat, Value, ValueError, ValueType};
use samovar_shared::variables::Variables;

use crate::collection::Cursor;
use crate::json::format_json;

struct FieldPath {
    segments: Vec<PathSegment>,
    /// `segments` starts at an element of the expanded array, not at the document.
    is_in_element: bool,
}

pub struct RowMapper {
    fields: Arc<Fields>,
    paths: Vec<FieldPath>,
    /// The path of the array whose elements become rows.
    expansion: Option<Vec<PathSegment>>,
    /// Applies Kettle's conversions between types other than String.
    format: TextFormat,
    builder: BatchBuilder,
    /// Complete batches. One document can yield several.
    batches: VecDeque<Batch>,
    max_rows: usize,
    document_count: u64,
}

impl RowMapper {
    /// `fields` are the output fields of `step`.
    pub fn new(
        step: &MongoDbInput,
        fields: Arc<Fields>,
        variables: &Variables,
        format_settings: &FormatSettings,
        max_rows: usize,
    ) -> StepResult<Self> {
        let texts: Vec<String> = match step.is_json_output() {
            true => vec!["$".to_owned()],
            false => step.fields.iter().map(|field| field.path.resolve(variables)).collect(),
        };
        let mut expansion = None;
        let mut paths = Vec::new();
        for text in texts {
            let mut segments = parse_path(&text).with_default_code(ErrorCode::InvalidSetting)?;
            let wildcard_index = segments.iter().position(|segment| *segment == PathSegment::Wildcard);
            if let Some(index) = wildcard_index {
                let array_path: Vec<_> = segments.drain(..=index).take(index).collect();
                if segments.contains(&PathSegment::Wildcard)
                    || *expansion.get_or_insert(array_path.clone()) != array_path
                {
                    fail!(InvalidSetting, "the path {text:?} expands a second array; only one array may have [*]");
                }
            }
            paths.push(FieldPath { segments, is_in_element: wildcard_index.is_some() });
        }
        Ok(Self {
            builder: BatchBuilder::new(fields.clone()),
            fields,
            paths,
            expansion,
            format: TextFormat::new(&Field::new("", ValueType::String), format_settings),
            batches: VecDeque::new(),
            max_rows,
            document_count: 0,
        })
    }

    /// Reads until a batch is complete, or returns `None` at the end of `cursor`. After `None` or an error,
    /// [`Self::take_remaining_batches`] has the preceding rows.
    pub async fn read_batch(&mut self, cursor: &mut Cursor) -> StepResult<Option<Batch>> {
        while self.batches.is_empty()
            && let Some(document) = cursor.read_document().await?
        {
            self.document_count += 1;
            let document = Bson::Document(document);
            self.append_rows(&document).with_context(|| {
                let id = document.as_document().and_then(|document| document.get("_id"));
                let id_text = id.map(|id| format!(" (_id {})", format_json(id))).unwrap_or_default();
                format!("document {}{id_text}", self.document_count)
            })?;
        }
        Ok(self.batches.pop_front())
    }

    pub fn take_remaining_batches(&mut self) -> Vec<Batch> {
        self.batches.drain(..).chain((!self.builder.is_empty()).then(|| self.builder.finish())).collect()
    }

    /// An empty array yields no row, and a missing array yields one, as in Kettle.
    fn append_rows(&mut self, document: &Bson) -> StepResult {
        let array = self.expansion.as_ref().and_then(|path| find_value(document, path)?.as_array());
        for element in array.map_or(&[Bson::Null][..], Vec::as_slice) {
            let values = self.paths.iter().zip(self.fields.iter()).map(|(path, field)| {
                let value = find_value(if path.is_in_element { element } else { document }, &path.segments);
                value
                    .map_or(Ok(Value::Null), |value| convert_value(value, field.kind, &self.format))
                    .in_field(&field.name)
            });
            let row: Vec<_> = values.collect::<StepResult<_>>()?;
            self.builder.push(row)?;
            if self.builder.is_full(self.max_rows) {
                self.batches.push_back(self.builder.finish());
            }
        }
        Ok(())
    }
}

fn find_value<'a>(root: &'a Bson, path: &[PathSegment]) -> Option<&'a Bson> {
    path.iter().try_fold(root, |parent, segment| match segment {
        PathSegment::Key(name) => parent.as_document()?.get(name),
        PathSegment::Index(index) => parent.as_array()?.get(*index),
        PathSegment::Wildcard => None,
    })
}

/// Returns `value` as the Kettle type that is closest to its own.
pub(crate) fn convert_from_bson(value: &Bson) -> Value<'_> {
    match value {
        Bson::Null | Bson::Undefined => Value::Null,
        Bson::String(text) | Bson::Symbol(text) | Bson::JavaScriptCode(text) => Value::String(text.into()),
        Bson::Int32(number) => Value::Integer((*number).into()),
        Bson::Int64(number) => Value::Integer(*number),
        Bson::Double(number) => Value::Number(*number),
        Bson::Decimal128(number) => {
            let text = number.to_string();
            text.parse::<Decimal>().map_or_else(|_| Value::Number(text.parse().unwrap_or(f64::NAN)), Value::BigNumber)
        }
        Bson::Boolean(flag) => Value::Boolean(*flag),
        Bson::DateTime(time) => Value::Date(time.timestamp_millis()),
        Bson::Binary(binary) => Value::Binary(Cow::Borrowed(&binary.bytes)),
        Bson::ObjectId(id) => id.to_hex().into(),
        other => format_json(other).into(),
    }
}

fn convert_value<'a>(value: &'a Bson, kind: ValueType, format: &TextFormat) -> Result<Value<'a>, ValueError> {
    match (convert_from_bson(value), kind) {
        (value, _) if value.is_null() || value.kind() == kind => Ok(value),
        (Value::Binary(_), ValueType::String) => Ok(format_json(value).into()),
        (value, ValueType::String) => Ok(format.format_settings().to_java_string(&value).map(Cow::into_owned).into()),
        (Value::Number(number), ValueType::Integer) => format.convert(Value::Number(number.trunc()), kind),
        // A number in a document has no mask and no locale.
        (Value::String(text), ValueType::Integer | ValueType::Number | ValueType::BigNumber) => {
            let create_error = |_| ValueError::from_conversion(&text, format!("{text:?} is not a number"));
            format.convert(Value::BigNumber(text.trim().parse().map_err(create_error)?), kind)
        }
        (value, _) => format.convert(value, kind),
    }
}
