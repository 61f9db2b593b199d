//! After a lost connection or a timeout, a run fails and leaves no query running.

use super::*;
use crate::kettle::{get_log, send_signal};

/// Returns the IDs of the other sessions whose current statement contains `sql_fragment`.
fn list_active_sessions(db: &TestDatabase, sql_fragment: &str) -> Vec<String> {
    db.query_rows(&match db.kind {
        POSTGRES => format!("select pid from pg_stat_activity where datname = current_database() and state = 'active' and query like '%{sql_fragment}%' and pid <> pg_backend_pid()"),
        _ => format!("select id from information_schema.processlist where db = database() and info like '%{sql_fragment}%' and id <> connection_id()"),
    })
}

fn build_sleeping_reader(db: &TestDatabase) -> Ktr {
    let query = if db.kind == POSTGRES { "select pg_sleep(600)::text" } else { "select sleep(600)" };
    db.create_ktr()
        .step("read", "TableInput", &build_sql_settings(query))
        .step("next", "Dummy", "")
        .hops(&["read", "next"])
}

#[test]
fn a_stop_cancels_the_query() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "");
        let ktr = build_sleeping_reader(&db);
        let mut run = ktr.build_command("run").stderr(std::process::Stdio::null()).spawn().unwrap();
        wait_until(|| list_active_sessions(&db, "sleep(600)").pop());
        send_signal("INT", run.id());
        assert!(!run.wait().unwrap().success());
        wait_until(|| list_active_sessions(&db, "sleep(600)").is_empty().then_some(()));
    }
    let db = TestDatabase::new(SQLITE, "");
    let infinite_query = "with recursive r(n) as (select 1 union all select n + 1 from r) select count(*) from r";
    let process_output = db
        .create_ktr()
        .step("read", "TableInput", &build_sql_settings(infinite_query))
        .step("next", "Dummy", "")
        .hops(&["read", "next"])
        .build_command("run")
        .args(["--timeout", "1"])
        .output()
        .unwrap();
    assert!(!process_output.status.success(), "{}", get_log(&process_output));
}

#[test]
fn a_lost_connection_fails_the_run_even_with_an_error_hop() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "create table t(k int primary key)");
        // The insert of the third row blocks on this uncommitted row.
        let other_session = db.connect(&db.build_connection_xml(&[]));
        get_runtime()
            .block_on(async {
                other_session.acquire_connection().await?.execute("begin; insert into t values (3)".to_owned()).await
            })
            .unwrap();
        let ktr = with_error_hop(
            add_writer(
                db.create_ktr(),
                "TableOutput",
                &build_output_settings("t", 2),
                &["k:Integer"],
                &[&["1"], &["2"], &["3"], &["4"]],
            ),
            "",
        );
        let run_output = std::thread::scope(|scope| {
            let run = scope.spawn(|| ktr.run());
            let session = wait_until(|| {
                list_active_sessions(&db, "3").pop().filter(|_| db.query_rows("select * from t").len() == 2)
            });
            db.execute(&if kind == POSTGRES {
                format!("select pg_terminate_backend({session})")
            } else {
                format!("kill {session}")
            });
            run.join().unwrap()
        });
        get_runtime().block_on(other_session.close());
        run_output.assert_failed("write", "2 rows had been committed");
        assert_eq!(db.query_rows("select * from t"), ["1", "2"]);
    }
}

/// Simulates a killed server: the socket closes in the middle of a result.
#[test]
fn a_truncated_result_fails_the_run() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(
            kind,
            "create table t(k int); insert into t values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
        );
        let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let server = format!("{}:{}", db.host, db.port);
        let connection = db.build_proxied_connection_xml(&proxy);
        std::thread::spawn(move || {
            use std::io::{Read, copy};
            let client = proxy.accept().unwrap().0;
            let server = std::net::TcpStream::connect(server).unwrap();
            std::thread::scope(|scope| {
                scope.spawn(|| copy(&mut &client, &mut &server));
                copy(&mut (&server).take(100_000), &mut &client).ok();
                client.shutdown(std::net::Shutdown::Both).ok();
            });
        });
        let ktr = Ktr::new().section(&connection).step(
            "read",
            "TableInput",
            &build_sql_settings("select a.k from t a, t b, t c, t d, t e"),
        );
        ktr.step("next", "Dummy", "")
            .hops(&["read", "next"])
            .run()
            .assert_failed("read", "the connection to the database was lost");
    }
}

#[test]
fn a_deadlock_fails_the_run_instead_of_rejecting_a_row() {
    let db = TestDatabase::new(
        MYSQL,
        "create table t(k int primary key, v int); insert into t values (1, 0), (2, 0); create table other(k int)",
    );
    // The server rolls back the smaller transaction.
    let other_session = db.connect(&db.build_connection_xml(&[]));
    let send = |sql: &str| {
        get_runtime()
            .block_on(async { other_session.acquire_connection().await?.execute(sql.to_owned()).await })
            .unwrap()
    };
    send("begin; insert into other values (1), (2), (3), (4), (5), (6), (7), (8); update t set v = 9 where k = 2");
    let settings = build_keyed_settings(100, "=", &["v"]) + "<skip_lookup>Y</skip_lookup>";
    let ktr = with_error_hop(
        add_writer(db.create_ktr(), "Update", &settings, &["k:Integer", "v:Integer"], &[&["1", "5"], &["2", "6"]]),
        "",
    );
    let run_output = std::thread::scope(|scope| {
        let run = scope.spawn(|| ktr.run());
        wait_until(|| {
            db.query_rows("select 1 from information_schema.processlist where db = database() and info like 'UPDATE `t` SET `v` =% 6 %'").pop()
        });
        send("update t set v = 9 where k = 1; rollback");
        run.join().unwrap()
    });
    run_output.assert_failed("write", "Deadlock");
    assert_eq!(db.query_rows("select v from t"), ["0", "0"]);
}

#[test]
fn nothing_is_written_past_the_row_that_exceeds_the_error_limit() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int, v int); insert into t values (1, 0), (3, 0), (5, 0)");
    let rows = ["1", "2", "3", "4", "5"].map(|k| [k, "7"]);
    let ktr = add_writer(
        db.create_ktr(),
        "Update",
        &build_keyed_settings(1, "=", &["v"]),
        &["k:Integer", "v:Integer"],
        &rows.each_ref().map(|row| &row[..]),
    );
    with_error_hop(ktr, "<max_errors>1</max_errors>")
        .run()
        .assert_failed("write", "row 4: no row of the table has the key k \"4\"; 2 rows had been committed");
    assert_eq!(db.query_rows("select * from t"), ["1|7", "3|7", "5|0"]);
}
