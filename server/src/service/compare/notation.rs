//! Rewrites the cells of one column in a canonical notation, so that equal values have equal bytes.
//!
//! A number is plain and has no trailing zeros, a date is `yyyy-MM-dd` with ` HH:mm:ss.f` unless that is midnight, and
//! a Boolean is `true` or `false`. A cell that is none of these is retained as it is.

use std::io::Write;

use anyhow::{Context, Result};
use samovar_shared::value::{Decimal, Field, FormatSettings, NANOS_PER_MILLI, TextFormat, Value, ValueType};

use super::CompareOptions;

/// The whole of a null cell. UTF-8 has no such byte.
pub const NULL_CELL: &[u8] = &[0xfe];
/// A greater exponent is not expanded to digits.
const MAX_SCALE: u32 = 400;

#[derive(Clone, Copy)]
pub struct SourceColumn<'a> {
    pub field: &'a Field,
    /// Whether the source states the field's type, as opposed to inference.
    pub is_typed: bool,
}

/// What the cells of a pair of columns may be.
#[derive(Clone, Copy, PartialEq)]
enum CellKind {
    Text,
    /// Neither source tells, so only unmistakable numbers and dates are rewritten.
    Unknown,
    Number,
    Date,
    Boolean,
}

pub struct Notation {
    kind: CellKind,
    decimal_symbol: String,
    grouping_symbol: String,
    /// Otherwise `007` is a code, which differs from `7`.
    allows_leading_zeros: bool,
    date_mask: Option<DateMask>,
    local_time_format: TextFormat,
    distinguishes_empty_from_null: bool,
    trims: bool,
    ignores_case: bool,
}

struct DateMask {
    input_format: TextFormat,
    output_format: TextFormat,
    /// Java ignores the text after a date, so text with more numbers than the mask is not parsed.
    number_count: usize,
}

impl Notation {
    /// Returns the notation of `column` when it is compared with `other`.
    pub fn new(
        column: SourceColumn,
        other: SourceColumn,
        options: &CompareOptions,
        format_settings: &FormatSettings,
    ) -> Result<Self> {
        let pair = [column, other];
        let has_type = |predicate: fn(ValueType) -> bool| pair.iter().any(|side| predicate(side.field.kind));
        let is_typed_value = |side: &SourceColumn| side.is_typed && side.field.kind != ValueType::String;
        let is_text = match options.is_exact {
            true => !is_typed_value(&column),
            false => pair.iter().any(|side| side.is_typed) && !pair.iter().any(is_typed_value),
        };
        let kind = match () {
            () if is_text => CellKind::Text,
            () if has_type(|kind| kind == ValueType::Boolean) => CellKind::Boolean,
            () if has_type(ValueType::is_temporal) => CellKind::Date,
            () if has_type(ValueType::is_numeric) => CellKind::Number,
            () => CellKind::Unknown,
        };
        let inferred_field = (!column.is_typed).then_some(column.field);
        let date_field = match (inferred_field.filter(|field| field.kind.is_temporal()), &options.date_mask) {
            (Some(field), _) => Some(field.clone()),
            (None, Some(mask)) => Some(Field::new("", ValueType::Date).with_mask(mask)),
            (None, None) => None,
        };
        let number_field = inferred_field.filter(|field| field.kind.is_numeric());
        Ok(Self {
            kind,
            decimal_symbol: number_field.map(|field| field.decimal_symbol.clone()).unwrap_or_default(),
            grouping_symbol: number_field.map(|field| field.grouping_symbol.clone()).unwrap_or_default(),
            allows_leading_zeros: pair.iter().any(|side| side.is_typed && side.field.kind.is_numeric()),
            date_mask: date_field.map(|field| DateMask::new(&field, format_settings)).transpose()?,
            local_time_format: create_iso_format(format_settings),
            distinguishes_empty_from_null: column.is_typed && other.is_typed && !options.trims,
            trims: options.trims,
            ignores_case: options.ignores_case,
        })
    }

    pub fn is_text(&self) -> bool {
        self.kind == CellKind::Text
    }

    #[inline]
    pub fn write_text(&self, text: Option<&str>, output: &mut Vec<u8>) {
        match text.map(|text| if self.trims { text.trim() } else { text }) {
            None => output.extend_from_slice(NULL_CELL),
            Some("") if !self.distinguishes_empty_from_null => output.extend_from_slice(NULL_CELL),
            Some(text) if self.write_typed_text(text, output) => {}
            Some(text) if self.ignores_case => output.extend_from_slice(text.to_lowercase().as_bytes()),
            Some(text) => output.extend_from_slice(text.as_bytes()),
        }
    }

    /// `buffer` is scratch space.
    #[inline]
    pub fn write_value(&self, value: &Value, buffer: &mut Vec<u8>, output: &mut Vec<u8>) {
        buffer.clear();
        match value {
            Value::Null => return self.write_text(None, output),
            Value::String(text) => return self.write_text(Some(text), output),
            Value::Binary(bytes) => return output.extend_from_slice(hex::encode(bytes).as_bytes()),
            Value::Integer(number) => _ = write!(buffer, "{number}"),
            Value::Number(number) => _ = write!(buffer, "{number}"),
            Value::BigNumber(number) => buffer.extend_from_slice(number.to_plain_string().as_bytes()),
            Value::Boolean(flag) => _ = write!(buffer, "{flag}"),
            Value::Date(_) | Value::Timestamp(_) => write_instant(&self.local_time_format, value, buffer),
        }
        self.write_text(str::from_utf8(buffer).ok(), output);
    }

    /// Returns false, and writes nothing, unless `text` is a number, a date or a Boolean.
    #[inline]
    fn write_typed_text(&self, text: &str, output: &mut Vec<u8>) -> bool {
        match self.kind {
            CellKind::Text => false,
            CellKind::Unknown => self.write_plain_number(text, output) || self.write_date(text, output),
            CellKind::Number => self.write_number(text.trim_ascii(), output) || self.write_date(text, output),
            CellKind::Date => self.write_date(text.trim_ascii(), output) || self.write_number(text, output),
            CellKind::Boolean => write_boolean(text.trim_ascii(), output) || self.write_number(text, output),
        }
    }

    #[inline]
    fn write_number(&self, text: &str, output: &mut Vec<u8>) -> bool {
        let has_default_symbols = matches!(self.decimal_symbol.as_str(), "" | ".") && self.grouping_symbol != ".";
        has_default_symbols && self.write_plain_number(text, output) || self.write_formatted_number(text, output)
    }

    /// Writes a number that has a plus sign, an exponent, or the column's decimal and grouping symbols.
    fn write_formatted_number(&self, text: &str, output: &mut Vec<u8>) -> bool {
        let text = text.strip_prefix('+').unwrap_or(text);
        let symbol = self.decimal_symbol.as_str();
        let (integer, fraction) = text.split_once(symbol).filter(|_| !symbol.is_empty()).unwrap_or((text, ""));
        let is_grouped = !self.grouping_symbol.is_empty()
            && integer.split(&self.grouping_symbol).skip(1).all(|group| group.len() == 3);
        let integer = if is_grouped { integer.replace(&self.grouping_symbol, "") } else { integer.to_owned() };
        let text = if fraction.is_empty() { integer } else { integer + "." + fraction };
        if !text.contains(['E', 'e']) {
            return self.write_plain_number(&text, output);
        }
        let number = text.parse::<Decimal>().ok().filter(|number| number.scale().unsigned_abs() <= MAX_SCALE);
        number.is_some_and(|number| self.write_plain_number(&number.to_plain_string(), output))
    }

    #[inline]
    fn write_plain_number(&self, text: &str, output: &mut Vec<u8>) -> bool {
        let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
        let (mut integer, rest) = unsigned.split_at(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let fraction = match rest {
            [] if !integer.is_empty() => rest,
            [b'.', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => trim_zeros(digits),
            _ => return false,
        };
        while let [b'0', digits @ ..] = integer {
            if !digits.is_empty() && !self.allows_leading_zeros {
                return false;
            }
            integer = digits;
        }
        if unsigned.len() < text.len() && !(integer.is_empty() && fraction.is_empty()) {
            output.push(b'-');
        }
        output.extend_from_slice(if integer.is_empty() { b"0" } else { integer });
        if !fraction.is_empty() {
            output.push(b'.');
            output.extend_from_slice(fraction);
        }
        true
    }

    #[inline]
    fn write_date(&self, text: &str, output: &mut Vec<u8>) -> bool {
        write_iso_date(text.as_bytes(), output) || self.write_converted_date(text, output)
    }

    /// Writes a date that has a UTC offset or the column's mask.
    fn write_converted_date(&self, text: &str, output: &mut Vec<u8>) -> bool {
        let mut buffer = Vec::new();
        if text.as_bytes().get(4) == Some(&b'-')
            && let Ok(instant) = text.parse::<jiff::Timestamp>()
        {
            self.local_time_format.write_timestamp(instant.as_nanosecond(), &mut buffer);
        } else if let Some(mask) = self.date_mask.as_ref().filter(|mask| mask.number_count == count_numbers(text))
            && let Ok(value) = mask.input_format.parse(text)
        {
            buffer.reserve(32);
            write_instant(&mask.output_format, &value, &mut buffer);
        }
        write_iso_date(&buffer, output)
    }
}

impl DateMask {
    fn new(field: &Field, format_settings: &FormatSettings) -> Result<Self> {
        // UTC has every wall-clock time, including those that daylight saving skips.
        let has_zone = field.mask.contains(['X', 'Z', 'z']);
        let format_settings = if has_zone { format_settings.clone() } else { FormatSettings::default() };
        let input_format = TextFormat::new(&Field { lenient_date: false, ..field.clone() }, &format_settings);
        input_format.validate().with_context(|| format!("the date mask {:?} is invalid", field.mask))?;
        let sample = if field.kind == ValueType::Date { Value::Date(0) } else { Value::Timestamp(0) };
        let number_count = count_numbers(&input_format.format(&sample).unwrap_or_default());
        Ok(Self { input_format, output_format: create_iso_format(&format_settings), number_count })
    }
}

fn create_iso_format(format_settings: &FormatSettings) -> TextFormat {
    TextFormat::new(&Field::new("", ValueType::Timestamp).with_mask("yyyy-MM-dd HH:mm:ss.SSSSSSSSS"), format_settings)
}

fn write_instant(format: &TextFormat, value: &Value, output: &mut Vec<u8>) {
    match value {
        Value::Date(millis) => format.write_timestamp(i128::from(*millis) * NANOS_PER_MILLI, output),
        _ => format.write(value, output),
    }
}

fn count_numbers(text: &str) -> usize {
    text.as_bytes().split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty()).count()
}

fn trim_zeros(digits: &[u8]) -> &[u8] {
    &digits[..digits.iter().rposition(|digit| *digit != b'0').map_or(0, |index| index + 1)]
}

/// Accepts `yyyy-MM-dd` or `yyyy/MM/dd`, then optionally a space or `T`, `HH:mm`, `:ss` and a fraction.
#[inline]
fn write_iso_date(text: &[u8], output: &mut Vec<u8>) -> bool {
    let are_digits = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_digit);
    let Some((date, time)) = text.split_first_chunk::<10>() else { return false };
    let has_separators = matches!((date[4], date[7]), (b'-', b'-') | (b'/', b'/'));
    if !(has_separators && are_digits(&date[..4]) && are_digits(&date[5..7]) && are_digits(&date[8..])) {
        return false;
    }
    let mut clock = *b" 00:00:00";
    let fraction = match time {
        [] => time,
        [b' ' | b'T', _, _, b':', _, _] | [b' ' | b'T', _, _, b':', _, _, b':', _, _] => {
            clock[1..time.len()].copy_from_slice(&time[1..]);
            &[]
        }
        [b' ' | b'T', _, _, b':', _, _, b':', _, _, b'.', digits @ ..] if are_digits(digits) => {
            clock[1..].copy_from_slice(&time[1..9]);
            trim_zeros(digits)
        }
        _ => return false,
    };
    let mut date = *date;
    date[4] = b'-';
    date[7] = b'-';
    output.extend_from_slice(&date);
    if clock != *b" 00:00:00" || !fraction.is_empty() {
        output.extend_from_slice(&clock);
    }
    if !fraction.is_empty() {
        output.push(b'.');
        output.extend_from_slice(fraction);
    }
    true
}

fn write_boolean(text: &str, output: &mut Vec<u8>) -> bool {
    let spellings = [["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]];
    let words = spellings.iter().find(|words| words.iter().any(|word| text.eq_ignore_ascii_case(word)));
    words.inspect(|words| output.extend_from_slice(words[0].as_bytes())).is_some()
}
