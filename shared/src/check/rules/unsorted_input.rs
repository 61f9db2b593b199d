use std::collections::HashSet;

use super::prelude::*;
use crate::names::fold_name;
use crate::sql::{Token, TokenKind, tokenize};

pub(super) const RULE: Rule = Rule {
    code: "unsorted-input",
    explanation: "Group by, Unique rows, Row denormaliser and Analytic query treat each run of equal keys as a group. \
        On rows that are not sorted by those keys, one key produces several groups. Merge join, Multiway merge join, \
        Merge rows and Sorted merge miss matches on such rows in Kettle. Samovar sorts them, so its result may differ.",
    check: Check::File(check_sort_order),
};

pub(super) const MERGE_TYPES: [&str; 4] = ["MergeJoin", "MultiwayMergeJoin", "MergeRows", "SortedMerge"];

/// The order in which a step needs its rows.
struct RequiredOrder<'a> {
    keys: &'a [String],
    /// A merge requires the keys in this sequence. A grouping accepts any sequence.
    is_for_merge: bool,
}

impl RequiredOrder<'_> {
    fn is_met_by(&self, sort_keys: &[String]) -> bool {
        let Some(leading_keys) = sort_keys.get(..self.keys.len()) else { return false };
        if self.is_for_merge {
            self.keys.iter().zip(leading_keys).all(|(key, sort_key)| is_same_name(key, sort_key))
        } else {
            let leading_keys: HashSet<String> = leading_keys.iter().map(|key| fold_name(key)).collect();
            self.keys.iter().all(|key| leading_keys.contains(&fold_name(key)))
        }
    }
}

fn check_sort_order(cx: &mut FileContext<'_>) {
    for (index, step) in cx.iter_steps_by_type(&["GroupBy", "Unique", "Denormaliser", "AnalyticQuery"]) {
        let keys = list_keys(step);
        if keys.is_empty() && !has_type_id(step, &["Unique"]) {
            continue;
        }
        let order = RequiredOrder { keys: &keys, is_for_merge: false };
        if let Some(reason) = explain_unsorted(cx, list_main_upstream_steps(cx, index), index, &order) {
            let key_list = if keys.is_empty() { "all fields".into() } else { join_keys(&keys) };
            let message = format!("rows must arrive sorted by {key_list}, but {reason}");
            cx.report(Severity::Warning, RULE.code, Some(index), "", message);
        }
    }
    for (index, step) in cx.iter_steps_by_type(&MERGE_TYPES) {
        for (upstream_index, keys) in
            list_merge_inputs(cx, index, step).into_iter().filter(|(_, keys)| !keys.is_empty())
        {
            let order = RequiredOrder { keys: &keys, is_for_merge: true };
            if let Some(reason) = explain_unsorted(cx, vec![upstream_index], index, &order) {
                let message = format!(
                    "Kettle needs the rows from \"{}\" sorted by {}, but {reason}; Samovar sorts them, so its result \
                     may differ from Kettle's",
                    cx.document.steps()[upstream_index].name,
                    join_keys(&keys)
                );
                cx.report(Severity::Warning, RULE.code, Some(index), "", message);
            }
        }
    }
}

fn join_keys(keys: &[String]) -> String {
    format_name_list(keys.iter().map(String::as_str))
}

fn list_keys(step: &Step) -> Vec<String> {
    let path = if has_type_id(step, &["Unique", "SortRows", "SortedMerge"]) { "fields/field" } else { "group/field" };
    step.element.find_all(path).map(|key| key.get_string("name")).collect()
}

/// Lists the upstream steps of the merge at `index`, each with its merge keys.
fn list_merge_inputs(cx: &FileContext<'_>, index: usize, step: &Step) -> Vec<(usize, Vec<String>)> {
    let upstream_indexes: Vec<usize> = cx.graph.get_incoming_edges(index).iter().map(|edge| edge.from).collect();
    if has_type_id(step, &["SortedMerge"]) {
        return upstream_indexes.into_iter().map(|upstream_index| (upstream_index, list_keys(step))).collect();
    }
    let element = &step.element;
    let list_texts = |path| element.find_all(path).map(|key| key.get_text().into_owned()).collect::<Vec<_>>();
    let named_inputs = if has_type_id(step, &["MergeJoin"]) {
        vec![
            (element.get_string("step1"), list_texts("keys_1/key")),
            (element.get_string("step2"), list_texts("keys_2/key")),
        ]
    } else if has_type_id(step, &["MergeRows"]) {
        ["reference", "compare"].map(|tag| (element.get_string(tag), list_texts("keys/key"))).into()
    } else {
        let split_keys = |text: &str| text.split_terminator(',').map(str::to_owned).collect::<Vec<_>>();
        let keys = list_texts("keys/key").into_iter().enumerate();
        keys.map(|(index, text)| (element.get_string(&format!("step{index}")), split_keys(&text))).collect()
    };
    let find_upstream_index = |name: &str| {
        cx.document.find_step_index(name).filter(|upstream_index| upstream_indexes.contains(upstream_index))
    };
    named_inputs.into_iter().filter_map(|(name, keys)| Some((find_upstream_index(&name)?, keys))).collect()
}

fn list_main_upstream_steps(cx: &FileContext<'_>, index: usize) -> Vec<usize> {
    let edges = cx.graph.get_incoming_edges(index).iter().zip(cx.analysis.get_input_schemas(index));
    edges.filter(|(_, input_schema)| !input_schema.is_source).map(|(edge, _)| edge.from).collect()
}

/// Traces the rows from `upstream_indexes` to `downstream_index` back to the step that determines their order, and
/// returns why that violates `order`. Returns `None` if they are sorted or their order is unknown.
fn explain_unsorted(
    cx: &FileContext<'_>,
    mut upstream_indexes: Vec<usize>,
    mut downstream_index: usize,
    order: &RequiredOrder<'_>,
) -> Option<String> {
    const UNKNOWN_ORDER_TYPES: &[&str] =
        &["MergeJoin", "MultiwayMergeJoin", "MergeRows", "SortedMerge", "GroupBy", "Denormaliser", "RowGenerator"];
    // After a rename, the sort's keys cannot be compared by name.
    let mut is_renamed = false;
    for _ in cx.document.steps() {
        let index = match upstream_indexes[..] {
            [upstream_index] => upstream_index,
            [] => return None,
            _ => {
                return Some(format!(
                    "several hops mix their rows at \"{}\"",
                    cx.document.steps()[downstream_index].name
                ));
            }
        };
        let step = &cx.document.steps()[index];
        if has_type_id(step, &["SortRows"]) {
            let sort_keys = list_keys(step);
            let is_sorted = is_renamed || order.is_met_by(&sort_keys);
            let key_list = if sort_keys.is_empty() { "no field".into() } else { join_keys(&sort_keys) };
            return (!is_sorted).then(|| format!("\"{}\" sorts them by {key_list}", step.name));
        }
        if has_type_id(step, &["TableInput"]) {
            let first_key = order.keys.first().filter(|_| order.is_for_merge && !is_renamed);
            return explain_query_order(step, first_key);
        }
        if order.is_for_merge && !is_renamed && has_type_id(step, &["MergeJoin", "MultiwayMergeJoin", "MergeRows"]) {
            return explain_merge_order(cx, index, order);
        }
        if has_type_id(step, UNKNOWN_ORDER_TYPES) || cx.analysis.get_summary(index).declaration.is_none() {
            return None;
        }
        if cx.graph.get_incoming_edges(index).is_empty() || has_type_id(step, &["MemoryGroupBy"]) {
            return Some(format!("nothing sorts the rows of \"{}\"", step.name));
        }
        let is_new = |key: &String| {
            cx.analysis.get_output_fields(index).fields.find(key).is_some()
                && cx.analysis.get_input_fields(index).fields.find(key).is_none()
        };
        // A sequence is ascending, and a constant satisfies any order.
        if order.is_for_merge && has_type_id(step, &["Sequence", "Constant"]) && order.keys.iter().all(is_new) {
            return None;
        }
        is_renamed |= has_type_id(step, &["SelectValues"]) && order.keys.iter().any(is_new);
        upstream_indexes = list_main_upstream_steps(cx, index);
        downstream_index = index;
    }
    None
}

/// A merge outputs its rows in key order. A key of a later input may have been renamed to `key_1`.
fn explain_merge_order(cx: &FileContext<'_>, index: usize, order: &RequiredOrder<'_>) -> Option<String> {
    let step = &cx.document.steps()[index];
    let inputs = list_merge_inputs(cx, index, step);
    let first_key = order.keys.first()?;
    let original_name = first_key.trim_end_matches(|digit: char| digit.is_ascii_digit()).strip_suffix('_');
    let is_first_key =
        |key: &String| is_same_name(key, first_key) || original_name.is_some_and(|name| is_same_name(key, name));
    let (_, merge_keys) = inputs.first().filter(|(_, keys)| !keys.is_empty())?;
    let is_sorted = inputs.iter().any(|(_, keys)| keys.first().is_some_and(is_first_key));
    (!is_sorted).then(|| format!("\"{}\" outputs them in the order of {}", step.name, join_keys(merge_keys)))
}

/// Only an ORDER BY that starts with a plain column is compared with `first_key`.
fn explain_query_order(step: &Step, first_key: Option<&String>) -> Option<String> {
    let sql = step.element.get_string("sql");
    let tokens = tokenize(&sql);
    let Some(start) = tokens.windows(2).rposition(|pair| pair[0].is_keyword("order") && pair[1].is_keyword("by"))
    else {
        return Some(format!("the query of \"{}\" has no ORDER BY", step.name));
    };
    let first_key = first_key?;
    let ends_term =
        |token: &Token<'_>| [",", ";", "asc", "desc", "limit", "nulls"].iter().any(|word| token.is_keyword(word));
    let term: Vec<&Token<'_>> = tokens[start + 2..].iter().take_while(|token| !ends_term(token)).collect();
    let column = match term[..] {
        [column] => column,
        [_, dot, column] if dot.is_keyword(".") => column,
        _ => return None,
    };
    let is_name = matches!(column.kind, TokenKind::Word | TokenKind::Quoted)
        && !has_variable(column.text)
        && !column.text.starts_with(|first: char| first.is_ascii_digit());
    // `first_key` may be an alias, of that column or of an expression that equals it.
    let is_alias = tokens[..start]
        .windows(2)
        .any(|pair| pair[1].matches_name(first_key) && (pair[0].is_keyword("as") || pair[0].matches_name(column.text)));
    (is_name && !is_alias && !column.matches_name(first_key))
        .then(|| format!("the query of \"{}\" sorts them by {}", step.name, column.text))
}
