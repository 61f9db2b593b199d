//! Compares text line by line, and marks the words that changed.

use similar::DiffOp;

use super::align::{compute_diff_ops, compute_digest};
use super::{Line, LineKind, Span};

/// The number of unchanged context lines on each side of a change.
const CONTEXT_LINE_COUNT: usize = 2;

impl Line {
    pub(super) fn from_text(kind: LineKind, text: &str) -> Self {
        Self { kind, spans: vec![Span { text: text.into(), is_changed: false }] }
    }

    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}

/// Returns the equal and differing ranges of two token lists.
pub(crate) fn diff_tokens(before: &[&str], after: &[&str]) -> Vec<DiffOp> {
    let list_digests = |tokens: &[&str]| tokens.iter().map(compute_digest).collect::<Vec<_>>();
    compute_diff_ops(&list_digests(before), &list_digests(after))
}

pub(super) fn compare_text(before: &str, after: &str) -> Vec<Line> {
    let [before, after] =
        [before, after].map(|text| if text.is_empty() { Vec::new() } else { text.split('\n').collect::<Vec<_>>() });
    let diff_ops = diff_tokens(&before, &after);
    let mut lines = Vec::new();
    for (index, diff_op) in diff_ops.iter().enumerate() {
        let old = &before[diff_op.old_range()];
        let new = &after[diff_op.new_range()];
        if !matches!(diff_op, DiffOp::Equal { .. }) {
            lines.extend(highlight_changed_words(old, new));
            continue;
        }
        let get_context_count = |has_adjacent_change: bool| if has_adjacent_change { CONTEXT_LINE_COUNT } else { 0 };
        let leading_count = get_context_count(index > 0);
        let trailing_count = get_context_count(index + 1 < diff_ops.len());
        let build_unchanged_line = |text: &&str| Line::from_text(LineKind::Same, text);
        if old.len() <= leading_count + trailing_count + 1 {
            lines.extend(old.iter().map(build_unchanged_line));
        } else {
            lines.extend(old[..leading_count].iter().map(build_unchanged_line));
            lines.push(Line::from_text(
                LineKind::Gap,
                &format!("{} unchanged lines", old.len() - leading_count - trailing_count),
            ));
            lines.extend(old[old.len() - trailing_count..].iter().map(build_unchanged_line));
        }
    }
    lines
}

/// Returns the removed lines and then the added ones, with the words highlighted that the other side lacks.
fn highlight_changed_words(old: &[&str], new: &[&str]) -> Vec<Line> {
    /// Above this word count a hunk is a rewrite, and word-level highlighting is slow and uninformative.
    const MAX_WORDS: usize = 4_000;
    let old_words = split_words(old);
    let new_words = split_words(new);
    let mut old_changed_flags = vec![false; old_words.len()];
    let mut new_changed_flags = vec![false; new_words.len()];
    if !old.is_empty() && !new.is_empty() && old_words.len() + new_words.len() <= MAX_WORDS {
        for diff_op in
            diff_tokens(&old_words, &new_words).iter().filter(|diff_op| !matches!(diff_op, DiffOp::Equal { .. }))
        {
            old_changed_flags[diff_op.old_range()].fill(true);
            new_changed_flags[diff_op.new_range()].fill(true);
        }
    }
    let mut lines = Vec::new();
    for (kind, words, changed_flags) in
        [(LineKind::Removed, old_words, old_changed_flags), (LineKind::Added, new_words, new_changed_flags)]
    {
        let mut spans: Vec<Span> = Vec::new();
        for (word, is_changed) in words.into_iter().zip(changed_flags) {
            match spans.last_mut() {
                _ if word == "\n" => lines.push(Line { kind, spans: std::mem::take(&mut spans) }),
                Some(last_span) if last_span.is_changed == is_changed => last_span.text.push_str(word),
                _ => spans.push(Span { text: word.into(), is_changed }),
            }
        }
    }
    lines
}

/// Runs of letters and digits, each other character by itself, and "\n" after each line.
fn split_words<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut words = Vec::new();
    for mut rest in lines.iter().copied() {
        while let Some(first_character) = rest.chars().next() {
            let word_length = rest.find(|c: char| !(c.is_alphanumeric() || c == '_')).unwrap_or(rest.len());
            let word;
            (word, rest) = rest.split_at(word_length.max(first_character.len_utf8()));
            words.push(word);
        }
        words.push("\n");
    }
    words
}
