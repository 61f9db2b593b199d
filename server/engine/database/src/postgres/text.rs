//! PostgreSQL's text input format for values in a literal, an array or a COPY.

use std::fmt::Write;

use samovar_shared::value::Value;

use crate::driver::literals::{write_integer, write_local_time};
use crate::driver::{Binding, ConnectionConfig, get_instant};
use crate::error::{DbError, DbResult};

/// Returns the character to write after a backslash, if the byte must be escaped in that context.
pub type EscapeFn = fn(u8) -> Option<char>;

pub const COPY_ESCAPES: EscapeFn = |byte| match byte {
    b'\\' => Some('\\'),
    b'\t' => Some('t'),
    b'\n' => Some('n'),
    b'\r' => Some('r'),
    _ => None,
};
pub const ARRAY_ESCAPES: EscapeFn = |byte| matches!(byte, b'\\' | b'"').then_some(byte.into());
pub const NO_ESCAPES: EscapeFn = |_| None;

/// Appends a non-null `value`.
#[inline]
pub fn write_value(
    value: &Value,
    binding: Binding,
    escape: EscapeFn,
    config: &ConnectionConfig,
    output: &mut String,
) -> DbResult {
    match value {
        Value::String(text) => return write_escaped(text, escape, output),
        Value::Binary(bytes) => return write_escaped(&format!("\\x{}", hex::encode(bytes)), escape, output),
        Value::Integer(number) => write_integer(*number, output),
        Value::Number(number) => output.push_str(zmij::Buffer::new().format(*number).trim_end_matches(".0")),
        Value::BigNumber(number) => output.push_str(&number.to_plain_string()),
        Value::Boolean(flag) => output.push(if *flag { 't' } else { 'f' }),
        _ => get_instant(value).into_iter().for_each(|instant| write_instant(instant, binding, config, output)),
    }
    Ok(())
}

#[inline]
fn write_escaped(text: &str, escape: EscapeFn, output: &mut String) -> DbResult {
    let mut start = 0;
    for (offset, byte) in text.bytes().enumerate().filter(|(_, byte)| *byte <= b'"' || *byte == b'\\') {
        if byte == 0 {
            return Err(DbError::Statement("PostgreSQL cannot store text that holds the character U+0000".to_owned()));
        }
        if let Some(escaped) = escape(byte) {
            output.push_str(&text[start..offset]);
            output.extend(['\\', escaped]);
            start = offset + 1;
        }
    }
    output.push_str(&text[start..]);
    Ok(())
}

/// Includes the UTC offset, as JDBC does: a column with a time zone stores the instant, and one without stores the
/// wall-clock time.
fn write_instant((millis, nanos): (i64, u32), binding: Binding, config: &ConnectionConfig, output: &mut String) {
    let rounded_nanos = (nanos + 500) / 1000 * 1000;
    let (millis, nanos) = if rounded_nanos == 1_000_000_000 { (millis + 1, 0) } else { (millis, rounded_nanos) };
    let time = config.format_settings.to_local_time(millis);
    let has_time = binding != Binding::Date;
    write_local_time(&time, has_time.then_some(nanos), output);
    if has_time && nanos > 0 {
        output.truncate(output.trim_end_matches('0').len());
    }
    let offset = config.format_settings.zone().get_offset_at(millis) / 1000;
    let sign = if offset < 0 { '-' } else { '+' };
    let seconds = offset.abs();
    if !has_time {
        output.push(' ');
    }
    for character in [sign, char::from(b'0' + (seconds / 36_000) as u8), char::from(b'0' + (seconds / 3600 % 10) as u8)]
    {
        output.push(character);
    }
    if seconds % 3600 != 0 {
        write!(output, ":{:02}", seconds / 60 % 60).ok();
    }
    if seconds % 60 != 0 {
        write!(output, ":{:02}", seconds % 60).ok();
    }
    if time.year < 1 {
        output.push_str(" BC");
    }
}
