//! A connection's resolved settings.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use samovar_core::log::Logger;
use samovar_io::IoContext;
use samovar_jvm::Jvm;
use samovar_shared::connection::{Connection, JdbcUrl, find_option_effect};
use samovar_shared::dialect::SqlDialect;
use samovar_shared::value::{FormatSettings, Value};

use super::{Binding, Capabilities, Dialect, Driver};
use crate::error::{ConnectError, DbResult};

/// A connection's settings, with variables resolved.
#[derive(Clone)]
pub struct ConnectionConfig {
    pub(crate) dialect: Arc<dyn Dialect>,
    pub(crate) driver: Arc<dyn Driver>,
    /// The JVM of the run. Without one, a JDBC connection starts its own.
    pub(crate) run_jvm: Option<Jvm>,
    pub(crate) jdbc_url: JdbcUrl,
    pub(crate) format_settings: FormatSettings,
    pub(crate) io: IoContext,
    pub(crate) connection: Connection,
    pub(crate) preferred_schema: String,
    pub(crate) connect_sql: String,
    /// Dates are sent in the run's time zone, even if the field has its own time zone.
    pub(crate) ignores_field_zones: bool,
    /// The zone of DATETIME values on MySQL, if the driver's options name one.
    pub(crate) connection_zone: Option<FormatSettings>,
    pub(crate) socket_timeout: Option<Duration>,
    /// The keys of the warnings that have been logged.
    pub(crate) logged_warnings: Arc<parking_lot::Mutex<HashSet<String>>>,
    /// The connection's name and where it is defined, for messages.
    pub(crate) title: String,
    pub(crate) logger: Logger,
}

impl ConnectionConfig {
    pub fn with_jvm(self, jvm: &Jvm) -> Self {
        Self { run_jvm: Some(jvm.clone()), ..self }
    }

    /// Returns the server and database, or the file path.
    pub fn format_endpoint(&self) -> String {
        self.jdbc_url.format_location()
    }

    /// Whether it is a SQLite file that no run has created yet.
    pub fn is_missing_file(&self) -> bool {
        self.get_capabilities().is_single_file
            && self.io.files().resolve_url(&self.jdbc_url.database).is_ok_and(|file| !file.exists())
    }

    /// Substitutes an empty in-memory database for a missing SQLite file.
    pub fn into_in_memory(self) -> Self {
        Self {
            jdbc_url: JdbcUrl {
                database: ":memory:".to_owned(),
                text: "jdbc:sqlite::memory:".to_owned(),
                ..self.jdbc_url
            },
            ..self
        }
    }

    pub fn log_notice(&self, message: String) {
        self.logger.notice(message);
    }

    pub fn get_capabilities(&self) -> Capabilities {
        self.dialect.get_capabilities()
    }

    /// Returns the SQL of the database that the URL leads to.
    pub fn get_sql_dialect(&self) -> &'static SqlDialect {
        self.jdbc_url.server_type.dialect.get_dialect()
    }

    /// Host names are not compared, since one server may have several.
    pub fn may_share_server(&self, other: &Self) -> bool {
        self.jdbc_url.port == other.jdbc_url.port
    }

    /// Returns a key that is equal for two connections to one database file.
    pub fn format_file_key(&self) -> String {
        format!("{:?}", self.io.resolve_path(&self.jdbc_url.database).ok())
    }

    /// Returns a key that is equal for two connections that log in alike. It contains the password.
    pub fn format_login_key(&self) -> String {
        let url = &self.jdbc_url;
        let file_key = if url.host.is_empty() { self.format_file_key() } else { String::new() };
        format!("{:?}", (&url.text, &url.user, &url.password, &self.preferred_schema, &self.connect_sql, file_key))
    }

    /// Returns `text` as a string literal.
    pub fn quote_literal(&self, text: &str) -> DbResult<String> {
        let mut literal = String::new();
        self.dialect.write_literal(&Value::from(text), Binding::Untyped, self, &mut literal)?;
        Ok(literal)
    }

    /// Logs the message unless one with the same `key` has been logged for this connection.
    pub(crate) fn warn_once(&self, key: &str, build_message: impl FnOnce() -> String) {
        let mut keys = self.logged_warnings.lock();
        if !keys.contains(key) {
            keys.insert(key.to_owned());
            self.logger.notice(build_message());
        }
    }

    pub(crate) fn report_tls_fallback(&self, cause: &ConnectError) {
        self.warn_once("TLS fallback", || format!("{}: connected without TLS, which failed: {cause}", self.title));
    }

    /// Returns a warning for each unknown driver option. JDBC drivers also ignore those.
    pub fn list_warnings(&self) -> impl Iterator<Item = String> {
        let is_unknown = |name| {
            self.jdbc_url
                .vendor
                .is_some_and(|vendor| !self.driver.is_jdbc() && find_option_effect(vendor, name).is_none())
        };
        let unknown_options = self.jdbc_url.options.iter().filter(move |(name, _)| is_unknown(name));
        unknown_options.map(|(name, _)| format!("{}: the option {name:?} is unknown, and has no effect", self.title))
    }
}
