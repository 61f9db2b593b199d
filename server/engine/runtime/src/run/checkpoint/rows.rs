//! The stored form of result rows. Values round-trip exactly, as does the source text of a lazily converted column.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::StringViewArray;
use samovar_core::batch::{Batch, Column, ColumnBuilder};
use samovar_core::error::StepResult;
use samovar_shared::value::{Fields, Value, ValueType};
use serde::{Deserialize, Serialize};

use super::format::RecordId;
use super::records::create_damage_error;
use super::secrets::{Masker, Unmasker};

/// The approximate size of the rows in one record, which is encoded and decoded in memory.
const RECORD_BYTES: usize = 1 << 20;

type Cells<'a> = Vec<Option<Cow<'a, str>>>;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredBatch<'a> {
    /// A `Fields`.
    pub fields: RecordId,
    row_count: usize,
    /// The values and any source text of each column.
    columns: Vec<(Cells<'a>, Option<Cells<'a>>)>,
}

/// Splits `batch` into one slice for each record. An empty batch is retained, for its fields.
pub(super) fn split_batch(batch: &Batch) -> Vec<Batch> {
    match batch.len().div_ceil(batch.estimate_bytes().div_ceil(RECORD_BYTES)) {
        0 => vec![batch.clone()],
        max_rows => batch.chunks(max_rows).collect(),
    }
}

impl<'a> StoredBatch<'a> {
    pub fn encode(batch: &'a Batch, fields: RecordId, masker: &Masker) -> Self {
        let encode_column = |column: &'a Column| {
            let values = column.iter().map(|value| encode_value(value, masker)).collect();
            let mask_source =
                |source: &'a StringViewArray| source.iter().map(|text| Some(masker.mask(text?))).collect();
            (values, column.source().map(mask_source))
        };
        Self { fields, row_count: batch.len(), columns: batch.columns().iter().map(encode_column).collect() }
    }

    pub fn decode(&self, fields: Arc<Fields>, unmasker: &mut Unmasker) -> StepResult<Batch> {
        let has_row_count = |cells: &Cells| cells.len() == self.row_count;
        if self.columns.len() != fields.len()
            || !self.columns.iter().all(|(values, source)| has_row_count(values) && source.iter().all(has_row_count))
        {
            return Err(create_damage_error("the result rows do not match their fields"));
        }
        let mut unmask = |cell: &Option<Cow<str>>| cell.as_deref().map(|text| unmasker.unmask(text)).transpose();
        let mut columns = Vec::new();
        for (field, (values, source)) in fields.iter().zip(&self.columns) {
            let mut builder = ColumnBuilder::new(field.kind, self.row_count);
            for cell in values {
                let value = unmask(cell)?.map_or(Some(Value::Null), |text| decode_value(text, field.kind));
                builder.push(&value.ok_or_else(|| create_damage_error(format!("invalid field {:?}", field.name)))?)?;
            }
            let column = builder.finish();
            columns.push(match source {
                Some(source) => {
                    let texts = source.iter().map(&mut unmask).collect::<StepResult<Vec<_>>>()?;
                    Column::new_lazy(column.values().clone(), StringViewArray::from(texts))
                }
                None => column,
            });
        }
        Ok(Batch::new(fields, columns, self.row_count))
    }
}

fn encode_value<'a>(value: Value<'a>, masker: &Masker) -> Option<Cow<'a, str>> {
    Some(Cow::Owned(match value {
        Value::Null => return None,
        Value::String(Cow::Borrowed(text)) => return Some(masker.mask(text)),
        Value::String(text) => masker.mask(&text).into_owned(),
        Value::Integer(number) | Value::Date(number) => number.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::BigNumber(number) => number.to_string(),
        Value::Timestamp(nanos) => nanos.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Binary(bytes) => hex::encode(bytes),
    }))
}

fn decode_value(text: String, kind: ValueType) -> Option<Value<'static>> {
    Some(match kind {
        ValueType::String | ValueType::InternetAddress | ValueType::None => Value::String(text.into()),
        ValueType::Integer => Value::Integer(text.parse().ok()?),
        ValueType::Date => Value::Date(text.parse().ok()?),
        ValueType::Number => Value::Number(text.parse().ok()?),
        ValueType::BigNumber => Value::BigNumber(text.parse().ok()?),
        ValueType::Timestamp => Value::Timestamp(text.parse().ok()?),
        ValueType::Boolean => Value::Boolean(text.parse().ok()?),
        ValueType::Binary => Value::Binary(hex::decode(text).ok()?.into()),
    })
}
