//! Opens and closes one session.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use samovar_core::error::{StepResult, fail};
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Database;
use super::side_effects::Usage;
use crate::driver::{ConnectionConfig, Control, Session};
use crate::error::{ConnectError, DbError, ServerError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// A JDBC driver has its own timeouts. An embedded database may recover or flush its files when it opens or closes.
const JDBC_TIMEOUT: Duration = Duration::from_secs(300);

pub struct ConnectionHandle {
    pub connection: Mutex<ConnectionState>,
    pub closed: CancellationToken,
    pub config: Arc<ConnectionConfig>,
    pub server_id: Option<String>,
    /// When the session began to wait for its current response.
    pub wait_start: parking_lot::Mutex<Option<Instant>>,
    /// The number of steps that wait for `connection`.
    pub queued_step_count: AtomicUsize,
}

pub struct ConnectionState {
    /// Taken only to close it.
    pub session: Option<Box<dyn Session>>,
    pub state: ProtocolState,
}

#[derive(Default)]
pub struct ProtocolState {
    /// Responses are outstanding, so the server may still be executing.
    pub is_busy: bool,
    pub in_transaction: bool,
    /// The transaction lasts for the whole run, and steps do not end it.
    pub is_run_transaction: bool,
    /// The commands that clean up after the last statement, and must be sent before any other.
    pub pending_controls: &'static [Control],
    /// By the name of the step copy. Only a shared connection has several.
    pub participants: BTreeMap<Arc<str>, Participation>,
    /// The identifiers that a preview has verified to be free of side effects.
    pub inspected_names: HashMap<String, Usage>,
}

/// The state of one step's uncommitted writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Participation {
    Writing,
    /// The step has requested a commit, which is deferred until no other step is `Writing`.
    AwaitingCommit,
    RolledBack,
}

impl ConnectionHandle {
    pub async fn open(config: &Arc<ConnectionConfig>) -> StepResult<Self> {
        let connect_timeout = match config.driver.is_jdbc() {
            true => JDBC_TIMEOUT,
            false => config.dialect.get_timeout_option(&config.jdbc_url, "connectTimeout").unwrap_or(CONNECT_TIMEOUT),
        };
        let connect_result = timeout(connect_timeout, config.driver.connect(config)).await;
        let session = match connect_result.unwrap_or_else(|_| Err(ConnectError::Io(ErrorKind::TimedOut.into()))) {
            Ok(session) => session,
            Err(error) => fail!(Connection, "{}: {}", config.title, format_connect_error(error, config)),
        };
        // In a preview, the driver has already started a read-only transaction.
        let is_run_transaction = !config.io.allows_writes();
        let state =
            ProtocolState { is_run_transaction, in_transaction: is_run_transaction, ..ProtocolState::default() };
        Ok(Self {
            server_id: session.get_server_id(),
            wait_start: parking_lot::Mutex::default(),
            queued_step_count: AtomicUsize::new(0),
            connection: Mutex::new(ConnectionState { session: Some(session), state }),
            closed: CancellationToken::new(),
            config: config.clone(),
        })
    }
}

/// Formats `error` to name the host, port, user or database that caused it.
fn format_connect_error(error: ConnectError, config: &ConnectionConfig) -> String {
    let jdbc_url = &config.jdbc_url;
    let host = &jdbc_url.host;
    let port = jdbc_url.port;
    let endpoint = jdbc_url.format_location();
    match &error {
        _ if config.get_capabilities().is_single_file => {
            let file = config.io.resolve_path(&endpoint).map_or(endpoint, |path| path.to_string_lossy().into_owned());
            let hint = if config.io.allows_writes() { "" } else { "; only a run creates a file that is missing" };
            format!("cannot open {file}: {error}{hint}")
        }
        ConnectError::Io(cause) => match cause.kind() {
            ErrorKind::ConnectionRefused => {
                format!("nothing listens on port {port} of {host}; check the port, and that the server runs")
            }
            ErrorKind::TimedOut => {
                format!("port {port} of {host} does not respond; check the host, the port and any firewall")
            }
            _ if cause.to_string().contains("lookup address") => format!("the host {host:?} is not known"),
            _ => format!("cannot reach port {port} of the host {host}: {cause}"),
        },
        ConnectError::Tls(cause) => format!("cannot set up TLS with {host}: {cause}"),
        ConnectError::Protocol(_) => format!("port {port} of {host} is not this type of database: {error}"),
        ConnectError::Server(ServerError { sql_state: code, message, .. }) => {
            if code.starts_with("28") {
                format!("{host}:{port} refused the user {:?} or the password: {message}", jdbc_url.user)
            } else if code == "3D000" || message.contains("database") {
                format!("{host}:{port} refused the database {:?}: {message}", jdbc_url.database)
            } else {
                format!("{endpoint} refused the connection: {message}")
            }
        }
        _ => format!("cannot connect to {endpoint}: {error}"),
    }
}

impl Drop for ConnectionHandle {
    fn drop(&mut self) {
        let connection = self.connection.get_mut();
        let Some(session) = connection.session.take() else { return };
        let is_busy = connection.state.is_busy;
        let config = self.config.clone();
        let closed = self.closed.clone().drop_guard();
        let duration = if config.driver.is_jdbc() && !is_busy { JDBC_TIMEOUT } else { CLOSE_TIMEOUT };
        samovar_core::executor::get_runtime().spawn(close_with_timeout(duration, async move {
            let _closed_guard = closed;
            if is_busy { session.cancel(&config).await } else { session.close().await }
        }));
    }
}

/// Creates the timer inside the runtime, since `drop` may be called outside it.
async fn close_with_timeout(duration: Duration, close_future: impl Future<Output = ()>) {
    timeout(duration, close_future).await.ok();
}

impl ProtocolState {
    /// Ends a failed request, and schedules `on_error`. With no savepoint to return to, an aborted transaction is lost.
    pub fn record_error(&mut self, error: DbError, on_error: &'static [Control], database: &Database) -> DbError {
        self.is_busy = false;
        self.pending_controls = on_error;
        let capabilities = database.get_capabilities();
        let is_lost = self.in_transaction && capabilities.aborts_transaction_on_error && capabilities.lacks_savepoints;
        if is_lost { error.into_fatal() } else { error }
    }
}
