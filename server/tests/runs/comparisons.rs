//! `samovar compare` on files.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use crate::kettle::Ktr;

fn compare_files(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>, options: &str) -> (i32, String) {
    let arguments = format!("compare left.csv right.csv {options}");
    Ktr::new().file("left.csv", left).file("right.csv", right).run_arguments(&arguments.split(' ').collect::<Vec<_>>())
}

#[test]
fn notation_column_order_and_encoding_are_not_differences() {
    let left = "id,amount,day,time,name,paid\n1,1234.50,2024-01-31,2024-01-31T10:00:00.500,\"Zoë, \"\"Z\"\"\",true\n\
                2,-0.0,2024-02-01,2024-02-01 00:00,Müller,false\n";
    let right = b"Orders\r\nNAME;Day;ID;Amount;time;paid\r\nM\xfcller;01.02.2024;2.0;0;2024/02/01;N\r\n\
                  \"Zo\xeb, \"\"Z\"\"\";31.01.2024;1.00;1.234,5;2024/01/31 10:00:00.5;Y\r\n";
    let (code, output) = compare_files(left, right, "--key id");
    assert_eq!((code, &*output), (0, "Same: 2 rows equal, 0 changed, 0 only on the left, 0 only on the right\n"));
}

#[test]
fn the_key_tells_the_header_from_titles_and_data() {
    assert_eq!(compare_files("name,2023\na,5\n", "sep=;\nname;2023\na;5.0\n", "--key name").0, 0);
}

#[test]
fn workbooks_and_parquet_files_equal_the_rows_that_were_written() {
    let format_field = |(name, kind): (&str, &str)| {
        format!("<field><name>{name}</name><path>{name}</path><type>{kind}</type><nullable>Y</nullable></field>")
    };
    let fields = [("id", "Integer"), ("city", "String")].map(format_field).concat();
    let excel = format!(
        "<header>Y</header><file><name>out</name><extention>xlsx</extention><sheetname>S</sheetname></file>\
         <fields>{fields}</fields>"
    );
    let directory = Ktr::new()
        .grid("in", &["id:Integer", "city"], &[&["1", "Oslo"], &["2", "Rome"]])
        .step("excel", "TypeExitExcelWriterStep", &excel)
        .step("parquet", "ParquetOutput", &format!("<filename>out.parquet</filename><fields>{fields}</fields>"))
        .hops(&["in", "excel", "parquet"])
        .file("expected.csv", "city,id\nRome,2\nBern,1\n");
    directory.run().get_rows("excel");
    for file in ["out.xlsx", "out.parquet"] {
        let (code, output) = directory.run_arguments(&["compare", "expected.csv", file, "--key", "id"]);
        assert!(code == 1 && output.starts_with("~ id=\"1\"\n    city: \"Bern\" -> \"Oslo\"\n\n"), "{file}: {output}");
    }
}

#[test]
fn options_select_what_counts_as_a_difference() {
    let cases = [
        ("1.50", "1.5", "", 0),
        ("1.50", "1.5", " --exact", 1),
        ("007", "7", "", 1),
        ("1.10", "1.13", " --tolerance 0.03", 0),
        ("1.10", "1.131", " --tolerance 0.03", 1),
        ("9007199254740993", "9007199254740992", "", 1),
        ("1.5E3", "1500", "", 0),
        ("Ab", "aB", "", 1),
        ("Ab", "aB", " --ignore-case", 0),
        ("a ", "a", "", 1),
        ("a ", "a", " --trim", 0),
        ("a", "b", " --ignore V", 0),
        ("01/02/2024", "2024-02-01", "", 1),
        ("01/02/2024", "2024-02-01", " --date-format dd/MM/yyyy", 0),
        ("01/02/2024 10:30", "2024-02-01", " --date-format dd/MM/yyyy", 1),
        ("2024-02-01T12:00:00+02:00", "2024-02-01T10:00:00Z", "", 0),
    ];
    for (left, right, options, expected_code) in cases {
        let [left, right] = [left, right].map(|value| format!("id,v\n1,{value}\n"));
        let (code, output) = compare_files(&left, &right, &format!("--key id{options}"));
        assert_eq!(code, expected_code, "{left}{right}{options}: {output}");
    }
}

#[test]
fn the_report_lists_rows_cells_and_columns() {
    let left = "id,a,b,old\n1,x,y,0\n2,x,y,0\n3,p,q,0\n3,r,s,0\n,n,n,0\n";
    let right = "id,a,b\n3,r,t\n3,p,q\n1,x,\n4,x,y\n,n,n\n";
    let (code, output) = compare_files(left, right, "--key id --limit 2");
    assert!(
        code == 1
            && output.starts_with("~ id=\"1\"\n    b: \"y\" -> null\n- id=\"2\"  a=\"x\" b=\"y\"\n... and 2 more")
    );
    assert!(output.contains("Columns only on the left: old\n"), "{output}");

    let report: Json = serde_json::from_str(&compare_files(left, right, "--key id --format json").1).unwrap();
    let changed_cells = json!([{ "column": "b", "left": "s", "right": "t" }]);
    assert_eq!(report["differences"][2], json!({ "kind": "changed", "key": { "id": "3" }, "cells": changed_cells }));
    assert_eq!(
        report["differences"][3],
        json!({ "kind": "only_right", "key": { "id": "4" }, "row": { "a": "x", "b": "y" } })
    );
    let left_summary = json!({
        "rows": 5, "unmatched_rows": 1, "duplicate_key_rows": 1, "null_key_rows": 1, "unmatched_columns": ["old"]
    });
    assert_eq!(report["summary"]["left"], left_summary);
}

#[test]
fn invalid_input_is_an_error_and_not_a_result() {
    let valid = "id,v\n1,a\n2,b\n3,c\n";
    let cases = [
        (valid.to_owned(), "--key idd", "did you mean \"id\"?"),
        (valid.to_owned(), "--key id --ignore w", "ignored column \"w\""),
        (format!("{valid}4,d,extra\n"), "--key id", "right.csv, line 5: the row has 3 fields"),
        (String::new(), "--key id", "the file is empty"),
    ];
    for (right, options, message) in cases {
        let (code, output) = compare_files(valid, right, options);
        assert!(code == 2 && output.contains(message), "{output}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Rows are a multiset, so the expected counts follow from how often each occurs on each side.
    #[test]
    fn counts_match_a_multiset_model_at_any_memory_limit(
        sides in prop::array::uniform2(prop::collection::vec((0..3000u32, 0..3u32), 0..6000)),
    ) {
        let mut counts: BTreeMap<u32, [[u64; 3]; 2]> = BTreeMap::new();
        for (side, rows) in sides.iter().enumerate() {
            rows.iter().for_each(|(key, value)| counts.entry(*key).or_default()[side][*value as usize] += 1);
        }
        let count_equal = |[left, right]: &[[u64; 3]; 2]| left.iter().zip(right).map(|(a, b)| *a.min(b)).sum::<u64>();
        let equal_count: u64 = counts.values().map(count_equal).sum();
        let paired_count: u64 = counts.values().map(|[left, right]| left.iter().sum::<u64>().min(right.iter().sum())).sum();

        let [left, right] = sides.map(|rows| {
            let lines = rows.iter().map(|(key, value)| format!("{key},\"a value that spans\ntwo lines, and is long enough for several chunks to hold a file of them: {value}\"\n"));
            lines.fold("id,v\n".to_owned(), |text, line| text + &line)
        });
        let output = compare_files(&left, &right, "--key id --format json --limit 10000").1;
        prop_assert_eq!(&compare_files(&left, &right, "--key id --format json --limit 10000 --memory 0").1, &output);
        let report: Json = serde_json::from_str(&output).unwrap();
        prop_assert_eq!(&report["summary"]["equal_rows"], &json!(equal_count));
        prop_assert_eq!(&report["summary"]["changed_rows"], &json!(paired_count - equal_count));
    }
}
