//! Property tests of each step against a row-by-row reference model, with random rows, batch sizes and memory limits.

use std::cmp::Ordering;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;
use crate::kettle::RunOutput;

/// Short and long strings that differ only in case or after a common prefix, and lie on both sides of UTF-16's
/// surrogate range.
const TEXTS: [&str; 9] =
    ["", "a", "A", "b", "a long key with one end", "a long key with another", "a long key", "😀", "ｚ"];
const FIELDS: [&str; 4] = ["k", "n:Integer", "v:Number:0.0", "id:Integer"];

#[derive(Clone, Debug)]
pub(super) struct Row {
    k: Option<&'static str>,
    n: Option<i64>,
    v: Option<f64>,
    id: usize,
}

impl Row {
    fn to_cells(&self) -> Vec<Json> {
        vec![json!(self.k), json!(self.n), json!(self.v), json!(self.id)]
    }

    fn to_cells_with(&self, added_cells: impl IntoIterator<Item = Json>) -> Vec<Json> {
        self.to_cells().into_iter().chain(added_cells).collect()
    }

    fn to_sort_key(&self) -> (Option<Vec<u16>>, Option<i64>) {
        (self.k.map(|text| text.encode_utf16().collect()), self.n)
    }
}

pub(super) fn arbitrary_rows(max_row_count: usize) -> impl Strategy<Value = Vec<Row>> {
    let number = prop::option::weighted(0.9, prop_oneof![4 => -2..3i64, 1 => any::<i64>()]);
    let tenths = prop::option::weighted(0.8, -99_999..99_999i32);
    prop::collection::vec((select(&TEXTS[..]), number, tenths), 2..max_row_count).prop_map(|rows| {
        let build_row = |(id, (k, n, v)): (usize, (&'static str, _, Option<i32>))| Row {
            k: Some(k).filter(|k| !k.is_empty()),
            n,
            v: v.map(|tenths| f64::from(tenths) / 10.0),
            id,
        };
        rows.into_iter().enumerate().map(build_row).collect()
    })
}

pub(super) fn arbitrary_options() -> impl Strategy<Value = [&'static str; 4]> {
    (select(&["1", "2", "3", "7", "8192"][..]), select(&["0", "4KB", "64KB", "512MB"][..]))
        .prop_map(|(rows, memory)| ["--batch-rows", rows, "--memory", memory])
}

/// Adds the step `name`, which copies `rows` to all its targets.
pub(super) fn add_source(ktr: Ktr, name: &str, rows: &[Row]) -> Ktr {
    let format_cell =
        |cell: Json| if cell.is_null() { String::new() } else { cell.as_str().map_or(cell.to_string(), str::to_owned) };
    let texts: Vec<Vec<String>> =
        rows.iter().map(|row| row.to_cells().into_iter().map(format_cell).collect()).collect();
    let cells: Vec<Vec<&str>> = texts.iter().map(|row| row.iter().map(String::as_str).collect()).collect();
    let grid = format!("{name} grid");
    ktr.grid(&grid, &FIELDS, &cells.iter().map(Vec::as_slice).collect::<Vec<_>>())
        .step(name, "Dummy", COPY_ROWS)
        .hops(&[&grid, name])
}

fn run_step(rows: &[Row], kind: &str, settings: &str, options: &[&str]) -> RunOutput {
    add_source(Ktr::new(), "in", rows).step("step", kind, settings).hops(&["in", "step"]).run_with(options)
}

fn run_two_input_step(left: &[Row], right: &[Row], kind: &str, settings: &str, options: &[&str]) -> RunOutput {
    add_two_input_step(add_source(add_source(Ktr::new(), "left", left), "right", right), kind, settings)
        .run_with(options)
}

#[track_caller]
fn assert_rows(output: &RunOutput, step: &str, expected: impl IntoIterator<Item = Vec<Json>>) {
    // Both sides round-trip through JSON text, since parsing a double may change its last digit.
    let expected = serde_json::to_string(&expected.into_iter().collect::<Vec<_>>()).unwrap();
    assert_eq!(*output.get_rows(step), serde_json::from_str::<Json>(&expected).unwrap());
}

/// Groups `rows` by `key`, in the order of each group's first row.
fn group_by_key<K: PartialEq>(rows: &[Row], key: impl Fn(&Row) -> K) -> Vec<Vec<Row>> {
    let mut groups: Vec<Vec<Row>> = Vec::new();
    for row in rows {
        match groups.iter_mut().find(|group| key(&group[0]) == key(row)) {
            Some(group) => group.push(row.clone()),
            None => groups.push(vec![row.clone()]),
        }
    }
    groups
}

/// Returns the rows of both sides for each key that occurs in either, in key order.
fn match_by_key<K: Ord>(left: &[Row], right: &[Row], key: impl Fn(&Row) -> K) -> Vec<[Vec<Row>; 2]> {
    let keys: std::collections::BTreeSet<K> = left.iter().chain(right).map(&key).collect();
    keys.iter()
        .map(|current_key| {
            [left, right].map(|side| side.iter().filter(|row| key(row) == *current_key).cloned().collect())
        })
        .collect()
}

/// Returns the cells of each row, or one row of nulls if `rows` is empty and `is_optional` is set.
fn to_cells_or_nulls(rows: &[Row], is_optional: bool) -> Vec<Vec<Json>> {
    if rows.is_empty() && is_optional {
        vec![vec![Json::Null; FIELDS.len()]]
    } else {
        rows.iter().map(Row::to_cells).collect()
    }
}

const STREAMING_AGGREGATES: [&str; 6] = ["SUM|v", "AVERAGE|v", "COUNT_ALL|v", "MIN|v", "LAST|v", "FIRST_INCL_NULL|v"];
const BUFFERING_AGGREGATES: [&str; 3] = ["COUNT_DISTINCT|k", "CONCAT_STRING|id|-", "MEDIAN|v"];

fn compute_sum(rows: &[Row]) -> Option<f64> {
    rows.iter().filter_map(|row| row.v).reduce(|a, b| a + b)
}

fn compute_aggregates(rows: &[Row], keeps_values: bool) -> Vec<Json> {
    let mut values: Vec<f64> = rows.iter().filter_map(|row| row.v).collect();
    let count = values.len();
    let last = values.last().copied();
    values.sort_by(f64::total_cmp);
    let average = compute_sum(rows).map(|sum| sum / count as f64);
    let mut results = vec![
        json!(compute_sum(rows)),
        json!(average),
        json!(count),
        json!(values.first()),
        json!(last),
        json!(rows[0].v),
    ];
    if keeps_values {
        let distinct_count = group_by_key(rows, |row| row.k).iter().filter(|group| group[0].k.is_some()).count();
        let ids: Vec<String> = rows.iter().map(|row| row.id.to_string()).collect();
        let median = values.get(count / 2).map(|upper| (values[(count - 1) / 2], upper));
        let median = median.map(|(lower, upper)| lower + 0.5 * (upper - lower));
        results.extend([json!(distinct_count), json!(ids.join("-")), json!(median)]);
    }
    results
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sort_rows_matches_the_model(mut rows in arbitrary_rows(300), options in arbitrary_options(), descending: bool, ignores_case: bool, unique: bool) {
        let format_flag = |is_on: bool| if is_on { "Y" } else { "N" };
        let key = format!("k|{}|{}", format_flag(!descending), format_flag(!ignores_case));
        let settings = format!("{}<unique_rows>{}</unique_rows>", build_sort_settings(&[&key, "n|Y"]), format_flag(unique));
        let run_output = run_step(&rows, "SortRows", &settings, &options);
        let to_sort_key = |row: &Row| row.k.map(|k| if ignores_case { k.to_lowercase() } else { k.to_owned() }.encode_utf16().collect::<Vec<_>>());
        let compare = |a: &Row, b: &Row| if descending { to_sort_key(b).cmp(&to_sort_key(a)) } else { to_sort_key(a).cmp(&to_sort_key(b)) }.then(a.n.cmp(&b.n));
        rows.sort_by(compare);
        rows.dedup_by(|a, b| unique && compare(a, b) == Ordering::Equal);
        assert_rows(&run_output, "step", rows.iter().map(Row::to_cells));
    }

    #[test]
    fn memory_group_by_matches_the_model(rows in arbitrary_rows(150), options in arbitrary_options(), keeps_values: bool, by_text: bool) {
        let aggregates = [&STREAMING_AGGREGATES[..], if keeps_values { &BUFFERING_AGGREGATES } else { &[] }].concat();
        let run_output = run_step(&rows, "MemoryGroupBy", &build_group_settings(&["n", "k"][..1 + usize::from(by_text)], &aggregates), &options);
        let summarize = |rows: Vec<Row>| {
            [json!(rows[0].n)].into_iter().chain(by_text.then(|| json!(rows[0].k))).chain(compute_aggregates(&rows, keeps_values)).collect()
        };
        assert_rows(&run_output, "step", group_by_key(&rows, |row| (row.n, row.k.filter(|_| by_text))).into_iter().map(summarize));
    }

    #[test]
    fn group_by_matches_the_model(mut rows in arbitrary_rows(100), options in arbitrary_options(), all_rows: bool) {
        rows.sort_by_key(|row| (row.id / 40, row.n));
        let aggregates = [&["CUM_SUM|v"][..], &STREAMING_AGGREGATES, &BUFFERING_AGGREGATES].concat();
        let extra_settings = if all_rows { "<all_rows>Y</all_rows><add_linenr>Y</add_linenr><linenr_fieldname>line</linenr_fieldname>" } else { "" };
        let run_output = run_step(&rows, "GroupBy", &(build_group_settings(&["n"], &aggregates) + extra_settings), &options);
        let build_expected = |group_rows: &[Row]| -> Vec<Vec<Json>> {
            if !all_rows {
                return vec![[vec![json!(group_rows[0].n), Json::Null], compute_aggregates(group_rows, true)].concat()];
            }
            let compute_added = |index: usize| [vec![json!(compute_sum(&group_rows[..=index]))], compute_aggregates(group_rows, true), vec![json!(index + 1)]].concat();
            group_rows.iter().enumerate().map(|(index, row)| row.to_cells_with(compute_added(index))).collect()
        };
        assert_rows(&run_output, "step", rows.chunk_by(|a, b| a.n == b.n).flat_map(build_expected));
    }

    #[test]
    fn stream_lookup_matches_the_model(rows in arbitrary_rows(100), mut lookup_rows in arbitrary_rows(60), options in arbitrary_options(), by_text: bool, is_dense: bool) {
        lookup_rows.iter_mut().for_each(|row| row.n = row.n.map(|n| if is_dense { n % 3 } else { n }));
        let settings = build_lookup_settings("right", &["n", "k"][..1 + usize::from(by_text)], &["id|found|-1|Integer"]);
        let run_output = run_two_input_step(&rows, &lookup_rows, "StreamLookup", &settings, &options);
        let find_match = |row: &Row| lookup_rows.iter().rfind(|other| other.n == row.n && (!by_text || other.k == row.k));
        assert_rows(&run_output, "step", rows.iter().map(|row| row.to_cells_with([find_match(row).map_or(json!(-1), |other| json!(other.id))])));
    }

    #[test]
    fn merge_join_matches_the_model(left in arbitrary_rows(60), right in arbitrary_rows(60), options in arbitrary_options(), keeps_left: bool, keeps_right: bool, by_number: bool) {
        let kind = ["INNER", "LEFT OUTER", "RIGHT OUTER", "FULL OUTER"][usize::from(keeps_left) + 2 * usize::from(keeps_right)];
        let settings = super::build_merge_join_settings(kind, &["k", "n"][..1 + usize::from(by_number)]);
        let run_output = run_two_input_step(&left, &right, "MergeJoin", &settings, &options);
        let mut expected = Vec::new();
        for [left, right] in match_by_key(&left, &right, |row| (row.to_sort_key().0, row.n.filter(|_| by_number))) {
            for a in to_cells_or_nulls(&left, keeps_right) {
                expected.extend(to_cells_or_nulls(&right, keeps_left).into_iter().map(|b| [a.clone(), b].concat()));
            }
        }
        assert_rows(&run_output, "step", expected);
    }

    #[test]
    fn multiway_merge_join_matches_the_model(left in arbitrary_rows(40), right in arbitrary_rows(40), options in arbitrary_options(), is_outer: bool) {
        let settings = build_multiway_join_settings(if is_outer { "FULL OUTER" } else { "INNER" }, &["left", "right"], "n");
        let run_output = run_two_input_step(&left, &right, "MultiwayMergeJoin", &settings, &options);
        let mut expected = Vec::new();
        for [left, right] in match_by_key(&left, &right, |row| row.n) {
            for b in to_cells_or_nulls(&right, is_outer) {
                expected.extend(to_cells_or_nulls(&left, is_outer).into_iter().map(|a| [a, b.clone()].concat()));
            }
        }
        assert_rows(&run_output, "step", expected);
    }

    #[test]
    fn merge_rows_matches_the_model(left in arbitrary_rows(80), right in arbitrary_rows(80), options in arbitrary_options()) {
        let run_output = run_two_input_step(&left, &right, "MergeRows", &super::build_merge_rows_settings("k", "n"), &options);
        let mut expected = Vec::new();
        for [old, new] in match_by_key(&left, &right, |row| row.to_sort_key().0) {
            expected.extend(old.iter().zip(&new).map(|(a, b)| b.to_cells_with([json!(if a.n == b.n { "identical" } else { "changed" })])));
            expected.extend(old.iter().skip(new.len()).map(|row| row.to_cells_with([json!("deleted")])));
            expected.extend(new.iter().skip(old.len()).map(|row| row.to_cells_with([json!("new")])));
        }
        assert_rows(&run_output, "step", expected);
    }

    #[test]
    fn join_rows_matches_the_model(left in arbitrary_rows(25), right in arbitrary_rows(25), options in arbitrary_options()) {
        let condition = "<compare><condition><leftvalue>id</leftvalue><function>&lt;</function><rightvalue>id_1</rightvalue></condition></compare>";
        let run_output = run_two_input_step(&left, &right, "JoinRows", &format!("<main>right</main>{condition}"), &options);
        let pairs = right.iter().flat_map(|a| left.iter().filter(|b| a.id < b.id).map(|b| a.to_cells_with(b.to_cells())));
        assert_rows(&run_output, "step", pairs);
    }

    #[test]
    fn unique_matches_the_model(rows in arbitrary_rows(100), options in arbitrary_options()) {
        let settings = build_field_names("fields", &["n"]) + "<count_rows>Y</count_rows><count_field>count</count_field>";
        let run_output = run_step(&rows, "Unique", &settings, &options);
        assert_rows(&run_output, "step", rows.chunk_by(|a, b| a.n == b.n).map(|group_rows| group_rows[0].to_cells_with([json!(group_rows.len())])));
    }

    #[test]
    fn unique_by_hash_matches_the_model(rows in arbitrary_rows(150), options in arbitrary_options()) {
        let settings = build_field_names("fields", &["k", "n"]) + "<reject_duplicate_row>Y</reject_duplicate_row><error_description>again</error_description>";
        let ktr = add_source(Ktr::new(), "in", &rows).step("step", "UniqueRowsByHashSet", &settings).step("others", "Dummy", "");
        let run_output = ktr.hops(&["in", "step"]).on_error("step", "others", "").run_with(&options);
        let (unique_rows, duplicates): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| rows[..row.id].iter().all(|earlier| earlier.to_sort_key() != row.to_sort_key()));
        assert_rows(&run_output, "step", unique_rows.into_iter().map(Row::to_cells));
        assert_rows(&run_output, "others", duplicates.into_iter().map(|row| row.to_cells_with([json!("again")])));
    }

    #[test]
    fn analytic_query_matches_the_model(mut rows in arbitrary_rows(80), options in arbitrary_options(), lag in 0..6usize, lead in 0..6usize) {
        rows.sort_by_key(|row| row.n);
        let run_output = run_step(&rows, "AnalyticQuery", &build_group_settings(&["n"], &[&format!("LAG|id|{lag}"), &format!("LEAD|id|{lead}")]), &options);
        let build_expected = |group_rows: &[Row]| -> Vec<Vec<Json>> {
            let get_id = |index: usize| json!(group_rows.get(index).map(|row| row.id));
            group_rows.iter().enumerate().map(|(index, row)| row.to_cells_with([get_id(index.wrapping_sub(lag)), get_id(index + lead)])).collect()
        };
        assert_rows(&run_output, "step", rows.chunk_by(|a, b| a.n == b.n).flat_map(build_expected));
    }

    #[test]
    fn denormaliser_matches_the_model(mut rows in arbitrary_rows(120), options in arbitrary_options()) {
        rows.sort_by_key(|row| row.n);
        let run_output = run_step(&rows, "Denormaliser", &build_denormaliser_settings(&["n"], &["a|Number|SUM", "a|Integer|COUNT_ALL", "b|Number|-"]), &options);
        let build_expected = |group_rows: &[Row]| {
            let [a, b] = ["a", "b"].map(|key| group_rows.iter().filter(|row| row.k == Some(key)).cloned().collect::<Vec<_>>());
            vec![json!(group_rows[0].n), json!(group_rows[group_rows.len() - 1].id), json!(compute_sum(&a)), json!(a.len()), json!(b.last().and_then(|row| row.v))]
        };
        assert_rows(&run_output, "step", rows.chunk_by(|a, b| a.n == b.n).map(build_expected));
    }
}
