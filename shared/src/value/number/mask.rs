//! Parses a number mask such as `#,##0.00;(#,##0.00)`.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Affixes {
    pub prefix: String,
    pub suffix: String,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Mask {
    pub positive: Affixes,
    pub negative: Affixes,
    pub min_integer_digits: usize,
    /// Applies only with an exponent: otherwise the integer part is never truncated.
    pub max_integer_digits: usize,
    pub min_fraction_digits: usize,
    pub max_fraction_digits: usize,
    /// 0 for no grouping.
    pub group_size: usize,
    pub always_shows_point: bool,
    /// 0 for no exponent.
    pub exponent_digits: usize,
    /// The power of ten by which the value is multiplied: 2 for percent, 3 for per mille.
    pub shift: i32,
    pub is_currency: bool,
}

/// The positive or negative subpattern. Java collects placeholders from all of it, so `000-00` is `00000-`.
#[derive(Default)]
struct Subpattern {
    affixes: Affixes,
    placeholders: String,
    exponent_digits: Option<usize>,
    shift: i32,
    is_currency: bool,
}

impl Subpattern {
    fn parse(chars: &mut Peekable<Chars>, currency: &str, currency_code: &str) -> Result<Self, &'static str> {
        let mut subpattern = Self::default();
        let mut is_quoted = false;
        let mut after_placeholder = false;
        while let Some(c) = chars.next() {
            let affix = if subpattern.placeholders.is_empty() {
                &mut subpattern.affixes.prefix
            } else {
                &mut subpattern.affixes.suffix
            };
            let follows_placeholder = std::mem::take(&mut after_placeholder);
            match c {
                '\'' if chars.next_if_eq(&'\'').is_none() => is_quoted = !is_quoted,
                _ if is_quoted => affix.push(c),
                '#' | '0' | ',' | '.' => {
                    subpattern.placeholders.push(c);
                    after_placeholder = true;
                }
                'E' if follows_placeholder => {
                    subpattern.exponent_digits = Some(std::iter::from_fn(|| chars.next_if(|&c| c == '0')).count());
                }
                ';' if subpattern.placeholders.is_empty() => return Err("has no digits before its semicolon"),
                ';' => break,
                '¤' => {
                    affix.push_str(if chars.next_if_eq(&'¤').is_some() { currency_code } else { currency });
                    subpattern.is_currency = true;
                }
                '%' | '‰' if subpattern.shift != 0 => return Err("has more than one percent sign"),
                '%' | '‰' => {
                    subpattern.shift = if c == '%' { 2 } else { 3 };
                    affix.push(c);
                }
                _ => affix.push(c),
            }
        }
        if is_quoted { Err("has a quote that is not closed") } else { Ok(subpattern) }
    }
}

impl Mask {
    pub fn parse(text: &str, currency: &str, currency_code: &str) -> Result<Self, &'static str> {
        let mut chars = text.chars().peekable();
        let positive = Subpattern::parse(&mut chars, currency, currency_code)?;
        let negative =
            chars.peek().is_some().then(|| Subpattern::parse(&mut chars, currency, currency_code)).transpose()?;
        let mut mask = Self::from_placeholders(&positive.placeholders)?;
        if positive.exponent_digits == Some(0) {
            return Err("needs a 0 after its E");
        }
        mask.exponent_digits = positive.exponent_digits.unwrap_or(0);
        mask.shift = positive.shift;
        mask.is_currency = positive.is_currency || negative.as_ref().is_some_and(|subpattern| subpattern.is_currency);
        let with_minus = Affixes { prefix: format!("-{}", positive.affixes.prefix), ..positive.affixes.clone() };
        mask.negative = negative
            .map(|subpattern| subpattern.affixes)
            .filter(|affixes| *affixes != positive.affixes)
            .unwrap_or(with_minus);
        mask.positive = positive.affixes;
        Ok(mask)
    }

    fn from_placeholders(placeholders: &str) -> Result<Self, &'static str> {
        let (integer_part, fraction_part) = placeholders.split_once('.').unwrap_or((placeholders, ""));
        if fraction_part.contains('.') {
            return Err("has two decimal points");
        }
        let group_size = integer_part.rsplit_once(',').map(|(_, group)| group.len());
        if group_size == Some(0) || fraction_part.contains(',') {
            return Err(
                "has a comma with no integer digits after it: write the mask as #,##0.00 and set the symbols separately",
            );
        }
        let mut integer_part = integer_part.replace(',', "");
        let mut fraction_part = fraction_part.to_owned();
        let has_point = placeholders.contains('.');
        if has_point && !placeholders.contains('0') {
            // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
            if integer_part.pop().is_some() {
                integer_part.push('0');
            } else if !fraction_part.is_empty() {
                fraction_part.replace_range(..1, "0");
            }
        }
        let required_integer_part = integer_part.trim_start_matches('#');
        let required_fraction_part = fraction_part.trim_end_matches('#');
        if required_integer_part.contains('#') || required_fraction_part.contains('#') {
            return Err("has a # between a 0 and the decimal point");
        }
        Ok(Self {
            min_integer_digits: required_integer_part.len(),
            max_integer_digits: integer_part.len(),
            min_fraction_digits: required_fraction_part.len(),
            max_fraction_digits: fraction_part.len(),
            group_size: group_size.unwrap_or(0),
            always_shows_point: has_point && (integer_part.is_empty() || fraction_part.is_empty()),
            ..Self::default()
        })
    }
}
