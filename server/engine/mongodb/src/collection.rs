//! The connection to one collection.

use std::time::Duration;

use mongodb::bson::{Bson, Document};
use mongodb::error::{Error, ErrorKind};
use mongodb::options::{
    self, ClientOptions, Credential, ReadPreferenceOptions, SelectionCriteria, ServerAddress, TagSet, Tls, TlsOptions,
};
use mongodb::{Client, Database};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::IoContext;
use samovar_shared::error::ErrorCode;
use samovar_shared::password;
use samovar_shared::steps::common::mongodb::{AuthMechanism, MongoEndpoint, ReadPreference};
use samovar_shared::variables::Variables;
use tokio_util::sync::CancellationToken;

use crate::json::parse_document;
use crate::query::Query;

const DEFAULT_PORT: &str = "27017";
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Collection {
    database: Database,
    pub(crate) name: String,
    read_criteria: SelectionCriteria,
    pub(crate) io: IoContext,
    pub(crate) waiter: Waiter,
}

/// Bounds each wait for the server by the socket timeout and the stop signal.
#[derive(Clone)]
pub(crate) struct Waiter {
    socket_timeout: Option<Duration>,
    pub stop_token: CancellationToken,
}

impl Waiter {
    async fn wait_for_response<T>(&self, response: impl Future<Output = T>) -> StepResult<T> {
        let timeout = self.socket_timeout.unwrap_or(Duration::MAX);
        match self.stop_token.run_until_cancelled(tokio::time::timeout(timeout, response)).await {
            None => Err(StepError::Stopped),
            Some(Ok(response)) => Ok(response),
            Some(Err(_)) => {
                fail!(Timeout, "MongoDB did not respond within the socket timeout of {} ms", timeout.as_millis())
            }
        }
    }
}

pub(crate) fn convert_error(error: Error) -> StepError {
    let (code, message) = match *error.kind {
        ErrorKind::Command(cause) => (ErrorCode::Request, format!("{} ({})", cause.message, cause.code_name)),
        ErrorKind::InvalidArgument { message, .. } => (ErrorCode::InvalidSetting, message),
        other => (ErrorCode::Connection, other.to_string()),
    };
    StepError::from_code(code, format!("MongoDB: {message}"))
}

impl Collection {
    /// Validates the settings. The first command reports an unreachable server or invalid credentials.
    pub async fn connect(
        endpoint: MongoEndpoint<'_>,
        variables: &Variables,
        io: &IoContext,
        stop_token: CancellationToken,
    ) -> StepResult<Self> {
        let [database_name, name] = [endpoint.database, endpoint.collection].map(|text| variables.substitute(text));
        if database_name.is_empty() || name.is_empty() {
            fail!(InvalidSetting, "Database is {database_name:?} and Collection is {name:?}; neither may be empty");
        }
        let socket_timeout = parse_timeout("Socket timeout", &endpoint.options.socket_timeout.resolve(variables))?;
        let waiter = Waiter { socket_timeout, stop_token };
        let client_options =
            waiter.wait_for_response(build_client_options(endpoint, variables, &database_name)).await??;
        let read_criteria = match (endpoint.options.read_preference, &client_options.selection_criteria) {
            (ReadPreference::Primary, Some(url_criteria)) => url_criteria.clone(),
            _ => build_read_criteria(endpoint)?,
        };
        let database = Client::with_options(client_options).map_err(convert_error)?.database(&database_name);
        Ok(Self { database, name, read_criteria, io: io.clone(), waiter })
    }

    /// In a preview, rejects a pipeline that writes.
    pub async fn run_query(&self, query: Query) -> StepResult<Cursor> {
        if let Some(stage) = query.find_write_stage() {
            self.io.require_writes(&format!("run an aggregation with {stage}"))?;
        }
        let action = self.database.run_cursor_command(query.into_command(&self.name));
        let request = action.selection_criteria(self.read_criteria.clone()).into_future();
        let cursor = self.waiter.wait_for_response(request).await?.map_err(convert_error)?;
        Ok(Cursor { cursor, waiter: self.waiter.clone() })
    }

    /// Sends a command to the primary. The inner error is the driver's.
    pub(crate) async fn run_write_command(&self, command: Document) -> StepResult<Result<Document, Error>> {
        self.io.require_writes("write to MongoDB")?;
        self.waiter.wait_for_response(self.database.run_command(command).into_future()).await
    }
}

pub struct Cursor {
    cursor: mongodb::Cursor<Document>,
    waiter: Waiter,
}

impl Cursor {
    pub(crate) async fn read_document(&mut self) -> StepResult<Option<Document>> {
        if !self.waiter.wait_for_response(self.cursor.advance()).await?.map_err(convert_error)? {
            return Ok(None);
        }
        match Document::try_from(self.cursor.current()) {
            Ok(document) => Ok(Some(document)),
            Err(error) => fail!(MalformedInput, "a document is not valid BSON: {error}"),
        }
    }
}

/// Empty text and 0 mean no timeout.
pub(crate) fn parse_timeout(label: &str, text: &str) -> StepResult<Option<Duration>> {
    match text.trim().parse::<i32>() {
        _ if text.trim().is_empty() => Ok(None),
        Ok(millis) => Ok((millis > 0).then(|| Duration::from_millis(millis as u64))),
        Err(_) => fail!(InvalidSetting, "{label} is {text:?}; expected a number of milliseconds"),
    }
}

async fn build_client_options(
    endpoint: MongoEndpoint<'_>,
    variables: &Variables,
    database_name: &str,
) -> StepResult<ClientOptions> {
    let resolve_or = |text: &str, default: &str| {
        Some(variables.substitute(text).trim().to_owned()).filter(|text| !text.is_empty()).unwrap_or(default.to_owned())
    };
    let settings = endpoint.options;
    let hosts = resolve_or(endpoint.hosts, "localhost");
    let mut client_options = ClientOptions::default();
    if hosts.contains("://") {
        client_options = ClientOptions::parse(&hosts).await.map_err(convert_error)?;
    } else {
        let port = resolve_or(endpoint.port, DEFAULT_PORT);
        let parse_host = |host: &str| {
            let has_port = host.contains(':') && !host.ends_with(']');
            ServerAddress::parse(if has_port { host.to_owned() } else { format!("{host}:{port}") })
                .map_err(convert_error)
        };
        client_options.hosts = hosts.split(',').map(str::trim).map(parse_host).collect::<StepResult<_>>()?;
        client_options.direct_connection = Some(client_options.hosts.len() == 1 && !settings.discover_members);
    }
    let connect_timeout = parse_timeout("Connection timeout", &settings.connect_timeout.resolve(variables))?;
    client_options.connect_timeout = connect_timeout.or(client_options.connect_timeout);
    client_options.server_selection_timeout =
        connect_timeout.or(client_options.server_selection_timeout).or(Some(DEFAULT_CONNECT_TIMEOUT));
    if settings.use_tls && !matches!(client_options.tls, Some(Tls::Enabled(_))) {
        let mut tls_options = TlsOptions::default();
        tls_options.ca_file_path = std::env::var_os("SSL_CERT_FILE").map(Into::into);
        client_options.tls = Some(Tls::Enabled(tls_options));
    }
    let user_name = variables.substitute(endpoint.user_name);
    if !user_name.is_empty() {
        let is_external = settings.mechanism == AuthMechanism::Plain;
        let mut credential = Credential::default();
        credential.username = Some(user_name);
        credential.password = Some(password::resolve(endpoint.password, variables));
        credential.source =
            Some(resolve_or(endpoint.auth_database, if is_external { "$external" } else { database_name }));
        credential.mechanism = match settings.mechanism {
            AuthMechanism::Negotiated => None,
            AuthMechanism::ScramSha1 => Some(options::AuthMechanism::ScramSha1),
            AuthMechanism::ScramSha256 => Some(options::AuthMechanism::ScramSha256),
            AuthMechanism::Plain => Some(options::AuthMechanism::Plain),
            AuthMechanism::ChallengeResponse => fail!(Unsupported, "the mechanism MONGODB-CR is not supported"),
        };
        client_options.credential = Some(credential);
    }
    Ok(client_options)
}

fn build_read_criteria(endpoint: MongoEndpoint<'_>) -> StepResult<SelectionCriteria> {
    let parse_tag_set = |text: &str| -> StepResult<TagSet> {
        let tags = parse_document(&if text.starts_with('{') { text.to_owned() } else { format!("{{{text}}}") })?;
        let to_text = |value: Bson| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Ok(tags.into_iter().map(|(name, value)| (name, to_text(value))).collect())
    };
    let texts = endpoint.tag_sets.split("#@#").map(str::trim).filter(|text| !text.is_empty());
    let tag_sets: Vec<_> = texts.map(parse_tag_set).collect::<StepResult<_>>().with_context(|| "Tag sets")?;
    let mut tag_options = ReadPreferenceOptions::default();
    tag_options.tag_sets = (!tag_sets.is_empty()).then_some(tag_sets);
    let options = Some(tag_options);
    Ok(SelectionCriteria::ReadPreference(match endpoint.options.read_preference {
        ReadPreference::Primary => options::ReadPreference::Primary,
        ReadPreference::PrimaryPreferred => options::ReadPreference::PrimaryPreferred { options },
        ReadPreference::Secondary => options::ReadPreference::Secondary { options },
        ReadPreference::SecondaryPreferred => options::ReadPreference::SecondaryPreferred { options },
        ReadPreference::Nearest => options::ReadPreference::Nearest { options },
    }))
}
