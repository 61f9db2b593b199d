//! Sends one alert to one target, by mail or webhook. Entry point: [`send_alert`].
//!
//! Invariants: a secret is read at each attempt, and is not kept; no error contains one, or a part of a webhook's URL.

mod message;
mod webhook;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, Message};
use samovar_api::alerts::MailEncryption;
use samovar_api::project::SecretReference;
use samovar_core::log::{Logger, truncate_text};
use samovar_io::network::mail::MailServer;
use samovar_io::{AccessMode, IoContext};
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::utility::mail::TlsMode;
use tokio_util::sync::CancellationToken;

pub use self::message::Alert;
use self::webhook::Webhook;
use super::project_file::{AlertTarget, AlertTransport, read_secret};

pub const SEND_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ERROR_BYTES: usize = 500;

/// An alert, and the target that it is sent to.
pub struct Envelope<'a> {
    /// Identifies the delivery.
    pub id: i64,
    pub alert: &'a Alert,
    /// The server's URL, without a path.
    pub public_url: &'a str,
    pub project_directory: &'a Path,
    pub target_name: &'a str,
    pub target: &'a AlertTarget,
}

/// Makes one attempt. The error may be stored and shown.
pub async fn send_alert(envelope: Envelope<'_>) -> Result<(), String> {
    let logger = Logger::new(LogLevel::Nothing, None);
    let io = IoContext::new(envelope.project_directory, AccessMode::ReadWrite, logger.clone());
    let result = tokio::time::timeout(SEND_TIMEOUT, transmit_alert(&envelope, &io)).await;
    let result = result.unwrap_or_else(|_| anyhow::bail!("the server did not respond within {SEND_TIMEOUT:?}"));
    result.map_err(|error| truncate_text(&logger.redact_secrets(&format!("{error:#}")), MAX_ERROR_BYTES))
}

async fn transmit_alert(envelope: &Envelope<'_>, io: &IoContext) -> Result<()> {
    let Envelope { alert, target, .. } = *envelope;
    let settings = &target.settings;
    let link = alert.build_link(envelope.public_url);
    let read_key = |key: &str, secret: &SecretReference| {
        let name = format!("alerts.{}.{key}", envelope.target_name);
        read_secret(envelope.project_directory, &name, secret).inspect(|value| io.logger().register_secret(value))
    };
    match &target.transport {
        AlertTransport::Mail { host, sender, recipients } => {
            let password = settings.password.as_ref().map(|secret| read_key("password", secret)).transpose()?;
            let (tls_mode, default_port) = match settings.encryption.unwrap_or(MailEncryption::StartTls) {
                MailEncryption::StartTls => (Some(TlsMode::StartTls), 587),
                MailEncryption::Tls => (Some(TlsMode::Implicit), 465),
                MailEncryption::None => (None, 25),
            };
            let port = settings.port.unwrap_or(default_port).to_string();
            let server = MailServer::new(host, &port, tls_mode, settings.user.clone().zip(password))?;
            let mail = build_mail(alert, &link, sender, recipients)?;
            Ok(server.send_mail(io.network(), &mail, &CancellationToken::new()).await?)
        }
        AlertTransport::Webhook { kind, url, proxy } => {
            let signing_secret = settings.signing_secret.as_ref().map(|secret| read_key("signing_secret", secret));
            let webhook = Webhook {
                kind: *kind,
                url: read_key("url", url)?,
                signing_secret: signing_secret.transpose()?,
                proxy: proxy.clone(),
            };
            webhook.list_url_parts().iter().for_each(|part| io.logger().register_secret(part));
            webhook.post_alert(io.network(), envelope.id, alert, &link).await
        }
    }
}

fn build_mail(alert: &Alert, link: &str, sender: &Mailbox, recipients: &[Mailbox]) -> Result<Message> {
    // It suppresses out-of-office replies (RFC 3834).
    let automatic_header = HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
    let builder = Message::builder().from(sender.clone()).subject(alert.format_title()).message_id(None);
    let builder = recipients.iter().fold(builder, |builder, recipient| builder.to(recipient.clone()));
    let text = format!("{}\n\n{link}\n", alert.format_lines().join("\n"));
    builder.raw_header(automatic_header).header(ContentType::TEXT_PLAIN).body(text).context("cannot build the mail")
}
