//! Tests whether a host or a port accepts TCP connections. No data is sent.

use std::io::ErrorKind;

use samovar_core::error::StepResult;
use tokio::net::TcpStream;

use super::Network;
use super::socket::{Endpoint, open_tcp_stream};

const ECHO_PORT: u16 = 7;
/// Completes "a preview does not ...".
const PROBE_EFFECT: &str = "probe hosts";

impl Network {
    /// Fails unless `server` accepts a connection.
    pub async fn probe_port(&self, server: &Endpoint) -> StepResult {
        self.access_mode.require_writes(PROBE_EFFECT)?;
        open_tcp_stream(server).await.map(drop)
    }

    /// Fails unless `host` accepts or refuses a connection to its echo port. Either proves that it is reachable.
    pub async fn probe_host(&self, host: &str) -> StepResult {
        self.access_mode.require_writes(PROBE_EFFECT)?;
        match TcpStream::connect((host, ECHO_PORT)).await {
            Err(error) if error.kind() != ErrorKind::ConnectionRefused => Err(error.into()),
            _ => Ok(()),
        }
    }
}
