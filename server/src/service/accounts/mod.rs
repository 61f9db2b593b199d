//! Accounts, their sessions and API tokens, and the audit log.
//!
//! Entry points: [`AccountStore`] for the stored data, which the command line also changes while a server runs, and
//! [`Authenticator`] for a server's logins.
//!
//! Invariants: a password is stored only as an Argon2id hash, and a token only as a SHA-256 digest. Nothing is cached,
//! so a revocation or a role change applies to the next request, whichever process made it.

mod audit;
mod credentials;
mod login;
mod oidc;
mod passwords;
mod throttle;
mod users;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use samovar_api::accounts::Role;
use samovar_core::platform;
use sqlx::SqlitePool;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};

pub use self::audit::AuditEvent;
pub use self::credentials::{Credential, TOKEN_PREFIX};
pub use self::login::{Authenticator, Client};
pub use self::oidc::{OidcProvider, OidcSettings};
use self::passwords::PasswordHasher;
use super::{ServiceError, ServiceResult};

/// Stored in SQLite's `user_version`.
const FORMAT_VERSION: i64 = 1;
const MILLISECONDS_PER_DAY: i64 = 24 * 60 * 60 * 1000;

const SCHEMA: &str = "
    CREATE TABLE accounts (
        name TEXT PRIMARY KEY COLLATE NOCASE,
        role TEXT NOT NULL,
        is_role_from_claim INTEGER NOT NULL DEFAULT 0,
        password_hash TEXT,
        oidc_subject TEXT UNIQUE,
        last_login_time INTEGER
    );
    CREATE TABLE credentials (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL UNIQUE,
        account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts (name) ON DELETE CASCADE,
        label TEXT NOT NULL,
        token_role TEXT,
        creation_time INTEGER NOT NULL,
        last_use_time INTEGER,
        expiry_time INTEGER NOT NULL
    );
    CREATE INDEX credentials_by_account ON credentials (account);
    CREATE TABLE audit_log (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time INTEGER NOT NULL,
        user TEXT COLLATE NOCASE,
        address TEXT,
        action TEXT NOT NULL,
        details TEXT NOT NULL,
        error_status INTEGER
    );
    CREATE INDEX audit_log_by_time ON audit_log (time);
    CREATE INDEX audit_log_by_user ON audit_log (user, id);
    CREATE INDEX audit_log_failures ON audit_log (id) WHERE error_status IS NOT NULL;
    PRAGMA user_version = 1;";

/// The file `accounts.sqlite` of a data directory.
pub struct AccountStore {
    pool: SqlitePool,
    data_directory: PathBuf,
    hasher: PasswordHasher,
}

impl AccountStore {
    pub async fn open(data_directory: &Path) -> Result<Self> {
        let file = data_directory.join("accounts.sqlite");
        let pool = connect(data_directory, &file).await;
        let pool = pool.with_context(|| format!("cannot open the accounts in {}", file.display()))?;
        Ok(Self { pool, data_directory: data_directory.to_owned(), hasher: PasswordHasher::default() })
    }

    /// Starts a transaction that excludes other writers, also those of other processes.
    async fn begin_write(&self) -> sqlx::Result<sqlx::SqliteTransaction<'static>> {
        self.pool.begin_with("BEGIN IMMEDIATE").await
    }
}

async fn connect(data_directory: &Path, file: &Path) -> Result<SqlitePool> {
    platform::create_private_directory(data_directory)?;
    // SQLite would create the file world-readable. Its journal inherits the file's mode.
    platform::restrict_to_owner(&mut std::fs::File::options()).append(true).create(true).open(file)?;
    let options = SqliteConnectOptions::new().filename(file).journal_mode(SqliteJournalMode::Wal).foreign_keys(true);
    let pool = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false).connect_with(options).await?;
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
    let format_version: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *transaction).await?;
    ensure!(format_version <= FORMAT_VERSION, "it was written by a newer Samovar, in format version {format_version}");
    if format_version == 0 {
        sqlx::raw_sql(SCHEMA).execute(&mut *transaction).await?;
    }
    transaction.commit().await?;
    Ok(pool)
}

fn get_current_time() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn parse_stored_role(name: &str) -> ServiceResult<Role> {
    name.parse().map_err(|message: String| ServiceError::from(anyhow::anyhow!("accounts.sqlite: {message}")))
}
