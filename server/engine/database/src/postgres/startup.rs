//! Opens a PostgreSQL connection: TLS negotiation, authentication, and the key that cancels its statements.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::BytesMut;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, ToSocketAddrs};
use tokio_rustls::TlsConnector;

use super::tls::{SslMode, build_client_config};
use super::transport::{Transport, parse_error};
use crate::driver::{ConnectionConfig, KEEPALIVE};
use crate::error::ConnectError;

/// `invalid_authorization_specification`: no line of pg_hba.conf matches the connection.
const NO_HBA_ENTRY: &str = "28000";

/// Identifies a session to the server, or to the pooler in front of it.
#[derive(Clone, Copy)]
pub struct CancelKey {
    server: SocketAddr,
    uses_tls: bool,
    pub process_id: i32,
    secret_key: i32,
}

/// As in libpq and pgJDBC, `prefer` and `allow` try the other transport if the first is rejected.
pub async fn start_session(
    config: &ConnectionConfig,
    parameters: &[(&str, &str)],
) -> Result<(Transport, CancelKey), ConnectError> {
    let mode = SslMode::from_url(&config.jdbc_url)?;
    let try_connect = async |mode: SslMode, uses_tls: &mut bool| {
        let stream = open_socket((config.jdbc_url.host.as_str(), config.jdbc_url.port)).await?;
        let server = stream.peer_addr()?;
        let mut transport = negotiate_tls(stream, config, mode, uses_tls).await?;
        frontend::startup_message(parameters.iter().copied(), &mut transport.output)?;
        let (process_id, secret_key) = authenticate(&mut transport, config).await?;
        Ok((transport, CancelKey { server, uses_tls: *uses_tls, process_id, secret_key }))
    };
    let is_rejected = |error: &ConnectError| match error {
        ConnectError::Server(error) => error.sql_state == NO_HBA_ENTRY,
        error => matches!(error, ConnectError::Tls(_)),
    };
    let mut uses_tls = false;
    let first_error = match try_connect(mode, &mut uses_tls).await {
        Err(error) if is_rejected(&error) => error,
        result => return result,
    };
    let fallback_mode = match mode {
        SslMode::Prefer if uses_tls => SslMode::Disable,
        SslMode::Allow => SslMode::Require,
        _ => return Err(first_error),
    };
    match try_connect(fallback_mode, &mut false).await {
        Err(error) if is_rejected(&error) => Err(first_error),
        result => {
            if result.is_ok() && mode == SslMode::Prefer {
                config.report_tls_fallback(&first_error);
            }
            result
        }
    }
}

/// Sets `uses_tls` once the server has agreed to TLS.
async fn negotiate_tls(
    mut stream: tokio::net::TcpStream,
    config: &ConnectionConfig,
    mode: SslMode,
    uses_tls: &mut bool,
) -> Result<Transport, ConnectError> {
    if mode < SslMode::Prefer {
        return Ok(Transport::new(Box::new(stream)));
    }
    let mut request = BytesMut::new();
    frontend::ssl_request(&mut request);
    stream.write_all(&request).await?;
    match stream.read_u8().await? {
        b'S' => *uses_tls = true,
        b'N' if mode == SslMode::Prefer => return Ok(Transport::new(Box::new(stream))),
        b'N' => return Err(ConnectError::Tls("the server does not support TLS".to_owned())),
        b'E' => return Err(ConnectError::Other("the server cannot accept another connection".to_owned())),
        byte => return Err(ConnectError::Protocol(format!("unexpected response {byte:#04x} to SSLRequest"))),
    }
    let host =
        ServerName::try_from(config.jdbc_url.host.clone()).map_err(|error| ConnectError::Tls(error.to_string()))?;
    let handshake = TlsConnector::from(Arc::new(build_client_config(config, mode)?)).connect(host, stream).await;
    Ok(Transport::new(Box::new(handshake.map_err(|error| ConnectError::Tls(error.to_string()))?)))
}

/// Reads up to the first ReadyForQuery, and returns the process ID and the secret key of BackendKeyData.
async fn authenticate(transport: &mut Transport, config: &ConnectionConfig) -> Result<(i32, i32), ConnectError> {
    let password = config.jdbc_url.password.as_bytes();
    let mut scram = None;
    let mut key_data = (0, 0);
    loop {
        let message = transport.receive().await?;
        let output = &mut transport.output;
        match (message, &mut scram) {
            (Message::AuthenticationCleartextPassword, None) => frontend::password_message(password, output)?,
            (Message::AuthenticationMd5Password(body), None) => {
                let hash = md5_hash(get_user_name(config).as_bytes(), password, body.salt());
                frontend::password_message(hash.as_bytes(), output)?;
            }
            (Message::AuthenticationSasl(_), None) => {
                let exchange = scram.insert(ScramSha256::new(password, ChannelBinding::unsupported()));
                frontend::sasl_initial_response(SCRAM_SHA_256, exchange.message(), output)?;
            }
            (Message::AuthenticationSaslContinue(body), Some(exchange)) => {
                exchange.update(body.data())?;
                frontend::sasl_response(exchange.message(), output)?;
            }
            (Message::AuthenticationSaslFinal(body), Some(exchange)) => {
                exchange.finish(body.data())?;
                scram = None;
            }
            (Message::AuthenticationOk, None) => {}
            (Message::BackendKeyData(body), None) => key_data = (body.process_id(), body.secret_key()),
            (Message::ReadyForQuery(_), None) => return Ok(key_data),
            (Message::ErrorResponse(body), _) => return Err(ConnectError::Server(parse_error(&body))),
            _ => {
                let methods = "trust, password, md5, scram-sha-256 and cert";
                return Err(ConnectError::Other(format!("the server's authentication method is none of {methods}")));
            }
        }
    }
}

/// Defaults to the operating system's user, as in pgJDBC.
pub fn get_user_name(config: &ConnectionConfig) -> String {
    let get_system_user = || ["PGUSER", "USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    Some(config.jdbc_url.user.clone()).filter(|user| !user.is_empty()).or_else(get_system_user).unwrap_or_default()
}

/// Sends a CancelRequest, and waits until the server has processed it and closed that connection.
pub async fn cancel_statement(key: CancelKey, config: &ConnectionConfig) -> Result<(), ConnectError> {
    let mode = if key.uses_tls { SslMode::from_url(&config.jdbc_url)? } else { SslMode::Disable };
    let mut transport = negotiate_tls(open_socket(key.server).await?, config, mode, &mut false).await?;
    frontend::cancel_request(key.process_id, key.secret_key, &mut transport.output);
    transport.receive().await.ok();
    Ok(())
}

#[expect(clippy::disallowed_methods, reason = "a driver applies the access mode itself")]
async fn open_socket(server: impl ToSocketAddrs) -> std::io::Result<TcpStream> {
    let stream = TcpStream::connect(server).await?;
    stream.set_nodelay(true)?;
    socket2::SockRef::from(&stream).set_tcp_keepalive(&KEEPALIVE)?;
    Ok(stream)
}
