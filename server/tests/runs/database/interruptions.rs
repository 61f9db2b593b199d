//! Interrupts a load at each round trip in sequence. The committed row count in the log must match the table.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::RangeInclusive;
use std::process::Stdio;

use super::*;
use crate::kettle::{get_log, send_signal};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interruption {
    /// The server never receives the request.
    DropRequest,
    /// The server executes the request, and its response is lost.
    DropResponse,
    /// The run is stopped while the response is in flight.
    StopRun,
}

/// Proxies one session up to request `request_number`. Returns whether the client sent that many requests.
fn relay_session(
    client: &TcpStream,
    server: &TcpStream,
    (interruption, request_number): (Interruption, usize),
    run_process_id: u32,
) -> bool {
    let request_count = AtomicUsize::new(0);
    let close_sockets = || [client, server].map(|stream| stream.shutdown(Shutdown::Both));
    let forward = |mut from: &TcpStream, mut to: &TcpStream, should_continue: &dyn Fn() -> bool| {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(byte_count @ 1..) = from.read(&mut bytes)
            && should_continue()
            && to.write_all(&bytes[..byte_count]).is_ok()
        {}
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            forward(client, server, &|| {
                request_count.fetch_add(1, Ordering::SeqCst) + 1 < request_number
                    || interruption != Interruption::DropRequest
            });
            _ = close_sockets();
        });
        forward(server, client, &|| request_count.load(Ordering::SeqCst) < request_number);
        if interruption == Interruption::StopRun && request_count.load(Ordering::SeqCst) >= request_number {
            send_signal("INT", run_process_id);
        } else {
            _ = close_sockets();
        }
    });
    request_count.load(Ordering::SeqCst) >= request_number
}

/// Returns the range of committed row counts that `log` reports.
pub fn parse_committed_range(log: &str) -> Option<RangeInclusive<usize>> {
    let parse_number_before =
        |phrase| log.split_once(phrase)?.0.split_whitespace().rev().find_map(|word| word.parse().ok());
    let min_count = parse_number_before("had been committed")?;
    Some(min_count..=min_count + parse_number_before("more rows is unknown").unwrap_or(0))
}

fn list_other_sessions(db: &TestDatabase) -> Vec<String> {
    db.query_rows(match db.kind {
        POSTGRES => "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'",
        _ => "select id from information_schema.processlist where db = database() and id <> connection_id()",
    })
}

fn interrupt_each_request(kind: &'static str, (row_count, commit_size): (usize, usize), is_single_transaction: bool) {
    let db = TestDatabase::new(kind, "create table t(n int)");
    for interruption in [Interruption::DropRequest, Interruption::DropResponse, Interruption::StopRun] {
        for request_number in 1.. {
            db.execute("delete from t");
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let ktr = Ktr::new().section(&db.build_proxied_connection_xml(&listener)).number_sequence(
                "in",
                row_count as u64,
                "",
            );
            let ktr = ktr.info(if is_single_transaction { "<unique_connections>Y</unique_connections>" } else { "" });
            let ktr = ktr.step("write", "TableOutput", &build_output_settings("t", commit_size)).hops(&["in", "write"]);
            let run = ktr
                .build_command("run")
                .args(["--batch-rows", "40", "--timeout", "60"])
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            let client = listener.accept().unwrap().0;
            drop(listener);
            let server = TcpStream::connect(format!("{}:{}", db.host, db.port)).unwrap();
            [&client, &server].iter().for_each(|stream| stream.set_nodelay(true).unwrap());
            let was_interrupted = relay_session(&client, &server, (interruption, request_number), run.id());
            let process_output = run.wait_with_output().unwrap();
            wait_until(|| list_other_sessions(&db).is_empty().then_some(()));

            let log = get_log(&process_output);
            let actual = db.query_rows("select count(*), coalesce(max(n), 0) from t").remove(0);
            let context = format!("{kind}, {interruption:?} at request {request_number}, left {actual}:\n{log}");
            let stored_count: usize = actual.split('|').next().unwrap().parse().unwrap();
            assert_eq!(actual, format!("{stored_count}|{stored_count}"), "{context}");
            assert!(
                stored_count == row_count
                    || !is_single_transaction && stored_count.is_multiple_of(commit_size)
                    || stored_count == 0,
                "{context}"
            );
            // The signal can arrive after the step's last commit.
            let has_step_finished = log.lines().any(|line| line.starts_with("write ") && line.ends_with("finished"));
            let expected_range = match parse_committed_range(&log) {
                _ if log.contains("cannot tell whether") => 0..=row_count,
                Some(reported_range) => reported_range,
                None if log.contains("Finished in") || has_step_finished && !is_single_transaction => {
                    row_count..=row_count
                }
                None => 0..=0,
            };
            assert!(
                expected_range.contains(&stored_count)
                    && (stored_count == row_count || !process_output.status.success()),
                "{context}"
            );
            if !was_interrupted {
                assert!(process_output.status.success() && request_number > 4, "{context}");
                break;
            }
        }
    }
}

#[test]
fn a_bulk_load_reports_its_committed_row_count() {
    SERVER_KINDS.into_iter().for_each(|kind| interrupt_each_request(kind, (80, 40), false));
}

#[test]
fn single_statements_report_their_committed_row_count() {
    interrupt_each_request(POSTGRES, (3, 1), false);
    interrupt_each_request(MYSQL, (3, 2), false);
}

#[test]
fn a_single_transaction_run_is_atomic() {
    interrupt_each_request(POSTGRES, (3, 1), true);
}
