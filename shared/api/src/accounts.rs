//! Users, what each may do, their logins and the audit log.
//!
//! Every time is Unix time in milliseconds. A type that holds a password or a token does not implement `Debug`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub const MIN_PASSWORD_CHARACTERS: usize = 12;
pub const DEFAULT_TOKEN_DAYS: u16 = 90;
pub const MAX_TOKEN_DAYS: u16 = 3650;
pub const AUDIT_PAGE_SIZE: u32 = 100;
/// The response header that holds the sender's current role, on a server with accounts.
pub const ROLE_HEADER: &str = "samovar-role";

/// Each role includes the permissions of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads files, reviews and run status, without secrets.
    Viewer,
    /// Starts and stops saved files, and reads logs.
    Operator,
    /// Saves, previews and runs unsaved documents, which equals a shell on the server.
    Editor,
    /// Manages accounts.
    Admin,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Viewer, Self::Operator, Self::Editor, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Operator => "operator",
            Self::Editor => "editor",
            Self::Admin => "admin",
        }
    }

    /// Whether the role may receive passwords and data rows.
    pub fn can_read_secrets(self) -> bool {
        self >= Self::Editor
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let role = Self::ALL.into_iter().find(|role| role.as_str() == name);
        role.ok_or_else(|| format!("unknown role {name:?}: expected viewer, operator, editor or admin"))
    }
}

/// The sender of a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Identity {
    /// `None` on a server without accounts.
    pub user: Option<String>,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LoginState {
    /// `None` if the request has no valid session or API token.
    pub identity: Option<Identity>,
    /// The server accepts logins through OpenID Connect.
    pub has_oidc: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AccountPassword {
    pub name: String,
    pub password: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NewSession {
    pub token: String,
    pub identity: Identity,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OidcRedirect {
    /// The provider's authorization URL.
    pub url: String,
    /// Binds the login to the browser that started it, which sends it back with the provider's response.
    pub ticket: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OidcCallback {
    pub ticket: String,
    pub state: String,
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Account {
    pub name: String,
    pub role: Role,
    /// The user logs in through OpenID Connect, and has no password.
    pub is_oidc: bool,
    /// The role comes from the provider's claim, and is updated at each login.
    pub is_role_from_claim: bool,
    pub last_login_time: Option<i64>,
}

pub type CredentialId = i64;

/// A session or an API token, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CredentialSummary {
    pub id: CredentialId,
    /// The name of a token, or the address and the user agent that started a session.
    pub label: String,
    /// The highest role that a token grants. `None` for a session.
    pub token_role: Option<Role>,
    pub creation_time: i64,
    /// Accurate to a minute.
    pub last_use_time: Option<i64>,
    pub expiry_time: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AccountDetails {
    pub account: Account,
    /// The latest first.
    pub credentials: Vec<CredentialSummary>,
    pub current_session: CredentialId,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PasswordChange {
    pub current_password: String,
    pub new_password: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TokenRequest {
    pub name: String,
    /// At most the role of the account.
    pub role: Role,
    pub lifetime_days: u16,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NewAccount {
    pub name: String,
    pub role: Role,
    /// `None` for a user who logs in through OpenID Connect.
    pub password: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AccountName {
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RoleAssignment {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct AuditQuery {
    pub user: Option<String>,
    /// Text that the action or its details contain.
    pub text: Option<String>,
    /// Selects the entries that precede the one with this id.
    pub before_id: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditEntry {
    pub id: i64,
    pub time: i64,
    /// `None` for a failed login under an unknown name.
    pub user: Option<String>,
    /// The client's IP address. `None` for the command line.
    pub address: Option<String>,
    /// Such as `file.save`.
    pub action: String,
    /// The objects of the action, such as `path="load.ktr"`.
    pub details: String,
    /// The HTTP status of an action that failed or was denied.
    pub error_status: Option<u16>,
}
