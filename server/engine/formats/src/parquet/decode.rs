//! Converts the Arrow arrays of the Parquet reader to Kettle's types.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Decimal256Type, Float16Type, Float32Type, Int8Type, Int16Type, Int32Type, Int64Type,
    Time32MillisecondType, Time64MicrosecondType, Time64NanosecondType, TimestampMicrosecondType,
    TimestampMillisecondType, TimestampNanosecondType, TimestampSecondType, UInt8Type, UInt16Type, UInt32Type,
    UInt64Type,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, Decimal128Array, Int64Array, StringViewArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::Type as PhysicalType;
use samovar_core::batch::{DecimalArray, DecimalBuilder, Values};
use samovar_core::error::{StepResult, fail};
use samovar_shared::value::{
    Decimal, Field, FormatSettings, MILLIS_PER_DAY, NANOS_PER_MILLI, ValueType, split_timestamp,
};

/// Returns the field for a column, and Kettle's name for its Parquet type. `None` if it has no Kettle type.
pub(super) fn describe_type(
    column: &arrow_schema::Field,
    physical_type: PhysicalType,
) -> Option<(Field, &'static str)> {
    let (kind, type_name) = match column.data_type() {
        DataType::Utf8View | DataType::Null => (ValueType::String, "UTF8"),
        DataType::Boolean => (ValueType::Boolean, "Boolean"),
        DataType::Int64 => (ValueType::Integer, "Int64"),
        DataType::UInt64 => (ValueType::BigNumber, "UInt64"),
        integer_type if integer_type.is_integer() => (ValueType::Integer, "Int32"),
        DataType::Float16 | DataType::Float32 => (ValueType::Number, "Float"),
        DataType::Float64 => (ValueType::Number, "Double"),
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            let field = Field::new(column.name(), ValueType::BigNumber);
            return Some((field.with_size(i32::from(*precision), i32::from(*scale)), "Decimal"));
        }
        DataType::Date32 => (ValueType::Date, "Date"),
        DataType::Timestamp(..) if physical_type == PhysicalType::INT96 => (ValueType::Timestamp, "Int96"),
        DataType::Timestamp(..) => (ValueType::Timestamp, "TimestampMillis"),
        DataType::Time32(_) | DataType::Time64(_) => (ValueType::Timestamp, "TimeMillis"),
        DataType::BinaryView => (ValueType::Binary, "ByteArray"),
        DataType::FixedSizeBinary(_) => (ValueType::Binary, "FixedLengthByteArray"),
        _ => return None,
    };
    Some((Field::new(column.name(), kind), type_name))
}

/// `kind` selects between Date and Timestamp for a timestamp column.
pub(super) fn decode_array(array: &ArrayRef, kind: ValueType, format_settings: &FormatSettings) -> StepResult<Values> {
    let decode_times = |times: Int64Array, unit: &TimeUnit, is_local: bool| {
        decode_timestamps(&times, unit, kind, is_local.then_some(format_settings))
    };
    Ok(match array.data_type() {
        DataType::Null => Values::String(StringViewArray::new_null(array.len())),
        DataType::Utf8View | DataType::BinaryView | DataType::Boolean | DataType::Int64 | DataType::Float64 => {
            Values::from_array(kind, array)
        }
        DataType::Int8 => Values::Integer(widen_integers::<Int8Type>(array)),
        DataType::Int16 => Values::Integer(widen_integers::<Int16Type>(array)),
        DataType::Int32 => Values::Integer(widen_integers::<Int32Type>(array)),
        DataType::UInt8 => Values::Integer(widen_integers::<UInt8Type>(array)),
        DataType::UInt16 => Values::Integer(widen_integers::<UInt16Type>(array)),
        DataType::UInt32 => Values::Integer(widen_integers::<UInt32Type>(array)),
        DataType::UInt64 => decode_decimals(&array.as_primitive::<UInt64Type>().unary(i128::from), 0),
        DataType::Float16 => Values::Number(array.as_primitive::<Float16Type>().unary(|number| number.to_f64())),
        DataType::Float32 => Values::Number(array.as_primitive::<Float32Type>().unary(crate::widen_float)),
        DataType::Decimal128(_, scale) => decode_decimals(array.as_primitive::<Decimal128Type>(), i32::from(*scale)),
        DataType::Decimal256(_, scale) => {
            let parse_digits = |unscaled: arrow_buffer::i256| format!("{unscaled}E{}", -i32::from(*scale)).parse().ok();
            collect_decimals(array.as_primitive::<Decimal256Type>().iter().map(|unscaled| parse_digits(unscaled?)))
        }
        DataType::Date32 => {
            let zone = format_settings.zone();
            let days = array.as_primitive::<Date32Type>();
            Values::Date(days.unary(|day| zone.resolve_wall_millis(i64::from(day) * MILLIS_PER_DAY)))
        }
        DataType::Timestamp(unit, zone) => {
            let times = match unit {
                TimeUnit::Second => array.as_primitive::<TimestampSecondType>().reinterpret_cast(),
                TimeUnit::Millisecond => array.as_primitive::<TimestampMillisecondType>().reinterpret_cast(),
                TimeUnit::Microsecond => array.as_primitive::<TimestampMicrosecondType>().reinterpret_cast(),
                TimeUnit::Nanosecond => array.as_primitive::<TimestampNanosecondType>().reinterpret_cast(),
            };
            decode_times(times, unit, zone.is_none())
        }
        DataType::Time32(unit) => decode_times(widen_integers::<Time32MillisecondType>(array), unit, true),
        DataType::Time64(unit @ TimeUnit::Microsecond) => {
            decode_times(array.as_primitive::<Time64MicrosecondType>().reinterpret_cast(), unit, true)
        }
        DataType::Time64(unit) => {
            decode_times(array.as_primitive::<Time64NanosecondType>().reinterpret_cast(), unit, true)
        }
        DataType::FixedSizeBinary(_) => Values::Binary(array.as_fixed_size_binary().iter().collect()),
        other => fail!(Unsupported, "the type {other} is not supported"),
    })
}

/// Combines the two readings of an INT96 column: nanoseconds modulo 2^64, and whole seconds.
pub(super) fn decode_int96(wrapped_nanos: &ArrayRef, seconds: &ArrayRef, kind: ValueType) -> Values {
    let wrapped_values = wrapped_nanos.as_primitive::<TimestampNanosecondType>().values().iter();
    let nanos = wrapped_values.zip(seconds.as_primitive::<TimestampSecondType>().values()).map(|(wrapped, seconds)| {
        let whole_nanos = i128::from(*seconds) * 1_000_000_000;
        whole_nanos + i128::from(wrapped.wrapping_sub(whole_nanos as i64))
    });
    let nulls = wrapped_nanos.nulls().cloned();
    match kind {
        ValueType::Date => Values::Date(Int64Array::new(nanos.map(|nanos| split_timestamp(nanos).0).collect(), nulls)),
        _ => Values::Timestamp(Decimal128Array::new(nanos.collect(), nulls)),
    }
}

/// With `local_settings`, `times` are wall-clock times in its zone.
fn decode_timestamps(
    times: &Int64Array,
    unit: &TimeUnit,
    kind: ValueType,
    local_settings: Option<&FormatSettings>,
) -> Values {
    let zone = local_settings.map(FormatSettings::zone);
    // Each arm divides by a constant, which is much faster than a division by a variable.
    let split_time = |time: i64| match unit {
        TimeUnit::Second => (time.saturating_mul(1000), 0),
        TimeUnit::Millisecond => (time, 0),
        TimeUnit::Microsecond => (time.div_euclid(1000), time.rem_euclid(1000) * 1000),
        TimeUnit::Nanosecond => (time.div_euclid(1_000_000), time.rem_euclid(1_000_000)),
    };
    let to_instant = |millis: i64| zone.map_or(millis, |zone| zone.resolve_wall_millis(millis));
    if kind == ValueType::Date {
        return Values::Date(times.unary(|time| to_instant(split_time(time).0)));
    }
    Values::Timestamp(times.unary(|time| {
        let (millis, nanos) = split_time(time);
        i128::from(to_instant(millis)) * NANOS_PER_MILLI + i128::from(nanos)
    }))
}

fn widen_integers<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef) -> Int64Array {
    array.as_primitive::<T>().unary::<_, Int64Type>(Into::into)
}

fn decode_decimals(unscaled_values: &Decimal128Array, scale: i32) -> Values {
    let values = unscaled_values.values();
    if values.iter().all(|unscaled| unscaled.unsigned_abs() <= i64::MAX as u128) {
        let nulls: Option<NullBuffer> = unscaled_values.nulls().cloned();
        return Values::BigNumber(DecimalArray::from_small(
            values.iter().map(|unscaled| (*unscaled as i64, scale)),
            nulls,
        ));
    }
    collect_decimals(unscaled_values.iter().map(|unscaled| Some(Decimal::from_i128(unscaled?, scale))))
}

fn collect_decimals(values: impl ExactSizeIterator<Item = Option<Decimal>>) -> Values {
    let mut builder = DecimalBuilder::with_capacity(values.len());
    for value in values {
        match value {
            Some(number) => builder.append_value(&number),
            None => builder.append_null(),
        }
    }
    Values::BigNumber(builder.finish())
}
