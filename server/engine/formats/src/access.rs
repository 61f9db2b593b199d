//! Reads the tables of Microsoft Access files, one page at a time. Entry point: [`AccessTable`].

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::panic::AssertUnwindSafe;

use jetdb::{ColumnDef, ColumnType, FileError, ObjectType, PageReader, TableDef, TableRows};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::FileReader;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::names::is_same_name;
use samovar_shared::value::{Decimal, Field, FormatSettings, MILLIS_PER_DAY, TextFormat, Value, ValueError, ValueType};

/// The days from 1899-12-30, which is Access's day 0, to 1970-01-01.
const EPOCH_DAY: i64 = 25_569;

/// Adds the unwind-safety markers that the library requires to a file.
struct Source(AssertUnwindSafe<FileReader>);

impl Read for Source {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.0.0.read(output)
    }
}

impl Seek for Source {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.0.seek(position)
    }
}

fn convert_error(error: FileError) -> StepError {
    match error {
        FileError::PasswordRequired => {
            StepError::from_code(ErrorCode::Unsupported, "encrypted files are not supported")
        }
        other => StepError::from_code(ErrorCode::MalformedInput, format!("not a valid Access file: {other}")),
    }
}

pub struct AccessTable {
    reader: PageReader,
    definition: TableDef,
    calculated_types: HashMap<String, ColumnType>,
}

impl AccessTable {
    /// `file` must be seekable. `table_name` is matched in any letter case.
    pub fn open(file: FileReader, table_name: &str) -> StepResult<Self> {
        let mut reader = PageReader::open_reader(Source(AssertUnwindSafe(file))).map_err(convert_error)?;
        let catalog = jetdb::read_catalog(&mut reader).map_err(convert_error)?;
        let tables = catalog.iter().filter(|entry| entry.object_type == ObjectType::Table);
        let Some(entry) = tables.clone().find(|entry| is_same_name(&entry.name, table_name)) else {
            let names: Vec<_> = tables.filter(|entry| !entry.is_system_or_hidden()).map(|entry| &*entry.name).collect();
            fail!(InvalidSetting, "there is no table {table_name:?}; the tables are {}", names.join(", "));
        };
        let definition = jetdb::read_table_def(&mut reader, &entry.name, entry.table_page).map_err(convert_error)?;
        let calculated_types = jetdb::calculated_column_types_in(&catalog, &definition);
        Ok(Self { reader, definition, calculated_types })
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// Returns a field for each column, of the type of its values.
    pub fn list_fields(&self) -> Vec<Field> {
        let build_field = |column: &ColumnDef| {
            let kind = match self.calculated_types.get(&column.name.to_lowercase()).unwrap_or(&column.col_type) {
                ColumnType::Boolean => ValueType::Boolean,
                ColumnType::Byte
                | ColumnType::Int
                | ColumnType::Long
                | ColumnType::BigInt
                | ColumnType::ComplexType => ValueType::Integer,
                ColumnType::Float | ColumnType::Double => ValueType::Number,
                ColumnType::Money | ColumnType::Numeric => ValueType::BigNumber,
                ColumnType::Timestamp => ValueType::Date,
                ColumnType::DateTimeExtended => ValueType::Timestamp,
                ColumnType::Text | ColumnType::Memo | ColumnType::Guid => ValueType::String,
                _ => ValueType::Binary,
            };
            Field::new(&column.name, kind)
        };
        self.definition.columns.iter().map(build_field).collect()
    }

    /// Calls `on_row` with the values of `column_indexes` in each row. Dates are in the zone of `format_settings`.
    pub fn read_rows(
        &mut self,
        column_indexes: &[usize],
        format_settings: &FormatSettings,
        on_row: &mut dyn FnMut(Vec<Value<'_>>) -> StepResult,
    ) -> StepResult {
        let mut rows = TableRows::new(&self.definition, &self.calculated_types).with_columns(column_indexes);
        for row_number in 1_u64.. {
            let describe_row = || format!("row {row_number}");
            let row = rows.next_row(&mut self.reader).map_err(convert_error).with_context(describe_row)?;
            if rows.skipped_rows() > 0 {
                fail!(MalformedInput, "row {row_number} of the table {:?} is corrupt", self.definition.name);
            }
            let Some(row) = row else { break };
            let values = column_indexes.iter().map(|index| {
                convert_value(&row.values[*index], format_settings).in_field(&self.definition.columns[*index].name)
            });
            on_row(values.collect::<StepResult<_>>().with_context(describe_row)?)?;
        }
        Ok(())
    }
}

fn convert_value<'a>(value: &'a jetdb::Value, format_settings: &FormatSettings) -> Result<Value<'a>, ValueError> {
    use jetdb::Value as Jet;
    Ok(match value {
        Jet::Null => Value::Null,
        Jet::Bool(flag) => Value::Boolean(*flag),
        Jet::Byte(number) => Value::Integer((*number).into()),
        Jet::Int(number) => Value::Integer((*number).into()),
        Jet::Long(number) => Value::Integer((*number).into()),
        Jet::BigInt(number) => Value::Integer(*number),
        Jet::Float(number) => Value::Number(crate::widen_float(*number)),
        Jet::Double(number) => Value::Number(*number),
        Jet::Text(text) | Jet::Guid(text) => Value::String(text.into()),
        Jet::Binary(bytes) => Value::Binary(bytes.into()),
        Jet::Money(text) | Jet::Numeric(text) => Value::BigNumber(
            text.parse::<Decimal>()
                .map_err(|_| ValueError::from_conversion(text, format!("{text:?} is not a number")))?,
        ),
        Jet::Timestamp(days) if days.abs() < 3e6 => {
            // The fraction is the time of day, also before day 0.
            let millis_of_day = (days.fract().abs() * MILLIS_PER_DAY as f64).round() as i64;
            let wall_millis = (*days as i64 - EPOCH_DAY) * MILLIS_PER_DAY + millis_of_day;
            Value::Date(format_settings.zone().resolve_wall_millis(wall_millis))
        }
        Jet::Timestamp(days) => {
            return Err(ValueError::from_conversion(&days.to_string(), format!("day {days} is not a valid date")));
        }
        Jet::DateTimeExtended(text) => {
            const MIDNIGHT: &str = "0000-00-00 00:00:00.000000000";
            let format = Field::new("", ValueType::Timestamp).with_mask("yyyy-MM-dd HH:mm:ss.SSSSSSSSS");
            let padded_text = format!("{text}{}", MIDNIGHT.get(text.len()..).unwrap_or_default());
            TextFormat::new(&format, format_settings).parse(&padded_text)?.into_owned()
        }
        _ => return Err(ValueError::new(Failure::new(ErrorCode::Unsupported, "the column's type is not supported"))),
    })
}
