//! Step-specific parsers for the text of constants, shared by the engine and the checks.

use super::lookup::stream_lookup::LookupValue;
use super::transform::constant::ConstantField;
use crate::value::{Decimal, Field, FormatSettings, TextFormat, Value, ValueError, ValueType, quote_text};

/// The default pattern of Java's `SimpleDateFormat` in en_US.
pub const JAVA_DEFAULT_DATE_MASK: &str = "M/d/yy h:mm a";

/// A Date field that reads as `SimpleDateFormat` does: leniently, and under Java's default if `mask` is empty.
pub fn build_java_date_field(mask: &str) -> Field {
    let mask = if mask.is_empty() { JAVA_DEFAULT_DATE_MASK } else { mask };
    Field { lenient_date: true, ..Field::new("", ValueType::Date).with_mask(mask) }
}

/// Parses `text` as `Double.parseDouble` does.
pub fn parse_java_double(text: &str) -> Result<f64, ValueError> {
    let digits = text.trim();
    let number = digits.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(digits).parse();
    number.map_err(|_| ValueError::from_conversion(text, format!("{} is not a number", quote_text(text))))
}

/// Parses `text` as `Long.parseLong` does.
pub fn parse_java_long(text: &str) -> Result<i64, ValueError> {
    text.parse().map_err(|_| ValueError::from_conversion(text, format!("{} is not an Integer", quote_text(text))))
}

fn parse_with_field(field: &Field, text: &str, format_settings: &FormatSettings) -> Result<Value<'static>, ValueError> {
    TextFormat::new(field, format_settings).parse(text).map(Value::into_owned)
}

impl ConstantField {
    /// Unlike Generate rows, Add constants reads Integers and BigNumbers without their masks, and dates leniently.
    pub fn parse_value(&self, text: &str, format_settings: &FormatSettings) -> Result<Value<'static>, ValueError> {
        let field = Field { lenient_date: true, ..self.build_field() };
        match field.kind {
            ValueType::Integer => parse_java_long(text).map(Value::Integer),
            ValueType::BigNumber => text.parse::<Decimal>().map(Value::BigNumber),
            ValueType::Date if field.mask.is_empty() => {
                parse_with_field(&build_java_date_field(""), text, format_settings)
                    .or_else(|_| parse_with_field(&field, text, format_settings))
            }
            _ => parse_with_field(&field, text, format_settings),
        }
    }
}

impl LookupValue {
    /// Text that does not convert is null (`StreamLookup.handleNullIf`). Fails for a type that can have no default.
    pub fn parse_default(&self, text: &str, format_settings: &FormatSettings) -> Result<Value<'static>, ValueError> {
        Ok(match self.kind {
            ValueType::Boolean => (text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("Y")).into(),
            ValueType::String if !text.is_empty() => text.to_owned().into(),
            _ if text.trim().is_empty() => Value::Null,
            ValueType::Integer => text.parse::<i64>().ok().into(),
            ValueType::Number => text.trim().parse::<f64>().ok().into(),
            ValueType::BigNumber => text.parse::<Decimal>().ok().into(),
            // Tries Kettle's default mask, then Java's default. Kettle accepts only the latter here.
            ValueType::Date => ["yyyy/MM/dd HH:mm:ss.SSS", JAVA_DEFAULT_DATE_MASK]
                .into_iter()
                .find_map(|mask| parse_with_field(&build_java_date_field(mask), text, format_settings).ok())
                .unwrap_or_default(),
            kind => {
                let field = &self.field;
                let message = format!("the default of {field:?} cannot have the type {kind}; give it the type String");
                return Err(ValueError::new(message));
            }
        })
    }
}
