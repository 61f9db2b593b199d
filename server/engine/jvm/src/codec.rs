//! The encoding of payloads, which Java's `Encoder` and `Decoder` mirror.
//!
//! Numbers are little-endian. Bytes and UTF-8 text follow a 32-bit length. A cell is a presence flag and, unless it is
//! null, its value. A batch is a row count, a column count, and for each column a type ID and its cells as bytes.
//! In a batch from a user's class, [`UNCHANGED_CELL`] replaces a cell that the class copied from its input.

use std::borrow::Cow;
use std::sync::Arc;

use samovar_core::batch::{Batch, Column, ColumnBuilder, Values};
use samovar_shared::value::{Decimal, Fields, NANOS_PER_MILLI, Value, ValueType, split_timestamp};

use crate::frame::{CommandKind, HEADER_BYTES, write_header};
use crate::{JavaError, JavaException, JavaResult};

const TRUNCATED: JavaError = JavaError::Protocol("the payload is truncated");
const TYPICAL_CELL_BYTES: usize = 16;
const MISMATCH: JavaError = JavaError::Protocol("a batch does not match its fields");
const UNCHANGED_CELL: u8 = 2;

pub struct Encoder {
    /// Starts with space for the frame header.
    bytes: Vec<u8>,
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Encoder {
    pub fn new() -> Self {
        Self { bytes: vec![0; HEADER_BYTES] }
    }

    pub(crate) fn into_frame(mut self, channel_id: u32, kind: CommandKind) -> Vec<u8> {
        write_header(&mut self.bytes, channel_id, kind);
        self.bytes
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn write_u8(&mut self, value: u8) -> &mut Self {
        self.append(&[value])
    }

    #[inline]
    pub fn write_bool(&mut self, value: bool) -> &mut Self {
        self.write_u8(value.into())
    }

    #[inline]
    pub fn write_i32(&mut self, value: i32) -> &mut Self {
        self.append(&value.to_le_bytes())
    }

    /// Writes a count or an index as a Java `int`, saturating.
    #[inline]
    pub fn write_count(&mut self, count: usize) -> &mut Self {
        self.write_i32(count.try_into().unwrap_or(i32::MAX))
    }

    #[inline]
    pub fn write_i64(&mut self, value: i64) -> &mut Self {
        self.append(&value.to_le_bytes())
    }

    #[inline]
    pub fn write_bytes(&mut self, value: &[u8]) -> &mut Self {
        self.write_count(value.len()).append(value)
    }

    #[inline]
    pub fn write_str(&mut self, value: &str) -> &mut Self {
        self.write_bytes(value.as_bytes())
    }

    pub fn write_optional_str(&mut self, value: Option<&str>) -> &mut Self {
        self.write_cell(&value.map_or(Value::Null, |text| Value::String(text.into())))
    }

    pub fn write_properties(&mut self, properties: &[(String, String)]) -> &mut Self {
        self.write_count(properties.len());
        properties.iter().fold(self, |encoder, (name, value)| encoder.write_str(name).write_str(value))
    }

    pub fn write_type(&mut self, kind: ValueType) -> &mut Self {
        self.write_u8(kind.to_id())
    }

    /// Writes a value with its type.
    pub fn write_value(&mut self, value: &Value) -> &mut Self {
        self.write_type(value.kind()).write_cell(value)
    }

    /// A lazily converted value that is invalid is written as null: validate `batch` first.
    pub fn write_batch(&mut self, batch: &Batch) -> &mut Self {
        self.write_count(batch.len()).write_count(batch.columns().len());
        self.bytes.reserve(batch.len() * batch.columns().len() * TYPICAL_CELL_BYTES);
        for (field, column) in batch.fields().iter().zip(batch.columns()) {
            self.write_type(field.kind);
            self.write_section(|encoder| encoder.write_cells(column));
        }
        self
    }

    /// The common types have loops of their own, which create no `Value`.
    fn write_cells(&mut self, column: &Column) {
        match column.values() {
            Values::Integer(array) | Values::Date(array) => self.write_nullable_cells(array, Self::write_i64),
            Values::Number(array) => {
                self.write_nullable_cells(array, |encoder, number| encoder.append(&number.to_le_bytes()));
            }
            Values::String(array) => self.write_nullable_cells(array, Self::write_str),
            _ => column.iter().for_each(|value| _ = self.write_cell(&value)),
        }
    }

    fn write_nullable_cells<T>(
        &mut self,
        values: impl IntoIterator<Item = Option<T>>,
        write_value: impl Fn(&mut Self, T) -> &mut Self,
    ) {
        for value in values {
            match value {
                Some(value) => write_value(self.write_bool(true), value),
                None => self.write_bool(false),
            };
        }
    }

    /// Writes the output of `write_content` as a byte string.
    #[inline]
    fn write_section(&mut self, write_content: impl FnOnce(&mut Self)) -> &mut Self {
        let start = self.write_i32(0).bytes.len();
        write_content(self);
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
        self
    }

    #[inline]
    fn write_cell(&mut self, value: &Value) -> &mut Self {
        self.write_bool(!value.is_null());
        match value {
            Value::Null => self,
            Value::String(text) => self.write_str(text),
            Value::Binary(bytes) => self.write_bytes(bytes),
            Value::Integer(number) | Value::Date(number) => self.write_i64(*number),
            Value::Number(number) => self.append(&number.to_le_bytes()),
            Value::Boolean(flag) => self.write_bool(*flag),
            Value::BigNumber(number) => self.write_section(|encoder| number.write_bytes(&mut encoder.bytes)),
            Value::Timestamp(nanos) => {
                let (millis, nanos_of_second) = split_timestamp(*nanos);
                self.write_i64(millis).write_i32((nanos_of_second % 1_000_000) as i32)
            }
        }
    }
}

pub struct Decoder {
    bytes: Vec<u8>,
    offset: usize,
}

impl Decoder {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, offset: 0 }
    }

    fn read_with<'a, T>(&'a mut self, read: impl FnOnce(&mut &'a [u8]) -> Option<T>) -> JavaResult<T> {
        let mut input = &self.bytes[self.offset..];
        let value = read(&mut input).ok_or(TRUNCATED)?;
        self.offset = self.bytes.len() - input.len();
        Ok(value)
    }

    pub fn read_u8(&mut self) -> JavaResult<u8> {
        self.read_with(take_array).map(u8::from_le_bytes)
    }

    pub fn read_bool(&mut self) -> JavaResult<bool> {
        Ok(self.read_u8()? != 0)
    }

    pub fn read_i32(&mut self) -> JavaResult<i32> {
        self.read_with(take_array).map(i32::from_le_bytes)
    }

    pub fn read_count(&mut self) -> JavaResult<usize> {
        self.read_i32()?.try_into().map_err(|_| JavaError::Protocol("a count is negative"))
    }

    pub fn read_i64(&mut self) -> JavaResult<i64> {
        self.read_with(take_array).map(i64::from_le_bytes)
    }

    pub fn read_string(&mut self) -> JavaResult<String> {
        self.read_with(take_text).map(str::to_owned)
    }

    pub fn read_bytes(&mut self) -> JavaResult<&[u8]> {
        self.read_with(take_bytes)
    }

    /// Reads a byte string as a payload of its own.
    pub fn read_section(&mut self) -> JavaResult<Self> {
        self.read_with(take_bytes).map(|bytes| Self::new(bytes.to_vec()))
    }

    pub fn read_type(&mut self) -> JavaResult<ValueType> {
        Ok(ValueType::from_id(self.read_u8()?.into()))
    }

    /// Reads a value that is preceded by its type.
    pub fn read_value(&mut self) -> JavaResult<Value<'static>> {
        let kind = self.read_type()?;
        self.read_with(|input| take_cell(input, kind)).map(Value::into_owned)
    }

    /// Reads a count, and then that many elements.
    pub fn read_list<T>(&mut self, mut read_element: impl FnMut(&mut Self) -> JavaResult<T>) -> JavaResult<Vec<T>> {
        (0..self.read_count()?).map(|_| read_element(self)).collect()
    }

    pub fn read_batch(&mut self, fields: &Arc<Fields>) -> JavaResult<Batch> {
        self.read_derived_batch(fields, |_| None)
    }

    /// Reads a batch that may have unchanged cells. `find_source` returns the input's cells for a column index, with
    /// one for each row of the batch.
    pub fn read_derived_batch(
        &mut self,
        fields: &Arc<Fields>,
        find_source: impl Fn(usize) -> Option<Column>,
    ) -> JavaResult<Batch> {
        let row_count = self.read_count()?;
        if self.read_count()? != fields.len() {
            return Err(MISMATCH);
        }
        let mut columns = Vec::with_capacity(fields.len());
        for (column_index, field) in fields.iter().enumerate() {
            if self.read_type()? != field.kind {
                return Err(MISMATCH);
            }
            let is_valid_source = |source: &Column| source.has_type(field.kind) && source.len() == row_count;
            let find_source = || find_source(column_index).filter(is_valid_source);
            columns.push(decode_column(self.read_with(take_bytes)?, field.kind, row_count, find_source)?);
        }
        Ok(Batch::new(fields.clone(), columns, row_count))
    }
}

fn decode_column(
    mut cells: &[u8],
    kind: ValueType,
    row_count: usize,
    find_source: impl FnOnce() -> Option<Column>,
) -> JavaResult<Column> {
    if row_count > 0 && cells.len() == row_count && cells.iter().all(|flag| *flag == UNCHANGED_CELL) {
        return find_source().ok_or(MISMATCH);
    }
    let source = std::cell::LazyCell::new(find_source);
    let mut column = ColumnBuilder::new(kind, row_count);
    for row_index in 0..row_count {
        let value = match cells {
            [UNCHANGED_CELL, remaining_cells @ ..] => {
                cells = remaining_cells;
                source.as_ref().map(|source| source.get(row_index))
            }
            _ => take_cell(&mut cells, kind),
        };
        let Some(value) = value else { return Err(TRUNCATED) };
        column.push(&value).map_err(|_| MISMATCH)?;
    }
    Ok(column.finish())
}

#[inline]
fn take_array<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

#[inline]
fn take_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(take_array(input)?);
    input.split_off(..length as usize)
}

#[inline]
fn take_text<'a>(input: &mut &'a [u8]) -> Option<&'a str> {
    simdutf8::basic::from_utf8(take_bytes(input)?).ok()
}

#[inline]
fn take_cell<'a>(input: &mut &'a [u8], kind: ValueType) -> Option<Value<'a>> {
    if take_array(input)? == [0] {
        return Some(Value::Null);
    }
    Some(match kind {
        ValueType::None | ValueType::String | ValueType::InternetAddress => {
            Value::String(Cow::Borrowed(take_text(input)?))
        }
        ValueType::Binary => Value::Binary(Cow::Borrowed(take_bytes(input)?)),
        ValueType::Integer => Value::Integer(i64::from_le_bytes(take_array(input)?)),
        ValueType::Date => Value::Date(i64::from_le_bytes(take_array(input)?)),
        ValueType::Number => Value::Number(f64::from_le_bytes(take_array(input)?)),
        ValueType::Boolean => Value::Boolean(take_array(input)? != [0]),
        ValueType::BigNumber => Value::BigNumber(Decimal::from_bytes(take_bytes(input)?)),
        ValueType::Timestamp => {
            let millis = i64::from_le_bytes(take_array(input)?);
            let nanos_of_milli = i32::from_le_bytes(take_array(input)?);
            Value::Timestamp(i128::from(millis) * NANOS_PER_MILLI + i128::from(nanos_of_milli))
        }
    })
}

impl JavaException {
    /// Reads the output of Java's `Exceptions.write`.
    pub fn read(input: &mut Decoder) -> JavaResult<Self> {
        Ok(Self {
            class_name: input.read_string()?,
            message: input.read_string()?,
            sql_state: input.read_string()?,
            vendor_code: input.read_i32()?,
            stack_trace: input.read_string()?,
        })
    }
}
