//! Settings shared by several string steps.

use crate::steps::prelude::*;

/// The input field and output field of a string operation.
#[derive(Clone, Debug, Settings)]
pub struct StringFieldMapping {
    /// The String field to read.
    #[setting(xml = "in_stream_name", label = "Field", required)]
    pub input: InputField,
    /// A new field for the result. If blank, the result replaces the value.
    #[setting(xml = "out_stream_name", label = "New field", variables)]
    pub output: NewField,
}

impl StringFieldMapping {
    /// Appends the output field to `row` if one is named, and returns the field that receives the result.
    pub(crate) fn resolve_output_field<'a>(
        &self,
        row: &'a mut Fields,
        length: i32,
        variables: &Variables,
    ) -> Option<&'a mut Field> {
        let name = self.output.resolve(variables);
        let index = if name.is_empty() {
            row.find_index(&self.input)?
        } else {
            row.push(Field::new(name, ValueType::String).with_size(length, -1));
            row.len() - 1
        };
        let field = row.get_attributes_mut(index);
        field.lazy = false;
        Some(field)
    }
}

/// A field that is parsed from a substring of another field.
#[derive(Clone, Debug, Settings)]
pub struct SubstringField {
    /// The name of the field.
    pub name: NewField,
    pub format: FieldFormat,
    /// The text that represents null, compared case-insensitively.
    #[setting(xml = "nullif")]
    pub null_if: String,
    /// The text to parse instead of a missing or null substring.
    #[setting(xml = "ifnull", label = "Default")]
    pub if_null: String,
    /// The side from which white space is trimmed.
    #[setting(xml = "trimtype")]
    pub trim: Trim,
}

impl SubstringField {
    pub fn build_field(&self) -> Field {
        Field { trim: self.trim, ..self.format.build_field(&self.name) }
    }
}
