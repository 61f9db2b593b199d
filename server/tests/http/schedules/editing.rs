//! The tables of the project file: their errors, and edits to them.

use std::process::Command;

use samovar_api::Route;
use samovar_api::schedules::{ScheduleSettings, ZonedTime};
use serde_json::{Value, json};

use super::{get_overview, write_project_file};
use crate::harness::Server;
use crate::kettle::Ktr;

fn start_server() -> Server {
    let server = Server::start();
    server.write_file("a.ktr", Ktr::new().number_sequence("n", 1, "").to_xml());
    server
}

#[test]
fn an_edit_changes_only_its_keys() {
    let server = start_server();
    let text = "# Settings\r\n[schedules.load] # Nightly\r\n# The file\r\nfile = 'a.ktr'\r\ncron = '0 2 * * *' # Late\r\n\
        timeout = '1h'\r\n\r\n[schedules.load.parameters]\r\nSIZE = 10 # Rows\r\n\r\n[schedules.broken]\r\ncron = 1\r\n";
    write_project_file(&server, text);
    let change = |name: &str, previous: Option<&ScheduleSettings>, settings: Option<&ScheduleSettings>| {
        server.post(Route::ChangeSchedule, json!({ "name": name, "previous": previous, "settings": settings }))
    };
    let previous = get_overview(&server).schedules.remove(0).settings;
    let settings = ScheduleSettings { cron: "0 3 * * *".into(), timeout: None, retries: 2, ..previous.clone() };
    change("load", Some(&previous), Some(&settings)).parse_json::<()>();
    let text = text.replace("'0 2 * * *'", "\"0 3 * * *\"").replace("timeout = '1h'", "retries = 2");
    assert_eq!(server.read_file("samovar.toml"), text);

    assert_eq!(change("load", Some(&previous), None).status, 409);
    assert_eq!(change("load", None, Some(&settings)).status, 409);
    assert_eq!(change("a b", None, Some(&settings)).status, 400);
    for invalid_settings in [
        ScheduleSettings { file: "../workspace/a.ktr".into(), ..settings.clone() },
        ScheduleSettings { file: "missing.ktr".into(), ..settings.clone() },
        ScheduleSettings { environment: Some("prod".into()), ..settings.clone() },
        ScheduleSettings { alerts: Some(vec!["ops".into()]), ..settings.clone() },
    ] {
        assert_eq!(change("new", None, Some(&invalid_settings)).status, 400, "{invalid_settings:?}");
    }
    change("每日", None, Some(&settings)).parse_json::<()>();
    assert_eq!(get_overview(&server).schedules[1].settings, settings);
    change("每日", Some(&settings), None).parse_json::<()>();
    assert_eq!(server.read_file("samovar.toml"), text);

    let request = json!({ "name": "ops", "settings": { "type": "slack", "url": { "env": "SLACK_URL" } } });
    server.post(Route::ChangeAlertTarget, request).parse_json::<()>();
    let table = "\r\n[alerts.ops]\r\ntype = \"slack\"\r\nurl = { env = \"SLACK_URL\" }\r\n";
    assert_eq!(server.read_file("samovar.toml"), text + table);

    let request = json!({ "cron": "30 2 * * MON", "time_zone": "Asia/Shanghai" });
    let times: Vec<ZonedTime> = server.post(Route::ListNextTimes, request).parse_json();
    assert_eq!(times.len(), 5);
    assert!(times.iter().all(|time| time.text.starts_with("Mon ") && time.text.ends_with(" 02:30:00 CST")));
}

#[test]
fn check_reports_each_invalid_table_at_its_line_and_runs_still_start() {
    let server = start_server();
    let schedule = "[schedules.NAME]\nfile = 'a.ktr'\ncron = '@daily'";
    let slack = "[alerts.NAME]\ntype = 'slack'";
    // The last line of each table is the invalid one.
    let cases = [
        ("[schedules.NAME]\nfile = 'a.ktr'", "cron = '0 25 * * *'", "is invalid"),
        ("[schedules.NAME]\nfile = 'a.ktr'", "cron = '0 0 30 2 *'", "matches no date"),
        ("[schedules.NAME]\nfile = 'a.ktr'", "cron = '0 2'", "five fields"),
        ("[schedules.NAME]\ncron = '@daily'", "file = 'b.ktr'", "does not exist"),
        (schedule, "time_zone = 'Mars/Olympus'", "is unknown"),
        (schedule, "timeout = '0s'", "expected a duration"),
        (schedule, "retries = -1", "-1"),
        (schedule, "overlap = 'replace'", "unknown variant"),
        (schedule, "timezone = 'UTC'", "unknown field"),
        (schedule, "alerts = ['nobody']", "[alerts.nobody]"),
        (slack, "url = 'https://hooks.test/s3cret'", "url is a secret"),
        (slack, "url = { env = 'https://hooks.test/s3cret' }", "url is a secret"),
        (slack, "to = ['a@a.test']", "does not apply"),
        ("[alerts.NAME]\ntype = 'mail'\nhost = 'mail.test'\nfrom = 'a@a.test'", "to = ['b']", "not a mail address"),
    ];
    let mut text = String::new();
    let mut expected_diagnostics = Vec::new();
    for (index, (table, line, message)) in cases.into_iter().enumerate() {
        text += &format!("{}\n{line}\n", table.replace("NAME", &index.to_string()));
        expected_diagnostics.push((text.lines().count(), message));
    }
    write_project_file(&server, &text);
    let execute = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
        command.env("SAMOVAR_DATA_DIR", server.home.path().join("data"));
        command.args(arguments).current_dir(server.resolve_path("")).output().unwrap()
    };
    let output = execute(&["check", "samovar.toml", "--format", "json"]);
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(!report.to_string().contains("s3cret"));
    let diagnostics = report["files"][0]["diagnostics"].as_array().unwrap();
    assert_eq!(diagnostics.len(), expected_diagnostics.len(), "{report}");
    for (diagnostic, (line_number, message)) in diagnostics.iter().zip(expected_diagnostics) {
        let is_match = diagnostic["line"] == line_number && diagnostic["message"].as_str().unwrap().contains(message);
        assert!(is_match, "expected {message:?} at line {line_number}: {diagnostic}");
    }
    assert!(execute(&["run", "a.ktr"]).status.success());

    write_project_file(&server, schedule);
    let output = execute(&["edit", "rename-file", "a.ktr", "b.ktr", "."]);
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("the schedule \"NAME\""));
}
