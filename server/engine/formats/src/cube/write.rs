//! Encodes fields and rows. A lazily converted field is written with its converted values.

use std::net::IpAddr;

use samovar_core::batch::Batch;
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::value::{Field, Fields, FormatSettings, NANOS_PER_MILLI, Trim, Value, ValueType};

use super::{NANOS_PER_SECOND, NORMAL_STORAGE};

/// `format_settings` supplies the locale and time zone of a field that has none.
pub fn encode_header(fields: &Fields, format_settings: &FormatSettings) -> StepResult<Vec<u8>> {
    let mut encoder = Encoder::default();
    encoder.write_i32(fields.len() as i32);
    fields.iter().try_for_each(|field| encoder.write_field(field, format_settings))?;
    Ok(encoder.bytes)
}

pub fn encode_rows(batch: &Batch) -> StepResult<Vec<u8>> {
    // A row without fields is one byte.
    if batch.fields().is_empty() {
        return Ok(vec![1; batch.len()]);
    }
    let mut encoder = Encoder::default();
    for row in 0..batch.len() {
        for (field, value) in batch.fields().iter().zip(batch.iter_row(row)) {
            encoder.write_value(&value, field.kind).in_field(&field.name)?;
        }
    }
    Ok(encoder.bytes)
}

#[derive(Default)]
struct Encoder {
    bytes: Vec<u8>,
}

impl Encoder {
    fn write_bool(&mut self, flag: bool) {
        self.bytes.push(flag.into());
    }

    fn write_i32(&mut self, number: i32) {
        self.bytes.extend(number.to_be_bytes());
    }

    fn write_bytes(&mut self, bytes: &[u8]) -> StepResult {
        let Ok(length) = i32::try_from(bytes.len()) else { fail!(ResourceLimit, "the value exceeds 2 GB") };
        self.write_i32(length);
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// An empty `text` is written as null.
    fn write_setting(&mut self, text: &str) -> StepResult {
        if text.is_empty() {
            self.write_i32(-1);
            return Ok(());
        }
        self.write_bytes(text.as_bytes())
    }

    fn write_field(&mut self, field: &Field, format_settings: &FormatSettings) -> StepResult {
        let select_text = |texts: &[&str]| {
            texts.iter().find(|text| !text.is_empty()).map_or_else(String::new, |text| (*text).to_owned())
        };
        let default_locale = select_text(&[format_settings.locale_code(), "en_US"]);
        self.write_i32(field.kind.or(ValueType::String).to_id().into());
        self.write_i32(NORMAL_STORAGE);
        self.write_setting(&field.name)?;
        self.write_i32(field.length);
        self.write_i32(field.get_effective_precision());
        for text in [
            &field.origin,
            &field.comments,
            &field.mask,
            &field.decimal_symbol,
            &field.grouping_symbol,
            &field.currency_symbol,
        ] {
            self.write_setting(text)?;
        }
        self.write_i32(Trim::ALL.iter().position(|trim| *trim == field.trim).unwrap_or(0) as i32);
        self.write_bool(field.case_insensitive);
        let collation = field.collator.clone().unwrap_or_default();
        self.write_setting(&select_text(&[&collation.locale, &default_locale]).replace('_', "-"))?;
        self.write_bool(field.collator.is_none());
        self.write_i32(collation.strength.into());
        [field.descending, field.padded, field.lenient_date].into_iter().for_each(|flag| self.write_bool(flag));
        self.write_setting(&select_text(&[&field.date_locale, &default_locale]))?;
        self.write_setting(&select_text(&[&field.date_zone, format_settings.zone().id()]))?;
        self.write_bool(field.lenient_number);
        Ok(())
    }

    fn write_value(&mut self, value: &Value, kind: ValueType) -> StepResult {
        self.write_bool(value.is_null());
        match value {
            Value::Null => {}
            Value::String(text) if kind == ValueType::InternetAddress => match text.parse() {
                Ok(IpAddr::V4(address)) => self.write_bytes(&address.octets())?,
                Ok(IpAddr::V6(address)) => self.write_bytes(&address.octets())?,
                Err(_) => fail!(Conversion, "{text:?} is not an IP address"),
            },
            Value::String(text) => self.write_bytes(text.as_bytes())?,
            Value::Binary(bytes) => self.write_bytes(bytes)?,
            Value::BigNumber(number) => self.write_bytes(number.to_string().as_bytes())?,
            Value::Integer(number) | Value::Date(number) => self.bytes.extend(number.to_be_bytes()),
            Value::Number(number) => self.bytes.extend(number.to_be_bytes()),
            Value::Boolean(flag) => self.write_bool(*flag),
            // Both numbers include the milliseconds of the second.
            Value::Timestamp(nanos) => {
                self.bytes.extend((nanos.div_euclid(NANOS_PER_MILLI) as i64).to_be_bytes());
                self.write_i32(nanos.rem_euclid(NANOS_PER_SECOND) as i32);
            }
        }
        Ok(())
    }
}
