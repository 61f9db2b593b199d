//! Rewrites a Java pattern for `fancy-regex`.
//!
//! Every flag is expanded into the pattern itself, since the engines differ on most of them: in Java, case folding and
//! `\w` are ASCII-only by default, and there are five line terminators.

use super::properties;

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multiline: bool,
    dot_matches_all: bool,
    unix_lines: bool,
    comments: bool,
}

enum Atom {
    Char(u32),
    /// A class, with its brackets.
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    flags: Flags,
    /// The flags outside each open group.
    outer_flags: Vec<Flags>,
    group_count: usize,
    is_quoting: bool,
    is_single_line: bool,
}

type TranslateResult<T> = Result<T, String>;

const MAX_CLASS_DEPTH: usize = 50;
const VERTICAL_SPACE: &str = r"\n-\r\x85\x{2028}\x{2029}";
const EMPTY_CLASS: &str = r"[^\x00-\x{10FFFF}]";

/// With `is_single_line`, the result is valid only for text that has no line terminator.
pub(super) fn translate_pattern(pattern: &str, is_single_line: bool) -> TranslateResult<String> {
    let mut translator = Translator {
        rest: pattern,
        flags: Flags::default(),
        outer_flags: Vec::new(),
        group_count: 0,
        is_quoting: false,
        is_single_line,
    };
    let mut output = String::new();
    while let Some((c, is_quoted)) = translator.next_token() {
        output +=
            &if is_quoted { translator.translate_atom(Atom::Char(c.into())) } else { translator.translate_token(c)? };
    }
    if translator.outer_flags.is_empty() { Ok(output) } else { Err("a group is not closed".into()) }
}

fn escape_literal(code: u32) -> String {
    match char::from_u32(code) {
        Some(c) if c.is_alphanumeric() => c.into(),
        Some(_) => format!(r"\x{{{code:X}}}"),
        None => EMPTY_CLASS.into(),
    }
}

impl<'a> Translator<'a> {
    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn consume_prefix(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn read_until(&mut self, end: char) -> TranslateResult<&'a str> {
        let prefix;
        (prefix, self.rest) = self.rest.split_once(end).ok_or_else(|| format!("a {end} is missing"))?;
        Ok(prefix)
    }

    /// Returns the next significant character, and whether it is between `\Q` and `\E`.
    fn next_token(&mut self) -> Option<(char, bool)> {
        loop {
            if self.consume_prefix(if self.is_quoting { r"\E" } else { r"\Q" }) {
                self.is_quoting = !self.is_quoting;
                continue;
            }
            match self.next_char()? {
                c if self.is_quoting || !self.flags.comments => return Some((c, self.is_quoting)),
                '#' => self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r'),
                ' ' | '\t'..='\r' => {}
                c => return Some((c, false)),
            }
        }
    }

    fn translate_token(&mut self, c: char) -> TranslateResult<String> {
        let line_terminators = if self.flags.unix_lines { r"\n" } else { r"\n\r\x85\x{2028}\x{2029}" };
        let not_inside_crlf = if self.flags.unix_lines { "" } else { r"(?!(?<=\r)\n)" };
        Ok(match c {
            '(' => self.open_group()?,
            ')' => {
                self.flags = self.outer_flags.pop().ok_or("a ) closes no group")?;
                c.into()
            }
            '[' => {
                let class = self.translate_class(0)?;
                self.translate_atom(Atom::Class(class))
            }
            '{' => match self.read_until('}') {
                Ok(counts) if counts.starts_with(|c: char| c.is_ascii_digit()) => format!("{{{counts}}}"),
                _ => return Err(r"a { does not start a quantifier: escape it as \{".into()),
            },
            '*' | '+' | '?' | '|' => c.into(),
            '.' if self.flags.dot_matches_all => "(?s:.)".into(),
            '.' => format!("[^{line_terminators}]"),
            '^' if !self.flags.multiline || self.is_single_line => r"\A".into(),
            '^' => format!(r"(?:(?<![^{line_terminators}]){not_inside_crlf}(?!\z))"),
            '$' if self.flags.multiline && !self.is_single_line => {
                format!("(?:(?![^{line_terminators}]){not_inside_crlf})")
            }
            '\\' if !self.consume_prefix("Z") => self.translate_escape()?,
            '$' | '\\' if self.is_single_line => r"\z".into(),
            '$' | '\\' if self.flags.unix_lines => r"(?=\n?\z)".into(),
            '$' | '\\' => format!(r"(?:(?=(?:\r\n|[{line_terminators}])?\z){not_inside_crlf})"),
            _ => self.translate_atom(Atom::Char(c.into())),
        })
    }

    fn has_ascii_case_folding(&self) -> bool {
        self.flags.ignore_case && !self.flags.unicode_case
    }

    fn translate_atom(&self, translate_atom: Atom) -> String {
        let text = match translate_atom {
            Atom::Char(code) if self.has_ascii_case_folding() && code < 128 => {
                format!("[{}]", self.translate_range(code, code))
            }
            Atom::Char(code) => escape_literal(code),
            Atom::Class(class) => class,
        };
        if self.flags.ignore_case && self.flags.unicode_case { format!("(?i:{text})") } else { text }
    }

    fn open_group(&mut self) -> TranslateResult<String> {
        self.outer_flags.push(self.flags);
        if let Some(opener) =
            ["?:", "?=", "?!", "?>", "?<=", "?<!"].into_iter().find(|opener| self.consume_prefix(opener))
        {
            return Ok(format!("({opener}"));
        }
        if self.consume_prefix("?<") {
            self.group_count += 1;
            return Ok(format!("(?<{}>", self.read_until('>')?));
        }
        if !self.consume_prefix("?") {
            self.group_count += 1;
            return Ok("(".into());
        }
        let mut is_enabled = true;
        loop {
            match self.next_char() {
                Some('i') => self.flags.ignore_case = is_enabled,
                Some('u') => self.flags.unicode_case = is_enabled,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (is_enabled, is_enabled),
                Some('m') => self.flags.multiline = is_enabled,
                Some('s') => self.flags.dot_matches_all = is_enabled,
                Some('d') => self.flags.unix_lines = is_enabled,
                Some('x') => self.flags.comments = is_enabled,
                Some('-') => is_enabled = false,
                Some(':') => return Ok("(?:".into()),
                Some(')') => {
                    self.outer_flags.pop();
                    return Ok(String::new());
                }
                _ => return Err("unknown group type or flag after (?".into()),
            }
        }
    }

    /// Translates the escape after a backslash outside a character class.
    fn translate_escape(&mut self) -> TranslateResult<String> {
        let build_backreference = |ignore_case, group: String| {
            if ignore_case { format!(r"(?i:\k<{group}>)") } else { format!(r"\k<{group}>") }
        };
        Ok(match self.next_char().ok_or("the pattern ends in a backslash")? {
            anchor @ ('A' | 'z' | 'G' | 'b' | 'B') => format!(r"\{anchor}"),
            'R' => format!(r"(?:\r\n|[{VERTICAL_SPACE}])"),
            'k' if self.consume_prefix("<") => {
                build_backreference(self.flags.ignore_case, self.read_until('>')?.into())
            }
            first @ '1'..='9' => {
                let mut group = first as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(10))
                    && group * 10 + digit as usize <= self.group_count
                {
                    group = group * 10 + digit as usize;
                    self.next_char();
                }
                build_backreference(self.flags.ignore_case, group.to_string())
            }
            other => {
                let atom = self.parse_escaped_atom(other)?;
                self.translate_atom(atom)
            }
        })
    }

    /// Parses the escapes that are valid both inside and outside a character class.
    fn parse_escaped_atom(&mut self, c: char) -> TranslateResult<Atom> {
        let is_unicode = self.flags.unicode_classes;
        let build_class =
            |members: &str| Ok(Atom::Class(format!("[{}{members}]", if c.is_uppercase() { "^" } else { "" })));
        Ok(Atom::Char(match c {
            'd' | 'D' => return build_class(if is_unicode { r"\d" } else { "0-9" }),
            'w' | 'W' => return build_class(if is_unicode { r"\w" } else { "a-zA-Z0-9_" }),
            's' | 'S' => return build_class(&properties::get_class_members("Space", is_unicode)?),
            'h' | 'H' => return build_class(r"\t\x{180E}\p{Zs}"),
            'v' | 'V' => return build_class(VERTICAL_SPACE),
            'p' | 'P' => {
                let name = if self.consume_prefix("{") {
                    self.read_until('}')?.into()
                } else {
                    String::from_iter(self.next_char())
                };
                let name = match name.as_str() {
                    "Lower" | "Upper" if self.flags.ignore_case => "Alpha",
                    "Ll" | "Lu" | "Lt" | "javaLowerCase" | "javaUpperCase" if self.flags.ignore_case => "LC",
                    name => name,
                };
                return build_class(&properties::get_class_members(name, is_unicode)?);
            }
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'a' => 7,
            'e' => 27,
            'c' => u32::from(self.next_char().ok_or(r"\c needs a letter")?) ^ 64,
            '0' => {
                let max_digit_count = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.parse_code_point(
                    self.rest.bytes().take(max_digit_count).take_while(|byte| (b'0'..b'8').contains(byte)).count(),
                    8,
                )?
            }
            'x' if self.consume_prefix("{") => {
                u32::from_str_radix(self.read_until('}')?, 16).map_err(|_| r"\x needs hex digits")?
            }
            'x' => self.parse_code_point(2, 16)?,
            'u' => match self.parse_code_point(4, 16)? {
                high @ 0xd800..0xdc00 if self.rest.to_lowercase().starts_with(r"\ud") && self.consume_prefix(r"\u") => {
                    0x10000 + ((high & 0x3ff) << 10 | self.parse_code_point(4, 16)? & 0x3ff)
                }
                unit => unit,
            },
            _ if c.is_ascii_alphanumeric() => return Err(format!(r"\{c} is not a valid escape sequence here")),
            _ => c.into(),
        }))
    }

    fn parse_code_point(&mut self, length: usize, radix: u32) -> TranslateResult<u32> {
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(length).unwrap_or(("", ""));
        u32::from_str_radix(digits, radix).map_err(|_| "a numeric escape has missing or invalid digits".into())
    }

    /// Translates the character class after an opening bracket.
    fn translate_class(&mut self, depth: usize) -> TranslateResult<String> {
        if depth > MAX_CLASS_DEPTH {
            return Err("character classes are nested too deeply".into());
        }
        let negation = if self.consume_prefix("^") { "^" } else { "" };
        let mut members = String::new();
        loop {
            let first = match self.next_token().ok_or("a [ is not closed")? {
                (']', false) if !members.is_empty() => return Ok(format!("[{negation}{members}]")),
                ('[', false) => Atom::Class(self.translate_class(depth + 1)?),
                ('&', false) if self.consume_prefix("&") => Atom::Class("&&".into()),
                token => self.parse_class_member(token)?,
            };
            members += &match first {
                Atom::Class(class) => class,
                Atom::Char(first)
                    if self.is_quoting
                        || self.rest.starts_with("-]")
                        || self.rest.starts_with("-[")
                        || !self.consume_prefix("-") =>
                {
                    self.translate_range(first, first)
                }
                Atom::Char(first) => match self.next_token().map(|token| self.parse_class_member(token)).transpose()? {
                    Some(Atom::Char(last)) if first <= last => self.translate_range(first, last),
                    _ => return Err("a range in [ ] must consist of two characters in ascending order".into()),
                },
            };
        }
    }

    fn parse_class_member(&mut self, token: (char, bool)) -> TranslateResult<Atom> {
        match token {
            ('\\', false) => self
                .next_char()
                .ok_or_else(|| "the pattern ends in a backslash".into())
                .and_then(|c| self.parse_escaped_atom(c)),
            (c, _) => Ok(Atom::Char(c.into())),
        }
    }

    /// Returns the class members for `first..=last`, plus the other case of its ASCII letters under ASCII case folding.
    fn translate_range(&self, first: u32, last: u32) -> String {
        // UTF-8 text contains no surrogates, so the range's bounds are moved out of the surrogate range.
        let is_surrogate = |code| (0xd800..0xe000).contains(&code);
        let scalar_range =
            (if is_surrogate(first) { 0xe000 } else { first }, if is_surrogate(last) { 0xd7ff } else { last });
        let swap_case = |letter_a: u8| (first.max(letter_a.into()) ^ 32, last.min(u32::from(letter_a) + 25) ^ 32);
        let case_starts = (*b"Aa").into_iter().filter(|&letter_a| {
            self.has_ascii_case_folding() && first <= u32::from(letter_a) + 25 && last >= letter_a.into()
        });
        let format_range = |(first, last): (u32, u32)| match first.cmp(&last) {
            std::cmp::Ordering::Less => format!("{}-{}", escape_literal(first), escape_literal(last)),
            std::cmp::Ordering::Equal => escape_literal(first),
            std::cmp::Ordering::Greater => EMPTY_CLASS.into(),
        };
        std::iter::once(scalar_range).chain(case_starts.map(swap_case)).map(format_range).collect()
    }
}
