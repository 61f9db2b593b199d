//! Steps of one run that write the same table or file: truncation order, lock waits and SQLite's one transaction.

use super::*;

const TRUNCATE: &str = "<truncate>Y</truncate>";

fn build_delay(milliseconds: u32) -> String {
    format!("<timeout>{milliseconds}</timeout><scaletime>milliseconds</scaletime>")
}

#[test]
fn truncation_keeps_the_rows_of_a_step_that_starts_earlier() {
    for kind in ALL_KINDS {
        let db = TestDatabase::new(kind, "create table t(k int)");
        let schema = if kind == POSTGRES { "<schema>public</schema>" } else { "" };
        for (step_type, settings) in [
            ("TableOutput", build_output_settings("t", 10) + schema),
            ("TableOutput", build_output_settings("t", 10) + TRUNCATE),
            ("InsertUpdate", build_keyed_settings(10, "=", &["k"])),
        ] {
            db.execute("delete from t; insert into t values (0)");
            add_writer(db.create_ktr(), step_type, &settings, &["k:Integer"], &[&["1"], &["2"], &["3"]])
                .grid("late rows", &["k:Integer"], &[&["4"]])
                .step("delay", "Delay", &build_delay(300))
                .step("truncate", "TableOutput", &(build_output_settings("t", 10) + TRUNCATE))
                .hops(&["late rows", "delay", "truncate"])
                .run_with(&["--batch-rows", "1"])
                .get_rows("truncate");
            assert_eq!(db.query_rows("select k from t"), ["1", "2", "3", "4"], "{kind} {settings}");
        }
    }
}

#[test]
fn truncation_that_depends_on_a_writer_of_its_table_fails_before_any_write() {
    let db = TestDatabase::new(
        POSTGRES,
        "create table t(k int); insert into t values (0); create schema other; create table other.t(k int)",
    );
    let run = |schema: &str| {
        add_writer(db.create_ktr(), "TableOutput", &build_output_settings("t", 1), &["k:Integer"], &[&["1"]])
            .step(
                "truncate",
                "TableOutput",
                &format!("{}{TRUNCATE}<schema>{schema}</schema>", build_output_settings("t", 1)),
            )
            .hops(&["write", "truncate"])
            .run()
    };
    run("public").assert_failed("write", "the step \"truncate\" would truncate t");
    assert_eq!(db.query_rows("select k from t"), ["0"]);
    run("other").get_rows("truncate");
    assert_eq!(db.query_rows("select k from t union all select k from other.t"), ["0", "1", "1"]);
}

/// Sets `column` of the row whose key is the field `n`.
fn build_update(column: &str, commit_size: usize) -> String {
    format!(
        "<connection>db</connection><commit>{commit_size}</commit><skip_lookup>Y</skip_lookup><lookup><table>t</table>\
         <key><name>n</name><field>k</field><condition>=</condition></key>\
         <value><name>{column}</name><rename>n</rename></value></lookup>"
    )
}

fn create_numbered_table(kind: &'static str) -> TestDatabase {
    let rows: Vec<_> = (1..=60).map(|key| format!("({key}, 0, 0)")).collect();
    TestDatabase::new(
        kind,
        &format!("create table t(k int primary key, a int, b int); insert into t values {}", rows.join(",")),
    )
}

#[test]
fn chained_updates_of_the_same_rows_finish_despite_backpressure() {
    for kind in SERVER_KINDS {
        let db = create_numbered_table(kind);
        let ktr = db.create_ktr().number_sequence("rows", 60, "").step("first", "Update", &build_update("a", 1000));
        let ktr = ktr.step("second", "Update", &build_update("b", 1000)).hops(&["rows", "first", "second"]);
        let run_output = ktr.run_with(&["--batch-rows", "1"]);
        run_output.get_rows("second");
        assert!(run_output.log.contains("lock held by the step \"first\""), "{}", run_output.log);
        assert_eq!(db.query_rows("select count(*) from t where a = k and b = k"), ["60"], "{kind}");
    }
}

#[test]
fn a_step_that_waits_for_the_lock_of_a_later_step_fails_with_that_cause() {
    for kind in SERVER_KINDS {
        let db = create_numbered_table(kind);
        // "second" locks row 1 and waits for more input, while "first" waits to update row 1 again.
        let ktr = db.create_ktr().grid("rows", &["n:Integer"], &[&["1"][..]; 20]);
        let ktr = ktr.step("first", "Update", &build_update("a", 1)).step("second", "Update", &build_update("b", 1000));
        ktr.hops(&["rows", "first", "second"])
            .run_with(&["--batch-rows", "1"])
            .assert_failed("first", "deadlock: it waits for a database lock held by the step \"second\"");
        assert_eq!(db.query_rows("select a, b from t where k = 1"), ["1|0"], "{kind}");
    }
}

#[test]
fn on_sqlite_a_step_does_not_commit_the_rows_of_another() {
    let db = TestDatabase::new(SQLITE, "create table t(k int primary key); create table copied(k int)");
    let per_row_insert = build_sql_settings("insert into copied values (1)") + "<execute_each_row>Y</execute_each_row>";
    for (step_type, settings) in [("TableOutput", build_output_settings("copied", 1)), ("ExecSQL", per_row_insert)] {
        let run = |keys: &[&[&str]]| {
            db.execute("delete from t; delete from copied");
            let ktr = db.create_ktr().grid("rows", &["k:Integer"], keys).step("delay", "Delay", &build_delay(100));
            let ktr =
                ktr.step("write", "TableOutput", &build_output_settings("t", 1000)).step("copy", step_type, &settings);
            ktr.hops(&["rows", "delay", "write", "copy"]).run_with(&["--batch-rows", "1"])
        };
        let count_rows = || db.query_rows("select (select count(*) from t), (select count(*) from copied)");
        let run_output = run(&[&["1"], &["2"], &["1"]]);
        run_output.assert_failed("write", "0 rows had been committed");
        assert!(!run_output.log.contains("2 rows had been committed"), "{}", run_output.log);
        assert_eq!(count_rows(), ["0|0"], "{step_type}");
        run(&[&["1"], &["2"], &["3"]]).get_rows("copy");
        assert_eq!(count_rows(), ["3|3"], "{step_type}");
    }
}
