//! Decodes fields and rows. Invariant: memory grows only with the bytes read, not with the counts that they state.

use std::io::{self, BufRead, BufReader, Read};
use std::net::IpAddr;
use std::sync::Arc;

use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::limits::MAX_DOCUMENT_BYTES;
use samovar_shared::error::ErrorCode;
use samovar_shared::value::{Collation, Decimal, Field, Fields, FormatSettings, TextFormat, Trim, Value, ValueType};

use super::{NANOS_PER_SECOND, NORMAL_STORAGE};

const TEXT_STORAGE: i32 = 1;
const INDEXED_STORAGE: i32 = 2;
const MAX_FIELDS: i32 = 100_000;
const MAX_HEADER_BYTES: u64 = 64 << 20;
const BUFFER_BYTES: usize = 64 << 10;

enum Storage {
    Normal,
    /// The unparsed text of lazy conversion.
    Text,
    /// An index into these values.
    Indexed(Vec<Value<'static>>),
}

pub struct CubeReader<R> {
    decoder: Decoder<BufReader<R>>,
    columns: Vec<(TextFormat, Storage)>,
    output: BatchBuilder,
    row_count: u64,
    /// The error that ended the previous batch.
    pending_error: Option<StepError>,
}

impl<R: Read> CubeReader<R> {
    /// Reads the header from the decompressed `input`.
    pub fn new(input: R, format_settings: &FormatSettings) -> StepResult<Self> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let columns = Decoder(input.by_ref().take(MAX_HEADER_BYTES)).read_header(format_settings);
        let columns = columns.with_context(|| "the header is not that of Serialize to file")?;
        let fields: Fields = columns.iter().map(|(format, _)| format.field().clone()).collect();
        Ok(Self {
            decoder: Decoder(input),
            columns,
            output: BatchBuilder::new(Arc::new(fields)),
            row_count: 0,
            pending_error: None,
        })
    }

    /// Returns `None` at the end of the file. An error is returned after the rows that precede it.
    pub fn read_batch(&mut self, max_rows: usize) -> StepResult<Option<Batch>> {
        while self.pending_error.is_none() && !self.output.is_full(max_rows) {
            match self.read_row().with_context(|| format!("row {}", self.row_count + 1)) {
                Ok(Some(values)) => self.output.push(values)?,
                Ok(None) => break,
                Err(error) => self.pending_error = Some(error),
            }
            self.row_count += 1;
        }
        if self.output.is_empty() {
            self.pending_error.take().map_or(Ok(None), Err)
        } else {
            Ok(Some(self.output.finish()))
        }
    }

    fn read_row(&mut self) -> StepResult<Option<Vec<Value<'static>>>> {
        let decoder = &mut self.decoder;
        if decoder.0.fill_buf().map_err(convert_read_error)?.is_empty() {
            return Ok(None);
        }
        if self.columns.is_empty() {
            decoder.read_bool()?;
        }
        let read_cell = |(format, storage): &(TextFormat, Storage)| {
            decoder.read_cell(format, storage).in_field(&format.field().name)
        };
        self.columns.iter().map(read_cell).collect::<StepResult<_>>().map(Some)
    }
}

fn convert_read_error(error: io::Error) -> StepError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => StepError::from_code(ErrorCode::MalformedInput, "the file is truncated"),
        _ => StepError::from(error).map_failure(|cause| cause.with_default_code(ErrorCode::MalformedInput)),
    }
}

struct Decoder<R>(R);

impl<R: Read> Decoder<R> {
    fn read_array<const N: usize>(&mut self) -> StepResult<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map_err(convert_read_error)?;
        Ok(bytes)
    }

    fn read_bool(&mut self) -> StepResult<bool> {
        self.read_array().map(|[byte]| byte != 0)
    }

    fn read_i32(&mut self) -> StepResult<i32> {
        self.read_array().map(i32::from_be_bytes)
    }

    fn read_i64(&mut self) -> StepResult<i64> {
        self.read_array().map(i64::from_be_bytes)
    }

    /// Null is read as empty.
    fn read_bytes(&mut self) -> StepResult<Vec<u8>> {
        let length = usize::try_from(self.read_i32()?).unwrap_or(0);
        if length > MAX_DOCUMENT_BYTES {
            fail!(ResourceLimit, "a value of {length} bytes exceeds the limit of {} GB", MAX_DOCUMENT_BYTES >> 30);
        }
        let mut bytes = Vec::with_capacity(length.min(BUFFER_BYTES));
        if self.0.by_ref().take(length as u64).read_to_end(&mut bytes).map_err(convert_read_error)? < length {
            return Err(convert_read_error(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(bytes)
    }

    fn read_text(&mut self) -> StepResult<String> {
        String::from_utf8(self.read_bytes()?)
            .map_err(|_| StepError::from_code(ErrorCode::MalformedInput, "the text is not UTF-8"))
    }

    fn read_header(&mut self, format_settings: &FormatSettings) -> StepResult<Vec<(TextFormat, Storage)>> {
        let field_count = self.read_i32()?;
        if !(0..=MAX_FIELDS).contains(&field_count) {
            fail!(MalformedInput, "the field count {field_count} is not between 0 and {MAX_FIELDS}");
        }
        let read_column = |_| {
            let kind = self.read_type()?;
            let storage = self.read_storage(kind, format_settings)?;
            Ok((TextFormat::new(&self.read_field(kind, format_settings)?, format_settings), storage))
        };
        (0..field_count).map(read_column).collect()
    }

    fn read_type(&mut self) -> StepResult<ValueType> {
        let type_id = self.read_i32()?;
        match ValueType::from_id(type_id.into()) {
            ValueType::None if type_id != 0 => fail!(MalformedInput, "the field type {type_id} is not supported"),
            kind => Ok(kind),
        }
    }

    fn read_storage(&mut self, kind: ValueType, format_settings: &FormatSettings) -> StepResult<Storage> {
        match self.read_i32()? {
            NORMAL_STORAGE => Ok(Storage::Normal),
            TEXT_STORAGE => {
                // A description of the stored text repeats the field's own format.
                if self.read_bool()? {
                    let text_kind = self.read_type()?;
                    if self.read_i32()? != NORMAL_STORAGE {
                        fail!(MalformedInput, "the text of a lazily converted field does not have normal storage");
                    }
                    self.read_field(text_kind, format_settings)?;
                }
                Ok(Storage::Text)
            }
            INDEXED_STORAGE if kind != ValueType::None => {
                (0..self.read_i32()?).map(|_| self.read_value(kind)).collect::<StepResult<_>>().map(Storage::Indexed)
            }
            storage => fail!(MalformedInput, "the storage type {storage} is not valid"),
        }
    }

    /// Reads the part of a field's description that follows its storage.
    fn read_field(&mut self, kind: ValueType, format_settings: &FormatSettings) -> StepResult<Field> {
        let clear_default = |text: String, default: &str| if text == default { String::new() } else { text };
        // The members are evaluated in the order of the file.
        Ok(Field {
            name: self.read_text()?,
            length: self.read_i32()?,
            precision: self.read_i32()?,
            origin: self.read_text()?,
            comments: self.read_text()?,
            mask: self.read_text()?,
            decimal_symbol: self.read_text()?,
            grouping_symbol: self.read_text()?,
            currency_symbol: self.read_text()?,
            trim: Trim::ALL.get(self.read_i32()? as usize).copied().unwrap_or_default(),
            case_insensitive: self.read_bool()?,
            collator: self.read_collation()?,
            descending: self.read_bool()?,
            padded: self.read_bool()?,
            lenient_date: self.read_bool()?,
            date_locale: clear_default(self.read_text()?, format_settings.locale_code()),
            date_zone: clear_default(self.read_text()?, format_settings.zone().id()),
            lenient_number: self.read_bool()?,
            ..Field::new("", kind)
        })
    }

    fn read_collation(&mut self) -> StepResult<Option<Collation>> {
        let (locale, is_disabled, strength) = (self.read_text()?, self.read_bool()?, self.read_i32()?);
        Ok((!is_disabled).then_some(Collation { strength: strength.clamp(0, 3) as u8, locale }))
    }

    fn read_cell(&mut self, format: &TextFormat, storage: &Storage) -> StepResult<Value<'static>> {
        if self.read_bool()? {
            return Ok(Value::Null);
        }
        match storage {
            Storage::Normal => self.read_value(format.field().kind),
            Storage::Text if format.field().kind == ValueType::Binary => Ok(self.read_bytes()?.into()),
            Storage::Text => Ok(format.parse(&self.read_text()?)?.into_owned()),
            Storage::Indexed(values) => {
                let index = self.read_i32()?;
                let Some(value) = values.get(index as usize) else {
                    fail!(MalformedInput, "the index {index} is not one of the field's {} values", values.len())
                };
                Ok(value.clone())
            }
        }
    }

    fn read_value(&mut self, kind: ValueType) -> StepResult<Value<'static>> {
        Ok(match kind {
            ValueType::None => fail!(MalformedInput, "a field without a type has a value"),
            ValueType::String => self.read_text()?.into(),
            ValueType::Integer => self.read_i64()?.into(),
            ValueType::Number => f64::from_be_bytes(self.read_array()?).into(),
            ValueType::BigNumber => self.read_text()?.parse::<Decimal>()?.into(),
            ValueType::Date => Value::Date(self.read_i64()?),
            ValueType::Timestamp => {
                let seconds = self.read_i64()?.div_euclid(1000);
                Value::Timestamp(
                    i128::from(seconds) * NANOS_PER_SECOND + i128::from(self.read_i32()?).rem_euclid(NANOS_PER_SECOND),
                )
            }
            ValueType::Boolean => self.read_bool()?.into(),
            ValueType::Binary => self.read_bytes()?.into(),
            ValueType::InternetAddress => {
                let bytes = self.read_bytes()?;
                let address = <[u8; 4]>::try_from(&*bytes)
                    .map(IpAddr::from)
                    .or_else(|_| <[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
                let Ok(address) = address else {
                    fail!(MalformedInput, "an IP address has {} bytes, not 4 or 16", bytes.len())
                };
                samovar_shared::value::format_ip_address(address).into()
            }
        })
    }
}
