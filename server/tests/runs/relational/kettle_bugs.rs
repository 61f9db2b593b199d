//! Cases in which Kettle crashes, or loses or corrupts data.

use serde_json::json;

use super::*;

const DECIMAL_FIELD: &str = "k:BigNumber:0.00";

fn build_keyed_inputs(left: &[&[&str]], right: &[&[&str]]) -> Ktr {
    Ktr::new().grid("left", &["k:Integer"], left).grid("right", &["k:Integer"], right)
}

fn build_unsorted_inputs() -> Ktr {
    build_keyed_inputs(&[&["3"], &["1"], &["2"]], &[&["1"], &["2"], &["3"]])
}

#[test]
fn joins_sort_an_unsorted_input_and_log_it() {
    for (kind, settings) in [
        ("MergeJoin", build_merge_join_settings("INNER", &["k"])),
        ("MultiwayMergeJoin", build_multiway_join_settings("INNER", &["left", "right"], "k")),
    ] {
        let output = add_two_input_step(build_unsorted_inputs(), kind, &settings).run_with(&[
            "--batch-rows",
            "1",
            "--memory",
            "0",
        ]);
        assert_eq!(*output.get_rows("step"), json!([[1, 1], [2, 2], [3, 3]]));
        assert!(
            output.log.contains(r#"sorted the rows from "left""#) && !output.log.contains(r#"from "right""#),
            "{}",
            output.log
        );
    }
}

#[test]
fn merge_rows_flags_no_unsorted_row_as_deleted() {
    let output = add_two_input_step(build_unsorted_inputs(), "MergeRows", &build_merge_rows_settings("k", "k")).run();
    assert_eq!(*output.get_rows("step"), json!([[1, "identical"], [2, "identical"], [3, "identical"]]));
}

#[test]
fn a_sort_on_other_keys_or_in_reverse_does_not_satisfy_the_join_order() {
    for keys in [["v|Y", "k|Y"], ["k|N", "v|Y"]] {
        let ktr = Ktr::new().grid("left", &["k:Integer"], &[&["1"], &["2"]]);
        let ktr = ktr.grid("in", &["k:Integer", "v"], &[&["2", "a"], &["1", "b"]]).step(
            "right",
            "SortRows",
            &build_sort_settings(&keys),
        );
        let output =
            add_two_input_step(ktr.hops(&["in", "right"]), "MergeJoin", &build_merge_join_settings("INNER", &["k"]))
                .run();
        assert_eq!(*output.get_rows("step"), json!([[1, 1, "b"], [2, 2, "a"]]));
    }
}

#[test]
fn sorted_merge_sorts_an_unsorted_input() {
    let output = add_two_input_step(
        build_keyed_inputs(&[&["5"], &["1"]], &[&["2"], &["6"]]),
        "SortedMerge",
        &build_sort_settings(&["k|Y"]),
    )
    .run();
    assert_eq!(*output.get_rows("step"), json!([[1], [2], [5], [6]]));
}

#[test]
fn sorted_merge_obeys_a_descending_key_that_no_sort_marked() {
    let output = add_two_input_step(
        build_keyed_inputs(&[&["5"], &["1"]], &[&["6"], &["2"]]),
        "SortedMerge",
        &build_sort_settings(&["k|N"]),
    )
    .run();
    assert_eq!(*output.get_rows("step"), json!([[6], [5], [2], [1]]));
}

#[test]
fn an_integer_does_not_join_a_fraction() {
    let ktr = Ktr::new().grid("left", &["k:Integer"], &[&["2"], &["3"]]).grid(
        "right",
        &[DECIMAL_FIELD],
        &[&["2.4"], &["3.0"]],
    );
    let output = add_two_input_step(ktr, "MergeJoin", &build_merge_join_settings("INNER", &["k"])).run();
    assert_eq!(output.get_rows("step").as_array().unwrap().iter().map(|row| &row[0]).collect::<Vec<_>>(), [3]);
}

#[test]
fn equal_hash_codes_are_not_equal_rows() {
    let output = build_single_step(
        &["k"],
        &[&["Aa"], &["BB"], &["Aa"]],
        "UniqueRowsByHashSet",
        &build_field_names("fields", &["k"]),
    )
    .run();
    assert_eq!(*output.get_rows("step"), json!([["Aa"], ["BB"]]));
}

#[test]
fn big_numbers_are_equal_whatever_their_scale() {
    let rows: &[&[&str]] = &[&["1.0"], &["1.00"]];
    assert_eq!(
        build_single_step(&[DECIMAL_FIELD], rows, "UniqueRowsByHashSet", "")
            .run()
            .get_rows("step")
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        build_single_step(&[DECIMAL_FIELD], rows, "MemoryGroupBy", &build_group_settings(&["k"], &["COUNT_ANY"]))
            .run()
            .get_rows("step")[0][1],
        2
    );
    let ktr = Ktr::new().grid("left", &[DECIMAL_FIELD], &[&["1.0"]]).grid(
        "right",
        &[DECIMAL_FIELD, "v"],
        &[&["1.00", "one"]],
    );
    assert_eq!(
        add_two_input_step(ktr, "StreamLookup", &build_lookup_settings("right", &["k"], &["v"])).run().get_rows("step")
            [0][1],
        "one"
    );
}

#[test]
fn a_descending_sort_does_not_swap_min_and_max() {
    let ktr = build_single_step(&["n:Integer"], &[&["1"], &["2"], &["4"]], "SortRows", &build_sort_settings(&["n|N"]));
    let ktr =
        ktr.step("group", "MemoryGroupBy", &build_group_settings(&[], &["MIN|n", "MAX|n"])).hops(&["step", "group"]);
    assert_eq!(*ktr.run().get_rows("group"), json!([[1, 4]]));
}

#[test]
fn a_standard_deviation_ignores_nulls() {
    let output = build_single_step(
        &["n:Integer"],
        &[&["1"], &[""], &["3"]],
        "MemoryGroupBy",
        &build_group_settings(&[], &["STD_DEV|n"]),
    )
    .run();
    assert_eq!(*output.get_rows("step"), json!([[1.0]]));
}

#[test]
fn aggregates_of_no_rows_have_the_subject_type() {
    let settings =
        build_group_settings(&[], &["SUM|n", "MIN|n", "MAX|n", "FIRST|n"]) + "<give_back_row>Y</give_back_row>";
    let output = build_single_step(&["n:Integer"], &[], "MemoryGroupBy", &settings).run();
    assert_eq!(*output.get_rows("step"), json!([[null, null, null, null]]));
    let fields = output.recording["steps"]["step"]["fields"].as_array().unwrap();
    assert_eq!(fields.iter().map(|field| &field["type"]).collect::<Vec<_>>(), ["Integer"; 4]);
}

#[test]
fn statistics_of_too_few_values_are_null() {
    let aggregates = ["COUNT_DISTINCT|n", "MEDIAN|n", "PERCENTILE_NEAREST_RANK|n|50", "STD_DEV_SAMPLE|one"];
    let output = build_single_step(
        &["n:Integer", "one:Integer"],
        &[&["", "1"]],
        "GroupBy",
        &build_group_settings(&[], &aggregates),
    )
    .run();
    assert_eq!(*output.get_rows("step"), json!([[0, null, null, null]]));
}

#[test]
fn a_sum_overflow_fails_after_the_preceding_groups_are_output() {
    let rows: &[&[&str]] = &[&["a", "5"], &["b", "9223372036854775807"], &["b", "1"], &["c", "7"]];
    let settings = build_group_settings(&["k"], &["SUM|n"]);
    build_single_step(&["k", "n:Integer"], rows, "MemoryGroupBy", &settings)
        .run()
        .assert_failed("step", "overflows an Integer");
    for batch_rows in ["1", "8192"] {
        let ktr = build_single_step(&["k", "n:Integer"], rows, "GroupBy", &settings);
        let ktr = ktr.step("log", "WriteToLog", "<loglevel>log_level_basic</loglevel><displayHeader>Y</displayHeader>");
        let output = ktr.hops(&["step", "log"]).run_with(&["--batch-rows", batch_rows]);
        output.assert_failed("step", "9223372036854775807 + 1 overflows an Integer");
        assert!(
            output.log.contains("k = a") && !output.log.contains("k = b") && !output.log.contains("k = c"),
            "{}",
            output.log
        );
    }
}

#[test]
fn a_sort_is_stable_past_kettles_sort_size() {
    let rows: &[&[&str]] = &[&["b", "1"], &["a", "2"], &["b", "3"], &["a", "4"], &["a", "5"]];
    let run_sort = |unique: &str| {
        let settings =
            format!("{}<sort_size>2</sort_size><unique_rows>{unique}</unique_rows>", build_sort_settings(&["k|Y"]));
        build_single_step(&["k", "n:Integer"], rows, "SortRows", &settings).run_with(&[
            "--batch-rows",
            "2",
            "--memory",
            "0",
        ])
    };
    assert_eq!(*run_sort("N").get_rows("step"), json!([["a", 2], ["a", 4], ["a", 5], ["b", 1], ["b", 3]]));
    assert_eq!(*run_sort("Y").get_rows("step"), json!([["a", 2], ["b", 1]]));
}

#[test]
fn each_sort_has_its_own_collator_strength() {
    let ktr = build_single_step(&["k"], &[&["f"], &["E"], &["é"], &[""], &["e"]], "Dummy", COPY_ROWS);
    let sorts = [("letters", "k|Y|Y|Y|0"), ("accents", "k|Y|Y|Y|1"), ("case", "k|Y|Y|Y|2"), ("down", "k|N|Y|Y|3")];
    let output = sorts
        .iter()
        .fold(ktr, |ktr, (name, key)| ktr.step(name, "SortRows", &build_sort_settings(&[key])).hops(&["step", name]))
        .run();
    assert_eq!(*output.get_rows("letters"), json!([[null], ["E"], ["é"], ["e"], ["f"]]));
    assert_eq!(*output.get_rows("accents"), json!([[null], ["E"], ["e"], ["é"], ["f"]]));
    assert_eq!(*output.get_rows("case"), json!([[null], ["e"], ["E"], ["é"], ["f"]]));
    assert_eq!(*output.get_rows("down"), json!([["f"], ["é"], ["E"], ["e"], [null]]));
}

fn run_lookup(values: &[&str]) -> crate::kettle::RunOutput {
    let ktr = Ktr::new().grid("left", &["k"], &[&["a"], &["b"]]);
    let ktr = ktr.grid("right", &["k", "n:Integer", "d:Date:yyyy-MM-dd"], &[&["a", "7", "2020-02-03"]]);
    add_two_input_step(ktr, "StreamLookup", &build_lookup_settings("right", &["k"], values)).run()
}

#[test]
fn a_field_looked_up_twice_has_both_names() {
    let output = run_lookup(&["n|first||Integer", "n|second||Integer"]);
    let fields = output.recording["steps"]["step"]["fields"].as_array().unwrap();
    assert_eq!(fields.iter().map(|field| &field["name"]).collect::<Vec<_>>(), ["k", "first", "second"]);
}

#[test]
fn a_date_default_is_also_parsed_with_the_default_mask() {
    let output = run_lookup(&["d||2024/01/01 00:00:00.000|Date", "d|short|1/2/24 3:04 PM|Date"]);
    assert_eq!(output.get_rows("step")[1], json!(["b", "2024-01-01T00:00:00.000", "2024-01-02T15:04:00.000"]));
}

#[test]
fn a_default_is_converted_to_its_fields_type() {
    assert_eq!(*run_lookup(&["n||0|String"]).get_rows("step"), json!([["a", 7], ["b", 0]]));
    run_lookup(&["n||none|String"]).assert_failed("step", r#"the default of "n" is not of its type"#);
}

#[test]
fn normalised_values_are_converted_to_their_fields_type() {
    let fields = expand_template(&["n", "s"], "<field><name>$0</name><value>$0</value><norm>v</norm></field>");
    let settings = format!("<typefield>type</typefield><fields>{fields}</fields>");
    let run_normaliser = |text| build_single_step(&["n:Integer", "s"], &[&["1", text]], "Normaliser", &settings).run();
    assert_eq!(*run_normaliser("2").get_rows("step"), json!([["n", 1], ["s", 2]]));
    run_normaliser("two").assert_failed("step", r#"cannot convert "s" to Integer"#);
}

fn build_denormaliser(value: &str, values: &[&str], target: &str) -> Ktr {
    let rows: Vec<[&str; 2]> = values.iter().map(|value| ["a", value]).collect();
    let rows: Vec<&[&str]> = rows.iter().map(|row| row.as_slice()).collect();
    build_single_step(&["k", value], &rows, "Denormaliser", &build_denormaliser_settings(&[], &[target]))
}

#[test]
fn the_denormaliser_joins_no_nulls() {
    assert_eq!(
        *build_denormaliser("v", &["x", "", "y"], "a|String|CONCAT_COMMA").run().get_rows("step"),
        json!([["x,y"]])
    );
}

#[test]
fn the_denormaliser_rounds_a_non_terminating_average() {
    let output = build_denormaliser("v:Integer", &["1", "0", "0"], "a|BigNumber|AVERAGE").run();
    assert_eq!(*output.get_rows("step"), json!([[format!("0.{}", "3".repeat(34))]]));
}

#[test]
fn the_denormaliser_reads_big_numbers_exactly() {
    let output = build_denormaliser("v", &["12345678901234567890.12"], "a|BigNumber|-").run();
    assert_eq!(*output.get_rows("step"), json!([["12345678901234567890.12"]]));
}

#[test]
fn the_denormalisers_minimum_is_null_only_if_a_value_is() {
    let compute_min = |values| {
        let ktr = build_denormaliser("v:Integer", values, "a|Integer|MIN");
        ktr.file(".kettle/kettle.properties", "KETTLE_AGGREGATION_MIN_NULL_IS_VALUED=Y").run().get_rows("step").clone()
    };
    assert_eq!([compute_min(&["2", "1"]), compute_min(&["2", ""])], [json!([[1]]), json!([[null]])]);
}

#[test]
fn a_tree_may_be_deep_but_not_cyclic() {
    let settings =
        "<parent_id_field>p</parent_id_field><child_id_field>c</child_id_field><distance_field>d</distance_field>";
    let run_closure_generator = |get_parent: fn(u32) -> u32| {
        let pairs: Vec<[String; 2]> = (1..=60).map(|child| [get_parent(child), child].map(|n| n.to_string())).collect();
        let pairs: Vec<[&str; 2]> = pairs.iter().map(|[parent, child]| [parent.as_str(), child]).collect();
        let rows: Vec<&[&str]> = pairs.iter().map(|pair| pair.as_slice()).collect();
        build_single_step(&["p:Integer", "c:Integer"], &rows, "ClosureGenerator", settings).run()
    };
    let deep_output = run_closure_generator(|child| child - 1);
    assert_eq!(deep_output.get_rows("step").as_array().unwrap().last(), Some(&json!([0, 60, 60])));
    run_closure_generator(|child| child % 60 + 1).assert_failed("step", "is its own ancestor");
}
