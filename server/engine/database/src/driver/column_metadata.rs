//! Column metadata as the database reports it, and its mapping to a Kettle field.

use samovar_shared::connection::TIMESTAMPS;
use samovar_shared::value::{Field, ValueType};

use super::ConnectionConfig;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlType {
    Integer,
    /// Up to 2^64.
    UnsignedBigInteger,
    Decimal,
    Float,
    /// Printed with a currency sign and separators.
    Money,
    Boolean,
    /// A small integer that represents a Boolean.
    TinyIntBoolean,
    /// One raw byte that represents a Boolean.
    Bit,
    Text,
    Uuid,
    InternetAddress,
    Date,
    Time,
    Year,
    Timestamp,
    Binary,
    /// Printed as `\x` and hexadecimal digits.
    HexBinary,
    /// Any other type, which is read as its text.
    Other,
    /// Each value has a type of its own.
    Untyped,
}

#[derive(Clone, Debug)]
pub struct ColumnMetadata {
    pub name: String,
    pub sql_type: SqlType,
    /// The maximum number of characters or digits; for a time, of fractional-second digits. -1 if unbounded or unknown.
    pub length: i32,
    /// The number of digits after the decimal point, or -1.
    pub scale: i32,
    /// The type's name without its size, where a cast needs it.
    pub(crate) type_name: String,
    /// The field into which a JDBC driver reads the column.
    pub(crate) jdbc_field: Option<Field>,
}

impl ColumnMetadata {
    pub(crate) fn new(name: &str, sql_type: SqlType, length: i32, scale: i32) -> Self {
        Self { name: name.to_owned(), sql_type, length, scale, type_name: String::new(), jdbc_field: None }
    }

    /// Returns metadata for a column whose values are decoded as `kind`.
    pub(crate) fn from_value_type(name: &str, kind: ValueType, config: &ConnectionConfig) -> Self {
        let sql_type = match kind {
            ValueType::Integer => SqlType::Integer,
            ValueType::Number => SqlType::Float,
            ValueType::BigNumber => SqlType::Decimal,
            ValueType::Date => SqlType::Date,
            ValueType::Timestamp => SqlType::Timestamp,
            ValueType::Boolean => SqlType::Boolean,
            ValueType::Binary => config.dialect.get_binary_type(),
            ValueType::None | ValueType::String | ValueType::InternetAddress => SqlType::Other,
        };
        Self::new(name, sql_type, -1, -1)
    }

    /// `ValueMetaBase.getValueFromSQLType`.
    pub fn to_field(&self, config: &ConnectionConfig) -> Field {
        if let Some(field) = &self.jdbc_field {
            return field.clone();
        }
        let length = self.length;
        let scale = self.scale;
        let kind = match self.sql_type {
            SqlType::Integer => ValueType::Integer,
            SqlType::Decimal if scale == 0 && (1..=18).contains(&length) => ValueType::Integer,
            SqlType::Decimal if length < 0 || scale < 0 => ValueType::BigNumber,
            SqlType::Decimal | SqlType::Float if length <= 15 && scale <= 15 => ValueType::Number,
            SqlType::Decimal | SqlType::Float | SqlType::UnsignedBigInteger => ValueType::BigNumber,
            SqlType::Money => ValueType::Number,
            SqlType::Boolean | SqlType::TinyIntBoolean | SqlType::Bit => ValueType::Boolean,
            SqlType::Timestamp if config.connection.get_flag(TIMESTAMPS) => ValueType::Timestamp,
            SqlType::Timestamp | SqlType::Date | SqlType::Time | SqlType::Year => ValueType::Date,
            SqlType::Binary | SqlType::HexBinary => ValueType::Binary,
            SqlType::InternetAddress => ValueType::InternetAddress,
            SqlType::Text | SqlType::Uuid | SqlType::Other | SqlType::Untyped => ValueType::String,
        };
        let normalize_size = |size: i32| if kind.is_numeric() && size >= 126 { -1 } else { size };
        Field::new(&self.name, kind).with_size(normalize_size(length), normalize_size(scale)).with_sql_timestamp(true)
    }
}
