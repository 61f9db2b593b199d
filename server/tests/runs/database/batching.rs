//! Batched execution must match row-by-row SQL: the same table contents, rejected rows and counters.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::*;

const ROW_COUNT: usize = 260;

#[derive(Clone, Copy, Debug, PartialEq)]
enum StepKind {
    Output,
    InsertUpdate,
    Update,
    UpdateWithoutLookup,
    Delete,
    Synchronize,
    Lookup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum TableVariant {
    None,
    /// A trigger logs each change with the table's current row count.
    Trigger,
    /// `v` is unique too.
    SecondUniqueIndex,
    /// The key column rounds fractional keys.
    RoundedKey,
    NullMatchesNull,
}

#[derive(Clone, Debug)]
struct Row {
    key: Option<u32>,
    /// Selects the case or accent variant of a text key. All variants are equal on MySQL.
    spelling_index: usize,
    /// A negative value violates a check constraint.
    value: i32,
    operation: &'static str,
}

#[derive(Clone, Debug)]
struct Case {
    step: StepKind,
    table_variant: TableVariant,
    has_text_key: bool,
    has_unique_key: bool,
    has_error_hop: bool,
    commit_size: usize,
    initial_rows: Vec<Row>,
    rows: Vec<Row>,
}

fn generate_cases(step: StepKind, table_variant: TableVariant) -> impl Strategy<Value = Case> {
    let generate_row = || {
        let value = prop_oneof![150 => 0..3, 60 => 0..900, 1 => Just(-1)];
        (
            proptest::option::weighted(0.99, 0..1500_u32),
            0..3_usize,
            value,
            proptest::sample::select(vec!["new", "changed", "deleted", "same"]),
        )
            .prop_map(|(key, spelling_index, value, operation)| Row { key, spelling_index, value, operation })
    };
    let commit_sizes = proptest::sample::select(vec![0, 1, 7, 50, 1000]);
    (
        any::<[bool; 2]>(),
        proptest::bool::weighted(0.7),
        commit_sizes,
        proptest::collection::vec(generate_row(), 900),
        proptest::collection::vec(generate_row(), ROW_COUNT),
    )
        .prop_map(move |([has_text_key, has_unique_key], has_error_hop, commit_size, initial_rows, rows)| {
            let has_text_key = has_text_key && table_variant != TableVariant::RoundedKey;
            Case { step, table_variant, has_text_key, has_unique_key, has_error_hop, commit_size, initial_rows, rows }
        })
}

impl Case {
    fn format_key(&self, row: &Row) -> String {
        match row.key {
            None => String::new(),
            Some(key) if self.has_text_key => format!("{}{key}", ["e", "E", "é"][row.spelling_index]),
            Some(key) if self.table_variant == TableVariant::RoundedKey && key % 50 == 0 => format!("{}.25", key / 2),
            Some(key) if self.table_variant == TableVariant::RoundedKey => (key / 2).to_string(),
            Some(key) => key.to_string(),
        }
    }

    fn format_key_literal(&self, row: &Row) -> String {
        match self.format_key(row) {
            key if key.is_empty() => "null".to_owned(),
            key if self.has_text_key => format!("'{key}'"),
            key => key,
        }
    }

    /// Creates the table `t` for the step, and `m` for the reference model.
    fn create_tables(&self, db: &TestDatabase) {
        let key_type = if self.has_text_key { "varchar(9)" } else { "numeric(9)" };
        let initial_rows = self.initial_rows.iter().enumerate().map(|(index, row)| {
            // Rows with equal keys have equal values, so the result does not depend on which matches first.
            let value = if self.table_variant == TableVariant::SecondUniqueIndex {
                index as u32
            } else {
                row.key.unwrap_or(0) / 2 % 3
            };
            format!("({}, {value})", self.format_key_literal(row).replace(".25", ""))
        });
        let initial_rows = initial_rows.collect::<Vec<_>>().join(",");
        for table in ["t", "m"] {
            let get_constraint = |is_unique| if is_unique { "unique" } else { "" };
            let key = get_constraint(self.has_unique_key);
            let value = get_constraint(self.table_variant == TableVariant::SecondUniqueIndex);
            let (ignore, skip) = if db.kind == MYSQL { ("ignore", "") } else { ("", "on conflict do nothing") };
            db.execute(&format!(
                "drop table if exists {table}; drop table if exists {table}_log; create table {table}_log (v int, n int); \
                 create table {table} (k {key_type} {key}, v int {value} check (v >= 0), d int default 7); \
                 create index {table}_k on {table} (k); insert {ignore} into {table} (k, v) values {initial_rows} {skip}"
            ));
            let log = format!("insert into {table}_log select new.v, count(*) from {table}");
            for event in ["insert", "update"].into_iter().filter(|_| self.table_variant == TableVariant::Trigger) {
                let trigger_header = format!("create trigger {table}_{event} after {event} on {table} for each row");
                db.execute(&match db.kind {
                    POSTGRES => format!(
                        "create or replace function {table}_f() returns trigger language plpgsql as $$ begin {log}; return null; end $$; \
                         {trigger_header} execute function {table}_f()"
                    ),
                    _ => format!("{trigger_header} begin {log}; end"),
                });
            }
        }
    }

    fn build_transformation(&self, db: &TestDatabase) -> Ktr {
        let comparator = if self.table_variant == TableVariant::NullMatchesNull { "= ~NULL" } else { "=" };
        let build_settings = |columns| build_keyed_settings(self.commit_size, comparator, columns);
        let field_mappings = "<specify_fields>Y</specify_fields><fields><field><column_name>k</column_name><stream_name>k</stream_name></field>\
                    <field><column_name>v</column_name><stream_name>v</stream_name></field></fields>";
        let without_key_update = || build_settings(&["k", "v"]).replacen("</rename>", "</rename><update>N</update>", 1);
        let (kind, settings) = match self.step {
            StepKind::Output => ("TableOutput", build_output_settings("t", self.commit_size) + field_mappings),
            StepKind::InsertUpdate => ("InsertUpdate", without_key_update()),
            StepKind::Update => ("Update", build_settings(&["v"]) + "<error_ignored>Y</error_ignored>"),
            StepKind::UpdateWithoutLookup => ("Update", build_settings(&["v"]) + "<skip_lookup>Y</skip_lookup>"),
            StepKind::Delete => ("Delete", build_settings(&[])),
            StepKind::Synchronize => ("SynchronizeAfterMerge", without_key_update() + SYNCHRONIZE_SETTINGS),
            StepKind::Lookup => ("DBLookup", build_settings(&["v"])),
        };
        let cells: Vec<_> = (0..)
            .zip(&self.rows)
            .map(|(n, row)| [format!("{n}"), self.format_key(row), row.value.to_string(), row.operation.to_owned()])
            .collect();
        let cells: Vec<_> = cells.iter().map(|row| row.each_ref().map(String::as_str)).collect();
        let key = if self.has_text_key {
            "k"
        } else if self.table_variant == TableVariant::RoundedKey {
            "k:BigNumber:#.##"
        } else {
            "k:Integer"
        };
        let ktr = add_writer(
            db.create_ktr(),
            kind,
            &settings,
            &["n:Integer", key, "v:Integer", "op"],
            &cells.iter().map(|row| &row[..]).collect::<Vec<_>>(),
        );
        if self.has_error_hop { with_error_hop(ktr, "") } else { ktr }
    }

    /// Applies the rows to the table `m` with Kettle's row-by-row semantics.
    fn run_reference_model(&self, db: &TestDatabase) -> ExpectedResult {
        let commit_size = match (self.step, self.commit_size) {
            (StepKind::Output, 0) => usize::MAX,
            (_, size) => size.max(1),
        };
        let mut expected = ExpectedResult::default();
        db.execute("begin");
        for (row_index, row) in self.rows.iter().enumerate() {
            let key = self.format_key_literal(row);
            let value = row.value;
            // A lookup converts its key to the column's type.
            let key = if self.step == StepKind::Lookup { key.replace(".25", "") } else { key };
            let predicate = if key == "null" && self.table_variant == TableVariant::NullMatchesNull {
                "k is null".to_owned()
            } else {
                format!("k = {key}")
            };
            let find_stored_value = || {
                db.try_query_rows(&format!("select v from m where {predicate}")).unwrap().concat().into_iter().next()
            };
            let insert = format!("insert into m (k, v) values ({key}, {value})");
            let update = format!("update m set v = {value} where {predicate}");
            let statement = match (self.step, row.operation) {
                (StepKind::Output, _) | (StepKind::Synchronize, "new") => Some(insert),
                (StepKind::InsertUpdate, _) => find_stored_value()
                    .map_or(Some(insert), |stored_value| (stored_value != value.to_string()).then_some(update)),
                (StepKind::Update, _) => {
                    find_stored_value().filter(|stored_value| *stored_value != value.to_string()).map(|_| update)
                }
                (StepKind::UpdateWithoutLookup, _) | (StepKind::Synchronize, "changed") => Some(update),
                (StepKind::Delete, _) | (StepKind::Synchronize, "deleted") => {
                    Some(format!("delete from m where {predicate}"))
                }
                (StepKind::Synchronize, _) => None,
                (StepKind::Lookup, _) => {
                    match find_stored_value() {
                        None if self.has_error_hop => expected.rejected_indexes.push(row_index),
                        stored_value => expected.returned_values.push(stored_value.map(|value| value.parse().unwrap())),
                    }
                    None
                }
            };
            let Some(statement) = statement else { continue };
            if db.try_query_rows(&format!("savepoint s; {statement}; release savepoint s")).is_err() {
                if !self.has_error_hop {
                    db.execute("rollback");
                    return ExpectedResult { failed_row: Some(row_index + 1), ..expected };
                }
                db.execute("rollback to savepoint s; release savepoint s");
                expected.rejected_indexes.push(row_index);
                continue;
            }
            *if statement.starts_with("insert") {
                &mut expected.inserted_count
            } else {
                &mut expected.updated_count
            } += 1;
            if (expected.inserted_count + expected.updated_count) % commit_size == 0 {
                db.execute("commit; begin");
                expected.committed_count = expected.inserted_count + expected.updated_count;
            }
        }
        db.execute("commit");
        expected
    }

    fn check_against_model(&self, db: &TestDatabase) {
        let case_description =
            format!("{} {:?}", db.kind, Case { initial_rows: Vec::new(), rows: Vec::new(), ..self.clone() });
        self.create_tables(db);
        let expected = self.run_reference_model(db);
        let run_output = self.build_transformation(db).run();
        assert_eq!(
            db.query_rows("select * from t"),
            db.query_rows("select * from m"),
            "{case_description} {}",
            run_output.log
        );
        assert_eq!(db.query_rows("select * from t_log"), db.query_rows("select * from m_log"), "{case_description}");
        if let Some(row) = expected.failed_row {
            run_output.assert_failed("write", &format!("row {row}: "));
            return run_output.assert_failed("write", &format!("; {} row", expected.committed_count));
        }
        let accepted_rows: Vec<_> = (0..ROW_COUNT).filter(|n| !expected.rejected_indexes.contains(n)).collect();
        assert_eq!(extract_column(run_output.get_rows("write"), 0), json!(accepted_rows), "{case_description}");
        if self.has_error_hop {
            assert_eq!(
                extract_column(run_output.get_rows("bad"), 0),
                json!(expected.rejected_indexes),
                "{case_description}"
            );
        }
        if self.step == StepKind::Lookup {
            assert_eq!(
                extract_column(run_output.get_rows("write"), 4),
                json!(expected.returned_values),
                "{case_description}"
            );
        }
        let counters = &run_output.recording["steps"]["write"]["counters"];
        assert_eq!(
            (&counters["output"], &counters["updated"]),
            (&json!(expected.inserted_count), &json!(expected.updated_count)),
            "{case_description}"
        );
    }
}

#[derive(Default)]
struct ExpectedResult {
    inserted_count: usize,
    updated_count: usize,
    committed_count: usize,
    rejected_indexes: Vec<usize>,
    returned_values: Vec<Option<i64>>,
    failed_row: Option<usize>,
}

/// Set `SAMOVAR_TEST_SEED` to generate different rows.
fn check_every_step(kind: &'static str) {
    use TableVariant::*;
    let seed = std::env::var("SAMOVAR_TEST_SEED").ok().and_then(|seed| seed.parse().ok()).unwrap_or(kind.len() as u64);
    let db = TestDatabase::new(kind, "");
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    for (step, table_variants) in [
        (StepKind::Output, &[None, Trigger, RoundedKey][..]),
        (StepKind::InsertUpdate, &[None, None, None, Trigger, SecondUniqueIndex, RoundedKey, NullMatchesNull]),
        (StepKind::Update, &[None, SecondUniqueIndex]),
        (StepKind::UpdateWithoutLookup, &[None, NullMatchesNull]),
        (StepKind::Delete, &[None, NullMatchesNull]),
        (StepKind::Synchronize, &[None, None, SecondUniqueIndex, RoundedKey]),
        (StepKind::Lookup, &[None, RoundedKey]),
    ] {
        for table_variant in
            table_variants.iter().filter(|table_variant| kind != SQLITE || **table_variant != RoundedKey)
        {
            generate_cases(step, *table_variant).new_tree(&mut runner).unwrap().current().check_against_model(&db);
        }
    }
}

#[test]
fn batching_matches_the_model_on_postgres() {
    check_every_step(POSTGRES);
}

#[test]
fn batching_matches_the_model_on_mysql() {
    check_every_step(MYSQL);
}

#[test]
fn batching_matches_the_model_on_sqlite() {
    check_every_step(SQLITE);
}

/// A failed bulk statement is retried row by row, so the other tests would not detect a broken one.
#[test]
fn plain_tables_are_written_in_bulk() {
    let cells: Vec<_> = (0..120)
        .map(|n| [n.to_string(), (n + 1).to_string(), ["new", "changed", "deleted"][n % 3].to_owned()])
        .collect();
    let cells: Vec<_> = cells.iter().map(|row| row.each_ref().map(String::as_str)).collect();
    let rows: Vec<_> = cells.iter().map(|row| &row[..]).collect();
    for kind in ALL_KINDS {
        let db = TestDatabase::new(kind, "");
        for (key, column) in [("k:Integer", "int"), ("k", "varchar(9)")] {
            db.execute(&format!("drop table if exists t; create table t(k {column} primary key, v int)"));
            let lookup = add_writer(
                db.create_ktr(),
                "DBLookup",
                &build_keyed_settings(0, "=", &["v"]),
                &[key, "v:Integer", "op"],
                &rows,
            );
            assert!(!lookup.run_with(&["--level", "detailed"]).log.contains("trying fewer"), "{kind}");
            for (step, settings) in [
                ("InsertUpdate", build_keyed_settings(1000, "=", &["k", "v"])),
                ("Update", build_keyed_settings(0, "=", &["v"]) + "<skip_lookup>Y</skip_lookup>"),
                ("Delete", build_keyed_settings(10, "=", &[])),
                ("SynchronizeAfterMerge", build_keyed_settings(1000, "=", &["k", "v"]) + SYNCHRONIZE_SETTINGS),
            ] {
                let log = add_writer(db.create_ktr(), step, &settings, &[key, "v:Integer", "op"], &rows)
                    .run_with(&["--level", "detailed"])
                    .log;
                assert!(
                    log.contains("120 of 120 writes were applied in bulk") && !log.contains("trying fewer"),
                    "{kind} {step} {log}"
                );
            }
        }
    }
}

/// Runs a step on 200 rows with batch sizes 8192 and 1, and compares the rows, the counters and `table`.
fn assert_batch_size_independent(
    kind: &'static str,
    create_sql: &str,
    table: &str,
    build: impl Fn(&TestDatabase, &str) -> Ktr,
) {
    let source_cte = "with recursive r(n) as (select 1 union all select n + 1 from r where n < 200) ";
    let [batched_result, single_row_result] = ["8192", "1"].map(|batch_size| {
        let db = TestDatabase::new(kind, create_sql);
        let run_output = build(&db, source_cte).hops(&["read", "write"]).run_with(&["--batch-rows", batch_size]);
        assert_eq!(run_output.get_rows("write").as_array().unwrap().len(), 200);
        (run_output.recording["steps"]["write"].clone(), db.query_rows(&format!("select * from {table}")))
    });
    assert_eq!(batched_result, single_row_result, "{kind}");
}

#[test]
fn edge_case_values_are_stored_identically_in_bulk() {
    let values = "select n, (array['a\\b', e'\\t\\n\\r', '\\N', 'NULL', '\"{,}''', '', '中😀 ', null])[n % 8 + 1] as s, \
        (n * 0.1::float8 + 0.2) * (case when n % 7 = 0 then 1e12 else 1 end) as f, n::float8 / 2 as h, n % 2 = 0 as ok, \
        decode(lpad(to_hex(n), 2, '0') || '5c00', 'hex') as b, timestamp '2024-02-29 23:59:59.5' + n * interval '1.000001 s' as at from r";
    let build_reader = |source_cte: &str| build_sql_settings(&format!("{source_cte}{values}"));
    for column_type in ["numeric", "real", "int"] {
        let create_sql =
            format!("create table t(n int, s text, f numeric, h {column_type}, ok boolean, b bytea, at timestamptz)");
        assert_batch_size_independent(POSTGRES, &create_sql, "t", |db, source_cte| {
            db.create_ktr().step("read", "TableInput", &build_reader(source_cte)).step(
                "write",
                "TableOutput",
                &build_output_settings("t", 50),
            )
        });
    }
    let update =
        build_keyed_settings(50, "=", &["s", "f", "h", "ok", "b", "at"]).replace("<name>k</name>", "<name>n</name>");
    let source_db = TestDatabase::new(POSTGRES, "");
    let keys = (1..=200).map(|k| format!("({k})")).collect::<Vec<_>>().join(",");
    for (kind, binary_type, timestamp_type) in
        [(POSTGRES, "bytea", "timestamp"), (MYSQL, "blob", "datetime(6)"), (SQLITE, "blob", "timestamp")]
    {
        let create_sql = format!(
            "create table t(k int, s text, f numeric(30,12), h float8, ok boolean, b {binary_type}, at {timestamp_type}); insert into t(k) values {keys}"
        );
        assert_batch_size_independent(kind, &create_sql, "t", |db, source_cte| {
            let ktr = db.create_ktr().section(&source_db.build_connection_xml(&[]).replace("<name>db<", "<name>from<"));
            ktr.step("read", "TableInput", &build_reader(source_cte).replace(">db<", ">from<"))
                .step("write", "Update", &update)
        });
    }
}

#[test]
fn binary_copy_stores_the_same_values_as_inserts() {
    let values = "select n - 100 as small, (n - 100) * 20000000 as whole, (n - 100)::int8 * 1000 as big, \
        round((n - 100) * 10::numeric ^ (n % 50 - 20) / 7, n % 23) as exact, (n - 100) * 10 ^ (n % 40 - 20) / 8 as near, \
        (n - 100) / 8::float8 as cut, n::text as padded, t as day, t as wall, t as instant, t as coarse from r, lateral \
        (select timestamp '0001-03-30 23:59:59.999999' + n * interval '11 years 1 day 0.250001 s' t) times";
    let create_sql = "create table t(small smallint, whole int, big numeric, exact numeric, near numeric, cut numeric(6,2), \
        padded char(4), day date, wall timestamp, instant timestamptz, coarse timestamp(1))";
    let [bulk, single_row_result] = ["8192", "1"].map(|batch_size| {
        let db = TestDatabase::new(POSTGRES, create_sql);
        let query = build_sql_settings(&format!("with r as (select generate_series(1, 200) n) {values}"));
        let ktr = db.create_ktr().step("read", "TableInput", &query).step(
            "write",
            "TableOutput",
            &build_output_settings("t", 0),
        );
        let ktr = ktr.hops(&["read", "write"]).file(".kettle/kettle.properties", "user.timezone=America/New_York");
        let log = ktr.run_with(&["--batch-rows", batch_size, "--level", "detailed"]).log;
        assert_eq!(log.contains("200 of 200 writes were applied in bulk"), batch_size != "1", "{log}");
        db.query_rows("select * from t")
    });
    assert_eq!(bulk.len(), 200);
    bulk.iter().zip(single_row_result).for_each(|(bulk, single_row_result)| assert_eq!(*bulk, single_row_result));
}

#[test]
fn dimension_and_combination_lookups_are_independent_of_batch_size() {
    for kind in SERVER_KINDS {
        let timestamp_type = if kind == POSTGRES { "timestamp" } else { "datetime(3)" };
        let rows = "select concat(case when n % 9 = 0 then 'M' else 'm' end, n % 70) as k, n % 3 as v, \
                    cast(concat(1950 + n, '-01-01') as date) as day from r where n <= 200";
        let build_reader = |db: &TestDatabase, source_cte: &str| {
            db.create_ktr().step("read", "TableInput", &build_sql_settings(&format!("{source_cte}{rows}")))
        };
        let create_sql = format!(
            "create table d(tk int, version int, date_from {timestamp_type}, date_to {timestamp_type}, k varchar(9), v int)"
        );
        assert_batch_size_independent(kind, &create_sql, "d", |db, source_cte| {
            build_reader(db, source_cte).step(
                "write",
                "DimensionLookup",
                &build_dimension_settings(true, "<cache_size>0</cache_size>"),
            )
        });
        assert_batch_size_independent(kind, "create table c(tk int, k varchar(9))", "c", |db, source_cte| {
            build_reader(db, source_cte).step("write", "CombinationLookup", &build_combination_settings("tablemax", ""))
        });
    }
}

/// Loads 100 rows of `k`, with null in row 60.
fn load_hundred_rows(db: &TestDatabase, attributes: &[(&str, &str)]) -> crate::kettle::RunOutput {
    let keys: Vec<_> = (1..=100).map(|k| if k == 60 { String::new() } else { k.to_string() }).collect();
    let cells: Vec<_> = keys.iter().map(|key| [key.as_str()]).collect();
    let rows: Vec<_> = cells.iter().map(|row| &row[..]).collect();
    with_error_hop(
        add_writer(
            Ktr::new().section(&db.build_connection_xml(attributes)),
            "TableOutput",
            &build_output_settings("t", 1000),
            &["k:Integer"],
            &rows,
        ),
        "",
    )
    .run()
}

#[test]
fn rules_and_row_security_apply_to_every_row() {
    let db = TestDatabase::new(
        POSTGRES,
        "create table t(k int); create table seen(k int); create rule r as on insert to t do also insert into seen values (new.k)",
    );
    load_hundred_rows(&db, &[]).get_rows("write");
    assert_eq!(db.query_rows("select count(*) from seen"), ["100"]);

    db.execute(
        "drop rule r on t; truncate t; alter table t enable row level security; create policy p on t using (k < 99); \
            grant all on t to pg_monitor",
    );
    assert_eq!(
        extract_column(load_hundred_rows(&db, &[("SQL_CONNECT", "set role pg_monitor")]).get_rows("bad"), 0),
        json!([null, 99, 100])
    );
    assert_eq!(db.query_rows("select count(*) from t"), ["97"]);
}

#[test]
fn a_null_is_rejected_in_non_strict_mode_and_by_myisam() {
    for (engine, attributes) in [("innodb", &[("SQL_CONNECT", "set sql_mode = ''")][..]), ("myisam", &[])] {
        let db = TestDatabase::new(MYSQL, &format!("create table t(k int not null) engine = {engine}"));
        assert_eq!(extract_column(load_hundred_rows(&db, attributes).get_rows("bad"), 0), json!([null]));
        assert_eq!(db.query_rows("select count(*), min(k) from t"), ["99|1"], "{engine}");
    }
}
