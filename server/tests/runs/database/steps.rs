//! Behaviour that no recorded case covers. The expectations come from Kettle's source.

use serde_json::json;

use super::*;

#[test]
fn a_decimal_column_type_is_independent_of_its_values() {
    for (kind, cast) in [(POSTGRES, "numeric"), (MYSQL, "decimal")] {
        let db = TestDatabase::new(
            kind,
            "create table t(whole numeric(9), price numeric(10,2)); insert into t values (null, null)",
        );
        let query = format!(
            "select whole, price, price, cast(price * 3 as {cast}(12,3)) as cut, cast(price as {cast}(20,4)) as wide from t order by 1"
        );
        let run_output = db
            .create_ktr()
            .step("read", "TableInput", &build_sql_settings(&query))
            .step("next", "Dummy", "")
            .hops(&["read", "next"])
            .run();
        let kinds: Vec<_> = run_output.recording["steps"]["read"]["fields"]
            .as_array()
            .expect(&run_output.log)
            .iter()
            .map(|field| field["type"].clone())
            .collect();
        assert_eq!(kinds, ["Integer", "Number", "Number", "Number", "BigNumber"], "{kind}");
    }
}

#[test]
fn procedures_and_functions_return_values() {
    let build_arguments = |list: &[(&str, &str, &str)]| {
        let format_argument = |(name, direction, kind): &(&str, &str, &str)| {
            format!("<arg><name>{name}</name><direction>{direction}</direction><type>{kind}</type></arg>")
        };
        format!("<connection>db</connection><lookup>{}</lookup>", list.iter().map(format_argument).collect::<String>())
    };
    let postgres_setup = "create function twice(n bigint) returns bigint language sql as 'select n * 2'; \
        create procedure split(inout n bigint, out rest text) language plpgsql as $$ begin rest := 'was ' || n; n := n + 1; end $$";
    let mysql_setup = "create function twice(n bigint) returns bigint deterministic return n * 2; \
        create procedure split(inout n bigint, out rest text) begin select 'noise'; set rest = concat('was ', n), n = n + 1; end";
    for (kind, setup) in [(POSTGRES, postgres_setup), (MYSQL, mysql_setup)] {
        let db = TestDatabase::new(kind, setup);
        let function = build_arguments(&[("n", "IN", "Integer")])
            + "<procedure>twice</procedure><result><name>double</name><type>Integer</type></result>";
        let procedure = build_arguments(&[("n", "INOUT", "Integer"), ("rest", "OUT", "String")])
            + "<procedure>split</procedure><auto_commit>N</auto_commit>";
        let run_output = add_writer(db.create_ktr(), "DBProc", &function, &["n:Integer"], &[&["4"], &[""]])
            .step("split", "DBProc", &procedure)
            .hops(&["write", "split"])
            .run();
        assert_eq!(run_output.get_rows("split"), &json!([[5, 8, "was 4"], [0, 0, null]]), "{kind}");
    }
}

#[test]
fn bulk_loaders_send_text_and_keep_their_rules_for_duplicates() {
    let mappings = "<connection>db</connection><table>t</table><mapping><stream_name>k</stream_name><field_name>code</field_name></mapping>\
        <mapping><stream_name>at</stream_name><field_name>at</field_name><date_mask>DATE</date_mask><field_format_ok>DATE</field_format_ok></mapping>";
    let rows: [&[&str]; 2] = [&["1", "2024-01-02 03"], &["2", ""]];
    for (kind, step, settings, expected) in [
        (POSTGRES, "PGBulkLoader", "<load_action>TRUNCATE</load_action>", &["1|2024-01-02 00:00:00", "2|"][..]),
        (MYSQL, "MySQLBulkLoader", "<replace>Y</replace>", &["1|2024-01-02 00:00:00", "2|", "9|"]),
        (MYSQL, "MySQLBulkLoader", "<local>Y</local>", &["1|", "2|", "9|"]),
    ] {
        let db = TestDatabase::new(
            kind,
            "create table t(k int primary key, at timestamp null); insert into t values (1, null), (9, null)",
        );
        add_writer(db.create_ktr(), step, &format!("{mappings}{settings}"), &["code", "at:Date:yyyy-MM-dd HH"], &rows)
            .run()
            .get_rows("write");
        assert_eq!(db.query_rows("select * from t"), expected, "{settings}");
    }
}

#[test]
fn a_combination_stores_javas_hash_and_matches_null() {
    let db = TestDatabase::new(POSTGRES, "create table c(tk serial, k text, hash bigint)");
    let settings =
        build_combination_settings("autoinc", "<crc>Y</crc><crcfield>hash</crcfield><cache_size>-1</cache_size>");
    let run_output =
        add_writer(db.create_ktr(), "CombinationLookup", &settings, &["k"], &[&["hello"], &[""], &["hello"], &[""]])
            .run();
    assert_eq!(extract_column(run_output.get_rows("write"), 1), json!([1, 2, 1, 2]));
    assert_eq!(db.query_rows("select * from c"), ["1|hello|99162322", "2||8"]);
}

#[test]
fn a_join_rejects_the_row_whose_query_fails() {
    let db = TestDatabase::new(POSTGRES, "");
    let settings = build_sql_settings("select 6 / ? as share") + "<parameter><field><name>k</name></field></parameter>";
    let run_output =
        with_error_hop(add_writer(db.create_ktr(), "DBJoin", &settings, &["k:Integer"], &[&["2"], &["0"], &["3"]]), "")
            .run();
    assert_eq!(
        (run_output.get_rows("write"), run_output.get_rows("bad")),
        (&json!([[2, 3], [3, 2]]), &json!([[0, "division by zero"]]))
    );
}

#[test]
fn a_dynamic_query_is_reused_and_validated_against_its_template() {
    let db = TestDatabase::new(POSTGRES, "create sequence s");
    let settings = build_sql_settings("select 0::bigint as n")
        + "<sql_fieldname>query</sql_fieldname><query_only_on_change>Y</query_only_on_change>";
    let rows: [&[&str]; 4] =
        [&["select nextval('s')"], &["select nextval('s')"], &["select 'text'"], &["select nextval('s') + 0"]];
    let run_output =
        with_error_hop(add_writer(db.create_ktr(), "DynamicSQLRow", &settings, &["query"], &rows), "").run();
    assert_eq!(extract_column(run_output.get_rows("write"), 1), json!([1, 1, 2]));
    assert!(run_output.get_rows("bad")[0][1].as_str().unwrap().contains("is String, and Integer in the template"));
}

#[test]
fn mysql_accepts_multiple_statements_only_with_allow_multi_queries() {
    let db = TestDatabase::new(MYSQL, "create table t(k int)");
    let settings = build_sql_settings("insert into t values (1); insert into t values (2);")
        + "<single_statement>Y</single_statement>";
    let run = |options| {
        add_writer(Ktr::new().section(&db.build_connection_xml(options)), "ExecSQL", &settings, &[], &[]).run()
    };
    run(&[]).assert_failed("write", "several statements");
    run(&[("option.allowMultiQueries", "true")]).get_rows("write");
    assert_eq!(db.query_rows("select * from t"), ["1", "2"]);
}

#[test]
fn a_cache_filled_row_by_row_retains_its_results() {
    let initial_rows: Vec<_> = (0..150).map(|k| format!("({k}, {})", k * 2)).collect();
    let db = TestDatabase::new(
        SQLITE,
        &format!("create table t(k int, v int); insert into t values {}", initial_rows.join(",")),
    );
    let ktr =
        db.create_ktr().step("read", "TableInput", &build_sql_settings("select k from t union all select k from t"));
    let ktr = ktr
        .step("look", "DBLookup", &(build_keyed_settings(0, "=", &["v"]) + "<cache>Y</cache>"))
        .hops(&["read", "look"]);
    let run_output = ktr.run_with(&["--batch-rows", "1"]);
    assert_eq!(
        extract_column(run_output.get_rows("look"), 1),
        json!((0..300).map(|k| k % 150 * 2).collect::<Vec<_>>())
    );
    assert_eq!(run_output.recording["steps"]["look"]["counters"]["input"], 150);
}

#[test]
fn in_batch_mode_a_later_step_finds_its_rows_committed() {
    let db = TestDatabase::new(POSTGRES, "create table t(n int primary key); create table child(n int references t)");
    let ktr = db.create_ktr().number_sequence("n", 250, "").step(
        "parent",
        "TableOutput",
        &(build_output_settings("t", 100) + "<use_batch>Y</use_batch>"),
    );
    ktr.step("child", "TableOutput", &build_output_settings("child", 1))
        .hops(&["n", "parent", "child"])
        .run_with(&["--batch-rows", "40"])
        .get_rows("child");
    assert_eq!(db.query_rows("select count(*) from child"), ["250"]);
}

#[test]
fn the_order_sync_example_is_idempotent_and_resumes_at_its_window_start() {
    let ktr = Ktr::new()
        .file("sync.ktr", include_str!("../../../../assets/examples/order-sync.ktr"))
        .file("shop.sqlite", include_bytes!("../../../../assets/examples/shop.sqlite"));
    let run = |options: &[&str]| {
        crate::kettle::RunOutput::from_command(ktr.build_command_for_file("run", "sync.ktr"), options)
    };
    let get_counters = |run_output: &crate::kettle::RunOutput| {
        ["output", "updated", "rejected"]
            .map(|name| run_output.recording["steps"]["Upsert orders"]["counters"][name].clone())
    };
    assert_eq!(get_counters(&run(&[])), [7, 0, 1]);
    assert_eq!(get_counters(&run(&[])), [0, 0, 1]);
    let later_run = run(&["--param", "FROM=2026-01-02", "--param", "TO=2026-01-03"]);
    assert_eq!(get_counters(&later_run), [3, 1, 0]);
    assert_eq!(later_run.get_rows("Upsert orders").as_array().unwrap().len(), 4);
}

#[test]
fn a_date_is_stored_in_its_field_time_zone_unless_ignore_timezone_is_set() {
    let db = TestDatabase::new(POSTGRES, "create table t(k timestamp, v timestamptz)");
    let build_zone_metadata =
        |name| format!("<meta><name>{name}</name><date_format_timezone>Asia/Tokyo</date_format_timezone></meta>");
    for (ignore_timezone, expected_hour) in [("N", "21"), ("Y", "12")] {
        for (kind, settings) in [
            ("TableOutput", build_output_settings("t", 10)),
            ("InsertUpdate", build_keyed_settings(10, "=", &["k", "v"])),
        ] {
            db.execute("delete from t");
            db.create_ktr()
                .file(".kettle/kettle.properties", format!("KETTLE_COMPATIBILITY_DB_IGNORE_TIMEZONE={ignore_timezone}"))
                .grid("rows", &["k:Date:yyyy-MM-dd HH", "v:Date:yyyy-MM-dd HH"], &[&["2024-01-01 12"; 2]])
                .step(
                    "zone",
                    "SelectValues",
                    &format!("<fields>{}{}</fields>", build_zone_metadata("k"), build_zone_metadata("v")),
                )
                .step("write", kind, &settings)
                .hops(&["rows", "zone", "write"])
                .run()
                .get_rows("write");
            let hours = db.query_rows("select to_char(k, 'HH24'), to_char(v at time zone 'UTC', 'HH24') from t");
            assert_eq!(hours, [format!("{expected_hour}|12")], "{kind}");
        }
    }
}

#[test]
fn table_input_without_parameters_sends_question_marks_as_operators() {
    let db = TestDatabase::new(POSTGRES, r#"create table t(j jsonb); insert into t values ('{"a": 1}')"#);
    let query = "select j ? 'a' as a, j ?| array['b'] as b, j @? '$.a' as c, j ?? 'a' as d from t";
    let ktr = db
        .create_ktr()
        .step("read", "TableInput", &build_sql_settings(query))
        .step("next", "Dummy", "")
        .hops(&["read", "next"]);
    assert_eq!(ktr.run().get_rows("read"), &json!([[true, false, true, true]]));
    let fields = get_runtime().block_on(db.session.as_ref().unwrap().describe_query_fields(query)).unwrap();
    assert_eq!(fields.len(), 4);
}

#[test]
fn sqlite_expression_with_mixed_numeric_types_fails_and_suggests_a_cast() {
    let db =
        TestDatabase::new(SQLITE, "create table t(id int, p decimal(8,2)); insert into t values (1, 10), (2, 10.5)");
    let run_query = |expression: &str| {
        let query = format!("select {expression} as total from t group by id order by id");
        db.create_ktr()
            .step("read", "TableInput", &build_sql_settings(&query))
            .step("next", "Dummy", "")
            .hops(&["read", "next"])
            .run()
    };
    run_query("sum(p)").assert_failed("read", "CAST(... AS REAL)");
    assert_eq!(run_query("cast(sum(p) as real)").recording["status"], "ok");
}
