//! An open connection: exclusive access to it, statements and their results, and transactions.

mod guard;
mod handle;
mod identifiers;
mod locks;
mod pipeline;
mod results;
mod script;
mod side_effects;
mod transaction;

use std::sync::Arc;

pub use guard::ConnectionGuard;
use handle::ConnectionHandle;
pub use locks::{LockProbe, SessionState, SessionWatcher};
pub use pipeline::{MAX_PIPELINE_STATEMENTS, Pipeline};
pub use results::StatementResult;
use samovar_core::error::{ErrorContext, StepResult};
use samovar_core::log::Logger;
use samovar_io::IoContext;
use samovar_jvm::Jvm;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::Document;
use samovar_shared::sql::Syntax;
use samovar_shared::variables::Variables;
pub use script::{ROW_VERBS, RowCounts, add_statement_context, get_statement_verb};
use tokio_util::sync::CancellationToken;

use crate::definition::Definitions;
use crate::driver::{Capabilities, ConnectionConfig};
use crate::error::{DbError, DbResult};

/// An open connection. Clones share it, and it closes when the last is dropped.
#[derive(Clone)]
pub struct Database {
    handle: Arc<ConnectionHandle>,
    pub config: Arc<ConnectionConfig>,
    pub(crate) stop_token: CancellationToken,
    /// The name of the step copy that uses a shared connection through this handle. Otherwise empty.
    participant: Arc<str>,
}

impl Database {
    /// Opens the connection `name` of `document`.
    pub async fn open(
        name: &str,
        document: &Document,
        variables: &Variables,
        io: &IoContext,
        logger: &Logger,
        jvm: &Jvm,
    ) -> StepResult<Self> {
        let definition = Definitions::read(document, variables)?.get_by_name(name)?;
        Self::connect(ConnectionConfig::new(&definition, variables, io, logger)?.with_jvm(jvm)).await
    }

    pub async fn connect(config: ConnectionConfig) -> StepResult<Self> {
        config.list_warnings().for_each(|warning| config.logger.notice(warning));
        let config = Arc::new(config);
        let database = Self {
            handle: Arc::new(ConnectionHandle::open(&config).await?),
            config,
            stop_token: CancellationToken::new(),
            participant: Arc::default(),
        };
        database
            .run_connect_sql()
            .await
            .with_context(|| format!("{}: the SQL to run after connecting", database.config.title))?;
        Ok(database)
    }

    /// Once `stop_token` is cancelled, every call fails. Closing the connection then cancels the running statement.
    pub fn with_stop_token(self, stop_token: &CancellationToken) -> Self {
        Self { stop_token: stop_token.clone(), ..self }
    }

    /// Returns a handle to the same connection for the step `participant`, using that step's `config`.
    pub fn share_with(&self, config: ConnectionConfig, participant: &str) -> Self {
        Self { config: Arc::new(config), participant: participant.into(), ..self.clone() }
    }

    /// Whether other steps are blocked while this one holds the connection.
    pub fn is_shared(&self) -> bool {
        !self.participant.is_empty()
    }

    pub fn get_syntax(&self) -> Syntax {
        self.config.dialect.get_syntax()
    }

    pub fn get_capabilities(&self) -> Capabilities {
        self.config.get_capabilities()
    }

    /// False in a preview.
    pub fn allows_writes(&self) -> bool {
        self.config.io.allows_writes()
    }

    /// Logs the error of a bulk statement that will be retried with fewer rows. Propagates non-retryable errors.
    pub(crate) fn log_retry(&self, error: DbError) -> DbResult {
        let (DbError::Statement(cause) | DbError::StatementTimeout(cause)) = error else { return Err(error) };
        self.config.logger.write(LogLevel::Detailed, &format!("trying fewer rows at once: {cause}"));
        Ok(())
    }

    /// Resolves when the last `Database` clone is dropped and the session has closed, or after `CLOSE_TIMEOUT`.
    pub fn wait_until_closed(&self) -> impl Future<Output = ()> + use<> {
        self.handle.closed.clone().cancelled_owned()
    }

    /// Closes the connection, rolling back uncommitted writes.
    pub async fn close(self) {
        let closed = self.wait_until_closed();
        drop(self);
        closed.await;
    }
}
