use samovar_shared::value::{FormatSettings, Value, ValueType, split_timestamp};

use super::Batch;

/// Computes `ValueMetaBase.hashCode`, which selects partitions and is stored in tables that Kettle has populated.
pub fn compute_java_hash(batch: &Batch, column_index: usize, row: usize, format_settings: &FormatSettings) -> i32 {
    let hash_long = |bits: i64| (bits ^ (bits as u64 >> 32) as i64) as i32;
    let mix = |hash: i32, part: i32| hash.wrapping_mul(31).wrapping_add(part);
    match batch.column(column_index).get(row) {
        value if format_settings.is_null(&value) => {
            use ValueType::*;
            let kinds = [Boolean, Date, Number, String, Integer, BigNumber, Binary, Timestamp, InternetAddress];
            kinds.iter().position(|kind| *kind == batch.fields()[column_index].kind).map_or(0, |bit| 1 << bit)
        }
        Value::String(text) => {
            batch.fields()[column_index].trim.apply(&text).encode_utf16().map(i32::from).fold(0, mix)
        }
        Value::Integer(number) | Value::Date(number) => hash_long(number),
        Value::Timestamp(nanos) => hash_long(split_timestamp(nanos).0),
        Value::Number(number) => hash_long(number.to_bits() as i64),
        Value::BigNumber(number) => {
            let magnitude = number.unscaled().iter_u32_digits().rev().map(|digit| digit as i32).fold(0, mix);
            mix(magnitude.wrapping_mul(number.signum()), number.scale())
        }
        Value::Boolean(flag) => {
            if flag {
                1231
            } else {
                1237
            }
        }
        Value::Binary(bytes) => bytes.iter().map(|byte| i32::from(*byte as i8)).fold(1, mix),
        Value::Null => 0,
    }
}
