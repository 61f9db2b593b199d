use samovar_api::Route;
use samovar_api::runs::{RunId, RunState, RunUpdate};
use samovar_shared::api::files::{FilePath, WorkspaceListing};
use samovar_shared::api::rows::StepRows;
use samovar_shared::api::run::RunStatus;
use serde_json::json;

use crate::harness::{Server, build_idle_transformation, build_server_command, execute_history_sql};
use crate::kettle::Ktr;

fn start_run(server: &Server, ktr: &Ktr) -> RunId {
    server.start_run(&ktr.to_xml())
}

fn get_status(state: &RunState) -> Option<RunStatus> {
    if let RunState::Ended(completion) = state { Some(completion.status) } else { None }
}

fn build_infinite_transformation() -> Ktr {
    Ktr::new().number_sequence("n", u64::MAX >> 2, "")
}

fn get_written_count(update: &RunUpdate) -> u64 {
    update.steps.first().map_or(0, |step| step.counters.written)
}

#[test]
fn a_run_can_be_watched_after_reconnecting_paused_and_stopped() {
    let server = Server::start();
    let id = start_run(&server, &build_infinite_transformation());
    let apply_action = |action| server.control_run(id, action);
    let initial_count = get_written_count(&server.watch_run(id).find(|update| get_written_count(update) > 0).unwrap());

    let mut updates = server.watch_run(id);
    assert!(updates.any(|update| get_written_count(&update) > initial_count));
    assert_eq!(server.list_history("a.ktr")[0].state, RunState::Running);

    apply_action("Pause");
    let mut last_count = 0;
    let mut is_unchanged =
        |update: RunUpdate| std::mem::replace(&mut last_count, get_written_count(&update)) == last_count;
    assert!(
        updates.by_ref().filter(|update| update.summary.state == RunState::Paused).take(100).any(&mut is_unchanged)
    );
    apply_action("Resume");
    assert!(updates.any(|update| get_written_count(&update) > last_count));

    apply_action("Stop");
    assert_eq!(get_status(&updates.last().unwrap().summary.state), Some(RunStatus::Stopped));
}

#[test]
fn log_lines_are_sent_once_and_sample_rows_are_retained() {
    let ktr = Ktr::new()
        .number_sequence("n", 3, "")
        .step("log", "WriteToLog", "<loglevel>log_level_basic</loglevel>")
        .hops(&["n", "log"]);
    let server = Server::start();
    let id = start_run(&server, &ktr);
    let lines: Vec<_> = server.watch_run(id).flat_map(|update| update.log).collect();
    assert_eq!(lines.iter().filter(|line| line.text.contains("Row 2")).count(), 1, "{lines:?}");
    let rows: StepRows = server.post(Route::RunRows, json!({ "id": id, "step": "log" })).parse_json();
    assert_eq!((rows.inputs[0].row_count, rows.outputs[0].columns[0].cells[2].as_deref()), (3, Some("3")));
}

#[test]
fn history_survives_a_crash_and_a_rename() {
    let server = Server::start();
    let ktr = Ktr::new().number_sequence("n", 3, "");
    server.write_file("a.ktr", ktr.to_xml());
    let finished_id = start_run(&server, &ktr);
    server.watch_run(finished_id).last();
    start_run(&server, &build_infinite_transformation());

    let server = server.restart();
    server.post(Route::RenameFile, json!({ "from": "a.ktr", "to": "b.ktr" })).parse_json::<()>();
    let runs = server.list_history("b.ktr");
    assert_eq!((&runs[0].state, runs[0].has_unsaved_changes), (&RunState::Interrupted, true));
    assert_eq!((get_status(&runs[1].state), runs[1].has_unsaved_changes), (Some(RunStatus::Ok), false));
    let archived_update = server.watch_run(finished_id).last().unwrap();
    assert_eq!((archived_update.is_archived, get_written_count(&archived_update)), (true, 3));
}

#[test]
fn another_servers_run_is_interrupted_only_after_that_server_exits() {
    let first = Server::start();
    first.start_run(&build_idle_transformation());
    let second = Server::from_command(tempfile::tempdir().unwrap(), build_server_command(&first.home));
    assert_eq!(second.list_history("a.ktr")[0].state, RunState::RunningRemotely);
    let _third = first.restart();
    assert_eq!(second.list_history("a.ktr")[0].state, RunState::Interrupted);
}

#[test]
fn an_archived_run_has_its_failure_and_log_but_the_list_has_no_row_data() {
    let settings = "<fields><meta><name>age</name><rename>age</rename><type>Integer</type></meta></fields>";
    let ktr = Ktr::new().grid("grid", &["age"], &[&["private-cell"]]).step("convert", "SelectValues", settings);
    let server = Server::start();
    let id = start_run(&server, &ktr.hops(&["grid", "convert"]));
    let completion = server.wait_for_completion(id);
    assert_eq!(completion.failures[0].value.as_deref(), Some("private-cell"));

    let server = server.restart();
    let update = server.watch_run(id).last().unwrap();
    assert_eq!((update.is_archived, update.summary.state), (true, RunState::Ended(completion)));
    assert!(update.log.iter().any(|line| line.text.contains("private-cell")));
    let listing = serde_json::to_string(&server.list_history("a.ktr")).unwrap();
    assert!(listing.contains(r#""row":1,"field":"age""#) && !listing.contains("private-cell"), "{listing}");
}

#[test]
fn history_is_private_and_contains_no_sample_rows_or_passwords() {
    let ktr = Ktr::new()
        .grid("sampled", &["name"], &[&["private-cell"]])
        .grid("grid", &["name"], &[&["logged swordfish"]])
        .step("log", "WriteToLog", "<loglevel>log_level_error</loglevel><password>${KEY}</password>")
        .step("sink", "Dummy", "")
        .hops(&["sampled", "sink"])
        .hops(&["grid", "log"]);
    let server = Server::start();
    let url = "jdbc:postgresql://db/shop?user=etl&password=hunter3";
    let parameters = [["KEY", "swordfish"], ["DB_PW", "hunter2"], ["UNUSED_URL", url], ["DAY", "monday"]];
    let request = json!({ "path": "a.ktr", "parameters": parameters });
    let id = server.post_with_document(Route::StartRun, request, ktr.to_xml()).parse_json();
    assert_eq!(server.wait_for_completion(id).status, RunStatus::Ok);

    let files = ["", "-wal", "-shm"].map(|suffix| server.home.path().join(format!("data/history.sqlite{suffix}")));
    let bytes = files.each_ref().map(|file| std::fs::read(file).unwrap()).concat();
    let stored_text = String::from_utf8_lossy(&bytes);
    assert!(stored_text.contains("monday") && stored_text.contains("logged ********"));
    assert!(["private-cell", "swordfish", "hunter2", "hunter3"].iter().all(|text| !stored_text.contains(text)));
    #[cfg(unix)]
    assert_eq!(files.map(|file| std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077), [0; 3]);
}

#[test]
fn old_runs_are_pruned_and_a_newer_format_is_rejected() {
    let server = Server::start();
    let ktr = Ktr::new().number_sequence("n", 1, "");
    server.watch_run(start_run(&server, &ktr)).last();
    execute_history_sql(&server.home, "UPDATE runs SET started = started - 91 * 86400000");
    let recent_id = start_run(&server, &ktr);
    assert_eq!(server.list_history("a.ktr").iter().map(|run| run.id).collect::<Vec<_>>(), [recent_id]);

    execute_history_sql(&server.home, "PRAGMA user_version = 3");
    let output = build_server_command(&server.home).args(["--port", "0"]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("a newer Samovar"));
}

#[test]
fn every_example_runs_and_copying_overwrites_nothing() {
    let server = Server::start();
    let examples = server.get(Route::Workspace).parse_json::<WorkspaceListing>().examples;
    assert!(examples.len() >= 3);
    for example in examples {
        let FilePath { path } = server.post(Route::CopyExample, json!({ "path": example.path })).parse_json();
        let request = json!({ "path": path, "parameters": [["ROWS", "1000"]] });
        let final_update = server
            .watch_run(server.post_with_document(Route::StartRun, request, server.read_file(&path)).parse_json())
            .last()
            .unwrap();
        assert_eq!(get_status(&final_update.summary.state), Some(RunStatus::Ok), "{:?}", final_update.summary);
    }
    server.write_file("samovar-examples/clean-orders.ktr", "edited");
    server.post(Route::CopyExample, json!({ "path": "order-sync.ktr" }));
    assert_eq!(server.read_file("samovar-examples/clean-orders.ktr"), "edited");
    assert!(server.read_file("samovar-examples/output/sales-by-region.csv").starts_with("region,orders,sales\n"));
}
