//! Compares the select lists of two versions of a query.

use super::query::{QueryResolver, find_keyword, split_at_keywords};
use super::{STAR, Token, tokenize};

/// With one of these, an item of the select list also decides which rows are returned.
const ROW_SET_KEYWORDS: &[&str] =
    &["distinct", "group", "union", "intersect", "except", "minus", "having", "limit", "top"];

/// Returns the result columns of `after` that are new or changed. Returns `None` if the change may affect others too.
pub fn list_changed_columns(before: &str, after: &str) -> Option<Vec<String>> {
    let [before, after] = [before, after].map(tokenize);
    let (old_prefix, old_items, old_suffix) = split_select_list(&before)?;
    let (prefix, items, suffix) = split_select_list(&after)?;
    let columns = QueryResolver::new(&after).resolve_query(&after);
    let is_comparable = are_equal(old_prefix, prefix)
        && are_equal(old_suffix, suffix)
        && columns.len() == items.len()
        && columns.iter().all(|column| !column.name.is_empty() && column.name != STAR);
    let is_changed = |index: usize| !old_items.get(index).is_some_and(|old_item| are_equal(old_item, items[index]));
    is_comparable
        .then(|| (0..items.len()).filter(|index| is_changed(*index)).map(|index| columns[index].name.clone()).collect())
}

type Tokens<'t, 'a> = &'t [Token<'a>];

/// Returns the tokens before the select list, its items, and the tokens after it.
fn split_select_list<'t, 'a>(tokens: Tokens<'t, 'a>) -> Option<(Tokens<'t, 'a>, Vec<Tokens<'t, 'a>>, Tokens<'t, 'a>)> {
    let (prefix, rest) = tokens.split_at_checked(find_keyword(tokens, &["select"]) + 1)?;
    let (items, suffix) = rest.split_at(find_keyword(rest, &["from"]));
    (find_keyword(rest, ROW_SET_KEYWORDS) == rest.len()).then(|| (prefix, split_at_keywords(items, &[","]), suffix))
}

fn are_equal(left: &[Token<'_>], right: &[Token<'_>]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| left.kind == right.kind && left.text == right.text)
}
