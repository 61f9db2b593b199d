//! The effect of a resume on the retries and the state of a schedule.

use std::process::Stdio;

use samovar_api::Route;
use samovar_api::runs::RunId;
use samovar_api::schedules::Outcome;
use samovar_shared::api::run::RunStatus;
use serde_json::json;

use super::receiver::Receiver;
use super::{WEBHOOK_TARGET, get_overview, read_metric, start_scheduler, wait_until, write_project_file};
use crate::harness::Server;
use crate::history::{build_command, read_stdout};
use crate::job_file::Kjb;

/// Writes a job that appends a line to `out.txt`, fails unless `input` exists, and then waits for `release`.
fn write_job(server: &Server) {
    let append = "<filename>out.txt</filename><appendFile>Y</appendFile><content>line\n</content>";
    let wait =
        "<filename>release</filename><maximum_timeout>120</maximum_timeout><check_cycle_time>1</check_cycle_time>";
    let job = Kjb::new().entry("append", "WRITE_TO_FILE", append);
    let job = job.entry("check", "FILE_EXISTS", "<filename>input</filename>").entry("wait", "WAIT_FOR_FILE", wait);
    server.write_file("out.txt", "");
    server.write_file(
        "a.kjb",
        job.unconditional_hops(&["START", "append", "check"]).on_success("check", "wait").to_xml(),
    );
}

#[test]
fn a_retry_waits_for_a_resume_and_is_dropped_when_that_succeeds() {
    let server = start_scheduler();
    write_job(&server);
    let write_schedule = |cron: &str| {
        let settings = format!("file = 'a.kjb'\ncron = '{cron}'\nretries = 1\nretry_delay = '4s'");
        write_project_file(&server, &format!("[schedules.load]\n{settings}\n"));
    };
    write_schedule("* * * * * *");
    let get_schedule = || get_overview(&server).schedules.remove(0);
    let retry_time = wait_until(|| get_schedule().executions.first()?.retry_time);
    write_schedule("0 0 29 2 *");
    server.write_file("input", "");
    let mut command = build_command(&server, "run --resume 1").stderr(Stdio::null()).spawn().unwrap();

    let read_tick_time = || read_metric(&server, "samovar_scheduler_last_tick_time_seconds") as i64 * 1000;
    wait_until(|| (read_tick_time() > retry_time + 1000).then_some(()));
    let pending_retry_time = get_schedule().executions[0].retry_time;
    server.write_file("release", "");
    assert!(command.wait().unwrap().success());
    assert_eq!(pending_retry_time, Some(retry_time));

    // Unlike the overview, the metrics do not apply resumes, so this depends on the scheduler.
    wait_until(|| (read_metric(&server, "samovar_schedule_executions") == 0.0).then_some(()));
    let result = get_schedule().last_result.unwrap();
    assert_eq!((result.outcome, result.run_id), (Outcome::Succeeded, Some(2)));
    assert_eq!((server.read_file("out.txt").as_str(), server.list_history("a.kjb").len()), ("line\n", 2));
}

#[test]
fn a_successful_resume_is_the_recovery_of_its_schedule() {
    let receiver = Receiver::start();
    let server = start_scheduler();
    write_job(&server);
    server.write_file("url.txt", &receiver.url);
    server.write_file("release", "");
    write_project_file(&server, &format!("{WEBHOOK_TARGET}[schedules.load]\nfile = 'a.kjb'\ncron = '0 0 29 2 *'\n"));
    wait_until(|| get_overview(&server).has_scheduler.then_some(()));
    let failed_id: RunId = server.post(Route::RunSchedule, json!({ "name": "load" })).parse_json();
    wait_until(|| receiver.list_events("failure").pop());
    let resume_run = |id: RunId, expected_status: RunStatus| {
        let new_id: RunId = server.post(Route::ResumeRun, json!({ "id": id })).parse_json();
        assert_eq!(server.wait_for_completion(new_id).status, expected_status);
        new_id
    };
    let get_last_result = || get_overview(&server).schedules.remove(0).last_result.unwrap();
    let count_failures = || read_metric(&server, "samovar_schedule_consecutive_failures");

    let second_id = resume_run(failed_id, RunStatus::Failed);
    assert_eq!((get_last_result().run_id, count_failures()), (Some(failed_id), 1.0));
    server.write_file("input", "");
    let third_id = resume_run(second_id, RunStatus::Ok);
    assert_eq!(wait_until(|| receiver.list_events("recovery").pop())["run_id"], third_id);
    assert_eq!((get_last_result().outcome, count_failures()), (Outcome::Succeeded, 0.0));
    assert_eq!(get_overview(&server).alert_targets[0].deliveries.len(), 2);
    let text = read_stdout(&server, "runs show 1");
    assert!(text.contains("Continued by run 2 (failed), run 3 (ok)"), "{text}");
}
