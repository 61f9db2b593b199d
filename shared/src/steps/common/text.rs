//! Settings that the text file steps share.

use crate::steps::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Compression {
    None,
    #[choice(code = "GZip", label = "GZip")]
    Gzip,
    Zip,
    #[choice(unsupported)]
    Snappy,
    #[choice(code = "Hadoop-snappy", label = "Hadoop Snappy", unsupported)]
    HadoopSnappy,
}

impl Compression {
    /// Returns `setting`, or falls back to the legacy flag `is_zipped`.
    pub fn from_settings(setting: Option<Self>, is_zipped: bool) -> Self {
        setting.unwrap_or(if is_zipped { Self::Zip } else { Self::None })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum InputLineEnding {
    #[choice(code = "mixed")]
    Mixed,
    #[choice(code = "DOS", label = "DOS (CRLF)")]
    Dos,
    #[choice(label = "Unix (LF)")]
    Unix,
}

/// A field that is written as text.
#[derive(Clone, Debug, Settings)]
pub struct OutputField {
    /// The field to write.
    #[setting(required)]
    pub name: InputField,
    pub format: FieldFormat,
    /// The text to write for a null value.
    #[setting(xml = "nullif", label = "Null text")]
    pub null_text: String,
    /// The side from which white space is trimmed in a String.
    #[setting(xml = "trim_type")]
    pub trim: Trim,
}

impl OutputField {
    /// Returns the input `field` with these settings. Its type is unchanged, and so is its mask unless one is set.
    pub fn apply_to_field(&self, field: &Field) -> Field {
        let FieldFormat { mask, decimal, group, currency, length, precision, .. } = &self.format;
        let sized_field = field.clone().with_size(*length, *precision).with_symbols(decimal, group, currency);
        Field {
            trim: self.trim,
            padded: true,
            ..if mask.is_empty() { sized_field } else { sized_field.with_mask(mask) }
        }
    }
}
