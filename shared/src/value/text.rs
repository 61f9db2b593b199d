//! Java's character semantics: white space, case folding and UTF-16 length.

/// Java's `Character.isWhitespace`, which excludes the no-break spaces.
#[inline]
pub fn is_space(c: char) -> bool {
    match c {
        '!'..='~' | '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        '\u{1c}'..='\u{1f}' => true,
        _ => c.is_whitespace(),
    }
}

/// The case folding of Java's case-insensitive comparisons: to upper case, then to lower case, one character to one.
#[inline]
pub fn fold_case(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    let mut uppercase = c.to_uppercase();
    let upper = if uppercase.len() == 1 { uppercase.next().unwrap_or(c) } else { c };
    upper.to_lowercase().next().unwrap_or(upper)
}

/// Java's `equalsIgnoreCase`.
#[inline]
pub fn equals_ignore_case(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
        || !(a.is_ascii() && b.is_ascii()) && a.chars().map(fold_case).eq(b.chars().map(fold_case))
}

/// Pads or truncates `text` to `length` UTF-16 units, without splitting a surrogate pair (Const.rightPad).
pub fn pad_or_truncate(text: &str, length: usize) -> String {
    let mut remaining = length;
    let fits = |c: &char| remaining.checked_sub(c.len_utf16()).map(|difference| remaining = difference).is_some();
    let mut result: String = text.chars().take_while(fits).collect();
    result.extend(std::iter::repeat_n(' ', remaining));
    result
}

/// Java's `String.length`.
#[inline]
pub fn count_utf16_units(text: &str) -> usize {
    text.bytes().map(|byte| usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0)).sum()
}
