//! Builds columns and batches one value at a time.

use std::sync::Arc;

use arrow_array::builder::{
    BinaryViewBuilder, BooleanBuilder, Decimal128Builder, Float64Builder, Int64Builder, StringViewBuilder,
};
use samovar_shared::value::{Fields, Value, ValueType};

use super::{Batch, Column, DecimalBuilder, MAX_BATCH_BYTES, Values};
use crate::error::{ErrorContext, StepResult, fail};

/// Hot loops match on the variant once, and fill Arrow's builder directly.
pub enum ColumnBuilder {
    String(StringViewBuilder),
    Integer(Int64Builder),
    Number(Float64Builder),
    BigNumber(DecimalBuilder),
    Date(Int64Builder),
    Timestamp(Decimal128Builder),
    Boolean(BooleanBuilder),
    Binary(BinaryViewBuilder),
}

impl ColumnBuilder {
    pub fn new(kind: ValueType, capacity: usize) -> Self {
        match kind {
            ValueType::None | ValueType::String | ValueType::InternetAddress => {
                Self::String(StringViewBuilder::with_capacity(capacity))
            }
            ValueType::Integer => Self::Integer(Int64Builder::with_capacity(capacity)),
            ValueType::Number => Self::Number(Float64Builder::with_capacity(capacity)),
            ValueType::BigNumber => Self::BigNumber(DecimalBuilder::with_capacity(capacity)),
            ValueType::Date => Self::Date(Int64Builder::with_capacity(capacity)),
            ValueType::Timestamp => Self::Timestamp(Decimal128Builder::with_capacity(capacity)),
            ValueType::Boolean => Self::Boolean(BooleanBuilder::with_capacity(capacity)),
            ValueType::Binary => Self::Binary(BinaryViewBuilder::with_capacity(capacity)),
        }
    }

    /// Appends `value` without conversion. Fails if its type differs from the column's.
    #[inline]
    pub fn push(&mut self, value: &Value) -> StepResult {
        match (self, value) {
            (Self::String(column), Value::String(text)) => column.try_append_value(text)?,
            (Self::Integer(column), Value::Integer(value)) | (Self::Date(column), Value::Date(value)) => {
                column.append_value(*value);
            }
            (Self::Number(column), Value::Number(value)) => column.append_value(*value),
            (Self::BigNumber(column), Value::BigNumber(value)) => column.append_value(value),
            (Self::Timestamp(column), Value::Timestamp(value)) => column.append_value(*value),
            (Self::Boolean(column), Value::Boolean(value)) => column.append_value(*value),
            (Self::Binary(column), Value::Binary(bytes)) => column.try_append_value(bytes)?,
            (column, Value::Null) => column.push_null(),
            _ => fail!("the value {value:?} does not match the field's type"),
        }
        Ok(())
    }

    #[inline]
    pub fn push_null(&mut self) {
        match self {
            Self::String(column) => column.append_null(),
            Self::Integer(column) | Self::Date(column) => column.append_null(),
            Self::Number(column) => column.append_null(),
            Self::BigNumber(column) => column.append_null(),
            Self::Timestamp(column) => column.append_null(),
            Self::Boolean(column) => column.append_null(),
            Self::Binary(column) => column.append_null(),
        }
    }

    /// Returns the appended values and resets the builder.
    pub fn finish(&mut self) -> Column {
        Column::from(match self {
            Self::String(column) => Values::String(column.finish()),
            Self::Integer(column) => Values::Integer(column.finish()),
            Self::Number(column) => Values::Number(column.finish()),
            Self::BigNumber(column) => Values::BigNumber(column.finish()),
            Self::Date(column) => Values::Date(column.finish()),
            Self::Timestamp(column) => Values::Timestamp(column.finish()),
            Self::Boolean(column) => Values::Boolean(column.finish()),
            Self::Binary(column) => Values::Binary(column.finish()),
        })
    }
}

/// Builds a batch row by row.
pub struct BatchBuilder {
    fields: Arc<Fields>,
    columns: Vec<ColumnBuilder>,
    row_count: usize,
    /// Total size of the String and Binary values.
    byte_count: usize,
}

impl BatchBuilder {
    pub fn new(fields: Arc<Fields>) -> Self {
        let columns = fields.iter().map(|field| ColumnBuilder::new(field.kind, 0)).collect();
        Self { fields, columns, row_count: 0, byte_count: 0 }
    }

    /// Appends `row`, padding missing trailing values with nulls.
    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = Value<'a>>) -> StepResult {
        let mut row = row.into_iter();
        for (column, field) in self.columns.iter_mut().zip(self.fields.iter()) {
            let value = row.next().unwrap_or(Value::Null);
            self.byte_count += match &value {
                Value::String(text) => text.len(),
                Value::Binary(bytes) => bytes.len(),
                _ => 0,
            };
            column.push(&value).with_context(|| format!("field {:?}", field.name))?;
        }
        self.row_count += 1;
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.row_count
    }

    /// Returns whether the builder has reached `max_rows` rows or [`MAX_BATCH_BYTES`].
    pub fn is_full(&self, max_rows: usize) -> bool {
        self.row_count >= max_rows || self.byte_count >= MAX_BATCH_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.row_count == 0
    }

    /// Returns the appended rows and resets the builder.
    pub fn finish(&mut self) -> Batch {
        let columns = self.columns.iter_mut().map(ColumnBuilder::finish).collect();
        self.byte_count = 0;
        Batch::new(self.fields.clone(), columns, std::mem::take(&mut self.row_count))
    }
}
