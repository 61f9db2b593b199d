//! Tests whether a mail server accepts an address as a recipient, without sending a message.

use std::time::Duration;

use hickory_resolver::Resolver;
use hickory_resolver::proto::rr::RData;
use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;
use tokio_util::sync::CancellationToken;

use super::Network;
use super::smtp::SmtpSession;
use super::socket::{Endpoint, TimeoutPolicy, connect_tcp};

const SMTP_PORT: u16 = 25;

pub struct RecipientProbe {
    network: Network,
    sender: String,
    timeout_policy: TimeoutPolicy,
}

impl RecipientProbe {
    /// `timeout` applies to the DNS lookup, and to the session with each server.
    pub fn new(network: &Network, sender: String, timeout: Duration, stop_token: &CancellationToken) -> Self {
        Self {
            network: network.clone(),
            sender,
            timeout_policy: TimeoutPolicy { timeout, stop_token: stop_token.clone() },
        }
    }

    /// Returns the reason why no server accepts `address`. `server` is `host` or `host:port`; if it is empty, the MX
    /// servers of the address's domain are tried in order of preference.
    pub async fn find_rejection(&self, address: &str, server: &str) -> StepResult<Option<String>> {
        self.network.access_mode.require_writes("connect to mail servers")?;
        match self.probe_servers(address, server).await {
            Err(StepError::Failed(cause)) => Ok(Some(cause.message)),
            result => result.map(|()| None),
        }
    }

    async fn probe_servers(&self, address: &str, server: &str) -> StepResult {
        let domain = address.rsplit('@').next().unwrap_or_default();
        let servers = match server {
            "" => self.timeout_policy.run(list_mail_servers(domain)).await?,
            _ => vec![server.to_owned()],
        };
        let mut result = Err(StepError::from_code(ErrorCode::Request, format!("the domain {domain} accepts no mail")));
        for server in servers {
            result = self.timeout_policy.run(self.probe_server(address, &server)).await;
            if !matches!(result, Err(StepError::Failed(_))) {
                break;
            }
        }
        result
    }

    async fn probe_server(&self, address: &str, server: &str) -> StepResult {
        let (host, port) = server.split_once(':').filter(|(_, port)| !port.contains(':')).unwrap_or((server, ""));
        let endpoint = Endpoint::new(host, port, SMTP_PORT)?;
        let mut session = SmtpSession::new(connect_tcp(&self.network, &endpoint, None).await?);
        session.read_greeting().await?;
        session.send_hello().await?;
        let result = session.send_envelope(&self.sender, address).await;
        // The result does not depend on the response to QUIT.
        _ = tokio::time::timeout(Duration::from_secs(1), session.quit()).await;
        result
    }
}

/// A domain without MX records is its own mail server (RFC 5321, section 5.1).
async fn list_mail_servers(domain: &str) -> StepResult<Vec<String>> {
    if let Some(literal) = domain.strip_prefix('[') {
        return Ok(vec![literal.trim_end_matches(']').to_owned()]);
    }
    let to_error = |cause| {
        StepError::from_code(ErrorCode::Connection, format!("cannot look up the mail servers of {domain}: {cause}"))
    };
    let resolver = Resolver::builder_tokio().and_then(|builder| builder.build()).map_err(to_error)?;
    let lookup = match resolver.mx_lookup(format!("{domain}.")).await {
        Err(cause) if cause.is_no_records_found() && !cause.is_nx_domain() => return Ok(vec![domain.to_owned()]),
        result => result.map_err(to_error)?,
    };
    let mut exchanges = Vec::new();
    for record in lookup.answers() {
        if let RData::MX(exchange) = &record.data
            && !exchange.exchange.is_root()
        {
            exchanges.push((exchange.preference, exchange.exchange.to_ascii()));
        }
    }
    exchanges.sort();
    Ok(exchanges.into_iter().map(|(_, host)| host).collect())
}
