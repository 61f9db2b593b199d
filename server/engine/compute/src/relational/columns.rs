//! Projects, converts and appends columns.

use std::sync::Arc;

use arrow_array::UInt32Array;
use samovar_core::batch::{Batch, Column, ColumnBuilder, Values};
use samovar_core::error::StepResult;
use samovar_core::parallel::TaskContext;
use samovar_core::rejects::{Rejects, RowError};
use samovar_shared::value::{Field, Fields, Value, ValueError, ValueType};

use super::{KeyEncoder, Sorter};

pub fn build_integer_column(values: impl IntoIterator<Item = i64>) -> Column {
    Values::Integer(values.into_iter().collect::<Vec<_>>().into()).into()
}

/// Returns the columns at `column_indexes`, with their fields.
pub fn project_columns(batch: &Batch, column_indexes: &[usize]) -> Batch {
    let fields: Vec<Field> = column_indexes.iter().map(|index| batch.fields()[*index].clone()).collect();
    Batch::new(
        Arc::new(fields.into()),
        column_indexes.iter().map(|index| batch.column(*index).clone()).collect(),
        batch.len(),
    )
}

/// Returns the columns of `left` followed by those of `right`. Duplicate names are allowed.
pub fn concat_columns(left: &Batch, right: &Batch) -> Batch {
    let fields: Vec<Field> = left.fields().iter().chain(right.fields().iter()).cloned().collect();
    left.extend(&Arc::new(fields.into()), right.columns().to_vec())
}

/// Appends an unnamed `column` for a step's internal use.
pub fn append_column(batch: &Batch, kind: ValueType, column: Column) -> Batch {
    concat_columns(batch, &Batch::new(Arc::new(vec![Field::new("", kind)].into()), vec![column], batch.len()))
}

/// Converts a column to type `kind`. A conversion error is added to `rejects` as fatal.
pub fn convert_column(
    batch: &Batch,
    column_index: usize,
    kind: ValueType,
    rejects: &mut Rejects,
    convert: impl for<'a> Fn(Value<'a>) -> Result<Value<'a>, ValueError>,
) -> StepResult<Column> {
    let mut builder = ColumnBuilder::new(kind, batch.len());
    for (row, value) in batch.column(column_index).iter().enumerate() {
        builder.push(&convert(value).unwrap_or_else(|error| {
            let name = &batch.fields()[column_index].name;
            let cause =
                error.into_failure().with_field(name).with_context(format!("cannot convert {name:?} to {kind}"));
            rejects.add(row, RowError::fatal(cause));
            Value::Null
        }))?;
    }
    Ok(builder.finish())
}

/// Takes the indexed rows of each part and concatenates the columns. All index arrays must have the same length.
pub fn take_and_concat_columns(fields: &Arc<Fields>, parts: &[(Batch, UInt32Array)]) -> Batch {
    let columns = parts.iter().flat_map(|(batch, rows)| batch.columns().iter().map(|column| column.take(rows)));
    Batch::new(fields.clone(), columns.collect(), parts[0].1.len())
}

/// Assigns sequence numbers to rows, so that their input order can be restored.
#[derive(Default)]
pub struct RowNumbers {
    next_number: i64,
    is_descending: bool,
}

impl RowNumbers {
    pub fn new_descending() -> Self {
        Self { next_number: 0, is_descending: true }
    }

    pub fn append_to(&mut self, batch: &Batch) -> Batch {
        let first = self.next_number;
        self.next_number += batch.len() as i64;
        append_column(
            batch,
            ValueType::Integer,
            build_integer_column(
                (first..self.next_number).map(|number| if self.is_descending { -number } else { number }),
            ),
        )
    }

    /// Creates a sorter whose key is the sequence numbers at `column_index`.
    pub fn create_sorter(column_index: usize, cx: &TaskContext) -> Sorter {
        Sorter::new(KeyEncoder::new_exact([column_index], false), cx)
    }
}
