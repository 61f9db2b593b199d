//! Detects a decimal separator that a field would skip as its grouping symbol: Java parses `1234,5` as 12345.

use samovar_shared::value::{TextFormat, ValueError, quote_text};

/// The comma or period that a numeric field skips as its grouping symbol, if any.
#[derive(Clone, Copy)]
pub struct GroupingCheck(Option<char>);

impl GroupingCheck {
    pub fn from_format(format: &TextFormat) -> Self {
        let is_skipped =
            |separator: &char| format.parse_number(&format!("1{separator}1")).is_ok_and(|number| number == Some(11.0));
        Self([',', '.'].into_iter().filter(|_| format.field().kind.is_numeric()).find(is_skipped))
    }

    /// Fails if one or two digits follow the last grouping symbol in `text`, which no grouping convention produces.
    pub fn check(self, text: &str) -> Result<(), ValueError> {
        if let Some(separator) = self.0
            && let Some((_, last_group)) = text.trim_end().rsplit_once(separator)
            && matches!(last_group.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9'])
        {
            let hint = "if it is the decimal separator, set the field's decimal and grouping symbols";
            return Err(ValueError::new(format!(
                "{} has {separator:?} at an invalid grouping position; {hint}",
                quote_text(text)
            )));
        }
        Ok(())
    }
}
