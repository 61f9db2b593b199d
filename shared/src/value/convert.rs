//! Kettle's `convertData`: converts a value of one field to the type of another.

use super::{
    Decimal, Field, FormatSettings, NANOS_PER_MILLI, TextFormat, Value, ValueError, ValueType, address,
    double_to_string, split_timestamp,
};
use crate::error::{ErrorCode, Failure};

/// Text is parsed and formatted with the source field's mask, except that a Timestamp target parses with its own.
#[derive(Debug, Clone)]
pub struct Converter {
    source_format: TextFormat,
    target_format: TextFormat,
}

impl Converter {
    pub fn new(source_field: &Field, target_field: &Field, format_settings: &FormatSettings) -> Self {
        Self {
            source_format: TextFormat::new(source_field, format_settings),
            target_format: TextFormat::new(target_field, format_settings),
        }
    }

    /// Returns the format that parses the source's text.
    pub fn get_parse_format(&self) -> &TextFormat {
        if self.target_format.field().kind == ValueType::Timestamp { &self.target_format } else { &self.source_format }
    }

    pub fn source(&self) -> &TextFormat {
        &self.source_format
    }

    pub fn target(&self) -> &Field {
        self.target_format.field()
    }

    pub fn convert<'a>(&self, value: Value<'a>) -> Result<Value<'a>, ValueError> {
        match (&value, self.target_format.field().kind) {
            (Value::String(text), ValueType::Timestamp) => {
                Ok(self.target_format.parse(self.source_format.field().trim.apply(text))?.into_owned())
            }
            (_, kind) => self.source_format.convert(value, kind),
        }
    }
}

/// Java's `Math.round`: ties round towards positive infinity, and NaN is 0. `None` where Java would saturate.
#[inline]
pub fn round_to_integer(number: f64) -> Option<i64> {
    let floor = number.floor();
    let rounded = if number - floor >= 0.5 { floor + 1.0 } else { floor };
    (rounded.is_nan() || rounded.abs() <= i64::MAX as f64).then_some(rounded as i64)
}

impl TextFormat {
    /// Converts one of this field's values to the type `kind`: Kettle's `getString`, `getInteger` and so on.
    pub fn convert<'a>(&self, value: Value<'a>, kind: ValueType) -> Result<Value<'a>, ValueError> {
        use ValueType as To;
        let (nanos_per_input, nanos_per_output) = self.format_settings().timestamp_units;
        let is_ip_address = self.field().kind == To::InternetAddress;
        Ok(match (value, kind) {
            (value, To::None | To::String) => return self.convert_to_text(value),
            (Value::Null, _) => Value::Null,
            (value, _) if value.kind() == kind => value,
            (Value::String(text), To::Integer | To::Number | To::BigNumber) if is_ip_address => {
                return self.convert(Decimal::from_big(address::to_number(&text)?.into(), 0).into(), kind);
            }
            (Value::String(text), _) if !is_ip_address || kind == To::InternetAddress => {
                self.parse_as(kind, &text)?.into_owned()
            }
            (Value::Timestamp(nanos), To::Date) => Value::Date(split_timestamp(nanos).0),
            (Value::Timestamp(nanos), To::Integer | To::Number | To::BigNumber) => {
                return self.convert(Decimal::from_i128(nanos.div_euclid(nanos_per_output), 0).into(), kind);
            }
            (Value::Date(instant), To::Timestamp) => Value::Timestamp(i128::from(instant) * NANOS_PER_MILLI),
            (Value::Date(instant), To::Integer | To::Number | To::BigNumber) => {
                return self.convert(instant.into(), kind);
            }
            (Value::Boolean(flag), To::Integer | To::Number | To::BigNumber) => {
                return self.convert(i64::from(flag).into(), kind);
            }
            (Value::Integer(number), To::Number) => Value::Number(number as f64),
            (Value::Integer(number), To::BigNumber) => Value::BigNumber(number.into()),
            (Value::Integer(number), To::Boolean) => Value::Boolean(number != 0),
            (Value::Integer(number), To::Date) => Value::Date(number),
            (Value::Integer(number), To::Timestamp) => Value::Timestamp(i128::from(number) * nanos_per_input),
            (Value::Integer(number), To::InternetAddress) => address::from_number(number).into(),
            (Value::Number(number), To::Boolean) => Value::Boolean(number.abs() >= 1.0),
            (Value::Number(number), To::BigNumber) => {
                Decimal::from_f64(number).ok_or_else(|| build_range_error(&double_to_string(number), kind))?.into()
            }
            (Value::Number(number), To::Integer | To::Date | To::Timestamp | To::InternetAddress) => {
                let integer = round_to_integer(if kind == To::Integer { number } else { number.trunc() });
                return self
                    .convert(integer.ok_or_else(|| build_range_error(&double_to_string(number), kind))?.into(), kind);
            }
            (Value::BigNumber(number), To::Number) => Value::Number(number.to_f64()),
            (Value::BigNumber(number), To::Boolean) => Value::Boolean(!number.is_zero()),
            (Value::BigNumber(number), To::Integer | To::Date | To::Timestamp | To::InternetAddress) => {
                return self.convert(
                    number.to_i64().ok_or_else(|| build_range_error(&number.to_string(), kind))?.into(),
                    kind,
                );
            }
            (value, _) => {
                let source_type = if is_ip_address { To::InternetAddress } else { value.kind() };
                return Err(ValueError::new(Failure::new_data_free(
                    ErrorCode::Conversion,
                    format!("the type {source_type} does not convert to {kind}"),
                )));
            }
        })
    }

    fn convert_to_text<'a>(&self, value: Value<'a>) -> Result<Value<'a>, ValueError> {
        if !value.is_null() {
            self.validate()?;
        }
        let text = self.to_text(&value);
        Ok(if text.as_deref() == value.as_str() && text.is_some() {
            value
        } else {
            text.map(|text| text.into_owned()).into()
        })
    }
}

fn build_range_error(number: &str, kind: ValueType) -> ValueError {
    ValueError::from_conversion(number, format!("{number} does not fit the type {kind}"))
}
