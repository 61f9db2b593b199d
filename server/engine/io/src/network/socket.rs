//! TCP support shared by the mail and file transfer clients: connections with an optional proxy, TLS, and timeouts.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::common::ssh::ProxyType;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_socks::tcp::Socks5Stream;
use tokio_util::sync::CancellationToken;

use super::Network;
use super::http::{Credentials, build_tls_config};

/// Applies where Kettle has no timeout.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// The chunk size of a file transfer.
pub(super) const CHUNK_BYTES: u64 = 1 << 16;
const MAX_PROXY_RESPONSE_BYTES: usize = 1 << 14;

#[derive(Clone)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    /// An empty `port` means `default_port`.
    pub fn new(host: &str, port: &str, default_port: u16) -> StepResult<Self> {
        let host = host.trim();
        let port = port.trim();
        if host.is_empty() || host.contains(|c: char| c.is_whitespace() || c.is_control() || c == ',') {
            fail!(InvalidSetting, "{host:?} is not a valid host name");
        }
        let Ok(port) = (if port.is_empty() { Ok(default_port) } else { port.parse() }) else {
            fail!(InvalidSetting, "{port:?} is not a port number");
        };
        Ok(Self { host: host.to_owned(), port })
    }
}

impl Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(formatter, "[{host}]:{port}") } else { write!(formatter, "{host}:{port}") }
    }
}

#[derive(Clone)]
pub struct Proxy {
    pub protocol: ProxyType,
    pub endpoint: Endpoint,
    pub credentials: Option<Credentials>,
}

/// Cancels a network operation when `stop_token` is cancelled or `timeout` expires.
#[derive(Clone)]
pub(super) struct TimeoutPolicy {
    pub timeout: Duration,
    pub stop_token: CancellationToken,
}

impl TimeoutPolicy {
    pub async fn run<T, E: ClientError>(&self, operation: impl Future<Output = Result<T, E>>) -> StepResult<T> {
        match self.stop_token.run_until_cancelled(tokio::time::timeout(self.timeout, operation)).await {
            Some(Ok(result)) => result.map_err(ClientError::into_step_error).with_default_code(ErrorCode::Request),
            Some(Err(_)) => fail!(Timeout, "the server did not respond within {:?}", self.timeout),
            None => Err(StepError::Stopped),
        }
    }
}

pub(super) async fn connect_tcp(network: &Network, server: &Endpoint, proxy: Option<&Proxy>) -> StepResult<TcpStream> {
    if !network.is_for_file_system {
        network.access_mode.require_writes("connect to mail or file servers")?;
    }
    let stream = open_tcp_stream(proxy.map_or(server, |proxy| &proxy.endpoint)).await?;
    let Some(Proxy { protocol, endpoint, credentials }) = proxy else { return Ok(stream) };
    credentials.iter().for_each(|(_, password)| network.logger.register_secret(password));
    let tunnel = match protocol {
        ProxyType::Http => open_http_tunnel(stream, server, credentials.as_ref()).await,
        ProxyType::Socks => open_socks_tunnel(stream, server, credentials.as_ref()).await,
    };
    tunnel.with_context(|| format!("the proxy {endpoint} cannot connect to {server}"))
}

/// The caller applies the access mode.
pub(super) async fn open_tcp_stream(server: &Endpoint) -> StepResult<TcpStream> {
    let stream = TcpStream::connect((&*server.host, server.port))
        .await
        .with_context(|| format!("cannot connect to {server}"))
        .with_default_code(ErrorCode::Connection)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// A TCP connection, with or without TLS.
pub(super) trait Transport: AsyncRead + AsyncWrite + fmt::Debug + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + fmt::Debug + Send + Unpin> Transport for T {}

/// The connector verifies certificates against the system trust store.
pub(super) fn create_tls_connector() -> StepResult<TlsConnector> {
    Ok(Arc::new(build_tls_config(None)?).into())
}

pub(super) async fn connect_tls(transport: Box<dyn Transport>, host: &str) -> StepResult<Box<dyn Transport>> {
    let server_name = rustls::pki_types::ServerName::try_from(host.to_owned()).map_err(StepError::new)?;
    let connector = create_tls_connector()?;
    Ok(Box::new(connector.connect(server_name, transport).await?))
}

async fn open_socks_tunnel(
    stream: TcpStream,
    server: &Endpoint,
    credentials: Option<&Credentials>,
) -> StepResult<TcpStream> {
    let target = (&*server.host, server.port);
    let tunnel = match credentials {
        Some((user, password)) => Socks5Stream::connect_with_password_and_socket(stream, target, user, password).await,
        None => Socks5Stream::connect_with_socket(stream, target).await,
    };
    tunnel.map(Socks5Stream::into_inner).map_err(StepError::new)
}

async fn open_http_tunnel(
    mut stream: TcpStream,
    server: &Endpoint,
    credentials: Option<&Credentials>,
) -> StepResult<TcpStream> {
    let encoded_credentials = credentials.map(|(user, password)| BASE64_STANDARD.encode(format!("{user}:{password}")));
    let authorization = encoded_credentials
        .map(|authorization| format!("Proxy-Authorization: Basic {authorization}\r\n"))
        .unwrap_or_default();
    stream.write_all(format!("CONNECT {server} HTTP/1.1\r\nHost: {server}\r\n{authorization}\r\n").as_bytes()).await?;
    // Reads one byte at a time, since the server's greeting may follow in the same packet.
    let mut response = Vec::new();
    while !response.ends_with(b"\r\n\r\n") {
        if response.len() == MAX_PROXY_RESPONSE_BYTES {
            fail!(Connection, "its response is not HTTP");
        }
        response.push(stream.read_u8().await?);
    }
    let response = String::from_utf8_lossy(&response);
    let status = response.lines().next().and_then(|line| line.split_once(' ')).unwrap_or_default().1;
    if !status.starts_with('2') {
        fail!(Connection, "it responded with {status}");
    }
    Ok(stream)
}

/// An error of a network client library.
pub trait ClientError {
    fn into_step_error(self) -> StepError;
}

impl ClientError for StepError {
    fn into_step_error(self) -> StepError {
        self
    }
}

impl ClientError for std::io::Error {
    fn into_step_error(self) -> StepError {
        self.into()
    }
}
