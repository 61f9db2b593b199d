//! One field's values in a batch.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringViewArray,
    UInt32Array,
};
use arrow_buffer::NullBuffer;
use arrow_schema::ArrowError;
use arrow_select::filter::FilterPredicate;
use samovar_shared::value::{Value, ValueType};

use super::pruned::get_shared_nulls;
use super::views::{Views, compact_views};
use super::{ColumnBuilder, DecimalArray};
use crate::error::StepResult;

/// Approximate memory overhead of one Arrow array, in bytes.
const ARRAY_OVERHEAD: usize = 256;

#[derive(Clone, Debug)]
pub enum Values {
    /// Also stores Internet addresses and fields of type None.
    String(StringViewArray),
    Integer(Int64Array),
    Number(Float64Array),
    BigNumber(DecimalArray),
    /// Milliseconds since the Unix epoch.
    Date(Int64Array),
    /// Nanoseconds since the Unix epoch, which overflow 64 bits in the year 2262.
    Timestamp(Decimal128Array),
    Boolean(BooleanArray),
    Binary(BinaryViewArray),
}

impl Values {
    pub fn as_array(&self) -> &dyn Array {
        match self {
            Self::String(array) => array,
            Self::Integer(array) | Self::Date(array) => array,
            Self::Number(array) => array,
            Self::Timestamp(array) => array,
            Self::Boolean(array) => array,
            Self::BigNumber(DecimalArray(array)) | Self::Binary(array) => array,
        }
    }

    fn get_type(&self) -> ValueType {
        match self {
            Self::String(_) => ValueType::String,
            Self::Integer(_) => ValueType::Integer,
            Self::Number(_) => ValueType::Number,
            Self::BigNumber(_) => ValueType::BigNumber,
            Self::Date(_) => ValueType::Date,
            Self::Timestamp(_) => ValueType::Timestamp,
            Self::Boolean(_) => ValueType::Boolean,
            Self::Binary(_) => ValueType::Binary,
        }
    }

    /// The inverse of [`Values::as_array`].
    pub fn from_array(kind: ValueType, array: &dyn Array) -> Self {
        match kind {
            ValueType::None | ValueType::String | ValueType::InternetAddress => {
                Self::String(array.as_string_view().clone())
            }
            ValueType::Integer => Self::Integer(array.as_primitive().clone()),
            ValueType::Number => Self::Number(array.as_primitive().clone()),
            ValueType::BigNumber => Self::BigNumber(DecimalArray(array.as_binary_view().clone())),
            ValueType::Date => Self::Date(array.as_primitive().clone()),
            ValueType::Timestamp => Self::Timestamp(array.as_primitive().clone()),
            ValueType::Boolean => Self::Boolean(array.as_boolean().clone()),
            ValueType::Binary => Self::Binary(array.as_binary_view().clone()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    values: Values,
    source: Option<StringViewArray>,
    is_pruned: bool,
}

impl From<Values> for Column {
    fn from(values: Values) -> Self {
        Self { values, source: None, is_pruned: false }
    }
}

impl Column {
    /// Creates a lazily converted column from its `values` and the `source` text that they were parsed from.
    ///
    /// Text that failed to parse has a null value. The runner raises the error only in a step that uses the field.
    pub fn new_lazy(values: Values, source: StringViewArray) -> Self {
        Self { values, source: Some(source), is_pruned: false }
    }

    /// Creates a placeholder for values that no later step reads.
    pub fn new_pruned(kind: ValueType, row_count: usize) -> Self {
        Self { values: get_shared_nulls(kind, row_count), source: None, is_pruned: true }
    }

    pub fn is_pruned(&self) -> bool {
        self.is_pruned
    }

    pub fn new_null(kind: ValueType, row_count: usize) -> Self {
        let empty_column = ColumnBuilder::new(kind, 0).finish();
        Values::from_array(kind, &arrow_array::new_null_array(empty_column.values.as_array().data_type(), row_count))
            .into()
    }

    pub fn repeat(kind: ValueType, value: &Value, row_count: usize) -> StepResult<Self> {
        let mut builder = ColumnBuilder::new(kind, 1);
        builder.push(value)?;
        Ok(builder.finish().take(&vec![0; row_count].into()))
    }

    pub fn values(&self) -> &Values {
        debug_assert!(!self.is_pruned, "a step reads a field that its FieldAccess omits");
        &self.values
    }

    /// The source text of a lazily converted column. Null in rows that were not lazily converted.
    pub fn source(&self) -> Option<&StringViewArray> {
        self.source.as_ref()
    }

    pub fn without_source(&self) -> Self {
        self.values.clone().into()
    }

    pub fn len(&self) -> usize {
        self.values.as_array().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the validity bitmap. An empty string is valid, although Kettle usually treats it as null.
    pub fn validity(&self) -> Option<&NullBuffer> {
        self.values.as_array().nulls()
    }

    pub fn has_type(&self, kind: ValueType) -> bool {
        match kind {
            ValueType::None | ValueType::InternetAddress => self.values.get_type() == ValueType::String,
            _ => self.values.get_type() == kind,
        }
    }

    /// Returns the value at `row`. String and Binary values are borrowed.
    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        match self.values() {
            Values::String(array) if array.is_valid(row) => Value::String(Cow::Borrowed(array.value(row))),
            Values::Integer(array) if array.is_valid(row) => Value::Integer(array.value(row)),
            Values::Number(array) if array.is_valid(row) => Value::Number(array.value(row)),
            Values::BigNumber(array) => array.get(row).map_or(Value::Null, Value::BigNumber),
            Values::Date(array) if array.is_valid(row) => Value::Date(array.value(row)),
            Values::Timestamp(array) if array.is_valid(row) => Value::Timestamp(array.value(row)),
            Values::Boolean(array) if array.is_valid(row) => Value::Boolean(array.value(row)),
            Values::Binary(array) if array.is_valid(row) => Value::Binary(Cow::Borrowed(array.value(row))),
            _ => Value::Null,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Value<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn slice(&self, start: usize, row_count: usize) -> Self {
        Self::apply_kernel(&[self], row_count, &|arrays| Ok(arrays[0].slice(start, row_count)))
    }

    pub(super) fn filter(&self, predicate: &FilterPredicate) -> Self {
        Self::apply_kernel(&[self], predicate.count(), &|arrays| predicate.filter(arrays[0]))
    }

    /// Returns the rows at `indices`. A null index yields null.
    pub fn take(&self, indices: &UInt32Array) -> Self {
        Self::apply_kernel(&[self], indices.len(), &|arrays| arrow_select::take::take(arrays[0], indices, None))
    }

    pub fn concat(columns: &[&Self]) -> Self {
        Self::apply_kernel(columns, columns.iter().map(|column| column.len()).sum(), &arrow_select::concat::concat)
    }

    /// Returns the rows selected by `indices`, which are (column index, row index) pairs.
    pub fn interleave(columns: &[&Self], indices: &[(usize, usize)]) -> Self {
        Self::apply_kernel(columns, indices.len(), &|arrays| arrow_select::interleave::interleave(arrays, indices))
    }

    pub fn compact(&self) -> Self {
        self.map_view_arrays(&mut compact_views)
    }

    /// Returns an upper bound on the memory size of a compacted copy.
    pub fn estimate_bytes(&self) -> usize {
        let fixed_width_bytes = match &self.values {
            _ if self.is_pruned => 0,
            Values::Integer(_) | Values::Number(_) | Values::Date(_) => 8 * self.len(),
            Values::Boolean(_) => self.len() / 8,
            Values::String(_) | Values::BigNumber(_) | Values::Binary(_) | Values::Timestamp(_) => 16 * self.len(),
        };
        let source_bytes = self.source.as_ref().map_or(0, |source| 16 * source.len());
        let heap_bytes: usize = self.get_views().map(|views| views.count_heap_bytes()).sum();
        ARRAY_OVERHEAD + self.len() / 8 + fixed_width_bytes + source_bytes + heap_bytes
    }

    /// The views of the values and of any source text, unless all are inline.
    pub(super) fn get_views(&self) -> impl Iterator<Item = Views<'_>> {
        let values = match &self.values {
            Values::String(array) => Views::new(array.views(), array.data_buffers()),
            Values::BigNumber(DecimalArray(array)) | Values::Binary(array) => {
                Views::new(array.views(), array.data_buffers())
            }
            _ => None,
        };
        values.into_iter().chain(self.source.as_ref().and_then(|array| Views::new(array.views(), array.data_buffers())))
    }

    /// Relocates variable-length data by applying `transform` to the values and then to any source text. `transform`
    /// must preserve the UTF-8 validity of each row.
    pub(super) fn map_view_arrays(&self, transform: &mut dyn FnMut(BinaryViewArray) -> BinaryViewArray) -> Self {
        if self.is_pruned {
            return self.clone();
        }
        // SAFETY: `transform` keeps text valid, and only this module's siblings can supply one.
        let to_text = |array: BinaryViewArray| unsafe { array.to_string_view_unchecked() };
        let values = match &self.values {
            Values::String(array) => Values::String(to_text(transform(array.clone().to_binary_view()))),
            Values::Binary(array) => Values::Binary(transform(array.clone())),
            Values::BigNumber(DecimalArray(array)) => Values::BigNumber(DecimalArray(transform(array.clone()))),
            fixed_width => fixed_width.clone(),
        };
        let source = self.source.clone().map(|source| to_text(transform(source.to_binary_view())));
        Self { values, source, is_pruned: false }
    }

    /// Applies an Arrow selection `kernel`, which outputs `row_count` rows, to both the values and any source text.
    fn apply_kernel(columns: &[&Self], row_count: usize, kernel: &Kernel) -> Self {
        if columns.iter().all(|column| column.is_pruned) {
            return Self::new_pruned(columns[0].values.get_type(), row_count);
        }
        let run_kernel =
            |arrays: Vec<&dyn Array>| kernel(&arrays).expect("columns have the same type and row indices are in range");
        let values = run_kernel(columns.iter().map(|column| column.values.as_array()).collect());
        let source = columns.iter().any(|column| column.source.is_some()).then(|| {
            let get_source_text =
                |column: &&Self| column.source.clone().unwrap_or_else(|| StringViewArray::new_null(column.len()));
            let texts: Vec<_> = columns.iter().map(get_source_text).collect();
            run_kernel(texts.iter().map(|text| text as &dyn Array).collect()).as_string_view().clone()
        });
        Self { values: Values::from_array(columns[0].values.get_type(), &values), source, is_pruned: false }
    }
}

type Kernel<'a> = dyn Fn(&[&dyn Array]) -> Result<ArrayRef, ArrowError> + 'a;
