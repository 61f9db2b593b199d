//! The clients that read mail: [`ImapSession`] and [`Pop3Session`].
//!
//! Invariants: reading changes nothing on the server, so a preview may do it, and every method that does change
//! something fails in a preview. A session holds one message in memory at a time.

mod imap;
mod pop3;

pub use imap::{ImapSession, SearchKey};
pub use pop3::Pop3Session;
use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_shared::error::ErrorCode;
use tokio_util::sync::CancellationToken;

use super::Network;
use super::http::Credentials;
use super::socket::{DEFAULT_TIMEOUT, Endpoint, TimeoutPolicy, Transport, connect_tls, open_tcp_stream};

/// The maximum size of one message. It is also the IMAP library's limit for one response.
pub const MAX_MESSAGE_BYTES: usize = 512 << 20;
/// Completes "a preview does not ...".
const WRITE_EFFECT: &str = "change mailboxes";

pub struct MailboxOptions {
    pub server: Endpoint,
    /// Implicit TLS.
    pub uses_tls: bool,
    pub credentials: Credentials,
}

#[derive(Default)]
pub struct StoredMessage {
    /// The one-based position in the mailbox.
    pub number: u32,
    /// Identifies the message to its session: the UID in IMAP, and otherwise `number`.
    pub id: u32,
    /// The RFC 5322 text, which may lack the body if that was not requested.
    pub content: Vec<u8>,
    /// The size of the whole message in bytes.
    pub size: u64,
    /// In milliseconds since 1970. POP3 does not report it.
    pub received_time: Option<i64>,
    pub flags: MessageFlags,
}

#[derive(Clone, Copy, Default)]
pub struct MessageFlags {
    pub is_recent: bool,
    pub is_seen: bool,
    pub is_answered: bool,
    pub is_flagged: bool,
    pub is_draft: bool,
    pub is_deleted: bool,
}

pub fn create_message_size_error() -> StepError {
    let message = format!("a message is larger than the limit of {} MB", MAX_MESSAGE_BYTES >> 20);
    StepError::from_code(ErrorCode::ResourceLimit, message)
}

async fn open_transport(
    network: &Network,
    options: &MailboxOptions,
    stop_token: &CancellationToken,
) -> StepResult<(Box<dyn Transport>, TimeoutPolicy)> {
    network.logger.register_secret(&options.credentials.1);
    let server = &options.server;
    let timeout_policy = TimeoutPolicy { timeout: DEFAULT_TIMEOUT, stop_token: stop_token.clone() };
    let mut transport: Box<dyn Transport> = Box::new(timeout_policy.run(open_tcp_stream(server)).await?);
    if options.uses_tls {
        let handshake = timeout_policy.run(connect_tls(transport, &server.host));
        transport = handshake.await.with_context(|| format!("cannot start TLS with {server}"))?;
    }
    Ok((transport, timeout_policy))
}
