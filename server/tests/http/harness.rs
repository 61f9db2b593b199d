//! Starts `samovar` on a free port, in a temporary directory.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use samovar_api::runs::{RunId, RunState, RunSummary, RunUpdate};
use samovar_api::{Method, Route, SOCKET_PROTOCOL, SOCKET_TOKEN_PREFIX, encode_with_document};
use samovar_shared::api::run::RunCompletion;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tempfile::TempDir;
use tungstenite::WebSocket;
use tungstenite::stream::MaybeTlsStream;

use crate::kettle::Ktr;

/// Returns a transformation that runs until it is stopped, and uses no CPU time.
pub fn build_idle_transformation() -> String {
    let delay = "<timeout>1</timeout><scaletime>hours</scaletime>";
    Ktr::new().number_sequence("in", 1, "").step("wait", "Delay", delay).hops(&["in", "wait"]).to_xml()
}

/// An exited process has an empty command line, even before it is reaped.
#[cfg(target_os = "linux")]
pub fn has_exited(process_id: impl std::fmt::Display) -> bool {
    std::fs::read(format!("/proc/{process_id}/cmdline")).unwrap_or_default().is_empty()
}

pub struct Server {
    /// Contains the `workspace` and `data` directories.
    pub home: TempDir,
    pub host: String,
    pub token: String,
    process: ServerProcess,
}

pub struct HttpResponse {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: Vec<u8>,
}

impl HttpResponse {
    #[track_caller]
    pub fn parse_json<T: DeserializeOwned>(&self) -> T {
        assert_eq!(self.status, 200, "{}", self.to_text());
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn to_text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

pub fn build_server_command(home: &TempDir) -> Command {
    let mut command = build_server_command_with_browser(home);
    command.arg("--no-open");
    command
}

pub fn build_server_command_with_browser(home: &TempDir) -> Command {
    let workspace = home.path().join("workspace");
    std::fs::create_dir_all(&workspace).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
    command.arg(workspace).arg("--data-dir").arg(home.path().join("data"));
    command.env("KETTLE_HOME", home.path());
    command
}

/// Executes `sql` on the run history under `home`, and creates the database if it does not exist.
pub fn execute_history_sql(home: &TempDir, sql: &str) {
    execute_sql(&home.path().join("data/history.sqlite"), sql);
}

pub fn execute_sql(database: &Path, sql: &str) {
    let url = format!("sqlite://{}?mode=rwc", database.display());
    let execution = async {
        let pool = sqlx::SqlitePool::connect(&url).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&pool).await.unwrap();
        pool.close().await;
    };
    tokio::runtime::Runtime::new().unwrap().block_on(execution);
}

/// Spawns the server, and returns the process with the host and token that it printed.
pub fn spawn_server(mut command: Command) -> (ServerProcess, String, String) {
    if !command.get_args().any(|argument| argument == "--port") {
        command.args(["--port", "0"]);
    }
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let line = (&mut output).lines().map(Result::unwrap).find(|line| line.contains("://")).unwrap();
    let (host, fragment) = line.trim().split_once("://").unwrap().1.split_once('/').unwrap();
    // A server with accounts prints no token.
    let token = fragment.trim_start_matches("#token=");
    (ServerProcess { child, _output: output }, host.to_owned(), token.to_owned())
}

pub struct ServerProcess {
    child: Child,
    _output: BufReader<ChildStdout>,
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Server {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let mut command = build_server_command(&home);
        command.args(flags);
        Self::from_command(home, command)
    }

    pub fn from_command(home: TempDir, command: Command) -> Self {
        let (process, host, token) = spawn_server(command);
        Self { home, host, token, process }
    }

    pub fn get_process_id(&self) -> u32 {
        self.process.child.id()
    }

    /// Returns the process IDs of the server's worker processes.
    #[cfg(target_os = "linux")]
    pub fn list_workers(&self) -> Vec<u32> {
        let parent_line = format!("\nPPid:\t{}\n", self.get_process_id());
        let read_file = |id: u32, name| std::fs::read_to_string(format!("/proc/{id}/{name}")).unwrap_or_default();
        let entries = std::fs::read_dir("/proc").unwrap().flatten();
        entries
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(|id| {
                read_file(*id, "status").contains(&parent_line) && read_file(*id, "cmdline").contains("__worker")
            })
            .collect()
    }

    /// Kills the server to simulate a crash, and starts another on the same directories.
    pub fn restart(self) -> Self {
        self.restart_with(|_| {})
    }

    pub fn restart_with(self, configure: impl FnOnce(&mut Command)) -> Self {
        drop(self.process);
        let mut command = build_server_command(&self.home);
        configure(&mut command);
        Self::from_command(self.home, command)
    }

    /// Restarts on the same port with `--proxy`, which makes the server print the proxy's URL instead of its own.
    pub fn restart_behind_proxy(self, flags: &[&str]) -> Self {
        let host = self.host.clone();
        let proxy_flags = ["--port", host.rsplit_once(':').unwrap().1, "--proxy", "https://Etl.example:443"];
        let server = self.restart_with(|command| _ = command.args(proxy_flags).args(flags));
        assert_eq!(server.host, "etl.example");
        Self { host, ..server }
    }

    pub fn resolve_path(&self, path: &str) -> PathBuf {
        self.home.path().join("workspace").join(path)
    }

    pub fn write_file(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.resolve_path(path).parent().unwrap()).unwrap();
        std::fs::write(self.resolve_path(path), content).unwrap();
    }

    pub fn read_file(&self, path: &str) -> String {
        std::fs::read_to_string(self.resolve_path(path)).unwrap()
    }

    /// Sends a request with exactly `headers`. The status is 0 if the server closes the connection.
    pub fn send_request(&self, method: Method, path: &str, headers: &[(&str, &str)], body: &[u8]) -> HttpResponse {
        let verb = if method == Method::Post { "POST" } else { "GET" };
        let request = ureq::http::Request::builder().method(verb).uri(format!("http://{}{path}", self.host));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let response = match method {
            Method::Post => agent.run(request.body(body).unwrap()),
            _ => agent.run(request.body(()).unwrap()),
        };
        let Ok(response) = response else {
            return HttpResponse { status: 0, headers: Default::default(), body: Vec::new() };
        };
        let (parts, mut body) = response.into_parts();
        HttpResponse { status: parts.status.as_u16(), headers: parts.headers, body: body.read_to_vec().unwrap() }
    }

    fn send_authorized_request(&self, route: Route, body: &[u8]) -> HttpResponse {
        let bearer = format!("Bearer {}", self.token);
        let headers = [("authorization", bearer.as_str()), ("content-type", "application/json")];
        self.send_request(route.method(), route.path(), &headers, body)
    }

    pub fn open_socket(&self, route: Route, id: &str) -> WebSocket<MaybeTlsStream<TcpStream>> {
        let url = format!("ws://{}{}?id={id}", self.host, route.path());
        let request = tungstenite::ClientRequestBuilder::new(url.parse().unwrap())
            .with_sub_protocol(SOCKET_PROTOCOL)
            .with_sub_protocol(format!("{SOCKET_TOKEN_PREFIX}{}", self.token));
        tungstenite::connect(request).unwrap().0
    }

    /// Yields each update of run `id`, until the server closes the socket.
    pub fn watch_run(&self, id: RunId) -> impl Iterator<Item = RunUpdate> + use<> {
        let mut socket = self.open_socket(Route::WatchRun, &id.to_string());
        std::iter::from_fn(move || match socket.read().unwrap() {
            tungstenite::Message::Text(text) => Some(serde_json::from_str(&text).unwrap()),
            _ => None,
        })
    }

    pub fn start_run(&self, xml: &str) -> RunId {
        self.post_with_document(Route::StartRun, json!({ "path": "a.ktr" }), xml).parse_json()
    }

    pub fn control_run(&self, id: RunId, action: &str) {
        self.post(Route::ControlRun, json!({ "id": id, "action": action })).parse_json()
    }

    /// Waits for run `id` to end, and returns its `RunCompletion`.
    pub fn wait_for_completion(&self, id: RunId) -> RunCompletion {
        match self.watch_run(id).last().unwrap().summary.state {
            RunState::Ended(completion) => completion,
            state => panic!("{state:?}"),
        }
    }

    pub fn list_history(&self, path: &str) -> Vec<RunSummary> {
        self.post(Route::RunHistory, json!({ "path": path })).parse_json()
    }

    pub fn get(&self, route: Route) -> HttpResponse {
        self.send_authorized_request(route, b"")
    }

    pub fn post(&self, route: Route, body: impl Serialize) -> HttpResponse {
        self.send_authorized_request(route, &serde_json::to_vec(&body).unwrap())
    }

    pub fn post_with_document(&self, route: Route, header: impl Serialize, document: impl AsRef<[u8]>) -> HttpResponse {
        self.send_authorized_request(route, &encode_with_document(&header, document.as_ref()))
    }
}
