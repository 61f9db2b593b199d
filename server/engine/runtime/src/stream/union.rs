//! Combines the rows of several hops into one stream. Fields match by position, as in Kettle.
//!
//! If the hops disagree on a field's type, the stream uses a common supertype. If the plan predicts that, a
//! [`TypeResolver`] buffers rows until that type is known, so the result does not depend on arrival order.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::builder::StringViewBuilder;
use arrow_array::{Array, StringViewArray};
use samovar_core::batch::{Batch, Column, ColumnBuilder, UnconvertedValue, Values};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_core::memory::MemoryPool;
use samovar_core::spill::SpillQueue;
use samovar_shared::error::ErrorCode;
use samovar_shared::value::{Converter, Field, Fields, FormatSettings, TextFormat, Value, ValueType, compare_values};

const REMEDY: &str = "give all inputs the same fields in the same order, as with Select values";

/// Returns the narrowest type that holds the values of both types.
fn get_common_type(left: ValueType, right: ValueType) -> ValueType {
    use ValueType::{BigNumber, Date, Integer, Number, Timestamp};
    match (left, right) {
        _ if left == right => left,
        (Integer, Number) | (Number, Integer) => Number,
        _ if left.is_numeric() && right.is_numeric() => BigNumber,
        (Date, Timestamp) | (Timestamp, Date) => Timestamp,
        _ if is_text(left) => left,
        _ => ValueType::String,
    }
}

fn is_text(kind: ValueType) -> bool {
    matches!(kind, ValueType::None | ValueType::String | ValueType::InternetAddress)
}

fn has_only_nulls(column: &Column) -> bool {
    column.source().is_none() && column.validity().is_some_and(|validity| validity.null_count() == column.len())
}

/// Buffers batches, each with the index of its sender, until the stream's field types are known.
pub(crate) struct TypeResolver {
    /// The first batch's fields, widened for every value received so far.
    fields: Vec<Field>,
    /// The types that hold every sender's predicted values.
    predicted_types: Vec<ValueType>,
    batches: SpillQueue,
    senders: VecDeque<usize>,
    /// How the input ended, once it has.
    pub end: Option<StepResult>,
}

impl TypeResolver {
    /// Returns `None` if the types of `first_fields` hold the values of every predicted schema.
    pub fn new(first_fields: &Fields, predicted_schemas: &[Arc<Fields>], pool: &MemoryPool) -> Option<Self> {
        let iter_schemas = || predicted_schemas.iter().filter(|schema| schema.len() == first_fields.len());
        let predict_type = |(index, field): (usize, &Field)| {
            let types = iter_schemas().map(|schema| schema[index].kind).filter(|kind| *kind != ValueType::None);
            types.fold(field.kind, get_common_type)
        };
        let resolver = Self {
            fields: first_fields.to_vec(),
            predicted_types: first_fields.iter().enumerate().map(predict_type).collect(),
            batches: SpillQueue::new(pool),
            senders: VecDeque::new(),
            end: None,
        };
        (!resolver.is_resolved()).then_some(resolver)
    }

    pub fn is_resolved(&self) -> bool {
        self.end.is_some()
            || self
                .fields
                .iter()
                .zip(&self.predicted_types)
                .all(|(field, kind)| get_common_type(field.kind, *kind) == field.kind)
    }

    pub fn push(&mut self, sender: usize, batch: &Batch) -> StepResult {
        for ((field, other), column) in self.fields.iter_mut().zip(batch.fields().iter()).zip(batch.columns()) {
            let kind = get_common_type(field.kind, other.kind);
            if kind != field.kind && !has_only_nulls(column) {
                let template = if kind == other.kind { other.clone() } else { Field::new("", kind) };
                *field = Field { name: field.name.clone(), ..template };
            }
        }
        self.senders.push_back(sender);
        self.batches.push(batch)
    }

    pub fn pop(&mut self) -> StepResult<Option<(usize, Batch)>> {
        Ok(self.senders.pop_front().zip(self.batches.pop()?))
    }

    pub fn get_fields(&self) -> Arc<Fields> {
        Arc::new(self.fields.clone().into())
    }
}

/// Converts `batch`, which came from the step `sender_name`, to the stream's `fields`.
pub(crate) fn conform_batch(
    batch: &Batch,
    fields: &Arc<Fields>,
    sender_name: &str,
    format_settings: &FormatSettings,
) -> StepResult<Batch> {
    if batch.fields().len() != fields.len() {
        let actual_count = batch.fields().len();
        fail!(
            IncompatibleFields,
            "rows from {sender_name:?} have {actual_count} fields, but earlier rows had {}; {REMEDY}",
            fields.len()
        );
    }
    let conform_column = |(index, column): (usize, &Column)| {
        let source_field = &batch.fields()[index];
        let field = &fields[index];
        if column.has_type(field.kind) {
            return Ok(column.clone());
        } else if has_only_nulls(column) {
            return Ok(Column::new_null(field.kind, column.len()));
        }
        let converted = match fields.find_index(&source_field.name).filter(|other_index| *other_index != index) {
            Some(other_index) => Err(StepError::new(format!("that name is field {} in other rows", other_index + 1))),
            None => convert_column(column, source_field, field, format_settings),
        };
        converted.map_err(|cause| {
            StepError::from_code(ErrorCode::IncompatibleFields, format!("field {} is {:?} ({}) in rows from {sender_name:?}, but {:?} ({}) in other rows: {cause}; {REMEDY}",
                index + 1,
                source_field.name,
                source_field.kind.name(),
                field.name,
                field.kind.name()
            ))
        })
    };
    let columns = batch.columns().iter().enumerate().map(conform_column).collect::<StepResult<_>>()?;
    Ok(Batch::new(fields.clone(), columns, batch.len()))
}

fn convert_column(column: &Column, from: &Field, to: &Field, format_settings: &FormatSettings) -> StepResult<Column> {
    let mut builder = ColumnBuilder::new(to.kind, column.len());
    if is_text(to.kind) {
        // ValueMetaBase.getString calls `toString` on whatever object a String field holds.
        for (row, value) in column.iter().enumerate() {
            let source_text = || column.get_unconverted(row).map(|unconverted| unconverted.text.into());
            builder.push(
                &format_settings.to_java_string(&value).or_else(source_text).map_or(Value::Null, Value::String),
            )?;
        }
        return Ok(builder.finish());
    }
    if let Values::String(texts) = column.values() {
        return parse_lazily(texts, to, format_settings);
    }
    if is_text(get_common_type(from.kind, to.kind)) {
        fail!("the types are not compatible");
    }
    let converter = Converter::new(from, to, format_settings);
    let inverse = Converter::new(to, from, format_settings);
    for value in column.iter() {
        let converted = converter.convert(value.clone())?;
        let format_value = || format_settings.to_java_string(&value).unwrap_or_default();
        let restored = inverse.convert(converted.clone()).with_context(format_value)?;
        if compare_values(&restored, &value, Default::default()).is_ne() {
            fail!("{} has no exact {} value", format_value(), to.kind.name());
        }
        builder.push(&converted)?;
    }
    let converted = builder.finish();
    Ok(match column.source() {
        Some(source) => Column::new_lazy(converted.values().clone(), source.clone()),
        None => converted,
    })
}

/// Parses `texts` as the type of `field`. A parse error is raised only in a step that uses the field.
fn parse_lazily(texts: &StringViewArray, field: &Field, format_settings: &FormatSettings) -> StepResult<Column> {
    let format = TextFormat::new(field, format_settings);
    let mut values = ColumnBuilder::new(field.kind, texts.len());
    let mut sources = StringViewBuilder::with_capacity(texts.len());
    for text in texts {
        match text.map(|text| format.parse(text).map_err(|cause| (text, cause))) {
            Some(Err((text, cause))) => {
                let error = format!("field {:?} is String in another input: {cause}; {REMEDY}", field.name);
                values.push_null();
                sources.append_value(UnconvertedValue { error: &error, text }.to_source_text());
            }
            parsed => {
                values.push(&parsed.and_then(Result::ok).unwrap_or_default())?;
                sources.append_option(text);
            }
        }
    }
    Ok(Column::new_lazy(values.finish().values().clone(), sources.finish()))
}
