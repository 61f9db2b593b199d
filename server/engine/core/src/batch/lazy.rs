//! Lazily converted values whose text cannot be parsed as their field's type.
//!
//! Such a value is null, and its source text is prefixed with the error message, so that the message follows the row
//! through every sort, join and spill.

use arrow_array::Array;

use super::Column;

/// A Unicode noncharacter that terminates the error message.
const DELIMITER: char = '\u{ffff}';

pub struct UnconvertedValue<'a> {
    /// Names the file, line and field that `text` was read from, and the conversion error.
    pub error: &'a str,
    pub text: &'a str,
}

impl UnconvertedValue<'_> {
    pub fn to_source_text(&self) -> String {
        format!("{}{DELIMITER}{}", self.error.replace(DELIMITER, ""), self.text)
    }

    /// Returns the cell text for a preview.
    pub fn to_preview_text(&self) -> String {
        format!("<invalid: {}>", samovar_shared::value::quote_text(self.text))
    }
}

impl Column {
    #[inline]
    pub fn get_unconverted(&self, row: usize) -> Option<UnconvertedValue<'_>> {
        let source = self.source().filter(|source| source.is_valid(row))?;
        self.validity().filter(|validity| validity.is_null(row))?;
        source.value(row).split_once(DELIMITER).map(|(error, text)| UnconvertedValue { error, text })
    }
}
