//! Bulk loads with COPY, for the columns where it stores the same values as INSERT. The binary format reduces the
//! server's work by a fifth.

use samovar_core::batch::Batch;
use samovar_shared::value::{Decimal, MILLIS_PER_DAY, Value};

use super::{get_type_name, text};
use crate::driver::{Assignment, Binding, BulkLoad, ColumnMetadata, ConnectionConfig, SqlType, Table, get_instant};
use crate::error::{DbError, DbResult};

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const FOOTER: &[u8] = b"\xff\xff";
/// PostgreSQL counts time from the year 2000.
const EPOCH_DAY: i64 = 10_957;
/// The start of 1583. Before it, Java's calendar differs from PostgreSQL's.
const FIRST_GREGORIAN_DAY: i64 = -141_349;

pub fn build_copy_load<'a>(
    table: &Table,
    assignments: &'a [Assignment],
    allows_binary: bool,
    config: &'a ConnectionConfig,
) -> Option<BulkLoad<'a>> {
    let get_metadata = |assignment: &'a Assignment| {
        assignment.metadata.as_ref().filter(|metadata| !table.generated_columns.contains(&metadata.name))
    };
    let columns = assignments
        .iter()
        .map(|assignment| Some((assignment, get_metadata(assignment)?)))
        .collect::<Option<Vec<_>>>()?;
    let names: Vec<_> = assignments.iter().map(|assignment| assignment.column.as_str()).collect();
    let statement = format!("COPY {} ({}) FROM STDIN", table.name, names.join(", "));
    let encodings = columns.iter().map(|(assignment, metadata)| {
        Some((*assignment, BinaryEncoding::from_binding(assignment.parameter.binding, metadata)?))
    });
    if let Some(encodings) = encodings.collect::<Option<Vec<_>>>().filter(|_| allows_binary) {
        let write_row = Box::new(move |batch: &Batch, row, output: &mut Vec<u8>| {
            write_binary_row(&encodings, batch, row, config, output)
        });
        return Some(BulkLoad { statement: statement + " BINARY", header: HEADER, footer: FOOTER, write_row });
    }
    columns.iter().all(|(assignment, metadata)| is_text_copy_equivalent(assignment.parameter.binding, metadata)).then(
        || {
            let write_row = Box::new(move |batch: &Batch, row, output: &mut Vec<u8>| {
                write_text_row(&columns, batch, row, config, output)
            });
            BulkLoad { statement, header: b"", footer: b"", write_row }
        },
    )
}

/// COPY parses text as the column's type, whereas INSERT casts the value or rejects it.
fn is_text_copy_equivalent(binding: Binding, column: &ColumnMetadata) -> bool {
    get_type_name(binding).is_none()
        || BinaryEncoding::from_binding(binding, column).is_some()
        || matches!(
            (binding, column.sql_type),
            (Binding::Integer | Binding::Decimal, SqlType::Float | SqlType::Text) | (Binding::Double, SqlType::Float)
        )
}

fn write_text_row(
    columns: &[(&Assignment, &ColumnMetadata)],
    batch: &Batch,
    row: u32,
    config: &ConnectionConfig,
    output: &mut Vec<u8>,
) -> DbResult {
    let mut line = String::with_capacity(16 * columns.len());
    for (column, metadata) in columns {
        let binding = column.parameter.binding;
        let config = column.parameter.get_config(config);
        match column.parameter.get_value(batch, row) {
            Value::Null => line.push_str("\\N"),
            Value::Number(number) if binding == Binding::Double && metadata.sql_type == SqlType::Decimal => {
                text::write_value(
                    &Value::Number(round_to_numeric(number)),
                    binding,
                    text::COPY_ESCAPES,
                    config,
                    &mut line,
                )?;
            }
            value => text::write_value(&value, binding, text::COPY_ESCAPES, config, &mut line)?,
        }
        line.push('\t');
    }
    line.pop();
    output.extend_from_slice(line.as_bytes());
    output.push(b'\n');
    Ok(())
}

/// Rounds `number` to 15 significant digits, as a cast to `numeric` does.
fn round_to_numeric(number: f64) -> f64 {
    let has_few_digits = number.abs() < 1e9 && (number * 1e6).round() / 1e6 == number;
    if has_few_digits { number } else { format!("{number:.14e}").parse().unwrap_or(number) }
}

/// The encoding of a column's values in binary COPY.
#[derive(Clone, Copy, PartialEq)]
enum BinaryEncoding {
    /// With the width in bytes.
    Integer(usize),
    Numeric,
    /// Text, bytes, a double or a Boolean.
    Plain,
    Date,
    WallTime,
    Instant,
}

impl BinaryEncoding {
    fn from_binding(binding: Binding, column: &ColumnMetadata) -> Option<Self> {
        Some(match (binding, column.type_name.as_str()) {
            (Binding::Integer, "smallint") => Self::Integer(2),
            (Binding::Integer, "integer") => Self::Integer(4),
            (Binding::Integer, "bigint") => Self::Integer(8),
            (Binding::Integer | Binding::Double | Binding::Decimal, "numeric") => Self::Numeric,
            (Binding::Text, _) if column.sql_type == SqlType::Text => Self::Plain,
            (Binding::Double, "double precision") | (Binding::Boolean, "boolean") | (Binding::Bytes, "bytea") => {
                Self::Plain
            }
            (Binding::Instant, "date") => Self::Date,
            (Binding::Instant, "timestamp without time zone") => Self::WallTime,
            (Binding::Instant, "timestamp with time zone") => Self::Instant,
            _ => return None,
        })
    }
}

fn write_binary_row(
    encodings: &[(&Assignment, BinaryEncoding)],
    batch: &Batch,
    row: u32,
    config: &ConnectionConfig,
    output: &mut Vec<u8>,
) -> DbResult {
    output.extend_from_slice(&(encodings.len() as u16).to_be_bytes());
    for (column, encoding) in encodings {
        // On failure the row is retried as a single statement, which returns the server's own error.
        write_cell(column.parameter.get_value(batch, row), *encoding, column.parameter.get_config(config), output)
            .ok_or_else(|| DbError::Statement(format!("a value does not fit the column {}", column.column)))?;
    }
    Ok(())
}

#[inline]
fn write_cell(value: Value, encoding: BinaryEncoding, config: &ConnectionConfig, output: &mut Vec<u8>) -> Option<()> {
    let mut write_field = |bytes: &[u8]| {
        output.extend_from_slice(&i32::try_from(bytes.len()).ok()?.to_be_bytes());
        output.extend_from_slice(bytes);
        Some(())
    };
    match (value, encoding) {
        (Value::Null, _) => {
            output.extend_from_slice(&(-1_i32).to_be_bytes());
            Some(())
        }
        (Value::Integer(number), BinaryEncoding::Integer(2)) => write_field(&i16::try_from(number).ok()?.to_be_bytes()),
        (Value::Integer(number), BinaryEncoding::Integer(4)) => write_field(&i32::try_from(number).ok()?.to_be_bytes()),
        (Value::Integer(number), BinaryEncoding::Integer(_)) => write_field(&number.to_be_bytes()),
        (Value::Integer(number), _) => write_numeric(&Decimal::new(number, 0), output),
        (Value::Number(number), BinaryEncoding::Numeric) => {
            write_numeric(&Decimal::from_f64_shortest(round_to_numeric(number))?, output)
        }
        (Value::Number(number), _) => write_field(&number.to_be_bytes()),
        (Value::BigNumber(number), _) => write_numeric(&number, output),
        (Value::String(text), _) => write_field(text.as_bytes()),
        (Value::Binary(bytes), _) => write_field(&bytes),
        (Value::Boolean(flag), _) => write_field(&[flag.into()]),
        (temporal, _) => {
            let (millis, nanos) = get_instant(&temporal)?;
            let offset = config.format_settings.zone().get_offset_at(millis);
            let local_millis = compute_wall_millis(millis, offset, config)? - EPOCH_DAY * MILLIS_PER_DAY;
            let micros = local_millis.checked_mul(1000)?.checked_add(i64::from((nanos % 1_000_000 + 500) / 1000))?;
            match encoding {
                BinaryEncoding::Date => write_field(&(micros.div_euclid(MILLIS_PER_DAY * 1000) as i32).to_be_bytes()),
                BinaryEncoding::Instant => write_field(&micros.checked_sub(offset * 1000)?.to_be_bytes()),
                _ => write_field(&micros.to_be_bytes()),
            }
        }
    }
}

/// Returns the wall-clock time that has the same date in PostgreSQL's calendar as `millis` has in Java's.
fn compute_wall_millis(millis: i64, offset: i64, config: &ConnectionConfig) -> Option<i64> {
    let local_millis = millis.checked_add(offset)?;
    if local_millis >= FIRST_GREGORIAN_DAY * MILLIS_PER_DAY {
        return Some(local_millis);
    }
    let time = config.format_settings.to_local_time(millis);
    let date = jiff::civil::Date::new(time.year.try_into().ok()?, time.month as i8, time.day as i8).ok()?;
    Some(date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs() * 1000 + local_millis.rem_euclid(MILLIS_PER_DAY))
}

/// Writes the group count, the weight, the sign and the scale, then four-digit groups aligned at the decimal point.
fn write_numeric(number: &Decimal, output: &mut Vec<u8>) -> Option<()> {
    let scale = u16::try_from(number.scale().max(0)).ok()?;
    let trailing_zero_count =
        if number.scale() < 0 { number.scale().unsigned_abs() } else { u32::from(scale.wrapping_neg() % 4) } as usize;
    number.with_digits(|digits| {
        let group_count = i16::try_from((digits.len() + trailing_zero_count).div_ceil(4)).ok()?;
        output.extend_from_slice(&(8 + 2 * i32::from(group_count)).to_be_bytes());
        let sign = if number.signum() < 0 { 0x4000 } else { 0 };
        for word in [group_count, group_count - scale.div_ceil(4) as i16 - 1, sign, scale as i16] {
            output.extend_from_slice(&word.to_be_bytes());
        }
        let leading_zero_count = group_count as usize * 4 - digits.len() - trailing_zero_count;
        let get_digit = |index: usize| {
            digits.as_bytes().get(index.wrapping_sub(leading_zero_count)).map_or(0, |digit| u16::from(digit - b'0'))
        };
        for group_start in (0..group_count as usize).map(|group| group * 4) {
            output.extend_from_slice(
                &(group_start..group_start + 4).fold(0_u16, |group, index| group * 10 + get_digit(index)).to_be_bytes(),
            );
        }
        Some(())
    })
}
