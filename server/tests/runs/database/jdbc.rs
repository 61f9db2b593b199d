//! JDBC connections. H2 and HSQLDB stand in for the databases whose dialects are tested.

use std::collections::BTreeMap;

use samovar_shared::value::{Field, ValueType};
use serde_json::json;

use super::*;
use crate::job_file::Kjb;
use crate::kettle::{get_log, send_signal};

/// A driver class, and a URL in which `@` is the path of the database.
type Engine = (&'static str, &'static str);

const H2: Engine = ("org.h2.Driver", "jdbc:h2:@");
const H2_AS_ORACLE: Engine = ("org.h2.Driver", "jdbc:h2:@;MODE=Oracle");
const H2_AS_SQL_SERVER: Engine = ("org.h2.Driver", "jdbc:h2:@;MODE=MSSQLServer");
const HSQLDB: Engine = ("org.hsqldb.jdbc.JDBCDriver", "jdbc:hsqldb:file:@;shutdown=true");

/// The parts of each catalog from which Samovar learns that the table `t` has no triggers.
const ORACLE_CATALOG: &str = "create alias sys_context for 'java.lang.System.getProperty(java.lang.String, java.lang.String)'; \
    create view all_tables as select 'CURRENT_SCHEMA' owner, 'T' table_name from dual; \
    create table all_triggers(table_owner varchar, table_name varchar); \
    create table all_constraints(owner varchar, table_name varchar, constraint_name varchar, r_owner varchar, r_constraint_name varchar)";
const SQL_SERVER_CATALOG: &str = "create alias quotename for 'java.util.regex.Pattern.quote'; \
    create alias object_id for 'java.util.regex.Pattern.quote'; create schema sys; \
    create view sys.tables as select object_id(quotename('t')) object_id; create table sys.triggers(parent_id varchar); \
    create table sys.foreign_keys(parent_object_id varchar, referenced_object_id varchar)";

/// An embedded database. Its connection is Generic, with the dialect of the type `dialect`.
struct EmbeddedDatabase {
    connection_xml: String,
    directory: tempfile::TempDir,
}

impl EmbeddedDatabase {
    fn new((driver_class, url): Engine, dialect: &str, script: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let url = url.replace('@', &directory.path().join("db").to_string_lossy());
        let attributes = [
            ("CUSTOM_DRIVER_CLASS", driver_class),
            ("CUSTOM_URL", &url),
            ("DATABASE_DIALECT_ID", dialect),
            ("SUPPORTS_TIMESTAMP_DATA_TYPE", "Y"),
        ];
        let attributes = attributes
            .map(|(code, value)| format!("<attribute><code>{code}</code><attribute>{value}</attribute></attribute>"));
        let connection_xml = format!(
            "<connection><name>db</name><type>GENERIC</type><username>SA</username><attributes>{}</attributes></connection>",
            attributes.concat()
        );
        let db = Self { connection_xml, directory };
        if !script.is_empty() {
            db.with_connection(async |database| database.acquire_connection().await?.run_script(script, false).await);
        }
        db
    }

    /// The connection is closed afterwards, since only one process can open the files.
    #[track_caller]
    fn with_connection<T>(&self, operation: impl AsyncFnOnce(&Database) -> DbResult<T>) -> T {
        let database = connect_in_directory(&self.connection_xml, self.directory.path());
        let result = get_runtime().block_on(operation(&database));
        get_runtime().block_on(database.close());
        result.unwrap()
    }

    /// Returns the rows of `sql` in order, each with its values joined by `|`.
    #[track_caller]
    fn query_rows(&self, sql: &str) -> Vec<String> {
        let rows =
            self.with_connection(async |database| database.acquire_connection().await?.query_text_rows(sql).await);
        rows.iter().map(|row| row.join("|")).collect()
    }

    fn create_ktr(&self) -> Ktr {
        Ktr::new().section(&self.connection_xml)
    }

    /// Returns a transformation whose step `write` receives the Integer fields `k` and `v`.
    fn create_writer(&self, kind: &str, settings: &str, pairs: &[(i64, i64)]) -> Ktr {
        let rows: Vec<_> = pairs.iter().map(|(k, v)| [k.to_string(), v.to_string()]).collect();
        let rows: Vec<_> = rows.iter().map(|[k, v]| [k.as_str(), v.as_str()]).collect();
        let rows: Vec<_> = rows.iter().map(|row| row.as_slice()).collect();
        add_writer(self.create_ktr(), kind, settings, &["k:Integer", "v:Integer"], &rows)
    }
}

/// H2 continues a batch after a failure, and HSQLDB stops. Netezza's dialect has no savepoints.
#[test]
fn one_rejected_row_costs_one_row_however_a_driver_reports_it() {
    const REJECTED_KEYS: [i64; 4] = [130, 131, 170, 399];
    let pairs: Vec<_> = (0..400).map(|k| (k, if REJECTED_KEYS.contains(&k) { -1 } else { 1 })).collect();
    for (engine, dialect) in [(H2, "H2"), (HSQLDB, "HYPERSONIC"), (H2, "NETEZZA"), (HSQLDB, "NETEZZA")] {
        let script = "create table t(k int, v int check (v > 0)); create table u(k int, v int check (v > 0))";
        let db = EmbeddedDatabase::new(engine, dialect, script);
        let ktr = with_error_hop(db.create_writer("TableOutput", &build_output_settings("t", 100), &pairs), "");
        let run_output = ktr.run_with(&["--level", "detailed"]);
        assert_eq!(extract_column(run_output.get_rows("bad"), 0), json!(REJECTED_KEYS), "{engine:?} {dialect}");
        assert!(
            !run_output.log.contains(" 0 of 396 writes")
                && run_output.log.contains("of 396 writes were applied in bulk")
        );

        let run_output = db.create_writer("TableOutput", &build_output_settings("u", 100), &pairs).run();
        run_output.assert_failed("write", "100 rows had been committed");
        let counts = "select count(*), count(distinct k) from t union all select count(*), max(k) from u";
        assert_eq!(db.query_rows(counts), ["396|396", "100|99"], "{engine:?} {dialect}");
    }
}

#[test]
fn upserts_and_lookups_give_row_by_row_results() {
    // Keys repeat after 350 rows, and every 97th value is rejected.
    let pairs: Vec<_> = (1..=600).map(|n| (n * 3 % 350, if n % 97 == 0 { -n } else { n })).collect();
    let mut expected: BTreeMap<i64, i64> = (0..5).map(|k| (k * 50, 0)).collect();
    let initial_rows: String = expected.keys().map(|k| format!("insert into t values ({k}, 0);")).collect();
    expected.extend(pairs.iter().copied().filter(|(_, v)| *v > 0));
    for (engine, dialect, catalog) in [
        (H2_AS_ORACLE, "ORACLE", ORACLE_CATALOG),
        (H2_AS_SQL_SERVER, "MSSQLNATIVE", SQL_SERVER_CATALOG),
        (HSQLDB, "HYPERSONIC", ""),
    ] {
        let script = format!("{catalog}; create table t(k int primary key, v int check (v >= 0)); {initial_rows}");
        let db = EmbeddedDatabase::new(engine, dialect, &script);
        let upsert = db.create_writer("InsertUpdate", &build_keyed_settings(50, "=", &["k", "v"]), &pairs);
        let run_output = with_error_hop(upsert, "").run_with(&["--level", "detailed"]);
        assert_eq!(
            extract_column(run_output.get_rows("bad"), 1),
            json!([-97, -194, -291, -388, -485, -582]),
            "{dialect}"
        );
        assert_eq!(
            run_output.log.contains(" 0 of 594 writes were applied in bulk"),
            catalog.is_empty(),
            "{}",
            run_output.log
        );

        let keys: Vec<_> = (0..360).map(|k| (k, 0)).collect();
        let run_output = db
            .create_writer("DBLookup", &build_keyed_settings(0, "=", &["v"]), &keys)
            .run_with(&["--level", "detailed"]);
        let expected_values: Vec<_> = (0..360).map(|k| expected.get(&k)).collect();
        assert_eq!(extract_column(run_output.get_rows("write"), 2), json!(expected_values), "{dialect}");
        assert!(!run_output.log.contains("trying fewer"), "{}", run_output.log);
    }
}

#[test]
fn text_keys_that_the_server_equates_are_one_key() {
    for (engine, dialect, catalog) in
        [(H2_AS_ORACLE, "ORACLE", ORACLE_CATALOG), (H2_AS_SQL_SERVER, "MSSQL", SQL_SERVER_CATALOG)]
    {
        let db = EmbeddedDatabase::new(
            engine,
            dialect,
            &format!("{catalog}; create table t(k varchar_ignorecase(9), v int)"),
        );
        let keys = ["a", "b", "c", "d", "e", "f", "g", "h", "é", "i", "É", "A"];
        let numbers = (0..keys.len()).map(|index| index.to_string()).collect::<Vec<_>>();
        let rows: Vec<_> = keys.iter().zip(&numbers).map(|(k, v)| [*k, v.as_str()]).collect();
        let rows: Vec<_> = rows.iter().map(|row| row.as_slice()).collect();
        let ktr = add_writer(
            db.create_ktr(),
            "InsertUpdate",
            &build_keyed_settings(100, "=", &["k", "v"]),
            &["k", "v:Integer"],
            &rows,
        );
        let log = ktr.run_with(&["--level", "detailed"]).log;
        assert!(!log.contains("trying fewer"), "{log}");
        assert_eq!(db.query_rows("select count(*), max(v), sum(v) from t"), ["10|11|58"], "{dialect}");
    }
}

#[test]
fn oracle_stores_empty_text_as_null_and_a_time_in_a_date() {
    let script =
        "create table t(k varchar2(9), v date); insert into t values (null, null); create sequence q start with 7";
    let db = EmbeddedDatabase::new(H2_AS_ORACLE, "ORACLE", script);
    let sequence =
        "<valuename>n</valuename><use_database>Y</use_database><connection>db</connection><seqname>q</seqname>";
    let fields = ["k", "v:Date:yyyy-MM-dd HH:mm:ss"];
    let rows: &[&[&str]] = &[&["", "2024-01-02 03:04:05"], &["a", ""], &["b", ""]];
    let ktr =
        add_writer(db.create_ktr(), "InsertUpdate", &build_keyed_settings(0, "= ~NULL", &["k", "v"]), &fields, rows)
            .step("number", "Sequence", sequence)
            .hops(&["write", "number"])
            .file(".kettle/kettle.properties", "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y");
    assert_eq!(extract_column(ktr.run().get_rows("number"), 2), json!([7, 8, 9]));
    assert_eq!(
        db.query_rows("select k, to_char(v, 'HH24:MI:SS') from t order by v nulls last, k"),
        ["|03:04:05", "a|", "b|"]
    );
}

#[test]
fn hsqldb_generates_keys_keeps_a_dimension_and_calls_a_procedure() {
    let script = "create table d(tk int, version int, date_from timestamp, date_to timestamp, k int, v int); \
        create table c(tk int generated by default as identity (start with 5), k int)";
    let db = EmbeddedDatabase::new(HSQLDB, "HYPERSONIC", script);
    let procedure = "create procedure bump(inout n bigint) set n = n + 100";
    db.with_connection(async |database| database.acquire_connection().await?.execute(procedure).await);
    let call = "<connection>db</connection><procedure>bump</procedure><auto_commit>Y</auto_commit><result><name/></result>\
        <lookup><arg><name>v</name><direction>INOUT</direction><type>Integer</type></arg></lookup>";
    let rows: &[&[&str]] = &[&["1", "10", "2024"], &["2", "20", "2024"], &["1", "11", "2025"]];
    let ktr = add_writer(
        db.create_ktr(),
        "DimensionLookup",
        &build_dimension_settings(true, ""),
        &["k:Integer", "v:Integer", "day:Date:yyyy"],
        rows,
    )
    .step("combine", "CombinationLookup", &build_combination_settings("autoinc", ""))
    .step("call", "DBProc", call)
    .hops(&["write", "combine", "call"]);
    let run_output = ktr.run();
    let columns = [1, 3, 4].map(|index| extract_column(run_output.get_rows("call"), index));
    assert_eq!(columns, [json!([110, 120, 111]), json!([1, 2, 3]), json!([5, 6, 5])]);
    assert_eq!(
        db.query_rows("select tk, version, k, v from d order by tk"),
        ["0|1||", "1|1|1|10", "2|1|2|20", "3|2|1|11"]
    );
}

#[test]
fn lists_tables_describes_queries_and_generates_ddl() {
    for (engine, dialect) in [(HSQLDB, "HYPERSONIC"), (H2_AS_ORACLE, "ORACLE"), (H2_AS_SQL_SERVER, "MSSQLNATIVE")] {
        let db = EmbeddedDatabase::new(engine, dialect, "create schema sales; create table sales.orders(id int)");
        db.with_connection(async |database| {
            let fields = [
                Field::new("k", ValueType::Integer).with_size(9, 0),
                Field::new("order", ValueType::String).with_size(20, -1),
            ];
            for field_count in [1, 2] {
                let fields = fields[..field_count].to_vec().into();
                for statement in database.build_table_ddl("", "t", &fields, &["k".to_owned()]).await? {
                    database.acquire_connection().await?.execute(statement).await?;
                }
            }
            let tables = database.list_tables().await?;
            let names: Vec<_> = tables.iter().map(|table| table.quoted_name.as_str()).collect();
            assert_eq!(names, ["T", "SALES.ORDERS"], "{dialect}");
            let fields = database.describe_query_fields("select * from t where k = ?").await?;
            assert_eq!(
                fields.iter().map(|field| (field.kind, field.length)).nth(1),
                Some((ValueType::String, 20)),
                "{dialect}"
            );
            assert!(database.column_exists("", "t", "order").await? && !database.table_exists("", "absent").await?);
            Ok(())
        });
    }
}

#[test]
fn a_preview_sends_one_plain_query_and_creates_nothing() {
    let preview = |db: &EmbeddedDatabase, sql: &str| {
        let ktr = db.create_ktr().step("read", "TableInput", &build_sql_settings(sql));
        let output = ktr.build_command("preview").arg("read").output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(&output)
    };
    let db =
        EmbeddedDatabase::new(H2_AS_SQL_SERVER, "MSSQL", "create table t([delete] int); insert into t values (4711)");
    assert!(preview(&db, "select [delete] from t").contains("4711"));
    for sql in
        ["select 1 delete from t", "select * from old table (delete from t)", "select csvwrite('out.csv', 'select 1')"]
    {
        assert!(preview(&db, sql).contains("cannot be previewed"), "{sql}");
    }
    assert_eq!(db.query_rows("select * from t"), ["4711"]);

    let absent = EmbeddedDatabase::new(H2, "H2", "");
    assert!(preview(&absent, "select 1").contains("cannot connect"));
    assert!(!absent.directory.path().join("db.mv.db").exists());
}

#[test]
fn one_jvm_serves_a_job_and_a_native_connection_starts_none() {
    let count_jvms = |connection_xml: &str| {
        let ktr = Ktr::new().section(connection_xml).step("read", "TableInput", &build_sql_settings("select 1"));
        let job = Kjb::new().section(connection_xml).entry("sql", "SQL", &build_sql_settings("select 1"));
        let job =
            job.entry("run", "TRANS", "<filename>test.ktr</filename>").unconditional_hops(&["START", "sql", "run"]);
        let run_output = RunOutput::from_command(job.build_command(&ktr), &["--level", "detailed"]);
        assert_eq!(run_output.recording["status"], "ok", "{}", run_output.log);
        run_output.log.matches("Started a JVM").count()
    };
    let db = EmbeddedDatabase::new(H2, "H2", "");
    assert_eq!(count_jvms(&db.connection_xml), 1);
    assert_eq!(count_jvms(&TestDatabase::new(SQLITE, "").build_connection_xml(&[])), 0);
}

#[test]
fn a_result_larger_than_the_heap_is_streamed() {
    for (kind, source) in [(POSTGRES, "generate_series(1, 20000)"), (MYSQL, "seq_1_to_20000")] {
        let db = TestDatabase::new(kind, "");
        let query = build_sql_settings(&format!("select repeat('x', 5000) v from {source}"));
        let ktr = db.create_ktr().step("read", "TableInput", &query).step("next", "Dummy", "").hops(&["read", "next"]);
        let environment = [("SAMOVAR_JDBC", "always"), ("SAMOVAR_JAVA_OPTIONS", "-Xmx64m")];
        let output = ktr.build_command("run").envs(environment).output().unwrap();
        assert!(output.status.success(), "{}", get_log(&output));
    }
}

#[test]
fn a_stop_cancels_a_jdbc_query() {
    let db = TestDatabase::new(POSTGRES, "");
    let list_sleepers = || {
        db.query_rows("select 1 from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'")
    };
    let ktr = db.create_ktr().step("read", "TableInput", &build_sql_settings("select pg_sleep(600)::text"));
    let ktr = ktr.step("next", "Dummy", "").hops(&["read", "next"]);
    let mut run =
        ktr.build_command("run").env("SAMOVAR_JDBC", "always").stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until(|| list_sleepers().pop());
    send_signal("INT", run.id());
    assert!(!run.wait().unwrap().success());
    wait_until(|| list_sleepers().is_empty().then_some(()));
}

#[test]
fn a_query_does_not_commit_a_transaction_that_a_script_began() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int)");
    let script = "begin; insert into t values (1); select k from t; rollback; insert into t values (2)";
    let ktr = db.create_ktr().step("script", "ExecSQL", &build_sql_settings(script));
    let ktr = ktr.step("next", "Dummy", "").hops(&["script", "next"]);
    let output = ktr.build_command("run").env("SAMOVAR_JDBC", "always").output().unwrap();
    assert!(output.status.success(), "{}", get_log(&output));
    assert_eq!(db.query_rows("select k from t"), ["2"]);
}
