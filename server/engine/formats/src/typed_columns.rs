//! Converts columns of Kettle's types to the Arrow arrays of the Parquet and Avro writers.

use std::sync::Arc;

use arrow_array::types::{Date32Type, Decimal128Type, Float32Type, Float64Type, Int32Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, TimestampMillisecondArray};
use arrow_schema::{DataType, Field, TimeUnit};
use samovar_core::batch::{Column, DecimalArray, Values};
use samovar_core::error::{StepResult, fail};
use samovar_shared::value::{Decimal, FormatSettings, MILLIS_PER_DAY, Rounding, ValueError, ValueType};

const UTC: &str = "UTC";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Utf8,
    Int32,
    Int64,
    /// A `scale` above 0 is the number of fractional digits to round to.
    Float {
        scale: i32,
    },
    Double {
        scale: i32,
    },
    Decimal {
        precision: u8,
        scale: i8,
    },
    Boolean,
    Date,
    TimestampMillis,
    TimestampMicros,
    Int96,
    Binary,
}

#[derive(Clone, Debug)]
pub struct ColumnSpec {
    pub name: String,
    pub column_type: ColumnType,
    pub is_nullable: bool,
}

impl ColumnSpec {
    pub(crate) fn build_arrow_field(&self) -> Field {
        Field::new(&self.name, self.column_type.get_data_type(), self.is_nullable)
    }
}

impl ColumnType {
    /// Returns the type of the columns that [`Self::encode_column`] accepts.
    pub fn get_value_type(self) -> ValueType {
        match self {
            Self::Utf8 => ValueType::String,
            Self::Int32 | Self::Int64 => ValueType::Integer,
            Self::Float { .. } | Self::Double { .. } => ValueType::Number,
            Self::Decimal { .. } => ValueType::BigNumber,
            Self::Boolean => ValueType::Boolean,
            Self::Date | Self::TimestampMillis => ValueType::Date,
            Self::TimestampMicros | Self::Int96 => ValueType::Timestamp,
            Self::Binary => ValueType::Binary,
        }
    }

    /// Arrow cannot write INT96, so that column's type is a placeholder.
    fn get_data_type(self) -> DataType {
        match self {
            Self::Utf8 => DataType::Utf8View,
            Self::Int32 => DataType::Int32,
            Self::Int64 | Self::Int96 => DataType::Int64,
            Self::Float { .. } => DataType::Float32,
            Self::Double { .. } => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale),
            Self::Boolean => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::TimestampMillis => DataType::Timestamp(TimeUnit::Millisecond, Some(UTC.into())),
            Self::TimestampMicros => DataType::Timestamp(TimeUnit::Microsecond, Some(UTC.into())),
            Self::Binary => DataType::BinaryView,
        }
    }

    /// A value that is out of range is reported to `on_error`. A Date column has the day in the zone of
    /// `format_settings`.
    pub fn encode_column(
        self,
        column: &Column,
        format_settings: &FormatSettings,
        on_error: &mut dyn FnMut(usize, ValueError),
    ) -> StepResult<ArrayRef> {
        let report_overflow = &mut |row: usize| {
            let value = column.get(row);
            let text = format_settings.to_java_string(&value).unwrap_or_default();
            let type_name = self.get_data_type().to_string().replace("Decimal128", "Decimal");
            on_error(row, ValueError::from_conversion(&text, format!("{text} does not fit the type {type_name}")));
        };
        Ok(match (self, column.values()) {
            (Self::Int32, Values::Integer(numbers)) => {
                Arc::new(narrow_values::<Int32Type>(numbers, report_overflow, |row| numbers.value(row).try_into().ok()))
            }
            (Self::Float { scale }, Values::Number(numbers)) => {
                Arc::new(narrow_values::<Float32Type>(numbers, report_overflow, |row| {
                    let float = round_number(numbers.value(row), scale) as f32;
                    (float.is_finite() || !numbers.value(row).is_finite()).then_some(float)
                }))
            }
            (Self::Double { scale }, Values::Number(numbers)) if scale > 0 => {
                Arc::new(numbers.unary::<_, Float64Type>(|number| round_number(number, scale)))
            }
            (Self::Decimal { precision, scale }, Values::BigNumber(numbers)) => {
                let limit = 10_u128.pow(precision.into());
                let unscaled_values =
                    narrow_values::<Decimal128Type>(column.values().as_array(), report_overflow, |row| {
                        rescale_decimal(numbers, row, scale.into()).filter(|unscaled| unscaled.unsigned_abs() < limit)
                    });
                Arc::new(unscaled_values.with_data_type(self.get_data_type()))
            }
            (Self::Date, Values::Date(instants)) => {
                let zone = format_settings.zone();
                Arc::new(narrow_values::<Date32Type>(instants, report_overflow, |row| {
                    zone.to_wall_millis(instants.value(row)).div_euclid(MILLIS_PER_DAY).try_into().ok()
                }))
            }
            (Self::TimestampMillis, Values::Date(instants)) => {
                let timestamps: TimestampMillisecondArray = instants.reinterpret_cast();
                Arc::new(timestamps.with_timezone(UTC))
            }
            (Self::TimestampMicros, Values::Timestamp(instants)) => {
                let timestamps = narrow_values::<TimestampMicrosecondType>(instants, report_overflow, |row| {
                    match i64::try_from(instants.value(row)) {
                        Ok(nanos) => Some(nanos.div_euclid(1000)),
                        Err(_) => instants.value(row).div_euclid(1000).try_into().ok(),
                    }
                });
                Arc::new(timestamps.with_timezone(UTC))
            }
            _ if column.has_type(self.get_value_type()) => column.values().as_array().slice(0, column.len()),
            _ => fail!(Internal, "a {self:?} column received values of another type"),
        })
    }
}

/// Builds an array with the nulls of `source`. `convert_row` returns `None` for a value that is out of range.
#[inline]
fn narrow_values<T: ArrowPrimitiveType>(
    source: &dyn Array,
    report_overflow: &mut dyn FnMut(usize),
    convert_row: impl Fn(usize) -> Option<T::Native>,
) -> PrimitiveArray<T> {
    let values = (0..source.len()).map(|row| {
        convert_row(row).unwrap_or_else(|| {
            if source.is_valid(row) {
                report_overflow(row);
            }
            T::Native::default()
        })
    });
    PrimitiveArray::new(values.collect(), source.nulls().cloned())
}

#[inline]
fn rescale_decimal(numbers: &DecimalArray, row: usize, scale: i32) -> Option<i128> {
    match numbers.get_small(row) {
        Some((unscaled, actual_scale)) if actual_scale == scale => Some(unscaled.into()),
        Some((unscaled, actual_scale)) if (scale - 18..scale).contains(&actual_scale) => {
            Some(i128::from(unscaled) * 10_i128.pow((scale - actual_scale) as u32))
        }
        _ => {
            let number = numbers.get(row)?;
            // The test precedes the rounding, which would expand a value such as 1E+999999999.
            let integer_digit_count = number.precision() as i64 - i64::from(number.scale());
            let rounded =
                (number.is_zero() || integer_digit_count <= 39).then(|| number.round(scale, Rounding::HalfUp))?;
            i128::try_from(&*rounded.unscaled()).ok()
        }
    }
}

fn round_number(number: f64, scale: i32) -> f64 {
    let exact = if scale > 0 { Decimal::from_f64(number) } else { None };
    exact.filter(|exact| exact.scale() > scale).map_or(number, |exact| exact.round(scale, Rounding::HalfUp).to_f64())
}
