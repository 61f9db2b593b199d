//! A preview modifies no table.

use super::*;
use crate::kettle::get_log;

fn run_preview(ktr: &Ktr, step: &str) -> (bool, String) {
    let process_output = ktr.build_command("preview").arg(step).output().unwrap();
    (
        process_output.status.success(),
        format!("{}{}", String::from_utf8_lossy(&process_output.stdout), get_log(&process_output)),
    )
}

#[test]
fn every_writer_forwards_its_rows_and_writes_nothing() {
    for kind in ALL_KINDS {
        let timestamp_type = if kind == POSTGRES { "timestamp" } else { "datetime" };
        let db = TestDatabase::new(
            kind,
            &format!(
                "create table t(k int, v int); insert into t values (1, 0); create table c(tk int, k int); \
             create table d(tk int, version int, date_from {timestamp_type}, date_to {timestamp_type}, k int, v int)"
            ),
        );
        let keyed_settings = build_keyed_settings(1, "=", &["k", "v"]);
        let loader_settings = build_output_settings("t", 1)
            + "<load_action>truncate</load_action><mapping><stream_name>k</stream_name></mapping>";
        let mut ktr = Ktr::new().section(&db.build_connection_xml(&[("SQL_CONNECT", "delete from t")]));
        ktr = ktr.grid(
            "rows",
            &["k:Integer", "v:Integer", "op", "text"],
            &[&["1", "77", "changed", "delete from t"], &["2", "88", "new", "delete from t"]],
        );
        let mut chain = vec!["rows"];
        for (kind, settings) in [
            (
                "TableOutput",
                build_output_settings("t", 1)
                    + "<truncate>Y</truncate><return_keys>Y</return_keys><return_field>id</return_field>",
            ),
            ("InsertUpdate", keyed_settings.clone()),
            ("Update", keyed_settings.clone() + "<error_ignored>Y</error_ignored>"),
            ("Delete", keyed_settings.clone()),
            ("SynchronizeAfterMerge", keyed_settings + SYNCHRONIZE_SETTINGS),
            ("MonetDBBulkLoader", loader_settings.clone()),
            ("PGBulkLoader", loader_settings.clone()),
            ("MySQLBulkLoader", loader_settings),
            ("ExecSQL", build_sql_settings("delete from t") + "<execute_each_row>Y</execute_each_row>"),
            ("ExecSQLRow", build_sql_settings("") + "<sql_field>text</sql_field>"),
            ("DimensionLookup", build_dimension_settings(true, "")),
            ("CombinationLookup", build_combination_settings("tablemax", "")),
            (
                "Sequence",
                build_sql_settings("")
                    + "<valuename>next</valuename><use_database>Y</use_database><seqname>s</seqname>",
            ),
        ] {
            ktr = ktr.step(kind, kind, &settings);
            chain.push(kind);
        }
        let (succeeded, preview_output) = run_preview(&ktr.hops(&chain), "Sequence");
        assert!(
            succeeded
                && preview_output.contains("88")
                && preview_output.contains("-2")
                && preview_output.contains("negative numbers are used as placeholders"),
            "{kind} {preview_output}"
        );
        assert_eq!(db.query_rows("select * from t"), ["1|0"]);
        assert!(db.query_rows("select tk from d union all select tk from c").is_empty());
    }
}

#[test]
fn a_query_that_tries_to_write_is_stopped() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("stolen");
    let postgres_setup =
        "create sequence s; create function wipe() returns int language sql as 'delete from t returning 1'";
    let mysql_setup = "create function wipe() returns int deterministic begin delete from t; return 1; end";
    let quoted_path = format!("'{}'", file.display());
    let read_only_error = "read";
    let plain_query_error = "only one plain query";
    for (kind, setup, queries) in [
        (
            POSTGRES,
            postgres_setup,
            vec![
                ("select wipe()".to_owned(), read_only_error),
                ("select nextval('s')".to_owned(), read_only_error),
                ("with gone as (delete from t returning k) select * from gone".to_owned(), read_only_error),
                ("select set_config('transaction_read_only', 'off', true), wipe()".to_owned(), read_only_error),
                ("select 1; commit; delete from t".to_owned(), plain_query_error),
                (format!("copy t to {quoted_path}"), plain_query_error),
            ],
        ),
        (
            MYSQL,
            mysql_setup,
            vec![
                ("select wipe()".to_owned(), read_only_error),
                (format!("select * from t into outfile {quoted_path}"), plain_query_error),
            ],
        ),
        (
            SQLITE,
            "",
            vec![
                ("with x as (select 1) delete from t returning k".to_owned(), read_only_error),
                (format!("vacuum into {quoted_path}"), plain_query_error),
            ],
        ),
    ] {
        let db = TestDatabase::new(kind, &format!("create table t(k int); insert into t values (1); {setup}"));
        for (query, expected_error) in queries {
            let (succeeded, preview_output) =
                run_preview(&db.create_ktr().step("input", "TableInput", &build_sql_settings(&query)), "input");
            assert!(!succeeded && preview_output.to_lowercase().contains(expected_error), "{query}: {preview_output}");
        }
        let (succeeded, preview_output) = run_preview(
            &db.create_ktr().step("call", "DBProc", &(build_sql_settings("") + "<procedure>wipe</procedure>")),
            "call",
        );
        assert!(!succeeded && preview_output.contains("cannot be previewed"), "{preview_output}");
        assert!(db.query_rows("select * from t") == ["1"] && !file.exists());
    }
}

#[test]
fn a_function_with_non_transactional_side_effects_is_rejected() {
    let postgres_setup = "create extension dblink; \
        create function write_file() returns int language sql as $$ select lo_export(1, 'export.bin') $$; \
        create function run(text) returns int language plpgsql as $$ begin execute $1; return 1; end $$; \
        create function harmless() returns int language plpgsql as $$ begin return 7; end $$";
    let mysql_setup = "create function write_file() returns int deterministic begin select 1 into outfile 'export.bin'; return 1; end; \
        create function harmless() returns int deterministic return 7";
    let postgres_queries = [
        "select dblink_exec('insert into t values (1)')",
        "select ('insert into t values (1)'::text).dblink_exec",
        "select pg_catalog.\"lo_export\" /* comment */ (1, 'export.bin')",
        "select U&\"lo\\005fexport\"(1, 'export.bin')",
        "select query_to_xml('select lo_' || 'export(1, ''export.bin'')', true, true, '')",
        "select run('select 1')",
    ];
    for (kind, setup, queries) in [(POSTGRES, postgres_setup, &postgres_queries[..]), (MYSQL, mysql_setup, &[])] {
        let db = TestDatabase::new(kind, &format!("{setup}; create view exporting as select write_file() as k"));
        let preview_query = |query: &str| {
            run_preview(&db.create_ktr().step("input", "TableInput", &build_sql_settings(query)), "input")
        };
        for query in queries.iter().chain(&["select write_file()", "select * from exporting"]) {
            let (succeeded, log) = preview_query(query);
            assert!(!succeeded && log.contains("cannot be previewed"), "{query}: {log}");
        }
        let (succeeded, log) = preview_query("select harmless() * 6 as write_file, 'dblink(' as dblink_id");
        assert!(succeeded && log.contains("42"), "{kind}: {log}");
    }
}
