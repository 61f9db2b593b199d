//! Binds the columns of a Parquet or Avro file to input fields, and converts their values.

use arrow_array::{Array, ArrayRef};
use samovar_formats::typed_columns::{ColumnSpec, ColumnType};
use samovar_shared::steps::output::parquet_output::MAX_DECIMAL_PRECISION;
use samovar_shared::value::Decimal;

use crate::common::columns::{convert_column, replace_rows};
use crate::prelude::*;

/// The type of a BigNumber field that has no valid length and precision.
const DEFAULT_DECIMAL_TYPE: ColumnType = ColumnType::Decimal { precision: 38, scale: 18 };

/// A row of the step's grid.
#[derive(Clone, Copy)]
pub struct ColumnSettings<'a> {
    pub field_name: &'a str,
    /// Empty for the name of the field.
    pub column_name: &'a str,
    /// `None` derives the type from the field.
    pub column_type: Option<ColumnType>,
    /// The scale of a Double whose type is derived.
    pub scale: i32,
    pub is_nullable: bool,
    pub default_text: &'a str,
}

pub struct OutputColumn {
    pub spec: ColumnSpec,
    pub input_index: usize,
    converter: Converter,
    /// One row, which replaces null in a column that is not nullable.
    default_value: Option<Column>,
}

impl OutputColumn {
    /// If `all_settings` is empty, each field of `input` is a column. `input` is `None` if no row arrives.
    pub fn bind_all(
        all_settings: &[ColumnSettings<'_>],
        input: Option<&Fields>,
        format_settings: &FormatSettings,
    ) -> StepResult<Vec<Self>> {
        let mut columns: Vec<Self> = Vec::new();
        let mut add_column = |input_index: usize, field: &Field, settings: Option<&ColumnSettings<'_>>| {
            let name =
                settings.map(|settings| settings.column_name).filter(|name| !name.is_empty()).unwrap_or(&field.name);
            if columns.iter().any(|column| column.spec.name == name) {
                fail!(InvalidSetting, "the column {name:?} is listed twice");
            }
            let column_type = settings
                .and_then(|settings| settings.column_type)
                .unwrap_or_else(|| derive_column_type(field, settings.map_or(0, |settings| settings.scale)));
            let is_nullable = settings.is_none_or(|settings| settings.is_nullable);
            let target = Field::new(&field.name, column_type.get_value_type());
            let default_text =
                settings.map(|settings| settings.default_text).filter(|text| !is_nullable && !text.is_empty());
            let default_value = default_text.map(|text| parse_default(text, field, target.kind, format_settings));
            columns.push(Self {
                spec: ColumnSpec { name: name.to_owned(), column_type, is_nullable },
                input_index,
                converter: Converter::new(field, &target, format_settings),
                default_value: default_value.transpose().with_context(|| "Default value").in_field(&field.name)?,
            });
            Ok(())
        };
        if all_settings.is_empty() {
            input.into_iter().flatten().enumerate().try_for_each(|(index, field)| add_column(index, field, None))?;
        }
        for settings in all_settings {
            match input {
                Some(input) => {
                    let index = find_column_index(input, settings.field_name)?;
                    add_column(index, &input[index], Some(settings))?;
                }
                // The default value is unused, and its mask is unknown.
                None => {
                    let settings = ColumnSettings { default_text: "", ..*settings };
                    add_column(0, &Field::new(settings.field_name, ValueType::String), Some(&settings))?;
                }
            }
        }
        Ok(columns)
    }

    /// A row that cannot be written is added to `rejects`.
    fn encode_batch(
        &self,
        batch: &Batch,
        format_settings: &FormatSettings,
        rejects: &mut Rejects,
    ) -> StepResult<ArrayRef> {
        let name = &self.converter.target().name;
        let mut on_error = |row: usize, cause: ValueError| rejects.add(row, RowError::fatal(cause.in_field(name)));
        let mut column = convert_column(batch.column(self.input_index), &self.converter, &mut on_error)?;
        if let Values::String(texts) = column.values()
            && !format_settings.empty_differs_from_null
            && texts.lengths().enumerate().any(|(row, length)| length == 0 && texts.is_valid(row))
        {
            column = column.take(&texts.lengths().zip(0..).map(|(length, row)| (length > 0).then_some(row)).collect());
        }
        if let Some(nulls) = column.validity().filter(|nulls| !self.spec.is_nullable && nulls.null_count() > 0) {
            match &self.default_value {
                Some(default_value) => {
                    column = replace_rows(&column, default_value, |row| nulls.is_null(row).then_some(0))
                }
                None => {
                    let message = "the value is null, but the column is not nullable and has no default value";
                    let row = nulls.iter().position(|is_valid| !is_valid).unwrap_or(0);
                    on_error(row, ValueError::new(Failure::new_data_free(ErrorCode::InvalidValue, message)));
                }
            }
        }
        self.spec.column_type.encode_column(&column, format_settings, &mut on_error)
    }
}

/// Returns the array of each of `columns`, and the rows of `batch` that cannot be written.
pub fn encode_columns(
    columns: &[OutputColumn],
    batch: &Batch,
    format_settings: &FormatSettings,
) -> StepResult<(Vec<ArrayRef>, Rejects)> {
    let mut rejects = Rejects::default();
    let arrays = columns.iter().map(|column| column.encode_batch(batch, format_settings, &mut rejects));
    let arrays = arrays.collect::<StepResult<_>>()?;
    Ok((arrays, rejects))
}

/// Resolves `stem` followed by `suffix`. Fails if that file exists, unless `can_overwrite` is set.
pub fn resolve_output_path(cx: &StepContext, stem: &str, suffix: &str, can_overwrite: bool) -> StepResult<FileUrl> {
    if stem.is_empty() {
        fail!(InvalidSetting, "the file name is empty");
    }
    let path = cx.files().resolve_url(&format!("{stem}{suffix}"))?;
    if !can_overwrite && cx.io().allows_writes() && path.try_exists()? {
        fail!(FileUnwritable, "{path} exists; enable \"Overwrite existing file\" to replace it");
    }
    Ok(path)
}

fn derive_column_type(field: &Field, scale: i32) -> ColumnType {
    match field.kind {
        ValueType::Integer => ColumnType::Int64,
        ValueType::Number => ColumnType::Double { scale },
        ValueType::BigNumber => {
            let has_size =
                (1..=MAX_DECIMAL_PRECISION).contains(&field.length) && (0..=field.length).contains(&field.precision);
            let sized_type = ColumnType::Decimal { precision: field.length as u8, scale: field.precision as i8 };
            if has_size { sized_type } else { DEFAULT_DECIMAL_TYPE }
        }
        ValueType::Boolean => ColumnType::Boolean,
        ValueType::Date => ColumnType::TimestampMillis,
        ValueType::Timestamp => ColumnType::TimestampMicros,
        ValueType::Binary => ColumnType::Binary,
        _ => ColumnType::Utf8,
    }
}

/// A number has no mask. A date has the mask of `field`, or is a number of milliseconds since 1970.
fn parse_default(text: &str, field: &Field, kind: ValueType, format_settings: &FormatSettings) -> StepResult<Column> {
    let is_date = matches!(kind, ValueType::Date | ValueType::Timestamp);
    let text_field = if is_date && !field.mask.is_empty() {
        Field::new("", ValueType::Date).with_mask(&field.mask)
    } else {
        Field::new("", ValueType::Date)
    };
    let format = TextFormat::new(&text_field, format_settings);
    let value = match (kind, text.trim().parse::<Decimal>()) {
        (ValueType::Integer | ValueType::Number | ValueType::BigNumber, Ok(number)) => Value::BigNumber(number),
        (ValueType::Integer | ValueType::Number | ValueType::BigNumber, Err(_)) => {
            fail!(InvalidSetting, "{text:?} is not a number")
        }
        (ValueType::Date | ValueType::Timestamp, _) => {
            format.parse(text).or_else(|cause| text.parse().map(Value::Date).map_err(|_| cause))?
        }
        (ValueType::String, _) => return Column::repeat(kind, &text.into(), 1),
        _ => text.into(),
    };
    Column::repeat(kind, &format.convert(value, kind)?, 1)
}
