//! Removes secrets from the messages of a check, which quote settings and the values of variables.
//!
//! Invariant: the fixed wording of a message is not masked, since a mask in known text would reveal the secret.

use std::collections::HashMap;
use std::ops::Range;

use super::{Secrets, expand_template, redact_occurrences};
use crate::diagnostic::Diagnostic;
use crate::document::Document;
use crate::settings::MASKED_PASSWORD;
use crate::variables::Variables;

/// `diagnostics` are those of `document`, checked with `variables`.
pub fn redact_diagnostics(diagnostics: &mut [Diagnostic], document: &Document, variables: &Variables) {
    if diagnostics.is_empty() {
        return;
    }
    let secrets = Secrets::from_documents(&[document]);
    let variable_templates: Vec<String> =
        variables.iter().flat_map(|(name, value, _)| secrets.list_variable_templates(name, value)).collect();
    let list_values = |step_index: Option<usize>| {
        let step_templates = step_index.map(|index| secrets.list_templates(&document.steps()[index].element));
        let templates = step_templates.iter().flatten().chain(&variable_templates);
        templates.flat_map(|template| expand_template(template, variables)).collect::<Vec<_>>()
    };
    let mut values_by_step = HashMap::new();
    for diagnostic in diagnostics {
        let values = values_by_step.entry(diagnostic.step_index).or_insert_with(|| list_values(diagnostic.step_index));
        let fix_title = diagnostic.fix.as_mut().map(|fix| &mut fix.title);
        for text in fix_title.into_iter().chain([&mut diagnostic.message]) {
            let mut quoted_ranges = list_quoted_ranges(text);
            // A quoted label is wording too.
            quoted_ranges.retain(|range| text[range.clone()] != diagnostic.setting);
            let is_user_text = |range: &Range<usize>| {
                quoted_ranges.iter().any(|quoted| quoted.start < range.end && range.start < quoted.end)
                    || !is_prose(text, range)
            };
            *text = redact_occurrences(text, values, MASKED_PASSWORD, is_user_text);
        }
    }
}

/// Returns the byte range between each pair of double quotes. If an unescaped quote in a value leaves one unpaired, all
/// text after the first counts as quoted.
fn list_quoted_ranges(text: &str) -> Vec<Range<usize>> {
    let mut quote_offsets = Vec::new();
    let mut is_escaped = false;
    for (offset, byte) in text.bytes().enumerate() {
        quote_offsets.extend((byte == b'"' && !is_escaped).then_some(offset));
        is_escaped = byte == b'\\' && !is_escaped;
    }
    match quote_offsets.as_chunks::<2>() {
        (pairs, []) => pairs.iter().map(|[start, end]| start + 1..*end).collect(),
        _ => std::iter::once(quote_offsets[0]..text.len()).collect(),
    }
}

/// Whether `range` overlaps only plain words. A message may contain a path, a number or code without quotes.
fn is_prose(text: &str, range: &Range<usize>) -> bool {
    let start = text[..range.start].rfind(' ').map_or(0, |offset| offset + 1);
    let end = text[range.end..].find(' ').map_or(text.len(), |offset| range.end + offset);
    text[start..end].split(' ').all(|word| {
        let word = word.trim_start_matches(['"', '(']).trim_end_matches(['"', ')', ',', ';', ':', '.']);
        word.chars().all(|character| character.is_ascii_alphabetic() || matches!(character, '-' | '\''))
    })
}
