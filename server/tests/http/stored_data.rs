//! Data directories in the first storage format still open.
//!
//! The fixtures are literal text and not serialized API types, so that a renamed field or variant fails these tests.

use std::fs;

use samovar_api::history::RunPage;
use samovar_api::runs::{RunState, RunSummary, ThroughputSample};
use samovar_api::{Route, decode_with_document};
use samovar_shared::api::files::{Autosave, WorkspaceListing};
use samovar_shared::api::run::{Counters, RunCompletion, RunStatus, StepProgress, StepState};
use samovar_shared::error::Failure;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::harness::{Server, build_server_command, execute_history_sql};
use crate::kettle::Ktr;

/// `$file` is the absolute path of the file that ran, and `$now` the start time in milliseconds.
const HISTORY_SQL: &str = r#"
    PRAGMA journal_mode = WAL;
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        file TEXT NOT NULL,
        started INTEGER NOT NULL,
        server TEXT NOT NULL,
        summary TEXT NOT NULL,
        steps TEXT NOT NULL DEFAULT '[]',
        moments TEXT NOT NULL DEFAULT '[]'
    );
    CREATE INDEX runs_by_file ON runs (file, id);
    CREATE INDEX runs_by_age ON runs (started);
    PRAGMA user_version = 1;
    INSERT INTO runs VALUES (1, '$file', $now, 'x1Y2z3',
        '{"id":1,"started":$now,"state":{"Ended":{"status":"failed","failures":[{"step":"read","message":"no file"}],"elapsed_ms":500}},"parameters":[["DAY","monday"]],"unsaved":true}',
        '[{"name":"read","state":"failed","counters":{"input":1,"output":2,"read":3,"written":4,"updated":5,"rejected":6},"elapsed_ms":400,"busy_ms":7,"sent":[["write",4]]}]',
        '[{"elapsed_ms":500,"entered":9,"arrived":8}]');
    INSERT INTO runs (file, started, server, summary) VALUES
        ('$file', $now, 'x1Y2z3', '{"id":0,"started":$now,"state":"Running","parameters":[],"unsaved":false}'),
        ('$file', $now, 'x1Y2z3', '{"id":0,"started":$now,"state":"Waiting","parameters":[],"unsaved":false}');
"#;

fn compute_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

#[test]
fn a_history_in_the_first_format_opens_and_accepts_new_runs() {
    let home = TempDir::new().unwrap();
    let command = build_server_command(&home);
    let file = home.path().join("workspace").canonicalize().unwrap().join("a.ktr");
    let start_time = jiff::Timestamp::now().as_millisecond();
    let sql = HISTORY_SQL.replace("$now", &start_time.to_string()).replace("$file", file.to_str().unwrap());
    fs::create_dir(home.path().join("data")).unwrap();
    execute_history_sql(&home, &sql);

    let server = Server::from_command(home, command);
    let failures = vec![Failure::from("no file").with_step("read")];
    let expected_summary = RunSummary {
        id: 1,
        start_time,
        state: RunState::Ended(RunCompletion { status: RunStatus::Failed, failures, elapsed_ms: 500 }),
        parameters: vec![("DAY".into(), "monday".into())],
        has_unsaved_changes: true,
    };
    let states: Vec<_> = server.list_history("a.ktr").into_iter().map(|run| (run.id, run.state)).collect();
    assert_eq!(states, [(3, RunState::Interrupted), (2, RunState::Interrupted), (1, expected_summary.state.clone())]);

    let update = server.watch_run(1).last().unwrap();
    assert_eq!(update.summary, expected_summary);
    let expected_step = StepProgress {
        name: "read".into(),
        state: StepState::Failed,
        counters: Counters { input: 1, output: 2, read: 3, written: 4, updated: 5, rejected: 6 },
        elapsed_ms: 400,
        busy_ms: 7,
        sent_row_counts: vec![("write".into(), 4)],
        processed_row_count: None,
    };
    assert_eq!(update.steps, [expected_step]);
    assert_eq!(
        update.throughput_samples,
        [ThroughputSample { elapsed_ms: 500, source_row_count: 9, sink_row_count: 8 }]
    );

    let query = serde_json::json!({ "filter": { "status": "failed", "text": "day=monday" } });
    let [run] = &server.post(Route::ListRuns, query).parse_json::<RunPage>().runs[..] else {
        panic!("expected exactly one failed run");
    };
    assert_eq!((run.id, run.path.as_str(), run.duration_ms, run.counters.read), (1, "a.ktr", 500, 9));

    let id = server.start_run(&Ktr::new().number_sequence("n", 1, "").to_xml());
    assert_eq!((id, server.wait_for_completion(id).status), (4, RunStatus::Ok));
}

#[test]
fn an_autosave_without_a_session_is_listed_read_and_discarded() {
    let server = Server::start();
    server.write_file("a.ktr", "saved");
    let workspace = server.resolve_path("").canonicalize().unwrap();
    let directory = server.home.path().join("data/drafts").join(compute_digest(workspace.to_str().unwrap()));
    let file = directory.join(compute_digest("a.ktr")).with_extension("draft");
    let header =
        format!(r#"{{"path":"a.ktr","base":"{}","foreign":true,"stamp":2849201733}}"#, compute_digest("saved"));
    fs::create_dir_all(&directory).unwrap();
    fs::write(&file, format!("{header}\nedited")).unwrap();

    let [orphan] = &server.get(Route::Workspace).parse_json::<WorkspaceListing>().autosaves[..] else {
        panic!("expected exactly one orphaned autosave");
    };
    assert_eq!((orphan.key.path.as_str(), orphan.is_outdated), ("a.ktr", false));
    let response = server.post(Route::ReadAutosave, &orphan.key);
    let (autosave, document) = decode_with_document::<Autosave>(&response.body).unwrap();
    assert_eq!((autosave.is_untrusted, autosave.revision_token, document), (true, 2_849_201_733, &b"edited"[..]));

    server.post(Route::DeleteAutosave, &orphan.key).parse_json::<()>();
    assert!(!file.exists());
}
