//! Table compare, on SQLite. It has no recorded case, so the expectations come from Kettle's source.

use serde_json::json;

use super::*;

const CONNECTION: &str =
    "<connection><name>db</name><type>SQLITE</type><access>Native</access><database>tables.db</database></connection>";

/// The columns of `new` are in a different order, and its keys sort case-insensitively.
const TABLES: &str = "
    create table old (k text, n integer, s text, stamp integer);
    create table new (s text, k text collate nocase, n integer, stamp integer);
    create table narrow (k text);
    insert into old values ('B', 1, 'x', 1), ('a', 2, 'y', 1), ('c', 3, 'z', 1), ('e', 5, null, 1);
    insert into new values ('x', 'B', 1, 2), ('y', 'a', 2, 2), ('w', 'd', 4, 2), ('v', 'e', 6, 2), ('u', 'f', 7, 2);";

/// Returns a transformation that compares the table `old` with `table`, on `keys`.
fn build_table_compare(table: &str, keys: &str) -> Ktr {
    let roles =
        ["reference_schema", "reference_table", "compare_schema", "compare_table", "key_fields", "exclude_fields"];
    let fields = [&roles[..], &["key_description", "value_reference", "value_compare"]].concat();
    let counts = [
        "errors",
        "records_reference",
        "records_compare",
        "errors_left_join",
        "errors_inner_join",
        "errors_right_join",
    ];
    let settings = "<reference_connection>db</reference_connection><compare_connection>db</compare_connection>"
        .to_owned()
        + &expand_template(&fields, "<$0_field>$0</$0_field>")
        + &expand_template(&counts, "<nr_$0_field>$0</nr_$0_field>");
    let ktr =
        build_single_step(&fields, &[&["", "old", "", table, keys, "stamp", "", "", ""]], "TableCompare", &settings);
    ktr.step("create", "ExecSQL", &format!("<connection>db</connection><sql>{TABLES}</sql>"))
        .file(".kettle/shared.xml", format!("<sharedobjects>{CONNECTION}</sharedobjects>"))
}

fn get_columns_from(rows: &serde_json::Value, first_index: usize) -> serde_json::Value {
    rows.as_array().unwrap().iter().map(|row| json!(row.as_array().unwrap()[first_index..])).collect()
}

#[test]
fn differences_are_counted_by_side_whatever_the_databases_order() {
    let output = build_table_compare("new", "k").run_with(&["--batch-rows", "2", "--memory", "0"]);
    assert_eq!(get_columns_from(output.get_rows("step"), 9), json!([[4, 4, 5, 1, 1, 2]]));
}

#[test]
fn each_difference_goes_to_the_error_hop() {
    let output = build_table_compare("new", "k")
        .step("bad", "Dummy", "")
        .on_error("step", "bad", "<codes_valuename>code</codes_valuename>")
        .run();
    let difference_message = "the value differs from that in the reference table";
    let expected = json!([
        ["k = 'c'", null, null, "a row of old is not in new", "TAC005"],
        ["k = 'd'", null, null, "a row of new is not in old", "TAC004"],
        ["k = 'e'", "5", "6", difference_message, "TAC006"],
        ["k = 'e'", "'null'", "'v'", difference_message, "TAC006"],
        ["k = 'f'", null, null, "a row of new is not in old", "TAC004"],
    ]);
    assert_eq!(get_columns_from(output.get_rows("bad"), 6), expected);
}

#[test]
fn tables_that_cannot_be_compared_are_reported() {
    build_table_compare("narrow", "k").run().assert_failed("step", "old has 3 columns to compare, and narrow has 1");
    build_table_compare("new", "").run().assert_failed("step", "the row names no key columns");
    assert_eq!(
        get_columns_from(build_table_compare("new", "k, id").run().get_rows("step"), 9),
        json!([[2, null, null, null, null, null]])
    );
}
