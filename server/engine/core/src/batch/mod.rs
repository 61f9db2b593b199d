//! Columnar row storage. Entry point: [`Batch`].
//!
//! Clones and slices share memory. Strings are stored as views, often into the input buffer, so a step that retains
//! rows calls [`Batch::compact`] first.

mod builder;
mod column;
mod decimals;
mod java_hash;
mod java_objects;
mod lazy;
mod mapped;
mod pruned;
mod views;

use std::sync::Arc;

use arrow_array::{BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::FilterBuilder;
pub use builder::{BatchBuilder, ColumnBuilder};
pub use column::{Column, Values};
pub use decimals::{DecimalArray, DecimalBuilder};
pub use java_hash::compute_java_hash;
pub use lazy::UnconvertedValue;
pub use mapped::{MappedSegments, SharedValueStore};
use samovar_shared::value::{Fields, Value};
pub use views::MAX_BATCH_BYTES;

use crate::error::StepResult;

/// Rows that share one schema. The row count is stored separately, because a Kettle row may have no fields.
#[derive(Clone, Debug)]
pub struct Batch {
    fields: Arc<Fields>,
    columns: Vec<Column>,
    row_count: usize,
}

impl Batch {
    /// # Panics
    /// If the columns differ from `fields` in count or type, or a column's length is not `row_count`.
    pub fn new(fields: Arc<Fields>, columns: Vec<Column>, row_count: usize) -> Self {
        assert_eq!(fields.len(), columns.len(), "one column for each field");
        for (field, column) in fields.iter().zip(&columns) {
            assert!(
                column.len() == row_count && column.has_type(field.kind),
                "column {:?} does not match its field's type or the row count",
                field.name
            );
        }
        Self { fields, columns, row_count }
    }

    pub fn without_fields(row_count: usize) -> Self {
        Self { fields: Arc::default(), columns: Vec::new(), row_count }
    }

    /// Returns a batch that repeats `values` in each of `row_count` rows.
    pub fn repeat(fields: Arc<Fields>, values: &[Value], row_count: usize) -> StepResult<Self> {
        let columns = fields.iter().zip(values).map(|(field, value)| Column::repeat(field.kind, value, row_count));
        let columns = columns.collect::<StepResult<_>>()?;
        Ok(Self::new(fields, columns, row_count))
    }

    pub fn new_null(fields: Arc<Fields>, row_count: usize) -> Self {
        let columns = fields.iter().map(|field| Column::new_null(field.kind, row_count)).collect();
        Self { fields, columns, row_count }
    }

    pub fn fields(&self) -> &Arc<Fields> {
        &self.fields
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn column(&self, index: usize) -> &Column {
        &self.columns[index]
    }

    pub fn len(&self) -> usize {
        self.row_count
    }

    pub fn is_empty(&self) -> bool {
        self.row_count == 0
    }

    pub fn iter_row(&self, row_index: usize) -> impl Iterator<Item = Value<'_>> {
        self.columns.iter().map(move |column| column.get(row_index))
    }

    /// Returns these columns followed by `added_columns`. `fields` is the schema of the result.
    pub fn extend(&self, fields: &Arc<Fields>, added_columns: impl IntoIterator<Item = Column>) -> Self {
        Self::new(fields.clone(), self.columns.iter().cloned().chain(added_columns).collect(), self.row_count)
    }

    pub fn slice(&self, start: usize, row_count: usize) -> Self {
        self.map_columns(row_count, |column| column.slice(start, row_count))
    }

    /// Returns consecutive slices of at most `max_rows` rows.
    pub fn chunks(&self, max_rows: usize) -> impl Iterator<Item = Self> + '_ {
        (0..self.row_count).step_by(max_rows).map(move |start| self.slice(start, max_rows.min(self.row_count - start)))
    }

    pub fn filter(&self, mask: &BooleanBuffer) -> Self {
        let row_count = mask.count_set_bits();
        if row_count == self.row_count {
            return self.clone();
        }
        let predicate = FilterBuilder::new(&BooleanArray::new(mask.clone(), None)).optimize().build();
        self.map_columns(row_count, |column| column.filter(&predicate))
    }

    /// Returns the rows at `indices`. A null index yields a row of nulls.
    pub fn take(&self, indices: &UInt32Array) -> Self {
        self.map_columns(indices.len(), |column| column.take(indices))
    }

    /// Concatenates `batches`, using the first batch's schema.
    ///
    /// # Panics
    /// If there are no batches, or their types differ.
    pub fn concat(batches: &[Self]) -> Self {
        Self::combine_columns(batches, batches.iter().map(Self::len).sum(), Column::concat)
    }

    /// Returns the rows selected by `indices`, which are (batch index, row index) pairs, using the first batch's
    /// schema. Panics as [`Batch::concat`] does.
    pub fn interleave(batches: &[Self], indices: &[(usize, usize)]) -> Self {
        Self::combine_columns(batches, indices.len(), |columns| Column::interleave(columns, indices))
    }

    /// Returns a copy that retains only the memory that its rows reference.
    pub fn compact(&self) -> Self {
        self.map_columns(self.row_count, Column::compact)
    }

    /// Returns an upper bound on the memory size of a compacted copy, however the rows are split into batches.
    pub fn estimate_bytes(&self) -> usize {
        size_of::<Self>() + self.columns.iter().map(Column::estimate_bytes).sum::<usize>()
    }

    fn map_columns(&self, row_count: usize, transform: impl FnMut(&Column) -> Column) -> Self {
        Self { fields: self.fields.clone(), columns: self.columns.iter().map(transform).collect(), row_count }
    }

    fn combine_columns(batches: &[Self], row_count: usize, kernel: impl Fn(&[&Column]) -> Column) -> Self {
        let columns = (0..batches[0].columns.len())
            .map(|index| kernel(&batches.iter().map(|batch| batch.column(index)).collect::<Vec<_>>()));
        Self { fields: batches[0].fields.clone(), columns: columns.collect(), row_count }
    }
}
