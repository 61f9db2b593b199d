//! Sends mail over SMTP. Certificates are verified against the system trust store.

use lettre::Message;
use samovar_core::error::{ErrorContext, StepResult};
use samovar_shared::steps::utility::mail::TlsMode;
use tokio_util::sync::CancellationToken;

use super::Network;
use super::http::Credentials;
use super::smtp::SmtpSession;
use super::socket::{DEFAULT_TIMEOUT, Endpoint, TimeoutPolicy, connect_tcp};

pub struct MailServer {
    endpoint: Endpoint,
    encryption: Option<TlsMode>,
    credentials: Option<Credentials>,
}

impl MailServer {
    pub fn new(
        host: &str,
        port: &str,
        encryption: Option<TlsMode>,
        credentials: Option<Credentials>,
    ) -> StepResult<Self> {
        let default_port = if encryption == Some(TlsMode::Implicit) { 465 } else { 25 };
        Ok(Self { endpoint: Endpoint::new(host, port, default_port)?, encryption, credentials })
    }

    /// If the server rejects any recipient, `mail` is not sent at all.
    pub async fn send_mail(&self, network: &Network, mail: &Message, stop_token: &CancellationToken) -> StepResult {
        network.access_mode.require_writes("send mail")?;
        self.credentials.iter().for_each(|(_, password)| network.logger.register_secret(password));
        let timeout_policy = TimeoutPolicy { timeout: DEFAULT_TIMEOUT, stop_token: stop_token.clone() };
        let session = timeout_policy
            .run(self.deliver_mail(network, mail))
            .await
            .with_context(|| format!("cannot send mail through {}", self.endpoint))?;
        // The mail is already accepted, so the response to QUIT is ignored.
        _ = TimeoutPolicy { timeout: std::time::Duration::from_secs(5), ..timeout_policy }.run(session.quit()).await;
        Ok(())
    }

    async fn deliver_mail(&self, network: &Network, mail: &Message) -> StepResult<SmtpSession> {
        let mut session = SmtpSession::new(connect_tcp(network, &self.endpoint, None).await?);
        if self.encryption == Some(TlsMode::Implicit) {
            session = session.upgrade_to_tls(&self.endpoint.host).await?;
        }
        session.read_greeting().await?;
        session.send_hello().await?;
        if self.encryption == Some(TlsMode::StartTls) {
            session = session.start_tls(&self.endpoint.host).await?;
        }
        if let Some(credentials) = &self.credentials {
            session.authenticate(credentials).await.with_context(|| "authentication failed")?;
        }
        session.send_message(mail.envelope(), &mail.formatted()).await.map(|()| session)
    }
}
