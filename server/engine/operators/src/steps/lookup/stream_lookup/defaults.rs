//! The default values for a row with no match.

use samovar_compute::relational::MISSING;
use samovar_shared::steps::lookup::stream_lookup::StreamLookup;

use crate::prelude::*;

pub struct Defaults {
    pub row: Batch,
    /// Set if a default cannot be converted to its field's type. It is raised only when a row needs the default.
    type_error: Option<String>,
}

impl Defaults {
    pub fn new(step: &StreamLookup, fields: &[Field], format_settings: &FormatSettings) -> StepResult<Self> {
        let mut type_error = None;
        let mut row = Vec::new();
        for (value, field) in step.values.iter().zip(fields) {
            let converter = Converter::new(&Field::new("", value.kind), field, format_settings);
            row.push(converter.convert(value.parse_default(&value.default, format_settings)?).unwrap_or_else(
                |cause| {
                    type_error =
                        Some(format!("the default of {:?} is not of its type, {}: {cause}", field.name, field.kind));
                    Value::Null
                },
            ));
        }
        Ok(Self { row: Batch::repeat(Arc::new(fields.to_vec().into()), &row, 1)?, type_error })
    }

    pub fn reject_invalid_default(&self, matches: &[u32], rejects: &mut Rejects) {
        if let Some(type_error) = &self.type_error
            && let Some(row) = matches.iter().position(|key_id| *key_id == MISSING)
        {
            rejects.add(row, RowError::fatal(type_error));
        }
    }
}
