//! An expression value: one of Kettle's types, or a Java type that has no corresponding field type.

use std::borrow::Cow;

use samovar_shared::expression::Literal;
use samovar_shared::value::{Decimal, FormatSettings, Value, ValueError, ValueType, double_to_string};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Datum<'a> {
    #[default]
    Null,
    Boolean(bool),
    Text(Cow<'a, str>),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Decimal(Decimal),
    Date(i64),
    /// `java.sql.Date` and `java.sql.Time`, which formulas return. They differ from a Date only in their text.
    SqlDate(i64),
    SqlTime(i64),
    Timestamp(i128),
    Bytes(Cow<'a, [u8]>),
    Array(Vec<Datum<'a>>),
    /// A SimpleDateFormat or a DecimalFormat: the value type that it formats, and its mask.
    Format(ValueType, Cow<'a, str>),
}

impl<'a> Datum<'a> {
    /// The name of the value's Java class or primitive type.
    pub fn get_java_class_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "Boolean",
            Self::Text(_) => "String",
            Self::Char(_) => "char",
            Self::Int(_) => "int",
            Self::Long(_) => "Long",
            Self::Float(_) => "float",
            Self::Double(_) => "Double",
            Self::Decimal(_) => "BigDecimal",
            Self::Date(_) | Self::SqlDate(_) | Self::SqlTime(_) => "Date",
            Self::Timestamp(_) => "Timestamp",
            Self::Bytes(_) => "byte[]",
            Self::Array(_) => "Object[]",
            Self::Format(..) => "Format",
        }
    }

    pub fn into_value(self) -> Result<Value<'a>, ValueError> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Boolean(flag) => Value::Boolean(flag),
            Self::Text(text) => Value::String(text),
            Self::Int(number) => Value::Integer(number.into()),
            Self::Long(number) => Value::Integer(number),
            Self::Double(number) => Value::Number(number),
            Self::Decimal(number) => Value::BigNumber(number),
            Self::Date(millis) | Self::SqlDate(millis) | Self::SqlTime(millis) => Value::Date(millis),
            Self::Timestamp(nanos) => Value::Timestamp(nanos),
            Self::Bytes(bytes) => Value::Binary(bytes),
            other => return Err(ValueError::new(format!("no field can hold a Java {}", other.get_java_class_name()))),
        })
    }

    /// Java's `String.valueOf`.
    pub fn to_java_string(&self, format_settings: &FormatSettings) -> Result<Cow<'_, str>, ValueError> {
        Ok(match self {
            Self::Null => "null".into(),
            Self::Text(text) => Cow::Borrowed(text),
            Self::Char(unit) => String::from_utf16_lossy(&[*unit]).into(),
            Self::Float(number) => double_to_string(number.to_string().parse().unwrap_or(f64::NAN)).into(),
            Self::SqlDate(instant) => {
                let date = format_settings.to_local_time(*instant);
                format!("{:04}-{:02}-{:02}", date.get_year_of_era(), date.month, date.day).into()
            }
            Self::SqlTime(instant) => {
                let time = format_settings.to_local_time(*instant);
                format!("{:02}:{:02}:{:02}", time.hour, time.minute, time.second).into()
            }
            other => {
                format_settings.to_java_string(&other.clone().into_value()?).unwrap_or_default().into_owned().into()
            }
        })
    }

    /// Milliseconds since 1970, if it is a date.
    pub fn as_epoch_millis(&self) -> Option<i64> {
        match self {
            Self::Date(millis) => Some(*millis),
            Self::Timestamp(nanos) => Some(samovar_shared::value::split_timestamp(*nanos).0),
            _ => None,
        }
    }
}

impl<'a> From<Value<'a>> for Datum<'a> {
    fn from(value: Value<'a>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::String(text) => Self::Text(text),
            Value::Integer(number) => Self::Long(number),
            Value::Number(number) => Self::Double(number),
            Value::BigNumber(number) => Self::Decimal(number),
            Value::Date(millis) => Self::Date(millis),
            Value::Timestamp(nanos) => Self::Timestamp(nanos),
            Value::Boolean(flag) => Self::Boolean(flag),
            Value::Binary(bytes) => Self::Bytes(bytes),
        }
    }
}

impl<'a> From<&'a Literal> for Datum<'a> {
    fn from(literal: &'a Literal) -> Self {
        match literal {
            Literal::Null => Self::Null,
            Literal::Boolean(flag) => Self::Boolean(*flag),
            Literal::Text(text) => Self::Text(text.into()),
            Literal::Char(unit) => Self::Char(*unit),
            Literal::Int(number) => Self::Int(*number),
            Literal::Long(number) => Self::Long(*number),
            Literal::Float(number) => Self::Float(*number),
            Literal::Double(number) => Self::Double(*number),
            Literal::Decimal(number) => Self::Decimal(number.clone()),
        }
    }
}

macro_rules! datum_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Datum<'_> {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
datum_from!(bool => Boolean, String => Text, i32 => Int, i64 => Long, f64 => Double, Decimal => Decimal);
