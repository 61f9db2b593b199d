//! The alert targets of the project file, and the deliveries to them. All times are Unix times in milliseconds.

use serde::{Deserialize, Serialize};

use crate::project::SecretReference;

/// A table `[alerts.NAME]`. It names the sources of its secrets, and holds none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    /// Required.
    #[serde(rename = "type")]
    pub kind: Option<AlertKind>,
    /// The default is all events.
    pub events: Option<Vec<AlertEvent>>,
    pub url: Option<SecretReference>,
    pub signing_secret: Option<SecretReference>,
    /// The `host:port` of an HTTP proxy.
    pub proxy: Option<String>,
    pub host: Option<String>,
    pub port: Option<u16>,
    /// The default is STARTTLS.
    pub encryption: Option<MailEncryption>,
    pub user: Option<String>,
    pub password: Option<SecretReference>,
    pub from: Option<String>,
    pub to: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum AlertKind {
    Mail,
    /// Samovar's own JSON.
    Webhook,
    Slack,
    Teams,
    DingTalk,
    WeCom,
    Feishu,
}

impl AlertKind {
    pub fn supports_signing(self) -> bool {
        matches!(self, Self::Webhook | Self::DingTalk | Self::Feishu)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum MailEncryption {
    StartTls,
    Tls,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum AlertEvent {
    Failure,
    Recovery,
    Overdue,
    /// Sent on request, whatever the target's `events` are.
    Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AlertTargetSummary {
    pub name: String,
    /// Only `type` and `events` for a role below editor.
    pub settings: AlertSettings,
    pub pending_count: u64,
    /// The delivery that is attempted next, if any, and then the latest ones.
    pub deliveries: Vec<Delivery>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// No further attempt is made.
    Failed,
}

/// One alert to one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Delivery {
    pub event: AlertEvent,
    /// `None` for a test.
    pub schedule: Option<String>,
    pub creation_time: i64,
    pub status: DeliveryStatus,
    pub attempt_count: u32,
    pub next_attempt_time: i64,
    /// Why the latest attempt failed, without secrets.
    pub error: Option<String>,
}
