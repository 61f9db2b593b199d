//! Converts between values and the text of XML Schema's simple types.

use base64::prelude::{BASE64_STANDARD, Engine};
use samovar_shared::steps::lookup::web_service::SoapElement;
use samovar_shared::value::quote_text;

use crate::prelude::*;

pub struct XsdCodec {
    type_name: String,
    /// `None` for a complex or unknown type.
    pub value_type: Option<ValueType>,
    /// The local time without fractions of a second, for `date`, `time` and `dateTime`.
    date_format: TextFormat,
}

impl XsdCodec {
    pub fn new(element: &SoapElement, format_settings: &FormatSettings) -> Self {
        let mask = match &*element.type_name.to_ascii_lowercase() {
            "date" => "yyyy-MM-dd",
            "time" => "HH:mm:ss",
            _ => "yyyy-MM-dd'T'HH:mm:ss",
        };
        let date_format = TextFormat::new(&Field::new("", ValueType::Date).with_mask(mask), format_settings);
        Self { type_name: element.type_name.clone(), value_type: element.get_value_type(), date_format }
    }

    /// `field_format` is that of the field that has `value`. Returns `None` for null.
    pub fn format_value(&self, value: Value, field_format: &TextFormat) -> StepResult<Option<String>> {
        Ok(match (self.value_type, value) {
            (_, Value::Null) => None,
            (Some(ValueType::Date), value) => self.date_format.format(&field_format.convert(value, ValueType::Date)?),
            (Some(ValueType::Boolean), value) => match field_format.convert(value, ValueType::Boolean)? {
                Value::Boolean(flag) => Some(flag.to_string()),
                _ => None,
            },
            (_, Value::Binary(bytes)) => Some(BASE64_STANDARD.encode(bytes)),
            // A field's mask could round a number, or add grouping symbols.
            (_, Value::Integer(number)) => Some(number.to_string()),
            (_, Value::Number(number)) => Some(number.to_string()),
            (_, Value::BigNumber(number)) => Some(number.to_plain_string()),
            (_, value) => field_format.format(&value).map(|text| text.trim().to_owned()),
        })
    }

    pub fn parse_value(&self, text: String) -> StepResult<Value<'static>> {
        let trimmed = text.trim();
        let value = match self.value_type {
            None | Some(ValueType::String) => return Ok(text.into()),
            _ if trimmed.is_empty() => Some(Value::Null),
            Some(ValueType::Integer) => trimmed.parse().ok().map(Value::Integer),
            Some(ValueType::Number) => trimmed.parse().ok().map(Value::Number),
            Some(ValueType::BigNumber) => trimmed.parse().ok().map(Value::BigNumber),
            Some(ValueType::Boolean) => Some(Value::Boolean(trimmed == "1" || trimmed.eq_ignore_ascii_case("true"))),
            Some(ValueType::Binary) => {
                BASE64_STANDARD.decode(trimmed.replace(char::is_whitespace, "")).ok().map(Value::from)
            }
            Some(_) => self.parse_time(trimmed).map(Value::Date),
        };
        let Some(value) = value else { fail!(Conversion, "{} is not a valid {}", quote_text(trimmed), self.type_name) };
        Ok(value)
    }

    /// Only a `dateTime` with an offset is an absolute time. Any other is in the run's time zone.
    fn parse_time(&self, text: &str) -> Option<i64> {
        if let Ok(time) = text.parse::<jiff::Timestamp>() {
            return Some(time.as_millisecond());
        }
        let length = self.date_format.field().mask.replace('\'', "").len();
        self.date_format.parse_date(text.get(..length)?).ok()?
    }
}
