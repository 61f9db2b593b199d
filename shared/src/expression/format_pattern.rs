//! Parses the pattern of Java's `String.format`.

use super::ParseError;

const MAX_WIDTH: usize = 1_000_000;
const DATE_CONVERSIONS: &str = "HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc";

/// `%[index$][flags][width][.precision]conversion`.
pub struct Specifier<'a> {
    pub text: &'a str,
    /// 0-based. `None` for `%%` and `%n`.
    pub argument_index: Option<usize>,
    pub flags: &'a str,
    pub width: usize,
    pub precision: Option<usize>,
    pub conversion: char,
    /// The letter after `t` or `T`.
    pub date_conversion: char,
}

impl Specifier<'_> {
    pub fn has_flag(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// The checks of `java.util.Formatter` that do not depend on the argument.
    fn is_valid(&self) -> bool {
        let (allowed_flags, allows_precision) = match self.conversion {
            'b' | 'B' | 'h' | 'H' | 's' | 'S' => ("-<", true),
            'c' | 'C' => ("-<", false),
            'd' => ("-+ 0,(<", false),
            'o' | 'x' | 'X' => ("-#0<", false),
            'e' | 'E' => ("-#+ 0(<", true),
            'f' => ("-#+ 0,(<", true),
            'g' | 'G' => ("-+ 0,(<", true),
            't' | 'T' if DATE_CONVERSIONS.contains(self.date_conversion) => ("-<", false),
            '%' => ("-", false),
            'n' if self.width == 0 => ("", false),
            _ => return false,
        };
        self.flags.chars().all(|flag| allowed_flags.contains(flag) && self.flags.matches(flag).count() == 1)
            && (allows_precision || self.precision.is_none())
            && (self.width > 0 || !self.flags.contains(['-', '0']))
            && !(self.has_flag('-') && self.has_flag('0') || self.has_flag('+') && self.has_flag(' '))
    }
}

pub enum Segment<'a> {
    Text(&'a str),
    Specifier(Specifier<'a>),
}

/// A specifier that Java rejects is a [`ParseError::Syntax`](super::ParseError) with its position in `pattern`.
pub fn parse(pattern: &str) -> Result<Vec<Segment<'_>>, ParseError> {
    let mut segments = Vec::new();
    let mut rest = pattern;
    let mut sequential_indices = 0..;
    let mut previous_index = None;
    while let Some(start) = rest.find('%') {
        segments.push(Segment::Text(&rest[..start]));
        rest = &rest[start..];
        let build_error = || ParseError::Syntax {
            line: 1,
            column: pattern[..pattern.len() - rest.len()].chars().count() + 1,
            message: "the format specifier is not valid".into(),
        };
        let mut specifier = parse_specifier(rest).ok_or_else(build_error)?;
        if matches!(specifier.conversion, 'a' | 'A') {
            return Err(ParseError::Unsupported(format!("Java's String.format with {}", specifier.text)));
        }
        if !specifier.is_valid() {
            return Err(build_error());
        }
        specifier.argument_index = match specifier.conversion {
            '%' | 'n' => None,
            _ if specifier.has_flag('<') => Some(previous_index.ok_or_else(build_error)?),
            _ => specifier.argument_index.or_else(|| sequential_indices.next()),
        };
        previous_index = specifier.argument_index.or(previous_index);
        rest = &rest[specifier.text.len()..];
        segments.push(Segment::Specifier(specifier));
    }
    segments.push(Segment::Text(rest));
    Ok(segments)
}

/// `text` starts with `%`.
fn parse_specifier(text: &str) -> Option<Specifier<'_>> {
    let (argument_index, rest) = match split_number(&text[1..]) {
        Some((position, rest)) if rest.starts_with('$') => (Some(position.checked_sub(1)?), &rest[1..]),
        _ => (None, &text[1..]),
    };
    let (flags, rest) = rest.split_at(rest.find(|c| !"-#+ 0,(<".contains(c))?);
    let (width, rest) = split_number(rest).unwrap_or((0, rest));
    let (precision, rest) = match rest.strip_prefix('.') {
        Some(digits) => split_number(digits).map(|(precision, rest)| (Some(precision), rest))?,
        None => (None, rest),
    };
    let mut letters = rest.chars();
    let conversion = letters.next()?;
    let date_conversion = if matches!(conversion, 't' | 'T') { letters.next()? } else { ' ' };
    let text = &text[..text.len() - letters.as_str().len()];
    Some(Specifier { text, argument_index, flags, width, precision, conversion, date_conversion })
}

fn split_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse().ok().filter(|number| *number <= MAX_WIDTH)?, rest))
}
