//! The HTTP API between the web UI and the server.
//!
//! [`Route`] lists every endpoint. The other modules, and `samovar_shared::api`, define the JSON request and response
//! bodies. No engine crate depends on this one, so a change here does not recompile the engine.

pub mod accounts;
pub mod alerts;
pub mod carte;
pub mod history;
pub mod project;
mod route;
pub mod runs;
pub mod schedules;
pub mod settings_files;
pub mod snapshots;
pub mod throughput;
pub mod timeline;

#[cfg(feature = "schema")]
pub use route::{BodySchema, RouteSchema};
pub use route::{Method, Route};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The maximum size of a request body, and therefore of a Kettle file.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// The WebSocket subprotocol that the server selects.
pub const SOCKET_PROTOCOL: &str = "samovar";

/// A browser cannot add headers to a WebSocket, so it offers the token as a second subprotocol.
pub const SOCKET_TOKEN_PREFIX: &str = "token.";

/// The body of every error response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErrorResponse {
    pub message: String,
}

/// Encodes `header` as one line of JSON followed by `document`, which keeps its original encoding.
pub fn encode_with_document(header: &impl Serialize, document: &[u8]) -> Vec<u8> {
    let mut body = serde_json::to_vec(header).expect("API types are plain data");
    body.push(b'\n');
    body.extend_from_slice(document);
    body
}

/// Splits a body from [`encode_with_document`] into its header and document.
pub fn decode_with_document<T: DeserializeOwned>(body: &[u8]) -> serde_json::Result<(T, &[u8])> {
    let header_end = memchr::memchr(b'\n', body).unwrap_or(body.len());
    let header = serde_json::from_slice(&body[..header_end])?;
    Ok((header, body.get(header_end + 1..).unwrap_or_default()))
}
