//! Runs and previews in excess of `--max-runs` are queued.

use std::io::{BufRead, BufReader, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use samovar_api::Route;
use samovar_api::runs::RunState::{self, Queued, Running};
use samovar_shared::api::rows::Preview;
use samovar_shared::api::run::RunStatus;
use serde_json::json;

use crate::harness::{Server, build_idle_transformation};
use crate::kettle::{Ktr, send_signal, wait_until};

fn build_append_transformation(line: &str) -> String {
    let ktr = Ktr::new().grid("rows", &["a"], &[&[line]]);
    let file = "<format>UNIX</format><file><name>order.txt</name><append>Y</append></file>";
    ktr.step("write", "TextFileOutput", file).hops(&["rows", "write"]).to_xml()
}

/// Returns the state of each run, oldest first.
fn list_run_states(server: &Server) -> Vec<RunState> {
    server.list_history("a.ktr").into_iter().rev().map(|run| run.state).collect()
}

#[test]
fn runs_start_in_fifo_order_and_a_run_stopped_while_queued_has_no_effect() {
    let server = Server::start_with(&["--max-runs", "1"]);
    let first_id = server.start_run(&build_idle_transformation());
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|line| server.start_run(&build_append_transformation(line)));
    server.control_run(a, "Pause");
    assert_eq!(list_run_states(&server), [Running, Queued, Queued, Queued, Queued]);

    server.control_run(b, "Stop");
    assert_eq!(server.wait_for_completion(b).status, RunStatus::Stopped);
    let mut updates = server.watch_run(d);
    assert_eq!(updates.next().unwrap().summary.state, Queued);
    assert!(!server.resolve_path("order.txt").exists());

    server.control_run(first_id, "Stop");
    assert_eq!(updates.last().unwrap().steps[1].counters.read, 1);
    assert_eq!([a, c, d].map(|id| server.wait_for_completion(id).status), [RunStatus::Ok; 3]);
    assert_eq!(server.read_file("order.txt"), "a\nc\nd\n");
}

#[test]
fn eight_runs_are_concurrent_by_default() {
    let server = Server::start();
    (0..9).for_each(|_| _ = server.start_run(&build_idle_transformation()));
    assert_eq!(list_run_states(&server), [vec![Running; 8], vec![Queued]].concat());
}

#[cfg(unix)]
#[test]
fn the_queue_is_bounded_and_a_shutdown_starts_no_queued_run() {
    let server = Server::start_with(&["--max-runs", "1"]);
    server.start_run(&build_idle_transformation());
    let xml = build_append_transformation("a");
    let header = json!({ "path": "a.ktr" });
    (0..100).for_each(|_| _ = server.start_run(&xml));
    let response = server.post_with_document(Route::StartRun, header, xml);
    assert!(response.status == 503 && response.to_text().contains("--max-runs"), "{}", response.to_text());

    send_signal("TERM", server.get_process_id());
    wait_until(|| std::fs::read_dir(server.home.path().join("data/processes")).unwrap().next().is_none().then_some(()));
    let server = server.restart();
    let is_stopped = |state: &RunState| {
        matches!(state, RunState::Ended(completion)
            if completion.status == RunStatus::Stopped && completion.failures[0].message == "the server was shut down")
    };
    assert!(list_run_states(&server).iter().all(is_stopped) && !server.resolve_path("order.txt").exists());
}

#[test]
fn previews_have_a_separate_concurrency_limit() {
    let server = Server::start_with(&["--max-runs", "2"]);
    let _runs = [server.start_run(&build_idle_transformation()), server.start_run(&build_idle_transformation())];
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = format!("<url>http://{}/</url><result><code>status</code></result>", listener.local_addr().unwrap());
    let xml =
        Ktr::new().grid("rows", &["a"], &[&["1"]]).step("call", "HTTP", &settings).hops(&["rows", "call"]).to_xml();
    let open_count = AtomicUsize::new(0);
    let max_open_count = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let request = json!({ "path": "a.ktr", "step": "call", "should_refresh": true });
                assert_eq!(
                    server.post_with_document(Route::Preview, request, &xml).parse_json::<Preview>().failures,
                    []
                );
            });
            scope.spawn(|| {
                let mut connection = listener.accept().unwrap().0;
                max_open_count.fetch_max(open_count.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
                BufReader::new(&connection).lines().find(|line| line.as_ref().unwrap().is_empty());
                // Leaves time for a preview that bypassed the limit to connect.
                std::thread::sleep(std::time::Duration::from_millis(200));
                open_count.fetch_sub(1, Ordering::SeqCst);
                connection.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
            });
        }
    });
    assert!(max_open_count.into_inner() <= 2);
}
