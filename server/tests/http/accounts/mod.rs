//! A server with accounts. Its users are named after their roles.

mod logins;
mod roles;
mod secrets;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use samovar_api::Route;
use samovar_api::accounts::{NewSession, Role};
use serde_json::json;

use crate::harness::{HttpResponse, Server, build_server_command};

const PASSWORD: &str = "correct horse battery";

/// Starts `samovar SUBCOMMAND --accounts`, with a user for each role.
fn start_team_server(subcommand: &str, flags: &[&str]) -> Server {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
    command.arg(subcommand).args(build_server_command(&home).get_args()).arg("--accounts").args(flags);
    command.env("KETTLE_HOME", home.path());
    let server = Server::from_command(home, command);
    for role in Role::ALL {
        server.manage_accounts(&["add", role.as_str(), "--role", role.as_str()]);
    }
    server
}

impl Server {
    /// Runs `samovar accounts ARGUMENTS`, with [`PASSWORD`] on its standard input.
    fn run_accounts_command(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
        command.arg("accounts").args(arguments).arg("--data-dir").arg(self.home.path().join("data"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        _ = writeln!(child.stdin.take().unwrap(), "{PASSWORD}");
        child.wait_with_output().unwrap()
    }

    /// Returns the standard output of a command that must succeed.
    #[track_caller]
    fn manage_accounts(&self, arguments: &[&str]) -> String {
        let output = self.run_accounts_command(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn send_login(&self, name: &str, password: &str) -> HttpResponse {
        self.post(Route::LogIn, json!({ "name": name, "password": password }))
    }

    /// Starts a session, which later requests use, and returns its token.
    #[track_caller]
    fn log_in(&mut self, name: &str) -> String {
        self.token = self.send_login(name, PASSWORD).parse_json::<NewSession>().token;
        self.token.clone()
    }
}

#[track_caller]
fn assert_error(response: &HttpResponse, expected_status: u16, expected_text: &str) {
    let text = response.to_text();
    assert!(response.status == expected_status && text.contains(expected_text), "{} {text}", response.status);
}
