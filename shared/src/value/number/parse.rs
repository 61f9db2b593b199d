//! Parses numbers. Only a mask's prefix, suffix and symbols apply; its digit counts are ignored.

use super::{INFINITY, NOT_A_NUMBER, NumberFormat};
use crate::value::Decimal;
use crate::value::digits::{get_digit_value, parse_digits_saturating, split_digits};

pub(in crate::value) enum ParsedNumber {
    Finite { value: Decimal, is_negative: bool, shift: i32 },
    NotFinite(f64),
}

impl ParsedNumber {
    pub fn to_decimal(&self) -> Option<Decimal> {
        match self {
            Self::Finite { value, shift: 0, .. } => Some(value.clone()),
            Self::Finite { value, shift, .. } => value.divide(&10i64.pow(*shift as u32).into()),
            Self::NotFinite(_) => None,
        }
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Finite { value, is_negative, shift } => {
                (value.to_f64() / f64::from(10i32.pow(*shift as u32))).copysign(if *is_negative { -1.0 } else { 1.0 })
            }
            Self::NotFinite(number) => *number,
        }
    }
}

impl NumberFormat {
    /// The number that the text starts with, and the text after it.
    pub fn parse_prefix<'a>(&self, text: &'a str) -> Option<(ParsedNumber, &'a str)> {
        if let Some(rest) = text.strip_prefix(NOT_A_NUMBER) {
            return Some((ParsedNumber::NotFinite(f64::NAN), rest));
        }
        let positive = &self.mask.positive;
        let negative = &self.mask.negative;
        let (signs, body) = strip_longest_affix(text, [Some(&positive.prefix), Some(&negative.prefix)])?;
        let (digits, rest) = match body.strip_prefix(INFINITY) {
            Some(rest) => (None, rest),
            None => self.split_number(body).map(|(digits, rest)| (Some(digits), rest))?,
        };
        let ([is_positive, is_negative], rest) =
            strip_longest_affix(rest, [signs[0].then_some(&positive.suffix), signs[1].then_some(&negative.suffix)])?;
        if is_positive == is_negative {
            return None;
        }
        let parsed = match digits {
            Some(value) => ParsedNumber::Finite {
                value: if is_negative { -&value } else { value },
                is_negative,
                shift: self.mask.shift,
            },
            None => ParsedNumber::NotFinite(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY }),
        };
        Some((parsed, rest))
    }

    fn split_number<'a>(&self, text: &'a str) -> Option<(Decimal, &'a str)> {
        let is_grouping_separator = |c: char| self.mask.group_size > 0 && c == self.grouping && c != self.decimal;
        let (integer_part, rest) = text
            .split_at(text.find(|c| get_digit_value(c).is_none() && !is_grouping_separator(c)).unwrap_or(text.len()));
        let (fraction_part, mut rest) = rest.strip_prefix(self.decimal).map_or(("", rest), split_digits);
        let mut scale = fraction_part.chars().count() as i64;
        if let Some(exponent) = rest.strip_prefix('E') {
            let is_negative = exponent.starts_with('-');
            let (digits, after) = split_digits(&exponent[is_negative.into()..]);
            if !digits.is_empty() {
                scale = scale.saturating_add(parse_digits_saturating(digits) * if is_negative { 1 } else { -1 });
                rest = after;
            }
        }
        // A grouping separator belongs to the number only if a digit follows it.
        if let Some(before_separator) =
            integer_part.strip_suffix(is_grouping_separator).filter(|_| fraction_part.is_empty())
        {
            rest = &text[before_separator.len()..];
        }
        let digits =
            integer_part.chars().chain(fraction_part.chars()).filter_map(get_digit_value).map(|digit| digit + b'0');
        digits.clone().next()?;
        Some((Decimal::from_digits(false, digits, scale)?, rest))
    }
}

/// Strips the longer matching affix, and returns whether it was the positive one, the negative one, or both.
fn strip_longest_affix<'a>(text: &'a str, affixes: [Option<&String>; 2]) -> Option<([bool; 2], &'a str)> {
    let lengths = affixes.map(|affix| affix.filter(|affix| text.starts_with(affix.as_str())).map(String::len));
    let longest = lengths[0].max(lengths[1])?;
    Some((lengths.map(|length| length == Some(longest)), &text[longest..]))
}
