//! The regular expression literals that have the same meaning in JavaScript and in Java.

use samovar_compute::java_regex::{JavaRegex, compile_partial_match};

/// Returns the regex of `literal`, and whether it has the flag `g`.
///
/// It may have ASCII characters, classes, anchors, alternatives and single greedy quantifiers, but no group.
pub fn compile_regex_literal(literal: &str) -> Option<(JavaRegex, bool)> {
    let (pattern, flags) = literal[1..].rsplit_once('/')?;
    let mut rest = pattern.as_bytes();
    while let [first, tail @ ..] = rest {
        rest = match first {
            b'^' | b'$' | b'|' => tail,
            _ => {
                let tail = match first {
                    b'[' => skip_class(tail)?,
                    b'.' => tail,
                    _ => skip_character(rest)?,
                };
                if let [b'*' | b'+' | b'?', tail @ ..] = tail { tail } else { tail }
            }
        };
    }
    let prefix = match flags {
        "" | "g" => "",
        "i" | "gi" | "ig" => "(?i)",
        _ => return None,
    };
    Some((compile_partial_match(&[prefix, pattern].concat()).ok()?, flags.contains('g')))
}

/// Returns whether `text` has no line terminator, non-ASCII white space or surrogate pair, on which the languages differ.
pub fn has_same_matches(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '\t' | ' '..='~') || c.len_utf16() == 1 && c.is_alphanumeric())
}

/// Skips a literal character, an escaped one, or a class such as `\d`.
fn skip_character(pattern: &[u8]) -> Option<&[u8]> {
    match pattern {
        [b'\\', escaped, rest @ ..] if escaped.is_ascii_punctuation() || b"dDsSwWnrt".contains(escaped) => Some(rest),
        [byte, rest @ ..] if byte.is_ascii_alphanumeric() || b" !\"#%',-:;<=>@_`~".contains(byte) => Some(rest),
        _ => None,
    }
}

/// Skips a class, after its opening bracket.
fn skip_class(pattern: &[u8]) -> Option<&[u8]> {
    let mut rest = pattern.strip_prefix(b"^").unwrap_or(pattern);
    loop {
        rest = match rest {
            [start, b'-', end, tail @ ..]
                if start.is_ascii_alphanumeric() && end.is_ascii_alphanumeric() && start <= end =>
            {
                tail
            }
            [b'-', b']', tail @ ..] => return Some(tail),
            [b'-', ..] => return None,
            [b'.' | b'*' | b'+' | b'?' | b'(' | b')' | b'$' | b'/' | b'|', tail @ ..] => tail,
            _ => skip_character(rest)?,
        };
        if let Some(tail) = rest.strip_prefix(b"]") {
            return Some(tail);
        }
    }
}
