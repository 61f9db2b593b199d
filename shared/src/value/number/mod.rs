//! Java's `DecimalFormat`.

mod fast_parse;
mod mask;
mod parse;
mod write;

pub use fast_parse::{FastNumberParser, PackedNumber};
use mask::Mask;
pub(super) use parse::ParsedNumber;
pub use write::double_to_string;

use super::{Field, Locale};

const NOT_A_NUMBER: &str = "\u{fffd}";
const INFINITY: &str = "∞";

#[derive(Debug, Clone)]
pub(super) struct NumberFormat {
    mask: Mask,
    decimal: char,
    grouping: char,
    pub fast_parser: Option<FastNumberParser>,
    /// The decimal symbol, if the fast output path applies: no exponent or suffix, and grouping only by thousands.
    fast_decimal_symbol: Option<u8>,
}

impl NumberFormat {
    pub fn new(text: &str, field: &Field, locale: &Locale) -> Result<Self, String> {
        let currency = if field.currency_symbol.is_empty() { locale.currency_symbol } else { &field.currency_symbol };
        let mask = Mask::parse(text, currency, locale.currency_code)
            .map_err(|reason| format!("the number format {text:?} {reason}"))?;
        // Java has a separate decimal symbol for currency, which Kettle never sets.
        let decimal = field.decimal_symbol.chars().next().filter(|_| !mask.is_currency).unwrap_or(locale.decimal);
        let grouping = field.grouping_symbol.chars().next().unwrap_or(locale.grouping);
        let fast_point = u8::try_from(decimal).ok().filter(|point| {
            let has_simple_affixes =
                mask.negative.prefix == "-" && mask.positive.suffix.is_empty() && mask.negative.suffix.is_empty();
            has_simple_affixes && mask.shift == 0 && point.is_ascii_punctuation() && *point != b'-'
        });
        let is_grouping_separator =
            |symbol: &u8| mask.group_size > 0 && (symbol.is_ascii_punctuation() || *symbol == b' ') && *symbol != b'-';
        let group = u8::try_from(grouping).ok().filter(is_grouping_separator);
        let fast_parser =
            fast_point.filter(|_| mask.positive.prefix.is_empty()).map(|point| FastNumberParser { point, group });
        let fast_decimal_symbol = fast_point.filter(|_| {
            mask.positive.prefix.len() <= 1
                && (mask.group_size == 0 || mask.group_size == 3 && mask.min_integer_digits <= 1)
                && (mask.exponent_digits, mask.always_shows_point) == (0, false)
                && mask.min_fraction_digits <= write::MAX_FAST_FRACTION_DIGITS
        });
        Ok(Self { mask, decimal, grouping, fast_parser, fast_decimal_symbol })
    }

    #[cfg(any(test, feature = "fuzzing"))]
    pub fn without_fast_paths(self) -> Self {
        Self { fast_parser: None, fast_decimal_symbol: None, ..self }
    }
}
