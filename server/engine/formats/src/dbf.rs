//! Reads dBase and FoxPro tables, one record at a time. Entry point: [`DbfTable`].

use std::io::{BufReader, Read, Seek};

use dbase::encoding::EncodingRs;
use dbase::{
    FieldError, FieldIterator, FieldType, FieldValue, ReadableRecord, ReaderBuilder, ReadingOptions, TrimOption,
};
use encoding_rs::X_USER_DEFINED;
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::{FileAccess, FileReader, FileUrl};
use samovar_shared::error::ErrorCode;
use samovar_shared::value::{Charset, Decimal, Field, FormatSettings, MILLIS_PER_DAY, Value, ValueType};

use crate::text::decode_slice;

/// The size of the file header, and of each field descriptor after it.
const DESCRIPTOR_BYTES: usize = 32;
/// The offset of the number of fractional digits in a field descriptor. The library does not expose that number.
const SCALE_OFFSET: usize = 17;

struct Record(Vec<FieldValue>);

impl ReadableRecord for Record {
    fn read_using<S: Read + Seek, M: Read + Seek>(fields: &mut FieldIterator<S, M>) -> Result<Self, FieldError> {
        fields.map(|field| field.map(|field| field.value)).collect::<Result<_, _>>().map(Self)
    }
}

pub struct DbfTable {
    reader: dbase::Reader<BufReader<FileReader>>,
    fields: Vec<Field>,
    charset: Charset,
}

fn convert_error(error: dbase::Error) -> StepError {
    let cause = match error.kind() {
        dbase::ErrorKind::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
            "the file is truncated".to_owned()
        }
        kind => kind.to_string(),
    };
    StepError::from_code(ErrorCode::MalformedInput, format!("not a valid DBF file: {cause}"))
}

impl DbfTable {
    /// Memo fields are read from the .dbt or .fpt file beside `url`.
    pub fn open(files: &FileAccess, url: &FileUrl, charset: Charset) -> StepResult<Self> {
        // This encoding preserves each byte, so that `decode_text` can apply any of Kettle's encodings, strictly.
        let create_builder = || {
            let options = ReadingOptions::default().character_trim(TrimOption::End);
            ReaderBuilder::new().with_encoding(EncodingRs::from(X_USER_DEFINED)).with_options(options)
        };
        let mut file = BufReader::new(files.open(url)?);
        let columns = create_builder().build(&mut file).map_err(convert_error)?.fields().to_vec();
        let mut header = vec![0; DESCRIPTOR_BYTES * (columns.len() + 1)];
        file.rewind()?;
        file.read_exact(&mut header)?;
        file.rewind()?;
        let reader = match columns.iter().find(|column| column.field_type() == FieldType::Memo) {
            None => create_builder().build(file),
            Some(memo_column) => {
                let name = url.get_file_name();
                let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
                let candidates =
                    ["dbt", "fpt", "DBT", "FPT"].map(|suffix| url.with_file_name(&format!("{stem}.{suffix}")));
                let Some(memo_url) = candidates.iter().find(|candidate| candidate.is_file()) else {
                    fail!(FileNotFound, "the memo field {:?} needs {stem}.dbt or {stem}.fpt", memo_column.name());
                };
                create_builder().build_with_memo(file, BufReader::new(files.open(memo_url)?))
            }
        };
        let descriptors = header.chunks(DESCRIPTOR_BYTES).skip(1);
        let fields = columns.iter().zip(descriptors).map(|(column, descriptor)| {
            let length = i32::from(column.length());
            let (kind, length, precision) = match column.field_type() {
                FieldType::Character | FieldType::Memo => (ValueType::String, length, -1),
                FieldType::Numeric | FieldType::Float | FieldType::Integer => {
                    (ValueType::Number, length, descriptor[SCALE_OFFSET].into())
                }
                FieldType::Double => (ValueType::Number, -1, -1),
                FieldType::Currency => (ValueType::BigNumber, 19, 4),
                FieldType::Logical => (ValueType::Boolean, -1, -1),
                FieldType::Date | FieldType::DateTime => (ValueType::Date, -1, -1),
            };
            Ok(Field::new(decode_text(column.name(), charset)?, kind).with_size(length, precision))
        });
        Ok(Self { fields: fields.collect::<StepResult<_>>()?, reader: reader.map_err(convert_error)?, charset })
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Calls `on_row` for each record that is not deleted. Dates are in the zone of `format_settings`.
    pub fn read_rows(
        &mut self,
        format_settings: &FormatSettings,
        on_row: &mut dyn FnMut(Vec<Value<'static>>) -> StepResult,
    ) -> StepResult {
        for (index, record) in self.reader.iter_records_as::<Record>().enumerate() {
            let values = match record {
                Ok(Record(values)) => values
                    .into_iter()
                    .zip(&self.fields)
                    .map(|(value, field)| convert_value(value, self.charset, format_settings).in_field(&field.name))
                    .collect(),
                Err(error) => match error.field_index().and_then(|index| self.fields.get(index.0)) {
                    Some(field) => Err(convert_error(error)).in_field(&field.name),
                    None => Err(convert_error(error)),
                },
            };
            on_row(values.with_context(|| format!("row {}", index + 1))?)?;
        }
        Ok(())
    }
}

/// `text` has one character for each byte of the file.
fn decode_text(text: &str, charset: Charset) -> StepResult<String> {
    Ok(decode_slice(&X_USER_DEFINED.encode(text).0, charset)?.into_owned())
}

fn convert_value(value: FieldValue, charset: Charset, format_settings: &FormatSettings) -> StepResult<Value<'static>> {
    let to_date = |wall_millis: i64| Value::Date(format_settings.zone().resolve_wall_millis(wall_millis));
    Ok(match value {
        FieldValue::Character(None) | FieldValue::Date(None) => Value::Null,
        FieldValue::Character(Some(text)) | FieldValue::Memo(text) => decode_text(&text, charset)?.into(),
        FieldValue::Numeric(number) => number.map_or(Value::Null, Value::Number),
        FieldValue::Float(number) => number.map_or(Value::Null, |number| Value::Number(crate::widen_float(number))),
        FieldValue::Integer(number) => Value::Number(number.into()),
        FieldValue::Double(number) => Value::Number(number),
        // The file has a 64-bit integer in units of 0.0001, whose bits the library returns as a double.
        FieldValue::Currency(bits) => Value::BigNumber(Decimal::new(bits.to_bits() as i64, 4)),
        FieldValue::Logical(flag) => flag.map_or(Value::Null, Value::Boolean),
        FieldValue::Date(Some(date)) => to_date(i64::from(date.to_unix_days()) * MILLIS_PER_DAY),
        FieldValue::DateTime(time) => to_date(time.to_unix_timestamp() * 1000),
    })
}
