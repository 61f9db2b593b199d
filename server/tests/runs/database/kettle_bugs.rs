//! Kettle bugs that Samovar does not reproduce. docs/reference/differences.md lists them.

use serde_json::json;

use super::*;

const FIELDS: [&str; 3] = ["k:Integer", "v:Integer", "op"];

#[test]
fn a_rejected_row_does_not_affect_other_rows() {
    let postgres = TestDatabase::new(POSTGRES, "");
    let sqlite = TestDatabase::new(SQLITE, "");
    let keyed_settings = build_keyed_settings(100, "=", &["k", "v"]);
    let changed = ["1|5", "2|0", "3|5"];
    let deleted = ["2|0"];
    for (db, kind, settings, expected) in [
        (&postgres, "InsertUpdate", keyed_settings.clone(), &changed[..]),
        (&postgres, "Update", keyed_settings.clone(), &changed),
        (&postgres, "Delete", keyed_settings.clone(), &deleted),
        (&postgres, "SynchronizeAfterMerge", keyed_settings.clone() + SYNCHRONIZE_SETTINGS, &changed),
        (&sqlite, "InsertUpdate", keyed_settings, &changed),
    ] {
        db.execute("drop table if exists child; drop table if exists t; create table t(k int primary key, v int check (v >= 0)); \
                insert into t values (1, 0), (2, 0), (3, 0); create table child(k int references t); insert into child values (2)");
        let rows: [&[&str]; 3] = [&["1", "5", "changed"], &["2", "-1", "changed"], &["3", "5", "changed"]];
        let run_output = with_error_hop(add_writer(db.create_ktr(), kind, &settings, &FIELDS, &rows), "").run();
        assert_eq!(extract_column(run_output.get_rows("write"), 0), json!([1, 3]), "{kind}");
        assert!(run_output.get_rows("bad")[0][3].as_str().unwrap().contains("constraint"), "{kind}");
        assert_eq!(db.query_rows("select * from t"), expected, "{kind}");
    }
}

const ROWS_WITH_DUPLICATE: [&[&str]; 3] = [&["1"], &["1"], &["2"]];

#[test]
fn ignored_insert_errors_preserve_the_valid_rows() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int primary key)");
    let run_output = add_writer(
        db.create_ktr(),
        "TableOutput",
        &(build_output_settings("t", 100) + "<ignore_errors>Y</ignore_errors>"),
        &["k:Integer"],
        &ROWS_WITH_DUPLICATE,
    )
    .run();
    assert_eq!(run_output.get_rows("write"), &json!([[1], [1], [2]]));
    assert_eq!(db.query_rows("select * from t"), ["1", "2"]);
}

#[test]
fn table_output_has_an_error_hop_on_sqlite() {
    let db = TestDatabase::new(SQLITE, "create table t(k int primary key)");
    let run_output = with_error_hop(
        add_writer(
            db.create_ktr(),
            "TableOutput",
            &(build_output_settings("t", 100) + "<use_batch>Y</use_batch>"),
            &["k:Integer"],
            &ROWS_WITH_DUPLICATE,
        ),
        "",
    )
    .run();
    assert_eq!(
        (run_output.get_rows("write"), extract_column(run_output.get_rows("bad"), 0)),
        (&json!([[1], [2]]), json!([1]))
    );
    assert_eq!(db.query_rows("select * from t"), ["1", "2"]);
}

#[test]
fn quoted_text_keeps_its_backslashes() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "create table t(path text)");
        let per_row_settings = "<execute_each_row>Y</execute_each_row><quoteString>Y</quoteString><arguments><argument><name>path</name></argument></arguments>";
        add_writer(
            db.create_ktr(),
            "ExecSQL",
            &(build_sql_settings("insert into t values (?)") + per_row_settings),
            &["path"],
            &[&[r"C:\temp\new"], &[r"\'); drop table t; --"]],
        )
        .run()
        .get_rows("write");
        assert_eq!(db.query_rows("select * from t"), [r"C:\temp\new", r"\'); drop table t; --"]);
    }
}

#[test]
fn a_tinyint_is_updated_from_one_to_two() {
    let db = TestDatabase::new(MYSQL, "create table t(k int, v tinyint(1)); insert into t values (1, 1)");
    add_writer(
        db.create_ktr(),
        "InsertUpdate",
        &build_keyed_settings(100, "=", &["k", "v"]),
        &FIELDS,
        &[&["1", "2", ""]],
    )
    .run()
    .get_rows("write");
    assert_eq!(db.query_rows("select * from t"), ["1|2"]);
}

#[test]
fn a_cached_dimension_accepts_wide_keys_and_preloads_timestamps() {
    let db = TestDatabase::new(
        POSTGRES,
        "create table d(tk numeric(38,0), version int, date_from timestamp, date_to timestamp, k int, v text)",
    );
    let run = |settings: String, rows: &[&[&str]]| {
        add_writer(db.create_ktr(), "DimensionLookup", &settings, &["k:Integer", "v", "day:Date:yyyy-MM-dd"], rows)
            .run()
    };
    let history: [&[&str]; 4] =
        [&["1", "a", "2020-01-01"], &["1", "b", "2021-01-01"], &["1", "c", "2022-01-01"], &["1", "a", "2020-06-01"]];
    assert_eq!(
        extract_column(
            run(build_dimension_settings(true, "<cache_size>0</cache_size>"), &history).get_rows("write"),
            3
        ),
        json!([1, 2, 3, 1])
    );

    let fact_rows: [&[&str]; 3] = [&["1", "", "2021-01-01"], &["1", "", "2020-12-31"], &["2", "", "2021-01-01"]];
    for preload in ["Y", "N"] {
        let run_output =
            run(build_dimension_settings(false, &format!("<preload_cache>{preload}</preload_cache>")), &fact_rows);
        assert_eq!(
            (extract_column(run_output.get_rows("write"), 3), extract_column(run_output.get_rows("write"), 4)),
            (json!([2, 1, 0]), json!(["b", "a", null]))
        );
    }
}

#[test]
fn reads_networks_bits_and_money_but_no_infinity() {
    let db = TestDatabase::new(
        POSTGRES,
        "create table t(net inet, bits bit(3), price money); insert into t values ('10.1.0.0/16', '101', -1234.5)",
    );
    let run_query = |query| {
        db.create_ktr()
            .step("read", "TableInput", &build_sql_settings(query))
            .step("next", "Dummy", "")
            .hops(&["read", "next"])
            .run()
    };
    assert_eq!(run_query("select * from t").get_rows("read"), &json!([["10.1.0.0/16", "101", -1234.5]]));
    run_query("select 'infinity'::timestamp as never").assert_failed("read", "the column \"never\" holds \"infinity\"");
}

#[test]
fn an_update_without_lookup_logs_the_affected_row_count() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int, v int); insert into t values (1, 0)");
    let run_output = add_writer(
        db.create_ktr(),
        "Update",
        &(build_keyed_settings(100, "=", &["v"]) + "<skip_lookup>Y</skip_lookup>"),
        &FIELDS,
        &[&["1", "5", ""], &["2", "5", ""]],
    )
    .run();
    assert_eq!(run_output.recording["steps"]["write"]["counters"]["updated"], 2);
    assert!(run_output.log.contains("rows of the table that were affected: 1"), "{}", run_output.log);
}

#[test]
fn a_table_name_from_a_field_is_quoted_as_an_identifier() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int)");
    let settings = build_output_settings("", 0)
        + "<tablename_in_field>Y</tablename_in_field><tablename_field>name</tablename_field>";
    for name in ["\"t\" values (1); drop table t; --", "t;drop\ttable\tt"] {
        add_writer(db.create_ktr(), "TableOutput", &settings, &["k:Integer", "name"], &[&["1", name]])
            .run()
            .assert_failed("write", "does not exist");
    }
    assert_eq!(db.query_rows("select count(*) from t"), ["0"]);
}

#[test]
fn truncation_with_several_copies_loses_no_rows() {
    let db = TestDatabase::new(MYSQL, "create table t(n int); insert into t values (0)");
    let settings = build_output_settings("t", 1) + "<truncate>Y</truncate><copies>3</copies>";
    db.create_ktr()
        .number_sequence("n", 30, "")
        .step("write", "TableOutput", &settings)
        .hops(&["n", "write"])
        .run()
        .get_rows("write");
    assert_eq!(db.query_rows("select count(*), min(n) from t"), ["30|1"]);
}
