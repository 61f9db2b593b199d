//! Rules that select the SQL type of a new column (`DatabaseInterface.getFieldDefinition`).

use std::ops::RangeInclusive;

use super::template::expand_placeholders;
use super::{Feature, KeyColumns, SqlGenerator};
use crate::names::is_same_name;
use crate::value::{Field, ValueType};

/// A bit set of value types, a bit set of conditions that must all hold, the field's length, and the SQL type, with the
/// placeholders `length`, `scale` and `digits` (their sum).
pub(super) type ColumnRule = (u16, u8, RangeInclusive<i32>, &'static str);

const fn get_type_bit(kind: ValueType) -> u16 {
    1 << kind as u8
}

pub(super) const STRING: u16 = get_type_bit(ValueType::String);
pub(super) const INTEGER: u16 = get_type_bit(ValueType::Integer);
pub(super) const NUMBER: u16 = get_type_bit(ValueType::Number);
pub(super) const FRACTIONAL: u16 = NUMBER | get_type_bit(ValueType::BigNumber);
pub(super) const NUMERIC: u16 = INTEGER | FRACTIONAL;
pub(super) const DATE: u16 = get_type_bit(ValueType::Date);
pub(super) const TIMESTAMP: u16 = get_type_bit(ValueType::Timestamp);
pub(super) const TEMPORAL: u16 = DATE | TIMESTAMP;
pub(super) const BOOLEAN: u16 = get_type_bit(ValueType::Boolean);
pub(super) const INTERNET_ADDRESS: u16 = get_type_bit(ValueType::InternetAddress);
pub(super) const BINARY: u16 = get_type_bit(ValueType::Binary);

pub(super) const ALWAYS: u8 = 0;
/// The column is the technical key or the primary key.
pub(super) const KEY: u8 = 1;
pub(super) const TECHNICAL_KEY: u8 = 2;
pub(super) const AUTO_INCREMENT: u8 = 4;
/// The connection supports the Boolean data type.
pub(super) const BOOLEANS_ON: u8 = 8;
/// The connection supports the Timestamp data type.
pub(super) const TIMESTAMPS_ON: u8 = 16;
pub(super) const ZERO_SCALE: u8 = 32;
pub(super) const POSITIVE_SCALE: u8 = 64;

pub(super) const MAX: i32 = i32::MAX;
pub(super) const ANY: RangeInclusive<i32> = i32::MIN..=MAX;
pub(super) const UNSIZED: RangeInclusive<i32> = i32::MIN..=0;

impl SqlGenerator {
    /// Returns the SQL type for `field`. Where the dialect has none it is `UNKNOWN`, for the user to replace.
    pub fn format_column_type(&self, field: &Field, keys: KeyColumns) -> String {
        let scale = if field.kind == ValueType::Integer { 0 } else { field.precision };
        let is_column = |name: Option<&str>| name.is_some_and(|name| is_same_name(name, &field.name));
        let conditions = [
            (KEY, is_column(keys.technical) || is_column(keys.primary)),
            (TECHNICAL_KEY, is_column(keys.technical)),
            (AUTO_INCREMENT, keys.is_auto_increment),
            (BOOLEANS_ON, self.supports_booleans()),
            (TIMESTAMPS_ON, self.options.supports_timestamps),
            (ZERO_SCALE, scale == 0),
            (POSITIVE_SCALE, scale > 0),
        ];
        let satisfied: u8 = conditions.iter().filter(|(_, is_satisfied)| *is_satisfied).map(|(bit, _)| bit).sum();
        let rule = self.dialect.column_types.iter().find(|(types, required, lengths, _)| {
            types & get_type_bit(field.kind) != 0 && required & !satisfied == 0 && lengths.contains(&field.length)
        });
        expand_placeholders(rule.map_or("UNKNOWN", |(.., sql_type)| sql_type), &|name| match name {
            "length" => field.length.to_string(),
            "scale" => scale.to_string(),
            _ => field.length.saturating_add(scale).to_string(),
        })
    }

    /// Whether Boolean values are bound as such, and not as `Y` and `N`.
    pub fn supports_booleans(&self) -> bool {
        self.options.supports_booleans || self.dialect.has_feature(Feature::AlwaysBooleans)
    }
}
