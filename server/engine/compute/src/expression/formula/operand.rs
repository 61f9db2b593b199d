//! A formula's values, with libformula's conversions and comparisons between them.

use std::borrow::Cow;
use std::cmp::Ordering;

use samovar_shared::value::{
    Decimal, Field, NANOS_PER_MILLI, Value, compare_text, double_to_string, get_double_sort_key, pad_or_truncate,
    quote_text, split_timestamp,
};

use super::locale_formats::{FULL, MEDIUM};
use super::{numbers, serial};
use crate::expression::cache::EvaluationCache;
use crate::expression::{Datum, EvaluationError, EvaluationResult, raise_error};

/// libformula leaves Boolean and Date fields untyped, so they convert differently from the results of functions.
#[derive(Clone, Debug)]
pub enum Operand<'a> {
    /// An omitted argument. A null field is [`EvaluationError::NotAvailable`](crate::expression::EvaluationError) instead.
    Omitted,
    Text(Cow<'a, str>),
    Long(i64),
    Double(f64),
    Decimal(Decimal),
    Logical(bool),
    BooleanField(bool),
    /// Milliseconds since 1970.
    Date(DateKind, i64),
    Bytes(Cow<'a, [u8]>),
    /// An array literal is an array of rows.
    Array(Vec<Operand<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateKind {
    Field,
    /// A field whose text is that of `java.sql.Timestamp`.
    TimestampField,
    Day,
    Time,
    DateTime,
}

impl<'a> Operand<'a> {
    pub fn from_field(value: Value<'a>, field: &Field) -> EvaluationResult<Self> {
        Ok(match value {
            Value::Null => return Err(EvaluationError::NotAvailable),
            Value::String(text) if field.padded && field.length > 0 => {
                pad_or_truncate(field.trim.apply(&text), field.length as usize).into()
            }
            Value::String(Cow::Borrowed(text)) => Self::Text(field.trim.apply(text).into()),
            Value::String(text) => field.trim.apply(&text).to_owned().into(),
            Value::Integer(number) => Self::Long(number),
            Value::Number(number) => Self::Double(number),
            Value::BigNumber(number) => Self::Decimal(number),
            Value::Boolean(flag) => Self::BooleanField(flag),
            Value::Date(instant) => Self::Date(DateKind::Field, instant),
            Value::Timestamp(nanos) => Self::Date(DateKind::TimestampField, split_timestamp(nanos).0),
            Value::Binary(bytes) => Self::Bytes(bytes),
        })
    }

    /// The Java object that holds the value.
    pub fn into_datum(self) -> Datum<'a> {
        match self {
            Self::Omitted => Datum::Null,
            Self::Text(text) => Datum::Text(text),
            Self::Long(number) => Datum::Long(number),
            Self::Double(number) => Datum::Double(number),
            Self::Decimal(number) => Datum::Decimal(number),
            Self::Logical(flag) | Self::BooleanField(flag) => Datum::Boolean(flag),
            Self::Date(DateKind::Day, instant) => Datum::SqlDate(instant),
            Self::Date(DateKind::Time, instant) => Datum::SqlTime(instant),
            Self::Date(DateKind::TimestampField, instant) => Datum::Timestamp(i128::from(instant) * NANOS_PER_MILLI),
            Self::Date(_, instant) => Datum::Date(instant),
            Self::Bytes(bytes) => Datum::Bytes(bytes),
            Self::Array(elements) => Datum::Array(elements.into_iter().map(Self::into_datum).collect()),
        }
    }

    /// The scalars of an array in row order, or the scalar itself.
    pub fn into_elements(self) -> Vec<Self> {
        match self {
            Self::Array(elements) => elements.into_iter().flat_map(Self::into_elements).collect(),
            scalar => vec![scalar],
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Long(_) | Self::Double(_) | Self::Decimal(_))
    }

    /// Numbers, and the logical and date results of functions.
    pub fn has_numeric_type(&self) -> bool {
        self.is_number()
            || matches!(self, Self::Logical(_) | Self::Date(DateKind::Day | DateKind::Time | DateKind::DateTime, _))
    }

    pub fn to_logical(&self) -> EvaluationResult<bool> {
        Ok(match self {
            Self::Logical(flag) | Self::BooleanField(flag) => *flag,
            Self::Long(number) => *number != 0,
            Self::Double(number) => *number != 0.0,
            Self::Decimal(number) => !number.is_zero(),
            Self::Text(text) if text.eq_ignore_ascii_case("true") => true,
            Self::Text(text) if !text.eq_ignore_ascii_case("false") => {
                return raise_error(format!("{} is neither TRUE nor FALSE", quote_text(text)));
            }
            _ => false,
        })
    }

    /// `None` if the value is not convertible. A Double that is not finite is an error.
    pub fn find_number(&self, cache: &EvaluationCache) -> EvaluationResult<Option<Decimal>> {
        Ok(Some(match self {
            Self::Decimal(number) => number.clone(),
            Self::Long(number) => (*number).into(),
            Self::Double(number) => numbers::require_finite(*number, Decimal::from_f64)?,
            Self::Logical(flag) | Self::BooleanField(flag) => i64::from(*flag).into(),
            Self::Date(kind, instant) => {
                serial::from_wall_millis(*kind, cache.format_settings.zone().to_wall_millis(*instant))
            }
            Self::Text(text) => return parse_text(text, cache).map_or(Ok(None), |parsed| parsed.find_number(cache)),
            Self::Omitted | Self::Bytes(_) | Self::Array(_) => return Ok(None),
        }))
    }

    pub fn to_number(&self, cache: &EvaluationCache) -> EvaluationResult<Decimal> {
        self.find_number(cache)?.map_or_else(|| self.fail_conversion(), Ok)
    }

    pub fn fail_conversion<T>(&self) -> EvaluationResult<T> {
        match self {
            Self::Text(text) => raise_error(format!("{} is not a number or a date", quote_text(text))),
            Self::Omitted => raise_error("a numeric argument is missing"),
            _ => raise_error("expected a number or a date, but found an array"),
        }
    }

    pub fn into_text(self, cache: &mut EvaluationCache) -> EvaluationResult<Cow<'a, str>> {
        Ok(match self {
            Self::Omitted => "".into(),
            Self::Text(text) => text,
            Self::Long(number) => number.to_string().into(),
            Self::Double(number) => double_to_string(number).into(),
            Self::Logical(flag) => if flag { "TRUE" } else { "FALSE" }.into(),
            Self::Date(kind @ (DateKind::Day | DateKind::Time | DateKind::DateTime), instant) => {
                let patterns = cache.get_locale_formats().patterns;
                let mask = match kind {
                    DateKind::Day => patterns.dates[FULL].into(),
                    DateKind::Time => patterns.times[MEDIUM].into(),
                    _ => patterns.get_date_time(FULL),
                };
                cache.format_value(&Value::Date(instant), &mask)?.into()
            }
            Self::Bytes(bytes) => {
                bytes.iter().map(|byte| (*byte as i8).to_string()).collect::<Vec<_>>().join(", ").into()
            }
            Self::Array(_) => {
                let texts = self.into_elements().into_iter().map(|element| element.into_java_string(cache));
                texts.collect::<EvaluationResult<Vec<_>>>()?.join(", ").into()
            }
            other => other.into_java_string(cache)?.into(),
        })
    }

    pub fn into_java_string(self, cache: &EvaluationCache) -> EvaluationResult<String> {
        Ok(self.into_datum().to_java_string(&cache.format_settings)?.into_owned())
    }

    /// The order of two values of one Java class.
    fn compare_same_class(&self, other: &Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Text(a), Self::Text(b)) => compare_text(a, b, false),
            (Self::Long(a), Self::Long(b)) => a.cmp(b),
            (Self::Double(a), Self::Double(b)) => get_double_sort_key(*a).cmp(&get_double_sort_key(*b)),
            (Self::Decimal(a), Self::Decimal(b)) => a.cmp(b),
            (Self::Logical(a) | Self::BooleanField(a), Self::Logical(b) | Self::BooleanField(b)) => a.cmp(b),
            (Self::Date(_, a), Self::Date(_, b)) => a.cmp(b),
            _ => return None,
        })
    }

    /// Applies if either value has a numeric type, and both are convertible.
    fn compare_as_numbers(&self, other: &Self, cache: &EvaluationCache) -> EvaluationResult<Option<Ordering>> {
        if !self.has_numeric_type() && !other.has_numeric_type() {
            return Ok(None);
        }
        Ok(self.find_number(cache)?.zip(other.find_number(cache)?).map(|(a, b)| a.cmp(&b)))
    }

    fn compare_as_texts(&self, other: &Self, cache: &mut EvaluationCache) -> EvaluationResult<Ordering> {
        Ok(compare_text(&self.clone().into_text(cache)?, &other.clone().into_text(cache)?, false))
    }

    pub fn compare(&self, other: &Self, cache: &mut EvaluationCache) -> EvaluationResult<Ordering> {
        if let Some(order) = self.compare_same_class(other) {
            return Ok(order);
        }
        self.compare_as_numbers(other, cache)?.map_or_else(|| self.compare_as_texts(other, cache), Ok)
    }

    /// Differs from [`Self::compare`] for dates: two times of day are equal whatever their days.
    pub fn is_equal(&self, other: &Self, cache: &mut EvaluationCache) -> EvaluationResult<bool> {
        match (self.compare_same_class(other), self) {
            (Some(Ordering::Equal), _) => return Ok(true),
            (Some(_), Self::Text(_) | Self::Long(_) | Self::Decimal(_)) => return Ok(false),
            _ => {}
        }
        if let Some(order) = self.compare_as_numbers(other, cache)? {
            return Ok(order.is_eq());
        }
        let has_text = matches!(self, Self::Text(_)) || matches!(other, Self::Text(_));
        Ok(has_text && self.compare_as_texts(other, cache)?.is_eq())
    }
}

/// Reads all of `text` as a plain decimal, else as a date or time, else as a number in a locale's pattern.
pub fn parse_text(text: &str, cache: &EvaluationCache) -> Option<Operand<'static>> {
    if !text.contains(char::is_numeric) {
        return None;
    }
    if let Ok(number) = text.parse() {
        return Some(Operand::Decimal(number));
    }
    let formats = cache.get_locale_formats();
    let date = formats.parse_date(text).map(|instant| Operand::Date(DateKind::DateTime, instant));
    date.or_else(|| formats.parse_number(text).map(Operand::Decimal))
}

impl From<bool> for Operand<'_> {
    fn from(flag: bool) -> Self {
        Self::Logical(flag)
    }
}

impl From<String> for Operand<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<Decimal> for Operand<'_> {
    fn from(number: Decimal) -> Self {
        Self::Decimal(number)
    }
}

impl From<i64> for Operand<'_> {
    fn from(number: i64) -> Self {
        Self::Decimal(number.into())
    }
}
