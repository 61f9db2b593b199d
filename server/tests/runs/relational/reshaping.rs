//! Behaviour that no recorded case covers. The expectations come from Kettle's source.

use serde_json::json;

use super::*;

#[test]
fn presorted_groups_are_sorted_separately() {
    // Kettle never ends a later presorted group after one row, so the single "b" row joins the "a" rows.
    let rows: &[&[&str]] = &[&["c", "2"], &["c", "1"], &["b", "9"], &["a", "2"], &["a", "1"], &["d", "2"], &["d", "1"]];
    let ktr = build_single_step(&["k", "n:Integer"], rows, "SortRows", &build_sort_settings(&["k|Y|Y|N|0|Y", "n|Y"]));
    for batch_rows in ["1", "3", "8192"] {
        let expected = json!([["c", 1], ["c", 2], ["a", 1], ["a", 2], ["b", 9], ["d", 1], ["d", 2]]);
        assert_eq!(*ktr.run_with(&["--batch-rows", batch_rows]).get_rows("step"), expected);
    }
}

#[test]
fn text_splits_as_in_java() {
    let split_text = |text, delimiter: &str, is_regex: &str| {
        let settings = format!(
            "<splitfield>s</splitfield><newfield>piece</newfield><delimiter>{delimiter}</delimiter>\
             <delimiter_is_regex>{is_regex}</delimiter_is_regex>"
        );
        let output = build_single_step(&["s"], &[&[text]], "SplitFieldToRows3", &settings).run();
        let pieces = output.get_rows("step").as_array().unwrap().iter().map(|row| row[1].as_str().unwrap_or_default());
        pieces.collect::<Vec<_>>().join("/")
    };
    assert_eq!(split_text("aé", "", "N"), "a/é/");
    assert_eq!(split_text("1a22b", r"\d+", "Y"), "/a/b");
    assert_eq!(split_text("OneTwo", "(?=[A-Z])", "Y"), "One/Two");
}

#[test]
fn an_outer_join_has_the_fields_of_an_empty_input() {
    let ktr = Ktr::new().grid("left", &["k:Integer"], &[&["2"], &["1"]]).grid("right", &["k:Integer", "v"], &[]);
    let output = add_two_input_step(ktr, "MergeJoin", &build_merge_join_settings("LEFT OUTER", &["k"])).run();
    assert_eq!(*output.get_rows("step"), json!([[2, null, null], [1, null, null]]));
}

#[test]
fn a_multiway_join_omits_a_disabled_input() {
    let ktr = ["left", "off", "right"].iter().fold(Ktr::new(), |ktr, name| ktr.grid(name, &["k"], &[&["a"]]));
    let ktr = add_two_input_step(
        ktr,
        "MultiwayMergeJoin",
        &build_multiway_join_settings("INNER", &["left", "off", "right"], "k"),
    );
    assert_eq!(*ktr.disabled_hop("off", "step").run().get_rows("step"), json!([["a", "a"]]));
}

#[test]
fn a_lookup_in_an_empty_stream_returns_the_defaults() {
    let ktr = Ktr::new().grid("left", &["k"], &[&["a"]]).grid("right", &["k", "v"], &[]);
    let output =
        add_two_input_step(ktr, "StreamLookup", &build_lookup_settings("right", &["k"], &["v||3|Integer"])).run();
    assert_eq!(*output.get_rows("step"), json!([["a", 3]]));
}

#[test]
fn invalid_lazy_text_fails_only_in_a_key() {
    let fields = expand_template(&["k", "v"], "<field><name>$0</name><type>Integer</type></field>");
    let csv = format!(
        "<filename>in.csv</filename><separator>,</separator><lazy_conversion>Y</lazy_conversion><fields>{fields}</fields>"
    );
    for (kind, settings) in [
        ("MergeJoin", build_merge_join_settings("INNER", &["k"])),
        ("StreamLookup", build_lookup_settings("right", &["k"], &["k|found"])),
    ] {
        let is_successful = |text: &str| {
            let ktr = Ktr::new().grid("left", &["k:Integer"], &[&["1"]]).step("right", "CsvInput", &csv);
            let output =
                add_two_input_step(ktr.file("in.csv", text), kind, &settings).build_command("run").output().unwrap();
            output.status.success()
        };
        assert!(is_successful("1,bad\n") && !is_successful("bad,1\n"), "{kind}");
    }
}
