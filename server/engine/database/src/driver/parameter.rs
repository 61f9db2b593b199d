//! Converts a field's values as JDBC would bind them (`ValueMetaBase.setPreparedStatementValue`).

use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_shared::connection::BOOLEANS;
use samovar_shared::value::{
    Decimal, Field, FormatSettings, Rounding, TextFormat, Trim, Value, ValueType, Zone, split_timestamp,
};

use super::{BoundValue, ConnectionConfig};
use crate::error::DbResult;

/// The SQL type in which a value is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Text,
    /// Text whose type the server infers from the context.
    Untyped,
    Integer,
    Double,
    Decimal,
    Boolean,
    Bytes,
    Date,
    Instant,
}

#[derive(Clone)]
pub struct Parameter {
    /// The index of the batch column that holds the values.
    pub column_index: usize,
    pub(crate) binding: Binding,
    /// The number of decimals to which a Number is rounded.
    scale: Option<i32>,
    /// For text that is trimmed or padded.
    format: Option<Arc<TextFormat>>,
    keeps_empty_text: bool,
    /// For dates with their own time zone: a copy of the connection's configuration that uses that zone.
    zoned_config: Option<Arc<ConnectionConfig>>,
}

impl Parameter {
    pub fn new(column_index: usize, field: &Field, config: &ConnectionConfig) -> Self {
        let capabilities = config.get_capabilities();
        let binding = match field.kind {
            ValueType::Integer => Binding::Integer,
            ValueType::Number => Binding::Double,
            ValueType::BigNumber => Binding::Decimal,
            ValueType::Boolean if capabilities.always_binds_booleans || config.connection.get_flag(BOOLEANS) => {
                Binding::Boolean
            }
            ValueType::Binary => Binding::Bytes,
            ValueType::Date if field.precision == 1 || capabilities.binds_dates_without_time => Binding::Date,
            ValueType::Date | ValueType::Timestamp => Binding::Instant,
            ValueType::InternetAddress => Binding::Untyped,
            _ if config.jdbc_url.has_option_value("stringtype", "unspecified") => Binding::Untyped,
            _ => Binding::Text,
        };
        let needs_formatting = field.kind == ValueType::String && (field.trim != Trim::None || field.padded);
        let is_date = matches!(binding, Binding::Date | Binding::Instant);
        let field_zone = (is_date && !field.date_zone.is_empty() && !config.ignores_field_zones).then(|| {
            // Java treats an unknown time zone as GMT.
            FormatSettings::from_zone_id(if Zone::from_id(&field.date_zone).is_some() {
                &field.date_zone
            } else {
                "GMT"
            })
        });
        // Kettle binds a Date with a calendar, which overrides the driver's zone, and a Timestamp without one.
        let has_calendar = field.kind == ValueType::Date && !config.ignores_field_zones;
        let connection_zone = config.connection_zone.clone().filter(|_| binding == Binding::Instant);
        if has_calendar && let Some(zone) = &connection_zone {
            warn_of_unconverted_date(field, zone, config);
        }
        let zone = connection_zone.filter(|_| !has_calendar).or(field_zone);
        let zone = zone.or_else(|| (has_calendar && config.driver.is_jdbc()).then(|| config.format_settings.clone()));
        let zoned_config =
            zone.map(|format_settings| ConnectionConfig { format_settings, ..ConnectionConfig::clone(config) }.into());
        Self {
            zoned_config,
            column_index,
            binding,
            scale: Some(field.precision).filter(|decimals| *decimals >= 0),
            format: needs_formatting.then(|| TextFormat::new(field, &config.format_settings).into()),
            keeps_empty_text: config.format_settings.empty_differs_from_null && !capabilities.stores_empty_text_as_null,
        }
    }

    /// Binds as text that the server converts to the column's type. Empty text is not converted to null.
    pub fn into_untyped(self) -> Self {
        let binding = if self.binding == Binding::Bytes { Binding::Bytes } else { Binding::Untyped };
        Self { binding, keeps_empty_text: true, ..self }
    }

    /// Returns the configuration with which to format this parameter's values.
    #[inline]
    pub(crate) fn get_config<'a>(&'a self, default_config: &'a ConnectionConfig) -> &'a ConnectionConfig {
        self.zoned_config.as_deref().unwrap_or(default_config)
    }

    #[inline]
    pub(crate) fn get_value<'a>(&self, batch: &'a Batch, row: u32) -> Value<'a> {
        match (batch.column(self.column_index).get(row as usize), &self.format, self.scale) {
            (Value::String(text), ..) if text.is_empty() && !self.keeps_empty_text => Value::Null,
            (text @ Value::String(_), Some(format), _) => format.format(&text).into(),
            (Value::Number(number), _, Some(decimals)) => Value::Number(round_half_even(number, decimals)),
            (Value::Boolean(flag), ..) if self.binding != Binding::Boolean => if flag { "Y" } else { "N" }.into(),
            (value, ..) => value,
        }
    }

    #[inline]
    pub fn bind_value<'a>(&self, batch: &'a Batch, row: u32) -> BoundValue<'a> {
        BoundValue { value: self.get_value(batch, row), binding: self.binding, zoned_config: self.zoned_config.clone() }
    }

    pub(crate) fn write_literal(
        &self,
        batch: &Batch,
        row: u32,
        config: &ConnectionConfig,
        sql: &mut String,
    ) -> DbResult {
        config.dialect.write_literal(&self.get_value(batch, row), self.binding, self.get_config(config), sql)
    }
}

fn warn_of_unconverted_date(field: &Field, connection_zone: &FormatSettings, config: &ConnectionConfig) {
    let now = config.format_settings.start_time();
    if connection_zone.zone().get_offset_at(now) != config.format_settings.zone().get_offset_at(now) {
        config.warn_once("serverTimezone", || {
            format!(
                "as in Kettle, the Date field {:?} is sent in the run's time zone, although DATETIME columns are read in \
                 serverTimezone; to convert it too, set KETTLE_COMPATIBILITY_DB_IGNORE_TIMEZONE=Y",
                field.name
            )
        });
    }
}

/// `Const.round`.
fn round_half_even(number: f64, decimals: i32) -> f64 {
    let factor = 10_f64.powi(decimals);
    if decimals <= 15 && (number * factor).abs() < 1e15 && (number * factor).round() / factor == number {
        return number;
    }
    Decimal::from_f64_shortest(number).map_or(number, |exact| exact.round(decimals, Rounding::HalfEven).to_f64())
}

/// Returns a Date's or Timestamp's epoch milliseconds, and the nanoseconds within its second.
pub fn get_instant(value: &Value) -> Option<(i64, u32)> {
    match value {
        Value::Date(millis) => Some((*millis, millis.rem_euclid(1000) as u32 * 1_000_000)),
        Value::Timestamp(nanos) => Some(split_timestamp(*nanos)),
        _ => None,
    }
}
