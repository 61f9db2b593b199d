//! Scheduled runs on real servers, and monitoring.

use std::collections::BTreeSet;

use samovar_api::runs::RunId;
use samovar_api::schedules::Outcome;
use samovar_api::{Method, Route};
use serde_json::json;
use tempfile::TempDir;

use super::receiver::Receiver;
use super::{
    WEBHOOK_TARGET, build_scheduler_command, get_overview, read_metric, restart_scheduler, start_scheduler, wait_until,
    write_project_file,
};
use crate::harness::{Server, build_idle_transformation, spawn_server};
use crate::job_file::Kjb;

/// Returns a job that appends a line with two variables to `out.txt`.
fn build_appending_job() -> String {
    let settings = "<filename>out.txt</filename><appendFile>Y</appendFile><content>${REGION} ${SIZE}\n</content>";
    Kjb::new().entry("append", "WRITE_TO_FILE", settings).unconditional_hops(&["START", "append"]).to_xml()
}

#[test]
fn two_servers_run_each_time_once_also_while_the_project_file_is_invalid() {
    let server = start_scheduler();
    let _second_server = spawn_server(build_scheduler_command(&server.home));
    server.write_file("a.kjb", build_appending_job());
    server.write_file("out.txt", "");
    let project = "[environments.prod.variables]\nREGION = 'emea'\n[schedules.tick]\nfile = 'a.kjb'\n\
        cron = '* * * * * *'\nenvironment = 'prod'\nparameters = { SIZE = 10 }\n";
    let start_second = jiff::Timestamp::now().as_second();
    write_project_file(&server, project);
    let count_lines = || server.read_file("out.txt").lines().count();
    wait_until(|| (count_lines() >= 1).then_some(()));

    let invalid_texts =
        [(format!("{project}[oops"), "samovar.toml:8: "), (project.replace("* * * * * *", "61 * * * *"), "toml:5: ")];
    for (text, expected_problem) in invalid_texts {
        write_project_file(&server, &text);
        let problems = get_overview(&server).problems;
        assert!(problems.len() == 1 && problems[0].contains(expected_problem), "{problems:?}");
        let expected_count = count_lines() + 2;
        wait_until(|| (count_lines() >= expected_count).then_some(()));
    }

    write_project_file(&server, &format!("{project}enabled = false\n"));
    wait_until(|| (read_metric(&server, "samovar_schedule_next_time_seconds") == 0.0).then_some(()));
    wait_until(|| get_overview(&server).schedules[0].executions.is_empty().then_some(()));
    let elapsed_seconds = jiff::Timestamp::now().as_second() - start_second;
    assert_eq!(server.read_file("out.txt"), "emea 10\n".repeat(count_lines()));
    assert_eq!(server.list_history("a.kjb").len(), count_lines());
    assert_eq!(read_metric(&server, "samovar_schedule_runs_total"), count_lines() as f64);
    assert!(count_lines() as f64 + read_metric(&server, "samovar_schedule_dropped") <= elapsed_seconds as f64);
}

#[test]
fn a_killed_server_interrupts_its_run_and_no_time_repeats() {
    let receiver = Receiver::start();
    let server = start_scheduler();
    server.write_file("url.txt", &receiver.url);
    server.write_file("a.ktr", build_idle_transformation());
    let project = format!("{WEBHOOK_TARGET}[schedules.slow]\nfile = 'a.ktr'\ncron = '* * * * * *'\n");
    write_project_file(&server, &project);
    let run_id = wait_until(|| get_overview(&server).schedules[0].executions.first()?.run_id);

    // The second server sees the first one's run, so it skips its times, and neither repeats the overdue alert.
    let _second_server = spawn_server(build_scheduler_command(&server.home));
    let skipped_count = get_overview(&server).schedules[0].skipped_count;
    wait_until(|| (get_overview(&server).schedules[0].skipped_count > skipped_count + 1).then_some(()));
    assert_eq!(server.post(Route::RunSchedule, json!({ "name": "slow" })).status, 409);
    assert_eq!(server.list_history("a.ktr").len(), 1);
    wait_until(|| (get_overview(&server).alert_targets[0].pending_count == 0).then_some(()));
    assert_eq!(receiver.list_events("overdue").len(), 1);

    write_project_file(&server, &format!("{project}timeout = '1s'\noverdue_after = '1h'\n"));
    let server = restart_scheduler(server);
    let failures = wait_until(|| Some(receiver.list_events("failure")).filter(|failures| failures.len() >= 2));
    assert_eq!(failures[0]["run_id"], run_id);
    assert_eq!(failures[0]["message"], "The server exited during the run");
    assert!(failures[1]["message"].as_str().unwrap().contains("timeout of 1 s"), "{failures:?}");
    let scheduled_times: BTreeSet<String> = failures.iter().map(|alert| alert["scheduled_time"].to_string()).collect();
    assert_eq!(scheduled_times.len(), failures.len());
    assert_eq!(read_metric(&server, r#"samovar_schedule_runs_total{schedule="slow",outcome="interrupted"}"#), 1.0);
}

#[test]
fn without_the_flag_only_a_request_starts_a_schedule() {
    let server = Server::start();
    server.write_file("a.ktr", build_idle_transformation());
    write_project_file(&server, &format!("{WEBHOOK_TARGET}[schedules.slow]\nfile = 'a.ktr'\ncron = '* * * * * *'\n"));
    assert!(!get_overview(&server).has_scheduler);
    let run_id: RunId = server.post(Route::RunSchedule, json!({ "name": "slow" })).parse_json();
    assert_eq!(read_metric(&server, "samovar_active_runs"), 1.0);
    server.control_run(run_id, "Stop");
    let result = wait_until(|| get_overview(&server).schedules.remove(0).last_result);
    assert_eq!((result.outcome, result.run_id), (Outcome::Stopped, Some(run_id)));

    std::fs::remove_file(server.resolve_path("a.ktr")).unwrap();
    assert_eq!(server.post(Route::RunSchedule, json!({ "name": "slow" })).status, 404);
    wait_until(|| get_overview(&server).schedules.remove(0).last_result?.error);
    assert_eq!(get_overview(&server).alert_targets[0].pending_count, 0);
    assert_eq!(server.list_history("a.ktr").len(), 1);
}

#[test]
fn the_probe_is_open_and_the_metrics_token_is_valid_only_for_metrics() {
    let home = TempDir::new().unwrap();
    let token_path = home.path().join("token");
    let mut command = build_scheduler_command(&home);
    command.arg("--metrics-token-file").arg(&token_path);
    std::fs::write(&token_path, "short\n").unwrap();
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    std::fs::write(&token_path, "0123456789abcdef\n").unwrap();
    let server = Server::from_command(home, command);

    let other_host = ("host", "probe.test:7267");
    let authorization = ("authorization", "Bearer 0123456789abcdef");
    let get = |path: &str, headers: &[(&str, &str)]| server.send_request(Method::Get, path, headers, b"");
    assert_eq!(get("/healthz", &[other_host]).to_text(), "ok\n");
    let metrics = get("/metrics", &[other_host, authorization]).to_text();
    assert!(metrics.contains("samovar_build_info{version=") && metrics.ends_with("# EOF\n"), "{metrics}");
    assert_eq!(get("/metrics", &[]).status, 401);
    assert_eq!(get("/metrics", &[("authorization", "Bearer 0123456789abcde")]).status, 401);
    assert_eq!(get(Route::ListSchedules.path(), &[authorization]).status, 401);
}
