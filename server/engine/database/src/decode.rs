//! Decodes result rows into batches.

use std::borrow::Cow;
use std::sync::Arc;

use samovar_core::batch::{Batch, ColumnBuilder};
use samovar_core::error::StepError;
use samovar_shared::value::{Decimal, Fields, LocalTime, NANOS_PER_MILLI, Value, ValueType, parse_boolean, quote_text};

use crate::driver::{Cell, ColumnMetadata, ConnectionConfig, Row, SqlType, get_instant};
use crate::error::{DbError, DbResult};

/// A batch of large values ends at about this size.
const BATCH_BYTES: usize = 4 << 20;
/// The maximum number of rows scanned to infer the type of an untyped column.
pub const MAX_TYPE_INFERENCE_ROWS: usize = 1000;
/// Type inference also ends once the buffered rows take this many bytes.
const MAX_TYPE_INFERENCE_BYTES: usize = 16 << 20;

pub struct Decoder {
    config: Arc<ConnectionConfig>,
    column_metadata: Vec<ColumnMetadata>,
    /// How many cells of each row come before the columns.
    skipped_cell_count: usize,
    /// None while a type is unknown.
    fields: Option<Arc<Fields>>,
    /// The rows received while `fields` is None.
    buffered_rows: Vec<Box<dyn Row>>,
    column_builders: Vec<ColumnBuilder>,
    row_count: usize,
    byte_count: usize,
}

impl Decoder {
    /// If `column_metadata` is empty, it is read from the first row.
    pub fn new(config: &Arc<ConnectionConfig>, column_metadata: Vec<ColumnMetadata>) -> Self {
        let buffered_rows = Vec::new();
        let column_builders = Vec::new();
        let mut decoder = Self {
            config: config.clone(),
            column_metadata,
            skipped_cell_count: 0,
            fields: None,
            buffered_rows,
            column_builders,
            row_count: 0,
            byte_count: 0,
        };
        if !decoder.column_metadata.is_empty() && !decoder.has_untyped_column() {
            decoder.initialize_schema();
        }
        decoder
    }

    /// Decodes values as the types of `fields`, regardless of the column types.
    pub(crate) fn for_fields(config: &Arc<ConnectionConfig>, fields: Fields) -> Self {
        let column_metadata =
            fields.iter().map(|field| ColumnMetadata::from_value_type(&field.name, field.kind, config)).collect();
        let column_builders = fields.iter().map(|field| ColumnBuilder::new(field.kind, 0)).collect();
        Self { column_builders, fields: Some(Arc::new(fields)), ..Self::new(config, column_metadata) }
    }

    pub(crate) fn skip_cells(&mut self, cell_count: usize) {
        self.skipped_cell_count = cell_count;
    }

    /// Includes the types inferred from the rows pushed so far.
    pub(crate) fn into_column_metadata(self) -> Vec<ColumnMetadata> {
        self.column_metadata
    }

    /// Whether the type of every column is known.
    pub(crate) fn has_fields(&self) -> bool {
        self.fields.is_some()
    }

    fn has_untyped_column(&self) -> bool {
        self.column_metadata.iter().any(|metadata| metadata.sql_type == SqlType::Untyped)
    }

    fn initialize_schema(&mut self) -> Arc<Fields> {
        let mut fields = Fields::new();
        for (index, metadata) in self.column_metadata.iter().enumerate() {
            let mut field = metadata.to_field(&self.config);
            if field.name.trim().is_empty() {
                field.name = format!("Field{}", index + 2);
            }
            fields.push(field);
        }
        self.column_builders = fields.iter().map(|field| ColumnBuilder::new(field.kind, 0)).collect();
        self.fields.insert(Arc::new(fields)).clone()
    }

    pub fn count_rows(&self) -> usize {
        self.row_count + self.buffered_rows.len()
    }

    pub fn is_full(&self, batch_rows: usize) -> bool {
        self.row_count >= batch_rows || self.has_fields() && self.byte_count >= BATCH_BYTES
    }

    /// A row that cannot be decoded returns an error and is still added, with nulls from the invalid value onward.
    pub fn push(&mut self, row: Box<dyn Row>) -> DbResult {
        let Some(fields) = &self.fields else { return self.infer_types(row) };
        if row.get_column_count() != self.skipped_cell_count + self.column_builders.len() {
            return Err(DbError::Fatal("the SQL returns results with different columns".to_owned()));
        }
        let mut result = Ok(());
        for (index, ((column, metadata), field)) in
            self.column_builders.iter_mut().zip(&self.column_metadata).zip(fields.iter()).enumerate()
        {
            let cell = if result.is_ok() { row.get_cell(self.skipped_cell_count + index) } else { Cell::Null };
            if let Cell::Text(bytes) | Cell::Bytes(bytes) = cell {
                self.byte_count += bytes.len();
            }
            // Most cells need no `Value`.
            match (cell, &mut *column) {
                (Cell::Text(bytes), ColumnBuilder::String(texts))
                    if let Ok(text) = simdutf8::basic::from_utf8(bytes) =>
                {
                    texts.try_append_value(text).map_err(StepError::from)?;
                    continue;
                }
                (Cell::Decoded(source, row_index), _) if source.has_type(field.kind) => {
                    let value = source.get(row_index);
                    self.byte_count += match &value {
                        Value::String(text) => text.len(),
                        Value::Binary(bytes) => bytes.len(),
                        _ => 0,
                    };
                    column.push(&value)?;
                    continue;
                }
                (Cell::Text(digits), ColumnBuilder::Integer(numbers))
                    if let Some((number, 0)) = parse_small_decimal(digits) =>
                {
                    numbers.append_value(number);
                    continue;
                }
                _ => {}
            }
            if metadata.sql_type == SqlType::TinyIntBoolean
                && cell.to_integer().is_some_and(|number| !matches!(number, 0 | 1))
            {
                warn_of_lossy_flag(cell, &field.name, &self.config);
            }
            match decode_cell(cell, metadata.sql_type, field.kind, &self.config) {
                Some(value) => column.push(&value)?,
                None => {
                    column.push_null();
                    result = Err(build_conversion_error(cell, &field.name, field.kind));
                }
            }
        }
        self.row_count += 1;
        result
    }

    fn infer_types(&mut self, row: Box<dyn Row>) -> DbResult {
        if self.column_metadata.is_empty() {
            self.column_metadata = row.get_column_metadata();
        }
        for (index, metadata) in
            self.column_metadata.iter_mut().enumerate().filter(|(_, metadata)| metadata.sql_type == SqlType::Untyped)
        {
            (metadata.sql_type, metadata.length, metadata.scale) = match row.get_cell(self.skipped_cell_count + index) {
                Cell::Null | Cell::Decoded(..) => continue,
                Cell::Text(_) => (SqlType::Text, -1, -1),
                Cell::Integer(_) => (SqlType::Integer, 9, 0),
                Cell::Real(_) => (SqlType::Float, -1, -1),
                Cell::Bytes(_) => (SqlType::Binary, -1, -1),
            };
        }
        for column_index in 0..row.get_column_count() {
            if let Cell::Text(bytes) | Cell::Bytes(bytes) = row.get_cell(column_index) {
                self.byte_count += bytes.len();
            }
        }
        self.buffered_rows.push(row);
        if !self.has_untyped_column()
            || self.buffered_rows.len() == MAX_TYPE_INFERENCE_ROWS
            || self.byte_count >= MAX_TYPE_INFERENCE_BYTES
        {
            self.finalize_types()?;
        }
        Ok(())
    }

    fn finalize_types(&mut self) -> DbResult<Arc<Fields>> {
        let fields = self.initialize_schema();
        self.byte_count = 0;
        std::mem::take(&mut self.buffered_rows).into_iter().try_for_each(|row| self.push(row))?;
        Ok(fields)
    }

    /// Returns the pushed rows as a batch, and resets the builders.
    pub fn finish(&mut self) -> DbResult<Batch> {
        let fields = self.fields.clone().map_or_else(|| self.finalize_types(), Ok)?;
        let batch = Batch::new(
            fields.clone(),
            self.column_builders.iter_mut().map(ColumnBuilder::finish).collect(),
            self.row_count,
        );
        self.column_builders = fields.iter().map(|field| ColumnBuilder::new(field.kind, self.row_count)).collect();
        self.row_count = 0;
        self.byte_count = 0;
        Ok(batch)
    }
}

#[cold]
fn warn_of_lossy_flag(cell: Cell, column: &str, config: &ConnectionConfig) {
    config.warn_once(column, || {
        format!(
            "the tinyint(1) column {column:?} holds {}, which is read as the Boolean true; to read numbers, set the \
             connection's option tinyInt1isBit to false",
            cell.to_text()
        )
    });
}

#[cold]
fn build_conversion_error(cell: Cell, column: &str, kind: ValueType) -> DbError {
    let text = cell.to_text();
    let advice = match text.starts_with("0000-00-00") {
        true => "set the connection's option zeroDateTimeBehavior to convertToNull",
        false if kind == ValueType::Integer && matches!(cell, Cell::Real(_)) => {
            "select it as CAST(... AS REAL): on SQLite, a column with no declared type has that of its first value"
        }
        false => "cast or replace it in the query",
    };
    DbError::Statement(format!(
        "the column {column:?} holds {}, which is not a valid {kind}; {advice}",
        quote_text(&text)
    ))
}

#[inline]
fn decode_cell<'a>(cell: Cell<'a>, sql_type: SqlType, kind: ValueType, config: &ConnectionConfig) -> Option<Value<'a>> {
    let bytes = match (cell, kind) {
        (Cell::Null, _) => return Some(Value::Null),
        (Cell::Text(bytes) | Cell::Bytes(bytes), _) => bytes,
        (Cell::Decoded(column, row), _) if column.get(row).is_null() => return Some(Value::Null),
        (Cell::Decoded(column, row), ValueType::Date | ValueType::Timestamp)
            if let Some((millis, _)) = get_instant(&column.get(row)) =>
        {
            return decode_cell(Cell::Integer(millis), sql_type, kind, config);
        }
        (Cell::Integer(number), ValueType::Integer) => return Some(Value::Integer(number)),
        (Cell::Integer(millis), ValueType::Date) => return Some(Value::Date(millis)),
        (Cell::Integer(millis), ValueType::Timestamp) => {
            return Some(Value::Timestamp(i128::from(millis) * NANOS_PER_MILLI));
        }
        (Cell::Real(number), ValueType::Number) => return Some(Value::Number(number)),
        _ => return decode_cell(Cell::Text(cell.to_text().as_bytes()), sql_type, kind, config).map(Value::into_owned),
    };
    let text = || str::from_utf8(bytes).ok();
    Some(match (kind, sql_type) {
        (ValueType::Binary, SqlType::HexBinary) => hex::decode(bytes.strip_prefix(b"\\x")?).ok()?.into(),
        (ValueType::Binary, _) => bytes.into(),
        (ValueType::Integer, _) => Value::Integer(match parse_small_decimal(bytes) {
            Some((number, 0)) => number,
            _ => text()?.trim_end_matches(".0").parse().ok()?,
        }),
        (ValueType::Number, SqlType::Money) => Value::Number(parse_money(text()?)?),
        (ValueType::Number, _) => Value::Number(match parse_small_decimal(bytes) {
            // Both numbers are exact, so their quotient is the nearest double. A zero may have a sign.
            Some((unscaled, scale)) if bytes.len() <= 15 && unscaled != 0 => {
                unscaled as f64 / 10_i64.pow(scale as u32) as f64
            }
            _ => text()?.parse().ok()?,
        }),
        (ValueType::BigNumber, _) => Value::BigNumber(match parse_small_decimal(bytes) {
            Some((unscaled, scale)) => Decimal::new(unscaled, scale),
            None => text()?.parse().ok()?,
        }),
        (ValueType::Boolean, SqlType::Bit) => Value::Boolean(bytes != [0] && bytes != b"0"),
        (ValueType::Boolean, _) => Value::Boolean(match parse_small_decimal(bytes) {
            Some((number, _)) => number != 0,
            None => bytes == b"t" || parse_boolean(text()?) == Some(true),
        }),
        (ValueType::Date | ValueType::Timestamp, _) if bytes.starts_with(b"0000") => decode_zero_date(kind, config)?,
        (ValueType::Date | ValueType::Timestamp, _) => parse_temporal(bytes, sql_type, kind, config)?,
        _ => Value::String(text().map_or_else(|| String::from_utf8_lossy(bytes), Cow::Borrowed)),
    })
}

/// Returns the unscaled value and the scale of a plain decimal number of up to 18 digits.
#[inline]
fn parse_small_decimal(text: &[u8]) -> Option<(i64, i32)> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    if digits.is_empty() || digits.len() > 18 {
        return None;
    }
    let mut unscaled = 0;
    let mut scale = 0;
    for (index, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => unscaled = unscaled * 10 + i64::from(byte - b'0'),
            b'.' if scale == 0 => scale = (digits.len() - index - 1) as i32,
            _ => return None,
        }
    }
    Some((sign * unscaled, scale))
}

/// Parses an amount in the server's locale. The last separator is the decimal point, unless three digits follow it.
fn parse_money(text: &str) -> Option<f64> {
    let number = text.trim_matches(|c: char| !c.is_ascii_digit());
    let scale = number.rsplit_once(['.', ',']).map(|(_, last)| last.len()).filter(|digits| *digits != 3).unwrap_or(0);
    let digits: String = number.chars().filter(char::is_ascii_digit).collect();
    let sign = if text.contains(['-', '(']) { "-" } else { "" };
    format!("{sign}{digits}e-{scale}").parse().ok()
}

/// Decodes MySQL's `0000-00-00`. By default, MySQL's driver rejects it and MariaDB's returns null.
fn decode_zero_date(kind: ValueType, config: &ConnectionConfig) -> Option<Value<'static>> {
    let default_behavior = if config.jdbc_url.driver == "mariadb" { "converttonull" } else { "exception" };
    match config
        .jdbc_url
        .get_option("zeroDateTimeBehavior")
        .unwrap_or(default_behavior)
        .to_ascii_lowercase()
        .replace('_', "")
        .as_str()
    {
        "converttonull" => Some(Value::Null),
        "round" => parse_temporal(b"0001-01-01", SqlType::Date, kind, config),
        _ => None,
    }
}

/// Parses `2024-02-29 23:59:59.123456+05:30 BC`, or a part of that format.
fn parse_temporal(
    text: &[u8],
    sql_type: SqlType,
    kind: ValueType,
    config: &ConnectionConfig,
) -> Option<Value<'static>> {
    // A MySQL TIME is a signed duration.
    if sql_type == SqlType::Time
        && let Some(magnitude) = text.strip_prefix(b"-")
    {
        let get_millis = |time: &[u8]| Some(get_instant(&parse_temporal(time, sql_type, ValueType::Date, config)?)?.0);
        let millis = 2 * get_millis(b"00:00")? - get_millis(magnitude)?;
        return Some(Value::Date(millis));
    }
    let mut text = DigitCursor(text);
    let mut time = LocalTime { year: 1970, month: 1, day: 1, hour: 0, minute: 0, second: 0, milli: 0 };
    if sql_type != SqlType::Time {
        time.year = text.read_number()? as i32;
    }
    if !matches!(sql_type, SqlType::Time | SqlType::Year) {
        time.month = text.read_number_after(b'-').filter(|month| *month > 0)?;
        time.day = text.read_number_after(b'-').filter(|day| *day > 0)?;
    }
    let hour = if sql_type == SqlType::Time {
        text.read_number()
    } else {
        text.read_number_after(b' ').or_else(|| text.read_number_after(b'T'))
    };
    let mut nanos = 0;
    if let Some(hour) = hour {
        time.hour = hour;
        time.minute = text.read_number_after(b':')?;
        time.second = text.read_number_after(b':').unwrap_or(0);
        let length = text.0.len();
        if let Some(fraction) = text.read_number_after(b'.') {
            nanos = fraction * 10_u32.pow(10 - (length - text.0.len()) as u32);
        }
    }
    let offset = [(b'+', 1000), (b'-', -1000)].into_iter().find_map(|(sign, unit)| {
        let minutes =
            i64::from(text.read_number_after(sign)?) * 60 + i64::from(text.read_number_after(b':').unwrap_or(0));
        Some(unit * (minutes * 60 + i64::from(text.read_number_after(b':').unwrap_or(0))))
    });
    let offset = match text.0 {
        b"" => offset,
        b"Z" => Some(0),
        b" BC" => {
            time.year = 1 - time.year;
            offset
        }
        _ => return None,
    };
    let connection_zone = config.connection_zone.as_ref().filter(|_| sql_type == SqlType::Timestamp);
    let format_settings = connection_zone.unwrap_or(&config.format_settings);
    let millis = offset.map_or_else(|| format_settings.to_instant(&time), |offset| time.to_wall_millis() - offset);
    Some(match kind {
        ValueType::Date => Value::Date(millis + i64::from(nanos / 1_000_000)),
        _ => Value::Timestamp(i128::from(millis) * NANOS_PER_MILLI + i128::from(nanos)),
    })
}

struct DigitCursor<'a>(&'a [u8]);

impl DigitCursor<'_> {
    /// Consumes up to nine digits.
    #[inline]
    fn read_number(&mut self) -> Option<u32> {
        let (digits, rest) = self.0.split_at(self.0.iter().take(9).take_while(|byte| byte.is_ascii_digit()).count());
        self.0 = rest;
        (!digits.is_empty()).then(|| digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
    }

    /// Consumes `separator` and the number after it, or nothing if either is missing.
    #[inline]
    fn read_number_after(&mut self, separator: u8) -> Option<u32> {
        let mut lookahead = DigitCursor(self.0.strip_prefix(&[separator])?);
        let number = lookahead.read_number()?;
        self.0 = lookahead.0;
        Some(number)
    }
}
