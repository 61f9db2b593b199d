//! One column of a batch, formatted as text.

use samovar_core::batch::Batch;
use samovar_core::binding::find_column_index;
use samovar_core::error::{ErrorContext, StepResult};
use samovar_shared::value::{Field, Fields, FormatSettings, TextFormat, Value};

/// Formats one column of a batch as text, with a validated format.
pub struct TextColumn {
    index: usize,
    format: TextFormat,
}

impl TextColumn {
    pub fn new(index: usize, field: &Field, format_settings: &FormatSettings) -> StepResult<Self> {
        let format = TextFormat::new(field, format_settings);
        format.validate().in_field(&field.name)?;
        Ok(Self { index, format })
    }

    /// Binds the field `name` of `input`, with that field's format.
    pub fn from_name(input: &Fields, name: &str, format_settings: &FormatSettings) -> StepResult<Self> {
        let index = find_column_index(input, name)?;
        Self::new(index, &input[index], format_settings)
    }

    /// Like `from_name`, but returns `None` if `name` is empty.
    pub fn from_optional_name(
        input: &Fields,
        name: &str,
        format_settings: &FormatSettings,
    ) -> StepResult<Option<Self>> {
        (!name.is_empty()).then(|| Self::from_name(input, name, format_settings)).transpose()
    }

    pub fn format(&self) -> &TextFormat {
        &self.format
    }

    pub fn get_value<'a>(&self, rows: &'a Batch, row: usize) -> Value<'a> {
        rows.column(self.index).get(row)
    }

    pub fn get_text(&self, rows: &Batch, row: usize) -> Option<String> {
        self.format.format(&self.get_value(rows, row))
    }

    /// Whether Kettle treats the value as null, which by default includes the empty string.
    pub fn is_null(&self, rows: &Batch, row: usize) -> bool {
        self.format.format_settings().is_null(&self.get_value(rows, row))
    }
}
