//! Runs and previews execute in worker processes, each of which fails alone.

use std::fs;
use std::process::Command;

use samovar_api::Route;
use samovar_api::runs::{RunId, RunState, RunUpdate};
use samovar_api::snapshots::QueriedRows;
use samovar_shared::api::rows::{Preview, StepRows};
use samovar_shared::api::run::{RunStatus, StepState};
use samovar_shared::error::{ErrorCode, Failure};
use serde_json::json;
use tempfile::TempDir;

use crate::harness::{HttpResponse, Server, build_idle_transformation, build_server_command, has_exited};
use crate::job_file::Kjb;
use crate::kettle::{Ktr, send_signal, wait_until};

/// Calls `start`, and returns its result with the process ID of the worker that it started.
fn capture_worker<T>(server: &Server, start: impl FnOnce() -> T) -> (T, u32) {
    let old_workers = server.list_workers();
    let result = start();
    (result, wait_until(|| server.list_workers().into_iter().find(|worker| !old_workers.contains(worker))))
}

/// Returns the first failure of the failed run `id`, and its final update with the whole log.
#[track_caller]
fn wait_for_failure(server: &Server, id: RunId) -> (Failure, RunUpdate) {
    let mut completion = server.wait_for_completion(id);
    assert_eq!(completion.status, RunStatus::Failed, "{completion:?}");
    (completion.failures.remove(0), server.watch_run(id).last().unwrap())
}

fn request_preview(server: &Server, xml: &str, step: &str) -> Preview {
    let request = json!({ "path": "a.ktr", "step": step, "should_refresh": true });
    server.post_with_document(Route::Preview, request, xml).parse_json()
}

fn query_rows(server: &Server, snapshot_id: u64) -> HttpResponse {
    let criteria = json!({ "order": { "column": "n", "is_descending": true }, "filters": [], "search_text": "" });
    server.post(Route::QueryRows, json!({ "snapshot_id": snapshot_id, "role": "Output", "criteria": criteria }))
}

fn build_short_transformation() -> String {
    Ktr::new().number_sequence("n", 3, "").to_xml()
}

fn count_partial_files(server: &Server) -> usize {
    let entries = fs::read_dir(server.resolve_path("")).unwrap().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "partial")).count()
}

/// Starts a job whose script waits. Returns the run, its worker, and a test of whether the script's file and processes
/// are gone.
fn start_shell_job(server: &Server) -> (RunId, u32, impl Fn() -> bool + use<>) {
    let script = "<insertScript>Y</insertScript>\
        <script>echo last words; sleep 600 &amp; echo $0 $$ $! > ids; mv ids started; wait</script>";
    let job = Kjb::new().entry("script", "SHELL", script).unconditional_hops(&["START", "script"]).to_xml();
    let (id, worker) = capture_worker(server, || server.start_run(&job));
    let ids = wait_until(|| fs::read_to_string(server.resolve_path("started")).ok());
    fs::remove_file(server.resolve_path("started")).unwrap();
    let is_cleaned_up = move || {
        let (script_path, process_ids) = ids.trim().split_once(' ').unwrap();
        process_ids.split(' ').all(has_exited) && !fs::exists(script_path).unwrap()
    };
    (id, worker, is_cleaned_up)
}

#[test]
fn a_killed_run_fails_alone_with_its_cause_and_leaves_nothing_behind() {
    let server = Server::start();
    let (other_id, _) = capture_worker(&server, || server.start_run(&build_idle_transformation()));

    for (signal, expected_cause) in [("KILL", "ran out of memory"), ("ABRT", "SIGABRT"), ("TERM", "termination signal")]
    {
        let (id, worker, is_cleaned_up) = start_shell_job(&server);
        let mut updates = server.watch_run(id);
        assert!(updates.any(|update| update.log.iter().any(|line| line.text.contains("last words"))));
        assert!(updates.any(|update| update.steps.iter().any(|entry| entry.name == "script")));
        send_signal(signal, worker);
        let (failure, update) = wait_for_failure(&server, id);
        assert!(failure.message.contains(expected_cause), "{failure:?}");
        assert!(signal == "TERM" || failure.step.as_deref() == Some("script"), "{failure:?}");
        assert!(update.log.iter().any(|line| line.text.contains("last words")));
        assert_eq!(update.log.last().unwrap().text, failure.message);
        wait_until(|| is_cleaned_up().then_some(()));
    }

    server.write_file("out", "old");
    let delay = "<timeout>5</timeout><scaletime>milliseconds</scaletime>";
    let ktr = Ktr::new().number_sequence("n", 1 << 40, "").step("wait", "Delay", delay);
    let ktr = ktr.step("write", "TextFileOutput", "<file><name>out</name></file>").hops(&["n", "wait", "write"]);
    let (id, worker) = capture_worker(&server, || server.start_run(&ktr.to_xml()));
    let get_read_count = |update: &RunUpdate| update.steps.last().map_or(0, |step| step.counters.read);
    let read_count = server.watch_run(id).map(|update| get_read_count(&update)).find(|count| *count > 0).unwrap();
    wait_until(|| (count_partial_files(&server) == 1).then_some(()));
    send_signal("KILL", worker);
    let (failure, update) = wait_for_failure(&server, id);
    assert!(failure.code == ErrorCode::ResourceLimit && failure.message.contains("SIGKILL"), "{failure:?}");
    assert!(get_read_count(&update) >= read_count && update.steps.iter().all(|step| step.state == StepState::Stopped));
    assert_eq!((count_partial_files(&server), server.read_file("out").as_str()), (0, "old"));

    assert_eq!(server.watch_run(other_id).next().unwrap().summary.state, RunState::Running);
    server.control_run(other_id, "Stop");
    assert_eq!(server.wait_for_completion(other_id).status, RunStatus::Stopped);
    let RunState::Ended(stored_completion) = server.restart().list_history("a.ktr").remove(0).state else {
        panic!("the history has no completion");
    };
    assert_eq!(stored_completion.failures[0].message, failure.message);
}

#[test]
fn a_killed_preview_fails_alone_and_the_next_one_succeeds() {
    let server = Server::start();
    let (run_id, _) = capture_worker(&server, || server.start_run(&build_idle_transformation()));
    let (old_preview, worker) =
        capture_worker(&server, || request_preview(&server, &build_short_transformation(), "n"));

    // The preview is active from its connection to this listener until it is killed.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = format!("<url>http://{}/</url><result><code>status</code></result>", listener.local_addr().unwrap());
    let ktr = Ktr::new().grid("rows", &["a"], &[&["1"]]).step("call", "HTTP", &settings).hops(&["rows", "call"]);
    let killed_preview = std::thread::scope(|scope| {
        let preview = scope.spawn(|| request_preview(&server, &ktr.to_xml(), "call"));
        let _connection = listener.accept().unwrap();
        send_signal("KILL", worker);
        preview.join().unwrap()
    });
    assert!(killed_preview.failures[0].message.contains("SIGKILL"), "{killed_preview:?}");

    let new_preview = request_preview(&server, &build_short_transformation(), "n");
    assert_eq!(query_rows(&server, new_preview.rows.snapshot_id).parse_json::<QueriedRows>().row_indexes, [2, 1, 0]);
    assert_eq!(query_rows(&server, old_preview.rows.snapshot_id).status, 409);
    assert_eq!(server.watch_run(run_id).next().unwrap().summary.state, RunState::Running);
}

#[test]
fn a_run_or_a_preview_that_exhausts_its_memory_fails_alone() {
    let home = TempDir::new().unwrap();
    let server_command = build_server_command(&home);
    let mut command = Command::new("prlimit");
    command.args(["--data=600000000", "--core=0"]).arg(server_command.get_program()).args(server_command.get_args());
    command.env("KETTLE_HOME", home.path()).env("RUST_BACKTRACE", "0");
    let server = Server::from_command(home, command);
    let other_id = server.start_run(&build_idle_transformation());

    let constant = format!(
        "<fields><field><name>text</name><type>String</type><nullif>{}</nullif></field></fields>",
        "x".repeat(100_000)
    );
    let concatenation = "<calculation><field_name>copy</field_name><calc_type>ADD</calc_type><field_a>text</field_a>\
        <field_b>n</field_b><value_type>String</value_type></calculation>";
    let ktr = Ktr::new().number_sequence("n", 1 << 40, "").step("add", "Constant", &constant);
    let ktr = ktr.step("copy", "Calculator", concatenation).step("keep", "RowsToResult", "");
    let xml = ktr.hops(&["n", "add", "copy", "keep"]).to_xml();
    let (run_failure, _) = wait_for_failure(&server, server.start_run(&xml));
    for failure in [run_failure, request_preview(&server, &xml, "keep").failures.remove(0)] {
        assert!(failure.code == ErrorCode::ResourceLimit && failure.message.contains("an allocation"), "{failure:?}");
    }
    assert_eq!(server.watch_run(other_id).next().unwrap().summary.state, RunState::Running);
    assert_eq!(request_preview(&server, &build_short_transformation(), "n").failures, []);
}

#[test]
fn workers_and_their_programs_end_when_the_server_is_killed() {
    let server = Server::start();
    request_preview(&server, &build_short_transformation(), "n");
    server.wait_for_completion(server.start_run(&build_short_transformation()));
    let (_, _, is_cleaned_up) = start_shell_job(&server);
    let workers = server.list_workers();
    assert_eq!(workers.len(), 3);
    send_signal("KILL", server.get_process_id());
    wait_until(|| (workers.iter().all(has_exited) && is_cleaned_up()).then_some(()));
}

#[test]
fn runs_survive_an_upgrade_and_standard_streams_and_leave_few_workers() {
    let home = TempDir::new().unwrap();
    let binary_directory = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let binary = binary_directory.path().join("samovar");
    fs::hard_link(env!("CARGO_BIN_EXE_samovar"), &binary).unwrap();
    let mut command = Command::new(&binary);
    command.args(build_server_command(&home).get_args()).env("KETTLE_HOME", home.path());
    let server = Server::from_command(home, command);
    fs::remove_file(&binary).unwrap();
    fs::write(&binary, "another version").unwrap();

    let input_settings = "<filename>/dev/stdin</filename><separator>,</separator><header>N</header>\
        <fields><field><name>a</name><type>String</type></field></fields>";
    let ktr = Ktr::new().step("read", "CsvInput", input_settings).number_sequence("n", 3, "");
    let xml =
        ktr.step("print", "TextFileOutput", "<file><name>/dev/stdout</name></file>").hops(&["n", "print"]).to_xml();
    let ids: Vec<_> = (0..12).map(|_| server.start_run(&xml)).collect();
    for id in ids {
        let completion = server.wait_for_completion(id);
        assert_eq!(completion.status, RunStatus::Ok, "{completion:?}");
    }
    wait_until(|| (server.list_workers().len() <= 10).then_some(()));

    let id = server.start_run(&xml);
    server.wait_for_completion(id);
    let rows: StepRows = server.post(Route::RunRows, json!({ "id": id, "step": "n" })).parse_json();
    assert_eq!(query_rows(&server, rows.snapshot_id).parse_json::<QueriedRows>().row_indexes, [2, 1, 0]);
}
