//! Behaviour that Kettle gets from its JDBC drivers, and that batching must not change.

use serde_json::json;

use super::*;

fn build_reader(connection: &str, query: &str) -> Ktr {
    Ktr::new()
        .section(connection)
        .step("read", "TableInput", &build_sql_settings(query))
        .step("next", "Dummy", "")
        .hops(&["read", "next"])
}

fn run_query(db: &TestDatabase, query: &str) -> RunOutput {
    build_reader(&db.build_connection_xml(&[]), query).run()
}

fn run_script(db: &TestDatabase, script: &str) -> RunOutput {
    add_writer(db.create_ktr(), "ExecSQL", &build_sql_settings(script), &[], &[]).run()
}

#[test]
fn set_names_does_not_change_stored_text() {
    let db = TestDatabase::new(MYSQL, "create table t(v varchar(20))");
    for character_set in ["utf8", "gbk", "latin1"] {
        db.execute("delete from t");
        let connection = db.build_connection_xml(&[("SQL_CONNECT", &format!("SET NAMES {character_set}"))]);
        add_writer(
            Ktr::new().section(&connection),
            "TableOutput",
            &build_output_settings("t", 1),
            &["v"],
            &[&["ß한😀"]],
        )
        .run()
        .get_rows("write");
        run_script(&db, &format!("set names {character_set}; insert into t values ('ß한😀')")).get_rows("write");
        assert_eq!(db.query_rows("select v from t"), ["ß한😀"; 2], "{character_set}");
    }
}

#[test]
fn negative_time_keeps_its_sign() {
    let run_output =
        run_query(&TestDatabase::new(MYSQL, ""), "select cast('-01:30:00.25' as time(2)) a, cast('-25:00' as time) b");
    assert_eq!(run_output.get_rows("read"), &json!([["1969-12-31T22:29:59.750", "1969-12-30T23:00:00.000"]]));
}

#[test]
fn a_query_with_a_decimal_column_runs_once() {
    let db = TestDatabase::new(
        MYSQL,
        "create table calls(id int auto_increment primary key); \
         create function next_id() returns int deterministic begin insert into calls values (); return last_insert_id(); end",
    );
    assert_eq!(run_query(&db, "select next_id() as id, 1.5 as amount").get_rows("read"), &json!([[1, 1.5]]));
    assert_eq!(db.query_rows("select count(*) from calls"), ["1"]);
}

#[test]
fn mysql_fractional_columns_keep_their_declared_size() {
    let types = [
        "decimal(10,2)",
        "decimal(10,2) unsigned",
        "decimal(5,5)",
        "decimal(38,0)",
        "decimal(65,30)",
        "double(20,4)",
        "double",
    ];
    let columns: Vec<_> = types.iter().enumerate().map(|(index, sql_type)| format!("c{index} {sql_type}")).collect();
    let db = TestDatabase::new(MYSQL, &format!("create table t({})", columns.join(", ")));
    let fields = get_runtime().block_on(db.session.as_ref().unwrap().describe_query_fields("select * from t")).unwrap();
    let sizes: Vec<_> = fields.iter().map(|field| (field.length, field.precision)).collect();
    assert_eq!(sizes, [(10, 2), (10, 2), (5, 5), (38, 0), (65, 30), (20, 4), (-1, -1)]);
}

#[test]
fn a_trigger_that_the_user_cannot_see_still_affects_later_lookups() {
    let db = TestDatabase::new(
        MYSQL,
        "create table t(k varchar(20), v int); \
         create trigger normalize before insert on t for each row set new.k = replace(new.k, '-', '')",
    );
    let accounts = "writer@localhost, writer@'127.0.0.1'";
    db.execute(&format!(
        "create user if not exists {accounts}; grant select, insert, update on {}.* to {accounts}",
        db.name
    ));
    let keys: Vec<_> =
        ["a-1".to_owned(), "a1".to_owned()].into_iter().chain((0..60).map(|n| format!("b{n}"))).collect();
    let rows: Vec<_> = keys.iter().map(|key| [key.as_str(), "1"]).collect();
    let ktr = Ktr::new().section(&db.build_connection_xml(&[]).replace(&format!(">{}<", db.user), ">writer<"));
    let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
    add_writer(ktr, "InsertUpdate", &build_keyed_settings(1000, "=", &["k", "v"]), &["k", "v:Integer"], &rows)
        .run()
        .get_rows("write");
    assert_eq!(db.query_rows("select count(*) from t where k = 'a1'"), ["1"]);
}

#[test]
fn two_minus_signs_subtract_on_mysql_and_comments_are_still_removed() {
    let db = TestDatabase::new(MYSQL, "create table t(k int, v int); insert into t values (1, 0), (2, 0)");
    run_script(&db, "--it's a comment\nupdate t set v = 1--1 --1: the first; row\nwhere k = 1; --done")
        .get_rows("write");
    assert_eq!(run_query(&db, "select cast(3--1 as signed) n").get_rows("read"), &json!([[4]]));
    run_script(&db, "update t set v = v --1 where k = 1").assert_failed("write", "is a comment to Kettle");
    assert_eq!(db.query_rows("select * from t"), ["1|2", "2|0"]);
}

#[test]
fn server_timezone_converts_timestamps_as_connector_j_does() {
    let db = TestDatabase::new(
        MYSQL,
        "create table t(stamp datetime, day date); insert into t values ('2024-01-02 08:00', '2024-01-02')",
    );
    let run_with_options =
        |options: &[(&str, &str)]| build_reader(&db.build_connection_xml(options), "select * from t").run();
    for (options, hour) in [
        (&[("option.serverTimezone", "Asia/Shanghai")][..], "00"),
        (&[("option.serverTimezone", "GMT%2B8")], "00"),
        (&[("option.connectionTimeZone", "+02:00")], "06"),
        (&[("option.serverTimezone", "Asia/Shanghai"), ("option.preserveInstants", "false")], "08"),
    ] {
        let run_output = run_with_options(options);
        let row = &run_output.get_rows("read")[0];
        assert!(row[0].as_str().unwrap().starts_with(&format!("2024-01-02T{hour}:00")), "{options:?} {row}");
        assert_eq!(row[1], "2024-01-02T00:00:00.000");
    }
    run_with_options(&[("option.serverTimezone", "Atlantis")]).assert_failed("read", "\"Atlantis\"; use a zone");

    let ktr = build_reader(&db.build_connection_xml(&[("option.serverTimezone", "Asia/Shanghai")]), "select * from t");
    ktr.step("write", "TableOutput", &build_output_settings("t", 1)).hops(&["next", "write"]).run().get_rows("write");
    assert_eq!(db.query_rows("select * from t"), ["2024-01-02 08:00:00|2024-01-02"; 2]);
}

#[test]
fn a_tinyint_that_is_no_boolean_is_reported_once() {
    let db = TestDatabase::new(MYSQL, "create table t(v tinyint(1)); insert into t values (0), (1)");
    assert!(!run_query(&db, "select * from t").log.contains("tinyInt1isBit"));
    db.execute("insert into t values (2), (3)");
    let run_output = run_query(&db, "select * from t");
    assert_eq!(run_output.get_rows("read"), &json!([[false], [true], [true], [true]]));
    assert_eq!(run_output.log.matches("tinyInt1isBit").count(), 1, "{}", run_output.log);
}

#[test]
fn large_mysql_values_are_stored_unchanged() {
    let db = TestDatabase::new(MYSQL, "create table t(v longtext, b longblob)");
    let query = "select concat(repeat('é''', 40000), _utf8mb4 X'5c0001') v, repeat(X'5cff27', 40000) b";
    for sql_mode in ["", "NO_BACKSLASH_ESCAPES"] {
        let connection = db.build_connection_xml(&[("SQL_CONNECT", &format!("set sql_mode = '{sql_mode}'"))]);
        build_reader(&connection, query)
            .step("write", "TableOutput", &build_output_settings("t", 1))
            .hops(&["next", "write"])
            .run()
            .get_rows("write");
    }
    assert_eq!(
        db.query_rows(&format!("select count(*) from t join ({query}) q on hex(q.v) = hex(t.v) and q.b = t.b")),
        ["2"]
    );
}

#[test]
fn no_function_call_is_committed_after_an_unreadable_result() {
    let postgres_setup = "create function store(n bigint) returns text language sql \
        as $$ insert into t values (n); select case n when 10 then 'abc' else n::text end $$";
    let mysql_setup = "create function store(n int) returns text deterministic \
        begin insert into t values (n); return if(n = 10, 'abc', n); end";
    for (kind, function) in [(POSTGRES, postgres_setup), (MYSQL, mysql_setup)] {
        let db = TestDatabase::new(kind, &format!("create table t(n int); {function}"));
        let settings = "<connection>db</connection><procedure>store</procedure><auto_commit>Y</auto_commit>\
            <lookup><arg><name>n</name><direction>IN</direction><type>Integer</type></arg></lookup>\
            <result><name>stored</name><type>Integer</type></result>";
        let ktr = db.create_ktr().number_sequence("rows", 40, "").step("call", "DBProc", settings);
        ktr.hops(&["rows", "call"]).run().assert_failed("call", "abc");
        assert_eq!(db.query_rows("select max(n) from t"), ["10"], "{kind}");
    }
}

#[test]
fn each_autocommitted_row_has_a_distinct_timestamp() {
    let db = TestDatabase::new(POSTGRES, "create table t(n int, created timestamptz default now())");
    let per_row_insert =
        build_sql_settings("insert into t values (1, now())") + "<execute_each_row>Y</execute_each_row>";
    for (step_type, settings) in [("ExecSQL", per_row_insert), ("TableOutput", build_output_settings("t", 1))] {
        db.execute("delete from t");
        db.create_ktr()
            .number_sequence("rows", 50, "")
            .step("write", step_type, &settings)
            .hops(&["rows", "write"])
            .run()
            .get_rows("write");
        assert_eq!(db.query_rows("select count(distinct created) from t"), ["50"], "{step_type}");
    }
}

#[test]
fn statement_timeout_applies_to_each_row() {
    let db = TestDatabase::new(POSTGRES, "create table t(n int, delay text default pg_sleep(0.02)::text)");
    let ktr = Ktr::new()
        .section(&db.build_connection_xml(&[("SQL_CONNECT", "set statement_timeout = '1s'")]))
        .number_sequence("rows", 60, "");
    ktr.step("write", "TableOutput", &build_output_settings("t", 1000))
        .hops(&["rows", "write"])
        .run()
        .get_rows("write");
    assert_eq!(db.query_rows("select count(*) from t"), ["60"]);
}

#[test]
fn socket_timeout_ends_the_wait_for_a_response() {
    for (kind, timeout, query) in [(POSTGRES, "1", "select pg_sleep(600)"), (MYSQL, "1000", "select sleep(600)")] {
        let db = TestDatabase::new(kind, "");
        let connection = db.build_connection_xml(&[("option.socketTimeout", timeout)]);
        build_reader(&connection, query).run().assert_failed("read", "no response within the socketTimeout of 1s");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn connections_have_tcp_keepalive() {
    const KEEPALIVE_TIMER: &str = "02:";
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "");
        let client_port = db.query_rows(match kind {
            POSTGRES => "select inet_client_port()",
            _ => "select substring_index(host, ':', -1) from information_schema.processlist where id = connection_id()",
        });
        let local_address = format!("0100007F:{:04X}", client_port[0].parse::<u16>().unwrap());
        wait_until(|| {
            let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
            let mut sockets = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
            sockets.any(|socket| socket[1] == local_address && socket[5].starts_with(KEEPALIVE_TIMER)).then_some(())
        });
    }
}

#[test]
fn the_postgres_session_follows_a_zone_that_has_no_iana_name() {
    let db = TestDatabase::new(POSTGRES, "");
    let ktr = build_reader(&db.build_connection_xml(&[]), "select extract(timezone from now())::int / 60 as minutes");
    for (zone, expected_minutes) in [("CST-8", 480), ("XYZ+3:30", -210), ("JST", 540), ("GMT+2", 120)] {
        let mut command = ktr.build_command("run");
        command.env("TZ", zone);
        assert_eq!(RunOutput::from_command(command, &[]).get_rows("read"), &json!([[expected_minutes]]), "{zone}");
    }
}

#[test]
fn jdbc_escapes_are_translated_outside_strings() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(
            kind,
            "create table t(day date, v varchar(20)); insert into t values ('2024-01-02', 'a_b'), ('2024-01-02', 'acb')",
        );
        let query = "select {fn ucase({fn concat(v, '{d}')})} as a, {fn locate('b', v)} as b from t \
            where day = {d '2024-01-02'} and {fn timestampadd(SQL_TSI_DAY, 1, day)} > {ts '2024-01-02 23:00:00'} \
            and v like 'a!_b' {escape '!'}";
        assert_eq!(run_query(&db, query).get_rows("read"), &json!([["A_B{D}", 3]]), "{kind}");
        db.execute(match kind {
            POSTGRES => "create function clear(n int) returns void language sql as 'delete from t'",
            _ => "create procedure clear(n int) delete from t",
        });
        run_script(&db, "{call clear(1)}").get_rows("write");
        assert_eq!(db.query_rows("select count(*) from t"), ["0"], "{kind}");
    }
}

#[test]
fn a_multirange_column_is_text() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int, periods int4multirange default '{[1,3)}')");
    add_writer(db.create_ktr(), "TableOutput", &build_output_settings("t", 1), &["k:Integer"], &[&["1"]])
        .run()
        .get_rows("write");
    assert_eq!(run_query(&db, "select * from t").get_rows("read"), &json!([[1, "{[1,3)}"]]));
}

#[test]
fn a_huge_first_value_does_not_end_a_mysql_result_silently() {
    // `repeat` is limited by max_allowed_packet, but its conversion from Latin-1 to UTF-8 is not.
    let db = TestDatabase::new(MYSQL, "");
    let huge_value = "repeat(_latin1 X'e9', 9000001)";
    run_query(&db, &format!("select all {huge_value} v")).assert_failed("read", "a value of 16 MB or more");
    assert_eq!(
        run_query(&db, &format!("select {huge_value} v")).get_rows("read")[0][0].as_str().unwrap().len(),
        18_000_002
    );
    db.execute("create table t(v longtext, k int); insert into t values ('a', 2), ('b', 1)");
    assert_eq!(run_query(&db, "select v, k from t order by 2").get_rows("read"), &json!([["b", 1], ["a", 2]]));
}

#[test]
fn servers_with_the_postgres_protocol_get_only_the_bulk_load_that_they_have() {
    for (kind, expected) in [(POSTGRES, "COPY|t"), ("GREENPLUM", "COPY|f"), ("REDSHIFT", "INSERT|f")] {
        let db = TestDatabase::new(POSTGRES, "create table t(n bigint, query text default current_query())");
        let ktr =
            Ktr::new().section(&db.build_connection_xml(&[]).replace(POSTGRES, kind)).number_sequence("rows", 100, "");
        let run_output =
            ktr.step("write", "TableOutput", &build_output_settings("t", 1000)).hops(&["rows", "write"]).run();
        assert_eq!(run_output.recording["status"], "ok", "{}", run_output.log);
        let statements = "select split_part(query, ' ', 1), query like '%BINARY', count(*) from t group by query";
        assert_eq!(db.query_rows(statements), [format!("{expected}|100")], "{kind}");
    }
}
