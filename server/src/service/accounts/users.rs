//! Creates, changes and removes accounts.
//!
//! Invariants: no operation of an admin removes the last admin. An account has either a password or an OpenID Connect
//! subject, so a provider can never log in to an account that has a password.

use samovar_api::accounts::{Account, CredentialId, NewAccount, Role};
use sqlx::SqliteConnection;

use super::oidc::OidcUser;
use super::{AccountStore, parse_stored_role};
use crate::service::{ServiceError, ServiceResult, autosaves};

const MAX_NAME_CHARACTERS: usize = 254;

type AccountRow = (String, String, bool, bool, Option<i64>);

impl AccountStore {
    pub async fn list_accounts(&self) -> ServiceResult<Vec<Account>> {
        let select = sqlx::query_as(
            "SELECT name, role, password_hash IS NULL, is_role_from_claim, last_login_time FROM accounts ORDER BY name",
        );
        select.fetch_all(&self.pool).await?.into_iter().map(convert_row).collect()
    }

    /// `name` matches in any case of its ASCII letters.
    pub async fn get_account(&self, name: &str) -> ServiceResult<Account> {
        get_account(&mut *self.pool.acquire().await?, name).await
    }

    pub async fn add_account(&self, NewAccount { name, role, password }: NewAccount) -> ServiceResult<()> {
        validate_name(&name)?;
        let password_hash = match password {
            Some(password) => Some(self.hasher.hash_password(password).await?),
            None => None,
        };
        let insert = sqlx::query("INSERT OR IGNORE INTO accounts (name, role, password_hash) VALUES (?, ?, ?)");
        match insert.bind(&name).bind(role.as_str()).bind(password_hash).execute(&self.pool).await?.rows_affected() {
            0 => Err(ServiceError::conflict(format!("An account named {name:?} already exists."))),
            _ => Ok(()),
        }
    }

    /// From then on, the provider's claim does not change the role.
    pub async fn assign_role(&self, name: &str, role: Role) -> ServiceResult<()> {
        let mut transaction = self.begin_write().await?;
        let account = get_account(&mut transaction, name).await?;
        if role != Role::Admin {
            reject_last_admin(&mut transaction, &account).await?;
        }
        let update = sqlx::query("UPDATE accounts SET role = ?, is_role_from_claim = 0 WHERE name = ?");
        update.bind(role.as_str()).bind(name).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Replaces the password, and revokes every session but `retained_session`.
    pub async fn set_password(
        &self,
        name: &str,
        password: String,
        retained_session: Option<CredentialId>,
    ) -> ServiceResult<()> {
        let password_hash = self.hasher.hash_password(password).await?;
        let mut transaction = self.begin_write().await?;
        if get_account(&mut transaction, name).await?.is_oidc {
            let message = format!("{name:?} logs in through OpenID Connect, and has no password.");
            return Err(ServiceError::invalid_input(message));
        }
        let update = sqlx::query("UPDATE accounts SET password_hash = ? WHERE name = ?");
        update.bind(password_hash).bind(name).execute(&mut *transaction).await?;
        let delete = sqlx::query("DELETE FROM credentials WHERE account = ? AND token_role IS NULL AND id IS NOT ?");
        delete.bind(name).bind(retained_session).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn remove_account(&self, name: &str) -> ServiceResult<()> {
        let mut transaction = self.begin_write().await?;
        let account = get_account(&mut transaction, name).await?;
        reject_last_admin(&mut transaction, &account).await?;
        sqlx::query("DELETE FROM accounts WHERE name = ?").bind(name).execute(&mut *transaction).await?;
        // Otherwise a later account with the same name would receive them.
        autosaves::remove_user_autosaves(&self.data_directory, &account.name)?;
        Ok(transaction.commit().await?)
    }

    pub(super) async fn find_password_hash(&self, name: &str) -> ServiceResult<Option<String>> {
        let select = sqlx::query_scalar::<_, Option<String>>("SELECT password_hash FROM accounts WHERE name = ?");
        Ok(select.bind(name).fetch_optional(&self.pool).await?.flatten())
    }

    /// Returns the name of the account of `user`, whom the provider has authenticated. The first login links the subject
    /// to an account that an admin has added, or creates one if the claim grants a role.
    pub(super) async fn resolve_oidc_account(&self, user: &OidcUser) -> ServiceResult<String> {
        let mut transaction = self.begin_write().await?;
        let select = sqlx::query_as(
            "SELECT name, is_role_from_claim FROM accounts
             WHERE oidc_subject = ? OR name = ? AND oidc_subject IS NULL AND password_hash IS NULL
             ORDER BY oidc_subject IS NULL LIMIT 1",
        );
        let row: Option<(String, bool)> =
            select.bind(&user.subject).bind(&user.name).fetch_optional(&mut *transaction).await?;
        let name = match (row, user.role) {
            (Some((name, false)), _) => {
                let update = sqlx::query("UPDATE accounts SET oidc_subject = ? WHERE name = ?");
                update.bind(&user.subject).bind(&name).execute(&mut *transaction).await?;
                Some(name)
            }
            (Some((name, true)), Some(role)) => {
                let update = sqlx::query("UPDATE accounts SET role = ? WHERE name = ?");
                update.bind(role.as_str()).bind(&name).execute(&mut *transaction).await?;
                Some(name)
            }
            (Some((name, true)), None) => {
                sqlx::query("DELETE FROM credentials WHERE account = ?").bind(&name).execute(&mut *transaction).await?;
                let update = sqlx::query("UPDATE accounts SET role = 'viewer' WHERE name = ?");
                update.bind(&name).execute(&mut *transaction).await?;
                None
            }
            (None, Some(role)) => {
                validate_name(&user.name)?;
                let insert = sqlx::query(
                    "INSERT OR IGNORE INTO accounts (name, role, is_role_from_claim, oidc_subject) VALUES (?, ?, 1, ?)",
                );
                let insert = insert.bind(&user.name).bind(role.as_str()).bind(&user.subject);
                if insert.execute(&mut *transaction).await?.rows_affected() == 0 {
                    let message = format!("The name {:?} belongs to another account. Contact an admin.", user.name);
                    return Err(ServiceError::forbidden(message));
                }
                Some(user.name.clone())
            }
            (None, None) => None,
        };
        transaction.commit().await?;
        name.ok_or_else(|| {
            ServiceError::forbidden(format!("{:?} has no role on this server. Contact an admin.", user.name))
        })
    }
}

pub(super) async fn get_account(connection: &mut SqliteConnection, name: &str) -> ServiceResult<Account> {
    let select = sqlx::query_as(
        "SELECT name, role, password_hash IS NULL, is_role_from_claim, last_login_time FROM accounts WHERE name = ?",
    );
    let row = select.bind(name).fetch_optional(connection).await?;
    convert_row(row.ok_or_else(|| ServiceError::not_found(format!("There is no account named {name:?}.")))?)
}

fn convert_row((name, role, is_oidc, is_role_from_claim, last_login_time): AccountRow) -> ServiceResult<Account> {
    Ok(Account { name, role: parse_stored_role(&role)?, is_oidc, is_role_from_claim, last_login_time })
}

async fn reject_last_admin(connection: &mut SqliteConnection, account: &Account) -> ServiceResult<()> {
    let select = sqlx::query_scalar("SELECT count(*) FROM accounts WHERE role = 'admin'");
    let admin_count: i64 = select.fetch_one(connection).await?;
    if account.role == Role::Admin && admin_count == 1 {
        let message = format!("{:?} is the last admin. Make another user an admin first.", account.name);
        return Err(ServiceError::conflict(message));
    }
    Ok(())
}

/// A name has no colon, which basic authentication cannot carry, and no invisible character.
fn validate_name(name: &str) -> ServiceResult<()> {
    let is_valid_character = |character: char| character.is_alphanumeric() || "._-+@'".contains(character);
    if (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) && name.chars().all(is_valid_character) {
        return Ok(());
    }
    let name: String = name.chars().take(MAX_NAME_CHARACTERS).collect();
    Err(ServiceError::invalid_input(format!(
        "The user name {name:?} is invalid. Use 1 to {MAX_NAME_CHARACTERS} letters, digits and the characters . _ - + @ '"
    )))
}
