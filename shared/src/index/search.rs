//! Searches the names and texts of every file.

use super::ProjectIndex;
use super::file::{IndexedSetting, Term};
use crate::api::index::{MatchKind, SearchMatch, SearchQuery, SearchResults};
use crate::names::fold_name;

/// The numbers of characters that an excerpt shows before a match, and in all.
const EXCERPT_PREFIX_LENGTH: usize = 30;
const EXCERPT_LENGTH: usize = 140;

impl ProjectIndex {
    /// Returns at most `limit` matches of `query`, which is case-insensitive. A setting matches at most once per name.
    pub fn search(&self, query: &SearchQuery, limit: usize) -> SearchResults {
        let text = fold_name(query.text.trim());
        let variable_name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or(&text);
        let is_requested = |kind| query.kinds.is_empty() || query.kinds.contains(&kind);
        let mut counts = MatchKind::ALL.map(|kind| (kind, 0));
        let mut matches = Vec::new();
        for file in self.files.iter().filter(|_| !variable_name.is_empty()) {
            let step_settings =
                file.steps.iter().flat_map(|step| step.settings.iter().map(move |setting| (Some(step), setting)));
            for (step, setting) in file.settings.iter().map(|setting| (None, setting)).chain(step_settings) {
                let mut has_match = false;
                for term in &setting.terms {
                    let needle = if term.kind == MatchKind::Variable { variable_name } else { &text };
                    if !term.folded_text.contains(needle) {
                        continue;
                    }
                    let is_whole = is_whole_name(term, needle);
                    // A text is listed only if none of the names in it is.
                    let is_redundant = term.access.is_none() && has_match;
                    if is_redundant || query.is_exact && !is_whole {
                        continue;
                    }
                    counts[term.kind as usize].1 += 1;
                    if is_requested(term.kind) {
                        has_match = true;
                        matches.push((!is_whole, term, file, step, setting));
                    }
                }
            }
        }
        matches.sort_by_key(|(is_partial, term, ..)| (*is_partial, term.kind));
        let matches =
            matches.into_iter().take(limit).map(|(_, term, file, step, setting): (_, _, _, _, &IndexedSetting)| {
                SearchMatch {
                    kind: term.kind,
                    access: term.access,
                    name: match step {
                        Some(step) if term.kind == MatchKind::Step => step.name.clone(),
                        _ if term.access.is_some() => term.text.clone(),
                        _ => build_excerpt(&term.text, &text),
                    },
                    connection: term.connection.clone(),
                    path: file.path.clone(),
                    line: step.map_or(1, |step| step.line),
                    step: step.map(|step| step.name.clone()).unwrap_or_default(),
                    setting: setting.label.clone(),
                    setting_path: setting.path.clone(),
                }
            });
        SearchResults {
            matches: matches.collect(),
            counts: counts.into_iter().filter(|(_, count)| *count > 0).collect(),
        }
    }
}

/// Whether `needle` is the name of `term`, with or without its schema, table or directory.
fn is_whole_name(term: &Term, needle: &str) -> bool {
    let prefix = term.folded_text.strip_suffix(needle);
    match term.kind {
        MatchKind::Sql | MatchKind::Setting => false,
        MatchKind::Table | MatchKind::Column => prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.')),
        MatchKind::File => prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/')),
        _ => prefix == Some(""),
    }
}

/// Returns the part of the first line of `text` that contains the folded `needle`.
fn build_excerpt(text: &str, needle: &str) -> String {
    let line = text.lines().find(|line| fold_name(line).contains(needle)).unwrap_or(text).trim();
    let folded_line = fold_name(line);
    let match_index = folded_line.find(needle).map_or(0, |offset| folded_line[..offset].chars().count());
    let start = match_index.saturating_sub(EXCERPT_PREFIX_LENGTH);
    let excerpt: String = line.chars().skip(start).take(EXCERPT_LENGTH).collect();
    let is_cut = line.chars().nth(start + EXCERPT_LENGTH).is_some();
    format!("{}{excerpt}{}", if start > 0 { "…" } else { "" }, if is_cut { "…" } else { "" })
}
