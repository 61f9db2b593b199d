//! A single cell value, and the error type of operations on values.

use std::borrow::Cow;

use super::{Decimal, ValueType};
use crate::error::{ErrorCode, Failure};

/// An Internet Address is stored as its text.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Null,
    String(Cow<'a, str>),
    Integer(i64),
    Number(f64),
    BigNumber(Decimal),
    /// Milliseconds since 1970, in UTC.
    Date(i64),
    /// Nanoseconds since 1970, in UTC.
    Timestamp(i128),
    Boolean(bool),
    Binary(Cow<'a, [u8]>),
}

impl Value<'_> {
    #[inline]
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::String(text) => Value::String(text.into_owned().into()),
            Self::Integer(n) => Value::Integer(n),
            Self::Number(n) => Value::Number(n),
            Self::BigNumber(n) => Value::BigNumber(n),
            Self::Date(millis) => Value::Date(millis),
            Self::Timestamp(nanos) => Value::Timestamp(nanos),
            Self::Boolean(flag) => Value::Boolean(flag),
            Self::Binary(bytes) => Value::Binary(bytes.into_owned().into()),
        }
    }

    /// The same value, without a copy of its text or bytes.
    #[inline]
    pub fn as_borrowed(&self) -> Value<'_> {
        match self {
            Self::String(text) => Value::String(Cow::Borrowed(text)),
            Self::Binary(bytes) => Value::Binary(Cow::Borrowed(bytes)),
            other => other.clone(),
        }
    }

    /// True only for `Null`. `FormatSettings::is_null` also handles empty text that counts as null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    pub fn kind(&self) -> ValueType {
        match self {
            Self::Null => ValueType::None,
            Self::String(_) => ValueType::String,
            Self::Integer(_) => ValueType::Integer,
            Self::Number(_) => ValueType::Number,
            Self::BigNumber(_) => ValueType::BigNumber,
            Self::Date(_) => ValueType::Date,
            Self::Timestamp(_) => ValueType::Timestamp,
            Self::Boolean(_) => ValueType::Boolean,
            Self::Binary(_) => ValueType::Binary,
        }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Value<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(&'a str => String, String => String, Cow<'a, str> => String, i64 => Integer, f64 => Number);
value_from!(Decimal => BigNumber, bool => Boolean, &'a [u8] => Binary, Vec<u8> => Binary);

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Why a value could not be read, converted or computed. It is one pointer wide, so that results stay in registers.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ValueError(Box<Failure>);

impl ValueError {
    /// The code is [`ErrorCode::InvalidValue`] unless `cause` has one.
    #[cold]
    pub fn new(cause: impl Into<Failure>) -> Self {
        Self(Box::new(cause.into().with_default_code(ErrorCode::InvalidValue)))
    }

    /// Creates the error for a `value` that cannot be parsed as, or does not fit, the requested type.
    #[cold]
    pub fn from_conversion(value: &str, message: String) -> Self {
        Self::new(Failure::from(message).with_code(ErrorCode::Conversion).with_value(value))
    }

    pub fn into_failure(self) -> Failure {
        *self.0
    }

    /// Sets the field, and prefixes the message with it.
    pub fn in_field(self, field: &str) -> Failure {
        self.0.in_field(field)
    }
}

impl From<ValueError> for Failure {
    fn from(error: ValueError) -> Self {
        error.into_failure()
    }
}
