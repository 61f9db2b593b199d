//! Schedules, alerts and metrics.

mod alerts;
mod editing;
mod receiver;
mod resumes;
mod runs;
mod simulation;

use std::process::Command;
use std::time::{Duration, Instant};

use samovar_api::schedules::ScheduleOverview;
use samovar_api::{Method, Route};
use tempfile::TempDir;

use crate::harness::{Server, build_server_command};

const WEBHOOK_TARGET: &str = "[alerts.hook]\ntype = 'webhook'\nurl = { file = 'url.txt' }\n";
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);

/// Returns a command for `samovar serve --scheduler` on the directories of `home`.
pub fn build_scheduler_command(home: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
    command.args(["serve", "--scheduler"]).args(build_server_command(home).get_args());
    command.env("KETTLE_HOME", home.path());
    command
}

pub fn start_scheduler() -> Server {
    let home = TempDir::new().unwrap();
    let command = build_scheduler_command(&home);
    Server::from_command(home, command)
}

/// Kills `server`, and starts another scheduler on its directories.
fn restart_scheduler(server: Server) -> Server {
    let scheduler_command = build_scheduler_command(&server.home);
    server.restart_with(|command| *command = scheduler_command)
}

/// Replaces the project file atomically.
pub fn write_project_file(server: &Server, text: &str) {
    samovar_io::replace_file(&server.resolve_path("samovar.toml"), text.as_bytes()).unwrap();
}

#[track_caller]
fn wait_until<T>(mut find: impl FnMut() -> Option<T>) -> T {
    let start_time = Instant::now();
    loop {
        if let Some(value) = find() {
            return value;
        }
        assert!(start_time.elapsed() < WAIT_TIMEOUT, "the condition did not become true");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn get_overview(server: &Server) -> ScheduleOverview {
    server.get(Route::ListSchedules).parse_json()
}

/// Returns the sum of the samples that start with `prefix`.
pub fn read_metric(server: &Server, prefix: &str) -> f64 {
    let bearer = format!("Bearer {}", server.token);
    let response = server.send_request(Method::Get, "/metrics", &[("authorization", &bearer)], b"");
    assert_eq!(response.status, 200);
    let text = response.to_text();
    let samples = text.lines().filter(|line| line.starts_with(prefix));
    samples.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum()
}
