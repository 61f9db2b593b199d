//! The run history, which commands write and both the server and `samovar runs` read.

use std::fs;
use std::process::{Command, Output, Stdio};

use samovar_api::Route;
use samovar_api::history::{RunDetail, RunFilterValues, RunLogPage, RunPage, RunStatusKind, TrendPoint};
use samovar_api::runs::{RunId, Trigger};
use samovar_api::timeline::SpanKind;
use samovar_shared::api::run::{LogLine, StepState};
use serde_json::{Value as Json, json};
use sqlx::Connection;

use crate::harness::{Server, build_idle_transformation, execute_history_sql};
use crate::job_file::Kjb;
use crate::kettle::{Ktr, get_log, send_signal, wait_until};

/// Returns `samovar <arguments>`, in the server's workspace and with its data directory.
pub fn build_command(server: &Server, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
    command.args(arguments.split(' ')).current_dir(server.resolve_path("")).env("KETTLE_HOME", server.home.path());
    command.env("SAMOVAR_DATA_DIR", server.home.path().join("data")).env_remove("SAMOVAR_HISTORY");
    command
}

fn run_command(server: &Server, arguments: &str) -> Output {
    build_command(server, arguments).output().unwrap()
}

pub fn read_stdout(server: &Server, arguments: &str) -> String {
    String::from_utf8(run_command(server, arguments).stdout).unwrap()
}

fn list_ids(server: &Server, filter: Json) -> Vec<RunId> {
    let page: RunPage = server.post(Route::ListRuns, json!({ "filter": filter })).parse_json();
    page.runs.iter().map(|run| run.id).collect()
}

fn read_detail(server: &Server, id: RunId) -> RunDetail {
    server.post(Route::ReadRunDetail, id).parse_json()
}

fn read_log(server: &Server, id: RunId) -> Vec<LogLine> {
    let mut page = RunLogPage { has_more: true, ..RunLogPage::default() };
    let mut lines = Vec::new();
    while page.has_more {
        page = server.post(Route::ReadRunLog, json!({ "id": id, "first_line": page.next_line })).parse_json();
        lines.append(&mut page.lines);
    }
    lines
}

fn build_one_row_transformation() -> String {
    Ktr::new().number_sequence("n", 1, "").to_xml()
}

/// Writes `nightly.kjb`. Through `parts/each.kjb`, it calls `parts/load.ktr` for 30 rows, and the last one fails.
fn write_failing_job(server: &Server) {
    let ages: Vec<[&str; 1]> = (1..=30).map(|number| [if number == 30 { "private-cell" } else { "7" }]).collect();
    let rows: Vec<&[&str]> = ages.iter().map(|row| &row[..]).collect();
    let list = Ktr::new().grid("ages", &["age"], &rows).step("result", "RowsToResult", "").hops(&["ages", "result"]);
    server.write_file("parts/list.ktr", list.to_xml());
    let conversion = "<fields><meta><name>age</name><rename>age</rename><type>Integer</type></meta></fields>";
    let load = Ktr::new()
        .step("row", "RowsFromResult", "<fields><field><name>age</name><type>String</type></field></fields>")
        .step("convert", "SelectValues", &format!("{conversion}<password>${{KEY}}</password>"));
    server.write_file("parts/load.ktr", load.hops(&["row", "convert"]).to_xml());
    let each = Kjb::new().entry("list", "TRANS", "<filename>list.ktr</filename>");
    let each = each.entry("load", "TRANS", "<filename>load.ktr</filename><exec_per_row>Y</exec_per_row>");
    server.write_file("parts/each.kjb", each.unconditional_hops(&["START", "list", "load"]).to_xml());
    let nightly = Kjb::new().entry("each", "JOB", "<filename>parts/each.kjb</filename>");
    server.write_file("nightly.kjb", nightly.unconditional_hops(&["START", "each"]).to_xml());
}

#[test]
fn a_failed_job_leads_to_the_step_and_row_in_its_called_file() {
    let server = Server::start();
    write_failing_job(&server);
    let commit = "0123456789".repeat(4);
    server.write_file(".git/HEAD", "ref: refs/heads/main\n");
    server.write_file(".git/packed-refs", format!("# pack-refs\n{commit} refs/heads/main\n"));
    server.write_file("samovar.toml", "[environments.prod]\n");
    let output = run_command(&server, "run nightly.kjb --env prod --param KEY=swordfish --param DAY=Monday");
    assert!(get_log(&output).contains("samovar runs show 1"), "{}", get_log(&output));

    let RunDetail { run, timeline, failures, log_line_count, .. } = read_detail(&server, 1);
    assert_eq!((run.status, run.path.as_str(), run.commit), (RunStatusKind::Failed, "nightly.kjb", Some(commit)));
    assert_eq!((run.origin.unwrap().trigger, run.environment.as_deref()), (Trigger::CommandLine, Some("prod")));
    assert_eq!(json!(run.parameters), json!([["KEY", "(hidden)"], ["DAY", "Monday"]]));
    let frames = failures[0].frames.iter().map(|frame| json!([frame.file.as_ref().unwrap().path, frame.step]));
    let expected_frames = json!([["nightly.kjb", "each"], ["parts/each.kjb", "load"], ["parts/load.ktr", "convert"]]);
    assert_eq!(frames.collect::<Json>(), expected_frames);
    assert_eq!((failures[0].failure.row, failures[0].failure.value.as_deref()), (Some(1), Some("private-cell")));
    assert_eq!(read_log(&server, 1).len() as u64, log_line_count);

    // Twenty iterations have a span each, and the other ten share one.
    let is_load = |kind: &SpanKind| matches!(kind, SpanKind::File(file) if file.path == "parts/load.ktr");
    let iterations: Vec<_> = timeline.spans.iter().filter(|span| is_load(&span.kind)).collect();
    let last = iterations[20];
    assert_eq!((iterations.len(), last.execution_count, last.failure_count), (21, 10, 1));
    let entry = &timeline.spans[last.parent.unwrap()];
    assert_eq!((entry.name.as_str(), entry.state, entry.counters.read), ("load", StepState::Failed, 30));
    assert_eq!((run.counters.read, timeline.spans[0].counters.read), (60, 60));

    let text = read_stdout(&server, "runs show 1");
    assert!(text.contains("(10 times, 1 failed)") && text.contains(r#"load.ktr, at "convert""#), "{text}");
    // A viewer may list runs, so neither the list nor its text filter reveals row data.
    assert!(!server.post(Route::ListRuns, json!({})).to_text().contains("private-cell"));
    for (text, expected_count) in [("private-cell", 0), ("day=mon", 1), ("NIGHTLY", 1), ("CONVERT", 1), ("d*y", 0)] {
        assert_eq!(list_ids(&server, json!({ "text": text })).len(), expected_count, "{text}");
    }
    let read_file = |suffix| fs::read(server.home.path().join(format!("data/history.sqlite{suffix}"))).unwrap();
    assert!(!String::from_utf8_lossy(&["", "-wal"].map(read_file).concat()).contains("swordfish"));
}

#[test]
fn a_server_lists_the_runs_of_its_workspace_from_every_trigger() {
    let server = Server::start();
    for path in ["a.ktr", "../workspace2/a.ktr", "cases/one/case.ktr"] {
        server.write_file(path, build_one_row_transformation());
    }
    server.write_file("b.kjb", Kjb::new().to_xml());
    let commands = ["run a.ktr", "pan -file=a.ktr", "kitchen -file=b.kjb", "run ../workspace2/a.ktr", "run none.ktr"];
    for arguments in commands.into_iter().chain(["preview a.ktr n", "test cases --record"]) {
        run_command(&server, arguments);
        // A run that found the database locked gets its id now.
        list_ids(&server, json!({}));
    }
    assert!(server.resolve_path("cases/one/expected.json").exists());
    server.wait_for_completion(server.start_run(&build_one_row_transformation()));

    let first_run = read_detail(&server, 1).run;
    let user = first_run.origin.unwrap().user.unwrap();
    for (filter, expected_ids) in [
        (json!({ "user": user }), &[6, 5, 3, 2, 1][..]),
        (json!({ "path": "a.ktr" }), &[6, 2, 1]),
        (json!({ "path": "../workspace2/a.ktr" }), &[]),
        (json!({ "trigger": "pan" }), &[2]),
        (json!({ "trigger": "kitchen", "status": "ok" }), &[3]),
        (json!({ "status": "failed" }), &[5]),
        (json!({ "environment": "prod" }), &[]),
        (json!({ "since": first_run.start_time, "until": first_run.start_time + 1 }), &[1]),
    ] {
        assert_eq!(list_ids(&server, filter.clone()), expected_ids, "{filter}");
    }
    let page: RunPage = server.post(Route::ListRuns, json!({ "before": 6, "limit": 2 })).parse_json();
    assert_eq!((page.runs[0].id, page.runs[1].id, page.next_before), (5, 3, Some(3)));
    assert_eq!(server.post(Route::ListRuns, json!({ "limit": 0 })).status, 400);
    assert_eq!(server.post(Route::ReadRunDetail, 4).status, 404);
    assert_eq!(server.post(Route::ReadRunLog, json!({ "id": 4 })).status, 404);
    let values: RunFilterValues = server.get(Route::ListRunFilterValues).parse_json();
    assert_eq!(json!([values.paths, values.users]), json!([["a.ktr", "b.kjb", "none.ktr"], [user]]));
    let trend: Vec<TrendPoint> = server.post(Route::ReadRunTrend, json!({ "path": "a.ktr" })).parse_json();
    assert_eq!(trend.iter().map(|point| (point.id, point.counters.read)).collect::<Vec<_>>(), [(1, 1), (2, 1), (6, 1)]);

    for (arguments, expected_count) in [("runs --json", 6), ("runs ../workspace2 --since 1h --json", 1)] {
        let page: RunPage = serde_json::from_str(&read_stdout(&server, arguments)).unwrap();
        assert_eq!(page.runs.len(), expected_count, "{arguments}");
    }
}

#[test]
fn a_command_can_be_followed_and_is_interrupted_when_killed() {
    let server = Server::start();
    server.write_file("idle.ktr", build_idle_transformation());
    let job = Kjb::new().entry("idle", "TRANS", "<filename>idle.ktr</filename>");
    server.write_file("a.kjb", job.unconditional_hops(&["START", "idle"]).to_xml());
    let mut run = build_command(&server, "run a.kjb --timeout 120").stderr(Stdio::null()).spawn().unwrap();
    let id = wait_until(|| list_ids(&server, json!({ "status": "running" })).pop());
    wait_until(|| read_detail(&server, id).timeline.spans.get(3).filter(|span| span.counters.read == 1).map(drop));
    let follower = build_command(&server, "runs follow 1").stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    wait_until(|| read_log(&server, id).iter().any(|line| line.text == "Starting entry [idle]").then_some(()));

    run.kill().unwrap();
    run.wait().unwrap();
    let output = follower.unwrap().wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("Starting entry [idle]"));
    let detail = read_detail(&server, id);
    assert_eq!((detail.run.status, detail.timeline.spans[3].state), (RunStatusKind::Interrupted, StepState::Stopped));
}

#[test]
fn no_state_of_the_history_affects_a_run_and_a_lock_loses_none() {
    let server = Server::start();
    server.write_file("a.ktr", build_one_row_transformation());
    let assert_succeeds = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{}", get_log(&output));
    };
    let build_run_command = || build_command(&server, "run a.ktr --level error");

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let url = format!("sqlite://{}", server.home.path().join("data/history.sqlite").display());
    let mut connection = runtime.block_on(sqlx::SqliteConnection::connect(&url)).unwrap();
    runtime.block_on(sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut connection)).unwrap();
    assert_succeeds(&mut build_run_command());
    runtime.block_on(connection.close()).unwrap();
    let run_own_file = |index: usize| {
        server.write_file(&format!("{index}.ktr"), build_one_row_transformation());
        assert_succeeds(&mut build_command(&server, &format!("run {index}.ktr --level error")));
    };
    std::thread::scope(|scope| (0..6).for_each(|index| _ = scope.spawn(move || run_own_file(index))));
    assert_eq!((list_ids(&server, json!({})).len(), list_ids(&server, json!({ "status": "ok" })).len()), (7, 7));

    server.write_file("corrupt/history.sqlite", "not a database".repeat(100));
    for directory in ["corrupt", "a.ktr/not-a-directory"] {
        assert_succeeds(build_run_command().env("SAMOVAR_DATA_DIR", server.resolve_path(directory)));
    }
    if cfg!(target_os = "linux") {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -f 1; exec "$0" run a.ktr --level error"#, env!("CARGO_BIN_EXE_samovar")]);
        let environment = ["SAMOVAR_DATA_DIR", "KETTLE_HOME"].map(|name| (name, server.home.path().join("data")));
        assert_succeeds(shell.current_dir(server.resolve_path("")).envs(environment));
    }
    execute_history_sql(&server.home, "PRAGMA user_version = 3");
    assert_succeeds(&mut build_run_command());
    assert_eq!(list_ids(&server, json!({})).len(), 7);
}

#[test]
fn a_long_log_retains_its_head_and_tail_and_the_size_limit_prunes_the_earliest_run() {
    let server = Server::start().restart_with(|command| _ = command.env("SAMOVAR_HISTORY_SIZE", "3MB"));
    let message = format!("<logmessage>{}</logmessage>", "x ".repeat(2500));
    let ktr = Ktr::new().number_sequence("n", 500, "").step("log", "WriteToLog", &message).hops(&["n", "log"]);
    server.write_file("a.ktr", ktr.to_xml());
    run_command(&server, "run a.ktr");
    let lines = read_log(&server, 1);
    let gap_count = lines.windows(2).filter(|pair| pair[1].sequence_number != pair[0].sequence_number + 1).count();
    let last_line = lines.last().unwrap().sequence_number;
    assert_eq!((lines[0].sequence_number, gap_count, last_line + 1), (0, 1, read_detail(&server, 1).log_line_count));
    assert!((1_900_000..2_200_000).contains(&lines.iter().map(|line| line.text.len()).sum::<usize>()));
    assert!(read_stdout(&server, "runs log 1").contains(" lines omitted]"));

    server.write_file("../data/checkpoints/1", "checkpoint");
    run_command(&server, "run a.ktr");
    assert_eq!(list_ids(&server, json!({})), [2]);
    assert!(!server.home.path().join("data/checkpoints/1").exists());
}

#[test]
fn a_command_records_its_start_entry_and_the_cause_of_its_stop() {
    let server = Server::start();
    let job =
        Kjb::new().entry("wait", "WAIT_FOR_FILE", "<filename>never</filename><maximum_timeout>0</maximum_timeout>");
    server.write_file("a.kjb", job.unconditional_hops(&["START", "wait"]).to_xml());
    assert_eq!(run_command(&server, "run a.kjb --from wait --timeout 0.2").status.code(), Some(1));
    assert_eq!(list_ids(&server, json!({ "status": "failed" })), [1]);
    let text = read_stdout(&server, "runs show 1");
    assert!(text.contains("From entry   wait") && text.contains("error[timeout]: the run exceeded"), "{text}");

    let mut command = build_command(&server, "run a.kjb --timeout 120").stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| (list_ids(&server, json!({ "status": "running" })) == [2]).then_some(()));
    send_signal("TERM", command.id());
    command.wait().unwrap();
    let run = read_detail(&server, 2).run;
    assert_eq!(run.status, RunStatusKind::Stopped);
    assert_eq!(run.failure.unwrap().message, "the command received a termination signal");
}
