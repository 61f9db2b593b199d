//! Regular expressions with Java's syntax and matching semantics.

mod batch;
mod properties;
mod template;
mod translate;

use std::ops::Range;
use std::sync::OnceLock;

pub use batch::{BatchRegex, Searcher};
use fancy_regex::{Regex, RegexBuilder};
use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::value::{ValueError, quote_text};
pub use template::Template;
use translate::translate_pattern;

/// Equivalent to a few seconds of CPU time. A pattern that exceeds it on one value would hang Kettle.
const BACKTRACK_LIMIT: usize = 100_000_000;

/// The byte ranges of a match and of its groups.
type Groups = Vec<Option<Range<usize>>>;

/// Flags go at the start of the pattern, as in `(?i)`.
#[derive(Clone, Debug)]
pub struct JavaRegex {
    /// For text with no line terminator, where `^` and `$` need no look-around and so no backtracking.
    single_line: Regex,
    /// The translation for multi-line text, if it differs. It is compiled on first use.
    multi_line: Option<(String, OnceLock<Result<Regex, ValueError>>)>,
}

/// Compiles a regex that must match the whole text, as in `Pattern.matches`.
pub fn compile_full_match(pattern: &str) -> StepResult<JavaRegex> {
    JavaRegex::with_affixes(pattern, r"\A(?:", r")\z")
}

/// Compiles a regex that may match anywhere, as in `Matcher.find`.
pub fn compile_partial_match(pattern: &str) -> StepResult<JavaRegex> {
    JavaRegex::with_affixes(pattern, "", "")
}

/// Returns a pattern that matches `text` literally, like `Pattern.quote`.
pub fn quote_literal(text: &str) -> String {
    format!(r"\Q{}\E", text.replace(r"\E", r"\E\\E\Q"))
}

fn compile_translated(expression: &str) -> Result<Regex, String> {
    RegexBuilder::new(expression).backtrack_limit(BACKTRACK_LIMIT).build().map_err(|cause| match cause {
        // The error position refers to the translated pattern, so it is omitted.
        fancy_regex::Error::ParseError(_, cause) => cause.to_string(),
        other => other.to_string(),
    })
}

fn build_backtrack_error(text: &str) -> ValueError {
    ValueError::new(format!(
        "the regular expression exceeds the backtracking limit on {}: simplify its quantifiers",
        quote_text(text)
    ))
}

impl JavaRegex {
    fn with_affixes(pattern: &str, prefix: &str, suffix: &str) -> StepResult<Self> {
        let build = || {
            let build_expression = |is_single_line| {
                translate_pattern(pattern, is_single_line).map(|inner| [prefix, &inner, suffix].concat())
            };
            let single_line = build_expression(true)?;
            let multi_line = build_expression(false)?;
            let multi_line = (multi_line != single_line).then(|| (multi_line, OnceLock::new()));
            Ok(Self { single_line: compile_translated(&single_line)?, multi_line })
        };
        build().map_err(|cause: String| {
            let hint = if pattern.starts_with('*') {
                r" (wildcards are regular expressions: write .*\.csv, not *.csv)"
            } else {
                ""
            };
            let message = format!("{pattern:?} is not a regular expression: {cause}{hint}");
            StepError::from(Failure::new(ErrorCode::InvalidSetting, message).with_value(pattern))
        })
    }

    fn needs_multi_line(&self, text: &str) -> bool {
        self.multi_line.is_some() && text.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'])
    }

    fn select_regex(&self, text: &str) -> Result<&Regex, ValueError> {
        match &self.multi_line {
            Some((expression, compiled)) if self.needs_multi_line(text) => compiled
                .get_or_init(|| compile_translated(expression).map_err(ValueError::new))
                .as_ref()
                .map_err(Clone::clone),
            _ => Ok(&self.single_line),
        }
    }

    pub fn group_count(&self) -> usize {
        self.single_line.captures_len() - 1
    }

    pub fn is_match(&self, text: &str) -> Result<bool, ValueError> {
        self.select_regex(text)?.is_match(text).map_err(|_| build_backtrack_error(text))
    }

    /// Returns the byte range of the first match at or after `start_offset`.
    pub fn find(&self, text: &str, start_offset: usize) -> Result<Option<Range<usize>>, ValueError> {
        find_match(self.select_regex(text)?, text, start_offset)
    }

    /// Fills `groups` with the byte ranges of the first match and of its groups. Returns whether there is a match.
    pub fn capture_groups(&self, text: &str, groups: &mut Vec<Option<Range<usize>>>) -> Result<bool, ValueError> {
        search_groups(self.select_regex(text)?, text, 0, true, groups)
    }

    /// Appends `text` to `output` with every match replaced. Returns whether there was a match.
    pub fn replace_all(&self, text: &str, template: &Template, output: &mut String) -> Result<bool, ValueError> {
        self.replace(text, template, true, output)
    }

    /// Like [`JavaRegex::replace_all`], but replaces only the first match unless `should_replace_all` is set.
    pub fn replace(
        &self,
        text: &str,
        template: &Template,
        should_replace_all: bool,
        output: &mut String,
    ) -> Result<bool, ValueError> {
        let regex = self.select_regex(text)?;
        let mut copied_offset = 0;
        let has_match = visit_matches(
            text,
            should_replace_all,
            &mut Vec::new(),
            |start_offset, groups| search_groups(regex, text, start_offset, template.uses_groups(), groups),
            |groups| template.replace_match(text, groups, &mut copied_offset, output),
        )?;
        output.push_str(&text[copied_offset..]);
        Ok(has_match)
    }
}

/// Calls `on_match` with the groups of the first match, or of all. Returns whether there was a match.
///
/// `search` fills `groups` with the first match at or after an offset, and returns whether there is one.
fn visit_matches(
    text: &str,
    should_visit_all: bool,
    groups: &mut Groups,
    mut search: impl FnMut(usize, &mut Groups) -> Result<bool, ValueError>,
    mut on_match: impl FnMut(&[Option<Range<usize>>]),
) -> Result<bool, ValueError> {
    let mut start_offset = 0;
    let mut has_match = false;
    while start_offset <= text.len() && (should_visit_all || !has_match) && search(start_offset, groups)? {
        let Some(Some(match_range)) = groups.first().cloned() else { break };
        on_match(groups);
        // Unlike Rust, Java finds an empty match directly after a non-empty one.
        let step =
            if match_range.is_empty() { text[match_range.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        start_offset = match_range.end + step;
        has_match = true;
    }
    Ok(has_match)
}

fn find_match(regex: &Regex, text: &str, start_offset: usize) -> Result<Option<Range<usize>>, ValueError> {
    Ok(regex
        .find_from_pos(text, start_offset)
        .map_err(|_| build_backtrack_error(text))?
        .map(|regex_match| regex_match.range()))
}

fn search_groups(
    regex: &Regex,
    text: &str,
    start_offset: usize,
    should_capture_groups: bool,
    groups: &mut Vec<Option<Range<usize>>>,
) -> Result<bool, ValueError> {
    groups.clear();
    if !should_capture_groups {
        groups.extend(find_match(regex, text, start_offset)?.map(Some));
    } else if let Some(captures) =
        regex.captures_from_pos(text, start_offset).map_err(|_| build_backtrack_error(text))?
    {
        groups.extend(captures.iter().map(|group| group.map(|group| group.range())));
    }
    Ok(!groups.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is a seeded random pattern, a text and a replacement, with what OpenJDK 17's `replaceAll` and
    /// `matches` returned.
    #[test]
    fn results_match_java() {
        let mut differences = Vec::new();
        for line in include_str!("java.jsonl").lines() {
            let (pattern, text, replacement, replaced, matches): (String, String, String, String, bool) =
                serde_json::from_str(line).unwrap();
            let run = || -> StepResult<_> {
                let regex = compile_partial_match(&pattern)?;
                let mut output = String::new();
                regex.replace_all(&text, &Template::new(&replacement, &regex)?, &mut output)?;
                Ok((output, compile_full_match(&pattern)?.is_match(&text)?))
            };
            let actual = run();
            if actual != Ok((replaced, matches)) {
                differences.push(format!("{line} but got {actual:?}"));
            }
        }
        assert!(differences.is_empty(), "{}", differences.join("\n"));
    }

    #[test]
    fn rejects_patterns_that_java_rejects() {
        for pattern in ["(a", "a)", "[a", "{a}", r"\y", "a\\", "[z-a]", r"\p{InNowhere}", "(?P<name>a)", r"\u12"] {
            assert!(compile_partial_match(pattern).is_err(), "{pattern}");
        }
    }
}
