//! The columns that many grids share to describe a field.

use super::{Mask, NewField, Settings};
use crate::value::{Field, Trim, ValueType};

/// A value type and its text format.
#[derive(Clone, Debug, PartialEq, Settings)]
pub struct FieldFormat {
    /// The type of the field's values.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The number or date mask, such as `#.00` or `yyyy-MM-dd`.
    #[setting(xml = "format", label = "Format")]
    pub mask: Mask,
    /// The currency symbol, which replaces ¤ in the mask.
    pub currency: String,
    /// The decimal separator.
    pub decimal: String,
    /// The thousands separator.
    pub group: String,
    /// The length in characters or digits, or -1 for unspecified.
    #[setting(absent = -1)]
    pub length: i32,
    /// The number of fractional digits, or -1 for unspecified.
    #[setting(absent = -1)]
    pub precision: i32,
}

impl FieldFormat {
    /// Builds a field with all of these settings, including an empty mask.
    pub fn build_field(&self, name: &str) -> Field {
        let field = Field::new(name, self.kind).with_size(self.length, self.precision).with_mask(&self.mask);
        field.with_symbols(&self.decimal, &self.group, &self.currency)
    }
}

/// A field that is read from text.
#[derive(Clone, Debug, PartialEq, Settings)]
pub struct FieldSpec {
    /// The name of the field.
    pub name: NewField,
    pub format: FieldFormat,
    /// The side from which white space is trimmed.
    #[setting(xml = "trim_type")]
    pub trim: Trim,
}

impl FieldSpec {
    pub fn build_field(&self) -> Field {
        Field { trim: self.trim, ..self.format.build_field(&self.name) }
    }
}
