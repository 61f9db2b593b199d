//! Java's replacement strings: `$1` and `${name}` are group references, and a backslash escapes the next character.

use std::ops::Range;

use samovar_shared::value::{ValueError, quote_text};

use super::JavaRegex;

#[derive(Clone, Debug)]
pub struct Template {
    /// Each group reference: the literal text before it, and the group index.
    groups: Vec<(String, usize)>,
    suffix: String,
}

impl Template {
    pub fn from_literal(text: &str) -> Self {
        Self { groups: Vec::new(), suffix: text.into() }
    }

    pub fn new(text: &str, regex: &JavaRegex) -> Result<Self, ValueError> {
        let build_error = |reason: &str| ValueError::new(format!("the replacement {} {reason}", quote_text(text)));
        let mut template = Self::from_literal("");
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            match c {
                '\\' => {
                    template.suffix.push(chars.next().ok_or_else(|| build_error(r"ends in a backslash: write \\"))?)
                }
                '$' => {
                    let (group, rest) = split_group(chars.as_str(), regex)
                        .ok_or_else(|| build_error(r"has a $ that names no group: write \$ for a dollar sign"))?;
                    template.groups.push((std::mem::take(&mut template.suffix), group));
                    chars = rest.chars();
                }
                _ => template.suffix.push(c),
            }
        }
        Ok(template)
    }

    /// Returns the replacement text if it has no group references.
    pub fn as_literal(&self) -> Option<&str> {
        self.groups.is_empty().then_some(&self.suffix)
    }

    pub(super) fn uses_groups(&self) -> bool {
        self.groups.iter().any(|(_, group)| *group > 0)
    }

    /// Appends `text` from `copied_offset` to the match in `groups`, then the replacement, and advances `copied_offset`.
    pub(super) fn replace_match(
        &self,
        text: &str,
        groups: &[Option<Range<usize>>],
        copied_offset: &mut usize,
        output: &mut String,
    ) {
        if let Some(match_range) = &groups[0] {
            output.push_str(&text[*copied_offset..match_range.start]);
            self.expand(text, groups, output);
            *copied_offset = match_range.end;
        }
    }

    pub fn expand(&self, text: &str, groups: &[Option<Range<usize>>], output: &mut String) {
        for (prefix, group) in &self.groups {
            output.push_str(prefix);
            output.push_str(groups[*group].clone().map_or("", |range| &text[range]));
        }
        output.push_str(&self.suffix);
    }
}

/// Parses the group reference after a `$`. A number is the longest digit prefix that is a valid group index.
fn split_group<'a>(text: &'a str, regex: &JavaRegex) -> Option<(usize, &'a str)> {
    if let Some((name, rest)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return Some((regex.single_line.capture_names().position(|group_name| group_name == Some(name))?, rest));
    }
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    let parse_group = |length: usize| text[..length].parse().ok().filter(|index| *index <= regex.group_count());
    (1..=digit_count).map_while(|length| Some((parse_group(length)?, &text[length..]))).last()
}
