//! The tables `[alerts.NAME]`.
//!
//! Invariant: a URL or a password is accepted only as a reference to a secret, and no error quotes one.

use lettre::message::Mailbox;
use samovar_api::alerts::{AlertKind, AlertSettings};
use samovar_api::project::SecretReference;
use samovar_io::network::socket::Endpoint;
use toml_edit::InlineTable;

use super::tables::{Definition, InvalidKey};

pub struct AlertTarget {
    pub settings: AlertSettings,
    pub transport: AlertTransport,
}

pub enum AlertTransport {
    Mail { host: String, sender: Mailbox, recipients: Vec<Mailbox> },
    Webhook { kind: AlertKind, url: SecretReference, proxy: Option<(String, u16)> },
}

fn create_secret_error(key: &'static str) -> InvalidKey {
    let message = format!(r#"{key} is a secret: write {{ env = "NAME" }} or {{ file = "path" }}, not its value"#);
    InvalidKey::new(key, message)
}

impl Definition for AlertTarget {
    const SECTION: &str = "alerts";
    type Settings = AlertSettings;

    /// The deserializer's own error would quote the value.
    fn prepare_table(table: &mut InlineTable) -> Result<(), InvalidKey> {
        for key in ["url", "signing_secret", "password"] {
            let is_reference = |reference: &InlineTable| {
                reference.len() == 1
                    && reference.iter().all(|(key, name)| matches!(key, "env" | "file") && name.is_str())
            };
            if table.get(key).is_some_and(|value| !value.as_inline_table().is_some_and(is_reference)) {
                return Err(create_secret_error(key));
            }
        }
        Ok(())
    }

    fn from_settings(settings: AlertSettings) -> Result<Self, InvalidKey> {
        let kind = settings.kind.ok_or_else(|| {
            InvalidKey::new("type", "type is missing; expected mail, webhook, slack, teams, dingtalk, wecom or feishu")
        })?;
        let is_mail = kind == AlertKind::Mail;
        let unused_keys = [
            ("url", is_mail && settings.url.is_some()),
            ("proxy", is_mail && settings.proxy.is_some()),
            ("signing_secret", !kind.supports_signing() && settings.signing_secret.is_some()),
            ("host", !is_mail && settings.host.is_some()),
            ("port", !is_mail && settings.port.is_some()),
            ("encryption", !is_mail && settings.encryption.is_some()),
            ("user", !is_mail && settings.user.is_some()),
            ("password", !is_mail && settings.password.is_some()),
            ("from", !is_mail && settings.from.is_some()),
            ("to", !is_mail && !settings.to.is_empty()),
        ];
        if let Some((key, _)) = unused_keys.into_iter().find(|(_, is_unused)| *is_unused) {
            return Err(InvalidKey::new(key, format!("{key} does not apply to this type of alert target")));
        }
        let secrets =
            [("url", &settings.url), ("signing_secret", &settings.signing_secret), ("password", &settings.password)];
        for (key, secret) in secrets {
            if secret.as_ref().is_some_and(|secret| !is_source_name(secret)) {
                return Err(create_secret_error(key));
            }
        }
        let transport = if is_mail { parse_mail_transport(&settings)? } else { parse_webhook(kind, &settings)? };
        Ok(Self { settings, transport })
    }

    fn settings(&self) -> &AlertSettings {
        &self.settings
    }
}

/// Detects a URL that was pasted in place of the name of its source.
fn is_source_name(secret: &SecretReference) -> bool {
    let (SecretReference::ProcessVariable(name) | SecretReference::File(name)) = secret;
    !name.is_empty() && !name.contains("://")
}

fn create_missing_error(key: &'static str) -> InvalidKey {
    InvalidKey::new(key, format!("{key} is missing"))
}

fn parse_mail_transport(settings: &AlertSettings) -> Result<AlertTransport, InvalidKey> {
    let parse_mailbox = |key, text: &str| {
        text.parse::<Mailbox>()
            .map_err(|_| InvalidKey::new(key, format!("{key} has {text:?}, which is not a mail address")))
    };
    let host = settings.host.as_deref().ok_or_else(|| create_missing_error("host"))?;
    let endpoint = Endpoint::new(host, "", 0).map_err(|error| InvalidKey::new("host", error.to_string()))?;
    if settings.user.is_some() != settings.password.is_some() {
        return Err(create_missing_error(if settings.user.is_some() { "password" } else { "user" }));
    }
    if settings.to.is_empty() {
        return Err(create_missing_error("to"));
    }
    Ok(AlertTransport::Mail {
        host: endpoint.host,
        sender: parse_mailbox("from", settings.from.as_deref().ok_or_else(|| create_missing_error("from"))?)?,
        recipients: settings.to.iter().map(|text| parse_mailbox("to", text)).collect::<Result<_, _>>()?,
    })
}

fn parse_webhook(kind: AlertKind, settings: &AlertSettings) -> Result<AlertTransport, InvalidKey> {
    let parse_proxy = |text: &str| {
        let (host, port) = text.rsplit_once(':').filter(|(host, _)| !host.is_empty() && !host.contains(['/', '@']))?;
        Some((host.to_owned(), port.parse::<u16>().ok()?))
    };
    let create_proxy_error = || InvalidKey::new("proxy", "proxy must be a host and a port, such as \"proxy:3128\"");
    Ok(AlertTransport::Webhook {
        kind,
        url: settings.url.clone().ok_or_else(|| create_missing_error("url"))?,
        proxy: settings.proxy.as_deref().map(|text| parse_proxy(text).ok_or_else(create_proxy_error)).transpose()?,
    })
}
