//! Sessions and API tokens. Both are bearer tokens of 256 random bits, which expire and can be revoked.

use std::time::Duration;

use samovar_api::accounts::{
    CredentialId, CredentialSummary, Identity, MAX_TOKEN_DAYS, NewSession, Role, TokenRequest,
};
use sha2::{Digest, Sha256};
use sqlx::SqliteConnection;

use super::users::get_account;
use super::{AccountStore, MILLISECONDS_PER_DAY, get_current_time, parse_stored_role};
use crate::service::{ErrorKind, ServiceError, ServiceResult, generate_secret};

/// Lets secret scanners and the request log recognise a token.
pub const TOKEN_PREFIX: &str = "smv_";
const MAX_LABEL_CHARACTERS: usize = 200;
/// A further login revokes the account's oldest session.
const MAX_SESSIONS_PER_ACCOUNT: i64 = 50;
const MAX_TOKENS_PER_ACCOUNT: i64 = 100;
const LAST_USE_RESOLUTION_MS: i64 = 60_000;

/// A valid session or API token.
#[derive(Clone, PartialEq, Eq)]
pub struct Credential {
    pub id: CredentialId,
    pub user: String,
    /// The role of the account, or that of the API token if it is lower.
    pub role: Role,
    pub is_session: bool,
    digest: String,
}

impl Credential {
    pub fn to_identity(&self) -> Identity {
        Identity { user: Some(self.user.clone()), role: self.role }
    }
}

struct NewCredential<'a> {
    account: &'a str,
    label: &'a str,
    token_role: Option<Role>,
    lifetime_ms: i64,
}

impl AccountStore {
    /// `None` if `token` is unknown, revoked or expired.
    pub async fn find_credential(&self, token: &str) -> ServiceResult<Option<Credential>> {
        if !token.starts_with(TOKEN_PREFIX) {
            return Ok(None);
        }
        self.find_by_digest(compute_token_digest(token)).await
    }

    /// Whether `credential` is still valid, and has the same role.
    pub async fn is_unchanged(&self, credential: &Credential) -> ServiceResult<bool> {
        Ok(self.find_by_digest(credential.digest.clone()).await?.as_ref() == Some(credential))
    }

    async fn find_by_digest(&self, digest: String) -> ServiceResult<Option<Credential>> {
        let now = get_current_time();
        let select = sqlx::query_as::<_, (CredentialId, String, String, Option<String>, Option<i64>)>(
            "SELECT id, name, role, token_role, last_use_time FROM credentials JOIN accounts ON name = account
             WHERE digest = ? AND expiry_time > ?",
        );
        let row = select.bind(&digest).bind(now).fetch_optional(&self.pool).await?;
        let Some((id, user, role, token_role, last_use_time)) = row else { return Ok(None) };
        if last_use_time.is_none_or(|time| now - time > LAST_USE_RESOLUTION_MS) {
            // A full disk must not lock users out.
            let update = sqlx::query("UPDATE credentials SET last_use_time = ? WHERE id = ?");
            _ = update.bind(now).bind(id).execute(&self.pool).await;
        }
        let role = parse_stored_role(&role)?.min(token_role.as_deref().map_or(Ok(Role::Admin), parse_stored_role)?);
        Ok(Some(Credential { id, user, role, is_session: token_role.is_none(), digest }))
    }

    /// `verified_hash` is the password hash that the login was verified against, which may have been replaced since.
    pub(super) async fn create_session(
        &self,
        name: &str,
        verified_hash: Option<&str>,
        label: &str,
        lifetime: Duration,
    ) -> ServiceResult<NewSession> {
        let mut transaction = self.begin_write().await?;
        let update = sqlx::query("UPDATE accounts SET last_login_time = ? WHERE name = ? AND password_hash IS ?");
        let update = update.bind(get_current_time()).bind(name).bind(verified_hash);
        if update.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(ServiceError::new(ErrorKind::Unauthenticated, "The account changed during the login."));
        }
        let account = get_account(&mut transaction, name).await?;
        let label: String = label.chars().take(MAX_LABEL_CHARACTERS).collect();
        let lifetime_ms = lifetime.as_millis() as i64;
        let session = NewCredential { account: &account.name, label: &label, token_role: None, lifetime_ms };
        let token = insert_credential(&mut transaction, session).await?;
        let delete = sqlx::query(
            "DELETE FROM credentials WHERE id IN
             (SELECT id FROM credentials WHERE account = ? AND token_role IS NULL ORDER BY id DESC LIMIT -1 OFFSET ?)",
        );
        delete.bind(name).bind(MAX_SESSIONS_PER_ACCOUNT).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(NewSession { token, identity: Identity { user: Some(account.name), role: account.role } })
    }

    /// Returns the secret of a new API token of the account `name`.
    pub async fn create_token(&self, name: &str, request: &TokenRequest) -> ServiceResult<String> {
        let TokenRequest { name: label, role, lifetime_days } = request;
        if !(1..=MAX_LABEL_CHARACTERS).contains(&label.trim().chars().count()) {
            let message = format!("The name of a token must have 1 to {MAX_LABEL_CHARACTERS} characters.");
            return Err(ServiceError::invalid_input(message));
        }
        if !(1..=MAX_TOKEN_DAYS).contains(lifetime_days) {
            let message = format!("The lifetime of a token must be 1 to {MAX_TOKEN_DAYS} days, not {lifetime_days}.");
            return Err(ServiceError::invalid_input(message));
        }
        let mut transaction = self.begin_write().await?;
        let account = get_account(&mut transaction, name).await?;
        if *role > account.role {
            let message = format!("A token cannot have the role {role}: its account has the role {}.", account.role);
            return Err(ServiceError::invalid_input(message));
        }
        let lifetime_ms = i64::from(*lifetime_days) * MILLISECONDS_PER_DAY;
        let credential =
            NewCredential { account: &account.name, label: label.trim(), token_role: Some(*role), lifetime_ms };
        let token = insert_credential(&mut transaction, credential).await?;
        let select = sqlx::query_scalar("SELECT count(token_role) FROM credentials WHERE account = ?");
        let token_count: i64 = select.bind(name).fetch_one(&mut *transaction).await?;
        if token_count > MAX_TOKENS_PER_ACCOUNT {
            let message = format!("An account can have at most {MAX_TOKENS_PER_ACCOUNT} tokens. Revoke one first.");
            return Err(ServiceError::conflict(message));
        }
        transaction.commit().await?;
        Ok(token)
    }

    /// Returns the valid sessions and API tokens of the account `name`, the latest first.
    pub async fn list_credentials(&self, name: &str) -> ServiceResult<Vec<CredentialSummary>> {
        let select = sqlx::query_as::<_, (CredentialId, String, Option<String>, i64, Option<i64>, i64)>(
            "SELECT id, label, token_role, creation_time, last_use_time, expiry_time FROM credentials
             WHERE account = ? AND expiry_time > ? ORDER BY id DESC",
        );
        let rows = select.bind(name).bind(get_current_time()).fetch_all(&self.pool).await?;
        rows.into_iter()
            .map(|(id, label, token_role, creation_time, last_use_time, expiry_time)| {
                let token_role = token_role.as_deref().map(parse_stored_role).transpose()?;
                Ok(CredentialSummary { id, label, token_role, creation_time, last_use_time, expiry_time })
            })
            .collect()
    }

    /// Revokes the session or API token `id` of the account `name`, or all of them if `id` is `None`.
    pub async fn revoke_credentials(&self, name: &str, id: Option<CredentialId>) -> ServiceResult<()> {
        self.get_account(name).await?;
        let delete = sqlx::query("DELETE FROM credentials WHERE account = ? AND id = coalesce(?, id)");
        match (delete.bind(name).bind(id).execute(&self.pool).await?.rows_affected(), id) {
            (0, Some(id)) => {
                Err(ServiceError::not_found(format!("{name:?} has no session or token with the id {id}.")))
            }
            _ => Ok(()),
        }
    }
}

/// Returns the secret of the new credential, and deletes the expired ones.
async fn insert_credential(connection: &mut SqliteConnection, credential: NewCredential<'_>) -> ServiceResult<String> {
    let now = get_current_time();
    sqlx::query("DELETE FROM credentials WHERE expiry_time <= ?").bind(now).execute(&mut *connection).await?;
    let token = format!("{TOKEN_PREFIX}{}", generate_secret()?);
    let insert = sqlx::query(
        "INSERT INTO credentials (digest, account, label, token_role, creation_time, expiry_time)
         VALUES (?, ?, ?, ?, ?, ?)",
    );
    let insert = insert.bind(compute_token_digest(&token)).bind(credential.account).bind(credential.label);
    let insert = insert.bind(credential.token_role.map(Role::as_str)).bind(now).bind(now + credential.lifetime_ms);
    insert.execute(connection).await?;
    Ok(token)
}

fn compute_token_digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
