//! Per-row scripts are batched into one round trip, and must behave as if each were sent separately.

use serde_json::json;

use super::*;

const CREATE_TABLE_SQL: &str = "create table t(k int primary key, v varchar(20))";

/// Returns the key and SQL literal of 60 rows, including a duplicate key, a syntax error and two unterminated strings.
fn build_rows() -> Vec<[String; 2]> {
    let build_row = |k: usize| match k {
        20 => ["19".to_owned(), "'again'".to_owned()],
        30 => [k.to_string(), "'a' 'b' c".to_owned()],
        40 | 41 => [k.to_string(), "'O'Brien'".to_owned()],
        _ => [k.to_string(), "'fine'".to_owned()],
    };
    (0..60).map(build_row).collect()
}

fn run_step(db: &TestDatabase, kind: &str, settings: &str, rows: &[[String; 2]], has_error_hop: bool) -> RunOutput {
    let cells: Vec<_> = rows.iter().map(|[k, v]| [k.as_str(), v]).collect();
    let ktr =
        add_writer(db.create_ktr(), kind, settings, &["k", "v"], &cells.iter().map(|row| &row[..]).collect::<Vec<_>>());
    if has_error_hop { with_error_hop(ktr, "") } else { ktr }.run()
}

#[test]
fn execute_sql_reports_counts_and_errors_per_row() {
    let settings = build_sql_settings("insert into t values (?, ?); update t set v = 'seen' where v = 'fine'")
        + "<execute_each_row>Y</execute_each_row><insert_field>inserted</insert_field><update_field>updated</update_field>\
           <arguments><argument><name>k</name></argument><argument><name>v</name></argument></arguments>";
    for kind in ALL_KINDS {
        let db = TestDatabase::new(kind, CREATE_TABLE_SQL);
        let run_output = run_step(&db, "ExecSQL", &settings, &build_rows(), true);
        assert_eq!(extract_column(run_output.get_rows("bad"), 0), json!(["19", "30", "40", "41"]), "{kind}");
        assert_eq!(db.query_rows("select count(*), min(v), max(v) from t"), ["56|seen|seen"], "{kind}");
        assert_eq!(
            [2, 3].map(|field_index| extract_column(run_output.get_rows("write"), field_index)),
            [json!(vec![1; 56]), json!(vec![1; 56])]
        );

        db.execute("delete from t");
        run_step(&db, "ExecSQL", &settings, &build_rows()[21..], false).assert_failed("write", "row 10");
        assert_eq!(db.query_rows("select count(*), max(k) from t"), ["9|29"], "{kind}");
    }
}

#[test]
fn execute_row_sql_preserves_committed_rows_after_a_failure() {
    let rows: Vec<_> =
        build_rows().into_iter().map(|[k, v]| [k.clone(), format!("insert into t values ({k}, {v})")]).collect();
    for kind in ALL_KINDS {
        // Kettle commits after the first row, and then after every `commit_size` rows.
        for (commit_size, committed_count) in [(0, "20"), (1, "20"), (7, "15")] {
            let db = TestDatabase::new(kind, CREATE_TABLE_SQL);
            let settings = format!("<connection>db</connection><sql_field>v</sql_field><commit>{commit_size}</commit>");
            run_step(&db, "ExecSQLRow", &settings, &rows, false).assert_failed("write", "row 21");
            assert_eq!(db.query_rows("select count(*) from t"), [committed_count], "{kind}, {commit_size}");

            db.execute("delete from t");
            let run_output = run_step(&db, "ExecSQLRow", &settings, &rows, true);
            assert_eq!(
                extract_column(run_output.get_rows("bad"), 0),
                json!(["19", "30", "40", "41"]),
                "{kind}, {commit_size}"
            );
            assert_eq!(db.query_rows("select count(*) from t"), ["56"], "{kind}, {commit_size}");
        }
    }
}

#[test]
fn dynamic_queries_return_separate_results_per_row() {
    let keys = ["1", "2", "2", "9", "'", "1", "2", "1"];
    let rows = keys.map(|k| [k.to_owned(), format!("select v as found from t where k = {k}")]);
    for kind in ALL_KINDS {
        let db = TestDatabase::new(kind, &format!("{CREATE_TABLE_SQL}; insert into t values (1, 'one'), (2, 'two')"));
        for only_on_change in ["Y", "N"] {
            let settings = build_sql_settings("select v as found from t")
                + &format!(
                    "<sql_fieldname>v</sql_fieldname><query_only_on_change>{only_on_change}</query_only_on_change>"
                );
            let run_output = run_step(&db, "DynamicSQLRow", &settings, &rows, true);
            assert_eq!(
                extract_column(run_output.get_rows("write"), 2),
                json!(["one", "two", "two", "one", "two", "one"]),
                "{kind}"
            );
            assert_eq!(extract_column(run_output.get_rows("bad"), 0), json!(["'"]), "{kind}");
        }
    }
}

#[test]
fn function_calls_report_results_and_errors_per_row() {
    let postgres_setup = "create function store(n text) returns bigint language sql \
        as 'insert into t values (cast(n as decimal), null); select count(*) from t'";
    let mysql_setup = "create function store(n text) returns bigint deterministic \
        begin insert into t values (cast(n as decimal), null); return (select count(*) from t); end";
    let keys: Vec<_> =
        (0..60).map(|k| [if k == 20 || k == 45 { k - 1 } else { k }.to_string(), String::new()]).collect();
    for (kind, function) in [(POSTGRES, postgres_setup), (MYSQL, mysql_setup)] {
        for (auto_commit, count_after_failure) in [("Y", "20"), ("N", "0")] {
            let db = TestDatabase::new(kind, &format!("{CREATE_TABLE_SQL}; {function}"));
            let settings = format!(
                "<connection>db</connection><procedure>store</procedure><auto_commit>{auto_commit}</auto_commit>\
                 <lookup><arg><name>k</name><direction>IN</direction><type>String</type></arg></lookup>\
                 <result><name>stored</name><type>Integer</type></result>"
            );
            run_step(&db, "DBProc", &settings, &keys, false).assert_failed("write", "row 21");
            assert_eq!(db.query_rows("select count(*) from t"), [count_after_failure], "{kind}, {auto_commit}");

            db.execute("delete from t");
            let run_output = run_step(&db, "DBProc", &settings, &keys, true);
            assert_eq!(extract_column(run_output.get_rows("bad"), 0), json!(["19", "44"]), "{kind}, {auto_commit}");
            assert_eq!(
                extract_column(run_output.get_rows("write"), 2),
                json!((1..=58).collect::<Vec<_>>()),
                "{kind}, {auto_commit}"
            );
            assert_eq!(db.query_rows("select count(*) from t"), ["58"], "{kind}, {auto_commit}");
        }
    }
}
