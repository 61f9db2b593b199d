//! Pruned fields change no result. A debug build also panics if a step reads a column that it did not declare.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::models::{add_source, arbitrary_options, arbitrary_rows};
use super::*;

/// Returns the type and settings of steps that keep the fields `k`, `n`, `v` and `id`.
fn list_forwarding_steps() -> Vec<(&'static str, String)> {
    let wrap = |settings: &str| format!("<fields><field>{settings}</field></fields>");
    let condition =
        "<compare><condition><leftvalue>n</leftvalue><function>IS NOT NULL</function></condition></compare>";
    vec![
        ("SortRows", build_sort_settings(&["k|Y|N", "n|N"])),
        ("SortRows", build_sort_settings(&["v|Y"])),
        ("Unique", build_field_names("fields", &["k"])),
        ("UniqueRowsByHashSet", build_field_names("fields", &["n"])),
        ("GroupBy", format!("<all_rows>Y</all_rows>{}", build_group_settings(&["k"], &["SUM|v"]))),
        ("FilterRows", condition.to_owned()),
        ("Constant", wrap("<name>k</name><type>String</type><nullif>x</nullif>")),
        ("StringCut", wrap("<in_stream_name>k</in_stream_name><cut_from>0</cut_from><cut_to>1</cut_to>")),
        ("SetValueField", wrap("<name>id</name><replaceby>n</replaceby>")),
        (
            "Calculator",
            "<calculation><field_name>sum</field_name><calc_type>ADD</calc_type><field_a>v</field_a>\
             <field_b>v</field_b><value_type>Number</value_type></calculation>"
                .to_owned(),
        ),
        (
            "Formula",
            "<formula><field_name>f</field_name><formula_string>[id] + 1</formula_string>\
             <value_type>Number</value_type></formula>"
                .to_owned(),
        ),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_pruned_run_equals_a_run_that_records_every_step(
        left in arbitrary_rows(30),
        right in arbitrary_rows(8),
        steps in prop::collection::vec(select(list_forwarding_steps()), 1..5),
        output_fields in subsequence(vec!["k", "n", "v", "id", "v_1", "id_1"], 1..3),
        options in arbitrary_options(),
    ) {
        let ktr = add_source(add_source(Ktr::new(), "left", &left), "right", &right);
        let mut ktr = add_two_input_step(ktr, "MergeJoin", &build_merge_join_settings("LEFT OUTER", &["k"]));
        let mut previous_name = "step".to_owned();
        for (index, (step_type, settings)) in steps.iter().enumerate() {
            let name = format!("step {index}");
            ktr = ktr.step(&name, step_type, settings).hops(&[&previous_name, &name]);
            previous_name = name;
        }
        let ktr = ktr.step("last", "SelectValues", &build_field_names("fields", &output_fields));
        let ktr = ktr.hops(&[&previous_name, "last"]);
        let plain = ktr.run_with(&options);
        let pruned = ktr.run_with(&[&options[..], &["--record-rows", "last"]].concat());
        prop_assert_eq!(pruned.get_rows("last"), plain.get_rows("last"));
        for (name, step) in plain.recording["steps"].as_object().unwrap() {
            prop_assert_eq!(&pruned.recording["steps"][name]["counters"], &step["counters"]);
        }
    }
}

fn build_csv_aggregation(lazy_conversion: &str) -> Ktr {
    let fields = expand_template(
        &["k|String", "n|Integer", "v|Integer", "note|String"],
        "<field><name>$0</name><type>$1</type></field>",
    );
    let settings = format!(
        "<filename>in.csv</filename><separator>,</separator><header>N</header>\
         <lazy_conversion>{lazy_conversion}</lazy_conversion><fields>{fields}</fields>"
    );
    Ktr::new()
        .file("in.csv", "b,1,2,first\na,bad,3,second\n")
        .step("read", "CsvInput", &settings)
        .step("sort", "SortRows", &build_sort_settings(&["k|Y"]))
        .step("group", "GroupBy", &build_group_settings(&["k"], &["SUM|v"]))
        .hops(&["read", "sort", "group"])
}

#[test]
fn an_invalid_value_in_a_pruned_field_fails_only_where_it_did() {
    let options = ["--record-rows", "last"];
    build_csv_aggregation("N").run_with(&options).assert_failed("read", "bad");
    let output = build_csv_aggregation("Y").run_with(&options);
    assert_eq!(*output.get_rows("group"), serde_json::json!([["a", 3], ["b", 2]]));
}

#[test]
fn explain_lists_the_pruned_fields() {
    let output = build_csv_aggregation("N").build_command("explain").output().unwrap();
    let plan = String::from_utf8(output.stdout).unwrap();
    assert!(plan.contains("sort   1       read   n, note\n"), "{plan}");
}
