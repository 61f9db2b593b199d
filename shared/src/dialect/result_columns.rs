//! Maps a column of a JDBC result set to a field (`ValueMetaBase.getValueFromSQLType`).

use super::{CLOB_LENGTH, Feature, SqlGenerator};
use crate::value::{Field, ValueType};

/// The constants of `java.sql.Types` that have a mapping of their own.
pub mod jdbc_type {
    pub const NVARCHAR: i32 = -9;
    pub const BIT: i32 = -7;
    pub const TINYINT: i32 = -6;
    pub const BIGINT: i32 = -5;
    pub const LONGVARBINARY: i32 = -4;
    pub const VARBINARY: i32 = -3;
    pub const BINARY: i32 = -2;
    pub const LONGVARCHAR: i32 = -1;
    pub const CHAR: i32 = 1;
    pub const NUMERIC: i32 = 2;
    pub const DECIMAL: i32 = 3;
    pub const INTEGER: i32 = 4;
    pub const SMALLINT: i32 = 5;
    pub const FLOAT: i32 = 6;
    pub const REAL: i32 = 7;
    pub const DOUBLE: i32 = 8;
    pub const VARCHAR: i32 = 12;
    pub const BOOLEAN: i32 = 16;
    pub const DATE: i32 = 91;
    pub const TIME: i32 = 92;
    pub const TIMESTAMP: i32 = 93;
    pub const BLOB: i32 = 2004;
    pub const CLOB: i32 = 2005;
    pub const NCLOB: i32 = 2011;
}

/// A precision or scale from this value up means that the column has none.
const UNBOUNDED_SIZE: i32 = 126;
const MAX_DOUBLE_DIGITS: i32 = 15;
const MAX_LONG_DIGITS: i32 = 18;

/// What `ResultSetMetaData` reports for one column.
#[derive(Clone, Copy, Debug)]
pub struct ResultColumn<'a> {
    pub name: &'a str,
    /// A constant of `java.sql.Types`.
    pub sql_type: i32,
    pub precision: i32,
    pub scale: i32,
    pub display_size: i32,
    pub is_signed: bool,
}

impl SqlGenerator {
    /// Returns the field for `column`. A CLOB has the length [`CLOB_LENGTH`], and an unknown type is read as a String.
    pub fn map_result_column(&self, column: ResultColumn) -> Field {
        use jdbc_type::*;
        let has_feature = |feature| self.dialect.has_feature(feature);
        let (kind, length, precision) = match column.sql_type {
            CHAR | VARCHAR | NVARCHAR | LONGVARCHAR => (ValueType::String, column.display_size, -1),
            CLOB | NCLOB => (ValueType::String, CLOB_LENGTH, -1),
            BIGINT if !column.is_signed => (ValueType::BigNumber, 16, 0),
            BIGINT => (ValueType::Integer, 15, 0),
            INTEGER => (ValueType::Integer, 9, 0),
            SMALLINT => (ValueType::Integer, 4, 0),
            TINYINT => (ValueType::Integer, 2, 0),
            DECIMAL | NUMERIC | DOUBLE | FLOAT | REAL => self.map_numeric_column(column),
            TIMESTAMP if self.options.supports_timestamps => (ValueType::Timestamp, column.scale, -1),
            TIMESTAMP => (ValueType::Date, column.scale, -1),
            DATE if has_feature(Feature::DateWithoutTime) => (ValueType::Date, -1, 1),
            DATE | TIME => (ValueType::Date, -1, -1),
            BOOLEAN | BIT => (ValueType::Boolean, -1, -1),
            VARBINARY | LONGVARBINARY if has_feature(Feature::OracleResultTypes) => {
                (ValueType::String, column.display_size, -1)
            }
            BINARY | VARBINARY | LONGVARBINARY | BLOB => {
                let is_sized = has_feature(Feature::HexDisplaySize)
                    && column.precision.checked_mul(2) == Some(column.display_size);
                (ValueType::Binary, if is_sized { column.precision } else { -1 }, 0)
            }
            _ => (ValueType::String, -1, -1),
        };
        Field::new(column.name, kind).with_size(length, precision).with_sql_timestamp(true)
    }

    fn map_numeric_column(&self, column: ResultColumn) -> (ValueType, i32, i32) {
        let has_feature = |feature| self.dialect.has_feature(feature);
        let is_exact = matches!(column.sql_type, jdbc_type::DECIMAL | jdbc_type::NUMERIC);
        let [length, scale] =
            [column.precision, column.scale].map(|size| if size >= UNBOUNDED_SIZE { -1 } else { size });
        let scale = if !is_exact && scale == 0 { -1 } else { scale };
        let is_postgres = has_feature(Feature::PostgresResultTypes);
        let is_unsized_float =
            is_postgres && column.sql_type == jdbc_type::DOUBLE && length.min(scale) > MAX_DOUBLE_DIGITS
                || has_feature(Feature::MySqlResultTypes) && !is_exact && scale >= length;
        let is_oracle = has_feature(Feature::OracleResultTypes);
        let kind = match (length, scale) {
            _ if is_unsized_float => return (ValueType::Number, -1, -1),
            (0, 0) if is_postgres && column.sql_type == jdbc_type::NUMERIC => return (ValueType::BigNumber, -1, -1),
            (..=0, ..=0) if is_oracle => return (ValueType::BigNumber, -1, -1),
            (38, 0) if is_oracle && !self.options.is_number_38_strict => ValueType::Integer,
            (1..=MAX_LONG_DIGITS, 0) => ValueType::Integer,
            _ if length.max(scale) > MAX_DOUBLE_DIGITS => ValueType::BigNumber,
            _ => ValueType::Number,
        };
        (kind, length, scale)
    }
}
