//! Parses and formats a field's values.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::date::{DateFormat, FastDateParser, parse_jdbc_timestamp};
use super::field::get_builtin_mask;
use super::number::{FastNumberParser, NumberFormat, ParsedNumber};
use super::{
    Charset, Decimal, Field, FormatSettings, NANOS_PER_MILLI, Trim, Value, ValueError, ValueType, address,
    double_to_string, fold_case, is_space, pad_or_truncate, split_timestamp,
};

/// A field's mask and symbols, compiled on first use. The typed methods work whatever the field's own type is.
#[derive(Debug, Clone)]
pub struct TextFormat {
    field: Field,
    format_settings: FormatSettings,
    number_input: OnceLock<CompileResult<NumberFormat>>,
    number_output: OnceLock<CompileResult<NumberFormat>>,
    date_format: OnceLock<CompileResult<Arc<DateFormat>>>,
    timestamp_format: OnceLock<CompileResult<Arc<DateFormat>>>,
}

type CompileResult<T> = Result<T, ValueError>;
type ParseResult<T> = Result<Option<T>, ValueError>;

/// The parse mask of a number field that has none: Java's default, which skips grouping separators.
const DEFAULT_INPUT_MASK: &str = "#,##0.###";

/// Y, yes, true and 1 are true. All other text is false, and empty text is null.
#[inline]
pub fn parse_boolean(text: &str) -> Option<bool> {
    (!text.is_empty()).then(|| ["y", "true", "yes", "1"].iter().any(|word| text.eq_ignore_ascii_case(word)))
}

impl TextFormat {
    pub fn new(field: &Field, format_settings: &FormatSettings) -> Self {
        Self {
            field: field.clone(),
            format_settings: format_settings.clone(),
            number_input: OnceLock::new(),
            number_output: OnceLock::new(),
            date_format: OnceLock::new(),
            timestamp_format: OnceLock::new(),
        }
    }

    pub fn field(&self) -> &Field {
        &self.field
    }

    pub fn format_settings(&self) -> &FormatSettings {
        &self.format_settings
    }

    /// Fails if the mask or encoding is invalid for the field's type. Call it before writing: the `write` methods are
    /// infallible, and write nothing with an invalid mask.
    pub fn validate(&self) -> Result<(), ValueError> {
        match self.field.kind {
            kind if kind.is_numeric() => self.get_number_output().map(drop),
            ValueType::Date => self.get_date_format().map(drop),
            ValueType::Timestamp => self.get_timestamp_format().map(drop),
            ValueType::Binary => return self.get_charset().map(drop),
            _ => Ok(()),
        }
        .map_err(Clone::clone)
    }

    /// Reads text as the field's type, after the field's trimming.
    pub fn parse<'a>(&self, text: &'a str) -> Result<Value<'a>, ValueError> {
        self.parse_as(self.field.kind, text)
    }

    pub fn parse_as<'a>(&self, kind: ValueType, text: &'a str) -> Result<Value<'a>, ValueError> {
        Ok(match kind {
            ValueType::None | ValueType::String => self.field.trim.apply(text).into(),
            ValueType::Integer => self.parse_integer(text)?.into(),
            ValueType::Number => self.parse_number(text)?.into(),
            ValueType::BigNumber => self.parse_big_number(text)?.into(),
            ValueType::Date => self.parse_date(text)?.map_or(Value::Null, Value::Date),
            ValueType::Timestamp => self.parse_timestamp(text)?.map_or(Value::Null, Value::Timestamp),
            ValueType::Boolean => self.parse_boolean(text)?.into(),
            ValueType::Binary => Value::Binary(self.get_charset()?.encode(text)),
            ValueType::InternetAddress => {
                self.trim_non_empty(text).map(address::normalize_ip_address).transpose()?.into()
            }
        })
    }

    /// Parses a cell as Kettle's input steps do (ValueMetaBase.convertDataFromString). `null_if` matches ignoring case
    /// and trailing spaces; a cell that is empty or matches becomes `if_null`, if that is not empty.
    pub fn parse_cell<'a>(
        &self,
        cell: Option<&'a str>,
        null_if: &str,
        if_null: &'a str,
        trim: Trim,
    ) -> Result<Value<'a>, ValueError> {
        match self.normalize_cell_text(cell, null_if, if_null) {
            None => Ok(Value::Null),
            Some(text) => self.parse(trim.trim_spaces(text)),
        }
    }

    /// Returns the text that [`Self::parse_cell`] converts, after applying `null_if` and `if_null`.
    #[inline]
    pub fn normalize_cell_text<'a>(&self, cell: Option<&'a str>, null_if: &str, if_null: &'a str) -> Option<&'a str> {
        let is_text = self.field.kind == ValueType::String;
        let is_null_marker = |text: &str| {
            let marker = null_if.chars().chain(std::iter::repeat(' '));
            text.chars().zip(marker).all(|(c, marker)| fold_case(c) == fold_case(marker))
        };
        let text = match cell {
            _ if !if_null.is_empty() && cell.is_none_or(is_null_marker) => if_null,
            Some(text) => text,
            None if is_text
                && self.format_settings.empty_differs_from_null
                && !self.format_settings.keeps_null_text =>
            {
                ""
            }
            None => return None,
        };
        let is_empty = match null_if {
            _ if text.is_empty() => true,
            "" => !self.format_settings.keeps_blank_text && text.chars().all(is_space),
            _ => is_null_marker(text) && null_if.chars().count() <= text.chars().count(),
        };
        if is_empty { is_text.then_some("") } else { Some(text) }
    }

    /// Returns the fast path of the number parsing methods, which a loop can fetch once and try first.
    #[inline]
    pub fn get_fast_number_parser(&self) -> Option<FastNumberParser> {
        self.get_number_input().ok()?.fast_parser
    }

    #[inline]
    pub fn parse_integer(&self, text: &str) -> ParseResult<i64> {
        let Some(text) = self.trim_non_empty(text) else { return Ok(None) };
        match self.get_fast_number_parser().and_then(|parser| parser.parse_integer(text)) {
            None => self.parse_integer_slow(text).map(Some),
            parsed => Ok(parsed),
        }
    }

    fn parse_integer_slow(&self, text: &str) -> Result<i64, ValueError> {
        let integer = self.parse_with_mask(text, "an Integer")?.to_decimal().and_then(|number| number.to_i64());
        integer.ok_or_else(|| {
            ValueError::from_conversion(
                text,
                format!("{} is too large for an Integer: use a BigNumber", quote_text(text)),
            )
        })
    }

    #[inline]
    pub fn parse_number(&self, text: &str) -> ParseResult<f64> {
        let Some(text) = self.trim_non_empty(text) else { return Ok(None) };
        match self.get_fast_number_parser().and_then(|parser| parser.parse_double(text)) {
            None => Ok(Some(self.parse_with_mask(text, "a Number")?.to_f64())),
            parsed => Ok(parsed),
        }
    }

    #[inline]
    pub fn parse_big_number(&self, text: &str) -> ParseResult<Decimal> {
        let Some(text) = self.trim_non_empty(text) else { return Ok(None) };
        match self.get_fast_number_parser().and_then(|parser| parser.parse_decimal(text)) {
            Some((unscaled, scale)) => Ok(Some(Decimal::new(unscaled, scale))),
            None => self.parse_big_number_slow(text).map(Some),
        }
    }

    /// Text that does not match the mask is parsed again as a plain decimal.
    fn parse_big_number_slow(&self, text: &str) -> Result<Decimal, ValueError> {
        match self.parse_with_mask(text, "a BigNumber").map(|parsed| parsed.to_decimal()) {
            Ok(Some(number)) => Ok(number),
            Ok(None) => text.parse(),
            Err(error) => text.parse().map_err(|_| error),
        }
    }

    fn parse_with_mask(&self, text: &str, expected: &str) -> Result<ParsedNumber, ValueError> {
        let is_lenient = self.field.lenient_number || self.format_settings.has_lenient_numbers;
        let hint = match self.get_number_input().map_err(Clone::clone)?.parse_prefix(text) {
            Some((parsed, rest)) if is_lenient || rest.is_empty() => return Ok(parsed),
            _ if Trim::Both.apply(text) != text => "set the field to trim its spaces".to_owned(),
            Some((_, rest)) => format!("{} remains unparsed, so check the format and its symbols", quote_text(rest)),
            None => String::new(),
        };
        let has_custom_mask = !self.field.mask.is_empty() && self.field.mask != get_builtin_mask(self.field.kind);
        let problem = match has_custom_mask {
            true => format!("{} is not {expected} in the format {}", quote_text(text), self.field.mask),
            false => format!("{} is not {expected}", quote_text(text)),
        };
        Err(ValueError::from_conversion(text, if hint.is_empty() { problem } else { format!("{problem}: {hint}") }))
    }

    /// Returns the fast path of [`Self::parse_date`], which a loop can fetch once and try first.
    pub fn get_fast_date_parser(&self) -> Option<FastDateParser<'_>> {
        self.get_date_format()
            .ok()
            .filter(|format| self.field.trim.apply(format.mask()) == format.mask())?
            .get_fast_parser()
    }

    #[inline]
    pub fn parse_date(&self, text: &str) -> ParseResult<i64> {
        let Some(text) = self.trim_non_empty(text) else { return Ok(None) };
        let format = self.get_date_format().map_err(Clone::clone)?;
        format.parse(text).map(|(instant, _)| Some(instant)).ok_or_else(|| build_date_error(text, "Date", format))
    }

    /// `yyyy-MM-dd HH:mm:ss` with optional fractional seconds is accepted regardless of the mask (ValueMetaTimestamp).
    /// Kettle parses that form in the run's time zone even if the field has its own, which shifts the value when it is
    /// formatted.
    #[inline]
    pub fn parse_timestamp(&self, text: &str) -> ParseResult<i128> {
        let Some(text) = self.trim_non_empty(text) else { return Ok(None) };
        let (instant, nanos) = match parse_jdbc_timestamp(text, self.field.lenient_date) {
            Some((wall_millis, nanos)) if self.field.date_zone.is_empty() => {
                (self.format_settings.zone().resolve_wall_millis(wall_millis), nanos)
            }
            Some((wall_millis, nanos)) => {
                (self.get_timestamp_format().map_err(Clone::clone)?.zone().resolve_wall_millis(wall_millis), nanos)
            }
            None => {
                let format = self.get_timestamp_format().map_err(Clone::clone)?;
                format.parse(text).ok_or_else(|| build_date_error(text, "Timestamp", format))?
            }
        };
        Ok(Some(i128::from(instant) * NANOS_PER_MILLI + i128::from(nanos)))
    }

    #[inline]
    pub fn parse_boolean(&self, text: &str) -> ParseResult<bool> {
        Ok(parse_boolean(self.field.trim.apply(text)))
    }

    /// Appends `value` formatted with the mask, neither trimmed nor padded. Null appends nothing, and Binary its raw
    /// bytes.
    pub fn write(&self, value: &Value, output: &mut Vec<u8>) {
        match value {
            Value::Null => {}
            Value::String(text) => output.extend_from_slice(text.as_bytes()),
            Value::Integer(number) => self.write_integer(*number, output),
            Value::Number(number) => self.write_number(*number, output),
            Value::BigNumber(number) => self.write_big_number(number, output),
            Value::Date(instant) => self.write_date(*instant, output),
            Value::Timestamp(nanos) => self.write_timestamp(*nanos, output),
            Value::Boolean(flag) => self.write_boolean(*flag, output),
            Value::Binary(bytes) => output.extend_from_slice(bytes),
        }
    }

    /// Kettle's `getString`: text is trimmed, Binary is decoded, and a padded field is padded or truncated to its
    /// length.
    pub fn format(&self, value: &Value) -> Option<String> {
        self.to_text(value).map(Cow::into_owned)
    }

    /// [`Self::format`], without a copy of text that needs no change.
    #[inline]
    pub fn to_text<'a>(&self, value: &'a Value) -> Option<Cow<'a, str>> {
        let text = match value {
            Value::Null => None,
            Value::String(text) => Some(self.field.trim.apply(text).into()),
            Value::Binary(bytes) if bytes.is_empty() && !self.format_settings.empty_differs_from_null => None,
            Value::Binary(bytes) => self.get_charset().ok().map(|charset| charset.decode(bytes)),
            _ => {
                let mut bytes = Vec::with_capacity(40);
                self.write(value, &mut bytes);
                String::from_utf8(bytes).ok().map(Cow::Owned)
            }
        };
        if self.field.padded && self.field.length > 0 && self.field.kind != ValueType::Timestamp {
            return Some(pad_or_truncate(text.as_deref().unwrap_or(""), self.field.length as usize).into());
        }
        text
    }

    /// `toString` of the Java object that Kettle holds for `value` in this field.
    #[inline]
    pub fn to_java_string<'a>(&self, value: &'a Value) -> Option<Cow<'a, str>> {
        if self.field.sql_timestamp {
            let timestamp = self.field.to_java_value(value.as_borrowed());
            return self.format_settings.to_java_string(&timestamp).map(|text| text.into_owned().into());
        }
        self.format_settings.to_java_string(value)
    }

    /// Kettle's `getCompatibleString`: Integers, Numbers and Dates ignore the mask.
    pub fn to_compatible_string<'a>(&self, value: &'a Value) -> Option<Cow<'a, str>> {
        match value {
            Value::Integer(number) => Some(number.to_string().into()),
            Value::Number(number) => Some(double_to_string(*number).into()),
            Value::Date(instant) => {
                let time = self.format_settings.to_local_time(*instant);
                let date = format!("{:04}/{:02}/{:02}", time.get_year_of_era(), time.month, time.day);
                Some(format!("{date} {:02}:{:02}:{:02}.{:03}", time.hour, time.minute, time.second, time.milli).into())
            }
            _ => self.to_text(value),
        }
    }

    #[inline]
    pub fn write_integer(&self, number: i64, output: &mut Vec<u8>) {
        if let Ok(format) = self.get_number_output() {
            format.write_integer(number, output);
        }
    }

    #[inline]
    pub fn write_number(&self, number: f64, output: &mut Vec<u8>) {
        if let Ok(format) = self.get_number_output() {
            format.write_double(number, output);
        }
    }

    #[inline]
    pub fn write_big_number(&self, number: impl std::borrow::Borrow<Decimal>, output: &mut Vec<u8>) {
        if let Ok(format) = self.get_number_output() {
            format.write_decimal(number.borrow(), output);
        }
    }

    #[inline]
    pub fn write_date(&self, instant: i64, output: &mut Vec<u8>) {
        if let Ok(format) = self.get_date_format() {
            format.write(instant, 0, output);
        }
    }

    #[inline]
    pub fn write_timestamp(&self, nanos: i128, output: &mut Vec<u8>) {
        if let Ok(format) = self.get_timestamp_format() {
            let (instant, nanos) = split_timestamp(nanos);
            format.write(instant, nanos, output);
        }
    }

    #[inline]
    pub fn write_boolean(&self, flag: bool, output: &mut Vec<u8>) {
        match self.field.length {
            3.. => output.extend_from_slice(if flag { b"true" } else { b"false" }),
            _ => output.push(if flag { b'Y' } else { b'N' }),
        }
    }

    #[inline]
    fn trim_non_empty<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.field.trim.apply(text)).filter(|text| !text.is_empty())
    }

    fn get_charset(&self) -> Result<Charset, ValueError> {
        Charset::from_name(match self.field.encoding.as_str() {
            "" => self.format_settings.default_encoding(),
            name => name,
        })
    }

    #[inline]
    fn get_number_input(&self) -> Result<&NumberFormat, &ValueError> {
        self.number_input
            .get_or_init(|| self.compile_number(self.get_explicit_mask().unwrap_or(DEFAULT_INPUT_MASK)))
            .as_ref()
    }

    #[inline]
    fn get_number_output(&self) -> Result<&NumberFormat, &ValueError> {
        self.number_output.get_or_init(|| self.compile_number(&self.get_output_mask())).as_ref()
    }

    #[inline]
    fn get_date_format(&self) -> Result<&Arc<DateFormat>, &ValueError> {
        self.date_format.get_or_init(|| self.compile_date(ValueType::Date)).as_ref()
    }

    #[inline]
    fn get_timestamp_format(&self) -> Result<&Arc<DateFormat>, &ValueError> {
        self.timestamp_format.get_or_init(|| self.compile_date(ValueType::Timestamp)).as_ref()
    }

    /// Returns the field's mask. The built-in mask that [`Field::new`] sets for a number maps to the run's default
    /// mask.
    fn get_explicit_mask(&self) -> Option<&str> {
        match self.field.mask.as_str() {
            "" => None,
            mask if self.field.kind.is_numeric() && mask == get_builtin_mask(self.field.kind) => {
                Some(self.format_settings.get_default_mask(self.field.kind))
            }
            mask => Some(mask),
        }
    }

    /// Returns the mask for formatting. With only a length, numbers are zero-padded after a leading space or minus
    /// sign.
    pub fn get_output_mask(&self) -> Cow<'_, str> {
        /// Java prints at most 309 integer digits of a double, and a database may report a length of 2^31 - 1.
        const MAX_PADDING: i32 = 1000;
        let Field { kind, length, precision, .. } = self.field;
        let repeat_zero = |count: i32| "0".repeat(count.min(MAX_PADDING) as usize);
        let digits = match self.get_explicit_mask() {
            Some(mask) => return mask.into(),
            None if length < 1 || !kind.is_numeric() => return self.format_settings.get_default_mask(kind).into(),
            None if kind == ValueType::Integer => repeat_zero(length),
            None if precision < 0 => repeat_zero(length) + ".00",
            None if precision > length => repeat_zero(length.saturating_add(1)),
            None => format!("{}.{}", repeat_zero(length - precision), repeat_zero(precision)),
        };
        format!(" {digits};-{digits}").into()
    }

    fn compile_number(&self, mask: &str) -> CompileResult<NumberFormat> {
        let mask = if mask.is_empty() { DEFAULT_INPUT_MASK } else { check_mask_length(mask)? };
        NumberFormat::new(mask, &self.field, self.format_settings.locale()).map_err(ValueError::new)
    }

    fn compile_date(&self, kind: ValueType) -> CompileResult<Arc<DateFormat>> {
        let mask = self.get_explicit_mask().unwrap_or(self.format_settings.get_default_mask(kind));
        let format =
            DateFormat::new(check_mask_length(mask)?, kind == ValueType::Timestamp, &self.field, &self.format_settings);
        format.map(Arc::new).map_err(ValueError::new)
    }

    #[cfg(any(test, feature = "fuzzing"))]
    pub(crate) fn without_fast_paths(self) -> Self {
        let compile_number = |mask: &str| self.compile_number(mask).map(NumberFormat::without_fast_paths).into();
        let compile_date =
            |kind| self.compile_date(kind).map(|f| Arc::into_inner(f).unwrap().without_fast_paths().into()).into();
        Self {
            number_input: compile_number(self.get_explicit_mask().unwrap_or_default()),
            number_output: compile_number(&self.get_output_mask()),
            date_format: compile_date(ValueType::Date),
            timestamp_format: compile_date(ValueType::Timestamp),
            ..self
        }
    }
}

/// Limits the mask length, which bounds the output for each value. Masks derived from a field's length reach 4,000
/// characters.
fn check_mask_length(mask: &str) -> CompileResult<&str> {
    const MAX_MASK_BYTES: usize = 10_000;
    let build_message =
        || format!("the format {} is longer than the limit of {MAX_MASK_BYTES} bytes", quote_text(mask));
    if mask.len() > MAX_MASK_BYTES { Err(ValueError::new(build_message())) } else { Ok(mask) }
}

#[cold]
fn build_date_error(text: &str, kind: &str, format: &DateFormat) -> ValueError {
    ValueError::from_conversion(text, format!("{} is not a {kind} in the format {}", quote_text(text), format.mask()))
}

/// Quotes `text` for an error message, truncated to 80 characters.
pub fn quote_text(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
