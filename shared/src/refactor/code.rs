//! Renames fields inside scripts, formulas and queries.

use std::ops::Range;

use super::name_map::NameMap;
use super::{find_word_ranges, replace_ranges};
use crate::sql::{TokenKind, tokenize};

/// Words that JavaScript or Java reserves, and the script functions most likely to be chosen as a field name.
const RESERVED_WORDS: &str = "abstract boolean break byte case catch char class const continue default delete do double \
    else enum export extends false final finally float for function goto if implements import in instanceof int \
    interface long native new null package private protected public return short static super switch synchronized \
    this throw throws transient true try typeof undefined var void volatile while with row java";

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
}

/// Whether `name` can become a variable of `script` without capturing another use of that name.
pub(super) fn is_variable_available(script: &str, name: &str) -> bool {
    is_identifier(name)
        && !RESERVED_WORDS.split(' ').any(|word| word == name)
        && find_variable_uses(script, name).ranges.is_empty()
}

/// Returns the range of each field name in `formula`, without its brackets.
pub(crate) fn find_formula_fields(formula: &str) -> impl Iterator<Item = Range<usize>> {
    formula.match_indices('[').filter_map(move |(open_offset, _)| {
        let is_in_string = formula[..open_offset].matches('"').count() % 2 == 1;
        let range = open_offset + 1..open_offset + formula[open_offset..].find(']')?;
        (!is_in_string).then_some(range)
    })
}

/// Whether `script` uses `name` as a variable, outside strings and comments.
pub(crate) fn uses_script_variable(script: &str, name: &str) -> bool {
    !name.is_empty() && script.contains(name) && !find_variable_uses(script, name).ranges.is_empty()
}

pub(super) fn rename_in_formula(formula: &str, names: &NameMap) -> String {
    let references =
        find_formula_fields(formula).filter_map(|range| Some((range.clone(), names.get(&formula[range])?.to_owned())));
    replace_ranges(formula, references)
}

/// The script with its variables renamed, and the old names that could not safely be renamed everywhere.
pub(super) fn rename_in_script(script: &str, names: &NameMap) -> (String, Vec<String>) {
    let mut replacements = Vec::new();
    let mut unsafe_names = Vec::new();
    for (old_name, new_name) in names.iter() {
        let uses = find_variable_uses(script, old_name);
        let is_renamed_away = names.iter().any(|(other, _)| other == new_name);
        let is_available = is_variable_available(script, new_name) || is_renamed_away && is_identifier(new_name);
        if uses.is_quoted || !is_available && !uses.ranges.is_empty() {
            unsafe_names.push(old_name.to_owned());
        }
        if is_identifier(new_name) {
            replacements.extend(uses.ranges.into_iter().map(|range| (range, new_name.to_owned())));
        }
    }
    replacements.sort_by_key(|(range, _)| range.start);
    replacements.dedup_by_key(|(range, _)| range.start);
    (replace_ranges(script, replacements), unsafe_names)
}

pub(super) struct VariableUses {
    pub ranges: Vec<Range<usize>>,
    /// The name is also a whole string literal.
    pub is_quoted: bool,
}

pub(super) fn find_variable_uses(script: &str, name: &str) -> VariableUses {
    let literals = find_literals_and_comments(script);
    let matches = find_word_ranges(script, name).into_iter().filter(|range| script[range.clone()] == *name);
    let (in_literals, in_code): (Vec<_>, Vec<_>) =
        matches.partition(|range| literals.iter().any(|literal| literal.contains(&range.start)));
    let is_property = |range: &Range<usize>| {
        let before = script[..range.start].trim_end();
        let is_object_key = before.ends_with(['{', ',']) && script[range.end..].trim_start().starts_with(':');
        script[..range.start].ends_with('.') || is_object_key
    };
    let is_whole_string = |range: &Range<usize>| {
        script[..range.start].ends_with(['"', '\'']) && literals.contains(&(range.start - 1..range.end + 1))
    };
    VariableUses {
        ranges: in_code.into_iter().filter(|range| !is_property(range)).collect(),
        is_quoted: in_literals.iter().any(is_whole_string),
    }
}

fn find_literals_and_comments(script: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut offset = 0;
    while let Some(start) = script[offset..].find(['"', '\'', '/']).map(|index| offset + index) {
        let rest = &script[start..];
        // A slash starts a regular expression only where an operand is expected.
        let is_division = || !script[..start].trim_end().ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?']);
        let last_index = match rest.get(..2) {
            Some("//") => rest.find('\n'),
            Some("/*") => rest.find("*/").map(|index| index + 1),
            _ if rest.starts_with('/') && is_division() => Some(0),
            _ => {
                let mut is_escaped = false;
                let is_closing = |(_, byte): &(usize, u8)| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = *byte == b'\\';
                        *byte == rest.as_bytes()[0] || *byte == b'\n'
                    }
                };
                rest.bytes().enumerate().skip(1).find(is_closing).map(|(index, _)| index)
            }
        };
        offset = last_index.map_or(script.len(), |index| start + index + 1);
        ranges.push(start..offset);
    }
    ranges
}

/// Returns `sql` with its result column `old_name` aliased as `new_name`. The table's own column keeps its name.
pub(super) fn rename_result_column(sql: &str, old_name: &str, new_name: &str) -> String {
    let tokens = tokenize(sql);
    // The range of a quoted token excludes its quotes.
    let format_alias = |kind: TokenKind| {
        if kind == TokenKind::Quoted || is_identifier(new_name) {
            new_name.to_owned()
        } else {
            format!("\"{new_name}\"")
        }
    };
    let mut depth = 0;
    let mut is_in_select_list = false;
    let mut has_alias = false;
    let mut is_in_by_clause = false;
    let mut replacements = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is_keyword("(")) - i32::from(token.is_keyword(")"));
        if depth != 0 {
            continue;
        }
        is_in_select_list = token.is_keyword("select") || is_in_select_list && !token.is_keyword("from");
        is_in_by_clause |= token.is_keyword("by");
        if index == 0 || !token.matches_name(old_name) {
            continue;
        }
        let previous = &tokens[index - 1];
        let ends_column = tokens
            .get(index + 1)
            .is_none_or(|next| next.is_keyword(",") || next.is_keyword("from") || next.is_keyword(";"));
        let is_column = [",", ".", "select", "distinct"].iter().any(|word| previous.is_keyword(word));
        if is_in_select_list
            && ends_column
            && !is_column
            && (previous.kind != TokenKind::Symbol || previous.is_keyword(")"))
        {
            has_alias = true;
            replacements.push((token.range.clone(), format_alias(token.kind)));
        } else if is_in_select_list && ends_column {
            let end = token.range.end + usize::from(token.kind == TokenKind::Quoted);
            replacements.push((end..end, format!(" AS {}", format_alias(TokenKind::Symbol))));
        } else if has_alias && is_in_by_clause && (previous.is_keyword("by") || previous.is_keyword(",")) {
            replacements.push((token.range.clone(), format_alias(token.kind)));
        }
    }
    replace_ranges(sql, replacements.into_iter().filter(|(range, _)| range.end <= sql.len()))
}
